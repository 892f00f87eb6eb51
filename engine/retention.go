package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"headwater/engine/job"
	"headwater/internal/store"
)

const expiredACommit = 500

// Expire removes the jobs that ended before cutoff and are not needed, with their code, logs and
// idempotency keys, and returns how many that was.
func (e *Engine) Expire(ctx context.Context, cutoff time.Time, needed func(id string) (bool, error)) (int, error) {
	var ids []string
	if err := e.store.View(func(r store.Reader) error {
		return r.Scan(store.Range{Prefix: []byte(jobPrefix)}, func(_, value []byte) error {
			var j job.Job
			switch err := errors.Join(ctx.Err(), json.Unmarshal(value, &j)); {
			case err != nil:
				return err
			case !j.SubmitTime.Before(cutoff):
				return store.Stop
			case !j.Status.Ended() || !j.EndTime.Before(cutoff):
				return nil
			}
			keep, err := needed(j.ID)
			if !keep {
				ids = append(ids, j.ID)
			}
			return err
		})
	}); err != nil {
		return 0, err
	}
	keys, err := e.keysOf(ids)
	if err != nil {
		return 0, err
	}
	return len(ids), store.CommitInParts(ctx, e.store, ids, expiredACommit, func(tx *store.Tx, ids []string) (err error) {
		for _, id := range ids {
			for _, key := range keys[id] {
				err = errors.Join(err, tx.Delete(key))
			}
			err = errors.Join(err, tx.Delete([]byte(jobPrefix+id)), tx.Delete([]byte(specPrefix+id)))
		}
		return err
	})
}

// keysOf returns the keys of the logs and idempotency records of jobs that have ended, by job.
func (e *Engine) keysOf(ids []string) (map[string][][]byte, error) {
	keys := map[string][][]byte{}
	return keys, e.store.View(func(r store.Reader) error {
		for _, id := range ids {
			keys[id] = nil
			if err := r.Scan(store.Range{Prefix: []byte(logPrefix + id + "/"), KeysOnly: true}, func(key, _ []byte) error {
				keys[id] = append(keys[id], bytes.Clone(key))
				return nil
			}); err != nil {
				return err
			}
		}
		return r.Scan(store.Range{Prefix: []byte(keyPrefix)}, func(key, id []byte) error {
			if known, ok := keys[string(id)]; ok {
				keys[string(id)] = append(known, bytes.Clone(key))
			}
			return nil
		})
	})
}
