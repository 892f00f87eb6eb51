package store

import (
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Reserve is the free space below which nothing is committed. Badger writes through mapped files, where
// a full disk kills the process and returns no error. This much holds the flush of a whole memtable.
const Reserve = 64 << 20

// CheckRoom returns ErrDiskFull unless the disk that holds dir has so many bytes free.
func CheckRoom(dir string, bytes uint64) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return fmt.Errorf("measure the free space of %s: %w", dir, err)
	}
	// Some file systems report no size at all.
	if free := disk.Bavail * uint64(disk.Bsize); disk.Blocks > 0 && free < bytes {
		return fmt.Errorf("%w: %d MiB are free, and writing needs %d MiB", ErrDiskFull, free>>20, bytes>>20)
	}
	return nil
}

// Err says why changes are being refused, or is nil. ErrDiskFull ends by itself once there is room.
func (s *Store) Err() error {
	if err := s.broken.Load(); err != nil {
		return *err
	}
	return CheckRoom(s.dir, Reserve)
}

// Verify reads all sorted files of the store against their checksums. A scan does not: it may end early at damage.
func (s *Store) Verify() error { return s.db.VerifyChecksum() }

// Activity is what a Store has done since Open.
type Activity struct {
	// Changes were stored in Syncs groups. Failures counts the groups that could not be.
	Changes, Syncs, Failures uint64
	SyncTime                 time.Duration
	// DiskBytes is the size of the store's sorted files.
	DiskBytes int64
}

type counters struct {
	changes, syncs, failures atomic.Uint64
	syncTime                 atomic.Int64
}

// Activity returns the present figures.
func (s *Store) Activity() Activity {
	c := &s.counters
	activity := Activity{Changes: c.changes.Load(), Syncs: c.syncs.Load(), Failures: c.failures.Load(), SyncTime: time.Duration(c.syncTime.Load())}
	for _, level := range s.db.Levels() {
		activity.DiskBytes += level.Size
	}
	return activity
}
