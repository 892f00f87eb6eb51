package access_test

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/internal/access"
	"headwater/internal/access/accesstest"
	"headwater/internal/secret"
	"headwater/internal/store"
)

type fixture struct {
	*access.Users
	store       *store.Store
	credentials *access.Credentials
	admin       context.Context
	now         time.Time
}

func open(t *testing.T) *fixture {
	f := &fixture{store: must(store.Open(t.TempDir(), time.Now)), admin: access.With(t.Context(), access.Admin), now: time.Unix(1_700_000_000, 0)}
	t.Cleanup(func() { _ = f.store.Close() })
	f.Users = must(access.OpenUsers(f.store, func() time.Time { return f.now }))
	f.credentials = access.NewCredentials("secret", f.Users)
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func admitted(_ context.Context, ok bool) bool { return ok }

func TestEachRoleAllowsItsActions(t *testing.T) {
	f := open(t)
	actions := []access.Action{access.ReadMetadata, access.ReadRows, access.Write, access.Administer}
	for rank, role := range []string{"viewer", "analyst", "developer", "admin"} {
		local, global := accesstest.As(t, f.Users, "local-"+role, "p="+role), accesstest.As(t, f.Users, "global-"+role, role)
		for needed, action := range actions {
			for project, holds := range map[string]bool{"p": true, "p_dev": true, "p_dev_dev": false, "q": false, "": false} {
				for ctx, want := range map[context.Context]bool{local: holds && needed <= rank, global: needed <= rank} {
					err := access.Check(ctx, action, project)
					if (err == nil) != want || !want && !errors.Is(err, access.ErrDenied) || access.Projects(ctx, action).Has(project) != want {
						t.Errorf("%s asking to %s in %q got %v", access.From(ctx).Name, action, project, err)
					}
				}
			}
		}
		if access.Check(local, access.RunCode, "p") == nil || (access.Check(global, access.RunCode, "p") == nil) != (role == "admin") {
			t.Errorf("of the roles, only admin of the server runs code; %s differs", role)
		}
	}
	coder := accesstest.As(t, f.Users, "coder", "code", "p=analyst", "q=viewer")
	if err := access.Check(coder, access.RunCode, ""); err != nil {
		t.Error(err)
	}
	if scope := access.Projects(coder, access.ReadRows); scope.All() || !slices.Equal(scope.Names(), []string{"p", "p_dev"}) {
		t.Errorf("coder reads rows in %v", scope.Names())
	}
	for _, nobody := range []context.Context{t.Context(), access.With(t.Context(), access.Principal{Name: "coder"}), access.With(t.Context(), access.From(coder))} {
		if err := access.Check(nobody, access.SignIn, ""); !errors.Is(err, access.ErrSignedOut) || access.Projects(nobody, access.ReadMetadata).Any() {
			t.Errorf("%v, with no credential, got %v", access.From(nobody), err)
		}
	}
}

func TestRightsAreLookedUpAtUse(t *testing.T) {
	f := open(t)
	owner := access.From(accesstest.As(t, f.Users, "ann", "p=developer"))
	job := f.With(t.Context(), owner)
	must(f.SetRole(f.admin, "Ann", "P", access.Viewer))
	if err := access.Check(job, access.Write, "p"); !errors.Is(err, access.ErrDenied) {
		t.Errorf("after the change of role, writing got %v", err)
	}
	reopened := accesstest.Users(t, f.store).With(t.Context(), owner)
	if access.Check(reopened, access.ReadMetadata, "p") != nil || access.Check(reopened, access.ReadRows, "p") == nil {
		t.Error("the store has other rights than memory")
	}
	keys := newKeys(t, f.Users)
	key := must(keys.Create(job, ""))
	must(f.Remove(f.admin, "ann"))
	namesake := accesstest.As(t, f.Users, "ann", "admin")
	if err := access.Check(job, access.ReadMetadata, "p"); !errors.Is(err, access.ErrSignedOut) || access.Is(namesake, owner) {
		t.Errorf("a removed user, whose name was given again, got %v", err)
	}
	if _, err := keys.Find(key.ID); !errors.Is(err, access.ErrNoSuchKey) {
		t.Errorf("a removed user's key got %v", err)
	}
}

func TestSessionsAndLinksEndWithTheirToken(t *testing.T) {
	for name, end := range map[string]func(*fixture, *access.IssuedToken){
		"revoked": func(f *fixture, token *access.IssuedToken) { must(f.RevokeToken(f.admin, token.ID)) },
		"expired": func(f *fixture, _ *access.IssuedToken) { f.now = f.now.Add(time.Minute) },
		"removed": func(f *fixture, _ *access.IssuedToken) { must(f.Remove(f.admin, "ann")) },
	} {
		f := open(t)
		other := accesstest.Token(t, f.Users, "ann", "p=developer")
		token := must(f.CreateToken(f.admin, "ann", "laptop", new(f.now.Add(time.Minute))))
		ann, _ := f.credentials.Token(t.Context(), token.Secret)
		session := f.credentials.NewSession(ann, f.now.Add(time.Hour))
		link := must(url.Parse(f.credentials.SignLink(ann, url.URL{Path: "/lineage/p.a.svg"}, f.now.Add(time.Hour))))
		inBrowser, _ := f.credentials.Session(t.Context(), session)
		onWiki, _ := f.credentials.Link(t.Context(), link)
		if access.Check(inBrowser, access.Write, "p") != nil || access.Check(inBrowser, access.Write, "q") == nil {
			t.Error("the session has other rights than its user")
		}
		if access.Check(onWiki, access.ReadMetadata, "p") != nil || access.Check(onWiki, access.ReadMetadata, "q") == nil ||
			access.Check(onWiki, access.ReadRows, "p") == nil || failure(f.CreateToken(onWiki, "", "", nil)) == nil {
			t.Error("the link has other rights than to see what its user does")
		}
		end(f, token)
		if admitted(f.credentials.Token(t.Context(), token.Secret)) || admitted(f.credentials.Session(t.Context(), session)) ||
			admitted(f.credentials.Link(t.Context(), link)) || access.Check(inBrowser, access.SignIn, "") == nil {
			t.Errorf("%s: the token, its session, its link or an open request still holds", name)
		}
		if admitted(f.credentials.Token(t.Context(), other)) == (name == "removed") {
			t.Errorf("%s: the user's other token is wrong", name)
		}
	}
}

func TestWhatAnExpiringTokenMakesEndsWithIt(t *testing.T) {
	f := open(t)
	must(f.Create(f.admin, access.User{Name: "ann"}))
	ann, _ := f.credentials.Token(t.Context(), must(f.CreateToken(f.admin, "ann", "", new(f.now.Add(time.Hour)))).Secret)
	keys := newKeys(t, f.Users)
	token, key := must(f.CreateToken(ann, "", "", nil)), must(keys.Create(ann, ""))
	must(keys.Find(key.ID))
	f.now = f.now.Add(time.Hour)
	if _, err := keys.Find(key.ID); err == nil || admitted(f.credentials.Token(t.Context(), token.Secret)) {
		t.Error("a key or token outlives the token that made it")
	}
}

func TestTokensAreNotStored(t *testing.T) {
	f := open(t)
	token := accesstest.Token(t, f.Users, "ann")
	snapshot := f.store.Snapshot()
	defer snapshot.Close()
	if stored := string(must(snapshot.Get([]byte("k/u/ann")))); strings.Contains(stored, token[4:20]) {
		t.Errorf("the token is in %s", stored)
	}
	if !admitted(access.NewCredentials("secret", accesstest.Users(t, f.store)).Token(t.Context(), token)) {
		t.Error("the token does not survive a restart")
	}
}

func TestWhoManagesUsers(t *testing.T) {
	f := open(t)
	lead, ann := accesstest.As(t, f.Users, "lead", "p=admin"), accesstest.As(t, f.Users, "ann", "developer", "q=analyst")
	keys := newKeys(t, f.Users)
	lent, end := keys.Lend(access.Admin, "job")
	defer end()
	job := keys.SignIn(t.Context(), lent)
	for what, err := range map[string]error{
		"a project's admin adds a user":         failure(f.Create(lead, access.User{Name: "x"})),
		"a project's admin removes one":         failure(f.Remove(lead, "ann")),
		"a project's admin grants elsewhere":    failure(f.SetRole(lead, "ann", "q", access.Viewer)),
		"a project's admin grants everywhere":   failure(f.SetRole(lead, "lead", "", access.Viewer)),
		"a project's admin lets code run":       failure(f.SetRunsCode(lead, "lead", true)),
		"a project's admin makes another token": failure(f.CreateToken(lead, "ann", "", nil)),
		"a developer grants":                    failure(f.SetRole(ann, "ann", "p", access.Administrator)),
		"a job adds a user":                     failure(f.Create(job, access.User{Name: "x"})),
		"a job makes a token":                   failure(f.CreateToken(job, "ann", "", nil)),
		"a job makes a key":                     failure(keys.Create(job, "")),
	} {
		if !errors.Is(err, access.ErrDenied) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	if err := failure(f.RevokeToken(lead, access.CredentialFrom(ann))); !errors.Is(err, access.ErrNoSuchToken) {
		t.Errorf("revoking another's token got %v", err)
	}
	if seen := must(f.SetRole(lead, "ann", "p", access.Administrator)); len(seen.Projects) != 1 || seen.Tokens != nil {
		t.Errorf("a project's admin sees %+v", seen)
	}
	if own := must(access.Self(ann)); len(own.Projects) != 2 || len(own.Tokens) != 1 || own.Tokens[0].Digest != "" {
		t.Errorf("ann sees herself as %+v", own)
	}
	if list := must(f.List(accesstest.As(t, f.Users, "bob", "developer"))); len(list) != 1 {
		t.Errorf("a developer lists %d users", len(list))
	}
	for _, bad := range []access.User{
		{Name: "Admin"}, {Name: "ANN"}, {}, {Name: "a b"}, {Name: "x", Role: "OWNER"},
		{Name: "x", Projects: map[string]access.Role{"p.t": access.Viewer}}, {Name: "x", Projects: map[string]access.Role{"": access.Administrator}},
	} {
		if failure(f.Create(f.admin, bad)) == nil {
			t.Errorf("%+v was added", bad)
		}
	}
}

func TestLinksOpenOneAddressUntilTheyExpire(t *testing.T) {
	f := open(t)
	address := url.URL{Path: "/lineage/p.a.svg", RawQuery: "depth=2"}
	link := f.credentials.SignLink(f.admin, address, f.now.Add(time.Hour))
	opens := func(c *access.Credentials, link string) bool {
		holder, ok := c.Link(t.Context(), must(url.Parse(link)))
		return ok && access.From(holder).ReadOnly
	}
	if !opens(f.credentials, link) {
		t.Fatalf("%s does not open", link)
	}
	ann := accesstest.As(t, f.Users, "ann")
	for _, altered := range []string{
		strings.Replace(link, "p.a", "p.b", 1),
		strings.Replace(link, "depth=2", "depth=9", 1),
		strings.Replace(link, "=1700", "=1800", 1),
		link + "&view=LIVE",
		strings.Replace(link, ".admin.", "."+access.From(ann).ID+"-.", 1),
		f.credentials.SignLink(t.Context(), address, f.now.Add(time.Hour)),
	} {
		if opens(f.credentials, altered) {
			t.Errorf("%s opens", altered)
		}
	}
	if admitted(f.credentials.Session(t.Context(), link[strings.LastIndex(link, "=")+1:])) {
		t.Error("a link's signature works as a session")
	}
	if opens(access.NewCredentials("new secret", f.Users), link) {
		t.Error("the link outlives the token")
	}
	if f.now = f.now.Add(time.Hour); opens(f.credentials, link) {
		t.Error("the link outlives its hour")
	}
}

func newKeys(t *testing.T, users *access.Users) *access.Keys {
	sealer, err := secret.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return access.NewKeys(users, sealer)
}
