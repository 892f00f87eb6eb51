package workflow

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/workflow/cycle"
	"headwater/workflow/definition"
)

// RunKind is why instances were made outside the schedule. The values are GraphQL's.
type RunKind string

// The kinds of run.
const (
	Backfill RunKind = "BACKFILL"
	Test     RunKind = "TEST"
)

type runRecord struct {
	ID       int     `json:"id"`
	Kind     RunKind `json:"kind"`
	Workflow string  `json:"workflow"`
	// Workflows are all that have instances in the run.
	Workflows []string `json:"workflows"`
	// Version is a test's. A backfill runs what is in production.
	Version int `json:"version,omitempty"`
	// First and Last are business dates.
	First       cycle.Day        `json:"first"`
	Last        cycle.Day        `json:"last"`
	Parallel    int              `json:"parallel"`
	Descending  bool             `json:"descending,omitempty"`
	Immediately bool             `json:"immediately,omitempty"`
	Owner       access.Principal `json:"owner"`
	CreateTime  time.Time        `json:"createTime"`
	// Planned says that all its instances were stored.
	Planned bool `json:"planned,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
}

// run is a backfill or test in memory.
type run struct {
	runRecord
	// nodes are a test's.
	nodes  map[int]*definition.Vertex
	counts map[State]int
	// unpassed counts, by scheduled day, the instances that have yet to pass. window holds the first
	// days that have any, which alone may run: a day with a failure keeps its place.
	unpassed map[cycle.Day]int
	window   map[cycle.Day]bool
	live     map[cycle.Day]map[*live]struct{}
	// moving counts the instances that are not blocked.
	moving int
}

func newRun(record runRecord) *run {
	return &run{runRecord: record, counts: map[State]int{}, unpassed: map[cycle.Day]int{}, live: map[cycle.Day]map[*live]struct{}{}}
}

// days returns the scheduled days, in the order in which they run.
func (r *run) days() (days []cycle.Day) {
	for date := r.First; date <= r.Last; date++ {
		days = append(days, date+1)
	}
	if r.Descending {
		slices.Reverse(days)
	}
	return days
}

func (r *run) add(day cycle.Day, state State, n int) {
	if r.counts[state] += n; !state.passed() {
		r.unpassed[day] += n
	}
}

// recount notes an instance's new state, and returns the days that it lets start.
func (r *run) recount(day cycle.Day, was, is State) []cycle.Day {
	done := r.unpassed[day] == 0
	r.add(day, was, -1)
	r.add(day, is, 1)
	if done == (r.unpassed[day] == 0) {
		return nil
	}
	return r.moveWindow()
}

func (r *run) moveWindow() (opened []cycle.Day) {
	before := r.window
	r.window = map[cycle.Day]bool{}
	for _, day := range r.days() {
		if r.unpassed[day] > 0 && len(r.window) < r.Parallel {
			if r.window[day] = true; !before[day] {
				opened = append(opened, day)
			}
		}
	}
	return opened
}

func (r *run) hold(l *live) {
	if r.live[l.Slot.day] == nil {
		r.live[l.Slot.day] = map[*live]struct{}{}
	}
	r.live[l.Slot.day][l] = struct{}{}
}

// loadRun counts a run's instances when it is first needed, which is before any of them changes.
func (s *Scheduler) loadRun(id int) (*run, error) {
	if r := s.runs[id]; r != nil {
		return r, nil
	}
	record, err := get[runRecord](s.config.Store, numbered(runPrefix, id))
	if errors.Is(err, store.ErrNotFound) {
		return nil, notFound("run "+strconv.Itoa(id), "")
	} else if err != nil {
		return nil, err
	}
	r := newRun(*record)
	if r.Kind == Test {
		if r.nodes, err = s.testNodes(r.Workflow, r.Version); err != nil {
			return nil, err
		}
	}
	for _, workflow := range r.Workflows {
		if err := s.scanInstances(workflow, &r.First, &r.Last, func(i *Instance) error {
			if i.Slot.run == id {
				r.add(i.Slot.day, i.State, 1)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	r.moveWindow()
	s.runs[id] = r
	return r, nil
}

func (s *Scheduler) testNodes(workflow string, version int) (map[int]*definition.Vertex, error) {
	w, err := s.definition(workflow, version)
	if err != nil {
		return nil, err
	}
	nodes := map[int]*definition.Vertex{}
	for _, v := range definition.Link(w).Nodes(workflow) {
		nodes[v.ID] = v
	}
	return nodes, nil
}

// Run is the progress of a backfill or a test.
type Run struct {
	ID       int
	Kind     RunKind
	Workflow string
	// From and To are business dates, as yyyymmdd.
	From, To   string
	Parallel   int
	Owner      string
	CreateTime time.Time
	// Status is Failed once a failure leaves nothing that can run. A rerun makes it Running again.
	Status job.Status
	// Passed counts the instances that succeeded or were skipped.
	Total, Passed, Failed, Running int
}

func (r *run) progress() *Run {
	p := &Run{
		ID: r.ID, Kind: r.Kind, Workflow: r.Workflow, From: r.First.String(), To: r.Last.String(),
		Parallel: r.Parallel, Owner: r.Owner.Name, CreateTime: r.CreateTime,
		Passed: r.counts[Succeeded] + r.counts[Skipped], Failed: r.counts[Failed], Running: r.counts[Running],
	}
	switch p.Total = p.Passed + p.Failed + p.Running + r.counts[waiting]; {
	case r.moving > 0 || p.Running > 0:
		p.Status = job.Running
	case p.Passed == p.Total && r.Planned:
		p.Status = job.Succeeded
	case r.Stopped:
		p.Status = job.Cancelled
	default:
		p.Status = job.Failed
	}
	return p
}

// Runs returns the newest runs that have instances of a workflow.
func (s *Scheduler) Runs(ctx context.Context, workflow string, limit int) (runs []*Run, err error) {
	err = s.view(ctx, func() error {
		return scan(s.config.Store, store.Range{Prefix: []byte(runPrefix), Reverse: true}, func(record *runRecord) error {
			if len(runs) == limit {
				return store.Stop
			}
			if !slices.Contains(record.Workflows, workflow) {
				return nil
			}
			r, err := s.loadRun(record.ID)
			if err == nil {
				runs = append(runs, s.progressSeen(ctx, r))
			}
			return err
		})
	})
	return runs, err
}

func (s *Scheduler) watchRun(ctx context.Context, id int) (progress *Run, changed <-chan struct{}, err error) {
	err = s.view(ctx, func() error {
		r, err := s.visibleRun(ctx, id)
		if err == nil {
			progress, changed = s.progressSeen(ctx, r), s.changed
		}
		return err
	})
	return progress, changed, err
}

// WaitForRun returns a run once it has ended, or as it stands when ctx ends or the scheduler closes.
func (s *Scheduler) WaitForRun(ctx context.Context, id int) (*Run, error) {
	for {
		progress, changed, err := s.watchRun(ctx, id)
		if err != nil || progress.Status.Ended() || !s.awaitChange(ctx, changed) {
			return progress, err
		}
	}
}

// FollowRun sends a run's progress, and then each change of it that the receiver is in time for.
// The channel closes once the run has ended, or when ctx ends or the scheduler closes.
func (s *Scheduler) FollowRun(ctx context.Context, id int) (<-chan *Run, error) {
	progress, changed, err := s.watchRun(ctx, id)
	if err != nil {
		return nil, err
	}
	updates := make(chan *Run)
	go func() {
		defer close(updates)
		for sent := (Run{}); err == nil; progress, changed, err = s.watchRun(ctx, id) {
			if *progress != sent {
				select {
				case updates <- progress:
					sent = *progress
				case <-ctx.Done():
					return
				}
			}
			if sent.Status.Ended() || !s.awaitChange(ctx, changed) {
				return
			}
		}
	}()
	return updates, nil
}

func (s *Scheduler) awaitChange(ctx context.Context, changed <-chan struct{}) bool {
	select {
	case <-changed:
		return true
	case <-ctx.Done():
	case <-s.life.Done():
	}
	return false
}
