package odps

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"headwater/engine"
	"headwater/engine/job"
	"headwater/engine/tunnel"
	"headwater/internal/access"
	"headwater/internal/secret"
)

// statusWait is how long a request for the status may wait for the job's end. Clients check their own timeouts in between.
const statusWait = 2 * time.Second

// jobDocument is what a client submits, and gets back as an instance's source.
type jobDocument struct {
	Priority int
	GUID     string `xml:"Guid,omitempty"`
	Tasks    struct {
		List []taskDocument `xml:",any"`
	}
}

type taskDocument struct {
	XMLName    xml.Name
	Name       string
	Properties []property `xml:"Config>Property"`
	Query      string
	// TableName is that of a Merge task.
	TableName string `xml:",omitempty"`
}

func (c *call) submit() error {
	var instance struct{ Job jobDocument }
	if err := c.readXML(&instance); err != nil {
		return err
	}
	if n := len(instance.Job.Tasks.List); n != 1 {
		return unsupported(fmt.Sprintf("an instance with %d tasks", n))
	}
	task := instance.Job.Tasks.List[0]
	spec := job.Spec{Kind: job.SQL, Project: c.project.Name, Code: task.Query, Client: &job.Client{TaskName: task.Name, Priority: instance.Job.Priority}}
	switch kind := task.XMLName.Local; {
	case kind == "Merge" && strings.HasPrefix(task.Name, "merge_task"): // PyODPS sends this one statement as a task of its own kind
		spec.Code = "ALTER TABLE " + task.TableName + " MERGE SMALLFILES;"
	case kind != "SQL":
		return unsupported("a task of type " + kind)
	}
	var err error
	if spec.Client.Hints, err = readHints(task.Properties); err != nil {
		return err
	}
	j, err := c.Engine.Submit(c.ctx, spec, instance.Job.GUID)
	if err != nil {
		return err
	}
	c.w.Header().Set("Location", c.base.JoinPath(Prefix, "projects", c.project.Name, "instances", j.ID).String())
	c.w.WriteHeader(http.StatusCreated)
	return nil
}

// readHints blanks the secrets among them, before anything is stored.
func readHints(properties []property) (map[string]string, error) {
	hints := map[string]string{}
	for _, p := range properties {
		var values map[string]json.RawMessage
		if p.Name != "settings" && p.Name != "aliases" {
			continue
		}
		if err := json.Unmarshal([]byte(cmp.Or(p.Value, "{}")), &values); err != nil {
			return nil, invalid("the task's %s are not a JSON object", p.Name)
		}
		if p.Name == "aliases" && len(values) > 0 {
			return nil, unsupported("a task with aliases for resources")
		}
		for name, raw := range values {
			value := string(raw)
			_ = json.Unmarshal(raw, &value) // a number or a boolean stays as it was written
			hints[name] = secret.Blank(name, value)
		}
	}
	return hints, nil
}

// instance returns the SQL job that the path names.
func (c *call) instance() (*job.Job, error) {
	j, err := c.Engine.Get(c.ctx, c.r.PathValue("id"))
	if err == nil && (j.Project != c.project.Name || j.Kind != job.SQL) {
		err = tunnel.Refuse("NoSuchObject", "project %s has no SQL instance %s", c.project.Name, j.ID)
	}
	return &j, err
}

// submission returns an instance with its Spec, which has a Client even if it came another way.
func (c *call) submission() (*job.Job, job.Spec, error) {
	j, err := c.instance()
	if err != nil {
		return nil, job.Spec{}, err
	}
	spec, err := c.Engine.Spec(j)
	spec.Client = cmp.Or(spec.Client, &job.Client{TaskName: job.DefaultTaskName})
	return j, spec, err
}

type instanceDocument struct {
	Name, Owner, Status, StartTime string
	EndTime                        string `xml:",omitempty"`
	Tasks                          *tasksDocument
}

type tasksDocument struct{ Task taskState }

type taskState struct {
	Type                    string `xml:",attr"`
	Name, Status, StartTime string
	EndTime                 string `xml:",omitempty"`
	Result                  *resultText
	ResultDescriptor        string `xml:",omitempty"`
}

