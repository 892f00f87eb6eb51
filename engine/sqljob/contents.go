package sqljob

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
)

// contents is the catalog as running SQL sees it: only what exists in this warehouse.
type contents struct {
	store.Reader
	// staged, if set, is one more table, which holds the rows of a file that is being loaded.
	staged *plan.Table
	// absent holds the tables that were asked for, and that are dropped or only observed.
	absent []*catalog.Table
	// code is nil for a statement that cannot run users' code.
	code *userCode
	// denied is the first refusal for lack of a right, which the planner would report as a fault of the catalog.
	denied error
}

func (c *contents) note(err error) error {
	if errors.Is(err, access.ErrDenied) {
		c.denied = cmp.Or(c.denied, err)
	}
	return err
}

// prepare plans a statement, and says why a table that the catalog shows cannot be read.
func prepare(session *plan.Session, c *contents, statement *syntax.Statement) (*plan.Plan, error) {
	p, err := session.Prepare(c, statement)
	if err != nil && c.denied != nil {
		return p, locate(c.denied, diag.From(err).Pos)
	}
	if problem, ok := errors.AsType[*diag.Diagnostic](err); ok && problem.Code == diag.TableNotFound {
		for _, t := range c.absent {
			if strings.Contains(problem.Message+" ", t.Name+" ") {
				problem.Suggestion = whyAbsent(t)
			}
		}
	}
	return p, err
}

func whyAbsent(t *catalog.Table) string {
	switch {
	case t.RenamedTo != "":
		return "it was renamed to " + t.RenamedTo
	case t.Dropped():
		return "it was dropped"
	}
	return "it is known only from history, and has no rows here"
}

// findLocal returns the table or view with a full name if it exists here, or else nil.
func findLocal(r store.Reader, name string) (*catalog.Table, error) {
	t, err := catalog.Get(r, name)
	if errors.Is(err, catalog.ErrNotFound) || err == nil && !t.Local() {
		return nil, nil
	}
	return t, err
}

// requireLocal is findLocal with an error in the place of nil.
func requireLocal(r store.Reader, name string) (*catalog.Table, error) {
	t, err := catalog.Get(r, name)
	switch {
	case catalog.SystemView(name) != nil:
		return nil, diag.Errorf(diag.Semantic, diag.Pos{}, "%s is read-only", name)
	case errors.Is(err, catalog.ErrNotFound):
		return nil, catalog.NotFound(r, name)
	case err == nil && !t.Local():
		return nil, diag.Errorf(diag.TableNotFound, diag.Pos{}, "table %s cannot be resolved", name).Suggest(whyAbsent(t))
	}
	return t, err
}

// reread returns a table that was read earlier as tx has it. Its columns must still be the same.
func reread(tx *store.Tx, earlier *catalog.Table) (*catalog.Table, error) {
	t, err := findLocal(tx, earlier.Name)
	switch {
	case err != nil:
		return nil, err
	case t == nil || t.Storage != earlier.Storage:
		return nil, diag.Errorf(diag.TableNotFound, diag.Pos{}, "table %s was dropped or renamed while the statement ran", earlier.Name)
	case !sameColumns(t, earlier):
		return nil, fmt.Errorf("the columns of %s are out of date, as %w", t.Name, errChanged)
	}
	return t, nil
}

func sameColumns(a, b *catalog.Table) bool {
	if len(a.Columns) != len(b.Columns) {
		return false
	}
	for i, column := range a.Columns {
		if column.ID != b.Columns[i].ID || column.Type != b.Columns[i].Type {
			return false
		}
	}
	return true
}

func (c *contents) Table(name plan.Name) (*plan.Table, error) {
	if c.staged != nil && name == c.staged.Name {
		return c.staged, nil
	}
	if view := catalog.SystemView(name.String()); view != nil {
		return view.ForPlanning(), nil
	}
	t, err := catalog.Get(c, name.String())
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, c.note(err)
	case !t.Local():
		c.absent = append(c.absent, t)
		return nil, nil
	}
	return t.ForPlanning(), nil
}

func (c *contents) Function(name plan.Name) (string, error) {
	f, err := catalog.GetFunction(c, name.String())
	if errors.Is(err, catalog.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", c.note(err)
	}
	if c.code != nil {
		c.code.noteFunction(f.Name)
	}
	return f.Definition, nil
}

func (c *contents) TableNames(project string) (names []string, err error) {
	if project == catalog.InformationSchema {
		return catalog.SystemViewNames(), nil
	}
	err = localTables(c, project, func(name string, _ *catalog.Table) error {
		names = append(names, name)
		return nil
	})
	return names, err
}

// localTables visits the tables and views that a project has here, with their bare names.
func localTables(r store.Reader, project string, visit func(name string, t *catalog.Table) error) error {
	return catalog.Tables(r, project+".", "", func(t *catalog.Table) error {
		if !t.Local() {
			return nil
		}
		return visit(t.Name[len(project)+1:], t)
	})
}

func (c *contents) MaxPartition(table *plan.Table) (value string, found bool, err error) {
	t := table.Handle.(*catalog.Table)
	if !t.Partitioned() {
		return "", false, nil
	}
	err = catalog.Partitions(c, t, catalog.PartitionRange{Reverse: true}, func(p *catalog.Partition) error {
		if p.Rows() == 0 {
			return nil
		}
		value, found = p.Values[0], true
		return store.Stop
	})
	return value, found, err
}

func (c *contents) PartitionExists(table *plan.Table, values []string) (bool, error) {
	for _, value := range values {
		if plan.CheckPartitionValue(value) != nil {
			return false, nil //nolint:nilerr // no partition can have such a value
		}
	}
	_, err := catalog.GetPartition(c, table.Handle.(*catalog.Table), values)
	if errors.Is(err, catalog.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
