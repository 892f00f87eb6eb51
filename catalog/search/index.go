package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
)

const (
	batchSize = 1000
	// compactAfter is how many documents a round must change for the index to be compacted.
	compactAfter = 2 * batchSize
	// followDelay gathers changes that no search is waiting for into one batch.
	followDelay = 5 * time.Second
)

// ErrClosed is returned by an Index that has been closed.
var ErrClosed = errors.New("the search index is closed")

// Index follows a Source. It costs nothing until its first search: only then is the folder opened
// and compared with the source, so neither start-up nor an import pays for it.
type Index struct {
	dir    string
	source Source
	ctx    context.Context
	stop   context.CancelCauseFunc
	worker sync.WaitGroup

	// open guards bleve against being closed under a search. Only the worker writes it.
	open  sync.RWMutex
	bleve bleve.Index

	popular popularTables

	mu      sync.Mutex
	started bool
	// running is the round being indexed, and next gathers the changes since it began. Either may be nil.
	running, next *round
	follow        *time.Timer
}

// round is one pass of the worker.
type round struct {
	keys map[Key]struct{}
	// compare has the whole source compared with the index, and discard has the index emptied first.
	compare, discard bool
	wanted           bool
	done             chan struct{}
	err              error
	// written counts the documents that the round found to differ.
	written int
}

// New returns the index kept in dir.
func New(dir string, source Source) *Index {
	ctx, stop := context.WithCancelCause(context.Background())
	return &Index{dir: dir, source: source, ctx: ctx, stop: stop}
}

// Changed reports documents that were added, altered or removed. It never waits.
func (x *Index) Changed(keys ...Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.started || len(keys) == 0 {
		return
	}
	r := x.nextRound()
	for _, key := range keys {
		r.keys[key] = struct{}{}
	}
	if x.follow == nil {
		x.follow = time.AfterFunc(followDelay, func() { x.hurry() })
	}
}

