package graph

import (
	"context"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
)

type (
	projectResolver         struct{ *Services }
	tableResolver           struct{ *Services }
	tableConnectionResolver struct{ *Services }
	schemaVersionResolver   struct{ *Services }
)

func (r resolver) Project() generated.ProjectResolver             { return projectResolver(r) }
func (r resolver) Table() generated.TableResolver                 { return tableResolver(r) }
func (r resolver) SchemaVersion() generated.SchemaVersionResolver { return schemaVersionResolver(r) }
func (r resolver) TableConnection() generated.TableConnectionResolver {
	return tableConnectionResolver(r)
}

// readMetadata calls read on what the caller sees of the present state. The project may be empty, for all of that.
func readMetadata[T any](ctx context.Context, s *Services, project string, read func(store.Reader) (T, error)) (value T, err error) {
	sight, err := access.CheckListing(ctx, project)
	if err != nil {
		return value, err
	}
	snapshot := s.Store.Snapshot()
	defer snapshot.Close()
	return read(catalog.Within(sight, snapshot))
}

// hides reports whether t is a table that the caller knows only by name, from a task that they see.
// Its fields are then empty, since an error in one would void the whole graph.
func (s *Services) hides(ctx context.Context, t *catalog.Table) bool {
	return s.Lineage.CheckTable(ctx, t.Name) != nil
}

func (r queryResolver) Table(ctx context.Context, name string) (*catalog.Table, error) {
	if err := r.Services.Lineage.CheckTable(ctx, catalog.FullName("", strings.TrimSpace(name))); err != nil {
		return nil, err
	}
	return readMetadata(ctx, r.Services, "", func(now store.Reader) (*catalog.Table, error) {
		return catalog.Lookup(now, name)
	})
}

func (r queryResolver) Tables(ctx context.Context, project, prefix *string, includeDropped *bool, first *int, after *string) (*model.TableConnection, error) {
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	page := &model.TableConnection{Filter: catalog.Filter{Project: orZero(project), Prefix: orZero(prefix), Dropped: orZero(includeDropped)}}
	return readMetadata(ctx, r.Services, page.Filter.Project, func(now store.Reader) (_ *model.TableConnection, err error) {
		page.Nodes, page.PageInfo.HasNextPage, err = catalog.List(now, page.Filter, orZero(after), limit)
		if n := len(page.Nodes); n > 0 {
			page.PageInfo.EndCursor = &page.Nodes[n-1].Name
		}
		return page, err
	})
}

func (r tableConnectionResolver) TotalCount(ctx context.Context, page *model.TableConnection) (int, error) {
	return readMetadata(ctx, r.Services, page.Filter.Project, func(now store.Reader) (int, error) {
		return catalog.Count(now, page.Filter)
	})
}

func (r queryResolver) Projects(ctx context.Context) ([]*catalog.Project, error) {
	return readMetadata(ctx, r.Services, "", catalog.Projects)
}

func (r queryResolver) Functions(ctx context.Context, project *string) ([]*catalog.Function, error) {
	name := strings.ToLower(orZero(project))
	return readMetadata(ctx, r.Services, name, func(now store.Reader) ([]*catalog.Function, error) {
		return catalog.Functions(now, name)
	})
}

func (r mutationResolver) CreateProject(ctx context.Context, name string) (project *catalog.Project, err error) {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return nil, err
	}
	audit.About(ctx, name, "")
	err = r.Store.Commit(ctx, func(tx *store.Tx) (err error) {
		project, err = r.Catalog.CreateProject(tx, name, access.From(ctx).Name)
		return err
	})
	return project, err
}

func (projectResolver) Owner(_ context.Context, p *catalog.Project) (*string, error) {
	return orNull(p.Owner), nil
}

func (tableResolver) Project(_ context.Context, t *catalog.Table) (*string, error) {
	return orNull(t.Project()), nil
}

func (tableResolver) RenamedTo(_ context.Context, t *catalog.Table) (*string, error) {
	return orNull(t.RenamedTo), nil
}

func (tableResolver) Comment(_ context.Context, t *catalog.Table) (*string, error) {
	return orNull(t.Comment), nil
}

func (tableResolver) Owner(_ context.Context, t *catalog.Table) (*string, error) {
	return orNull(t.Owner), nil
}

func (tableResolver) Lifecycle(_ context.Context, t *catalog.Table) (*int, error) {
	return orNull(t.Lifecycle), nil
}

func (tableResolver) ViewText(_ context.Context, t *catalog.Table) (*string, error) {
	return orNull(t.ViewText), nil
}

func (tableResolver) Ddl(_ context.Context, t *catalog.Table) (*string, error) {
	return orNull(t.DDL()), nil
}

func (tableResolver) RowCount(_ context.Context, t *catalog.Table) (*int64, error) {
	return knownSize(t, t.Rows), nil
}

func (tableResolver) Bytes(_ context.Context, t *catalog.Table) (*int64, error) {
	return knownSize(t, t.Bytes), nil
}

// knownSize tells the zero of an empty table from that of one whose rows are not here.
func knownSize(t *catalog.Table, size int64) *int64 {
	if t.Storage == 0 {
		return orNull(size)
	}
	return &size
}

func (tableResolver) Columns(_ context.Context, t *catalog.Table) ([]*model.Column, error) {
	return columnModels(t.Columns, t.PartitionKeys), nil
}

func (schemaVersionResolver) Columns(_ context.Context, s *catalog.Schema) ([]*model.Column, error) {
	return columnModels(s.Columns, s.PartitionKeys), nil
}

func columnModels(data, partitionKeys []catalog.Column) (columns []*model.Column) {
	for i, c := range slices.Concat(data, partitionKeys) {
		columns = append(columns,
			&model.Column{Name: c.Name, Type: c.Type, Comment: orNull(c.Comment), Nullable: !c.NotNull, IsPartition: i >= len(data)})
	}
	return columns
}

func (r tableResolver) SchemaHistory(ctx context.Context, t *catalog.Table) ([]*catalog.Schema, error) {
	if r.hides(ctx, t) {
		return nil, nil
	}
	return readMetadata(ctx, r.Services, t.Project(), func(now store.Reader) ([]*catalog.Schema, error) {
		return catalog.SchemaHistory(now, t)
	})
}

func (r tableResolver) Partitions(ctx context.Context, t *catalog.Table, first *int, after *string) (*model.PartitionConnection, error) {
	limit, err := pageSize(first)
	if err != nil || r.hides(ctx, t) {
		return &model.PartitionConnection{PageInfo: &model.PageInfo{}}, err
	}
	return readMetadata(ctx, r.Services, t.Project(), func(now store.Reader) (*model.PartitionConnection, error) {
		partitions, more, err := catalog.ListPartitions(now, t, orZero(after), limit)
		page := &model.PartitionConnection{TotalCount: t.PartitionCount, PageInfo: &model.PageInfo{HasNextPage: more}}
		for _, p := range partitions {
			name := t.PartitionName(p.Values)
			page.PageInfo.EndCursor = &name
			page.Nodes = append(page.Nodes, &model.Partition{
				Name: name, Version: int64(p.Version), RowCount: p.Rows(), Bytes: p.Bytes(), FileCount: len(p.Files),
				CreateTime: p.Created, ModifyTime: p.Modified,
			})
		}
		return page, err
	})
}
