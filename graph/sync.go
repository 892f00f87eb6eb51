package graph

import (
	"context"

	"headwater/engine/datasource"
	"headwater/engine/datasync"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/workflow"
)

type dataSourceResolver struct{ *Services }

func (r resolver) DataSource() generated.DataSourceResolver { return dataSourceResolver(r) }

func (dataSourceResolver) Environment(_ context.Context, source *datasource.Source) (workflow.Environment, error) {
	return workflow.Environment(source.Environment), nil
}

func (r queryResolver) DataSources(ctx context.Context) ([]*datasource.Source, error) {
	return r.Sources.List(ctx)
}

func (r mutationResolver) SetDataSource(ctx context.Context, input model.DataSourceInput) (*datasource.Source, error) {
	return r.Sources.Put(ctx, datasource.Source{
		Name: input.Name, Environment: datasource.Environment(input.Environment), Kind: input.Kind, Address: input.Address,
		Database: orZero(input.Database), Bucket: orZero(input.Bucket), Region: orZero(input.Region), User: orZero(input.User), TLS: orZero(input.TLS),
		Projects: input.Projects,
	}, input.Secret)
}

func (r mutationResolver) RemoveDataSource(ctx context.Context, name string, environment workflow.Environment) (bool, error) {
	return true, r.Sources.Remove(ctx, name, datasource.Environment(environment))
}

func (r mutationResolver) TestDataSource(ctx context.Context, name string, environment workflow.Environment) (bool, error) {
	return true, r.Syncs.Test(ctx, name, datasource.Environment(environment))
}

func (r queryResolver) LogCheckpoint(ctx context.Context, table, source string) (*datasync.Checkpoint, error) {
	return r.Syncs.Checkpoint(ctx, table, source)
}

func (r mutationResolver) DeliverLogLines(ctx context.Context, input datasync.Delivery) (*datasync.Checkpoint, error) {
	return r.Syncs.Deliver(ctx, input)
}
