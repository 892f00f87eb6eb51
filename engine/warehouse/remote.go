package warehouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"headwater/catalog"
	"headwater/engine/duckdb"
	"headwater/engine/filestore"
	"headwater/engine/spark"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/sqlgen"
)

// DefaultCacheBytes is the usual Config.CacheBytes.
const DefaultCacheBytes = 20 << 30

// CodeCacheFull is the code of a statement whose input does not fit the cache.
const CodeCacheFull diag.Code = "HW-CACHE-FULL"

const (
	// ownerFile, in a remote warehouse, and OwnerKey, in its catalog, hold the same random text.
	ownerFile = "headwater.owner"
	OwnerKey  = "f/owner"
)

// connect opens the files and the cluster, and checks that the files are the catalog's.
func (w *Warehouse) connect() error {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	local, err := filestore.OpenFolder(w.Dir)
	if err != nil {
		return err
	}
	w.Dir, w.files = string(local), local
	if w.Remote != nil {
		if w.cache, err = filestore.OpenCache(w.Remote, w.Dir, w.CacheBytes); err != nil {
			return err
		}
		w.files = w.Remote
	}
	if err := w.checkBelongsToCatalog(ctx); err != nil {
		return err
	}
	if err := w.checkOwner(ctx); err != nil || w.SparkURL == "" {
		return err
	}
	if w.cluster, err = spark.Open(w.SparkURL, w.files); err != nil {
		return fmt.Errorf("--spark-url: %w", err)
	}
	return nil
}

// checkBelongsToCatalog keeps the sweep from taking a lost or outdated catalog for an empty one.
func (w *Warehouse) checkBelongsToCatalog(ctx context.Context) error {
	folders, err := w.folders(ctx)
	if err != nil || len(folders) == 0 {
		return err
	}
	newest := folders[len(folders)-1]
	return w.Store.View(func(r store.Reader) error {
		issued, err := catalog.Issued(r, newest)
		if err == nil && !issued {
			return fmt.Errorf("%s/%s holds data that the catalog has never heard of: "+
				"restore the metadata that belongs to it, or move the folder away", w.files, folder(newest))
		}
		return err
	})
}

// checkOwner keeps two catalogs from sharing a remote warehouse, where each would sweep the other's files away.
// It also keeps a server that was started without its remote warehouse from writing tables elsewhere.
func (w *Warehouse) checkOwner(ctx context.Context) error {
	var own []byte
	if err := w.Store.View(func(r store.Reader) (err error) {
		own, err = r.Get([]byte(OwnerKey))
		return err
	}); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	found, err := readOwner(ctx, w.files)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && found != string(own):
		return fmt.Errorf("%s is the warehouse of another data folder: give each its own", w.files)
	case err != nil && own != nil:
		return fmt.Errorf("%s is not this data folder's warehouse, since it lacks %s: name the right one in HEADWATER_WAREHOUSE, or with --warehouse", w.files, ownerFile)
	case err != nil && w.Remote != nil:
		return Claim(ctx, w.Store, w.files, w.Dir)
	}
	return nil
}

func readOwner(ctx context.Context, files filestore.Store) (string, error) {
	file, err := files.Open(ctx, ownerFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 100))
	return string(text), err
}

// CheckUnused refuses a place that holds a warehouse already.
func CheckUnused(ctx context.Context, files filestore.Store) error {
	folders, err := files.Folders(ctx, filestore.Top)
	if err != nil {
		return err
	}
	switch _, err := readOwner(ctx, files); {
	case err == nil || len(folders) > 0:
		return fmt.Errorf("%s is not empty: name a new place with --warehouse", files)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return err
	}
}

// Claim ties a remote warehouse to the catalog in s. It uses scratchDir for a moment.
func Claim(ctx context.Context, s *store.Store, files filestore.Store, scratchDir string) error {
	own, local := []byte(rand.Text()), filepath.Join(scratchDir, ownerFile)
	defer os.Remove(local)
	if err := os.WriteFile(local, own, 0o600); err != nil {
		return err
	}
	if err := files.Put(ctx, local, ownerFile); err != nil {
		return err
	}
	if err := files.Sync([]string{ownerFile, filestore.Top}); err != nil {
		return err
	}
	return s.Commit(ctx, func(tx *store.Tx) error { return tx.Set([]byte(OwnerKey), own) })
}

// relative returns a path on this machine as the catalog would keep it, if it lies in the warehouse.
func (w *Warehouse) relative(local string) (string, bool) {
	path, err := filepath.Rel(w.Dir, local)
	return filepath.ToSlash(path), err == nil && filepath.IsLocal(path)
}

// keep makes files durable that were written on this machine. Their paths are as the catalog keeps them.
// It gives those that batches hold their checksums.
func (ws *Workspace) keep(ctx context.Context, files []duckdb.File, batches []Batch) error {
	w := ws.warehouse
	summed := w.addChecksums(batches) // before the cache may drop them
	entries, paths := make([]filestore.Entry, len(files)), make([]string, len(files))
	for i, f := range files {
		entries[i], paths[i] = filestore.Entry{Path: f.Path, Bytes: f.Bytes}, f.Path
	}
	if w.cache != nil {
		if err := w.cache.Upload(ctx, entries); err != nil {
			return err
		}
		paths = append(paths, filestore.Top)
	}
	if err := cmp.Or(summed, w.checkRoom()); err != nil {
		return err
	}
	return w.files.Sync(paths)
}

// Fetch puts the files of a Source on this machine until Unpin or Close. The workspace's engine calls it by itself.
func (ws *Workspace) Fetch(ctx context.Context, source sqlgen.Source) error {
	w := ws.warehouse
	if w.cache == nil {
		return nil
	}
	if ws.pinned == nil {
		ws.pinned = map[string]bool{}
	}
	var wanted []filestore.Entry
	for _, f := range source.Files {
		if path, stored := w.relative(f.Path); stored && !ws.pinned[path] {
			ws.pinned[path], ws.pinnedBytes = true, ws.pinnedBytes+f.Bytes
			wanted = append(wanted, filestore.Entry{Path: path, Bytes: f.Bytes})
		}
	}
	if ws.pinnedBytes > w.cache.Limit {
		return diag.Errorf(CodeCacheFull, diag.Pos{}, "this needs at least %s of the warehouse on this machine, and the cache holds %s",
			humanize.IBytes(uint64(ws.pinnedBytes)), humanize.IBytes(uint64(w.cache.Limit))).
			Suggest("read fewer partitions, run it on Spark, or raise --warehouse-cache")
	}
	unpin, err := w.cache.Pin(ctx, wanted)
	ws.unpins = append(ws.unpins, unpin)
	return err
}

// Unpin lets the cache drop what Fetch has brought.
func (ws *Workspace) Unpin() {
	for _, unpin := range ws.unpins {
		unpin()
	}
	ws.pinned, ws.pinnedBytes, ws.unpins = nil, 0, nil
}
