package lineage

import (
	"context"
	"errors"
	"slices"

	"headwater/internal/access"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// CodeHidden is the code of the warning that an answer lacks what the caller may not see.
const CodeHidden diag.Code = "HW-HIDDEN"

// Hidden returns that warning. what is the start of a sentence, up to "in projects".
func Hidden(what string) *diag.Diagnostic {
	return diag.Warningf(CodeHidden, diag.Pos{}, "%s in projects where you have no role", what)
}

// CheckTable says whether the caller may see what is known of a table with a full name. What lies
// outside the warehouse is in no project, and shows to those who know its name.
func (x *Index) CheckTable(ctx context.Context, table string) error {
	if tasks_history.IsURI(table) {
		return x.CheckName(ctx, table)
	}
	return access.Check(ctx, access.ReadMetadata, tasks_history.ProjectOf(table))
}

// CheckName says whether the caller may know of a table, and so walk from it: they see its project, or a task that names it.
func (x *Index) CheckName(ctx context.Context, table string) error {
	err := access.Check(ctx, access.ReadMetadata, tasks_history.ProjectOf(table))
	if !errors.Is(err, access.ErrDenied) {
		return err
	}
	if tasks, _ := x.history.Count(ctx, tasks_history.Filter{Table: table, Sight: access.SightOf(ctx)}); tasks > 0 {
		return nil
	}
	return err
}

// knows reports whether the lens may name t: it is in sight, or a task in sight names it.
func (l *lens) knows(t *tasks_history.Table) bool {
	inSight := func(s *tasks_history.Shape) bool { return l.Sight.Sees(s.Project) }
	return l.Sight.Sees(tasks_history.ProjectOf(t.Name)) || slices.ContainsFunc(t.Writers, inSight) || slices.ContainsFunc(t.Feeders, inSight)
}

func (l *lens) touchesSight(s *tasks_history.Shape) bool {
	return slices.ContainsFunc(slices.Concat(s.Inputs, s.Outputs), func(t *tasks_history.Table) bool {
		return l.Sight.Sees(tasks_history.ProjectOf(t.Name))
	})
}
