package store

import (
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// Loader fills a new store with the keys of another, the number of its last commit included.
type Loader struct {
	dir   string
	db    *badger.DB
	batch *badger.WriteBatch
	// unmeasured counts the bytes set since the free space was last measured.
	unmeasured int
}

// NewLoader creates a store in dir. The caller must Close the Loader.
func NewLoader(dir string) (*Loader, error) {
	db, err := openBadger(dir)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", dir, err)
	}
	batch := db.NewWriteBatch()
	batch.SetMaxPendingTxns(1) // bounds memory, and what is written after the disk has filled
	return &Loader{dir: dir, db: db, batch: batch}, nil
}

// Set stores value under key. Neither may be modified afterwards.
func (l *Loader) Set(key, value []byte) error {
	if l.unmeasured += len(key) + len(value); l.unmeasured > 1<<20 {
		l.unmeasured = 0
		if err := CheckRoom(l.dir, 2*Reserve); err != nil {
			return err
		}
	}
	return l.batch.Set(key, value)
}

// Close returns nil once all that was set is on disk.
func (l *Loader) Close() error {
	if err := CheckRoom(l.dir, Reserve); err != nil {
		return err
	}
	return errors.Join(l.batch.Flush(), l.db.Close())
}
