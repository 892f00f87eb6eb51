package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"headwater/internal/failpoint"

	"github.com/dgraph-io/badger/v4"
)

const maxGroup = 128

// Tx is one change's access to the store. It reads its own writes and those of all earlier changes.
type Tx struct {
	reader
	stamp    stamp
	wrote    bool
	onCommit []func()
	shared   map[any]any
}

// Set stores value under key. Neither may be modified afterwards.
func (tx *Tx) Set(key, value []byte) error { return tx.written(tx.txn.Set(key, value)) }

// Delete removes key, which may not be modified afterwards.
func (tx *Tx) Delete(key []byte) error { return tx.written(tx.txn.Delete(key)) }

func (tx *Tx) written(err error) error {
	tx.wrote = true
	if errors.Is(err, badger.ErrTxnTooBig) {
		return ErrTooBig
	}
	return err
}

// Number is this change's commit number. Numbers rise from 1 and are never reused.
func (tx *Tx) Number() uint64 { return tx.stamp.number }

// Renumber gives the rest of the change the next number, for one that names several things by Number.
func (tx *Tx) Renumber() { tx.stamp.number++ }

// Time is when this change commits. It never falls, even when the clock does.
func (tx *Tx) Time() time.Time { return time.UnixMicro(tx.stamp.micros) }

// OnCommit has apply run once the change is on disk, before Commit returns, in commit order.
// Later changes of the same group run before it. apply must be quick, and must not call Commit.
func (tx *Tx) OnCommit(apply func()) { tx.onCommit = append(tx.onCommit, apply) }

// Shared returns the value that the changes of tx's group hold under key, made by create for the
// first that asks. It lets them see each other's plans for memory, and is discarded with the group.
func Shared[T any](tx *Tx, key any, create func() T) T {
	value, ok := tx.shared[key]
	if !ok {
		value = create()
		tx.shared[key] = value
	}
	return value.(T)
}

type stamp struct {
	number uint64
	micros int64
}

func (s stamp) encode() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, s.number), uint64(s.micros))
}

func decodeStamp(b []byte) stamp {
	return stamp{binary.BigEndian.Uint64(b), int64(binary.BigEndian.Uint64(b[8:]))}
}

type request struct {
	change func(*Tx) error
	done   chan error
}

// Commit runs change on the committing goroutine, and returns nil once its writes are on disk.
// If change returns an error, nothing of it is stored. ctx can only end the wait for a turn.
//
// change may be run more than once, since a neighbour's failure discards the whole group. It must
// therefore leave shared memory alone, except through OnCommit.
func (s *Store) Commit(ctx context.Context, change func(*Tx) error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	r := &request{change: withRider(ctx, change), done: make(chan error, 1)}
	select {
	case s.pending <- r:
		return <-r.done
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.closing:
		return ErrClosed
	}
}

func (s *Store) commitGroups() {
	for {
		select {
		case <-s.closing:
			return
		case first := <-s.pending:
			s.commit(s.gather(first))
		}
	}
}

func (s *Store) gather(first *request) []*request {
	group := []*request{first}
	for len(group) < maxGroup {
		select {
		case r := <-s.pending:
			group = append(group, r)
		default:
			return group
		}
	}
	return group
}

// commit answers every request of group. A change that fails after others has seen writes that
// are not yet durable, or may only have lacked room, so those commit first and it runs again.
func (s *Store) commit(group []*request) {
	for size := len(group); len(group) > 0; {
		failed, err := s.attempt(group[:size])
		switch {
		case failed > 0:
			size = failed
			continue
		case failed == 0:
			size = 1
		}
		for _, r := range group[:size] {
			r.done <- err
		}
		group = slices.Delete(group, 0, size)
		size = len(group)
	}
}

// attempt commits all of group or none. failed is the index of the change that returned err, or -1.
func (s *Store) attempt(group []*request) (failed int, err error) {
	txn := s.db.NewTransaction(true)
	defer txn.Discard()
	last, wrote := s.last, false
	var onCommit []func()
	shared := map[any]any{}
	for i, r := range group {
		last = stamp{last.number + 1, max(last.micros, s.now().UnixMicro())}
		tx := &Tx{reader: reader{txn}, stamp: last, shared: shared}
		err := tx.run(r.change)
		if last = tx.stamp; err == nil && tx.wrote {
			wrote, err = true, tx.Set(commitKey, last.encode())
		}
		if err != nil {
			return i, err
		}
		onCommit = append(onCommit, tx.onCommit...)
	}
	if wrote {
		if err := s.write(txn); err != nil {
			s.counters.failures.Add(1)
			return -1, err
		}
		s.last = last
		s.counters.changes.Add(uint64(len(group)))
	}
	for _, apply := range onCommit {
		apply()
	}
	return -1, nil
}

// write makes txn durable. One that Badger fails may still be on disk, where memory would then
// disagree with it, so nothing may follow it.
func (s *Store) write(txn *badger.Txn) error {
	if err := cmp.Or(s.Err(), failpoint.Reach(failpoint.Commit, s.dir)); err != nil {
		return err
	}
	start := time.Now()
	err := txn.Commit()
	if err == nil {
		err = failpoint.Reach(failpoint.Committed, s.dir)
	}
	if err != nil {
		err = fmt.Errorf("a commit failed, and may or may not be on disk, so nothing more is stored until the server is restarted: %w", err)
		s.broken.Store(&err)
		return err
	}
	s.counters.syncs.Add(1)
	s.counters.syncTime.Add(int64(time.Since(start)))
	return nil
}

func (tx *Tx) run(change func(*Tx) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a change panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return change(tx)
}
