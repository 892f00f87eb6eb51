// Package datasync copies rows between the warehouse and MySQL, object storage and folders, and
// takes in the lines of log collectors.
//
// Rows stream into new files, and one commit then publishes those with the task and its lineage.
// A sync that fails leaves only its task.
package datasync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/engine/datasource"
	"headwater/engine/datasync/syncspec"
	"headwater/engine/job"
	"headwater/engine/sqljob"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/sql/diag"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

const (
	codeFailed        diag.Code = "HW-SYNC"
	codeDirtyRow      diag.Code = "HW-DIRTY-ROW"
	codeMissingColumn diag.Code = "HW-MISSING-COLUMN"
	codeDoubt         diag.Code = "HW-SYNC-DOUBT"
)

// Runner is the job.Runner for syncs.
type Runner struct {
	warehouse *warehouse.Warehouse
	sql       *sqljob.Runner
	sources   *datasource.Registry
}

// New returns a Runner.
func New(w *warehouse.Warehouse, sql *sqljob.Runner, sources *datasource.Registry) *Runner {
	return &Runner{w, sql, sources}
}

// Seal implements job.Sealer.
func (r *Runner) Seal(spec job.Spec) (job.Spec, error) {
	code, parameters, found := syncspec.Redact(spec.Code, spec.Parameters)
	if _, err := syncspec.Parse(spec.Code, spec.Parameters); err != nil && syncspec.MayHoldSecret(spec.Code) {
		code, found = "# Not shown, since it cannot be read and may hold a secret.", true
	}
	if !found {
		return spec, nil
	}
	return spec.Masked(r.sources.Sealer, code, parameters), nil
}

func (r *Runner) parse(spec job.Spec) (*syncspec.Sync, error) {
	original, err := spec.Unmasked(r.sources.Sealer)
	if err != nil {
		return nil, err
	}
	return syncspec.Parse(original.Code, original.Parameters)
}

// execution is one running sync.
type execution struct {
	*Runner
	*syncspec.Sync
	run     job.Run
	started time.Time
	tally   *tally
	// lineage grows as the two sides become known, so that a failed task has what was.
	lineage trace.Lineage
	// described has the columns of the outside tables, by URI.
	described map[string][]catalog.Column
}

// Run implements job.Runner.
func (r *Runner) Run(ctx context.Context, run job.Run) error {
	x := &execution{Runner: r, run: run, started: r.warehouse.Now(), described: map[string][]catalog.Column{}}
	err := x.copy(ctx)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cause, located := errors.AsType[*diag.Diagnostic](err)
	switch {
	case errors.Is(err, access.ErrDenied):
		cause = diag.Errorf(diag.NoPermission, diag.Pos{}, "%v", err)
	case !located:
		cause = diag.Errorf(codeFailed, diag.Pos{}, "%v", err)
	}
	if storeErr := run.Fail(cause, func(tx *store.Tx) error {
		task := x.task(tx)
		task.Status, task.Result, task.Columns = tasks_history.Failed, cause.Error(), task.Columns[:0]
		if cause.Code == job.CodeCancelled {
			task.Status = tasks_history.Cancelled
		}
		if _, err := r.warehouse.Lineage.Record(tx, task); err != nil || cause.Code != diag.NoPermission {
			return err
		}
		return x.audit(tx, task)
	}); storeErr != nil {
		run.Logf("The failed sync could not be recorded: %v", storeErr)
	}
	return cause
}

func (x *execution) copy(ctx context.Context) (err error) {
	if x.Sync, err = x.parse(x.run.Spec()); err != nil {
		return err
	}
	x.run.Warn(x.Warnings...)
	x.tally = newTally(x.run, x.Sync)
	x.Table.Name = catalog.FullName(x.run.Spec().Project, x.Table.Name)
	if x.ToMySQL != nil {
		return x.unload(ctx)
	}
	return x.load(ctx)
}

