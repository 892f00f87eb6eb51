package syntax

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"headwater/sql/diag"
)

func TestStatementsKeepTheirTextAndPlace(t *testing.T) {
	script := Parse("\uFEFF-- first\r\nselect '长' /* c */ , b ;;\r\n\r\n  use p； select 名字, c\rfrom t -- end")
	want := []struct {
		text string
		pos  diag.Pos
	}{{"select '长' /* c */ , b", diag.Pos{Line: 2, Column: 1}}, {"use p", diag.Pos{Line: 4, Column: 3}}, {"select 名字, c\rfrom t", diag.Pos{Line: 4, Column: 10}}}
	if len(script.Statements) != len(want) {
		t.Fatal(describeScript(script))
	}
	for i, statement := range script.Statements {
		if pos := statement.Source.pos(statement.Start); statement.Err != nil || statement.Text != want[i].text || pos != want[i].pos {
			t.Errorf("got %q at %v: %v", statement.Text, pos, statement.Err)
		}
	}
	if err := Parse("\uFEFF" + strings.Repeat("select 1;\n", 50) + "select '" + strings.Repeat("长", 500) + "' )").Statements[50].Err; err.Line != 51 || err.Column != 511 {
		t.Errorf("got %v", err)
	}
}

func TestSpansCoverWhatWasWritten(t *testing.T) {
	x, source, err := ParseExpr("(a + b) * f(c.d, -1)[0] between 'x' 'y' and cast(e as int)")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	Inspect(x, func(x Expr) bool { got = append(got, source.Text(x.Pos())); return true })
	want := "(a + b) * f(c.d, -1)[0]|a + b|a|b|f(c.d, -1)[0]|f(c.d, -1)|c.d|-1|1|0|'x' 'y'|cast(e as int)|e"
	if joined := strings.Join(got[1:], "|"); joined != want {
		t.Errorf("got %s", joined)
	}
}

func TestParseWith(t *testing.T) {
	parameters := map[string]string{"bizdate": "20240301", "cols": "a,\nb,\nc", "empty": "", "again": "${bizdate}", "bad": "x y z"}
	for _, c := range []struct{ sql, want string }{
		{"select '${bizdate}', ${bizdate} from log_${bizdate}${empty}", "select '20240301', 20240301 from log_20240301"},
		{"select 1 -- ${unset} ${cols}\n/* ${unset} */ + 2", "select 1 -- ${unset} ${cols}\n/* ${unset} */ + 2"},
		{"set a=${bizdate}", "set a=20240301"},
		{"select '${again}', '$', '${', '${}'", "select '${bizdate}', '$', '${', '${}'"},
		{"select ${cols} from )", "ODPS-0130161:[1,21] Parse exception - invalid token ')', expected a table"},
		{"select ${empty}${bad} from t", "ODPS-0130161:[1,16] Parse exception - invalid token 'z'; is a comma missing before y?"},
		{"select ${cols},\n '${bizdat}'", "ODPS-0130161:[2,3] Parse exception - parameter ${bizdat} has no value; did you mean bizdate?"},
		{"${sql}", "ODPS-0130161:[1,1] Parse exception - parameter ${sql} has no value; give the job a parameter named sql"},
	} {
		statements := ParseWith(c.sql+";select 2", parameters).Statements
		got := statements[0].Text
		if statements[0].Err != nil {
			got = statements[0].Err.Error()
		}
		if got != c.want || len(statements) != 2 || statements[1].Err != nil {
			t.Errorf("%q gave %q", c.sql, got)
		}
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "select 1": false, "select 1;": true, "select 1； -- done\n": true, "select ';": false, "select 1 -- ;": false,
		"select 1; /* ;": false, "select 1; select": false, "select `;": false, "set a=it's;": true, "selec );": true,
		"if (true) begin select 1;": false, "if (true) begin select 1; end;": true, "select begin from t;": true,
	} {
		if got := Complete(text); got != want {
			t.Errorf("Complete(%q) = %v", text, got)
		}
	}
}

func TestGeneratedSQLIsWithinTheLimits(t *testing.T) {
	const many, deep = 30_000, MaxNesting - 10
	repeat := strings.Repeat
	for name, sql := range map[string]string{
		"union":         "select a from t" + repeat(" union all select a + 1 from t join u", many),
		"or":            "select 1 where a = 1" + repeat(" or a = 1 and b", many),
		"case":          "select case" + repeat(" when a = 1 then b + 1", many) + " end",
		"values":        "insert into t values (1)" + repeat(", (1 + 1, 'a')", many),
		"sum":           "select 1" + repeat(" + a", MaxChain),
		"2 MB":          "select '" + repeat("x", 2<<20) + "'",
		"brackets":      "select " + repeat("(", deep) + "a" + repeat(" or b)", deep),
		"subqueries":    repeat("select * from (", deep) + "select 1" + repeat(") t", deep),
		"nested unions": "select * from " + repeat("(", deep) + "select 1" + repeat(") union (select 1)", deep-1) + ")",
	} {
		if statements := Parse(sql).Statements; len(statements) != 1 || statements[0].Err != nil {
			t.Errorf("%s: %v", name, statements[0].Err)
		}
	}
}

