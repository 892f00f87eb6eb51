package sqljob

import (
	"context"
	"maps"
	"slices"
	"strings"

	"headwater/internal/access"
	"headwater/internal/secret"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/tasks_history"
)

const (
	settingSubmitMode = "odps.sql.submit.mode"
	settingStepMode   = "odps.sql.step.script.mode"
)

// settingIs compares a setting with a word, whatever its letter case or quotes.
func settingIs(settings map[string]string, key, word string) bool {
	return strings.EqualFold(strings.Trim(settings[key], `'"`), word)
}

func inScriptMode(session *plan.Session) bool {
	return settingIs(session.Settings(), settingSubmitMode, "script")
}

// phase is a part of a script. They must come in order.
type phase int

const (
	setting phase = iota
	defining
	running
)

var phaseNames = [...]string{setting: "SET", defining: "DDL", running: "a query or a write"}

// checkScript holds a script to the rules of script mode, and returns the statement that breaks one.
func checkScript(session *plan.Session, statements []*syntax.Statement) (*syntax.Statement, error) {
	settings := session.Settings()
	var reached phase
	var queries int
	for i, statement := range statements {
		refuse := func(format string, args ...any) (*syntax.Statement, error) {
			return statement, diag.Errorf(diag.Semantic, diag.Pos{}, "in script mode, "+format, args...)
		}
		stepwise := settingIs(settings, settingStepMode, "true")
		own := running
		switch stmt := statement.Stmt.(type) {
		case *syntax.Set:
			own, settings[strings.ToLower(stmt.Key)] = setting, stmt.Value
		case *syntax.Use, *syntax.Assign, *syntax.CreateSQLFunction:
			own = reached
		case *syntax.Show, *syntax.Describe:
			return refuse("SHOW and DESC are not allowed")
		case *syntax.Query:
			if queries++; queries > 1 {
				return refuse("only one SELECT may display its rows")
			}
		case *syntax.CreateTable:
			if stmt.Query == nil {
				own = defining
			} else if i < len(statements)-1 && !stepwise {
				return refuse("CREATE TABLE AS must be the last statement, unless %s is true", settingStepMode)
			}
		case *syntax.CreateView, *syntax.CreateFunction, *syntax.AddResource, *syntax.CreateProject, *syntax.Drop, *syntax.Alter, *syntax.Truncate:
			own = defining
		}
		if own < reached && !stepwise {
			return refuse("%s cannot follow %s, unless %s is true", phaseNames[own], phaseNames[reached], settingStepMode)
		}
		reached = own
	}
	return nil, nil
}

func (u *unit) checkNotWrittenEarlier(s *step) error {
	if !settingIs(s.settings, settingSubmitMode, "script") || settingIs(s.settings, settingStepMode, "true") {
		return nil
	}
	written := u.targets()
	for _, selection := range s.inputs.selections {
		if slices.Contains(written, selection.Table.Name) {
			return diag.Errorf(diag.Semantic, selection.Scan.Pos, "in script mode, %s cannot be read after the script has written it", selection.Table.Name).
				Suggest("keep the rows in a variable, or set " + settingStepMode + "=true")
		}
	}
	return nil
}

// branch runs the arm of an IF that its condition chooses.
func (u *unit) branch(ctx context.Context, s *step, stmt *syntax.If) error {
	if err := u.openInputs(ctx, s); err != nil {
		return err
	}
	q, err := s.inputs.result(ctx, s.plan.Result)
	if err != nil {
		return err
	}
	rows, err := u.ws.Rows(ctx, q)
	if err != nil {
		return err
	}
	arm := stmt.Else
	if answer := rows[0][0]; answer != nil && *answer == "true" {
		arm = stmt.Then
	}
	statements := make([]*syntax.Statement, len(arm))
	for i, inner := range arm {
		statements[i] = nested(s.statement, inner)
	}
	return u.runAll(ctx, statements)
}

// set has nothing left to do but list the settings: planning a SET has applied it.
func (u *unit) set(stmt *syntax.Set) error {
	if stmt.Key != "" {
		return nil
	}
	return u.showSettings(u.session.Settings())
}

func (u *unit) showSettings(settings map[string]string) error {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		rows = append(rows, []string{key, secret.Blank(key, settings[key])})
	}
	return u.setResult([]string{"key", "value"}, rows)
}

func (u *unit) setProject(ctx context.Context, s *step, stmt *syntax.Set) error {
	if stmt.Key == "" {
		project, err := requireProject(u.ws, s.project)
		if err != nil {
			return err
		}
		return u.showSettings(project.Settings)
	}
	if strings.EqualFold(stmt.Key, settingSubmitMode) {
		return s.errorf(stmt, "%s belongs to one job", settingSubmitMode).Suggest("use SET")
	}
	if secret.Blank(stmt.Key, stmt.Value) != stmt.Value {
		return s.errorf(stmt, "%s seems to hold a secret, and a project's settings are shown to all who may see it", stmt.Key).Suggest("use SET")
	}
	s.change = func(tx *store.Tx) ([]tasks_history.Effect, error) {
		return nil, u.warehouse.Catalog.SetProjectSetting(tx, s.project, strings.ToLower(stmt.Key), stmt.Value)
	}
	return access.Check(ctx, access.Administer, s.project)
}

// use checks the project that planning has switched to.
func (u *unit) use(s *step, stmt *syntax.Use) error {
	if _, err := requireProject(u.ws, stmt.Project.Name); err != nil {
		return locate(err, position(s.statement, stmt.Project.Span))
	}
	return nil
}
