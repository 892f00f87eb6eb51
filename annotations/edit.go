package annotations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/internal/suggest"
)

const (
	maxNameLength        = 128
	maxDescriptionLength = 10_000
	maxListLength        = 100
)

// Edit changes one annotation. Adding what is there, or removing what is not, does nothing.
type Edit struct {
	Table string
	// Column is empty for the table itself. Any name will do in a table whose columns are unknown.
	Column string
	// Description replaces the present one, unless it is nil.
	Description             *string
	AddOwners, RemoveOwners []string
	AddTags, RemoveTags     []string
	// AddTerms must be in the glossary.
	AddTerms, RemoveTerms []string
	StopTags, ResumeTags  []string
}

// Annotate applies all of an edit or none of it, and returns the table.
func (b *Book) Annotate(ctx context.Context, edit Edit) (t *catalog.Table, err error) {
	name := catalog.FullName("", strings.TrimSpace(edit.Table))
	project, _ := catalog.SplitName(name)
	if err := errors.Join(access.Check(ctx, access.Write, project), edit.validate()); err != nil {
		return nil, err
	}
	column := fold(edit.Column)
	err = b.store.Commit(ctx, func(tx *store.Tx) error {
		if t, err = catalog.Get(tx, name); err != nil {
			return err
		}
		return b.change(tx, name, func(sheet Sheet) error {
			a := sheet[column]
			// What was said of a column that has since been dropped can still be taken back.
			if column != "" && a.IsEmpty() {
				if err := checkColumn(t, column); err != nil {
					return err
				}
			}
			a.Column, a.Editor, a.EditTime = column, new(access.From(ctx).Name), new(tx.Time())
			err := edit.apply(tx, &a)
			sheet[column] = a
			return err
		})
	})
	if errors.Is(err, catalog.ErrNotFound) {
		// Suggestions scan the catalog, which should not hold up other commits.
		return nil, b.store.View(func(r store.Reader) error { return catalog.NotFound(catalog.SeenBy(ctx, r), name) })
	}
	return t, err
}

func (e Edit) validate() error {
	for _, name := range slices.Concat(e.AddOwners, e.AddTags, e.AddTerms, e.StopTags) {
		if err := checkName(name); err != nil {
			return err
		}
	}
	if e.Column != "" {
		if err := checkName(e.Column); err != nil {
			return err
		}
	} else if len(e.StopTags) > 0 {
		return errors.New("tags follow columns, so only a column can stop one")
	}
	if e.Description != nil {
		return checkDescription(*e.Description)
	}
	return nil
}

func (e Edit) apply(tx *store.Tx, a *Annotation) error {
	tags, tagErr := Tag.spell(tx, e.AddTags)
	stopped, stopErr := Tag.spell(tx, e.StopTags)
	terms, termErr := Term.spell(tx, e.AddTerms)
	if err := errors.Join(tagErr, stopErr, termErr); err != nil {
		return err
	}
	if e.Description != nil {
		a.Description = strings.TrimSpace(*e.Description)
	}
	a.Owners = revise(a.Owners, e.AddOwners, e.RemoveOwners)
	a.Tags = revise(a.Tags, tags, e.RemoveTags)
	a.Terms = revise(a.Terms, terms, e.RemoveTerms)
	a.StoppedTags = revise(a.StoppedTags, stopped, e.ResumeTags)
	if max(len(a.Owners), len(a.Tags), len(a.Terms), len(a.StoppedTags)) > maxListLength {
		return errLongList
	}
	return nil
}

var errLongList = fmt.Errorf("a table or column has at most %d owners, and as many tags and terms", maxListLength)

// revise removes and then adds names, whatever their letter case.
func revise(names, add, remove []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return has(remove, name) })
	for _, name := range add {
		if len(names) <= maxListLength && !has(names, name) {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

func has(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return fold(other) == fold(name) })
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func checkColumn(t *catalog.Table, column string) error {
	var names []string
	for _, c := range t.AllColumns() {
		names = append(names, strings.ToLower(c.Name))
	}
	if len(names) == 0 || slices.Contains(names, column) {
		return nil
	}
	return fmt.Errorf("table %s has no column %q%s", t.Name, column, didYouMean(column, names))
}

func didYouMean(name string, names []string) string {
	near := suggest.Near(name, slices.Values(names))
	if len(near) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(near, " or ") + "?"
}

func checkName(name string) error {
	switch length := utf8.RuneCountInString(strings.TrimSpace(name)); {
	case length == 0:
		return errors.New("a name cannot be empty")
	case length > maxNameLength:
		return fmt.Errorf("a name has at most %d characters, and this one has %d", maxNameLength, length)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q holds a control character", name)
	}
	return nil
}

func checkDescription(text string) error {
	if length := utf8.RuneCountInString(text); length > maxDescriptionLength {
		return fmt.Errorf("a description has at most %d characters, and this one has %d", maxDescriptionLength, length)
	}
	return nil
}
