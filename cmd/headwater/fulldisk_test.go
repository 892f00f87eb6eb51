//go:build integration

package main

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"headwater/engine/duckdb"
)

// TestAFullDisk runs itself again with a small file system of its own, which bubblewrap can mount for any user.
func TestAFullDisk(t *testing.T) {
	const variable, size = "HEADWATER_TEST_SMALL_DISK", 400 << 20
	disk := os.Getenv(variable)
	if disk == "" {
		disk = t.TempDir()
		again := exec.Command("bwrap", "--dev-bind", "/", "/", "--size", strconv.Itoa(size), "--tmpfs", disk, os.Args[0], "-test.run", "^TestAFullDisk$")
		again.Env = append(os.Environ(), variable+"="+disk)
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
		return
	}
	filler := filepath.Join(disk, "filler")
	leave := func(free int64) {
		t.Helper()
		var space unix.Statfs_t
		err := errors.Join(os.RemoveAll(filler), unix.Statfs(disk, &space))
		if err := cmp.Or(err, os.WriteFile(filler, make([]byte, int64(space.Bavail)*space.Bsize-free), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(disk, "data")
	running, stop := serveFolder(t, dir, "--sandbox", "off")
	admin := adminOf(t, running)
	admin.sql("default", freshTables)
	before, _ := contents(admin, "marked")
	expect := func(when, code, want string) {
		t.Helper()
		if cause := admin.try("SQL", "default", code).Get("error").Str; !strings.Contains(cause, want) {
			t.Errorf("%s: got %q, want %q", when, cause, want)
		}
		if tables := admin.must(`{ tables { nodes { name rowCount } } }`).Get("tables.nodes.#.rowCount").Raw; tables != "[2,1]" {
			t.Errorf("%s: the tables have %s rows", when, tables)
		}
	}

	leave(150 << 20)
	expect("filled by the statement itself", `CREATE TABLE c AS SELECT md5(concat(x, '-', y)) AS one, md5(concat(y, '+', x)) AS other
		FROM (SELECT explode(sequence(1, 3000)) AS x) p CROSS JOIN (SELECT explode(sequence(1, 3000)) AS y) q`, string(duckdb.OutOfDisk))
	leave(100 << 20)
	expect("with room only for metadata", "INSERT INTO b VALUES (8)", "is full")
	leave(0)
	expect("with no room at all", "DROP TABLE b", "is full")
	if status, body := admin.call(http.MethodGet, "/healthz", ""); status != http.StatusServiceUnavailable {
		t.Errorf("the health check answers %d %s", status, body)
	}

	leave(200 << 20)
	admin.sql("default", "INSERT INTO b /*marked*/ VALUES (8); DELETE FROM b /*marked*/ WHERE n = 8")
	leave(0)
	running.finishWork()
	// A store that closes on a full disk is let go only with its process, so the copy is what a restart would find.
	stop()
	moved := t.TempDir()
	if err := os.CopyFS(moved, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	running, _ = serveFolder(t, moved, "--sandbox", "off")
	admin = adminOf(t, running)
	if tables, tasks := contents(admin, "marked"); tables != before || tasks != 2 || admin.problems() != "" {
		t.Errorf("after a restart there are %d tasks and the tables %s %s", tasks, tables, admin.problems())
	}
}
