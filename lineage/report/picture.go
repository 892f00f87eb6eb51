package report

import (
	"context"
	"errors"
	"fmt"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/lineage/diagram"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// Picture walks as q says and returns what to draw: columns if q names one, or else tables.
// Its notes say what it leaves out.
func Picture(ctx context.Context, s *store.Store, x *lineage.Index, q lineage.ColumnQuery) (*diagram.Graph, error) {
	draw := tablePicture
	if q.Column != "" {
		draw = columnPicture
	}
	picture, err := draw(ctx, x, q)
	if err != nil {
		return nil, err
	}
	return picture, s.View(func(r store.Reader) error {
		for i := range picture.Nodes {
			node := &picture.Nodes[i]
			table, err := catalog.Get(catalog.Within(q.Sight, r), node.Name)
			switch {
			case tasks_history.IsURI(node.Name):
				node.Kind = diagram.External
			case errors.Is(err, catalog.ErrNotFound), errors.Is(err, access.ErrDenied):
			case err != nil:
				return err
			case table.Kind == catalog.KindView:
				node.Kind = diagram.View
			}
		}
		return nil
	})
}

func notes(warnings []*diag.Diagnostic) (notes []string) {
	for _, warning := range warnings {
		notes = append(notes, "Note: "+warning.Text()+".")
	}
	return notes
}

func depthNote(depth int, what string) string {
	hops := fmt.Sprintf("%d hops", depth)
	if depth == 1 {
		hops = "1 hop"
	}
	return fmt.Sprintf("Cut off at %s: more %s lie beyond; raise the depth to see them.", hops, what)
}

func tablePicture(ctx context.Context, x *lineage.Index, q lineage.ColumnQuery) (*diagram.Graph, error) {
	q.MarkContradicted, q.CountNeighbours = true, true
	g, err := x.Walk(ctx, q.Query)
	if err != nil {
		return nil, err
	}
	picture := &diagram.Graph{Title: "Lineage of " + g.Nodes[0].Name, Notes: notes(g.Diagnostics)}
	cutByDepth := false
	for i, node := range g.Nodes {
		picture.Nodes = append(picture.Nodes,
			diagram.Node{Name: node.Name, Focus: i == 0, Dropped: node.Dropped, Folded: len(node.Folded), More: node.More})
		cutByDepth = cutByDepth || node.More
	}
	if cutByDepth && !g.Truncated && q.Depth != nil {
		picture.Notes = append(picture.Notes, depthNote(*q.Depth, "tables"))
	}
	contradicted := false
	for _, e := range g.Edges {
		picture.Edges = append(picture.Edges,
			diagram.Edge{Source: e.Source, Target: e.Target, Label: e.Last.InstID, Via: e.Via, Doubtful: e.Contradicted})
		contradicted = contradicted || e.Contradicted
	}
	if contradicted {
		picture.Notes = append(picture.Notes, "A marked edge comes from its task's table lists, but the task's SQL rules it out.")
	}
	return picture, nil
}

// walkColumns is lineage's, for a query whose Column may be AllColumns.
func walkColumns(ctx context.Context, x *lineage.Index, q lineage.ColumnQuery) (*lineage.ColumnGraph, error) {
	if q.Column == AllColumns {
		q.Column = ""
	}
	return x.WalkColumns(ctx, q)
}

func columnPicture(ctx context.Context, x *lineage.Index, q lineage.ColumnQuery) (*diagram.Graph, error) {
	g, err := walkColumns(ctx, x, q)
	if err != nil {
		return nil, err
	}
	focus := diagram.Node{Name: g.Table, Focus: true}
	for _, name := range g.Columns {
		focus.Columns = append(focus.Columns, diagram.Column{Name: name, Focus: q.Column != AllColumns})
	}
	picture := &diagram.Graph{Title: "Column lineage of " + g.Table, Nodes: []diagram.Node{focus}, Notes: notes(g.Diagnostics)}
	drawn := map[string]bool{g.Table: true}
	for _, e := range g.Edges {
		for _, table := range []string{e.Source.Table, e.Target.Table} {
			if !drawn[table] {
				drawn[table], picture.Nodes = true, append(picture.Nodes, diagram.Node{Name: table})
			}
		}
		picture.Edges = append(picture.Edges, diagram.Edge{
			Source: e.Source.Table, SourceColumn: e.Source.Name, Target: e.Target.Table, TargetColumn: e.Target.Name,
			Label: e.Last.InstID, Via: e.Via, Influence: e.Influence, Doubtful: e.Uncertain,
		})
	}
	if q.Depth != nil && !g.Truncated {
		depth := *q.Depth
		q.Depth = new(max(depth, depth+1))
		further, err := walkColumns(ctx, x, q)
		if err != nil {
			return nil, err
		}
		if further.Truncated || len(further.Edges) > len(g.Edges) {
			picture.Notes = append(picture.Notes, depthNote(depth, "columns"))
		}
	}
	return picture, nil
}
