package graph

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"headwater/graph/model"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/tasks_history"
)

func (r queryResolver) AuditLog(ctx context.Context, filter *model.AuditFilter, first *int, after *string) (*model.AuditConnection, error) {
	limit, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	f := orZero(filter)
	page, err := r.Audit.List(ctx, audit.Filter{
		User: orZero(f.User), Action: orZero(f.Action), Project: orZero(f.Project), JobID: orZero(f.JobID), Text: orZero(f.Text),
		Outcome: orZero(f.Outcome), From: orZero(f.From), To: orZero(f.To),
	}, limit, orZero(after))
	return &model.AuditConnection{Nodes: page.Entries, PageInfo: &model.PageInfo{HasNextPage: page.HasNext, EndCursor: orNull(page.EndCursor)}}, err
}

// auditMutations is field middleware, so that no mutation can be added that leaves no entry.
func (s *Services) auditMutations(ctx context.Context, next graphql.Resolver) (any, error) {
	field := graphql.GetFieldContext(ctx)
	if field.Object != "Mutation" {
		return next(ctx)
	}
	arguments := field.Field.ArgumentMap(graphql.GetOperationContext(ctx).Variables)
	entry := describeMutation(field.Field.Name, arguments)
	// A job has an entry for each thing that it changes, and most change nothing.
	if entry.Action == "submitJob" || arguments["dryRun"] == true {
		result, err := next(ctx)
		if errors.Is(err, access.ErrDenied) {
			s.Audit.Note(ctx, entry, err)
		}
		return result, err
	}
	ctx, attempt := s.Audit.Begin(ctx, entry)
	result, err := next(ctx)
	return result, cmp.Or(err, attempt.End(err))
}

// unlogged are the arguments that may hold secrets, code or rows.
var unlogged = []string{"secret", "code", "parameters", "arguments", "files", "definition", "lines", "state", "tasks"}

// targets are the arguments that name what a mutation is about, the most telling first.
var targets = []string{"name", "user", "table", "workflow", "id"}

func describeMutation(name string, arguments map[string]any) audit.Entry {
	rest := maps.Clone(arguments)
	if input, nested := rest["input"].(map[string]any); nested {
		rest = maps.Clone(input)
	}
	maps.DeleteFunc(rest, func(name string, value any) bool { return value == nil || slices.Contains(unlogged, name) })
	e := audit.Entry{Action: name, Channel: audit.GraphQL}
	e.Project, _ = rest["project"].(string)
	if table, named := rest["table"].(string); named && e.Project == "" {
		e.Project = tasks_history.ProjectOf(tasks_history.TableName("", table))
	}
	if at := slices.IndexFunc(targets, func(name string) bool { return rest[name] != nil }); at >= 0 {
		e.Target = fmt.Sprint(rest[targets[at]])
		delete(rest, targets[at])
	}
	delete(rest, "project")
	if len(rest) > 0 {
		detail, _ := json.Marshal(rest) // it was decoded from JSON or from the query
		e.Detail = string(detail)
	}
	return e
}
