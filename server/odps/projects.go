package odps

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/internal/access"
)

// LogviewRoute is where the links that clients print lead.
const LogviewRoute = "GET /logview/{$}"

// Logview sends a browser on to the console's page of the job, which asks for a sign-in as any page does.
func Logview(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, "/jobs/"+url.PathEscape(r.URL.Query().Get("i")), http.StatusSeeOther)
}

func (c *call) logviewHost() error { return c.writeText(c.base.String()) }

func (c *call) tunnelHost() error {
	if access.JobFrom(c.ctx) != "" { // it is on this machine, and need not pass the proxy
		return c.writeText(c.r.Host)
	}
	return c.writeText(c.base.Host)
}

// logviewToken gives clients the word that they put in a Logview link. It grants nothing, since links end up in logs.
func (c *call) logviewToken() error {
	body, err := c.readDocument()
	if err != nil {
		return err
	}
	if !json.Valid(body) || !strings.Contains(string(body), "/instances/") {
		return unsupported("a bearer token for anything but a Logview link")
	}
	return c.writeXML("Authorization", struct{ Result string }{"none"})
}

func (c *call) getTenant() error {
	return c.writeJSON(map[string]any{"Tenant": map[string]any{"Name": "headwater", "TenantId": "1", "Parameters": struct{}{}}})
}

// discardSurvey takes PyODPS's count of the deprecated calls that a script has made.
func (c *call) discardSurvey() error {
	_, err := c.readDocument()
	return err
}

type property struct{ Name, Value string }

type projectDocument struct {
	Name, Type, Comment, State, Owner string
	CreationTime, LastModifiedTime    string
	Properties                        struct{ Property []property }
	ExtendedProperties                struct{}
}

func describeProject(p *catalog.Project) projectDocument {
	d := projectDocument{
		Name: p.Name, Type: "managed", State: "AVAILABLE", Owner: cmp.Or(p.Owner, access.Admin.Name),
		CreationTime: date(p.Created), LastModifiedTime: date(p.Created),
	}
	// Clients ask these two before they use the newer types, which are always on here.
	settings := map[string]string{"odps.sql.type.system.odps2": "true", "odps.sql.decimal.odps2": "true"}
	maps.Copy(settings, p.Settings)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		d.Properties.Property = append(d.Properties.Property, property{name, settings[name]})
	}
	return d
}

func (c *call) getProject() error {
	d := describeProject(c.project)
	c.describeInHeaders(d.Owner, d.CreationTime, d.LastModifiedTime)
	return c.writeXML("Project", d)
}

func (c *call) describeInHeaders(owner, created, modified string) {
	c.setHeader("x-odps-owner", owner)
	c.setHeader("x-odps-creation-time", created)
	c.setHeader("Last-Modified", modified)
}

// setHeader keeps the name's letter case, by which the Java SDK looks it up.
func (c *call) setHeader(name, value string) { c.w.Header()[name] = []string{value} }

func (c *call) listProjects() error {
	var list struct {
		Marker  string
		Project []projectDocument
	}
	projects, err := catalog.Projects(c.now)
	if err != nil {
		return err
	}
	for _, p := range projects {
		if d := describeProject(p); !p.Observed && c.listed(d.Name, d.Owner) {
			list.Project = append(list.Project, d)
		}
	}
	return c.writeXML("Projects", list)
}
