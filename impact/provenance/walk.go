package provenance

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/lineage"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

const (
	codeUnknownPartitions diag.Code = "HW-UNKNOWN-PARTITIONS"
	codeTruncated         diag.Code = "HW-TRUNCATED"
)

// Query describes a walk between partitions. Of the embedded Query, only the table, the direction,
// the depth, the limit and the sight apply.
type Query struct {
	lineage.Query
	// Partition may leave out the last levels, and then stands for all under it. Empty takes the newest.
	Partition string
}

// Graph is the answer to a Query.
type Graph struct {
	// Nodes starts with those that were asked for, and goes on nearest first.
	Nodes       []*Node
	Edges       []*Edge
	Truncated   bool
	Diagnostics []*diag.Diagnostic
}

// Node is one version of a partition.
type Node struct {
	// ID is unique in the graph.
	ID string
	Ref
	// Unknown says that the node stands for partitions of the table that history does not name.
	Unknown bool
	// Version is the commit number of its last write, or nil unless that ran here.
	Version *uint64
	// Current is false for a version that has been replaced, added to or dropped since.
	Current, Stale bool
	Hops           int
	// Tasks are those whose rows it holds, newest first, up to maxNodeTasks of them.
	Tasks []*tasks_history.Task

	makers []write
}

const maxNodeTasks = 100

// Edge points from what a task read to what it wrote.
type Edge struct {
	Source, Target string
	// Task is the last of those that made the edge.
	Task *tasks_history.Task
	// Predicate is the condition that chose Source, if the task ran here and had one.
	Predicate string
}

type walker struct {
	*Survey
	Query
	graph   *Graph
	stale   map[Ref]bool
	nodes   map[string]*Node
	linked  map[[2]string]bool
	unknown map[string]bool
	// hidden says that the walk met a task out of sight.
	hidden bool
}

// Walk returns what made a partition, version by version, and the present partitions that were made from it.
func (x *Index) Walk(ctx context.Context, q Query) (g *Graph, err error) {
	if q.Query, err = q.Checked(); err != nil {
		return nil, err
	}
	err = x.Survey(ctx, func(s *Survey) error {
		if err := s.Check(Scope{Table: q.Table, Sight: q.Sight}); err != nil {
			return err
		}
		w := &walker{
			Survey: s, Query: q, graph: &Graph{}, stale: map[Ref]bool{},
			nodes: map[string]*Node{}, linked: map[[2]string]bool{}, unknown: map[string]bool{},
		}
		for _, p := range s.Stale() {
			w.stale[p.Ref] = true
		}
		start, err := w.start()
		if q.Direction != lineage.Downstream {
			w.spread(start, w.addSources)
		}
		if q.Direction != lineage.Upstream {
			w.spread(start, w.addConsumers)
		}
		g = w.finish()
		return err
	})
	return g, err
}

// spelled takes a partition as people write it: with commas or slashes, quoted or not.
func spelled(text string) string {
	var parts []string
	for _, part := range strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == ',' }) {
		key, value, _ := strings.Cut(part, "=")
		parts = append(parts, strings.ToLower(strings.TrimSpace(key))+"="+strings.Trim(strings.TrimSpace(value), `'"`))
	}
	return strings.Join(parts, "/")
}

func (w *walker) start() (nodes []*Node, err error) {
	wanted, names := spelled(w.Partition), w.newest(w.Table)
	if wanted != "" {
		names = slices.DeleteFunc(w.partitionsOf(w.Table), func(name string) bool { return name != wanted && !strings.HasPrefix(name, wanted+"/") })
	}
	for _, name := range names {
		if p := (Ref{w.Table, name}); name != "" || w.layoutOf(w.Table).known {
			nodes = append(nodes, w.node(p, w.makers(p, now), 0))
		}
	}
	vague := Ref{w.Table, unknownPartitions}
	if makers := w.makers(vague, now); makers != nil {
		nodes = append(nodes, w.node(vague, makers, 0))
	}
	l := w.layoutOf(w.Table)
	switch {
	case nodes != nil:
	case l.known && l.keys == nil:
		err = diag.Errorf(diag.IllegalPartition, diag.Pos{}, "table %s has no partitions", w.Table)
	case l.local == nil && (wanted != "" || !l.known): // it may be older than the history, and still have been read
		nodes = append(nodes, w.node(Ref{w.Table, cmp.Or(wanted, unknownPartitions)}, nil, 0))
	case wanted == "":
		err = diag.Errorf(diag.IllegalPartition, diag.Pos{}, "table %s has no partitions yet", w.Table)
	default:
		missing := diag.Errorf(diag.IllegalPartition, diag.Pos{}, "table %s has no partition %.200s", w.Table, w.Partition)
		if newest := w.newest(w.Table); newest != nil {
			missing = missing.Suggest("its newest is " + newest[0])
		}
		err = missing
	}
	return slices.DeleteFunc(nodes, func(n *Node) bool { return n == nil }), err
}

// node returns the version of p that makers give, or nil if the graph is full.
func (w *walker) node(p Ref, makers []write, hops int) *Node {
	present := w.lastMakers(p, now, 1)
	n := &Node{ID: p.String(), Ref: p, Hops: hops, makers: makers, Current: present == nil && makers == nil}
	if makers != nil {
		n.Current = present != nil && present[0].at == makers[0].at
		if makers[0].commit != 0 {
			n.Version = &makers[0].commit
		}
	}
	if !n.Current && makers != nil {
		n.ID += "@" + makers[0].at.instID()
	} else if !n.Current {
		n.ID += "@"
	}
	if known := w.nodes[n.ID]; known != nil {
		return known
	}
	if len(w.nodes) >= w.Limit {
		w.graph.Truncated = true
		return nil
	}
	if n.Stale = n.Current && w.stale[p]; p.Partition == unknownPartitions {
		n.Partition, n.Unknown, w.unknown[p.Table] = "", true, true
	}
	for _, maker := range makers[:min(len(makers), maxNodeTasks)] {
		if f := w.footprint(maker.number); f != nil && w.Sight.Sees(f.Project) {
			n.Tasks = append(n.Tasks, f.Task)
		}
	}
	w.nodes[n.ID], w.graph.Nodes = n, append(w.graph.Nodes, n)
	return n
}

