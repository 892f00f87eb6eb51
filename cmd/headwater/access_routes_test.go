package main

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"headwater/server"
	"headwater/server/odps"
)

var routeProbes = map[string][]probe{
	"/graphql":                      nil, // the schema's own probes
	"GET /metrics":                  {{call: "GET /metrics", needs: everywhere, plain: true}},
	"POST /api/v1/backup":           {{call: "POST /api/v1/backup", needs: serverAdmin, plain: true}},
	"POST /api/v1/imports/history":  {{call: "POST /api/v1/imports/history", needs: everywhere, plain: true}},
	"POST /api/v1/imports/tables":   {{call: "POST /api/v1/imports/tables", needs: everywhere, plain: true}},
	"POST /api/v1/lineage":          {{call: "POST /api/v1/lineage", needs: everywhere, plain: true}},
	"POST /api/v1/lineage/batch":    {{call: "POST /api/v1/lineage/batch", needs: everywhere, plain: true}},
	"GET /api/v1/history.csv":       {{call: "GET /api/v1/history.csv", needs: someRole}, {call: "GET /api/v1/history.csv?project=vault", needs: viewer}},
	"GET /api/v1/history.tsv":       {{call: "GET /api/v1/history.tsv", needs: someRole}},
	"GET /api/v1/history.jsonl":     {{call: "GET /api/v1/history.jsonl", needs: someRole}},
	"GET /api/v1/history.parquet":   {{call: "GET /api/v1/history.parquet?project=vault&instId=none", needs: viewer, plain: true}},
	"GET /api/v1/history.xlsx":      {{call: "GET /api/v1/history.xlsx?project=vault&instId=none", needs: viewer, plain: true}},
	"GET /lineage.csv":              {{call: "GET /lineage.csv", needs: someRole}, {call: "GET /lineage.csv?project=vault", needs: viewer}},
	"GET /lineage.json":             {{call: "GET /lineage.json?fold=true", needs: someRole}},
	"GET /api/v1/jobs/{job}/{file}": {{call: "GET /api/v1/jobs/{job}/result.csv", needs: analyst}},
	"POST /api/v1/uploads":          {{call: "POST /api/v1/uploads", needs: someRole, plain: true}},
	"GET /lineage/{file...}": {
		{call: "GET /lineage/vault.t.dot", needs: viewer}, {call: "GET /lineage/open.src.svg", needs: someRole},
		{call: "GET /lineage/open.src.mmd?column=word", needs: someRole}, {call: "GET /lineage/open.onward.json", needs: someRole},
		{call: "GET /lineage/open.src.csv?column=*", needs: someRole},
	},
	"POST /api/v1/tables/{table}/load":                {{call: "POST /api/v1/tables/vault.t/load?partition=dt=5", needs: developer, plain: true}},
	"POST /api/v1/tables/{table}/export":              {{call: "POST /api/v1/tables/vault.t/export", needs: analyst}},
	"GET /api/v1/projects/{project}/resources/{name}": {{call: "GET /api/v1/projects/vault/resources/r.txt", needs: analyst, plain: true}},
	"GET /workflows/{name}/diagram.svg":               {{call: "GET /workflows/flow/diagram.svg", needs: viewer}},
	"GET /workflows/{name}/diagram.png":               {{call: "GET /workflows/flow/diagram.png", needs: viewer, plain: true}},
	"GET /workflows/{name}/diagram.dot":               {{call: "GET /workflows/flow/diagram.dot", needs: viewer}},
	"GET /workflows/{name}/diagram.mmd":               {{call: "GET /workflows/flow/diagram.mmd", needs: viewer}},
}

func TestEveryRouteChecksRights(t *testing.T) {
	w := newWorld(t)
	routes := server.New(server.Config{Services: &w.Services})
	if want := []string{"GET /healthz", "GET /session", "POST /session", "DELETE /session", "GET /logview/{$}", "/"}; !slices.Equal(routes.Open, want) {
		t.Errorf("the routes that need no credential are %q", routes.Open)
	}
	for _, pattern := range routes.Guarded {
		probes, known := routeProbes[pattern]
		if !known {
			t.Errorf("%s has no probe, so nothing shows that it checks the caller's rights", pattern)
		}
		for _, p := range probes {
			method, path, _ := strings.Cut(w.ids.Replace(p.call), " ")
			if status, _ := (caller{t, w.admin.base, ""}).call(method, path, ""); status != http.StatusUnauthorized {
				t.Errorf("%s with no credential answered %d", p.call, status)
			}
			for n, user := range w.users[:p.needs+1] {
				status, body := user.call(method, path, "")
				refused := status == http.StatusForbidden || status == http.StatusNotFound
				if refused != (need(n) < p.needs) || need(n) == someRole && strings.Contains(body, canary) {
					t.Errorf("%s with the rights %v answered %d %.300s", p.call, rightsFor[n], status, body)
				}
			}
			if _, body := w.admin.call(method, path, ""); !p.plain && !strings.Contains(body, canary) {
				t.Errorf("%s gives the admin no canary: %.300s", p.call, body)
			}
		}
	}
}

