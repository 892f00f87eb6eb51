package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
)

func TestOversizedQueriesAreRefusedBeforeTheyRun(t *testing.T) {
	admin := adminOf(t, startTestServer(t))
	bomb := "{ ...f0 } fragment f30 on Query { __typename }"
	for n := range 30 {
		bomb += fmt.Sprintf(" fragment f%d on Query { ...f%d ...f%d }", n, n+1, n+1)
	}
	nested := func(opening string, n int) string {
		return strings.Repeat(opening, n) + "name" + strings.Repeat("}", n)
	}
	for query, want := range map[string]string{
		"{ __type(name: \"Job\") {" + nested("ofType {", 25) + "} }": "limit of 20 levels",
		"{" + nested("a {", 500_000) + "}":                           "more than 100 deep",
		"{ tables(prefix: " + strings.Repeat("[", 500_000):           "more than 100 deep",
		"{" + strings.Repeat("projects { name } ", 100_000) + "}":    "limit of 5000 fields",
		bomb: "limit of 5000 fields",
		`{ tables(first: 10000) { nodes { partitions(first: 10000) { nodes { name } } } } }`:           "the limit is 10000000",
		`{ tables(first: null) { nodes { profile { rowCount } } } }`:                                   "the limit is 10000000",
		`{ instance(id: "1") {` + strings.Replace(nested("descendants {", 8), "name", "id", 1) + "} }": "the limit is 10000000",
		`{ tables(first: 10001) { totalCount } }`:                                                      "from 0 to 10000",
		`{ lineage(table: "t", limit: 1000001) { truncated } }`:                                        "from 1 to 1000000",
	} {
		if answer := admin.ask(query); !strings.Contains(answer, want) {
			t.Errorf("%.80s gave %.200s", query, answer)
		}
	}
	admin.sql("default", "CREATE TABLE t (n BIGINT)")
	for _, query := range []string{
		introspection.Query,
		`{ tables(first: 10000) { nodes { columns { name } annotation { tags } partitions { nodes { name } } } } }`,
		`{ lineage(table: "t", limit: 1000000) { nodes { columns { name } } edges { lastTask { effects { kind } } } } }`,
		`mutation { recordTasks(tasks: [` + strings.Repeat(`{instId: "1", endTime: "2024-03-01T00:00:00Z", status: FAILED} `, 10_000) + `]) { added } }`,
	} {
		admin.must("%s", query)
	}
}

func TestOversizedUploadsAreRefused(t *testing.T) {
	running := startTestServer(t, "--max-upload", "1MiB")
	admin, handler := adminOf(t, running), running.http.Handler
	admin.sql("default", "CREATE TABLE t (n BIGINT)")
	for path, start := range map[string]string{
		"/api/v1/tables/t/load":   "n\n",
		"/api/v1/imports/history": "inst_id,end_time,input_tables,output_tables\n1,2024-03-01 00:00:00,[],[]",
		"/api/v1/imports/tables":  "table_schema,table_name,column_name,data_type\np,t,c,bigint",
	} {
		rows := start + strings.Repeat("\n", 1<<20)
		// The second has no length until it has been read.
		for _, body := range []io.Reader{strings.NewReader(rows), io.MultiReader(strings.NewReader(rows))} {
			request := httptest.NewRequest(http.MethodPost, path, body)
			request.Header.Set("Authorization", "Bearer "+admin.token)
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, request)
			if response.Code != http.StatusRequestEntityTooLarge || !strings.Contains(response.Body.String(), "1048576") {
				t.Errorf("%s answered %d %s", path, response.Code, response.Body)
			}
		}
	}
}
