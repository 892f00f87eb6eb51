package annotations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
)

// LabelKind tells tags from glossary terms.
type LabelKind string

// A Tag comes into being when it is first used. A Term must be defined first.
const (
	Tag  LabelKind = "tag"
	Term LabelKind = "term"
)

// Label is a tag or a glossary term. Its name keeps its first spelling, and matches in any letter case.
type Label struct {
	Kind        LabelKind `json:"kind"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	// Propagates has a tag on a column follow column lineage downstream.
	Propagates bool `json:"propagates,omitempty"`
	// TableCount is the number of table names that carry the label, on themselves or on a column.
	TableCount int `json:"-"`
}

func (k LabelKind) key(name string) string { return labelPrefix + string(k) + "/" + fold(name) }

func (k LabelKind) usePrefix(name string) string {
	return usePrefix + string(k) + "/" + fold(name) + "\x00"
}

// spell returns names as they are defined, and defines the tags among them that are new.
func (k LabelKind) spell(tx *store.Tx, names []string) ([]string, error) {
	if len(names) > maxListLength {
		return nil, errLongList
	}
	spelt := make([]string, len(names))
	for i, name := range names {
		label := Label{Kind: k, Name: strings.TrimSpace(name)}
		found, err := load(tx, k.key(name), &label)
		switch {
		case found || err != nil:
		case k == Tag:
			err = save(tx, k.key(name), label)
		default:
			err = k.unknown(tx, name)
		}
		if err != nil {
			return nil, err
		}
		spelt[i] = label.Name
	}
	return spelt, nil
}

func (k LabelKind) unknown(r store.Reader, name string) error {
	labels, err := k.all(r)
	if err != nil {
		return err
	}
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = label.Name
	}
	return fmt.Errorf("the %s %q is not defined%s", k, name, didYouMean(name, names))
}

func (k LabelKind) all(r store.Reader) ([]*Label, error) {
	var labels []*Label
	err := r.Scan(store.Range{Prefix: []byte(k.key(""))}, func(key, value []byte) error {
		labels = append(labels, &Label{})
		return decode(string(key), value, labels[len(labels)-1])
	})
	return labels, err
}

// users returns the tables that carry a label themselves or on a column, dropped ones included.
func (k LabelKind) users(r store.Reader, name string) ([]string, error) {
	var tables []string
	prefix := k.usePrefix(name)
	err := r.Scan(store.Range{Prefix: []byte(prefix), KeysOnly: true}, func(key, _ []byte) error {
		tables = append(tables, string(key[len(prefix):]))
		return nil
	})
	return tables, err
}

// Labels returns all tags or all terms, by name.
func (b *Book) Labels(ctx context.Context, kind LabelKind) ([]*Label, error) {
	if err := access.CheckAny(ctx, access.ReadMetadata); err != nil {
		return nil, err
	}
	snapshot := b.store.Snapshot()
	defer snapshot.Close()
	labels, err := kind.all(snapshot)
	for _, label := range labels {
		users, usersErr := kind.users(snapshot, label.Name)
		label.TableCount, err = len(seen(ctx, users)), errors.Join(err, usersErr)
	}
	return labels, err
}

// seen leaves out the tables that the caller may not see.
func seen(ctx context.Context, tables []string) []string {
	sight := access.SightOf(ctx)
	return slices.DeleteFunc(tables, func(table string) bool { return !sight.Sees(tasks_history.ProjectOf(table)) })
}

// Define adds a label, or changes those of its fields that are not nil.
func (b *Book) Define(ctx context.Context, kind LabelKind, name string, description *string, propagates *bool) (*Label, error) {
	err := errors.Join(access.CheckAny(ctx, access.Write), checkName(name))
	if description != nil {
		err = errors.Join(err, checkDescription(*description))
	}
	if err != nil {
		return nil, err
	}
	label := &Label{Kind: kind, Name: strings.TrimSpace(name)}
	return label, b.store.Commit(ctx, func(tx *store.Tx) error {
		// Anyone who writes may add to the vocabulary, but a change shows in every project.
		if found, err := load(tx, kind.key(name), label); err != nil {
			return err
		} else if err := access.Check(ctx, access.Write, ""); found && err != nil {
			return err
		}
		if description != nil {
			label.Description = strings.TrimSpace(*description)
		}
		if propagates != nil {
			label.Propagates = *propagates
		}
		users, err := kind.users(tx, name)
		label.TableCount = len(users)
		return errors.Join(err, save(tx, kind.key(name), label))
	})
}

// Delete removes a label from the vocabulary and from everything that carries it, and returns it as it was.
func (b *Book) Delete(ctx context.Context, kind LabelKind, name string) (*Label, error) {
	if err := access.Check(ctx, access.Write, ""); err != nil {
		return nil, err
	}
	label, gone := &Label{}, []string{name}
	strip := func(sheet Sheet) error {
		for column, a := range sheet {
			if kind == Tag {
				a.Tags = revise(a.Tags, nil, gone)
			} else {
				a.Terms = revise(a.Terms, nil, gone)
			}
			sheet[column] = a
		}
		return nil
	}
	return label, b.store.Commit(ctx, func(tx *store.Tx) error {
		if found, err := load(tx, kind.key(name), label); !found {
			return errors.Join(err, kind.unknown(tx, name))
		}
		users, err := kind.users(tx, name)
		if err != nil {
			return err
		}
		for _, table := range users {
			if err := b.change(tx, table, strip); err != nil {
				return err
			}
		}
		label.TableCount = len(users)
		return tx.Delete([]byte(kind.key(name)))
	})
}
