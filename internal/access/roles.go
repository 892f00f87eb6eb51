package access

import (
	"slices"
	"strings"
)

// Role is what a user may do in a project. The values are GraphQL's, and the empty one allows nothing.
type Role string

// The roles, each of which allows all that those before it do.
const (
	Viewer        Role = "VIEWER"
	Analyst       Role = "ANALYST"
	Developer     Role = "DEVELOPER"
	Administrator Role = "ADMIN"
)

// DevelopmentSuffix makes the name of the project in which another's workflows are tested.
// A role in a project holds there too.
const DevelopmentSuffix = "_dev"

// systemProject is open to every user, since its rows are those of the projects that the reader sees.
const systemProject = "information_schema"

var roles = []Role{Viewer, Analyst, Developer, Administrator}

func (r Role) rank() int { return slices.Index(roles, r) }

func (r Role) word() string { return strings.ToLower(string(r)) }

// role returns the weakest role that allows a in a project.
func (a Action) role(project string) Role {
	switch {
	case a == ReadMetadata:
		return Viewer
	case a == ReadRows:
		return Analyst
	case a == Write, a == Operate && strings.HasSuffix(project, DevelopmentSuffix):
		return Developer
	default:
		return Administrator
	}
}

func (u *User) may(action Action, project string) bool {
	switch {
	case action == SignIn || u.Role == Administrator:
		return true
	case action == RunCode:
		return u.RunsCode
	case project == systemProject:
		return action == ReadMetadata || action == ReadRows
	}
	needed := action.role(project).rank()
	return u.Role.rank() >= needed || u.Projects[project].rank() >= needed ||
		u.Projects[strings.TrimSuffix(project, DevelopmentSuffix)].rank() >= needed
}

func (u *User) projectsAllowing(action Action) (names []string) {
	for project := range u.Projects {
		for _, name := range []string{project, project + DevelopmentSuffix} {
			if u.may(action, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
