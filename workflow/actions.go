package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"headwater/internal/access"
	"headwater/workflow/definition"
)

// act changes one instance, and returns it as it stands afterwards.
func (s *Scheduler) act(ctx context.Context, id string, change func(*live) error) (*Instance, error) {
	if err := s.update(func() error {
		i, err := s.visibleInstance(ctx, id)
		if err != nil {
			return err
		}
		l := s.wrap(i)
		if err := s.mayChange(ctx, l); err != nil {
			return err
		}
		return change(l)
	}); err != nil {
		return nil, err
	}
	return s.Instance(ctx, id)
}

// Stop fails an instance that has not ended, without retries, and cancels its job.
func (s *Scheduler) Stop(ctx context.Context, id string) (*Instance, error) {
	var jobs []string
	if _, err := s.act(ctx, id, func(l *live) error {
		if l.State.ended() {
			return fmt.Errorf("instance %s has ended already", id)
		}
		jobs = s.halt(ctx, l, jobs)
		return nil
	}); err != nil {
		return nil, err
	}
	if err := s.cancel(ctx, jobs); err != nil {
		return nil, err
	}
	return s.Instance(ctx, id)
}

// halt fails an instance, or adds its job to those that are to be cancelled.
func (s *Scheduler) halt(ctx context.Context, l *live, jobs []string) []string {
	if l.State == Running && l.stopChecks == nil {
		return append(jobs, l.lastJob())
	}
	s.end(l, Failed, "stopped by "+access.From(ctx).Name)
	return jobs
}

// cancel stops jobs, and settles the instances of those that end in time. The rest are settled when they do.
func (s *Scheduler) cancel(ctx context.Context, jobs []string) error {
	for _, id := range jobs {
		j, err := s.config.Engine.Cancel(ctx, id)
		if err != nil {
			return err
		}
		spec, err := s.config.Engine.Spec(&j)
		if err != nil || !j.Status.Ended() {
			continue
		}
		s.react(func() {
			if i, err := s.instance(spec.Origin.Instance); err == nil && i.State == Running && i.lastJob() == id {
				s.settle(s.wrap(i), &j)
			}
		})
	}
	return nil
}

// StopRun stops all of a run's instances that have not ended.
func (s *Scheduler) StopRun(ctx context.Context, id int) (*Run, error) {
	var jobs []string
	if err := s.update(func() error {
		r, err := s.visibleRun(ctx, id)
		if err != nil {
			return err
		}
		var unfinished []*live
		for _, ofDay := range r.live {
			unfinished = slices.AppendSeq(unfinished, maps.Keys(ofDay))
		}
		for _, l := range unfinished {
			if err := s.mayChange(ctx, l); err != nil {
				return err
			}
		}
		for _, l := range unfinished {
			jobs = s.halt(ctx, l, jobs)
		}
		if unfinished != nil {
			r.Stopped = true
			s.journal.put(numbered(runPrefix, id), r.runRecord)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	if err := s.cancel(ctx, jobs); err != nil {
		return nil, err
	}
	progress, _, err := s.watchRun(ctx, id)
	return progress, err
}

// MarkSuccessful lets the children of a failed or waiting instance go, without running it.
func (s *Scheduler) MarkSuccessful(ctx context.Context, id string) (*Instance, error) {
	return s.act(ctx, id, func(l *live) error {
		if l.State == Running {
			return fmt.Errorf("instance %s is running; stop it first", id)
		}
		if !l.State.passed() {
			s.end(l, Succeeded, "marked successful by "+access.From(ctx).Name)
		}
		return nil
	})
}

// FreezeInstance makes a waiting instance fail unrun when its turn comes. Unfreezing one that has so failed runs it.
func (s *Scheduler) FreezeInstance(ctx context.Context, id string, frozen bool) (*Instance, error) {
	return s.act(ctx, id, func(l *live) error {
		if frozen && l.State != waiting {
			return fmt.Errorf("instance %s is not waiting, so it is too late to freeze it", id)
		}
		if l.Frozen = frozen; !frozen && l.State == Failed && l.Message == frozenMessage {
			s.restart(l)
		} else {
			s.journal.save(l.Instance)
		}
		return nil
	})
}

// Freeze makes the instances of nodes, or of all the workflow's when none is named, fail unrun when
// their turn comes, which holds up their children. It lasts across deployments.
func (s *Scheduler) Freeze(ctx context.Context, workflow string, nodes []string, frozen bool) error {
	return s.update(func() error {
		known, err := s.deployedRecord(ctx, workflow)
		if err != nil {
			return err
		}
		chosen, err := Scope{Workflow: workflow, Nodes: nodes}.choose(s.graph.Nodes(workflow))
		if err != nil {
			return err
		}
		if known.Frozen == nil {
			known.Frozen = map[int]bool{}
		}
		for v := range chosen {
			if known.Frozen[v.ID] = frozen; !frozen && v.Mode != definition.Frozen {
				delete(known.Frozen, v.ID)
			}
		}
		s.journal.put(workflowPrefix+workflow, known)
		return nil
	})
}
