package access

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"headwater/internal/store"
	"headwater/internal/suggest"
)

const (
	userPrefix  = "k/u/" // + name: User as JSON
	maxProjects = 10_000
)

var (
	userName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@+-]{0,127}$`)
	// Wider than the names of projects that can be created, since history from elsewhere has its own.
	projectName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_$#@-]*$`)
)

// ErrNoSuchUser is wrapped by the error for a name that no user has.
var ErrNoSuchUser = errors.New("no such user")

// User is someone with rights of their own.
type User struct {
	// ID is random, and never that of another user.
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Role holds in all projects. Administrator makes the user an admin of the server.
	Role Role `json:"role,omitempty"`
	// Projects holds the roles in single projects, which add to Role.
	Projects map[string]Role `json:"projects,omitempty"`
	RunsCode bool            `json:"runsCode,omitempty"`
	// Tokens is oldest first.
	Tokens []Token `json:"tokens,omitempty"`
}

// Principal returns what jobs and keys store of the user.
func (u *User) Principal() Principal { return Principal{Name: u.Name, ID: u.ID} }

// Users holds the users in the store, and a copy in memory that changes with each commit.
type Users struct {
	store *store.Store
	now   func() time.Time
	// byID has a *User, never modified, for each id, and byDigest has the caller for each token's digest.
	byID, byDigest sync.Map
}

// OpenUsers reads the users that s holds. now is the clock by which credentials expire.
func OpenUsers(s *store.Store, now func() time.Time) (*Users, error) {
	users := &Users{store: s, now: now}
	return users, s.View(func(r store.Reader) error {
		return r.Scan(store.Range{Prefix: []byte(userPrefix)}, func(key, encoded []byte) error {
			var u User
			if err := json.Unmarshal(encoded, &u); err != nil {
				return fmt.Errorf("read %s: %w", key, err)
			}
			users.remember(u.ID, &u)
			return nil
		})
	})
}

// With returns a context whose operations run as p, with the rights that p has at each of them.
// A nil Users knows only Admin.
func (users *Users) With(ctx context.Context, p Principal) context.Context {
	return caller{Principal: p, users: users}.into(ctx)
}

func (users *Users) withID(id string) *User {
	found, _ := users.byID.Load(id)
	u, _ := found.(*User)
	return u
}

// remember replaces the user with an id by u, which is nil for one who has been removed.
func (users *Users) remember(id string, u *User) {
	if old := users.withID(id); old != nil {
		for _, t := range old.Tokens {
			if u == nil || u.token(t.ID) == nil {
				users.byDigest.Delete(t.Digest)
			}
		}
	}
	if u == nil {
		users.byID.Delete(id)
		return
	}
	users.byID.Store(id, u)
	for _, t := range u.Tokens {
		users.byDigest.Store(t.Digest, caller{Principal: u.Principal(), users: users, token: t.ID})
	}
}

// Self returns the caller's own rights and tokens. Admin has every right, and no tokens.
func Self(ctx context.Context) (*User, error) {
	u, err := callerOf(ctx).user()
	if err != nil {
		return nil, err
	}
	return shown(ctx, u), nil
}

// shown returns a copy of u with what the caller may know: all but the digests for u and for the
// server's admins, and for others the roles that hold in the projects that they administer.
func shown(ctx context.Context, u *User) *User {
	copied, administered := *u, Projects(ctx, Administer)
	copied.Projects, copied.Tokens = maps.Clone(u.Projects), nil
	if !administered.All() && !Is(ctx, u.Principal()) {
		maps.DeleteFunc(copied.Projects, func(project string, _ Role) bool { return !administered.Has(project) })
		return &copied
	}
	for _, t := range u.Tokens {
		t.Digest = ""
		copied.Tokens = append(copied.Tokens, t)
	}
	return &copied
}