// Wait returns once every change reported before the call can be found. Indexing goes on if ctx ends first.
func (x *Index) Wait(ctx context.Context) error {
	r := x.hurry()
	if r == nil {
		return context.Cause(x.ctx)
	}
	select {
	case <-r.done:
		return r.err
	case <-x.ctx.Done():
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Rebuild discards the index, makes it afresh from the source, and returns the number of documents.
func (x *Index) Rebuild(ctx context.Context) (int, error) {
	x.mu.Lock()
	r := x.nextRound()
	x.started, r.compare, r.discard = true, true, true
	x.mu.Unlock()
	if err := x.Wait(ctx); err != nil {
		return 0, err
	}
	return x.Size()
}

// Reconcile compares every document with the source, mends those that differ, and returns how many did.
func (x *Index) Reconcile(ctx context.Context) (int, error) {
	if err := x.Wait(ctx); err != nil {
		return 0, err
	}
	x.mu.Lock()
	r := x.nextRound()
	r.compare = true
	x.mu.Unlock()
	if err := x.Wait(ctx); err != nil {
		return 0, err
	}
	return r.written, nil
}

// Size is the number of documents indexed so far.
func (x *Index) Size() (int, error) {
	x.open.RLock()
	defer x.open.RUnlock()
	if x.bleve == nil {
		return 0, nil
	}
	count, err := x.bleve.DocCount()
	return int(count), err
}

// Close stops indexing. What is left undone is found at the next start.
func (x *Index) Close() error {
	x.mu.Lock()
	x.stop(ErrClosed)
	if x.follow != nil {
		x.follow.Stop()
	}
	x.mu.Unlock()
	x.worker.Wait()
	return x.release()
}

func (x *Index) nextRound() *round {
	if x.next == nil {
		x.next = &round{keys: map[Key]struct{}{}, done: make(chan struct{})}
	}
	return x.next
}

// hurry sets the worker to all outstanding changes, and returns the last round of them, if any.
func (x *Index) hurry() *round {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.follow != nil {
		x.follow.Stop()
		x.follow = nil
	}
	if !x.started {
		x.started, x.nextRound().compare = true, true
	}
	r := x.next
	if r == nil {
		return x.running
	}
	r.wanted = true
	x.startWanted()
	return r
}

func (x *Index) startWanted() {
	r := x.next
	if x.running != nil || r == nil || !r.wanted || x.ctx.Err() != nil {
		return
	}
	x.running, x.next = r, nil
	x.worker.Go(func() {
		if err := x.run(r); err != nil {
			r.err = fmt.Errorf("update the search index: %w", err)
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		if r.err != nil {
			again := x.nextRound()
			again.compare = again.compare || r.compare
			maps.Copy(again.keys, r.keys)
		}
		x.running = nil
		close(r.done)
		x.startWanted()
	})
}

func (x *Index) run(r *round) error {
	if r.discard {
		if err := errors.Join(x.release(), os.RemoveAll(x.dir)); err != nil {
			return err
		}
	}
	if err := x.acquire(); err != nil {
		return err
	}
	reader, err := x.reader()
	if err != nil {
		return err
	}
	defer reader.Close()
	w := &writer{ctx: x.ctx, bleve: x.bleve, before: reader, batch: x.bleve.NewBatch()}
	if r.compare {
		err = w.compare(x.source)
	} else {
		err = w.update(x.source, r.keys)
	}
	if err != nil {
		return err
	}
	err = w.flush()
	if r.written = w.written; err != nil || w.written < compactAfter {
		return err
	}
	return x.compact()
}

// compact merges the index into one segment, since a search looks each term up in every segment.
func (x *Index) compact() error {
	advanced, err := x.bleve.Advanced()
	if err != nil {
		return err
	}
	return advanced.(*scorch.Scorch).ForceMerge(x.ctx, nil)
}

func (x *Index) reader() (index.IndexReader, error) {
	advanced, err := x.bleve.Advanced()
	if err != nil {
		return nil, err
	}
	return advanced.Reader()
}

// acquire opens the folder, or starts it afresh if it is missing or damaged.
func (x *Index) acquire() error {
	if x.bleve != nil {
		return nil
	}
	opened, err := bleve.Open(x.dir)
	if err != nil {
		if err := os.RemoveAll(x.dir); err != nil {
			return err
		}
		if opened, err = bleve.NewUsing(x.dir, bleve.NewIndexMapping(), scorch.Name, scorch.Name, nil); err != nil {
			return err
		}
	}
	x.open.Lock()
	defer x.open.Unlock()
	x.bleve = opened
	return nil
}

func (x *Index) release() error {
	x.open.Lock()
	defer x.open.Unlock()
	if x.bleve == nil {
		return nil
	}
	err := x.bleve.Close()
	x.bleve = nil
	return err
}

// writer writes the documents that differ from those in before, a batch at a time.
type writer struct {
	ctx     context.Context
	bleve   bleve.Index
	before  index.IndexReader
	batch   *bleve.Batch
	written int
}

func (w *writer) update(source Source, keys map[Key]struct{}) error {
	for key := range keys {
		d, err := source.Document(key)
		switch {
		case err != nil:
		case d == nil:
			err = w.remove(key.id())
		default:
			err = w.put(d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) compare(source Source) error {
	present := map[string]bool{}
	err := source.Documents(func(d *Document) error {
		present[d.id()] = true
		return w.put(d)
	})
	if err != nil {
		return err
	}
	all, err := w.before.DocIDReaderAll()
	if err != nil {
		return err
	}
	defer all.Close()
	for {
		number, err := all.Next()
		if number == nil || err != nil {
			return err
		}
		id, err := w.before.ExternalID(number)
		if err == nil && !present[id] {
			err = w.remove(id)
		}
		if err != nil {
			return err
		}
	}
}

func (w *writer) put(d *Document) error {
	doc, digest := d.indexed()
	old, err := w.before.Document(doc.ID())
	if err != nil {
		return err
	}
	same := false
	if old != nil {
		old.VisitFields(func(f index.Field) { same = same || bytes.Equal(f.Value(), digest) })
	}
	if !same {
		if err := w.batch.IndexAdvanced(doc); err != nil {
			return err
		}
	}
	return w.flushIfFull()
}

func (w *writer) remove(id string) error {
	w.batch.Delete(id)
	return w.flushIfFull()
}

func (w *writer) flushIfFull() error {
	if w.batch.Size() < batchSize {
		return context.Cause(w.ctx)
	}
	return w.flush()
}

func (w *writer) flush() error {
	if w.batch.Size() == 0 {
		return nil
	}
	full := w.batch
	w.batch = w.bleve.NewBatch() // bleve may still read the full one after it has returned, so that is not reset
	w.written += full.Size()
	return w.bleve.Batch(full)
}
