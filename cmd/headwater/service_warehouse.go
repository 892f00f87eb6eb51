package main

import (
	"errors"
	"math"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"headwater/engine/duckdb"
	"headwater/engine/sqljob"
	"headwater/engine/warehouse"
)

// openWarehouse opens the tables' files and what runs SQL on them.
func (s *service) openWarehouse() error {
	options := s.settings.duckdb
	options.Dir = filepath.Join(s.dir, "engine")
	pool, err := duckdb.NewPool(options)
	if err != nil {
		return err
	}
	s.onClose(pool.Close)
	config := warehouse.Config{Store: s.Store, Catalog: s.Catalog, Lineage: s.Lineage, Engine: pool, Zone: s.Zone, Now: time.Now, HoldExpiry: s.settings.inspecting}
	if err := s.settings.storage.apply(&config, s.dir); err != nil {
		return err
	}
	w, err := warehouse.Open(config)
	if err != nil {
		return err
	}
	s.onClose(func() error { w.Close(); return nil })
	s.warehouse = w
	if err := s.openUserCode(); err != nil {
		return err
	}
	s.SQL = sqljob.New(w, s.Resources, s.Workers, filepath.Join(s.dir, "transfers"))
	s.SQL.Secrets = s.secrets
	return nil
}

// byteSize is a flag that takes 4GiB or 500MB.
type byteSize int64

func (b *byteSize) String() string {
	if *b == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*b))
}

func (*byteSize) Type() string { return "size" }

func (b *byteSize) Set(text string) error {
	const smallest = 1 << 20 // a bare number was surely not meant as bytes
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 || 0 < size && size < smallest {
		return errors.New("write a size such as 4GiB or 500MB")
	}
	*b = byteSize(size)
	return nil
}
