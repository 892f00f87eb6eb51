package main

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"headwater/sql/diag"
)

func TestEachStatementNeedsItsOwnRight(t *testing.T) {
	w := newWorld(t)
	w.admin.sql("open", "CREATE VIEW window_on AS SELECT dt FROM vault.t")
	for _, c := range []struct {
		code  string
		needs need
	}{
		{"SELECT * FROM vault.t", analyst},
		{"SELECT * FROM open.window_on", analyst},
		{"SELECT vault.f('a')", analyst},
		{"DESC vault.t", analyst},
		{"SHOW PARTITIONS vault.t", analyst},
		{"SHOW TABLES IN vault", analyst},
		{"EXPLAIN SELECT * FROM vault.t", analyst},
		{"USE vault; SELECT * FROM information_schema.columns", analyst},
		{"INSERT INTO vault.canary_copy PARTITION (dt='2') VALUES ('a')", developer},
		{"CREATE TABLE vault.made AS SELECT 1 AS n", developer},
		{"ALTER TABLE vault.made ADD COLUMNS (m BIGINT)", developer},
		{"ALTER TABLE vault.t ADD PARTITION (dt='3')", developer},
		{"ALTER TABLE vault.t DROP PARTITION (dt='3')", developer},
		{"TRUNCATE TABLE vault.made", developer},
		{"DROP TABLE vault.made", developer},
		{"CREATE VIEW vault.v AS SELECT 1 AS n", developer},
		{"CREATE SQL FUNCTION vault.h(@n BIGINT) AS @n", developer},
		{"DROP FUNCTION vault.h", developer},
		{"SELECT TRANSFORM(canary_column) USING 'cat' AS (c) FROM vault.t", coder},
		{"USE vault; ADD TABLE t PARTITION (dt='1') AS lookup", coder},
		{"USE vault; SETPROJECT odps.sql.allow.fullscan=true", projectAdmin},
		{"CREATE PROJECT more", serverAdmin},
	} {
		for n, user := range w.users[:c.needs] {
			j := user.try("SQL", "open", c.code)
			if cause := j.Get("error").Str; !strings.Contains(cause, "permission denied") || j.Get("id").Exists() && !strings.HasPrefix(cause, string(diag.NoPermission)) {
				t.Errorf("%s with the rights %v gave %s", c.code, rightsFor[n], j.Raw)
			}
		}
		w.users[c.needs].sql("open", c.code)
	}
	refusals := w.admin.must(`{ auditLog(filter: {user: "user3", action: "DROP TABLE", outcome: REFUSED}) { nodes { target project channel } } }`)
	if got := refusals.Get("auditLog.nodes").Raw; got != `[{"target":"vault.made","project":"vault","channel":"JOB"}]` {
		t.Errorf("the refusals are %s", got)
	}
}

func TestSQLTellsNothingOfOtherProjects(t *testing.T) {
	w := newWorld(t)
	for _, code := range []string{
		"SHOW PROJECTS", "SELECT * FROM information_schema.tasks_history", "SELECT * FROM information_schema.tasks_history WHERE inst_id = concat('can', 'ary2')",
		"SELECT canar_column FROM vault.t", "DESC canar_projec.t", "USE canar_project", "SELECT * FROM vault.canar_copy",
	} {
		if got := w.users[someRole].try("SQL", "open", code).Raw; strings.Contains(got, canary) {
			t.Errorf("%s gave %s", code, got)
		}
		if got := w.admin.try("SQL", "open", code).Raw; !strings.Contains(got, canary) && !strings.HasPrefix(code, "DESC") {
			t.Errorf("%s gives the admin no canary: %s", code, got)
		}
	}
}

func TestAResultIsForThoseWhoCouldHaveRunTheQuery(t *testing.T) {
	w := newWorld(t)
	read := `{ job(id: %s) { result { rows } } }`
	across := fmt.Sprintf(read, w.users[analyst].sql("open", "SELECT canary_column FROM vault.t").Get("id").Raw)
	history := fmt.Sprintf(read, w.users[analyst].sql("open", "SELECT count(*) FROM information_schema.tasks_history").Get("id").Raw)
	w.users[developer].must("%s", across)
	w.admin.must(`mutation { setRole(user: "user3", project: "vault") { name } }`)
	for _, answer := range []string{w.users[someRole].ask(across), w.users[someRole].ask(history), w.users[analyst].ask(across)} {
		if !isRefusal(answer) {
			t.Errorf("got %s", answer)
		}
	}
}

