package impact_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/engine/sqltest"
	"headwater/impact"
	"headwater/internal/access"
	"headwater/lineage"
	"headwater/tasks_history"
	"headwater/workflow"
	"headwater/workflow/definition"
)

const warehouse = `
CREATE SQL FUNCTION taxed(@p BIGINT) AS @p * 2;
CREATE SQL FUNCTION rounded(@p BIGINT) AS taxed(@p) + 1;
CREATE TABLE orders (shop STRING, price BIGINT, n BIGINT, note STRING) PARTITIONED BY (dt STRING);
CREATE TABLE revenue (shop STRING, total BIGINT, items BIGINT) PARTITIONED BY (dt STRING);
CREATE VIEW best (name, amount) AS SELECT shop, total FROM revenue WHERE items > 1;
CREATE VIEW names AS SELECT name FROM best;
CREATE TABLE copied AS SELECT * FROM revenue;
CREATE TABLE counted AS SELECT COUNT(items) AS n FROM copied;
CREATE TABLE retired AS SELECT note FROM orders;
INSERT OVERWRITE TABLE retired SELECT shop FROM orders;
CREATE TABLE gone AS SELECT note FROM orders;
DROP TABLE gone;
CREATE TABLE pair (a BIGINT, b BIGINT);
CREATE TABLE mirror (a BIGINT, b BIGINT);
INSERT INTO mirror SELECT * FROM pair;
CREATE TABLE lone (x BIGINT);
CREATE VIEW positive AS SELECT x FROM lone WHERE x > 0;
CREATE VIEW tally AS SELECT COUNT(*) AS n FROM positive;`

const revenueNode = `INSERT OVERWRITE TABLE revenue PARTITION (dt='${day}')
SELECT shop, SUM(rounded(price)), SUM(n) FROM orders WHERE dt='${day}' GROUP BY shop`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func files(node string) definition.Files {
	return definition.Files{
		"workflow.yaml": []byte("name: w\nschedule: \"15 0 * * *\"\nowner: ann\nparameters: {day: \"$[yyyymmdd-1]\"}\nnodes:\n  - file: sum.sql\n"),
		"sum.sql":       []byte(node),
	}
}

func open(t *testing.T) (*sqltest.Stack, *impact.Checker) {
	s := sqltest.Open(t)
	parts := s.Warehouse.Config
	scheduler := must(workflow.Open(workflow.Config{Store: parts.Store, Catalog: parts.Catalog, Engine: s.Queue, Zone: parts.Zone, Slots: 1, Hold: true}))
	t.Cleanup(scheduler.Close)
	s.Run(warehouse)
	must(scheduler.Commit(s.Context, files(revenueNode), ""))
	must(scheduler.Deploy(s.Context, "w", 0, workflow.Production, false))
	for i, sql := range []string{
		"INSERT OVERWRITE TABLE far.mid SELECT k, far_udf(v) AS v FROM far.source",
		"INSERT OVERWRITE TABLE far.top SELECT v FROM far.mid",
	} {
		must(parts.Lineage.Add(s.Context, []*tasks_history.Task{{
			InstID: fmt.Sprint("far", i), Project: "far", Owner: "bob", Status: tasks_history.Succeeded, EndTime: time.Now(), OperationText: sql,
		}}))
	}
	return s, &impact.Checker{Store: parts.Store, Lineage: parts.Lineage, Scheduler: scheduler}
}

// describe gives "!" and its tables for each break, and then the changed columns.
func describe(r *impact.Report) string {
	var breaks, changes []string
	for _, f := range r.Breaks {
		if f.Kind == impact.Function || f.Kind == impact.Proposal {
			breaks = append(breaks, "!"+f.Name)
		} else {
			breaks = append(breaks, "!"+strings.Join(f.Tables, ","))
		}
	}
	for _, f := range r.Changes {
		changes = append(changes, f.Columns...)
	}
	slices.Sort(breaks)
	slices.Sort(changes)
	return strings.ReplaceAll(strings.Join(append(breaks, changes...), " "), "default.", "")
}