// spread goes breadth first. step adds the edges on one side of a node, and returns their far ends.
func (w *walker) spread(frontier []*Node, step func(*Node) []*Node) {
	expanded := map[*Node]bool{}
	for hops := 1; len(frontier) > 0 && (w.Depth == nil || hops <= *w.Depth) && !w.stopped(); hops++ {
		var next []*Node
		for _, n := range frontier {
			if n != nil && !expanded[n] {
				expanded[n], next = true, append(next, step(n)...)
			}
		}
		frontier = next
	}
}

func (w *walker) link(source, target *Node, f *footprint, predicate string) {
	if source == nil || target == nil {
		return
	}
	if ends := [2]string{source.ID, target.ID}; !w.linked[ends] {
		w.linked[ends], w.graph.Edges = true, append(w.graph.Edges, &Edge{source.ID, target.ID, f.Task, predicate})
	}
}

// eachMaker visits the makers of a version that had inputs.
func (w *walker) eachMaker(makers []write, visit func(*footprint, *inputs)) {
	for _, maker := range makers {
		if !maker.reads || w.graph.Truncated && len(w.nodes) >= w.Limit && len(w.graph.Edges) >= w.Limit {
			continue
		}
		if f := w.footprint(maker.number); f != nil && w.Sight.Sees(f.Project) {
			visit(f, w.inputsOf(f))
		} else if f != nil {
			w.hidden = true
		}
	}
}

func (w *walker) addSources(n *Node) (sources []*Node) {
	w.eachMaker(n.makers, func(f *footprint, in *inputs) {
		for _, g := range in.direct {
			source := w.node(g.Ref, w.makers(g.Ref, g.when), n.Hops+1)
			w.link(source, n, f, g.predicate)
			sources = append(sources, source)
		}
		for _, table := range in.unknown {
			// Which of its writes were read cannot be said, so the walk ends here.
			p := Ref{table, unknownPartitions}
			w.link(w.node(p, w.makers(p, now), n.Hops+1), n, f, "")
		}
	})
	return sources
}

func (w *walker) addConsumers(n *Node) (consumers []*Node) {
	candidates := map[Ref]bool{}
	if n.Partition == "" {
		for _, table := range w.consumers(n.Table) {
			for _, partition := range append(w.partitionsOf(table), unknownPartitions) {
				candidates[Ref{table, partition}] = true
			}
		}
	} else {
		w.addDependants(candidates, n.Ref, map[uint32]bool{})
	}
	for _, p := range slices.SortedFunc(maps.Keys(candidates), Ref.Compare) {
		makers := w.makers(p, now)
		w.eachMaker(makers, func(f *footprint, in *inputs) {
			predicate, read := "", n.Unknown && slices.Contains(in.unknown, n.Table)
			if g := in.all[n.Ref]; g != nil && !g.late {
				predicate, read = g.predicate, true
			}
			if read {
				consumer := w.node(p, makers, n.Hops+1)
				w.link(n, consumer, f, predicate)
				consumers = append(consumers, consumer)
			}
		})
	}
	return consumers
}

func (w *walker) finish() *Graph {
	g := w.graph
	slices.SortStableFunc(g.Nodes, func(a, b *Node) int { return a.Hops - b.Hops })
	if tables := slices.Sorted(maps.Keys(w.unknown)); tables != nil {
		const most = 5
		if len(tables) > most {
			tables = append(tables[:most], fmt.Sprintf("%d more", len(tables)-most))
		}
		g.Diagnostics = append(g.Diagnostics, diag.Warningf(codeUnknownPartitions, diag.Pos{},
			"tasks from elsewhere do not say which partitions they read or wrote of %s", strings.Join(tables, ", ")))
	}
	if w.Direction != lineage.Upstream && w.readElsewhere() {
		g.Diagnostics = append(g.Diagnostics, diag.Warningf(codeUnknownPartitions, diag.Pos{},
			"tasks from elsewhere read %s, and count as consumers only where their SQL or events name the partitions that they read and wrote", w.Table))
	}
	if w.hidden {
		g.Diagnostics = append(g.Diagnostics, lineage.Hidden("edges are left out: those of tasks"))
	}
	if g.Truncated {
		g.Diagnostics = append(g.Diagnostics,
			diag.Warningf(codeTruncated, diag.Pos{}, "the graph is cut off at the nearest %d partitions", w.Limit).Suggest("raise the limit to see more"))
	}
	return g
}

// readElsewhere reports whether some statement reads the table that was asked for without saying which partitions.
func (w *walker) readElsewhere() bool {
	var samples []uint32
	_ = w.index.history.View(func(v tasks_history.View) error {
		if t := v.Table(w.Table); t != nil {
			for _, shape := range t.Feeders {
				samples = append(samples, v.Last(shape).Number())
			}
		}
		return nil
	})
	return slices.ContainsFunc(samples, func(number uint32) bool {
		f := w.footprint(number)
		return f != nil && !f.RanHere() && (f.outputs() == nil || slices.Contains(w.inputsOf(f).unknown, w.Table))
	})
}
