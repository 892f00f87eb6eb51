package graph

import (
	"context"
	"fmt"
	"time"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

type taskConnectionResolver struct{ *Services }

func (r resolver) TaskConnection() generated.TaskConnectionResolver { return taskConnectionResolver(r) }

// hiddenProject stands for that of a task which the caller may not see.
const hiddenProject = "(hidden)"

// taskModel shows of a task out of sight only that it ran.
func taskModel(ctx context.Context, t *tasks_history.Task) *model.Task {
	if !access.SightOf(ctx).Sees(t.Project) {
		return &model.Task{InstID: t.InstID, Status: job.Status(t.Status), Project: hiddenProject, EndTime: t.Time()}
	}
	task := &model.Task{
		InstID: t.InstID, Status: job.Status(t.Status), Project: t.Project, Owner: orNull(t.Owner),
		Name: orNull(t.Name), Type: orNull(t.Type), StartTime: orNull(t.StartTime), EndTime: t.Time(),
		InputTables: t.Inputs, OutputTables: t.Outputs, OperationText: orNull(t.OperationText), Error: orNull(t.Result),
		InputRecords: t.InputRecords, OutputRecords: t.OutputRecords, InputBytes: t.InputBytes, OutputBytes: t.OutputBytes,
		JobID: orNull(t.JobID), NodeID: orNull(t.NodeID), NodeName: orNull(t.NodeName), BizDate: orNull(t.BizDate),
	}
	for _, field := range t.Extra {
		switch field.Name {
		case job.EngineField:
			if engine := job.Engine(field.Value); engine == job.DuckDB || engine == job.Spark { // an import may say anything
				task.Engine = &engine
			}
		case job.WorkflowField:
			task.Workflow = &field.Value
		case job.InstanceField:
			task.InstanceID = &field.Value
		}
	}
	for _, e := range t.Effects {
		task.Effects = append(task.Effects,
			&model.TaskEffect{Kind: trace.EffectKind(e.Kind), Table: e.Table, RenamedTo: orNull(e.To), WholeTable: e.WholeTable(), Partitions: e.Partitions})
	}
	return task
}

func (s *Services) taskPage(ctx context.Context, filter tasks_history.Filter, first *int, after string) (_ *model.TaskConnection, err error) {
	if filter.Sight, err = access.CheckListing(ctx, filter.Project); err != nil {
		return nil, err
	}
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	page, err := s.Lineage.History().List(ctx, filter, limit, after)
	if err != nil {
		return nil, err
	}
	connection := &model.TaskConnection{Filter: filter, PageInfo: model.PageInfo{HasNextPage: page.HasNext, EndCursor: orNull(page.EndCursor)}}
	for _, t := range page.Tasks {
		connection.Nodes = append(connection.Nodes, taskModel(ctx, t))
	}
	return connection, nil
}

func (r queryResolver) TasksHistory(ctx context.Context, filter *model.TaskFilter, first *int, after *string) (*model.TaskConnection, error) {
	f := orZero(filter)
	return r.taskPage(ctx, tasks_history.Filter{
		InstID: orZero(f.InstID), JobID: orZero(f.JobID), Table: orZero(f.Table), Reads: orZero(f.Reads), Writes: orZero(f.Writes),
		Project: orZero(f.Project), Owner: orZero(f.Owner), Node: orZero(f.Node), Status: tasks_history.Status(orZero(f.Status)),
		Text: orZero(f.Text), From: orZero(f.From), To: orZero(f.To),
	}, first, orZero(after))
}

func (r taskConnectionResolver) TotalCount(ctx context.Context, page *model.TaskConnection) (int, error) {
	return r.Lineage.History().Count(ctx, page.Filter)
}

func (r queryResolver) HistorySummary(ctx context.Context) (*model.HistorySummary, error) {
	sight, err := access.CheckListing(ctx, "")
	if err != nil {
		return nil, err
	}
	first, last, _ := r.Services.Lineage.History().Span()
	count, err := r.Services.Lineage.History().Count(ctx, tasks_history.Filter{Sight: sight})
	summary := &model.HistorySummary{TaskCount: count, FirstTime: orNull(first), LastTime: orNull(last)}
	for _, day := range r.Services.Lineage.History().MissingDays(time.Time{}, time.Time{}, r.Zone) {
		summary.MissingDays = append(summary.MissingDays, day.Format(time.DateOnly))
	}
	return summary, err
}

func (r queryResolver) MostReadTables(ctx context.Context, first *int) (tables []*tasks_history.Usage, err error) {
	sight, err := access.CheckListing(ctx, "")
	if err != nil {
		return nil, err
	}
	limit, err := pageSize(first)
	for _, usage := range r.Services.Lineage.History().MostRead(limit, sight) {
		tables = append(tables, &usage)
	}
	return tables, err
}

func (r mutationResolver) RecordTasks(ctx context.Context, inputs []*model.TaskInput) (*tasks_history.Summary, error) {
	if err := access.Check(ctx, access.Write, ""); err != nil {
		return nil, err
	}
	audit.About(ctx, "", fmt.Sprintf("%d tasks", len(inputs)))
	tasks := make([]*tasks_history.Task, len(inputs))
	for i, t := range inputs {
		tasks[i] = &tasks_history.Task{
			InstID: t.InstID, Project: orZero(t.Project), Status: tasks_history.Succeeded, StartTime: orZero(t.StartTime), EndTime: t.EndTime,
			Inputs: t.InputTables, Outputs: t.OutputTables, OperationText: orZero(t.OperationText), Type: orZero(t.Type),
			Owner: orZero(t.Owner), Result: orZero(t.Error), NodeID: orZero(t.NodeID), NodeName: orZero(t.NodeName), BizDate: orZero(t.BizDate),
		}
		if t.Status != nil {
			tasks[i].Status = tasks_history.Status(*t.Status)
		}
	}
	summary, err := r.Lineage.Add(ctx, tasks)
	return &summary, err
}

func (r jobResolver) Tasks(ctx context.Context, j *job.Job) (tasks []*model.Task, err error) {
	err = r.Lineage.History().Scan(ctx, j.TaskFilter(), func(t *tasks_history.Task) error {
		if j.Ran(t) {
			tasks = append(tasks, taskModel(ctx, t))
		}
		return nil
	})
	return tasks, err
}

func (r tableResolver) Usage(ctx context.Context, t *catalog.Table) (*tasks_history.Usage, error) {
	if r.hides(ctx, t) {
		return &tasks_history.Usage{Table: t.Name}, nil
	}
	return new(r.Lineage.History().Usage(t.Name)), nil
}

func (r tableResolver) Readers(ctx context.Context, t *catalog.Table, first *int) ([]*model.Task, error) {
	page, err := r.taskPage(ctx, tasks_history.Filter{Reads: t.Name, Status: tasks_history.Succeeded}, first, "")
	return orZero(page).Nodes, err
}

func (r tableResolver) Writers(ctx context.Context, t *catalog.Table, first *int) ([]*model.Task, error) {
	page, err := r.taskPage(ctx, tasks_history.Filter{Writes: t.Name, Status: tasks_history.Succeeded}, first, "")
	return orZero(page).Nodes, err
}
