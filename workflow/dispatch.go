package workflow

import (
	"cmp"
	"fmt"
	"time"

	"headwater/engine/job"
	"headwater/workflow/definition"
)

const (
	// maxInterruptions stops a job that itself brings the server down from doing so for ever.
	maxInterruptions = 3

	frozenMessage  = "frozen"
	removedMessage = "the node is no longer in production"
)

// vertex returns the node as an instance would run it now, or nil if it is gone.
func (s *Scheduler) vertex(l *live) *definition.Vertex {
	if l.isTest() {
		return l.run.nodes[l.Slot.node]
	}
	return s.nodes[l.Slot.node]
}

func (s *Scheduler) mayRun(l *live) bool {
	return !s.config.Hold || s.own[l.Slot] || s.own[slot{run: l.Slot.run}]
}

// adopt lets a held scheduler run an instance, and the rest of its run if it has one.
func (s *Scheduler) adopt(id slot) {
	if !s.config.Hold || s.own[slot{run: id.run}] {
		return
	}
	if id.run == 0 {
		s.own[id] = true
		return
	}
	s.own[slot{run: id.run}] = true
	for _, l := range s.live {
		if l.Slot.run != id.run {
			continue
		}
		if l.place == ready {
			s.move(l, blocked)
			s.route(l)
		} else if l.State == Running && l.place != working {
			s.move(l, working)
			s.watch(l.Instance)
		}
	}
}

func (s *Scheduler) frozen(v *definition.Vertex) bool {
	if known := s.workflows[v.Workflow.Name]; known != nil {
		if frozen, overridden := known.Frozen[v.ID]; overridden {
			return frozen
		}
	}
	return v.Mode == definition.Frozen
}

// advance moves every instance as far as it can go now.
func (s *Scheduler) advance() {
	now := s.config.Clock.Now()
	for e, ok := s.timed.takeDue(now); ok; e, ok = s.timed.takeDue(now) {
		if !e.void() {
			s.move(e.live, blocked)
			s.route(e.live)
		}
	}
	for {
		if l := s.due.take(); l != nil {
			s.sort(l)
		} else if l = s.nextForSlot(now); l == nil {
			break
		} else if !s.endUnrun(l) {
			s.start(l)
		}
	}
	s.reportLate(now)
}

func (s *Scheduler) sort(l *live) {
	switch {
	case !s.mayRun(l) || s.endUnrun(l):
	case l.run == nil:
		s.scheduled.add(l, l.ScheduledTime, s.vertex(l).Priority)
	case l.isTest():
		// Someone is watching a test, so it goes before any backfill.
		s.requested.add(l, time.Time{}, 1<<10)
	default:
		s.requested.add(l, l.run.CreateTime, s.vertex(l).Priority)
	}
}

// unrun says how and why an instance ends without a job when its turn comes, if it does.
func (s *Scheduler) unrun(l *live) (state State, reason string, unrun bool) {
	switch v := s.vertex(l); {
	case v == nil:
		return Skipped, removedMessage, true
	case l.Frozen || !l.isTest() && s.frozen(v):
		return Failed, frozenMessage, true
	case l.DryRun != "":
		return Skipped, l.DryRun, true
	case !l.isTest() && v.Mode == definition.DryRun:
		return Skipped, "the node's mode is dry_run", true
	default:
		return Succeeded, "", v.Kind == ""
	}
}

func (s *Scheduler) endUnrun(l *live) bool {
	state, reason, unrun := s.unrun(l)
	if !unrun {
		return false
	}
	if state == Succeeded {
		l.StartTime = new(s.config.Clock.Now())
	}
	s.end(l, state, reason)
	return true
}

