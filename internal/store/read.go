package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// Stop, returned by a Scan's visitor, ends the scan without error.
var Stop = errors.New("stop the scan") //nolint:staticcheck // a signal, like fs.SkipAll

// Reader reads one consistent state of the store. Snapshot and Tx are Readers.
type Reader interface {
	// Get returns a copy of key's value, or ErrNotFound.
	Get(key []byte) ([]byte, error)
	// Scan visits a range in key order. key and value are valid only during the visit.
	Scan(r Range, visit func(key, value []byte) error) error
}

// Range selects the keys with a prefix.
type Range struct {
	Prefix []byte
	// From, if set, is the whole key at which to start, itself included.
	From    []byte
	Reverse bool
	// KeysOnly leaves values unread; the visitor gets nil.
	KeysOnly bool
}

// Snapshot is the store as it was at one moment. It is safe for concurrent use.
type Snapshot struct{ reader }

// Snapshot returns the present state, which the caller must Close.
func (s *Store) Snapshot() *Snapshot {
	return &Snapshot{reader{s.db.NewTransaction(false)}}
}

// Close lets the store discard what only this snapshot could see.
func (s *Snapshot) Close() { s.txn.Discard() }

// View calls read with a snapshot that ends with the call.
func (s *Store) View(read func(Reader) error) error {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	return read(snapshot)
}

type reader struct{ txn *badger.Txn }

func (r reader) Get(key []byte) ([]byte, error) {
	item, err := r.txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	value, err := item.ValueCopy(nil)
	return value, cmp.Or(err, checkRead(item, value))
}

// checkRead notices a large value that fails its checksum, which Badger gives as an empty one.
func checkRead(item *badger.Item, value []byte) error {
	if len(value) == 0 && item.ValueSize() > 0 {
		return fmt.Errorf("the stored value of %q is damaged", item.Key())
	}
	return nil
}

func (r reader) Scan(keys Range, visit func(key, value []byte) error) error {
	it := r.txn.NewIterator(badger.IteratorOptions{Prefix: keys.Prefix, Reverse: keys.Reverse})
	defer it.Close()
	for it.Seek(keys.start()); it.Valid(); it.Next() {
		item := it.Item()
		var err error
		if keys.KeysOnly {
			err = visit(item.Key(), nil)
		} else {
			err = item.Value(func(value []byte) error {
				if err := checkRead(item, value); err != nil {
					return err
				}
				return visit(item.Key(), value)
			})
		}
		if errors.Is(err, Stop) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Range) start() []byte {
	switch {
	case r.From != nil:
		return r.From
	case r.Reverse:
		// Longer than any run of 0xff that a key holds: numbers take eight bytes, and text has none.
		return append(bytes.Clone(r.Prefix), bytes.Repeat([]byte{0xff}, 32)...)
	default:
		return r.Prefix
	}
}
