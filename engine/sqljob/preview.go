package sqljob

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"headwater/catalog"
	"headwater/engine/udf"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/tasks_history"
)

// WouldRead plans a task's statement, with its project and settings, as if it ran at a time. It
// returns the partitions that the statement would read, and runs nothing of it.
func (r *Runner) WouldRead(ctx context.Context, task *tasks_history.Task, now time.Time) (reads []tasks_history.Read, err error) {
	err = r.preview(ctx, task, now, func(s *step) error {
		reads = s.inputs.reads(math.MaxUint64)
		return nil
	})
	return reads, err
}

// WouldWrite computes which partitions a task's statement would give rows if it ran now, by table.
// It leaves out those that the statement names, and writes nothing.
func (r *Runner) WouldWrite(ctx context.Context, task *tasks_history.Task) (map[string][]string, error) {
	partitions := map[string][]string{}
	return partitions, r.preview(ctx, task, r.warehouse.Now(), func(s *step) error {
		if err := s.code.attach(); err != nil {
			return err
		}
		for _, w := range s.plan.Writes {
			t, stored := w.Table.Handle.(*catalog.Table)
			if !stored || len(w.Static) == len(t.PartitionKeys) {
				continue
			}
			keys := &plan.Project{Input: w.Source, Output: w.Source.Columns()[len(t.Columns):]}
			for _, key := range keys.Output {
				keys.Exprs = append(keys.Exprs, key)
			}
			rows, err := s.inputs.ws.Rows(ctx, s.inputs.query(&plan.Distinct{Input: keys}))
			if err != nil {
				return err
			}
			for _, row := range rows {
				values := slices.Clone(w.Static)
				for _, value := range row {
					values = append(values, *cmp.Or(value, new("")))
				}
				partitions[t.Name] = append(partitions[t.Name], t.PartitionName(values))
			}
		}
		return nil
	})
}

func (r *Runner) preview(ctx context.Context, task *tasks_history.Task, now time.Time, look func(*step) error) error {
	statements := syntax.ParseWith(task.OperationText, nil).Statements
	if len(statements) != 1 {
		return semanticError("the task is not one statement")
	}
	var settings map[string]string
	_ = json.Unmarshal([]byte(task.Settings), &settings) // a task that had none has no JSON
	environment, err := r.environment(settings, now)
	if err != nil {
		return err
	}
	ws := r.warehouse.BeginAs(ctx)
	defer ws.Close()
	var scratch string
	defer func() { r.discardTransfer(filepath.Base(scratch)) }()
	scratchDir := sync.OnceValues(func() (_ string, err error) {
		scratch, err = r.newTransfer()
		return scratch, err
	})
	code := r.newUserCode(ctx, ws, environment, udf.Job{Project: task.Project, Log: func(string) {}, Warn: func(...*diag.Diagnostic) {}}, scratchDir)
	defer code.Release()
	s := &step{code: code}
	if s.plan, err = prepare(plan.NewSession(task.Project, settings), &contents{Reader: ws, code: code}, statements[0]); err != nil {
		return err
	}
	if s.inputs, err = selectInputs(ctx, ws, environment, s.plan); err != nil {
		return err
	}
	return look(s)
}
