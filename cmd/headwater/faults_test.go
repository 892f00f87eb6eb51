package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"headwater/internal/failpoint"
)

var errInjected = errors.New("injected fault")

// A fault fails one step of the commits under a folder, and with lasting all that follow it.
type fault struct {
	dir     string
	at      int64
	lasting bool
	reached atomic.Int64
	step    atomic.Value
}

func (f *fault) decide(step failpoint.Step, path string) error {
	if !strings.HasPrefix(path, f.dir) {
		return nil
	}
	switch n := f.reached.Add(1); {
	case n == f.at:
		f.step.Store(step)
	case n < f.at || !f.lasting:
		return nil
	}
	return errInjected
}

const freshTables = `DROP TABLE IF EXISTS a; DROP TABLE IF EXISTS b; DROP TABLE IF EXISTS c;
	CREATE TABLE a (n BIGINT) PARTITIONED BY (dt STRING); CREATE TABLE b AS SELECT 7 AS n;
	INSERT INTO a PARTITION (dt) VALUES (1, 'x'), (2, 'y');`

// contents returns the tables with their rows, and how many successful tasks have had the marker in their text.
func contents(admin caller, marker string) (tables string, tasks int64) {
	answer := admin.must(`{
		tables(project: "default") { nodes { name rowCount partitions { nodes { name rowCount } } profile { columns { min max } } } }
		tasksHistory(filter: {text: %q, status: SUCCEEDED}) { totalCount }
	}`, marker)
	return answer.Get("tables").Raw, answer.Get("tasksHistory.totalCount").Int()
}

// acknowledged submits code, and returns the status that the server acknowledges, if any.
func acknowledged(admin caller, code string) string {
	id := gjson.Get(admin.ask(fmt.Sprintf(`mutation { submitJob(input: {code: %q}) { id } }`, code)), "data.submitJob.id")
	if !id.Exists() {
		return ""
	}
	return admin.must(`{ job(id: %s, waitSeconds: 120) { status } }`, id.Raw).Get("job.status").Str
}

func TestACommitIsWholeOrAbsentAfterAFailureAtAnyStep(t *testing.T) {
	failed := map[failpoint.Step]bool{}
	for _, code := range []string{
		"FROM b /*marked*/ INSERT OVERWRITE TABLE a PARTITION (dt) SELECT n, 'x' INSERT INTO TABLE b SELECT n + 1",
		"CREATE TABLE c /*marked*/ AS SELECT n FROM a",
		"SET odps.sql.submit.mode=script; ALTER TABLE b /*marked*/ RENAME TO c; ALTER TABLE a /*marked*/ DROP PARTITION (dt='x')",
	} {
		dir := t.TempDir()
		running, stop := serveFolder(t, dir, "--sandbox", "off")
		admin := adminOf(t, running)
		admin.sql("default", freshTables)
		before, _ := contents(admin, "marked")
		admin.sql("default", code)
		after, tasksOfOneRun := contents(admin, "marked")

		for trial := int64(2); ; trial++ {
			admin.sql("default", freshTables)
			_, earlierTasks := contents(admin, "marked")
			f := &fault{dir: dir, at: trial / 2, lasting: trial%2 == 1}
			restore := failpoint.Set(f.decide)
			status := acknowledged(admin, code)
			stop()
			restore()

			running, stop = serveFolder(t, dir, "--sandbox", "off")
			admin = adminOf(t, running)
			// A job whose submission reached the disk runs now.
			last := admin.must(`{ jobs(first: 1) { nodes { id } } }`).Get("jobs.nodes.0.id").Raw
			stored := admin.must(`{ job(id: %s, waitSeconds: 120) { status code } }`, last).Get("job")
			succeeded := stored.Get("code").Str == code && stored.Get("status").Str == "SUCCEEDED"
			tables, tasks := contents(admin, "marked")
			whole, absent := tables == after && tasks == earlierTasks+tasksOfOneRun, tables == before && tasks == earlierTasks
			if succeeded && !whole || !succeeded && (!absent || status == "SUCCEEDED") || admin.problems() != "" {
				t.Fatalf("%s\nfailed at step %d, %v, was answered %q, and is now %s with %d new tasks and the tables %s %s",
					code, f.at, f.step.Load(), status, stored.Raw, tasks-earlierTasks, tables, admin.problems())
			}
			step, hit := f.step.Load().(failpoint.Step)
			if failed[step] = true; !hit {
				break
			}
		}
		stop()
	}
	for _, step := range []failpoint.Step{failpoint.PlaceFile, failpoint.Sync, failpoint.Commit, failpoint.Committed} {
		if !failed[step] {
			t.Errorf("no trial failed the step %q", step)
		}
	}
}
