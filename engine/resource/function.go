package resource

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/internal/suggest"
)

const maxNoteBytes = 64 << 10

// The patterns leave lengths to these, since a counted repeat of all letters compiles to megabytes.
const (
	maxNameLetters  = 128
	maxClassLetters = 1000
)

var (
	validFunction = regexp.MustCompile(`^[\pL\pN_]+$`)
	validClass    = regexp.MustCompile(`^[\pL\pN_$.-]+$`)
)

// Function is a Java or Python function to create.
type Function struct {
	// Name is project.function, or a bare name in the default project.
	Name      string
	Class     string
	Resources []string
	Notes     *Notes
	Replace   bool
}

// Notes are what is said of a function. Those that are nil stay as they are.
type Notes struct {
	Owner, Description, Syntax, Parameters *string
}

// SaveFunction creates or replaces a function. Its class is not looked for until it is called.
func (l *Library) SaveFunction(ctx context.Context, tx *store.Tx, d Function) (*catalog.Function, error) {
	full := catalog.FullName("", d.Name)
	project, bare := catalog.SplitName(full)
	audit.About(ctx, project, full)
	switch err := cmp.Or(checkProject(ctx, tx, project), access.Check(ctx, access.RunCode, project)); {
	case err != nil:
		return nil, err
	case !validFunction.MatchString(bare) || utf8.RuneCountInString(bare) > maxNameLetters:
		return nil, refusal("%.200q cannot be the name of a function", bare).Suggest("use letters, digits and underscores")
	case !validClass.MatchString(d.Class) || utf8.RuneCountInString(d.Class) > maxClassLetters:
		return nil, refusal("%.200q is not the name of a class", d.Class).Suggest("write package.Class for Java, or module.Class for Python")
	}
	language, err := d.language(ctx, tx, project)
	if err != nil {
		return nil, err
	}
	f, err := catalog.GetFunction(tx, full)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		f = &catalog.Function{Name: full, Owner: access.From(ctx).Name, Created: tx.Time()}
	case err != nil:
		return nil, err
	case !d.Replace:
		return nil, refusal("function %s already exists", full).Suggest("use CREATE OR REPLACE")
	}
	f.Language, f.Class, f.Resources, f.Modified = language, d.Class, d.Resources, tx.Time()
	f.Definition = "CREATE FUNCTION `" + bare + "` AS '" + d.Class + "' USING '" + strings.Join(d.Resources, ",") + "'"
	if err := d.Notes.apply(f); err != nil {
		return nil, err
	}
	return f, l.catalog.PutFunction(tx, f)
}

// language is Python if a resource is the class's module, and otherwise Java if one is a jar.
func (d Function) language(ctx context.Context, now store.Reader, project string) (catalog.Language, error) {
	kinds, inModule := map[catalog.ResourceKind]bool{}, false
	for _, name := range d.Resources {
		r, err := Find(ctx, now, project, name)
		if err != nil {
			return "", err
		}
		kinds[r.Kind] = true
		inModule = inModule || r.Kind == catalog.PyResource && strings.HasPrefix(d.Class, strings.TrimSuffix(r.Name, "py"))
	}
	switch {
	case kinds[catalog.JarResource] && !inModule:
		return catalog.Java, nil
	case kinds[catalog.PyResource] || kinds[catalog.ArchiveResource]:
		return catalog.Python, nil
	}
	return "", refusal("function %s needs the resource that holds its code", d.Name).Suggest("name in USING what ADD JAR or ADD PY has added")
}

func (n *Notes) apply(f *catalog.Function) error {
	if n == nil {
		return nil
	}
	for field, note := range map[*string]*string{&f.Owner: n.Owner, &f.Description: n.Description, &f.Syntax: n.Syntax, &f.Parameters: n.Parameters} {
		if *field = *cmp.Or(note, field); len(*field) > maxNoteBytes {
			return refusal("a note on a function may have at most %d KiB", maxNoteBytes>>10)
		}
	}
	return nil
}

// AnnotateFunction changes the notes of a function in any language.
func (l *Library) AnnotateFunction(ctx context.Context, tx *store.Tx, name string, notes *Notes) (*catalog.Function, error) {
	f, err := writableFunction(ctx, tx, name)
	if err == nil {
		err = notes.apply(f)
	}
	if err != nil {
		return nil, err
	}
	return f, l.catalog.PutFunction(tx, f)
}

// DropFunction removes a function in any language.
func (l *Library) DropFunction(ctx context.Context, tx *store.Tx, name string) error {
	f, err := writableFunction(ctx, tx, name)
	if err != nil {
		return err
	}
	return l.catalog.DropFunction(tx, f.Name)
}

func writableFunction(ctx context.Context, now store.Reader, name string) (*catalog.Function, error) {
	f, err := FindFunction(ctx, now, name)
	if err != nil {
		return nil, err
	}
	audit.About(ctx, f.Project(), f.Name)
	return f, access.Check(ctx, access.Write, f.Project())
}

// FindFunction returns the function with a full name, or a bare one in the default project, or an error that suggests another.
func FindFunction(ctx context.Context, now store.Reader, name string) (*catalog.Function, error) {
	name = catalog.FullName("", name)
	project, _ := catalog.SplitName(name)
	if err := access.Check(ctx, access.ReadMetadata, project); err != nil {
		return nil, err
	}
	f, err := catalog.GetFunction(now, name)
	if !errors.Is(err, catalog.ErrNotFound) {
		return f, err
	}
	others, err := catalog.Functions(now, project)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(others))
	for i, other := range others {
		names[i] = other.Name
	}
	return nil, refusal("function %s does not exist", name).Suggest(suggest.DidYouMean(name, slices.Values(names)))
}
