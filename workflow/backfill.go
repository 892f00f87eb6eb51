package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/engine"
	"headwater/internal/access"
	"headwater/internal/suggest"
	"headwater/workflow/cycle"
	"headwater/workflow/definition"
)

const (
	maxRunDays      = 3_660
	maxRunInstances = 500_000
	maxParallel     = 32
)

// Scope chooses the nodes of a run.
type Scope struct {
	Workflow string
	// Nodes are all the workflow's when empty.
	Nodes []string
	// Descendants adds all that lie below them. A backfill follows them into other workflows.
	Descendants bool
	// Exclude names nodes, as node or workflow/node, that get a dry run.
	Exclude []string
}

// BackfillRequest asks for production's nodes to run for a range of business dates.
type BackfillRequest struct {
	Scope
	// From and To are both included.
	From, To string
	// FromTime and ToTime, such as 08:00, limit the instances of minute and hour cycles. Either may be empty.
	FromTime, ToTime string
	// Parallel is how many dates run at once. Zero is one.
	Parallel   int
	Descending bool
	// Immediately runs even the instances whose scheduled time is still to come.
	Immediately bool
}

// selection is the nodes of a run, and whether each is to run its code.
type selection map[*definition.Vertex]bool

func (sc Scope) choose(all []*definition.Vertex) (selection, error) {
	chosen := selection{}
	queue := all
	if len(sc.Nodes) > 0 {
		queue = nil
		for _, name := range sc.Nodes {
			v, err := findNode(all, sc.Workflow, name)
			if err != nil {
				return nil, err
			}
			queue = append(queue, v)
		}
	}
	for queue = slices.Clip(queue); len(queue) > 0; queue = queue[1:] {
		if v := queue[0]; !chosen[v] {
			if chosen[v] = true; sc.Descendants {
				queue = append(queue, v.Children...)
			}
		}
	}
	for _, name := range sc.Exclude {
		v, err := findNode(slices.Collect(maps.Keys(chosen)), sc.Workflow, name)
		if err != nil {
			return nil, fmt.Errorf("among the chosen nodes, %w", err)
		}
		chosen[v] = false
	}
	return chosen, nil
}

func findNode(among []*definition.Vertex, workflow, name string) (*definition.Vertex, error) {
	names := make([]string, len(among))
	for i, v := range among {
		names[i] = strings.TrimPrefix(v.FullName(), workflow+"/")
		if strings.EqualFold(names[i], name) || strings.EqualFold(v.FullName(), name) {
			return v, nil
		}
	}
	return nil, notFound("node "+name+" of "+workflow, suggest.DidYouMean(name, slices.Values(names)))
}

// Backfill returns once the instances are stored. They wait for no parent outside the run.
func (s *Scheduler) Backfill(ctx context.Context, request BackfillRequest) (progress *Run, err error) {
	first, firstErr := cycle.ParseDay(request.From)
	last, lastErr := cycle.ParseDay(request.To)
	earliest, earliestErr := cycle.ParseTime(cmp.Or(request.FromTime, "00:00"))
	latest, latestErr := cycle.ParseTime(cmp.Or(request.ToTime, "23:59"))
	switch err := cmp.Or(firstErr, lastErr, earliestErr, latestErr); {
	case err != nil:
		return nil, err
	case last < first || latest < earliest:
		return nil, errors.New("the range ends before it starts")
	case last-first >= maxRunDays:
		return nil, fmt.Errorf("the range has %d days, and the limit is %d", last-first+1, maxRunDays)
	case request.Parallel < 0 || request.Parallel > maxParallel:
		return nil, fmt.Errorf("from 1 to %d dates can run in parallel", maxParallel)
	}
	r := newRun(runRecord{
		Kind: Backfill, Workflow: request.Workflow, First: first, Last: last, Owner: access.From(ctx),
		Parallel: max(request.Parallel, 1), Descending: request.Descending, Immediately: request.Immediately,
	})
	if err := s.update(func() error {
		chosen, err := s.chooseForBackfill(ctx, request)
		if err != nil {
			return err
		}
		return s.startRun(r, chosen, func(v *definition.Vertex) ([]int, *time.Location) {
			times := v.Schedule.Times()
			if len(times) > 1 {
				times = slices.DeleteFunc(slices.Clone(times), func(minute int) bool { return minute < earliest || minute > latest })
			}
			return times, s.workflows[v.Workflow.Name].zone
		})
	}); err != nil {
		return nil, err
	}
	progress, _, err = s.watchRun(ctx, r.ID)
	return progress, err
}

