package lineage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/tasks_history"
)

// Unread is the tables that tasks have written, and that none has read.
type Unread struct {
	// Tables has the largest first.
	Tables []UnreadTable
	// BlindSpots say, in whole sentences, which readers the history cannot show.
	BlindSpots []string
}

// UnreadTable is one table that exists, with the jobs that maintain it.
type UnreadTable struct {
	Table *catalog.Table
	// LastRead is zero unless it was read before the time that was asked about.
	LastRead time.Time
	// Maintainers has the one that wrote last first.
	Maintainers []Maintainer
}

// Maintainer is the tasks of one scheduler node, or with none of one owner, that wrote a table.
type Maintainer struct {
	TaskCount int
	Last      tasks_history.Ref
}

// use is what history says of one table's readers.
type use struct {
	// lastRead is that of the tasks that surely read it. feeds holds the tables whose writers may only define a view.
	lastRead time.Time
	feeds    map[string]time.Time
	writers  []Maintainer
}

// Unread returns the tables of a project, or of all, that no task has read since a time, which may be zero.
// A task that reads a table only to write it back is no reader, and nor is a view that nothing reads.
// Readers out of sight count too.
func (x *Index) Unread(ctx context.Context, project string, since time.Time, sight access.Sight) (*Unread, error) {
	project = strings.ToLower(project)
	if err := x.requireProject(project, sight); err != nil {
		return nil, err
	}
	uses, unread := map[string]*use{}, &Unread{}
	err := x.look(ctx, Query{From: since}, func(l *lens) {
		for i, t := range l.view.Tables() {
			if uses[t.Name] = l.useOf(t); i%1024 == 0 {
				l.rest()
			}
		}
		unread.BlindSpots = l.blindSpots()
	})
	if err != nil {
		return nil, err
	}
	unread.BlindSpots = append(x.coveredTime(since), unread.BlindSpots...)
	err = x.store.View(func(r store.Reader) error {
		for name, u := range uses {
			if u.writers == nil || tasks_history.IsURI(name) || project != "" && tasks_history.ProjectOf(name) != project ||
				!sight.Sees(tasks_history.ProjectOf(name)) {
				continue
			}
			last, err := lastRead(r, uses, name, map[string]bool{})
			if err != nil {
				return err
			}
			if !last.IsZero() && !last.Before(since) {
				continue
			}
			t, err := catalog.Get(r, name)
			if err == nil && !t.Dropped() && t.Kind != catalog.KindView {
				unread.Tables = append(unread.Tables, UnreadTable{Table: t, LastRead: last, Maintainers: u.writers})
			} else if err != nil && !errors.Is(err, catalog.ErrNotFound) {
				return err
			}
		}
		return context.Cause(ctx)
	})
	slices.SortFunc(unread.Tables, func(a, b UnreadTable) int {
		return cmp.Or(cmp.Compare(b.Table.Bytes, a.Table.Bytes), cmp.Compare(a.Table.Name, b.Table.Name))
	})
	return unread, err
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (l *lens) useOf(t *tasks_history.Table) *use {
	u := &use{feeds: map[string]time.Time{}}
	for _, s := range t.Readers() {
		switch at := l.view.Last(s).Time(); {
		case len(s.Outputs) != 1:
			u.lastRead = later(u.lastRead, at)
		case s.Outputs[0] != t:
			u.feeds[s.Outputs[0].Name] = later(u.feeds[s.Outputs[0].Name], at)
		}
	}
	places := map[[2]string]int{}
	for _, s := range t.Writers {
		if !slices.Contains(s.Outputs, t) {
			continue
		}
		who := [2]string{s.NodeID + s.NodeName, ""}
		if who[0] == "" {
			who[1] = s.Owner
		}
		last := l.view.Last(s)
		at, known := places[who]
		if !known {
			at, places[who], u.writers = len(u.writers), len(u.writers), append(u.writers, Maintainer{Last: last})
		}
		m := &u.writers[at]
		if m.TaskCount += len(l.view.Runs(s, allTime)); last.Compare(m.Last) > 0 {
			m.Last = last
		}
	}
	slices.SortFunc(u.writers, func(a, b Maintainer) int { return b.Last.Compare(a.Last) })
	return u
}

// lastRead takes the readers of a view, and not its definition, for readers of what lies under it.
func lastRead(r store.Reader, uses map[string]*use, name string, seen map[string]bool) (time.Time, error) {
	u := uses[name]
	if u == nil || seen[name] {
		return time.Time{}, nil
	}
	seen[name] = true
	last := u.lastRead
	for consumer, at := range u.feeds {
		t, err := catalog.Get(r, consumer)
		if err == nil && t.Kind == catalog.KindView {
			at, err = lastRead(r, uses, consumer, seen)
		}
		if err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return last, err
		}
		last = later(last, at)
	}
	return last, nil
}

func (x *Index) coveredTime(since time.Time) (sentences []string) {
	first, _, count := x.history.Span()
	if count > 0 && !first.Before(since) {
		sentences = append(sentences, fmt.Sprintf("The history begins on %s, so it shows no reader from before then.", first.In(x.zone).Format(time.DateOnly)))
	}
	if days := x.history.MissingDays(since, time.Time{}, x.zone); len(days) > 0 {
		sentences = append(sentences, fmt.Sprintf("The imported history has no tasks on %s.", someOf(dayRanges(days))))
	}
	if _, last := x.history.ImportedDays(x.zone); !last.IsZero() {
		sentences = append(sentences, fmt.Sprintf("The imported history ends on %s. It lacks readers in projects that were not exported, "+
			"and those that are no tasks there: Tunnel downloads, Data Integration, the storage API and engines such as Hologres.", last.Format(time.DateOnly)))
	}
	return sentences
}

func (l *lens) blindSpots() (sentences []string) {
	if blind := l.blindTasks(); blind > 0 {
		sentences = append(sentences, fmt.Sprintf("%s list no tables and have SQL that could not be read.", counted(blind, "task")))
	}
	return append(sentences,
		"Sample rows in the console, and programs that open the warehouse's files, leave no task. Failed tasks are not counted.")
}
