package discovery

import (
	"errors"
	"strings"
	"testing"
	"time"

	"headwater/annotations"
	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/tasks_history"
)

func TestAnOpenIndexFollowsHistoryAndAnnotations(t *testing.T) {
	ctx := access.With(t.Context(), access.Admin)
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.Open(t.TempDir(), time.Now)
	check(nil, err)
	defer st.Close()
	history, err := tasks_history.Open(st)
	check(nil, err)
	cat := &catalog.Catalog{}
	index, err := lineage.Open(st, history, lineage.Config{Catalog: cat})
	check(nil, err)
	defer index.Close()
	book := annotations.Open(st, cat, index)
	finder := Open(t.TempDir(), st, cat, book, history)
	defer finder.Close()

	ended := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	run := func(sql string) {
		t.Helper()
		ended = ended.Add(time.Hour)
		task := &tasks_history.Task{InstID: ended.Format("15"), Project: "p", Status: tasks_history.Succeeded, EndTime: ended, OperationText: sql}
		check(index.Add(ctx, []*tasks_history.Task{task}))
	}
	expect := func(text string, filter Filter, want string) {
		t.Helper()
		hits, err := finder.Search(ctx, Request{Text: text, Limit: 10}, filter)
		check(nil, err)
		var names []string
		for _, hit := range hits {
			names = append(names, hit.Table.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q with %+v found %q, want %q", text, filter, got, want)
		}
	}

	expect("log", Filter{}, "")
	run("INSERT INTO log_a SELECT phone FROM log_source")
	expect("log", Filter{}, "p.log_source p.log_a")

	check(book.Define(ctx, annotations.Tag, "pii", nil, new(true)))
	check(book.Define(ctx, annotations.Term, "Contact", nil, nil))
	edit := annotations.Edit{Table: "p.log_source", Column: "phone", Description: new("手机号码"), AddTags: []string{"pii"}, AddTerms: []string{"contact"}}
	check(book.Annotate(ctx, edit))
	expect("手机", Filter{}, "p.log_source")
	expect("", Filter{Tag: "PII"}, "p.log_source p.log_a")
	expect("", Filter{Tag: "pii", Term: "contact"}, "p.log_source")
	expect("", Filter{Tag: "unheard of", Term: "contact"}, "")

	run("ALTER TABLE log_source RENAME TO calls")
	expect("手机", Filter{}, "p.calls")
	check(book.Delete(ctx, annotations.Term, "contact"))
	expect("contact", Filter{}, "")

	reader := access.With(t.Context(), access.Principal{Name: "admin", ReadOnly: true})
	_, annotateErr := book.Annotate(reader, edit)
	_, defineErr := book.Define(reader, annotations.Tag, "new", nil, nil)
	_, deleteErr := book.Delete(reader, annotations.Tag, "pii")
	_, rebuildErr := finder.Rebuild(reader)
	for i, err := range []error{annotateErr, defineErr, deleteErr, rebuildErr} {
		if !errors.Is(err, access.ErrDenied) {
			t.Errorf("change %d by a reader: %v", i, err)
		}
	}
}
