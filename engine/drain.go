package engine

import (
	"context"
	"time"
)

// Drain starts no more jobs, but for those that running jobs submit. It returns nil once none runs,
// or else ctx's cause. Jobs are still accepted, and run after the next Open.
func (e *Engine) Drain(ctx context.Context) error {
	e.mu.Lock()
	if e.drained == nil {
		e.drained = make(chan struct{})
		e.noteDrained()
	}
	drained := e.drained
	e.mu.Unlock()
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// mayStart says, under the lock, whether a lane's jobs may be taken.
func (e *Engine) mayStart(l *lane) bool {
	return e.life.Err() == nil && (e.drained == nil || l == &e.children && e.roots.running > 0)
}

// noteDrained is called, under the lock, when a drain begins and when a worker ends.
func (e *Engine) noteDrained() {
	if e.drained != nil && e.roots.running+e.children.running == 0 {
		close(e.drained)
	}
}

// Load is how busy an Engine is.
type Load struct {
	Queued, Running int
	// Waited is for how long the next job to start has been queued.
	Waited   time.Duration
	Draining bool
}

// Load returns the present one.
func (e *Engine) Load() Load {
	e.mu.Lock()
	defer e.mu.Unlock()
	load := Load{Draining: e.drained != nil}
	for _, l := range []*lane{&e.roots, &e.children} {
		load.Queued += len(l.waiting)
		load.Running += l.running
		if len(l.waiting) > 0 {
			load.Waited = max(load.Waited, time.Since(l.waiting[0].Job().SubmitTime))
		}
	}
	return load
}
