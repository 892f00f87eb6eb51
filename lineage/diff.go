package lineage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// DiffQuery compares the graph as it was at From with the graph at To, which is now when zero.
// Its View is Live unless stated, its Limit counts changes, and nothing is folded or hidden.
// With a Table, only the edges of the walks from it at the two times count.
type DiffQuery struct {
	Query
	// Project keeps the edges with an end in it.
	Project string
}

// Diff is the answer to a DiffQuery.
type Diff struct {
	// Changes are ordered by target table. Those of a table come before those of its columns.
	Changes     []Change
	Truncated   bool
	Diagnostics []*diag.Diagnostic
}

// Change is an edge that only one of the two graphs has.
type Change struct {
	// The ends of an edge between tables name no column.
	Source, Target tasks_history.Column
	Added          bool
	// Task made the edge, or ended it.
	Task tasks_history.Ref
}

type edgeEnds [2]tasks_history.Column

// Diff returns the table and column edges that were added and removed.
func (x *Index) Diff(ctx context.Context, q DiffQuery) (*Diff, error) {
	var err error
	q.View, q.Project = cmp.Or(q.View, Live), strings.ToLower(q.Project)
	if q.Query, err = q.Checked(); err != nil {
		return nil, err
	}
	if q.From.IsZero() {
		return nil, fmt.Errorf("%w: a diff needs the time to compare from", ErrInvalidQuery)
	}
	targets, wanted, err := x.diffScope(ctx, q)
	if err != nil {
		return nil, err
	}
	d := &Diff{}
	err = x.look(ctx, Query{View: q.View, From: q.From, To: q.To, Sight: q.Sight}, func(l *lens) {
		tables := l.view.Tables()
		slices.SortFunc(tables, func(a, b *tasks_history.Table) int { return strings.Compare(a.Name, b.Name) })
		for _, t := range tables {
			if targets != nil && !targets[t.Name] || d.Truncated || l.stopped() {
				continue
			}
			for _, change := range l.changes(t) {
				if wanted(change.Source.Table, change.Target.Table) {
					d.Changes = append(d.Changes, change)
				}
			}
			d.Truncated = len(d.Changes) > q.Limit
			l.rest()
		}
		maps.DeleteFunc(l.hidden, func(s *tasks_history.Shape, _ bool) bool { return !l.touchesSight(s) })
		d.Diagnostics = l.doubts()
	})
	if d.Truncated {
		d.Changes = d.Changes[:q.Limit]
		d.Diagnostics = append(d.Diagnostics,
			diag.Warningf(codeTruncated, diag.Pos{}, "the list is cut off at %d changes", q.Limit).Suggest("raise the limit, or name a table"))
	}
	d.Diagnostics = append(d.Diagnostics, x.historyGaps(q.Query)...)
	return d, err
}

// diffScope returns the tables to look at, nil for all, and a test of the edges that count.
func (x *Index) diffScope(ctx context.Context, q DiffQuery) (targets map[string]bool, wanted func(source, target string) bool, err error) {
	if err := x.requireProject(q.Project, q.Sight); err != nil {
		return nil, nil, err
	}
	inProject := func(source, target string) bool {
		return q.Project == "" || tasks_history.ProjectOf(source) == q.Project || tasks_history.ProjectOf(target) == q.Project
	}
	if q.Table == "" {
		return nil, inProject, nil
	}
	targets, walked := map[string]bool{}, map[[2]string]bool{}
	for _, at := range []time.Time{q.From, q.To} {
		g, err := x.Walk(ctx, Query{Table: q.Table, Direction: q.Direction, Depth: q.Depth, View: q.View, To: at, Limit: MaxLimit, Sight: q.Sight})
		if err != nil {
			return nil, nil, err
		}
		for _, e := range g.Edges {
			targets[e.Target], walked[[2]string{e.Source, e.Target}] = true, true
		}
	}
	return targets, func(source, target string) bool {
		return walked[[2]string{source, target}] && inProject(source, target)
	}, nil
}

