package main

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vektah/gqlparser/v2/ast"

	"headwater/graph/generated"
	"headwater/internal/store"
	"headwater/workflow"
)

// A need is the least that a call takes. Each includes those before it.
type need int

const (
	signedIn need = iota
	// someRole is a role in any project, here in open.
	someRole
	viewer
	analyst
	developer
	coder
	projectAdmin
	// everywhere is the role of developer in all projects.
	everywhere
	serverAdmin
)

var rightsFor = [...][]string{
	signedIn:     {},
	someRole:     {"open=admin", "code"},
	viewer:       {"vault=viewer", "open=viewer"},
	analyst:      {"vault=analyst", "open=analyst"},
	developer:    {"vault=developer", "open=analyst"},
	coder:        {"vault=developer", "open=analyst", "code"},
	projectAdmin: {"vault=admin", "open=analyst", "code"},
	everywhere:   {"developer", "vault=admin", "code"},
	serverAdmin:  {"admin"},
}

// A probe is one way to call a field or a route.
type probe struct {
	// call is a field with its arguments, or a method and a path.
	call  string
	needs need
	// plain says that even the admin's answer holds no canary, so that its absence proves nothing.
	plain bool
}

var queryProbes = []probe{
	{call: `server`, plain: true},
	{call: `viewer`, plain: true},
	{call: `users`, plain: true},
	{call: `accessKeys`, plain: true},
	{call: `previewParameter(expression: "$bizdate", scheduled: "2024-03-01T00:00:00Z")`, plain: true},
	{call: `job(id: "{job}")`, needs: viewer},
	{call: `jobs`, needs: someRole},
	{call: `jobs(filter: {project: "vault"})`, needs: viewer},
	{call: `table(name: "vault.t")`, needs: viewer},
	{call: `table(name: "open.src")`, needs: someRole},
	{call: `table(name: "open.fed")`, needs: someRole},
	{call: `table(name: "open.canar_copy")`, needs: someRole, plain: true},
	{call: `tables`, needs: someRole},
	{call: `tables(prefix: "vault.")`, needs: someRole},
	{call: `tables(project: "vault")`, needs: viewer},
	{call: `projects`, needs: someRole},
	{call: `functions`, needs: someRole},
	{call: `function(name: "vault.f")`, needs: viewer},
	{call: `function(name: "open.shout")`, needs: someRole},
	{call: `resources`, needs: someRole},
	{call: `resource(project: "vault", name: "r.txt")`, needs: viewer},
	{call: `search(text: "")`, needs: someRole},
	{call: `search(text: "", filter: {tag: "private"})`, needs: someRole},
	{call: `searchFunctions(text: "function")`, needs: someRole},
	{call: `searchIndex`, needs: someRole, plain: true},
	{call: `tags`, needs: someRole, plain: true},
	{call: `glossary`, needs: someRole, plain: true},
	{call: `tasksHistory`, needs: someRole},
	{call: `tasksHistory(filter: {table: "vault.t"})`, needs: someRole},
	{call: `historySummary`, needs: someRole, plain: true},
	{call: `mostReadTables`, needs: someRole},
	{call: `imports`, needs: someRole},
	{call: `lineage(table: "vault.t")`, needs: viewer},
	{call: `lineage(table: "open.src", limit: 50)`, needs: someRole},
	{call: `lineage(table: "open.onward", fold: true, view: LIVE, limit: 50)`, needs: someRole},
	{call: `columnLineage(table: "open.src", influences: true)`, needs: someRole},
	{call: `lineage(table: "vault.named")`, needs: someRole},
	{call: `columnLineage(table: "vault.named")`, needs: someRole},
	{call: `table(name: "vault.named")`, needs: viewer},
	{call: `columnLineage(table: "vault.t")`, needs: viewer},
	{call: `lineagePaths(source: "open.src", target: "open.onward")`, needs: someRole},
	{call: `lineageDiagram(input: {table: "open.src", format: DOT})`, needs: someRole},
	{call: `lineageCoverage(wait: true)`, needs: someRole},
	{call: `lineageDiff(from: "2020-01-01T00:00:00Z")`, needs: someRole},
	{call: `analyze(sql: "CREATE TABLE x AS SELECT * FROM vault.t", project: "open")`, needs: someRole},
	{call: `impact(input: {table: "open.src", column: "word"})`, needs: someRole},
	{call: `impact(input: {sql: "INSERT INTO open.fed PARTITION (dt='1') SELECT canar_column FROM vault.t"})`, needs: viewer, plain: true},
	{call: `unreadTables`, needs: someRole},
	{call: `stalePartitions`, needs: someRole},
	{call: `partitionLineage(table: "open.onward", direction: BOTH)`, needs: someRole},
	{call: `partitionLineage(table: "open.src", direction: DOWNSTREAM)`, needs: someRole},
	{call: `repairPlan`, needs: someRole},
	{call: `repair`, needs: someRole, plain: true},
	{call: `qualityMonitors`, needs: someRole},
	{call: `dataSources`, needs: someRole},
	{call: `logCheckpoint(table: "vault.t", source: "file://host/log")`, needs: analyst, plain: true},
	{call: `workflows`, needs: someRole},
	{call: `workflow(name: "flow")`, needs: viewer},
	{call: `checkWorkflow(files: ` + strings.Replace(openFlow, "'plain'", "'plain', 2", 1) + `)`, needs: someRole},
	{call: `checkWorkflow(files: ` + strings.Replace(openFlow, "VALUES ('plain')", "SELECT * FROM vault.canar_daily", 1) + `)`, needs: someRole},
	{call: `checkWorkflow(files: ` + strings.ReplaceAll(vaultFlow, canary, "other") + `)`, needs: viewer},
	{call: `instance(id: "{instance}")`, needs: viewer},
	{call: `instance(id: "{openInstance}")`, needs: someRole},
	{call: `instances(filter: {run: {sharedRun}}, first: 20)`, needs: someRole},
	{call: `instances(filter: {workflow: "flow"}, first: 20)`, needs: viewer},
	{call: `workflowRun(id: {run})`, needs: viewer, plain: true},
	{call: `auditLog(filter: {project: "vault"})`, needs: projectAdmin},
	{call: `auditLog`, needs: someRole},
	{call: `runtimes`, needs: serverAdmin, plain: true},
	{call: `checkStorage`, needs: serverAdmin, plain: true},
}

