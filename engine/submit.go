package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/sql/diag"
)

const (
	maxCodeBytes = 32 << 20
	maxWaiting   = 100_000
	// cancelGrace is how long Cancel waits for a running job to stop, so that it can return the final state.
	cancelGrace = 5 * time.Second
)

// Submit returns once the job is durably queued, with the caller as its owner. If that caller has
// used idempotencyKey before, it returns that job instead; the empty key matches none.
func (e *Engine) Submit(ctx context.Context, spec job.Spec, idempotencyKey string) (job.Job, error) {
	spec, err := e.Prepare(ctx, spec)
	if parent := access.JobFrom(ctx); parent != "" && err == nil {
		spec, err = e.adopt(parent, spec)
	}
	if err != nil {
		return job.Job{}, err
	}
	owner := access.From(ctx)
	var submitted job.Job
	err = e.store.Commit(ctx, func(tx *store.Tx) (err error) {
		if idempotencyKey != "" {
			if submitted, err = readJobByKey(tx, owner, idempotencyKey); !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		if submitted, err = e.SubmitIn(tx, owner, spec); err != nil || idempotencyKey == "" {
			return err
		}
		return tx.Set(idempotencyRecord(owner, idempotencyKey), []byte(submitted.ID))
	})
	return submitted, err
}

// Prepare returns spec with its defaults, or says why the caller cannot submit it.
func (e *Engine) Prepare(ctx context.Context, spec job.Spec) (job.Spec, error) {
	spec.Kind = cmp.Or(spec.Kind, job.SQL)
	spec.Project = cmp.Or(strings.ToLower(spec.Project), "default")
	if err := CheckSubmit(ctx, spec.Kind, spec.Project); err != nil {
		if readable := access.Projects(ctx, access.ReadRows); spec.Project == "default" && readable.Any() && !readable.Has(spec.Project) {
			err = fmt.Errorf("%w; name the job's project, as in --project %s", err, readable.Names()[0])
		}
		return spec, err
	}
	if err := e.admit(spec); err != nil {
		return spec, err
	}
	if sealer, ok := e.config.Runners[spec.Kind].(job.Sealer); ok {
		return sealer.Seal(spec)
	}
	return spec, nil
}

// CheckSubmit says whether the caller may start a kind of job in a project. Each statement or call
// that the job then makes needs its own right.
func CheckSubmit(ctx context.Context, kind job.Kind, project string) error {
	switch {
	case kind.IsCode():
		return cmp.Or(access.Check(ctx, access.ReadRows, project), access.Check(ctx, access.RunCode, project))
	case kind == job.Sync:
		return access.Check(ctx, access.Write, project)
	}
	return access.Check(ctx, access.ReadRows, project)
}

// SubmitIn queues a spec from Prepare if tx commits, so that the job and the record of why it runs
// are stored together. A change calls Renumber between two jobs.
func (e *Engine) SubmitIn(tx *store.Tx, owner access.Principal, spec job.Spec) (job.Job, error) {
	j := job.Job{ID: newID(tx), Kind: spec.Kind, Project: spec.Project, Owner: owner, Status: job.Queued, SubmitTime: tx.Time(), Parent: spec.Parent}
	tx.OnCommit(func() { e.enqueue(j) })
	return j, errors.Join(writeJSON(tx, specPrefix+j.ID, spec), writeJob(tx, j), tx.Set([]byte(unfinishedPrefix+j.ID), nil))
}

func (e *Engine) admit(spec job.Spec) error {
	e.mu.Lock()
	waiting := len(e.roots.waiting) + len(e.children.waiting)
	e.mu.Unlock()
	switch {
	case e.config.Runners[spec.Kind] == nil:
		return fmt.Errorf("this server does not run %s jobs", spec.Kind)
	case spec.Engine == job.Spark && !e.config.HasSpark:
		return errors.New("this server has no SPARK engine: start it with --spark-url")
	case spec.Engine != "" && spec.Engine != job.DuckDB && spec.Engine != job.Spark:
		return fmt.Errorf("this server has no %s engine", spec.Engine)
	case spec.Timeout < 0:
		return errors.New("a job's timeout cannot be negative")
	case len(spec.Code) > maxCodeBytes:
		return fmt.Errorf("the job's code is %d bytes, and the limit is %d MB", len(spec.Code), maxCodeBytes>>20)
	case waiting >= maxWaiting:
		return fmt.Errorf("the queue is full: %d jobs are waiting", waiting)
	}
	return nil
}

// Cancel stops a job, and returns its state. A job that has ended is left as it is.
func (e *Engine) Cancel(ctx context.Context, id string) (job.Job, error) {
	j, err := e.Get(ctx, id)
	if err != nil {
		return j, err
	}
	audit.About(ctx, j.Project, "")
	if err := access.Check(ctx, access.Operate, j.Project); err != nil && !access.Is(ctx, j.Owner) {
		return job.Job{}, err
	}
	if a := e.findActive(id); a != nil {
		e.cancel(a, diag.Errorf(job.CodeCancelled, diag.Pos{}, "cancelled by %s", access.From(ctx).Name))
	}
	ctx, stop := context.WithTimeout(ctx, cancelGrace)
	defer stop()
	return e.Wait(ctx, id)
}

func (e *Engine) cancel(a *activeJob, cause error) {
	a.cancel(cause)
	if e.withdraw(a) {
		a.end(context.Cause(a.ctx))
	}
}

// withdraw takes a out of the queue, unless a worker has taken it already.
func (e *Engine) withdraw(a *activeJob) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if a.claimed {
		return false
	}
	a.claimed = true
	l := e.laneOf(a.Job())
	l.waiting = slices.DeleteFunc(l.waiting, func(other *activeJob) bool { return other == a })
	return true
}
