package sqljob

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"headwater/catalog"
	"headwater/engine/sqljob/internal/infoschema"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/builtin"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
)

const (
	settingTimeZone = "odps.sql.timezone"

	codeMissingPartition diag.Code = "HW-MISSING-PARTITION"
)

// inputs is the files that each scan of a plan reads.
type inputs struct {
	ws      *warehouse.Workspace
	session *builtin.Session
	sources map[*plan.Scan]sqlgen.Source
	staged  map[*plan.Shared]sqlgen.Source
	// selections has those of the plan's scans that read stored tables, in order.
	selections  []*warehouse.Selection
	warnings    []*diag.Diagnostic
	rows, bytes int64
	// inOrder is set for a loaded file, whose rows keep their order.
	inOrder bool
	// spark is nil if DuckDB computes the statement.
	spark *warehouse.SparkStatement
	// large says that Spark has it only for its size.
	large bool
}

// environment returns what the values of functions depend on.
func (r *Runner) environment(settings map[string]string, now time.Time) (*builtin.Session, error) {
	session := &builtin.Session{Zone: r.warehouse.Zone, Now: now, Flags: settings}
	if name, set := settings[settingTimeZone]; set {
		var err error
		if session.Zone, err = loadZone(name); err != nil {
			return nil, err
		}
	}
	return session, nil
}

func loadZone(name string) (*time.Location, error) {
	name = strings.Trim(name, `'"`)
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, diag.Errorf(diag.Semantic, diag.Pos{}, "%s is %q, which is no time zone", settingTimeZone, name).
			Suggest("use an IANA name, such as Asia/Tokyo or UTC")
	}
	return zone, nil
}

// selectInputs prunes the scans of stored tables.
func selectInputs(ctx context.Context, ws *warehouse.Workspace, session *builtin.Session, p *plan.Plan) (*inputs, error) {
	in := &inputs{ws: ws, session: session, sources: map[*plan.Scan]sqlgen.Source{}}
	for _, scan := range p.Scans {
		t, _ := scan.Table.Handle.(*catalog.Table)
		if t == nil || t.Storage == 0 {
			continue
		}
		if err := access.Check(ctx, access.ReadRows, t.Project()); err != nil {
			return nil, locate(err, scan.Pos)
		}
		selection, err := ws.Select(ctx, session, t, scan)
		if err != nil {
			return nil, locate(err, scan.Pos)
		}
		in.selections = append(in.selections, selection)
		in.sources[scan] = ws.Source(t, selection.Partitions)
		for _, partition := range selection.Partitions {
			in.rows, in.bytes = in.rows+partition.Rows(), in.bytes+partition.Bytes()
		}
		if warning := missingPartitions(selection); warning != nil &&
			!slices.ContainsFunc(in.warnings, func(earlier *diag.Diagnostic) bool { return earlier.Message == warning.Message }) {
			in.warnings = append(in.warnings, warning)
		}
	}
	return in, nil
}

func missingPartitions(s *warehouse.Selection) *diag.Diagnostic {
	switch {
	case len(s.Missing) > 0:
		return diag.Warningf(codeMissingPartition, s.Scan.Pos, "table %s has no partition %s", s.Table.Name, someOf(s.Missing))
	case len(s.Partitions) == 0 && len(s.Conditions)+len(s.Rest) > 0:
		return diag.Warningf(codeMissingPartition, s.Scan.Pos, "table %s has no partition where %s", s.Table.Name, predicate(s))
	}
	return nil
}

// addSystemViews writes the rows that the plan needs of the information schema into scratchDir.
func (in *inputs) addSystemViews(ctx context.Context, w *warehouse.Warehouse, p *plan.Plan, project string, scratchDir func() (string, error)) error {
	for _, scan := range p.Scans {
		if scan.Table.Name.Project != catalog.InformationSchema {
			continue
		}
		dir, err := scratchDir()
		if err != nil {
			return err
		}
		file, err := os.CreateTemp(dir, "view-*.parquet")
		if err != nil {
			return err
		}
		request := infoschema.Request{Plan: p, Scan: scan, Project: project, Catalog: in.ws, History: w.Lineage.History(), Zone: w.Zone}
		if request.Conditions, _, err = in.ws.Conditions(ctx, in.session, scan, scan.Filters, func(warehouse.Condition) bool { return true }); err != nil {
			_ = file.Close()
			return err
		}
		rows, err := infoschema.Write(ctx, file, request)
		if closeErr := file.Close(); err != nil || closeErr != nil {
			return fmt.Errorf("read %s: %w", scan.Table.Name, cmp.Or(err, closeErr))
		}
		source := sqlgen.Source{Files: []sqlgen.File{{Path: file.Name(), Rows: rows}}}
		for _, column := range scan.Table.Columns {
			source.Columns = append(source.Columns, column.Name)
		}
		in.sources[scan] = source
		in.rows += rows
	}
	return nil
}

// query returns a part of the plan, ready for the engine.
func (in *inputs) query(root plan.Node) sqlgen.Query {
	q := in.ws.Query(in.session, root, func(scan *plan.Scan) (sqlgen.Source, error) { return in.sources[scan], nil })
	q.Staged, q.InOrder = in.staged, in.inOrder
	return q
}

// stage runs once what the writes of a multi-insert have in common.
func (in *inputs) stage(ctx context.Context, writes []*plan.Write, scratchDir func() (string, error)) error {
	roots := make([]plan.Node, len(writes))
	for i, w := range writes {
		roots[i] = w.Source
	}
	if in.spark != nil {
		q, err := in.spark.Stage(ctx, in.query(nil), roots)
		in.staged = q.Staged
		return err
	}
	scratch, err := scratchDir()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(scratch, "stage-")
	if err != nil {
		return err
	}
	engine, err := in.ws.Engine(ctx)
	if err != nil {
		return err
	}
	q, err := engine.Stage(ctx, in.query(nil), roots, dir)
	in.staged = q.Staged
	return err
}

// checkUnchanged returns errChanged if the plan would now read other rows of t, which was read in tx.
func (in *inputs) checkUnchanged(tx *store.Tx, p *plan.Plan, t *catalog.Table) error {
	changed := slices.ContainsFunc(p.Lookups, func(asked *plan.Table) bool {
		then, _ := asked.Handle.(*catalog.Table)
		return then != nil && then.Name == t.Name && then.Version != t.Version && then.Version != store.DraftNumber
	})
	for _, selection := range in.selections {
		if selection.Table.Name == t.Name && !changed {
			var err error
			if changed, err = selection.Changed(tx, t); err != nil {
				return err
			}
		}
	}
	if changed {
		return fmt.Errorf("the statement read its target %s, and %w", t.Name, errChanged)
	}
	return nil
}

// openInputs finds the files of the step's plan, and gives the warnings about them.
func (u *unit) openInputs(ctx context.Context, s *step) error {
	session, err := u.environment(s.settings, u.now)
	if err != nil {
		return err
	}
	if s.inputs, err = selectInputs(ctx, u.ws, session, s.plan); err != nil {
		return err
	}
	if err := u.checkNotWrittenEarlier(s); err != nil {
		return err
	}
	u.warn(s.inputs.warnings...)
	if err := s.code.attach(); err != nil {
		return err
	}
	if err := s.inputs.addSystemViews(ctx, u.warehouse, s.plan, s.project, u.run.ScratchDir); err != nil {
		return err
	}
	return u.chooseEngine(s)
}
