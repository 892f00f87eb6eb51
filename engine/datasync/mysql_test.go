//go:build integration

package datasync_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"headwater/engine/datasource"
	"headwater/engine/job"
	"headwater/internal/store"
)

// withMySQL adds the data source shop, and runs statements in it.
func withMySQL(t *testing.T, statements string) (s *stack, prefix string) {
	s, m := open(t), mariadb()
	s.defineMySQL("shop", m.Address, m.Password)
	must(m.DB.Exec("SET time_zone = '+00:00', sql_mode = ''; " + statements))
	return s, "mysql://" + m.Address + "/shop."
}

func (s *stack) defineMySQL(name, address, password string) {
	s.define(datasource.Source{Name: name, Kind: datasource.MySQL, Address: address, Database: "shop", User: mariadb().User}, password)
}

func (s *stack) mysqlRows(query string, want ...string) {
	s.t.Helper()
	rows := must(mariadb().DB.Query(query))
	defer rows.Close()
	var got []string
	for rows.Next() {
		var line sql.NullString
		must(0, rows.Scan(&line))
		got = append(got, line.String)
	}
	s.equal(got, want...)
}

func TestMySQLValues(t *testing.T) {
	s, _ := withMySQL(t, `CREATE TABLE kinds (id BIGINT UNSIGNED, price DECIMAL(40,20), note VARCHAR(20), old VARCHAR(9) CHARACTER SET latin1,
			day DATE, at DATETIME(6), stamp TIMESTAMP NULL, flag TINYINT(1), bits BIT(9), raw BLOB, ratio FLOAT, span TIME, doc JSON);
		INSERT INTO kinds VALUES
			(18446744073709551615, -12345678901234567890.123456789012345678, '😀𠮷''\\', 'café', '1000-01-01', '2024-02-29 23:59:59.999999',
				'1988-07-01 00:00:00', 1, b'100000001', x'00ff', 0.1, '-838:59:59', '[1, 2]'),
			(1, 0.0000000000000000005, '', NULL, '0000-00-00', '0000-00-00 00:00:00', '0000-00-00 00:00:00', 0, b'0', '', 1e20, NULL, NULL),
			(2, 0, NULL, NULL, '2024-00-15', NULL, '2024-03-01 00:00:00', NULL, NULL, NULL, NULL, NULL, NULL)`)
	s.Run(`CREATE TABLE kinds (id DECIMAL(20,0), price DECIMAL(38,18), note STRING, old STRING, day DATE, at TIMESTAMP, stamp DATETIME,
			flag BOOLEAN, bits INT, raw BINARY, ratio DOUBLE, span STRING, doc ARRAY<INT>);
		CREATE TABLE texts (id STRING, day STRING, stamp STRING); CREATE TABLE signed (id BIGINT); CREATE TABLE blobs (raw STRING)`)
	j := s.sync("{from: {source: shop, table: kinds}, to: {table: kinds}, max_dirty: 1}")
	s.has(warnings(j), "stored NULL for 3 zero dates", `column day: "2024-00-15" is no date`)
	// In the summer of 1988, Shanghai was nine hours ahead.
	s.rows("SELECT id, price, note, old, day, at, stamp, flag, bits, base64(raw), ratio, span, doc FROM kinds WHERE id > 1",
		`18446744073709551615 | -12345678901234567890.123456789012345678 | 😀𠮷'\ | café | 1000-01-01 | 2024-02-29 23:59:59.999999 | 1988-07-01 09:00:00 | true | 257 | AP8= | 0.1 | -838:59:59 | [1, 2]`)
	s.rows("SELECT price, length(note), coalesce(day, at, stamp) IS NULL, flag, bits FROM kinds WHERE id = 1", "0.000000000000000001 | 0 | true | false | 0")

	s.sync("{from: {source: shop, table: kinds}, to: {table: texts}}")
	s.rows("SELECT * FROM texts ORDER BY id", "1 | 0000-00-00 | 0000-00-00 00:00:00", "18446744073709551615 | 1000-01-01 | 1988-07-01 09:00:00", "2 | 2024-00-15 | 2024-03-01 08:00:00")
	s.fails("{from: {source: shop, table: kinds}, to: {table: signed}}", `column id: "18446744073709551615" is not a whole number of 64 bits`)
	s.fails("{from: {source: shop, table: kinds}, to: {table: blobs}}", "not UTF-8 text; store them in a BINARY column")
}

