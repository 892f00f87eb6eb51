package impact

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"headwater/catalog"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/sql/trace"
	"headwater/workflow/definition"
)

// allRows, as a column's name, says that the table would have other rows, which bears on all its columns.
const allRows = "all rows"

// overlay is schemas with some tables replaced, or with nil, taken away.
type overlay struct {
	plan.Catalog
	tables map[plan.Name]*plan.Table
}

func (o *overlay) Table(name plan.Name) (*plan.Table, error) {
	if t, replaced := o.tables[name]; replaced {
		return t, nil
	}
	return o.Catalog.Table(name)
}

type functionChange struct {
	what string
	gone bool
}

// An analysis carries one change downstream. After an error it finds nothing more.
type analysis struct {
	ctx     context.Context
	reader  store.Reader
	lineage *lineage.Index
	err     error

	before plan.Catalog
	after  *overlay
	// readersOnly leaves out what only writes the table that is asked about.
	readersOnly bool
	// replaced holds the tables whose present writers the change takes the place of.
	replaced map[string]bool

	// What would happen, each as the end of a clause. The maps only grow.
	goneTables  map[string]string
	goneColumns map[trace.Column]bool
	changed     map[trace.Column]string
	functions   map[string]functionChange

	// touched holds the tables whose users are yet to be judged, and pending is such code.
	touched []string
	pending []*code

	nodes     []*code
	nodeIDs   map[string]*code
	nodesOf   map[string][]*code
	writers   map[string][]*code
	taskCodes map[string]*code
	tables    map[string]*catalog.Table

	affected []*code
	// unchecked has the project of each name.
	unchecked   map[string]string
	diagnostics []*diag.Diagnostic
}

func newAnalysis(ctx context.Context, r store.Reader, index *lineage.Index, workflows []*definition.Workflow) *analysis {
	schemas := catalog.Schemas{Reader: r}
	a := &analysis{
		ctx: ctx, reader: r, lineage: index,
		before: schemas, after: &overlay{Catalog: schemas, tables: map[plan.Name]*plan.Table{}},
		replaced: map[string]bool{}, goneTables: map[string]string{}, goneColumns: map[trace.Column]bool{},
		changed: map[trace.Column]string{}, functions: map[string]functionChange{},
		nodeIDs: map[string]*code{}, nodesOf: map[string][]*code{}, writers: map[string][]*code{},
		taskCodes: map[string]*code{}, tables: map[string]*catalog.Table{}, unchecked: map[string]string{},
	}
	a.addNodes(workflows)
	return a
}

func (a *analysis) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *analysis) touch(table string) {
	if !slices.Contains(a.touched, table) {
		a.touched = append(a.touched, table)
	}
}

func (a *analysis) change(column trace.Column, what string) {
	if a.changed[column] == "" {
		a.changed[column] = what
		a.touch(column.Table)
	}
}

func (a *analysis) dropColumn(column trace.Column) {
	a.goneColumns[column] = true
	a.change(column, "would be gone")
}

func (a *analysis) dropTable(table, what string) {
	if a.goneTables[table] == "" {
		a.goneTables[table] = what
		a.change(trace.Column{Table: table, Name: allRows}, what)
		a.touch(table)
	}
}

func (a *analysis) list(c *code) {
	if c.columns == nil {
		c.columns, a.affected = map[trace.Column]bool{}, append(a.affected, c)
	}
}

func (a *analysis) breaks(c *code, l *trace.Lineage, reason string) {
	a.list(c)
	c.broken, c.brokenOutputs = cmp.Or(c.broken, reason), append(c.brokenOutputs, l.Outputs...)
	if c.kind == View && a.goneTables[c.name] == "" {
		// Its readers fail with it, whichever of its columns they use.
		a.goneTables[c.name] = "would break"
		a.touch(c.name)
	}
}

// changes notes that code would give a column other values.
func (a *analysis) changes(c *code, column trace.Column, reason string) {
	a.list(c)
	c.changed, c.columns[column] = cmp.Or(c.changed, reason), true
	a.change(column, "would change")
	if column.Name == allRows {
		for _, l := range c.before {
			for _, written := range l.Columns {
				if written.Target.Table == column.Table && isComputed(written) {
					c.columns[written.Target] = true
				}
			}
		}
	}
}