// List returns the users by name: all of them to an admin of any project, and to others only themselves.
func (users *Users) List(ctx context.Context) (list []*User, err error) {
	if err := Check(ctx, SignIn, ""); err != nil {
		return nil, err
	}
	all := Projects(ctx, Administer).Any()
	users.byID.Range(func(_, found any) bool {
		if u := found.(*User); all || Is(ctx, u.Principal()) {
			list = append(list, shown(ctx, u))
		}
		return true
	})
	slices.SortFunc(list, func(a, b *User) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// Get returns the user of List that has a name, in any letter case.
func (users *Users) Get(ctx context.Context, name string) (*User, error) {
	list, err := users.List(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, u := range list {
		if u.Name == strings.ToLower(name) {
			return u, nil
		}
		names = append(names, u.Name)
	}
	if hint := suggest.DidYouMean(strings.ToLower(name), slices.Values(names)); hint != "" {
		return nil, fmt.Errorf("%w: %.128q; %s", ErrNoSuchUser, name, hint)
	}
	return nil, fmt.Errorf("%w: %.128q", ErrNoSuchUser, name)
}

// checkLasting is Check for a change of rights or credentials, which would outlast a job's credential.
func checkLasting(ctx context.Context, action Action, project string) error {
	switch err := Check(ctx, action, project); {
	case err != nil:
		return err
	case JobFrom(ctx) != "":
		return fmt.Errorf("%w: a job may not change users, tokens or keys, which would outlast it", ErrDenied)
	case From(ctx).ReadOnly:
		return fmt.Errorf("%w: a signed link may not change users, tokens or keys", ErrDenied)
	}
	return nil
}

// Create adds a user with the name and rights of wanted, and no token. It needs an admin of the server.
func (users *Users) Create(ctx context.Context, wanted User) (*User, error) {
	if err := checkLasting(ctx, Administer, ""); err != nil {
		return nil, err
	}
	u := &User{ID: rand.Text()[:16], Name: strings.ToLower(wanted.Name), RunsCode: wanted.RunsCode}
	if !userName.MatchString(u.Name) || u.Name == Admin.Name {
		return nil, fmt.Errorf("%.130q cannot name a user: use up to 128 letters, digits and ._@+- that start with a letter or digit, other than %s", wanted.Name, Admin.Name)
	}
	err := u.setRole("", wanted.Role)
	for project, role := range wanted.Projects {
		if project == "" {
			return nil, errors.New("a project's name cannot be empty")
		}
		err = errors.Join(err, u.setRole(strings.ToLower(project), role))
	}
	if err != nil {
		return nil, err
	}
	if err := users.store.Commit(ctx, func(tx *store.Tx) error {
		if _, err := tx.Get([]byte(userPrefix + u.Name)); err == nil {
			return fmt.Errorf("user %s already exists", u.Name)
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
		u.Created = tx.Time()
		return users.write(tx, u)
	}); err != nil {
		return nil, err
	}
	return shown(ctx, u), nil
}

func (u *User) setRole(project string, role Role) error {
	switch {
	case role != "" && role.rank() < 0:
		return fmt.Errorf("%.40q is no role: use viewer, analyst, developer or admin", role)
	case project == "":
		u.Role = role
	case !projectName.MatchString(project) || utf8.RuneCountInString(project) > 128:
		return fmt.Errorf("%.130q cannot name a project", project)
	case role == "":
		delete(u.Projects, project)
	case len(u.Projects) >= maxProjects && u.Projects[project] == "":
		return fmt.Errorf("a user may have roles in at most %d projects; give one for all projects instead", maxProjects)
	case u.Projects == nil:
		u.Projects = map[string]Role{project: role}
	default:
		u.Projects[project] = role
	}
	return nil
}

// SetRole gives a user a role in a project, or for the empty project in all of them, in place of the
// one that they had there. The empty role takes it away. It needs an admin of that project.
func (users *Users) SetRole(ctx context.Context, name, project string, role Role) (*User, error) {
	project = strings.ToLower(project)
	if err := checkLasting(ctx, Administer, project); err != nil {
		return nil, err
	}
	return users.change(ctx, name, func(_ *store.Tx, u *User) error { return u.setRole(project, role) })
}

// SetRunsCode gives or takes the right to run code. It needs an admin of the server.
func (users *Users) SetRunsCode(ctx context.Context, name string, allowed bool) (*User, error) {
	if err := checkLasting(ctx, Administer, ""); err != nil {
		return nil, err
	}
	return users.change(ctx, name, func(_ *store.Tx, u *User) error {
		u.RunsCode = allowed
		return nil
	})
}

// Remove ends a user with their tokens, sessions, links and keys, and returns them as they were.
// It needs an admin of the server.
func (users *Users) Remove(ctx context.Context, name string) (*User, error) {
	if err := checkLasting(ctx, Administer, ""); err != nil {
		return nil, err
	}
	u, err := users.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	return u, users.store.Commit(ctx, func(tx *store.Tx) error {
		if _, err := reread(tx, u); err != nil {
			return err
		}
		tx.OnCommit(func() { users.remember(u.ID, nil) })
		return errors.Join(tx.Delete([]byte(userPrefix+u.Name)), deleteKeysOf(tx, u.Principal()))
	})
}

// change stores what edit makes of a user whom the caller can see.
func (users *Users) change(ctx context.Context, name string, edit func(*store.Tx, *User) error) (*User, error) {
	seen, err := users.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	var u *User
	if err := users.store.Commit(ctx, func(tx *store.Tx) (err error) {
		if u, err = reread(tx, seen); err != nil {
			return err
		}
		if err := edit(tx, u); err != nil {
			return err
		}
		return users.write(tx, u)
	}); err != nil {
		return nil, err
	}
	return shown(ctx, u), nil
}

// reread returns the whole of a user as tx has them, since memory does not yet show its group's changes.
func reread(tx *store.Tx, seen *User) (*User, error) {
	var u User
	encoded, err := tx.Get([]byte(userPrefix + seen.Name))
	if err == nil {
		err = json.Unmarshal(encoded, &u)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && u.ID != seen.ID {
		return nil, fmt.Errorf("%w: %q", ErrNoSuchUser, seen.Name)
	}
	return &u, err
}

func (users *Users) write(tx *store.Tx, u *User) error {
	encoded, err := json.Marshal(u)
	if err != nil {
		return err
	}
	tx.OnCommit(func() { users.remember(u.ID, u) })
	return tx.Set([]byte(userPrefix+u.Name), encoded)
}