func TestSplitReadsEachRowOnce(t *testing.T) {
	s, _ := withMySQL(t, `CREATE TABLE spread (k BIGINT, u BIGINT UNSIGNED, few INT, name CHAR(9));
		INSERT INTO spread SELECT CAST(seq AS SIGNED) - 500, seq, seq % 2, seq FROM seq_1_to_1000;
		INSERT INTO spread VALUES (NULL, NULL, NULL, 'n'), (-9223372036854775808, 0, 0, 'low'), (9223372036854775807, 18446744073709551615, 1, 'high')`)
	s.Run("CREATE TABLE spread (name STRING)")
	for key, parts := range map[string]string{"k": "12 parts", "u": "12 parts", "few": "2 parts", "name": "1 part."} {
		j := s.sync("{from: {source: shop, table: spread, split_by: " + key + "}, to: {table: spread}, parallel: 3}")
		s.has(must(s.syncs.Log(s.Context, j)), parts)
		s.rows("SELECT count(*), count(DISTINCT name) FROM spread", "1003 | 1003")
	}
	s.sync("{from: {source: shop, table: spread, split_by: k, where: 'k = 1 OR k IS NULL -- two'}, to: {table: spread}}")
	s.rows("SELECT name FROM spread ORDER BY name", "501", "n")
	s.sync("{from: {source: shop, table: spread, split_by: k, where: 'FALSE'}, to: {table: spread}}")
	s.rows("SELECT count(*) FROM spread", "0")
}

func TestMySQLLineage(t *testing.T) {
	s, prefix := withMySQL(t, "CREATE TABLE Users (UID INT, `desc` TEXT, city INT, active BOOL); CREATE TABLE cities (id INT, name TEXT);"+
		"INSERT INTO Users VALUES (1, 'a', 5, 1), (2, 'b', 5, 0); INSERT INTO cities VALUES (5, 'Xi''an')")
	s.Run("CREATE TABLE t (uid BIGINT, label STRING) PARTITIONED BY (dt STRING)")
	j := s.sync(`{"type": "job", "version": "2.0", "steps": [
		{"stepType": "mysql", "category": "reader", "parameter": {"column": ["uid", "desc"], "where": "active = 1", "splitPk": "",
			"connection": [{"datasource": "shop", "table": ["Users"]}]}},
		{"stepType": "odps", "category": "writer", "parameter": {"datasource": "odps_first", "table": "t", "partition": "dt=${bizdate}",
			"truncate": "true", "column": ["uid", "label"]}}],
		"setting": {"errorLimit": {"record": ""}, "speed": {"concurrent": 2, "throttle": false}}}`)
	s.rows("SELECT * FROM t", "1 | a | 20240301")
	s.equal(s.task(j).Inputs, prefix+"Users")
	s.equal(s.traced(j, prefix), "uid <- [Users.UID] / [Users.active]", "label <- [Users.desc] / [Users.active]", "dt <- [] / []")

	j = s.sync("from:\n  source: shop\n  query: SELECT concat(name, `desc`) AS label, uid FROM Users u JOIN cities c ON c.id = city;\nto: {table: t, partition: dt=2}")
	s.rows("SELECT * FROM t WHERE dt = '2' ORDER BY uid", "1 | Xi'ana | 2", "2 | Xi'anb | 2")
	s.equal(s.task(j).Inputs, prefix+"Users", prefix+"cities")
	s.equal(s.traced(j, prefix), "uid <- [Users.UID] / [Users.city cities.id]", "label <- [Users.desc cities.name] / [Users.city cities.id]", "dt <- [] / []")

	j = s.sync("{from: {source: shop, query: 'WITH u AS (SELECT uid FROM Users) SELECT uid, uid FROM u'}, to: {table: t, partition: dt=3, columns: [uid, label]}}")
	s.has(warnings(j), "lineage is incomplete: WITH is beyond the MySQL parser")
	s.equal(s.task(j).Inputs, strings.TrimSuffix(prefix, "."))
	s.rows("SELECT count(*) FROM t WHERE dt = '3'", "2")
}

