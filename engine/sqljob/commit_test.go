package sqljob_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"headwater/engine"
	"headwater/engine/job"
	"headwater/engine/sqltest"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
)

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tasksOf(s *sqltest.Stack, filter tasks_history.Filter) (tasks []tasks_history.Task) {
	must(0, s.Warehouse.Lineage.History().Scan(s.Context, filter, func(task *tasks_history.Task) error {
		tasks = append(tasks, *task)
		return nil
	}))
	return tasks
}

// interrupted lets a test act between a job's work and its first commit.
type interrupted struct {
	job.Run
	once      *sync.Once
	meanwhile func()
}

func (r interrupted) Succeed(change func(*store.Tx) error) error {
	r.once.Do(r.meanwhile)
	return r.Run.Succeed(change)
}

type runnerFunc func(context.Context, job.Run) error

func (f runnerFunc) Run(ctx context.Context, run job.Run) error { return f(ctx, run) }

// race runs sql, and calls meanwhile just before that commits. It returns the job and its log.
func race(t *testing.T, s *sqltest.Stack, sql string, meanwhile func(queue *engine.Engine, id string)) (job.Job, string) {
	var queue *engine.Engine
	runner := runnerFunc(func(ctx context.Context, run job.Run) error {
		return s.Runner.Run(ctx, interrupted{run, &sync.Once{}, func() { meanwhile(queue, run.Job().ID) }})
	})
	queue = must(engine.Open(s.Warehouse.Store, engine.Config{Dir: t.TempDir(), Runners: map[job.Kind]job.Runner{job.SQL: runner}}))
	defer queue.Close()
	j := must(queue.Wait(s.Context, must(queue.Submit(s.Context, job.Spec{Code: sql}, "")).ID))
	return j, must(queue.Log(access.With(context.Background(), access.Admin), &j))
}

func TestAChangeMeanwhile(t *testing.T) {
	for _, c := range []struct {
		name, sql, meanwhile string
		again                bool
		failure              string
		rows                 []string
	}{
		{
			name: "to what was read of the target", sql: "update t set n = n * 10 where p = 'a'",
			meanwhile: "insert into t partition (p='a') values (2)", again: true, rows: []string{"10 | a", "20 | a"},
		},
		{
			name: "to another partition of the target", sql: "update t set n = n * 10 where p = 'a'",
			meanwhile: "insert into t partition (p='b') values (2)", rows: []string{"2 | b", "10 | a"},
		},
		{
			name: "that adds a partition which the filter takes", sql: "delete from t where p >= 'a'",
			meanwhile: "insert into t partition (p='b') values (2)", again: true,
		},
		{
			name: "to what MAX_PT saw", sql: "insert into t partition (p) select 3, max_pt('t')",
			meanwhile: "insert into t partition (p='b') values (2)", again: true, rows: []string{"1 | a", "2 | b", "3 | b"},
		},
		{
			name: "to a target that was not read", sql: "insert into t partition (p='a') values (3)",
			meanwhile: "insert overwrite table t partition (p='a') values (2)", rows: []string{"2 | a", "3 | a"},
		},
		{
			name: "of the target's columns", sql: "insert into t partition (p='a') values (3)",
			meanwhile: "alter table t change column n n double", again: true, rows: []string{"1.0 | a", "3.0 | a"},
		},
		{
			name: "of rows that are being converted", sql: "alter table t change column n n double",
			meanwhile: "insert into t partition (p='a') values (2)", again: true, rows: []string{"1.0 | a", "2.0 | a"},
		},
		{
			name: "under a script", sql: "set odps.sql.submit.mode=script; create table u (n bigint); @v := select n + 5 n from t where p = 'a';" +
				"insert into u select * from @v; insert overwrite table t partition (p='a') select * from @v",
			meanwhile: "insert into t partition (p='a') values (2)", again: true, rows: []string{"6 | a", "7 | a"},
		},
		{
			name: "that drops the target and brings its name back", sql: "insert into t partition (p='a') values (3)",
			meanwhile: "drop table t; create table t (n bigint) partitioned by (p string)", failure: "was dropped or renamed",
		},
		{
			name: "that takes the name", sql: "create table u as select 1 n",
			meanwhile: "create table u (n bigint)", failure: "already exists", rows: []string{"1 | a"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := sqltest.Open(t)
			s.Run("create table t (n bigint) partitioned by (p string); insert into t partition (p='a') values (1)")
			j, log := race(t, s, c.sql, func(*engine.Engine, string) { s.Run(c.meanwhile) })
			if got := fmt.Sprint(j.Err()); (j.Status == job.Failed) != (c.failure != "") || !strings.Contains(got, c.failure) {
				t.Errorf("%s: %s", j.Status, got)
			}
			same(t, strings.Contains(log, "Running again"), c.again)
			same(t, s.Result(s.Run("select * from t where p <> '' order by n limit 9")), c.rows)
		})
	}
}

