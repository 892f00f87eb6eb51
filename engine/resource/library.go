// Package resource keeps the files that users' code needs, and defines the functions that use them.
//
// A file is stored once under its SHA-256 and never changed, before the commit that names it. One that
// nothing names is swept a day after it was last received or used.
package resource

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
)

const (
	// MaxBytes is the size of the largest resource.
	MaxBytes = 2 << 30
	// UploadParameter, followed by the path in an ADD statement, names the job parameter that holds
	// the digest of that file. The server never opens the path.
	UploadParameter = "headwater.resource:"

	keepUnnamed = 24 * time.Hour
)

// Library is the resources of one data folder.
type Library struct {
	dir     string
	store   *store.Store
	catalog *catalog.Catalog

	// mu keeps a sweep from removing a file that is being received again.
	mu    sync.Mutex
	swept time.Time
}

// Open returns the library whose files are in dir.
func Open(dir string, metadata *store.Store, c *catalog.Catalog) (*Library, error) {
	l := &Library{dir: dir, store: metadata, catalog: c}
	return l, os.MkdirAll(dir, 0o700)
}

// Receive stores a file, and returns the digest by which a Definition can name it for a day.
func (l *Library) Receive(ctx context.Context, content io.Reader) (digest string, err error) {
	if err := cmp.Or(access.CheckAny(ctx, access.Write), access.Check(ctx, access.RunCode, "")); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(l.dir, "incoming-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(content, MaxBytes+1))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	if size > MaxBytes {
		return "", refusal("a resource may have at most %d GiB", MaxBytes>>30)
	}
	digest = hex.EncodeToString(hash.Sum(nil))

	l.mu.Lock()
	defer l.mu.Unlock()
	if err := os.Rename(file.Name(), filepath.Join(l.dir, digest)); err != nil {
		return "", err
	}
	if time.Since(l.swept) > time.Hour {
		l.swept = time.Now()
		if err := l.sweep(); err != nil {
			slog.Warn("cannot remove unused resource files", "error", err)
		}
	}
	dir, err := os.Open(l.dir)
	if err != nil {
		return "", err
	}
	return digest, errors.Join(dir.Sync(), dir.Close())
}

func (l *Library) sweep() error {
	named := map[string]bool{}
	if err := l.store.View(func(now store.Reader) error {
		resources, err := catalog.Resources(now, "")
		for _, r := range resources {
			named[r.Digest] = true
		}
		return err
	}); err != nil {
		return err
	}
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		if info, infoErr := entry.Info(); infoErr == nil && !named[entry.Name()] && time.Since(info.ModTime()) > keepUnnamed {
			err = errors.Join(err, os.Remove(filepath.Join(l.dir, entry.Name())))
		}
	}
	return err
}

// File returns the content of a resource that is not a table. It stays for a day, even if the resource is replaced.
func (l *Library) File(ctx context.Context, r *catalog.Resource) (File, error) {
	if err := access.Check(ctx, access.ReadRows, r.Project); err != nil {
		return File{}, err
	}
	path, now := filepath.Join(l.dir, r.Digest), time.Now()
	if r.Kind == catalog.TableResource {
		return File{}, refusal("resource %s is a table, and only a function can read one", r.Name)
	}
	if err := os.Chtimes(path, now, now); err != nil {
		return File{}, fmt.Errorf("the file of resource %s: %w", r.Name, err)
	}
	return File{Name: r.Name, Kind: r.Kind, Path: path, Digest: r.Digest}, nil
}

// Files returns the contents of the resources that code in a project names.
func (l *Library) Files(ctx context.Context, project string, names ...string) ([]File, error) {
	now := l.store.Snapshot()
	defer now.Close()
	files := make([]File, len(names))
	for i, name := range names {
		r, err := Find(ctx, now, project, name)
		if err != nil {
			return nil, err
		}
		if files[i], err = l.File(ctx, r); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Provide places the named resources of a project in dir.
func (l *Library) Provide(ctx context.Context, project string, names []string, dir string) error {
	files, err := l.Files(ctx, project, names...)
	if err != nil {
		return err
	}
	return Place(ctx, files, dir)
}

func refusal(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Semantic, diag.Pos{}, format, args...)
}
