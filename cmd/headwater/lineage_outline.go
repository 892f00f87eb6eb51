package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"

	"headwater/cmd/headwater/internal/api"
	"headwater/lineage"
	"headwater/lineage/report"
)

// An outline prints a graph from one node. A node that is met twice is opened where it is nearest.
type outline struct {
	// branches holds each node's edges, for each direction.
	branches map[lineage.Direction]map[string][]branch
	// marks follow a node's name. counts, where known, says how many neighbours it has in all.
	marks  map[string]string
	counts map[lineage.Direction]map[string]int
}

type branch struct{ node, note string }

func newOutline() *outline {
	return &outline{
		branches: map[lineage.Direction]map[string][]branch{lineage.Upstream: {}, lineage.Downstream: {}},
		counts:   map[lineage.Direction]map[string]int{lineage.Upstream: {}, lineage.Downstream: {}},
		marks:    map[string]string{},
	}
}

func (t *outline) add(source, target string, notes, via []string) {
	if len(via) > 0 {
		notes = append(notes, "via "+excerpt(strings.Join(via, ", "), 60))
	}
	note := strings.Join(notes, ", ")
	t.branches[lineage.Upstream][target] = append(t.branches[lineage.Upstream][target], branch{source, note})
	t.branches[lineage.Downstream][source] = append(t.branches[lineage.Downstream][source], branch{target, note})
}

func (t *outline) print(out io.Writer, root string, q lineage.Query) error {
	var text strings.Builder
	text.WriteString(printable(root) + t.marks[root] + "\n")
	for _, direction := range []lineage.Direction{lineage.Upstream, lineage.Downstream} {
		if q.Direction != direction && q.Direction != lineage.Both {
			continue
		}
		// Printing prunes the branches, so each root has its own copy.
		t := &outline{branches: map[lineage.Direction]map[string][]branch{direction: maps.Clone(t.branches[direction])}, marks: t.marks, counts: t.counts}
		branches := t.branches[direction]
		parents, hops := map[string]string{root: ""}, map[string]int{}
		for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
			if q.Depth != nil && hops[queue[0]] >= *q.Depth {
				delete(branches, queue[0]) // they belong to the other direction's walk
			}
			for _, b := range branches[queue[0]] {
				if _, seen := parents[b.node]; !seen {
					parents[b.node], hops[b.node], queue = queue[0], hops[queue[0]]+1, append(queue, b.node)
				}
			}
		}
		heading := "  " + strings.ToLower(string(direction))
		if len(branches[root]) == 0 && t.counts[direction][root] == 0 {
			heading += ": none"
		}
		text.WriteString(heading + t.hidden(direction, root) + "\n")
		t.write(&text, direction, parents, root, "  ")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// hidden says how many of a node's neighbours the graph leaves out.
func (t *outline) hidden(direction lineage.Direction, node string) string {
	hidden := t.counts[direction][node]
	for _, b := range t.branches[direction][node] {
		if b.node != node {
			hidden--
		}
	}
	if hidden <= 0 {
		return ""
	}
	return fmt.Sprintf(" (+%d not shown)", hidden)
}

func (t *outline) write(text *strings.Builder, direction lineage.Direction, parents map[string]string, node, indent string) {
	branches := t.branches[direction][node]
	opened := map[string]bool{}
	for i, b := range branches {
		fork, below := "├─ ", "│  "
		if i == len(branches)-1 {
			fork, below = "└─ ", "   "
		}
		open := parents[b.node] == node && !opened[b.node]
		opened[b.node] = true
		marks := t.marks[b.node]
		switch {
		case open:
			marks += t.hidden(direction, b.node)
		case b.node == node:
			marks += " (itself)"
		case len(t.branches[direction][b.node]) > 0:
			marks += " (opened elsewhere)"
		}
		fmt.Fprintf(text, "%s%s%s%s  [%s]\n", indent, fork, printable(b.node), marks, printable(b.note))
		if open {
			t.write(text, direction, parents, b.node, indent+below)
		}
	}
}

func (c *client) printTree(ctx context.Context, flags walkFlags, defaults lineage.Query) error {
	q, err := flags.query(c, defaults)
	if err != nil {
		return err
	}
	if q.Column != "" {
		return c.printColumnTrees(ctx, q)
	}
	answer, err := api.TableLineage(ctx, c, q.Table, api.Direction(q.Direction), q.Depth, api.LineageView(q.View),
		optional(q.From), optional(q.To), q.Limit, q.Fold, q.HideContradicted)
	if err != nil {
		return err
	}
	g, t := answer.Lineage, newOutline()
	for _, node := range g.Tables {
		t.counts[lineage.Upstream][node.Name], t.counts[lineage.Downstream][node.Name] = node.UpstreamCount, node.DownstreamCount
		if len(node.Folded) > 0 {
			t.marks[node.Name] = fmt.Sprintf(" (%d tables)", len(node.Folded))
		}
		if node.Dropped {
			t.marks[node.Name] += " (dropped)"
		}
	}
	for _, e := range g.Edges {
		notes := []string{"task " + e.LastTask.InstId}
		if e.TaskCount > 1 {
			notes[0] = fmt.Sprintf("%d tasks, last %s", e.TaskCount, e.LastTask.InstId)
		}
		if e.LastTask.NodeName != nil {
			notes = append(notes, "node "+*e.LastTask.NodeName)
		}
		if e.LastTask.Owner != nil {
			notes = append(notes, "by "+*e.LastTask.Owner)
		}
		if e.Contradicted {
			notes = append(notes, "ruled out by its SQL")
		}
		t.add(e.Source, e.Target, notes, e.Via)
	}
	defer c.noteWarnings(g.Diagnostics)
	return t.print(c.out, g.Tables[0].Name, q.Query)
}

func (c *client) printColumnTrees(ctx context.Context, q lineage.ColumnQuery) error {
	column := &q.Column
	if q.Column == report.AllColumns {
		column = nil
	}
	answer, err := api.WalkColumns(ctx, c, q.Table, column, api.Direction(q.Direction), q.Depth, api.LineageView(q.View),
		optional(q.From), optional(q.To), q.Limit, q.Fold, q.Influences)
	if err != nil {
		return err
	}
	g, t := answer.ColumnLineage, newOutline()
	for _, e := range g.Edges {
		note := strings.ToLower(string(e.Kind))
		if e.Influence {
			note = "influence"
		} else if e.Expression != nil {
			note += ": " + excerpt(*e.Expression, 60)
		}
		notes := []string{note}
		if e.Uncertain {
			notes = append(notes, "uncertain")
		}
		t.add(e.SourceTable+"."+e.SourceColumn, e.TargetTable+"."+e.TargetColumn, notes, e.Via)
	}
	defer c.noteWarnings(g.Diagnostics)
	if len(g.Columns) == 0 {
		c.notef("No column of %s is known.", g.Table)
	}
	for _, name := range g.Columns {
		if err := t.print(c.out, g.Table+"."+name, q.Query); err != nil {
			return err
		}
	}
	return nil
}
