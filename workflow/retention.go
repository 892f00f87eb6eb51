package workflow

import (
	"context"
	"maps"
	"slices"
	"time"

	"headwater/workflow/cycle"
)

// expiredAtOnce bounds how long the removal of scheduled instances holds the scheduler's lock.
const expiredAtOnce = 1000

// Expire removes the scheduled instances that ended before cutoff, and the backfills and tests of
// which all instances did. It returns how many instances that was. One that another still waits
// for stays, since an instance that does not exist holds nothing up.
func (s *Scheduler) Expire(ctx context.Context, cutoff time.Time) (removed int, err error) {
	var workflows []string
	// The next day to be planned looks for parents in the one before it, in any workflow's zone.
	var lastDate cycle.Day
	if err := s.view(ctx, func() error {
		workflows, lastDate = slices.Collect(maps.Keys(s.workflows)), s.counters.PlannedThrough-3
		return nil
	}); err != nil {
		return 0, err
	}
	var scheduled []slot
	for _, workflow := range workflows {
		if err := s.scanInstances(workflow, nil, &lastDate, func(i *Instance) error {
			if i.Slot.run == 0 && i.endedBefore(cutoff) {
				scheduled = append(scheduled, i.Slot)
			}
			return ctx.Err()
		}); err != nil {
			return 0, err
		}
	}
	for ids := range slices.Chunk(scheduled, expiredAtOnce) {
		if err := s.update(func() error {
			for _, id := range ids {
				if i := s.find(id); i != nil && i.endedBefore(cutoff) && s.children[id] == nil {
					s.journal.save(i).removed = true
					removed++
				}
			}
			return ctx.Err()
		}); err != nil {
			return removed, err
		}
	}
	inRuns, err := s.expireRuns(ctx, cutoff)
	return removed + inRuns, err
}

func (i *Instance) endedBefore(cutoff time.Time) bool {
	return i.Ended() && i.EndTime != nil && i.EndTime.Before(cutoff)
}

func (s *Scheduler) expireRuns(ctx context.Context, cutoff time.Time) (removed int, err error) {
	var old []*runRecord
	if err := scan(s.config.Store, under(runPrefix), func(r *runRecord) error {
		if r.CreateTime.Before(cutoff) {
			old = append(old, r)
		}
		return nil
	}); err != nil {
		return 0, err
	}
	for _, r := range old {
		if err := s.update(func() error {
			instances, err := s.instancesOf(r)
			if err != nil || slices.ContainsFunc(instances, func(i *Instance) bool { return !i.endedBefore(cutoff) }) {
				return err
			}
			for _, i := range instances {
				s.journal.save(i).removed = true
			}
			// The record goes last, since no instance can be read without it.
			s.journal.writes = append(s.journal.writes, &write{key: numbered(runPrefix, r.ID), removed: true})
			delete(s.runs, r.ID)
			removed += len(instances)
			return ctx.Err()
		}); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

func (s *Scheduler) instancesOf(r *runRecord) (instances []*Instance, err error) {
	for _, workflow := range r.Workflows {
		if err := s.scanInstances(workflow, &r.First, &r.Last, func(i *Instance) error {
			if i.Slot.run == r.ID {
				instances = append(instances, i)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return instances, nil
}

// UnfinishedJobs returns the ids of the jobs of instances that have not ended.
func (s *Scheduler) UnfinishedJobs() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := map[string]bool{}
	for _, l := range s.live {
		for _, id := range l.JobIDs {
			ids[id] = true
		}
	}
	return ids
}
