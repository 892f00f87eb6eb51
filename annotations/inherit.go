package annotations

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/tasks_history"
)

// InheritedTag is a tag that reaches Column from upstream. Inheritance is worked out when asked for,
// from all the lineage there is, so it is never stale.
type InheritedTag struct {
	Column, Tag string
	// OriginTable and OriginColumn are the nearest column that was given the tag. Both are empty if the caller may not see it.
	OriginTable, OriginColumn string
	// Via holds the columns between, from upstream to downstream.
	Via []string
}

type column = tasks_history.Column

// Inherited returns the tags that reach a table's columns, by column and tag. A tag that a column
// was given itself is left out.
func (b *Book) Inherited(ctx context.Context, table string) ([]*InheritedTag, error) {
	snapshot := b.store.Snapshot()
	defer snapshot.Close()
	tags, err := Tag.all(snapshot)
	tags = slices.DeleteFunc(tags, func(tag *Label) bool { return !tag.Propagates })
	if len(tags) == 0 || err != nil {
		return nil, err
	}
	f := newFlows(snapshot)
	if err := f.walk(ctx, b.lineage, column{Table: table}, lineage.Upstream); err != nil {
		return nil, err
	}
	var inherited []*InheritedTag
	sight := access.SightOf(ctx)
	for _, tag := range tags {
		origins, err := f.origins(tag.Name, slices.Sorted(maps.Keys(f.tables)))
		if err != nil {
			return nil, err
		}
		previous, err := f.spread(tag.Name, origins)
		if err != nil {
			return nil, err
		}
		for c, from := range previous {
			if c.Table != table || c == from {
				continue
			}
			var via []string
			for ; previous[from] != from; from = previous[from] {
				if sight.Sees(tasks_history.ProjectOf(from.Table)) {
					via = append(via, from.String())
				}
			}
			// The tag itself shows all the same, since a column is no less sensitive for where it came from.
			if !sight.Sees(tasks_history.ProjectOf(from.Table)) {
				from = column{}
			}
			slices.Reverse(via)
			inherited = append(inherited, &InheritedTag{c.Name, tag.Name, from.Table, from.Name, via})
		}
	}
	slices.SortFunc(inherited, func(a, b *InheritedTag) int {
		return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Tag, b.Tag))
	})
	return inherited, nil
}

// Carriers returns, sorted, the tables that have a label on themselves or on a column, given or inherited.
func (b *Book) Carriers(ctx context.Context, kind LabelKind, name string) ([]string, error) {
	snapshot := b.store.Snapshot()
	defer snapshot.Close()
	var label Label
	if _, err := load(snapshot, kind.key(name), &label); err != nil {
		return nil, err
	}
	tables, err := kind.users(snapshot, name)
	if err != nil || !label.Propagates {
		return tables, err
	}
	f := newFlows(snapshot)
	origins, err := f.origins(name, tables)
	if err != nil {
		return nil, err
	}
	for _, origin := range origins {
		if err := f.walk(ctx, b.lineage, origin, lineage.Downstream); err != nil {
			return nil, err
		}
	}
	reached, err := f.spread(name, origins)
	for c := range reached {
		tables = append(tables, c.Table)
	}
	slices.Sort(tables)
	return slices.Compact(tables), err
}

// flows is a part of column lineage, with the annotations of its tables. Column names are lower-case.
type flows struct {
	reader  store.Reader
	targets map[column][]column
	tables  map[string]bool
	sheets  map[string]Sheet
}

func newFlows(r store.Reader) *flows {
	return &flows{reader: r, targets: map[column][]column{}, tables: map[string]bool{}, sheets: map[string]Sheet{}}
}

func (f *flows) walk(ctx context.Context, index *lineage.Index, from column, direction lineage.Direction) error {
	if f.targets[from] != nil {
		return nil // An earlier walk downstream came through it.
	}
	query := lineage.Query{Table: from.Table, Direction: direction, Limit: lineage.MaxLimit}
	g, err := index.WalkColumns(ctx, lineage.ColumnQuery{Query: query, Column: from.Name})
	if _, unknown := errors.AsType[*diag.Diagnostic](err); unknown {
		return nil // Annotations outlive their table or column.
	}
	if err != nil {
		return err
	}
	for _, edge := range g.Edges {
		source := column{Table: edge.Source.Table, Name: fold(edge.Source.Name)}
		f.targets[source] = append(f.targets[source], column{Table: edge.Target.Table, Name: fold(edge.Target.Name)})
		f.tables[source.Table], f.tables[edge.Target.Table] = true, true
	}
	return nil
}

func (f *flows) sheet(table string) (sheet Sheet, err error) {
	if sheet = f.sheets[table]; sheet == nil {
		sheet, err = Read(f.reader, table)
		f.sheets[table] = sheet
	}
	return sheet, err
}

// origins returns the columns of some tables that were given a tag. The old name of a renamed table
// counts only while its present name has the tag too, so that taking it off there is enough.
func (f *flows) origins(tag string, tables []string) ([]column, error) {
	var origins []column
	for _, table := range tables {
		sheet, err := f.sheet(table)
		if err != nil {
			return nil, err
		}
		if len(sheet) == 0 {
			continue
		}
		names, err := namesFrom(f.reader, table)
		if err != nil {
			return nil, err
		}
		present, err := f.sheet(names[len(names)-1])
		if err != nil {
			return nil, err
		}
		stillTagged := present.tagged(tag)
		for _, name := range sheet.tagged(tag) {
			if slices.Contains(stillTagged, name) {
				origins = append(origins, column{Table: table, Name: name})
			}
		}
	}
	return origins, nil
}

// tagged returns the present and former names of the columns that were given a tag.
func (s Sheet) tagged(tag string) (names []string) {
	for _, a := range s.Columns() {
		if has(a.Tags, tag) {
			names = append(names, a.names()...)
		}
	}
	return names
}

// spread maps each column that a tag reaches to the one before it on a shortest way, and each origin to itself.
func (f *flows) spread(tag string, origins []column) (map[column]column, error) {
	previous := map[column]column{}
	for _, origin := range origins {
		previous[origin] = origin
	}
	for queue := slices.Clone(origins); len(queue) > 0; queue = queue[1:] {
		for _, target := range f.after(queue[0]) {
			if _, seen := previous[target]; seen {
				continue
			}
			sheet, err := f.sheet(target.Table)
			if err != nil {
				return nil, err
			}
			if !has(sheet[target.Name].StoppedTags, tag) {
				previous[target] = queue[0]
				queue = append(queue, target)
			}
		}
	}
	return previous, nil
}

// after returns the columns made from c. SELECT * between tables without schemas carries it by name.
func (f *flows) after(c column) []column {
	targets := slices.Clip(f.targets[c])
	for _, target := range f.targets[column{Table: c.Table, Name: plan.Wildcard}] {
		if target.Name == plan.Wildcard {
			targets = append(targets, column{Table: target.Table, Name: c.Name})
		}
	}
	return targets
}
