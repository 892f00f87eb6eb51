package graph

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"headwater/catalog"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/lineage/diagram"
	"headwater/lineage/report"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

const maxLinkLifetime = 366 * 24 * time.Hour

type (
	lineageGraphResolver    struct{ *Services }
	lineageNodeResolver     struct{ *Services }
	lineagePathsResolver    struct{ *Services }
	columnGraphResolver     struct{ *Services }
	lineageCoverageResolver struct{ *Services }
)

func (r resolver) LineageGraph() generated.LineageGraphResolver { return lineageGraphResolver(r) }
func (r resolver) LineageNode() generated.LineageNodeResolver   { return lineageNodeResolver(r) }
func (r resolver) LineagePaths() generated.LineagePathsResolver { return lineagePathsResolver(r) }
func (r resolver) ColumnGraph() generated.ColumnGraphResolver   { return columnGraphResolver(r) }
func (r resolver) LineageCoverage() generated.LineageCoverageResolver {
	return lineageCoverageResolver(r)
}

// walkFrom checks the caller's rights and the arguments that all walks share. A null limit is the largest.
func (s *Services) walkFrom(ctx context.Context, table string, view *lineage.View, from, to *time.Time, limit *int, most int) (lineage.Query, error) {
	q := lineage.Query{Table: table, View: orZero(view), From: orZero(from), To: orZero(to), Limit: most, Sight: access.SightOf(ctx)}
	if limit != nil {
		q.Limit = *limit
	}
	if q.Limit < 1 || q.Limit > most {
		return q, fmt.Errorf("limit is %d; it must be from 1 to %d", q.Limit, most)
	}
	if table == "" {
		return q, access.CheckAny(ctx, access.ReadMetadata)
	}
	return q, s.Lineage.CheckName(ctx, tasks_history.TableName("", table))
}

func (r queryResolver) Lineage(
	ctx context.Context, table string, direction *lineage.Direction, depth *int, view *lineage.View, from, to *time.Time,
	limit *int, fold, hideContradicted *bool,
) (*lineage.Graph, error) {
	q, err := r.walkFrom(ctx, table, view, from, to, limit, lineage.MaxLimit)
	if err != nil {
		return nil, err
	}
	q.Direction, q.Depth, q.Fold, q.HideContradicted = orZero(direction), depth, orZero(fold), orZero(hideContradicted)
	nodeFields := selected(ctx, "tables")
	q.CountNeighbours = nodeFields["upstreamCount"] || nodeFields["downstreamCount"]
	q.MarkContradicted = selected(ctx, "edges")["contradicted"]
	return r.Services.Lineage.Walk(ctx, q)
}

func (r lineageGraphResolver) Nodes(ctx context.Context, g *lineage.Graph) ([]*catalog.Table, error) {
	return readMetadata(ctx, r.Services, "", func(now store.Reader) ([]*catalog.Table, error) {
		tables := make([]*catalog.Table, len(g.Nodes))
		for i, node := range g.Nodes {
			table, err := catalog.Get(now, node.Name)
			if errors.Is(err, catalog.ErrNotFound) || errors.Is(err, access.ErrDenied) {
				table = &catalog.Table{Name: node.Name, Kind: catalog.KindTable, Observed: true}
			} else if err != nil {
				return nil, err
			}
			tables[i] = table
		}
		return tables, nil
	})
}

func (r lineageNodeResolver) Temporary(_ context.Context, node *lineage.Node) (bool, error) {
	return r.Lineage.Temporary(node.Name), nil
}

func (r lineageNodeResolver) Kind(ctx context.Context, node *lineage.Node) (catalog.Kind, error) {
	tables, err := lineageGraphResolver(r).Nodes(ctx, &lineage.Graph{Nodes: []lineage.Node{*node}})
	if err != nil {
		return "", err
	}
	return tables[0].Kind, nil
}

// outlineFields are the fields of a Task that memory holds.
var outlineFields = []string{"__typename", "instId", "status", "project", "owner", "endTime", "inputTables", "outputTables", "nodeId", "nodeName"}

