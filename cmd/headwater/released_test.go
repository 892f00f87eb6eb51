package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"golang.org/x/mod/sumdb/dirhash"

	"headwater/backup"
	"headwater/internal/store"
	"headwater/server"
	"headwater/server/odps"
)

var release = flag.Bool("release", false, "record this build in testdata/released as one that later builds must stay compatible with")

const released = "testdata/released"

// worldQuestion asks for all that fillWorld stores. A released folder keeps its own copy of the question.
const worldQuestion = `{
	projects { name owner tableCount }
	tables { nodes {
		name kind observed comment owner rowCount ddl createTime
		partitions { nodes { name version rowCount } } schemaHistory { version changes }
		annotation { description owners terms } columnAnnotations { column tags } qualityStatus usage { writeCount }
	} }
	rows: table(name: "vault.t") { sample { rows } }
	functions { name definition feeds { table } }
	resources { name digest description }
	tags { name propagates } glossary { name description }
	tasksHistory(filter: {project: "open"}) { nodes { instId status endTime operationText inputTables outputTables engine effects { kind table partitions } } }
	imports { file added }
	lineage(table: "open.src") { edges { source target taskCount } }
	columnLineage(table: "vault.canary_copy") { edges { sourceColumn targetTable expression } }
	stalePartitions { table partition reason }
	jobs(filter: {project: "vault"}) { nodes { id kind status owner code log } }
	workflows { name productionVersion nodes { name code parents } versions { files { path text } } runs { id status } }
	instances(filter: {run: 1}) { nodes { id state jobs { id } } }
	qualityMonitors { table definition checks { status results { value } } }
	dataSources { name address hasSecret projects }
	users { name role projects { project role } runsCode tokens { id } }
	accessKeys { id owner }
	auditLog(filter: {action: "deployWorkflow"}) { nodes { id time user target project } }
}`

func describeWorld(admin caller) string { return admin.must(worldQuestion).Get("@pretty").Raw }

// keepsake is what a released folder comes with.
type keepsake struct {
	Question, UserToken string
	Answer, AccessKey   json.RawMessage
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func recordFormat(t *testing.T, to string) {
	dir := t.TempDir()
	running, stop := serveFolder(t, dir, "--sandbox", "off")
	admin := adminOf(t, running)
	fillWorld(admin)
	user := addUser(t, running, "li", "vault=analyst", "viewer")
	key := user.must(`mutation { createAccessKey { id secret } }`).Get("createAccessKey")
	kept := keepsake{worldQuestion, user.token, json.RawMessage(describeWorld(admin)), json.RawMessage(key.Raw)}
	archive := admin.backup()
	stop()
	// Badger's statistics are a megabyte of zeros, and results expire.
	for _, name := range []string{"metadata/DISCARD", "search", "results"} {
		must(0, os.RemoveAll(filepath.Join(dir, name)))
	}
	must(0, os.CopyFS(filepath.Join(to, "data"), os.DirFS(dir)))
	must(0, os.WriteFile(filepath.Join(to, "backup.tar"), archive, 0o644))
	must(0, os.WriteFile(filepath.Join(to, "expected.json"), must(json.MarshalIndent(kept, "", " ")), 0o644))
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	for version := 1; version <= store.FormatVersion; version++ {
		fixture := filepath.Join(released, fmt.Sprint("format-", version))
		if _, err := os.Stat(fixture); err != nil && *release && version == store.FormatVersion {
			recordFormat(t, fixture)
		}
		var kept keepsake
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(fixture, "expected.json"))), &kept))
		copied, unpacked := t.TempDir(), t.TempDir()
		must(0, os.CopyFS(copied, os.DirFS(filepath.Join(fixture, "data"))))
		must(backup.Restore(t.Context(), bytes.NewReader(must(os.ReadFile(filepath.Join(fixture, "backup.tar")))), unpacked, nil))
		for _, dir := range []string{copied, unpacked} {
			running, _ := serveFolder(t, dir)
			admin := adminOf(t, running)
			if got, want := admin.must("%s", kept.Question).Get("@pretty").Raw, gjson.GetBytes(kept.Answer, "@pretty").Raw; !sameInstants(got, want) {
				t.Errorf("format %d: %s", version, diff.Diff("stored", []byte(want), "read", []byte(got)))
			}
			user := caller{t, admin.base, kept.UserToken}
			if status, body := user.signed(gjson.ParseBytes(kept.AccessKey), http.MethodGet, "/projects/vault/resources/r.txt", ""); body != treasure {
				t.Errorf("format %d: the stored key gets %d %s", version, status, body)
			}
			admin.sql("vault", "INSERT INTO t PARTITION (dt='1') SELECT f(canary_column), amounts, at FROM t")
			if got := user.rows("vault", "SELECT canary_column FROM t ORDER BY 1"); got != `[["treasure"],["treasurecanary"]]` || admin.problems() != "" {
				t.Errorf("format %d: a new write gives %s, and the problems %q", version, got, admin.problems())
			}
		}
	}
}

var instant = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)"`)

