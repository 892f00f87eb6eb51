package engine

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/access/accesstest"
	"headwater/internal/store"
	"headwater/sql/diag"
)

var admin = access.With(context.Background(), access.Admin)

// scripts runs each job's code by looking it up.
type scripts map[string]func(context.Context, job.Run) error

func (s scripts) Run(ctx context.Context, run job.Run) error {
	if script := s[run.Spec().Code]; script != nil {
		return script(ctx, run)
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openStore(t *testing.T) *store.Store {
	s := must(store.Open(t.TempDir(), time.Now))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func openEngine(t *testing.T, s *store.Store, runner scripts, config Config) *Engine {
	config.Dir, config.Runners = t.TempDir(), map[job.Kind]job.Runner{job.SQL: runner}
	e := must(Open(s, config))
	t.Cleanup(e.Close)
	return e
}

func submit(e *Engine, code string) string { return must(e.Submit(admin, job.Spec{Code: code}, "")).ID }

// blocker returns a script that reports its start and then waits to be stopped.
func blocker() (func(context.Context, job.Run) error, chan struct{}) {
	started := make(chan struct{}, 10)
	return func(ctx context.Context, _ job.Run) error {
		started <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}, started
}

func expectEnd(t *testing.T, e *Engine, id string, status job.Status, cause string) job.Job {
	t.Helper()
	j := must(e.Wait(admin, id))
	if j.Status != status || (j.Err() != nil) != (cause != "") || cause != "" && !strings.Contains(j.Err().Error(), cause) {
		t.Fatalf("the job is %s with error %v; want %s with %q", j.Status, j.Err(), status, cause)
	}
	return j
}

func stored(s *store.Store, key string) bool {
	return s.View(func(r store.Reader) error { _, err := r.Get([]byte(key)); return err }) == nil
}

func set(key string) func(*store.Tx) error {
	return func(tx *store.Tx) error { return tx.Set([]byte(key), nil) }
}

func TestJobKeepsItsLogWarningsAndLastResult(t *testing.T) {
	var scratch, first string
	e := openEngine(t, openStore(t), scripts{"work": func(_ context.Context, run job.Run) error {
		scratch, first = must(run.ScratchDir()), run.ResultPath()
		run.Logf("one")
		for rows, path := range []string{first, run.ResultPath()} {
			if err := errors.Join(os.WriteFile(path, nil, 0o600), run.Commit(nil)); err != nil {
				return err
			}
			run.SetResult(path, job.Result{Rows: int64(rows)})
		}
		run.Warn(diag.Warningf("HW-X", diag.Pos{Line: 1, Column: 2}, "two"))
		return nil
	}}, Config{})
	j := expectEnd(t, e, submit(e, "work"), job.Succeeded, "")
	var lines []string
	for line := range strings.Lines(must(e.Log(access.With(context.Background(), access.Admin), &j))) {
		_, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		lines = append(lines, text)
	}
	if want := []string{"one", "WARNING: HW-X:[1,2] two", "OK"}; !slices.Equal(lines, want) {
		t.Errorf("log = %q, want %q", lines, want)
	}
	if len(j.Diagnostics) != 1 || j.Result.Rows != 1 || j.StartTime.IsZero() || j.EndTime.Before(j.StartTime) {
		t.Errorf("job = %+v", j)
	}
	e.Close()
	for _, path := range []string{scratch, first} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was left behind", path)
		}
	}
	must(e.ResultFile(admin, &j))
	if err := e.removeResultsBefore(time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	if _, err := e.ResultFile(admin, &j); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("an expired result gave %v", err)
	}
}

func TestRepeatedKeyReturnsTheFirstJob(t *testing.T) {
	s := openStore(t)
	e := openEngine(t, s, nil, Config{})
	first := must(e.Submit(admin, job.Spec{}, "k"))
	if again := must(e.Submit(admin, job.Spec{}, "k")); again.ID != first.ID {
		t.Errorf("the repeat made job %s beside %s", again.ID, first.ID)
	}
	if other := must(e.Submit(accesstest.As(t, accesstest.Users(t, s), "other", "developer"), job.Spec{}, "k")); other.ID == first.ID {
		t.Error("another caller's key matched")
	}
}

func TestConcurrencyIsBoundedAndCancelStopsBothStates(t *testing.T) {
	block, started := blocker()
	e := openEngine(t, openStore(t), scripts{"block": block}, Config{Concurrency: 1})
	running, waiting, last := submit(e, "block"), submit(e, "block"), submit(e, "")
	<-started
	if j := must(e.Cancel(admin, waiting)); j.Status != job.Cancelled || !j.StartTime.IsZero() {
		t.Errorf("the waiting job is %s, started at %v", j.Status, j.StartTime)
	}
	if j := must(e.Get(admin, last)); j.Status != job.Queued {
		t.Errorf("a second job is %s while one runs", j.Status)
	}
	must(e.Cancel(admin, running))
	expectEnd(t, e, running, job.Cancelled, "cancelled by admin")
	expectEnd(t, e, last, job.Succeeded, "")
	if j := must(e.Cancel(admin, last)); j.Status != job.Succeeded {
		t.Errorf("cancelling an ended job made it %s", j.Status)
	}
}

func TestJobOutOfTimeCommitsOnlyItsFailure(t *testing.T) {
	s := openStore(t)
	entered := make(chan struct{})
	e := openEngine(t, s, scripts{"late": func(ctx context.Context, run job.Run) error {
		close(entered)
		<-ctx.Done()
		return run.Fail(run.Succeed(set("data")), set("failed task"))
	}}, Config{})
	id := must(e.Submit(admin, job.Spec{Code: "late", Timeout: time.Millisecond}, "")).ID
	<-entered
	expectEnd(t, e, id, job.Failed, "timeout of 1ms")
	if stored(s, "data") || !stored(s, "failed task") {
		t.Errorf("data stored: %v; failed task stored: %v", stored(s, "data"), stored(s, "failed task"))
	}
}

func TestPanicFailsOnlyItsJob(t *testing.T) {
	e := openEngine(t, openStore(t), scripts{"bad": func(context.Context, job.Run) error { panic("oh no") }}, Config{Concurrency: 1})
	expectEnd(t, e, submit(e, "bad"), job.Failed, "oh no")
	expectEnd(t, e, submit(e, ""), job.Succeeded, "")
}

func TestAfterACrashRunningJobsFailAndQueuedOnesRun(t *testing.T) {
	s := openStore(t)
	block, started := blocker()
	crashed := openEngine(t, s, scripts{"block": block}, Config{Concurrency: 1})
	running, queued := submit(crashed, "block"), submit(crashed, "")
	<-started

	// The first engine is left as it is, as a crash would leave its records.
	brief := openEngine(t, s, nil, Config{HoldQueued: true})
	expectEnd(t, brief, running, job.Failed, "interrupted")
	expectEnd(t, brief, submit(brief, ""), job.Succeeded, "")
	if j := must(brief.Get(admin, queued)); j.Status != job.Queued {
		t.Errorf("a held job is %s", j.Status)
	}
	expectEnd(t, openEngine(t, s, nil, Config{}), queued, job.Succeeded, "")
}

func TestFollowEndsWithTheFinalState(t *testing.T) {
	block, started := blocker()
	e := openEngine(t, openStore(t), scripts{"block": block}, Config{})
	id := submit(e, "block")
	<-started
	updates := must(e.Follow(admin, id, 0))
	seen := []job.Status{(<-updates).Status}
	must(e.Cancel(admin, id))
	for j := range updates {
		seen = append(seen, j.Status)
	}
	if want := []job.Status{job.Running, job.Cancelled}; !slices.Equal(seen, want) {
		t.Errorf("saw %v, want %v", seen, want)
	}
}

func TestListPagesNewestFirstAndFilters(t *testing.T) {
	e := openEngine(t, openStore(t), nil, Config{})
	ids := []string{submit(e, "Apple"), submit(e, "pear"), submit(e, "apple pie")}
	page, more, err := e.List(admin, Filter{Text: "APPLE"}, "", 1)
	if err != nil || !more || page[0].ID != ids[2] {
		t.Fatalf("first page: %v, %v, %v", page, more, err)
	}
	page, more, err = e.List(admin, Filter{Text: "APPLE"}, page[0].ID, 1)
	if err != nil || more || page[0].ID != ids[0] {
		t.Fatalf("second page: %v, %v, %v", page, more, err)
	}
	if all, none := must(e.Count(admin, Filter{Project: "Default"})), must(e.Count(admin, Filter{Status: job.Failed})); all != 3 || none != 0 {
		t.Errorf("counts = %d and %d, want 3 and 0", all, none)
	}
}

func TestSubmissionsThatCannotRunAreRefused(t *testing.T) {
	e := openEngine(t, openStore(t), nil, Config{})
	for want, spec := range map[string]job.Spec{
		"does not run OTHER": {Kind: "OTHER"},
		"no OTHER engine":    {Engine: "OTHER"},
		"negative":           {Timeout: -1},
		"limit is 32 MB":     {Code: strings.Repeat("x", maxCodeBytes+1)},
	} {
		if _, err := e.Submit(admin, spec, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := e.Submit(access.With(admin, access.Principal{Name: "admin", ReadOnly: true}), job.Spec{}, ""); !errors.Is(err, access.ErrDenied) {
		t.Errorf("a read-only caller got %v", err)
	}
}

func TestLogIsBounded(t *testing.T) {
	e := openEngine(t, openStore(t), scripts{"flood": func(_ context.Context, run job.Run) error {
		for range 3 {
			run.Logf("%s", strings.Repeat("x", maxLogBytes/2))
		}
		return nil
	}}, Config{})
	j := expectEnd(t, e, submit(e, "flood"), job.Succeeded, "")
	if log := must(e.Log(access.With(context.Background(), access.Admin), &j)); len(log) > maxLogBytes+200 || strings.Count(log, "the rest is left out") != 1 {
		t.Errorf("the log is %d bytes and ends %q", len(log), log[len(log)-100:])
	}
}
