package datasource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"headwater/internal/access"
	"headwater/internal/secret"
	"headwater/internal/store"
	"headwater/internal/suggest"
)

const keyPrefix = "d/s/"

// Registry is the data sources of one data folder.
type Registry struct {
	*secret.Sealer
	store   *store.Store
	dataDir string
}

type record struct {
	Source
	Sealed []byte `json:"sealed,omitempty"`
}

// Open reads the key that seals secrets from dataDir, or makes it.
func Open(s *store.Store, dataDir string) (*Registry, error) {
	sealer, err := secret.Open(dataDir)
	return &Registry{Sealer: sealer, store: s, dataDir: dataDir}, err
}

func key(name string, environment Environment) []byte {
	return []byte(keyPrefix + strings.ToLower(name) + "\x00" + string(environment))
}

func readAll(r store.Reader) (all []record, err error) {
	err = r.Scan(store.Range{Prefix: []byte(keyPrefix)}, func(_, value []byte) error {
		all = append(all, record{})
		return json.Unmarshal(value, &all[len(all)-1])
	})
	return all, err
}

func read(r store.Reader, name string, environment Environment) (found record, err error) {
	value, err := r.Get(key(name, environment))
	if err == nil {
		err = json.Unmarshal(value, &found)
	}
	return found, err
}

func notFound(r store.Reader, name string, environment Environment) error {
	all, err := readAll(r)
	var names []string
	for _, other := range all {
		if strings.EqualFold(other.Name, name) {
			return fmt.Errorf("the data source %s is defined for %s, but not for %s", other.Name, other.Environment.word(), environment.word())
		}
		names = append(names, other.Name)
	}
	hint := suggest.DidYouMean(name, slices.Values(names))
	if hint == "" {
		hint = "add it with `headwater source set`"
	}
	return errors.Join(fmt.Errorf("there is no data source %.128q; %s", name, hint), err)
}

func (e Environment) word() string { return strings.ToLower(string(e)) }

// Put adds or replaces a data source. Nil Projects keep the stored ones. So does a nil secret, but only for the same
// server and user: a secret that could be sent elsewhere would not be write-only.
func (r *Registry) Put(ctx context.Context, source Source, secret *string) (*Source, error) {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return nil, err
	}
	if !namePattern.MatchString(source.Name) || utf8.RuneCountInString(source.Name) > 128 {
		return nil, errors.New("a data source's name is up to 128 letters, digits, underscores and hyphens, and starts with a letter")
	}
	if err := source.normalize(); err != nil {
		return nil, err
	}
	if source.Kind == Folder {
		if err := r.checkApart(source.Address); err != nil {
			return nil, err
		}
	}
	source.Projects = slices.Clone(source.Projects)
	for i, project := range source.Projects {
		source.Projects[i] = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(project)), access.DevelopmentSuffix)
	}
	stored := record{Source: source}
	err := r.store.Commit(ctx, func(tx *store.Tx) error {
		before, err := read(tx, source.Name, source.Environment)
		switch {
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return err
		case source.Kind == Folder, secret != nil && *secret == "":
		case secret != nil:
			stored.Sealed = r.Seal([]byte(*secret))
		case before.HasSecret && (before.Kind != source.Kind || before.Address != source.Address || before.User != source.User):
			return errors.New("the address or the user changes, so give the secret again")
		default:
			stored.Sealed = before.Sealed
		}
		if source.Projects == nil {
			stored.Projects = before.Projects
		}
		stored.HasSecret, stored.UpdateTime = stored.Sealed != nil, tx.Time()
		value, err := json.Marshal(stored)
		if err != nil {
			return err
		}
		return tx.Set(key(source.Name, source.Environment), value)
	})
	return &stored.Source, err
}