// spread judges the users of whatever has changed, until nothing more does.
func (a *analysis) spread() {
	if len(a.functions) > 0 {
		a.spreadFunctions()
		a.pending = append(a.pending, a.allCode()...)
	}
	for a.err == nil && a.ctx.Err() == nil {
		switch {
		case len(a.affected) >= maxFindings:
			a.diagnostics = append(a.diagnostics, diag.Warningf(codeUnchecked, diag.Pos{}, "the report is cut off at the nearest %d findings", maxFindings))
			return
		case len(a.pending) > 0:
			c := a.pending[0]
			a.pending = a.pending[1:]
			a.judge(c)
		case len(a.touched) > 0:
			table := a.touched[0]
			a.touched = a.touched[1:]
			a.pending = slices.DeleteFunc(a.usersOf(table), func(c *code) bool { return a.readersOnly && !c.reads(table) })
		default:
			return
		}
	}
}

// spreadFunctions carries the change to the SQL functions that call a changed one.
func (a *analysis) spreadFunctions() {
	functions, err := catalog.Functions(a.reader, "")
	a.fail(err)
	for more := true; more; {
		more = false
		for _, f := range functions {
			if _, known := a.functions[f.Name]; known {
				continue
			}
			for _, statement := range syntax.Parse(f.Definition).Statements {
				callee, change := a.changedCallee(outlineOf(statement, &trace.Lineage{}), f.Project())
				if callee == "" {
					continue
				}
				c, reason := &code{kind: Function, name: f.Name, owner: f.Owner}, fmt.Sprintf("it calls %s, which %s", callee, change.what)
				if a.list(c); change.gone {
					c.broken, a.functions[f.Name] = reason, functionChange{what: "would break", gone: true}
				} else {
					c.changed, a.functions[f.Name] = reason, functionChange{what: "would change"}
				}
				more = true
			}
		}
	}
}

// changedCallee returns a changed function that a statement calls, and prefers one that would be gone.
func (a *analysis) changedCallee(o *outline, project string) (callee string, change functionChange) {
	o.calls(project, func(function, _ string) {
		if found, ok := a.functions[function]; ok && (callee == "" || found.gone && !change.gone) {
			callee, change = function, found
		}
	})
	return callee, change
}

func (a *analysis) judge(c *code) {
	after, schemas := c.before, plan.Catalog(nil)
	if c.script != nil {
		after, schemas = c.trace(a.after)
	}
	for i, before := range c.before {
		if !c.proposed && len(before.Outputs) > 0 && !slices.ContainsFunc(before.Outputs, func(table string) bool { return !a.replaced[table] }) {
			continue
		}
		// What writes only tables that the change drops goes with them, unless it is scheduled.
		if c.kind != Node && len(before.Outputs) == 1 && a.goneTables[before.Outputs[0]] != "" && c.columns == nil {
			continue
		}
		if c.proposed && c.script != nil {
			a.checkProposed(c, after[i])
		}
		if c.kind == View {
			nameAsDeclared(after[i], a.table(c.name))
		}
		if reason := a.whyBroken(c, before, after[i]); reason != "" {
			a.breaks(c, before, reason)
		}
		a.followValues(c, before, after[i])
		if c.script == nil {
			continue
		}
		a.followHiddenFilters(c, i)
		if len(a.functions) > 0 {
			a.followCalls(c, i)
		}
		if create, ok := c.script.Statements[i].Stmt.(*syntax.CreateTable); ok && create.Query != nil && c.broken == "" && !create.IfNotExists {
			a.followSchema(c, before.Outputs[0], schemas)
		}
	}
	if c.columns != nil && c.broken == "" && !c.proposed && (c.script == nil || slices.ContainsFunc(c.before, func(l *trace.Lineage) bool { return l.Problems != nil })) {
		a.unchecked[c.name] = c.project
	} else {
		delete(a.unchecked, c.name)
	}
}

func (a *analysis) whyBroken(c *code, before, after *trace.Lineage) string {
	for _, table := range before.Inputs {
		if what := a.goneTables[table]; what != "" && !c.writes(table) {
			return fmt.Sprintf("it reads %s, which %s", table, what)
		}
	}
	for _, table := range before.Outputs {
		if what := a.goneTables[table]; what != "" && !a.readersOnly && c.kind != View && before.Kind != "CREATE TABLE" {
			return fmt.Sprintf("it writes %s, which %s", table, what)
		}
	}
	for _, problem := range after.Problems {
		if !slices.ContainsFunc(before.Problems, func(old *diag.Diagnostic) bool { return old.Message == problem.Message }) {
			if c.kind == View {
				return problem.Message
			}
			return located(problem)
		}
	}
	for _, column := range before.Columns {
		if c.kind == View && !slices.ContainsFunc(after.Columns, func(kept trace.ColumnLineage) bool { return kept.Target == column.Target }) {
			return fmt.Sprintf("its query would no longer give its column %s", column.Target.Name)
		}
		// The compiler cannot miss a column of a table that has no schema, nor one in code that is not SQL.
		for _, used := range slices.Concat(column.Sources, column.Influences) {
			if a.goneColumns[used] && (c.script == nil || a.schemaOf(a.before, used.Table) == nil) {
				return fmt.Sprintf("it uses %s, which would be gone", used)
			}
		}
	}
	return ""
}