// lastTasks returns the tasks that refs stand for. It reads them from disk only if the query asks
// for more than their outline at path.
func (s *Services) lastTasks(ctx context.Context, refs []tasks_history.Ref, path ...string) ([]*model.Task, error) {
	fields := selected(ctx, path...)
	tasks := make([]*model.Task, len(refs))
	if len(fields) == 0 {
		return tasks, nil
	}
	byID := make(map[string]*model.Task, len(refs))
	if maps.DeleteFunc(fields, func(name string, _ bool) bool { return slices.Contains(outlineFields, name) }); len(fields) > 0 {
		err := s.Lineage.History().Load(refs, func(ref tasks_history.Ref, t *tasks_history.Task) error {
			byID[ref.InstID] = taskModel(ctx, t)
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	for i, ref := range refs {
		if tasks[i] = byID[ref.InstID]; tasks[i] == nil {
			tasks[i] = taskModel(ctx, ref.Outline())
			byID[ref.InstID] = tasks[i]
		}
	}
	return tasks, nil
}

func refsOf[T any](items []T, ref func(T) tasks_history.Ref) []tasks_history.Ref {
	refs := make([]tasks_history.Ref, len(items))
	for i, item := range items {
		refs[i] = ref(item)
	}
	return refs
}

func (s *Services) edgeModels(ctx context.Context, edges []lineage.Edge) ([]*model.LineageEdge, error) {
	tasks, err := s.lastTasks(ctx, refsOf(edges, func(e lineage.Edge) tasks_history.Ref { return e.Last }), "lastTask")
	if err != nil {
		return nil, err
	}
	models := make([]*model.LineageEdge, len(edges))
	for i, e := range edges {
		models[i] = &model.LineageEdge{
			Source: e.Source, Target: e.Target, TaskCount: e.TaskCount, LastTask: tasks[i], Contradicted: e.Contradicted, Via: e.Via,
		}
	}
	return models, nil
}

func (r lineageGraphResolver) Edges(ctx context.Context, g *lineage.Graph) ([]*model.LineageEdge, error) {
	return r.edgeModels(ctx, g.Edges)
}

func (r queryResolver) LineagePaths(
	ctx context.Context, source, target string, view *lineage.View, from, to *time.Time, limit *int, fold, hideContradicted *bool,
) (*lineage.Paths, error) {
	q, err := r.walkFrom(ctx, source, view, from, to, limit, maxPageSize)
	if err != nil {
		return nil, err
	}
	q.Fold, q.HideContradicted, q.MarkContradicted = orZero(fold), orZero(hideContradicted), selected(ctx, "paths")["contradicted"]
	return r.Services.Lineage.Paths(ctx, q, target)
}

func (r lineagePathsResolver) Paths(ctx context.Context, p *lineage.Paths) ([][]*model.LineageEdge, error) {
	edges, err := r.edgeModels(ctx, slices.Concat(p.Paths...))
	if len(edges) == 0 {
		return nil, err
	}
	return slices.Collect(slices.Chunk(edges, len(p.Paths[0]))), nil
}

func (r queryResolver) ColumnLineage(
	ctx context.Context, table string, column *string, direction *lineage.Direction, depth *int, view *lineage.View,
	from, to *time.Time, limit *int, fold, influences *bool,
) (*lineage.ColumnGraph, error) {
	q, err := r.walkFrom(ctx, table, view, from, to, limit, lineage.MaxLimit)
	if err != nil {
		return nil, err
	}
	q.Direction, q.Depth, q.Fold = orZero(direction), depth, orZero(fold)
	return r.Services.Lineage.WalkColumns(ctx, lineage.ColumnQuery{Query: q, Column: orZero(column), Influences: orZero(influences)})
}

func (r columnGraphResolver) Edges(ctx context.Context, g *lineage.ColumnGraph) ([]*model.ColumnEdge, error) {
	tasks, err := r.lastTasks(ctx, refsOf(g.Edges, func(e lineage.ColumnEdge) tasks_history.Ref { return e.Last }), "lastTask")
	if err != nil {
		return nil, err
	}
	models := make([]*model.ColumnEdge, len(g.Edges))
	for i, e := range g.Edges {
		models[i] = &model.ColumnEdge{
			SourceTable: e.Source.Table, SourceColumn: e.Source.Name, TargetTable: e.Target.Table, TargetColumn: e.Target.Name,
			Kind: trace.Step(e.Kind), Expression: orNull(e.Expression), Influence: e.Influence, Uncertain: e.Uncertain,
			TaskCount: e.TaskCount, LastTask: tasks[i], Via: e.Via,
		}
	}
	return models, nil
}

func (s *Services) diagramRequest(ctx context.Context, input model.DiagramInput) (lineage.ColumnQuery, diagram.Format, error) {
	q, err := s.walkFrom(ctx, input.Table, input.View, input.From, input.To, input.Limit, lineage.MaxLimit)
	q.Direction, q.Depth, q.Fold, q.HideContradicted = orZero(input.Direction), input.Depth, orZero(input.Fold), orZero(input.HideContradicted)
	format := diagram.SVG
	if input.Format != nil && err == nil {
		format, err = diagram.ParseFormat(string(*input.Format))
	}
	return lineage.ColumnQuery{Query: q, Column: orZero(input.Column), Influences: orZero(input.Influences)}, format, err
}

func (r queryResolver) LineageDiagram(ctx context.Context, input model.DiagramInput) (string, error) {
	q, format, err := r.diagramRequest(ctx, input)
	if err != nil {
		return "", err
	}
	picture, err := report.Picture(ctx, r.Store, r.Services.Lineage, q)
	if err != nil {
		return "", err
	}
	return r.draw(ctx, picture, model.DiagramFormat(format))
}

// draw returns the text of a picture's file, or for PNG its base64.
func (s *Services) draw(ctx context.Context, picture *diagram.Graph, name model.DiagramFormat) (string, error) {
	format, err := diagram.ParseFormat(string(name))
	if err != nil {
		return "", err
	}
	file, err := s.Diagrams.Render(ctx, picture, format)
	if format == diagram.PNG {
		return base64.StdEncoding.EncodeToString(file), err
	}
	return string(file), err
}

func (r mutationResolver) CreateDiagramLink(ctx context.Context, input model.DiagramInput, expiresInSeconds *int) (*model.DiagramLink, error) {
	// A link shows the picture to anyone, so it takes more than the right to see it.
	if err := access.Check(ctx, access.Write, tasks_history.ProjectOf(tasks_history.TableName("", input.Table))); err != nil {
		return nil, err
	}
	seconds, most := orZero(expiresInSeconds), int(maxLinkLifetime.Seconds())
	if seconds < 1 || seconds > most {
		return nil, fmt.Errorf("expiresInSeconds is %d; it must be from 1 to %d", seconds, most)
	}
	q, format, err := r.diagramRequest(ctx, input)
	if err != nil {
		return nil, err
	}
	// A link that could never show anything is refused now, and not on the wiki.
	if _, err := report.Picture(ctx, r.Store, r.Lineage, q); err != nil {
		return nil, err
	}
	expires := time.Now().Add(time.Duration(seconds) * time.Second).Truncate(time.Second)
	base := baseURL(ctx)
	return &model.DiagramLink{URL: base.String() + r.Credentials.SignLink(ctx, report.Address(q, string(format)), expires), ExpireTime: expires}, nil
}

func (r queryResolver) LineageCoverage(ctx context.Context, project *string, wait *bool) (*lineage.Coverage, error) {
	sight, err := access.CheckListing(ctx, orZero(project))
	if err != nil {
		return nil, err
	}
	if orZero(wait) {
		if err := r.Services.Lineage.Analyse(ctx); err != nil {
			return nil, err
		}
	}
	return r.Services.Lineage.Coverage(orZero(project), sight), nil
}

func (r lineageCoverageResolver) Gaps(ctx context.Context, c *lineage.Coverage, first *int, after *string) (*model.CoverageGapConnection, error) {
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	skip := 0
	if after != nil {
		if skip, err = strconv.Atoi(*after); err != nil || skip < 0 || skip > 1<<40 {
			return nil, fmt.Errorf("%.64q is not a cursor of the coverage report", *after)
		}
	}
	gaps, err := c.Gaps(ctx, skip, limit)
	if err != nil {
		return nil, err
	}
	tasks, err := r.lastTasks(ctx, refsOf(gaps, func(g lineage.Gap) tasks_history.Ref { return g.Last }), "nodes", "lastTask")
	if err != nil {
		return nil, err
	}
	page := &model.CoverageGapConnection{TotalCount: c.GapCount(), PageInfo: &model.PageInfo{HasNextPage: skip+limit < c.GapCount()}}
	for i, gap := range gaps {
		page.Nodes = append(page.Nodes, &model.CoverageGap{Outcome: gap.Outcome, Reason: gap.Reason, TaskCount: gap.TaskCount, LastTask: tasks[i]})
		page.PageInfo.EndCursor = new(strconv.Itoa(skip + limit))
	}
	return page, nil
}

func (r mutationResolver) RebuildLineage(ctx context.Context) (*lineage.Totals, error) {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return nil, err
	}
	totals, err := r.Lineage.Rebuild(ctx)
	return &totals, err
}
