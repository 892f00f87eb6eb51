package lineage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/suggest"
	"headwater/lineage/fold"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/tasks_history"
)

// ColumnQuery describes a walk between columns. Its Limit counts columns.
type ColumnQuery struct {
	Query
	// Column is where the walk starts. Empty means every column of the table.
	Column string
	// Influences adds the columns that only filter, join, group or order rows, and walks on from them.
	Influences bool
}

// ColumnGraph is the answer to a ColumnQuery.
type ColumnGraph struct {
	// Table and Columns are where the walk started.
	Table       string
	Columns     []string
	Edges       []ColumnEdge
	Truncated   bool
	Diagnostics []*diag.Diagnostic
}

// ColumnEdge points from a column to one that is made from it. The name * stands for the columns of
// a table whose schema is unknown.
type ColumnEdge struct {
	Source, Target tasks_history.Column
	// Kind and Expression are those of the last task.
	Kind       tasks_history.StepKind
	Expression string
	// Influence says that Source only steers the rows of Target.
	Influence bool
	// Uncertain says that a missing schema leaves the edge open.
	Uncertain bool
	TaskCount int
	Last      tasks_history.Ref
	// Via names the temporary tables that were folded into the edge, sorted.
	Via []string
}

func (e ColumnEdge) ends(toward side) (near, far tasks_history.Column) {
	if toward == up {
		return e.Target, e.Source
	}
	return e.Source, e.Target
}

type columnEdgeKey struct {
	source, target tasks_history.Column
	influence      bool
}

func (e ColumnEdge) key() columnEdgeKey { return columnEdgeKey{e.Source, e.Target, e.Influence} }

// A columnWalker takes steps between columns.
type columnWalker struct {
	*lens
	influences bool
	// edges holds, for each side of a table, the edges by the name of its column.
	edges [2]map[string]map[string][]ColumnEdge
	// untraced holds a warning for each table whose writers are not fully traced.
	untraced map[string]*diag.Diagnostic
}

func (l *lens) columnWalker(influences bool) *columnWalker {
	return &columnWalker{
		lens: l, influences: influences,
		edges: [2]map[string]map[string][]ColumnEdge{{}, {}}, untraced: map[string]*diag.Diagnostic{},
	}
}

// WalkColumns returns the column edges around q.Column. Statements that still wait for analysis are
// analysed on the way, so the answer never depends on how far the background has come.
func (x *Index) WalkColumns(ctx context.Context, q ColumnQuery) (*ColumnGraph, error) {
	var err error
	if q.Query, err = q.Checked(); err != nil {
		return nil, err
	}
	table, tableErr := x.table(q.Table, q.Sight)
	if _, unknown := errors.AsType[*diag.Diagnostic](tableErr); tableErr != nil && !unknown && !errors.Is(tableErr, access.ErrDenied) {
		return nil, tableErr
	}
	g := &ColumnGraph{Table: q.Table}
	err = x.look(ctx, q.Query, func(l *lens) {
		if l.view.Table(q.Table) == nil && tableErr != nil {
			l.err = tableErr
			return
		}
		w := l.columnWalker(q.Influences)
		if w.start(g, table, q.Column); w.stopped() {
			return
		}
		w.walk(g)
		for _, name := range slices.Sorted(maps.Keys(w.untraced)) {
			g.Diagnostics = append(g.Diagnostics, w.untraced[name])
		}
		const mostWarnings = 20
		if more := len(g.Diagnostics) - mostWarnings; more > 0 {
			g.Diagnostics = append(g.Diagnostics[:mostWarnings], diag.Warningf(codeUntraced, diag.Pos{},
				"the column lineage of %s more is incomplete", counted(more, "table")).Suggest("see `headwater lineage coverage`"))
		}
		g.Diagnostics = append(g.Diagnostics, l.doubts()...)
	})
	if err != nil {
		return nil, err
	}
	if q.Fold {
		g.Edges = x.foldColumns(g.Edges, q.Table)
	}
	if g.Truncated {
		g.Diagnostics = append(g.Diagnostics, truncated(q.Limit, "columns"))
	}
	g.Diagnostics = append(g.Diagnostics, x.historyGaps(q.Query)...)
	return g, nil
}

