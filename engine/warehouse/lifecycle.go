package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/tasks_history"
)

// expiryBatch is how many partitions one task expires.
const expiryBatch = 1000

func outlived(t *catalog.Table, modified, now time.Time) bool {
	return t.Lifecycle > 0 && !t.LifecycleDisabled && !now.Before(modified.UTC().AddDate(0, 0, t.Lifecycle))
}

func tableExpired(t *catalog.Table, now time.Time) bool {
	return !t.Partitioned() && outlived(t, t.Modified, now)
}

func partitionExpired(t *catalog.Table, p *catalog.Partition, now time.Time) bool {
	return t.Partitioned() && !p.LifecycleDisabled && outlived(t, p.Modified, now)
}

// commitExpiry calls expire with the table as it is at the commit, since it may have been written
// after it was seen, and records the statement that expire returns, if any.
func (w *Warehouse) commitExpiry(ctx context.Context, seen *catalog.Table,
	expire func(*store.Tx, *catalog.Table) (statement string, partitions []string, err error),
) error {
	return w.Store.Commit(ctx, func(tx *store.Tx) error {
		t, err := catalog.Get(tx, seen.Name)
		if err != nil || t.Storage != seen.Storage {
			return err
		}
		statement, partitions, err := expire(tx, t)
		if err != nil || statement == "" {
			return err
		}
		if err := audit.Add(tx, &audit.Entry{Action: "LIFECYCLE", Channel: audit.Server, Project: t.Project(), Target: t.Name, Detail: statement}); err != nil {
			return err
		}
		_, err = w.Lineage.Record(tx, &tasks_history.Task{
			InstID:  w.Lineage.History().NewInstID(tx),
			Project: t.Project(), Name: "LifecycleExpiry", Type: tasks_history.Expiry, Status: tasks_history.Succeeded,
			Owner: t.Owner, StartTime: tx.Time(), EndTime: tx.Time(), Commit: tx.Number(),
			Inputs: []string{}, Outputs: []string{},
			OperationText: fmt.Sprintf("-- expired by LIFECYCLE %d\n%s", t.Lifecycle, statement),
			Effects:       []tasks_history.Effect{{Kind: tasks_history.Drop, Table: t.Name, Partitions: partitions}},
		})
		return err
	})
}

func (w *Warehouse) expireTable(ctx context.Context, seen *catalog.Table) error {
	return w.commitExpiry(ctx, seen, func(tx *store.Tx, t *catalog.Table) (string, []string, error) {
		if !tableExpired(t, tx.Time()) {
			return "", nil, nil
		}
		return "DROP TABLE " + t.SQLName(), nil, w.Drop(tx, t)
	})
}

func (w *Warehouse) expirePartitions(ctx context.Context, seen *catalog.Table, expired [][]string) error {
	for batch := range slices.Chunk(expired, expiryBatch) {
		err := w.commitExpiry(ctx, seen, func(tx *store.Tx, t *catalog.Table) (string, []string, error) {
			var edits []catalog.PartitionEdit
			var names, specs []string
			for _, values := range batch {
				p, err := catalog.GetPartition(tx, t, values)
				if err != nil && !errors.Is(err, catalog.ErrNotFound) {
					return "", nil, err
				}
				if p != nil && partitionExpired(t, p, tx.Time()) {
					edits = append(edits, catalog.PartitionEdit{Before: p})
					names, specs = append(names, t.PartitionName(values)), append(specs, t.PartitionClause(values))
				}
			}
			if len(edits) == 0 {
				return "", nil, nil
			}
			return "ALTER TABLE " + t.SQLName() + " DROP " + strings.Join(specs, ", "), names, w.edit(tx, t, edits)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
