package datasync

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"headwater/catalog"
	"headwater/engine/datasource"
	"headwater/sql/sqlgen"
)

// rangesForReader gives each reader several ranges of the split column, whose values are seldom even.
const rangesForReader = 4

var leadingWhere = regexp.MustCompile(`(?i)^where\s`)

// mysqlReading is a load from MySQL.
type mysqlReading struct {
	*loading
	// settled says that the first query has chosen the columns to fill, and names are that query's.
	settled   bool
	names     []string
	zeroDates atomic.Int64
}

func (l *loading) readMySQL(ctx context.Context) ([]sqlgen.File, error) {
	m := &mysqlReading{loading: l}
	var parts []part
	for _, wanted := range l.FromMySQL.Servers {
		login, err := l.login(ctx, wanted.Connection, datasource.MySQL)
		if err != nil {
			return nil, err
		}
		s, err := connect(ctx, login, l.warehouse.Zone, readOnly)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		for _, name := range wanted.Tables {
			more, err := m.planTable(ctx, s, name)
			if err != nil {
				return nil, err
			}
			parts = append(parts, more...)
		}
		for _, query := range wanted.Queries {
			query = trimStatement(query)
			if err := m.planQuery(ctx, s, query); err != nil {
				return nil, err
			}
			parts = append(parts, m.part(s, query, s.uri(s.source.Database)))
		}
	}
	files, err := l.readParts(ctx, parts)
	if n := m.zeroDates.Load(); n > 0 && err == nil {
		l.warnf(codeDoubt, "stored NULL for %s (0000-00-00)", count(n, "zero date"))
	}
	return files, err
}

func trimStatement(text string) string { return strings.TrimSpace(strings.TrimRight(text, "; \t\n")) }

// settle chooses the columns to fill from the names of the first result. Later ones must be as wide.
func (m *mysqlReading) settle(names []string) (err error) {
	t := m.intake.Table
	if m.settled {
		if len(names) != len(m.names) || !m.ByPosition && !slices.EqualFunc(names, m.names, strings.EqualFold) {
			return fmt.Errorf("one table or query gives the columns %s, and another %s", strings.Join(m.names, ", "), strings.Join(names, ", "))
		}
		return nil
	}
	var positions []int
	if m.ByPosition {
		positions, err = pairByPosition(len(names), m.filled, m.Table.Columns != nil, t.Name)
	} else {
		positions, err = positionsOf(names, t.Columns, t.Name)
	}
	if err != nil {
		return err
	}
	m.settled, m.names = true, names
	return m.fill(positions)
}

// selectList writes the columns to read of a table.
func (m *mysqlReading) selectList(t *mysqlTable) (string, error) {
	var list []string
	for _, written := range m.FromMySQL.Columns {
		if i := indexOf(t.columns, written); i >= 0 {
			written = catalog.QuoteName(t.columns[i].Name) // it may be a keyword
		}
		list = append(list, written)
	}
	switch {
	case list != nil:
	case m.ByPosition:
		list = []string{"*"}
	default:
		for _, position := range m.filled {
			if i := indexOf(t.columns, m.intake.Table.Columns[position].Name); i >= 0 {
				list = append(list, catalog.QuoteName(t.columns[i].Name))
			}
		}
		if list == nil {
			return "", fmt.Errorf("%s has none of the columns of %s; list columns on both sides to pair them by position", t.uri, m.intake.Table.Name)
		}
	}
	return strings.Join(list, ", "), nil
}

