package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"headwater/internal/access/accesstest"
)

// caller talks to a test server with one token.
type caller struct {
	t           *testing.T
	base, token string
}

func adminOf(t *testing.T, running *runningServer) caller {
	return caller{t, running.local.String(), running.token}
}

func (c caller) call(method, path, body string) (int, string) {
	c.t.Helper()
	return fetch(c.t, http.DefaultClient, method, c.base+path, body, "Authorization", "Bearer "+c.token)
}

// ask returns the whole answer to an operation, errors included.
func (c caller) ask(query string) string {
	c.t.Helper()
	body, _ := json.Marshal(map[string]string{"query": query})
	accept := "application/json"
	if strings.HasPrefix(query, "subscription") {
		accept = "text/event-stream"
	}
	_, answer := fetch(c.t, http.DefaultClient, http.MethodPost, c.base+"/graphql", string(body), "Authorization", "Bearer "+c.token, "Accept", accept)
	return answer
}

func (c caller) must(format string, args ...any) gjson.Result {
	c.t.Helper()
	query := fmt.Sprintf(format, args...)
	answer := gjson.Parse(c.ask(query))
	if !answer.Get("data").IsObject() || answer.Get("errors").Exists() {
		c.t.Fatalf("%s\ngave %s", query, answer.Raw)
	}
	return answer.Get("data")
}

// try returns a job once it has ended. One that is not accepted has only an error.
func (c caller) try(kind, project, code string) gjson.Result {
	c.t.Helper()
	answer := gjson.Parse(c.ask(fmt.Sprintf(`mutation { submitJob(input: {kind: %s, project: %q, code: %q}) { id } }`, kind, project, code)))
	if refusal := answer.Get("errors.0.message"); refusal.Exists() {
		return gjson.Parse(`{"error": ` + refusal.Raw + `}`)
	}
	return c.must(`{ job(id: %s, waitSeconds: 120) { id status error log result { rows } } }`, answer.Get("data.submitJob.id").Raw).Get("job")
}

func (c caller) sql(project, code string) gjson.Result {
	c.t.Helper()
	j := c.try("SQL", project, code)
	if j.Get("status").Str != "SUCCEEDED" {
		c.t.Fatalf("%s\ngave %s", code, j.Raw)
	}
	return j
}

func (c caller) rows(project, code string) string {
	c.t.Helper()
	return c.sql(project, code).Get("result.rows").Raw
}

// addUser takes rights as `user add` does.
func addUser(t *testing.T, running *runningServer, name string, rights ...string) caller {
	return caller{t, running.local.String(), accesstest.Token(t, running.Users, name, rights...)}
}

// problems returns all that `doctor --deep` finds.
func (c caller) problems() string {
	c.t.Helper()
	return strings.Trim(c.must(`{ checkStorage { problems } }`).Get("checkStorage.#.problems|@flatten").Raw, "[]")
}

// In a world, whatever is said of the project vault holds the canary, and so do the names that no
// test asks for. Its rows hold the treasure. The project open shares lineage and a schedule with it.
const (
	canary   = "canary"
	treasure = "treasure"
)

const vaultFlow = `[
	{path: "workflow.yaml", text: "name: flow\nproject: vault\ndescription: canary\nschedule: \"15 0 * * *\"\nvalid_to: 2024-12-31\nparameters: {day: $bizdate}\nnodes:\n  - {file: canary_node.sql}\n"},
	{path: "canary_node.sql", text: "INSERT OVERWRITE TABLE canary_daily PARTITION (dt='${day}') SELECT word FROM open.daily WHERE dt='${day}';"}]`

const openFlow = `[
	{path: "workflow.yaml", text: "name: openflow\nproject: open\nschedule: \"15 0 * * *\"\nvalid_to: 2024-12-31\nparameters: {day: $bizdate}\nnodes:\n  - {file: fill.sql}\n"},
	{path: "fill.sql", text: "INSERT OVERWRITE TABLE daily PARTITION (dt='${day}') VALUES ('plain');"}]`

