// Package doctor checks a warehouse's files, its catalog, its history and their indexes against each other, while jobs run.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"headwater/catalog"
	"headwater/discovery"
	"headwater/engine/resource"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/store"
)

const maxProblems = 100

// Check is what one part of an examination found.
type Check struct {
	Part, Summary string
	ProblemCount  int
	// Problems has the first of them.
	Problems []string
}

func (c *Check) fault(format string, args ...any) {
	if c.ProblemCount++; len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

// Doctor holds the parts that are examined.
type Doctor struct {
	Warehouse *warehouse.Warehouse
	Resources *resource.Library
	Finder    *discovery.Finder
}

// examination is of one snapshot.
type examination struct {
	*Doctor
	ws *warehouse.Workspace
	// tables has those with rows here, by name.
	tables map[string]*catalog.Table
	// versions has, for each commit whose rows are still there, one of the partitions that hold them.
	versions map[uint64]string
}

// Examine reads everything once. It changes nothing but the search index, which it brings up to date.
func (d *Doctor) Examine(ctx context.Context) (checks []*Check, err error) {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return nil, err
	}
	x := &examination{Doctor: d, ws: d.Warehouse.Begin(), tables: map[string]*catalog.Table{}, versions: map[uint64]string{}}
	defer x.ws.Close()
	for _, part := range []struct {
		name    string
		examine func(context.Context, *Check) error
	}{
		{"metadata", x.metadata},
		{"catalog", x.catalog},
		{"data files", x.files},
		{"resources", x.resources},
		{"lineage index", x.index},
		{"history", x.history},
		{"search index", x.search},
	} {
		check := &Check{Part: part.name}
		if err := part.examine(ctx, check); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			check.fault("%v", err)
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func (x *examination) metadata(ctx context.Context, c *Check) error {
	keys := 0
	err := x.ws.Scan(store.Range{}, func(_, _ []byte) error {
		keys++
		return ctx.Err()
	})
	c.Summary = fmt.Sprintf("format %d; %d records against their checksums", store.FormatVersion, keys)
	return cmp.Or(err, x.Warehouse.Store.Verify())
}

func (x *examination) resources(_ context.Context, c *Check) error {
	files, err := x.Resources.Stored(x.ws)
	for _, f := range files {
		if err := f.Copy(io.Discard); err != nil {
			c.fault("%v", err)
		}
	}
	c.Summary = fmt.Sprintf("%d files against their SHA-256", len(files))
	return err
}

func (x *examination) search(ctx context.Context, c *Check) error {
	documents, mended, err := x.Finder.Reconcile(ctx)
	c.Summary = fmt.Sprintf("%d documents against the catalog; %d brought up to date", documents, mended)
	if err != nil {
		return fmt.Errorf("%w; `headwater search --rebuild` makes it afresh", err)
	}
	return nil
}
