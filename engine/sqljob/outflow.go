package sqljob

import (
	"context"
	"errors"
	"iter"

	"headwater/catalog"
	"headwater/engine/duckdb"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

// Outflow is the result of a query that ran outside any job, on its way out of the warehouse.
type Outflow struct {
	Lineage *trace.Lineage
	// Rows yields the cells as MaxCompute prints them. A nil cell is NULL, and an error comes last.
	Rows iter.Seq2[[]*string, error]

	inputs *inputs
}

// DescribeReads puts what the query read in task.
func (o *Outflow) DescribeReads(tx *store.Tx, task *tasks_history.Task) {
	task.Reads, task.InputRecords, task.InputBytes = o.inputs.reads(tx.Number()), &o.inputs.rows, &o.inputs.bytes
}

// Readable returns a table or view whose rows the caller may read.
func (r *Runner) Readable(ctx context.Context, table string) (*catalog.Table, error) {
	t, _, err := r.resolve(ctx, access.ReadRows, table, "")
	return t, err
}

// inspectQuery is inspect for text from a user, which may be anything but one query.
func (r *Runner) inspectQuery(ctx context.Context, t *catalog.Table, query string, run func(*inspection) error) error {
	statements := syntax.Parse(query).Statements
	if len(statements) > 0 && statements[0].Err != nil {
		return withoutPlace(statements[0].Err)
	}
	if len(statements) == 1 {
		if _, ok := statements[0].Stmt.(*syntax.Query); ok {
			return r.inspect(ctx, t, query, run)
		}
	}
	return errors.New("the SQL must be one query")
}

// Flow runs a query in the project of t to its end, and then calls use. A partition that the query
// names must exist. It records no task.
func (r *Runner) Flow(ctx context.Context, t *catalog.Table, query string, use func(*Outflow) error) error {
	return r.inspectQuery(ctx, t, query, func(in *inspection) error {
		for _, warning := range in.inputs.warnings {
			if warning.Code == codeMissingPartition {
				return diag.Errorf(diag.IllegalPartition, diag.Pos{}, "%s", warning.Message)
			}
		}
		file, _, err := in.openResult(ctx, nil)
		if err != nil {
			return err
		}
		defer file.Close()
		result := duckdb.Result{Path: file.Name()}
		for _, column := range in.plan.Result.Columns() {
			result.Types = append(result.Types, column.Type)
		}
		return use(&Outflow{Lineage: in.lineage, Rows: r.warehouse.Engine.ReadResult(ctx, result, 0, -1), inputs: in.inputs})
	})
}

// Describe returns the columns of a query in the project of t, without running it.
func (r *Runner) Describe(ctx context.Context, t *catalog.Table, query string) (columns []*plan.Column, err error) {
	err = r.inspectQuery(ctx, t, query, func(in *inspection) error {
		columns = in.plan.Result.Columns()
		return nil
	})
	return columns, err
}

// OneRow runs a query in the project of t that gives at most one row, and returns that or nil. It records no task.
// sources are as a job's Result has them, and come with an error too, which may quote a value.
func (r *Runner) OneRow(ctx context.Context, t *catalog.Table, query string) (row []*string, sources []string, err error) {
	err = r.inspectQuery(ctx, t, query, func(in *inspection) error {
		sources = in.sources()
		q := in.inputs.query(in.plan.Result)
		q.Root = &plan.Limit{Input: q.Root, Count: 2}
		rows, err := in.ws.Rows(ctx, q)
		if len(rows) > 1 {
			return errors.New("the query gives more than one row")
		} else if len(rows) == 1 {
			row = rows[0]
		}
		return err
	})
	return row, sources, err
}