func TestMySQLFailuresLeaveThePartition(t *testing.T) {
	s, _ := withMySQL(t, "CREATE TABLE big (id INT PRIMARY KEY, note TEXT); INSERT INTO big SELECT seq, repeat('x', 100) FROM seq_1_to_30000")
	m := mariadb()
	s.defineMySQL("wrong", m.Address, "not-the-password")
	s.defineMySQL("cut", cutAfter(t, m.Address, 500_000, 1<<30), m.Password)
	s.defineMySQL("silent", cutAfter(t, m.Address, 0, 0), m.Password)
	s.Run("CREATE TABLE t (id BIGINT, note STRING) PARTITIONED BY (dt STRING); INSERT INTO t PARTITION (dt='1') VALUES (7, 'kept')")
	for from, cause := range map[string]string{
		"source: wrong, table: big":                     "(data source wrong) does not let the user headwater in: the password is wrong",
		"source: cut, table: big":                       "(data source cut) was cut",
		"source: silent, table: big":                    "(data source silent) was cut",
		"source: shop, table: bigg":                     "there is no table shop.bigg",
		"source: shop, table: big, where: nope = 1":     "Unknown column 'nope'",
		"source: shop, table: big, split_by: nope":      `no column "nope" to split by`,
		"source: shop, query: DELETE FROM big":          "READ ONLY",
		"source: shop, query: 'SELECT 1 AS id, 2 AS x'": `no column "x" to fill`,
	} {
		s.fails("{from: {"+from+"}, to: {table: t, partition: dt=1}, max_dirty: 100%}", cause)
	}
	s.has(fmt.Sprint(s.runner.Test(s.Context, "wrong", datasource.Production)), "the password is wrong")
	must(0, s.runner.Test(s.Context, "shop", datasource.Production))

	slow := must(s.syncs.Submit(s.Context, job.Spec{Kind: job.Sync, Code: "{from: {source: shop, table: big}, to: {table: t, partition: dt=1}, rows_per_second: 1}"}, ""))
	for update := range must(s.syncs.Follow(s.Context, slow.ID, 0)) {
		if update.Status == job.Running && strings.Contains(must(s.syncs.Log(s.Context, update)), "Reading") {
			must(s.syncs.Cancel(s.Context, slow.ID))
		}
		slow = *update
	}
	s.equal([]string{string(slow.Status)}, "CANCELLED")
	s.rows("SELECT * FROM t", "7 | kept | 1")
	s.mysqlRows("SELECT count(*) FROM big", "30000")
}

func TestSecretsAreStoredNowhereInClear(t *testing.T) {
	s, prefix := withMySQL(t, "CREATE TABLE one (id INT); INSERT INTO one VALUES (1)")
	m := mariadb()
	s.Run("CREATE TABLE t (id BIGINT)")
	for _, c := range []struct {
		login, options string
		status         job.Status
	}{
		{`"password": "` + m.Password + `",`, "", job.Succeeded},
		{`"password": "${pw}",`, "", job.Succeeded},
		{"", "?useSSL=false&password=" + m.Password, job.Succeeded},
		{"", "", job.Succeeded}, // that of the data source with this address
		{`"password": "` + m.Password + `x",`, "", job.Failed},
		{`“password”：“` + m.Password + `”,`, "", job.Failed},
		{`"password": "` + m.Password + `" "oops`, "", job.Failed},
	} {
		spec := job.Spec{Code: fmt.Sprintf(`{"job": {"content": [{
			"reader": {"name": "mysqlreader", "parameter": {"username": "headwater", %s "column": ["*"],
				"connection": [{"table": ["one"], "jdbcUrl": ["jdbc:mysql://%s/shop%s"]}]}},
			"writer": {"name": "odpswriter", "parameter": {"table": "t", "truncate": true}}}]}}`, c.login, m.Address, c.options)}
		if strings.Contains(c.login, "${pw}") {
			spec.Parameters = map[string]string{"pw": m.Password}
		}
		j := s.runSpec(spec)
		if j.Status != c.status {
			t.Errorf("%+v: %s: %v", c, j.Status, j.Err())
		} else if j.Status == job.Succeeded {
			s.equal(s.task(j).Inputs, prefix+"one")
		}
		if text := fmt.Sprint(*s.task(j)); strings.Contains(text, m.Password) {
			t.Errorf("the task has the password: %s", text)
		}
	}
	must(0, s.Warehouse.Store.View(func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) error {
			if strings.Contains(string(key)+string(value), m.Password) {
				t.Errorf("%q has the password: %s", key, value)
			}
			return nil
		})
	}))
}

