package syncspec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	yamlForm = `from:
  source: shop
  table: users
  columns: [uid, "007"]
  where: name = '${who}' # a comment with ${nothing}
  split_by: id
to: {table: t, partition: dt=${bizdate}, columns: [a, b]}
parallel: 2
max_dirty: 5
`
	dataWorksForm = `/* copied from "the console" */ {
	"type": "job", "version": "2.0",
	"steps": [
		{"stepType": "mysql", "category": "reader", "parameter": {"column": ["uid", "007",], "splitPk": "id", "encoding": "UTF-8",
			"where": "name = '${who}'", // ${nothing}
			"connection": [{"datasource": "shop", "table": ["users"]}]}},
		{"stepType": "odps", "category": "writer", "parameter": {"table": "t", "partition": "dt=${bizdate}", "truncate": "true", "column": ["a", "b"]}},
	],
	"setting": {"errorLimit": {"record": "5"}, "speed": {"concurrent": ${two}, "throttle": false, "mbps": "12"}},
}`
	dataXForm = `{"job": {"setting": {"speed": {"channel": 2, "byte": -1}, "errorLimit": {"record": 5, "percentage": 0.02}}, "content": [{
	"reader": {"name": "mysqlreader", "parameter": {"datasource": "shop", "column": ["uid", "007"], "splitPk": "id", "where": "name = '$who'",
		"connection": [{"table": "users"}]}},
	"writer": {"name": "odpswriter", "parameter": {"table": "t", "partition": "dt=$bizdate", "truncate": true, "column": ["a", "b"]}}}]}}`
)

var parameters = map[string]string{"bizdate": "20240301", "who": `"x": {#\ ${y}`, "two": "2"}

func TestTheThreeFormsAgreeHoweverTheyAreSaved(t *testing.T) {
	want := &Sync{
		FromMySQL: &MySQLRead{
			Servers: []MySQLServer{{Connection: Connection{Source: "shop"}, Tables: []string{"users"}}},
			Columns: []string{"uid", "007"}, Where: `name = '"x": {#\ ${y}'`, SplitBy: "id",
		},
		Table:      Table{Name: "t", Partitions: []string{"dt=20240301"}, Columns: []string{"a", "b"}, Overwrite: true},
		ByPosition: true, Parallel: 2, Dirty: DirtyLimit{Rows: 5, Share: 1},
	}
	for _, form := range []string{yamlForm, "---\n" + yamlForm, dataWorksForm, dataXForm} {
		for _, saved := range []string{form, "\uFEFF" + form + "\n\n", strings.ReplaceAll(form, "\n", "\r\n"), strings.ReplaceAll(form, "\n", "\r")} {
			got, err := Parse(saved, parameters)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%q: %v\n%s", saved, err, diff)
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	datax := func(from, to string) string { return strings.Replace(dataXForm, from, to, 1) }
	for code, want := range map[string]string{
		"":       "the definition is empty",
		"SELECT": "expected keys and values",
		strings.Replace(yamlForm, "table: users", "tabel: users", 1):  "[3,3] from.tabel: unknown key; did you mean table?",
		strings.Replace(yamlForm, "${bizdate}", "${day}", 1):          "to.partition: ${day} has no value",
		strings.Replace(yamlForm, "table: users", "query: x", 1):      "from.columns: unknown key; the keys here are source, query",
		strings.Replace(yamlForm, "source: shop", "", 1):              "exactly one of from and to",
		strings.Replace(yamlForm, `[uid, "007"]`, "*all", 1):          "put a value that starts with *",
		strings.Replace(yamlForm, "dirty: 5", "dirty: 0.5", 1):        "or a share, such as 2%",
		yamlForm + "parallel: 3":                                      "already defined",
		yamlForm + "---\n" + yamlForm:                                 "[11,5] a second document",
		strings.Repeat("[", 50_000):                                   "nested too deeply",
		strings.Repeat("#", maxBytes+1):                               "the limit is 1 MB",
		`{"a": 1}`:                                                    "neither the steps of DataWorks nor the job of DataX",
		datax(`"splitPk": "id",`, `"splitPk": "id"`):                  "[2,114] this is not JSON",
		datax(`"splitPk":`, `"splitPk"：`):                             "invalid character '：'",
		datax("mysqlreader", "oraclereader"):                          `from "oracle" to "odps" is not supported`,
		datax(`"truncate": true,`, ""):                                "writer.parameter.truncate: it is missing",
		datax(`"datasource": "shop",`, ""):                            "give a datasource, or an address",
		datax(`"reader"`, `"transformer": [{"name": "x"}], "reader"`): "transformers are not supported",
	} {
		if _, err := Parse(code, parameters); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.300s\ngot %v\nwant %s", code, err, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for code, want := range map[string]string{
		`{"password": "a\"b, c", "x": 1}`:                 `{"password": "******", "x": 1}`,
		"{\"accessKey\"\n:\n \"hush\"}":                   "{\"accessKey\"\n:\n \"******\"}",
		`{"securityToken": "a", "access_key": "b"}`:       `{"securityToken": "******", "access_key": "******"}`,
		`"jdbc:mysql://db-secret:3306/d"`:                 "",
		`{"password":123456}`:                             `{"password":"******"}`,
		`// "Password": "old"`:                            `// "Password": "******"`,
		"from:\n  password: hush now\n  table: t":         "from:\n  password: \"******\"\n  table: t",
		`"jdbc:mysql://h/d?user=u&password=hush&x=1"`:     `"jdbc:mysql://h/d?user=u&password=******&x=1"`,
		`"jdbc:mysql://u:hu@sh@h:3306/d"`:                 `"jdbc:mysql://u:******@h:3306/d"`,
		`{"column": ["password", "a"], "password": ""}`:   "",
		`"jdbc:mysql://h:3306/d", "where": "m = 'a@b.c'"`: "",
	} {
		got, _, found := Redact(code, nil)
		if found != (want != "") || found && got != want || !found && got != code {
			t.Errorf("%s\ngot %s (%v)\nwant %s", code, got, found, want)
		}
	}
	_, masked, _ := Redact(`{"password": "${pw}", "table": "${t}"}`, map[string]string{"pw": "hush", "t": "users"})
	if diff := cmp.Diff(map[string]string{"pw": mask, "t": "users"}, masked); diff != "" {
		t.Error(diff)
	}
}
