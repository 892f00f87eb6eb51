package repair

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"headwater/engine"
	"headwater/engine/job"
	"headwater/impact/provenance"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/tasks_history"
	"headwater/workflow"
)

// State is where a step stands. The values are GraphQL's.
type State string

// The states.
const (
	Waiting   State = "WAITING"
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	// Skipped is a Manual step, one that is no longer needed, or one that follows a failure.
	Skipped State = "SKIPPED"
)

const (
	// maxRounds bounds the plans of one repair. A rerun with dynamic partitions can add a partition, and so call for another plan.
	maxRounds = 10
	// keptRepairs is how many repairs can be asked about. They are kept in memory, since a new plan needs none of them.
	keptRepairs = 20
)

// ErrNotFound is wrapped by the error for an unknown repair.
var ErrNotFound = errors.New("no such repair")

var errStopped = errors.New("the repair was stopped")

// Previewer says what a statement would do, without doing it.
type Previewer interface {
	provenance.Pruner
	WouldWrite(ctx context.Context, task *tasks_history.Task) (map[string][]string, error)
}

// Config holds a Repairer's parts.
type Config struct {
	Store      *store.Store
	Lineage    *lineage.Index
	Provenance *provenance.Index
	SQL        Previewer
	Engine     *engine.Engine
	Scheduler  *workflow.Scheduler
}

// Repairer plans repairs, and runs one at a time.
type Repairer struct {
	Config
	workers sync.WaitGroup

	// mu guards repairs, and all that changes in them.
	mu      sync.Mutex
	repairs []*Repair
}

// New returns a Repairer, which must be closed before its parts.
func New(config Config) *Repairer { return &Repairer{Config: config} }

// Repair is a plan that is being carried out, or was.
type Repair struct {
	ID string
	// Status is Failed if any step failed. Manual steps do not count.
	Status    job.Status
	Steps     []*Step
	StartTime time.Time
	// Error says why the repair could not go on.
	Error string

	owner access.Principal
	stop  context.CancelCauseFunc
	done  chan struct{}
}

// Close stops the repair that is running. Its present rerun is left to the engine.
func (r *Repairer) Close() {
	r.mu.Lock()
	for _, repair := range r.repairs {
		repair.stop(errStopped)
	}
	r.mu.Unlock()
	r.workers.Wait()
}

// Start plans afresh, and runs the steps one after another as the caller.
func (r *Repairer) Start(ctx context.Context, scope provenance.Scope) (*Repair, error) {
	// Each step needs its own right as it runs.
	if err := access.CheckAny(ctx, access.Write); err != nil {
		return nil, err
	}
	steps, err := r.Plan(ctx, scope)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(r.repairs); n > 0 && !r.repairs[n-1].Status.Ended() {
		return nil, fmt.Errorf("repair %s is still running; wait for it, or stop it", r.repairs[n-1].ID)
	}
	repair := &Repair{ID: strings.ToLower(rand.Text()[:10]), Status: job.Running, Steps: steps, StartTime: time.Now(), done: make(chan struct{})}
	repair.owner = access.From(ctx)
	ctx, repair.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	r.repairs = append(r.repairs[max(0, len(r.repairs)+1-keptRepairs):], repair)
	r.workers.Go(func() { r.finish(repair, r.run(ctx, repair, scope)) })
	return repair.copy(), nil
}

func (repair *Repair) copy() *Repair {
	copied := *repair
	copied.Steps = make([]*Step, len(repair.Steps))
	for i, step := range repair.Steps {
		copied.Steps[i] = new(*step)
	}
	return &copied
}

func (r *Repairer) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// find takes the latest repair for an empty id. A repair spans projects, so those who do not see all find only their own.
func (r *Repairer) find(ctx context.Context, id string) (*Repair, error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, repair := range slices.Backward(r.repairs) {
		if (id == "" || repair.ID == id) && (!access.SightOf(ctx).Limited() || access.Is(ctx, repair.owner)) {
			return repair, nil
		}
	}
	return nil, fmt.Errorf("%w: %.64s; the last %d since the server started are kept", ErrNotFound, id, keptRepairs)
}

// Wait returns a repair once it has ended, or as it stands when ctx ends. The empty id is the latest.
func (r *Repairer) Wait(ctx context.Context, id string) (seen *Repair, err error) {
	repair, err := r.find(ctx, id)
	if err != nil {
		return nil, err
	}
	select {
	case <-repair.done:
	case <-ctx.Done():
	}
	r.update(func() { seen = repair.copy() })
	return seen, nil
}

// Stop starts no further step of a repair. A rerun that has begun goes on as the job that it is.
func (r *Repairer) Stop(ctx context.Context, id string) (*Repair, error) {
	repair, err := r.find(ctx, id)
	if err == nil && !access.Is(ctx, repair.owner) {
		err = access.Check(ctx, access.Operate, "")
	}
	if err != nil {
		return nil, err
	}
	repair.stop(errStopped)
	return r.Wait(ctx, repair.ID)
}

