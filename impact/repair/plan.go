// Package repair finds the reruns that make stale partitions fresh, and runs those that can do no harm.
package repair

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"headwater/engine/job"
	"headwater/impact/provenance"
	"headwater/internal/access"
	"headwater/tasks_history"
)

// Action is how a step is carried out. The values are GraphQL's.
type Action string

// The actions.
const (
	// Instance reruns the workflow instance that wrote the partitions, with the code that is deployed now.
	Instance Action = "INSTANCE"
	// Statement runs the recorded statement again.
	Statement Action = "STATEMENT"
	// Script runs a whole job again, since its statement cannot run without those before it.
	Script Action = "SCRIPT"
	// Manual is left to a person.
	Manual Action = "MANUAL"
)

// Step is one rerun.
type Step struct {
	// Number counts from 1, in the order of running.
	Number     int
	Action     Action
	Partitions []*provenance.Stale
	// Task is the last of those that wrote the partitions.
	Task *tasks_history.Task
	// Instance is empty unless a workflow ran the task.
	Instance string
	// After has the numbers of the steps that mend this one's inputs.
	After []int
	// Obstacle says why a Manual step is not run.
	Obstacle string

	State State
	// JobID is that of the rerun, and Message says why it failed or was skipped.
	JobID, Message string

	tasks []*tasks_history.Task
	spec  job.Spec
	needs []*Step
}

// Code is what a Statement or a Script submits, and otherwise empty.
func (s *Step) Code() string {
	if s.Action == Statement || s.Action == Script {
		return s.spec.Code
	}
	return ""
}

func (s *Step) leave(obstacle string) { s.Action, s.Obstacle = Manual, obstacle }

// A planner turns stale partitions into steps.
type planner struct {
	*Repairer
	ctx    context.Context
	survey *provenance.Survey
	stale  map[provenance.Ref]bool
	known  map[string]provenance.Dependence
	// computes allows checks that run a query. They mean something only once the steps before have run.
	computes bool
}

func (r *Repairer) newPlanner(ctx context.Context, survey *provenance.Survey, stale []*provenance.Stale) *planner {
	p := &planner{Repairer: r, ctx: ctx, survey: survey, stale: map[provenance.Ref]bool{}, known: map[string]provenance.Dependence{}}
	for _, partition := range stale {
		p.stale[partition.Ref] = true
	}
	return p
}

func (p *planner) dependence(task *tasks_history.Task) provenance.Dependence {
	d, ok := p.known[task.InstID]
	if !ok {
		d = p.survey.Dependence(task.InstID)
		p.known[task.InstID] = d
	}
	return d
}

// Plan returns the steps that mend the stale partitions of a scope and those that they are made from, in order.
func (r *Repairer) Plan(ctx context.Context, scope provenance.Scope) (steps []*Step, err error) {
	if scope.Sight, err = access.CheckListing(ctx, scope.Project); err != nil {
		return nil, err
	}
	err = r.Provenance.Survey(ctx, func(survey *provenance.Survey) error {
		if err := survey.Check(scope); err != nil {
			return err
		}
		stale := survey.Stale()
		p := r.newPlanner(ctx, survey, stale)
		if steps, err = p.steps(scope.Seen(stale)); err != nil {
			return err
		}
		p.leaveHiddenInputs(steps, scope.Sight)
		p.connect(steps)
		steps = inOrder(needed(steps, scope))
		return nil
	})
	return steps, err
}

func byTime(a, b *tasks_history.Task) int {
	return cmp.Or(a.EndTime.Compare(b.EndTime), cmp.Compare(a.InstID, b.InstID))
}

// steps gives each task that wrote a stale partition a step, which it may share with others of its job.
func (p *planner) steps(stale []*provenance.Stale) (steps []*Step, err error) {
	byTask := map[string]*Step{}
	for _, partition := range stale {
		for _, cause := range partition.Causes {
			step := byTask[cause.Reader.InstID]
			if step == nil {
				step = &Step{Task: cause.Reader, tasks: []*tasks_history.Task{cause.Reader}, State: Waiting}
				byTask[cause.Reader.InstID] = step
			}
			if n := len(step.Partitions); n == 0 || step.Partitions[n-1] != partition {
				step.Partitions = append(step.Partitions, partition)
			}
		}
	}
	byJob := map[string][]*Step{}
	for _, step := range slices.SortedFunc(maps.Values(byTask), func(a, b *Step) int { return byTime(a.Task, b.Task) }) {
		key := cmp.Or(step.Task.JobID, "task "+step.Task.InstID)
		byJob[key] = append(byJob[key], step)
	}
	for _, singles := range byJob {
		chosen, err := p.choose(singles)
		if err != nil {
			return nil, err
		}
		steps = append(steps, chosen...)
	}
	return steps, context.Cause(p.ctx)
}

func merged(singles []*Step) *Step {
	whole := &Step{Task: singles[len(singles)-1].Task, State: Waiting}
	for _, step := range singles {
		whole.tasks, whole.Partitions = append(whole.tasks, step.Task), append(whole.Partitions, step.Partitions...)
	}
	slices.SortFunc(whole.Partitions, func(a, b *provenance.Stale) int { return a.Compare(b.Ref) })
	whole.Partitions = slices.Compact(whole.Partitions)
	return whole
}

