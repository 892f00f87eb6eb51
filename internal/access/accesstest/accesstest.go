// Package accesstest makes users for tests.
package accesstest

import (
	"context"
	"strings"
	"testing"
	"time"

	"headwater/internal/access"
	"headwater/internal/store"
)

// Users returns the users that s holds.
func Users(t testing.TB, s *store.Store) *access.Users {
	t.Helper()
	users, err := access.OpenUsers(s, time.Now)
	if err != nil {
		t.Fatal(err)
	}
	return users
}

// Token adds a user and returns a token of theirs. A right is PROJECT=ROLE, a bare role for all
// projects, or "code".
func Token(t testing.TB, users *access.Users, name string, rights ...string) string {
	t.Helper()
	wanted := access.User{Name: name, Projects: map[string]access.Role{}}
	for _, right := range rights {
		switch project, role, found := strings.Cut(right, "="); {
		case found:
			wanted.Projects[project] = access.Role(strings.ToUpper(role))
		case right == "code":
			wanted.RunsCode = true
		default:
			wanted.Role = access.Role(strings.ToUpper(right))
		}
	}
	admin := access.With(t.Context(), access.Admin)
	if _, err := users.Create(admin, wanted); err != nil {
		t.Fatal(err)
	}
	token, err := users.CreateToken(admin, name, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return token.Secret
}

// As is Token for a test without a server: it returns a context whose operations run as the new user.
func As(t testing.TB, users *access.Users, name string, rights ...string) context.Context {
	t.Helper()
	ctx, _ := access.NewCredentials("the admin token", users).Token(t.Context(), Token(t, users, name, rights...))
	return ctx
}
