package tasks_history

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"headwater/internal/access"
	"headwater/internal/record"
	"headwater/internal/store"
)

// Filter selects tasks. Every field that is set must match.
type Filter struct {
	InstID, JobID string
	// Table matches the tasks that read it, wrote it or had an effect on it. A bare name is in Project.
	Table string
	// Reads and Writes match one input and one output. Together they select the tasks behind an edge.
	Reads, Writes  string
	Project, Owner string
	// Node matches the scheduler node's id or name.
	Node   string
	Status Status
	// Text matches a part of OperationText, whatever its letter case.
	Text string
	// From and To bound the task's Time as [From, To).
	From, To time.Time
	// Sight leaves out the tasks of the projects that it does not see.
	Sight access.Sight
}

// A selection is a Filter made ready to run.
type selection struct {
	Filter
	window Window
	// jobTasks holds the numbers of the tasks of JobID.
	jobTasks []uint32
	phrase   phrase
	// texts holds the shapes whose tasks may hold the phrase: true where all do.
	texts map[uint32]bool
}

// fewShapes is how many statements are quicker to fetch singly than to find in a scan of all.
const fewShapes = 2000

func (h *History) selection(ctx context.Context, f Filter) (*selection, error) {
	f.Project = strings.ToLower(f.Project)
	for _, name := range []*string{&f.Table, &f.Reads, &f.Writes} {
		*name = TableName(f.Project, *name)
	}
	s := &selection{Filter: f, window: Between(f.From, f.To), phrase: newPhrase(f.Text)}
	if f.JobID == "" && f.Text == "" {
		return s, nil
	}
	return s, h.store.View(func(r store.Reader) error {
		if f.JobID != "" {
			err := r.Scan(store.Range{Prefix: []byte(jobKeys(f.JobID)), KeysOnly: true}, func(key, _ []byte) error {
				s.jobTasks = append(s.jobTasks, keyNumber(key))
				return nil
			})
			if err != nil {
				return err
			}
		}
		if f.Text == "" {
			return nil
		}
		return s.matchTexts(ctx, h, r)
	})
}

