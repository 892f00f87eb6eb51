package datasync

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"headwater/catalog"
	"headwater/internal/store"
)

const expiredACommit = 1000

// ExpireCheckpoints removes those of tables that were dropped, and returns how many that was. Age
// removes none: a collector that lost its checkpoint would deliver its files again.
func (r *Runner) ExpireCheckpoints(ctx context.Context) (int, error) {
	var orphans [][]byte
	if err := r.warehouse.Store.View(func(now store.Reader) error {
		if err := now.Scan(store.Range{Prefix: []byte(checkpointPrefix), KeysOnly: true}, func(key, _ []byte) error {
			orphans = append(orphans, bytes.Clone(key))
			return nil
		}); err != nil || orphans == nil {
			return err
		}
		inUse := map[string]bool{}
		err := catalog.Tables(now, "", "", func(t *catalog.Table) error {
			if !t.Dropped() {
				inUse[string(checkpointKey(t, ""))] = true
			}
			return ctx.Err()
		})
		orphans = slices.DeleteFunc(orphans, func(key []byte) bool {
			tableEnd := len(checkpointPrefix) + bytes.IndexByte(key[len(checkpointPrefix):], '/') + 1
			return inUse[string(key[:tableEnd])]
		})
		return err
	}); err != nil {
		return 0, err
	}
	return len(orphans), store.CommitInParts(ctx, r.warehouse.Store, orphans, expiredACommit, func(tx *store.Tx, keys [][]byte) (err error) {
		for _, key := range keys {
			err = errors.Join(err, tx.Delete(key))
		}
		return err
	})
}
