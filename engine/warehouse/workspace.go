package warehouse

import (
	"context"

	"headwater/catalog"
	"headwater/engine/duckdb"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/builtin"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
)

// Workspace is where one unit of work reads and writes. It sees the catalog as it was when it began,
// and every file that this catalog refers to stays on disk until it is closed. It is for one goroutine.
type Workspace struct {
	*store.Draft
	// sight limits what Get and Scan show of the catalog.
	sight     access.Sight
	warehouse *Warehouse
	number    uint64
	session   *duckdb.Session

	// writing holds the folders that may have files which are not yet published. Warehouse.mu guards it.
	writing map[catalog.StorageID]bool
	written []string
	// offered says that written went into a commit. Even one that failed may have reached the disk.
	offered bool
	// scratch is the folder in the warehouse where Spark keeps stages, once it has any.
	scratch string
	// pinned holds the copies in the cache that the workspace has read, and unpins lets them go.
	pinned      map[string]bool
	pinnedBytes int64
	unpins      []func()
}

// Begin returns a Workspace, which the caller must Close after its commit.
func (w *Warehouse) Begin() *Workspace {
	ws := &Workspace{warehouse: w, writing: map[catalog.StorageID]bool{}}
	w.mu.Lock()
	w.opened++
	ws.number = w.opened
	w.open[ws] = true
	w.mu.Unlock()
	// Only now, so that no file of this state can be deleted unseen.
	ws.Draft = w.Store.Draft()
	return ws
}

// BeginAs is Begin for work that names tables on the caller's behalf.
func (w *Warehouse) BeginAs(ctx context.Context) *Workspace {
	ws := w.Begin()
	ws.sight = access.SightOf(ctx)
	return ws
}

// Get implements store.Reader.
func (ws *Workspace) Get(key []byte) ([]byte, error) {
	return catalog.Within(ws.sight, ws.Draft).Get(key)
}

// Scan implements store.Reader.
func (ws *Workspace) Scan(keys store.Range, visit func(key, value []byte) error) error {
	return catalog.Within(ws.sight, ws.Draft).Scan(keys, visit)
}

// Engine returns the workspace's own instance of the engine.
func (ws *Workspace) Engine(ctx context.Context) (session *duckdb.Session, err error) {
	if ws.session == nil {
		if ws.session, err = ws.warehouse.Engine.Acquire(ctx); err == nil {
			ws.session.Fetch = ws.Fetch
		}
	}
	return ws.session, err
}

// Query returns root, ready for the engine. source may be nil if root scans nothing.
func (ws *Workspace) Query(session *builtin.Session, root plan.Node, source func(*plan.Scan) (sqlgen.Source, error)) sqlgen.Query {
	return sqlgen.Query{Root: root, Source: source, Session: *session, StorageZone: ws.warehouse.Zone}
}

// Rows returns the rows of a small query, as MaxCompute prints them.
func (ws *Workspace) Rows(ctx context.Context, q sqlgen.Query) ([][]*string, error) {
	engine, err := ws.Engine(ctx)
	if err != nil {
		return nil, err
	}
	return engine.Rows(ctx, q)
}

// ReleaseEngine hands the instance back early. A client that learns of the commit may submit its
// next job at once, and should find the instance free.
func (ws *Workspace) ReleaseEngine() {
	if ws.session != nil {
		ws.session.Release()
		ws.session = nil
	}
}

// Close ends the workspace. Files that it wrote and never offered to a commit are deleted.
func (ws *Workspace) Close() {
	ws.ReleaseEngine()
	ws.Unpin()
	ws.Draft.Close()
	w := ws.warehouse
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.open, ws)
	if !ws.offered && len(ws.written) > 0 {
		w.garbage = append(w.garbage, garbage{paths: ws.written})
	}
	if ws.scratch != "" {
		w.garbage = append(w.garbage, garbage{paths: []string{ws.scratch}})
	}
	if len(w.garbage) > 0 {
		wake(w.garbageReady)
	}
}
