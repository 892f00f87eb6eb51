// Package store keeps all metadata in one Badger database, and commits changes to it in synced groups.
//
// Each package owns a key prefix, which docs/storage.md lists. m/ is the store's own.
package store

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"golang.org/x/sys/unix"
)

const garbageInterval = 10 * time.Minute

var commitKey = []byte("m/commit")

// Errors that callers test for.
var (
	ErrLocked   = errors.New("in use by another process")
	ErrClosed   = errors.New("the store is closed")
	ErrNotFound = errors.New("not found")
	ErrTooBig   = errors.New("the change is too large for one commit")
	ErrDiskFull = errors.New("the disk that holds the data folder is full")
)

// Store is an open metadata folder.
type Store struct {
	dir     string
	db      *badger.DB
	now     func() time.Time
	pending chan *request
	closing chan struct{}
	workers sync.WaitGroup
	// last belongs to the committing goroutine.
	last stamp
	// broken is set once a commit has failed, and may or may not be on disk.
	broken   atomic.Pointer[error]
	counters counters
}

// Open opens or creates the store in dir, and leaves one of a newer format untouched. now is the clock of Tx.Time.
func Open(dir string, now func() time.Time) (*Store, error) {
	db, err := openBadger(dir)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	s := &Store{dir: dir, db: db, now: now, pending: make(chan *request), closing: make(chan struct{})}
	if err := s.View(func(r Reader) (err error) {
		s.last, err = lastStamp(r)
		return err
	}); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", dir, err), db.Close())
	}
	s.workers.Go(s.commitGroups)
	s.workers.Go(s.collectGarbage)
	return s, nil
}

func openBadger(dir string) (*badger.DB, error) {
	format, err := readFormat(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := CheckRoom(dir, Reserve); err != nil {
		// A server that runs on a full disk still answers its commands' reads.
		if isLocked(dir) {
			return nil, ErrLocked
		}
		return nil, err
	}
	// Badger maps its files, so they count as resident memory: hence the stronger compression. It also pools
	// eight buffers, which double until they hold a memtable twice over: these sizes stop them at 124 MB.
	// A smaller memtable would save more, but a commit may hold only 15% of it.
	tuning := badger.DefaultOptions(dir)
	tuning.TableSizeMultiplier = 1
	db, err := badger.Open(tuning.
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithNumMemtables(1).
		WithMemTableSize(56 << 20).
		WithBlockSize(16 << 10).
		WithNumCompactors(2).
		WithBlockCacheSize(32 << 20).
		WithCompression(options.ZSTD).
		WithVerifyValueChecksum(true).
		WithLogger(nil))
	switch {
	case err != nil && strings.Contains(err.Error(), "Cannot acquire directory lock"): // Badger flattens this error to text
		return nil, ErrLocked
	case err != nil:
		return nil, err
	case format == 0:
		if err := writeFormat(dir); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// isLocked tries the lock that Badger takes on its folder.
func isLocked(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	return errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func lastStamp(r Reader) (stamp, error) {
	last, err := r.Get(commitKey)
	if errors.Is(err, ErrNotFound) {
		return stamp{}, nil
	}
	if err != nil {
		return stamp{}, err
	}
	return decodeStamp(last), nil
}

// LastCommit returns the Number of the last change that r sees.
func LastCommit(r Reader) (uint64, error) {
	last, err := lastStamp(r)
	return last.number, err
}

func (s *Store) collectGarbage() {
	ticker := time.NewTicker(garbageInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.closing:
			return
		case <-ticker.C:
			// It may rewrite half a log file. Its usual error says that nothing was worth that.
			if CheckRoom(s.dir, Reserve+uint64(s.db.Opts().ValueLogFileSize)/2) == nil {
				_ = s.db.RunValueLogGC(0.5)
			}
		}
	}
}

// Close finishes the group being committed, refuses later changes and releases the folder.
// On a full disk the folder is released only when the process ends.
func (s *Store) Close() error {
	close(s.closing)
	s.workers.Wait()
	if err := CheckRoom(s.dir, Reserve); errors.Is(err, ErrDiskFull) {
		// Badger would flush its memtable. Every commit is in its log, which the next Open replays.
		slog.Warn("the metadata is safe, but cannot be tidied before the next start", "error", err)
		return nil
	}
	return s.db.Close()
}
