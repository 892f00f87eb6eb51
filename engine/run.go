package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/sql/diag"
)

const (
	maxLogBytes = 4 << 20
	maxWarnings = 200
)

var errEnded = errors.New("the job has already ended")

// activeJob is a job that has not ended. It is the job.Run that runners get.
type activeJob struct {
	engine *Engine
	ctx    context.Context
	cancel context.CancelCauseFunc
	spec   job.Spec
	// claimed, under the engine's lock, says that a worker or Cancel will end the job.
	claimed bool

	mu  sync.Mutex
	job job.Job
	log strings.Builder
	// storedLog counts the bytes of log that are on disk.
	storedLog int
	// changed is closed and replaced at each change.
	changed chan struct{}
	// resultFiles are all the paths that ResultPath gave out.
	resultFiles []string
}

func newActiveJob(e *Engine, j job.Job) *activeJob {
	ctx, cancel := context.WithCancelCause(e.config.Users.With(e.life, j.Owner))
	return &activeJob{engine: e, ctx: ctx, cancel: cancel, job: j, changed: make(chan struct{})}
}

func (a *activeJob) run() {
	err := a.start()
	if err == nil {
		limit := cmp.Or(a.spec.Timeout, a.engine.config.Timeout)
		timer := time.AfterFunc(limit, func() {
			a.cancel(diag.Errorf(job.CodeTimeout, diag.Pos{}, "the job ran longer than its timeout of %v", limit))
		})
		err = a.callRunner()
		timer.Stop()
	}
	a.end(err)
}

// start is durable, so that a job that brings the server down is not run again at every start.
func (a *activeJob) start() error {
	id := a.Job().ID
	return a.commit(a.ctx, job.Running, nil, func(tx *store.Tx) (err error) {
		if a.spec, err = readSpec(tx, id); err != nil || !a.spec.Kind.IsCode() {
			return err
		}
		// What such a job does through the server has entries of its own.
		return job.Audit(tx, a, audit.Entry{Action: string(a.spec.Kind), Project: a.spec.Project})
	})
}

func (a *activeJob) callRunner() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a job panicked", "job", a.Job().ID, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%v", cause)
		}
	}()
	// The owner may have lost the right while the job waited.
	if err := CheckSubmit(a.ctx, a.spec.Kind, a.spec.Project); err != nil {
		return err
	}
	return a.engine.config.Runners[a.spec.Kind].Run(a.ctx, a)
}

// end settles the job if its runner has not, and removes what it leaves behind.
func (a *activeJob) end(err error) {
	if ended := a.engine.config.Ended; ended != nil {
		defer func() { ended(a.Job()) }()
	}
	defer a.removeFiles()
	defer func() { a.engine.cancelChildren(a.Job()) }()
	defer a.cancel(nil)
	if err == nil && !a.Job().Status.Ended() {
		err = a.Succeed(nil)
	}
	if a.Job().Status.Ended() {
		return
	}
	if storeErr := a.Fail(err, nil); storeErr != nil {
		// The job stays in memory, so that its clients learn of the failure. The next start stores one.
		slog.Error("cannot store a job's failure", "job", a.Job().ID, "error", storeErr)
		a.update(func() {
			a.job.Status, a.job.EndTime = job.Failed, time.Now()
			a.job.Diagnostics = append(a.job.Diagnostics, diag.From(errors.Join(err, storeErr)))
		})
	}
}

func (a *activeJob) removeFiles() {
	j := a.Job()
	err := os.RemoveAll(filepath.Join(a.engine.scratchDir(), j.ID))
	for _, path := range a.resultFiles {
		if j.Result == nil || filepath.Base(path) != j.Result.File {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if err != nil {
		slog.Warn("cannot remove a job's scratch files", "job", j.ID, "error", err)
	}
}

func (a *activeJob) Job() job.Job {
	j, _ := a.watch()
	return j
}

func (a *activeJob) Spec() job.Spec { return a.spec }

// watch returns the job's state, and a channel that is closed when it changes.
func (a *activeJob) watch() (job.Job, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.job
	j.Diagnostics = slices.Clip(j.Diagnostics)
	return j, a.changed
}

func (a *activeJob) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	close(a.changed)
	a.changed = make(chan struct{})
}

func (a *activeJob) logText() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.String()
}

