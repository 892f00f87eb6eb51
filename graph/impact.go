package graph

import (
	"context"
	"time"

	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/impact"
	"headwater/internal/access"
	"headwater/lineage"
	"headwater/lineage/report"
	"headwater/tasks_history"
	"headwater/workflow"
)

type (
	workflowReportResolver struct{ *Services }
	deploymentResolver     struct{ *Services }
	lineageDiffResolver    struct{ *Services }
	unreadTableResolver    struct{ *Services }
)

func (r resolver) WorkflowReport() generated.WorkflowReportResolver { return workflowReportResolver(r) }
func (r resolver) Deployment() generated.DeploymentResolver         { return deploymentResolver(r) }
func (r resolver) LineageDiff() generated.LineageDiffResolver       { return lineageDiffResolver(r) }
func (r resolver) UnreadTable() generated.UnreadTableResolver       { return unreadTableResolver(r) }

func (r queryResolver) Impact(ctx context.Context, input model.ImpactInput) (*impact.Report, error) {
	return r.Changes.Check(ctx, impact.Subject{
		Project: orZero(input.Project), Table: orZero(input.Table), Column: orZero(input.Column),
		Function: orZero(input.Function), SQL: orZero(input.SQL),
	})
}

func (r workflowReportResolver) Impact(ctx context.Context, checked *workflow.Report) (*impact.Report, error) {
	if checked.After == nil {
		return nil, nil
	}
	return r.Changes.CheckDeployment(ctx, checked.Before, checked.After)
}

func (r deploymentResolver) Impact(ctx context.Context, d *workflow.Deployment) (*impact.Report, error) {
	if d.Environment != workflow.Production {
		return nil, nil
	}
	return r.Changes.CheckDeployment(ctx, d.Before, d.After)
}

func (r queryResolver) LineageDiff(
	ctx context.Context, from time.Time, to *time.Time, table *string, direction *lineage.Direction, depth *int,
	project *string, view *lineage.View, limit *int,
) (*lineage.Diff, error) {
	q, err := r.walkFrom(ctx, orZero(table), view, &from, to, limit, lineage.MaxLimit)
	if err != nil {
		return nil, err
	}
	q.Direction, q.Depth = orZero(direction), depth
	return r.Services.Lineage.Diff(ctx, lineage.DiffQuery{Query: q, Project: orZero(project)})
}

func (r lineageDiffResolver) Changes(ctx context.Context, d *lineage.Diff) ([]*model.EdgeChange, error) {
	tasks, err := r.lastTasks(ctx, refsOf(d.Changes, func(c lineage.Change) tasks_history.Ref { return c.Task }), "task")
	if err != nil {
		return nil, err
	}
	models := make([]*model.EdgeChange, len(d.Changes))
	for i, c := range d.Changes {
		models[i] = &model.EdgeChange{
			Added: c.Added, SourceTable: c.Source.Table, SourceColumn: orNull(c.Source.Name),
			TargetTable: c.Target.Table, TargetColumn: orNull(c.Target.Name), Task: tasks[i],
		}
	}
	return models, nil
}

func (r lineageDiffResolver) Diagram(ctx context.Context, d *lineage.Diff, format model.DiagramFormat, columns bool) (string, error) {
	return r.draw(ctx, report.DiffPicture(d, columns), format)
}

func (r queryResolver) UnreadTables(ctx context.Context, project *string, since *time.Time) (*lineage.Unread, error) {
	sight, err := access.CheckListing(ctx, orZero(project))
	if err != nil {
		return nil, err
	}
	return r.Services.Lineage.Unread(ctx, orZero(project), orZero(since), sight)
}

func (r unreadTableResolver) Maintainers(ctx context.Context, t *lineage.UnreadTable) ([]*model.Maintainer, error) {
	tasks, err := r.lastTasks(ctx, refsOf(t.Maintainers, func(m lineage.Maintainer) tasks_history.Ref { return m.Last }), "lastTask")
	if err != nil {
		return nil, err
	}
	models := make([]*model.Maintainer, len(t.Maintainers))
	for i, m := range t.Maintainers {
		models[i] = &model.Maintainer{TaskCount: m.TaskCount, LastTask: tasks[i]}
	}
	return models, nil
}
