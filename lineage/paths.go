package lineage

import (
	"context"
	"slices"

	"headwater/sql/diag"
	"headwater/tasks_history"
)

// Paths are the shortest ways from one table to another.
type Paths struct {
	// Paths are equally long, and each runs from the source to the target. There are none if no data flows that way.
	Paths [][]Edge
	// Truncated says that there are more than the limit.
	Truncated   bool
	Diagnostics []*diag.Diagnostic
}

// Paths returns the shortest paths downstream from q.Table to target: from a table to itself, its
// shortest cycles. q.Limit is the most paths, and q.Direction does not apply.
func (x *Index) Paths(ctx context.Context, q Query, target string) (*Paths, error) {
	q, err := q.Checked()
	if err != nil {
		return nil, err
	}
	target = tasks_history.TableName("", target)
	result := &Paths{}
	var unmentioned []string
	err = x.look(ctx, q, func(l *lens) {
		w := l.walker(q.Table, target)
		from, to := w.named(q.Table), w.named(target)
		if from == nil {
			unmentioned = append(unmentioned, q.Table)
		}
		if to == nil {
			unmentioned = append(unmentioned, target)
		}
		if unmentioned == nil {
			result.collect(w.toward(from, to), from, to, nil, q.Limit)
		}
		result.Diagnostics = l.doubts()
	})
	for _, name := range unmentioned {
		if err == nil {
			_, err = x.table(name, q.Sight)
		}
	}
	if err != nil {
		return nil, err
	}
	result.Diagnostics = append(result.Diagnostics, x.historyGaps(q)...)
	return result, nil
}

// An onward is an edge that brings its source one hop nearer to the target.
type onward struct {
	Edge
	next *vertex
}

// toward searches upstream from the target, since tables have far fewer sources than consumers.
func (w *walker) toward(source, target *vertex) map[*vertex][]onward {
	ways, distance := map[*vertex][]onward{}, map[*vertex]int{}
	if source != target {
		distance[target] = 0
	}
	frontier := []*vertex{target}
	for hops := 1; w.reaches(hops) && len(frontier) > 0 && ways[source] == nil && !w.stopped(); hops++ {
		var next []*vertex
		for _, near := range frontier {
			for _, k := range w.links(near, up) {
				if _, seen := distance[k.far]; !seen {
					distance[k.far], next = hops, append(next, k.far)
				}
				if distance[k.far] == hops {
					ways[k.far] = append(ways[k.far], onward{k.edge(near, up), near})
				}
			}
		}
		frontier = next
	}
	return ways
}

func (p *Paths) collect(ways map[*vertex][]onward, at, target *vertex, path []Edge, limit int) {
	for _, way := range ways[at] {
		switch {
		case len(p.Paths) == limit:
			p.Truncated = true
			return
		case way.next == target:
			p.Paths = append(p.Paths, append(slices.Clone(path), way.Edge))
		default:
			p.collect(ways, way.next, target, append(path, way.Edge), limit)
		}
	}
}
