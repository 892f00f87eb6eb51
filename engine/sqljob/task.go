package sqljob

import (
	"context"
	"encoding/json"
	"slices"

	"headwater/engine/job"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// task returns the task of a step that succeeds in tx, without its effects.
func (s *step) task(tx *store.Tx, w *warehouse.Warehouse, owner access.Principal) *tasks_history.Task {
	task := &tasks_history.Task{
		InstID:  w.Lineage.History().NewInstID(tx),
		Project: s.project, Name: job.DefaultTaskName, Type: "SQL", Status: tasks_history.Succeeded,
		Owner: owner.Name, OwnerID: owner.Name,
		StartTime: s.started, EndTime: tx.Time(), Commit: tx.Number(),
		OperationText: s.statement.Text,
		// Empty lists, unlike nil ones, are not filled in from the text.
		Inputs:  append([]string{}, s.lineage.Inputs...),
		Outputs: append([]string{}, s.lineage.Outputs...),
		Columns: append([]tasks_history.ColumnLineage{}, lineage.Columns(s.lineage)...),
		Effects: []tasks_history.Effect{},
	}
	if len(s.settings) > 0 {
		settings, _ := json.Marshal(blanked(s.settings)) // a map of strings always encodes
		task.Settings = string(settings)
	}
	if s.inputs != nil {
		task.Extra = []tasks_history.Field{{Name: job.EngineField, Value: string(s.inputs.engine())}}
		task.Reads = s.inputs.reads(tx.Number())
		task.InputRecords, task.InputBytes = &s.inputs.rows, &s.inputs.bytes
		task.OutputRecords, task.OutputBytes = &s.outputRows, &s.outputBytes
	}
	return task
}

func (x *execution) newTask(tx *store.Tx, s *step) *tasks_history.Task {
	j := x.run.Job()
	task := s.task(tx, x.warehouse, j.Owner)
	j.Claim(task)
	labelAsClient(task, x.run.Spec().Client, s.settings)
	x.run.Spec().Origin.Label(task)
	return task
}

func (x *execution) failedTask(ctx context.Context, tx *store.Tx, s *step, cause error) *tasks_history.Task {
	return markFailed(ctx, x.newTask(tx, s), cause)
}

func markFailed(ctx context.Context, task *tasks_history.Task, cause error) *tasks_history.Task {
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	failure := diag.From(cause)
	task.Status, task.Result = tasks_history.Failed, failure.FirstLine().Error()
	if failure.Code == job.CodeCancelled {
		task.Status = tasks_history.Cancelled
	}
	task.Columns, task.Reads, task.OutputRecords, task.OutputBytes = task.Columns[:0], nil, nil, nil
	return task
}

// reads returns the partitions that were read. Those that the same script wrote get the version commit.
func (in *inputs) reads(commit uint64) (reads []tasks_history.Read) {
	for _, selection := range in.selections {
		t := selection.Table
		read := tasks_history.Read{Table: t.Name, Predicate: predicate(selection)}
		if slices.ContainsFunc(reads, func(r tasks_history.Read) bool { return r.Table == read.Table && r.Predicate == read.Predicate }) {
			continue
		}
		for _, p := range selection.Partitions {
			read.Partitions = append(read.Partitions,
				tasks_history.PartitionVersion{Partition: t.PartitionName(p.Values), Version: min(p.Version, commit)})
		}
		if !t.Partitioned() && read.Partitions == nil { // never written since it was created
			read.Partitions = []tasks_history.PartitionVersion{{Version: min(t.Version, commit)}}
		}
		reads = append(reads, read)
	}
	return reads
}
