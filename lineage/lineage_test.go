package lineage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	th "headwater/tasks_history"
)

// run records scripts in project p as t1, t2 and on, a minute apart, with their lists left to their SQL.
func (f *fixture) run(scripts ...string) {
	for _, script := range scripts {
		_, _, n := f.history.Span()
		f.add(&th.Task{InstID: fmt.Sprint("t", n+1), EndTime: epoch.Add(time.Duration(n) * time.Minute), OperationText: script})
	}
}

func (f *fixture) add(t *th.Task) {
	t.Project, t.Status = "p", th.Succeeded
	must(f.Add(f.Context(), []*th.Task{t}))
}

func (f *fixture) describe(table string, columns ...string) {
	must(0, f.store.Commit(f.Context(), func(tx *store.Tx) error {
		must(0, f.catalog.Describe(tx, table, func(t *catalog.Table) {
			for _, name := range columns {
				t.Columns = append(t.Columns, catalog.Column{Name: name, Type: "BIGINT"})
			}
		}))
		return f.SchemasChanged(tx, table)
	}))
}

func marks(via []string, flags map[string]bool) (text string) {
	for mark, set := range flags {
		if set {
			text += " " + mark
		}
	}
	if via != nil {
		text += " via " + strings.Join(via, ",")
	}
	return text
}

func (f *fixture) expect(got []string, want ...string) {
	f.Helper()
	for i := range got {
		got[i] = strings.ReplaceAll(got[i], "p.", "")
	}
	slices.Sort(got)
	if diff := gocmp.Diff(want, got); diff != "" {
		f.Error(diff)
	}
}

func (f *fixture) edges(q Query) (lines []string) {
	for _, e := range must(f.Walk(f.Context(), q)).Edges {
		lines = append(lines, fmt.Sprintf("%s>%s %d %s", e.Source, e.Target, e.TaskCount, e.Last.InstID)+marks(e.Via, map[string]bool{"contradicted": e.Contradicted}))
	}
	return lines
}

func (f *fixture) columns(q ColumnQuery) (lines []string) {
	for _, e := range must(f.WalkColumns(f.Context(), q)).Edges {
		lines = append(lines, fmt.Sprintf("%s>%s %s %d", e.Source, e.Target, e.Kind, e.TaskCount)+
			marks(e.Via, map[string]bool{"influence": e.Influence, "uncertain": e.Uncertain}))
	}
	return lines
}

func texts(warnings []*diag.Diagnostic) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, warning.Message)
	}
	return lines
}

func TestEdgesThatTheSQLRulesOut(t *testing.T) {
	f := newFixture(t)
	f.add(&th.Task{
		InstID: "s", EndTime: epoch, Inputs: []string{"a", "b", "under_a_view"}, Outputs: []string{"x", "y"},
		OperationText: "INSERT INTO x SELECT v FROM a; CREATE TABLE unlisted AS SELECT v FROM b; INSERT INTO y SELECT v FROM unlisted",
	})
	f.expect(f.edges(Query{Table: "p.y", MarkContradicted: true}), "a>y 1 s contradicted", "b>y 1 s", "under_a_view>y 1 s")
	f.expect(f.edges(Query{Table: "p.b", HideContradicted: true}), "b>y 1 s")
	f.run("INSERT INTO y SELECT v FROM a")
	must(0, f.Analyse(f.Context()))
	f.reopen()
	f.expect(f.edges(Query{Table: "p.a", MarkContradicted: true}), "a>x 1 s", "a>y 2 t2")
	f.expect(f.edges(Query{Table: "p.a", HideContradicted: true}), "a>x 1 s", "a>y 1 t2")
}

