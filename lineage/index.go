// Package lineage records tasks, and answers where tables and columns come from and go to.
//
// Edges are not stored. A walk explodes the shapes that history holds in memory, so it cannot
// disagree with history. What is stored, under l/, is the analysis of statements that ran elsewhere.
package lineage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"headwater/catalog"
	"headwater/internal/store"
	"headwater/lineage/fold"
	"headwater/tasks_history"
)

// Config holds an Index's settings. All but Catalog may be left zero.
type Config struct {
	// Catalog is told of the tables that history names.
	Catalog *catalog.Catalog
	// Zone is the time zone of the days in warnings. The default is UTC.
	Zone *time.Location
	// Temporary and Dated are the patterns of fold.New.
	Temporary, Dated string
}

// Index is the lineage of one history.
type Index struct {
	store   *store.Store
	history *tasks_history.History
	catalog *catalog.Catalog
	zone    *time.Location
	rules   *fold.Rules

	hooks    []func(*store.Tx, *tasks_history.Task) error
	derived  []func(context.Context) error
	outlines outlineCache
	families families
	endings  endings
	verdicts verdicts

	// analysing is held by whoever runs analyses, so that none is done twice.
	analysing chan struct{}
	// lastImport is when a large batch last arrived, in Unix nanoseconds.
	lastImport atomic.Int64
	wake       chan struct{}
	stop       context.CancelFunc
	workers    sync.WaitGroup
}

// Analysis waits until an import has paused this long, so as not to take a core from it.
const importPause = time.Second

// Open returns the index of history, which lives in s, and starts its background work.
func Open(s *store.Store, history *tasks_history.History, config Config) (*Index, error) {
	rules, err := fold.New(config.Temporary, config.Dated)
	if err != nil {
		return nil, err
	}
	x := &Index{
		store: s, history: history, catalog: config.Catalog, zone: cmp.Or(config.Zone, time.UTC), rules: rules,
		analysing: make(chan struct{}, 1), wake: make(chan struct{}, 1),
	}
	if err := s.View(x.verdicts.load); err != nil {
		return nil, fmt.Errorf("read the lineage index: %w", err)
	}
	x.endings.load(history)
	ctx, stop := context.WithCancel(context.Background())
	x.stop = stop
	x.workers.Go(func() { x.keepUp(ctx) })
	x.nudge()
	return x, nil
}

// Close ends the background work. It must come before the store's Close.
func (x *Index) Close() {
	x.stop()
	x.workers.Wait()
}

// History returns the tasks that the index is derived from.
func (x *Index) History() *tasks_history.History { return x.history }

func (x *Index) nudge() {
	select {
	case x.wake <- struct{}{}:
	default:
	}
}

// keepUp does what recording leaves for later.
func (x *Index) keepUp(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-x.wake:
		}
		report(ctx, "mark dropped tables", x.markDropped(ctx, x.endings.takeUnmarked()))
		report(ctx, "analyse statements", x.analyse(ctx, x.yieldToImports))
	}
}

func (x *Index) yieldToImports(ctx context.Context) error {
	for {
		wait := importPause - time.Since(time.Unix(0, x.lastImport.Load()))
		if wait <= 0 {
			return ctx.Err()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func report(ctx context.Context, work string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Error("could not "+work, "error", err)
	}
}

// OnRebuild has discard called by Rebuild and after Forget, for what others derive from history.
// Call it before either.
func (x *Index) OnRebuild(discard func(context.Context) error) {
	x.derived = append(x.derived, discard)
}

func (x *Index) discardDerived(ctx context.Context) (err error) {
	for _, discard := range x.derived {
		err = errors.Join(err, discard(ctx))
	}
	return err
}

// Totals is the size of an index.
type Totals struct{ Tasks, Tables int }

// Rebuild derives everything afresh from the stored history: the index in memory, the catalog's
// observed tables and the analysis of every statement. Walks and recording go on meanwhile.
func (x *Index) Rebuild(ctx context.Context) (Totals, error) {
	if err := x.history.Reindex(ctx); err != nil {
		return Totals{}, err
	}
	if err := x.discardDerived(ctx); err != nil {
		return Totals{}, err
	}
	var names []string
	_ = x.history.View(func(v tasks_history.View) error {
		for _, t := range v.Tables() {
			if t.Listed() {
				names = append(names, t.Name)
			}
		}
		return nil
	})
	err := store.CommitInParts(ctx, x.store, names, maxTablesACommit, func(tx *store.Tx, names []string) error {
		return x.history.View(func(v tasks_history.View) error {
			for _, name := range names {
				if t := v.Table(name); t == nil || !t.Listed() {
					continue
				}
				if err := x.catalog.Observe(tx, name); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return Totals{}, err
	}
	if err := x.markDropped(ctx, x.endings.among(names)); err != nil {
		return Totals{}, err
	}
	if err := x.store.Commit(ctx, func(tx *store.Tx) error { return x.SchemasChanged(tx, everyTable) }); err != nil {
		return Totals{}, err
	}
	_, _, tasks := x.history.Span()
	return Totals{Tasks: tasks, Tables: len(names)}, x.Analyse(ctx)
}
