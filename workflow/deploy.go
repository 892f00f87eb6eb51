package workflow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/engine/resource"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/workflow/cycle"
	"headwater/workflow/definition"
)

// Environment is where a version is deployed. The values are GraphQL's.
type Environment string

// The environments. Only Production is scheduled.
const (
	Production  Environment = "PRODUCTION"
	Development Environment = "DEVELOPMENT"
)

func (e Environment) project(w *definition.Workflow) string {
	if e == Development {
		return w.Project + access.DevelopmentSuffix
	}
	return w.Project
}

func (e Environment) of(w *record) *deployment {
	if e == Development {
		return &w.Development
	}
	return &w.Production
}

// Deployment is a version going into an environment.
type Deployment struct {
	Workflow    string
	Environment Environment
	Project     string
	Version     int
	// PreviousVersion is nil when the environment had none.
	PreviousVersion *int
	Changes         []definition.Change
	Warnings        []definition.Problem
	// Before and After are the two versions. Before is nil with PreviousVersion.
	Before, After *definition.Workflow
}

// Deploy puts a version, or for 0 the latest, into an environment: first its tables, resources and
// functions, then its nodes. After an error the nodes that were there go on running. With dryRun it
// only says what would change.
func (s *Scheduler) Deploy(ctx context.Context, name string, version int, env Environment, dryRun bool) (*Deployment, error) {
	s.deploying.Lock()
	defer s.deploying.Unlock()
	d := &Deployment{Workflow: name, Environment: env, Version: version}
	var w *definition.Workflow
	if err := s.view(ctx, func() (err error) {
		w, err = s.review(ctx, d)
		return err
	}); err != nil {
		return d, err
	}
	zone, err := s.zoneOf(w)
	if err = cmp.Or(err, mayDeploy(ctx, d)); err != nil && dryRun {
		d.Warnings = append(d.Warnings, definition.Problem{Severity: diag.Warning, File: definition.FileName, Message: "you could not deploy this: " + err.Error()})
	} else if err != nil {
		return nil, err
	}
	if dryRun {
		return d, nil
	}
	if err := s.setUp(ctx, d); err != nil {
		return nil, fmt.Errorf("version %d of %s was not deployed: %w", d.Version, name, err)
	}
	return d, s.update(func() error {
		known := s.workflows[name]
		*env.of(known) = deployment{Version: d.Version, Time: s.config.Clock.Now(), By: access.From(ctx)}
		if env == Production {
			known.zone = zone
			s.putInProduction(known, w)
		}
		s.journal.put(workflowPrefix+name, known)
		s.dropUndeployed()
		return nil
	})
}

// review completes d, and returns its version unless that cannot be deployed.
func (s *Scheduler) review(ctx context.Context, d *Deployment) (*definition.Workflow, error) {
	known, err := s.record(ctx, d.Workflow)
	if err != nil {
		return nil, err
	}
	d.Version, d.PreviousVersion = cmp.Or(d.Version, known.Latest), positive(d.Environment.of(known).Version)
	w, err := s.definition(d.Workflow, d.Version)
	if err != nil {
		return nil, err
	}
	if err := access.Check(ctx, access.ReadMetadata, w.Project); err != nil {
		return nil, err
	}
	if d.PreviousVersion != nil {
		if d.Before, err = s.definition(d.Workflow, *d.PreviousVersion); err != nil {
			return nil, err
		}
	}
	d.After, d.Project, d.Changes = w, d.Environment.project(w), definition.Changes(d.Before, w)
	if d.Environment == Development {
		d.Warnings = w.CheckIsolation(d.Project)
	} else {
		d.Warnings = s.graphWith(w).Check(w.Name, s.graph, access.SightOf(ctx))
	}
	return w, definition.Problems(d.Warnings).Err()
}

