package server

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"headwater/catalog"
	"headwater/graph"
	"headwater/ingest"
	"headwater/ingest/openlineage"
	"headwater/internal/access"
	"headwater/internal/access/accesstest"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/tasks_history"
)

func newIngestRoutes(t *testing.T) http.Handler {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := store.Open(t.TempDir(), time.Now)
	check(err)
	t.Cleanup(func() { check(s.Close()) })
	history, err := tasks_history.Open(s)
	check(err)
	tables := &catalog.Catalog{}
	index, err := lineage.Open(s, history, lineage.Config{Catalog: tables})
	check(err)
	t.Cleanup(index.Close)
	return New(Config{Services: &graph.Services{
		Zone:        time.UTC,
		Audit:       audit.Open(s),
		Credentials: access.NewCredentials("token", accesstest.Users(t, s)),
		Importer:    ingest.New(ingest.Config{Store: s, Catalog: tables, Lineage: index, Zone: time.UTC}),
		Events:      openlineage.NewReceiver(openlineage.Config{Store: s, Catalog: tables, Lineage: index, Zone: time.UTC}),
	}})
}

func TestIngestRoutes(t *testing.T) {
	zip := func(text string) string {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return out.String()
	}
	event := func(id string) string {
		return `{"eventType":"COMPLETE","eventTime":"2024-03-01T10:00:00Z","run":{"runId":"` + id + `"},"job":{"namespace":"n","name":"j"}}`
	}
	const tasks = "inst_id,end_time,operation_text\nfrom-file,01/02/2024,SELECT 1\n"
	routes := newIngestRoutes(t)
	for _, c := range []struct {
		request, header, body string
		status                int
		answer                string
	}{
		{"POST /api/v1/lineage", "", event("single"), 200, ""},
		{"POST /api/v1/lineage", "Content-Encoding: gzip", zip("[" + event("zipped") + "]"), 200, `"status":"success"`},
		{"POST /api/v1/lineage/batch", "", `{"events":[` + event("wrapped") + `]}`, 200, `"successful":1`},
		{"POST /api/v1/lineage/batch", "", "[" + event("batched") + "," + event("") + "]", 200, `{"status":"partial_success",` +
			`"summary":{"received":2,"successful":1,"failed":1,"retriable":0,"non_retriable":1},` +
			`"failed_events":[{"index":1,"reason":"invalid event: run.runId is missing","retriable":false}]}`},
		{"POST /api/v1/lineage/batch", "", "[]", 200, `"received":0`},
		{"POST /api/v1/lineage", "", "{", 400, "invalid event"},
		{"POST /api/v1/lineage", "", "[{", 400, "not a JSON array"},
		{"POST /api/v1/lineage", "Content-Encoding: gzip", event("x"), 400, "not gzip"},
		{"POST /api/v1/lineage", "Content-Encoding: br", event("x"), 415, "only gzip"},
		{"POST /api/v1/lineage", "Content-Encoding: gzip", zip(strings.Repeat(" ", maxEventBytes+1)), 413, "64 MB"},
		{"POST /api/v1/lineage", "", "[" + strings.Repeat("{},", maxBatchEvents) + "{}]", 413, "the limit is 10000"},
		{"POST /api/v1/lineage", "Authorization: Bearer wrong", event("x"), 401, ""},
		{"POST /api/v1/imports/history?name=a.csv", "", tasks, 422, "cannot read a.csv: line 2"},
		{"POST /api/v1/imports/history?timeZone=Nowhere", "", tasks, 400, "IANA"},
		{"POST /api/v1/imports/history", "Content-Type: multipart/form-data", tasks, 400, "not a form"},
		{"POST /api/v1/imports/history?dateOrder=dmy", "", tasks, 200, `"added":1`},
		{"GET /api/v1/history.csv?to=2024-02-02T00:00:00Z", "", "", 200, ",from-file,"},
		{"GET /api/v1/history.csv", "", "", 200, ",zipped,"},
		{"GET /api/v1/history.csv?from=today", "", "", 400, "today"},
		{"GET /api/v1/history.csv", "Authorization: Bearer wrong", "", 401, ""},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, response := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer token")
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			request.Header.Set(name, value)
		}
		routes.ServeHTTP(response, request)
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.answer) {
			t.Errorf("%s (%s): got %d %s, want %d %s", c.request, c.header, response.Code, response.Body, c.status, c.answer)
		}
	}
}