func TestChanges(t *testing.T) {
	s, checker := open(t)
	const (
		ofTotal = "best.amount copied.total"
		ofAll   = "best.amount best.name copied.dt copied.items copied.shop copied.total counted.n names.name"
	)
	for _, c := range []struct {
		impact.Subject
		want string
	}{
		{impact.Subject{Table: "orders", Column: "note"}, ""},
		{impact.Subject{Table: "orders", Column: "PRICE"}, "!revenue " + ofTotal},
		{impact.Subject{Table: "orders"}, "!retired !revenue " + ofAll},
		{impact.Subject{Table: "revenue", Column: "items"}, "!best !counted !names copied.items"},
		{impact.Subject{Table: "best", Column: "amount"}, ""},
		{impact.Subject{Table: "best", Column: "name"}, "!names"},
		{impact.Subject{Function: "taxed"}, "!revenue !rounded " + ofTotal},
		{impact.Subject{Table: "far.source", Column: "k"}, "!far.mid"},
		{impact.Subject{Table: "far.source", Column: "v"}, "!far.mid far.top.v"},
		{impact.Subject{Function: "far.far_udf"}, "!far.mid far.top.v"},
		{impact.Subject{SQL: "ALTER TABLE far.mid DROP COLUMNS v"}, "!far.top"},
		{impact.Subject{SQL: "DROP TABLE far.mid"}, "!far.top"},
		{impact.Subject{SQL: "ALTER TABLE orders ADD COLUMNS (extra STRING)"}, ""},
		{impact.Subject{SQL: "ALTER TABLE revenue ADD COLUMNS (extra STRING)"}, "!revenue"},
		{impact.Subject{SQL: "ALTER TABLE pair ADD COLUMNS (c BIGINT)"}, "!mirror"},
		{impact.Subject{SQL: "ALTER TABLE pair CHANGE COLUMN b b BIGINT FIRST"}, "mirror.a mirror.b"},
		{impact.Subject{SQL: "ALTER TABLE pair CHANGE COLUMN b b INT"}, "mirror.b"},
		{impact.Subject{SQL: "ALTER TABLE pair CHANGE COLUMN b b ARRAY<INT>"}, "!mirror"},
		{impact.Subject{SQL: "ALTER TABLE pair RENAME TO couple"}, "!mirror"},
		{impact.Subject{SQL: "ALTER TABLE lone CHANGE COLUMN x x INT"}, "positive.x tally.n"},
		{impact.Subject{SQL: "TRUNCATE TABLE pair"}, "mirror.a mirror.b"},
		{impact.Subject{SQL: "ALTER TABLE pair DROP COLUMNS nope"}, "!the proposed SQL"},
		{impact.Subject{SQL: "DROP VIEW names; DROP VIEW best"}, ""},
		{impact.Subject{SQL: "CREATE OR REPLACE VIEW best AS SELECT shop AS title FROM revenue"}, "!names best.title"},
		{impact.Subject{SQL: "CREATE OR REPLACE VIEW best (name, amount) AS SELECT shop, total + 1 FROM revenue WHERE items > 1"}, "best.amount"},
		{impact.Subject{SQL: "CREATE OR REPLACE SQL FUNCTION taxed(@p BIGINT) AS @p * 3"}, ofTotal + " revenue.total"},
		{impact.Subject{SQL: "create or replace sql function taxed(@p bigint) as @p*2 -- the same"}, ""},
		{impact.Subject{SQL: "CREATE OR REPLACE SQL FUNCTION taxed(@p BIGINT, @rate BIGINT) AS @p * @rate"}, "!revenue " + ofTotal},
		{impact.Subject{SQL: strings.ToLower(revenueNode)}, ""},
		{impact.Subject{SQL: strings.Replace(revenueNode, "rounded(price)", "price", 1)}, ofTotal + " revenue.total"},
		{impact.Subject{SQL: strings.Replace(revenueNode, "WHERE", "WHERE n > 0 AND", 1)}, ofAll + " revenue.items revenue.shop revenue.total"},
		{impact.Subject{SQL: strings.Replace(revenueNode, "price", "prize", 1)}, "!the proposed SQL " + ofTotal},
		{impact.Subject{SQL: "ALTER TABLE orders CHANGE COLUMN price RENAME TO cost;" + strings.Replace(revenueNode, "price", "cost", 1)}, ofTotal + " revenue.total"},
		{impact.Subject{SQL: "SELEC 1"}, "!the proposed SQL"},
	} {
		if got := describe(must(checker.Check(s.Context, c.Subject))); got != c.want {
			t.Errorf("%+v\n got %s\nwant %s", c.Subject, got, c.want)
		}
	}

	report := must(checker.Check(s.Context, impact.Subject{Table: "orders", Column: "price"}))
	if f := report.Breaks[0]; f.Kind != impact.Node || f.Name != "w/sum" || !strings.Contains(f.Reason, "line 2: column price") ||
		!slices.Equal(report.Owners(), []string{"admin", "ann"}) {
		t.Errorf("the break is %+v, and the owners are %v", f, report.Owners())
	}
	if report = must(checker.Check(s.Context, impact.Subject{Table: "far.source", Column: "v"})); len(report.Diagnostics) != 1 {
		t.Errorf("a statement without schemas gave the warnings %v", report.Diagnostics)
	}
	for subject, want := range map[impact.Subject]string{
		{}: "name one thing", {Table: "order"}: "did you mean", {Table: "orders", Column: "prise"}: "did you mean price",
		{Function: "taxes"}: "did you mean", {SQL: "-- nothing"}: "no statement",
	} {
		if _, err := checker.Check(s.Context, subject); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave the error %v, without %q", subject, err, want)
		}
	}

	for node, want := range map[string]string{
		revenueNode + " -- a comment":                              "",
		strings.Replace(revenueNode, "rounded(price)", "price", 1): ofTotal + " revenue.total",
	} {
		checked := must(checker.Scheduler.Check(s.Context, files(node)))
		if got := describe(must(checker.CheckDeployment(s.Context, checked.Before, checked.After))); got != want {
			t.Errorf("deploying %s\n got %s\nwant %s", node, got, want)
		}
	}
}

