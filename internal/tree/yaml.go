package tree

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
)

const maxDepth = 64

var separator = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?$`)

// While YAML is parsed, private characters stand for the braces and brackets of ${name} and $[time],
// which would otherwise end a value in {key: value}.
var (
	expression     = regexp.MustCompile(`\$\{[^\s{}]+\}|\$\[[^\s\[\]]+\]`)
	hideBrackets   = strings.NewReplacer("{", "\uF8F0", "}", "\uF8F1", "[", "\uF8F2", "]", "\uF8F3", ",", "\uF8F4")
	revealBrackets = strings.NewReplacer("\uF8F0", "{", "\uF8F1", "}", "\uF8F2", "[", "\uF8F3", "]", "\uF8F4", ",")
	parameter      = regexp.MustCompile(`\$\{[\w.-]+\}`)
)

// ReadYAML reads one document, with parameters in place of ${name} in its values.
func ReadYAML(text string, parameters map[string]string) (*Value, error) {
	documents, err := readDocuments(text, func(v *Value) {
		v.text = parameter.ReplaceAllStringFunc(v.text, func(written string) string {
			name := written[2 : len(written)-1]
			value, ok := parameters[name]
			if !ok {
				v.Failf("%s", noValue(name))
			}
			return value
		})
	})
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, &Mistake{Message: "the definition is empty"}
	case len(documents) > 1:
		return nil, &Mistake{documents[1].line, documents[1].column, "a second document follows the first"}
	}
	return documents[0], documents[0].Err()
}

// ReadYAMLDocuments reads the documents that --- separates, and leaves ${name} as it is.
func ReadYAMLDocuments(text string) ([]*Value, error) { return readDocuments(text, func(*Value) {}) }

func readDocuments(text string, complete func(*Value)) (documents []*Value, err error) {
	linesBefore := 0
	for _, source := range separator.Split(normalize(text), -1) {
		root := &Value{source: strings.Trim(source, "\n") + "\n"}
		tokens := lexer.Tokenize(expression.ReplaceAllStringFunc(source, hideBrackets.Replace))
		if deep := TooDeep(tokens); deep != nil {
			return nil, &Mistake{linesBefore + deep.Position.Line, deep.Position.Column, "lists and mappings are nested too deeply"}
		}
		file, err := parser.Parse(tokens, 0)
		if mistake, ok := errors.AsType[yaml.Error](err); ok && mistake.GetToken() != nil {
			at := mistake.GetToken().Position
			return nil, &Mistake{linesBefore + at.Line, at.Column, "this is not YAML: " + mistake.GetMessage()}
		} else if err != nil || len(file.Docs) > 1 {
			return nil, &Mistake{Line: linesBefore + 1, Message: "this is not one document of YAML"}
		}
		if len(file.Docs) == 1 && file.Docs[0].Body != nil {
			documentReader{linesBefore, complete}.fill(root, file.Docs[0].Body, 0)
			documents = append(documents, root)
		}
		linesBefore += strings.Count(source, "\n")
	}
	return documents, nil
}

type documentReader struct {
	linesBefore int
	complete    func(*Value)
}

func (d documentReader) fill(v *Value, node ast.Node, depth int) {
	if v.line == 0 {
		v.line, v.column = d.linesBefore+node.GetToken().Position.Line, node.GetToken().Position.Column
	}
	if depth > maxDepth {
		v.Failf("it is nested too deep")
		return
	}
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		v.kind = mapping
		for _, entry := range node.Values {
			key := entry.Key.GetToken()
			child := &Value{line: d.linesBefore + key.Position.Line, column: key.Position.Column}
			v.add(key.Value, child)
			d.fill(child, entry.Value, depth+1)
		}
	case *ast.SequenceNode:
		v.kind = list
		for _, item := range node.Values {
			child := &Value{}
			v.add("", child)
			d.fill(child, item, depth+1)
		}
	case *ast.AnchorNode, *ast.AliasNode, *ast.TagNode:
		v.Failf("anchors, aliases and tags are not read; put a value that starts with *, & or ! in quotes")
	case *ast.LiteralNode:
		v.kind, v.text = scalar, revealBrackets.Replace(node.Value.Value)
		d.complete(v)
	default:
		v.kind, v.text = scalar, revealBrackets.Replace(node.GetToken().Value)
		d.complete(v)
	}
}
