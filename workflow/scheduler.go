// Package workflow keeps the versions of workflows, deploys them, and runs their nodes: on schedule,
// as backfills and as tests.
//
// Memory holds the instances that have not ended. Every operation changes memory under one lock,
// lets whatever can move do so, and stores the outcome before it returns.
package workflow

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"headwater/catalog"
	"headwater/engine"
	"headwater/engine/resource"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/workflow/definition"
)

// ErrNotFound is wrapped by the errors for an unknown workflow, version, node, instance or run.
var ErrNotFound = errors.New("not found")

var errClosed = errors.New("the server is stopping")

const (
	// longestSleep bounds how late a jump of the clock, or a machine's sleep, is noticed.
	longestSleep = time.Minute
	// faultPause is the wait before the scheduler tries again after the store has failed.
	faultPause = 5 * time.Second
)

// Clock tells the time and sets alarms.
type Clock interface {
	Now() time.Time
	// AfterFunc calls ring, on another goroutine, once d has passed, unless stop is called first.
	AfterFunc(d time.Duration, ring func()) (stop func() bool)
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) AfterFunc(d time.Duration, ring func()) func() bool {
	return time.AfterFunc(d, ring).Stop
}

// Config holds a Scheduler's parts and settings.
type Config struct {
	Store     *store.Store
	Users     *access.Users
	Catalog   *catalog.Catalog
	Engine    *engine.Engine
	Resources *resource.Library
	// ApplyQualityRules stores the monitors that a file of a workflow in production defines.
	ApplyQualityRules func(ctx context.Context, project, definition string) error
	// Verify may be nil.
	Verify Verifier
	// Clock is the system's when nil.
	Clock Clock
	// Zone is that of workflows that state none.
	Zone *time.Location
	// Slots is how many instances may have a job at once. Backfills and tests leave one to the schedule.
	Slots int
	// Hold runs only the backfills, tests and reruns that this process starts, and sends no alerts. It suits
	// a process that will exit soon.
	Hold bool
}

// Scheduler is the workflows of one store.
type Scheduler struct {
	config  Config
	opened  time.Time
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	// deploying is held from a deployment's check until it counts.
	deploying sync.Mutex
	// alerted wakes the sender of alerts.
	alerted chan struct{}

	eventsMu sync.Mutex
	// events are changes that wait for mu.
	events []func()

	mu sync.Mutex
	memory
	// stale says that memory may differ from the store.
	stale bool
	// own has what a held scheduler runs: the instances that it was asked to rerun, and whole runs.
	own       map[slot]bool
	stopAlarm func() bool
	// changed is closed and replaced after each update.
	changed chan struct{}
	// ended counts the instances that have ended since Open.
	ended map[State]int
}

// memory is all that load reads from the store.
type memory struct {
	counters  counters
	workflows map[string]*record
	// homes has the workflow of every node that there has been, and nodes those in production.
	homes map[int]string
	nodes map[int]*definition.Vertex
	graph *definition.Graph
	runs  map[int]*run
	queues
	journal journal
}

// Open creates the instances that came due while no scheduler ran, and starts to run them.
func Open(config Config) (*Scheduler, error) {
	if config.Clock == nil {
		config.Clock = systemClock{}
	}
	s := &Scheduler{
		config: config, opened: config.Clock.Now(), alerted: make(chan struct{}, 1),
		stale: true, own: map[slot]bool{}, ended: map[State]int{}, changed: make(chan struct{}), stopAlarm: func() bool { return false },
	}
	s.life, s.stop = context.WithCancel(access.With(context.Background(), access.Admin))
	if err := s.update(func() error { return nil }); err != nil {
		s.Close()
		return nil, err
	}
	if !config.Hold {
		s.workers.Go(s.sendAlerts)
	}
	return s, nil
}

// Close starts nothing more. Instances whose jobs are still running are settled by the next Open.
func (s *Scheduler) Close() {
	s.mu.Lock()
	s.stop()
	s.stopAlarm()
	s.mu.Unlock()
	s.workers.Wait()
}

// update makes a change, and returns once it and all that follows from it at once are stored.
// change may refuse only before it has altered anything.
func (s *Scheduler) update(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return errClosed
	}
	defer s.announce()
	if s.stale {
		if err := s.load(); err != nil {
			return err
		}
	}
	if err := s.planDueDays(); err != nil {
		return err
	}
	refusal := change()
	if err := s.planDueDays(); err != nil {
		return err
	}
	s.advance()
	return errors.Join(refusal, s.flush())
}