func (s *Scheduler) chooseForBackfill(ctx context.Context, request BackfillRequest) (selection, error) {
	if _, err := s.deployedRecord(ctx, request.Workflow); err != nil {
		return nil, err
	}
	chosen, err := request.choose(s.graph.Nodes(request.Workflow))
	for v := range chosen {
		if err := cmp.Or(access.Check(ctx, access.Operate, v.Workflow.Project), engine.CheckSubmit(ctx, v.Kind, v.Workflow.Project)); err != nil {
			return nil, err
		}
		for _, previous := range v.Previous {
			if _, inRun := chosen[previous]; inRun && request.Descending {
				return nil, fmt.Errorf("%s waits for the cycle before, so its dates cannot run in descending order", v.Name)
			}
		}
	}
	return chosen, err
}

// Test deploys a version, or for 0 the latest, to development, and runs each chosen node there once,
// whatever its schedule. An empty business date is yesterday.
func (s *Scheduler) Test(ctx context.Context, scope Scope, version int, businessDate string) (progress *Run, err error) {
	r := newRun(runRecord{Kind: Test, Workflow: scope.Workflow, Parallel: 1, Immediately: true, Owner: access.From(ctx)})
	if businessDate != "" {
		if r.First, err = cycle.ParseDay(businessDate); err != nil {
			return nil, err
		}
	}
	deployed, err := s.Deploy(ctx, scope.Workflow, version, Development, false)
	if err != nil {
		return nil, err
	}
	r.Version = deployed.Version
	if r.nodes, err = s.testNodes(r.Workflow, r.Version); err != nil {
		return nil, err
	}
	all := slices.Collect(maps.Values(r.nodes))
	zone, zoneErr := s.zoneOf(all[0].Workflow)
	chosen, err := scope.choose(all)
	if err = cmp.Or(err, zoneErr); err != nil {
		return nil, err
	}
	if businessDate == "" {
		r.First = cycle.DayOf(s.config.Clock.Now().In(zone)) - 1
	}
	r.Last = r.First
	if err := s.update(func() error {
		return s.startRun(r, chosen, func(v *definition.Vertex) ([]int, *time.Location) { return v.Schedule.Times()[:1], zone })
	}); err != nil {
		return nil, err
	}
	progress, _, err = s.watchRun(ctx, r.ID)
	return progress, err
}

// startRun creates a run's instances, at the times of day that timesOf gives each node.
func (s *Scheduler) startRun(r *run, chosen selection, timesOf func(*definition.Vertex) ([]int, *time.Location)) error {
	total, workflows := 0, map[string]bool{}
	for v := range chosen {
		times, _ := timesOf(v)
		total, workflows[v.Workflow.Name] = total+len(times)*int(r.Last-r.First+1), true
	}
	switch {
	case total == 0:
		return errors.New("none of the nodes runs between those times of day")
	case total > maxRunInstances:
		return fmt.Errorf("the run would have %d instances, and the limit is %d; choose fewer dates or nodes", total, maxRunInstances)
	}
	s.counters.LastRun++
	r.ID, r.Workflows, r.CreateTime = s.counters.LastRun, slices.Sorted(maps.Keys(workflows)), s.config.Clock.Now()
	s.runs[r.ID] = r
	s.adopt(slot{run: r.ID})
	s.saveCounters()
	s.journal.put(numbered(runPrefix, r.ID), r.runRecord)

	created := make([]*Instance, 0, total)
	var dayBefore roster
	for day := r.First + 1; day <= r.Last+1; day++ {
		today := roster{}
		for v, runs := range chosen {
			times, zone := timesOf(v)
			for _, minute := range times {
				i := newInstance(v, slot{v.ID, day, minute, r.ID}, zone)
				if !runs {
					i.DryRun = "excluded from the run"
				} else if r.Kind == Test {
					i.DryRun = ""
				}
				today[v.ID], created = append(today[v.ID], i), append(created, i)
				r.add(day, waiting, 1)
				s.journal.save(i)
			}
		}
		for v := range chosen {
			for n, parents := range today.parents(v, dayBefore) {
				today[v.ID][n].Parents = parents
			}
		}
		dayBefore = today
	}
	r.Planned = true
	s.journal.put(numbered(runPrefix, r.ID), r.runRecord)
	r.moveWindow()
	for _, i := range created {
		s.admit(s.wrap(i))
	}
	// Flushing now keeps every instance ahead of the record that calls the run planned.
	return s.flush()
}
