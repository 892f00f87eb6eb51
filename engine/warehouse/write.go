package warehouse

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"headwater/catalog"
	"headwater/engine/duckdb"
	"headwater/engine/filestore"
	"headwater/internal/store"
	"headwater/sql/builtin"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
)

// Batch is new rows for one partition: files that are on disk, but that no reader sees yet.
type Batch struct {
	Values []string
	Files  []catalog.File
	// Replace drops the rows that the partition has.
	Replace bool
}

// Write runs q into new files for t, and returns a Batch for each partition that received rows, in
// order of their values. q gives t's data columns, then the partition keys that static leaves open.
// When static names a whole partition, that has a Batch even with no rows.
func (ws *Workspace) Write(ctx context.Context, q sqlgen.Query, t *catalog.Table, static []string) ([]Batch, error) {
	engine, err := ws.Engine(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := ws.openFolder(t.Storage)
	if err != nil {
		return nil, err
	}
	files, err := engine.Write(ctx, q, duckdb.Target{Dir: dir, Columns: storedNames(t)})
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		files[i].Path = path.Join(folder(t.Storage), filepath.Base(f.Path))
		ws.written = append(ws.written, files[i].Path)
	}
	batches, err := batchesOf(files, t, static)
	// Even files that will not be published, so that the cache knows of them.
	return batches, cmp.Or(err, ws.keep(ctx, files, batches))
}

// batchesOf groups files, whose paths are as the catalog keeps them.
func batchesOf(files []duckdb.File, t *catalog.Table, static []string) ([]Batch, error) {
	// As text, whatever the types of the keys.
	slices.SortStableFunc(files, func(a, b duckdb.File) int { return slices.Compare(a.Partition, b.Partition) })
	var batches []Batch
	if len(static) == len(t.PartitionKeys) {
		batches = []Batch{{Values: static}}
	}
	for _, f := range files {
		file := catalog.File{Path: f.Path, Rows: f.Rows, Bytes: f.Bytes}
		values := slices.Concat(static, f.Partition)
		if len(batches) == 0 || !slices.Equal(batches[len(batches)-1].Values, values) {
			batches = append(batches, Batch{Values: values})
		}
		last := &batches[len(batches)-1]
		last.Files = append(last.Files, file)
	}
	for _, batch := range batches {
		for level := len(static); level < len(batch.Values); level++ {
			if err := plan.CheckPartitionValue(batch.Values[level]); err != nil {
				return nil, diag.Errorf(diag.IllegalPartition, diag.Pos{}, "dynamic partition column %s: %s",
					t.PartitionKeys[level].Name, diag.From(err).Text())
			}
		}
	}
	return batches, nil
}

// Rewrite copies the rows of p, a partition of from, into new files for to. The two tables have the
// same columns, but may differ in their types.
func (ws *Workspace) Rewrite(ctx context.Context, session *builtin.Session, from, to *catalog.Table, p *catalog.Partition) ([]catalog.File, error) {
	defer ws.Unpin() // so that a table larger than the cache can be rewritten
	scan := NewScan(&plan.Table{Columns: from.ForPlanning().DataColumns()})
	converted := &plan.Project{Input: scan}
	var root plan.Node = scan // whose rows keep their order
	for i, wanted := range to.ForPlanning().DataColumns() {
		column := scan.Output[i]
		var value plan.Expr = column
		if !wanted.Type.Equal(column.Type) {
			var err error
			if value, err = cast(column, wanted.Type); err != nil {
				return nil, err
			}
			root, column = converted, &plan.Column{ID: len(scan.Output) + i, Type: wanted.Type}
		}
		converted.Output, converted.Exprs = append(converted.Output, column), append(converted.Exprs, value)
	}
	source := func(*plan.Scan) (sqlgen.Source, error) {
		return ws.Source(from, []*catalog.Partition{{Files: p.Files}}), nil
	}
	batches, err := ws.Write(ctx, ws.Query(session, root, source), to, p.Values)
	if err != nil {
		return nil, err
	}
	return batches[0].Files, nil
}