func (s *Scheduler) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
	s.stopAlarm()
	sleep := faultPause
	if !s.stale {
		sleep = s.timeToNextEvent()
	}
	s.stopAlarm = s.config.Clock.AfterFunc(sleep, func() { s.react(func() {}) })
}

// react is update for an event that nobody waits on. Those that come during one commit share the next.
func (s *Scheduler) react(change func()) {
	s.eventsMu.Lock()
	s.events = append(s.events, change)
	s.eventsMu.Unlock()
	err := s.update(func() error {
		s.eventsMu.Lock()
		events := s.events
		s.events = nil
		s.eventsMu.Unlock()
		for _, event := range events {
			event()
		}
		return nil
	})
	if err != nil && !errors.Is(err, errClosed) {
		slog.Error("the scheduler cannot store its state, and will try again", "error", err)
	}
}

// view reads memory.
func (s *Scheduler) view(ctx context.Context, look func() error) error {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return look()
}

func (s *Scheduler) timeToNextEvent() time.Duration {
	now := s.config.Clock.Now()
	next := now.Add(longestSleep)
	consider := func(t time.Time) {
		if t.Before(next) {
			next = t
		}
	}
	for _, q := range []*queue{&s.timed, &s.deadlines} {
		if len(q.entries) > 0 {
			consider(q.entries[0].at)
		}
	}
	for _, w := range s.workflows {
		if w.deployed != nil {
			consider((s.counters.PlannedThrough + 1).At(0, w.zone))
		}
	}
	return next.Sub(now)
}

func (s *Scheduler) load() error {
	s.memory = memory{workflows: map[string]*record{}, homes: map[int]string{}, runs: map[int]*run{}, queues: newQueues()}
	s.relink()
	if stored, err := get[counters](s.config.Store, countersKey); err == nil {
		s.counters = *stored
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err := scan(s.config.Store, under(workflowPrefix), s.loadWorkflow); err != nil {
		return err
	}
	s.relink()
	unfinished, err := s.readUnfinished()
	if err != nil {
		return err
	}
	admitted := make([]*live, len(unfinished))
	for n, i := range unfinished {
		admitted[n] = s.wrap(i)
		s.live[i.Slot] = admitted[n]
	}
	for _, l := range admitted {
		s.admit(l)
	}
	for _, l := range admitted {
		if l.State == Running && s.mayRun(l) {
			s.move(l, working)
			s.watch(l.Instance)
		} else if l.run != nil && !l.run.Planned {
			s.end(l, Failed, "the server stopped while the run was being created; start it again")
		}
	}
	s.dropUndeployed()
	s.stale = false
	return s.flush()
}

func (s *Scheduler) loadWorkflow(w *record) (err error) {
	s.workflows[w.Name] = w
	for _, id := range w.NodeIDs {
		s.homes[id] = w.Name
	}
	if w.Production.Version == 0 {
		return nil
	}
	if w.deployed, err = s.definition(w.Name, w.Production.Version); err != nil {
		return err
	}
	w.zone, err = s.zoneOf(w.deployed)
	return err
}

func (s *Scheduler) readUnfinished() (unfinished []*Instance, err error) {
	err = s.config.Store.View(func(r store.Reader) error {
		return r.Scan(store.Range{Prefix: []byte(unfinishedPrefix), KeysOnly: true}, func(key, _ []byte) error {
			var id slot
			if err := id.UnmarshalText(key[len(unfinishedPrefix):]); err != nil {
				return err
			}
			i, err := read[Instance](r, instanceKey(s.homes[id.node], id))
			unfinished = append(unfinished, i)
			return err
		})
	})
	return unfinished, err
}

func (s *Scheduler) zoneOf(w *definition.Workflow) (*time.Location, error) {
	if w.TimeZone == "" {
		return s.config.Zone, nil
	}
	return time.LoadLocation(w.TimeZone)
}

// inProduction returns the deployed workflows, by name, but for one.
func (s *Scheduler) inProduction(except string) (deployed []*definition.Workflow) {
	for _, name := range slices.Sorted(maps.Keys(s.workflows)) {
		if w := s.workflows[name]; w.deployed != nil && name != except {
			deployed = append(deployed, w.deployed)
		}
	}
	return deployed
}

func (s *Scheduler) relink() {
	deployed := s.inProduction("")
	s.graph, s.nodes = definition.Link(deployed...), map[int]*definition.Vertex{}
	for _, w := range deployed {
		for _, v := range s.graph.Nodes(w.Name) {
			s.nodes[v.ID] = v
		}
	}
}

func (s *Scheduler) saveCounters() { s.journal.put(countersKey, s.counters) }
