package catalog

import (
	"errors"
	"strings"

	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/plan"
	"headwater/sql/types"
)

// Schemas is the plan.Catalog for analysis. It has every table whose columns are known, observed
// and dropped ones too, since history reads those. What is hidden from the caller counts as unknown.
type Schemas struct{ Reader store.Reader }

// Table implements plan.Catalog. The Handle of the result is the *Table.
func (s Schemas) Table(name plan.Name) (*plan.Table, error) {
	if view := SystemView(name.String()); view != nil {
		return view.ForPlanning(), nil
	}
	t, err := find(s.Reader, name.String())
	if errors.Is(err, access.ErrDenied) {
		return nil, nil
	}
	if t == nil || len(t.Columns) == 0 && t.ViewText == "" {
		return nil, err
	}
	return t.ForPlanning(), nil
}

// Function implements plan.Catalog.
func (s Schemas) Function(name plan.Name) (string, error) {
	f, err := GetFunction(s.Reader, name.String())
	if errors.Is(err, ErrNotFound) || errors.Is(err, access.ErrDenied) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return f.Definition, nil
}

// TableNames implements plan.Catalog. It reads keys alone, so dropped tables are among the names.
func (s Schemas) TableNames(project string) ([]string, error) {
	if project == InformationSchema {
		return SystemViewNames(), nil
	}
	var names []string
	prefix := tablePrefix + project + "."
	err := s.Reader.Scan(store.Range{Prefix: []byte(prefix), KeysOnly: true}, func(key, _ []byte) error {
		names = append(names, string(key[len(prefix):]))
		return nil
	})
	return names, err
}

// ForPlanning returns t as the planner sees it, with t as its Handle. A type that is not
// MaxCompute's becomes types.Unknown.
func (t *Table) ForPlanning() *plan.Table {
	project, name := SplitName(t.Name)
	planned := &plan.Table{
		Name:            plan.Name{Project: project, Object: name},
		PartitionLevels: len(t.PartitionKeys),
		View:            t.ViewText,
		Handle:          t,
	}
	for _, c := range t.AllColumns() {
		typ, err := types.Parse(c.Type)
		if err != nil {
			typ = types.Unknown
		}
		planned.Columns = append(planned.Columns,
			plan.TableColumn{Name: strings.ToLower(c.Name), Type: typ, NotNull: c.NotNull, Default: c.Default})
	}
	return planned
}
