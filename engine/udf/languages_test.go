//go:build integration

package udf_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/engine/script"
	"headwater/engine/sqltest"
	"headwater/engine/udf"
	"headwater/sql/diag"
)

var classes = strings.Fields("Shout Plus Pid Words Tally Open Plain Times Nested Epoch Letters Misbehave Kind Field Unsigned Liar")

// openWith returns a stack with a function for each class in testdata.
func openWith(t *testing.T, language udf.Language, config udf.Config) *sqltest.Stack {
	stack := sqltest.OpenWith(t, config)
	prefix, code := "functions.", "functions.py"
	if language == udf.Java {
		prefix, code = "Functions$", "functions.jar"
		stack.AddJar(code, "testdata/Functions.java")
	} else {
		stack.AddFile("testdata/" + code)
	}
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	for path, content := range map[string]string{"a.txt": "first", "deep/b.txt": "second"} {
		file, _ := archive.Create(path)
		_, _ = file.Write([]byte(content))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	stack.AddResource("bundle.zip", bundle.Bytes())
	stack.AddResource("greeting.txt", []byte("你好"))
	sql := "create table pairs as select 1 as k, 'one' as v; add table pairs as lookup;"
	sql += fmt.Sprintf("create function read as '%sRead' using '%s,greeting.txt,lookup,bundle.zip';", prefix, code)
	for _, class := range classes {
		sql += fmt.Sprintf("create function %s as '%s' using '%s';", class, prefix+class, code)
	}
	stack.Run(sql)
	return stack
}

func TestLanguages(t *testing.T) {
	t.Setenv("HEADWATER_TOKEN", "secret")
	for _, language := range []udf.Language{udf.Java, udf.Python} {
		t.Run(string(language), func(t *testing.T) {
			stack := openWith(t, language, udf.Config{Limits: script.Limits{Memory: 400 << 20, Log: 1 << 20}, PipeBytes: 16 << 20})
			stack.RunFile("testdata/both.sqltest", job.DuckDB)
			stack.RunFile("testdata/"+string(language)+".sqltest", job.DuckDB)
			checkWarmth(t, stack)
			checkOutput(t, stack)
			checkMisbehaviour(t, stack)
			checkRecords(t, stack)
		})
	}
}

func checkWarmth(t *testing.T, stack *sqltest.Stack) {
	seen := map[string]bool{}
	const jobs = 12 // more than the pool keeps, so that one must serve twice
	for range jobs {
		seen[stack.Result(stack.Run("select pid();"))[0]] = true
	}
	if len(seen) == jobs {
		t.Error("each job started a worker")
	}
}

func checkOutput(t *testing.T, stack *sqltest.Stack) {
	j := stack.Run("select misbehave('print'), misbehave('environment');")
	log, err := stack.Queue.Log(stack.Context, j)
	if got := stack.Result(j); err != nil || got[0] != "print | null" || !strings.Contains(log, "on stdout") || !strings.Contains(log, "on stderr") {
		t.Errorf("got %q, %v, and the log:\n%s", got, err, log)
	}
}

func checkMisbehaviour(t *testing.T, stack *sqltest.Stack) {
	stack.Run("create table kept as select 'old' as s;")
	for how, code := range map[string]diag.Code{
		"raise": diag.UserScript, "exit": script.CodeExited, "flood": script.CodeFlooded, "grow": script.CodeMemory,
	} {
		wantFailure(t, stack, "insert overwrite table kept select misbehave(s) from values ('fine'), ('"+how+"') t(s);", code)
	}
	wantFailure(t, stack, "set odps.function.timeout=1; insert overwrite table kept select misbehave('hang');", script.CodeHung)
	wantFailure(t, stack, "insert overwrite table kept select w from (select words('a raise') as (w, n)) t;", diag.UserScript)
	wantFailure(t, stack, "insert overwrite table kept select w from (select words('forever') as (w, n)) t;", script.CodeFlooded)
	if got := stack.Result(stack.Run("select shout(s) from kept;")); !slices.Equal(got, []string{"OLD"}) {
		t.Errorf("after the failures, the table holds %q", got)
	}
}

func checkRecords(t *testing.T, stack *sqltest.Stack) {
	stack.AddResource("greeting.txt", []byte("hello"))
	stack.Run("create table greeted as select read('file', 'greeting.txt') as s;")
	if got := stack.Result(stack.Run("select s from greeted;")); got[0] != "hello" {
		t.Errorf("a replaced resource still reads %q", got)
	}
	inputs := stack.Result(stack.Run("select input_tables from information_schema.tasks_history where output_tables = '[default.greeted]';"))
	if !slices.Equal(inputs, []string{"[default.colours]"}) {
		t.Errorf("the task read %q, and not the table of its resource", inputs)
	}
	now := stack.Warehouse.Store.Snapshot()
	defer now.Close()
	feeds, err := (&catalog.Function{Name: "default.read"}).Feeds(now)
	if err != nil || len(feeds) != 1 || feeds[0].Table != "default.greeted" {
		t.Fatalf("the function feeds %v, %v", feeds, err)
	}
	use, err := catalog.GetCodeUse(now, feeds[0].InstID)
	if err != nil || !slices.ContainsFunc(use.Resources, func(r *catalog.ResourceVersion) bool { return r.Name == "greeting.txt" && r.Version == 2 }) {
		t.Errorf("the task used %+v, %v", use, err)
	}
}
