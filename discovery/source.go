package discovery

import (
	"errors"
	"slices"

	"headwater/annotations"
	"headwater/catalog"
	"headwater/catalog/search"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
)

// source makes search documents of the tables that exist, and of all functions.
type source struct {
	store   *store.Store
	history *tasks_history.History
}

func (s source) Documents(visit func(*search.Document) error) error {
	return s.store.View(func(r store.Reader) error {
		functions, err := allFunctions(r)
		if err != nil {
			return err
		}
		for _, f := range functions {
			if err := visit(f.document()); err != nil {
				return err
			}
		}
		return catalog.Tables(r, "", "", func(t *catalog.Table) error {
			d, err := tableDocument(r, t)
			if d == nil {
				return err
			}
			return visit(d)
		})
	})
}

func (s source) Document(key search.Key) (d *search.Document, err error) {
	snapshot := s.store.Snapshot()
	defer snapshot.Close()
	if key.Kind == search.Function {
		f, err := getFunction(snapshot, key.Name)
		if f == nil {
			return nil, err
		}
		return f.document(), nil
	}
	t, err := catalog.Get(snapshot, key.Name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return tableDocument(snapshot, t)
}

func (s source) Reads(table string) int { return s.history.Usage(table).Reads }

func (s source) MostRead(n int) []string {
	var names []string
	for _, usage := range s.history.MostRead(n, access.Sight{}) {
		names = append(names, usage.Table)
	}
	return names
}

// tableDocument returns nil for a dropped table.
func tableDocument(r store.Reader, t *catalog.Table) (*search.Document, error) {
	if t.Dropped() {
		return nil, nil
	}
	sheet, err := annotations.Read(r, t.Name)
	if err != nil {
		return nil, err
	}
	own := sheet.Column("")
	d := &search.Document{
		Key:     search.Key{Kind: search.Table, Name: t.Name},
		Project: t.Project(),
		Owners:  append([]string{t.Owner}, own.Owners...),
		Notes:   notes(t.Comment, own),
	}
	add := func(name, comment string) {
		a := sheet.Column(name)
		d.Owners = append(d.Owners, a.Owners...)
		d.Columns = append(d.Columns, search.Column{Name: name, Notes: notes(comment, a)})
	}
	for _, column := range t.AllColumns() {
		add(column.Name, column.Comment)
	}
	if len(d.Columns) == 0 {
		// Without a schema, the annotated columns are all that is known.
		for _, a := range sheet.Columns() {
			add(a.Column, "")
		}
	}
	return d, nil
}

func notes(comment string, a annotations.Annotation) []string {
	return slices.Concat([]string{comment, a.Description}, a.Tags, a.Terms)
}
