package ingest

import (
	"slices"
	"testing"
	"unicode/utf8"
)

func FuzzTableList(f *testing.F) {
	for _, text := range []string{
		"[p.a,p.b]", "[ P.A , p.default.b, ]", `["p.a", "oss://bucket/a,b"]`, "['p.a' 'p.b']", "【ｐ.ａ，p.b】", "[mysql://host:3306/db.T,p.b]",
		"[p.a/ds=1,hh=2,p.b$1]", "[p.a PARTITION (ds='a, b)'),p.b[ds=1]]", "[p.a@at=2024-03-01 10:00:00]",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		names, err := parseTableList(text)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		if isPlainList(text) {
			if careful, err := cleanNames(text); err != nil || !slices.Equal(careful, names) {
				t.Fatalf("the quick way gives %q, and the careful way %q, %v", names, careful, err)
			}
		}
		exported, err := formatTableList(names)
		must(t, err)
		if again, err := parseTableList(exported); len(names) > 0 && (err != nil || !slices.Equal(again, names)) {
			t.Fatalf("%q is exported as %s, and imported as %q, %v", names, exported, again, err)
		}
	})
}
