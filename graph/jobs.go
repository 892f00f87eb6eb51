package graph

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"headwater/engine"
	"headwater/engine/job"
	"headwater/graph/generated"
	"headwater/graph/model"
)

const (
	maxWaitSeconds = 3600
	// updateInterval keeps a job that logs fast from flooding its subscribers.
	updateInterval = 50 * time.Millisecond
)

type (
	jobResolver           struct{ *Services }
	jobConnectionResolver struct{ *Services }
)

func (r resolver) Job() generated.JobResolver                     { return jobResolver(r) }
func (r resolver) JobConnection() generated.JobConnectionResolver { return jobConnectionResolver(r) }

func (r mutationResolver) SubmitJob(ctx context.Context, input model.JobInput) (*job.Job, error) {
	spec := job.Spec{
		Kind: orZero(input.Kind), Code: input.Code, Project: orZero(input.Project), Engine: orZero(input.Engine),
		Timeout:    time.Duration(orZero(input.TimeoutSeconds)) * time.Second,
		Parameters: map[string]string{}, Arguments: input.Arguments,
	}
	for _, parameter := range input.Parameters {
		spec.Parameters[parameter.Key] = parameter.Value
	}
	j, err := r.Engine.Submit(ctx, spec, orZero(input.IdempotencyKey))
	return &j, err
}

func (r mutationResolver) CancelJob(ctx context.Context, id string) (*job.Job, error) {
	j, err := r.Engine.Cancel(ctx, id)
	return &j, err
}

func (r queryResolver) Job(ctx context.Context, id string, waitSeconds *int) (*job.Job, error) {
	ctx, stop := context.WithTimeout(ctx, time.Duration(min(orZero(waitSeconds), maxWaitSeconds))*time.Second)
	defer stop()
	j, err := r.Engine.Wait(ctx, id)
	if errors.Is(err, engine.ErrNoSuchJob) {
		return nil, nil
	}
	return &j, err
}

func (r queryResolver) Jobs(ctx context.Context, filter *model.JobFilter, first *int, after *string) (*model.JobConnection, error) {
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	f := orZero(filter)
	page := &model.JobConnection{Filter: engine.Filter{Status: orZero(f.Status), Project: orZero(f.Project), Text: orZero(f.Text)}}
	page.Nodes, page.More, err = r.Engine.List(ctx, page.Filter, orZero(after), limit)
	return page, err
}

func (r jobConnectionResolver) TotalCount(ctx context.Context, page *model.JobConnection) (int, error) {
	return r.Engine.Count(ctx, page.Filter)
}

func (jobConnectionResolver) PageInfo(_ context.Context, page *model.JobConnection) (*model.PageInfo, error) {
	info := &model.PageInfo{HasNextPage: page.More}
	if n := len(page.Nodes); n > 0 {
		info.EndCursor = &page.Nodes[n-1].ID
	}
	return info, nil
}

func (r subscriptionResolver) JobUpdated(ctx context.Context, id string) (<-chan *job.Job, error) {
	return r.Engine.Follow(ctx, id, updateInterval)
}

func (jobResolver) Owner(_ context.Context, j *job.Job) (string, error) { return j.Owner.Name, nil }

func (r jobResolver) Code(_ context.Context, j *job.Job) (string, error) {
	spec, err := r.Engine.Spec(j)
	return spec.Code, err
}

func (r jobResolver) Parameters(_ context.Context, j *job.Job) ([]*model.KeyValue, error) {
	spec, err := r.Engine.Spec(j)
	return keyValues(spec.Parameters), err
}

func keyValues(values map[string]string) (pairs []*model.KeyValue) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, &model.KeyValue{Key: key, Value: values[key]})
	}
	return pairs
}

func (jobResolver) Error(_ context.Context, j *job.Job) (*string, error) {
	if cause := j.Err(); cause != nil {
		return new(cause.Error()), nil
	}
	return nil, nil
}

func (r jobResolver) Log(ctx context.Context, j *job.Job) (string, error) {
	return r.Engine.Log(ctx, j)
}