func TestUnreadTables(t *testing.T) {
	s := sqltest.Open(t)
	unread := func(since time.Time) (names []string) {
		for _, table := range must(s.Warehouse.Lineage.Unread(s.Context, "", since, access.Sight{})).Tables {
			names = append(names, fmt.Sprint(table.Table.Name, " ", table.Maintainers[0].TaskCount))
		}
		return slices.Sorted(slices.Values(names))
	}
	s.Run(`CREATE TABLE empty (x INT); CREATE TABLE dropped AS SELECT 1 x; DROP TABLE dropped;
		CREATE TABLE queried AS SELECT 1 x; SELECT * FROM queried;
		CREATE TABLE own AS SELECT 1 x; INSERT INTO own SELECT x FROM own;
		CREATE TABLE under AS SELECT 1 x; CREATE VIEW v AS SELECT x FROM under; CREATE VIEW w AS SELECT x FROM v`)
	if got := unread(time.Time{}); !slices.Equal(got, []string{"default.own 2", "default.under 1"}) {
		t.Errorf("unread: %v", got)
	}
	s.Advance(time.Hour)
	since := s.Now()
	s.Run("SELECT * FROM w")
	if got := unread(since); !slices.Equal(got, []string{"default.own 2", "default.queried 1"}) {
		t.Errorf("unread of late: %v", got)
	}
}

func TestAnOverwriteOfNoPartitionsIsNotLive(t *testing.T) {
	s := sqltest.Open(t)
	s.Run(`CREATE TABLE a AS SELECT 1 x; CREATE TABLE b AS SELECT 1 x; CREATE TABLE t (x INT) PARTITIONED BY (dt STRING);
		INSERT OVERWRITE TABLE t PARTITION (dt) SELECT x, '1' FROM a; INSERT OVERWRITE TABLE t PARTITION (dt) SELECT x, '1' FROM b WHERE x > 1`)
	g := must(s.Warehouse.Lineage.Walk(s.Context, lineage.Query{Table: "t", View: lineage.Live}))
	if len(g.Edges) != 1 || g.Edges[0].Source != "default.a" || g.Diagnostics != nil {
		t.Errorf("edges %+v, warnings %v", g.Edges, g.Diagnostics)
	}
}
