package graph

import (
	"context"
	"time"

	"headwater/engine/job"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/workflow"
)

type instanceResolver struct{ *Services }

func (r resolver) Instance() generated.InstanceResolver { return instanceResolver(r) }

func (r queryResolver) Instance(ctx context.Context, id string, waitSeconds *int) (*workflow.Instance, error) {
	ctx, stop := context.WithTimeout(ctx, time.Duration(min(orZero(waitSeconds), maxWaitSeconds))*time.Second)
	defer stop()
	return r.Scheduler.WaitForInstance(ctx, id)
}

func (r queryResolver) Instances(ctx context.Context, f model.InstanceFilter, first *int, after *string) (*model.InstanceConnection, error) {
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	page := &model.InstanceConnection{PageInfo: &model.PageInfo{}}
	page.Nodes, page.PageInfo.HasNextPage, err = r.Scheduler.Instances(ctx, workflow.Filter{
		Workflow: orZero(f.Workflow), Node: orZero(f.Node), From: orZero(f.From), To: orZero(f.To), Run: orZero(f.Run), State: orZero(f.State),
	}, orZero(after), limit)
	if n := len(page.Nodes); n > 0 {
		page.PageInfo.EndCursor = new(page.Nodes[n-1].ID())
	}
	return page, err
}

func (r instanceResolver) Message(ctx context.Context, i *workflow.Instance) (string, error) {
	return r.Scheduler.MessageOf(ctx, i)
}

func (r instanceResolver) Jobs(ctx context.Context, i *workflow.Instance) (jobs []*job.Job, err error) {
	for _, id := range i.JobIDs {
		j, err := r.Engine.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, &j)
	}
	return jobs, nil
}

func (r instanceResolver) Descendants(ctx context.Context, i *workflow.Instance) ([]*workflow.Instance, error) {
	return r.Scheduler.Descendants(ctx, i)
}

func (r mutationResolver) StopInstance(ctx context.Context, id string) (*workflow.Instance, error) {
	return r.Scheduler.Stop(ctx, id)
}

func (r mutationResolver) RerunInstance(ctx context.Context, id string, descendants bool) (*workflow.Instance, error) {
	return r.Scheduler.Rerun(ctx, id, descendants)
}

func (r mutationResolver) MarkInstanceSuccessful(ctx context.Context, id string) (*workflow.Instance, error) {
	return r.Scheduler.MarkSuccessful(ctx, id)
}

func (r mutationResolver) FreezeInstance(ctx context.Context, id string, frozen bool) (*workflow.Instance, error) {
	return r.Scheduler.FreezeInstance(ctx, id, frozen)
}

func (r mutationResolver) RunWorkflow(ctx context.Context, name string, version *int, businessDate *string, nodes []string, descendants bool) (*workflow.Run, error) {
	return r.Scheduler.Test(ctx, workflow.Scope{Workflow: name, Nodes: nodes, Descendants: descendants}, orZero(version), orZero(businessDate))
}

func (r mutationResolver) BackfillWorkflow(ctx context.Context, in model.BackfillInput) (*workflow.Run, error) {
	return r.Scheduler.Backfill(ctx, workflow.BackfillRequest{
		Scope: workflow.Scope{Workflow: in.Workflow, Nodes: in.Nodes, Descendants: orZero(in.Descendants), Exclude: in.Exclude},
		From:  in.From, To: in.To, FromTime: orZero(in.FromTime), ToTime: orZero(in.ToTime),
		Parallel: orZero(in.Parallel), Descending: orZero(in.Descending), Immediately: orZero(in.Immediately),
	})
}

func (r mutationResolver) StopWorkflowRun(ctx context.Context, id int) (*workflow.Run, error) {
	return r.Scheduler.StopRun(ctx, id)
}

func (r queryResolver) WorkflowRun(ctx context.Context, id int, waitSeconds *int) (*workflow.Run, error) {
	ctx, stop := context.WithTimeout(ctx, time.Duration(min(orZero(waitSeconds), maxWaitSeconds))*time.Second)
	defer stop()
	return r.Scheduler.WaitForRun(ctx, id)
}

func (r subscriptionResolver) WorkflowRunUpdated(ctx context.Context, id int) (<-chan *workflow.Run, error) {
	return r.Scheduler.FollowRun(ctx, id)
}
