package provenance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/tasks_history"
)

// CauseKind is what happened to an input. The values are GraphQL's.
type CauseKind string

// The kinds of cause.
const (
	Rewritten CauseKind = "REWRITTEN"
	Appended  CauseKind = "APPENDED"
	// Late is a partition that matches the task's predicate, and was not there when the task ran.
	Late CauseKind = "LATE"
	// StaleInput has not changed, but is stale itself.
	StaleInput CauseKind = "STALE_INPUT"
)

// maxCauses bounds the partitions that are named as causes for one task.
const maxCauses = 10

// Cause is one input that makes a partition stale.
type Cause struct {
	Kind  CauseKind
	Input Ref
	// Reader is the task that wrote the stale partition, and Change the last that changed the input.
	// Change is nil for a StaleInput.
	Reader, Change *tasks_history.Task
	// Predicate is what a Late partition matches.
	Predicate string
}

// String says what happened, in a clause.
func (c Cause) String() string {
	switch c.Kind {
	case StaleInput:
		return fmt.Sprintf("%s is stale", c.Input)
	case Appended:
		return fmt.Sprintf("%s was appended to by task %s", c.Input, c.Change.InstID)
	case Late:
		text := fmt.Sprintf("%s arrived late, by task %s", c.Input, c.Change.InstID)
		if c.Predicate != "" {
			text += ", and matches " + c.Predicate
		}
		return text
	}
	return fmt.Sprintf("%s was rewritten by task %s", c.Input, c.Change.InstID)
}

// Stale is a partition that was built from data which has changed since.
type Stale struct {
	Ref
	// Causes are those of its newest write first. Within a write, changed inputs come before stale ones.
	Causes []Cause
}

// Reason is the first cause, and whether there are others.
func (p *Stale) Reason() string {
	if slices.ContainsFunc(p.Causes, func(c Cause) bool { return c.Input != p.Causes[0].Input }) {
		return p.Causes[0].String() + ", among other inputs"
	}
	return p.Causes[0].String()
}

// counting visits those of the readings that pick gives, for each write of p, on which p's freshness rests.
func (s *Survey) counting(p Ref, pick func(*inputs) []*reading, visit func(*footprint, *reading) bool) {
	var newer []*inputs
	reworked := false
	for _, w := range s.makers(p, now) {
		if !w.reads {
			continue
		}
		f := s.footprint(w.number)
		// A file that someone downloaded is a copy of one moment, which nobody expects to follow its table.
		if f == nil || f.RanHere() && f.JobID == "" && tasks_history.IsURI(p.Table) {
			continue
		}
		in := s.inputsOf(f)
		for _, g := range pick(in) {
			// A table without partitions is replaced day after day, so only what is newest is meant to agree with it.
			whole := g.Partition == ""
			readAgain := (whole || reworked) && slices.ContainsFunc(newer, func(later *inputs) bool { return later.all[g.Ref] != nil })
			if readAgain || whole && p.Partition != "" && !slices.Contains(s.newest(p.Table), p.Partition) {
				continue
			}
			if !visit(f, g) {
				return
			}
		}
		newer, reworked = append(newer, in), reworked || w.reworks
	}
}

func (s *Survey) restsOnAny(p Ref, pick func(*inputs) []*reading) (found bool) {
	s.counting(p, pick, func(*footprint, *reading) bool {
		found = true
		return false
	})
	return found
}

func (s *Survey) hasChangedInput(p Ref) bool {
	return s.restsOnAny(p, func(in *inputs) []*reading { return in.changed })
}

// among picks the readings of some partitions, going through the smaller of the two sets.
func among(partitions map[Ref]bool) func(*inputs) []*reading {
	picked := map[*inputs][]*reading{}
	return func(in *inputs) []*reading {
		return remembered(picked, in, func() (readings []*reading) {
			candidates := maps.Keys(in.all)
			if len(partitions) < len(in.all) {
				candidates = maps.Keys(partitions)
			}
			for p := range candidates {
				if g := in.all[p]; g != nil && partitions[p] {
					readings = append(readings, g)
				}
			}
			slices.SortFunc(readings, func(a, b *reading) int { return a.Compare(b.Ref) })
			return readings
		})
	}
}

// staleSet starts from the marks that still hold, removes the others, and goes downstream a step at a time.
func (s *Survey) staleSet() map[Ref]bool {
	frontier := map[Ref]bool{}
	var outdated []string
	for _, p := range s.marked() {
		if s.hasChangedInput(p) {
			frontier[p] = true
		} else {
			outdated = append(outdated, markKey(p))
		}
	}
	if !s.stopped() {
		s.fail(s.index.deleteKeys(s.ctx, outdated))
	}
	stale := map[Ref]bool{}
	for len(frontier) > 0 && !s.stopped() {
		maps.Copy(stale, frontier)
		next, seen, pick := map[Ref]bool{}, map[uint32]bool{}, among(frontier)
		for p := range frontier {
			s.addDependants(next, p, seen)
		}
		maps.DeleteFunc(next, func(p Ref, _ bool) bool { return stale[p] || !s.restsOnAny(p, pick) })
		frontier = next
	}
	return stale
}