func TestHiddenLineageIsCounted(t *testing.T) {
	outsider := newWorld(t).users[someRole]
	answer := outsider.must(`{
		lineage(table: "open.src", direction: DOWNSTREAM) { edges { target } diagnostics { code } }
		impact(input: {table: "open.src", column: "word"}) { breaks { name reason } }
		unreadTables { tables { table { name } } }
	}`)
	for path, want := range map[string]string{
		"lineage.edges": `[]`,
		`lineage.diagnostics.#(code=="HW-HIDDEN")#|#`: `1`,
		"impact.breaks":                    `[{"name":"(hidden)","reason":"2 more in projects where you have no role"}]`,
		"unreadTables.tables.#.table.name": `["open.onward"]`,
	} {
		if got := answer.Get(path).Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestSyncsUseOnlyTheSourcesOfTheirProject(t *testing.T) {
	w, folder := newWorld(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "a.csv"), []byte("word\nsynced\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.admin.must(`mutation { setDataSource(input: {name: "inbox", kind: FOLDER, address: %q, projects: ["VAULT"]}) { name } }`, folder)
	w.admin.must(`mutation {
		again: setDataSource(input: {name: "inbox", kind: FOLDER, address: %[1]q}) { name }
		other: setDataSource(input: {name: "alias", kind: FOLDER, address: %[1]q, projects: ["canary_project"]}) { name }
	}`, folder)
	w.admin.sql("vault", "CREATE TABLE words (word STRING); CREATE TABLE open.words (word STRING)")
	const byPath = `{"type": "job", "steps": [
		{"stepType": "txtfile", "category": "reader", "parameter": {"path": [%q], "column": ["*"], "fieldDelimiter": ","}},
		{"stepType": "odps", "category": "writer", "parameter": {"table": "words", "column": ["word"], "truncate": true}}]}`
	for _, definition := range []string{"from: {source: inbox, path: a.csv}\nto: {table: words}", fmt.Sprintf(byPath, folder+"/a.csv")} {
		if j := w.users[developer].try("SYNC", "vault", definition); j.Get("status").Str != "SUCCEEDED" {
			t.Errorf("%s gave %s", definition, j.Raw)
		}
		if j := w.users[someRole].try("SYNC", "open", definition); !strings.Contains(j.Get("error").Str, "not open to project open") {
			t.Errorf("%s gave %s", definition, j.Raw)
		}
	}
	w.admin.sql("vault", "CREATE TABLE numbers (n BIGINT)")
	if err := os.WriteFile(filepath.Join(folder, "b.csv"), []byte("n\n1\n"+treasure+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	dirty := w.admin.try("SYNC", "vault", "from: {source: inbox, path: b.csv}\nto: {table: numbers}\nmax_dirty: 1").Get("id").Raw
	requireWithheld(t, w, `{ job(id: `+dirty+`) { status diagnostics { message } } }`, "SUCCEEDED", treasure)
	inline := `{"type": "job", "steps": [
		{"stepType": "mysql", "category": "reader", "parameter": {"username": "u", "password": "p", "column": ["word"],
			"connection": [{"jdbcUrl": ["jdbc:mysql://127.0.0.1:1/d"], "table": ["t"]}]}},
		{"stepType": "odps", "category": "writer", "parameter": {"table": "words", "column": ["word"], "truncate": true}}]}`
	if j := w.users[developer].try("SYNC", "vault", inline); !strings.Contains(j.Get("error").Str, "can reach any address") {
		t.Errorf("a server that is spelled out gave %s", j.Raw)
	}
}

func TestAWorkflowCannotBeTakenFromItsProject(t *testing.T) {
	w := newWorld(t)
	moved := strings.Replace(openFlow, "name: openflow", "name: flow", 1)
	for _, thief := range []caller{w.users[someRole], addUser(t, w.runningServer, "onlooker", "open=admin", "vault=viewer")} {
		if answer := thief.ask(`mutation { commitWorkflow(files: ` + strings.Replace(moved, "daily", "fed", 1) + `) { version } }`); !isRefusal(answer) {
			t.Errorf("got %s", answer)
		}
	}
}

func TestARevokedTokenEndsItsSessionAndLink(t *testing.T) {
	w := newWorld(t)
	user := w.users[developer]
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	fetch(t, browser, http.MethodPost, user.base+"/session", `{"token": "`+user.token+`"}`)
	made := user.must(`mutation { createDiagramLink(input: {table: "vault.t", format: DOT}) { url } }`)
	statuses := func() [3]int {
		byToken, _ := user.call(http.MethodGet, "/lineage/vault.t.json", "")
		bySession, _ := fetch(t, browser, http.MethodGet, user.base+"/lineage/vault.t.json", "")
		byLink, _ := fetch(t, http.DefaultClient, http.MethodGet, made.Get("createDiagramLink.url").Str, "")
		return [3]int{byToken, bySession, byLink}
	}
	before := statuses()
	user.must(`mutation { revokeToken(id: %s) { id } }`, user.must(`{ viewer { tokens { id } } }`).Get("viewer.tokens.0.id").Raw)
	if after := statuses(); before != [3]int{200, 200, 200} || after != [3]int{401, 401, 401} {
		t.Errorf("the statuses were %v, and then %v", before, after)
	}
}

// deployAs commits a workflow of one node, and returns the answer to deploying it.
func deployAs(c caller, settings, code string) string {
	c.t.Helper()
	c.must(`mutation { commitWorkflow(files: [{path: "workflow.yaml", text: %q}, {path: "n.sql", text: %q}]) { version } }`,
		"name: mine\nvalid_to: 2024-12-31\n"+settings+"\nnodes:\n  - {file: n.sql}\n", code)
	return c.ask(`mutation { deployWorkflow(name: "mine") { version } }`)
}

func TestADeploymentReachesNoFurtherThanItsDeployer(t *testing.T) {
	w := newWorld(t)
	lead := addUser(t, w.runningServer, "lead", "open=admin")
	for _, c := range []struct {
		deployer             caller
		settings, code, want string
	}{
		{addUser(t, w.runningServer, "dev", "open=developer"), "project: open_dev", "SELECT 1;", "needs the role admin"},
		{lead, "project: open", "--@extra_output=vault.awaited\nSELECT 1;", "may not write in project vault"},
		{lead, "project: open\nwebhook: " + lead.base + "/healthz", "SELECT 1;", "a webhook can reach any address"},
		{lead, "project: open", "--@extra_output=awaited\nSELECT 1;", `{"deployWorkflow":{"version":4}}`},
	} {
		if answer := deployAs(c.deployer, c.settings, c.code); !strings.Contains(answer, c.want) {
			t.Errorf("%s with %s gave %s", c.settings, c.code, answer)
		}
		preview := c.deployer.ask(`mutation { deployWorkflow(name: "mine", dryRun: true) { warnings { message } } }`)
		if strings.Contains(preview, "could not deploy") == strings.Contains(c.want, "version") {
			t.Errorf("the dry run of %s with %s gave %s", c.settings, c.code, preview)
		}
	}
}

func TestAQualityRuleGivesAwayNoOtherProject(t *testing.T) {
	w := newWorld(t)
	outsider := addUser(t, w.runningServer, "outsider", "open=developer")
	apply := func(author caller) {
		author.must(`mutation { applyQualityRules(project: "open", definition: "table: src\nrules:\n  - {name: peek, sql: SELECT n FROM lens, at_most: 0}") { table } }`)
	}
	const check = `mutation { checkQuality(table: "open.src") { results { value message } } }`
	const kept = `{ qualityMonitors(table: "open.src") { checks { results { value message } } } }`

	outsider.sql("open", "CREATE VIEW lens AS SELECT 0 AS n")
	apply(outsider)
	w.admin.sql("open", "CREATE OR REPLACE VIEW lens AS SELECT 4000 + length(canary_column) AS n FROM vault.t WHERE dt='1'")
	if got := w.admin.must(check).Raw; !strings.Contains(got, "permission denied") || !strings.Contains(got, "runs as outsider") {
		t.Errorf("the outsider's rule, checked by the admin, gave %s", got)
	}
	outsider.ask(`mutation { applyQualityRules(project: "open", definition: "table: src\nrules:\n  - {name: peek, sql: SELECT count(*) FROM vault.named, at_most: 0}") { table } }`)
	if got := w.admin.must(`{ auditLog(filter: {user: "outsider", outcome: REFUSED}) { nodes { action } } }`).Raw; !strings.Contains(got, "applyQualityRules") {
		t.Errorf("the refusals are %s", got)
	}

	apply(w.admin)
	for _, query := range []string{check, kept} {
		if mine, theirs := w.admin.ask(query), outsider.ask(query); !strings.Contains(mine, "4008") || strings.Contains(theirs, "4008") {
			t.Errorf("the admin got %s, and the outsider %s", mine, theirs)
		}
	}
}

func TestAnErrorShowsAViewerNothingOfTheLog(t *testing.T) {
	w := newWorld(t)
	w.admin.must(`mutation {
		commitWorkflow(files: [{path: "n.sh", text: "printf %%s%%s trea sure; exit 3"},
			{path: "workflow.yaml", text: "name: loud\nproject: vault\nvalid_to: 2024-12-31\nnodes:\n  - {file: n.sh}\n"}]) { version }
		deployWorkflow(name: "loud") { version }
	}`)
	run := w.admin.must(`mutation { backfillWorkflow(input: {workflow: "loud", from: "20240229", to: "20240229"}) { id } }`).Get("backfillWorkflow.id").Raw
	w.admin.must(`{ workflowRun(id: %s, waitSeconds: 120) { status } }`, run)
	for _, query := range []string{
		`{ instances(filter: {workflow: "loud", run: ` + run + `}) { nodes { message } } }`,
		`{ instances(filter: {workflow: "loud", run: ` + run + `}) { nodes { jobs { error diagnostics { message } } } } }`,
		`{ jobs(first: 1) { nodes { error } } }`,
	} {
		requireWithheld(t, w, query, "exited with code 3", treasure)
	}
}

// requireWithheld checks that a viewer's answer has shown, and that only an analyst's has withheld.
func requireWithheld(t *testing.T, w *world, query, shown, withheld string) {
	t.Helper()
	little, all := w.users[viewer].ask(query), w.users[analyst].ask(query)
	if !strings.Contains(little, shown) || strings.Contains(little, withheld) || !strings.Contains(all, withheld) {
		t.Errorf("the viewer got %s, and the analyst %s", little, all)
	}
}

func TestAnInstanceShowsAViewerNoValueOfARule(t *testing.T) {
	w := newWorld(t)
	w.admin.must(`mutation { applyQualityRules(project: "open", definition: "table: daily\nrules:\n  - {name: n, sql: SELECT 4000 + 8, at_most: 0}") { table } }`)
	run := w.admin.must(`mutation { backfillWorkflow(input: {workflow: "openflow", from: "20240301", to: "20240301"}) { id } }`).Get("backfillWorkflow.id").Raw
	w.admin.must(`{ workflowRun(id: %s, waitSeconds: 120) { status } }`, run)
	requireWithheld(t, w, `{ instances(filter: {run: `+run+`}) { nodes { message } } }`, "rule is broken", "4008")
}

func TestAProjectsAdminSeesItsAuditLogAlone(t *testing.T) {
	w := newWorld(t)
	projects := addUser(t, w.runningServer, "lead", "open=admin", "vault=developer").must(`{ auditLog { nodes { project } } }`).Get("auditLog.nodes.#.project").Array()
	if len(projects) == 0 || slices.ContainsFunc(projects, func(p gjson.Result) bool { return p.Str != "open" }) {
		t.Errorf("the entries are of %v", projects)
	}
}

func TestAJobWithoutAProjectIsToldOfOne(t *testing.T) {
	if j := newWorld(t).users[someRole].try("SQL", "", "SELECT 1"); !strings.Contains(j.Get("error").Str, "--project open") {
		t.Errorf("got %s", j.Raw)
	}
}