func TestConcurrentUpdatesAreAllKept(t *testing.T) {
	s := sqltest.Open(t)
	s.Run("create table counter as select 0 n")
	var jobs []job.Job
	for range 16 {
		jobs = append(jobs, must(s.Queue.Submit(s.Context, job.Spec{Code: "update counter set n = n + 1"}, "")))
	}
	for _, j := range jobs {
		same(t, must(s.Queue.Wait(s.Context, j.ID)).Status, job.Succeeded)
	}
	same(t, s.Result(s.Run("select n from counter")), []string{"16"})
}

func TestACancelledStatementLeavesOnlyItsTask(t *testing.T) {
	s := sqltest.Open(t)
	s.Run("create table source as select 1 n; create table t (n bigint)")
	j, _ := race(t, s, "insert into t select n from source", func(queue *engine.Engine, id string) {
		impatient, stop := context.WithCancel(s.Context)
		stop()
		must(queue.Cancel(impatient, id))
	})
	tasks := tasksOf(s, tasks_history.Filter{JobID: j.ID})
	same(t, []any{j.Status, len(tasks), tasks[0].Status}, []any{job.Cancelled, 1, tasks_history.Cancelled})
	same(t, s.Result(s.Run("select count(*) from t")), []string{"0"})
	same(t, s.Warehouse.Lineage.History().Usage("default.t").Writes, 0)
}

func TestTasksStoreEffectsVersionsAndPredicates(t *testing.T) {
	s := sqltest.Open(t)
	j := s.RunSpec(job.Spec{Parameters: map[string]string{"day": "20240301"}, Code: `
		create table source (n bigint) partitioned by (dt string, hh string);
		insert into source partition (dt, hh) values (1, '${day}', '00'), (2, '${day}', '01'), (3, '20240302', '00');
		set odps.sql.mapper.cpu=100;
		create table total as select sum(n) n from source where dt = concat('${day}', '') and hh like '%1';
		insert overwrite table source partition (dt, hh) select n, 'x', 'y' from total where n < 0;
		delete from source where dt = 20240302;
		truncate table total;
		alter table total rename to sum;
		alter table source drop partition (hh='00');
		drop table if exists nothing;
		drop table sum;`})
	same(t, j.Status, job.Succeeded)
	tasks := tasksOf(s, tasks_history.Filter{JobID: j.ID})
	var effects []string
	for _, task := range tasks {
		effects = append(effects, fmt.Sprint(task.Inputs, task.Outputs, task.Effects))
	}
	same(t, effects, []string{
		"[] [] [{CREATE default.source  [] false}]",
		"[] [default.source] [{APPEND default.source  [dt=20240301/hh=00 dt=20240301/hh=01 dt=20240302/hh=00] false}]",
		"[default.source] [default.total] [{OVERWRITE default.total  [] false}]",
		"[default.total] [default.source] [{OVERWRITE default.source  [] true}]",
		"[default.source] [default.source] [{MODIFY default.source  [dt=20240302/hh=00] false}]",
		"[] [] [{TRUNCATE default.total  [] false}]",
		"[default.total] [default.sum] [{RENAME default.total default.sum [] false}]",
		"[] [] [{DROP default.source  [dt=20240301/hh=00 dt=20240302/hh=00] false}]",
		"[] [] []",
		"[] [] [{DROP default.sum  [] false}]",
	})
	same(t, tasks[2].Reads, []tasks_history.Read{{
		Table: "default.source", Predicate: "dt = '20240301' AND (hh LIKE '%1')",
		Partitions: []tasks_history.PartitionVersion{{Partition: "dt=20240301/hh=01", Version: tasks[1].Commit}},
	}})
	same(t, tasks[3].Reads, []tasks_history.Read{{Table: "default.total", Partitions: []tasks_history.PartitionVersion{{Version: tasks[2].Commit}}}})
	same(t, tasks[2].Columns[0].Sources, []tasks_history.Column{{Table: "default.source", Name: "n"}})
	same(t, tasks[2].Settings, `{"odps.sql.mapper.cpu":"100"}`)
	same(t, j.EndTime, tasks[len(tasks)-1].EndTime)
}

