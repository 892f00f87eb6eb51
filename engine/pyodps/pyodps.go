// Package pyodps runs Python code as DataWorks runs a PyODPS 3 node, and fetches a MaxCompute
// project's history with PyODPS.
package pyodps

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"headwater/engine/job"
	"headwater/engine/sandbox"
	"headwater/engine/script"
	"headwater/sql/diag"
)

//go:embed launcher.py
var launcher string

// Runner is the job.Runner for PyODPS. Its jobs need the environment that a script.Lender gives.
type Runner struct {
	Limits script.Limits
	// Python returns an interpreter that has PyODPS.
	Python func(ctx context.Context, log func(line string)) (string, error)
	// PlaceResources copies resources of a project into dir.
	PlaceResources func(ctx context.Context, project string, names []string, dir string) error
	// Zone becomes the process's, so that its naive times mean what they mean in SQL.
	Zone *time.Location
}

// Run implements job.Runner.
func (r Runner) Run(ctx context.Context, run job.Run) error {
	spec, log := run.Spec(), func(line string) { run.Logf("%s", line) }
	python, err := r.Python(ctx, log)
	if err != nil {
		return err
	}
	scratch, err := run.ScratchDir()
	if err != nil {
		return err
	}
	parameters := map[string]string{}
	maps.Copy(parameters, spec.Parameters)
	request, _ := json.Marshal(map[string]any{"code": spec.Code, "args": parameters}) // text always encodes
	program, input, dir := filepath.Join(scratch, "launcher.py"), filepath.Join(scratch, "job.json"), filepath.Join(scratch, "files")
	if err := errors.Join(os.WriteFile(program, []byte(launcher), 0o600), os.WriteFile(input, request, 0o600), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	if err := r.PlaceResources(ctx, spec.Project, script.ReferencedResources(spec.Code), dir); err != nil {
		return err
	}
	environment := r.environment(run.Job())
	maps.Copy(environment, spec.Environment)
	err = script.Run(ctx, script.Command{
		Name: "the Python script", Args: append([]string{python, "-u", "-X", "utf8", program, input}, spec.Arguments...),
		Dir: dir, Cell: sandbox.Cell{Folder: scratch, Tools: []string{python}}, Env: environment, Limits: r.Limits, Log: log,
	})
	if problem, ok := errors.AsType[*diag.Diagnostic](err); ok && problem.Code == script.CodeMemory {
		problem.Message = "Got killed: " + problem.Message
		problem.Suggestion = "let SQL or DataFrame do the work, read in batches, or raise the server's --code-memory"
	}
	return err
}

// environment is that of a job which no workflow has given a schedule: it runs now, for yesterday.
func (r Runner) environment(j job.Job) map[string]string {
	now := j.StartTime.In(r.Zone)
	return map[string]string{
		"TZ": r.Zone.String(), "SKYNET_TIMEZONE": r.Zone.String(), "SKYNET_SYSTEM_ENV": "dev",
		"SKYNET_TASKID": j.ID, "SKYNET_APPNAME": j.Project, "SKYNET_ONDUTY": j.Owner.Name,
		"SKYNET_BIZDATE": now.AddDate(0, 0, -1).Format("20060102"), "SKYNET_GMTDATE": now.Format("20060102"),
		"SKYNET_CYCTIME": now.Format("20060102150405"),
	}
}
