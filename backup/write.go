package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"

	"headwater/catalog"
	"headwater/engine/resource"
	"headwater/engine/tunnel"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/record"
	"headwater/internal/store"
)

const partBytes = 8 << 20

// Source is what a backup is taken of.
type Source struct {
	// Dir is the data folder.
	Dir       string
	Release   string
	Warehouse *warehouse.Warehouse
	Resources *resource.Library
}

type writer struct {
	archive *tar.Writer
	digest  hash.Hash
	time    time.Time
}

// Write streams a backup while jobs go on. The files that they replace stay on disk until it returns.
// It fails if a file is not as it was written.
func (s *Source) Write(ctx context.Context, out io.Writer) error {
	if err := access.Check(ctx, access.Administer, ""); err != nil {
		return err
	}
	ws := s.Warehouse.Begin()
	defer ws.Close()
	buffered := bufio.NewWriterSize(out, 1<<20)
	w := &writer{archive: tar.NewWriter(buffered), digest: sha256.New(), time: s.Warehouse.Now()}
	// This comes first, since it keeps the files from being swept.
	resources, err := s.Resources.Stored(ws)
	if err != nil {
		return err
	}
	if err := s.Warehouse.Store.Verify(); err != nil {
		return fmt.Errorf("the metadata is damaged: %w", err)
	}
	for _, add := range []func() error{
		func() error { return s.addHeading(w, ws) },
		func() error { return w.addMetadata(ctx, ws) },
		func() error { return w.addResources(resources) },
		func() error { return w.addTables(ctx, ws) },
		func() error { return w.addBytes(digestEntry, []byte(hex.EncodeToString(w.digest.Sum(nil)))) },
		w.archive.Close,
		buffered.Flush,
	} {
		if err := add(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) add(name string, size int64, fill func(io.Writer) error) error {
	if err := w.archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.time}); err != nil {
		return err
	}
	w.digest.Write([]byte(name))
	return fill(io.MultiWriter(w.archive, w.digest))
}

func (w *writer) addBytes(name string, content []byte) error {
	return w.add(name, int64(len(content)), func(entry io.Writer) error {
		_, err := entry.Write(content)
		return err
	})
}

func (s *Source) addHeading(w *writer, now store.Reader) error {
	commit, err := store.LastCommit(now)
	if err != nil {
		return err
	}
	manifest, err := json.Marshal(Manifest{Format: store.FormatVersion, Release: s.Release, Time: w.time, Commit: commit, TimeZone: s.Warehouse.Zone.String()})
	if err = cmp.Or(err, w.addBytes(manifestEntry, manifest)); err != nil {
		return err
	}
	for _, name := range secretFiles {
		content, err := os.ReadFile(filepath.Join(s.Dir, name))
		if errors.Is(err, fs.ErrNotExist) { // the admin token may come from the environment
			continue
		}
		if err = cmp.Or(err, w.addBytes(name, content)); err != nil {
			return err
		}
	}
	return nil
}

// isLocal reports whether a key is about this folder, and means nothing in another.
func isLocal(key []byte) bool {
	return string(key) == warehouse.OwnerKey || bytes.HasPrefix(key, []byte(tunnel.SessionPrefix))
}

func (w *writer) addMetadata(ctx context.Context, now store.Reader) error {
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	var part record.Writer
	parts := 0
	flush := func() error {
		parts++
		compressed := compressor.EncodeAll(part, nil)
		part = part[:0]
		return cmp.Or(context.Cause(ctx), w.addBytes(fmt.Sprintf("%s/%06d.zst", metadataFolder, parts), compressed))
	}
	if err := now.Scan(store.Range{}, func(key, value []byte) error {
		if isLocal(key) {
			return nil
		}
		part.Bytes(key)
		if part.Bytes(value); len(part) < partBytes {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}

func (w *writer) addResources(files []resource.Stored) error {
	for _, f := range files {
		if err := w.add(path.Join(resourceFolder, f.Digest), f.Bytes, f.Copy); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addTables(ctx context.Context, ws *warehouse.Workspace) error {
	return catalog.Tables(ws, "", "", func(t *catalog.Table) error {
		if t.Storage == 0 || !t.Local() {
			return nil
		}
		return catalog.Partitions(ws, t, catalog.PartitionRange{}, func(p *catalog.Partition) error {
			for _, f := range p.Files {
				if err := w.add(path.Join(warehouseFolder, f.Path), f.Bytes, func(entry io.Writer) error { return ws.CopyFile(ctx, f, entry) }); err != nil {
					return fmt.Errorf("table %s: %w", t.Name, err)
				}
			}
			return context.Cause(ctx)
		})
	})
}
