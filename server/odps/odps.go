// Package odps speaks MaxCompute's REST protocol, tunnel included, so that its clients need only another endpoint.
package odps

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/engine/tunnel"
	"headwater/graph"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/requestlog"
	"headwater/internal/store"
)

const (
	// Prefix is the path of the endpoint. Signed requests are also served without it, as a tunnel's address has no path.
	Prefix = "/api"

	maxDocumentBytes = 8 << 20
	pageSize         = 1000
)

// route is one call of the protocol. Calls that share a pattern differ in a parameter, and the first that matches is taken.
type route struct {
	pattern, parameter string
	serve              func(*call) error
}

var routes = []route{
	{"GET /logview/host", "", (*call).logviewHost},
	{"GET /tenants", "", (*call).getTenant},
	{"GET /projects", "", (*call).listProjects},
	{"GET /projects/{project}", "", (*call).getProject},
	{"GET /projects/{project}/tunnel", "service", (*call).tunnelHost},
	{"PUT /projects/{project}/logs", "", (*call).discardSurvey},
	{"POST /projects/{project}/authorization", "sign_bearer_token", (*call).logviewToken},

	{"POST /projects/{project}/instances", "", (*call).submit},
	{"GET /projects/{project}/instances", "", (*call).listInstances},
	{"GET /projects/{project}/instances/{id}", "data", (*call).readResult},
	{"GET /projects/{project}/instances/{id}", "downloadid", (*call).reloadResult},
	{"GET /projects/{project}/instances/{id}", "taskstatus", (*call).taskStatus},
	{"GET /projects/{project}/instances/{id}", "result", (*call).taskResult},
	{"GET /projects/{project}/instances/{id}", "source", (*call).instanceSource},
	{"GET /projects/{project}/instances/{id}", "instanceprogress", (*call).taskProgress},
	{"GET /projects/{project}/instances/{id}", "instancestatus", (*call).awaitInstance},
	{"GET /projects/{project}/instances/{id}", "", (*call).getInstance},
	{"PUT /projects/{project}/instances/{id}", "", (*call).stop},
	{"POST /projects/{project}/instances/{id}", "downloads", (*call).startResult},

	{"GET /projects/{project}/tables", "", (*call).listTables},
	{"GET /projects/{project}/tables/{table}", "uploadid", (*call).reloadUpload},
	{"GET /projects/{project}/tables/{table}", "rowrange", (*call).readDownload},
	{"GET /projects/{project}/tables/{table}", "downloadid", (*call).reloadDownload},
	{"GET /projects/{project}/tables/{table}", "data", (*call).head},
	{"GET /projects/{project}/tables/{table}", "partitions", (*call).listPartitions},
	{"GET /projects/{project}/tables/{table}", "partition", (*call).getPartition},
	{"GET /projects/{project}/tables/{table}", "", (*call).getTable},
	{"GET /projects/{project}/tables/{table}/preview", "", (*call).preview},
	{"POST /projects/{project}/tables/{table}", "uploads", (*call).startUpload},
	{"POST /projects/{project}/tables/{table}", "uploadid", (*call).commitUpload},
	{"POST /projects/{project}/tables/{table}", "downloads", (*call).startDownload},
	{"PUT /projects/{project}/tables/{table}", "blockid", (*call).putBlock},

	{"GET /projects/{project}/resources", "", (*call).listResources},
	{"POST /projects/{project}/resources", "", (*call).saveResource},
	{"GET /projects/{project}/resources/{name}", "meta", (*call).describeResource},
	{"GET /projects/{project}/resources/{name}", "", (*call).readResource},
	{"PUT /projects/{project}/resources/{name}", "", (*call).saveResource},
	{"DELETE /projects/{project}/resources/{name}", "", (*call).dropResource},

	{"GET /projects/{project}/registration/functions", "", (*call).listFunctions},
	{"POST /projects/{project}/registration/functions", "", (*call).saveFunction},
	{"GET /projects/{project}/registration/functions/{name}", "", (*call).getFunction},
	{"PUT /projects/{project}/registration/functions/{name}", "", (*call).saveFunction},
	{"DELETE /projects/{project}/registration/functions/{name}", "", (*call).dropFunction},
}