func logLine(at time.Time, text string) string {
	return at.UTC().Format("2006-01-02T15:04:05.000Z ") + text + "\n"
}

func (a *activeJob) Logf(format string, args ...any) {
	line := logLine(time.Now(), fmt.Sprintf(format, args...))
	a.update(func() {
		room := maxLogBytes - a.log.Len()
		if len(line) < room {
			a.log.WriteString(line)
		} else if room > 0 {
			a.log.WriteString(strings.ToValidUTF8(line[:room], ""))
			fmt.Fprintf(&a.log, "\nThe log passed %d MB; the rest is left out.\n", maxLogBytes>>20)
		}
	})
}

func (a *activeJob) Warn(warnings ...*diag.Diagnostic) {
	for _, warning := range warnings {
		a.Logf("WARNING: %v", warning)
		a.update(func() {
			if len(a.job.Diagnostics) < maxWarnings {
				a.job.Diagnostics = append(a.job.Diagnostics, warning)
			}
		})
	}
}

func (a *activeJob) ScratchDir() (string, error) {
	dir := filepath.Join(a.engine.scratchDir(), a.Job().ID)
	return dir, os.MkdirAll(dir, 0o700)
}

func (a *activeJob) ResultPath() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	path := filepath.Join(a.engine.resultDir(), fmt.Sprintf("%s-%d.parquet", a.job.ID, len(a.resultFiles)))
	a.resultFiles = append(a.resultFiles, path)
	return path
}

func (a *activeJob) SetResult(path string, result job.Result) {
	result.File = filepath.Base(path)
	a.update(func() { a.job.Result = &result })
}

func (a *activeJob) Commit(change func(*store.Tx) error) error {
	return a.commit(a.ctx, job.Running, nil, change)
}

func (a *activeJob) Succeed(change func(*store.Tx) error) error {
	return a.commit(a.ctx, job.Succeeded, nil, change)
}

func (a *activeJob) Fail(cause error, change func(*store.Tx) error) error {
	failure := *diag.From(cmp.Or(context.Cause(a.ctx), cause))
	if failure.Severity = diag.Error; errors.Is(cause, access.ErrDenied) || errors.Is(cause, access.ErrSignedOut) {
		failure.Code = diag.NoPermission
	}
	status := job.Failed
	if failure.Code == job.CodeCancelled {
		status = job.Cancelled
	}
	return a.commit(context.WithoutCancel(a.ctx), status, &failure, change)
}

// commit stores change, which may be nil, with the job in its new status. Memory follows only once that is on disk.
func (a *activeJob) commit(ctx context.Context, status job.Status, failure *diag.Diagnostic, change func(*store.Tx) error) error {
	return a.engine.store.Commit(ctx, func(tx *store.Tx) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if a.Job().Status.Ended() {
			return errEnded
		}
		if change != nil {
			if err := change(tx); err != nil {
				return err
			}
		}
		next, log := advance(a.Job(), status, failure, tx.Time()), a.logText()
		lastLine := ""
		if failure != nil {
			lastLine = logLine(tx.Time(), fmt.Sprintf("%s: %v", status, failure))
		} else if status == job.Succeeded {
			lastLine = logLine(tx.Time(), "OK")
		}
		tx.OnCommit(func() {
			a.update(func() {
				a.job, a.storedLog = advance(a.job, status, failure, tx.Time()), len(log)
				a.log.WriteString(lastLine)
			})
			if status.Ended() {
				a.engine.forget(next.ID)
			}
		})
		return errors.Join(writeJob(tx, next), appendLog(tx, next.ID, log[a.storedLog:]+lastLine))
	})
}

func advance(j job.Job, status job.Status, failure *diag.Diagnostic, now time.Time) job.Job {
	if j.Status == job.Queued && status == job.Running {
		j.StartTime = now
	}
	if status.Ended() {
		j.EndTime = now
	}
	if failure != nil {
		// The rows of an earlier query would pass for those of the one that failed.
		j.Diagnostics, j.Result = append(j.Diagnostics, failure), nil
	}
	j.Status = status
	return j
}
