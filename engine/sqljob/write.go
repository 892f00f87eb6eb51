package sqljob

import (
	"context"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/engine/warehouse"
	"headwater/internal/access"
	"headwater/internal/store"
	"headwater/sql/diag"
	"headwater/sql/plan"
	"headwater/tasks_history"
)

var effectOfMode = map[plan.WriteMode]tasks_history.EffectKind{
	plan.Append:    tasks_history.Append,
	plan.Overwrite: tasks_history.Overwrite,
	plan.Create:    tasks_history.Overwrite,
	plan.Rewrite:   tasks_history.Modify,
}

// output is what one Write of a plan has put on disk.
type output struct {
	table   *catalog.Table
	mode    plan.WriteMode
	batches []warehouse.Batch
}

func (u *unit) query(ctx context.Context, s *step) error {
	if err := u.openInputs(ctx, s); err != nil {
		return err
	}
	q, err := s.inputs.result(ctx, s.plan.Result)
	if err != nil {
		return err
	}
	engine, err := u.ws.Engine(ctx)
	if err != nil {
		return err
	}
	path := u.run.ResultPath()
	file, err := engine.WriteResult(ctx, q, path, nil)
	if err != nil {
		return err
	}
	u.run.SetResult(path, job.Result{
		Columns: resultColumns(s.plan.Result), Rows: file.Rows, Query: true, Zone: s.inputs.session.Zone.String(), Sources: s.sources(),
	})
	s.outputRows, s.outputBytes = file.Rows, file.Bytes
	u.run.Logf("Gave %s.", count(file.Rows, "row"))
	return nil
}

func resultColumns(result plan.Node) (columns []job.Column) {
	for _, column := range result.Columns() {
		columns = append(columns, job.Column{Name: column.Name, Type: column.Type.String()})
	}
	return columns
}

// write runs INSERT, UPDATE, DELETE and MERGE.
func (u *unit) write(ctx context.Context, s *step) error {
	for _, w := range s.plan.Writes {
		if err := checkTarget(ctx, w); err != nil {
			return locate(err, w.Pos)
		}
	}
	if err := u.openInputs(ctx, s); err != nil {
		return err
	}
	return u.writeAll(ctx, s)
}

func checkTarget(ctx context.Context, w *plan.Write) error {
	t := w.Table.Handle.(*catalog.Table)
	switch {
	case t.Storage == 0:
		return diag.Errorf(diag.Semantic, w.Pos, "%s is a view, and views are read-only", t.Name)
	case t.Clustering != nil && w.Mode == plan.Append:
		return diag.Errorf(diag.Semantic, w.Pos, "rows cannot be appended to the clustered table %s", t.Name).Suggest("use INSERT OVERWRITE")
	}
	return access.Check(ctx, access.Write, t.Project())
}

func (u *unit) writeAll(ctx context.Context, s *step) error {
	if len(s.plan.Writes) > 1 {
		if err := s.inputs.stage(ctx, s.plan.Writes, u.run.ScratchDir); err != nil {
			return err
		}
	}
	outputs := make([]*output, len(s.plan.Writes))
	for i, w := range s.plan.Writes {
		var err error
		if outputs[i], err = u.writeFiles(ctx, s, w, w.Table.Handle.(*catalog.Table)); err != nil {
			return err
		}
	}
	if err := checkDistinctPartitions(s.plan.Writes, outputs); err != nil {
		return err
	}
	s.change = func(tx *store.Tx) (effects []tasks_history.Effect, err error) {
		// All targets are checked before any is changed, since one table may be the target of several.
		for _, o := range outputs {
			t, err := reread(tx, o.table)
			if err != nil {
				return nil, err
			}
			if err := s.inputs.checkUnchanged(tx, s.plan, t); err != nil {
				return nil, err
			}
		}
		for _, o := range outputs {
			t, err := catalog.Get(tx, o.table.Name)
			if err != nil {
				return nil, err
			}
			if err := u.ws.Publish(tx, t, o.batches); err != nil {
				return nil, err
			}
			effects = append(effects, o.effect())
		}
		return effects, nil
	}
	return nil
}

// checkDistinctPartitions catches what the text cannot show: dynamic partitions of a multi-insert that meet.
func checkDistinctPartitions(writes []*plan.Write, outputs []*output) error {
	seen := map[string]bool{}
	for i, o := range outputs {
		for _, batch := range o.batches {
			place := o.table.Name + " " + o.table.PartitionName(batch.Values)
			if seen[place] {
				return diag.Errorf(diag.IllegalPartition, writes[i].Pos, "two inserts of one statement write %s", place)
			}
			seen[place] = true
		}
	}
	return nil
}

func (u *unit) writeFiles(ctx context.Context, s *step, w *plan.Write, t *catalog.Table) (*output, error) {
	batches, err := s.inputs.write(ctx, w, t)
	if err != nil {
		return nil, locate(err, w.Pos)
	}
	var rows int64
	for i := range batches {
		batches[i].Replace = w.Mode == plan.Overwrite
		written := catalog.Partition{Files: batches[i].Files}
		rows += written.Rows()
		s.outputBytes += written.Bytes()
	}
	if w.Mode == plan.Rewrite {
		read := s.inputs.selections[slices.IndexFunc(s.inputs.selections, func(s *warehouse.Selection) bool { return s.Scan == w.Replaces })]
		batches = replacing(batches, read.Partitions)
	}
	s.outputRows += rows
	s.targets = append(s.targets, t.Name)
	o := &output{table: t, mode: w.Mode, batches: batches}
	u.run.Logf("Wrote %s to %s.", count(rows, "row"), strings.TrimSpace(t.Name+" "+someOf(o.effect().Partitions)))
	return o, nil
}

// replacing makes batches replace the partitions that were read, even those that are left with no rows.
func replacing(batches []warehouse.Batch, read []*catalog.Partition) []warehouse.Batch {
	var emptied []warehouse.Batch
	for _, p := range read {
		at, found := slices.BinarySearchFunc(batches, p.Values, func(b warehouse.Batch, values []string) int {
			return slices.Compare(b.Values, values)
		})
		if found {
			batches[at].Replace = true
		} else {
			emptied = append(emptied, warehouse.Batch{Values: p.Values, Replace: true})
		}
	}
	return append(batches, emptied...)
}

func (o *output) effect() tasks_history.Effect {
	values := make([][]string, len(o.batches))
	for i, batch := range o.batches {
		values[i] = batch.Values
	}
	return effectOn(effectOfMode[o.mode], o.table, values)
}

// effectOn returns an effect on some partitions of t, or on all of a table that has no partition keys.
func effectOn(kind tasks_history.EffectKind, t *catalog.Table, partitions [][]string) tasks_history.Effect {
	effect := tasks_history.Effect{Kind: kind, Table: t.Name}
	if t.Partitioned() {
		for _, values := range partitions {
			effect.Partitions = append(effect.Partitions, t.PartitionName(values))
		}
		effect.PartitionsUnknown = len(partitions) == 0
	}
	return effect
}

// sources returns the projects whose rows a query may give away. The information schema has those of all.
func (s *step) sources() (projects []string) {
	for _, scan := range s.plan.Scans {
		if project := scan.Table.Name.Project; project == catalog.InformationSchema {
			projects = append(projects, "")
		} else {
			projects = append(projects, project)
		}
	}
	for _, table := range s.code.tables {
		projects = append(projects, tasks_history.ProjectOf(table))
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
