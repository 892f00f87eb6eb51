package quality

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/internal/tabular"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/workflow/parameter"
	"headwater/workflow/quality/rules"
)

var errNoValue = errors.New("there is no value to measure")

// subject is what a monitor looks at for one run.
type subject struct {
	*Checker
	run       parameter.Run
	partition string
	// missing says why there is nothing to measure. Only partition is known then.
	missing error

	table       *catalog.Table
	values      []string
	rows, bytes int64
	modified    time.Time
	state       string
}

// reading is a rule's value, or why it has none.
type reading struct {
	value float64
	err   error
	// borrowed are the projects, besides the table's own, whose rows went into it.
	borrowed []string
}

func (c *Checker) subjectOf(ctx context.Context, m *rules.Monitor, run parameter.Run) (s *subject, err error) {
	s = &subject{Checker: c, run: run}
	if s.partition, err = parameter.Evaluate(m.Partition, run); err != nil {
		return nil, err
	}
	if s.table, s.missing = c.SQL.Readable(ctx, m.Table); s.missing == nil {
		s.values, s.missing = s.table.ParsePartition(s.partition)
	}
	if s.missing != nil || s.table.Storage == 0 {
		return s, nil
	}
	var partitions int
	var version uint64
	err = c.Store.View(func(r store.Reader) error {
		return catalog.Partitions(r, s.table, catalog.PartitionRange{Prefix: s.values}, func(p *catalog.Partition) error {
			partitions, version, s.rows, s.bytes = partitions+1, max(version, p.Version), s.rows+p.Rows(), s.bytes+p.Bytes()
			if p.Modified.After(s.modified) {
				s.modified = p.Modified
			}
			return nil
		})
	})
	if partitions == 0 && len(s.values) > 0 {
		s.missing = errors.New("the partition does not exist")
	}
	s.state = fmt.Sprintf("%d/%d", version, partitions)
	return s, err
}

// measure gives a reading for each rule. Those that need the rows share one scan.
func (s *subject) measure(ctx context.Context, all []rules.Rule) []reading {
	readings := make([]reading, len(all))
	var scanned []int
	for i, rule := range all {
		switch stored := s.missing == nil && s.table.Storage != 0; {
		case s.missing != nil:
			readings[i].err = s.missing
		case rule.Measure == rules.SQL:
			readings[i] = s.custom(ctx, rule)
		case rule.Measure == rules.Rows && stored:
			readings[i].value = float64(s.rows)
		case rule.Measure == rules.Bytes:
			readings[i].value = float64(s.bytes)
		case rule.Measure == rules.Age && rule.Columns == nil && s.modified.IsZero():
			readings[i].err = errors.New("it was never written")
		case rule.Measure == rules.Age && rule.Columns == nil:
			readings[i].value = s.Now().Sub(s.modified).Hours()
		default:
			scanned = append(scanned, i)
		}
	}
	if len(scanned) == 0 || s.scan(ctx, all, scanned, readings) == nil {
		return readings
	}
	// One rule's fault, such as a dropped column, is not the others'.
	for _, i := range scanned {
		if err := s.scan(ctx, all, []int{i}, readings); err != nil {
			readings[i].err = err
		}
	}
	return readings
}

