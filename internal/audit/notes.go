package audit

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"headwater/internal/store"
)

// Anyone who can reach the server can cause a refusal, so only so many are stored in a minute.
const (
	notesOfOneCaller = 20
	notesOfStrangers = 100
)

// Note records something that changed nothing: a sign-in or, given its cause, a refusal. It is left
// out once the minute's quota is spent.
func (l *Log) Note(ctx context.Context, e Entry, refusal error) { l.note(withCaller(ctx, e), refusal) }

func (l *Log) note(e Entry, refusal error) {
	if refusal != nil {
		e.Outcome, e.Error = Refused, refusal.Error()
	}
	left := l.quota.take(l.now(), &e)
	if left < 0 {
		return
	}
	if left == 0 {
		e.Detail = strings.TrimSpace("(more like this are left out for the rest of the minute) " + e.Detail)
	}
	if err := l.store.Commit(context.Background(), func(tx *store.Tx) error { return Add(tx, &e) }); err != nil {
		slog.Error("cannot write to the audit log", "action", e.Action, "error", err)
	}
}

// quota counts the notes of the present minute.
type quota struct {
	mu      sync.Mutex
	minute  time.Time
	callers map[caller]int
	// unknown counts the notes without a user. Users are counted only singly, so that strangers cannot crowd them out.
	unknown int
}

type caller struct {
	name    string
	outcome Outcome
}

// take returns how many more notes like e there is room for, or less than zero if there is none for e.
func (q *quota) take(now time.Time, e *Entry) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if minute := now.Truncate(time.Minute); !minute.Equal(q.minute) {
		q.minute, q.callers, q.unknown = minute, map[caller]int{}, 0
	}
	c := caller{cmp.Or(e.User, e.Address), e.Outcome}
	left := notesOfOneCaller - q.callers[c]
	if e.User == "" {
		left = min(left, notesOfStrangers-q.unknown)
	}
	if left > 0 {
		q.callers[c]++
		if e.User == "" {
			q.unknown++
		}
	}
	return left - 1
}
