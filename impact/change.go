package impact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/internal/suggest"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/sql/trace"
	"headwater/workflow/definition"
)

func planName(full string) plan.Name {
	project, name := catalog.SplitName(full)
	return plan.Name{Project: project, Object: name}
}

// schemaOf returns nil for a table whose columns are not known.
func (a *analysis) schemaOf(schemas plan.Catalog, name string) *plan.Table {
	t, err := schemas.Table(planName(name))
	if a.fail(err); t != nil && t.Missing {
		return nil
	}
	return t
}

func columnAt(t *plan.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c plan.TableColumn) bool { return c.Name == name })
}

func (a *analysis) removeTable(name, column string) error {
	if a.table(name) == nil {
		return catalog.NotFound(catalog.SeenBy(a.ctx, a.reader), name)
	}
	a.readersOnly = true
	if column == "" {
		a.dropTable(name, "would be dropped")
		return nil
	}
	column = strings.ToLower(strings.TrimSpace(column))
	if t := a.schemaOf(a.before, name); t != nil && len(t.Columns) > 0 {
		at := columnAt(t, column)
		if at < 0 {
			var names []string
			for _, c := range t.Columns {
				names = append(names, c.Name)
			}
			return diag.Errorf(diag.Semantic, diag.Pos{}, "table %s has no column %.100s", name, column).
				Suggest(suggest.DidYouMean(column, slices.Values(names)))
		}
		without := *t
		if without.Columns = slices.Delete(slices.Clone(t.Columns), at, at+1); at >= len(t.DataColumns()) {
			without.PartitionLevels--
		}
		a.after.tables[t.Name] = &without
	}
	a.dropColumn(trace.Column{Table: name, Name: column})
	return nil
}

func (a *analysis) removeFunction(name string) error {
	a.functions[name] = functionChange{what: "would be dropped", gone: true}
	if _, err := catalog.GetFunction(a.reader, name); !errors.Is(err, catalog.ErrNotFound) {
		return err
	}
	// One from elsewhere is known only by the statements that call it.
	if a.spread(); a.affected != nil {
		return nil
	}
	functions, err := catalog.Functions(catalog.SeenBy(a.ctx, a.reader), "")
	var names []string
	for _, f := range functions {
		names = append(names, f.Name)
	}
	return errors.Join(err, diag.Errorf(diag.Semantic, diag.Pos{}, "function %.200s does not exist, and nothing calls it", name).
		Suggest(suggest.DidYouMean(name, slices.Values(names))))
}

var parameterPattern = regexp.MustCompile(`\$\{([^{}]*)\}`)

func withAnyParameters(sql string) *syntax.Script {
	parameters := map[string]string{}
	for _, match := range parameterPattern.FindAllStringSubmatch(sql, -1) {
		parameters[match[1]] = anyValue
	}
	return syntax.ParseWith(sql, parameters)
}

func (a *analysis) proposeScript(project, sql string) error {
	c := &code{kind: Proposal, name: "the proposed SQL", project: project, script: withAnyParameters(sql)}
	if len(c.script.Statements) == 0 {
		return errors.New("the proposed SQL has no statement")
	}
	a.define(c)
	for i, l := range c.before {
		for _, table := range l.Outputs {
			a.replaced[table] = true
			a.compareWrite(c, i, table, slices.Concat(a.nodesOf[table], a.writersOf(table)))
		}
		for _, e := range l.Effects {
			if e.Kind == trace.Truncate || e.Kind == trace.Drop && (e.Partitions != nil || e.PartitionsUnknown) {
				a.changes(c, trace.Column{Table: e.Table, Name: allRows}, "it removes rows")
			}
		}
	}
	return nil
}