// fillWorld stores something of every kind, and returns what fills in {job} and the like in a test's text.
func fillWorld(admin caller) *strings.Replacer {
	admin.t.Helper()
	admin.sql("default", `CREATE PROJECT vault; CREATE PROJECT open; CREATE PROJECT canary_project;
		CREATE TABLE open.src (word STRING, n BIGINT) PARTITIONED BY (dt STRING);
		CREATE TABLE open.daily (word STRING) PARTITIONED BY (dt STRING);
		CREATE TABLE open.fed (word STRING) PARTITIONED BY (dt STRING);
		CREATE TABLE open.onward (word STRING) PARTITIONED BY (dt STRING);`)
	admin.sql("open", `INSERT INTO src PARTITION (dt='1') VALUES ('plain', 1); CREATE SQL FUNCTION shout(@s STRING) AS upper(@s);`)
	admin.sql("vault", `CREATE TABLE t (canary_column STRING COMMENT 'canary', amounts MAP<STRING, DECIMAL(9,2)>, at DATETIME) COMMENT 'canary' PARTITIONED BY (dt STRING);
		CREATE TABLE canary_daily (canary_word STRING) PARTITIONED BY (dt STRING);
		CREATE TABLE canary_copy (canary_word STRING) PARTITIONED BY (dt STRING);
		CREATE TABLE named (word STRING, canary_column STRING) COMMENT 'canary';
		INSERT INTO named SELECT 'plain', canary_word FROM canary_copy WHERE dt='0';
		CREATE VIEW canary_view AS SELECT word AS canary_word FROM open.src;
		CREATE SQL FUNCTION f(@canary STRING) AS concat(@canary, 'canary');
		CREATE SQL FUNCTION canary_function(@s STRING) AS @s;
		INSERT OVERWRITE TABLE t PARTITION (dt='1') SELECT concat('trea', 'sure'), map('k', 1.25BD), DATETIME '2024-02-29 12:00:00' FROM open.src WHERE dt='1';
		INSERT OVERWRITE TABLE canary_copy PARTITION (dt='1') SELECT f(open.shout(word)) FROM open.src WHERE dt='1';
		INSERT OVERWRITE TABLE open.fed PARTITION (dt='1') SELECT 'plain' FROM canary_copy WHERE dt='1' AND canary_word IS NOT NULL;`)
	admin.sql("open", `INSERT OVERWRITE TABLE onward PARTITION (dt='1') SELECT word FROM fed WHERE dt='1' UNION ALL SELECT word FROM vault.named;
		INSERT OVERWRITE TABLE src PARTITION (dt='1') VALUES ('late', 2);`)
	query := admin.sql("vault", "SELECT canary_column FROM t")
	admin.try("SHELL", "vault", "printf %s%s trea sure # canary")

	_, uploaded := admin.call(http.MethodPost, "/api/v1/uploads", treasure)
	digest := gjson.Get(uploaded, "digest").Str
	admin.call(http.MethodPost, "/api/v1/imports/history?name=canary.csv", "inst_id,task_schema,end_time,input_tables,output_tables,operation_text\n"+
		"canary1,vault,2024-03-01 02:00:00,[open.src],[vault.canary_imported],INSERT INTO canary_imported SELEC canary\n")
	admin.must(`mutation {
		recordTasks(tasks: [{instId: "canary2", project: "vault", endTime: "2024-03-02T02:00:00Z", inputTables: ["oss://canary/key"], outputTables: ["vault.t"], owner: "canary"}]) { added }
		r: addResource(input: {project: "vault", name: "r.txt", digest: %[1]q, description: "canary"}) { name }
		c: addResource(input: {project: "vault", name: "canary.txt", digest: %[1]q}) { name }
		defineTag(name: "private", propagates: true) { name }
		defineTerm(name: "word", description: "a word") { name }
		t: annotate(input: {table: "vault.t", description: "canary", addOwners: ["canary"], addTerms: ["word"]}) { name }
		tag: annotate(input: {table: "vault.canary_copy", column: "canary_word", addTags: ["private"]}) { name }
		setDataSource(input: {name: "canary_source", kind: MYSQL, address: "127.0.0.1:1", database: "d", user: "u", secret: "hunter2", projects: ["vault"]}) { name }
		applyQualityRules(project: "vault", definition: "table: t\nrules:\n  - {name: canary, measure: rows, at_least: 1}") { table }
		checkQuality(table: "vault.t") { status }
		o: commitWorkflow(files: %s) { version }
		od: deployWorkflow(name: "openflow") { version }
		v: commitWorkflow(files: %s) { version }
		vd: deployWorkflow(name: "flow") { version }
	}`, digest, openFlow, vaultFlow)
	run := func(input string) string {
		id := admin.must(`mutation { backfillWorkflow(input: {%s}) { id } }`, input).Get("backfillWorkflow.id").Raw
		if status := admin.must(`{ workflowRun(id: %s, waitSeconds: 120) { status } }`, id).Get("workflowRun.status").Str; status != "SUCCEEDED" {
			admin.t.Fatalf("the backfill is %s", status)
		}
		return id
	}
	shared := run(`workflow: "openflow", from: "20240229", to: "20240229", descendants: true`)
	own := run(`workflow: "flow", from: "20240229", to: "20240229"`)
	instance := func(workflow, run string) string {
		return admin.must(`{ instances(filter: {workflow: %q, run: %s}) { nodes { id } } }`, workflow, run).Get("instances.nodes.0.id").Str
	}
	return strings.NewReplacer("{job}", query.Get("id").Str, "{run}", own, "{sharedRun}", shared, "{digest}", digest,
		"{instance}", instance("flow", own), "{openInstance}", instance("openflow", shared))
}
