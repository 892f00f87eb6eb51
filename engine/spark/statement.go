package spark

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"headwater/sql/builtin"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
	"headwater/sql/types"
)

// partitionColumn names the folder of a dynamic partition, which holds all its values in hex: a name that no
// file system or URL changes. maxPartitionBytes keeps it within the length of a file's name.
const (
	partitionColumn   = "p"
	maxPartitionBytes = 126
)

// Statement runs the queries of one statement, one at a time. Every path that it takes or gives is one in the
// cluster's filestore.Store. Its methods fail with a *diag.Diagnostic, or with the cause of a context that has ended.
type Statement struct {
	cluster *Cluster
	scratch string
	code    UserCode
}

// Begin returns a Statement that keeps its stages under scratch, for the caller to remove.
func (c *Cluster) Begin(scratch string, code UserCode) *Statement {
	return &Statement{cluster: c, scratch: scratch, code: code}
}

// File is a Parquet file that Spark wrote, and that is not yet synced.
type File struct {
	Path string
	// Partition has the value of each dynamic partition level.
	Partition   []string
	Rows, Bytes int64
}

// NewFolder returns the path of a folder in parent that nothing has used.
func NewFolder(parent string) string { return path.Join(parent, strings.ToLower(rand.Text())) }

// Write runs a query into a new folder, as the files of a table. columns names the query's leading columns in the
// files; any further ones are the values of dynamic partitions. It returns the files that hold rows.
func (s *Statement) Write(ctx context.Context, q sqlgen.Query, folder string, columns []string) ([]File, error) {
	outputs := make([]sqlgen.Output, len(q.Root.Columns()))
	for i := range outputs {
		if outputs[i] = (sqlgen.Output{Name: fmt.Sprint("level", i), Form: sqlgen.Text}); i < len(columns) {
			outputs[i] = sqlgen.Output{Name: columns[i], Form: sqlgen.Stored}
		}
	}
	return s.write(ctx, q, folder, outputs, len(columns))
}

// Stage runs a query into scratch files, which hold its rows in order.
func (s *Statement) Stage(ctx context.Context, q sqlgen.Query) (source sqlgen.Source, err error) {
	var outputs []sqlgen.Output
	for i := range q.Root.Columns() {
		source.Columns = append(source.Columns, fmt.Sprint("c", i))
		outputs = append(outputs, sqlgen.Output{Name: source.Columns[i]})
	}
	files, err := s.write(ctx, q, NewFolder(s.scratch), outputs, len(outputs))
	for _, f := range files {
		source.Files = append(source.Files, sqlgen.File{Path: f.Path, Rows: f.Rows, Bytes: f.Bytes})
	}
	return source, err
}

// StageAll returns q set to read each of stages from files. They must come after those that they read.
func (s *Statement) StageAll(ctx context.Context, q sqlgen.Query, stages []*plan.Shared) (_ sqlgen.Query, err error) {
	staged := map[*plan.Shared]sqlgen.Source{}
	maps.Copy(staged, q.Staged)
	q.Staged = staged
	for _, shared := range stages {
		stage := q
		if recursion, ok := shared.Body.(*plan.Recursion); ok {
			staged[shared], err = s.recur(ctx, q, shared, recursion)
		} else {
			stage.Root = shared.Body
			staged[shared], err = s.Stage(ctx, stage)
		}
		if err != nil {
			return q, err
		}
	}
	return q, nil
}

// recur runs a recursive table a round at a time. Spark's own recursion cannot drop duplicates.
func (s *Statement) recur(ctx context.Context, q sqlgen.Query, shared *plan.Shared, n *plan.Recursion) (all sqlgen.Source, err error) {
	earlier := &plan.Shared{ID: shared.ID, Body: n}
	seed, step := n.Seed, n.Step
	if !n.All {
		seed = &plan.Distinct{Input: seed}
		step = &plan.SetOp{Kind: plan.Except, Inputs: []plan.Node{step, &plan.Ref{Shared: earlier, Output: n.Output}}, Output: n.Output}
	}
	q.Root = seed
	for round := 0; ; round++ {
		added, err := s.Stage(ctx, q)
		switch {
		case err != nil || len(added.Files) == 0:
			return all, err
		case round > n.MaxRounds:
			return all, sqlgen.TooManyRounds(shared.Name, n)
		}
		all = sqlgen.Source{Columns: added.Columns, Files: slices.Concat(all.Files, added.Files)}
		q.Root, q.Staged[shared], q.Staged[earlier] = step, added, all
	}
}