func (a *analysis) proposeWorkflow(before, after *definition.Workflow) {
	for _, script := range slices.Concat(after.Tables, after.Functions) {
		c := &code{kind: Proposal, name: script.File, project: after.Project, script: syntax.ParseWith(script.Code, nil)}
		a.define(c)
		for i, l := range c.before {
			if l.Kind == "CREATE VIEW" && len(l.Outputs) == 1 && a.table(l.Outputs[0]) != nil {
				a.replaced[l.Outputs[0]] = true
				a.compareWrite(c, i, l.Outputs[0], a.writersOf(l.Outputs[0]))
			}
		}
	}
	var earlier []*code
	unchanged := map[string]bool{}
	if before != nil {
		for _, n := range before.Nodes {
			c := a.nodeCode(before, n)
			earlier = append(earlier, c)
			unchanged[c.name] = slices.ContainsFunc(after.Nodes, func(now *definition.Node) bool {
				return now.Name == n.Name && now.Code == n.Code && (n.Kind != job.SQL || maps.Equal(now.SampleValues(), n.SampleValues()))
			})
		}
		a.compareResources(before, after)
	}
	for _, c := range a.nodes {
		if !strings.HasPrefix(c.name, after.Name+"/") || unchanged[c.name] {
			continue
		}
		if c.proposed = true; c.script != nil {
			c.before, _ = c.trace(a.after)
		}
		a.pending = append(a.pending, c)
		for i, l := range c.before {
			for _, table := range l.Outputs {
				a.compareWrite(c, i, table, slices.Concat(earlier, a.writersOf(table)))
			}
		}
	}
}

// compareResources notes the functions whose jars or files the deployment changes.
func (a *analysis) compareResources(before, after *definition.Workflow) {
	functions, err := catalog.Functions(a.reader, after.Project)
	a.fail(err)
	for _, r := range after.Resources {
		if slices.ContainsFunc(before.Resources, func(old definition.Resource) bool { return old.Name == r.Name && old.Digest == r.Digest }) {
			continue
		}
		for _, f := range functions {
			if slices.ContainsFunc(f.Resources, func(name string) bool { return strings.EqualFold(name, r.Name) }) {
				a.functions[f.Name] = functionChange{what: "would have another " + r.Name}
			}
		}
	}
}

// define applies a script's DDL to the schemas, and notes how they then differ.
func (a *analysis) define(c *code) {
	before := a.after
	traced, schemas := c.trace(before)
	c.before, c.proposed = traced, true
	a.after = &overlay{Catalog: schemas, tables: map[plan.Name]*plan.Table{}}
	session := plan.NewSession(c.project, nil)
	for i, statement := range c.script.Statements {
		a.checkProposed(c, traced[i])
		switch stmt := statement.Stmt.(type) {
		case *syntax.Use:
			session = plan.NewSession(stmt.Project.Name, nil)
		case *syntax.Alter:
			a.compareSchemas(c, before, session.Name(stmt.Name).String(), stmt.Action)
		case *syntax.CreateSQLFunction:
			a.compareFunction(before, session.Name(stmt.Name))
		case *syntax.CreateFunction:
			a.compareFunction(before, session.Name(stmt.Name))
		case *syntax.Drop:
			if stmt.Kind == syntax.FunctionObject {
				a.compareFunction(before, session.Name(stmt.Name))
			}
		}
		for _, e := range traced[i].Effects {
			if e.Kind == trace.Rename && a.schemaOf(a.after, e.Table) == nil {
				a.dropTable(e.Table, "would be renamed to "+e.To)
			} else if whole := e.Partitions == nil && !e.PartitionsUnknown; whole && e.Kind == trace.Drop && a.schemaOf(a.after, e.Table) == nil {
				a.dropTable(e.Table, "would be dropped")
			} else {
				a.compareSchemas(c, before, cmp.Or(e.To, e.Table), nil)
			}
		}
	}
}

// checkProposed takes any problem of proposed SQL for a break, but for a table that may come from elsewhere.
func (a *analysis) checkProposed(c *code, l *trace.Lineage) {
	if l.Err != nil {
		a.breaks(c, l, located(l.Err))
	}
	for _, problem := range l.Problems {
		if problem.Code != diag.TableNotFound {
			a.breaks(c, l, located(problem))
		} else if !slices.ContainsFunc(a.diagnostics, func(d *diag.Diagnostic) bool { return strings.HasSuffix(d.Message, problem.Message) }) {
			a.diagnostics = append(a.diagnostics, diag.Warningf(codeUnchecked, diag.Pos{}, "in %s, %s", c.name, problem.Message))
		}
	}
}

func located(problem *diag.Diagnostic) string {
	if problem.Line == 0 {
		return problem.Message
	}
	return fmt.Sprintf("line %d: %s", problem.Line, problem.Message)
}