// start finds the columns that were asked for, among those of the schema and those that edges name.
func (w *columnWalker) start(g *ColumnGraph, table *catalog.Table, column string) {
	var names []string
	if table != nil {
		for _, c := range table.AllColumns() {
			names = append(names, c.Name)
		}
	}
	hasSchema := len(names) > 0
	find := func(name string) int {
		return slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	for _, toward := range w.sides() {
		for _, name := range slices.Sorted(maps.Keys(w.around(w.Table, toward))) {
			if i := find(name); i >= 0 {
				names[i] = name
			} else if name != plan.Wildcard || !hasSchema {
				names = append(names, name)
			}
		}
	}
	if column = strings.TrimSpace(column); column != "" {
		hint := suggest.DidYouMean(column, slices.Values(names))
		switch i := find(column); {
		case i >= 0:
			column = names[i]
		case hasSchema:
			w.err = diag.Errorf(diag.Semantic, diag.Pos{}, "table %s has no column %s", w.Table, column).Suggest(hint)
		default:
			column = strings.ToLower(column)
			g.Diagnostics = append(g.Diagnostics, diag.Warningf(codeUntraced, diag.Pos{},
				"the schema of %s is unknown, and no task names its column %s", w.Table, column).Suggest(hint))
		}
		names = []string{column}
	}
	g.Columns = names
}

func (w *columnWalker) walk(g *ColumnGraph) {
	included, listed := map[tasks_history.Column]bool{}, map[columnEdgeKey]bool{}
	var frontiers [2][]tasks_history.Column
	reached := [2]map[tasks_history.Column]bool{{}, {}}
	for _, toward := range w.sides() {
		for _, name := range g.Columns {
			c := tasks_history.Column{Table: g.Table, Name: name}
			included[c], reached[toward][c], frontiers[toward] = true, true, append(frontiers[toward], c)
		}
	}
	for hops := 1; w.reaches(hops) && len(frontiers[up])+len(frontiers[down]) > 0 && !w.stopped(); hops++ {
		for _, toward := range w.sides() {
			queue := frontiers[toward]
			for frontiers[toward] = nil; len(queue) > 0; queue = queue[1:] {
				for _, e := range w.steps(queue[0], toward) {
					_, far := e.ends(toward)
					if !included[far] && len(included) >= w.Limit {
						g.Truncated = true
						continue
					}
					if included[far] = true; !listed[e.key()] {
						listed[e.key()], g.Edges = true, append(g.Edges, e)
					}
					switch {
					case reached[toward][far]:
					case w.Fold && w.x.rules.Temporary(far.Table): // it will be folded away, so it is no hop
						queue = append(queue, far)
					default:
						frontiers[toward] = append(frontiers[toward], far)
					}
					reached[toward][far] = true
				}
			}
		}
	}
}

// steps returns the edges on one side of a column, each once, with the tasks of all shapes added up.
func (w *columnWalker) steps(c tasks_history.Column, toward side) []ColumnEdge {
	byName := w.around(c.Table, toward)
	edges := slices.Clone(byName[c.Name])
	if c.Name != plan.Wildcard {
		named := map[*tasks_history.Shape]bool{}
		for _, e := range edges {
			named[e.Last.Shape] = toward == up
		}
		// What holds for all of a table's columns holds for this one, which keeps its name.
		for _, e := range byName[plan.Wildcard] {
			if named[e.Last.Shape] {
				continue
			}
			if _, far := e.ends(toward); far.Name == plan.Wildcard {
				e.Source.Name, e.Target.Name = c.Name, c.Name
			} else if toward == up {
				e.Target.Name = c.Name
			} else {
				e.Source.Name = c.Name
			}
			e.Uncertain = !slices.ContainsFunc(e.Last.Shape.Effects, func(effect tasks_history.Effect) bool { return effect.To == e.Target.Table })
			edges = append(edges, e)
		}
	}
	return mergeColumnEdges(edges)
}

// mergeColumnEdges sorts edges, and makes one of those with the same ends. A shape counts once.
func mergeColumnEdges(edges []ColumnEdge) []ColumnEdge {
	order := func(a, b tasks_history.Column) int {
		return cmp.Or(strings.Compare(a.Table, b.Table), strings.Compare(a.Name, b.Name))
	}
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(edges, func(a, b ColumnEdge) int {
		return cmp.Or(rank[a.Influence]-rank[b.Influence], order(a.Target, b.Target), order(a.Source, b.Source), b.Last.Compare(a.Last))
	})
	var merged []ColumnEdge
	for i, e := range edges {
		if i == 0 || e.key() != edges[i-1].key() {
			merged = append(merged, e)
			continue
		}
		m := &merged[len(merged)-1]
		if e.Last.Shape != edges[i-1].Last.Shape {
			m.TaskCount += e.TaskCount
		}
		m.Uncertain = m.Uncertain && e.Uncertain
		m.Via = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Via, e.Via))))
	}
	return merged
}