func (r *Repairer) finish(repair *Repair, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer close(repair.done)
	defer repair.stop(nil)
	repair.Status = job.Succeeded
	for _, step := range repair.Steps {
		switch step.State {
		case Failed:
			repair.Status = job.Failed
		case Waiting:
			step.State, step.Message = Skipped, "the repair ended first"
		case Running:
			step.State, step.Message = Skipped, "the repair ended without waiting for this step"
		}
	}
	if errors.Is(err, errStopped) {
		repair.Status = job.Cancelled
	} else if err != nil {
		repair.Status, repair.Error = job.Failed, err.Error()
	}
}

func (r *Repairer) run(ctx context.Context, repair *Repair, scope provenance.Scope) error {
	steps, givenUp := repair.Steps, map[provenance.Ref]bool{}
	for round := 1; ; round++ {
		progressed := false
		for _, step := range steps {
			if step.State == Waiting {
				if err := r.runStep(ctx, step, givenUp); err != nil {
					return err
				}
			}
			progressed = progressed || step.State == Succeeded
			for _, p := range step.Partitions {
				givenUp[p.Ref] = givenUp[p.Ref] || step.State != Succeeded && step.Message != freshMessage
			}
		}
		if !progressed || round == maxRounds {
			return nil
		}
		more, err := r.Plan(ctx, scope)
		if err != nil {
			return err
		}
		steps = slices.DeleteFunc(more, func(step *Step) bool { return step.writesAny(givenUp) })
		r.update(func() { repair.extend(steps) })
	}
}

func (s *Step) writesAny(partitions map[provenance.Ref]bool) bool {
	return slices.ContainsFunc(s.Partitions, func(p *provenance.Stale) bool { return partitions[p.Ref] })
}

// extend numbers the steps of a later plan on from those before.
func (repair *Repair) extend(steps []*Step) {
	for _, step := range steps {
		repair.Steps = append(repair.Steps, step)
		step.Number, step.After = len(repair.Steps), nil
		for _, need := range step.needs {
			if slices.Contains(repair.Steps, need) {
				step.After = append(step.After, need.Number)
			}
		}
	}
}

const freshMessage = "its partitions are no longer stale"

// runStep returns an error only if the repair cannot go on.
func (r *Repairer) runStep(ctx context.Context, step *Step, givenUp map[provenance.Ref]bool) error {
	end := func(state State, message string) error {
		r.update(func() { step.State, step.Message = state, message })
		return nil
	}
	if at := slices.IndexFunc(step.needs, func(need *Step) bool { return need.writesAny(givenUp) }); at >= 0 {
		return end(Skipped, fmt.Sprintf("%s is still stale", step.needs[at].Partitions[0].Ref))
	}
	switch reason, err := r.recheck(ctx, step); {
	case err != nil:
		return err
	case reason != "":
		return end(Skipped, reason)
	}
	r.update(func() { step.State = Running })
	failure := r.rerun(ctx, step)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure != nil {
		return end(Failed, failure.Error())
	}
	return r.Provenance.Survey(ctx, func(survey *provenance.Survey) error {
		for _, p := range step.Partitions {
			if step.stillOwns(survey.Changed(p.Ref)) {
				return end(Failed, fmt.Sprintf("the rerun wrote no rows to %s, which keeps its old ones", p.Ref))
			}
		}
		return end(Succeeded, "")
	})
}

// stillOwns reports whether a partition is stale for a write of the step's own tasks.
func (s *Step) stillOwns(p *provenance.Stale) bool {
	return p != nil && slices.ContainsFunc(p.Causes, func(c provenance.Cause) bool {
		return slices.ContainsFunc(s.tasks, func(t *tasks_history.Task) bool { return t.InstID == c.Reader.InstID })
	})
}

// recheck judges a step again just before it runs, since the steps before it take time. It returns why not to run it.
func (r *Repairer) recheck(ctx context.Context, step *Step) (reason string, err error) {
	err = r.Provenance.Survey(ctx, func(survey *provenance.Survey) (err error) {
		if !slices.ContainsFunc(step.Partitions, func(p *provenance.Stale) bool { return step.stillOwns(survey.Changed(p.Ref)) }) {
			reason = freshMessage
			return nil
		}
		p, again := r.newPlanner(ctx, survey, step.Partitions), *step
		p.computes = true
		switch step.Action {
		case Instance:
			err = p.asInstance(&again)
		case Script:
			err = p.asScript(&again)
		default:
			p.asStatement(&again)
		}
		reason = again.Obstacle
		return err
	})
	return reason, err
}

func (r *Repairer) rerun(ctx context.Context, step *Step) error {
	if step.Action == Instance {
		i, err := r.Scheduler.Rerun(ctx, step.Instance, false)
		if err == nil {
			i, err = r.Scheduler.WaitForInstance(ctx, i.ID())
		}
		if err != nil {
			return err
		}
		if n := len(i.JobIDs); n > 0 {
			r.update(func() { step.JobID = i.JobIDs[n-1] })
		}
		if !i.Passed() {
			return errors.New(cmp.Or(i.Message, "the instance has not ended"))
		}
		return nil
	}
	j, err := r.Engine.Submit(ctx, step.spec, "")
	if err == nil {
		r.update(func() { step.JobID = j.ID })
		j, err = r.Engine.Wait(ctx, j.ID)
	}
	switch {
	case err != nil:
		return err
	case j.Err() != nil:
		return j.Err().FirstLine()
	case j.Status != job.Succeeded:
		return errors.New("the job has not ended")
	}
	return nil
}
