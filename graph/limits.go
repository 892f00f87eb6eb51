package graph

import (
	"context"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"
)

// Limits on one operation. The deepest of the console's has 6 levels, and introspection has 13.
const (
	maxDepth = 20
	// maxFields counts a fragment's fields once for each use.
	maxFields = 5_000
	maxCost   = 10_000_000

	// assumedListSize is the length that is taken for a list which no argument bounds.
	assumedListSize = 10
	// heavyCost is that of a field which reads rows, draws or walks.
	heavyCost = 1_000
	// maxNesting bounds brackets of any kind, since the parser recurses for each.
	maxNesting = 100
	// Shorter text cannot hold enough to slow the parser or the validator.
	shortQueryBytes = 2 << 10
)

var heavyFields = []string{
	"sample", "profile", "result", "inheritedTags", "diagram", "lineageDiagram", "lineage", "columnLineage", "lineagePaths", "lineageDiff",
	"partitionLineage", "stalePartitions", "repairPlan", "impact", "unreadTables", "analyze", "checkWorkflow", "checkStorage",
}

// limits refuses an operation that is too large, before any of it runs.
type limits struct{}

func (limits) ExtensionName() string                   { return "Limits" }
func (limits) Validate(graphql.ExecutableSchema) error { return nil }

func tooLarge(format string, args ...any) *gqlerror.Error {
	err := gqlerror.Errorf(format, args...)
	errcode.Set(err, errcode.ValidationFailed)
	return err
}

// MutateOperationParameters reads only tokens, since validation takes time by the square of the fields.
func (limits) MutateOperationParameters(_ context.Context, request *graphql.RawParams) *gqlerror.Error {
	if len(request.Query) <= shortQueryBytes {
		return nil
	}
	tokens := lexer.New(&ast.Source{Input: request.Query})
	for nesting, inArguments, names := 0, 0, 0; ; {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return nil // the parser words the error
		}
		switch token.Kind {
		case lexer.ParenL:
			inArguments++
		case lexer.ParenR:
			inArguments--
		case lexer.BraceL, lexer.BracketL:
			if nesting++; nesting > maxNesting {
				return tooLarge("the query nests brackets more than %d deep, and may have at most %d levels of fields", maxNesting, maxDepth)
			}
		case lexer.BraceR, lexer.BracketR:
			nesting--
		case lexer.Name:
			// A field has at most two: its alias and its name.
			if inArguments <= 0 {
				if names++; names > 2*maxFields {
					return tooManyFields()
				}
			}
		}
	}
}

func tooManyFields() *gqlerror.Error {
	return tooLarge("the query has more than the limit of %d fields; send it in parts", maxFields)
}

// MutateOperationContext measures an operation that is valid.
func (limits) MutateOperationContext(_ context.Context, operation *graphql.OperationContext) *gqlerror.Error {
	m := measure{variables: operation.Variables}
	m.add(operation.Operation.SelectionSet, 1, 1, false)
	switch {
	case m.depth > maxDepth:
		return tooLarge("the query has more than the limit of %d levels", maxDepth)
	case m.fields > maxFields:
		return tooManyFields()
	case m.cost > maxCost:
		return tooLarge("the query may cost %.0f, and the limit is %d; ask for smaller pages, or for fewer lists within lists", m.cost, maxCost)
	}
	return nil
}

// measure sums up an operation. Its cost is about the most objects that the answer could hold.
type measure struct {
	variables     map[string]any
	depth, fields int
	cost          float64
}

// add takes the fields of so many objects. paged says that count already has the length of their lists.
func (m *measure) add(selections ast.SelectionSet, depth int, count float64, paged bool) {
	for _, selection := range selections {
		if m.fields++; m.fields > maxFields || m.depth > maxDepth {
			return
		}
		switch s := selection.(type) {
		case *ast.InlineFragment:
			m.add(s.SelectionSet, depth, count, paged)
		case *ast.FragmentSpread:
			m.add(s.Definition.SelectionSet, depth, count, paged)
		case *ast.Field:
			m.addField(s, depth, count, paged)
		}
	}
}

func (m *measure) addField(field *ast.Field, depth int, count float64, paged bool) {
	m.depth = max(m.depth, depth)
	switch {
	case !slices.Contains(heavyFields, field.Name):
	case paged: // it belongs to the page, and not to each item
		m.cost += heavyCost
	default:
		m.cost += heavyCost * count
	}
	if len(field.SelectionSet) == 0 {
		return
	}
	isList := field.Definition.Type.Elem != nil
	size, sized := m.pageSize(field)
	switch {
	case sized:
		count *= size
	case isList && !paged && !strings.HasPrefix(field.Definition.Type.Name(), "__"):
		count *= assumedListSize
	}
	m.cost += count
	m.add(field.SelectionSet, depth+1, count, sized && !isList)
}

// pageSize takes a walk's larger limits for a full page, since few graphs reach them.
func (m *measure) pageSize(field *ast.Field) (size float64, sized bool) {
	for _, name := range []string{"first", "limit"} {
		if field.Definition.Arguments.ForName(name) != nil {
			given := field.ArgumentMap(m.variables)[name]
			asked, err := graphql.UnmarshalInt(given)
			if err != nil || given == nil {
				asked = maxPageSize
			}
			return float64(min(max(asked, 1), maxPageSize)), true
		}
	}
	return 0, false
}
