package catalog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"headwater/internal/store"
)

// MaxPartitions is the most partitions that a table may have.
const MaxPartitions = 60_000

// ErrTooManyPartitions is returned for a change that would pass MaxPartitions.
var ErrTooManyPartitions = fmt.Errorf("a table may have at most %d partitions", MaxPartitions)

// File is an immutable Parquet file.
type File struct {
	// Path is relative to the warehouse, with forward slashes.
	Path  string `json:"path"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Checksum is the CRC-32C of the content. It is zero in a file that Spark wrote.
	Checksum uint32 `json:"crc,omitempty"`
}

// Partition is the rows that share partition values. A table without partition keys keeps its rows
// in one Partition with no values, from its first write on.
type Partition struct {
	// Values has one value for each partition key.
	Values []string `json:"values,omitempty"`
	// Version is the commit number of the last write. Compaction keeps it.
	Version           uint64    `json:"version"`
	Created           time.Time `json:"created"`
	Modified          time.Time `json:"modified"`
	LifecycleDisabled bool      `json:"lifecycleDisabled,omitempty"`
	Files             []File    `json:"files,omitempty"`
}

// Rows is the number of rows in the partition.
func (p *Partition) Rows() (rows int64) {
	for _, f := range p.Files {
		rows += f.Rows
	}
	return rows
}

// Bytes is the size of the partition's files.
func (p *Partition) Bytes() (size int64) {
	for _, f := range p.Files {
		size += f.Bytes
	}
	return size
}

// PartitionName writes values of t's leading partition keys as dt=20240301/hh=05.
func (t *Table) PartitionName(values []string) string {
	levels := make([]string, len(values))
	for i, value := range values {
		levels[i] = t.PartitionKeys[i].Name + "=" + value
	}
	return strings.Join(levels, "/")
}

// Each value ends in a zero byte, which no value holds, so keys sort as the lists of values do.
func partitionKey(storage StorageID, values []string) []byte {
	key := numberKey(partitionPrefix, storage)
	for _, value := range values {
		key = append(append(key, value...), 0)
	}
	return key
}

// GetPartition returns the partition of t with exactly these values, or ErrNotFound.
func GetPartition(r store.Reader, t *Table, values []string) (*Partition, error) {
	return load[Partition](r, partitionKey(t.Storage, values), "partition", t.PartitionName(values))
}

// PartitionRange selects partitions by their values, compared as text. The zero value selects all.
// A scan costs time for the partitions in its range alone.
type PartitionRange struct {
	// Prefix fixes the values of the leading keys.
	Prefix []string
	// Min and Max, unless empty, bound the value of the next key, themselves included.
	Min, Max string
	// After, if set, skips the partitions up to and including this one, in the order of the scan.
	After   []string
	Reverse bool
	// Match, if set, is asked before a partition is decoded.
	Match func(values []string) bool
}

// Partitions visits the partitions of t in a range, in order of their values. visit may return store.Stop.
func Partitions(r store.Reader, t *Table, in PartitionRange, visit func(*Partition) error) error {
	prefix := partitionKey(t.Storage, in.Prefix)
	low, high := append(bytes.Clone(prefix), in.Min...), append(bytes.Clone(prefix), 0xff)
	if in.Max != "" {
		high = append(append(bytes.Clone(prefix), in.Max...), 1)
	}
	keys, after := store.Range{Prefix: prefix, From: low, Reverse: in.Reverse}, partitionKey(t.Storage, in.After)
	if in.Reverse {
		keys.From = high
	}
	if in.After != nil && (bytes.Compare(after, keys.From) < 0) == in.Reverse {
		keys.From = after
	}
	return r.Scan(keys, func(key, value []byte) error {
		switch {
		case bytes.Compare(key, low) < 0 || bytes.Compare(key, high) > 0:
			return store.Stop
		case in.After != nil && bytes.Equal(key, after), in.Match != nil && !in.Match(partitionValues(key)):
			return nil
		}
		p, err := decode[Partition](key, value)
		if err != nil {
			return err
		}
		return visit(p)
	})
}

func partitionValues(key []byte) []string {
	values := strings.Split(string(key[len(partitionPrefix)+8:]), "\x00")
	return values[:len(values)-1]
}

// PartitionEdit replaces Before, as it was read in the same Tx, with After. Before is nil for a new
// partition, and After for one that is dropped.
type PartitionEdit struct{ Before, After *Partition }

// EditPartitions applies edits to the local table t, which was read in tx, and keeps its totals.
// The table's Version and Modified move only if a partition comes, goes or changes its own.
func (c *Catalog) EditPartitions(tx *store.Tx, t *Table, edits ...PartitionEdit) error {
	for _, edit := range edits {
		before, after := edit.Before, edit.After
		if before != nil {
			t.addToTotals(before, -1)
			if err := tx.Delete(partitionKey(t.Storage, before.Values)); err != nil {
				return err
			}
		}
		if after != nil {
			t.addToTotals(after, 1)
			t.noteIrregular(after.Values)
			if err := put(tx, partitionKey(t.Storage, after.Values), after); err != nil {
				return err
			}
		}
		if before == nil || after == nil || before.Version != after.Version {
			t.Version, t.Modified = tx.Number(), tx.Time()
		} else if !before.Modified.Equal(after.Modified) {
			t.Modified = tx.Time()
		}
	}
	if t.PartitionCount > MaxPartitions {
		return ErrTooManyPartitions
	}
	return put(tx, []byte(tablePrefix+t.Name), t)
}

func (t *Table) addToTotals(p *Partition, sign int) {
	t.Rows += int64(sign) * p.Rows()
	t.Bytes += int64(sign) * p.Bytes()
	if t.Partitioned() {
		t.PartitionCount += sign
	}
}

func (t *Table) noteIrregular(values []string) {
	const exactInDouble = 1 << 53
	for level, value := range values {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || strconv.FormatInt(n, 10) != value || n >= exactInDouble || n <= -exactInDouble {
			t.IrregularLevels |= 1 << level
		}
	}
}

// StoredFiles returns the paths of all files that the partitions of a storage refer to.
func StoredFiles(r store.Reader, storage StorageID) (map[string]bool, error) {
	paths := map[string]bool{}
	err := scan(r, store.Range{Prefix: partitionKey(storage, nil)}, func(p *Partition) error {
		for _, f := range p.Files {
			paths[f.Path] = true
		}
		return nil
	})
	return paths, err
}

// PurgeRetired deletes up to limit partition records of dropped tables, which Drop leaves behind
// since they may not fit in one commit. It reports whether any may remain.
func (c *Catalog) PurgeRetired(tx *store.Tx, limit int) (more bool, err error) {
	retired, err := firstKeys(tx, []byte(retiredPrefix), limit)
	if err != nil {
		return false, err
	}
	for _, marker := range retired {
		storage := StorageID(binary.BigEndian.Uint64(marker[len(retiredPrefix):]))
		keys, err := firstKeys(tx, partitionKey(storage, nil), limit)
		if err != nil {
			return false, err
		}
		if len(keys) < limit {
			keys = append(keys, marker)
		}
		for _, key := range keys {
			if err := tx.Delete(key); err != nil {
				return false, err
			}
		}
		if limit -= len(keys); limit <= 0 {
			return true, nil
		}
	}
	return false, nil
}

func firstKeys(r store.Reader, prefix []byte, limit int) ([][]byte, error) {
	var keys [][]byte
	err := r.Scan(store.Range{Prefix: prefix, KeysOnly: true}, func(key, _ []byte) error {
		if keys = append(keys, bytes.Clone(key)); len(keys) == limit {
			return store.Stop
		}
		return nil
	})
	return keys, err
}
