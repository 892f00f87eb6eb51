package lineage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"headwater/internal/store"
	"headwater/sql/redact"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

// What one commit takes on, so that a job's commit never waits long behind it.
const (
	maxTasksACommit   = 8192
	maxBytesACommit   = 4 << 20
	maxTablesACommit  = 2000
	maxRemovedACommit = 2048
	// importSize is the fewest tasks at a time that count as an import.
	importSize = 100
)

// OnRecord has hook run, in the same commit, for each task that ran here. Call it before recording starts.
func (x *Index) OnRecord(hook func(*store.Tx, *tasks_history.Task) error) {
	x.hooks = append(x.hooks, hook)
}

// Record adds tasks to history as part of tx. A task whose id is there already is a duplicate,
// unless it is finished and the stored one is not.
//
// Of a task that ran elsewhere, a nil Inputs or Outputs is taken from OperationText, and so are
// the effects of its DDL. Names are qualified by the task's project. tasks are not modified.
func (x *Index) Record(tx *store.Tx, tasks ...*tasks_history.Task) (tasks_history.Summary, error) {
	return x.record(tx, tasks, false)
}

// Replace is Record for a task that takes the place of any with its id.
func (x *Index) Replace(tx *store.Tx, task *tasks_history.Task) error {
	_, err := x.record(tx, []*tasks_history.Task{task}, true)
	return err
}

func (x *Index) record(tx *store.Tx, tasks []*tasks_history.Task, replace bool) (tasks_history.Summary, error) {
	tasks = x.outlines.complete(withoutSecrets(tasks))
	encoded, err := tasks_history.Encode(tasks)
	if err != nil {
		return tasks_history.Summary{}, err
	}
	change, err := x.insert(tx, encoded, replace)
	if err != nil {
		return tasks_history.Summary{}, err
	}
	for i, task := range tasks {
		if task.JobID == "" || !change.Stored[i] {
			continue
		}
		for _, hook := range x.hooks {
			if err := hook(tx, task); err != nil {
				return tasks_history.Summary{}, err
			}
		}
	}
	tx.OnCommit(func() {
		x.endings.queue(x.endings.touchedBy(tasks))
		x.nudge()
	})
	return change.Summary, nil
}

// Add is Record for any number of tasks that ran elsewhere, in commits of its own. If one is
// invalid, none is stored. After any other error some may be, and calling again is safe.
func (x *Index) Add(ctx context.Context, tasks []*tasks_history.Task) (tasks_history.Summary, error) {
	var total tasks_history.Summary
	if len(tasks) >= importSize {
		x.lastImport.Store(time.Now().UnixNano())
	}
	tasks = x.outlines.complete(withoutSecrets(tasks))
	encoded, err := tasks_history.Encode(tasks)
	if err != nil {
		return total, err
	}
	defer x.nudge()
	for most := maxTasksACommit; len(encoded) > 0; {
		n := 1
		for size := encoded[0].Size(); n < min(most, len(encoded)) && size < maxBytesACommit; n++ {
			size += encoded[n].Size()
		}
		var change tasks_history.Change
		err := x.store.Commit(ctx, func(tx *store.Tx) (err error) {
			change, err = x.insert(tx, encoded[:n], false)
			return err
		})
		if errors.Is(err, store.ErrTooBig) && n > 1 { // they name many new tables
			most = n / 2
			continue
		}
		if err != nil {
			return total, err
		}
		total.Added += change.Added
		total.Replaced += change.Replaced
		total.Duplicates += change.Duplicates
		encoded = encoded[n:]
	}
	return total, x.markDropped(ctx, x.endings.touchedBy(tasks))
}

// withoutSecrets returns tasks with the secrets in their SET statements masked.
func withoutSecrets(tasks []*tasks_history.Task) []*tasks_history.Task {
	tasks = slices.Clone(tasks)
	for i, task := range tasks {
		if text := redact.Text(task.OperationText); text != task.OperationText {
			tasks[i] = new(*task)
			tasks[i].OperationText = text
		}
	}
	return tasks
}

// insert is the one way into history.
func (x *Index) insert(tx *store.Tx, tasks []tasks_history.Encoded, replace bool) (tasks_history.Change, error) {
	change, err := x.history.Insert(tx, tasks, replace)
	if err != nil {
		return change, err
	}
	return change, x.follow(tx, change)
}

// follow keeps the catalog and the analyses in step with a change of history.
func (x *Index) follow(tx *store.Tx, change tasks_history.Change) error {
	for _, name := range slices.Sorted(maps.Keys(change.Listed)) {
		update := x.catalog.Forget
		if change.Listed[name] {
			update = x.catalog.Observe
		}
		if err := update(tx, name); err != nil {
			return err
		}
	}
	for _, shape := range change.DroppedShapes {
		if err := x.verdicts.forget(tx, shape); err != nil {
			return err
		}
	}
	return nil
}

// Forget removes the tasks of an import, their edges, and the tables that only they named.
// It returns how many tasks that was. If it is interrupted, calling again finishes it.
func (x *Index) Forget(ctx context.Context, importID uint32) (int, error) {
	if importID == 0 {
		return 0, errors.New("imports are numbered from 1")
	}
	total := 0
	for refs := range x.history.Imported(importID, maxRemovedACommit) {
		n, err := x.remove(ctx, refs)
		total += n
		if err != nil {
			return total, fmt.Errorf("undo import %d: %w", importID, err)
		}
		written := make([]*tasks_history.Task, len(refs))
		for i, ref := range refs {
			written[i] = ref.Outline()
			written[i].Effects = ref.Shape.Effects
		}
		if err := x.markDropped(ctx, x.endings.touchedBy(written)); err != nil {
			return total, err
		}
	}
	return total, x.discardDerived(ctx)
}

func (x *Index) remove(ctx context.Context, refs []tasks_history.Ref) (total int, err error) {
	err = store.CommitInParts(ctx, x.store, refs, maxRemovedACommit, func(tx *store.Tx, refs []tasks_history.Ref) error {
		n, change, err := x.history.Remove(tx, refs)
		if err != nil {
			return err
		}
		tx.OnCommit(func() { total += n })
		return x.follow(tx, change)
	})
	return total, err
}

// Columns returns a statement's column lineage as a task keeps it. It is never nil.
func Columns(statement *trace.Lineage) []tasks_history.ColumnLineage {
	convert := func(columns []trace.Column) []tasks_history.Column {
		var converted []tasks_history.Column
		for _, c := range columns {
			converted = append(converted, tasks_history.Column(c))
		}
		return converted
	}
	columns := make([]tasks_history.ColumnLineage, len(statement.Columns))
	for i, c := range statement.Columns {
		columns[i] = tasks_history.ColumnLineage{
			Target: tasks_history.Column(c.Target), Kind: tasks_history.StepKind(c.Step), Expression: c.Expression,
			Sources: convert(c.Sources), Influences: convert(c.Influences), Candidates: convert(c.Candidates),
		}
	}
	return columns
}
