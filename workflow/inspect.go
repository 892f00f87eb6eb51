package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/workflow/cycle"
	"headwater/workflow/definition"
)

// Workflow describes the version that is in production, or else the latest.
type Workflow struct {
	Name, Description, Project, TimeZone  string
	LatestVersion                         int
	ProductionVersion, DevelopmentVersion *int
	DeployTime                            *time.Time

	shown *definition.Workflow
}

// Node is a node with its place in the graph.
type Node struct {
	*definition.Node
	Workflow string
	Frozen   bool
	// OutputNames are Outputs, and the two that every node has.
	OutputNames []string
	// Parents and PreviousCycle name nodes, those of other workflows as workflow/node.
	Parents, PreviousCycle []string
}

// JobKind is nil for a zero-load node.
func (n *Node) JobKind() *job.Kind {
	if n.Kind == "" {
		return nil
	}
	return &n.Kind
}

// ScheduleText is the schedule as it was written.
func (n *Node) ScheduleText() string { return n.Schedule.String() }

// Cycle is the kind of the node's schedule.
func (n *Node) Cycle() cycle.Kind { return n.Schedule.Kind() }

func (s *Scheduler) describe(known *record) (w *Workflow, err error) {
	w = &Workflow{
		Name: known.Name, LatestVersion: known.Latest, shown: known.deployed,
		ProductionVersion: positive(known.Production.Version), DevelopmentVersion: positive(known.Development.Version),
	}
	if w.shown != nil {
		w.DeployTime = new(known.Production.Time)
	} else if w.shown, err = s.definition(known.Name, known.Latest); err != nil {
		return nil, err
	}
	w.Description, w.Project, w.TimeZone = w.shown.Description, w.shown.Project, cmp.Or(w.shown.TimeZone, s.config.Zone.String())
	return w, nil
}

// Workflows returns all that the caller may see, by name.
func (s *Scheduler) Workflows(ctx context.Context) (all []*Workflow, err error) {
	err = s.view(ctx, func() error {
		for _, name := range s.inSight(ctx) {
			w, err := s.describe(s.workflows[name])
			if err != nil {
				return err
			}
			all = append(all, w)
		}
		return nil
	})
	return all, err
}

// Workflow returns one workflow.
func (s *Scheduler) Workflow(ctx context.Context, name string) (w *Workflow, err error) {
	err = s.view(ctx, func() error {
		known, err := s.record(ctx, name)
		if err == nil {
			w, err = s.describe(known)
		}
		return err
	})
	return w, err
}

// Nodes returns a workflow's nodes, each after its parents.
func (s *Scheduler) Nodes(ctx context.Context, w *Workflow) (nodes []*Node, err error) {
	err = s.view(ctx, func() error {
		graph := s.graph
		if known := s.workflows[w.Name]; known == nil || known.deployed != w.shown {
			graph = s.graphWith(w.shown)
		}
		nodes = s.describeNodes(ctx, graph, w.Name)
		return nil
	})
	return nodes, err
}

func (s *Scheduler) describeNodes(ctx context.Context, graph *definition.Graph, workflow string) (nodes []*Node) {
	for _, v := range graph.Nodes(workflow) {
		nodes = append(nodes, s.describeNode(access.SightOf(ctx), v))
	}
	return nodes
}

func (s *Scheduler) describeNode(sight access.Sight, v *definition.Vertex) *Node {
	names := func(vertices []*definition.Vertex) []string {
		names := make([]string, len(vertices))
		for i, other := range vertices {
			names[i] = strings.TrimPrefix(other.NameIn(sight), v.Workflow.Name+"/")
		}
		return names
	}
	return &Node{
		Node: v.Node, Workflow: v.Workflow.Name, Frozen: s.frozen(v),
		OutputNames: slices.Concat(v.Outputs, v.OwnOutputs()), Parents: names(v.Parents), PreviousCycle: names(v.Previous),
	}
}

// InProduction returns the deployed workflows of all projects, by name. The caller must neither change
// them nor show those out of sight.
func (s *Scheduler) InProduction(ctx context.Context) (deployed []*definition.Workflow, err error) {
	err = s.view(ctx, func() error {
		deployed = s.inProduction("")
		return nil
	})
	return deployed, err
}

// Producer returns the node in production that has a table as an output, or nil.
func (s *Scheduler) Producer(ctx context.Context, table string) (node *Node, err error) {
	err = s.view(ctx, func() error {
		if v := s.graph.Producer(table); v != nil && s.sees(ctx, v.Workflow.Name) {
			node = s.describeNode(access.SightOf(ctx), v)
		}
		return nil
	})
	return node, err
}

func (s *Scheduler) instance(id string) (*Instance, error) {
	var at slot
	if err := at.UnmarshalText([]byte(id)); err != nil {
		return nil, err
	}
	i := s.find(at)
	if i == nil {
		return nil, cmp.Or(s.journal.fault, notFound("instance "+id, ""))
	}
	return i, nil
}

// present returns a copy of an instance that says what it is waiting for.
func (s *Scheduler) present(i *Instance) *Instance {
	l := s.live[i.Slot]
	if l == nil {
		return i
	}
	shown := *l.Instance
	if shown.State = l.shownState(); shown.State == waiting && l.blockers == 0 {
		shown.Message = "an earlier date of the backfill has yet to pass"
	}
	return &shown
}

func (l *live) shownState() State {
	switch {
	case l.stopChecks != nil:
		return Checking
	case l.place == timed:
		return WaitingForTime
	case l.place == ready:
		return WaitingForSlot
	}
	return l.State
}