var subscriptionProbes = []probe{
	{call: `jobUpdated(id: "{job}")`, needs: viewer},
	{call: `workflowRunUpdated(id: {run})`, needs: viewer, plain: true},
}

// mutationProbes run in order, each first by all who may not.
var mutationProbes = []probe{
	{call: `createAccessKey`},
	{call: `createToken`},
	{call: `revokeAccessKey(id: "{adminKey}")`, needs: serverAdmin},
	{call: `revokeToken(id: "{spareToken}")`, needs: serverAdmin},
	{call: `createToken(user: "spare")`, needs: serverAdmin},
	{call: `createUser(name: "another")`, needs: serverAdmin},
	{call: `setRole(user: "spare", project: "vault", role: ADMIN)`, needs: projectAdmin},
	{call: `setRole(user: "spare", role: VIEWER)`, needs: serverAdmin},
	{call: `setRunsCode(user: "spare", allowed: true)`, needs: serverAdmin},
	{call: `removeUser(name: "spare")`, needs: serverAdmin},
	{call: `submitJob(input: {project: "vault", code: "SELECT 1"})`, needs: analyst},
	{call: `submitJob(input: {project: "vault", kind: SYNC, code: "x"})`, needs: developer},
	{call: `submitJob(input: {project: "vault", kind: SHELL, code: "true"})`, needs: coder},
	{call: `cancelJob(id: "{job}")`, needs: projectAdmin},
	{call: `createProject(name: "fresh")`, needs: serverAdmin},
	{call: `annotate(input: {table: "vault.t", description: "new"})`, needs: developer},
	{call: `defineTag(name: "private", propagates: false)`, needs: everywhere},
	{call: `deleteTag(name: "private")`, needs: everywhere},
	{call: `defineTerm(name: "word", description: "other")`, needs: everywhere},
	{call: `deleteTerm(name: "word")`, needs: everywhere},
	{call: `rebuildSearchIndex`, needs: serverAdmin},
	{call: `recordTasks(tasks: [{instId: "forged", project: "open", endTime: "2024-03-01T00:00:00Z", outputTables: ["vault.t"]}])`, needs: everywhere},
	{call: `undoImport(id: "1")`, needs: everywhere},
	{call: `createDiagramLink(input: {table: "vault.t"})`, needs: developer},
	{call: `rebuildLineage`, needs: serverAdmin},
	{call: `addResource(input: {project: "vault", name: "m.py", digest: "{digest}"})`, needs: coder},
	{call: `createFunction(input: {name: "vault.g", className: "m.G", resources: ["m.py"]})`, needs: coder},
	{call: `annotateFunction(name: "vault.g", notes: {description: "new"})`, needs: developer},
	{call: `dropFunction(name: "vault.g")`, needs: developer},
	{call: `dropResource(project: "vault", name: "m.py")`, needs: developer},
	{call: `checkQuality(table: "vault.t")`, needs: developer},
	{call: `applyQualityRules(project: "vault", definition: "table: t\nrules:\n  - {measure: rows, at_least: 1}")`, needs: developer},
	{call: `removeQualityMonitor(table: "vault.t")`, needs: developer},
	{call: `setDataSource(input: {name: "inbox", kind: FOLDER, address: "{folder}"})`, needs: serverAdmin},
	{call: `testDataSource(name: "inbox")`, needs: serverAdmin},
	{call: `removeDataSource(name: "inbox")`, needs: serverAdmin},
	{call: `deliverLogLines(input: {table: "vault.canary_copy", source: "file://host/log", partition: "dt=9", column: "canary_word", lines: "a", after: 0, state: ""})`, needs: developer},
	{call: `commitWorkflow(files: ` + strings.Replace(vaultFlow, "description: canary", "description: new", 1) + `)`, needs: developer},
	{call: `runWorkflow(name: "flow")`, needs: developer},
	{call: `deployWorkflow(name: "flow", environment: DEVELOPMENT)`, needs: developer},
	{call: `deployWorkflow(name: "flow")`, needs: projectAdmin},
	{call: `freezeNodes(workflow: "flow")`, needs: projectAdmin},
	{call: `rerunInstance(id: "{instance}")`, needs: projectAdmin},
	{call: `markInstanceSuccessful(id: "{instance}")`, needs: projectAdmin},
	{call: `freezeInstance(id: "{instance}", frozen: false)`, needs: projectAdmin},
	{call: `stopInstance(id: "{waiting}")`, needs: projectAdmin},
	{call: `stopWorkflowRun(id: {waitingRun})`, needs: projectAdmin},
	{call: `backfillWorkflow(input: {workflow: "flow", from: "20240229", to: "20240229"})`, needs: projectAdmin},
	{call: `undeployWorkflow(name: "flow")`, needs: projectAdmin},
	{call: `stopRepair(id: "{repair}")`, needs: serverAdmin},
}

