package main

import (
	"context"
	"log/slog"
	"time"
)

const (
	defaultShutdownTimeout = 15 * time.Second
	// lastCall is the time that a client has to fetch the outcome of a job that ended during the stop.
	lastCall = time.Second
)

// finishWork lets running jobs end, and then requests, within --shutdown-timeout. It serves until
// the jobs are done, since they call back.
func (r *runningServer) finishWork() {
	timeout, load := r.settings.shutdownTimeout, r.Engine.Load()
	ctx, stop := context.WithTimeout(context.Background(), timeout)
	defer stop()
	slog.Info("stopping; a second signal stops at once", "running", load.Running, "queued", load.Queued, "timeout", timeout.String())
	if r.Engine.Drain(ctx) != nil && r.Engine.Load().Running > 0 {
		slog.Warn("interrupting the jobs that did not end within --shutdown-timeout", "running", r.Engine.Load().Running)
	}
	// These answer the requests that wait for what will not happen now.
	r.Repairs.Close()
	r.Scheduler.Close()
	r.Engine.Close()
	if load.Running > 0 {
		time.Sleep(lastCall)
	}
	if r.http.Shutdown(ctx) != nil {
		slog.Warn("ending the requests that are still under way")
	}
}