// NewScan returns a scan of all of a table, for a plan that has no other columns yet.
func NewScan(t *plan.Table) *plan.Scan {
	scan := &plan.Scan{Table: t}
	for i, column := range t.Columns {
		scan.Output = append(scan.Output, &plan.Column{ID: i, Name: column.Name, Type: column.Type})
	}
	return scan
}

func storedNames(t *catalog.Table) []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.StoredName()
	}
	return names
}

// openFolder makes sure of a storage's folder, and keeps the sweep out of it until the workspace closes.
func (ws *Workspace) openFolder(storage catalog.StorageID) (string, error) {
	w := ws.warehouse
	dir := w.path(folder(storage))
	if err := w.checkRoom(); err != nil {
		return "", err
	}
	// Under the lock, so that nobody finds the folder before its name is on disk.
	w.mu.Lock()
	defer w.mu.Unlock()
	ws.writing[storage] = true
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, os.ErrExist) {
		return dir, nil
	}
	if err != nil {
		return "", err
	}
	if err := filestore.Folder(w.Dir).Sync([]string{filestore.Top}); err != nil {
		return "", errors.Join(err, os.Remove(dir)) // or the next writer would take its name for durable
	}
	return dir, nil
}

// checkRoom keeps rows out of the last of the disk, so that a DROP TABLE can still be committed there.
func (w *Warehouse) checkRoom() error {
	err := store.CheckRoom(w.Dir, 2*store.Reserve)
	if errors.Is(err, store.ErrDiskFull) {
		return diag.Errorf(duckdb.OutOfDisk, diag.Pos{}, "%v", err).Suggest("drop tables or partitions, or free other space there")
	}
	return err
}

// Publish adds batches to t, which was read in tx, and gives their partitions tx's version.
func (ws *Workspace) Publish(tx *store.Tx, t *catalog.Table, batches []Batch) error {
	edits := make([]catalog.PartitionEdit, len(batches))
	for i, batch := range batches {
		before, err := catalog.GetPartition(tx, t, batch.Values)
		after := &catalog.Partition{Values: batch.Values, Created: tx.Time()}
		if err == nil {
			*after = *before
		} else if !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
		if batch.Replace {
			after.Files = nil
		}
		after.Files = slices.Concat(after.Files, batch.Files)
		after.Version, after.Modified = tx.Number(), tx.Time()
		edits[i] = catalog.PartitionEdit{Before: before, After: after}
	}
	return ws.Edit(tx, t, edits...)
}

// Edit changes partitions of t, which was read in tx. Files that they lose are deleted once no
// workspace can read them.
func (ws *Workspace) Edit(tx *store.Tx, t *catalog.Table, edits ...catalog.PartitionEdit) error {
	ws.offered = ws.offered || tx.Number() != store.DraftNumber
	return ws.warehouse.edit(tx, t, edits)
}

func (w *Warehouse) edit(tx *store.Tx, t *catalog.Table, edits []catalog.PartitionEdit) error {
	err := w.Catalog.EditPartitions(tx, t, edits...)
	if errors.Is(err, catalog.ErrTooManyPartitions) {
		return diag.Errorf(diag.IllegalPartition, diag.Pos{}, "%s would have %d partitions, and %v", t.Name, t.PartitionCount, err)
	}
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, edit := range edits {
		if edit.After != nil {
			for _, f := range edit.After.Files {
				kept[f.Path] = true
			}
		}
	}
	var lost []string
	for _, edit := range edits {
		if edit.Before == nil {
			continue
		}
		for _, f := range edit.Before.Files {
			if !kept[f.Path] {
				lost = append(lost, f.Path)
			}
		}
	}
	tx.OnCommit(func() {
		w.retire(lost...)
		for _, edit := range edits {
			if edit.After != nil {
				w.noteIfFragmented(t, edit.After)
			}
		}
	})
	return nil
}

// Drop drops the table or view t, which was read in tx. Its files are deleted once no workspace can read them.
func (w *Warehouse) Drop(tx *store.Tx, t *catalog.Table) error {
	if t.Storage != 0 {
		tx.OnCommit(func() { w.retire(folder(t.Storage)) })
	}
	return w.Catalog.Drop(tx, t)
}
