package sqljob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/engine/udf"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/sql/trace"
	"headwater/sql/types"
)

// maxInspections bounds the samples, profiles and exports that run at once, since each has an engine of its own.
const maxInspections = 4

// Rows is some rows of a table or result, as MaxCompute prints them. A nil cell is NULL.
type Rows struct {
	Columns []job.Column
	Cells   [][]*string
}

// Profile sums up the values of a table or partition.
type Profile struct {
	RowCount int64
	Columns  []ColumnProfile
}

// ColumnProfile sums up one column. Only NullCount is known for a type whose values have no order.
type ColumnProfile struct {
	Name, Type    string
	NullCount     int64
	DistinctCount *int64
	Min, Max      *string
}

// inspection is a query that runs outside any job.
type inspection struct {
	*step
	ws      *warehouse.Workspace
	scratch string
}

// inspect plans query, which is over t, and calls run with it.
func (r *Runner) inspect(ctx context.Context, t *catalog.Table, query string, run func(*inspection) error) error {
	select {
	case r.inspections <- struct{}{}:
		defer func() { <-r.inspections }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	scratch, err := r.newTransfer()
	if err != nil {
		return err
	}
	defer r.discardTransfer(filepath.Base(scratch))
	ws := r.warehouse.BeginAs(ctx)
	defer ws.Close()
	project := t.Project()
	if project == catalog.InformationSchema {
		project = catalog.DefaultProject
	}
	session := plan.NewSession(project, nil)
	s := &step{statement: syntax.Parse(query).Statements[0], project: project, started: r.warehouse.Now()}
	environment, err := r.environment(nil, s.started)
	if err != nil {
		return err
	}
	scratchDir := func() (string, error) { return scratch, nil }
	s.code = r.newUserCode(ctx, ws, environment, udf.Job{Project: project, Log: func(string) {}, Warn: func(...*diag.Diagnostic) {}}, scratchDir)
	defer s.code.Release()
	if s.plan, err = prepare(session, &contents{Reader: ws, code: s.code}, s.statement); err != nil {
		return withoutPlace(err)
	}
	s.lineage = trace.Statement(session, s.statement, s.plan)
	if err = s.code.attach(); err == nil {
		s.inputs, err = selectInputs(ctx, ws, environment, s.plan)
	}
	if err == nil {
		err = s.inputs.addSystemViews(ctx, r.warehouse, s.plan, project, scratchDir)
	}
	if err == nil {
		err = run(&inspection{step: s, ws: ws, scratch: scratch})
	}
	return withoutPlace(err)
}

// withoutPlace drops a place in SQL that the user never saw.
func withoutPlace(err error) error {
	if problem, ok := errors.AsType[*diag.Diagnostic](err); ok {
		placeless := *problem
		placeless.Pos = diag.Pos{}
		return &placeless
	}
	return err
}

func (in *inspection) rows(ctx context.Context) ([][]*string, error) {
	return in.ws.Rows(ctx, in.inputs.query(in.plan.Result))
}

func (in *inspection) openResult(ctx context.Context, names []string) (*os.File, int64, error) {
	return writeResult(ctx, in.ws, in.inputs.query(in.plan.Result), in.scratch, names)
}

func selectFrom(list string, t *catalog.Table, partition []string) string {
	query := "SELECT " + list + " FROM " + t.SQLName()
	if len(partition) > 0 {
		query += " WHERE " + strings.Join(t.PartitionEqualities(partition), " AND ")
	}
	return query
}

// resolveRows is resolve for reading. A partition that is named must exist.
func (r *Runner) resolveRows(ctx context.Context, table, partition string) (*catalog.Table, []string, error) {
	t, values, err := r.resolve(ctx, access.ReadRows, table, partition)
	if err != nil || len(values) == 0 {
		return t, nil, err
	}
	found, err := r.lastPartition(t, values, 0)
	if err == nil && found == nil {
		err = noSuchPartition(t, t.PartitionName(values))
	}
	return t, values, err
}

// lastPartition returns the greatest values that start with prefix and hold at least so many rows, or nil.
func (r *Runner) lastPartition(t *catalog.Table, prefix []string, rows int64) (values []string, err error) {
	err = r.warehouse.Store.View(func(now store.Reader) error {
		return catalog.Partitions(now, t, catalog.PartitionRange{Prefix: prefix, Reverse: true}, func(p *catalog.Partition) error {
			if p.Rows() < rows {
				return nil
			}
			values = p.Values
			return store.Stop
		})
	})
	return values, err
}

// Sample returns up to limit rows of a table or view. Those of a partitioned table come from the
// last partition that has rows, among those that partition names. It is no task.
func (r *Runner) Sample(ctx context.Context, table, partition string, limit int) (sample Rows, err error) {
	t, values, err := r.resolveRows(ctx, table, partition)
	if err != nil {
		return Rows{}, err
	}
	if last, err := r.lastPartition(t, values, 1); err != nil {
		return Rows{}, err
	} else if last != nil {
		values = last
	}
	err = r.inspect(ctx, t, fmt.Sprintf("%s LIMIT %d", selectFrom("*", t, values), limit), func(in *inspection) (err error) {
		sample.Columns = resultColumns(in.plan.Result)
		sample.Cells, err = in.rows(ctx)
		return err
	})
	return sample, err
}

// Profile reads a whole table or view, or the partitions that partition names. It is no task.
func (r *Runner) Profile(ctx context.Context, table, partition string) (*Profile, error) {
	t, values, err := r.resolveRows(ctx, table, partition)
	if err != nil {
		return nil, err
	}
	columns, measures := t.ForPlanning().Columns, []string{"count(*)"}
	for _, column := range columns {
		each := "count(%[1]s), count(DISTINCT %[1]s), min(%[1]s), max(%[1]s)"
		if column.Type.IsComplex() || column.Type.Kind == types.KindJSON {
			each = "count(%s), NULL, NULL, NULL"
		}
		measures = append(measures, fmt.Sprintf(each, catalog.QuoteName(column.Name)))
	}
	var rows [][]*string
	if err := r.inspect(ctx, t, selectFrom(strings.Join(measures, ", "), t, values), func(in *inspection) (err error) {
		rows, err = in.rows(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	profile := &Profile{RowCount: *counted(rows[0][0])}
	for i, column := range columns {
		cells := rows[0][1+4*i:]
		profile.Columns = append(profile.Columns, ColumnProfile{
			Name: column.Name, Type: column.Type.String(), NullCount: profile.RowCount - *counted(cells[0]),
			DistinctCount: counted(cells[1]), Min: cells[2], Max: cells[3],
		})
	}
	return profile, nil
}

func counted(cell *string) *int64 {
	if cell == nil {
		return nil
	}
	n, _ := strconv.ParseInt(*cell, 10, 64) // the engine printed a BIGINT
	return &n
}
