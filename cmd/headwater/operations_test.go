package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
)

func TestShutdownLetsRunningJobsFinishAndKeepsQueuedOnes(t *testing.T) {
	dir, gate := t.TempDir(), filepath.Join(t.TempDir(), "gate")
	running, stop := serveFolder(t, dir, "--jobs", "1", "--sandbox", "off", "--shutdown-timeout", "2m")
	admin := adminOf(t, running)
	ids := admin.must(`mutation {
		running: submitJob(input: {kind: SHELL, code: "until test -e %s; do sleep 0.01; done; headwater sql -e 'CREATE TABLE late (n BIGINT)'"}) { id }
		queued: submitJob(input: {code: "INSERT INTO late VALUES (1)"}) { id }
	}`, gate)
	for running.Engine.Load().Queued > 1 {
		time.Sleep(time.Millisecond)
	}
	var stopping sync.WaitGroup
	stopping.Go(running.finishWork)
	for status := 0; status != http.StatusServiceUnavailable; {
		status, _ = admin.call(http.MethodGet, "/healthz", "")
	}
	must(0, os.WriteFile(gate, nil, 0o600))
	stopping.Wait()
	if load := running.Engine.Load(); load.Queued != 1 {
		t.Errorf("at the end the load is %+v", load)
	}
	stop()

	running, _ = serveFolder(t, dir)
	for _, name := range []string{"running", "queued"} {
		if j := adminOf(t, running).must(`{ job(id: %s, waitSeconds: 120) { status log } }`, ids.Get(name+".id").Raw); j.Get("job.status").Str != "SUCCEEDED" {
			t.Errorf("the job that was %s is %s", name, j.Raw)
		}
	}
}

func TestShutdownInterruptsWhatOutlastsItsTimeout(t *testing.T) {
	running := startTestServer(t, "--shutdown-timeout", "10ms")
	id := adminOf(t, running).must(`mutation { submitJob(input: {kind: SHELL, code: "sleep 600"}) { id } }`).Get("submitJob.id").Str
	for running.Engine.Load().Queued > 0 {
		time.Sleep(time.Millisecond)
	}
	running.finishWork()
	if j := must(running.Engine.Get(access.With(t.Context(), access.Admin), id)); j.Err() == nil || j.Err().Code != job.CodeInterrupted {
		t.Errorf("the job is %+v", j)
	}
}

func TestMetricsCountAndAreDocumented(t *testing.T) {
	admin := adminOf(t, startTestServer(t))
	admin.sql("default", "CREATE TABLE secret_name (n BIGINT)")
	admin.call(http.MethodGet, "/lineage/secret_name.json", "")
	page := ""
	// A job is counted just after its end is known.
	for !strings.Contains(page, `headwater_jobs_ended_total{kind="sql",status="succeeded"} 1`) {
		_, page = admin.call(http.MethodGet, "/metrics", "")
	}
	for _, want := range []string{`headwater_http_requests_total{code="200",route="GET /lineage/{file...}"} 1`, "headwater_history_tasks 1\n", "process_open_fds "} {
		if !strings.Contains(page, want) || strings.Contains(page, "secret_name") {
			t.Errorf("want %s and no table's name in\n%s", want, page)
		}
	}
	manual := string(must(os.ReadFile("../../docs/operations.md")))
	for _, name := range regexp.MustCompile(`# TYPE headwater_(\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "`"+name[1]+"`") {
			t.Errorf("docs/operations.md lacks %s", name[1])
		}
	}
}

func TestRetentionRemovesOldRecordsAndSparesWhatDataRestsOn(t *testing.T) {
	dir := t.TempDir()
	running, stop := serveFolder(t, dir, "--history-days", "30", "--audit-days", "400")
	admin := adminOf(t, running)
	fillWorld(admin)
	admin.must(`mutation { checkQuality(table: "vault.t", businessDate: "20240101") { status } }`)
	const counts = `{
		queries: jobs(filter: {text: "SELECT canary_column"}) { totalCount }
		writers: jobs(filter: {text: "CREATE TABLE t "}) { totalCount }
		workflow(name: "flow") { runs { id } }
		qualityMonitors { checks { status } }
		auditLog(filter: {action: "deployWorkflow"}) { nodes { id } }
	}`
	expect := func(days int, want string) {
		t.Helper()
		running.expire(access.With(t.Context(), access.Admin), time.Now().AddDate(0, 0, days))
		got := admin.must(counts).Get("[queries.totalCount,writers.totalCount,workflow.runs.#,qualityMonitors.0.checks.#,auditLog.nodes.#]").Raw
		if got != want || admin.problems() != "" {
			t.Errorf("after %d days there are %s, want %s; %s", days, got, want, admin.problems())
		}
	}
	expect(29, "[1,1,2,2,2]")
	expect(31, "[0,1,0,1,2]")
	stop()
	running, _ = serveFolder(t, dir, "--history-days", "30", "--audit-days", "400")
	admin = adminOf(t, running)
	expect(401, "[0,1,0,1,0]")
}
