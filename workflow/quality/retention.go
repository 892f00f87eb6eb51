package quality

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"headwater/internal/store"
)

const expiredACommit = 5000

// Expire removes the checks from before cutoff, and returns how many that was. A monitor keeps its
// latest, which is its table's status, and as many days more as its rules look back.
func (c *Checker) Expire(ctx context.Context, cutoff time.Time) (int, error) {
	var old [][]byte
	if err := c.Store.View(func(r store.Reader) error {
		monitors, err := readMonitors(r, "")
		if err != nil {
			return err
		}
		lookBack := map[string]int{}
		for _, m := range monitors {
			days := []int{0}
			for _, rule := range m.Rules {
				days = append(days, rule.DaysAgo...)
			}
			lookBack[checksOf(m)] = slices.Max(days)
		}
		previous := ""
		return r.Scan(store.Range{Prefix: []byte(checkPrefix), Reverse: true}, func(key, value []byte) error {
			monitor := string(key[:bytes.LastIndexByte(key, 0)+1])
			days, monitored := lookBack[monitor]
			latest := monitored && monitor != previous
			previous = monitor
			var check Check
			err := errors.Join(ctx.Err(), json.Unmarshal(value, &check))
			if !latest && check.Time.Before(cutoff.AddDate(0, 0, -days)) {
				old = append(old, bytes.Clone(key))
			}
			return err
		})
	}); err != nil {
		return 0, err
	}
	return len(old), store.CommitInParts(ctx, c.Store, old, expiredACommit, func(tx *store.Tx, keys [][]byte) (err error) {
		for _, key := range keys {
			err = errors.Join(err, tx.Delete(key))
		}
		return err
	})
}
