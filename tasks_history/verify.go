package tasks_history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"headwater/internal/store"
)

// Verify reads the index afresh from the store, and returns an error if the one in memory differs. Commits go on meanwhile.
func (h *History) Verify(ctx context.Context) error {
	var snapshot *store.Snapshot
	var held outline
	if err := h.betweenCommits(ctx, func() { snapshot, held = h.store.Snapshot(), h.index.Load().outline() }); err != nil {
		return err
	}
	defer snapshot.Close()
	fresh, err := loadIndex(snapshot)
	if err != nil {
		return err
	}
	return held.compare(fresh.outline())
}

// outline is the part of an index from which the rest follows, and the counts that show whether it does.
type outline struct {
	pages []*page
	// runs counts the tasks of each shape, and mentions the shapes of each table.
	runs     map[uint32]int
	mentions map[string][3]int
}

func (x *index) outline() outline {
	x.lock.RLock()
	defer x.lock.RUnlock()
	o := outline{slices.Clone(x.pages), map[uint32]int{}, map[string][3]int{}}
	for _, s := range x.shapes {
		if s != nil && len(s.runs.runs) > 0 {
			o.runs[s.ID] = len(s.runs.runs)
		}
	}
	for name, t := range x.tables {
		o.mentions[name] = [3]int{len(t.Writers), len(t.Feeders), len(t.others)}
	}
	return o
}

func (o outline) task(number int) (id string, shape uint32, micros int64) {
	if n := number / pageSize; n < len(o.pages) && o.pages[n] != nil {
		if s := o.pages[n].slots[number%pageSize]; s.shape != 0 {
			return o.pages[n].id(uint32(number % pageSize)), s.shape, s.micros
		}
	}
	return "", 0, 0
}

func (o outline) compare(stored outline) error {
	for number := range max(len(o.pages), len(stored.pages)) * pageSize {
		id, shape, micros := o.task(number)
		if storedID, storedShape, storedMicros := stored.task(number); id != storedID || shape != storedShape || micros != storedMicros {
			return fmt.Errorf("memory and the store differ in task %s", cmp.Or(storedID, id))
		}
	}
	switch {
	case !maps.Equal(o.runs, stored.runs):
		return errors.New("memory and the store differ in the tasks of a statement")
	case !maps.Equal(o.mentions, stored.mentions):
		return errors.New("memory and the store differ in the statements that name a table")
	}
	return nil
}
