// Package infoschema gives the rows of the information_schema views, as Parquet for an engine to read.
package infoschema

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/engine/warehouse"
	"headwater/internal/store"
	"headwater/internal/tabular"
	"headwater/sql/plan"
	"headwater/sql/types"
	"headwater/tasks_history"
)

// catalogName is the value of every *_catalog column.
const catalogName = "odps"

// Request asks for the rows that one scan needs.
type Request struct {
	Plan *plan.Plan
	Scan *plan.Scan
	// Conditions hold for every row that is of use. Other rows may be written too.
	Conditions []warehouse.Condition
	// Project is the one that the views show. tasks_history shows all that the caller sees.
	Project string
	Catalog store.Reader
	History *tasks_history.History
	// Zone is the zone of stored times and of ds.
	Zone *time.Location
}

// row gives a column's value by its name: a string, number, bool or time, or nil for NULL.
type row func(column string) any

// Write writes the rows, with only the columns that the plan uses, and returns their number.
func Write(ctx context.Context, file io.Writer, r Request) (rows int64, err error) {
	columns := storedColumns(r.Plan, r.Scan)
	w, err := tabular.NewWriter(file, tabular.Parquet, columns)
	if err != nil {
		return 0, err
	}
	cells := make([]tabular.Cell, len(columns))
	emit := func(values row) error {
		for i, column := range columns {
			cells[i] = r.cell(values(column.Name))
		}
		rows++
		return errors.Join(w.Write(cells), context.Cause(ctx))
	}
	switch r.Scan.Table.Name.Object {
	case "tasks_history":
		err = r.tasks(ctx, emit)
	case "tables":
		err = r.tables(emit)
	case "columns":
		err = r.columns(emit)
	case "partitions":
		err = r.partitions(emit)
	case "udfs":
		err = r.functions(emit)
	}
	return rows, errors.Join(err, w.Close())
}

// cell writes a time as text, which the engine reads as the column's type.
func (r Request) cell(value any) tabular.Cell {
	var text string
	switch value := value.(type) {
	case string:
		text = strings.ToValidUTF8(value, "\uFFFD")
	case bool:
		text = strconv.FormatBool(value)
	case int64:
		text = strconv.FormatInt(value, 10)
	case *int64:
		if value != nil {
			text = strconv.FormatInt(*value, 10)
		}
	case *float64:
		if value != nil {
			text = strconv.FormatFloat(*value, 'g', -1, 64)
		}
	case time.Time:
		if !value.IsZero() {
			text = value.In(r.Zone).Format("2006-01-02 15:04:05.000")
		}
	}
	return tabular.Cell{Text: text, Null: text == ""}
}

// storedColumns leaves out the columns that nothing reads, above all the long operation_text.
func storedColumns(p *plan.Plan, scan *plan.Scan) (columns []tabular.Column) {
	kinds := map[types.Kind]tabular.Kind{types.KindBigInt: tabular.Integer, types.KindDouble: tabular.Float, types.KindBoolean: tabular.Boolean}
	used := usedColumns(p)
	for i, column := range scan.Table.Columns {
		if used[scan.Output[i]] || i == 0 { // a file needs one column
			columns = append(columns, tabular.Column{Name: column.Name, Kind: kinds[column.Type.Kind]})
		}
	}
	return columns
}

type columnSet map[*plan.Column]bool

func usedColumns(p *plan.Plan) columnSet {
	used := columnSet{}
	if p.Result != nil {
		used.whole(p.Result)
	}
	for _, w := range p.Writes {
		used.whole(w.Source)
	}
	for _, shared := range p.Shared {
		used.whole(shared.Body)
	}
	return used
}

// whole notes a node of which every column is read.
func (used columnSet) whole(node plan.Node) {
	for _, column := range node.Columns() {
		used[column] = true
	}
	used.within(node)
}

func (used columnSet) within(node plan.Node) {
	if project, ok := node.(*plan.Project); ok {
		for i, e := range project.Exprs {
			// A column that only passes through counts when something above reads it.
			if e != plan.Expr(project.Output[i]) {
				used.expr(e)
			}
		}
	} else {
		plan.EachExpr(node, used.expr)
	}
	for _, input := range plan.Inputs(node) {
		switch node.(type) {
		case *plan.SetOp, *plan.Distinct, *plan.Recursion:
			used.whole(input)
		default:
			used.within(input)
		}
	}
}

func (used columnSet) expr(root plan.Expr) {
	plan.Inspect(root, func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Column:
			used[e] = true
		case *plan.Subquery:
			used.whole(e.Query)
		}
		return true
	})
}

// on returns the conditions on one column.
func (r Request) on(column string) []warehouse.Condition {
	return slices.DeleteFunc(slices.Clone(r.Conditions), func(c warehouse.Condition) bool {
		return r.Scan.Table.Columns[c.Column].Name != column
	})
}

// only returns the texts that a column must equal one of, if the conditions say so.
func (r Request) only(column string) (texts []string, limited bool) {
	for _, c := range r.on(column) {
		if c.Op == "=" && !c.Numeric {
			return c.Texts(), true
		}
	}
	return nil, false
}