func (s *subject) scanQuery(all []rules.Rule, positions []int) (string, error) {
	list := []string{"count(*)"}
	for _, i := range positions {
		expression, err := aggregate(all[i], s.table)
		if err != nil {
			return "", err
		}
		list = append(list, expression)
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + s.table.SQLName()
	if len(s.values) > 0 {
		query += " WHERE " + strings.Join(s.table.PartitionEqualities(s.values), " AND ")
	}
	return query, nil
}

func (s *subject) scan(ctx context.Context, all []rules.Rule, positions []int, readings []reading) error {
	query, err := s.scanQuery(all, positions)
	if err != nil {
		return err
	}
	row, borrowed, err := s.oneRow(ctx, query)
	defer func() {
		for _, i := range positions {
			readings[i].borrowed = borrowed
		}
	}()
	if err != nil {
		return err
	}
	rows := number(row[0]).value
	for n, i := range positions {
		switch readings[i] = number(row[1+n]); {
		case all[i].Measure == rules.Age:
			readings[i] = s.age(row[1+n])
		case all[i].Unit == rules.Share:
			readings[i].value /= max(rows, 1)
		}
	}
	return nil
}

func (s *subject) oneRow(ctx context.Context, query string) (row []*string, borrowed []string, err error) {
	row, sources, err := s.SQL.OneRow(ctx, s.table, query)
	own, _ := catalog.SplitName(s.table.Name)
	return row, slices.DeleteFunc(sources, func(project string) bool { return project == own }), err
}

func number(cell *string) reading {
	if cell == nil {
		return reading{err: errNoValue}
	}
	value, err := strconv.ParseFloat(*cell, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return reading{err: fmt.Errorf("%.60q is not a number", *cell)}
	}
	return reading{value: value}
}

// age is measured at the scheduled time, so that a backfill judges an old day as that day would have.
func (s *subject) age(newest *string) reading {
	if newest == nil {
		return reading{err: errNoValue}
	}
	spelling, err := tabular.NewReader(strings.NewReader(""), tabular.Options{Format: tabular.Lines, Location: s.Zone, DateOrder: "ymd"})
	if err != nil {
		return reading{err: err}
	}
	at, err := spelling.Time(tabular.Row{Cells: []tabular.Cell{{Text: *newest}}}, 0)
	t := s.run.Scheduled
	return reading{value: time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, s.Zone).Sub(at).Hours(), err: err}
}

func (s *subject) custom(ctx context.Context, rule rules.Rule) (r reading) {
	query, err := s.customQuery(rule)
	if err != nil {
		return reading{err: err}
	}
	row, borrowed, err := s.oneRow(ctx, query)
	switch {
	case err != nil:
		r.err = err
	case row == nil:
		r.err = errors.New("the query gives no row")
	default:
		r = number(row[0])
	}
	r.borrowed = borrowed
	return r
}

// validate refuses rules that could never be measured. It reads no rows.
func (c *Checker) validate(ctx context.Context, m *rules.Monitor) error {
	if err := checkWrite(ctx, m.Table); err != nil {
		return err
	}
	s, err := c.subjectOf(ctx, m, runAt(c.Now().In(c.Zone)))
	if err != nil {
		return err
	}
	if s.table == nil || s.partition != "" && s.values == nil {
		return s.missing
	}
	for i, rule := range m.Rules {
		err := s.validateRule(ctx, m.Rules, i)
		if err == nil {
			continue
		}
		cause := diag.From(err).Text()
		if rest, denied := strings.CutPrefix(cause, access.ErrDenied.Error()); denied { // planning keeps only the text
			return fmt.Errorf("the rule %s of %s: %w%s", rule.Name, m.Table, access.ErrDenied, rest)
		}
		return fmt.Errorf("the rule %s of %s: %s", rule.Name, m.Table, cause)
	}
	return nil
}

func (s *subject) validateRule(ctx context.Context, all []rules.Rule, i int) (err error) {
	var query string
	switch rule := all[i]; {
	case rule.Measure == rules.SQL:
		query, err = s.customQuery(rule)
	case rule.Columns != nil || rule.Measure == rules.Rows:
		query, err = s.scanQuery(all, []int{i})
	case s.table.Storage == 0:
		return errors.New("a view has no files to measure")
	default:
		return nil
	}
	if err != nil {
		return err
	}
	columns, err := s.SQL.Describe(ctx, s.table, query)
	if all[i].Measure == rules.SQL && slices.ContainsFunc(columns, func(c *plan.Column) bool { return len(columns) > 1 || !c.Type.IsNumeric() }) {
		return errors.New("the query must give one number")
	}
	return err
}