func (x *Index) requireProject(name string, sight access.Sight) error {
	if name == "" {
		return nil
	}
	return x.store.View(func(r store.Reader) error {
		r = catalog.Within(sight, r)
		if _, err := catalog.GetProject(r, name); !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
		return catalog.ProjectNotFound(r, name)
	})
}

// turningPoints returns the tasks of the window that may have changed the edges into t, in order.
// What happens under a later name of the table may end its writes too.
func (l *lens) turningPoints(t *tasks_history.Table) (tasks []tasks_history.Ref) {
	names := []*tasks_history.Table{t}
	for i := 0; i < len(names); i++ {
		for _, shape := range names[i].Writers {
			for _, run := range l.view.Runs(shape, l.window) {
				tasks = append(tasks, l.view.Ref(run))
			}
			for _, e := range shape.Effects {
				if later := l.view.Table(e.To); later != nil && e.Table == names[i].Name && !slices.Contains(names, later) {
					names = append(names, later)
				}
			}
		}
	}
	slices.SortFunc(tasks, tasks_history.Ref.Compare)
	return tasks
}

// repeats reports whether only one statement has ever written t, and went on doing so. That spares
// reading the partitions of nearly all tasks.
func (l *lens) repeats(t *tasks_history.Table, tasks []tasks_history.Ref) bool {
	shape, before := tasks[0].Shape, tasks_history.Between(time.Time{}, l.From)
	earlier := l.view.Runs(shape, before)
	return len(earlier) > 0 && !slices.ContainsFunc(tasks, func(task tasks_history.Ref) bool { return task.Shape != shape }) &&
		!slices.ContainsFunc(t.Writers, func(other *tasks_history.Shape) bool {
			runs := l.view.Runs(other, before)
			return other != shape && len(runs) > 0 && (len(other.Inputs) > 0 || l.view.Compare(runs[len(runs)-1], earlier[len(earlier)-1]) > 0)
		})
}

// changes returns how the edges into t differ between the two ends of the lens's window.
func (l *lens) changes(t *tasks_history.Table) (changes []Change) {
	tasks := l.turningPoints(t)
	if len(tasks) == 0 || l.repeats(t, tasks) {
		return nil
	}
	l.loaded = map[string][]tasks_history.Effect{}
	states := map[int]map[edgeEnds]bool{}
	// after returns the edges once the task at i has ended, and for -1 before the first has.
	after := func(i int) map[edgeEnds]bool {
		if states[i] == nil && i < 0 {
			states[i] = l.edgesInto(t, tasks_history.Between(time.Time{}, l.From))
		} else if states[i] == nil {
			states[i] = l.edgesInto(t, tasks_history.Through(tasks[i]))
		}
		return states[i]
	}
	first, last := after(-1), after(len(tasks)-1)
	for _, e := range slices.Concat(slices.Collect(maps.Keys(first)), slices.Collect(maps.Keys(last))) {
		if first[e] != last[e] {
			turn := sort.Search(len(tasks)-1, func(i int) bool { return after(i)[e] == last[e] })
			changes = append(changes, Change{Source: e[0], Target: e[1], Added: last[e], Task: tasks[turn]})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Target.Name, b.Target.Name), cmp.Compare(a.Source.Table, b.Source.Table), cmp.Compare(a.Source.Name, b.Source.Name))
	})
	return changes
}

// edgesInto returns the table and column edges that end in t, in another window.
func (l *lens) edgesInto(t *tasks_history.Table, window tasks_history.Window) map[edgeEnds]bool {
	if l.presumed == nil {
		l.presumed = map[string]bool{}
	}
	then := &lens{
		Query: l.Query, ctx: l.ctx, x: l.x, view: l.view, window: window, err: l.err,
		presumed: l.presumed, tracer: l.traces(), loaded: l.loaded, hidden: l.hidden,
	}
	edges := map[edgeEnds]bool{}
	then.hops(t, up, func(h hop) { edges[edgeEnds{{Table: h.far.Name}, {Table: t.Name}}] = true })
	for _, ofColumn := range then.columnWalker(false).around(t.Name, up) {
		for _, e := range ofColumn {
			edges[edgeEnds{e.Source, e.Target}] = true
		}
	}
	l.err, l.hidden = then.err, then.hidden
	return edges
}
