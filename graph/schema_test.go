package graph

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2"

	"headwater/graph/generated"
)

var schema = generated.NewExecutableSchema(generated.Config{}).Schema()

func TestEverythingInTheSchemaIsDocumented(t *testing.T) {
	check := func(description string, path ...string) {
		if description == "" && !strings.HasPrefix(path[len(path)-1], "__") {
			t.Errorf("%s has no description", strings.Join(path, "."))
		}
	}
	for name, definition := range schema.Types {
		if definition.BuiltIn {
			continue
		}
		check(definition.Description, name)
		for _, value := range definition.EnumValues {
			check(value.Description, name, value.Name)
		}
		for _, field := range definition.Fields {
			check(field.Description, name, field.Name)
			for _, argument := range field.Arguments {
				if !strings.HasPrefix(field.Name, "__") {
					check(argument.Description, name, field.Name, argument.Name)
				}
			}
		}
	}
}

func TestOperationsInTheDocsFitTheSchema(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	guides, _ := filepath.Glob("../docs/guides/*.md") // the pattern is sound
	found := 0
	for _, page := range slices.Concat(pages, guides, []string{"../README.md"}) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```graphql\n(.*?)```").FindAllSubmatch(text, -1) {
			found++
			if _, faults := gqlparser.LoadQueryWithRules(schema, string(block[1]), nil); faults != nil {
				t.Errorf("%s: %v in\n%s", page, faults, block[1])
			}
		}
	}
	if found == 0 {
		t.Error("the docs hold no operation")
	}
}
