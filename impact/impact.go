// Package impact says what a change of a table, a column, a function or some SQL would do downstream.
//
// It compiles the code that is current, before and after the change: views, functions, the nodes in
// production, and the last statements that wrote each table. Nothing is run, and nothing is changed.
package impact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"headwater/annotations"
	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/sql/diag"
	"headwater/tasks_history"
	"headwater/workflow"
	"headwater/workflow/definition"
)

const (
	codeUnchecked diag.Code = "HW-UNCHECKED"
	// maxFindings bounds a report, and the work for it.
	maxFindings = 10_000
)

// Kind is what a Finding is about. The values are GraphQL's.
type Kind string

// The kinds.
const (
	View Kind = "VIEW"
	// Node is a workflow's node, here or in another scheduler.
	Node Kind = "NODE"
	// Statement is one that was run outside any workflow.
	Statement Kind = "STATEMENT"
	Function  Kind = "FUNCTION"
	// Proposal is the proposed SQL itself.
	Proposal Kind = "PROPOSAL"
)

// Finding is one piece of code that a change affects.
type Finding struct {
	Kind Kind
	// Name is that of a view or function, workflow/node, or the id of a statement's last task.
	Name   string
	Reason string
	// Tables are the affected ones that it writes, and Columns their affected columns, in full.
	Tables, Columns []string
	// Owners are those of the code and of Tables.
	Owners []string
}

// Report is what a change would do. Its findings come nearest first.
type Report struct {
	// Breaks would fail to compile. Changes would still run, and may give other values.
	Breaks, Changes []*Finding
	Diagnostics     []*diag.Diagnostic
}

// Owners returns everyone who owns something in the report.
func (r *Report) Owners() (owners []string) {
	for _, f := range slices.Concat(r.Breaks, r.Changes) {
		owners = append(owners, f.Owners...)
	}
	return sortedSet(owners)
}

func sortedSet(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}

// Subject is a change. It has one of Table, Function and SQL. A table, its Column or a function is judged as if it were dropped.
type Subject struct {
	// Project is that of bare names.
	Project                      string
	Table, Column, Function, SQL string
}

// Checker judges changes against a store's catalog and history, and a scheduler's workflows.
type Checker struct {
	Store     *store.Store
	Lineage   *lineage.Index
	Scheduler *workflow.Scheduler
}

// Check returns what a change would do.
func (c *Checker) Check(ctx context.Context, s Subject) (*Report, error) {
	if given := len(slices.DeleteFunc([]string{s.Table, s.Function, s.SQL}, func(text string) bool { return text == "" })); given != 1 {
		return nil, errors.New("name one thing to check: a table, a column of a table, a function or some SQL")
	}
	if s.Column != "" && s.Table == "" {
		return nil, fmt.Errorf("the column %.100s needs its table", s.Column)
	}
	s.Project = cmp.Or(strings.ToLower(s.Project), catalog.DefaultProject)
	named := []string{catalog.FullName(s.Project, s.Table+s.Function)}
	if s.SQL != "" {
		named = namesIn(s.Project, s.SQL)
	}
	for _, name := range named {
		if err := c.Lineage.CheckTable(ctx, name); err != nil {
			return nil, err
		}
	}
	return c.analyse(ctx, nil, func(a *analysis) error {
		switch {
		case s.SQL != "":
			return a.proposeScript(s.Project, s.SQL)
		case s.Function != "":
			return a.removeFunction(catalog.FullName(s.Project, s.Function))
		}
		return a.removeTable(catalog.FullName(s.Project, s.Table), s.Column)
	})
}

// CheckDeployment returns what putting a version of a workflow into production would do. before is
// the version that is there, or nil.
func (c *Checker) CheckDeployment(ctx context.Context, before, after *definition.Workflow) (*Report, error) {
	if sight := access.SightOf(ctx); sight.Limited() && leavesSight(sight, after) {
		return &Report{Diagnostics: []*diag.Diagnostic{lineage.Hidden("the impact was not checked, since the workflow names tables")}}, nil
	}
	return c.analyse(ctx, after, func(a *analysis) error {
		a.proposeWorkflow(before, after)
		return nil
	})
}

// analyse takes the nodes of replacement, if there is one, in place of those of its name in production.
func (c *Checker) analyse(ctx context.Context, replacement *definition.Workflow, change func(*analysis) error) (report *Report, err error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	workflows, err := c.Scheduler.InProduction(ctx)
	if err != nil {
		return nil, err
	}
	if replacement != nil {
		workflows = append(slices.DeleteFunc(workflows, func(w *definition.Workflow) bool { return w.Name == replacement.Name }), replacement)
	}
	err = c.Store.View(func(r store.Reader) error {
		a := newAnalysis(ctx, r, c.Lineage, workflows)
		if err := change(a); err != nil {
			return err
		}
		a.spread()
		report = a.report()
		return cmp.Or(a.err, context.Cause(ctx))
	})
	return report, err
}

func (a *analysis) report() *Report {
	report := &Report{Diagnostics: a.diagnostics}
	sight, hidden := access.SightOf(a.ctx), map[*[]*Finding]int{}
	for _, c := range a.affected {
		if !sight.Sees(c.project) {
			if c.broken != "" {
				hidden[&report.Breaks]++
			} else {
				hidden[&report.Changes]++
			}
			continue
		}
		f := &Finding{Kind: c.kind, Name: c.name, Reason: cmp.Or(c.broken, c.changed), Owners: []string{c.owner}}
		for column := range c.columns {
			if f.Tables = append(f.Tables, column.Table); column.Name != allRows {
				f.Columns = append(f.Columns, column.String())
			}
		}
		if c.broken != "" {
			report.Breaks, f.Tables = append(report.Breaks, f), append(f.Tables, c.brokenOutputs...)
		} else {
			report.Changes = append(report.Changes, f)
		}
		f.Tables, f.Columns = sortedSet(f.Tables), sortedSet(f.Columns)
		for _, table := range f.Tables {
			if !sight.Sees(tasks_history.ProjectOf(table)) {
				continue
			}
			sheet, err := annotations.Read(a.reader, table)
			a.fail(err)
			f.Owners = append(f.Owners, sheet[""].Owners...)
			if t := a.table(table); t != nil {
				f.Owners = append(f.Owners, t.Owner)
			}
		}
		f.Owners = sortedSet(f.Owners)
	}
	for findings, count := range hidden {
		*findings = append(*findings, hiddenFinding(count))
	}
	maps.DeleteFunc(a.unchecked, func(_, project string) bool { return !sight.Sees(project) })
	if names := slices.Sorted(maps.Keys(a.unchecked)); names != nil {
		const most = 5
		if len(names) > most {
			names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
		}
		report.Diagnostics = append(report.Diagnostics, diag.Warningf(codeUnchecked, diag.Pos{},
			"these could not be compiled in full even before the change, for lack of SQL or schemas, so a break in them may be missed: %s",
			strings.Join(names, ", ")))
	}
	return report
}
