package repair_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/impact/repair"
	"headwater/ingest/openlineage"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
)

func (p *project) expect(command, want string) {
	p.t.Helper()
	if got := p.short(p.do(command)); got != want {
		p.t.Fatalf("%s\n got %s\nwant %s", command, got, want)
	}
}

func TestCompactionMakesNothingStale(t *testing.T) {
	p := openWarehouse(t).newProject(t, "p")
	// All in one commit, so that b is sure to have read the files from before the compaction.
	p.run("SET odps.sql.submit.mode=script; SET odps.sql.step.script.mode=true; CREATE TABLE a (x BIGINT);" +
		strings.Repeat("INSERT INTO a VALUES (1);", 16) + "CREATE TABLE b AS SELECT x FROM a")
	must(t, p.Warehouse.Maintain(p.Context))
	must(t, p.Warehouse.Store.View(func(r store.Reader) error {
		a, err := catalog.Get(r, "p.a")
		must(t, err)
		rows, err := catalog.GetPartition(r, a, nil)
		if err == nil && len(rows.Files) != 1 {
			t.Errorf("a has %d files", len(rows.Files))
		}
		return err
	}))
	p.expect("stale", "")
}

func TestEventsNameTheirPartitions(t *testing.T) {
	p := openWarehouse(t).newProject(t, "p")
	parts := p.Warehouse.Config
	receiver := openlineage.NewReceiver(openlineage.Config{Store: parts.Store, Catalog: parts.Catalog, Lineage: parts.Lineage, Zone: parts.Zone})
	dataset := func(side, table, hour string) string {
		return fmt.Sprintf(`{"namespace": "maxcompute://x", "name": "p.%s", "%sFacets": {"subset": {"%[2]sCondition":
			{"type": "partition", "partitions": [{"dimensions": {"dt": "1", "hh": "%s"}}]}}}}`, table, side, hour)
	}
	send := func(n int, input, output string) {
		must(t, receiver.Receive(p.Context, fmt.Appendf(nil, `{"eventType": "COMPLETE", "eventTime": "2024-03-01T0%d:00:00Z",
			"run": {"runId": "00000000-0000-0000-0000-00000000000%[1]d"}, "job": {"namespace": "n", "name": "j"},
			"inputs": [%s], "outputs": [%s]}`, n, input, output)))
	}
	send(1, dataset("input", "a", "05"), dataset("output", "b", "06"))
	p.expect("upstream b", "a/dt=1/hh=05 > b/dt=1/hh=06")
	send(2, "", dataset("output", "a", "04"))
	p.expect("stale", "")
	send(3, "", dataset("output", "a", "05"))
	p.expect("stale", "b/dt=1/hh=06 APPENDED a/dt=1/hh=05")
}

// An interrupter acts once, when more than skip statements have been compiled.
type interrupter struct {
	repair.Previewer
	skip      int
	interrupt func()
}

func (i *interrupter) WouldRead(ctx context.Context, task *tasks_history.Task, now time.Time) ([]tasks_history.Read, error) {
	if i.skip--; i.skip == -1 {
		i.interrupt()
	}
	return i.Previewer.WouldRead(ctx, task, now)
}

func TestARepairJudgesEachStepAgain(t *testing.T) {
	p := openWarehouse(t).newProject(t, "p")
	p.run("CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b AS SELECT x FROM a; CREATE TABLE c AS SELECT x FROM b; INSERT INTO a VALUES (2)")
	reader := access.With(p.Context, access.Principal{Name: "admin", ReadOnly: true})
	if _, err := p.repairer.Start(reader, p.scope()); !errors.Is(err, access.ErrDenied) {
		t.Errorf("a read-only caller's repair gave %v", err)
	}

	// Someone adds a row to c after the plan, which compiles each of the two statements once.
	pruner := &interrupter{Previewer: p.Runner, skip: 2, interrupt: func() { p.RunSpec(job.Spec{Code: "INSERT INTO p.c VALUES (9)"}) }}
	config := p.repairer.Config
	config.SQL = pruner
	p.repairer = repair.New(config)
	defer p.repairer.Close()
	r := p.repair()
	if r.Status != job.Succeeded || r.Steps[0].State != repair.Succeeded || r.Steps[1].Action != repair.Statement ||
		r.Steps[1].State != repair.Skipped || !strings.Contains(r.Steps[1].Message, "has changed p.c since") {
		t.Errorf("the repair is %s: %+v", r.Status, describeSteps(r.Steps, func(s *repair.Step) string { return string(s.State) }))
	}
	p.expect("rows SELECT x FROM c", "1, 9")
}
