package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/workflow/definition"
)

// Version is a workflow's files as they were committed. Its JSON is a stored format.
type Version struct {
	Workflow string    `json:"workflow"`
	Number   int       `json:"number"`
	Time     time.Time `json:"time"`
	Author   string    `json:"author"`
	Message  string    `json:"message,omitempty"`
	// Digests names each file's content, by path.
	Digests map[string]string `json:"digests"`
}

// Report is what a check found.
type Report struct {
	// Workflow is empty when the files do not give a name.
	Workflow string
	Problems []definition.Problem
	// Nodes and Changes are empty unless the files could be read. Changes are those to production.
	Nodes   []*Node
	Changes []definition.Change
	// Version is the number under which a commit kept the files. It is nil if a problem is an error.
	Version *int
	// Before is the version in production, and After what the files define. Either may be nil.
	Before, After *definition.Workflow
}

// Check reads a workflow's files and judges them against production, changing nothing.
func (s *Scheduler) Check(ctx context.Context, files definition.Files) (*Report, error) {
	report, _, _, err := s.check(ctx, files)
	return report, err
}

func (s *Scheduler) check(ctx context.Context, files definition.Files) (report *Report, w *definition.Workflow, used definition.Files, err error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, nil, nil, err
	}
	w, used, problems := definition.Load(files.ReadFile)
	if report = (&Report{Workflow: w.Name}); problems.Err() == nil {
		audit.About(ctx, w.Project, w.Name)
		if err := access.Check(ctx, access.ReadMetadata, w.Project); err != nil {
			return nil, nil, nil, err
		}
		snapshot := s.config.Store.Snapshot()
		problems = append(problems, w.Analyze(catalog.Schemas{Reader: catalog.SeenBy(ctx, snapshot)})...)
		snapshot.Close()
		err = s.view(ctx, func() error {
			if known := s.workflows[w.Name]; known != nil {
				if !s.sees(ctx, w.Name) {
					return fmt.Errorf("%w: the name %s belongs to a workflow of a project where you have no role", access.ErrDenied, w.Name)
				}
				report.Before = known.deployed
				for _, n := range w.Nodes {
					n.ID = known.NodeIDs[strings.ToLower(n.Name)]
				}
			}
			graph := s.graphWith(w)
			problems = append(problems, graph.Check(w.Name, s.graph, access.SightOf(ctx))...)
			report.After, report.Nodes, report.Changes = w, s.describeNodes(ctx, graph, w.Name), definition.Changes(report.Before, w)
			return nil
		})
	}
	problems.Sort()
	report.Problems = problems
	return report, w, used, err
}

// graphWith returns production as it would be with w.
func (s *Scheduler) graphWith(w *definition.Workflow) *definition.Graph {
	return definition.Link(append(s.inProduction(w.Name), w)...)
}

// Commit checks a workflow's files and, unless a problem is an error, keeps them as its next version.
// Files that are the same as the latest version's make no new one.
func (s *Scheduler) Commit(ctx context.Context, files definition.Files, message string) (*Report, error) {
	report, w, used, err := s.check(ctx, files)
	if err != nil || definition.Problems(report.Problems).Err() != nil {
		return report, err
	}
	if err := access.Check(ctx, access.Write, w.Project); err != nil {
		return nil, err
	}
	version := &Version{Workflow: w.Name, Time: s.config.Clock.Now(), Author: access.From(ctx).Name, Message: message}
	if version.Digests, err = s.storeFiles(ctx, used); err != nil {
		return nil, err
	}
	report.Version = &version.Number
	// The report's nodes share w's, which are about to be given their ids.
	return report, s.update(func() error {
		if known := s.workflows[w.Name]; known != nil {
			// A version that names another project would take the workflow from those who have it.
			if err := cmp.Or(access.Check(ctx, access.Write, known.Project), access.Check(ctx, access.Write, known.project())); err != nil {
				return err
			}
			latest, err := get[Version](s.config.Store, versionKey(versionPrefix, w.Name, known.Latest))
			if err != nil || maps.Equal(latest.Digests, version.Digests) {
				version.Number = known.Latest
				return err
			}
		}
		s.addVersion(w, version)
		return nil
	})
}

func (s *Scheduler) addVersion(w *definition.Workflow, version *Version) {
	nextID := func() int {
		s.counters.LastID++
		return s.counters.LastID
	}
	known := s.workflows[w.Name]
	if known == nil {
		known = &record{Name: w.Name, ID: nextID(), NodeIDs: map[string]int{}}
		s.workflows[w.Name] = known
	}
	for _, n := range w.Nodes {
		name := strings.ToLower(n.Name)
		if known.NodeIDs[name] == 0 {
			known.NodeIDs[name] = nextID()
		}
		n.ID = known.NodeIDs[name]
		s.homes[n.ID] = w.Name
	}
	known.Latest++
	known.Project = w.Project
	version.Number = known.Latest
	s.saveCounters()
	s.journal.put(versionKey(definitionPrefix, w.Name, version.Number), w)
	s.journal.put(versionKey(versionPrefix, w.Name, version.Number), version)
	s.journal.put(workflowPrefix+w.Name, known)
}

// storeFiles keeps each content once, however many versions have it.
func (s *Scheduler) storeFiles(ctx context.Context, files definition.Files) (map[string]string, error) {
	const commitBytes, commitFiles = 1 << 20, 1000
	digests := map[string]string{}
	for paths := slices.Collect(maps.Keys(files)); len(paths) > 0; {
		count := 0
		for size := 0; count < min(len(paths), commitFiles) && size < commitBytes; count++ {
			content := files[paths[count]]
			digests[paths[count]], size = definition.Digest(content), size+len(content)
		}
		if err := s.config.Store.Commit(ctx, func(tx *store.Tx) error {
			for _, path := range paths[:count] {
				key := []byte(filePrefix + digests[path])
				_, err := tx.Get(key)
				if errors.Is(err, store.ErrNotFound) {
					err = tx.Set(key, files[path])
				}
				if err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return nil, err
		}
		paths = paths[count:]
	}
	return digests, nil
}

func (s *Scheduler) file(digest string) ([]byte, error) {
	snapshot := s.config.Store.Snapshot()
	defer snapshot.Close()
	return snapshot.Get([]byte(filePrefix + digest))
}

// Files returns what was committed as a version. It takes more than the right to read metadata, since
// a webhook's address is often a secret.
func (s *Scheduler) Files(ctx context.Context, version *Version) (files definition.Files, err error) {
	w, err := s.definition(version.Workflow, version.Number)
	if err != nil {
		return nil, err
	}
	if err := access.Check(ctx, access.Write, w.Project); err != nil {
		return nil, err
	}
	files = definition.Files{}
	for path, digest := range version.Digests {
		if files[path], err = s.file(digest); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Versions returns a workflow's versions, newest first.
func (s *Scheduler) Versions(w *Workflow) (versions []*Version, err error) {
	keys := store.Range{Prefix: []byte(versionPrefix + w.Name + "/"), Reverse: true}
	err = scan(s.config.Store, keys, func(v *Version) error {
		versions = append(versions, v)
		return nil
	})
	return versions, err
}

func (s *Scheduler) definition(workflow string, version int) (*definition.Workflow, error) {
	w, err := get[definition.Workflow](s.config.Store, versionKey(definitionPrefix, workflow, version))
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("%w: version %d of %s", ErrNotFound, version, workflow)
	}
	return w, err
}

func notFound(what, hint string) error {
	if hint != "" {
		what += "; " + hint
	}
	return fmt.Errorf("%w: %s", ErrNotFound, what)
}