func TestFolding(t *testing.T) {
	f := newFixture(t)
	f.run(
		"INSERT INTO tmp_a SELECT v FROM log_20240101 UNION ALL SELECT v FROM log_20240102",
		"INSERT INTO b_temp SELECT v FROM tmp_a", "INSERT INTO t SELECT v FROM b_temp", "INSERT INTO t SELECT v FROM tmp_unsourced",
		"INSERT INTO u SELECT v FROM log_20240101 UNION ALL SELECT v FROM log_20240102")
	f.expect(f.edges(Query{Table: "p.t", Fold: true, Depth: new(1)}), "log_*>t 1 t3 via b_temp,tmp_a", "tmp_unsourced>t 1 t4")
	f.expect(f.edges(Query{Table: "p.log_*", Fold: true}), "log_*>t 1 t3 via b_temp,tmp_a", "log_*>u 1 t5")
	f.expect(f.edges(Query{Table: "p.tmp_a", Fold: true}), "log_*>tmp_a 1 t1", "tmp_a>t 1 t3 via b_temp")
	f.expect(f.edges(Query{Table: "p.log_20240101", Fold: true}), "log_20240101>t 1 t3 via b_temp,tmp_a", "log_20240101>u 1 t5")
	f.expect(f.columns(ColumnQuery{Query: Query{Table: "p.t", Fold: true, Depth: new(1)}, Column: "v"}),
		"log_*.v>t.v COPY 1 via b_temp,tmp_a", "tmp_unsourced.v>t.v COPY 1")

	nodes := must(f.Walk(f.Context(), Query{Table: "p.u", Fold: true, Direction: Upstream, CountNeighbours: true})).Nodes
	f.same("nodes", Query{}, []Node{
		{Name: "p.u", Upstream: 1}, {Name: "p.log_*", Hops: 1, Folded: []string{"p.log_20240101", "p.log_20240102"}, Downstream: 2},
	}, nodes)
}

func TestColumnsAcrossTablesAndARename(t *testing.T) {
	f := newFixture(t)
	f.run(
		"INSERT OVERWRITE TABLE day PARTITION (dt='20240301') SELECT price * n AS cost, id FROM sale WHERE ok",
		"INSERT OVERWRITE TABLE day PARTITION (dt='20240302') SELECT price * n AS cost, id FROM sale WHERE ok",
		"CREATE TABLE staged AS SELECT sum(cost) AS total FROM day", "ALTER TABLE staged RENAME TO report")
	q := ColumnQuery{Query: Query{Table: "p.report"}, Column: "TOTAL"}
	chain := []string{"day.cost>staged.total AGGREGATED 1", "sale.n>day.cost COMPUTED 2", "sale.price>day.cost COMPUTED 2", "staged.total>report.total COPY 1"}
	f.expect(f.columns(q), chain...)
	q.Depth = new(2)
	f.expect(f.columns(q), chain[0], chain[3])
	f.expect(f.columns(ColumnQuery{Query: Query{Table: "p.sale"}, Column: "n"}), chain[0], chain[1], chain[3])
	f.expect(f.columns(ColumnQuery{Query: Query{Table: "p.day", Direction: Upstream, View: Latest}, Column: "id", Influences: true}),
		"sale.id>day.id COPY 1", "sale.ok>day.id COPY 1 influence")
}

func TestSchemasThatArriveLaterCompleteTheLineage(t *testing.T) {
	f := newFixture(t)
	f.run("INSERT INTO t SELECT * FROM s", "INSERT INTO t SELEC nonsense")
	f.add(&th.Task{InstID: "bare", EndTime: epoch, Inputs: []string{"s"}, Outputs: []string{"u"}})
	gaps := func() (lines []string) {
		must(0, f.Analyse(f.Context()))
		for _, gap := range must(f.Coverage("P", access.Sight{}).Gaps(f.Context(), 0, 10)) {
			lines = append(lines, gap.Last.InstID+" "+string(gap.Outcome))
		}
		return lines
	}
	q := ColumnQuery{Query: Query{Table: "p.t"}, Column: "b"}
	f.expect(gaps(), "bare NO_TEXT", "t1 PARTIAL", "t2 UNREADABLE")
	f.expect(f.columns(q), "s.b>t.b COPY 1 uncertain")
	f.expect(texts(must(f.WalkColumns(f.Context(), q)).Diagnostics)[1:2], "the column lineage of t in task t1 is incomplete: "+
		"the columns of table t are unknown, so their names are taken from the SQL; `headwater table import` brings schemas")
	f.expect(texts(must(f.Walk(f.Context(), q.Query)).Diagnostics),
		"edges may be missing: the window has 1 task with no table lists and with SQL that could not be read")

	f.describe("p.s", "x", "y")
	f.describe("p.t", "a", "b")
	f.reopen()
	f.expect(f.columns(q), "s.y>t.b COPY 1")
	f.expect(gaps(), "bare NO_TEXT", "t2 UNREADABLE")
	q.Column = "bb"
	if _, err := f.WalkColumns(f.Context(), q); !strings.Contains(fmt.Sprint(err), "has no column bb; did you mean b?") {
		t.Error(err)
	}
}

