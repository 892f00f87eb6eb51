package catalog

import (
	"context"
	"fmt"
	"strings"

	"headwater/internal/access"
	"headwater/internal/store"
)

// errHidden is the same whether or not the thing exists.
func errHidden(project string) error {
	return fmt.Errorf("%w: project %.128s needs the role viewer", access.ErrDenied, project)
}

// SeenBy returns r with only the projects, tables, functions and resources that the caller may see.
// Lists and suggestions leave the rest out, and asking for one by name is access.ErrDenied.
// What lies outside the warehouse is in no project: it is left out of lists, and found by name.
func SeenBy(ctx context.Context, r store.Reader) store.Reader { return Within(access.SightOf(ctx), r) }

// Within is SeenBy for a Sight.
func Within(sight access.Sight, r store.Reader) store.Reader {
	if sight.Limited() {
		return partialView{r, sight}
	}
	return r
}

type partialView struct {
	store.Reader
	sight access.Sight
}

// projectOfKey returns the project that a record belongs to, if it is of a kind that does.
func projectOfKey(key []byte) (project string, belongs bool) {
	switch prefix, name := string(key[:min(len(key), len(tablePrefix))]), string(key[min(len(key), len(tablePrefix)):]); prefix {
	case projectPrefix:
		return name, true
	case tablePrefix, functionPrefix:
		project, _ = SplitName(name)
		return project, true
	case resourcePrefix:
		project, _, _ = strings.Cut(name, "/")
		return project, true
	}
	return "", false
}

func (v partialView) Get(key []byte) ([]byte, error) {
	if project, _ := projectOfKey(key); project != "" && !v.sight.Sees(project) {
		return nil, errHidden(project)
	}
	return v.Reader.Get(key)
}

func (v partialView) Scan(keys store.Range, visit func(key, value []byte) error) error {
	return v.Reader.Scan(keys, func(key, value []byte) error {
		if project, belongs := projectOfKey(key); belongs && !v.sight.Sees(project) {
			return nil
		}
		return visit(key, value)
	})
}
