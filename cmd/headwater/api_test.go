package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync"
	"testing"

	gqlclient "github.com/99designs/gqlgen/client"

	"headwater/server"
)

func startTestServer(t *testing.T, flags ...string) *runningServer {
	t.Helper()
	running, _ := serveFolder(t, t.TempDir(), flags...)
	return running
}

// serveFolder returns a server that stops at the test's end, or when stop is called.
func serveFolder(t *testing.T, dir string, flags ...string) (_ *runningServer, stop func()) {
	t.Helper()
	config := newSettings()
	if err := config.flags.Parse(append([]string{"--listen", "127.0.0.1:0"}, flags...)); err != nil {
		t.Fatal(err)
	}
	running, err := startServer(dir, config)
	if err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		if err := running.close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return running, stop
}

// fetch returns the status and body of one call. headers alternate names and values.
func fetch(t *testing.T, browser *http.Client, method, address, body string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := browser.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

func TestOnlyHealthAndTheConsoleNeedNoCredential(t *testing.T) {
	base := startTestServer(t).local.String()
	for _, route := range []string{
		"POST /graphql", "GET /graphql", "GET /lineage/default.t.svg", "GET /lineage/default.t.svg?signature=1.x", "POST /api/v1/lineage",
		"GET /api", "GET /api/v1/jobs/1/result.csv", "POST /api/v1/tables/t/load", "GET /metrics", "POST /", "GET /session?key=1.x",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, authorization := range []string{"", "Bearer ", "Bearer wrong"} {
			if status, _ := fetch(t, http.DefaultClient, method, base+path, "", "Authorization", authorization); status != http.StatusUnauthorized {
				t.Errorf("%s with %q answered %d", route, authorization, status)
			}
		}
	}
	for _, path := range []string{"/healthz", "/"} {
		if status, _ := fetch(t, http.DefaultClient, http.MethodGet, base+path, ""); status != http.StatusOK {
			t.Errorf("%s answered %d", path, status)
		}
	}
}

func TestBrowserSignsInAndOut(t *testing.T) {
	running := startTestServer(t)
	base := running.local.String()
	jar, err := cookiejar.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	browser := &http.Client{Jar: jar}
	expect := func(when string, want int, headers ...string) {
		t.Helper()
		if status, body := fetch(t, browser, http.MethodPost, base+"/graphql", `{"query": "{ viewer { name } }"}`, headers...); status != want {
			t.Errorf("%s: got %d %s, want %d", when, status, body, want)
		}
	}
	link := server.SignInLink(running.local, running.Credentials)
	if strings.Contains(link, running.token) {
		t.Error("the sign-in link shows the token")
	}
	fetch(t, browser, http.MethodGet, link, "")
	expect("after the link", http.StatusOK)
	expect("from another site's page", http.StatusForbidden, "Sec-Fetch-Site", "cross-site")
	fetch(t, browser, http.MethodDelete, base+"/session", "")
	expect("after signing out", http.StatusUnauthorized)
	fetch(t, browser, http.MethodPost, base+"/session", `{"token": "wrong"}`)
	expect("after a wrong token", http.StatusUnauthorized)
	fetch(t, browser, http.MethodPost, base+"/session", `{"token": "`+running.token+`"}`)
	expect("after the token", http.StatusOK)
}

func TestSubscriptionFollowsAJobToItsResult(t *testing.T) {
	running := startTestServer(t)
	api := gqlclient.New(server.New(server.Config{Services: &running.Services}),
		gqlclient.Path("/graphql"), gqlclient.AddHeader("Authorization", "Bearer "+running.token))
	var submitted struct{ SubmitJob struct{ ID string } }
	api.MustPost(`mutation { submitJob(input: {code: "SELECT 6 * 7"}) { id } }`, &submitted)
	query := `subscription { jobUpdated(id: "` + submitted.SubmitJob.ID + `") { status result { rows } } }`

	socket := api.Websocket(query)
	defer func() { _ = socket.Close() }()
	var update struct {
		JobUpdated struct {
			Status string
			Result *struct{ Rows [][]string }
		}
	}
	for update.JobUpdated.Status != "SUCCEEDED" {
		if err := socket.Next(&update); err != nil {
			t.Fatalf("after %+v: %v", update, err)
		}
	}
	if got := update.JobUpdated.Result.Rows[0][0]; got != "42" {
		t.Errorf("the WebSocket gave %s", got)
	}

	body, err := json.Marshal(map[string]string{"query": query})
	if err != nil {
		t.Fatal(err)
	}
	_, events := fetch(t, http.DefaultClient, http.MethodPost, running.local.String()+"/graphql", string(body),
		"Authorization", "Bearer "+running.token, "Accept", "text/event-stream")
	if !strings.Contains(events, `"rows":[["42"]]`) || !strings.Contains(events, "event: complete") {
		t.Errorf("the event stream was %q", events)
	}
}
