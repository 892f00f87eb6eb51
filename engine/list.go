package engine

import (
	"context"
	"encoding/json"
	"strings"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
)

// Filter selects jobs. An empty field matches all.
type Filter struct {
	Status  job.Status
	Project string
	// Text is part of the id or the code, in any letter case.
	Text string
}

// List returns up to limit matching jobs, newest first, that are older than the job with id after.
func (e *Engine) List(ctx context.Context, filter Filter, after string, limit int) (jobs []job.Job, more bool, err error) {
	err = e.scan(ctx, filter, after, func(j job.Job) error {
		if more = len(jobs) == limit; more {
			return store.Stop
		}
		jobs = append(jobs, asSeen(ctx, j))
		return nil
	})
	return jobs, more, err
}

// Count returns how many jobs match.
func (e *Engine) Count(ctx context.Context, filter Filter) (count int, err error) {
	err = e.scan(ctx, filter, "", func(job.Job) error {
		count++
		return nil
	})
	return count, err
}

func (e *Engine) scan(ctx context.Context, filter Filter, after string, visit func(job.Job) error) error {
	filter.Project, filter.Text = strings.ToLower(filter.Project), strings.ToLower(filter.Text)
	sight, err := access.CheckListing(ctx, filter.Project)
	if err != nil {
		return err
	}
	keys := store.Range{Prefix: []byte(jobPrefix), Reverse: true}
	if after != "" {
		keys.From = []byte(jobPrefix + after[:min(len(after), maxIDBytes)])
	}
	snapshot := e.store.Snapshot()
	defer snapshot.Close()
	return snapshot.Scan(keys, func(_, value []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		var j job.Job
		if err := json.Unmarshal(value, &j); err != nil {
			return err
		}
		if !sight.Sees(j.Project) {
			return nil
		}
		if ok, err := filter.matches(snapshot, j); !ok || j.ID == after {
			return err
		}
		return visit(j)
	})
}

func (f Filter) matches(r store.Reader, j job.Job) (bool, error) {
	if f.Status != "" && j.Status != f.Status || f.Project != "" && j.Project != f.Project {
		return false, nil
	}
	if strings.Contains(j.ID, f.Text) {
		return true, nil
	}
	spec, err := readSpec(r, j.ID)
	return strings.Contains(strings.ToLower(spec.Code), f.Text), err
}