func (m *mysqlReading) planTable(ctx context.Context, s *server, name string) ([]part, error) {
	t, err := s.requireTable(ctx, name)
	if err != nil {
		return nil, err
	}
	m.lineage.Inputs, m.described[t.uri] = append(m.lineage.Inputs, t.uri), t.columns
	list, err := m.selectList(t)
	if err != nil {
		return nil, err
	}
	whole := "SELECT " + list + " FROM " + t.sqlName()
	names, err := s.resultNames(ctx, whole+" LIMIT 0")
	if err == nil {
		err = m.settle(names)
	}
	if err != nil {
		return nil, err
	}
	// The line break ends a comment in the condition.
	where := " WHERE (" + cmp.Or(leadingWhere.ReplaceAllString(trimStatement(m.FromMySQL.Where), ""), "TRUE") + "\n)"
	if traced, err := m.traceQuery(ctx, s, whole+where, t); err != nil {
		return nil, err
	} else if !traced {
		if _, err := m.traceQuery(ctx, s, whole, t); err != nil {
			return nil, err
		}
	}
	ranges, err := m.ranges(ctx, s, t, where)
	var parts []part
	for _, condition := range ranges {
		parts = append(parts, m.part(s, whole+where+condition, t.uri))
	}
	m.run.Logf("Reading %s in %s.", t.uri, count(len(parts), "part"))
	return parts, err
}

func (m *mysqlReading) planQuery(ctx context.Context, s *server, query string) error {
	// MySQL answers LIMIT 0 without running the query. One that cannot be wrapped, as when two
	// columns have one name, is started to learn them.
	names, err := s.resultNames(ctx, "SELECT * FROM ("+query+"\n) AS query LIMIT 0")
	if err != nil {
		names, err = s.resultNames(ctx, query)
	}
	if err == nil && len(names) == 0 {
		err = errors.New("the query gives no columns; it must be a SELECT")
	}
	if err == nil {
		err = m.settle(names)
	}
	if err != nil {
		return err
	}
	traced, err := m.traceQuery(ctx, s, query, nil)
	if !traced {
		m.lineage.Inputs = append(m.lineage.Inputs, s.uri(s.source.Database))
	}
	return err
}

func (s *server) resultNames(ctx context.Context, query string) ([]string, error) {
	ctx, stop := context.WithCancel(ctx)
	rows, err := s.QueryContext(ctx, query)
	if err != nil {
		stop()
		return nil, s.explain(err)
	}
	names, err := rows.Columns()
	if rows.Next() {
		stop() // or Close would read every row
	}
	_ = rows.Close()
	stop()
	return names, err
}

// ranges returns conditions that each row of t meets one of.
func (m *mysqlReading) ranges(ctx context.Context, s *server, t *mysqlTable, where string) ([]string, error) {
	whole := []string{""}
	if m.FromMySQL.SplitBy == "" {
		return whole, nil
	}
	at := indexOf(t.columns, m.FromMySQL.SplitBy)
	if at < 0 {
		return nil, fmt.Errorf("%s has no column %.128q to split by", t.uri, m.FromMySQL.SplitBy)
	}
	if m.Parallel == 1 {
		return whole, nil
	}
	if kind, _, _ := strings.Cut(strings.Fields(t.columns[at].Type)[0], "("); !slices.Contains(integerTypes, kind) {
		m.warnf(codeDoubt, "%s is read in one part, since %s is no integer column", t.uri, t.columns[at].Name)
		return whole, nil
	}
	key := catalog.QuoteName(t.columns[at].Name)
	var least, greatest sql.NullString
	if err := s.QueryRowContext(ctx, "SELECT MIN("+key+"), MAX("+key+") FROM "+t.sqlName()+where).Scan(&least, &greatest); err != nil || !least.Valid {
		return whole, s.explain(err)
	}
	low, _ := new(big.Int).SetString(least.String, 10)
	high, _ := new(big.Int).SetString(greatest.String, 10)
	step := new(big.Int).Sub(high, low)
	step.Div(step, big.NewInt(int64(m.Parallel*rangesForReader))).Add(step, big.NewInt(1))
	// The first and the last are open, for NULL and for rows that arrive meanwhile.
	conditions := []string{fmt.Sprintf(" AND (%[1]s IS NULL OR %[1]s < %v)", key, low.Add(low, step))}
	for next := new(big.Int).Add(low, step); next.Cmp(high) <= 0; next.Add(next, step) {
		conditions = append(conditions, fmt.Sprintf(" AND %[1]s >= %[2]v AND %[1]s < %[3]v", key, low, next))
		low.Set(next)
	}
	return append(conditions, fmt.Sprintf(" AND %s >= %v", key, low)), nil
}

var integerTypes = []string{"tinyint", "smallint", "mediumint", "int", "bigint"}