func TestAScriptsTasksShareOneCommit(t *testing.T) {
	s := sqltest.Open(t)
	j := s.Run(`set odps.sql.submit.mode=script; set odps.sql.step.script.mode=true;
		create table a as select 1 n; create table b as select n from a; set odps.sql.mapper.cpu=100;`)
	tasks := tasksOf(s, tasks_history.Filter{JobID: j.ID})
	same(t, []any{len(tasks), tasks[1].Commit, tasks[1].Reads[0].Partitions[0].Version}, []any{2, tasks[0].Commit, tasks[0].Commit})
	same(t, tasks[0].InstID < tasks[1].InstID, true)
}

func TestAnObservedTableHasNoRowsUntilItIsCreated(t *testing.T) {
	s := sqltest.Open(t)
	must(s.Warehouse.Lineage.Add(s.Context, []*tasks_history.Task{{
		InstID: "elsewhere", Status: tasks_history.Succeeded, EndTime: time.Now(), Inputs: []string{"seen"}, Outputs: []string{"other"},
	}}))
	for _, sql := range []string{"select * from seen", "drop table seen", "insert into seen values (1)"} {
		if err := s.RunSpec(job.Spec{Code: sql}).Err(); err == nil || !strings.Contains(err.Error(), "known only from history") {
			t.Errorf("%s: %v", sql, err)
		}
	}
	same(t, s.Result(s.Run("drop table if exists seen; create table seen as select 1 n; show tables")), []string{"seen"})
}

func TestShowCreateTableRunsAgain(t *testing.T) {
	s := sqltest.Open(t)
	ddl := func() string {
		j := s.Run("show create table `select`")
		var lines []string
		for _, row := range must(s.Runner.ReadResult(s.Context, must(s.Queue.ResultFile(s.Context, j)), j.Result, 0, 99)).Cells {
			lines = append(lines, *row[0])
		}
		return strings.Join(lines, "\n")
	}
	s.Run("create table `select` (`from` struct<`a`:array<decimal(5,2)>> comment 'it\\'s $\\173x}\\n\\\\', n bigint not null default -1)" +
		" partitioned by (dt varchar(8)) range clustered by (n) sorted by (n desc) tblproperties ('k;'='v') lifecycle 3")
	first := ddl()
	s.Run("drop table `select`;" + first)
	same(t, ddl(), first)
	same(t, strings.Contains(first, "RANGE CLUSTERED BY (`n`) SORTED BY (`n` DESC)"), true)
}

func TestDescPrintsABox(t *testing.T) {
	s := sqltest.Open(t)
	var lines []string
	for _, row := range s.Result(s.Run("create table t (id bigint comment '编号') comment 'Parts' partitioned by (dt string) lifecycle 3; desc t")) {
		if line := strings.Join(strings.Fields(strings.Trim(row, `"|`)), " "); !strings.Contains(line, "Time:") && line[0] != '+' {
			lines = append(lines, line)
		}
	}
	same(t, lines, []string{
		"Owner: admin | Project: default", "TableComment: Parts", "Lifecycle: 3", "InternalTable: YES | Size: 0",
		"Native Columns:", "Field | Type | Label | Comment", "id | bigint | | 编号",
		"Partition Columns:", "Field | Type | Label | Comment", "dt | string | |",
	})
}
