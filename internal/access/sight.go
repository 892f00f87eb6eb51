package access

import (
	"context"
	"strings"
)

// Sight is the projects whose metadata a caller sees, in the form that filters and walks carry.
// The zero Sight sees all, as the server's own work does, and as a caller does who has a role in all projects.
type Sight struct {
	limited bool
	scope   Scope
}

// SightOf returns the caller's. Without a caller it sees nothing.
func SightOf(ctx context.Context) Sight {
	if scope := Projects(ctx, ReadMetadata); !scope.All() {
		return Sight{true, scope}
	}
	return Sight{}
}

// Limited reports whether anything may be hidden.
func (s Sight) Limited() bool { return s.limited }

// Sees takes a project in lower case. A limited Sight does not see the empty one.
func (s Sight) Sees(project string) bool { return !s.limited || s.scope.Has(project) }

// Projects returns those of a limited Sight.
func (s Sight) Projects() []string { return s.scope.Names() }

// CheckListing is Check for a list of one project's metadata or, for the empty name, of all that the caller sees.
func CheckListing(ctx context.Context, project string) (Sight, error) {
	if project == "" {
		return SightOf(ctx), CheckAny(ctx, ReadMetadata)
	}
	return SightOf(ctx), Check(ctx, ReadMetadata, strings.ToLower(project))
}
