package duckdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"headwater/internal/failpoint"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
)

// Target says where the rows of a Write go.
type Target struct {
	// Dir receives the files, under new names. It is created if need be.
	Dir string
	// Columns names the query's leading columns in the files. Any further columns of the query are
	// the values of dynamic partitions, and are not stored.
	Columns []string
}

// File is a Parquet file that was written, and not yet synced.
type File struct {
	Path string
	// Partition has the value of each dynamic partition level.
	Partition []string
	Rows      int64
	Bytes     int64
}

// Write runs a query into the files of a table, sorted by partition. A partition may get several
// files, and no rows give none. If it fails, it leaves no file. The rows of a bare Scan keep their order.
func (s *Session) Write(ctx context.Context, q sqlgen.Query, target Target) (files []File, err error) {
	columns := q.Root.Columns()
	list := outputs(target.Columns, sqlgen.Stored)
	var levels []string
	for i := range len(columns) - len(list) {
		levels = append(levels, fmt.Sprintf("p%d", i))
	}
	list = append(list, outputs(levels, sqlgen.Text)...)

	err = s.run(ctx, func(st *statement) error {
		query, err := st.prepare(ctx, q, list)
		if err != nil {
			return err
		}
		_, bareScan := q.Root.(*plan.Scan)
		if err := st.keepOrder(ctx, bareScan || q.InOrder || len(st.links) == 0); err != nil {
			return err
		}
		if len(levels) == 0 {
			files, err = st.copyTo(ctx, query, "WRITE_EMPTY_FILE false", nil)
		} else {
			files, err = st.copyToPartitions(ctx, query, levels)
		}
		if err != nil {
			return err
		}
		return publish(files, target.Dir)
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// WriteResult runs a query into one file at path, in order, even if there are no rows. With nil for
// names, the file can be read by ReadResult.
func (s *Session) WriteResult(ctx context.Context, q sqlgen.Query, path string, names []string) (file File, err error) {
	if names == nil {
		names = numbered(len(q.Root.Columns()))
	}
	err = s.run(ctx, func(st *statement) error {
		query, err := st.prepare(ctx, q, outputs(names, sqlgen.Values))
		if err != nil {
			return err
		}
		if err := st.keepOrder(ctx, true); err != nil {
			return err
		}
		files, err := st.copyTo(ctx, query, fmt.Sprintf("ROW_GROUP_SIZE %d", batchRows), nil)
		if err != nil {
			return err
		}
		file = File{Path: path, Rows: files[0].Rows, Bytes: files[0].Bytes}
		return os.Rename(files[0].Path, path)
	})
	return file, err
}

// Stage runs what the roots of one statement have in common, into files in dir, and returns q set
// to read those. All targets of a multi-insert then see the same rows, computed once. q.Root is ignored.
func (s *Session) Stage(ctx context.Context, q sqlgen.Query, roots []plan.Node, dir string) (sqlgen.Query, error) {
	q.Staged = map[*plan.Shared]sqlgen.Source{}
	for _, shared := range sqlgen.Stages(roots) {
		stage := q
		stage.Root = &plan.Ref{Shared: shared, Output: shared.Body.Columns()}
		file, err := s.WriteResult(ctx, stage, newFileName(dir), nil)
		if err != nil {
			return q, err
		}
		q.Staged[shared] = sqlgen.Source{
			Columns: numbered(len(shared.Body.Columns())),
			Files:   []sqlgen.File{{Path: file.Path, Rows: file.Rows}},
		}
	}
	return q, nil
}

func (st *statement) outputPath() string { return filepath.Join(st.dir, "out") }

func (st *statement) copyTo(ctx context.Context, query, options string, levels []string) (files []File, err error) {
	command := fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, RETURN_STATS, %s)", query, quote(st.outputPath()), options)
	err = st.each(ctx, command, func(rows *sql.Rows) (bool, error) {
		var file File
		var ignored, keys any
		if err := rows.Scan(&file.Path, &file.Rows, &file.Bytes, &ignored, &ignored, &keys); err != nil {
			return false, err
		}
		values, _ := keys.(driver.OrderedMap)
		for _, level := range levels {
			// DuckDB takes some texts, such as Hive's name for a missing value, for NULL.
			key, _ := values.Get(level)
			value, ok := key.(string)
			if !ok {
				return false, nullPartition()
			}
			file.Partition = append(file.Partition, value)
		}
		files = append(files, file)
		return true, nil
	})
	return files, err
}

// publish moves all of files into dir, or none.
func publish(files []File, dir string) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for i := range files {
		path := newFileName(dir)
		err := failpoint.Reach(failpoint.PlaceFile, path)
		if err == nil {
			err = os.Rename(files[i].Path, path)
		}
		if err != nil {
			for _, moved := range files[:i] {
				err = errors.Join(err, os.Remove(moved.Path))
			}
			return err
		}
		files[i].Path = path
	}
	return nil
}

func newFileName(dir string) string {
	return filepath.Join(dir, strings.ToLower(rand.Text())+".parquet")
}
