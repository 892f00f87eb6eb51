// Package rules reads the YAML that defines quality monitors, and judges values by their rules. It does no I/O.
package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/tree"
	"headwater/workflow/parameter"
)

const (
	maxBytes = 1 << 20
	maxRules = 200
	maxDays  = 366
)

// Measure is what a rule looks at. The values are those of the YAML.
type Measure string

// The measures.
const (
	Rows       Measure = "rows"
	Bytes      Measure = "bytes"
	Nulls      Measure = "nulls"
	Duplicates Measure = "duplicates"
	Distinct   Measure = "distinct"
	OutOfRange Measure = "out_of_range"
	Unexpected Measure = "unexpected"
	Min        Measure = "min"
	Max        Measure = "max"
	Avg        Measure = "avg"
	Sum        Measure = "sum"
	Age        Measure = "age"
	SQL        Measure = "sql"
)

var (
	// faults count bad rows, so none is allowed unless the rule says otherwise.
	faults = []Measure{Nulls, Duplicates, OutOfRange, Unexpected}
	// ownKeys has the keys that each measure takes beside the common ones.
	ownKeys = map[Measure][]string{
		Rows: nil, Bytes: nil, Nulls: {"column"}, Duplicates: {"column"}, Distinct: {"column"},
		OutOfRange: {"column", "from", "to"}, Unexpected: {"column", "values"},
		Min: {"column"}, Max: {"column"}, Avg: {"column"}, Sum: {"column"}, Age: {"column"}, SQL: {"sql"},
	}
	commonKeys = []string{"name", "measure", "strong", "at_least", "at_most", "equals", "max_change", "max_rise", "max_drop", "days_ago", "mean_of_days"}
)

// Unit is what a rule's values count. The values are GraphQL's.
type Unit string

// The units.
const (
	Number Unit = "NUMBER"
	Share  Unit = "SHARE"
	Hours  Unit = "HOURS"
)

// Monitor is the rules for the partitions of a table that an expression names. Its JSON is a stored format.
type Monitor struct {
	Table string `json:"table"`
	// Partition is such as dt=$[yyyymmdd-1], or empty for the whole table.
	Partition string `json:"partition,omitempty"`
	Rules     []Rule `json:"rules"`
	// Definition is the YAML that it was read from.
	Definition string `json:"definition"`
	// Author is who applied it, with whose rights it is measured.
	Author access.Principal `json:"author"`
}

// Rule bounds a measure, or its change against earlier days, or both.
type Rule struct {
	Name    string  `json:"name"`
	Measure Measure `json:"measure"`
	Unit    Unit    `json:"unit"`
	// Strong makes a failure hold up the descendants of the node that wrote the table.
	Strong  bool     `json:"strong,omitempty"`
	Columns []string `json:"columns,omitempty"`
	// From and To are the ends of a range, both included, and Values those that are expected.
	From   string   `json:"from,omitempty"`
	To     string   `json:"to,omitempty"`
	Values []string `json:"values,omitempty"`
	SQL    string   `json:"sql,omitempty"`

	AtLeast *float64 `json:"atLeast,omitempty"`
	AtMost  *float64 `json:"atMost,omitempty"`
	// MaxRise and MaxDrop are shares of the value on each of DaysAgo or, with Mean, of their mean.
	MaxRise *float64 `json:"maxRise,omitempty"`
	MaxDrop *float64 `json:"maxDrop,omitempty"`
	DaysAgo []int    `json:"daysAgo,omitempty"`
	Mean    bool     `json:"mean,omitempty"`
}

// Parse reads a monitor from each document of text. Tables without a project take project.
// Its error is a *tree.Mistake.
func Parse(text, project string) (monitors []*Monitor, err error) {
	if len(text) > maxBytes {
		return nil, &tree.Mistake{Message: fmt.Sprintf("the rules are %d bytes, and the limit is %d MB", len(text), maxBytes>>20)}
	}
	documents, err := tree.ReadYAMLDocuments(text)
	if err == nil && len(documents) == 0 {
		err = &tree.Mistake{Message: "the file has no rules"}
	}
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		m := readMonitor(document, project)
		if slices.ContainsFunc(monitors, func(other *Monitor) bool { return other.Table == m.Table && other.Partition == m.Partition }) {
			document.Failf("an earlier document has the same table and partition; put their rules together")
		}
		if err := document.Err(); err != nil {
			return nil, err
		}
		monitors = append(monitors, m)
	}
	return monitors, nil
}

func readMonitor(v *tree.Value, project string) *Monitor {
	v.Allow("table", "partition", "rules")
	m := &Monitor{
		Table:     catalog.FullName(project, strings.TrimSpace(v.Get("table").Required().Text())),
		Partition: strings.TrimSpace(v.Get("partition").Text()), Definition: v.Source(),
	}
	if m.Partition == "NOTAPARTITIONTABLE" { // DataWorks' word for none
		m.Partition = ""
	}
	if _, err := parameter.Evaluate(m.Partition, parameter.Run{Scheduled: time.Unix(0, 0)}); err != nil {
		v.Get("partition").Failf("%v", err)
	}
	items := v.Get("rules").Required().Items()
	if len(items) > maxRules {
		v.Get("rules").Failf("there are %d, and the limit is %d", len(items), maxRules)
		return m
	}
	for _, item := range items {
		rule := readRule(item)
		taken := func(other Rule) bool { return other.Name == rule.Name }
		if slices.ContainsFunc(m.Rules, taken) && !item.Get("name").Given() {
			rule.Name += " " + rule.Expectation()
		}
		if slices.ContainsFunc(m.Rules, taken) {
			item.Failf("an earlier rule is named %q too; give this one a name", rule.Name)
		}
		m.Rules = append(m.Rules, rule)
	}
	return m
}