// world is a filled server with a user for each need.
type world struct {
	*runningServer
	admin caller
	users [len(rightsFor)]caller
	ids   *strings.Replacer
}

func newWorld(t *testing.T) *world {
	w := &world{runningServer: startTestServer(t)}
	w.admin = adminOf(t, w.runningServer)
	w.ids = fillWorld(w.admin)
	for n, rights := range rightsFor {
		w.users[n] = addUser(t, w.runningServer, fmt.Sprint("user", n), rights...)
	}
	return w
}

var schema = generated.NewExecutableSchema(generated.Config{}).Schema()

func (p probe) field(root *ast.Definition) *ast.FieldDefinition {
	name, _, _ := strings.Cut(p.call, "(")
	return root.Fields.ForName(name)
}

func requireProbes(t *testing.T, root *ast.Definition, probes []probe) {
	t.Helper()
	for _, field := range root.Fields {
		if !strings.HasPrefix(field.Name, "__") && !slices.ContainsFunc(probes, func(p probe) bool { return p.field(root) == field }) {
			t.Errorf("%s.%s has no probe, so nothing shows that it checks the caller's rights", root.Name, field.Name)
		}
	}
}

// selections returns one selection for each way through a field's objects, so that an error on one way hides nothing on another.
func selections(field *ast.FieldDefinition, levels int) (all []string) {
	object := schema.Types[field.Type.Name()]
	if object.Kind != ast.Object {
		return []string{""}
	}
	var scalars string
	for _, inner := range object.Fields {
		if schema.Types[inner.Type.Name()].Kind != ast.Object {
			if inner.Name == "diagram" {
				scalars += " diagram(format: DOT)"
			} else {
				scalars += " " + inner.Name
			}
		} else if levels > 1 {
			for _, below := range selections(inner, levels-1) {
				all = append(all, "{ "+inner.Name+" "+below+" }")
			}
		}
	}
	return append(all, "{ __typename"+scalars+" }")
}