func (r *Runner) newTask(tx *store.Tx, owner access.Principal, project string, traced *trace.Lineage) *tasks_history.Task {
	return &tasks_history.Task{
		InstID: r.warehouse.Lineage.History().NewInstID(tx), Project: project, Status: tasks_history.Succeeded,
		Owner: owner.Name, OwnerID: owner.Name, EndTime: tx.Time(), Commit: tx.Number(),
		// Empty lists, unlike nil ones, are not filled in from the text.
		Inputs:  append([]string{}, slices.Compact(slices.Sorted(slices.Values(traced.Inputs)))...),
		Outputs: append([]string{}, traced.Outputs...),
		Columns: lineage.Columns(traced), Effects: []tasks_history.Effect{},
	}
}

func (x *execution) task(tx *store.Tx) *tasks_history.Task {
	j, spec := x.run.Job(), x.run.Spec()
	task := x.newTask(tx, j.Owner, j.Project, &x.lineage)
	task.Name, task.Type, task.OperationText = "Sync", string(job.Sync), spec.Code
	task.JobID, task.SubmitTime, task.StartTime = j.ID, j.SubmitTime, x.started
	spec.Origin.Label(task)
	return task
}

// succeed ends the job with its task, which complete fills in, in a commit that complete may add to.
func (x *execution) succeed(complete func(*store.Tx, *tasks_history.Task) error) error {
	return x.run.Succeed(func(tx *store.Tx) error {
		task := x.task(tx)
		if err := complete(tx, task); err != nil {
			return err
		}
		for _, uri := range slices.Concat(task.Inputs, task.Outputs) {
			if columns := x.described[uri]; columns != nil {
				if err := x.warehouse.Catalog.Describe(tx, uri, func(t *catalog.Table) { t.Columns = slices.Clone(columns) }); err != nil {
					return err
				}
			}
		}
		if _, err := x.warehouse.Lineage.Record(tx, task); err != nil {
			return err
		}
		return x.audit(tx, task)
	})
}

func (x *execution) audit(tx *store.Tx, task *tasks_history.Task) error {
	e := audit.Entry{Action: "SYNC", Project: task.Project, Target: strings.Join(task.Outputs, ", "), Detail: "task " + task.InstID}
	if x.Sync != nil {
		e.Project, _ = catalog.SplitName(x.Table.Name)
	}
	if task.Status != tasks_history.Succeeded {
		e.Outcome, e.Error = audit.Refused, task.Result
	}
	return job.Audit(tx, x.run, e)
}

func (x *execution) warnf(code diag.Code, format string, args ...any) {
	x.run.Warn(diag.Warningf(code, diag.Pos{}, format, args...))
}

// login finds the server that a definition means, which must be of one of kinds. The first is that of one written inline.
func (x *execution) login(ctx context.Context, c syncspec.Connection, kinds ...datasource.Kind) (datasource.Login, error) {
	login, err := x.findLogin(c, kinds)
	if err != nil {
		return login, err
	}
	return login, login.CheckUse(ctx, x.run.Spec().Project)
}

func (x *execution) findLogin(c syncspec.Connection, kinds []datasource.Kind) (datasource.Login, error) {
	environment := datasource.EnvironmentOf(x.run.Spec().Project)
	if c.Source != "" {
		login, err := x.sources.Login(c.Source, environment)
		if err == nil && !slices.Contains(kinds, login.Kind) {
			err = fmt.Errorf("the data source %s is of the kind %s, and this sync needs %s", login.Name, login.Kind, kinds[0])
		}
		return login, err
	}
	inline := datasource.Source{Kind: kinds[0], Environment: environment, Address: c.Address, User: c.User, TLS: c.TLS, Bucket: c.Space}
	if inline.Kind == datasource.MySQL {
		inline.Database, inline.Bucket = c.Space, ""
	}
	return x.sources.Inline(datasource.Login{Source: inline, Secret: c.Secret}, x.run.Spec().Project)
}

// Test connects to a data source as a sync would, and says why it cannot.
func (r *Runner) Test(ctx context.Context, name string, environment datasource.Environment) error {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return err
	}
	login, err := r.sources.Login(name, environment)
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, connectTimeout)
	defer stop()
	if login.Kind == datasource.MySQL {
		server, err := connect(ctx, login, r.warehouse.Zone, readOnly)
		if err != nil {
			return err
		}
		return server.Close()
	}
	files, err := openStorage(login)
	if err != nil {
		return err
	}
	defer files.Close()
	for _, err := range files.list(ctx, "") {
		return err
	}
	return nil
}

func count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
