// Package warehouse keeps the rows of tables as immutable Parquet files, and keeps that folder in order.
//
// A file is synced before the catalog refers to it, and is deleted only when neither the catalog nor
// any open Workspace can. So after a crash the catalog is whole, and at worst some files are unreferenced.
package warehouse

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"headwater/catalog"
	"headwater/engine/duckdb"
	"headwater/engine/filestore"
	"headwater/engine/spark"
	"headwater/internal/store"
	"headwater/lineage"
)

const upkeepInterval = time.Hour

// Config holds what a Warehouse works with.
type Config struct {
	// Dir is the warehouse's own folder, on the same file system as Engine's.
	Dir string
	// Remote, if set, keeps the files. Dir then holds copies of at most CacheBytes, and is emptied at each start.
	Remote     filestore.Store
	CacheBytes int64
	// SparkURL, if set, names a Spark Connect server whose machines can reach the files.
	SparkURL string
	// SparkAbove is the input, in bytes, past which a statement that names no engine goes to Spark. Zero means never.
	SparkAbove int64
	// HoldExpiry keeps the data whose lifecycle is over.
	HoldExpiry bool

	Store   *store.Store
	Catalog *catalog.Catalog
	Lineage *lineage.Index
	Engine  *duckdb.Pool
	// Zone is the server's time zone.
	Zone *time.Location
	// Now is the clock, the same as Store's.
	Now func() time.Time
}

// Warehouse is an open folder of table data.
type Warehouse struct {
	Config
	// files is Remote, or else Dir. cache is nil unless it is Remote.
	files filestore.Store
	cache *filestore.Cache
	// cluster is nil without a SparkURL.
	cluster *spark.Cluster

	stop    context.CancelFunc
	workers sync.WaitGroup
	// upkeep lets one Maintain or compaction run at a time.
	upkeep sync.Mutex
	// deleting lets Maintain return only when the garbage is gone.
	deleting sync.Mutex

	mu sync.Mutex
	// opened counts the workspaces so far, and open holds those that are not closed.
	opened uint64
	open   map[*Workspace]bool

	garbage []garbage
	// fragmented holds the partitions to compact, by table and partition name.
	fragmented map[[2]string][]string

	garbageReady, compactionReady chan struct{}
}

// Open opens or creates the folder, and starts its upkeep.
func Open(config Config) (*Warehouse, error) {
	w := &Warehouse{
		Config:          config,
		open:            map[*Workspace]bool{},
		fragmented:      map[[2]string][]string{},
		garbageReady:    make(chan struct{}, 1),
		compactionReady: make(chan struct{}, 1),
	}
	if err := w.connect(); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	w.workers.Go(func() { w.collectGarbage(ctx) })
	w.workers.Go(func() { w.keepUp(ctx) })
	return w, nil
}

// Close stops the upkeep. Every Workspace must be closed first.
func (w *Warehouse) Close() {
	w.stop()
	w.workers.Wait()
	if w.cluster != nil {
		_ = w.cluster.Close() // no query is left to care
	}
}

func (w *Warehouse) keepUp(ctx context.Context) {
	// The first round waits, so that it does not compete with the server's start.
	timer := time.NewTimer(10 * time.Second)
	defer timer.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			err = w.Maintain(ctx)
			timer.Reset(upkeepInterval)
		case <-w.compactionReady:
			w.upkeep.Lock()
			err = w.compactFragmented(ctx)
			w.upkeep.Unlock()
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("warehouse upkeep failed", "error", err)
		}
	}
}

// Maintain expires data by its lifecycle, compacts small files and deletes unreferenced ones.
// The warehouse calls it every hour.
func (w *Warehouse) Maintain(ctx context.Context) error {
	w.upkeep.Lock()
	defer w.upkeep.Unlock()
	return errors.Join(w.inspectTables(ctx), w.compactFragmented(ctx), w.sweep(ctx), w.deleteGarbage(ctx))
}

// inspectTables expires what is due, and notes the partitions that a restart left uncompacted.
func (w *Warehouse) inspectTables(ctx context.Context) error {
	snapshot := w.Store.Snapshot()
	defer snapshot.Close()
	return catalog.Tables(snapshot, "", "", func(t *catalog.Table) error {
		if t.Storage == 0 {
			return ctx.Err()
		}
		now := w.Now()
		if !w.HoldExpiry && tableExpired(t, now) {
			return w.expireTable(ctx, t)
		}
		var expired [][]string
		err := catalog.Partitions(snapshot, t, catalog.PartitionRange{}, func(p *catalog.Partition) error {
			if !w.HoldExpiry && partitionExpired(t, p, now) {
				expired = append(expired, p.Values)
			} else {
				w.noteIfFragmented(t, p)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return w.expirePartitions(ctx, t, expired)
	})
}

func folder(storage catalog.StorageID) string { return strconv.FormatUint(uint64(storage), 10) }

// path returns the place on disk of a path as the catalog keeps it.
func (w *Warehouse) path(relative string) string {
	return filepath.Join(w.Dir, filepath.FromSlash(relative))
}

func wake(ready chan<- struct{}) {
	select {
	case ready <- struct{}{}:
	default:
	}
}