func readRule(v *tree.Value) Rule {
	r := Rule{Measure: SQL, Unit: Number, Strong: v.Get("strong").Bool(), Columns: v.Get("column").Texts(), SQL: v.Get("sql").Text()}
	if r.SQL == "" || v.Get("measure").Given() {
		var names []string
		for measure := range ownKeys {
			names = append(names, string(measure))
		}
		slices.Sort(names)
		r.Measure = Measure(v.Get("measure").Required().OneOf(names...))
	}
	v.Allow(slices.Concat(commonKeys, ownKeys[r.Measure])...)
	r.From, r.To, r.Values = v.Get("from").Text(), v.Get("to").Text(), v.Get("values").Texts()
	switch {
	case r.Measure == SQL:
		v.Get("sql").Required()
		v.Get("name").Required()
	case r.Measure == Unexpected && r.Values == nil:
		v.Get("values").Required()
	case r.Measure == OutOfRange && r.From+r.To == "":
		v.Failf("a range needs from, to or both")
	case len(r.Columns) > 1 && r.Measure != Duplicates && r.Measure != Distinct:
		v.Get("column").Failf("%s takes one column", r.Measure)
	case r.Measure != Age && ownKeys[r.Measure] != nil:
		v.Get("column").Required()
	}
	if r.Name = strings.TrimSpace(v.Get("name").Text()); r.Name == "" {
		r.Name = strings.TrimSuffix(string(r.Measure)+"("+strings.Join(r.Columns, ", ")+")", "()")
	}
	r.readBounds(v)
	r.readChange(v)
	switch {
	case r.AtLeast != nil || r.AtMost != nil || r.DaysAgo != nil:
	case slices.Contains(faults, r.Measure):
		r.AtMost = new(0.0)
	case r.Measure == Rows:
		r.AtLeast = new(1.0)
	default:
		v.Failf("the rule needs at_least, at_most, equals or max_change")
	}
	return r
}

func (r *Rule) readBounds(v *tree.Value) {
	var units []Unit
	bound := func(key string) *float64 {
		written := v.Get(key)
		if !written.Given() {
			written = v.Get("equals")
		} else if v.Get("equals").Given() {
			written.Failf("it cannot stand beside equals")
		}
		if !written.Given() {
			return nil
		}
		if r.Measure == Age {
			return new(readHours(written))
		}
		n, percent := written.Number()
		if units = append(units, Number); percent {
			r.Unit, units[len(units)-1] = Share, Share
			if !slices.Contains(faults, r.Measure) && r.Measure != Distinct {
				written.Failf("%s is no share of the rows; for a change against earlier days, use max_change", r.Measure)
			}
		}
		return &n
	}
	if r.Measure == Age {
		r.Unit = Hours
	}
	r.AtLeast, r.AtMost = bound("at_least"), bound("at_most")
	if len(slices.Compact(units)) > 1 {
		v.Failf("write both bounds as shares, or neither")
	}
	if r.AtLeast != nil && r.AtMost != nil && *r.AtLeast > *r.AtMost {
		v.Failf("at_least is above at_most")
	}
}

func readHours(v *tree.Value) float64 {
	text := strings.TrimSpace(v.Text())
	if days, ok := strings.CutSuffix(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			return 24 * float64(n)
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		v.Failf("%.60q must be a time with its unit, such as 90m, 26h or 2d", text)
	}
	return d.Hours()
}

func (r *Rule) readChange(v *tree.Value) {
	limit := func(key string) *float64 {
		written := v.Get(key)
		if !written.Given() {
			written = v.Get("max_change")
		}
		n, percent := written.Number()
		if !written.Given() {
			return nil
		} else if !percent || n < 0 {
			written.Failf("write a share, such as 30%%")
		}
		return &n
	}
	r.MaxRise, r.MaxDrop = limit("max_rise"), limit("max_drop")
	for _, item := range v.Get("days_ago").Items() {
		r.DaysAgo = append(r.DaysAgo, item.Int(1, maxDays, 1))
	}
	if days := v.Get("mean_of_days").Int(1, maxDays, 0); days > 0 {
		if r.Mean = true; r.DaysAgo != nil {
			v.Failf("give days_ago or mean_of_days, not both")
		}
		for day := range days {
			r.DaysAgo = append(r.DaysAgo, day+1)
		}
	}
	switch changes := r.MaxRise != nil || r.MaxDrop != nil; {
	case changes && r.DaysAgo == nil:
		r.DaysAgo = []int{1}
	case !changes && r.DaysAgo != nil:
		v.Failf("earlier days need max_change, max_rise or max_drop")
	}
}
