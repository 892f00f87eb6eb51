package lineage

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"headwater/lineage/fold"
	"headwater/tasks_history"
)

// A vertex is a node of the graph that a Query sees: one table or, when folding, a family of them.
type vertex struct {
	name   string
	tables []*tasks_history.Table
	one    [1]*tasks_history.Table

	// step and link say where the vertex is among the links of the step being taken.
	step, link int
	// included and reached are for the walk's own use.
	included bool
	reached  [2]bool
}

// A link is an edge seen from one end.
type link struct {
	share
	far          *vertex
	contradicted bool
	via          []string
}

func (k link) edge(near *vertex, toward side) Edge {
	e := Edge{Source: k.far.name, Target: near.name, TaskCount: k.count, Last: k.last, Contradicted: k.contradicted, Via: k.via}
	if toward == down {
		e.Source, e.Target = e.Target, e.Source
	}
	return e
}

// A walker takes steps between vertices.
type walker struct {
	*lens
	// pinned holds the names that are never folded.
	pinned   []string
	vertices map[*tasks_history.Table]*vertex
	spare    []vertex
	step     int
	buffer   []link

	passes map[*tasks_history.Table]bool
	beyond [2]map[*tasks_history.Table][]detour
}

func (l *lens) walker(pinned ...string) *walker {
	w := &walker{lens: l, pinned: pinned, vertices: make(map[*tasks_history.Table]*vertex, 48), buffer: make([]link, 0, 8)}
	if l.Fold {
		w.passes = map[*tasks_history.Table]bool{}
		w.beyond = [2]map[*tasks_history.Table][]detour{{}, {}}
		l.x.families.update(l.view, l.x.rules)
	}
	return w
}

// named returns the vertex of a pinned name, or nil if no task mentions it.
func (w *walker) named(name string) *vertex {
	if t := w.view.Table(name); t != nil {
		return w.vertex(t)
	}
	if w.Fold {
		if members := w.members(name); len(members) > 0 {
			return w.family(name, members)
		}
	}
	return nil
}

func (w *walker) vertex(t *tasks_history.Table) *vertex {
	if v := w.vertices[t]; v != nil {
		return v
	}
	if w.Fold && !slices.Contains(w.pinned, t.Name) {
		family := w.x.rules.Family(t.Name)
		if members := w.members(family); len(members) > 1 && slices.Contains(members, t) {
			return w.family(family, members)
		}
	}
	if len(w.spare) == 0 {
		w.spare = make([]vertex, min(16+len(w.vertices), 1024))
	}
	v := &w.spare[0]
	w.spare = w.spare[1:]
	v.name, v.one[0], v.tables = t.Name, t, v.one[:]
	w.vertices[t] = v
	return v
}

func (w *walker) family(name string, members []*tasks_history.Table) *vertex {
	v := &vertex{name: name, tables: members}
	for _, t := range members {
		w.vertices[t] = v
	}
	return v
}

// members returns the tables that a family's vertex stands for, sorted.
func (w *walker) members(family string) []*tasks_history.Table {
	var members []*tasks_history.Table
	for _, name := range w.x.families.members(family) {
		if t := w.view.Table(name); t != nil && t.Listed() && w.knows(t) && !slices.Contains(w.pinned, name) && !w.passed(t) {
			members = append(members, t)
		}
	}
	return members
}

// links returns the edges on one side of v, sorted by their far ends. They last until the next call.
func (w *walker) links(v *vertex, toward side) []link {
	w.step++
	links := w.buffer[:0]
	add := func(h hop, via []string, counted bool) {
		far := w.vertex(h.far)
		if far.step != w.step {
			far.step, far.link = w.step, len(links)
			links = append(links, link{share{last: h.last}, far, true, nil})
		}
		k := &links[far.link]
		if !counted {
			k.count += h.count
		}
		if k.last.Compare(h.last) < 0 {
			k.last = h.last
		}
		k.contradicted = k.contradicted && h.contradicted
		k.via = append(k.via, via...)
	}
	if w.Fold {
		w.foldedHops(v, toward, add)
	} else {
		w.hops(v.tables[0], toward, func(h hop) { add(h, nil, false) })
	}
	for i := range links {
		if via := links[i].via; via != nil {
			slices.Sort(via)
			links[i].via = slices.Compact(via)
		}
	}
	slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.far.name, b.far.name) })
	w.buffer = links
	return links
}

// foldedHops leads the hops of v's tables past temporary ones. counted marks tasks that have reached
// the same vertex already, by another table of a family or another detour.
func (w *walker) foldedHops(v *vertex, toward side, add func(h hop, via []string, counted bool)) {
	type part struct {
		far   *vertex
		shape *tasks_history.Shape
	}
	seen := map[part]bool{}
	arrive := func(h hop, via []string) {
		p := part{w.vertex(h.far), h.last.Shape}
		add(h, via, seen[p])
		seen[p] = true
	}
	for _, t := range v.tables {
		w.hops(t, toward, func(first hop) {
			if !w.passed(first.far) {
				arrive(first, nil)
				return
			}
			for _, d := range w.detours(first.far, toward) {
				h := d.hop
				h.contradicted = h.contradicted || first.contradicted
				if toward == up {
					h.share = first.share
				}
				arrive(h, d.via)
			}
		})
	}
}

// passed reports whether t is temporary, and has both sources and consumers to join directly.
func (w *walker) passed(t *tasks_history.Table) bool {
	passes, ok := w.passes[t]
	if !ok {
		passes = w.x.rules.Temporary(t.Name) && !slices.Contains(w.pinned, t.Name)
		for _, toward := range []side{up, down} {
			if passes {
				passes = false
				w.hops(t, toward, func(h hop) { passes = passes || h.far != t })
			}
		}
		w.passes[t] = passes
	}
	return passes
}

// A detour is the last hop of a way through temporary tables.
type detour struct {
	hop
	via []string
}

func (w *walker) detours(start *tasks_history.Table, toward side) []detour {
	if detours, ok := w.beyond[toward][start]; ok {
		return detours
	}
	var detours []detour
	seen := map[*tasks_history.Table]bool{start: true}
	for queue := []detour{{hop{far: start}, []string{start.Name}}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		w.hops(from.far, toward, func(h hop) {
			h.contradicted = h.contradicted || from.contradicted
			if !w.passed(h.far) {
				detours = append(detours, detour{h, from.via})
			} else if !seen[h.far] {
				seen[h.far] = true
				queue = append(queue, detour{h, append(slices.Clip(from.via), h.far.Name)})
			}
		})
	}
	w.beyond[toward][start] = detours
	return detours
}

// families finds the tables whose names differ only in a date. It is filled when a walk first folds.
type families struct {
	mu sync.Mutex
	// next is the first shape whose tables have not been looked at.
	next  uint32
	seen  map[string]bool
	names map[string]map[string]bool
}

func (f *families) update(v tasks_history.View, rules *fold.Rules) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.names == nil {
		f.seen, f.names = map[string]bool{}, map[string]map[string]bool{}
	}
	for s := range v.Shapes(f.next) {
		f.next = s.ID + 1
		for _, tables := range [][]*tasks_history.Table{s.Inputs, s.Outputs} {
			for _, t := range tables {
				if f.seen[t.Name] {
					continue
				}
				f.seen[t.Name] = true
				if family := rules.Family(t.Name); family != "" {
					if f.names[family] == nil {
						f.names[family] = map[string]bool{}
					}
					f.names[family][t.Name] = true
				}
			}
		}
	}
}

func (f *families) members(family string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.names[family]))
}