// sameInstants compares two answers, in whichever zone each machine wrote its times.
func sameInstants(a, b string) bool {
	inUTC := func(quoted string) string { return must(time.Parse(`"`+time.RFC3339+`"`, quoted)).UTC().String() }
	return instant.ReplaceAllStringFunc(a, inUTC) == instant.ReplaceAllStringFunc(b, inUTC)
}

func TestANewerFolderIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(released+"/format-1/data")))
	must(0, os.WriteFile(filepath.Join(dir, "metadata", "FORMAT"), fmt.Appendln(nil, store.FormatVersion+1), 0o600))
	before := must(dirhash.HashDir(dir, "", dirhash.Hash1))
	if _, err := openService(dir, newSettings()); !strings.Contains(fmt.Sprint(err), "upgrade Headwater") || must(dirhash.HashDir(dir, "", dirhash.Hash1)) != before {
		t.Errorf("got %v, or the folder has changed", err)
	}
}

// breaks lists what a program written against old could trip over in now.
func breaks(old, now *ast.Schema) (found []string) {
	report := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	type input struct {
		of       *ast.Type
		fallback *ast.Value
	}
	compareInputs := func(place string, before, after map[string]input) {
		for name, was := range before {
			if is, kept := after[name]; !kept || !was.of.IsCompatible(is.of) || was.fallback != nil && was.fallback.String() != is.fallback.String() {
				report("%s.%s is gone, takes less, or has another default", place, name)
			}
		}
		for name, is := range after {
			if _, known := before[name]; !known && is.of.NonNull && is.fallback == nil {
				report("%s.%s is new and required", place, name)
			}
		}
	}
	fields := func(d *ast.Definition) map[string]input {
		inputs := map[string]input{}
		for _, f := range d.Fields {
			inputs[f.Name] = input{f.Type, f.DefaultValue}
		}
		return inputs
	}
	arguments := func(f *ast.FieldDefinition) map[string]input {
		inputs := map[string]input{}
		for _, a := range f.Arguments {
			inputs[a.Name] = input{a.Type, a.DefaultValue}
		}
		return inputs
	}
	for name, was := range old.Types {
		is := now.Types[name]
		switch {
		case is == nil || is.Kind != was.Kind:
			report("%s is gone", name)
			continue
		case was.Kind == ast.InputObject:
			compareInputs(name, fields(was), fields(is))
			continue
		}
		for _, value := range was.EnumValues {
			if is.EnumValues.ForName(value.Name) == nil {
				report("%s.%s is gone", name, value.Name)
			}
		}
		for _, field := range was.Fields {
			if kept := is.Fields.ForName(field.Name); kept == nil || !kept.Type.IsCompatible(field.Type) {
				report("%s.%s is gone, or may give more", name, field.Name)
			} else {
				compareInputs(name+"."+field.Name, arguments(field), arguments(kept))
			}
		}
	}
	return found
}

func TestTheSchemaIsCompatibleWithTheReleasedOne(t *testing.T) {
	path := filepath.Join(released, "schema.graphql")
	load := func(text string) *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: text}) }
	if text, err := os.ReadFile(path); err == nil || !*release {
		if found := breaks(load(string(must(text, err))), schema); found != nil {
			t.Fatal(strings.Join(found, "\n"))
		}
	}
	if *release {
		var text bytes.Buffer
		formatter.NewFormatter(&text, formatter.WithoutDescription(), formatter.WithIndent(" ")).FormatSchema(schema)
		must(0, os.WriteFile(path, text.Bytes(), 0o644))
	}

	const small = `type Query { a(n: Int = 1, in: In): [E!]! } enum E { X Y } input In { s: String, r: Int! }`
	for change, breaking := range map[[2]string]bool{
		{"a(", "b: Int a(m: Int, "}: false, {"X Y", "X Y Z"}: false, {"r: Int!", "r: Int"}: false,
		{"a(", "b("}: true, {"= 1", "= 2"}: true, {"a(", "a(m: Int!, "}: true, {"[E!]!", "[E]!"}: true, {"X Y", "X"}: true, {"s: String", "s: String!"}: true,
	} {
		if found := breaks(load(small), load(strings.Replace(small, change[0], change[1], 1))); (found != nil) != breaking {
			t.Errorf("%q gives %q", change, found)
		}
	}
}

func commandLines(cmd *cobra.Command) (lines []string) {
	lines = append(lines, cmd.CommandPath())
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if lines = append(lines, cmd.CommandPath()+" --"+f.Name); f.Shorthand != "" {
			lines = append(lines, cmd.CommandPath()+" -"+f.Shorthand)
		}
	})
	for _, child := range cmd.Commands() {
		lines = append(lines, commandLines(child)...)
	}
	return lines
}

func TestReleasedCommandsFlagsAndRoutesRemain(t *testing.T) {
	routes := server.New(server.Config{Services: &startTestServer(t).Services})
	path, now := filepath.Join(released, "surface.txt"), slices.Concat(commandLines(newRootCommand()), routes.Open, routes.Guarded, odps.Calls())
	if text, err := os.ReadFile(path); err == nil || !*release {
		for line := range strings.Lines(string(must(text, err))) {
			if !slices.Contains(now, strings.TrimSpace(line)) {
				t.Fatalf("this was released, and is gone: %s", line)
			}
		}
	}
	if *release {
		must(0, os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o644))
	}
}
