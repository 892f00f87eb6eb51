package main

import (
	"context"
	"log/slog"
	"time"

	"headwater/internal/access"
	"headwater/tasks_history"
)

const retentionInterval = 24 * time.Hour

// startRetention applies --history-days and --audit-days now and once a day. It must come after all that it expires is open.
func (s *service) startRetention() {
	if s.settings.inspecting {
		return
	}
	ctx, stop := context.WithCancel(access.With(context.Background(), access.Admin))
	done := make(chan struct{})
	s.onClose(func() error { stop(); <-done; return nil })
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			s.expire(ctx, time.Now())
			select {
			case <-ctx.Done():
			case <-time.After(retentionInterval):
			}
		}
	}()
}

// expire removes the records that are too old. Tasks go first, since those that stay keep their jobs.
func (s *service) expire(ctx context.Context, now time.Time) {
	history := s.settings.historyDays
	for _, kind := range []struct {
		name   string
		days   uint16
		expire func(context.Context, time.Time) (int, error)
	}{
		{"tasks", history, s.Lineage.Expire},
		{"workflow instances", history, s.Scheduler.Expire},
		{"jobs", history, s.expireJobs},
		{"quality checks", history, s.Quality.Expire},
		{"log checkpoints", history, func(ctx context.Context, _ time.Time) (int, error) { return s.Syncs.ExpireCheckpoints(ctx) }},
		{"audit entries", s.settings.auditDays, s.Audit.Expire},
	} {
		if kind.days == 0 {
			continue
		}
		switch count, err := kind.expire(ctx, now.AddDate(0, 0, -int(kind.days))); {
		case ctx.Err() != nil:
			return
		case err != nil:
			slog.Error("cannot remove old records", "records", kind.name, "error", err)
		case count > 0:
			slog.Info("removed old records", "records", kind.name, "count", count)
		}
	}
}

// expireJobs spares those with a task in history, which a repair may run again, and those of unfinished instances.
func (s *service) expireJobs(ctx context.Context, cutoff time.Time) (int, error) {
	awaited := s.Scheduler.UnfinishedJobs()
	return s.Engine.Expire(ctx, cutoff, func(id string) (bool, error) {
		tasks, err := s.Lineage.History().Count(ctx, tasks_history.Filter{JobID: id})
		return tasks > 0 || awaited[id], err
	})
}
