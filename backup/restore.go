package backup

import (
	"archive/tar"
	"bufio"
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
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"headwater/engine/filestore"
	"headwater/engine/warehouse"
	"headwater/internal/record"
	"headwater/internal/store"
)

// unfinishedFolder takes the metadata until all else is on disk, so that half a restore never opens.
const unfinishedFolder = "metadata.restoring"

// maxPartBytes is far above a part with the largest value that a commit can hold.
const maxPartBytes = 1 << 30

var (
	errNotABackup = errors.New("this is no backup of Headwater; if it is compressed, unpack it first")
	errDamaged    = errors.New("the backup is damaged or cut short")
)

// CheckFinished refuses a data folder into which a restore was begun and never ended.
func CheckFinished(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, unfinishedFolder)); err == nil {
		return fmt.Errorf("a restore into %s is running or was interrupted; if none is running, delete the folder and restore again", dir)
	}
	return nil
}

type restoration struct {
	dir filestore.Folder
	// remote takes the tables' files, unless it is nil.
	remote filestore.Store
	loader *store.Loader
	// local and sent are the files so far, in dir and in remote.
	local, sent []string
}

// Restore fills dir, which must be missing or empty, from a backup. The tables' files go to remote,
// which must be empty too, unless that is nil. After an error both are empty again.
func Restore(ctx context.Context, in io.Reader, dir string, remote filestore.Store) (*Manifest, error) {
	if err := checkEmpty(ctx, dir, remote); err != nil {
		return nil, err
	}
	archive, digest := tar.NewReader(bufio.NewReaderSize(in, 1<<20)), sha256.New()
	manifest, err := readManifest(archive, digest)
	if err != nil {
		return nil, err
	}
	r := &restoration{remote: remote}
	if r.dir, err = filestore.OpenFolder(dir); err != nil {
		return nil, err
	}
	if r.loader, err = store.NewLoader(r.dir.Local(unfinishedFolder)); err == nil {
		err = r.unpack(ctx, archive, digest)
		err = cmp.Or(err, r.loader.Close())
	}
	if err == nil {
		err = r.finish(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, r.undo(context.WithoutCancel(ctx)))
	}
	return manifest, nil
}

func checkEmpty(ctx context.Context, dir string, remote filestore.Store) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != mountMark }) {
		return fmt.Errorf("%s is not empty, and a restore replaces nothing: move it away, or choose another folder with --data", dir)
	}
	if remote == nil {
		return nil
	}
	return warehouse.CheckUnused(ctx, remote)
}

// mountMark is all that a new file system holds.
const mountMark = "lost+found"

func readManifest(archive *tar.Reader, digest hash.Hash) (*Manifest, error) {
	header, err := archive.Next()
	if err != nil || header.Name != manifestEntry {
		return nil, errNotABackup
	}
	digest.Write([]byte(header.Name))
	var manifest Manifest
	text, err := io.ReadAll(io.TeeReader(io.LimitReader(archive, 1<<20), digest))
	if err = cmp.Or(err, json.Unmarshal(text, &manifest)); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	if err := store.CheckFormat(manifest.Format); err != nil {
		return nil, fmt.Errorf("the backup was made by release %s: %w", manifest.Release, err)
	}
	return &manifest, nil
}

func (r *restoration) unpack(ctx context.Context, archive *tar.Reader, digest hash.Hash) error {
	for context.Cause(ctx) == nil {
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		if header.Name == digestEntry {
			stated, _ := io.ReadAll(io.LimitReader(archive, 2*sha256.Size))
			if string(stated) != hex.EncodeToString(digest.Sum(nil)) {
				return fmt.Errorf("%w: its content does not have its SHA-256", errDamaged)
			}
			return nil
		}
		digest.Write([]byte(header.Name))
		if err := r.place(ctx, header.Name, io.TeeReader(archive, digest)); errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("%w: it ends in %s", errDamaged, header.Name)
		} else if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *restoration) place(ctx context.Context, name string, content io.Reader) error {
	switch folder, rest, _ := strings.Cut(name, "/"); {
	case !fs.ValidPath(name):
	case folder == metadataFolder:
		return r.load(content)
	case folder == warehouseFolder && r.remote != nil:
		const spool = "restoring.parquet"
		defer os.Remove(r.dir.Local(spool))
		if err := r.create(spool, content); err != nil {
			return err
		}
		r.sent = append(r.sent, rest)
		return r.remote.Put(ctx, r.dir.Local(spool), rest)
	case folder == warehouseFolder, folder == resourceFolder, slices.Contains(secretFiles, name):
		r.local = append(r.local, name)
		return r.create(name, content)
	}
	return fmt.Errorf("%w: it holds %.200q", errDamaged, name)
}

func (r *restoration) create(name string, content io.Reader) error {
	local := r.dir.Local(name)
	if err := os.MkdirAll(filepath.Dir(local), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(local, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

func (r *restoration) load(content io.Reader) error {
	decompressor, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decompressor.Close()
	part, err := io.ReadAll(io.LimitReader(decompressor, maxPartBytes))
	if err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	for pairs := record.NewReader(part); pairs.More(); {
		key, value := pairs.Bytes(), pairs.Bytes()
		if pairs.Err() != nil {
			return errDamaged
		}
		if err := r.loader.Set(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) finish(ctx context.Context) error {
	if err := r.dir.Sync(append(r.local, filestore.Top)); err != nil {
		return err
	}
	if r.remote != nil {
		if err := r.remote.Sync(r.sent); err != nil {
			return err
		}
		metadata, err := store.Open(r.dir.Local(unfinishedFolder), time.Now)
		if err != nil {
			return err
		}
		if err := errors.Join(warehouse.Claim(ctx, metadata, r.remote, r.dir.String()), metadata.Close()); err != nil {
			return err
		}
	}
	if err := os.Rename(r.dir.Local(unfinishedFolder), r.dir.Local(metadataFolder)); err != nil {
		return err
	}
	return r.dir.Sync([]string{filestore.Top})
}

func (r *restoration) undo(ctx context.Context) (err error) {
	for _, name := range append([]string{warehouseFolder, resourceFolder, metadataFolder, unfinishedFolder}, secretFiles...) {
		err = errors.Join(err, os.RemoveAll(r.dir.Local(name)))
	}
	folders := map[string]bool{}
	for _, file := range r.sent {
		folder, _, _ := strings.Cut(file, "/")
		folders[folder] = true
	}
	for folder := range folders {
		err = errors.Join(err, r.remote.Remove(ctx, folder))
	}
	return err
}