// changeAmong returns the reason why any of columns would have other values.
func (a *analysis) changeAmong(columns []trace.Column) string {
	for _, used := range columns {
		if what := a.changed[used]; what != "" {
			return fmt.Sprintf("it uses %s, which %s", used, what)
		}
		if used.Name == plan.Wildcard {
			if reason := a.changeIn(used.Table); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func (a *analysis) changeIn(table string) string {
	for _, column := range slices.SortedFunc(maps.Keys(a.changed), func(x, y trace.Column) int { return cmp.Compare(x.Name, y.Name) }) {
		if column.Table == table {
			return fmt.Sprintf("it may use %s, which %s", column, a.changed[column])
		}
	}
	return ""
}

func (a *analysis) followValues(c *code, before, after *trace.Lineage) {
	for _, input := range before.Inputs {
		reason := ""
		if what := a.changed[trace.Column{Table: input, Name: allRows}]; what != "" {
			reason = fmt.Sprintf("it reads %s, which %s", input, what)
		} else if len(before.Columns) == 0 {
			reason = a.changeIn(input)
		}
		if reason == "" {
			continue
		}
		a.list(c)
		c.changed = cmp.Or(c.changed, reason)
		for _, output := range before.Outputs {
			a.changes(c, trace.Column{Table: output, Name: allRows}, reason)
		}
	}
	for i, column := range before.Columns {
		if reason := a.changeAmong(slices.Concat(column.Sources, column.Candidates)); reason != "" {
			a.changes(c, column.Target, reason)
		} else if len(after.Columns) == len(before.Columns) && after.Problems == nil && after.Columns[i].Target == column.Target &&
			!slices.Equal(after.Columns[i].Sources, column.Sources) {
			a.changes(c, column.Target, fmt.Sprintf("%s would be filled from other columns", column.Target))
		}
		if reason := a.changeAmong(column.Influences); reason != "" {
			a.changes(c, trace.Column{Table: column.Target.Table, Name: allRows}, reason)
		}
	}
}

// followHiddenFilters finds a changed column that chooses rows although it is no column's influence,
// being a source of them all, as in SELECT x FROM t WHERE x > 0.
func (a *analysis) followHiddenFilters(c *code, i int) {
	l := c.before[i]
	computed := slices.DeleteFunc(slices.Clone(l.Columns), func(column trace.ColumnLineage) bool { return !isComputed(column) })
	if len(computed) == 0 {
		return
	}
	for _, source := range computed[0].Sources {
		if a.changed[source] == "" || slices.ContainsFunc(computed, func(column trace.ColumnLineage) bool { return !slices.Contains(column.Sources, source) }) {
			continue
		}
		outlineOf(c.script.Statements[i], l).rest(func(n syntax.Node) {
			if ref, ok := n.(*syntax.ColumnRef); ok && ref.Parts[len(ref.Parts)-1].Name == source.Name {
				a.changes(c, trace.Column{Table: computed[0].Target.Table, Name: allRows}, c.changed)
			}
		})
	}
}

// isComputed is false for a static partition, and for a column that the statement leaves out.
func isComputed(column trace.ColumnLineage) bool {
	return column.Expression != "" || len(column.Sources)+len(column.Candidates) > 0
}

func (a *analysis) followCalls(c *code, i int) {
	l := c.before[i]
	o := outlineOf(c.script.Statements[i], l)
	callee, change := a.changedCallee(o, c.project)
	if callee == "" {
		return
	}
	reason := fmt.Sprintf("it calls %s, which %s", callee, change.what)
	if change.gone {
		a.breaks(c, l, reason)
	}
	o.calls(c.project, func(function, column string) {
		if _, ok := a.functions[function]; ok {
			for _, output := range l.Outputs {
				a.changes(c, trace.Column{Table: output, Name: column}, reason)
			}
		}
	})
}

// followSchema gives a table that is created from a query the columns that it would have after its next run.
func (a *analysis) followSchema(c *code, table string, schemas plan.Catalog) {
	_, earlier := c.trace(a.before)
	before, after := a.schemaOf(earlier, table), a.schemaOf(schemas, table)
	if _, followed := a.after.tables[planName(table)]; before != nil && after != nil && !followed && !c.proposed && a.noteSchema(table, before, after) {
		a.after.tables[after.Name] = after
		a.list(c)
		c.changed = cmp.Or(c.changed, table+" would have other columns")
	}
}