// audited names the calls that change something, by pattern and parameter. A job's statements have entries of their own.
var audited = map[[2]string]string{
	{"PUT /projects/{project}/instances/{id}", ""}:                   "cancelJob",
	{"POST /projects/{project}/tables/{table}", "uploads"}:           "startTunnelUpload",
	{"POST /projects/{project}/tables/{table}", "uploadid"}:          "tunnelUpload",
	{"POST /projects/{project}/tables/{table}", "downloads"}:         "tunnelDownload",
	{"POST /projects/{project}/resources", ""}:                       "addResource",
	{"PUT /projects/{project}/resources/{name}", ""}:                 "addResource",
	{"DELETE /projects/{project}/resources/{name}", ""}:              "dropResource",
	{"POST /projects/{project}/registration/functions", ""}:          "createFunction",
	{"PUT /projects/{project}/registration/functions/{name}", ""}:    "createFunction",
	{"DELETE /projects/{project}/registration/functions/{name}", ""}: "dropFunction",
}

// Calls returns each call as a pattern, with the parameter that chooses it after a question mark.
func Calls() (calls []string) {
	for _, r := range routes {
		calls = append(calls, r.pattern+"?"+r.parameter)
	}
	return calls
}

// mayBeBare are the parameters that ask for no other call when they have no value.
var mayBeBare = []string{"extended", "marker", "name", "owner", "curr_project", "curr_schema", "columns", "partition", "quotaName", "type"}

// call is one request from a known caller.
type call struct {
	*graph.Services
	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	query url.Values
	// base is where users reach the server.
	base url.URL
	// project is nil unless the path names one.
	project *catalog.Project
	// now is what the caller sees of the store as it was when the call began.
	now store.Reader
}

// Signed reports whether a request comes from a MaxCompute client.
func Signed(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Authorization"), authorizationScheme) || r.Header.Get("x-odps-bearer-token") != ""
}

// New returns the handler of the requests that are Signed.
func New(services *graph.Services, baseURL func(*http.Request) url.URL) http.Handler {
	calls := map[string][]route{"/": nil}
	for _, r := range routes {
		calls[r.pattern] = append(calls[r.pattern], r)
	}
	mux := http.NewServeMux()
	for pattern, choices := range calls {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c := &call{Services: services, w: w, r: r, ctx: r.Context(), query: r.URL.Query(), base: baseURL(r)}
			if err := c.serve(choices); err != nil {
				writeError(w, r, err)
			}
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(requestIDHeader, rand.Text())
		path := strings.TrimPrefix(r.URL.Path, Prefix)
		key, err := authenticate(r, path, services.Keys, time.Now())
		if err != nil {
			services.Audit.Note(r.Context(), audit.Entry{Action: "signIn", Channel: audit.MaxCompute}, err)
			writeError(w, r, err)
			return
		}
		requestlog.Note(r.Context(), "user", key.Owner.Name)
		r = r.WithContext(services.Keys.SignIn(r.Context(), key))
		r.URL = &url.URL{Path: strings.Replace(path, "/schemas/default/tables/", "/tables/", 1), RawQuery: r.URL.RawQuery}
		mux.ServeHTTP(w, r)
	})
}

func (c *call) serve(choices []route) (err error) {
	var actions []string
	for name := range c.query {
		if c.query.Get(name) == "" && !slices.Contains(mayBeBare, name) {
			actions = append(actions, name)
		}
	}
	at := slices.IndexFunc(choices, func(r route) bool { return c.query.Has(r.parameter) || r.parameter == "" && len(actions) == 0 })
	if at < 0 {
		slices.Sort(actions)
		return unsupported("the call " + strings.TrimSuffix(c.r.Method+" "+c.r.URL.Path+"?"+strings.Join(actions, "&"), "?"))
	}
	if schema := c.query.Get("curr_schema"); schema != "" && !strings.EqualFold(schema, "default") {
		return unsupported("the schema " + schema + ", or any but default,")
	}
	chosen, project := choices[at], strings.ToLower(c.r.PathValue("project"))
	action, changes := audited[[2]string{chosen.pattern, chosen.parameter}]
	if !changes {
		return c.serveIn(project, chosen)
	}
	entry := audit.Entry{Action: action, Channel: audit.MaxCompute, Project: project, Detail: c.query.Get("partition")}
	entry.Target = cmp.Or(c.r.PathValue("table"), c.r.PathValue("name"), c.r.PathValue("id"))
	var attempt *audit.Attempt
	c.ctx, attempt = c.Audit.Begin(c.ctx, entry)
	err = c.serveIn(project, chosen)
	return cmp.Or(err, attempt.End(err))
}

