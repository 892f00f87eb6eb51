package udf_test

import (
	"strings"
	"testing"

	"headwater/engine/job"
	"headwater/engine/script"
	"headwater/engine/sqltest"
	"headwater/engine/udf"
	"headwater/sql/diag"
)

func TestTransform(t *testing.T) {
	stack := sqltest.Open(t)
	stack.AddResource("greeting.txt", []byte("你好"))
	stack.AddResource("first.sh", []byte("#!/bin/sh\nread line; echo $line$(cat greeting.txt)\n"))
	stack.RunFile("testdata/transform.sqltest", job.DuckDB)
}

func TestTransformIsStoppedForEndlessRows(t *testing.T) {
	stack := sqltest.OpenWith(t, udf.Config{PipeBytes: 1 << 20})
	wantFailure(t, stack, "select transform(1) using 'yes';", script.CodeFlooded)
}

func TestMissingRuntimeIsNamedWhenJobsMayNotInstall(t *testing.T) {
	stack := sqltest.OpenWith(t, udf.Config{Runtimes: udf.Runtimes{Dir: t.TempDir(), Manual: true}})
	stack.AddResource("f.py", nil)
	failure := wantFailure(t, stack, "create function f as 'f.F' using 'f.py'; select f(1);", udf.CodeNoRuntime)
	if !strings.Contains(failure, "headwater runtime install python") {
		t.Errorf("the error does not say what to do: %v", failure)
	}
}

func TestDoctorNamesWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	var missing []string
	for _, check := range (udf.Config{Runtimes: udf.Runtimes{Dir: t.TempDir()}}).Doctor(t.Context()) {
		if !check.Ready && check.Language != udf.SandboxCheck {
			missing = append(missing, check.Part)
		}
	}
	if got := strings.Join(missing, " "); got != "java javac mvn runtime python3 runtime" {
		t.Errorf("missing: %s", got)
	}
}

func wantFailure(t *testing.T, stack *sqltest.Stack, sql string, code diag.Code) (message string) {
	t.Helper()
	failure := stack.RunSpec(job.Spec{Code: sql}).Err()
	if failure == nil || failure.Code != code {
		t.Fatalf("%s\ngot %v, want %s", sql, failure, code)
	}
	return failure.Error()
}
