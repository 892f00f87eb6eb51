package sqljob

import (
	"context"
	"errors"
	"slices"
	"time"

	"headwater/engine/warehouse"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

// unit is one attempt at statements that commit together: a single one, or a script in script mode.
type unit struct {
	*execution
	ws    *warehouse.Workspace
	steps []*step
	// previewed counts the steps whose changes ws already shows.
	previewed int
	// current is the step to blame for an error.
	current *step
	// several says that a step may be followed by others, which then see its change.
	several bool
	// repeat says that an earlier attempt has given the warnings, and that the targets are claimed.
	repeat bool
	// sparkDeclined says that Spark refused an earlier attempt, which nobody had asked it to run.
	sparkDeclined bool
}

// step is a statement that has run as far as its commit.
type step struct {
	statement *syntax.Statement
	project   string
	settings  map[string]string
	started   time.Time
	plan      *plan.Plan
	lineage   *trace.Lineage
	inputs    *inputs
	code      *userCode

	// targets are the tables whose rows it writes.
	targets []string
	// change is nil for a statement that changes nothing. It may be called several times, and then
	// reads everything that it alters afresh.
	change                  func(*store.Tx) ([]tasks_history.Effect, error)
	outputRows, outputBytes int64
}

func (x *execution) newUnit(repeat bool) *unit { return &unit{execution: x, repeat: repeat} }

func (x *execution) newStep(statement *syntax.Statement) *step {
	return &step{
		statement: statement, project: x.session.Project(), settings: x.session.Settings(),
		started: x.warehouse.Now(), lineage: &trace.Lineage{},
	}
}

// errorf returns a semantic error at a node of the statement.
func (s *step) errorf(at syntax.Node, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Semantic, position(s.statement, at.Pos()), format, args...)
}

// didNothing records that the statement was skipped, as IF NOT EXISTS may ask.
func (s *step) didNothing() { s.lineage = &trace.Lineage{} }

func (u *unit) attempt(ctx context.Context, statements []*syntax.Statement, last bool) error {
	u.ws = u.warehouse.BeginAs(ctx)
	defer u.ws.Close()
	if inScriptMode(u.session) {
		if offender, err := checkScript(u.session, statements); err != nil {
			u.current = u.newStep(offender)
			return err
		}
	}
	if err := u.runAll(ctx, statements); err != nil {
		return err
	}
	u.ws.ReleaseEngine()
	if len(u.steps) == 0 {
		return nil
	}
	if !u.repeat {
		if err := u.claims.await(ctx, u.targets()); err != nil {
			return err
		}
	}
	commit := u.run.Commit
	if last {
		commit = u.run.Succeed
	}
	err := commit(u.record)
	if errors.Is(err, store.ErrTooBig) {
		return diag.Errorf(diag.Semantic, diag.Pos{}, "this changes too many partitions for one commit").
			Suggest("split it into statements that each change fewer")
	}
	return err
}

func (u *unit) runAll(ctx context.Context, statements []*syntax.Statement) error {
	u.several = u.several || len(statements) > 1
	for _, statement := range statements {
		if err := u.preview(); err != nil {
			return err
		}
		u.current = u.newStep(statement)
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := u.runStatement(ctx, u.current); err != nil {
			return err
		}
	}
	return nil
}

// preview shows the workspace what the steps so far will change, so that later ones can build on it.
func (u *unit) preview() error {
	for ; u.previewed < len(u.steps); u.previewed++ {
		if s := u.steps[u.previewed]; s.change != nil {
			u.current = s
			if err := u.ws.Try(func(tx *store.Tx) error {
				_, err := s.change(tx)
				return err
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// record applies every step and adds its task.
func (u *unit) record(tx *store.Tx) error {
	for _, s := range u.steps {
		u.current = s
		task := u.newTask(tx, s)
		if s.change != nil {
			effects, err := s.change(tx)
			if err != nil {
				return err
			}
			task.Effects = append(task.Effects, effects...)
			if err := u.audit(tx, s, task, nil); err != nil {
				return err
			}
		}
		if _, err := u.warehouse.Lineage.Record(tx, task); err != nil {
			return err
		}
		if err := u.warehouse.Catalog.RecordCodeUse(tx, task.InstID, s.code.use, task.Outputs); err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) targets() (tables []string) {
	for _, s := range u.steps {
		tables = append(tables, s.targets...)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

func (u *unit) warn(warnings ...*diag.Diagnostic) {
	if !u.repeat {
		u.run.Warn(warnings...)
	}
}

func (u *unit) runStatement(ctx context.Context, s *step) error {
	if err := u.beginUserCode(ctx, s); err != nil {
		return err
	}
	defer s.code.Release()
	u.ws.Unpin()
	if err := u.prepare(s); err != nil {
		return err
	}
	// What only changes the session is no task.
	switch stmt := s.statement.Stmt.(type) {
	case *syntax.Assign:
		return nil
	case *syntax.Use:
		return u.use(s, stmt)
	case *syntax.If:
		return u.branch(ctx, s, stmt)
	case *syntax.Set:
		if !stmt.Project {
			return u.set(stmt)
		}
	case *syntax.CreateSQLFunction:
		if stmt.Temporary {
			return nil
		}
	}
	u.logStart(s.statement)
	if err := u.perform(ctx, s); err != nil {
		return err
	}
	u.steps = append(u.steps, s)
	return s.finishUserCode()
}

func (u *unit) prepare(s *step) (err error) {
	planned := s.statement
	if explain, ok := planned.Stmt.(*syntax.Explain); ok {
		planned = nested(planned, explain.Stmt)
	}
	if s.plan, err = prepare(u.session, &contents{Reader: u.ws, code: s.code}, planned); planned == s.statement {
		s.lineage = trace.Statement(u.session, s.statement, s.plan)
	}
	u.warn(s.plan.Warnings...)
	return err
}

// nested returns a statement that stands inside another.
func nested(outer *syntax.Statement, inner syntax.Stmt) *syntax.Statement {
	return &syntax.Statement{Span: inner.Pos(), Source: outer.Source, Text: outer.Source.Text(inner.Pos()), Stmt: inner}
}

// perform does all of a statement's work but its change.
func (u *unit) perform(ctx context.Context, s *step) error {
	switch stmt := s.statement.Stmt.(type) {
	case *syntax.Query:
		return u.query(ctx, s)
	case *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Merge:
		return u.write(ctx, s)
	case *syntax.Load:
		return u.load(ctx, s, stmt)
	case *syntax.CreateTable:
		return u.createTable(ctx, s, stmt)
	case *syntax.CreateView:
		return u.createView(ctx, s, stmt)
	case *syntax.CreateSQLFunction:
		return u.createFunction(ctx, s, stmt)
	case *syntax.CreateFunction:
		return u.createExternal(ctx, s, stmt)
	case *syntax.AddResource:
		return u.addResource(ctx, s, stmt)
	case *syntax.CreateProject:
		return u.createProject(ctx, s, stmt)
	case *syntax.Drop:
		return u.drop(ctx, s, stmt)
	case *syntax.Truncate:
		return u.truncate(ctx, s, stmt)
	case *syntax.Alter:
		return u.alter(ctx, s, stmt)
	case *syntax.Set:
		return u.setProject(ctx, s, stmt)
	case *syntax.Show:
		return u.show(s, stmt)
	case *syntax.Describe:
		return u.describe(ctx, s, stmt)
	case *syntax.Explain:
		return u.explain(ctx, s)
	}
	u.run.Logf("Nothing needs doing here.")
	return nil
}