// write stores the first so many of outputs, and partitions by the rest.
func (s *Statement) write(ctx context.Context, q sqlgen.Query, folder string, outputs []sqlgen.Output, stored int) ([]File, error) {
	q, err := s.StageAll(ctx, q, sqlgen.SparkStages(q.Root, q.Staged))
	if err != nil {
		return nil, err
	}
	query, err := sqlgen.Spark(q, outputs, "v"+strings.ToLower(rand.Text()))
	if err != nil {
		return nil, err
	}
	operation := object{
		"source": "parquet", "path": s.cluster.files.HadoopURL(folder), "mode": "SAVE_MODE_ERROR_IF_EXISTS",
		"options": object{"compression": "snappy", "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false"},
	}
	if stored < len(outputs) {
		query.SQL, operation["partitioningColumns"] = byPartition(query.SQL, outputs, stored), []string{partitionColumn}
	}
	operation["input"] = counted(s.relation(query))
	answer, err := s.execute(ctx, query, object{"writeOperation": operation})
	if err != nil {
		return nil, err
	}
	files, err := s.collect(ctx, folder)
	if err != nil {
		return nil, err
	}
	if err := checkComplete(files, answer); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Rows == 0 }), nil
}

func (s *Statement) execute(ctx context.Context, query sqlgen.SparkSelect, command object) (proto.Message, error) {
	if query.UsesCode {
		return s.executeWithCode(ctx, query, command)
	}
	session, instance, err := s.cluster.sharedSession(ctx)
	if err != nil {
		return nil, s.cluster.diagnose(ctx, session, err, false)
	}
	return s.cluster.execute(ctx, session, instance, command)
}

// byPartition gathers each partition's rows, so that not every task writes a file for it.
func byPartition(query string, outputs []sqlgen.Output, stored int) string {
	names := make([]string, len(outputs))
	for i, output := range outputs {
		names[i] = builtin.SparkName(output.Name)
	}
	values := "concat(" + strings.Join(names[stored:], ", chr(0), ") + ")"
	refuse := func(code diag.Code, message string) string { return builtin.SparkFailure(code, message, types.String) }
	return fmt.Sprintf("SELECT /*+ REBALANCE(%[1]s) */ %[2]s, CASE WHEN %[3]s IS NULL THEN %[4]s WHEN octet_length(%[3]s) > %[5]d THEN %[6]s "+
		"ELSE concat('x', hex(%[3]s)) END AS %[1]s FROM (%[7]s)", partitionColumn, strings.Join(names[:stored], ", "), values,
		refuse(diag.IllegalPartition, "a dynamic partition value is NULL; filter such rows out, or give them a value with COALESCE"), maxPartitionBytes,
		refuse(diag.IllegalPartition, fmt.Sprintf("a dynamic partition value is too long: Spark takes %d characters for all levels", maxPartitionBytes)), query)
}

// relation is a query with the views that it reads.
func (s *Statement) relation(query sqlgen.SparkSelect) object {
	root := object{"sql": object{"query": query.SQL}}
	if len(query.Reads) == 0 {
		return root
	}
	views := make([]object, len(query.Reads))
	for i, read := range query.Reads {
		urls, items := make([]string, len(read.Paths)), make([]object, len(read.Items))
		for n, path := range read.Paths {
			urls[n] = s.cluster.files.HadoopURL(path)
		}
		for n, item := range read.Items {
			items[n] = object{"expressionString": object{"expression": item}}
		}
		// Paths are neither patterns, nor a source of partition columns.
		options := object{"__globPaths__": "false", "recursiveFileLookup": "true"}
		files := object{"read": object{"dataSource": object{"format": "parquet", "schema": read.Schema, "paths": urls, "options": options}}}
		views[i] = object{"subqueryAlias": object{"alias": read.View, "input": object{"project": object{"input": files, "expressions": items}}}}
	}
	return object{"withRelations": object{"root": root, "references": views}}
}

// collect lists the files in a folder that Spark has finished. From a table's, it deletes those that hold no rows.
func (s *Statement) collect(ctx context.Context, folder string) ([]File, error) {
	store := s.cluster.files
	entries, err := store.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(entries))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(16)
	for i, entry := range entries {
		reads.Go(func() (err error) {
			f, name := &files[i], entry.Path[len(folder):]
			if f.Path, f.Bytes = entry.Path, entry.Bytes; strings.HasSuffix(name, ".parquet") && !strings.Contains(name, "/_") {
				err = s.describe(ctx, f)
			}
			if err == nil && f.Rows == 0 && s.isTable(folder) {
				err = store.Remove(ctx, f.Path)
			}
			return err
		})
	}
	return files, reads.Wait()
}

func (s *Statement) isTable(folder string) bool { return path.Dir(folder) != s.scratch }

// describe reads a file's rows from its footer, and its partition from its folder.
func (s *Statement) describe(ctx context.Context, f *File) error {
	if digits, partitioned := strings.CutPrefix(path.Base(path.Dir(f.Path)), partitionColumn+"=x"); partitioned {
		values, err := hex.DecodeString(digits)
		if err != nil {
			return fmt.Errorf("read the partition of %s: %w", f.Path, err)
		}
		f.Partition = strings.Split(string(values), "\x00")
	}
	content, err := s.cluster.files.Open(ctx, f.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	footer, err := file.NewParquetReader(content)
	if err != nil {
		return fmt.Errorf("read %s, which Spark wrote: %w", f.Path, err)
	}
	f.Rows = footer.NumRows()
	return nil
}
