package graph

import (
	"cmp"
	"context"
	"strings"

	"headwater/catalog"
	"headwater/graph/generated"
	"headwater/graph/model"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/mysql"
	"headwater/sql/syntax"
	"headwater/sql/trace"
)

type (
	statementLineageResolver struct{}
	columnLineageResolver    struct{}
	statementEffectResolver  struct{}
)

func (resolver) StatementLineage() generated.StatementLineageResolver {
	return statementLineageResolver{}
}
func (resolver) ColumnLineage() generated.ColumnLineageResolver     { return columnLineageResolver{} }
func (resolver) StatementEffect() generated.StatementEffectResolver { return statementEffectResolver{} }

func (r queryResolver) Analyze(ctx context.Context, sql string, project *string, dialect *model.Dialect, parameters []*model.KeyValueInput) ([]*trace.Lineage, error) {
	name := strings.ToLower(cmp.Or(orZero(project), catalog.DefaultProject))
	return readMetadata(ctx, r.Services, "", func(now store.Reader) ([]*trace.Lineage, error) {
		options := trace.Options{Project: name, Catalog: catalog.Schemas{Reader: now}, SuggestTables: true}
		if orZero(dialect) == model.DialectMysql {
			return mysql.NewAnalyzer(options).Script(sql), nil
		}
		if len(parameters) == 0 {
			return trace.Script(syntax.Parse(sql), options), nil
		}
		values := make(map[string]string, len(parameters))
		for _, parameter := range parameters {
			values[parameter.Key] = parameter.Value
		}
		return trace.Script(syntax.ParseWith(sql, values), options), nil
	})
}

func (statementLineageResolver) Line(_ context.Context, l *trace.Lineage) (int, error) {
	return l.Pos.Line, nil
}

func (statementLineageResolver) Error(_ context.Context, l *trace.Lineage) (*string, error) {
	if l.Err == nil {
		return nil, nil
	}
	return new(l.Err.Error()), nil
}

func (statementLineageResolver) Diagnostics(_ context.Context, l *trace.Lineage) ([]*diag.Diagnostic, error) {
	if l.Err != nil {
		return []*diag.Diagnostic{l.Err}, nil
	}
	return l.Doubts, nil
}

func (columnLineageResolver) Target(_ context.Context, c *trace.ColumnLineage) (string, error) {
	return c.Target.String(), nil
}

func (columnLineageResolver) Sources(_ context.Context, c *trace.ColumnLineage) ([]string, error) {
	return tracedNames(c.Sources), nil
}

func (columnLineageResolver) Influences(_ context.Context, c *trace.ColumnLineage) ([]string, error) {
	return tracedNames(c.Influences), nil
}

func (columnLineageResolver) Candidates(_ context.Context, c *trace.ColumnLineage) ([]string, error) {
	return tracedNames(c.Candidates), nil
}

func (columnLineageResolver) Expression(_ context.Context, c *trace.ColumnLineage) (*string, error) {
	return orNull(c.Expression), nil
}

func (statementEffectResolver) To(_ context.Context, e *trace.Effect) (*string, error) {
	return orNull(e.To), nil
}

func tracedNames(columns []trace.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.String()
	}
	return names
}
