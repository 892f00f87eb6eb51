// Package access says who is calling and whether they may do what they ask.
package access

import (
	"context"
	"errors"
	"fmt"
)

// Principal names a caller, and says nothing of their rights, which are looked up at each use.
// Jobs store theirs, so the fields are part of the stored format.
type Principal struct {
	Name string `json:"name"`
	// ID tells a user from an earlier one of the same name. It is empty for Admin.
	ID string `json:"id,omitempty"`
	// ReadOnly limits the caller to metadata and lineage, as a signed link does.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// Admin holds the admin token, and may do anything.
var Admin = Principal{Name: "admin"}

// Action is a kind of request that needs a right.
type Action string

// The actions. Those that roles allow run from the weakest to the strongest.
const (
	// SignIn needs no role, only a credential that still holds.
	SignIn       Action = "sign in"
	ReadMetadata Action = "read metadata and lineage"
	ReadRows     Action = "read rows"
	Write        Action = "write"
	// Operate is to deploy and run workflows, and to stop others' jobs. A developer may in a development project.
	Operate    Action = "deploy or operate"
	Administer Action = "administer"
	// RunCode is a right of its own, the same in every project.
	RunCode Action = "run shell, Python, TRANSFORM or uploaded code"
)

// Check's errors.
var (
	ErrSignedOut = errors.New("not signed in")
	ErrDenied    = errors.New("permission denied")
)

// caller is what a context carries.
type caller struct {
	Principal
	users *Users
	// token is the id of the user's token that was shown, or that the session or link was made with.
	token string
	// key is the id of the access key that signed the request, and job is set if that is a job's credential.
	key, job string
}

type callerKey struct{}

func (c caller) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

var adminUser = &User{Name: Admin.Name, Role: Administrator, RunsCode: true}

// user returns the caller as they are now, or wraps ErrSignedOut. The result may not be modified.
func (c caller) user() (*User, error) {
	switch {
	case c.ID == "" && c.Name == Admin.Name:
		return adminUser, nil
	case c.users == nil || c.ID == "":
		return nil, ErrSignedOut
	}
	u := c.users.withID(c.ID)
	if u == nil {
		return nil, fmt.Errorf("%w: user %s has been removed", ErrSignedOut, c.Name)
	}
	if c.token != "" {
		if t := u.token(c.token); t == nil || c.users.isPast(t.Expires) {
			return nil, fmt.Errorf("%w: this token of %s has been revoked or has expired", ErrSignedOut, c.Name)
		}
	}
	return u, nil
}

// With returns a context whose operations run as Admin, or as Admin's link. Users.With takes any principal.
func With(ctx context.Context, p Principal) context.Context { return caller{Principal: p}.into(ctx) }

// From returns the caller, or the zero Principal when there is none.
func From(ctx context.Context) Principal { return callerOf(ctx).Principal }

// Is reports whether the caller is p, by whatever credential.
func Is(ctx context.Context, p Principal) bool {
	c := callerOf(ctx)
	return c.Name != "" && c.Name == p.Name && c.ID == p.ID
}

// JobFrom returns the id of the running job whose credential the caller has shown, or nothing.
func JobFrom(ctx context.Context) string { return callerOf(ctx).job }

// CredentialFrom returns the id of the user's token or access key that is behind a request, or nothing.
func CredentialFrom(ctx context.Context) string {
	c := callerOf(ctx)
	return c.token + c.key
}

// Check is the one test of rights. project is in lower case. An empty one means the whole server,
// for which only the role in all projects counts.
func Check(ctx context.Context, action Action, project string) error {
	c := callerOf(ctx)
	u, err := c.user()
	switch {
	case err != nil:
		return err
	case c.ReadOnly && action != SignIn && action != ReadMetadata:
		return fmt.Errorf("%w: a signed link may not %s", ErrDenied, action)
	case u.may(action, project):
		return nil
	case action == RunCode:
		return fmt.Errorf("%w: %s may not %s; that needs the right to run code", ErrDenied, u.Name, action)
	case project == "":
		return fmt.Errorf("%w: %s may not %s across the server; that needs the role %s in all projects", ErrDenied, u.Name, action, action.role(project).word())
	default:
		return fmt.Errorf("%w: %s may not %s in project %s; that needs the role %s", ErrDenied, u.Name, action, project, action.role(project).word())
	}
}

// CheckAny is Check for what all projects share, such as the glossary. The right in one of them is enough.
func CheckAny(ctx context.Context, action Action) error {
	if err := Check(ctx, SignIn, ""); err != nil || Projects(ctx, action).Any() {
		return err
	}
	return fmt.Errorf("%w: %s may not %s in any project; that needs the role %s", ErrDenied, From(ctx).Name, action, action.role("").word())
}

// Scope is the projects in which a caller may do an action, as their rights were at one moment.
// The zero Scope has none.
type Scope struct {
	user   *User
	action Action
}

// Projects returns where Check would allow action. It costs no more than one Check, and so does each use.
func Projects(ctx context.Context, action Action) Scope {
	c := callerOf(ctx)
	u, err := c.user()
	if err != nil || c.ReadOnly && action != SignIn && action != ReadMetadata {
		return Scope{}
	}
	return Scope{u, action}
}

// All reports whether the scope is every project, present and future, so that nothing need be filtered.
func (s Scope) All() bool { return s.Has("") }

// Has reports whether the scope holds project. Only a scope of All holds the empty one.
func (s Scope) Has(project string) bool { return s.user != nil && s.user.may(s.action, project) }

// Any reports whether the scope holds a project at all.
func (s Scope) Any() bool { return s.All() || len(s.Names()) > 0 }

// Names returns, in order, the projects of a scope that is not All. They need not exist.
func (s Scope) Names() []string {
	if s.user == nil {
		return nil
	}
	return s.user.projectsAllowing(s.action)
}
