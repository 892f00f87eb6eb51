package sqljob

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/internal/tabular"
)

const (
	// uploadParameter is the job parameter that names the folder of an uploaded file.
	uploadParameter = "headwater.upload"
	// transferRetention is when a folder is taken for the leftover of a crash or of a job that never ran.
	transferRetention = 7 * 24 * time.Hour
)

var transferID = regexp.MustCompile(`^[A-Z2-7]{26}$`)

// Load asks for a file's rows to be put in a table.
type Load struct {
	Table string
	// Partition is written dt=20240301/hh=05. The levels that it leaves out come from the file.
	Partition string
	Overwrite bool
	// Source is the URI by which lineage names the file. Empty takes upload:/// and the file's name.
	Source  string
	Options tabular.Options
	// SkipUnknown passes over the file's columns that the table lacks.
	SkipUnknown bool
}

// uploadRecord is kept beside an uploaded file, so that its job can still run after a restart.
type uploadRecord struct {
	Options     tabular.Options `json:"options"`
	Zone        string          `json:"zone"`
	SkipUnknown bool            `json:"skipUnknown"`
}

// Upload saves file, and returns the job that loads it, for the caller to submit.
func (r *Runner) Upload(ctx context.Context, load Load, file io.Reader) (job.Spec, error) {
	t, values, err := r.resolve(ctx, access.Write, load.Table, load.Partition)
	if err != nil {
		return job.Spec{}, err
	}
	source, err := fileURI(load.Source, "upload", cmp.Or(load.Options.Name, "file"))
	if err != nil {
		return job.Spec{}, err
	}
	code := "LOAD INTO TABLE " + t.SQLName()
	if load.Overwrite {
		code = "LOAD OVERWRITE TABLE " + t.SQLName()
	}
	if len(values) > 0 {
		code += " " + t.PartitionClause(values)
	}
	code += " FROM LOCATION " + catalog.QuoteString(source) + ";"

	record := uploadRecord{Options: load.Options, Zone: cmp.Or(load.Options.Location, r.warehouse.Zone).String(), SkipUnknown: load.SkipUnknown}
	record.Options.Location = nil
	dir, err := r.newTransfer()
	if err != nil {
		return job.Spec{}, err
	}
	size, err := saveUpload(dir, record, file)
	if err == nil && size == 0 && load.Overwrite { // as a failed command before a pipe leaves it
		err = fmt.Errorf("the file is empty, so %s was left as it is; TRUNCATE empties a table", t.Name)
	}
	if err != nil {
		return job.Spec{}, errors.Join(err, os.RemoveAll(dir))
	}
	return job.Spec{Kind: job.SQL, Project: t.Project(), Code: code, Parameters: map[string]string{uploadParameter: filepath.Base(dir)}}, nil
}

// resolve finds a table of this warehouse as a user names it, and the values of a partition of it.
func (r *Runner) resolve(ctx context.Context, action access.Action, table, partition string) (t *catalog.Table, values []string, err error) {
	name := catalog.FullName("", table)
	project, _ := catalog.SplitName(name)
	if err := access.Check(ctx, action, project); err != nil {
		return nil, nil, err
	}
	if t = catalog.SystemView(name); t == nil || action == access.Write {
		if err := r.warehouse.Store.View(func(now store.Reader) (err error) {
			t, err = requireLocal(catalog.SeenBy(ctx, now), name)
			return err
		}); err != nil {
			return nil, nil, err
		}
	}
	values, err = t.ParsePartition(partition)
	return t, values, err
}

// fileURI checks the name that a file is to have in lineage, or makes one.
func fileURI(given, scheme, name string) (string, error) {
	const longest = 2048
	uri := cmp.Or(given, (&url.URL{Scheme: scheme, Path: "/" + name}).String())
	if !catalog.IsURI(uri) || len(uri) > longest {
		return "", fmt.Errorf("%.100q cannot name a file in lineage: use a URI such as file:///data/orders.csv, of up to %d bytes", uri, longest)
	}
	return uri, nil
}

// newTransfer makes a folder for one file on its way in or out, and clears away old ones.
func (r *Runner) newTransfer() (string, error) {
	entries, _ := os.ReadDir(r.transferDir) // there is none before the first transfer
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > transferRetention {
			r.discardTransfer(entry.Name())
		}
	}
	dir := filepath.Join(r.transferDir, rand.Text())
	return dir, os.MkdirAll(dir, 0o700)
}

func (r *Runner) discardTransfer(id string) {
	if !transferID.MatchString(id) {
		return
	}
	if err := os.RemoveAll(filepath.Join(r.transferDir, id)); err != nil {
		slog.Warn("cannot remove a transferred file", "error", err)
	}
}

// saveUpload writes the record only once the file is on disk, so that no job loads half a file.
func saveUpload(dir string, record uploadRecord, content io.Reader) (size int64, err error) {
	file, err := os.Create(filepath.Join(dir, "file"))
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(file, content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return 0, fmt.Errorf("receive the file: %w", err)
	}
	encoded, err := json.Marshal(record)
	if err != nil {
		return 0, err
	}
	return size, os.WriteFile(filepath.Join(dir, "record.json"), encoded, 0o600)
}

func (r *Runner) openUpload(id string) (file *os.File, record uploadRecord, err error) {
	gone := semanticError("the uploaded file is no longer on the server").Suggest("load it again")
	if !transferID.MatchString(id) {
		return nil, record, gone
	}
	encoded, err := os.ReadFile(filepath.Join(r.transferDir, id, "record.json"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(encoded, &record) != nil {
		return nil, record, gone
	}
	if err == nil {
		record.Options.Location, err = time.LoadLocation(record.Zone)
	}
	if err == nil {
		file, err = os.Open(filepath.Join(r.transferDir, id, "file"))
	}
	return file, record, err
}
