// Package quality checks tables by their rules, after a node has written them or on request, and keeps the results.
package quality

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"headwater/catalog"
	"headwater/engine/sqljob"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
	"headwater/workflow/cycle"
	"headwater/workflow/quality/rules"
)

// Monitors are kept by table and partition expression, and the checks of one by business date and commit.
const (
	monitorPrefix = "q/m/"
	checkPrefix   = "q/c/"
)

// Status sums up a check. The values are GraphQL's.
type Status string

// The statuses.
const (
	Passed Status = "PASSED"
	// Warning says that only weak rules failed.
	Warning Status = "WARNING"
	Failed  Status = "FAILED"
)

var worseLast = []Status{"", Passed, Warning, Failed}

func worse(a, b Status) Status {
	return worseLast[max(slices.Index(worseLast, a), slices.Index(worseLast, b))]
}

// Check is one run of a monitor's rules. Its JSON is a stored format.
type Check struct {
	Table string `json:"table"`
	// Partition is the value of the monitor's expression.
	Partition    string    `json:"partition,omitempty"`
	BusinessDate string    `json:"businessDate"`
	Time         time.Time `json:"time"`
	// Instance is that of the node that wrote the table, or nil for a check on request.
	Instance *string   `json:"instance,omitempty"`
	Status   Status    `json:"status"`
	Results  []*Result `json:"results"`
	// State tells the data that was measured from any other that the partition has had.
	State string `json:"state,omitempty"`
}

// Result is how one rule fared.
type Result struct {
	Rule    string        `json:"rule"`
	Strong  bool          `json:"strong,omitempty"`
	Outcome rules.Outcome `json:"outcome"`
	// Value is nil if it could not be measured.
	Value   *float64 `json:"value,omitempty"`
	Message string   `json:"message"`
	// Measured is the same for rules whose values can be compared.
	Measured string `json:"measured"`
	// Borrowed are the projects, besides the table's own, whose rows went into the value. The empty one is all.
	Borrowed []string `json:"borrowed,omitempty"`
}

// Checker is the monitors of one store.
type Checker struct {
	Store *store.Store
	Users *access.Users
	SQL   *sqljob.Runner
	Zone  *time.Location
	Now   func() time.Time
}

func monitorKey(table, partition string) []byte {
	return []byte(monitorPrefix + table + "\x00" + partition)
}

func checksOf(m *rules.Monitor) string { return checkPrefix + m.Table + "\x00" + m.Partition + "\x00" }

func put(tx *store.Tx, key []byte, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Set(key, encoded)
}

func scan[T any](r store.Reader, keys store.Range, visit func(*T) error) error {
	return r.Scan(keys, func(_, value []byte) error {
		decoded := new(T)
		if err := json.Unmarshal(value, decoded); err != nil {
			return err
		}
		return visit(decoded)
	})
}

// Apply stores the monitors of a definition, all or none, each in place of any with its table and
// partition expression. Their earlier checks stay.
func (c *Checker) Apply(ctx context.Context, project, definition string) ([]*rules.Monitor, error) {
	monitors, err := rules.Parse(definition, project)
	if err != nil {
		return nil, err
	}
	for _, m := range monitors {
		m.Author = access.From(ctx)
		if err := c.validate(ctx, m); err != nil {
			return nil, err
		}
	}
	return monitors, c.Store.Commit(ctx, func(tx *store.Tx) (err error) {
		for _, m := range monitors {
			err = errors.Join(err, put(tx, monitorKey(m.Table, m.Partition), m))
		}
		return err
	})
}

// Remove deletes a monitor. Its checks show again if it comes back.
func (c *Checker) Remove(ctx context.Context, table, partition string) error {
	table = catalog.FullName("", table)
	if err := checkWrite(ctx, table); err != nil {
		return err
	}
	return c.Store.Commit(ctx, func(tx *store.Tx) error {
		if _, err := tx.Get(monitorKey(table, partition)); errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("%s has no rules for the partition %q; `headwater quality list` shows those that there are", table, partition)
		}
		return tx.Delete(monitorKey(table, partition))
	})
}

func checkWrite(ctx context.Context, table string) error {
	project, _ := catalog.SplitName(table)
	return access.Check(ctx, access.Write, project)
}

