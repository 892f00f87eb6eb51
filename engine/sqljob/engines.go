package sqljob

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/engine/warehouse"
	"headwater/internal/store"
	"headwater/sql/builtin"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
	"headwater/sql/syntax"
	"headwater/sql/trace"
)

// settingEngine chooses the engine of a job that was submitted without one.
const settingEngine = "headwater.engine"

// parseEngine reads the value of settingEngine. The engine is empty for auto.
func (r *Runner) parseEngine(value string) (job.Engine, error) {
	switch engine := job.Engine(strings.ToUpper(strings.Trim(value, `'"`))); {
	case engine == "" || engine == "AUTO":
		return "", nil
	case engine != job.DuckDB && engine != job.Spark:
		return "", diag.Errorf(diag.Semantic, diag.Pos{}, "%s is %q, which is no engine", settingEngine, value).Suggest("use duckdb, spark or auto")
	case engine == job.Spark && r.warehouse.SparkURL == "":
		return "", diag.Errorf(diag.Semantic, diag.Pos{}, "%s is spark, and this server has no Spark", settingEngine).Suggest("start it with --spark-url")
	default:
		return engine, nil
	}
}

// askedEngine is the engine that the job names, or else its settings. It is empty if neither does.
func (x *execution) askedEngine(settings map[string]string) (job.Engine, error) {
	if engine := x.run.Spec().Engine; engine != "" {
		return engine, nil
	}
	return x.parseEngine(settings[settingEngine])
}

// chooseEngine sends a step to Spark if that is asked for, or if its input is large and Spark can run it.
func (u *unit) chooseEngine(s *step) error {
	switch s.statement.Stmt.(type) {
	case *syntax.Load, *syntax.Explain: // which read nothing but a file on this machine
		return nil
	}
	engine, err := u.askedEngine(s.settings)
	large := engine == "" && !u.sparkDeclined && u.warehouse.SparkAbove > 0 && s.inputs.bytes > u.warehouse.SparkAbove
	if err != nil || engine != job.Spark && !large {
		return err
	}
	switch refusal := checkSpark(s.plan, s.inputs.session); {
	case refusal != nil && large:
		u.run.Logf("Staying on DuckDB, since %s.", diag.From(refusal).Message)
		return nil
	case refusal != nil:
		return refusal
	}
	u.run.Logf("Running on Spark, with %s of input.", humanize.IBytes(uint64(s.inputs.bytes)))
	s.inputs.spark, s.inputs.large = u.ws.Spark(s.code), large
	return nil
}

func checkSpark(p *plan.Plan, session *builtin.Session) error {
	if p.Result != nil {
		return sqlgen.CheckSpark(p.Result, *session)
	}
	for _, w := range p.Writes {
		if err := sqlgen.CheckSpark(w.Source, *session); err != nil {
			return err
		}
	}
	return nil
}

// refusalBySpark returns the first statement of a script that is meant for Spark and cannot run there, as far
// as can be told before any has run.
func (x *execution) refusalBySpark(ctx context.Context, statements []*syntax.Statement) (refused *syntax.Statement, refusal error) {
	spec, ofProject := x.run.Spec(), x.session.Settings()
	if len(statements) < 2 || spec.Engine != job.Spark && ofProject[settingEngine] == "" && !strings.Contains(strings.ToLower(spec.Code), settingEngine) {
		return nil, nil
	}
	session := plan.NewSession(spec.Project, ofProject)
	check := func(statement *syntax.Statement, schemas plan.Catalog) {
		p, _ := session.Prepare(foreseen{schemas}, statement) // its problems may be gone when it is reached
		engine, _ := x.askedEngine(session.Settings())
		environment, err := x.environment(session.Settings(), x.now)
		if refusal == nil && err == nil && engine == job.Spark {
			if refusal = checkSpark(p, environment); refusal != nil {
				refused = statement
			}
		}
	}
	err := x.warehouse.Store.View(func(now store.Reader) error {
		trace.Script(&syntax.Script{Statements: statements}, trace.Options{Project: spec.Project, Catalog: catalog.Schemas{Reader: catalog.SeenBy(ctx, now)}, Visit: check})
		return nil
	})
	return cmp.Or(refused, statements[0]), cmp.Or(refusal, err)
}

// foreseen is the plan.Contents of a statement that has not been reached. What the statements before it will have
// written is not known, nor is the code of a function, which they may add.
type foreseen struct{ plan.Catalog }

func (foreseen) MaxPartition(*plan.Table) (string, bool, error) { return "0", true, nil }

func (foreseen) PartitionExists(*plan.Table, []string) (bool, error) { return true, nil }

func (foreseen) External(plan.Name) (*builtin.Function, error) { return nil, errors.ErrUnsupported }

// sparkDeclined reports whether err is Spark's refusal of a step that went there only for its size.
func (s *step) sparkDeclined(err error) bool {
	return s.inputs != nil && s.inputs.large && diag.From(err).Code == builtin.NotOnSpark
}

func (in *inputs) engine() job.Engine {
	if in.spark != nil {
		return job.Spark
	}
	return job.DuckDB
}

// result returns a query by which DuckDB gives the rows of root. If the statement is Spark's, it has run by then.
func (in *inputs) result(ctx context.Context, root plan.Node) (sqlgen.Query, error) {
	if in.spark != nil {
		return in.spark.Result(ctx, in.query(root))
	}
	return in.query(root), nil
}

// write runs one Write of the plan into new files for t.
func (in *inputs) write(ctx context.Context, w *plan.Write, t *catalog.Table) ([]warehouse.Batch, error) {
	if in.spark != nil {
		return in.spark.Write(ctx, in.query(w.Source), t, w.Static)
	}
	return in.ws.Write(ctx, in.query(w.Source), t, w.Static)
}
