package graph

import (
	"context"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/doctor"
	"headwater/engine/resource"
	"headwater/engine/udf"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/access"
	"headwater/internal/store"
)

type (
	functionResolver struct{ *Services }
	resourceResolver struct{ *Services }
	taskResolver     struct{ *Services }
)

func (r resolver) Function() generated.FunctionResolver { return functionResolver(r) }
func (r resolver) Resource() generated.ResourceResolver { return resourceResolver(r) }
func (r resolver) Task() generated.TaskResolver         { return taskResolver(r) }

func (r queryResolver) Function(ctx context.Context, name string) (*catalog.Function, error) {
	snapshot := r.Store.Snapshot()
	defer snapshot.Close()
	return resource.FindFunction(ctx, snapshot, name)
}

func (r queryResolver) Resources(ctx context.Context, project *string) ([]*catalog.Resource, error) {
	name := strings.ToLower(orZero(project))
	return readMetadata(ctx, r.Services, name, func(now store.Reader) ([]*catalog.Resource, error) {
		return catalog.Resources(now, name)
	})
}

func (r queryResolver) Resource(ctx context.Context, name string, project *string) (*catalog.Resource, error) {
	snapshot := r.Store.Snapshot()
	defer snapshot.Close()
	return resource.Find(ctx, snapshot, orZero(project), name)
}

func (r queryResolver) Runtimes(ctx context.Context) ([]*udf.Check, error) {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return nil, err
	}
	return r.Workers.Doctor(ctx), nil
}

func (r queryResolver) CheckStorage(ctx context.Context) ([]*doctor.Check, error) {
	return r.Doctor.Examine(ctx)
}

func (r mutationResolver) AddResource(ctx context.Context, input model.ResourceInput) (added *catalog.Resource, err error) {
	definition := resource.Definition{
		Project: orZero(input.Project), Name: input.Name, Kind: orZero(input.Kind), Digest: orZero(input.Digest),
		Table: orZero(input.Table), Partition: orZero(input.Partition), Description: orZero(input.Description), Replace: orZero(input.Replace),
	}
	err = r.Store.Commit(ctx, func(tx *store.Tx) (err error) {
		added, err = r.Resources.Save(ctx, tx, definition)
		return err
	})
	return added, err
}

func (r mutationResolver) DropResource(ctx context.Context, name string, project *string) (bool, error) {
	return true, r.Store.Commit(ctx, func(tx *store.Tx) error { return r.Resources.Drop(ctx, tx, orZero(project), name) })
}

func (r mutationResolver) CreateFunction(ctx context.Context, input resource.Function) (f *catalog.Function, err error) {
	err = r.Store.Commit(ctx, func(tx *store.Tx) (err error) {
		f, err = r.Resources.SaveFunction(ctx, tx, input)
		return err
	})
	return f, err
}

func (r mutationResolver) AnnotateFunction(ctx context.Context, name string, notes resource.Notes) (f *catalog.Function, err error) {
	err = r.Store.Commit(ctx, func(tx *store.Tx) (err error) {
		f, err = r.Resources.AnnotateFunction(ctx, tx, name, &notes)
		return err
	})
	return f, err
}

func (r mutationResolver) DropFunction(ctx context.Context, name string) (bool, error) {
	return true, r.Store.Commit(ctx, func(tx *store.Tx) error { return r.Resources.DropFunction(ctx, tx, name) })
}

func (functionResolver) ClassName(_ context.Context, f *catalog.Function) (*string, error) {
	return orNull(f.Class), nil
}

func (r functionResolver) Feeds(ctx context.Context, f *catalog.Function) ([]*catalog.Feed, error) {
	return r.feeds(ctx, f.Project(), f.Feeds)
}

func (s *Services) feeds(ctx context.Context, project string, read func(store.Reader) ([]*catalog.Feed, error)) ([]*catalog.Feed, error) {
	feeds, err := readMetadata(ctx, s, project, read)
	return slices.DeleteFunc(feeds, func(feed *catalog.Feed) bool { return s.Lineage.CheckTable(ctx, feed.Table) != nil }), err
}

func (resourceResolver) Digest(_ context.Context, of *catalog.Resource) (*string, error) {
	return orNull(of.Digest), nil
}

func (resourceResolver) Table(_ context.Context, of *catalog.Resource) (*string, error) {
	return orNull(of.Table), nil
}

func (resourceResolver) Partition(_ context.Context, of *catalog.Resource) (*string, error) {
	return orNull(of.Partition), nil
}

func (r resourceResolver) Functions(ctx context.Context, of *catalog.Resource) ([]*catalog.Function, error) {
	return readMetadata(ctx, r.Services, of.Project, of.Functions)
}

func (r resourceResolver) Feeds(ctx context.Context, of *catalog.Resource) ([]*catalog.Feed, error) {
	return r.feeds(ctx, of.Project, of.Feeds)
}

func (r taskResolver) Functions(ctx context.Context, task *model.Task) ([]string, error) {
	use, err := r.codeUse(ctx, task)
	return orZero(use).Functions, err
}

func (r taskResolver) Resources(ctx context.Context, task *model.Task) ([]*catalog.ResourceVersion, error) {
	use, err := r.codeUse(ctx, task)
	return orZero(use).Resources, err
}

func (r taskResolver) codeUse(ctx context.Context, task *model.Task) (*catalog.CodeUse, error) {
	if task.Project == hiddenProject {
		return nil, nil
	}
	return readMetadata(ctx, r.Services, task.Project, func(now store.Reader) (*catalog.CodeUse, error) {
		return catalog.GetCodeUse(now, task.InstID)
	})
}