// putInProduction replaces a workflow's nodes with those of w, which may be nil, and has today planned again.
func (s *Scheduler) putInProduction(known *record, w *definition.Workflow) {
	yesterday := cycle.DayOf(s.config.Clock.Now().In(known.zone)) - 1
	if len(s.nodes) == 0 || s.counters.PlannedThrough > yesterday {
		s.counters.PlannedThrough = yesterday
		s.saveCounters()
	}
	known.deployed = w
	s.relink()
	for _, l := range s.live {
		if v := s.vertex(l); l.run == nil && l.Workflow == known.Name && v != nil && v.LateAfter > 0 && !s.config.Hold {
			s.deadlines.add(l, l.ScheduledTime.Add(v.LateAfter), 0)
		}
	}
}

// Undeploy takes a workflow out of production. Its versions, past instances and tables stay.
func (s *Scheduler) Undeploy(ctx context.Context, name string) error {
	s.deploying.Lock()
	defer s.deploying.Unlock()
	return s.update(func() error {
		known, err := s.deployedRecord(ctx, name)
		if err != nil {
			return err
		}
		known.Production = deployment{}
		s.putInProduction(known, nil)
		s.journal.put(workflowPrefix+name, known)
		s.dropUndeployed()
		return nil
	})
}

// deployedRecord returns a workflow in production that the caller may change.
func (s *Scheduler) deployedRecord(ctx context.Context, name string) (*record, error) {
	known, err := s.record(ctx, name)
	if err != nil {
		return nil, err
	}
	if known.deployed == nil {
		return nil, fmt.Errorf("%s is not in production; deploy it first", name)
	}
	return known, access.Check(ctx, access.Administer, known.deployed.Project)
}

func (s *Scheduler) setUp(ctx context.Context, d *Deployment) error {
	w, project := d.After, d.Project
	if err := s.config.Store.Commit(ctx, func(tx *store.Tx) error {
		p, err := catalog.GetProject(tx, project)
		if errors.Is(err, catalog.ErrNotFound) || err == nil && p.Observed {
			_, err = s.config.Catalog.CreateProject(tx, project, access.From(ctx).Name)
		}
		return err
	}); err != nil {
		return err
	}
	if err := s.runScripts(ctx, w.Tables, project); err != nil {
		return err
	}
	err := s.installCode(ctx, w, project)
	if err == nil {
		err = s.applyQualityRules(ctx, w, project)
	}
	// The version that goes on running must not find the other's resources and functions.
	if err != nil && d.Before != nil && d.Before.Project == w.Project {
		if failure := s.installCode(context.WithoutCancel(ctx), d.Before, project); failure != nil {
			return fmt.Errorf("%w; nor could version %d's resources and functions be put back: %w", err, *d.PreviousVersion, failure)
		}
	}
	return err
}

func (s *Scheduler) installCode(ctx context.Context, w *definition.Workflow, project string) error {
	for _, r := range w.Resources {
		content, err := s.file(r.Digest)
		if err == nil {
			d := resource.Definition{Project: project, Name: r.Name, Kind: catalog.ResourceKind(strings.ToUpper(r.Kind)), Replace: true}
			_, err = s.config.Resources.Put(ctx, d, bytes.NewReader(content))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.File, err)
		}
	}
	return s.runScripts(ctx, w.Functions, project)
}

func (s *Scheduler) applyQualityRules(ctx context.Context, w *definition.Workflow, project string) error {
	// Tests are not checked, and a table named with its project would have its rules replaced.
	if project != w.Project {
		return nil
	}
	for _, rules := range w.Quality {
		if err := s.config.ApplyQualityRules(ctx, project, rules.Code); err != nil {
			return fmt.Errorf("%s: %w", rules.File, err)
		}
	}
	return nil
}

func (s *Scheduler) runScripts(ctx context.Context, scripts []definition.Script, project string) error {
	for _, script := range scripts {
		j, err := s.config.Engine.Submit(ctx, job.Spec{Code: script.Code, Project: project}, "")
		if err == nil {
			j, err = s.config.Engine.Wait(ctx, j.ID)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", script.File, err)
		case j.Err() != nil:
			return fmt.Errorf("%s:%d: %w", script.File, j.Err().Line, j.Err())
		case j.Status != job.Succeeded:
			return fmt.Errorf("%s: %w", script.File, cmp.Or(context.Cause(ctx), errClosed))
		}
	}
	return nil
}