// checkApart keeps syncs from reading the admin token and the sealing key.
func (r *Registry) checkApart(folder string) error {
	folder, folderErr := filepath.EvalSymlinks(folder)
	data, dataErr := filepath.EvalSymlinks(r.dataDir)
	if err := errors.Join(folderErr, dataErr); err != nil {
		return err
	}
	if within(folder, data) || within(data, folder) {
		return fmt.Errorf("the folder overlaps the data folder %s, which syncs may not read", r.dataDir)
	}
	return nil
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Remove deletes a data source and its secret.
func (r *Registry) Remove(ctx context.Context, name string, environment Environment) error {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return err
	}
	return r.store.Commit(ctx, func(tx *store.Tx) error {
		if _, err := read(tx, name, environment); errors.Is(err, store.ErrNotFound) {
			return notFound(tx, name, environment)
		}
		return tx.Delete(key(name, environment))
	})
}

// List returns the data sources that are open to a project whose rows the caller reads, in order of name.
func (r *Registry) List(ctx context.Context) (sources []*Source, err error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	scope := access.Projects(ctx, access.ReadRows)
	err = r.store.View(func(now store.Reader) error {
		all, err := readAll(now)
		for _, stored := range all {
			if scope.All() || slices.ContainsFunc(stored.Projects, scope.Has) {
				stored.Projects = slices.DeleteFunc(stored.Projects, func(project string) bool { return !scope.Has(project) })
				sources = append(sources, &stored.Source)
			}
		}
		return err
	})
	return sources, err
}

// Login returns a data source with its secret. Development never falls back on production.
func (r *Registry) Login(name string, environment Environment) (login Login, err error) {
	err = r.store.View(func(now store.Reader) error {
		stored, err := read(now, name, environment)
		if errors.Is(err, store.ErrNotFound) {
			return notFound(now, name, environment)
		} else if err != nil {
			return err
		}
		login, err = r.unseal(stored)
		return err
	})
	return login, err
}

func (r *Registry) unseal(stored record) (Login, error) {
	if !stored.HasSecret {
		return Login{Source: stored.Source}, nil
	}
	secret, err := r.Unseal(stored.Sealed)
	if err != nil {
		return Login{}, fmt.Errorf("data source %s: %w", stored.Name, err)
	}
	return Login{stored.Source, string(secret)}, nil
}

// Inline checks a server that a definition spells out. If that gives no secret, it takes the one of
// a data source with the same address and user.
func (r *Registry) Inline(login Login, project string) (Login, error) {
	if err := login.normalize(); err != nil || login.Secret != "" {
		return login, err
	}
	found, err := r.first(login, project, func(s Source) bool { return s.Address == login.Address && s.User == login.User })
	found.Database, found.Bucket = login.Database, login.Bucket
	return found, err
}

// FolderOf returns the allowed folder that holds an absolute path.
func (r *Registry) FolderOf(path, project string) (Login, error) {
	environment := EnvironmentOf(project)
	wanted := Login{Source: Source{Kind: Folder, Environment: environment}}
	found, err := r.first(wanted, project, func(s Source) bool { return within(s.Address, path) })
	if err == nil && found.Name == "" {
		err = fmt.Errorf("%s is in no folder that is allowed for %s; the admin can allow one with `headwater source set NAME --folder PATH`", path, environment.word())
	}
	return found, err
}

// first returns a data source of the same kind and environment as wanted that matches, or else wanted.
// One that is open to project comes before the others.
func (r *Registry) first(wanted Login, project string, matches func(Source) bool) (found Login, err error) {
	found = wanted
	err = r.store.View(func(now store.Reader) error {
		all, err := readAll(now)
		all = slices.DeleteFunc(all, func(stored record) bool {
			return stored.Kind != wanted.Kind || stored.Environment != wanted.Environment || !matches(stored.Source)
		})
		if err == nil && len(all) > 0 {
			found, err = r.unseal(all[max(0, slices.IndexFunc(all, func(stored record) bool { return stored.isOpenTo(project) }))])
		}
		return err
	})
	return found, err
}