// A workflow, an instance or a repair that is out of sight is as good as missing.
var refusal = regexp.MustCompile(`"errors":\[\{"message":"[^"]*(permission denied|not found: |no such (repair|token))`)

func isRefusal(answer string) bool {
	return refusal.MatchString(answer)
}

// everything returns all that a caller can get out of a field.
func (w *world) everything(c caller, root *ast.Definition, p probe) string {
	var answers strings.Builder
	for _, selection := range selections(p.field(root), 4) {
		answers.WriteString(c.ask(fmt.Sprintf("%s { %s %s }", strings.ToLower(root.Name), w.ids.Replace(p.call), selection)) + "\n")
	}
	return answers.String()
}

func lineWith(text, word string) string {
	for line := range strings.Lines(text) {
		if strings.Contains(strings.ToLower(line), word) {
			return line
		}
	}
	return ""
}

func TestEveryQueryAndSubscriptionChecksRights(t *testing.T) {
	w := newWorld(t)
	seenByAdmin := ""
	for root, probes := range map[*ast.Definition][]probe{schema.Query: queryProbes, schema.Subscription: subscriptionProbes} {
		requireProbes(t, root, probes)
		for _, p := range probes {
			for n, user := range w.users[:p.needs+1] {
				answer := user.ask(fmt.Sprintf("%s { %s %s }", strings.ToLower(root.Name), w.ids.Replace(p.call), selections(p.field(root), 1)[0]))
				if isRefusal(answer) != (need(n) < p.needs) {
					t.Errorf("%s with the rights %v gave %.300s", p.call, rightsFor[n], answer)
				}
			}
			whole := w.everything(w.admin, root, p)
			for line := range strings.Lines(whole) {
				seenByAdmin += lineWith(line, treasure)
			}
			if strings.Contains(whole, canary) == p.plain {
				t.Errorf("%s: plain is %v, and the admin gets %.500s", p.call, p.plain, whole)
			}
			if line := lineWith(whole, "internal error") + lineWith(whole, "graphql_validation_failed"); line != "" {
				t.Errorf("%s gave %s", p.call, line)
			}
			if leak := lineWith(w.everything(w.users[someRole], root, p), canary); leak != "" {
				t.Errorf("%s shows another project's metadata: %s", p.call, leak)
			}
			if leak := lineWith(w.everything(w.users[viewer], root, p), treasure); leak != "" {
				t.Errorf("%s shows rows to a viewer: %s", p.call, leak)
			}
		}
	}
	for _, field := range []string{`"sample"`, `"profile"`, `"result"`, `"log"`} {
		if !strings.Contains(seenByAdmin, field) {
			t.Errorf("the admin gets no treasure through %s, so its absence for a viewer proves nothing", field)
		}
	}
}