// nextForSlot returns the instance that a free slot goes to, or nil.
func (s *Scheduler) nextForSlot(now time.Time) *live {
	if s.jobs >= s.config.Slots {
		return nil
	}
	for node, q := range s.behind {
		if s.nodeJobs[node] > 0 {
			continue
		}
		if l := q.take(); l == nil {
			delete(s.behind, node)
		} else if v := s.vertex(l); v == nil {
			return l
		} else {
			s.scheduled.add(l, l.ScheduledTime, v.Priority)
		}
	}
	for l := s.scheduled.take(); l != nil; l = s.scheduled.take() {
		// A node catches up one instance at a time, so that an older run never overwrites a newer.
		node, missed := l.Slot.node, l.ScheduledTime.Before(s.opened) || now.Sub(l.ScheduledTime) > 24*time.Hour
		if !missed || l.Forced || s.nodeJobs[node] == 0 {
			return l
		}
		if s.behind[node] == nil {
			s.behind[node] = &queue{}
		}
		s.behind[node].add(l, l.ScheduledTime, 0)
	}
	if s.requestedJobs >= max(s.config.Slots-1, 1) {
		return nil
	}
	return s.requested.take()
}

func (s *Scheduler) start(l *live) {
	production := s.workflows[l.Workflow].Production
	owner, version := production.By, production.Version
	if l.run != nil {
		owner, version = l.run.Owner, cmp.Or(l.run.Version, version)
	}
	spec, err := s.jobSpec(l)
	if err == nil {
		spec, err = s.config.Engine.Prepare(s.config.Users.With(s.life, owner), spec)
	}
	if err != nil {
		s.fail(l, err.Error())
		return
	}
	l.Version, l.Message, l.RetryTime, l.StartTime, l.EndTime = &version, "", nil, new(s.config.Clock.Now()), nil
	started := s.become(l, Running)
	started.job, started.owner = &spec, owner
}

// watch settles a running instance when its job ends.
func (s *Scheduler) watch(i *Instance) {
	id, jobID := i.Slot, i.lastJob()
	s.workers.Go(func() {
		j, err := s.config.Engine.Wait(s.life, jobID)
		if err == nil && !j.Status.Ended() {
			return // the server is stopping
		}
		s.react(func() {
			l := s.live[id]
			switch {
			case l == nil || l.State != Running || l.lastJob() != jobID:
			case err != nil:
				s.fail(l, err.Error())
			default:
				s.settle(l, &j)
			}
		})
	})
}

func (s *Scheduler) settle(l *live, j *job.Job) {
	if j.Status == job.Succeeded {
		s.verify(l, j)
		return
	}
	cause, v := j.Err(), s.vertex(l)
	l.Message = cause.Error()
	switch {
	case j.Status == job.Cancelled:
		s.end(l, Failed, l.Message)
	case v == nil || v.Rerun == definition.Never || cause.Code == job.CodeTimeout || l.run != nil && l.run.Stopped:
		s.fail(l, l.Message)
	case cause.Code == job.CodeInterrupted && !v.Accumulates && l.Interruptions < maxInterruptions:
		l.Interruptions++
		s.become(l, waiting)
	case l.Retries < v.Retries && !l.isTest():
		l.Retries++
		l.Message = fmt.Sprintf("retry %d of %d, after %s", l.Retries, v.Retries, l.Message)
		l.RetryTime = new(s.config.Clock.Now().Add(v.RetryInterval))
		s.become(l, waiting)
	default:
		s.fail(l, l.Message)
	}
}

// fail ends an instance with a failure that nobody asked for.
func (s *Scheduler) fail(l *live, message string) {
	s.alert(l, eventFailed, message)
	s.end(l, Failed, message)
}

// reportLate raises one alert for a node, however many of its instances have just become late.
func (s *Scheduler) reportLate(now time.Time) {
	reported := map[int]bool{}
	for e, ok := s.deadlines.takeDue(now); ok; e, ok = s.deadlines.takeDue(now) {
		l := s.live[e.Slot]
		if l == nil || l.Late || l.DryRun != "" {
			continue
		}
		v := s.vertex(l)
		if v == nil || v.LateAfter == 0 {
			continue
		}
		if deadline := l.ScheduledTime.Add(v.LateAfter); deadline.After(now) {
			s.deadlines.add(l, deadline, 0)
			continue
		}
		if !reported[v.ID] {
			s.alert(l, eventLate, fmt.Sprintf("not done %v after its scheduled time", v.LateAfter))
		}
		l.Late, reported[v.ID] = true, true
		// An instance that is in the journal is stored with this change, and may have a job to submit.
		if s.journal.latest[l.Slot] == nil {
			s.journal.save(l.Instance)
		}
	}
}
