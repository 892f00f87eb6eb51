package sqltest

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"headwater/engine/job"
	"headwater/internal/audit"
	"headwater/internal/store"
)

func TestASecretInSetIsStoredNowhere(t *testing.T) {
	s := Open(t)
	listing := s.RunSpec(job.Spec{
		Code:       "SET my.access.key=hunter2;\nSET my.token=${token};\nCREATE TABLE t (a BIGINT);\nSET;",
		Parameters: map[string]string{"token": "hunter2"},
	})
	if shown := strings.Join(s.Result(listing), "\n"); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "my.token") {
		t.Errorf("SET lists %s", shown)
	}
	for _, failing := range []string{
		"SETPROJECT my.password=hunter2;",
		"SET my.secret=hunter2; SELECT nothing FROM t;",
		"IF (nothing) BEGIN SET my.secret=hunter2; SELECT 1; END",
	} {
		if j := s.RunSpec(job.Spec{Code: failing}); j.Status != job.Failed {
			t.Errorf("%s is %s", failing, j.Status)
		}
	}
	s.check(s.Warehouse.Store.View(func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) error {
			if bytes.Contains(value, []byte("hunter2")) {
				t.Errorf("%q holds %q", key, value)
			}
			return nil
		})
	}))
}

func TestStatementsThatChangeSomethingAreAudited(t *testing.T) {
	s := Open(t)
	j := s.Run(`CREATE PROJECT shop;
		CREATE TABLE shop.a (n BIGINT) PARTITIONED BY (dt STRING);
		CREATE TABLE IF NOT EXISTS shop.a (n BIGINT);
		INSERT INTO shop.a PARTITION (dt='1') VALUES (4711);
		SELECT * FROM shop.a;
		ALTER TABLE shop.a ADD COLUMNS (m BIGINT);
		ALTER TABLE shop.a RENAME TO b;
		CREATE SQL FUNCTION twice(@n BIGINT) AS @n * 2;
		SETPROJECT odps.sql.allow.fullscan=true;
		DROP TABLE shop.b;`)
	page, err := audit.Open(s.Warehouse.Store).List(s.Context, audit.Filter{JobID: j.ID, User: "admin", Channel: audit.Job}, 100, "")
	s.check(err)
	var got []string
	for _, e := range slices.Backward(page.Entries) {
		_, detail, _ := strings.Cut(e.Detail, "; ")
		got = append(got, strings.Join([]string{e.Action, e.Project, e.Target, detail}, "|"))
	}
	want := []string{
		"CREATE PROJECT|shop|shop|",
		"CREATE TABLE|shop|shop.a|create",
		"INSERT|shop|shop.a|1 row; append dt=1",
		"ALTER TABLE|shop|shop.a|",
		"ALTER TABLE|shop|shop.a|rename shop.b",
		"ALTER TABLE|shop|shop.b|rename shop.b",
		"CREATE FUNCTION|default|default.twice|",
		"SETPROJECT|default|odps.sql.allow.fullscan|",
		"DROP TABLE|shop|shop.b|drop",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the log has\n%s", strings.Join(got, "\n"))
	}
}
