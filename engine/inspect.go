package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
)

// ErrNoSuchJob is wrapped by the error for an unknown id.
var ErrNoSuchJob = errors.New("no such job")

// maxIDBytes keeps a made-up id within the store's limit on keys.
const maxIDBytes = 256

// Get returns a job's present state.
func (e *Engine) Get(ctx context.Context, id string) (job.Job, error) {
	j, _, err := e.watch(ctx, id)
	return j, err
}

// watch returns a job's present state and, unless it has ended, a channel that is closed when its
// state or log next changes.
func (e *Engine) watch(ctx context.Context, id string) (j job.Job, changed <-chan struct{}, err error) {
	if a := e.findActive(id); a != nil {
		j, changed = a.watch()
	} else if j, err = e.stored(id); err != nil {
		return job.Job{}, nil, err
	} else if !j.Status.Ended() {
		// Its submission is on disk and about to reach memory: look again.
		soon := make(chan struct{})
		close(soon)
		changed = soon
	}
	if err := access.Check(ctx, access.ReadMetadata, j.Project); err != nil {
		return job.Job{}, nil, err
	}
	return asSeen(ctx, j), changed, nil
}

// asSeen leaves only the first line of a job's error for a caller who may not read its log.
// The rest can quote the log, and a warning can quote rows.
func asSeen(ctx context.Context, j job.Job) job.Job {
	if len(j.Diagnostics) == 0 || access.Check(ctx, access.ReadRows, j.Project) == nil {
		return j
	}
	cause := j.Err()
	if j.Diagnostics = nil; cause != nil {
		j.Diagnostics = append(j.Diagnostics, cause.FirstLine())
	}
	return j
}

func (e *Engine) stored(id string) (job.Job, error) {
	snapshot := e.store.Snapshot()
	defer snapshot.Close()
	id = id[:min(len(id), maxIDBytes)]
	j, err := readJob(snapshot, id)
	if errors.Is(err, store.ErrNotFound) {
		return j, fmt.Errorf("%w: %s", ErrNoSuchJob, id)
	}
	return j, err
}

// Wait returns a job's state once it has ended, or as it stands when ctx ends or the engine closes.
func (e *Engine) Wait(ctx context.Context, id string) (job.Job, error) {
	for {
		j, changed, err := e.watch(ctx, id)
		if err != nil || j.Status.Ended() || !e.awaitChange(ctx, changed) {
			return j, err
		}
	}
}

// Follow sends a job's present state, and then its changes, at most one in each interval. The channel
// closes after the final state, or when ctx ends, the engine closes or the caller loses sight of the job.
func (e *Engine) Follow(ctx context.Context, id string, interval time.Duration) (<-chan *job.Job, error) {
	j, changed, err := e.watch(ctx, id)
	if err != nil {
		return nil, err
	}
	updates := make(chan *job.Job)
	go func() {
		defer close(updates)
		for err == nil {
			select {
			case updates <- new(j):
			case <-ctx.Done():
				return
			}
			if j.Status.Ended() {
				return
			}
			time.Sleep(interval)
			if !e.awaitChange(ctx, changed) {
				return
			}
			j, changed, err = e.watch(ctx, id)
		}
	}()
	return updates, nil
}

func (e *Engine) awaitChange(ctx context.Context, changed <-chan struct{}) bool {
	select {
	case <-changed:
		return true
	case <-ctx.Done():
	case <-e.life.Done():
	}
	return false
}

// Spec returns what was submitted for j.
func (e *Engine) Spec(j *job.Job) (job.Spec, error) {
	snapshot := e.store.Snapshot()
	defer snapshot.Close()
	return readSpec(snapshot, j.ID)
}

// Log returns j's log so far. It may hold rows, so a viewer gets a note in its place.
func (e *Engine) Log(ctx context.Context, j *job.Job) (string, error) {
	if err := access.Check(ctx, access.ReadRows, j.Project); err != nil {
		return fmt.Sprintf("The log is not shown: %v.\n", err), nil
	}
	if a := e.findActive(j.ID); a != nil {
		return a.logText(), nil
	}
	snapshot := e.store.Snapshot()
	defer snapshot.Close()
	return readLog(snapshot, j.ID)
}
