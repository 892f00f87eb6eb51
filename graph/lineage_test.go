package graph

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/tasks_history"
)

type lineageAPI struct {
	testing.TB
	handler http.Handler
	caller  access.Principal
}

func newLineageAPI(t testing.TB) lineageAPI {
	s, err := store.Open(t.TempDir(), time.Now)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	history, err := tasks_history.Open(s)
	if err != nil {
		t.Fatal(err)
	}
	services := &Services{Store: s, Audit: audit.Open(s), Catalog: &catalog.Catalog{}, Zone: time.UTC}
	if services.Lineage, err = lineage.Open(s, history, lineage.Config{Catalog: services.Catalog}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(services.Lineage.Close)
	api := lineageAPI{t, NewHandler(services), access.Admin}
	api.expect(`mutation { recordTasks(tasks: [
		{instId: "1", endTime: "2024-03-01T10:00:00.5+08:00", inputTables: ["p.a", "oss://b/\"quoted\"\n<é>"], outputTables: ["p.tmp_x"], owner: "ann"},
		{instId: "2", endTime: "2024-03-01T11:00:00+08:00", project: "P", nodeId: "7", nodeName: "daily", bizDate: "20240229",
			operationText: "INSERT INTO b SELECT x + 1 AS y FROM tmp_x; INSERT INTO c SELECT y FROM d"},
		{instId: "2", endTime: "2024-03-02T11:00:00+08:00"},
		{instId: "3", endTime: "2024-03-01T12:00:00+08:00", status: FAILED, inputTables: ["p.z"], outputTables: ["p.b"]}
	]) { added duplicates } }`, `{"recordTasks":{"added":3,"duplicates":1}}`)
	return api
}

func (a lineageAPI) ask(query string) (data, failure string) {
	body, _ := json.Marshal(map[string]string{"query": query})
	request := httptest.NewRequestWithContext(access.With(a.Context(), a.caller), http.MethodPost, "/graphql", bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()
	a.handler.ServeHTTP(response, request)
	var answer struct {
		Data   json.RawMessage
		Errors []struct{ Message string }
	}
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil {
		a.Fatalf("%v in %s", err, response.Body)
	}
	if len(answer.Errors) > 0 {
		failure = answer.Errors[0].Message
	}
	return string(answer.Data), failure
}

func (a lineageAPI) expect(query, want string) {
	a.Helper()
	if got, failure := a.ask(query); got != want || failure != "" {
		a.Errorf("%s\n got %s %s\nwant %s", query, got, failure, want)
	}
}

func TestDirectEdgesEqualResolvedOnes(t *testing.T) {
	api := newLineageAPI(t)
	var edgeFields, taskFields []string
	for name := range edgeWriters {
		if typeName, field, _ := strings.Cut(name, "."); typeName == "Task" {
			taskFields = append(taskFields, field)
		} else {
			edgeFields = append(edgeFields, field)
		}
	}
	// bizDate is on disk, so asking for it takes gqlgen's way.
	query := `{ lineage(table: "p.b", fold: true) { edges { __typename from: source skipped: target @skip(if: true) ... on LineageEdge { %s }
		lastTask { __typename ...task %s } } } } fragment task on Task { %s }`
	direct, failure := api.ask(fmt.Sprintf(query, strings.Join(edgeFields, " "), "", strings.Join(taskFields, " ")))
	resolved, _ := api.ask(fmt.Sprintf(query, strings.Join(edgeFields, " "), "bizDate", strings.Join(taskFields, " ")))
	if failure != "" || !strings.Contains(direct, `"via":["p.tmp_x"]`) || !strings.Contains(direct, `"contradicted":true`) {
		t.Fatal(direct, failure)
	}
	if diff := cmp.Diff(strings.ReplaceAll(resolved, `,"bizDate":"20240229"`, ""), direct); diff != "" {
		t.Error(diff)
	}
}

func TestLineageQueries(t *testing.T) {
	api := newLineageAPI(t)
	api.expect(`{ lineage(table: "P.B", depth: 1, hideContradicted: true) { nodes { name } tables { hops temporary upstreamCount kind } } }`,
		`{"lineage":{"nodes":[{"name":"p.b"},{"name":"p.tmp_x"}],"tables":[`+
			`{"hops":0,"temporary":false,"upstreamCount":1,"kind":"TABLE"},{"hops":1,"temporary":true,"upstreamCount":2,"kind":"TABLE"}]}}`)
	api.expect(`{ columnLineage(table: "p.b", column: "Y", depth: 1) { edges { sourceColumn kind expression lastTask { bizDate } } } }`,
		`{"columnLineage":{"edges":[{"sourceColumn":"x","kind":"COMPUTED","expression":"x + 1","lastTask":{"bizDate":"20240229"}}]}}`)
	api.expect(`{ lineagePaths(source: "p.a", target: "p.b") { paths { target } } }`,
		`{"lineagePaths":{"paths":[[{"target":"p.tmp_x"},{"target":"p.b"}]]}}`)
	api.expect(`{ tasksHistory(filter: {table: "p.b"}, first: 1) { totalCount nodes { instId status } pageInfo { hasNextPage } } }`,
		`{"tasksHistory":{"totalCount":2,"nodes":[{"instId":"3","status":"FAILED"}],"pageInfo":{"hasNextPage":true}}}`)
	api.expect(`{ table(name: "p.tmp_x") { usage { readCount writeCount } readers { instId } writers { owner } } }`,
		`{"table":{"usage":{"readCount":1,"writeCount":1},"readers":[{"instId":"2"}],"writers":[{"owner":"ann"}]}}`)
	api.expect(`{ table(name: "p.a") { usage { lastWriteTime } } }`, `{"table":{"usage":{"lastWriteTime":null}}}`)
}

func TestLineageRefusals(t *testing.T) {
	api := newLineageAPI(t)
	reader := api
	reader.caller = access.Principal{Name: "admin", ReadOnly: true}
	for _, c := range []struct {
		api         lineageAPI
		query, want string
	}{
		{api, `{ lineage(table: "p.tmp_y") { truncated } }`, "did you mean p.tmp_x?"},
		{api, `{ lineage(table: "p.b", depth: -1) { truncated } }`, "cannot be negative"},
		{api, `{ lineage(table: "p.b", limit: 0) { truncated } }`, "limit is 0"},
		{api, `{ tasksHistory(after: "?") { totalCount } }`, "not a cursor"},
		{api, `mutation { recordTasks(tasks: [{instId: "4", endTime: "2024-03-01T00:00:00Z"}, {instId: " ", endTime: "2024-03-01T00:00:00Z"}]) { added } }`, "has no id"},
		{reader, `mutation { recordTasks(tasks: []) { added } }`, "permission denied"},
		{reader, `mutation { rebuildLineage { tasks } }`, "permission denied"},
		{reader, `mutation { createDiagramLink(input: {table: "p.b"}) { url } }`, "permission denied"},
	} {
		if _, failure := c.api.ask(c.query); !strings.Contains(failure, c.want) {
			t.Errorf("%s: got %q, want %q", c.query, failure, c.want)
		}
	}
	api.expect(`{ historySummary { taskCount } }`, `{"historySummary":{"taskCount":3}}`)
}
