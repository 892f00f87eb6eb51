package warehouse

import (
	"context"
	"crypto/rand"
	"os"
	"path"
	"path/filepath"
	"strings"

	"headwater/catalog"
	"headwater/engine/duckdb"
	"headwater/internal/failpoint"
	"headwater/sql/sqlgen"
)

// Adopt moves finished Parquet files, which have t's stored columns and lie in the data folder,
// among t's own, and returns them as the Batch of one partition.
func (ws *Workspace) Adopt(ctx context.Context, t *catalog.Table, partition []string, files []sqlgen.File) (Batch, error) {
	batch := Batch{Values: partition}
	dir, err := ws.openFolder(t.Storage)
	if err != nil {
		return batch, err
	}
	var moved []duckdb.File
	for _, f := range files {
		info, err := os.Stat(f.Path)
		if err != nil {
			return batch, err
		}
		name := strings.ToLower(rand.Text()) + ".parquet"
		if err := failpoint.Reach(failpoint.PlaceFile, filepath.Join(dir, name)); err != nil {
			return batch, err
		}
		if err := os.Rename(f.Path, filepath.Join(dir, name)); err != nil {
			return batch, err
		}
		file := catalog.File{Path: path.Join(folder(t.Storage), name), Rows: f.Rows, Bytes: info.Size()}
		ws.written, batch.Files = append(ws.written, file.Path), append(batch.Files, file)
		moved = append(moved, duckdb.File{Path: file.Path, Bytes: file.Bytes})
	}
	return batch, ws.keep(ctx, moved, []Batch{batch})
}
