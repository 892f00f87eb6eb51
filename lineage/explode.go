package lineage

import (
	"cmp"
	"context"
	"slices"

	"headwater/tasks_history"
)

// A lens shows the tables of an open history View as a Query sees them. After an error it shows
// nothing more, so callers check err once, at their end.
type lens struct {
	Query
	ctx    context.Context
	x      *Index
	view   tasks_history.View
	window tasks_history.Window
	err    error

	// shares holds, for the Latest and Live views, the writes of each table that count.
	shares  map[*tasks_history.Table]map[*tasks_history.Shape]share
	stories map[*tasks_history.Table]*story
	// presumed holds the tables with a live write of which it is not known whether it overwrote.
	presumed map[string]bool
	tracer   *tracer
	// hidden holds the statements that Sight has kept out.
	hidden map[*tasks_history.Shape]bool
	// loaded, if set, keeps the effects that were read from disk, for other lenses on the same table.
	loaded map[string][]tasks_history.Effect
}

// A share is the tasks of one shape that count for one of its outputs.
type share struct {
	count int
	last  tasks_history.Ref
}

// A hop is one shape's part in an edge.
type hop struct {
	share
	// far is the end that the step leads to.
	far          *tasks_history.Table
	contradicted bool
}

// look calls read with a lens for q, which must have been checked.
func (x *Index) look(ctx context.Context, q Query, read func(*lens)) error {
	return x.history.View(func(v tasks_history.View) error {
		l := &lens{Query: q, ctx: ctx, x: x, view: v, window: tasks_history.Between(q.From, q.To)}
		read(l)
		return l.err
	})
}

// pause runs slow work while commits go ahead.
func (l *lens) pause(work func() error) {
	if l.err == nil {
		l.err = l.view.Pause(work)
	}
}

// stopped reports whether the work has failed or is no longer wanted.
func (l *lens) stopped() bool {
	if l.err == nil && l.ctx.Err() != nil {
		l.err = context.Cause(l.ctx)
	}
	return l.err != nil
}

func (l *lens) share(s *tasks_history.Shape, output *tasks_history.Table) share {
	tasks := l.wholeShare(s, output)
	if l.Sight.Sees(s.Project) || tasks.count == 0 {
		return tasks
	}
	if l.hidden == nil {
		l.hidden = map[*tasks_history.Shape]bool{}
	}
	if len(s.Inputs) > 0 {
		l.hidden[s] = true
	}
	return share{}
}

func (l *lens) wholeShare(s *tasks_history.Shape, output *tasks_history.Table) share {
	if l.View == All {
		runs := l.view.Runs(s, l.window)
		if len(runs) == 0 {
			return share{}
		}
		return share{len(runs), l.view.Ref(runs[len(runs)-1])}
	}
	shares, ok := l.shares[output]
	if !ok {
		if l.View == Latest {
			shares = l.latest(output)
		} else {
			shares = l.live(output)
		}
		if l.shares == nil {
			l.shares = map[*tasks_history.Table]map[*tasks_history.Shape]share{}
		}
		l.shares[output] = shares
	}
	return shares[s]
}

func (l *lens) latest(t *tasks_history.Table) map[*tasks_history.Shape]share {
	var best *tasks_history.Shape
	var bestRun tasks_history.Run
	for _, s := range t.Writers {
		if len(s.Inputs) == 0 || !slices.Contains(s.Outputs, t) {
			continue
		}
		if runs := l.view.Runs(s, l.window); len(runs) > 0 && (best == nil || l.view.Compare(runs[len(runs)-1], bestRun) > 0) {
			best, bestRun = s, runs[len(runs)-1]
		}
	}
	if best == nil {
		return nil
	}
	return map[*tasks_history.Shape]share{best: {1, l.view.Ref(bestRun)}}
}

// hops explodes the shapes on one side of t: each input has an edge to each output.
func (l *lens) hops(t *tasks_history.Table, toward side, visit func(hop)) {
	if toward == up {
		for _, s := range t.Writers {
			output := slices.Index(s.Outputs, t)
			if output < 0 {
				continue
			}
			if share := l.share(s, t); share.count > 0 {
				ruledOut := l.contradictions(share)
				for input, far := range s.Inputs {
					l.offer(hop{share, far, ruledOut.holds(input, output)}, visit)
				}
			}
		}
		return
	}
	for _, s := range t.Feeders {
		for output, far := range s.Outputs {
			if share := l.share(s, far); share.count > 0 {
				ruledOut := l.contradictions(share)
				l.offer(hop{share, far, ruledOut != nil && ruledOut.holds(slices.Index(s.Inputs, t), output)}, visit)
			}
		}
	}
}

func (l *lens) offer(h hop, visit func(hop)) {
	if !h.contradicted || !l.HideContradicted {
		visit(h)
	}
}

// pairs are ordered by input, then output.
type pairs []pair

func (p pairs) holds(input, output int) bool {
	if p == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(p, pair{input, output}, func(a, b pair) int {
		return cmp.Or(a.input-b.input, a.output-b.output)
	})
	return found
}

func (l *lens) contradictions(tasks share) pairs {
	s := tasks.last.Shape
	if !l.MarkContradicted || !wantsAnalysis(s) {
		return nil
	}
	ruledOut, known := l.x.verdicts.contradictions(s)
	if !known {
		l.pause(func() error {
			return l.traces().each(l.ctx, []tasks_history.Ref{tasks.last}, func(_ *tasks_history.Shape, a *analysis) {
				l.x.verdicts.note(s.ID, a, false)
				ruledOut = a.contradicted
			})
		})
	}
	return ruledOut
}

func (l *lens) traces() *tracer {
	if l.tracer == nil {
		l.tracer = l.x.newTracer()
	}
	return l.tracer
}
