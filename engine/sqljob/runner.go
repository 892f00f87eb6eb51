// Package sqljob runs scripts of MaxCompute SQL as jobs, and moves rows between tables and files.
//
// A statement is planned and run against a snapshot, and writes only new files. One commit then
// publishes those files, its task, its lineage and the job's state. A statement that fails or is
// cancelled leaves only its task.
package sqljob

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/engine/resource"
	"headwater/engine/udf"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/secret"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/redact"
	"headwater/sql/syntax"
)

// errChanged says that what a statement read of its own target is out of date, so that it must run again.
var errChanged = errors.New("another job changed it meanwhile")

// Runner is the job.Runner for SQL.
type Runner struct {
	// Secrets seals what scripts give to SET.
	Secrets *secret.Sealer

	warehouse   *warehouse.Warehouse
	resources   *resource.Library
	workers     *udf.Pool
	transferDir string
	claims      claims
	// inspections has an entry for each query that is running outside a job.
	inspections chan struct{}
}

// New returns a Runner. transferDir is its own folder, for files on their way into or out of a table.
func New(w *warehouse.Warehouse, resources *resource.Library, workers *udf.Pool, transferDir string) *Runner {
	return &Runner{warehouse: w, resources: resources, workers: workers, transferDir: transferDir, inspections: make(chan struct{}, maxInspections)}
}

// execution is one running job.
type execution struct {
	*Runner
	run     job.Run
	session *plan.Session
	// now is what getdate() gives throughout the job.
	now time.Time
}

// Run implements job.Runner.
func (r *Runner) Run(ctx context.Context, run job.Run) error {
	spec, err := run.Spec().Unmasked(r.Secrets)
	if err != nil {
		return err
	}
	defer r.discardTransfer(spec.Parameters[uploadParameter])
	x := &execution{Runner: r, run: run, now: r.warehouse.Now()}
	if err := r.warehouse.Store.View(func(now store.Reader) (err error) {
		x.session, err = newSession(catalog.SeenBy(ctx, now), spec.Project)
		return err
	}); err != nil {
		return err
	}
	statements := x.parse(spec)
	// Half a script is worse than none, so what can never run stops the job before it starts.
	for _, statement := range statements {
		if err := x.refusal(statement); err != nil {
			return x.fail(ctx, x.newStep(statement), err)
		}
	}
	if statement, err := x.refusalBySpark(ctx, statements); err != nil {
		return x.fail(ctx, x.newStep(statement), err)
	}
	// Trailing settings change nothing, so the job can end in the commit of the statement before them.
	for len(statements) > 1 && isSetting(statements[len(statements)-1]) {
		statements = statements[:len(statements)-1]
	}
	for len(statements) > 0 {
		size := 1
		if inScriptMode(x.session) {
			size = len(statements)
		}
		if err := x.runUnit(ctx, statements[:size], size == len(statements)); err != nil {
			return err
		}
		statements = statements[size:]
	}
	return nil
}

func newSession(r store.Reader, project string) (*plan.Session, error) {
	p, err := requireProject(r, project)
	if err != nil {
		return nil, err
	}
	return plan.NewSession(p.Name, p.Settings), nil
}

func requireProject(r store.Reader, name string) (*catalog.Project, error) {
	p, err := catalog.GetProject(r, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, catalog.ProjectNotFound(r, name)
	}
	return p, err
}

func isSetting(statement *syntax.Statement) bool {
	set, ok := statement.Stmt.(*syntax.Set)
	return ok && !set.Project && set.Key != ""
}

// runUnit runs statements that commit together, again if need be. After a lost race it claims its
// targets, so that a stream of quick writers cannot keep a slow statement from ever committing.
func (x *execution) runUnit(ctx context.Context, statements []*syntax.Statement, last bool) error {
	project, settings := x.session.Project(), x.session.Settings()
	claimed, declined := false, false
	for {
		u := x.newUnit(claimed)
		u.sparkDeclined = declined
		err := u.attempt(ctx, statements, last)
		if err == nil {
			return nil
		}
		switch {
		case errors.Is(err, errChanged):
			x.run.Logf("Running again: %v.", err)
		case u.current.sparkDeclined(err):
			declined = true
			x.run.Logf("Running again on DuckDB, since %s.", diag.From(err).Message)
		default:
			return x.fail(ctx, u.current, err)
		}
		if len(statements) > 1 {
			x.session = plan.NewSession(project, settings)
		}
		if !claimed {
			release, err := x.claims.claim(ctx, u.targets())
			if err != nil {
				return x.fail(ctx, u.current, err)
			}
			defer release() //nolint:gocritic // reached once
			claimed = true
		}
	}
}

// fail ends the job, and records the statement that failed.
func (x *execution) fail(ctx context.Context, s *step, err error) error {
	cause := locate(err, position(s.statement, s.statement.Span))
	if _, isLoad := s.statement.Stmt.(*syntax.Load); isLoad && x.run.Spec().Parameters[uploadParameter] != "" {
		cause.Pos = diag.Pos{} // it would pass for a place in the file
	}
	if storeErr := x.run.Fail(cause, func(tx *store.Tx) error {
		task := x.failedTask(ctx, tx, s, cause)
		if cause.Code == diag.NoPermission {
			if err := x.audit(tx, s, task, cause); err != nil {
				return err
			}
		}
		if _, err := x.warehouse.Lineage.Record(tx, task); err != nil || s.code == nil {
			return err
		}
		return x.warehouse.Catalog.RecordCodeUse(tx, task.InstID, s.code.use, nil)
	}); storeErr != nil {
		x.run.Logf("The failed statement could not be recorded: %v", storeErr)
	}
	return cause
}

func (x *execution) logStart(statement *syntax.Statement) {
	const most = 120
	text := redact.Text(statement.Text)
	text = strings.Join(strings.Fields(text[:min(len(text), 4*most)]), " ")
	if runes := []rune(strings.ToValidUTF8(text, "")); len(runes) > most {
		text = string(runes[:most]) + "..."
	}
	x.run.Logf("Line %d: %s", position(statement, statement.Span).Line, text)
}

func position(statement *syntax.Statement, span syntax.Span) diag.Pos {
	line, column := statement.Source.Position(span.Start)
	return diag.Pos{Line: line, Column: column}
}

// locate returns err as a diagnostic, at pos unless it has a place of its own.
func locate(err error, pos diag.Pos) *diag.Diagnostic {
	located := *diag.From(err)
	if errors.Is(err, access.ErrDenied) || errors.Is(err, access.ErrSignedOut) {
		located.Code = diag.NoPermission
	}
	if located.Line == 0 {
		located.Pos = pos
	}
	return &located
}

// count words a number of things, such as "1 row" or "3 rows".
func count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// someOf lists the first few of names.
func someOf(names []string) string {
	const most = 5
	if len(names) > most {
		names = append(slices.Clip(names[:most]), fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}
