package filestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"headwater/internal/failpoint"
)

// Folder is a Store at an absolute path. Spark's machines must have it at the same one.
type Folder string

// OpenFolder creates dir if need be.
func OpenFolder(dir string) (Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return Folder(dir), syncPath(filepath.Dir(dir))
}

func (f Folder) String() string { return string(f) }

// Local returns the place of a path on this machine.
func (f Folder) Local(path string) string { return filepath.Join(string(f), filepath.FromSlash(path)) }

// HadoopURL implements Store.
func (f Folder) HadoopURL(path string) string { return "file://" + f.Local(path) }

// HadoopSettings implements Store.
func (Folder) HadoopSettings() map[string]string { return nil }

// Folders implements Store.
func (f Folder) Folders(_ context.Context, folder string) (names []string, err error) {
	entries, err := os.ReadDir(f.Local(folder))
	if errors.Is(err, fs.ErrNotExist) && folder != Top {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// List implements Store.
func (f Folder) List(ctx context.Context, folder string) (files []Entry, err error) {
	entries, err := os.ReadDir(f.Local(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		file := Entry{Path: path.Join(folder, entry.Name())}
		if entry.IsDir() {
			inner, err := f.List(ctx, file.Path)
			if err != nil {
				return nil, err
			}
			if files = append(files, inner...); len(inner) > 0 {
				continue
			}
		} else if info, err := entry.Info(); err == nil { // or else it has just been deleted
			file.Bytes = info.Size()
		}
		files = append(files, file)
	}
	return files, err
}

// Open implements Store.
func (f Folder) Open(_ context.Context, path string) (File, error) { return os.Open(f.Local(path)) }

// Put implements Store.
func (f Folder) Put(_ context.Context, local, path string) error {
	source, err := os.Open(local)
	if err != nil {
		return err
	}
	defer source.Close()
	return create(f.Local(path), source)
}

// create writes a file, and the folders that it needs.
func create(local string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(local), 0o777); err != nil { // the top folder keeps others out
		return err
	}
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Sync implements Store. It syncs the folders between Top and each file too, all at once, so that the disk can share one flush.
func (f Folder) Sync(paths []string) error {
	var syncs errgroup.Group
	syncs.SetLimit(2 * parallel)
	seen := map[string]bool{Top: !slices.Contains(paths, Top)}
	for _, file := range paths {
		for at := file; !seen[at]; at = path.Dir(at) {
			seen[at] = true
			syncs.Go(func() error { return syncPath(f.Local(at)) })
		}
	}
	return syncs.Wait()
}

func syncPath(local string) error {
	if err := failpoint.Reach(failpoint.Sync, local); err != nil {
		return err
	}
	f, err := os.Open(local)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return fmt.Errorf("write to disk: %w", err)
	}
	return nil
}

// Remove implements Store. Folders that it leaves empty go too, except at the top, where a writer may be about to use one.
func (f Folder) Remove(_ context.Context, file string) error {
	err := os.RemoveAll(f.Local(file))
	for parent := path.Dir(file); strings.Contains(parent, "/") && os.Remove(f.Local(parent)) == nil; {
		parent = path.Dir(parent)
	}
	return err
}
