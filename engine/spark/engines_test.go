//go:build integration

package spark_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"headwater/engine/job"
	"headwater/engine/sqltest"
	"headwater/engine/warehouse"
	"headwater/tasks_history"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fails(t *testing.T, j *job.Job, words ...string) {
	t.Helper()
	for _, word := range words {
		if j.Err() == nil || !strings.Contains(j.Err().Error(), word) {
			t.Errorf("the job is %s with %v, and should fail with %q", j.Status, j.Err(), word)
		}
	}
}

func onSpark(s *sqltest.Stack, sql string) *job.Job {
	return s.RunSpec(job.Spec{Code: sql, Engine: job.Spark})
}

// lastTask is that of a job of one statement, or of settings and one statement.
func lastTask(t *testing.T, s *sqltest.Stack, j *job.Job) *tasks_history.Task {
	t.Helper()
	if j.Status != job.Succeeded {
		t.Fatal(j.Err())
	}
	return must(s.Warehouse.Lineage.History().List(s.Context, j.TaskFilter(), 1, "")).Tasks[0]
}

func engineOf(task *tasks_history.Task) job.Engine {
	for _, field := range task.Extra {
		if field.Name == job.EngineField {
			return job.Engine(field.Value)
		}
	}
	return ""
}

func TestChoiceOfEngine(t *testing.T) {
	s := open(t, func(c *warehouse.Config) { c.SparkAbove = 10_000 })
	s.Run("create table small as select 1 as n; create table large as select md5(n) as s from (select explode(sequence(1, 2000)) as n) t")
	for _, c := range []struct {
		asked job.Engine
		sql   string
		want  job.Engine
	}{
		{"", "select count(*) from small", job.DuckDB},
		{"", "select count(*) from large", job.Spark},
		{"", "select max(get_idcard_sex(s)) from large", job.DuckDB},
		{"", "select count(*) from (select distinct map(s, 1) from large) t", job.DuckDB},
		{job.DuckDB, "select count(*) from large", job.DuckDB},
		{"", "setproject headwater.engine=spark", ""},
		{"", "select count(*) from small", job.Spark},
		{"", "set headwater.engine=duckdb; select count(*) from large", job.DuckDB},
		{job.DuckDB, "select count(*) from small", job.DuckDB},
	} {
		if got := engineOf(lastTask(t, s, s.RunSpec(job.Spec{Code: c.sql, Engine: c.asked}))); got != c.want {
			t.Errorf("%s, asking for %q, ran on %q, want %q", c.sql, c.asked, got, c.want)
		}
	}
}

func TestMissingFileFailsTheJob(t *testing.T) {
	s := open(t)
	s.Run("create table source as select 1 as n; insert into source values (2); create table target as select 7 as n")
	lost := must(filepath.Glob(filepath.Join(s.Warehouse.Dir, "1", "*.parquet")))[0]
	if err := os.Remove(lost); err != nil {
		t.Fatal(err)
	}
	fails(t, onSpark(s, "insert overwrite table target select n from source"), "is missing", filepath.Base(lost))
	same(t, s.Result(s.Run("select n from target")), []string{"7"})
}

// The second task stands in for a machine that lacks the shared folder, by deleting what the first has written.
func TestRowsThatNeverReachTheWarehouseFailTheJob(t *testing.T) {
	s := open(t)
	s.Run("create table source as select 1 as n; insert into source values (2); create table target as select 7 as n")
	s.AddResource("lose.sh", fmt.Appendf(nil, "mkdir %s/first || until rm %s/*/*/_temporary/0/task_*/*.parquet; do sleep 0.1; done; cat", t.TempDir(), s.Warehouse.Dir))
	fails(t, onSpark(s, "insert overwrite table target select transform(n) using 'sh lose.sh' resources 'lose.sh' as (n int) from source"),
		"Spark wrote 2 rows, but the warehouse has only 1")
	same(t, s.Result(s.Run("select n from target")), []string{"7"})
}

func TestRefusalsComeBeforeTheFirstStatement(t *testing.T) {
	s := open(t)
	s.Run("create table t (id string) partitioned by (p string)")
	for _, refused := range []string{
		"select get_idcard_sex(id) from made",
		"select get_idcard_sex(id) from t where p = max_pt('t')",
		"select not_yet_created(get_idcard_sex(id)) from made",
	} {
		fails(t, onSpark(s, "create table made as select '1' as id; "+refused), "HW-NOT-ON-SPARK", "GET_IDCARD_SEX")
		same(t, s.Result(s.Run("show tables like 'made'")), nil)
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	s := open(t)
	s.Run("create table t (n bigint) partitioned by (p string)")
	lastTask(t, s, onSpark(s, "insert into t partition (p) values (1, 'a b'), (2, '007'), (3, '#:$')"))
	fails(t, onSpark(s, "insert into t partition (p) select cast(p as bigint), p from t"), "ODPS-0123091")
	same(t, s.Result(onSpark(s, "select * from t order by n limit 9")), []string{"1 | a b", "2 | 007", "3 | #:$"})
	s.Run("truncate table t partition (p='a b'), partition (p='007'), partition (p='#:$')")
	eventually(t, "the files were gone", func() bool {
		return s.Warehouse.Maintain(s.Context) == nil && len(must(filepath.Glob(filepath.Join(s.Warehouse.Dir, "*", "*")))) == 0
	})
}

// TestUserCode runs the files that test users' code on DuckDB.
func TestUserCode(t *testing.T) {
	const folder = "../udf/testdata/"
	for code, prefix := range map[string]string{"functions.jar": "Functions$", "functions.py": "functions."} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			s := open(t)
			if code == "functions.jar" {
				s.AddJar(code, folder+"Functions.java")
			} else {
				s.AddFile(folder + code)
			}
			var bundle bytes.Buffer
			archive := zip.NewWriter(&bundle)
			must(must(archive.Create("a.txt")).Write([]byte("first")))
			must(must(archive.Create("deep/b.txt")).Write([]byte("second")))
			same(t, archive.Close(), nil)
			s.AddResource("bundle.zip", bundle.Bytes())
			s.AddResource("greeting.txt", []byte("你好"))
			s.Run("create table pairs as select 1 as k, 'one' as v; add table pairs as lookup;" +
				fmt.Sprintf("create function read as '%sRead' using '%s,greeting.txt,lookup,bundle.zip';", prefix, code))
			for class := range strings.FieldsSeq("Shout Plus Pid Words Tally Open Plain Times Nested Epoch Letters Misbehave Kind Field Unsigned Liar") {
				s.Run(fmt.Sprintf("create function %s as '%s' using '%s'", class, prefix+class, code))
			}
			if code == "functions.py" { // all else is the same for both languages, and each query is slow to start
				j := onSpark(s, "select shout(word), letters(word) from (select words('bb bb') as (word, place)) t group by word")
				same(t, engineOf(lastTask(t, s, j)), job.Spark)
				same(t, s.Result(j), []string{"BB | 4"})
			} else if ran, refused := s.RunFile(folder+"both.sqltest", job.Spark); refused*10 > ran {
				t.Errorf("Spark refused %d of %d blocks", refused, ran)
			}
		})
	}
	t.Run("transform", func(t *testing.T) {
		t.Parallel()
		s := open(t)
		s.AddResource("greeting.txt", []byte("你好"))
		s.AddResource("first.sh", []byte("#!/bin/sh\nread n; echo $n$(cat greeting.txt)\n"))
		_, refused := s.RunFile(folder+"transform.sqltest", job.Spark)
		same(t, refused, 1) // ESCAPED BY
	})
}
