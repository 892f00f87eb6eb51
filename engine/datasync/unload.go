package datasync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/engine/datasource"
	"headwater/engine/datasync/syncspec"
	"headwater/engine/internal/staging"
	"headwater/engine/sqljob"
	"headwater/internal/store"
	"headwater/sql/plan"
	"headwater/sql/trace"
	"headwater/tasks_history"
)

var effectOfMode = map[syncspec.WriteMode]tasks_history.EffectKind{
	syncspec.Append: tasks_history.Append, syncspec.Overwrite: tasks_history.Overwrite,
	syncspec.Replace: tasks_history.Modify, syncspec.Update: tasks_history.Modify,
}

// unload copies a table to MySQL.
func (x *execution) unload(ctx context.Context) error {
	t, err := x.sql.Readable(ctx, x.Table.Name)
	if err != nil {
		return err
	}
	x.lineage.Inputs = []string{t.Name}
	login, err := x.login(ctx, x.ToMySQL.Connection, datasource.MySQL)
	if err != nil {
		return err
	}
	s, err := connect(ctx, login, x.warehouse.Zone, strict)
	if err != nil {
		return err
	}
	defer s.Close()
	target, err := s.requireTable(ctx, x.ToMySQL.Table)
	if err != nil {
		return err
	}
	x.lineage.Outputs, x.described[target.uri] = []string{target.uri}, target.columns

	query, err := x.outwardQuery(t, target)
	if err != nil {
		return err
	}
	w := &mysqlWriting{execution: x, server: s, table: target}
	if w.sources, err = x.sql.Describe(ctx, t, query); err != nil {
		return err
	}
	if w.targets, err = x.outwardTargets(w.sources, target); err != nil {
		return err
	}
	return x.sql.Flow(ctx, t, asText(query, w.sources), func(flow *sqljob.Outflow) error {
		x.traceOutward(flow.Lineage, w)
		if err := w.write(ctx, flow.Rows); err != nil {
			return err
		}
		x.run.Logf("Wrote %s to %s.", count(x.tally.rows, "row"), target.uri)
		return x.succeed(func(tx *store.Tx, task *tasks_history.Task) error {
			flow.DescribeReads(tx, task)
			task.OutputRecords, task.OutputBytes = new(x.tally.rows), new(x.tally.bytes)
			task.Effects = []tasks_history.Effect{{Kind: effectOfMode[x.ToMySQL.Mode], Table: target.uri}}
			return nil
		})
	})
}

func (x *execution) outwardQuery(t *catalog.Table, target *mysqlTable) (string, error) {
	var list []string
	for _, written := range x.Table.Columns {
		if i := indexOf(t.AllColumns(), written); i >= 0 {
			written = catalog.QuoteName(t.AllColumns()[i].Name)
		}
		list = append(list, written)
	}
	for i, column := range t.AllColumns() {
		at := indexOf(target.columns, column.Name)
		wanted := at >= 0 && !target.generated[target.columns[at].Name] &&
			(x.ToMySQL.Columns == nil || slices.ContainsFunc(x.ToMySQL.Columns, func(name string) bool { return indexOf(target.columns, name) == at }))
		if x.Table.Columns == nil && (x.ByPosition && i < len(t.Columns) || !x.ByPosition && wanted) {
			list = append(list, catalog.QuoteName(column.Name))
		}
	}
	if list == nil {
		return "", fmt.Errorf("%s has none of the columns of %s; list columns on both sides to pair them by position", t.Name, target.uri)
	}
	conditions, err := partitionConditions(t, x.Table.Partitions)
	if x.Table.Where != "" {
		conditions = append(conditions, "("+leadingWhere.ReplaceAllString(trimStatement(x.Table.Where), "")+"\n)")
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + t.SQLName()
	if conditions != nil {
		query += " WHERE " + strings.Join(conditions, " AND ")
	}
	return query, err
}

var starsAsLike = strings.NewReplacer("*", "%", "_", `\_`)

// partitionConditions returns the one condition that selects partitions, or none for all.
func partitionConditions(t *catalog.Table, partitions []string) ([]string, error) {
	var choices []string
	for _, partition := range partitions {
		if partition = strings.TrimSpace(partition); partition == "*" || partition == "" {
			return nil, nil
		}
		values, err := t.ParsePartition(partition)
		if err != nil {
			return nil, err
		}
		levels := t.PartitionEqualities(values)
		for i, value := range values {
			if strings.Contains(value, "*") {
				levels[i] = "CAST(" + catalog.QuoteName(t.PartitionKeys[i].Name) + " AS STRING) LIKE " + catalog.QuoteString(starsAsLike.Replace(value))
			}
		}
		choices = append(choices, strings.Join(levels, " AND "))
	}
	if choices == nil {
		return nil, nil
	}
	return []string{"(" + strings.Join(choices, " OR ") + ")"}, nil
}

// outwardTargets returns the column of MySQL that each of a query's goes to.
func (x *execution) outwardTargets(sources []*plan.Column, table *mysqlTable) (targets []catalog.Column, err error) {
	writable := slices.DeleteFunc(slices.Clone(table.columns), func(c catalog.Column) bool { return table.generated[c.Name] })
	positions, err := positionsOf(x.ToMySQL.Columns, writable, table.uri)
	switch {
	case err != nil:
	case x.ByPosition:
		positions, err = pairByPosition(len(sources), positions, x.ToMySQL.Columns != nil, table.uri)
	default:
		var names []string
		for _, source := range sources {
			names = append(names, source.Name)
		}
		positions, err = positionsOf(names, writable, table.uri)
	}
	for _, position := range positions {
		targets = append(targets, writable[position])
	}
	return targets, err
}

// asText wraps a query so that printing its values loses nothing.
func asText(query string, columns []*plan.Column) string {
	names, list := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		names[i] = staging.Name(i)
		list[i] = staging.ToText(names[i], column.Type)
	}
	return "WITH synced (" + strings.Join(names, ", ") + ") AS (" + query + ") SELECT " + strings.Join(list, ", ") + " FROM synced"
}

func (x *execution) traceOutward(query *trace.Lineage, w *mysqlWriting) {
	x.lineage.Inputs = query.Inputs
	for i, column := range query.Result {
		column.Target = trace.Column{Table: w.table.uri, Name: w.targets[i].Name}
		x.lineage.Columns = append(x.lineage.Columns, column)
	}
}