// instanceOf returns nothing unless a workflow ran the task here.
func instanceOf(task *tasks_history.Task) string {
	if task != nil && task.RanHere() {
		for _, field := range task.Extra {
			if field.Name == job.InstanceField {
				return field.Value
			}
		}
	}
	return ""
}

// choose decides how to rerun the stale tasks of one job.
func (p *planner) choose(singles []*Step) ([]*Step, error) {
	first := singles[0].Task
	if !access.SightOf(p.ctx).Sees(first.Project) {
		whole := merged(singles)
		whole.leave("the task ran in a project where you have no role")
		return []*Step{whole}, nil
	}
	if !first.RanHere() {
		singles[0].leave("the task ran elsewhere, and is known here only from history")
		return singles, nil
	}
	if instance := instanceOf(first); instance != "" {
		whole := merged(singles)
		whole.Instance = instance
		return []*Step{whole}, p.asInstance(whole)
	}
	needsScript := false
	for _, step := range singles {
		alone := p.asStatement(step)
		needsScript = needsScript || !alone || len(p.dependence(step.Task).Scratch) > 0
	}
	if needsScript {
		whole := merged(singles)
		if err := p.asScript(whole); err != nil || whole.Action != Manual {
			return []*Step{whole}, err
		}
		for _, step := range singles {
			if step.Action == Manual {
				step.Obstacle += "; its whole job cannot run again either, since " + whole.Obstacle
			}
		}
	}
	return singles, nil
}

// leaveHiddenInputs holds back the steps that would wait for one which the caller cannot see.
func (p *planner) leaveHiddenInputs(steps []*Step, sight access.Sight) {
	for _, step := range steps {
		for _, partition := range step.Partitions {
			for _, cause := range partition.Causes {
				if step.Action != Manual && p.stale[cause.Input] && !sight.Sees(tasks_history.ProjectOf(cause.Input.Table)) {
					step.leave(fmt.Sprintf("its input %s is stale, in a project where you have no role", cause.Input))
				}
			}
		}
	}
}

// connect has each step wait for those that mend its inputs.
func (p *planner) connect(steps []*Step) {
	mending := map[provenance.Ref][]*Step{}
	for _, step := range steps {
		for _, partition := range step.Partitions {
			mending[partition.Ref] = append(mending[partition.Ref], step)
		}
	}
	for _, step := range steps {
		needs := map[*Step]bool{}
		add := func(input provenance.Ref) {
			for _, other := range mending[input] {
				needs[other] = true
			}
		}
		// A table without partitions bears only on the newest of a consumer, so only the causes can say.
		for _, partition := range step.Partitions {
			for _, cause := range partition.Causes {
				if slices.Contains(step.tasks, cause.Reader) {
					add(cause.Input)
				}
			}
		}
		for _, task := range step.tasks {
			for _, input := range p.dependence(task).Inputs {
				if input.Partition != "" {
					add(input.Ref)
				}
			}
		}
		delete(needs, step)
		step.needs = slices.SortedFunc(maps.Keys(needs), func(a, b *Step) int { return byTime(a.Task, b.Task) })
	}
}

// needed returns the steps of a scope and all that they wait for.
func needed(steps []*Step, scope provenance.Scope) (kept []*Step) {
	seen := map[*Step]bool{}
	for _, step := range steps {
		if slices.ContainsFunc(step.Partitions, func(p *provenance.Stale) bool { return scope.Holds(p.Table) }) {
			seen[step], kept = true, append(kept, step)
		}
	}
	for i := 0; i < len(kept); i++ {
		for _, need := range kept[i].needs {
			if !seen[need] {
				seen[need], kept = true, append(kept, need)
			}
		}
	}
	return kept
}

// inOrder puts each step after those that it waits for, and otherwise in the order in which the tasks ran.
func inOrder(steps []*Step) (ordered []*Step) {
	slices.SortFunc(steps, func(a, b *Step) int { return byTime(a.Task, b.Task) })
	entered := map[*Step]bool{}
	var visit func(*Step)
	visit = func(step *Step) {
		entered[step] = true
		for _, need := range step.needs {
			if !entered[need] {
				visit(need)
			}
			switch {
			case step.Action == Manual:
			case need.Number == 0:
				step.leave(fmt.Sprintf("it is on a cycle with %s, so each rerun would make the other stale again", need.Partitions[0].Ref))
			case need.Action == Manual:
				step.leave(fmt.Sprintf("it must wait for step %d", need.Number))
			}
			if need.Number != 0 {
				step.After = append(step.After, need.Number)
			}
		}
		slices.Sort(step.After)
		ordered = append(ordered, step)
		if step.Number = len(ordered); step.Action == Manual {
			step.State = Skipped
		}
	}
	for _, step := range steps {
		if !entered[step] {
			visit(step)
		}
	}
	return ordered
}
