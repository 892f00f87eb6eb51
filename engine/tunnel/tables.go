package tunnel

import (
	"context"
	"errors"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
)

// FindTable returns the table or view with a full name, if it exists in this warehouse.
func FindTable(r store.Reader, name string) (*catalog.Table, error) {
	t, err := catalog.Lookup(r, name)
	if problem, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return nil, Refuse("NoSuchTable", "%s", problem.Text())
	}
	switch {
	case err != nil:
		return nil, err
	case t.Dropped():
		return nil, Refuse("NoSuchTable", "table %s was dropped or renamed", t.Name)
	case t.Observed:
		return nil, Refuse("NoSuchTable", "table %s is known only from history, and has no rows here", t.Name)
	}
	return t, nil
}

// PartitionValues reads ds='1',hh=05. It may leave out the last levels.
func PartitionValues(t *catalog.Table, spec string) ([]string, error) {
	values, err := t.ParsePartition(spec)
	if err != nil {
		return nil, Refuse("InvalidPartitionSpec", "%v", err)
	}
	keys := t.ForPlanning().Columns[len(t.Columns):]
	for i, value := range values {
		if values[i], err = plan.PartitionValue(keys[i], &syntax.Literal{Kind: syntax.StringLiteral, Value: value}); err != nil {
			return nil, Refuse("InvalidPartitionSpec", "%s", diag.From(err).Text())
		}
	}
	return values, nil
}

// NoSuchPartition is the error for values that no partition of t has.
func NoSuchPartition(t *catalog.Table, values []string) error {
	return Refuse("NoSuchPartition", "table %s has no partition %s", t.Name, t.PartitionName(values))
}

// locate finds a table with rows of its own, and the values of some of its partition keys.
func locate(ctx context.Context, r store.Reader, action access.Action, table, partition string) (*catalog.Table, []string, error) {
	project, _ := catalog.SplitName(table)
	if err := access.Check(ctx, action, project); err != nil {
		return nil, nil, err
	}
	t, err := FindTable(catalog.SeenBy(ctx, r), table)
	if err != nil {
		return nil, nil, err
	}
	if t.Storage == 0 {
		return nil, nil, Refuse("InvalidProjectTable", "%s is a view, which has no rows of its own; read it with a query", t.Name)
	}
	values, err := PartitionValues(t, partition)
	return t, values, err
}

// newSession is for one whole partition, or for a table without any.
func newSession(ctx context.Context, r store.Reader, action access.Action, table, partition string) (*Session, error) {
	t, values, err := locate(ctx, r, action, table, partition)
	if err != nil {
		return nil, err
	}
	if len(values) < len(t.PartitionKeys) {
		return nil, Refuse("InvalidPartitionSpec", "table %s is partitioned, so the tunnel needs a value for %s", t.Name, t.PartitionKeys[len(values)].Name)
	}
	return &Session{Subject: t.Name, Project: t.Project(), Table: t, Partition: values}, nil
}

// partition returns the session's. A table without partition keys has an empty one until it is written.
func (s *Session) partition(r store.Reader) (*catalog.Partition, error) {
	p, err := catalog.GetPartition(r, s.Table, s.Partition)
	if !errors.Is(err, catalog.ErrNotFound) {
		return p, err
	}
	if s.Table.Partitioned() {
		return nil, NoSuchPartition(s.Table, s.Partition)
	}
	return &catalog.Partition{Version: s.Table.Version}, nil
}

// clause names the session's table and partition in SQL.
func (s *Session) clause() string {
	if len(s.Partition) == 0 {
		return s.Table.SQLName()
	}
	return s.Table.SQLName() + " " + s.Table.PartitionClause(s.Partition)
}