func TestGivenColumnsAndReplacement(t *testing.T) {
	f := newFixture(t)
	for _, source := range []string{"mysql://h/db.Old", "mysql://h/db.New"} {
		task := &th.Task{
			InstID: "run", Status: th.Succeeded, EndTime: epoch, Inputs: []string{source}, Outputs: []string{"p.t"},
			Columns: []th.ColumnLineage{{Target: th.Column{Table: "p.t", Name: "v"}, Kind: th.Copy, Sources: []th.Column{{Table: source, Name: "V"}}}},
		}
		must(0, f.store.Commit(f.Context(), func(tx *store.Tx) error { return f.Replace(tx, task) }))
	}
	f.expect(f.columns(ColumnQuery{Query: Query{Table: "mysql://h/db.New"}, Column: "v"}), "mysql://h/db.New.V>t.v COPY 1")
	if _, err := f.Walk(f.Context(), Query{Table: "mysql://h/db.Old"}); diag.From(err).Code != diag.TableNotFound {
		t.Errorf("the replaced task's input: %v", err)
	}
}

func TestDoubtsAboutTheHistory(t *testing.T) {
	f := newFixture(t)
	for _, day := range []int{0, 3, 5} {
		f.add(&th.Task{InstID: fmt.Sprint(day), Import: 1, EndTime: epoch.AddDate(0, 0, day), Inputs: []string{"a"}, Outputs: []string{"b"}})
	}
	warnings := func(q Query) []string {
		q.Table = "p.b"
		return texts(must(f.Walk(f.Context(), q)).Diagnostics)
	}
	f.expect(warnings(Query{View: Live}),
		"edges may be missing: the imported history has no tasks on 2024-03-02 to 2024-03-03, 2024-03-05",
		"history does not say what some writes of b replaced, so the writes before them count as live")
	f.expect(warnings(Query{From: epoch, To: epoch.AddDate(0, 0, 1)}))
	f.expect(warnings(Query{To: epoch}), "the window reaches past the imported history, which runs from 2024-03-01 to 2024-03-06")

	if n := must(f.Expire(f.Context(), epoch.AddDate(1, 0, 0))); n != 2 {
		t.Errorf("%d tasks expired, want all but the newest", n)
	}
	f.expect(f.edges(Query{Table: "p.b"}), "a>b 1 5")
}

func TestAllShortestPaths(t *testing.T) {
	f := newFixture(t)
	for _, edge := range []string{"ab", "ac", "bd", "cd", "ce", "ed", "da"} {
		f.run(fmt.Sprintf("INSERT INTO %c SELECT v FROM %c", edge[1], edge[0]))
	}
	paths := func(q Query, target string) (lines []string) {
		found := must(f.Paths(f.Context(), q, target))
		for _, path := range found.Paths {
			line := path[0].Source
			for _, e := range path {
				line += ">" + e.Target
			}
			lines = append(lines, line+marks(nil, map[string]bool{"and more": found.Truncated}))
		}
		return lines
	}
	f.expect(paths(Query{Table: "p.a", Limit: 2}, "p.d"), "a>b>d", "a>c>d")
	f.expect(paths(Query{Table: "p.a", Limit: 1}, "p.d"), "a>b>d and more")
	f.expect(paths(Query{Table: "p.b"}, "p.b"), "b>d>a>b")
}

func TestABatchThatNamesMoreTablesThanOneCommitHolds(t *testing.T) {
	f := newFixture(t)
	tasks := make([]*th.Task, 400)
	for i := range tasks {
		tasks[i] = &th.Task{InstID: fmt.Sprint(i), Status: th.Succeeded, EndTime: epoch, Outputs: []string{"p.t"}}
		for j := range 10 {
			tasks[i].Inputs = append(tasks[i].Inputs, fmt.Sprintf("p.%s_%d_%d", strings.Repeat("long", 225), i, j))
		}
	}
	if added := must(f.Add(f.Context(), tasks)).Added; added != len(tasks) {
		t.Errorf("added %d", added)
	}
	if g := must(f.Walk(f.Context(), Query{Table: "p.t", Limit: MaxLimit})); len(g.Edges) != 4000 {
		t.Errorf("%d edges", len(g.Edges))
	}
}
