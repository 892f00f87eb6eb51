package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"headwater/internal/access"
	"headwater/internal/store"
)

type (
	addressKey struct{}
	attemptKey struct{}
)

// WithAddress says from which host and port the requests under the returned context come.
func WithAddress(ctx context.Context, remote string) context.Context {
	host, _, _ := net.SplitHostPort(remote) // a connection without one leaves it empty
	return context.WithValue(ctx, addressKey{}, host)
}

func withCaller(ctx context.Context, e Entry) Entry {
	e.User, e.JobID = access.From(ctx).Name, access.JobFrom(ctx)
	e.Address, _ = ctx.Value(addressKey{}).(string)
	return e
}

// Attempt is a request for a change, while it is being served.
type Attempt struct {
	log *Log

	mu sync.Mutex
	// stored has no ID until a commit has carried the entry.
	entry, stored Entry
	// ended keeps work that outlives the request from adding to the entry.
	ended bool
}

// Begin starts an attempt by the caller. Its entry rides in the first commit that writes under the
// returned context, so it costs no commit of its own.
func (l *Log) Begin(ctx context.Context, e Entry) (context.Context, *Attempt) {
	a := &Attempt{log: l, entry: withCaller(ctx, e)}
	return store.WithRider(context.WithValue(ctx, attemptKey{}, a), a.save), a
}

// About gives the attempt that ctx is part of, if any, the project and the target that it lacks.
func About(ctx context.Context, project, target string) {
	if a, ok := ctx.Value(attemptKey{}).(*Attempt); ok {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !a.ended {
			a.entry.Project, a.entry.Target = cmp.Or(a.entry.Project, project), cmp.Or(a.entry.Target, target)
		}
	}
}

func (a *Attempt) state() (entry, stored Entry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	entry = a.entry
	entry.ID, entry.Time = a.stored.ID, a.stored.Time
	return entry, a.stored
}

// save brings the stored entry up to date.
func (a *Attempt) save(tx *store.Tx) (err error) {
	entry, stored := a.state()
	// Memory learns of a commit only after its whole group, which may hold several of this attempt.
	inGroup := store.Shared(tx, a, func() *Entry { return &stored })
	switch entry.ID, entry.Time = inGroup.ID, inGroup.Time; {
	case entry == *inGroup:
		return nil
	case entry.ID == 0:
		err = Add(tx, &entry)
	default:
		err = put(tx, entry)
	}
	*inGroup = entry
	tx.OnCommit(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.stored = entry
	})
	return err
}

// End settles the entry, given how the request ended. The request may be acknowledged only if End returns nil.
// One that failed and changed nothing leaves no entry, unless it was refused.
func (a *Attempt) End(cause error) error {
	a.mu.Lock()
	a.ended = true
	a.mu.Unlock()
	entry, stored := a.state()
	if cause != nil && stored.ID == 0 {
		if errors.Is(cause, access.ErrDenied) {
			a.log.note(entry, cause)
		}
		return nil
	}
	if cause != nil {
		a.mu.Lock()
		a.entry.Outcome, a.entry.Error = Failed, cause.Error()
		a.mu.Unlock()
	} else if entry == stored {
		return nil
	}
	if err := a.log.store.Commit(context.Background(), a.save); err != nil {
		return fmt.Errorf("the change was made, but could not be written to the audit log: %w", err)
	}
	return nil
}
