package workflow

import (
	"cmp"
	"container/heap"
	"time"
)

// place is what a live instance waits for.
type place uint8

const (
	// blocked is for parents, or for an earlier date of its backfill.
	blocked place = iota
	timed
	// ready is for a slot.
	ready
	working
)

// live is an instance in memory.
type live struct {
	*Instance
	// run is nil for a scheduled instance.
	run *run
	// blockers counts the parents that have not passed.
	blockers int
	place    place
	// moves counts changes of place, each of which voids the entries that queues hold for it.
	moves int
	// stopChecks is set while a running instance's tables are being checked.
	stopChecks func()
}

func (l *live) isTest() bool { return l.run != nil && l.run.Kind == Test }

type entry struct {
	*live
	at       time.Time
	priority int
	moves    int
}

func (e entry) void() bool { return e.moves != e.live.moves }

// queue gives out the highest priority first, and within it the earliest.
type queue struct{ entries []entry }

func (q *queue) Len() int      { return len(q.entries) }
func (q *queue) Swap(i, j int) { q.entries[i], q.entries[j] = q.entries[j], q.entries[i] }
func (q *queue) Push(e any)    { q.entries = append(q.entries, e.(entry)) }

func (q *queue) Less(i, j int) bool {
	a, b := &q.entries[i], &q.entries[j]
	return cmp.Or(cmp.Compare(b.priority, a.priority), a.at.Compare(b.at), a.Slot.compare(b.Slot)) < 0
}

func (q *queue) Pop() any {
	last := len(q.entries) - 1
	e := q.entries[last]
	q.entries[last], q.entries = entry{}, q.entries[:last]
	return e
}

func (q *queue) add(l *live, at time.Time, priority int) {
	heap.Push(q, entry{l, at, priority, l.moves})
}

// take returns the first instance that has not moved since it was added, or nil.
func (q *queue) take() *live {
	for q.Len() > 0 {
		if e := heap.Pop(q).(entry); !e.void() {
			return e.live
		}
	}
	return nil
}

// takeDue removes the first entry if its time has come.
func (q *queue) takeDue(now time.Time) (entry, bool) {
	if q.Len() == 0 || q.entries[0].at.After(now) {
		return entry{}, false
	}
	return heap.Pop(q).(entry), true
}

// queues hold the instances that have not ended.
type queues struct {
	live map[slot]*live
	// children has the live instances that name each slot as a parent.
	children map[slot]map[*live]struct{}

	// timed wait for their time, and deadlines for the time at which they are late.
	timed, deadlines queue
	// due have just become ready. Those that need a job go on to scheduled or, from a run, to requested.
	due, scheduled, requested queue
	// behind has, by node, the missed instances that wait for an earlier one of that node to end.
	behind map[int]*queue

	// jobs counts the working instances, requestedJobs those of runs, and nodeJobs the scheduled ones of each node.
	jobs, requestedJobs int
	nodeJobs            map[int]int
}

func newQueues() queues {
	return queues{live: map[slot]*live{}, children: map[slot]map[*live]struct{}{}, behind: map[int]*queue{}, nodeJobs: map[int]int{}}
}

func (q *queues) move(l *live, to place) {
	q.count(l, -1)
	l.place = to
	l.moves++
	q.count(l, 1)
}

func (q *queues) count(l *live, n int) {
	if l.run != nil && l.place != blocked {
		l.run.moving += n
	}
	if l.place != working {
		return
	}
	if q.jobs += n; l.run != nil {
		q.requestedJobs += n
	} else {
		q.nodeJobs[l.Slot.node] += n
	}
}

// wrap returns the live form of an instance, which is in memory only while it has not ended.
func (s *Scheduler) wrap(i *Instance) *live {
	if l := s.live[i.Slot]; l != nil {
		return l
	}
	l := &live{Instance: i}
	if i.Slot.run != 0 {
		var err error
		if l.run, err = s.loadRun(i.Slot.run); err != nil {
			s.journal.fault = err
		}
	}
	return l
}

// admit puts an instance in memory, behind its parents. One that does not exist holds nothing up.
func (s *Scheduler) admit(l *live) {
	s.live[l.Slot], l.blockers = l, 0
	for _, id := range l.Parents {
		if s.children[id] == nil {
			s.children[id] = map[*live]struct{}{}
		}
		s.children[id][l] = struct{}{}
		if parent := s.find(id); parent != nil && !parent.State.passed() {
			l.blockers++
		}
	}
	if l.run != nil {
		l.run.hold(l)
	} else if v := s.vertex(l); v != nil && v.LateAfter > 0 && !l.Late && !l.Forced && !s.config.Hold {
		s.deadlines.add(l, l.ScheduledTime.Add(v.LateAfter), 0)
	}
	s.route(l)
}

func (s *Scheduler) dismiss(l *live) {
	s.move(l, blocked)
	delete(s.live, l.Slot)
	for _, id := range l.Parents {
		if delete(s.children[id], l); len(s.children[id]) == 0 {
			delete(s.children, id)
		}
	}
	if l.run != nil {
		delete(l.run.live[l.Slot.day], l)
	}
}

// route puts a waiting instance in the queue for what it waits for.
func (s *Scheduler) route(l *live) {
	if l.State != waiting {
		return
	}
	to, at := ready, l.ScheduledTime
	if l.RetryTime != nil {
		at = *l.RetryTime
	} else if l.run != nil && l.run.Immediately {
		at = time.Time{}
	}
	if l.blockers > 0 || l.run != nil && !l.Forced && !l.run.window[l.Slot.day] {
		to = blocked
	} else if at.After(s.config.Clock.Now()) {
		to = timed
	}
	if to == l.place {
		return
	}
	if s.move(l, to); to == timed {
		s.timed.add(l, at, 0)
	} else if to == ready {
		s.due.add(l, l.ScheduledTime, 0)
	}
}

// become changes an instance's state, and tells all that wait for it.
func (s *Scheduler) become(l *live, state State) *write {
	if l.stopChecks != nil {
		l.stopChecks()
		l.stopChecks = nil
	}
	was := l.State
	l.State = state
	saved := s.journal.save(l.Instance)
	if l.run != nil {
		for _, day := range l.run.recount(l.Slot.day, was, state) {
			for other := range l.run.live[day] {
				s.route(other)
			}
		}
	}
	switch {
	case state.ended():
		s.dismiss(l)
	case was.ended():
		s.admit(l)
	case state == Running:
		s.move(l, working)
	default:
		s.move(l, blocked)
		s.route(l)
	}
	if state.passed() && !was.passed() {
		s.block(l.Slot, -1)
	} else if was.passed() && !state.passed() {
		s.block(l.Slot, 1)
	}
	return saved
}

func (s *Scheduler) block(parent slot, n int) {
	for child := range s.children[parent] {
		child.blockers += n
		s.route(child)
	}
}

func (s *Scheduler) end(l *live, state State, message string) {
	l.Message, l.RetryTime, l.EndTime = message, nil, new(s.config.Clock.Now())
	s.ended[state]++
	s.become(l, state)
}

// remove takes back an instance that has not run.
func (s *Scheduler) remove(l *live) {
	s.dismiss(l)
	s.journal.save(l.Instance).removed = true
	s.block(l.Slot, -1)
}