// signed makes a call of MaxCompute's protocol. The parameters of path must be in order.
func (c caller) signed(key gjson.Result, method, path, body string) (int, string) {
	c.t.Helper()
	date := time.Now().UTC().Format(http.TimeFormat)
	mac := hmac.New(sha1.New, []byte(key.Get("secret").Str))
	fmt.Fprintf(mac, "%s\n\napplication/json\n%s\n%s", method, date, path)
	return fetch(c.t, http.DefaultClient, method, c.base+odps.Prefix+path, body,
		"Date", date, "Authorization", "ODPS "+key.Get("id").Str+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

func TestEveryCallOfMaxComputesProtocolChecksRights(t *testing.T) {
	w := newWorld(t)
	var keys [len(rightsFor)]gjson.Result
	for n, user := range w.users {
		keys[n] = user.must(`mutation { createAccessKey { id secret } }`).Get("createAccessKey")
	}
	session := func(path, field string) string {
		_, body := w.admin.signed(keys[serverAdmin], http.MethodPost, w.ids.Replace(path), "")
		return gjson.Get(body, field).Str
	}
	const table, instance = "/projects/vault/tables/t", "/projects/vault/instances/{job}"
	upload := session(table+"?partition=dt=1&uploads", "UploadID")
	download, result := session(table+"?downloads&partition=dt=1", "DownloadID"), session(instance+"?downloads", "DownloadID")
	const function = `<Function><Alias>g</Alias><ClassType>m.G</ClassType><Resources><ResourceName>r.txt</ResourceName></Resources></Function>`
	// Calls that are not listed need a viewer of the project, or any role where they name none.
	stricter := map[string]struct {
		needs       need
		query, body string
	}{
		"POST /projects/{project}/instances?":                       {analyst, "", `<Instance><Job><Tasks><SQL><Name>q</Name><Query>SELECT 1;</Query></SQL></Tasks></Job></Instance>`},
		"GET /projects/{project}/instances/{id}?data":               {analyst, "data&downloadid=" + result + "&rowrange=(0,1)", ""},
		"GET /projects/{project}/instances/{id}?downloadid":         {analyst, "downloadid=" + result, ""},
		"GET /projects/{project}/instances/{id}?result":             {analyst, "", ""},
		"POST /projects/{project}/instances/{id}?downloads":         {analyst, "", ""},
		"GET /projects/{project}/tables/{table}?uploadid":           {developer, "uploadid=" + upload, ""},
		"GET /projects/{project}/tables/{table}?rowrange":           {analyst, "downloadid=" + download + "&rowrange=(0,1)", ""},
		"GET /projects/{project}/tables/{table}?downloadid":         {analyst, "downloadid=" + download, ""},
		"GET /projects/{project}/tables/{table}?data":               {analyst, "", ""},
		"GET /projects/{project}/tables/{table}/preview?":           {analyst, "", ""},
		"POST /projects/{project}/tables/{table}?uploads":           {developer, "partition=dt=1&uploads", ""},
		"POST /projects/{project}/tables/{table}?uploadid":          {developer, "uploadid=" + upload, ""},
		"POST /projects/{project}/tables/{table}?downloads":         {analyst, "downloads&partition=dt=1", ""},
		"PUT /projects/{project}/tables/{table}?blockid":            {developer, "blockid=0&uploadid=" + upload, ""},
		"POST /projects/{project}/resources?":                       {coder, "", "new"},
		"GET /projects/{project}/resources/{name}?":                 {analyst, "", ""},
		"PUT /projects/{project}/resources/{name}?":                 {coder, "", "new"},
		"DELETE /projects/{project}/resources/{name}?":              {developer, "", ""},
		"POST /projects/{project}/registration/functions?":          {coder, "", function},
		"PUT /projects/{project}/registration/functions/{name}?":    {coder, "", function},
		"DELETE /projects/{project}/registration/functions/{name}?": {developer, "", ""},
	}
	for _, call := range odps.Calls() {
		method, pattern, _ := strings.Cut(call, " ")
		path, parameter, _ := strings.Cut(pattern, "?")
		name := "f"
		if strings.Contains(path, "resources") {
			name = "r.txt"
		}
		path = strings.NewReplacer("{project}", "vault", "{table}", "t", "{id}", w.ids.Replace("{job}"), "{name}", name).Replace(path)
		c, listed := stricter[call]
		if !listed {
			if c.needs = someRole; strings.Contains(path, "vault") {
				c.needs = viewer
			}
		}
		path = strings.TrimSuffix(path+"?"+cmp.Or(c.query, parameter), "?")
		for n := range c.needs + 1 {
			status, body := w.admin.signed(keys[n], method, path, c.body)
			if strings.Contains(body, "<Code>NoPermission") != (n < c.needs) || n <= viewer && strings.Contains(body, treasure) || n == someRole && strings.Contains(body, canary) {
				t.Errorf("%s %s with the rights %v answered %d %.300s", method, path, rightsFor[n], status, body)
			}
		}
	}
}
