package graph

import (
	"cmp"
	"context"
	"errors"
	"time"

	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/impact/provenance"
	"headwater/impact/repair"
	"headwater/internal/access"
	"headwater/lineage"
)

type (
	partitionRefResolver   struct{}
	partitionGraphResolver struct{ *Services }
)

func (resolver) PartitionRef() generated.PartitionRefResolver       { return partitionRefResolver{} }
func (r resolver) PartitionGraph() generated.PartitionGraphResolver { return partitionGraphResolver(r) }

func scopeOf(ctx context.Context, project, table *string) provenance.Scope {
	return provenance.Scope{Project: orZero(project), Table: orZero(table), Sight: access.SightOf(ctx)}
}

func (r queryResolver) StalePartitions(ctx context.Context, project, table *string) ([]*provenance.Stale, error) {
	if _, err := access.CheckListing(ctx, orZero(project)); err != nil {
		return nil, err
	}
	return r.Provenance.Stale(ctx, scopeOf(ctx, project, table))
}

func (partitionRefResolver) Causes(ctx context.Context, p *provenance.Stale) (causes []*model.StaleCause, err error) {
	for _, c := range p.Causes {
		cause := &model.StaleCause{Kind: c.Kind, Table: c.Input.Table, Partition: c.Input.Partition, ReadBy: taskModel(ctx, c.Reader), Message: c.String()}
		if c.Change != nil {
			cause.ChangedBy = taskModel(ctx, c.Change)
		}
		causes = append(causes, cause)
	}
	return causes, nil
}

func (r queryResolver) PartitionLineage(
	ctx context.Context, table string, partition *string, direction *lineage.Direction, depth, limit *int,
) (*provenance.Graph, error) {
	q, err := r.walkFrom(ctx, table, nil, nil, nil, limit, lineage.MaxLimit)
	if err != nil {
		return nil, err
	}
	q.Direction, q.Depth = cmp.Or(orZero(direction), lineage.Upstream), depth
	return r.Provenance.Walk(ctx, provenance.Query{Query: q, Partition: orZero(partition)})
}

func (partitionGraphResolver) Nodes(ctx context.Context, g *provenance.Graph) (nodes []*model.PartitionVersion, err error) {
	for _, n := range g.Nodes {
		node := &model.PartitionVersion{
			ID: n.ID, Table: n.Table, Partition: n.Partition, Unknown: n.Unknown, Current: n.Current, Stale: n.Stale, Hops: n.Hops,
		}
		if n.Version != nil {
			node.Version = new(int64(*n.Version))
		}
		for _, task := range n.Tasks {
			node.Tasks = append(node.Tasks, taskModel(ctx, task))
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (partitionGraphResolver) Edges(ctx context.Context, g *provenance.Graph) (edges []*model.PartitionEdge, err error) {
	for _, e := range g.Edges {
		edges = append(edges, &model.PartitionEdge{Source: e.Source, Target: e.Target, Task: taskModel(ctx, e.Task), Predicate: orNull(e.Predicate)})
	}
	return edges, nil
}

func (r partitionGraphResolver) Diagram(ctx context.Context, g *provenance.Graph, format model.DiagramFormat) (string, error) {
	return r.draw(ctx, g.Picture(r.Zone), format)
}

func stepModels(ctx context.Context, steps []*repair.Step) (models []*model.RepairStep) {
	for _, s := range steps {
		models = append(models, &model.RepairStep{
			Number: s.Number, Action: s.Action, Partitions: s.Partitions, Task: taskModel(ctx, s.Task), Code: orNull(s.Code()),
			After: s.After, State: s.State, Message: orNull(cmp.Or(s.Obstacle, s.Message)), JobID: orNull(s.JobID),
		})
	}
	return models
}

func repairModel(ctx context.Context, r *repair.Repair, err error) (*model.Repair, error) {
	if err != nil {
		return nil, err
	}
	return &model.Repair{ID: r.ID, Status: r.Status, StartTime: r.StartTime, Steps: stepModels(ctx, r.Steps), Error: orNull(r.Error)}, nil
}

func (r queryResolver) RepairPlan(ctx context.Context, project, table *string) ([]*model.RepairStep, error) {
	steps, err := r.Repairs.Plan(ctx, scopeOf(ctx, project, table))
	return stepModels(ctx, steps), err
}

func (r queryResolver) Repair(ctx context.Context, id *string, waitSeconds *int) (*model.Repair, error) {
	ctx, stop := context.WithTimeout(ctx, time.Duration(min(orZero(waitSeconds), maxWaitSeconds))*time.Second)
	defer stop()
	found, err := r.Repairs.Wait(ctx, orZero(id))
	if errors.Is(err, repair.ErrNotFound) {
		return nil, nil
	}
	return repairModel(ctx, found, err)
}

func (r mutationResolver) StartRepair(ctx context.Context, project, table *string) (*model.Repair, error) {
	started, err := r.Repairs.Start(ctx, scopeOf(ctx, project, table))
	return repairModel(ctx, started, err)
}

func (r mutationResolver) StopRepair(ctx context.Context, id string) (*model.Repair, error) {
	stopped, err := r.Repairs.Stop(ctx, id)
	return repairModel(ctx, stopped, err)
}
