package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/workflow/cycle"
	"headwater/workflow/definition"
)

const (
	countersKey      = "w/c"  // counters
	workflowPrefix   = "w/w/" // + name: record
	versionPrefix    = "w/v/" // + name + "/" + number: Version
	definitionPrefix = "w/d/" // + name + "/" + number: definition.Workflow
	filePrefix       = "w/f/" // + digest: the file
	instancePrefix   = "w/i/" // + workflow + "/" + scheduled day + "/" + id: Instance
	unfinishedPrefix = "w/u/" // + id: nothing
	runPrefix        = "w/r/" // + id: runRecord
	alertPrefix      = "w/a/" // + number: alert

	// A commit ends when it has this much of instances, parents and code, which keeps it within the store's limit.
	commitWeight = 8_000
)

type counters struct {
	LastID    int `json:"lastId"`
	LastRun   int `json:"lastRun"`
	LastAlert int `json:"lastAlert"`
	// PlannedThrough is the last day whose scheduled instances all exist.
	PlannedThrough cycle.Day `json:"plannedThrough"`
}

// record is what is kept of a workflow beside its versions.
type record struct {
	Name   string `json:"name"`
	ID     int    `json:"id"`
	Latest int    `json:"latest"`
	// Project is that of the latest version.
	Project string `json:"project"`
	// NodeIDs has every name that a node has had, in lower case.
	NodeIDs     map[string]int `json:"nodeIds"`
	Production  deployment     `json:"production,omitzero"`
	Development deployment     `json:"development,omitzero"`
	// Frozen overrides the mode of nodes, by id, across deployments.
	Frozen map[int]bool `json:"frozen,omitempty"`

	// deployed is the version in production, or nil.
	deployed *definition.Workflow
	zone     *time.Location
}

type deployment struct {
	Version int              `json:"version"`
	Time    time.Time        `json:"time"`
	By      access.Principal `json:"by"`
}

func numbered(prefix string, n int) string { return fmt.Sprintf("%s%09d", prefix, n) }

func versionKey(prefix, workflow string, number int) string {
	return numbered(prefix+workflow+"/", number)
}

func dayPrefix(workflow string, day cycle.Day) string {
	return instancePrefix + workflow + "/" + day.String() + "/"
}

func instanceKey(workflow string, id slot) string { return dayPrefix(workflow, id.day) + id.String() }

func read[T any](r store.Reader, key string) (*T, error) {
	encoded, err := r.Get([]byte(key))
	if err != nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal(encoded, value)
}

func get[T any](s *store.Store, key string) (*T, error) {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	return read[T](snapshot, key)
}

func scan[T any](s *store.Store, keys store.Range, visit func(*T) error) error {
	return s.View(func(r store.Reader) error {
		return r.Scan(keys, func(_, encoded []byte) error {
			value := new(T)
			if err := json.Unmarshal(encoded, value); err != nil {
				return err
			}
			return visit(value)
		})
	})
}

func under(prefix string) store.Range { return store.Range{Prefix: []byte(prefix)} }

func set(tx *store.Tx, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Set([]byte(key), encoded)
}

// write is a change that memory has and the store has not: of a key, or else of an instance.
type write struct {
	key   string
	value any

	instance *Instance
	removed  bool
	// job is submitted in the commit that stores the instance as running.
	job   *job.Spec
	owner access.Principal
}

// journal holds writes in the order of their causes, so that a crash between two commits leaves a state that once was.
type journal struct {
	writes []*write
	latest map[slot]*write
	// fault is a failed read since the last flush, after which memory cannot be trusted.
	fault error
}

func (j *journal) put(key string, value any) {
	j.writes = append(j.writes, &write{key: key, value: value})
}

func (j *journal) save(i *Instance) *write {
	w := &write{instance: i}
	if j.latest == nil {
		j.latest = map[slot]*write{}
	}
	j.writes, j.latest[i.Slot] = append(j.writes, w), w
	return w
}

// flush stores the journal. After an error, memory must be loaded afresh.
func (s *Scheduler) flush() error {
	pending := s.journal
	s.journal = journal{}
	writes := slices.DeleteFunc(pending.writes, func(w *write) bool { return w.instance != nil && pending.latest[w.instance.Slot] != w })
	err := pending.fault
	for err == nil && len(writes) > 0 {
		size := commitSize(writes)
		err, writes = s.commit(writes[:size]), writes[size:]
	}
	s.stale = s.stale || err != nil
	return err
}

func commitSize(writes []*write) int {
	weight := 0
	for i, w := range writes {
		if weight += 4; w.instance != nil {
			weight += len(w.instance.Parents) / 4
		}
		if w.job != nil {
			weight += 16 + len(w.job.Code)/256
		}
		if weight >= commitWeight {
			return i + 1
		}
	}
	return len(writes)
}

// commit stores writes, and submits their jobs with them.
func (s *Scheduler) commit(writes []*write) error {
	jobIDs := map[*Instance][]string{}
	err := s.config.Store.Commit(context.Background(), func(tx *store.Tx) error {
		for _, w := range writes {
			if w.job != nil {
				tx.Renumber()
				submitted, err := s.config.Engine.SubmitIn(tx, w.owner, *w.job)
				if err != nil {
					return err
				}
				started := *w.instance
				started.JobIDs = append(slices.Clip(started.JobIDs), submitted.ID)
				jobIDs[w.instance], w = started.JobIDs, &write{instance: &started}
			}
			if err := w.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, ids := range jobIDs {
		i.JobIDs = ids
		s.watch(i)
	}
	return nil
}

func (w *write) apply(tx *store.Tx) error {
	i := w.instance
	if i == nil && w.removed {
		return tx.Delete([]byte(w.key))
	}
	if i == nil {
		return set(tx, w.key, w.value)
	}
	key, mark := instanceKey(i.Workflow, i.Slot), []byte(unfinishedPrefix+i.ID())
	switch {
	case w.removed:
		return errors.Join(tx.Delete([]byte(key)), tx.Delete(mark))
	case i.State.ended():
		return errors.Join(set(tx, key, i), tx.Delete(mark))
	}
	return errors.Join(set(tx, key, i), tx.Set(mark, nil))
}

// find returns an instance as it stands now, or nil.
func (s *Scheduler) find(id slot) *Instance {
	if l := s.live[id]; l != nil {
		return l.Instance
	}
	if w := s.journal.latest[id]; w != nil {
		if w.removed {
			return nil
		}
		return w.instance
	}
	i, err := get[Instance](s.config.Store, instanceKey(s.homes[id.node], id))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		s.journal.fault = err
	}
	return i
}
