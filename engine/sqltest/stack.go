package sqltest

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"headwater/catalog"
	"headwater/engine"
	"headwater/engine/duckdb"
	"headwater/engine/job"
	"headwater/engine/resource"
	"headwater/engine/script"
	"headwater/engine/sqljob"
	"headwater/engine/udf"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/secret"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/tasks_history"
)

// Stack is every part that a SQL job passes through, on a temporary folder, in the zone Asia/Shanghai.
type Stack struct {
	// Context is the admin's, and ends with the test.
	Context   context.Context
	Warehouse *warehouse.Warehouse
	Runner    *sqljob.Runner
	Resources *resource.Library
	Queue     *engine.Engine

	t testing.TB
	// ahead is how far the clock has been moved, in nanoseconds.
	ahead atomic.Int64
}

// Open returns an empty Stack, which closes when the test ends.
func Open(t testing.TB) *Stack {
	t.Helper()
	return OpenWith(t, udf.Config{Limits: script.DefaultLimits})
}

// OpenWith is Open with other settings for users' code, and for the warehouse.
func OpenWith(t testing.TB, code udf.Config, changes ...func(*warehouse.Config)) *Stack {
	t.Helper()
	s, dir := &Stack{t: t, Context: access.With(t.Context(), access.Admin)}, t.TempDir()
	zone, err := time.LoadLocation("Asia/Shanghai")
	s.check(err)
	config := warehouse.Config{Dir: filepath.Join(dir, "warehouse"), Catalog: &catalog.Catalog{}, Zone: zone, Now: s.Now}

	config.Store, err = store.Open(filepath.Join(dir, "metadata"), s.Now)
	s.check(err)
	t.Cleanup(func() { s.check(config.Store.Close()) })
	history, err := tasks_history.Open(config.Store)
	s.check(err)
	config.Lineage, err = lineage.Open(config.Store, history, lineage.Config{Catalog: config.Catalog, Zone: zone})
	s.check(err)
	t.Cleanup(config.Lineage.Close)
	config.Engine, err = duckdb.NewPool(duckdb.Options{Dir: filepath.Join(dir, "engine")})
	s.check(err)
	t.Cleanup(func() { s.check(config.Engine.Close()) })
	for _, change := range changes {
		change(&config)
	}
	s.Warehouse, err = warehouse.Open(config)
	s.check(err)
	t.Cleanup(s.Warehouse.Close)
	s.Resources, err = resource.Open(filepath.Join(dir, "resources"), config.Store, config.Catalog)
	s.check(err)
	code.Dir = filepath.Join(dir, "workers")
	workers, err := udf.NewPool(code)
	s.check(err)
	t.Cleanup(workers.Close)
	shell := script.Shell{Limits: code.Limits, PlaceResources: s.Resources.Provide}
	s.Runner = sqljob.New(s.Warehouse, s.Resources, workers, filepath.Join(dir, "transfers"))
	s.Runner.Secrets, err = secret.Open(dir)
	s.check(err)
	s.Queue, err = engine.Open(config.Store, engine.Config{Dir: dir, HasSpark: config.SparkURL != "", Runners: map[job.Kind]job.Runner{job.SQL: s.Runner, job.Shell: shell}})
	s.check(err)
	t.Cleanup(s.Queue.Close)
	return s
}

func (s *Stack) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Now is the stack's clock.
func (s *Stack) Now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }

// Advance moves the clock forward.
func (s *Stack) Advance(by time.Duration) { s.ahead.Add(int64(by)) }

// RunSpec returns a job once it has ended, in whatever way.
func (s *Stack) RunSpec(spec job.Spec) *job.Job {
	s.t.Helper()
	j, err := s.Queue.Submit(s.Context, spec, "")
	s.check(err)
	j, err = s.Queue.Wait(s.Context, j.ID)
	s.check(err)
	return &j
}

// Run runs SQL that must succeed.
func (s *Stack) Run(sql string) *job.Job {
	s.t.Helper()
	j := s.RunSpec(job.Spec{Code: sql})
	if j.Status != job.Succeeded {
		s.t.Fatalf("%s\n%s: %v", sql, j.Status, j.Err())
	}
	return j
}

// Result returns the rows of a job's result, each written as in a test file.
func (s *Stack) Result(j *job.Job) []string {
	s.t.Helper()
	path, err := s.Queue.ResultFile(s.Context, j)
	s.check(err)
	page, err := s.Runner.ReadResult(s.Context, path, j.Result, 0, int(j.Result.Rows))
	s.check(err)
	var rows []string
	for _, row := range page.Cells {
		rows = append(rows, formatRow(row))
	}
	return rows
}
