package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headwater/backup"
	"headwater/catalog"
	"headwater/engine/filestore"
	"headwater/internal/access"
	"headwater/internal/store"
)

func (c caller) backup() []byte {
	c.t.Helper()
	status, archive := c.call(http.MethodPost, "/api/v1/backup", "")
	if status != http.StatusOK {
		c.t.Fatalf("the backup answered %d %s", status, archive)
	}
	return []byte(archive)
}

func restored(t *testing.T, archive []byte) caller {
	t.Helper()
	dir := t.TempDir()
	if _, err := backup.Restore(t.Context(), bytes.NewReader(archive), dir, nil); err != nil {
		t.Fatal(err)
	}
	running, _ := serveFolder(t, dir)
	return adminOf(t, running)
}

func TestABackupHoldsEverything(t *testing.T) {
	w := newWorld(t)
	want := describeWorld(w.admin)
	copied := restored(t, w.admin.backup())
	if got := describeWorld(copied); got != want || copied.problems() != "" {
		t.Errorf("the copy has the problems %q, and is\n%s\nwant\n%s", copied.problems(), got, want)
	}
	if copied.token != w.admin.token {
		t.Error("the admin token has changed, which ends all links")
	}
	caller{t, copied.base, w.users[analyst].token}.sql("vault", "SELECT * FROM t")
}

func TestABackupIsOfOneMomentWhileJobsRun(t *testing.T) {
	admin := adminOf(t, startTestServer(t))
	admin.sql("default", "CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n")
	const writes = 60
	admin.must(`mutation { submitJob(input: {code: %q}) { id } }`,
		strings.Repeat("FROM a INSERT OVERWRITE TABLE a SELECT n + 1 INSERT INTO TABLE b SELECT n + 1;", writes))
	var archives [][]byte
	for admin.must(`{ jobs(first: 1) { nodes { endTime } } }`).Get("jobs.nodes.0.endTime").Str == "" {
		archives = append(archives, admin.backup())
		if found := admin.problems(); found != "" {
			t.Fatalf("a job that is running makes the doctor find %s", found)
		}
	}
	for _, archive := range [][]byte{archives[0], archives[len(archives)/2], archives[len(archives)-1]} {
		copied := restored(t, archive)
		copied.must(`{ job(id: %s, waitSeconds: 120) { id } }`, copied.must(`{ jobs(first: 1) { nodes { id } } }`).Get("jobs.nodes.0.id").Raw)
		n := copied.must(`{ tasksHistory(filter: {reads: "a", status: SUCCEEDED}) { totalCount } }`).Get("tasksHistory.totalCount").Int()
		want := fmt.Sprintf(`[["%d","%d"]]`, n, n)
		if got := copied.rows("default", "SELECT max(n), (SELECT count(*) - 1 FROM b) FROM a"); got != want || copied.problems() != "" {
			t.Errorf("history has %d writes, the tables have %s, and the problems are %q", n, got, copied.problems())
		}
	}
}

func TestADamagedBackupRestoresNothing(t *testing.T) {
	admin := adminOf(t, startTestServer(t))
	admin.sql("default", "CREATE TABLE a AS SELECT 'a row to spoil' AS s")
	whole := admin.backup()
	flipped := func(at int) []byte { return slices.Concat(whole[:at], []byte{^whole[at]}, whole[at+1:]) }
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":                {nil, "no backup"},
		"another file":         {bytes.Repeat([]byte("a,b\n"), 1000), "no backup"},
		"newer":                {bytes.Replace(whole, []byte(`"format":1`), []byte(`"format":9`), 1), "upgrade Headwater"},
		"cut at an entry":      {whole[:bytes.Index(whole, []byte("SHA-256"))], "cut short"},
		"cut in a file":        {whole[:bytes.Index(whole, []byte("PAR1"))+20], "cut short"},
		"changed rows":         {flipped(bytes.Index(whole, []byte("PAR1")) + 20), "damaged"},
		"changed the metadata": {flipped(bytes.Index(whole, []byte("metadata/")) + 600), "damaged"},
	} {
		dir, remote := t.TempDir(), filestore.Folder(t.TempDir())
		_, err := backup.Restore(t.Context(), bytes.NewReader(c.archive), dir, remote)
		left, _ := filepath.Glob(filepath.Dir(dir) + "/*/*")
		left = slices.DeleteFunc(left, func(path string) bool {
			return !strings.HasPrefix(path, dir) && !strings.HasPrefix(path, remote.String())
		})
		if !strings.Contains(fmt.Sprint(err), c.want) || len(left) > 0 {
			t.Errorf("%s: got %v, and %q is left", name, err, left)
		}
	}
}

func TestTheDoctorFindsEachKindOfDamage(t *testing.T) {
	dataFile := func(w *world) string {
		var path string
		_ = w.Store.View(func(r store.Reader) error {
			table, _ := catalog.Get(r, "vault.t")
			p, _ := catalog.GetPartition(r, table, []string{"1"})
			path = filepath.Join(w.dir, "warehouse", p.Files[0].Path)
			return nil
		})
		return path
	}
	rewrite := func(w *world, key string, change func([]byte) []byte) error {
		return w.Store.Commit(context.Background(), func(tx *store.Tx) error {
			var found, value []byte
			err := tx.Scan(store.Range{Prefix: []byte(key)}, func(k, v []byte) error {
				found, value = bytes.Clone(k), bytes.Clone(v)
				return store.Stop
			})
			return cmp.Or(err, tx.Set(found, change(value)))
		})
	}
	replace := func(pattern, with string) func([]byte) []byte {
		return func(value []byte) []byte { return regexp.MustCompile(pattern).ReplaceAll(value, []byte(with)) }
	}
	w := newWorld(t)
	if found := w.admin.problems(); found != "" {
		t.Fatal(found)
	}
	for _, c := range []struct {
		want   string
		damage func() error
	}{
		{"has changed since it was written", func() error {
			content, err := os.ReadFile(dataFile(w))
			content[10] ^= 1
			return cmp.Or(err, os.WriteFile(dataFile(w), content, 0o600))
		}},
		{"has 10 bytes", func() error { return os.Truncate(dataFile(w), 10) }},
		{"is missing", func() error { return os.Remove(dataFile(w)) }},
		{"has changed since it was received", func() error {
			return os.WriteFile(filepath.Join(w.dir, "resources", w.ids.Replace("{digest}")), nil, 0o600)
		}},
		{"vault.t counts 5 rows", func() error { return rewrite(w, "c/t/vault.t", replace(`"rows":1`, `"rows":5`)) }},
		{"project vault counts 99", func() error { return rewrite(w, "c/p/vault", replace(`"tableCount":\d+`, `"tableCount":99`)) }},
		{"history has no task that wrote them", func() error { return rewrite(w, "c/d/", replace(`"version":\d+`, `"version":1`)) }},
		{"the table's last is 1", func() error { return rewrite(w, "c/t/open.fed", replace(`"version":\d+`, `"version":1`)) }},
		{"memory and the store differ", func() error { return rewrite(w, "h/p/", func([]byte) []byte { return nil }) }},
	} {
		before := w.admin.problems()
		if err := c.damage(); err != nil {
			t.Fatal(err)
		}
		if after := w.admin.problems(); strings.Contains(before, c.want) || !strings.Contains(after, c.want) {
			t.Errorf("want a new problem with %q; got %s", c.want, after)
		}
	}
	if err := w.Backups.Write(access.With(t.Context(), access.Admin), io.Discard); err == nil {
		t.Error("a backup was taken of damaged files")
	}
}
