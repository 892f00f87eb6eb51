package sqljob

import (
	"cmp"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/sql/syntax"
	"headwater/tasks_history"
)

// subject is a thing that a statement changes.
type subject struct{ project, name string }

// audit stores an entry for each thing that a step changes or, given a refusal, was not allowed to.
// The statement's text is left to its task, since it may hold rows.
func (x *execution) audit(tx *store.Tx, s *step, task *tasks_history.Task, refusal error) error {
	e := audit.Entry{Action: cmp.Or(s.lineage.Kind, "SQL"), Detail: describeTask(task)}
	if _, sets := s.statement.Stmt.(*syntax.Set); sets { // a plain SET changes nothing that lasts
		e.Action = "SETPROJECT"
	}
	if refusal != nil {
		e.Outcome, e.Error = audit.Refused, refusal.Error()
	}
	for _, changed := range s.subjects() {
		e.Project, e.Target = changed.project, changed.name
		if err := job.Audit(tx, x.run, e); err != nil {
			return err
		}
	}
	return nil
}

func describeTask(task *tasks_history.Task) string {
	parts := []string{"task " + task.InstID}
	if task.OutputRecords != nil {
		parts = append(parts, count(*task.OutputRecords, "row"))
	}
	for _, effect := range task.Effects {
		if effect.WholeTable() || len(effect.Partitions) > 0 {
			parts = append(parts, strings.TrimSpace(strings.ToLower(string(effect.Kind))+" "+cmp.Or(effect.To, someOf(effect.Partitions))))
		}
	}
	return strings.Join(parts, "; ")
}

func (s *step) subjects() (subjects []subject) {
	names := slices.Clone(s.lineage.Outputs)
	for _, effect := range s.lineage.Effects {
		names = append(names, effect.Table)
	}
	full := func(name syntax.ObjectName) string { return cmp.Or(name.Project, s.project) + "." + name.Name }
	switch stmt := s.statement.Stmt.(type) {
	case *syntax.Alter:
		names = append(names, full(stmt.Name))
	case *syntax.Drop:
		names = append(names, full(stmt.Name))
	case *syntax.CreateFunction:
		names = append(names, full(stmt.Name))
	case *syntax.CreateSQLFunction:
		names = append(names, full(stmt.Name))
	case *syntax.AddResource:
		return []subject{{s.project, cmp.Or(stmt.As, stmt.Path, stmt.Table.Name)}}
	case *syntax.CreateProject:
		return []subject{{stmt.Name.Name, stmt.Name.Name}}
	case *syntax.Set:
		return []subject{{s.project, stmt.Key}}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		project, _ := catalog.SplitName(name)
		subjects = append(subjects, subject{project, name})
	}
	if subjects == nil {
		return []subject{{project: s.project}}
	}
	return subjects
}
