package impact

import (
	"fmt"
	"slices"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/sql/trace"
	"headwater/tasks_history"
	"headwater/workflow/definition"
)

// A change is followed through all projects, so that no break goes uncounted. It may itself name only
// what the caller sees, since errors in it would tell of the schemas that it is compiled against.

// namesIn returns the tables that a script reads, writes or alters.
func namesIn(project, sql string) (names []string) {
	for _, l := range trace.Script(withAnyParameters(sql), trace.Options{Project: project}) {
		names = slices.Concat(names, l.Inputs, l.Outputs)
		for _, e := range l.Effects {
			names = append(names, e.Table)
		}
	}
	return slices.DeleteFunc(names, tasks_history.IsURI)
}

func leavesSight(sight access.Sight, w *definition.Workflow) bool {
	var names []string
	for _, script := range slices.Concat(w.Tables, w.Functions) {
		names = append(names, namesIn(w.Project, script.Code)...)
	}
	for _, n := range w.Nodes {
		if n.Kind == job.SQL {
			names = append(names, namesIn(w.Project, n.Code)...)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return !sight.Sees(tasks_history.ProjectOf(name)) })
}

// hiddenFinding stands for all those of a list that the caller may not see.
func hiddenFinding(count int) *Finding {
	return &Finding{Kind: Statement, Name: "(hidden)", Reason: fmt.Sprintf("%d more in projects where you have no role", count)}
}
