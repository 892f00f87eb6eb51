package lineage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// Walk returns the tables and edges around q.Table. A name that neither history nor the catalog
// knows is a *diag.Diagnostic that suggests near ones.
func (x *Index) Walk(ctx context.Context, q Query) (*Graph, error) {
	q, err := q.Checked()
	if err != nil {
		return nil, err
	}
	g := &Graph{}
	err = x.look(ctx, q, func(l *lens) {
		w := l.walker(q.Table)
		if start := w.named(q.Table); start != nil {
			w.walk(g, start)
		}
		g.Diagnostics = l.doubts()
	})
	if err != nil {
		return nil, err
	}
	if len(g.Nodes) == 0 {
		table, err := x.table(q.Table, q.Sight)
		if err != nil {
			return nil, err
		}
		g.Nodes = []Node{{Name: q.Table, Dropped: table.Dropped()}}
	}
	if g.Truncated {
		g.Diagnostics = append(g.Diagnostics, truncated(q.Limit, "tables"))
	}
	g.Diagnostics = append(g.Diagnostics, x.historyGaps(q)...)
	return g, nil
}

func truncated(limit int, what string) *diag.Diagnostic {
	return diag.Warningf(codeTruncated, diag.Pos{}, "the graph is cut off at the nearest %d %s", limit, what).
		Suggest("raise the limit to see more")
}

// table returns the catalog's entry, or the error that suggests near names.
func (x *Index) table(name string, sight access.Sight) (table *catalog.Table, err error) {
	if name == "" {
		return nil, fmt.Errorf("%w: no table is named", ErrInvalidQuery)
	}
	err = x.store.View(func(r store.Reader) error {
		r = catalog.Within(sight, r)
		if table, err = catalog.Get(r, name); errors.Is(err, catalog.ErrNotFound) {
			return catalog.NotFound(r, name)
		}
		return err
	})
	return table, err
}

// walk goes breadth first, one hop in each direction at a time, so that the limit keeps the nearest.
func (w *walker) walk(g *Graph, start *vertex) {
	const usualSize = 40
	included := make([]*vertex, 0, usualSize)
	include := func(v *vertex, hops int) {
		v.included, included = true, append(included, v)
		g.Nodes = append(g.Nodes, w.node(v, hops))
	}
	g.Nodes, g.Edges = make([]Node, 0, usualSize), make([]Edge, 0, usualSize)
	include(start, 0)
	var frontiers [2][]*vertex
	for _, toward := range w.sides() {
		start.reached[toward], frontiers[toward] = true, []*vertex{start}
	}
	// An edge on a cycle is met from both ends: it belongs to the end that is expanded first.
	expanded := [2]map[*vertex]bool{}
	if w.Direction == Both {
		expanded = [2]map[*vertex]bool{{}, {}}
	}
	for hops := 1; w.reaches(hops) && len(frontiers[up])+len(frontiers[down]) > 0; hops++ {
		for toward, frontier := range frontiers {
			toward := side(toward)
			frontiers[toward] = nil
			for _, near := range frontier {
				if w.stopped() {
					return
				}
				for _, k := range w.links(near, toward) {
					if !k.far.included {
						if len(g.Nodes) == w.Limit {
							g.Truncated = true
							continue
						}
						include(k.far, hops)
					}
					if !k.far.reached[toward] {
						k.far.reached[toward], frontiers[toward] = true, append(frontiers[toward], k.far)
					}
					if !expanded[1-toward][k.far] {
						g.Edges = append(g.Edges, k.edge(near, toward))
					}
				}
				if w.Direction == Both {
					expanded[toward][near] = true
				}
			}
		}
	}
	w.MarkContradicted = w.HideContradicted // counts need no analysis unless it hides edges
	for i := 0; w.CountNeighbours && i < len(included) && !w.stopped(); i++ {
		w.countNeighbours(&g.Nodes[i], included[i])
	}
}

func (w *walker) countNeighbours(n *Node, v *vertex) {
	for toward, count := range [...]*int{up: &n.Upstream, down: &n.Downstream} {
		for _, k := range w.links(v, side(toward)) {
			if k.far != v {
				*count++
			}
			n.More = n.More || v.reached[toward] && !k.far.included
		}
	}
}

func (w *walker) node(v *vertex, hops int) Node {
	n := Node{Name: v.name, Hops: hops, Dropped: true}
	for _, t := range v.tables {
		if n.Dropped {
			_, _, n.Dropped = w.view.Dropped(t, w.window)
		}
		if t.Name != v.name {
			n.Folded = append(n.Folded, t.Name)
		}
	}
	return n
}