func (c *call) serveIn(name string, chosen route) error {
	sight, err := access.CheckListing(c.ctx, name)
	if err != nil {
		return err
	}
	snapshot := c.Store.Snapshot()
	defer snapshot.Close()
	c.now = catalog.Within(sight, snapshot)
	if name != "" {
		if c.project, err = catalog.GetProject(c.now, name); errors.Is(err, catalog.ErrNotFound) {
			return tunnel.Refuse("NoSuchProject", "%s", catalog.ProjectNotFound(c.now, name).Text())
		} else if err != nil {
			return err
		}
	}
	return chosen.serve(c)
}

// fullName is that of the table or function that the path names.
func (c *call) fullName(wildcard string) string {
	return c.project.Name + "." + strings.ToLower(c.r.PathValue(wildcard))
}

// flag reads a parameter that is true by its presence.
func (c *call) flag(name string) bool {
	return c.query.Has(name) && !strings.EqualFold(c.query.Get(name), "false")
}

func (c *call) number(name string, absent int64) (int64, error) {
	if c.query.Get(name) == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(c.query.Get(name), 10, 64)
	if err != nil {
		return 0, invalid("%s must be a whole number, and is %.40q", name, c.query.Get(name))
	}
	return n, nil
}

// limit is the size of a list's page.
func (c *call) limit() int {
	asked, _ := strconv.Atoi(c.query.Get("maxitems")) // anything else takes the default
	return min(cmp.Or(max(asked, 0), pageSize), pageSize)
}

// listed applies the filters that every list takes.
func (c *call) listed(name, owner string) bool {
	wanted := c.query.Get("owner")
	return strings.HasPrefix(strings.ToLower(name), strings.ToLower(c.query.Get("name"))) && (wanted == "" || wanted == owner)
}

func (c *call) readDocument() ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(c.r.Body, maxDocumentBytes+1))
	switch {
	case err != nil:
		return nil, invalid("the request was cut short: %v", err)
	case len(body) > maxDocumentBytes:
		return nil, tunnel.Refuse("EntityTooLarge", "the request is larger than the limit of %d MiB", maxDocumentBytes>>20)
	}
	sum := md5.Sum(body)
	return body, checkMD5(c.r.Header.Get("Content-MD5"), sum[:])
}

// checkMD5 passes when the client states none.
func checkMD5(stated string, sum []byte) error {
	if stated != "" && !strings.EqualFold(stated, hex.EncodeToString(sum)) {
		return tunnel.Refuse("InvalidDigest", "the content does not have the MD5 %.40q", stated)
	}
	return nil
}

func (c *call) readXML(document any) error {
	body, err := c.readDocument()
	if err != nil {
		return err
	}
	if err := xml.Unmarshal(body, document); err != nil {
		return invalid("the request is not the XML that this call takes: %v", err)
	}
	return nil
}

func (c *call) writeXML(root string, document any) error {
	return writeXML(c.w, http.StatusOK, root, document)
}

func writeXML(w http.ResponseWriter, status int, root string, document any) error {
	var body strings.Builder
	if err := xml.NewEncoder(&body).EncodeElement(document, xml.StartElement{Name: xml.Name{Local: root}}); err != nil {
		return err
	}
	write(w, status, "application/xml; charset=utf-8", xml.Header+body.String())
	return nil
}

func (c *call) writeJSON(document any) error {
	write(c.w, http.StatusOK, "application/json", jsonText(document))
	return nil
}

func (c *call) writeText(text string) error {
	write(c.w, http.StatusOK, "text/plain; charset=utf-8", text)
	return nil
}

func write(w http.ResponseWriter, status int, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // fails only if the client has gone
}

func jsonText(document any) string {
	text, _ := json.Marshal(document) // documents hold only text, numbers and lists
	return string(text)
}

// date writes a time as XML and headers have it. What has always been there dates from 1970.
func date(at time.Time) string { return time.Unix(seconds(at), 0).UTC().Format(http.TimeFormat) }

func seconds(at time.Time) int64 { return max(at.Unix(), 0) }