// Instance returns one instance.
func (s *Scheduler) Instance(ctx context.Context, id string) (i *Instance, err error) {
	err = s.view(ctx, func() error {
		if i, err = s.visibleInstance(ctx, id); err == nil {
			i = s.present(i)
		}
		return err
	})
	return i, err
}

// WaitForInstance returns an instance once it has ended or waits for one that has failed, or as it
// stands when ctx ends, the scheduler closes, or a held one has nothing left to do.
func (s *Scheduler) WaitForInstance(ctx context.Context, id string) (i *Instance, err error) {
	for {
		var changed <-chan struct{}
		if err := s.view(ctx, func() error {
			if i, err = s.visibleInstance(ctx, id); err != nil {
				return err
			}
			if i = s.present(i); i.State.ended() {
				return nil
			}
			if failed := s.failedAncestor(i, map[slot]bool{}); failed != nil && !s.sees(ctx, failed.Workflow) {
				i.Message = "an instance in a project where you have no role has failed"
			} else if failed != nil {
				i.Message = fmt.Sprintf("instance %s of %s has failed", failed.ID(), failed.Node)
			} else if !s.config.Hold || s.jobs > 0 || i.RetryTime != nil {
				changed = s.changed
			}
			return nil
		}); err != nil || changed == nil || !s.awaitChange(ctx, changed) {
			return i, err
		}
	}
}

func (s *Scheduler) failedAncestor(i *Instance, seen map[slot]bool) *Instance {
	if i.State != waiting {
		return nil
	}
	for _, id := range i.Parents {
		if seen[id] {
			continue
		}
		seen[id] = true
		parent := s.find(id)
		if parent != nil && parent.State != Failed {
			parent = s.failedAncestor(parent, seen)
		}
		if parent != nil {
			return parent
		}
	}
	return nil
}

// Filter selects instances. An empty field matches all.
type Filter struct {
	// Workflow may be empty if Run is given.
	Workflow, Node string
	// From and To are business dates, both included.
	From, To string
	// Run selects one backfill or test. Without it, the instances of tests are left out.
	Run   int
	State State
}

// scanInstances visits a workflow's stored instances from one business date back to another. nil sets no bound.
func (s *Scheduler) scanInstances(workflow string, first, last *cycle.Day, visit func(*Instance) error) error {
	keys := store.Range{Prefix: []byte(instancePrefix + workflow + "/"), Reverse: true}
	if last != nil {
		keys.From = []byte(dayPrefix(workflow, *last+1) + "\xff")
	}
	return scan(s.config.Store, keys, func(i *Instance) error {
		if first != nil && i.Slot.day <= *first {
			return store.Stop
		}
		return visit(i)
	})
}

// Instances returns up to limit instances that come after the one with an id: the newest business
// date first, and within a date in order of time.
func (s *Scheduler) Instances(ctx context.Context, f Filter, after string, limit int) (page []*Instance, more bool, err error) {
	first, firstErr := optionalDay(f.From)
	last, lastErr := optionalDay(f.To)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return nil, false, err
	}
	var cursor slot
	if after != "" {
		if err := cursor.UnmarshalText([]byte(after)); err != nil {
			return nil, false, err
		}
		last = new(cursor.day - 1)
	}
	var workflows []string
	if err := s.view(ctx, func() error {
		if f.Run == 0 || f.Workflow != "" {
			workflows = []string{f.Workflow}
			_, err := s.record(ctx, f.Workflow)
			return err
		}
		r, err := s.visibleRun(ctx, f.Run)
		if err == nil {
			workflows = slices.DeleteFunc(slices.Clone(r.Workflows), func(name string) bool { return !s.sees(ctx, name) })
			first, last = cmp.Or(first, &r.First), cmp.Or(last, &r.Last)
		}
		return err
	}); err != nil {
		return nil, false, err
	}
	order := func(a, b slot) int { return cmp.Or(cmp.Compare(b.day, a.day), a.compare(b)) }
	for _, workflow := range workflows {
		count := 0
		if err := s.scanInstances(workflow, first, last, func(i *Instance) error {
			if count > limit && i.Slot.day != page[len(page)-1].Slot.day {
				return store.Stop
			}
			if after != "" && order(i.Slot, cursor) <= 0 {
				return nil
			}
			i, err := s.match(ctx, f, i)
			if i != nil {
				page, count = append(page, i), count+1
			}
			return err
		}); err != nil {
			return nil, false, err
		}
	}
	slices.SortFunc(page, func(a, b *Instance) int { return order(a.Slot, b.Slot) })
	return page[:min(len(page), limit)], len(page) > limit, nil
}

// match returns a stored instance as it is to be shown, or nil if f leaves it out.
func (s *Scheduler) match(ctx context.Context, f Filter, stored *Instance) (shown *Instance, err error) {
	if f.Node != "" && !strings.EqualFold(f.Node, stored.Node) || f.Run != 0 && f.Run != stored.Slot.run {
		return nil, ctx.Err()
	}
	err = s.view(ctx, func() error {
		if f.Run == 0 && stored.Slot.run != 0 {
			if r, err := s.loadRun(stored.Slot.run); err != nil || r.Kind == Test {
				return err
			}
		}
		if i := s.present(stored); f.State == "" || f.State == i.State {
			shown = i
		}
		return nil
	})
	return shown, err
}

func optionalDay(text string) (*cycle.Day, error) {
	if text == "" {
		return nil, nil
	}
	day, err := cycle.ParseDay(text)
	if err != nil {
		return nil, fmt.Errorf("business date: %w", err)
	}
	return &day, nil
}