func TestCopyOutToMySQL(t *testing.T) {
	s, prefix := withMySQL(t, `CREATE TABLE report (id INT PRIMARY KEY, name VARCHAR(5), price DECIMAL(30,10), ok BIT(1), raw BLOB, at DATETIME(3),
		stamp TIMESTAMP NULL, list TEXT, dt CHAR(8), twice INT AS (id * 2)); INSERT INTO report (id, name) VALUES (1, 'old'), (99, 'other')`)
	s.Run(`CREATE TABLE t (id BIGINT, name STRING, price DECIMAL(30,10), ok BOOLEAN, raw BINARY, at DATETIME, stamp DATETIME, list ARRAY<STRING>, spare INT)
			PARTITIONED BY (dt STRING);
		INSERT INTO t PARTITION (dt='20240301') VALUES
			(1, '😀\'\\?', 12345678901234567890.0000000001BD, true, unhex('00ff27'), CAST(TIMESTAMP '2024-03-01 01:02:03.456' AS DATETIME), DATETIME '1988-07-01 09:00:00', array('a'), 0),
			(2, NULL, NULL, false, NULL, NULL, NULL, NULL, 0);
		INSERT INTO t PARTITION (dt='20240302') (id, name) VALUES (3, 'fits'), (4, 'too long'), (5, 'fits')`)
	const all = "SELECT concat_ws('|', id, name, price, ok + 0, hex(raw), at, unix_timestamp(stamp), list, dt) FROM report ORDER BY id"
	out := func(partition, to, more string) string {
		return "{from: {table: t, partition: " + partition + "}, to: {source: shop, table: report" + to + "}" + more + "}"
	}

	s.fails(out("dt=20240301", "", ""), "Duplicate entry '1'")
	s.fails(out("dt=20240302", ", mode: overwrite", ""), "Data too long for column 'name'")
	s.fails(out("dt=20240303", ", mode: overwrite", ""), "has no partition dt=20240303")
	s.fails(out("dt=20240301", ", mode: overwrite, after: DO nope()", ""), "nope")
	s.mysqlRows(all, "1|old", "99|other")

	j := s.sync(out("dt=20240301", ", mode: update", ""))
	s.mysqlRows(all, `1|😀'\?|12345678901234567890.0000000001|1|00FF27|2024-03-01 01:02:03.456|583718400|["a"]|20240301`, "2|0|20240301", "99|other")
	task := s.task(j)
	s.equal(append(task.Inputs, task.Outputs...), "default.t", prefix+"report")
	s.equal([]string{task.Reads[0].Partitions[0].Partition, s.traced(j, "default.")[1]}, "dt=20240301", "name <- [t.name] / [t.dt]")

	j = s.sync(out("'dt=*02'", ", mode: overwrite", ", max_dirty: 1"))
	s.has(warnings(j), `the row is "4", "too long"`)
	s.mysqlRows(all, "3|fits|20240302", "5|fits|20240302")

	s.sync(`{"job": {"content": [{"reader": {"name": "odpsreader", "parameter": {"table": "t", "partition": ["dt=20240301"], "column": ["id", "'x'"]}},
		"writer": {"name": "mysqlwriter", "parameter": {"writeMode": "replace", "column": ["id", "name"], "preSql": ["delete from @table where id = 3"],
			"connection": [{"datasource": "shop", "table": ["report"]}]}}}]}}`)
	s.mysqlRows(all, "1|x", "2|x", "5|fits|20240302")
}

func TestACutCopyOutIsRolledBack(t *testing.T) {
	s, _ := withMySQL(t, "CREATE TABLE wide (id INT, note TEXT); INSERT INTO wide VALUES (-1, 'kept')")
	s.defineMySQL("cut", cutAfter(t, mariadb().Address, 1<<30, 300_000), mariadb().Password)
	s.Run("CREATE TABLE t AS SELECT id, repeat('x', 100) AS note FROM (SELECT explode(sequence(1, 9000)) AS id) n")
	s.fails("{from: {table: t}, to: {source: cut, table: wide, mode: overwrite}}", "was cut")
	s.mysqlRows("SELECT note FROM wide", "kept")
	s.sync("{from: {table: t}, to: {source: shop, table: wide, mode: overwrite}}")
	s.mysqlRows("SELECT concat(count(*), ' ', sum(id)) FROM wide", "9000 40504500")
}