// state is all that is stored, but for the log of refusals and what is derived in the background.
func (w *world) state(t *testing.T) [sha256.Size]byte {
	digest := sha256.New()
	if err := w.Store.View(func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) error {
			if !slices.Contains([]string{"u/", "m/", "l/", "p/"}, string(key[:2])) {
				digest.Write(slices.Concat(key, value))
			}
			return nil
		})
	}); err != nil {
		t.Fatal(err)
	}
	return [sha256.Size]byte(digest.Sum(nil))
}

// settle waits until no job that an earlier probe started can change the state.
func (w *world) settle() {
	for quiet := 0; quiet < 3; time.Sleep(5 * time.Millisecond) {
		load, instances := w.Engine.Load(), w.Scheduler.Load().Unfinished
		if quiet++; load.Queued+load.Running+instances[workflow.Running]+instances[workflow.Checking]+instances[workflow.WaitingForSlot] > 0 {
			quiet = 0
		}
	}
}

func TestEveryMutationChecksRightsAndIsAudited(t *testing.T) {
	w := newWorld(t)
	made := w.admin.must(`mutation {
		createAccessKey { id }
		createUser(name: "spare") { name }
		createToken(user: "spare") { id }
		startRepair { id }
		backfillWorkflow(input: {workflow: "flow", from: "20990101", to: "20990102", parallel: 2}) { id }
	}`)
	w.admin.must(`{ repair(waitSeconds: 120) { id } }`)
	waitingRun := made.Get("backfillWorkflow.id").Raw
	ids := strings.NewReplacer("{adminKey}", made.Get("createAccessKey.id").Str, "{spareToken}", made.Get("createToken.id").Str,
		"{repair}", made.Get("startRepair.id").Str, "{folder}", t.TempDir(), "{waitingRun}", waitingRun,
		"{waiting}", w.admin.must(`{ instances(filter: {run: %s}) { nodes { id } } }`, waitingRun).Get("instances.nodes.0.id").Str)
	probes := append(mutationProbes, probe{call: `startRepair(project: "vault")`, needs: developer})
	requireProbes(t, schema.Mutation, probes)
	for _, p := range probes {
		field, selection := p.field(schema.Mutation), ""
		if schema.Types[field.Type.Name()].Kind == ast.Object {
			selection = "{ __typename }"
		}
		mutation := fmt.Sprintf("mutation { %s %s }", ids.Replace(w.ids.Replace(p.call)), selection)
		w.settle()
		before := w.state(t)
		for n, user := range w.users[:p.needs] {
			if answer := user.ask(mutation); !isRefusal(answer) {
				t.Errorf("%s with the rights %v gave %s", p.call, rightsFor[n], answer)
			}
		}
		if w.state(t) != before {
			t.Errorf("a refused %s changed something", p.call)
		}
		w.users[p.needs].must("%s", mutation)
		entries := w.admin.must(`{ auditLog(filter: {action: %q, user: "user%d", outcome: ACCEPTED}) { nodes { address } } }`, field.Name, p.needs)
		if entries.Get("auditLog.nodes.0.address").Str != "127.0.0.1" && field.Name != "submitJob" {
			t.Errorf("%s left the entries %s", p.call, entries.Raw)
		}
	}
	if log := w.admin.must(`{ auditLog(first: 10000) { nodes { detail error target } } }`).Raw; strings.Contains(log, "hunter2") || strings.Contains(log, "hwt_") {
		t.Errorf("the audit log holds a secret: %s", log)
	}
}
