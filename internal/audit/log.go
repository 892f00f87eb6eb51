package audit

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"headwater/internal/access"
	"headwater/internal/store"
)

const (
	expiryInterval = time.Hour
	expiredAtOnce  = 5000
	cursorFormat   = "%d-%d"
)

// Log is the audit log of one store. It is safe for concurrent use.
type Log struct {
	store  *store.Store
	now    func() time.Time
	quota  quota
	stop   context.CancelFunc
	expiry sync.WaitGroup
}

// Open returns the log that s holds. Entries are removed once they are older than retention, unless that is zero.
func Open(s *store.Store, retention time.Duration, now func() time.Time) *Log {
	life, stop := context.WithCancel(context.Background())
	l := &Log{store: s, now: now, stop: stop}
	if retention > 0 {
		l.expiry.Go(func() { l.keepFor(life, retention) })
	}
	return l
}

// Close stops the removal of old entries.
func (l *Log) Close() {
	l.stop()
	l.expiry.Wait()
}

func (l *Log) keepFor(ctx context.Context, retention time.Duration) {
	for ctx.Err() == nil {
		if err := l.expire(ctx, l.now().Add(-retention)); err != nil && ctx.Err() == nil {
			slog.Error("cannot remove old entries of the audit log", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(expiryInterval):
		}
	}
}

// expire removes the entries from before cutoff, and leaves one that says so.
func (l *Log) expire(ctx context.Context, cutoff time.Time) error {
	ctx, _ = l.Begin(ctx, Entry{Action: "expireAuditLog", Channel: Server, Detail: "entries before " + cutoff.UTC().Format(time.RFC3339)})
	from, end := []byte(entryPrefix), entryKey(cutoff, 0)
	for {
		var old [][]byte
		if err := l.store.View(func(r store.Reader) error {
			return r.Scan(store.Range{Prefix: []byte(entryPrefix), From: from, KeysOnly: true}, func(key, _ []byte) error {
				if len(old) == expiredAtOnce || bytes.Compare(key, end) >= 0 {
					return store.Stop
				}
				old = append(old, bytes.Clone(key))
				return nil
			})
		}); err != nil || len(old) == 0 {
			return err
		}
		if err := l.store.Commit(ctx, func(tx *store.Tx) error {
			for _, key := range old {
				if err := tx.Delete(key); err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return err
		}
		from = old[len(old)-1]
	}
}

// Filter selects entries. Letter case is ignored, and an empty field selects all.
type Filter struct {
	User, Action, Project, JobID string
	// Text is looked for in the target and the detail.
	Text    string
	Outcome Outcome
	Channel Channel
	// From is included, and To is not.
	From, To time.Time
}

func (f *Filter) matches(e *Entry) bool {
	is := func(wanted, value string) bool { return wanted == "" || strings.EqualFold(wanted, value) }
	return is(f.User, e.User) && is(f.Action, e.Action) && is(f.Project, e.Project) &&
		is(string(f.Outcome), string(e.Outcome)) && is(string(f.Channel), string(e.Channel)) && is(f.JobID, e.JobID) &&
		(f.Text == "" || strings.Contains(strings.ToLower(e.Target), f.Text) || strings.Contains(strings.ToLower(e.Detail), f.Text))
}

// Page is a run of entries, newest first.
type Page struct {
	Entries []*Entry
	HasNext bool
	// EndCursor is empty when there are no entries.
	EndCursor string
}

// List returns up to limit entries that follow the cursor after. The admin of a project may list that project's.
func (l *Log) List(ctx context.Context, filter Filter, limit int, after string) (page Page, err error) {
	filter.Project, filter.Text = strings.ToLower(filter.Project), strings.ToLower(filter.Text)
	if err := access.Check(ctx, access.Administer, filter.Project); err != nil {
		return page, err
	}
	keys := store.Range{Prefix: []byte(entryPrefix), Reverse: true}
	if !filter.To.IsZero() {
		keys.From = entryKey(filter.To, 0)
	}
	if after != "" {
		var micros int64
		var id uint64
		if _, err := fmt.Sscanf(after, cursorFormat, &micros, &id); err != nil || id == 0 {
			return page, fmt.Errorf("%.40q is not a cursor of the audit log", after)
		}
		if next := entryKey(time.UnixMicro(micros), id-1); keys.From == nil || bytes.Compare(next, keys.From) < 0 {
			keys.From = next
		}
	}
	var e Entry
	err = l.store.View(func(r store.Reader) error {
		return r.Scan(keys, func(key, value []byte) error {
			switch err := e.decode(key, value); {
			case err != nil:
				return err
			case e.Time.Before(filter.From):
				return store.Stop
			case !filter.matches(&e):
				return ctx.Err()
			case len(page.Entries) == limit:
				page.HasNext = true
				return store.Stop
			}
			page.Entries, page.EndCursor = append(page.Entries, new(e)), fmt.Sprintf(cursorFormat, e.Time.UnixMicro(), e.ID)
			return nil
		})
	})
	return page, err
}
