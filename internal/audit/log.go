package audit

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"headwater/internal/access"
	"headwater/internal/store"
)

const (
	expiredAtOnce = 5000
	cursorFormat  = "%d-%d"
)

// Log is the audit log of one store. It is safe for concurrent use.
type Log struct {
	store *store.Store
	now   func() time.Time
	quota quota
}

// Open returns the log that s holds.
func Open(s *store.Store) *Log { return &Log{store: s, now: time.Now} }

// Expire removes the entries from before cutoff, leaves one that says so, and returns how many that was.
func (l *Log) Expire(ctx context.Context, cutoff time.Time) (removed int, err error) {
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
			return removed, err
		}
		if err := l.store.Commit(ctx, func(tx *store.Tx) error {
			for _, key := range old {
				if err := tx.Delete(key); err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return removed, err
		}
		from, removed = old[len(old)-1], removed+len(old)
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

// List returns up to limit entries that follow the cursor after. The admin of a project gets only that project's.
func (l *Log) List(ctx context.Context, filter Filter, limit int, after string) (page Page, err error) {
	filter.Project, filter.Text = strings.ToLower(filter.Project), strings.ToLower(filter.Text)
	administered := access.Projects(ctx, access.Administer)
	if err = access.CheckAny(ctx, access.Administer); filter.Project != "" {
		err = access.Check(ctx, access.Administer, filter.Project)
	}
	if err != nil {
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
			case !filter.matches(&e) || !administered.Has(e.Project):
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
