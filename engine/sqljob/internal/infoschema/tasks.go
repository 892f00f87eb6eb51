package infoschema

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strings"
	"time"

	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/tasks_history"
)

const (
	dsLayout = "20060102"
	// firstYear and dayCount span the days that ds can name in eight digits.
	firstYear = 1000
	dayCount  = 3_287_182
)

// window is the times [from, to). A zero time is no bound.
type window struct{ from, to time.Time }

func (w window) narrow(other window) window {
	if other.from.After(w.from) {
		w.from = other.from
	}
	if w.to.IsZero() || !other.to.IsZero() && other.to.Before(w.to) {
		w.to = other.to
	}
	return w
}

func (w window) empty() bool { return !w.to.IsZero() && !w.from.Before(w.to) }

func (r Request) tasks(ctx context.Context, emit func(row) error) error {
	var task *tasks_history.Task
	values := func(column string) any { return taskValue(task, column, r.Zone) }
	filter := tasks_history.Filter{Sight: access.SightOf(ctx)}
	visit := func(t *tasks_history.Task) error {
		if task = t; !filter.Sight.Sees(t.Project) {
			return nil
		}
		return emit(values)
	}
	if ids, limited := r.only("inst_id"); limited {
		for _, id := range ids {
			t, err := r.History.Get(id)
			if err == nil {
				err = visit(t)
			}
			if err != nil && !errors.Is(err, tasks_history.ErrNotFound) {
				return err
			}
		}
		return nil
	}
	if projects, _ := r.only("task_schema"); len(projects) == 1 {
		filter.Project = projects[0]
	}
	if owners, _ := r.only("owner_name"); len(owners) == 1 {
		filter.Owner = owners[0]
	}
	for _, w := range r.windows() {
		filter.From, filter.To = w.from, w.to
		if err := r.History.Scan(ctx, filter, visit); err != nil {
			return err
		}
	}
	return nil
}

// windows returns spans of time, apart from each other, outside which no task meets the conditions.
func (r Request) windows() []window {
	var bounds window
	for _, c := range r.on("end_time") {
		bounds = bounds.narrow(timeWindow(c))
	}
	for _, c := range r.on("start_time") {
		// A task ends after it starts, but how long after is open.
		bounds = bounds.narrow(window{from: timeWindow(c).from})
	}
	windows := []window{bounds}
	for _, c := range r.on("ds") {
		var narrowed []window
		for _, days := range r.dayWindows(c) {
			for _, w := range windows {
				narrowed = append(narrowed, w.narrow(days))
			}
		}
		windows = slices.DeleteFunc(narrowed, window.empty)
	}
	return slices.DeleteFunc(windows, window.empty)
}

// timeWindow leaves room to either side, since the constant is a wall-clock time in the job's zone.
func timeWindow(c warehouse.Condition) (w window) {
	if len(c.Values) != 1 {
		return w
	}
	at, err := time.Parse(time.DateTime, c.Values[0])
	if err != nil {
		return w
	}
	const widestOffset = 15 * time.Hour
	if c.Op == "=" || c.Op[0] == '>' {
		w.from = at.Add(-widestOffset)
	}
	if c.Op == "=" || c.Op == "<" || c.Op == "<=" {
		w.to = at.Add(widestOffset)
	}
	return w
}

// dayWindows returns the days whose ds may meet c. The constant need not be a date: ds >= '2024' works.
func (r Request) dayWindows(c warehouse.Condition) (windows []window) {
	// firstDay finds the first day whose ds is at least the constant or, with past, above it.
	firstDay := func(constant string, past bool) time.Time {
		n := sort.Search(dayCount, func(n int) bool {
			order := c.Compare(time.Date(firstYear, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(dsLayout), constant)
			return order > 0 || order == 0 && !past
		})
		return time.Date(firstYear, 1, 1+n, 0, 0, 0, 0, r.Zone)
	}
	switch c.Op {
	case "=":
		for _, constant := range c.Texts() {
			windows = append(windows, window{firstDay(constant, false), firstDay(constant, true)})
		}
		return windows
	case ">", ">=":
		return []window{{from: firstDay(c.Values[0], c.Op == ">")}}
	case "<", "<=":
		return []window{{to: firstDay(c.Values[0], c.Op == "<=")}}
	}
	return []window{{}}
}

func taskValue(t *tasks_history.Task, column string, zone *time.Location) any {
	switch column {
	case "task_catalog":
		return catalogName
	case "task_schema":
		return t.Project
	case "task_name":
		return t.Name
	case "task_type":
		return t.Type
	case "inst_id":
		return t.InstID
	case "status":
		return t.Status.MaxCompute()
	case "owner_id":
		return t.OwnerID
	case "owner_name":
		return t.Owner
	case "result":
		return t.Result
	case "start_time":
		return t.StartTime
	case "end_time":
		return t.EndTime
	case "input_records":
		return t.InputRecords
	case "output_records":
		return t.OutputRecords
	case "input_bytes":
		return t.InputBytes
	case "output_bytes":
		return t.OutputBytes
	case "input_tables":
		return "[" + strings.Join(t.Inputs, ",") + "]"
	case "output_tables":
		return "[" + strings.Join(t.Outputs, ",") + "]"
	case "operation_text":
		return t.OperationText
	case "signature":
		return t.Signature
	case "complexity":
		return t.Complexity
	case "cost_cpu":
		return t.CostCPU
	case "cost_mem":
		return t.CostMem
	case "settings":
		return t.Settings
	case "ds":
		return t.Time().In(zone).Format(dsLayout)
	}
	return nil
}
