package trace

import (
	"cmp"

	"headwater/sql/plan"
	"headwater/sql/syntax"
)

// Options are the surroundings in which scripts are analysed.
type Options struct {
	// Project is that of bare names. Empty means "default".
	Project string
	// Catalog has the schemas that the scripts do not give. It may be nil.
	Catalog plan.Catalog
	// SuggestTables makes the doubts about the first few unknown tables suggest near names, at the
	// cost of listing the project's tables for each.
	SuggestTables bool
	// Visit, if set, sees each statement that Script traces, with the schemas as those before it left them.
	Visit func(*syntax.Statement, plan.Catalog)
}

const maxTableSuggestions = 5

// Script returns the lineage of each statement of a script. A CREATE gives later statements their
// schema, and a statement that cannot be read hides no other.
func Script(script *syntax.Script, options Options) []*Lineage {
	return NewAnalyzer(options).Script(script)
}

// An Analyzer traces several scripts, each with the schemas that those before it made. A DROP lasts
// only to the end of its script. It is not safe for concurrent use.
type Analyzer struct {
	project string
	schemas schemas
	visit   func(*syntax.Statement, plan.Catalog)
}

// NewAnalyzer returns an Analyzer that has seen no script.
func NewAnalyzer(options Options) *Analyzer {
	a := &Analyzer{project: cmp.Or(options.Project, "default"), schemas: schemas{base: options.Catalog}, visit: options.Visit}
	if options.SuggestTables {
		a.schemas.listings = maxTableSuggestions
	}
	return a
}

// Script returns the lineage of each statement of a script.
func (a *Analyzer) Script(script *syntax.Script) []*Lineage {
	session := a.newSession()
	traced := make([]*Lineage, len(script.Statements))
	for i, statement := range script.Statements {
		traced[i] = a.statement(session, statement)
	}
	return traced
}

// Declare only learns the schemas that a script makes, so that scripts can be traced in any order.
func (a *Analyzer) Declare(script *syntax.Script) {
	session := a.newSession()
	for _, statement := range script.Statements {
		switch statement.Stmt.(type) {
		case nil, *syntax.Query, *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Merge:
		default:
			a.schemas.apply(session, statement, session.Resolve(&a.schemas, statement))
		}
	}
}

// Catalog returns the schemas as the last script left them. Tracing another script changes them.
func (a *Analyzer) Catalog() plan.Catalog { return &a.schemas }

func (a *Analyzer) newSession() *plan.Session {
	a.schemas.dropped = nil
	return plan.NewSession(a.project, nil)
}

func (a *Analyzer) statement(session *plan.Session, statement *syntax.Statement) *Lineage {
	if a.visit != nil {
		a.visit(statement, &a.schemas)
	}
	p := session.Resolve(&a.schemas, statement)
	l := Statement(session, statement, p)
	l.Doubts = append(l.Doubts, a.schemas.apply(session, statement, p)...)
	if branch, ok := statement.Stmt.(*syntax.If); ok {
		a.addArms(l, session, statement.Source, branch)
	}
	return l
}

// addArms gives an IF the lineage of both its arms, since either may run.
func (a *Analyzer) addArms(l *Lineage, session *plan.Session, source *syntax.Source, branch *syntax.If) {
	l.Result = nil
	add := func(arm []syntax.Stmt) {
		for _, stmt := range arm {
			inner := a.statement(session, &syntax.Statement{Span: stmt.Pos(), Source: source, Text: source.Text(stmt.Pos()), Stmt: stmt})
			l.Inputs, l.Outputs = append(l.Inputs, inner.Inputs...), append(l.Outputs, inner.Outputs...)
			l.Columns, l.Effects = append(l.Columns, inner.Columns...), append(l.Effects, inner.Effects...)
			l.Doubts, l.Problems = append(l.Doubts, inner.Doubts...), append(l.Problems, inner.Problems...)
		}
	}
	session.Either(func() { add(branch.Then) }, func() { add(branch.Else) })
	l.Inputs, l.Outputs, l.Columns = sortedSet(l.Inputs), sortedSet(l.Outputs), mergeTargets(l.Columns)
}