func TestInputPastTheLimitsIsRefused(t *testing.T) {
	const deep = 2 * MaxNesting
	repeat := strings.Repeat
	for want, scripts := range map[string][]string{
		"larger than 8 MB": {"select 1" + repeat(",         1", MaxStatementBytes/10)},
		"nested more than": {
			"select " + repeat("(", deep), "select " + repeat("not ", deep), "select " + repeat("- ", deep), "select " + repeat("f(", deep),
			"select " + repeat("case when ", deep), "select " + repeat("a[", deep), repeat("select * from (", deep), repeat("(", deep),
			"select * from " + repeat("(", deep), repeat("with a as (", deep), "select cast(a as " + repeat("array<", deep),
			repeat("explain ", deep), repeat("if (a) ", deep), "select 1 group by " + repeat("cube(", deep), repeat("from (", deep),
			"select " + repeat("f(select ", deep), "select " + repeat("interval (", deep),
		},
		"follow one another": {
			"select 1" + repeat("+1", 2*MaxChain), "select a" + repeat("[0]", 2*MaxChain), "select a" + repeat(" is null", 2*MaxChain),
			"select * from t" + repeat(" join t", 2*MaxChain), "select 1" + repeat(" union select 1 except select 1", MaxChain),
			"select * from t join u" + repeat(" lateral view f(a) v", 2*MaxChain),
			"select ((1" + repeat(repeat("+1", MaxChain/2+1)+")", 2),
		},
	} {
		for _, sql := range scripts {
			statements := Parse(sql + "; select 1").Statements
			if len(statements) != 2 || statements[0].Err == nil || !strings.Contains(statements[0].Err.Message, want) || statements[1].Err != nil {
				t.Errorf("%.40s: %v", sql, statements[0].Err)
			}
		}
	}
}

// disguise changes a script's blanks, comments, letter case and punctuation.
func disguise(t *rapid.T, sql string) string {
	gaps := rapid.SampledFrom([]string{" ", "\r\n", "\t", "\u3000", " -- it's; (\n", " /* ; ' */ ", " // \"\n"})
	fullWidth := strings.NewReplacer(",", "，", ";", "；", "(", "（", ")", "）")
	var b strings.Builder
	s, end := scanner{src: sql}, int32(0)
	for next := s.next(); next.kind != endToken; end, next = next.End, s.next() {
		if gap := sql[end:next.Start]; strings.Contains(gap, "+") {
			b.WriteString(gap)
		} else if gap != "" {
			b.WriteString(gaps.Draw(t, "gap"))
		}
		text := sql[next.Start:next.End]
		if rapid.Bool().Draw(t, "change") && (next.kind == markToken || next.kind == wordToken && !strings.Contains(text, "$")) {
			text = fullWidth.Replace(strings.ToUpper(text))
		}
		b.WriteString(text)
	}
	return rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "start") + b.String() + rapid.SampledFrom([]string{"", ";", "\n-- end"}).Draw(t, "end")
}

func TestLayoutNeverChangesATree(t *testing.T) {
	cases := append(readCases(t, "expressions.txt"), readCases(t, "queries.txt")...)
	for _, c := range cases {
		disguised := rapid.Custom(func(t *rapid.T) string { return disguise(t, c.sql) })
		for seed := range 20 {
			sql := disguised.Example(seed)
			if got := describeScript(Parse(sql)); got != c.want {
				t.Fatalf("%s\ngave\n%s\nnot\n%s", sql, got, c.want)
			}
			if Fingerprint(sql) != Fingerprint(c.sql) {
				t.Fatalf("%s\nhas another fingerprint than\n%s", sql, c.sql)
			}
		}
	}
}

func checkScript(t *testing.T, sql string) {
	Complete(sql)
	Fingerprint(sql)
	for _, script := range []*Script{Parse(sql), ParseWith(sql, map[string]string{"a": "x;'"})} {
		end := int32(0)
		for _, statement := range script.Statements {
			if (statement.Err == nil) == (statement.Stmt == nil) || statement.Start < end || statement.Text == "" {
				t.Fatalf("%q gave %+v", sql, statement)
			}
			if end = statement.End; statement.Err == nil {
				checkSpans(t, sql, reflect.ValueOf(statement.Stmt), statement.Span)
			} else if statement.Err.Line < 1 || statement.Err.Column < 1 {
				t.Fatalf("%q gave an error with no place", sql)
			}
		}
	}
}

func checkSpans(t *testing.T, sql string, v reflect.Value, within Span) {
	switch v.Kind() { //nolint:exhaustive // the rest hold no nodes
	case reflect.Pointer, reflect.Interface:
		checkSpans(t, sql, v.Elem(), within)
	case reflect.Slice:
		for _, item := range v.Seq2() {
			checkSpans(t, sql, item, within)
		}
	case reflect.Struct:
		if span, ok := v.Interface().(Span); ok && span != (Span{}) && (span.Start < within.Start || span.End < span.Start || span.End > within.End) {
			t.Fatalf("%q has the span %v in the statement %v", sql, span, within)
		}
		for _, field := range v.Fields() {
			checkSpans(t, sql, field, within)
		}
	}
}

func TestEveryPrefixIsParsedOrRefused(t *testing.T) {
	for _, c := range readCases(t, "*.txt") {
		for end := 0; end < len(c.sql); end += 2 {
			checkScript(t, c.sql[:end])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readCases(f, "*.txt") {
		f.Add(c.sql)
	}
	f.Fuzz(checkScript)
}

const typicalStatement = `INSERT OVERWRITE TABLE dws_user_visits PARTITION (ds = '20240301')
SELECT u.uid, u.city, COUNT(DISTINCT v.session_id) AS sessions, SUM(CASE WHEN v.status = 200 THEN v.bytes ELSE 0 END) AS bytes,
       MAX(GET_JSON_OBJECT(v.extra, '$.channel')) AS channel -- the last one wins
FROM ods_users u LEFT OUTER JOIN (SELECT * FROM dwd_visits WHERE ds = '20240301' AND kind IN ('page', 'app')) v ON u.uid = v.uid
WHERE u.ds = MAX_PT('ods_users') GROUP BY u.uid, u.city`

func BenchmarkParse(b *testing.B) {
	b.SetBytes(int64(len(typicalStatement)))
	for b.Loop() {
		Parse(typicalStatement)
	}
}
