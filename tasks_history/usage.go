package tasks_history

import (
	"cmp"
	"slices"
	"time"

	"headwater/internal/access"
)

// Usage counts the successful tasks that read and wrote a table. A time is zero when its count is.
type Usage struct {
	Table               string
	Reads, Writes       int
	LastRead, LastWrite time.Time
}

// Usage reads nothing from disk.
func (h *History) Usage(table string) Usage {
	x := h.readLock()
	defer x.lock.RUnlock()
	if t := x.tables[table]; t != nil {
		return x.usage(t)
	}
	return Usage{Table: table}
}

// MostRead returns the n tables in sight that most tasks read, busiest first.
func (h *History) MostRead(n int, sight access.Sight) []Usage {
	x := h.readLock()
	defer x.lock.RUnlock()
	reads := map[*Table]int{}
	for _, s := range x.shapes {
		if s != nil && s.Status == Succeeded {
			for _, t := range s.Inputs {
				reads[t] += len(s.runs.runs)
			}
		}
	}
	tables := make([]*Table, 0, len(reads))
	for t := range reads {
		if sight.Sees(ProjectOf(t.Name)) {
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(reads[b], reads[a]), cmp.Compare(a.Name, b.Name))
	})
	usage := make([]Usage, min(max(n, 0), len(tables)))
	for i := range usage {
		usage[i] = x.usage(tables[i])
	}
	return usage
}

func (x *index) usage(t *Table) Usage {
	u := Usage{Table: t.Name}
	var lastRead, lastWrite Run
	tally := func(s *Shape, count *int, last *Run) {
		runs := s.runs.runs
		if newest := runs[len(runs)-1]; *count == 0 || x.compare(newest, *last) > 0 {
			*last = newest
		}
		*count += len(runs)
	}
	for _, s := range t.Feeders {
		tally(s, &u.Reads, &lastRead)
	}
	for _, s := range t.others {
		if s.Status == Succeeded {
			tally(s, &u.Reads, &lastRead)
		}
	}
	for _, s := range t.Writers {
		if slices.Contains(s.Outputs, t) {
			tally(s, &u.Writes, &lastWrite)
		}
	}
	if u.Reads > 0 {
		u.LastRead = x.ref(lastRead.number()).Time()
	}
	if u.Writes > 0 {
		u.LastWrite = x.ref(lastWrite.number()).Time()
	}
	return u
}