// Stale returns every stale partition, in order. The caller may change the list, but not what it points to.
func (s *Survey) Stale() []*Stale {
	if s.index.stale == nil {
		if found := s.findStale(); !s.stopped() {
			s.index.stale = found
		}
	}
	return slices.Clone(s.index.stale)
}

func (s *Survey) findStale() []*Stale {
	stale, all := s.staleSet(), []*Stale{}
	staleInputs, picked := among(stale), map[*inputs][]*reading{}
	pick := func(in *inputs) []*reading {
		return remembered(picked, in, func() (readings []*reading) {
			unchanged := slices.DeleteFunc(slices.Clone(staleInputs(in)), func(g *reading) bool { return g.change != nil })
			for _, g := range slices.Concat(in.changed, unchanged) {
				if g.Partition == "" || len(readings) < maxCauses {
					readings = append(readings, g)
				}
			}
			return readings
		})
	}
	for _, p := range slices.SortedFunc(maps.Keys(stale), Ref.Compare) {
		if found := s.explain(p, pick); found != nil {
			all = append(all, found)
		}
	}
	return all
}

func (s *Survey) explain(p Ref, pick func(*inputs) []*reading) *Stale {
	found := &Stale{Ref: p}
	s.counting(p, pick, func(f *footprint, g *reading) bool {
		found.Causes = append(found.Causes, s.cause(f, g))
		return true
	})
	if found.Causes == nil {
		return nil
	}
	return found
}

func (s *Survey) cause(f *footprint, g *reading) Cause {
	c := Cause{Kind: StaleInput, Input: g.Ref, Reader: f.Task}
	if g.change == nil {
		return c
	}
	c.Kind, c.Change = Rewritten, &tasks_history.Task{InstID: g.change.at.instID()}
	if change := s.footprint(g.change.number); change != nil {
		c.Change = change.Task
	}
	if makers := s.makers(g.Ref, now); g.late {
		c.Kind, c.Predicate = Late, g.predicate
	} else if len(makers) > 0 && !slices.ContainsFunc(makers, func(w write) bool { return g.missed(w) && w.kind != tasks_history.Append }) {
		c.Kind = Appended
	}
	return c
}

// missed reports whether a write came too late for the reading.
func (g *reading) missed(w write) bool { return w.at > g.when.at || w.commit > g.when.version }

// Scope narrows an answer to a project or a table. Its zero value is everything.
type Scope struct {
	Project, Table string
	Sight          access.Sight
}

// hiddenInput stands for what a task read that ran in a project out of sight.
var hiddenInput = Ref{Table: "(hidden)"}

// Seen returns those of stale that are in sight, without the inputs of the tasks that are not.
func (scope Scope) Seen(stale []*Stale) (seen []*Stale) {
	if !scope.Sight.Limited() {
		return stale
	}
	for _, p := range stale {
		if !scope.Sight.Sees(tasks_history.ProjectOf(p.Table)) {
			continue
		}
		shown := &Stale{Ref: p.Ref, Causes: slices.Clone(p.Causes)}
		for i, c := range p.Causes {
			if !scope.Sight.Sees(c.Reader.Project) {
				shown.Causes[i].Input, shown.Causes[i].Predicate = hiddenInput, ""
			}
		}
		seen = append(seen, shown)
	}
	return seen
}

// Holds reports whether a table with a full name is in the scope.
func (scope Scope) Holds(table string) bool {
	return (scope.Project == "" || strings.EqualFold(tasks_history.ProjectOf(table), scope.Project)) &&
		(scope.Table == "" || table == tasks_history.TableName(scope.Project, scope.Table))
}

// Check refuses a scope that names nothing, so that a typing error cannot pass for good news.
func (s *Survey) Check(scope Scope) error {
	now := catalog.Within(scope.Sight, s.reader)
	if scope.Project != "" {
		name := strings.ToLower(scope.Project)
		if _, err := catalog.GetProject(now, name); errors.Is(err, catalog.ErrNotFound) {
			return catalog.ProjectNotFound(now, name)
		} else if err != nil {
			return err
		}
	}
	if scope.Table == "" {
		return nil
	}
	name := tasks_history.TableName(scope.Project, scope.Table)
	_, err := catalog.Get(now, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return catalog.NotFound(now, name)
	}
	return err
}

// Stale returns the stale partitions of a scope, in order.
func (x *Index) Stale(ctx context.Context, scope Scope) (stale []*Stale, err error) {
	err = x.Survey(ctx, func(s *Survey) error {
		stale = slices.DeleteFunc(scope.Seen(s.Stale()), func(p *Stale) bool { return !scope.Holds(p.Table) })
		return s.Check(scope)
	})
	return stale, err
}
