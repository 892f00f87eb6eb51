// Package discovery searches the catalog. It feeds the search index with tables, their annotations and
// functions, keeps it following their changes, and turns its hits back into what they stand for.
package discovery

import (
	"context"
	"errors"
	"slices"
	"time"

	"headwater/annotations"
	"headwater/catalog"
	"headwater/catalog/search"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
)

// Finder answers searches.
type Finder struct {
	store *store.Store
	book  *annotations.Book
	index *search.Index
}

// Open returns a Finder that keeps its index in dir. It reads nothing until the first search.
func Open(dir string, st *store.Store, cat *catalog.Catalog, book *annotations.Book, history *tasks_history.History) *Finder {
	index := search.New(dir, source{st, history})
	cat.Watch(func(change catalog.Change) {
		if change.Function != "" {
			index.Changed(search.Key{Kind: search.Function, Name: change.Function})
		} else {
			index.Changed(search.Key{Kind: search.Table, Name: change.Table})
		}
	})
	book.Watch(func(table string) { index.Changed(search.Key{Kind: search.Table, Name: table}) })
	return &Finder{store: st, book: book, index: index}
}

// Close stops indexing. Call it before closing the store.
func (f *Finder) Close() error { return f.index.Close() }

// Filter selects the tables that match every field that is set.
type Filter struct {
	Project, Owner string
	// Tag and Term may be on the table or on a column. A tag may be inherited.
	Tag, Term string
}

// Request is one search.
type Request struct {
	Text  string
	Limit int
	// Patience bounds the wait for the index to catch up. After it, the answer may lack recent changes.
	// With nil, the search waits for as long as it takes.
	Patience *time.Duration
}

// Hit is a table that a search found.
type Hit struct {
	Table *catalog.Table
	Match search.Match
	// Columns are those whose name, comment or annotation holds all the words.
	Columns []string
}

// Search returns the tables that match, best first.
func (f *Finder) Search(ctx context.Context, request Request, filter Filter) ([]*Hit, error) {
	if _, err := access.CheckListing(ctx, filter.Project); err != nil {
		return nil, err
	}
	q := search.Query{Kind: search.Table, Project: filter.Project, Owner: filter.Owner}
	for kind, label := range map[annotations.LabelKind]string{annotations.Tag: filter.Tag, annotations.Term: filter.Term} {
		if label == "" {
			continue
		}
		tables, err := f.book.Carriers(ctx, kind, label)
		if err != nil {
			return nil, err
		}
		if q.Among != nil {
			tables = slices.DeleteFunc(tables, func(table string) bool {
				_, found := slices.BinarySearch(q.Among, table)
				return !found
			})
		}
		q.Among = append([]string{}, tables...)
	}
	return resolve(ctx, f, request, q, func(r store.Reader, hit search.Hit) (*Hit, error) {
		t, err := catalog.Get(r, hit.Name)
		if errors.Is(err, catalog.ErrNotFound) {
			return nil, nil
		}
		return &Hit{Table: t, Match: hit.Match, Columns: hit.Columns}, err
	})
}

// SearchFunctions returns the functions that match, best first.
func (f *Finder) SearchFunctions(ctx context.Context, request Request) ([]*Function, error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	return resolve(ctx, f, request, search.Query{Kind: search.Function}, func(r store.Reader, hit search.Hit) (*Function, error) {
		return getFunction(r, hit.Name)
	})
}

// resolve searches, and leaves out the hits for which get finds nothing any more.
func resolve[T any](ctx context.Context, f *Finder, request Request, q search.Query, get func(store.Reader, search.Hit) (*T, error)) ([]*T, error) {
	if _, err := f.catchUp(ctx, request.Patience); err != nil {
		return nil, err
	}
	q.Text, q.Limit = request.Text, request.Limit
	if sight := access.SightOf(ctx); sight.Limited() {
		q.Within = append([]string{catalog.InformationSchema}, sight.Projects()...)
	}
	hits, err := f.index.Search(ctx, q)
	if err != nil {
		return nil, err
	}
	snapshot := f.store.Snapshot()
	defer snapshot.Close()
	var found []*T
	for _, hit := range hits {
		value, err := get(snapshot, hit)
		if err != nil {
			return nil, err
		}
		if value != nil {
			found = append(found, value)
		}
	}
	return found, nil
}

var errImpatient = errors.New("the index is still catching up")

func (f *Finder) catchUp(ctx context.Context, patience *time.Duration) (current bool, err error) {
	if patience != nil {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, *patience, errImpatient)
		defer stop()
	}
	if err = f.index.Wait(ctx); errors.Is(err, errImpatient) {
		return false, nil
	}
	return true, err
}

// Status is how far the index has come.
type Status struct {
	// Current says that every change so far can be found.
	Current       bool
	DocumentCount int
}

// Status has the index catch up, and reports on it when it has, or when patience runs out.
func (f *Finder) Status(ctx context.Context, patience *time.Duration) (*Status, error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	current, err := f.catchUp(ctx, patience)
	if err != nil {
		return nil, err
	}
	count, err := f.index.Size()
	return &Status{Current: current, DocumentCount: count}, err
}

// Rebuild discards the index and makes it afresh from the store.
func (f *Finder) Rebuild(ctx context.Context) (*Status, error) {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return nil, err
	}
	count, err := f.index.Rebuild(ctx)
	return &Status{Current: true, DocumentCount: count}, err
}

// Reconcile compares the whole index with the store, and mends it. It returns how many documents
// there are, and how many differed. Those that change meanwhile are among the latter.
func (f *Finder) Reconcile(ctx context.Context) (documents, mended int, err error) {
	if mended, err = f.index.Reconcile(ctx); err == nil {
		documents, err = f.index.Size()
	}
	return documents, mended, err
}
