package lineage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"headwater/internal/access"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// Coverage says how much of the history has column lineage. It counts successful tasks that write,
// and those whose SQL could not be read at all.
type Coverage struct {
	// Totals has an entry for each Outcome.
	Totals []Tally

	x *Index
	// gaps holds the statements that are not fully traced, with the most tasks first.
	gaps []Gap
}

// Tally counts the distinct statements with one outcome, and their tasks.
type Tally struct {
	Outcome           Outcome
	Statements, Tasks int
}

// Gap is a distinct statement whose column lineage is incomplete.
type Gap struct {
	Outcome   Outcome
	Reason    *diag.Diagnostic
	TaskCount int
	Last      tasks_history.Ref
}

func noTextReason() *diag.Diagnostic {
	return diag.Warningf(codeUntraced, diag.Pos{}, "the task came with neither SQL nor column lineage")
}

// Coverage reports on the tasks of a project, or with an empty one, on all in sight.
func (x *Index) Coverage(project string, sight access.Sight) *Coverage {
	c := &Coverage{x: x}
	for _, outcome := range []Outcome{Traced, Partial, Unreadable, NoText, Pending} {
		c.Totals = append(c.Totals, Tally{Outcome: outcome})
	}
	project = strings.ToLower(project)
	_ = x.history.View(func(v tasks_history.View) error {
		for s := range v.Shapes(0) {
			if s.Status != tasks_history.Succeeded || project != "" && s.Project != project || !sight.Sees(s.Project) {
				continue
			}
			outcome := x.verdicts.outcome(s)
			if len(s.Outputs) == 0 && outcome != Unreadable && (outcome != Pending || !wantsAnalysis(s)) {
				continue
			}
			runs := v.Runs(s, allTime)
			tally := &c.Totals[slices.IndexFunc(c.Totals, func(t Tally) bool { return t.Outcome == outcome })]
			tally.Statements++
			tally.Tasks += len(runs)
			if outcome != Traced && outcome != Pending {
				c.gaps = append(c.gaps, Gap{Outcome: outcome, TaskCount: len(runs), Last: v.Ref(runs[len(runs)-1])})
			}
		}
		return nil
	})
	return c
}

// GapCount is the number of statements that are neither traced nor pending.
func (c *Coverage) GapCount() int { return len(c.gaps) }

// Gaps returns up to n of them after the first skip: the unreadable first, then those with most tasks.
func (c *Coverage) Gaps(ctx context.Context, skip, n int) ([]Gap, error) {
	rank := func(g Gap) int { return slices.Index([]Outcome{Unreadable, Partial, NoText}, g.Outcome) }
	gaps := slices.SortedFunc(slices.Values(c.gaps), func(a, b Gap) int {
		return cmp.Or(rank(a)-rank(b), b.TaskCount-a.TaskCount, b.Last.Compare(a.Last))
	})
	gaps = gaps[min(skip, len(gaps)):]
	gaps = gaps[:min(n, len(gaps))]
	samples := make([]tasks_history.Ref, len(gaps))
	for i, gap := range gaps {
		samples[i] = gap.Last
	}
	analyses, err := c.x.newTracer().analyses(ctx, samples)
	for i, gap := range gaps {
		if a := analyses[gap.Last.Shape]; a != nil {
			gaps[i].Reason = a.reason
		}
	}
	// One without a reason has been removed or traced since it was counted.
	return slices.DeleteFunc(gaps, func(g Gap) bool { return g.Reason == nil }), err
}
