package tunnel

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/engine/sqltest"
	"headwater/internal/access"
	"headwater/tasks_history"
)

func open(t *testing.T, stack *sqltest.Stack, dir string) *Tunnel {
	t.Helper()
	tunnel, err := Open(Config{Dir: dir, Warehouse: stack.Warehouse, Jobs: stack.Queue})
	must(t, err)
	t.Cleanup(tunnel.Close)
	return tunnel
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// upload starts a session, and gives it the rows of a query as a block.
func upload(t *testing.T, stack *sqltest.Stack, tunnel *Tunnel, to Upload, query string) *Session {
	t.Helper()
	source, err := tunnel.Result(stack.Context, stack.Run(query))
	must(t, err)
	_, rows, err := source.Read(stack.Context, Selection{Count: source.Rows})
	must(t, err)
	s, err := tunnel.StartUpload(stack.Context, to)
	must(t, err)
	must(t, tunnel.PutBlock(stack.Context, s, 0, rows))
	return s
}

func TestAnUploadCommitsOnceAcrossRestarts(t *testing.T) {
	stack, dir := sqltest.Open(t), t.TempDir()
	stack.Run("CREATE TABLE t (n BIGINT) PARTITIONED BY (ds STRING);")
	tunnel := open(t, stack, dir)
	s := upload(t, stack, tunnel, Upload{Table: "default.t", Partition: "ds=1", CreatePartition: true}, "SELECT 5L;")
	for range 2 {
		tunnel.Close()
		tunnel = open(t, stack, dir)
		_, err := tunnel.Commit(stack.Context, "default.t", s.ID)
		must(t, err)
	}
	if got := stack.Result(stack.Run("SELECT * FROM t;")); !slices.Equal(got, []string{"5 | 1"}) {
		t.Errorf("the table has %q", got)
	}
	var effects []tasks_history.Effect
	must(t, stack.Warehouse.Lineage.History().Scan(stack.Context, tasks_history.Filter{Writes: "default.t"}, func(task *tasks_history.Task) error {
		effects = append(effects, task.Effects...)
		return nil
	}))
	if len(effects) != 1 || effects[0].Kind != tasks_history.Append || !slices.Equal(effects[0].Partitions, []string{"ds=1"}) {
		t.Errorf("history has %+v", effects)
	}
}

func TestAbandonedSessionsExpire(t *testing.T) {
	stack, dir := sqltest.Open(t), t.TempDir()
	stack.Run("CREATE TABLE t AS SELECT 1L AS n;")
	tunnel := open(t, stack, dir)
	up := upload(t, stack, tunnel, Upload{Table: "default.t"}, "SELECT 5L;")
	_, err := tunnel.StartDownload(stack.Context, "default.t", "")
	must(t, err)
	for _, step := range []struct {
		later   time.Duration
		folders int
	}{{DefaultLifetime - time.Hour, 2}, {2 * time.Hour, 0}} {
		stack.Advance(step.later)
		must(t, tunnel.Sweep(stack.Context))
		if left, err := os.ReadDir(dir); err != nil || len(left) != step.folders {
			t.Errorf("%d folders are left, want %d: %v", len(left), step.folders, err)
		}
	}
	if _, err := tunnel.Commit(stack.Context, "default.t", up.ID); err == nil || !strings.Contains(err.Error(), "expires") {
		t.Errorf("the commit gave %v", err)
	}
}

func TestSessionsCheckRightsAndTheirTable(t *testing.T) {
	stack := sqltest.Open(t)
	stack.Run("CREATE TABLE t (n BIGINT); CREATE TABLE other (n BIGINT);")
	tunnel := open(t, stack, t.TempDir())
	s := upload(t, stack, tunnel, Upload{Table: "default.t"}, "SELECT 5L;")
	reader := access.With(t.Context(), access.Principal{Name: "admin", ReadOnly: true})
	_, commitErr := tunnel.Commit(reader, "default.t", s.ID)
	_, readErr := tunnel.StartDownload(reader, "default.t", "")
	if !errors.Is(commitErr, access.ErrDenied) || !errors.Is(readErr, access.ErrDenied) {
		t.Errorf("a reader of metadata got %v and %v", commitErr, readErr)
	}
	if _, err := tunnel.Commit(stack.Context, "default.other", s.ID); err == nil {
		t.Error("the upload was committed through another table")
	}
}

func TestNestedRowsAndTheirRangesAgreeWithSQL(t *testing.T) {
	stack := sqltest.Open(t)
	const query = `SELECT n, IF(n % 11 = 0, NULL, CONCAT('too many for a dictionary ', n DIV 2)) AS s, IF(n % 3 = 0, NULL, MAP(n, IF(n % 2 = 0, NULL, ARRAY(NAMED_STRUCT('a', NULLIF(n % 5, 0)))))) AS m
		FROM (SELECT EXPLODE(SEQUENCE(0L, 69999L)) AS n) numbers`
	tunnel := open(t, stack, t.TempDir())
	stack.Run("CREATE TABLE t AS " + query + " WHERE false;")
	_, err := tunnel.Commit(stack.Context, "default.t", upload(t, stack, tunnel, Upload{Table: "default.t"}, query+" ORDER BY n;").ID)
	must(t, err)
	if got, want := stack.Result(stack.Run("SELECT * FROM t ORDER BY n;")), stack.Result(stack.Run(query+" ORDER BY n;")); !slices.Equal(got, want) {
		t.Fatal("the table differs from the query whose rows it was given")
	}
	text := func(source Source, start, count int64) string {
		layout, rows, err := source.Read(stack.Context, Selection{Start: start, Count: count})
		must(t, err)
		var out strings.Builder
		must(t, layout.WriteCSV(&out, rows))
		return out.String()
	}
	must(t, tunnel.Peek(stack.Context, "default.t", "", 70_000, func(table Source) error {
		for _, start := range []int64{0, 32_767, 65_530, 69_995, 70_000} {
			result, err := tunnel.Result(stack.Context, stack.Run(fmt.Sprintf("%s WHERE n >= %d ORDER BY n LIMIT 10;", query, start)))
			must(t, err)
			if got, want := text(table, start, 10), text(result, 0, 10); got != want {
				t.Errorf("from %d: got\n%swant\n%s", start, got, want)
			}
		}
		return nil
	}))
}

func TestACommitDoesNotBringBackADroppedPartition(t *testing.T) {
	stack := sqltest.Open(t)
	stack.Run("CREATE TABLE t (n BIGINT) PARTITIONED BY (ds STRING); ALTER TABLE t ADD PARTITION (ds='1');")
	tunnel := open(t, stack, t.TempDir())
	s := upload(t, stack, tunnel, Upload{Table: "default.t", Partition: "ds=1"}, "SELECT 5L;")
	stack.Run("ALTER TABLE t DROP PARTITION (ds='1');")
	if _, err := tunnel.Commit(stack.Context, "default.t", s.ID); err == nil || !strings.Contains(err.Error(), "no partition ds=1") {
		t.Errorf("the commit gave %v", err)
	}
}
