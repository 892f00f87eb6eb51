package definition

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/access"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite what each folder of testdata is expected to give")

// describe lists a folder's problems, and its nodes in order.
func describe(files Files) string {
	w, _, problems := Load(files.ReadFile)
	var text strings.Builder
	if problems.Err() == nil {
		problems = append(problems, w.Analyze(nil)...)
		graph := Link(w)
		problems = append(problems, graph.Check(w.Name, Link(), access.Sight{})...)
		for _, v := range graph.Nodes(w.Name) {
			fmt.Fprintf(&text, "%s: after %v, previous %v, outputs %v, parameters %v\n", v.Name, names(v.Parents), names(v.Previous), v.Outputs, v.Parameters)
		}
	}
	problems.Sort()
	for _, p := range problems {
		fmt.Fprintln(&text, p.Severity, p)
	}
	return text.String()
}

func names(vertices []*Vertex) (names []string) {
	for _, v := range vertices {
		names = append(names, v.Name)
	}
	return names
}

// Each archive is a workflow's folder, under what it must give. So must a copy that was saved on Windows.
func TestFolders(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			plain, windows := Files{}, Files{}
			for _, file := range archive.Files {
				plain[file.Name], windows[file.Name] = file.Data, []byte("\uFEFF"+strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
			}
			if *update {
				archive.Comment = []byte(describe(plain))
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			for _, files := range []Files{plain, windows} {
				if diff := cmp.Diff(string(archive.Comment), describe(files)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestBrokenYAML(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "one YAML document",
		strings.Repeat("[", 100_000):         "nested too deeply",
		strings.Repeat("- ", 100_000):        "nested too deeply",
		"- a":                                "workflow.yaml:1: expected keys and values",
		"name: w":                            "needs nodes",
		"name: w\nname: x":                   "workflow.yaml:2: mapping key \"name\" already defined",
		"name:\u00A0w\nnodes: []":            "no-break",
		"name: w\nnodes:\n\t- name: $a":      "not tabs",
		"name: w\nschedule: */5 * * * *":     "in quotes",
		"name: w\nparameters: {d: $[yyyy]}":  "in quotes",
		"name: w\nnodes: &a [*a]":            "workflow.yaml:2:",
		"name: w\nnodes:\n  - &a {<<: *a}":   "workflow.yaml:3:",
		"name: w\nnodes:\n  -\n  - name: a":  "workflow.yaml:3: the node needs a name",
		"name: \xd6\xd0\nnodes: [{name: a}]": "not UTF-8",
	} {
		if got := describe(Files{FileName: []byte(text)}); !strings.Contains(got, want) {
			t.Errorf("%.80q gave %q, want %q", text, got, want)
		}
	}
}

func TestSchemaHasTheKeysThatAreRead(t *testing.T) {
	type object struct{ Properties map[string]any }
	var schema struct {
		object
		Definitions struct{ Node object }
	}
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		t.Fatal(err)
	}
	l := &loader{}
	for _, c := range []struct {
		described object
		read      fields
	}{{schema.object, l.workflowFields(&Workflow{}, &Settings{}, nil)}, {schema.Definitions.Node, l.nodeFields(&Node{})}} {
		if diff := cmp.Diff(slices.Sorted(maps.Keys(c.read)), slices.Sorted(maps.Keys(c.described.Properties))); diff != "" {
			t.Errorf("workflow.schema.json differs from the loader:\n%s", diff)
		}
	}
}

func load(t *testing.T, files Files) *Workflow {
	t.Helper()
	w, _, problems := Load(files.ReadFile)
	if err := append(problems, w.Analyze(nil)...).Err(); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestDevelopmentCannotChangeProduction(t *testing.T) {
	for _, statement := range []string{
		"INSERT INTO @t SELECT 1", "TRUNCATE TABLE @t", "DROP TABLE @t", "CREATE TABLE @t (n INT)", "CREATE VIEW @v AS SELECT 1",
		"ALTER TABLE @t SET LIFECYCLE 1", "ALTER TABLE @t ADD COLUMNS (z STRING)", "ALTER TABLE @t ADD PARTITION (dt='1')",
		"CREATE OR REPLACE SQL FUNCTION @f(n) AS 1", "CREATE FUNCTION @f AS 'm.F' USING 'm.py'", "DROP FUNCTION @f",
		"DROP RESOURCE m.py", "ADD TABLE t AS r", "SETPROJECT odps.sql.allow.fullscan=true",
	} {
		write := func(project string) string {
			return strings.NewReplacer("@", project, "(n) AS", "(@n INT) AS").Replace(statement) + ";"
		}
		for code, refused := range map[string]bool{write("p."): strings.Contains(statement, "@"), write(""): false, "USE p; " + write(""): true} {
			w := load(t, Files{FileName: []byte("{name: w, project: p, nodes: [{file: a.sql}]}"), "a.sql": []byte(code)})
			if problems := w.CheckIsolation("p_dev"); (problems != nil) != refused {
				t.Errorf("%s: %v", code, problems)
			}
		}
	}
}

func TestWorkflowCannotMakeAnotherOnesInputAmbiguous(t *testing.T) {
	first, reader := load(t, Files{FileName: []byte("{name: a, nodes: [{name: start}]}")}), load(t, Files{FileName: []byte("{name: b, nodes: [{name: x, inputs: start_out}]}")})
	second := load(t, Files{FileName: []byte("{name: c, nodes: [{name: start}]}")})
	if err := Link(first, reader, second).Check("c", Link(first, reader), access.Sight{}).Err(); err == nil || !strings.Contains(err.Error(), "b/x waits for default.start_out") {
		t.Errorf("got %v", err)
	}
}
