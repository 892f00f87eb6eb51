package datasync

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"headwater/engine/datasource"
	"headwater/engine/job"
	"headwater/internal/objectstore"
	"headwater/sql/sqlgen"
)

func (l *loading) readFiles(ctx context.Context) ([]sqlgen.File, error) {
	f, err := l.newFileReading()
	if err != nil {
		return nil, err
	}
	var parts []part
	taken, opened := map[string]bool{}, map[string]storage{}
	for _, written := range l.FromFiles.Paths {
		login, pattern, err := l.locate(ctx, written)
		if err != nil {
			return nil, err
		}
		s := opened[login.Address]
		if s == nil {
			if s, err = openStorage(login); err != nil {
				return nil, err
			}
			defer s.Close()
			opened[login.Address] = s
		}
		uri := s.uri(undated(pattern, l.run.Spec()))
		l.lineage.Inputs = append(l.lineage.Inputs, uri)
		keys, err := matchKeys(ctx, s, pattern, l.FromFiles.DeepWildcards, l.FromFiles.AllowEmpty)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.uri(pattern), err)
		}
		l.run.Logf("Reading %s: %s.", s.uri(pattern), count(len(keys), "file"))
		for _, key := range keys {
			if !taken[s.uri(key)] {
				taken[s.uri(key)], parts = true, append(parts, f.part(s, key, uri))
			}
		}
	}
	files, err := l.readParts(ctx, parts)
	if err == nil && l.tally.bytes == 0 && l.Table.Overwrite && !l.FromFiles.AllowEmpty { // as a failed export leaves them
		err = fmt.Errorf("every file is empty, so %s was left as it is; allow_empty (successOnNoObject in JSON) lets them empty it", l.intake.Target())
	}
	return files, err
}

var dateValue = regexp.MustCompile(`^(19|20)\d\d[\d/_-]{2,}$`)

// undated puts * for the dates that parameters gave a path. Lineage then has one source for a daily
// sync, as it has one table for all partitions, and not one for each day or file.
func undated(pattern string, spec job.Spec) string {
	var dates []string
	for name, value := range spec.Parameters {
		if dateValue.MatchString(value) && (strings.Contains(spec.Code, "${"+name+"}") || strings.Contains(spec.Code, "$"+name)) {
			dates = append(dates, value)
		}
	}
	slices.SortFunc(dates, func(a, b string) int { return len(b) - len(a) })
	for _, date := range dates {
		pattern = strings.ReplaceAll(pattern, date, "*")
	}
	return pattern
}

// locate returns the bucket or folder of a path, and the path within it.
func (l *loading) locate(ctx context.Context, written string) (login datasource.Login, pattern string, err error) {
	if c := l.FromFiles.Connection; c.Source == "" && c.Address == "" {
		login, err = l.sources.FolderOf(written, l.run.Spec().Project)
		err = cmp.Or(err, login.CheckUse(ctx, l.run.Spec().Project))
	} else {
		login, err = l.login(ctx, c, datasource.S3, datasource.Folder)
	}
	if err != nil {
		return login, "", err
	}
	if login.Kind == datasource.S3 {
		for _, scheme := range []string{"oss://", "s3://"} {
			written = strings.TrimPrefix(written, scheme+login.Bucket+"/")
		}
		return login, strings.TrimPrefix(written, "/"), nil
	}
	if pattern = filepath.Clean(written); filepath.IsAbs(pattern) {
		pattern, err = filepath.Rel(login.Address, pattern)
	}
	if err != nil || !filepath.IsLocal(pattern) {
		return login, "", fmt.Errorf("%s is outside the folder of the data source %s", written, login.Name)
	}
	if info, err := os.Stat(filepath.Join(login.Address, pattern)); strings.HasSuffix(written, "/") || err == nil && info.IsDir() {
		pattern += "/"
	}
	return login, strings.TrimPrefix(filepath.ToSlash(pattern), "./"), nil
}

// watchedReader counts bytes, and keeps the error that cut them short, which a reader of the format
// might take for the end or for damage.
type watchedReader struct {
	io.Reader
	bytes *int64
	err   error
}

func (w *watchedReader) Read(p []byte) (n int, err error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err = w.Reader.Read(p)
	if *w.bytes += int64(n); err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func (f *fileReading) part(s storage, key, uri string) part {
	return func(ctx context.Context, into *sink) error {
		body, err := s.open(ctx, key)
		if err != nil {
			return fmt.Errorf("%s: %w", s.uri(key), err)
		}
		defer body.Close()
		content := &watchedReader{Reader: body, bytes: &into.bytes}
		err = f.unpack(content, path.Base(key), func(name string, unpacked io.Reader) error {
			buffered := bufio.NewReader(unpacked)
			if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
				return nil
			}
			return f.copyFile(ctx, into, buffered, file{name: name, place: s.uri(key), uri: uri})
		})
		if content.err != nil {
			err = objectstore.Explain(content.err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.uri(key), err)
		}
		return nil
	}
}

// unpack calls read for each file in content. Gzip is left to package tabular.
func (f *fileReading) unpack(content io.Reader, name string, read func(name string, content io.Reader) error) error {
	switch extension := strings.ToLower(path.Ext(name)); {
	case f.FromFiles.Compression == "bzip2", extension == ".bz2":
		return read(strings.TrimSuffix(name, ".bz2"), bzip2.NewReader(content))
	case f.FromFiles.Compression != "zip" && extension != ".zip":
		return read(name, content)
	}
	spooled, err := os.CreateTemp(f.intake.Dir, "zip")
	if err != nil {
		return err
	}
	defer os.Remove(spooled.Name())
	defer spooled.Close()
	size, err := io.Copy(spooled, content)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(spooled, size)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if member.FileInfo().IsDir() || isLitter(member.Name, "*") {
			continue
		}
		opened, err := member.Open()
		if err == nil {
			err = errors.Join(read(member.Name, opened), opened.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
	}
	return nil
}
