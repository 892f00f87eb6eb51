package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"headwater/internal/store"
	"headwater/tasks_history"
)

// index must come before history: it waits for a commit, after which memory holds all that the snapshot does.
func (x *examination) index(ctx context.Context, c *Check) error {
	history := x.Warehouse.Lineage.History()
	_, _, tasks := history.Span()
	c.Summary = fmt.Sprintf("%d tasks in memory against the store", tasks)
	if err := history.Verify(ctx); err != nil {
		return fmt.Errorf("%w; `headwater lineage rebuild` reads it afresh", err)
	}
	return nil
}

// history reads every task. All rows must come from one, and what each wrote must have reached its table.
func (x *examination) history(ctx context.Context, c *Check) error {
	last, err := store.LastCommit(x.ws)
	if err != nil {
		return err
	}
	tasks, writes := 0, len(x.versions)
	if err := x.Warehouse.Lineage.History().Scan(ctx, tasks_history.Filter{}, func(task *tasks_history.Task) error {
		if tasks++; task.RanHere() && task.Status == tasks_history.Succeeded && task.Commit <= last {
			delete(x.versions, task.Commit)
			x.checkOutput(task, c)
		}
		return nil
	}); err != nil {
		return err
	}
	for _, version := range slices.Sorted(maps.Keys(x.versions)) {
		c.fault("%s has rows of commit %d, and history has no task that wrote them", x.versions[version], version)
	}
	c.Summary = fmt.Sprintf("%d tasks against the %d commits whose rows are still there", tasks, writes)
	return nil
}

func (x *examination) checkOutput(task *tasks_history.Task, c *Check) {
	if len(task.Outputs) != 1 || task.OutputRecords == nil || *task.OutputRecords == 0 {
		return
	}
	// Later DDL may have given the name to another table.
	if t := x.tables[task.Outputs[0]]; t != nil && t.Altered.Before(task.EndTime) && t.Version < task.Commit {
		c.fault("task %s wrote %s in commit %d, and the table's last is %d", task.InstID, t.Name, task.Commit, t.Version)
	}
}
