package discovery

import (
	"errors"
	"slices"

	"headwater/catalog"
	"headwater/catalog/search"
	"headwater/internal/store"
	"headwater/sql/builtin"
)

// Function is a built-in function, or one that a user defined.
type Function struct {
	// Name is bare for a built-in, and project.function otherwise.
	Name    string
	BuiltIn bool
	// Definition is the CREATE statement of one that is not built in.
	Signatures              []string
	Description, Definition *string
	owner                   string
}

func allFunctions(r store.Reader) ([]*Function, error) {
	var functions []*Function
	for _, name := range slices.Sorted(builtin.Names()) {
		if f := builtIn(name); f != nil {
			functions = append(functions, f)
		}
	}
	defined, err := catalog.Functions(r, "")
	for _, f := range defined {
		functions = append(functions, userDefined(f))
	}
	return functions, err
}

// getFunction returns nil for an unknown name.
func getFunction(r store.Reader, name string) (*Function, error) {
	if f := builtIn(name); f != nil {
		return f, nil
	}
	f, err := catalog.GetFunction(r, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return userDefined(f), nil
}

func builtIn(name string) *Function {
	f := builtin.Lookup(name)
	if f == nil || len(f.Signatures()) == 0 {
		return nil
	}
	return &Function{Name: name, BuiltIn: true, Signatures: f.Signatures(), Description: new(f.Doc())}
}

func userDefined(f *catalog.Function) *Function {
	defined := &Function{Name: f.Name, Definition: &f.Definition, owner: f.Owner}
	if f.Description != "" {
		defined.Description = &f.Description
	}
	if f.Syntax != "" {
		defined.Signatures = []string{f.Syntax}
	}
	return defined
}

func (f *Function) document() *search.Document {
	project, _ := catalog.SplitName(f.Name)
	if f.BuiltIn {
		project = search.BuiltIn
	}
	d := &search.Document{Key: search.Key{Kind: search.Function, Name: f.Name}, Project: project, Owners: []string{f.owner}}
	for _, note := range []*string{f.Description, f.Definition} {
		if note != nil {
			d.Notes = append(d.Notes, *note)
		}
	}
	return d
}