func readMonitors(r store.Reader, table string) (monitors []*rules.Monitor, err error) {
	prefix := []byte(monitorPrefix)
	if table != "" {
		prefix = monitorKey(catalog.FullName("", table), "")
	}
	err = scan(r, store.Range{Prefix: prefix}, func(m *rules.Monitor) error {
		monitors = append(monitors, m)
		return nil
	})
	return monitors, err
}

// Monitors returns those of a table or, if table is empty, all that the caller may see.
func (c *Checker) Monitors(ctx context.Context, table string) (monitors []*rules.Monitor, err error) {
	sight, err := access.CheckListing(ctx, tasks_history.ProjectOf(tasks_history.TableName("", table)))
	if err != nil {
		return nil, err
	}
	err = c.Store.View(func(r store.Reader) error {
		monitors, err = readMonitors(r, table)
		return err
	})
	return slices.DeleteFunc(monitors, func(m *rules.Monitor) bool { return !sight.Sees(tasks_history.ProjectOf(m.Table)) }), err
}

func readChecks(r store.Reader, prefix string, limit int) (checks []*Check, err error) {
	err = scan(r, store.Range{Prefix: []byte(prefix), Reverse: true}, func(check *Check) error {
		if len(checks) == limit {
			return store.Stop
		}
		checks = append(checks, check)
		return nil
	})
	return checks, err
}

// Checks returns a monitor's checks, the latest business date first.
func (c *Checker) Checks(ctx context.Context, m *rules.Monitor, limit int) (checks []*Check, err error) {
	project, _ := catalog.SplitName(m.Table)
	if err := access.Check(ctx, access.ReadMetadata, project); err != nil {
		return nil, err
	}
	err = c.Store.View(func(r store.Reader) error {
		checks, err = readChecks(r, checksOf(m), limit)
		return err
	})
	return withhold(ctx, project, checks), err
}

// withhold leaves only the outcome of each result that comes from rows which the caller may not read.
func withhold(ctx context.Context, project string, checks []*Check) []*Check {
	readable := access.Projects(ctx, access.ReadRows)
	for _, check := range checks {
		for _, result := range check.Results {
			if !readable.Has(project) {
				result.Value, result.Message = nil, "the value needs the role analyst"
			} else if slices.ContainsFunc(result.Borrowed, func(other string) bool { return !readable.Has(other) }) {
				result.Value, result.Message = nil, "the value needs the role analyst in each project that the rule reads"
			}
		}
	}
	return checks
}

// Status returns the worst of the latest checks of a table's monitors, or "" if it has none in sight. A
// backfill of an old day does not hide the state of the newest.
func (c *Checker) Status(ctx context.Context, table string) (status Status, err error) {
	if !access.SightOf(ctx).Sees(tasks_history.ProjectOf(table)) {
		return "", nil
	}
	err = c.Store.View(func(r store.Reader) error {
		monitors, err := readMonitors(r, table)
		for _, m := range monitors {
			checks, err := readChecks(r, checksOf(m), 1)
			if err != nil {
				return err
			}
			for _, latest := range checks {
				status = worse(status, latest.Status)
			}
		}
		return err
	})
	return status, err
}

// CheckNow runs a table's rules as if for a run scheduled at this time of day, on the day after
// businessDate. An empty one is yesterday.
func (c *Checker) CheckNow(ctx context.Context, table, businessDate string) (checks []*Check, err error) {
	table = catalog.FullName("", table)
	if err := checkWrite(ctx, table); err != nil {
		return nil, err
	}
	at := c.Now().In(c.Zone)
	if businessDate != "" {
		day, err := cycle.ParseDay(businessDate)
		if err != nil {
			return nil, err
		}
		at = (day + 1).At(60*at.Hour()+at.Minute(), c.Zone)
	}
	monitors, err := c.Monitors(ctx, table)
	if err == nil && monitors == nil {
		err = fmt.Errorf("%s has no quality rules; add some with `headwater quality apply`", table)
	}
	if err != nil {
		return nil, err
	}
	for _, m := range monitors {
		check, err := c.check(ctx, m, runAt(at), nil)
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	return withhold(ctx, tasks_history.ProjectOf(table), checks), nil
}
