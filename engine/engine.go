// Package engine is the durable job queue: it accepts jobs, hands each to the runner for its kind,
// and keeps their state, logs and results.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
)

// Defaults of Config.
const (
	DefaultConcurrency     = 4
	DefaultTimeout         = 24 * time.Hour
	DefaultResultRetention = 7 * 24 * time.Hour
)

// Config holds an Engine's settings. A zero number takes its default.
type Config struct {
	// Dir is the data folder. The engine keeps results/ and scratch/ in it.
	Dir     string
	Runners map[job.Kind]job.Runner
	// Users has the rights of jobs' owners. Without it only the admin's jobs run.
	Users *access.Users
	// Concurrency is how many jobs run at once, and also how many that those submit.
	Concurrency int
	// Timeout applies to jobs that state none.
	Timeout time.Duration
	// ResultRetention is how long the rows of a query are kept.
	ResultRetention time.Duration
	// HoldQueued leaves the jobs that were queued before Open for a later one. It suits a process
	// that will exit soon, and would only interrupt them.
	HoldQueued bool
	// HasSpark says that a job may ask for Spark.
	HasSpark bool
	// Ended, if set, is told of each job that ends. It must be quick.
	Ended func(job.Job)
}

// Engine runs jobs in order of submission.
type Engine struct {
	store   *store.Store
	config  Config
	life    context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// active holds the jobs that have not ended.
	active          map[string]*activeJob
	roots, children lane
	// drained is nil until Drain, and is closed once no job runs.
	drained chan struct{}
}

var errInterrupted = diag.Errorf(job.CodeInterrupted, diag.Pos{},
	"the job was interrupted because the server stopped; the statement that was running changed nothing")

// Open fails the jobs that were running when the server last stopped, and starts the queued ones.
func Open(s *store.Store, config Config) (*Engine, error) {
	config.Concurrency = cmp.Or(config.Concurrency, DefaultConcurrency)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.ResultRetention = cmp.Or(config.ResultRetention, DefaultResultRetention)
	e := &Engine{store: s, config: config, active: map[string]*activeJob{}}
	if err := errors.Join(os.RemoveAll(e.scratchDir()), os.MkdirAll(e.resultDir(), 0o700)); err != nil {
		return nil, err
	}
	queued, err := e.settleUnfinished()
	if err != nil {
		return nil, fmt.Errorf("recover unfinished jobs: %w", err)
	}
	e.life, e.stop = context.WithCancelCause(context.Background())
	for _, j := range queued {
		if config.HoldQueued {
			e.active[j.ID] = newActiveJob(e, j)
		} else {
			e.enqueue(j)
		}
	}
	e.workers.Go(e.expireResults)
	return e, nil
}

func (e *Engine) settleUnfinished() (queued []job.Job, err error) {
	var unfinished []job.Job
	if err := e.store.View(func(r store.Reader) (err error) {
		unfinished, err = readUnfinished(r)
		return err
	}); err != nil {
		return nil, err
	}
	for _, j := range unfinished {
		if j.Status == job.Queued {
			queued = append(queued, j)
			continue
		}
		j.Status, j.Diagnostics = job.Failed, append(j.Diagnostics, errInterrupted)
		if err := e.store.Commit(context.Background(), func(tx *store.Tx) error {
			j.EndTime = tx.Time()
			return errors.Join(writeJob(tx, j), appendLog(tx, j.ID, logLine(tx.Time(), "FAILED: "+errInterrupted.Error())))
		}); err != nil {
			return nil, err
		}
	}
	return queued, nil
}

// Close interrupts the running jobs and waits for them. Queued jobs run after the next Open.
func (e *Engine) Close() {
	e.mu.Lock()
	e.stop(errInterrupted)
	e.mu.Unlock()
	e.workers.Wait()
}

func (e *Engine) enqueue(j job.Job) {
	a := newActiveJob(e, j)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.active[j.ID] = a
	l := e.laneOf(j)
	l.waiting = append(l.waiting, a)
	if l.running < e.config.Concurrency && e.mayStart(l) {
		l.running++
		e.workers.Go(func() { e.work(l) })
	}
}

func (e *Engine) work(l *lane) {
	for a := e.take(l); a != nil; a = e.take(l) {
		a.run()
	}
}

// take returns the next job, or nil when the calling worker is to end.
func (e *Engine) take(l *lane) *activeJob {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(l.waiting) == 0 || !e.mayStart(l) {
		l.running--
		e.noteDrained()
		return nil
	}
	a := l.waiting[0]
	l.waiting[0], l.waiting = nil, l.waiting[1:]
	a.claimed = true
	return a
}

func (e *Engine) findActive(id string) *activeJob {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.active[id]
}

func (e *Engine) forget(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.active, id)
}

func (e *Engine) scratchDir() string { return filepath.Join(e.config.Dir, "scratch") }
