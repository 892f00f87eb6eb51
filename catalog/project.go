package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"headwater/internal/store"
	"headwater/internal/suggest"
	"headwater/sql/diag"
)

// DefaultProject always exists.
const DefaultProject = "default"

var projectName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,127}$`)

// Project is a namespace of tables and functions.
type Project struct {
	Name  string `json:"name"`
	Owner string `json:"owner,omitempty"`
	// Observed is true while the project is known only from the names of observed tables.
	Observed bool      `json:"observed,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	// TableCount leaves out dropped tables.
	TableCount int `json:"tableCount,omitempty"`
	// Settings are what SETPROJECT has set. Every job in the project starts from them.
	Settings map[string]string `json:"settings,omitempty"`
}

// GetProject returns the project with a lower-case name, or ErrNotFound.
func GetProject(r store.Reader, name string) (*Project, error) {
	p, err := load[Project](r, []byte(projectPrefix+name), "project", name)
	if errors.Is(err, ErrNotFound) && name == DefaultProject {
		return &Project{Name: name}, nil
	}
	return p, err
}

// Projects returns every project, by name.
func Projects(r store.Reader) ([]*Project, error) {
	projects, err := all[Project](r, store.Range{Prefix: []byte(projectPrefix)})
	at, found := slices.BinarySearchFunc(projects, DefaultProject, func(p *Project, name string) int {
		return strings.Compare(p.Name, name)
	})
	if _, hidden := GetProject(r, DefaultProject); !found && hidden == nil {
		projects = slices.Insert(projects, at, &Project{Name: DefaultProject})
	}
	return projects, err
}

// ProjectNotFound returns the error for a project that the catalog lacks, with the nearest names.
func ProjectNotFound(r store.Reader, name string) *diag.Diagnostic {
	projects, _ := Projects(r) // a failed read only costs the suggestion
	names := make([]string, len(projects))
	for i, p := range projects {
		names[i] = p.Name
	}
	return diag.Errorf(diag.Semantic, diag.Pos{}, "project %s does not exist", name).
		Suggest(suggest.DidYouMean(name, slices.Values(names)))
}

// CreateProject adds a project, or takes over one that was only observed. Letter case is ignored.
func (c *Catalog) CreateProject(tx *store.Tx, name, owner string) (*Project, error) {
	name = strings.ToLower(name)
	if !projectName.MatchString(name) || name == InformationSchema {
		return nil, fmt.Errorf("%q cannot name a project: use up to 128 letters, digits and underscores, starting with a letter, other than %s", name, InformationSchema)
	}
	p, err := GetProject(tx, name)
	switch {
	case errors.Is(err, ErrNotFound):
		p = &Project{Name: name}
	case err != nil:
		return nil, err
	case !p.Observed:
		return nil, fmt.Errorf("project %s %w", name, ErrExists)
	}
	p.Observed, p.Owner, p.Created = false, owner, tx.Time()
	return p, put(tx, []byte(projectPrefix+name), p)
}

// SetProjectSetting stores one of a project's Settings.
func (c *Catalog) SetProjectSetting(tx *store.Tx, name, key, value string) error {
	p, err := GetProject(tx, name)
	if err != nil {
		return err
	}
	if p.Settings == nil {
		p.Settings = map[string]string{}
	}
	p.Settings[key] = value
	return put(tx, []byte(projectPrefix+name), p)
}

// countTable adds change to the TableCount of the project that holds table. An observed project
// comes with its first table and goes with its last.
func countTable(tx *store.Tx, table string, change int) error {
	name, _ := SplitName(table)
	if name == "" {
		return nil
	}
	p, err := GetProject(tx, name)
	if errors.Is(err, ErrNotFound) {
		p = &Project{Name: name, Observed: true}
	} else if err != nil {
		return err
	}
	if p.TableCount += change; p.Observed && p.TableCount == 0 {
		return tx.Delete([]byte(projectPrefix + name))
	}
	return put(tx, []byte(projectPrefix+name), p)
}