func describeInstance(j *job.Job) instanceDocument {
	d := instanceDocument{Name: j.ID, Owner: j.Owner.Name, Status: "Running", StartTime: date(j.SubmitTime)}
	if j.Status.Ended() {
		d.Status, d.EndTime = "Terminated", date(j.EndTime)
	}
	return d
}

var taskStatuses = map[job.Status]string{
	job.Queued: "Waiting", job.Running: "Running", job.Succeeded: "Success", job.Failed: "Failed", job.Cancelled: "Cancelled",
}

func describeWithTask(j *job.Job, spec job.Spec) instanceDocument {
	d := describeInstance(j)
	d.Tasks = &tasksDocument{taskState{Type: "SQL", Name: spec.Client.TaskName, Status: taskStatuses[j.Status], StartTime: d.StartTime, EndTime: d.EndTime}}
	return d
}

func (c *call) getInstance() error {
	j, err := c.instance()
	if err != nil {
		return err
	}
	d := describeInstance(j)
	c.setHeader("x-odps-owner", d.Owner)
	c.setHeader("x-odps-start-time", d.StartTime)
	c.setHeader("x-odps-end-time", d.EndTime)
	return c.writeXML("Instance", d)
}

func (c *call) awaitInstance() error {
	ctx, stop := context.WithTimeout(c.ctx, statusWait)
	defer stop()
	if _, err := c.Engine.Wait(ctx, c.r.PathValue("id")); err != nil {
		return err
	}
	return c.getInstance()
}

func (c *call) taskStatus() error {
	j, spec, err := c.submission()
	if err != nil {
		return err
	}
	return c.writeXML("Instance", describeWithTask(j, spec))
}

// taskProgress lists no stages, since a statement runs as one.
func (c *call) taskProgress() error {
	if _, err := c.instance(); err != nil {
		return err
	}
	return c.writeXML("Progress", struct{}{})
}

func (c *call) instanceSource() error {
	_, spec, err := c.submission()
	if err != nil {
		return err
	}
	d := jobDocument{Priority: spec.Client.Priority}
	d.Tasks.List = []taskDocument{{XMLName: xml.Name{Local: "SQL"}, Name: spec.Client.TaskName, Query: spec.Code}}
	if len(spec.Client.Hints) > 0 {
		d.Tasks.List[0].Properties = []property{{"settings", jsonText(spec.Client.Hints)}}
	}
	return c.writeXML("Job", d)
}

func (c *call) stop() error {
	var asked struct{ Status string }
	j, err := c.instance()
	if err = cmp.Or(err, c.readXML(&asked)); err != nil {
		return err
	}
	switch {
	case asked.Status != "Terminated":
		return unsupported("setting an instance's status to " + asked.Status)
	case j.Status.Ended():
		return tunnel.Refuse("InvalidStateSetting", "instance %s has already ended", j.ID)
	}
	_, err = c.Engine.Cancel(c.ctx, j.ID)
	return err
}

func (c *call) listInstances() error {
	fromText, toText, _ := strings.Cut(c.query.Get("daterange"), ":")
	from, fromErr := strconv.ParseInt(cmp.Or(fromText, "0"), 10, 64)
	to, toErr := strconv.ParseInt(cmp.Or(toText, strconv.Itoa(math.MaxInt64)), 10, 64)
	if errors.Join(fromErr, toErr) != nil {
		return invalid("daterange must be FROM:TO in seconds since 1970")
	}
	jobs, more, err := c.Engine.List(c.ctx, engine.Filter{Project: c.project.Name}, c.query.Get("marker"), pageSize)
	if err != nil {
		return err
	}
	var list struct {
		Marker   string
		Instance []instanceDocument
	}
	if more && seconds(jobs[len(jobs)-1].SubmitTime) >= from {
		list.Marker = jobs[len(jobs)-1].ID
	}
	for _, j := range jobs {
		d, at := describeInstance(&j), seconds(j.SubmitTime)
		if j.Kind == job.SQL && from <= at && at <= to && strings.EqualFold(cmp.Or(c.query.Get("status"), d.Status), d.Status) &&
			(c.query.Get("onlyowner") != "yes" || d.Owner == access.From(c.ctx).Name) {
			list.Instance = append(list.Instance, d)
		}
	}
	return c.writeXML("Instances", list)
}
