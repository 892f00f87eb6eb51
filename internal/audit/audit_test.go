package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"headwater/internal/access"
	"headwater/internal/store"
)

var start = time.Date(2024, time.March, 1, 12, 0, 0, 0, time.UTC)

type fixture struct {
	*Log
	t       *testing.T
	admin   context.Context
	elapsed atomic.Int64
}

func open(t *testing.T) *fixture {
	f := &fixture{t: t, admin: WithAddress(access.With(t.Context(), access.Admin), "192.0.2.1:4000")}
	now := func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }
	s, err := store.Open(t.TempDir(), now)
	f.check(err)
	f.Log = &Log{store: s, now: now}
	t.Cleanup(func() { f.check(s.Close()) })
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) write(ctx context.Context) (number uint64) {
	f.check(f.store.Commit(ctx, func(tx *store.Tx) error {
		number = tx.Number()
		return tx.Set([]byte("x"), nil)
	}))
	return number
}

func (f *fixture) all(filter Filter) []*Entry {
	page, err := f.List(f.admin, filter, 10_000, "")
	f.check(err)
	return page.Entries
}

func TestAnEntryRidesInTheCommitOfItsChange(t *testing.T) {
	f := open(t)
	ctx, attempt := f.Begin(f.admin, Entry{Action: "change", Channel: HTTP, Detail: "url=mysql://ann:hunter2@db"})
	f.check(f.store.Commit(ctx, func(*store.Tx) error { return nil }))
	if len(f.all(Filter{})) != 0 {
		t.Fatal("a commit that wrote nothing carried the entry")
	}
	About(ctx, "Shop", "orders")
	number := f.write(ctx)
	want := Entry{
		ID: 1, Time: start.Local(), User: "admin", Action: "change", Project: "shop", Target: "orders", Detail: "url=mysql://ann:***@db",
		Outcome: Accepted, Channel: HTTP, Address: "192.0.2.1",
	}
	if got := f.all(Filter{}); len(got) != 1 || *got[0] != want {
		t.Fatalf("before the attempt's end, the log has %+v", got)
	}
	f.check(attempt.End(nil))
	if next := f.write(f.admin); next != number+1 {
		t.Errorf("the entry cost %d commits", next-number-1)
	}
}

func TestConcurrentCommitsOfAnAttemptLeaveOneEntry(t *testing.T) {
	f := open(t)
	const attempts = 20
	var writers sync.WaitGroup
	for range attempts {
		ctx, _ := f.Begin(f.admin, Entry{Action: "change"})
		for range 5 {
			writers.Go(func() { f.write(ctx) })
			// A neighbour's failure makes the group run again.
			writers.Go(func() { _ = f.store.Commit(ctx, func(*store.Tx) error { return errors.ErrUnsupported }) })
		}
	}
	writers.Wait()
	if got := f.all(Filter{}); len(got) != attempts || got[0].ID != attempts {
		t.Errorf("there are %d entries, up to %+v", len(got), got[0])
	}
}

func TestOutcomes(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		writes bool
		cause  error
		want   []Outcome
	}{
		"a change outside the store": {want: []Outcome{Accepted}},
		"bad input":                  {cause: broken},
		"half a change":              {writes: true, cause: broken, want: []Outcome{Failed}},
		"no right":                   {cause: fmt.Errorf("%w: no", access.ErrDenied), want: []Outcome{Refused}},
	} {
		f := open(t)
		ctx, attempt := f.Begin(f.admin, Entry{Action: "change"})
		if c.writes {
			f.write(ctx)
		}
		f.check(attempt.End(c.cause))
		var got []Outcome
		for _, e := range f.all(Filter{}) {
			if got = append(got, e.Outcome); c.cause != nil && e.Error != c.cause.Error() {
				t.Errorf("%s has the error %q", name, e.Error)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s gives %v, want %v", name, got, c.want)
		}
	}
}

func TestRefusalsAreBounded(t *testing.T) {
	f := open(t)
	refuse := func(ctx context.Context) { f.Note(ctx, Entry{Action: "signIn"}, access.ErrSignedOut) }
	for i := range 3 * notesOfStrangers {
		refuse(WithAddress(t.Context(), fmt.Sprintf("192.0.2.%d:1", i%200)))
	}
	for range 3 * notesOfOneCaller {
		refuse(f.admin)
	}
	got := f.all(Filter{})
	if len(got) != notesOfStrangers+notesOfOneCaller || !strings.Contains(got[0].Detail, "left out") || got[1].Detail != "" {
		t.Errorf("there are %d entries, up to %+v", len(got), got[0])
	}
	f.elapsed.Add(int64(time.Minute))
	if refuse(f.admin); len(f.all(Filter{})) != len(got)+1 {
		t.Error("the next minute has no quota of its own")
	}
}

func (f *fixture) addDays(days int) {
	for day := range days {
		for _, user := range []string{"ann", "bob"} {
			f.check(f.store.Commit(f.admin, func(tx *store.Tx) error {
				return Add(tx, &Entry{User: user, Action: "change", Target: fmt.Sprintf("Day%d", day)})
			}))
		}
		f.elapsed.Add(int64(24 * time.Hour))
	}
}

func TestFiltersAndPages(t *testing.T) {
	f := open(t)
	f.addDays(4)
	for want, filter := range map[string]Filter{
		"[8 7 6 5 4 3 2 1]": {Action: "CHANGE", Outcome: Accepted},
		"[7 5 3 1]":         {User: "Ann"},
		"[4 3]":             {Text: "dAY1"},
		"[6 5 4 3]":         {From: start.AddDate(0, 0, 1), To: start.AddDate(0, 0, 3)},
		"[]":                {Project: "shop"},
	} {
		var ids []uint64
		for page := (Page{HasNext: true}); page.HasNext; {
			var err error
			page, err = f.List(f.admin, filter, 3, page.EndCursor)
			f.check(err)
			for _, e := range page.Entries {
				ids = append(ids, e.ID)
			}
		}
		if got := fmt.Sprint(ids); got != want {
			t.Errorf("%+v gives %s, want %s", filter, got, want)
		}
	}
	if _, err := f.List(f.admin, Filter{}, 1, "nonsense"); err == nil {
		t.Error("a wrong cursor was taken")
	}
	if _, err := f.List(t.Context(), Filter{}, 1, ""); err == nil {
		t.Error("a stranger read the log")
	}
}

func TestExpiryLeavesItsOwnEntry(t *testing.T) {
	f := open(t)
	f.addDays(3)
	for range 2 {
		_, err := f.Expire(t.Context(), start.AddDate(0, 0, 2))
		f.check(err)
	}
	if got := f.all(Filter{}); len(got) != 3 || got[0].Action != "expireAuditLog" || got[2].ID != 5 {
		t.Errorf("the log has %+v", got)
	}
}
