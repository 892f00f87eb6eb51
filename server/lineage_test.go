package server

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"headwater/catalog"
	"headwater/graph"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/lineage/diagram"
	"headwater/tasks_history"
	"headwater/workflow/quality"
)

func TestLineageRoutesAndLinks(t *testing.T) {
	metadata, err := store.Open(t.TempDir(), time.Now)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = metadata.Close() })
	history, err := tasks_history.Open(metadata)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	users, err := access.OpenUsers(metadata, func() time.Time { return now })
	if err != nil {
		t.Fatal(err)
	}
	services := &graph.Services{
		Store: metadata, Audit: audit.Open(metadata), Catalog: &catalog.Catalog{}, Zone: time.UTC, Diagrams: &diagram.Renderer{},
		Credentials: access.NewCredentials("token", users),
		Quality:     &quality.Checker{Store: metadata},
	}
	if services.Lineage, err = lineage.Open(metadata, history, lineage.Config{Catalog: services.Catalog}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(services.Lineage.Close)
	handler := New(Config{Services: services, Console: http.NotFoundHandler()})
	send := func(method, address, token string, body []byte) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest(method, address, bytes.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		handler.ServeHTTP(response, request)
		return response
	}
	expect := func(address, token string, status int, want string) {
		t.Helper()
		if got := send(http.MethodGet, address, token, nil); got.Code != status || !strings.Contains(got.Body.String(), want) {
			t.Errorf("%s: %d %s\nwant %d with %s", address, got.Code, got.Body, status, want)
		}
	}

	operation, _ := json.Marshal(map[string]string{"query": `mutation {
		recordTasks(tasks: [{instId: "task-1", endTime: "2024-03-01T02:00:00Z", inputTables: ["oss://b/a b?.csv"], outputTables: ["p.t"], owner: "=1+1"}]) { added }
		createDiagramLink(input: {table: "oss://b/a b?.csv", format: DOT, depth: null}, expiresInSeconds: 60) { url } }`})
	var answer struct {
		Data struct{ CreateDiagramLink struct{ URL string } }
	}
	if body := send(http.MethodPost, "/graphql", "token", operation).Body; json.Unmarshal(body.Bytes(), &answer) != nil || answer.Data.CreateDiagramLink.URL == "" {
		t.Fatal(body)
	}

	expect("/lineage/p.t.json?from=2024-03-01T10:00:00+08:00&direction=upstream", "token", http.StatusOK, `"instId":"task-1"`)
	expect("/lineage/p.t.json?to=2024-03-01", "token", http.StatusOK, `"edges":[]`)
	expect("/lineage/p.t.csv", "token", http.StatusOK, `,"'=1+1",`)
	expect("/lineage.json?project=p", "token", http.StatusOK, `"target":"p.t"`)
	expect("/lineage.json?to=2020-01-01", "token", http.StatusOK, "{\"edges\":[\n],\"diagnostics\":[]}")
	expect("/lineage.csv?depth=1", "token", http.StatusBadRequest, "takes only")
	expect("/lineage/p.tt.dot", "token", http.StatusNotFound, "did you mean p.t?")
	expect("/lineage/p.t.dot?dept=1", "token", http.StatusBadRequest, "no such argument")
	expect("/lineage/p.t", "token", http.StatusBadRequest, "must end in")
	expect("/lineage/p.t.dot", "", http.StatusUnauthorized, "")
	expect("/lineage.csv", "", http.StatusUnauthorized, "")

	link := answer.Data.CreateDiagramLink.URL
	expect(link, "", http.StatusOK, "task-1")
	expect(link+"&column=x", "", http.StatusUnauthorized, "")
	expect(strings.Replace(link, ".dot?", ".json?", 1), "", http.StatusUnauthorized, "")
	now = now.Add(time.Hour)
	expect(link, "", http.StatusUnauthorized, "")
}