func (a *analysis) compareSchemas(c *code, schemas plan.Catalog, name string, action syntax.AlterAction) {
	before, after := a.schemaOf(schemas, name), a.schemaOf(a.after, name)
	if before == nil || after == nil {
		// With no schema, only the statement itself says which columns go.
		switch action := action.(type) {
		case *syntax.DropColumns:
			for _, column := range action.Columns {
				a.dropColumn(trace.Column{Table: name, Name: column.Name})
			}
		case *syntax.ChangeColumn:
			if to := action.NewName.Name; to != "" && to != action.Column.Name {
				a.dropColumn(trace.Column{Table: name, Name: action.Column.Name})
			}
		}
		if action != nil && a.table(name) == nil && before == nil {
			a.breaks(c, &trace.Lineage{}, catalog.NotFound(catalog.SeenBy(a.ctx, a.reader), name).Text())
		}
		return
	}
	for _, column := range namedBy(action) {
		if columnAt(before, column) < 0 && columnAt(after, column) < 0 {
			a.breaks(c, &trace.Lineage{}, fmt.Sprintf("table %s has no column %s", name, column))
		}
	}
	a.noteSchema(name, before, after)
}

func namedBy(action syntax.AlterAction) (columns []string) {
	switch action := action.(type) {
	case *syntax.DropColumns:
		for _, column := range action.Columns {
			columns = append(columns, column.Name)
		}
	case *syntax.ChangeColumn:
		columns = append(columns, action.Column.Name)
	}
	return columns
}

// noteSchema has the users of a table judged again if its columns differ.
func (a *analysis) noteSchema(name string, before, after *plan.Table) (differs bool) {
	for _, column := range before.Columns {
		at := columnAt(after, column.Name)
		if target := (trace.Column{Table: name, Name: column.Name}); at < 0 {
			a.dropColumn(target)
		} else if typ := after.Columns[at].Type; !typ.Equal(column.Type) {
			a.change(target, fmt.Sprintf("would be %s, not %s", typ, column.Type))
		}
	}
	differs = !slices.EqualFunc(before.Columns, after.Columns, func(x, y plan.TableColumn) bool { return x.Name == y.Name && x.Type.Equal(y.Type) })
	if differs {
		a.touch(name)
	}
	return differs
}

func (a *analysis) compareFunction(schemas plan.Catalog, name plan.Name) {
	before, beforeErr := schemas.Function(name)
	after, afterErr := a.after.Function(name)
	switch a.fail(errors.Join(beforeErr, afterErr)); {
	case after == "":
		if _, dropped := a.functions[name.String()]; before != "" || !dropped {
			a.functions[name.String()] = functionChange{what: "would be dropped", gone: true}
		}
	case before != "" && !meaningOfFunction(before).same(meaningOfFunction(after)):
		a.functions[name.String()] = functionChange{what: "would be redefined"}
	}
}

// meaningOfFunction leaves out OR REPLACE and the like, which come before the name.
func meaningOfFunction(definition string) (m meaning) {
	for _, statement := range syntax.Parse(definition).Statements {
		switch stmt := statement.Stmt.(type) {
		case *syntax.CreateSQLFunction:
			m.digest = syntax.Fingerprint(statement.Source.Text(syntax.Span{Start: stmt.Name.End, End: stmt.End}))
			syntax.Walk(stmt, m.note)
		case *syntax.CreateFunction:
			m.literals = append([]string{stmt.Class, stmt.Code}, stmt.Resources...)
		}
	}
	return m
}

// compareWrite seeds the columns of a table that a proposed statement computes in another way than
// the nearest of the statements that write it now.
func (a *analysis) compareWrite(c *code, i int, table string, current []*code) {
	if a.table(table) == nil {
		return
	}
	columns, reason := []string{allRows}, "it writes other rows"
	if c.script != nil {
		if view, ok := c.script.Statements[i].Stmt.(*syntax.CreateView); ok && view.IfNotExists {
			delete(a.replaced, table)
			return
		}
		proposed := outlineOf(c.script.Statements[i], c.before[i])
		for _, old := range current {
			for j, l := range old.before {
				if old.script == nil || !slices.Contains(l.Outputs, table) {
					continue
				}
				differences := outlineOf(old.script.Statements[j], l).differences(proposed)
				if !slices.Contains(differences, allRows) && (slices.Contains(columns, allRows) || len(differences) < len(columns)) {
					columns, reason = differences, "it computes "+strings.Join(differences, ", ")+" in another way"
				}
			}
		}
	}
	for _, column := range columns {
		a.changes(c, trace.Column{Table: table, Name: column}, reason)
	}
}
