package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"headwater/engine"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/suggest"
	"headwater/tasks_history"
	"headwater/workflow/definition"
)

// project returns that of the version in production, or else of the latest. It decides who sees the workflow.
func (r *record) project() string {
	if r.deployed != nil {
		return r.deployed.Project
	}
	return r.Project
}

// record returns a workflow that the caller may see. One that they may not is as good as missing.
func (s *Scheduler) record(ctx context.Context, name string) (*record, error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	if w := s.workflows[name]; w != nil && s.sees(ctx, name) {
		audit.About(ctx, w.project(), "")
		return w, nil
	}
	return nil, notFound("workflow "+name, suggest.DidYouMean(name, slices.Values(s.inSight(ctx))))
}

func (s *Scheduler) sees(ctx context.Context, workflow string) bool {
	w := s.workflows[workflow]
	return w != nil && access.Check(ctx, access.ReadMetadata, w.project()) == nil
}

// inSight returns the names of the workflows that the caller may see, in order.
func (s *Scheduler) inSight(ctx context.Context) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.workflows)), func(name string) bool { return !s.sees(ctx, name) })
}

// mayChange says whether the caller may stop, rerun or otherwise steer an instance.
func (s *Scheduler) mayChange(ctx context.Context, l *live) error {
	project := s.workflows[l.Workflow].project()
	if v := s.vertex(l); v != nil && l.isTest() {
		project = Development.project(v.Workflow)
	}
	return access.Check(ctx, access.Operate, project)
}

// mayRunAll says whether the caller, as whom they would run, has the right to start all of a version's nodes.
func mayRunAll(ctx context.Context, w *definition.Workflow, project string) error {
	for _, n := range w.Nodes {
		if err := engine.CheckSubmit(ctx, n.Kind, project); err != nil {
			return fmt.Errorf("node %s: %w", n.Name, err)
		}
	}
	return nil
}

// mayDeploy says whether the caller may put a version in place of the one before.
func mayDeploy(ctx context.Context, d *Deployment) error {
	action := access.Operate
	if d.Environment == Production {
		action = access.Administer // even for a project that is named like another's development one
	}
	err := cmp.Or(access.Check(ctx, action, d.Project), mayRunAll(ctx, d.After, d.Project))
	if d.Before != nil {
		err = cmp.Or(err, access.Check(ctx, action, d.Environment.project(d.Before)))
	}
	if err != nil || d.Environment != Production {
		return err
	}
	if err := access.Check(ctx, access.RunCode, d.Project); err != nil && d.After.Webhook != "" {
		return fmt.Errorf("a webhook can reach any address: %w", err)
	}
	return mayProduceAll(ctx, d.After)
}

// mayProduceAll keeps a node from claiming another project's output, which would hold up that project's readers of it.
func mayProduceAll(ctx context.Context, w *definition.Workflow) error {
	for _, n := range w.Nodes {
		for _, output := range n.Outputs {
			project := cmp.Or(tasks_history.ProjectOf(output), w.Project)
			if err := access.Check(ctx, access.Write, project); err != nil {
				return fmt.Errorf("node %s has the output %s: %w", n.Name, output, err)
			}
		}
	}
	return nil
}

// visibleRun returns a backfill or test that reaches a workflow which the caller may see.
func (s *Scheduler) visibleRun(ctx context.Context, id int) (*run, error) {
	r, err := s.loadRun(id)
	if err == nil && !slices.ContainsFunc(r.Workflows, func(name string) bool { return s.sees(ctx, name) }) {
		return nil, notFound("run "+strconv.Itoa(id), "")
	}
	return r, err
}

// progressSeen leaves out the name of a workflow out of sight, from which a backfill has come down.
func (s *Scheduler) progressSeen(ctx context.Context, r *run) *Run {
	progress := r.progress()
	if !s.sees(ctx, r.Workflow) {
		progress.Workflow = definition.Hidden
	}
	return progress
}

func (s *Scheduler) visibleInstance(ctx context.Context, id string) (*Instance, error) {
	i, err := s.instance(id)
	if err = cmp.Or(access.CheckAny(ctx, access.ReadMetadata), err); err != nil {
		return nil, err
	}
	if _, err := s.record(ctx, i.Workflow); err != nil {
		return nil, notFound("instance "+id, "")
	}
	return i, nil
}

// MessageOf returns an instance's message. As with a job's error, all but its first line is for those who may read the job's log.
func (s *Scheduler) MessageOf(ctx context.Context, i *Instance) (string, error) {
	message, _, more := strings.Cut(i.Message, "\n")
	if !more {
		return message, nil
	}
	err := s.view(ctx, func() error {
		known, err := s.record(ctx, i.Workflow)
		if err == nil && access.Check(ctx, access.ReadRows, known.project()) == nil {
			message = i.Message
		}
		return err
	})
	return message, err
}
