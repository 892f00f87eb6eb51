package quality

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/workflow"
	"headwater/workflow/cycle"
	"headwater/workflow/parameter"
	"headwater/workflow/quality/rules"
)

// checksADay bounds the search of one business date, on which a node may run every minute.
const checksADay = 2000

func runAt(scheduled time.Time) parameter.Run { return parameter.Run{Scheduled: scheduled} }

func businessDate(run parameter.Run) string { return (cycle.DayOf(run.Scheduled) - 1).String() }

// Verify implements workflow.Verifier.
func (c *Checker) Verify(ctx context.Context, written workflow.Written) (verdict workflow.Verdict, err error) {
	for _, table := range written.Tables {
		monitors, err := c.Monitors(ctx, table)
		if err != nil {
			return verdict, err
		}
		for _, m := range monitors {
			check, err := c.check(ctx, m, written.Run, &written.Origin.Instance)
			if err != nil {
				return verdict, err
			}
			for _, result := range check.Results {
				line := fmt.Sprintf("%s breaks the rule %s", strings.TrimSpace(table+" "+check.Partition), result.Rule)
				if len(result.Borrowed) == 0 { // the instance shows the line to all of its project
					line += ": " + result.Message
				}
				switch {
				case result.Outcome != rules.Failed:
				case result.Strong:
					verdict.Blocking = append(verdict.Blocking, line)
				default:
					verdict.Warnings = append(verdict.Warnings, line)
				}
			}
		}
	}
	return verdict, nil
}

// check judges a monitor's rules and stores the outcome. A rule that cannot be measured fails.
func (c *Checker) check(ctx context.Context, m *rules.Monitor, run parameter.Run, instance *string) (*Check, error) {
	author := c.Users.With(ctx, m.Author)
	s, err := c.subjectOf(author, m, run)
	if err != nil {
		return nil, err
	}
	readings := s.measure(author, m.Rules)
	earlier, err := c.earlierValues(author, m, s, readings)
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	check := &Check{Table: m.Table, Partition: s.partition, BusinessDate: businessDate(run), Instance: instance, Status: Passed, State: s.state}
	for i, rule := range m.Rules {
		result := &Result{Rule: rule.Name, Strong: rule.Strong, Measured: measured(rule), Outcome: rules.Failed, Borrowed: readings[i].borrowed}
		if reading := readings[i]; reading.err != nil {
			result.Message = whyUnmeasured(reading.err, m)
		} else {
			result.Value = &reading.value
			result.Outcome, result.Message = rule.Judge(reading.value, earlier[i])
		}
		switch check.Results = append(check.Results, result); {
		case result.Outcome != rules.Failed:
		case rule.Strong:
			check.Status = Failed
		default:
			check.Status = worse(check.Status, Warning)
		}
	}
	return check, c.Store.Commit(ctx, func(tx *store.Tx) error {
		check.Time = tx.Time()
		return put(tx, fmt.Appendf(nil, "%s%s/%016x", checksOf(m), check.BusinessDate, tx.Number()), check)
	})
}

func whyUnmeasured(err error, m *rules.Monitor) string {
	cause := diag.From(err).Text()
	if strings.HasPrefix(cause, access.ErrDenied.Error()) || errors.Is(err, access.ErrSignedOut) {
		cause += fmt.Sprintf("; the rule runs as %s, so apply it again as a user with the right", m.Author.Name)
	}
	return cause
}

func measured(r rules.Rule) string {
	return fmt.Sprintf("%s %s %q %q %q %q %s", r.Measure, r.Unit, r.Columns, r.From, r.To, r.Values, r.SQL)
}

// earlierValues returns, for each rule, the values that it is compared with, by days ago.
func (c *Checker) earlierValues(ctx context.Context, m *rules.Monitor, today *subject, readings []reading) ([]map[int]float64, error) {
	values, wanted := make([]map[int]float64, len(m.Rules)), map[int][]int{}
	for i, rule := range m.Rules {
		values[i] = map[int]float64{}
		for _, days := range rule.DaysAgo {
			wanted[days] = append(wanted[days], i)
		}
	}
	for days, positions := range wanted {
		run := today.run
		run.Scheduled = run.Scheduled.AddDate(0, 0, -days)
		then, err := c.subjectOf(ctx, m, run)
		if err != nil {
			return nil, err
		}
		kept, err := c.keptCheck(m, then)
		if err != nil {
			return nil, err
		}
		// A partition that is still there is the better witness, unless it is just as it was checked.
		measurable := then.missing == nil && then.partition != today.partition
		var unknown []rules.Rule
		var unknownAt []int
		for _, i := range positions {
			rule := m.Rules[i]
			at := slices.IndexFunc(kept.Results, func(r *Result) bool {
				return r.Measured == measured(rule) && r.Value != nil && slices.Equal(r.Borrowed, readings[i].borrowed)
			})
			if at >= 0 && (!measurable || kept.State == then.state) {
				values[i][days] = *kept.Results[at].Value
			} else if measurable {
				unknown, unknownAt = append(unknown, rule), append(unknownAt, i)
			}
		}
		for n, reading := range then.measure(ctx, unknown) {
			if reading.err == nil {
				values[unknownAt[n]][days] = reading.value
			}
		}
	}
	return values, nil
}

// keptCheck returns the last check of a subject on its business date, or an empty one.
func (c *Checker) keptCheck(m *rules.Monitor, s *subject) (kept *Check, err error) {
	kept = &Check{}
	err = c.Store.View(func(r store.Reader) error {
		checks, err := readChecks(r, checksOf(m)+businessDate(s.run)+"/", checksADay)
		if at := slices.IndexFunc(checks, func(check *Check) bool { return check.Partition == s.partition }); at >= 0 {
			kept = checks[at]
		}
		return err
	})
	return kept, err
}
