package warehouse

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/apache/arrow-go/v18/parquet/file"

	"headwater/catalog"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Damage says how a data file differs from what the catalog knows of it.
type Damage struct{ Path, Problem string }

func (d *Damage) Error() string { return "the data file " + d.Path + " " + d.Problem }

func (w *Warehouse) addChecksums(batches []Batch) error {
	for _, batch := range batches {
		for i, f := range batch.Files {
			content, err := os.Open(w.path(f.Path))
			if err != nil {
				return err
			}
			sum := crc32.New(castagnoli)
			_, err = io.Copy(sum, content)
			if err := errors.Join(err, content.Close()); err != nil {
				return err
			}
			batch.Files[i].Checksum = sum.Sum32()
		}
	}
	return nil
}

// CopyFile writes a data file to out, past the cache. It returns a *Damage, perhaps after writing,
// if the file is not as f describes it.
func (ws *Workspace) CopyFile(ctx context.Context, f catalog.File, out io.Writer) error {
	files := ws.warehouse.files
	damaged := func(format string, args ...any) error {
		return &Damage{Path: files.String() + "/" + f.Path, Problem: fmt.Sprintf(format, args...)}
	}
	content, err := files.Open(ctx, f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return damaged("is missing")
	} else if err != nil {
		return err
	}
	defer content.Close()
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size != f.Bytes {
		return damaged("has %d bytes, and was written with %d", size, f.Bytes)
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	sum := crc32.New(castagnoli)
	if _, err := io.CopyN(io.MultiWriter(sum, out), content, size); err != nil {
		return err
	}
	if f.Checksum != 0 && sum.Sum32() != f.Checksum {
		return damaged("has changed since it was written")
	}
	parquet, err := file.NewParquetReader(content)
	if err != nil {
		return damaged("cannot be read as Parquet: %v", err)
	}
	if rows := parquet.NumRows(); rows != f.Rows {
		return damaged("has %d rows, and the catalog counts %d", rows, f.Rows)
	}
	return nil
}
