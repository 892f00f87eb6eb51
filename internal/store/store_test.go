package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, dir string, now func() time.Time) *Store {
	t.Helper()
	s, err := Open(dir, now)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func openNew(t *testing.T) *Store {
	s := open(t, t.TempDir(), time.Now)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func set(keys ...string) func(*Tx) error {
	return func(tx *Tx) (err error) {
		for _, key := range keys {
			err = errors.Join(err, tx.Set([]byte(key), []byte(key)))
		}
		return err
	}
}

func keys(t *testing.T, s *Store, r Range) string {
	t.Helper()
	var found []string
	err := s.View(func(reader Reader) error {
		return reader.Scan(r, func(key, _ []byte) error {
			found = append(found, string(key))
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(found, " ")
}

// together commits changes as one group, and returns the error of each.
func together(s *Store, changes ...func(*Tx) error) []error {
	var group []*request
	for _, change := range changes {
		group = append(group, &request{change: change, done: make(chan error, 1)})
	}
	s.commit(slices.Clone(group))
	errs := make([]error, len(group))
	for i, r := range group {
		errs[i] = <-r.done
	}
	return errs
}

func TestAFailingChangeFailsAlone(t *testing.T) {
	s := openNew(t)
	refusal := errors.New("no")
	var applied []string
	change := func(key string, then func() error) func(*Tx) error {
		return func(tx *Tx) error {
			seen := Shared(tx, "keys", func() *[]string { return new([]string) })
			*seen = append(*seen, key)
			tx.OnCommit(func() { applied = append(applied, key+" of "+strings.Join(*seen, "+")) })
			return errors.Join(set(key)(tx), then())
		}
	}
	fine := func() error { return nil }
	errs := together(s, change("x/a", fine), change("x/b", fine), change("x/c", func() error { return refusal }),
		change("x/d", func() error { panic("oops") }), change("x/e", fine))
	if errors.Join(errs[0], errs[1], errs[4]) != nil || !errors.Is(errs[2], refusal) || !strings.Contains(fmt.Sprint(errs[3]), "oops") {
		t.Errorf("errors: %v", errs)
	}
	if got := keys(t, s, Range{Prefix: []byte("x/")}); got != "x/a x/b x/e" {
		t.Errorf("stored: %s", got)
	}
	if want := []string{"x/a of x/a+x/b", "x/b of x/a+x/b", "x/e of x/e"}; !slices.Equal(applied, want) {
		t.Errorf("applied: %q", applied)
	}
}

func TestOnlyAChangeThatIsTooBigByItselfIsRefused(t *testing.T) {
	s := openNew(t)
	value := make([]byte, 512<<10)
	megabytes := func(prefix string, n int) func(*Tx) error {
		return func(tx *Tx) error {
			for i := range 2 * n {
				if err := tx.Set(fmt.Appendf(nil, "%s%d", prefix, i), value); err != nil {
					return err
				}
			}
			return nil
		}
	}
	errs := together(s, megabytes("a/", 6), megabytes("b/", 6), megabytes("c/", 20))
	if errs[0] != nil || errs[1] != nil || !errors.Is(errs[2], ErrTooBig) {
		t.Errorf("errors: %v", errs)
	}
	if got := keys(t, s, Range{Prefix: []byte("c/"), KeysOnly: true}); got != "" {
		t.Errorf("a refused change stored %s", got)
	}
}

func TestNumbersAndTimesRiseAcrossARestartAndAClockThatFalls(t *testing.T) {
	dir, clock := t.TempDir(), time.Unix(2000, 0)
	for want := uint64(1); want <= 2; want++ {
		s := open(t, dir, func() time.Time { return clock })
		err := s.Commit(t.Context(), func(tx *Tx) error {
			if tx.Number() != want || tx.Time().Unix() != 2000 {
				t.Errorf("commit %d at %v", tx.Number(), tx.Time())
			}
			return set("x")(tx)
		})
		if err = errors.Join(err, s.Close()); err != nil {
			t.Fatal(err)
		}
		clock = time.Unix(1000, 0)
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, time.Now)
	if _, err := Open(dir, time.Now); !errors.Is(err, ErrLocked) {
		t.Errorf("a second Open: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Commit(cancelled, set("x")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled commit: %v", err)
	}
	if err := errors.Join(s.Close(), os.WriteFile(filepath.Join(dir, formatFile), fmt.Appendln(nil, FormatVersion+1), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := s.Commit(t.Context(), set("x")); !errors.Is(err, ErrClosed) {
		t.Errorf("a commit after Close: %v", err)
	}
	if _, err := Open(dir, time.Now); !strings.Contains(fmt.Sprint(err), "upgrade Headwater") {
		t.Errorf("a newer format: %v", err)
	}
}

func TestScansAndSnapshots(t *testing.T) {
	s := openNew(t)
	before := s.Snapshot()
	defer before.Close()
	if err := s.Commit(t.Context(), set("w/1", "x/1", "x/3", "x/\xff\xff", "x0")); err != nil {
		t.Fatal(err)
	}
	if _, err := before.Get([]byte("x/1")); !errors.Is(err, ErrNotFound) {
		t.Errorf("a snapshot saw a later commit: %v", err)
	}
	prefix := []byte("x/")
	for want, r := range map[string]Range{
		"x/1 x/3 x/\xff\xff": {Prefix: prefix},
		"x/\xff\xff x/3 x/1": {Prefix: prefix, Reverse: true},
		"x/3 x/\xff\xff":     {Prefix: prefix, From: []byte("x/2")},
		"x/3 x/1":            {Prefix: prefix, From: []byte("x/3"), Reverse: true},
	} {
		if got := keys(t, s, r); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