// around returns the column edges on one side of a table, by the name of its own column.
func (w *columnWalker) around(table string, toward side) map[string][]ColumnEdge {
	if byName, ok := w.edges[toward][table]; ok {
		return byName
	}
	byName := map[string][]ColumnEdge{}
	w.edges[toward][table] = byName
	t := w.view.Table(table)
	if t == nil {
		return byName
	}
	type write struct {
		share
		output string
	}
	var writes []write
	var samples []tasks_history.Ref
	for _, s := range [2][]*tasks_history.Shape{up: t.Writers, down: t.Feeders}[toward] {
		for _, output := range s.Outputs {
			if toward == up && output != t {
				continue
			}
			if share := w.share(s, output); share.count > 0 {
				writes, samples = append(writes, write{share, output.Name}), append(samples, share.last)
			}
		}
	}
	var analyses map[*tasks_history.Shape]*analysis
	w.pause(func() (err error) {
		analyses, err = w.traces().analyses(w.ctx, slices.Compact(samples))
		return err
	})
	for _, write := range writes {
		a := analyses[write.last.Shape]
		if a == nil {
			continue
		}
		if a.reason != nil {
			w.untraced[write.output] = diag.Warningf(codeUntraced, diag.Pos{}, "the column lineage of %s in task %s is incomplete: %s",
				write.output, write.last.InstID, a.reason.Text())
		}
		for _, c := range writtenColumns(write.last.Shape, a, write.output) {
			if _, ok := byName[c.Target.Name]; !ok && toward == up {
				byName[c.Target.Name] = nil // it exists, even if it has no sources
			}
			add := func(sources []tasks_history.Column, influence, uncertain bool) {
				for _, source := range sources {
					e := ColumnEdge{
						Source: source, Target: c.Target, Kind: cmp.Or(c.Kind, tasks_history.Computed), Expression: c.Expression,
						Influence: influence, Uncertain: uncertain, TaskCount: write.count, Last: write.last,
					}
					if near, _ := e.ends(toward); near.Table == table {
						byName[near.Name] = append(byName[near.Name], e)
					}
				}
			}
			add(c.Sources, false, false)
			add(c.Candidates, false, true)
			if w.influences {
				add(c.Influences, true, false)
			}
		}
	}
	return byName
}

// writtenColumns returns the lineage of one output. A rename that names no columns copies them all.
func writtenColumns(s *tasks_history.Shape, a *analysis, output string) []tasks_history.ColumnLineage {
	var columns []tasks_history.ColumnLineage
	for _, c := range a.columns {
		if c.Target.Table == output {
			columns = append(columns, c)
		}
	}
	for _, e := range s.Effects {
		if e.To == output && columns == nil {
			columns = append(columns, tasks_history.ColumnLineage{
				Target: tasks_history.Column{Table: output, Name: plan.Wildcard}, Kind: tasks_history.Copy,
				Sources: []tasks_history.Column{{Table: e.Table, Name: plan.Wildcard}},
			})
		}
	}
	return columns
}

// foldColumns gives each folded edge the task of its last step, and the last step that computes anything.
func (x *Index) foldColumns(edges []ColumnEdge, keep string) []ColumnEdge {
	end := func(c tasks_history.Column) fold.End { return fold.End{Table: c.Table, Column: c.Name} }
	column := func(e fold.End) tasks_history.Column { return tasks_history.Column{Table: e.Table, Name: e.Column} }
	plain := make([]fold.Edge, len(edges))
	for i, e := range edges {
		plain[i] = fold.Edge{Source: end(e.Source), Target: end(e.Target)}
	}
	folded, _ := x.rules.Edges(plain, keep)
	var result []ColumnEdge
	for _, f := range folded {
		var ways []ColumnEdge
		for _, path := range f.Paths {
			e := edges[path[len(path)-1]]
			e.Source, e.Target, e.Via = column(f.Source), column(f.Target), f.Via
			for _, i := range slices.Backward(path) {
				step := edges[i]
				e.Influence, e.Uncertain = e.Influence || step.Influence, e.Uncertain || step.Uncertain
				if e.Kind == tasks_history.Copy || step.Kind == tasks_history.Aggregated {
					e.Kind = step.Kind
				}
				e.Expression = cmp.Or(e.Expression, step.Expression)
			}
			ways = append(ways, e)
		}
		result = append(result, mergeColumnEdges(ways)...)
	}
	return result
}
