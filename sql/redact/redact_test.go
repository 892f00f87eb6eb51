package redact

import (
	"maps"
	"strings"
	"testing"
)

var scripts = map[string]string{
	"SET odps.access.key=hunter2;\nSELECT 1;":                         "SET odps.access.key=***;\nSELECT 1;",
	"set fs.oss.accessKeySecret = 'hun;ter2' ;":                       "set fs.oss.accessKeySecret = *** ;",
	"SELECT 1;setproject my.token=hunter2":                            "SELECT 1;setproject my.token=***",
	"SET a=1; SET db.pwd=hunter2; SET b=2;":                           "SET a=1; SET db.pwd=***; SET b=2;",
	"SET my.url=mysql://ann:hunter2@db/shop;":                         "SET my.url=mysql://ann:***@db/shop;",
	"SET my.url='jdbc:x?user=ann&password=hunter2';":                  "SET my.url='jdbc:x?user=ann&password=***';",
	"SET my.private_key=hun\n ter2;\r\nSELECT 1;":                     "SET my.private_key=***\n;\r\nSELECT 1;",
	"-- set my.secret=hunter2\r\nSELECT 1;":                           "-- set my.secret=***\r\nSELECT 1;",
	"/* set my.secret=hun*ter2 */ SELECT 1;":                          "/* set my.secret=*** */ SELECT 1;",
	"SELEC 1\nSET my.secret=hunter2;":                                 "SELEC 1\nSET my.secret=***;",
	"IF (true) BEGIN SET my.secret=hunter2; SELECT 1; END":            "IF (true) BEGIN SET my.secret=***; SELECT 1; END",
	"UPDATE users\nSET password = 'reset' WHERE id = 1;":              "",
	"SELECT 'set my.secret=shown';":                                   "",
	"SET odps.sql.allow.fullscan=true; SELECT a FROM t WHERE token=1": "",
	"SET my.secret=${given};":                                         "",
}

func TestSecretsAreMaskedAndNothingElse(t *testing.T) {
	for script, want := range scripts {
		if want == "" {
			want = script
		}
		if got := Text(script); got != want {
			t.Errorf("%q became %q, want %q", script, got, want)
		}
		if again := Text(want); again != want {
			t.Errorf("%q was masked again, to %q", want, again)
		}
	}
}

func TestParametersOfASecretAreMasked(t *testing.T) {
	given := map[string]string{"key": "hunter2", "url": "mysql://ann:hunter2@db", "day": "20240301"}
	script := "SET my.secret='${key}'; SET my.url=${url}; SET my.day=${day};"
	code, parameters := Script(script, given)
	if want := map[string]string{"key": "***", "url": "***", "day": "20240301"}; code != script || !maps.Equal(parameters, want) {
		t.Errorf("got %q with %v", code, parameters)
	}
	if given["key"] != "hunter2" {
		t.Error("the caller's parameters were changed")
	}
}

func FuzzLinesKeepTheirNumbers(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if masked := Text(script); strings.Count(masked, "\n") != strings.Count(script, "\n") {
			t.Errorf("%q became %q", script, masked)
		}
	})
}