func (s *selection) matchTexts(ctx context.Context, h *History, r store.Reader) error {
	var ids []uint32
	x := h.readLock()
	for shape, runs := range s.candidates(x) {
		if len(runs) > 0 {
			if ids = append(ids, shape.ID); len(ids) > fewShapes {
				break
			}
		}
	}
	x.lock.RUnlock()

	s.texts = map[uint32]bool{}
	match := func(key, value []byte) error {
		if possible, certain := s.phrase.match(record.NewReader(value).Bytes()); possible {
			s.texts[keyNumber(key)] = certain
		}
		return ctx.Err()
	}
	if len(ids) > fewShapes {
		return r.Scan(store.Range{Prefix: []byte(textPrefix)}, match)
	}
	for _, id := range ids {
		key := numberedKey(textPrefix, id)
		value, err := r.Get(key)
		if err == nil {
			err = match(key, value)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

func named(tables []*Table, name string) bool {
	return slices.ContainsFunc(tables, func(t *Table) bool { return t.Name == name })
}

func (s *selection) admits(shape *Shape) bool {
	switch {
	case s.Status != "" && shape.Status != s.Status,
		!s.Sight.Sees(shape.Project),
		s.Project != "" && shape.Project != s.Project,
		s.Owner != "" && !strings.EqualFold(shape.Owner, s.Owner),
		s.Node != "" && shape.NodeID != s.Node && shape.NodeName != s.Node,
		s.Reads != "" && !named(shape.Inputs, s.Reads),
		s.Writes != "" && !named(shape.Outputs, s.Writes),
		s.Table != "" && !named(shape.Inputs, s.Table) && !named(shape.Outputs, s.Table) &&
			!slices.ContainsFunc(shape.Effects, func(e Effect) bool { return e.Table == s.Table }):
		return false
	}
	_, possible := s.texts[shape.ID]
	return possible || s.texts == nil
}

// narrow reports whether the filter leads straight to few shapes.
func (s *selection) narrow() bool {
	return s.InstID != "" || s.JobID != "" || s.Table != "" || s.Reads != "" || s.Writes != ""
}

// candidates yields the shapes that the filter admits, with their runs that it admits.
func (s *selection) candidates(x *index) iter.Seq2[*Shape, []Run] {
	if s.InstID != "" || s.JobID != "" {
		return s.singles(x)
	}
	shapes := x.shapes
	if s.narrow() {
		shapes = s.tableShapes(x)
	}
	return func(yield func(*Shape, []Run) bool) {
		for _, shape := range shapes {
			if shape != nil && s.admits(shape) && !yield(shape, x.within(shape.runs.runs, s.window)) {
				return
			}
		}
	}
}

func (s *selection) singles(x *index) iter.Seq2[*Shape, []Run] {
	numbers := s.jobTasks
	if s.InstID != "" {
		number, ok := x.find(s.InstID)
		numbers = nil
		if ok && (s.JobID == "" || slices.Contains(s.jobTasks, number)) {
			numbers = []uint32{number}
		}
	}
	return func(yield func(*Shape, []Run) bool) {
		for _, number := range numbers {
			if x.page(number/pageSize) == nil || x.slot(number).shape == 0 {
				continue
			}
			ref := x.ref(number)
			if s.window.Holds(ref) && s.admits(ref.Shape) && !yield(ref.Shape, []Run{newRun(ref.micros, number)}) {
				return
			}
		}
	}
}

// tableShapes returns the shapes that mention the least busy of the filter's tables, each once.
func (s *selection) tableShapes(x *index) []*Shape {
	size := func(t *Table) int { return len(t.Writers) + len(t.Feeders) + len(t.others) }
	var best *Table
	for _, name := range []string{s.Table, s.Reads, s.Writes} {
		switch t := x.tables[name]; {
		case name == "":
		case t == nil:
			return nil
		case best == nil || size(t) < size(best):
			best = t
		}
	}
	shapes := slices.Concat(best.Writers, best.Feeders, best.others)
	slices.SortFunc(shapes, func(a, b *Shape) int { return int(a.ID) - int(b.ID) })
	return slices.Compact(shapes)
}

// take returns the next n tasks that memory admits, from one end of the window, and shrinks the
// window past them.
func (s *selection) take(h *History, n int, newestFirst bool) []Ref {
	x := h.readLock()
	defer x.lock.RUnlock()
	nth := func(runs []Run, i int) Run {
		if newestFirst {
			return runs[len(runs)-1-i]
		}
		return runs[i]
	}
	pass := func(run Run) {
		if newestFirst {
			s.window.to = x.position(run)
		} else {
			s.window.from = x.position(run).next()
		}
	}
	var refs []Ref
	if !s.narrow() {
		// A filter that admits many tasks fills its page from a short stretch of the timeline.
		runs, i := x.within(x.ordered(), s.window), 0
		for ; i < min(len(runs), 64*n) && len(refs) < n; i++ {
			if ref := x.ref(nth(runs, i).number()); s.admits(ref.Shape) {
				refs = append(refs, ref)
			}
		}
		if i > 0 {
			pass(nth(runs, i-1))
		}
		if i == len(runs) || len(refs) == n {
			return refs
		}
	}

	n -= len(refs)
	order := x.compare
	if newestFirst {
		order = func(a, b Run) int { return x.compare(b, a) }
	}
	var best []Run
	full := false
	for _, runs := range s.candidates(x) {
		for i := range min(len(runs), n) {
			if full && order(nth(runs, i), best[n-1]) > 0 {
				break
			}
			best = append(best, nth(runs, i))
		}
		if len(best) >= 2*n {
			slices.SortFunc(best, order)
			best, full = best[:n], true
		}
	}
	slices.SortFunc(best, order)
	best = best[:min(n, len(best))]
	for _, run := range best {
		refs = append(refs, x.ref(run.number()))
	}
	if len(best) > 0 {
		pass(best[len(best)-1])
	}
	return refs
}

// each visits the selected tasks, loading batch of them at a time. store.Stop ends it without error.
func (s *selection) each(ctx context.Context, h *History, batch int, newestFirst bool, visit func(*Task) error) error {
	for {
		refs := s.take(h, batch, newestFirst)
		err := h.Load(refs, func(ref Ref, t *Task) error {
			if s.texts != nil && !s.texts[ref.Shape.ID] && !s.phrase.in(t.OperationText) {
				return nil
			}
			return visit(t)
		})
		if errors.Is(err, store.Stop) {
			return nil
		}
		if err != nil || len(refs) < batch {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		batch = min(2*batch, scanBatch)
	}
}