// doubts says what may be missing from, or stale in, what the lens has shown.
func (l *lens) doubts() []*diag.Diagnostic {
	var doubts []*diag.Diagnostic
	if len(l.hidden) > 0 {
		doubts = append(doubts, Hidden("edges are left out: those of "+counted(len(l.hidden), "statement")))
	}
	maps.DeleteFunc(l.presumed, func(name string, _ bool) bool { return !l.Sight.Sees(tasks_history.ProjectOf(name)) })
	if len(l.presumed) > 0 {
		doubts = append(doubts, diag.Warningf(codeUnknownWrite, diag.Pos{},
			"history does not say what some writes of %s replaced, so the writes before them count as live",
			someOf(slices.Sorted(maps.Keys(l.presumed)))))
	}
	if blind := l.blindTasks(); blind > 0 {
		doubts = append(doubts, diag.Warningf(codeUntraced, diag.Pos{},
			"edges may be missing: the window has %s with no table lists and with SQL that could not be read", counted(blind, "task")).
			Suggest("see `headwater lineage coverage`"))
	}
	return doubts
}

// blindTasks counts the tasks of the window that list no outputs, and whose SQL could not be read.
func (l *lens) blindTasks() (blind int) {
	verdicts := &l.x.verdicts
	verdicts.mu.RLock()
	defer verdicts.mu.RUnlock()
	for id := range verdicts.unreadable {
		if s := l.view.Shape(id); s != nil && len(s.Outputs) == 0 && l.Sight.Sees(s.Project) {
			blind += len(l.view.Runs(s, l.window))
		}
	}
	return blind
}

// historyGaps warns of the days of the window that no import covers.
func (x *Index) historyGaps(q Query) []*diag.Diagnostic {
	var gaps []*diag.Diagnostic
	if days := x.history.MissingDays(q.From, q.To, x.zone); len(days) > 0 {
		gaps = append(gaps, diag.Warningf(codeMissingDays, diag.Pos{},
			"edges may be missing: the imported history has no tasks on %s", someOf(dayRanges(days))))
	}
	if q.From.IsZero() && q.To.IsZero() {
		return gaps
	}
	first, last := x.history.ImportedDays(x.zone)
	if first.IsZero() {
		return gaps
	}
	before := func(t time.Time) bool { return !t.IsZero() && t.Before(first) }
	after := func(t time.Time) bool { return t.After(last.AddDate(0, 0, 1)) }
	if before(q.From) || before(q.To.Add(-1)) && !q.To.IsZero() || after(q.From.Add(1)) || after(q.To) {
		gaps = append(gaps, diag.Warningf(codeMissingDays, diag.Pos{}, "the window reaches past the imported history, which runs from %s to %s",
			first.Format(time.DateOnly), last.Format(time.DateOnly)))
	}
	return gaps
}

// dayRanges writes ordered days, joining those in a row.
func dayRanges(days []time.Time) []string {
	var ranges []string
	for start, end := 0, 1; start < len(days); start, end = end, end+1 {
		for end < len(days) && days[end].Equal(days[end-1].AddDate(0, 0, 1)) {
			end++
		}
		text := days[start].Format(time.DateOnly)
		if end-start > 1 {
			text += " to " + days[end-1].Format(time.DateOnly)
		}
		ranges = append(ranges, text)
	}
	return ranges
}

func someOf(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Export visits every edge with an end in project, or with an empty one, every edge, ordered by
// target and source. Of q, only the view, the window and what is folded or hidden apply. Commits go
// ahead meanwhile. It returns the warnings that a Graph would carry.
func (x *Index) Export(ctx context.Context, project string, q Query, visit func([]Edge) error) ([]*diag.Diagnostic, error) {
	const edgesAtOnce = 4096
	q, err := q.Checked()
	if err != nil {
		return nil, err
	}
	project = strings.ToLower(project)
	inProject := func(name string) bool { return project == "" || tasks_history.ProjectOf(name) == project }
	var doubts []*diag.Diagnostic
	err = x.look(ctx, q, func(l *lens) {
		w, tables := l.walker(), l.view.Tables()
		if project != "" && !slices.ContainsFunc(tables, func(t *tasks_history.Table) bool { return inProject(t.Name) }) {
			l.pause(func() error {
				return x.store.View(func(r store.Reader) error {
					_, err := catalog.GetProject(r, project)
					return err
				})
			})
			return
		}
		slices.SortFunc(tables, func(a, b *tasks_history.Table) int { return strings.Compare(a.Name, b.Name) })
		var edges []Edge
		for i, t := range tables {
			if v := w.vertex(t); !v.included && (!q.Fold || !w.passed(t)) {
				v.included = true
				for _, k := range w.links(v, up) {
					if inProject(v.name) || inProject(k.far.name) {
						edges = append(edges, k.edge(v, up))
					}
				}
			}
			if len(edges) >= edgesAtOnce || i == len(tables)-1 && len(edges) > 0 {
				l.pause(func() error { return visit(edges) })
				edges, l.stories, l.shares = nil, nil, nil
			}
			if l.stopped() {
				return
			}
		}
		// Nothing ties most of what is hidden to the caller's tables.
		maps.DeleteFunc(l.hidden, func(s *tasks_history.Shape, _ bool) bool { return !l.touchesSight(s) })
		doubts = l.doubts()
	})
	return append(doubts, x.historyGaps(q)...), err
}
