package doctor

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"headwater/catalog"
)

// catalog compares the totals of projects and tables with what they hold.
func (x *examination) catalog(ctx context.Context, c *Check) error {
	inProject, tables, partitions := map[string]int{}, 0, 0
	if err := catalog.Tables(x.ws, "", "", func(t *catalog.Table) error {
		if t.Dropped() {
			return nil
		}
		inProject[t.Project()]++
		if tables++; t.Storage == 0 {
			return ctx.Err()
		}
		x.tables[t.Name] = t
		found, err := x.partitions(t, c)
		partitions += found
		return err
	}); err != nil {
		return err
	}
	projects, err := catalog.Projects(x.ws)
	for _, p := range projects {
		if p.TableCount != inProject[p.Name] {
			c.fault("project %s counts %d tables, and has %d", p.Name, p.TableCount, inProject[p.Name])
		}
	}
	c.Summary = fmt.Sprintf("the totals of %d projects and %d tables against %d partitions", len(projects), tables, partitions)
	return err
}

func (x *examination) partitions(t *catalog.Table, c *Check) (count int, err error) {
	var rows, size int64
	err = catalog.Partitions(x.ws, t, catalog.PartitionRange{}, func(p *catalog.Partition) error {
		count, rows, size = count+1, rows+p.Rows(), size+p.Bytes()
		if p.Rows() > 0 {
			x.versions[p.Version] = strings.TrimSpace(t.Name + " " + t.PartitionName(p.Values))
		}
		return nil
	})
	if rows != t.Rows || size != t.Bytes || t.Partitioned() && count != t.PartitionCount {
		c.fault("table %s counts %d rows, %d bytes and %d partitions, and has %d, %d and %d", t.Name, t.Rows, t.Bytes, t.PartitionCount, rows, size, count)
	}
	return count, err
}

// files reads each data file that the catalog names.
func (x *examination) files(ctx context.Context, c *Check) error {
	var files, size int64
	for _, name := range slices.Sorted(maps.Keys(x.tables)) {
		seen := map[string]bool{}
		if err := catalog.Partitions(x.ws, x.tables[name], catalog.PartitionRange{}, func(p *catalog.Partition) error {
			for _, f := range p.Files {
				err := x.ws.CopyFile(ctx, f, io.Discard)
				if seen[f.Path] {
					err = fmt.Errorf("the catalog names %s twice", f.Path)
				}
				if err != nil {
					c.fault("%s: %v", strings.TrimSpace(name+" "+x.tables[name].PartitionName(p.Values)), err)
				}
				seen[f.Path], files, size = true, files+1, size+f.Bytes
			}
			return ctx.Err()
		}); err != nil {
			return err
		}
	}
	c.Summary = fmt.Sprintf("%d files of %s against their sizes, checksums and row counts", files, humanize.IBytes(uint64(size)))
	return nil
}
