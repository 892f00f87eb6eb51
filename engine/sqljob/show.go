package sqljob

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/internal/tabular"
	"headwater/sql/builtin"
	"headwater/sql/syntax"
	"headwater/sql/types"
)

// setResult makes rows of text the job's result.
func (u *unit) setResult(names []string, rows [][]string) error {
	path := u.run.ResultPath()
	columns, stored := make([]job.Column, len(names)), make([]tabular.Column, len(names))
	for i, name := range names {
		columns[i], stored[i].Name = job.Column{Name: name, Type: types.String.String()}, resultName(i)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := errors.Join(writeText(file, stored, rows), file.Close()); err != nil {
		return err
	}
	u.run.SetResult(path, job.Result{Columns: columns, Rows: int64(len(rows)), Sources: []string{""}}) // it may describe any project
	return nil
}

// resultName is the name of a column in a result file.
func resultName(position int) string { return "c" + strconv.Itoa(position) }

func writeText(file *os.File, columns []tabular.Column, rows [][]string) error {
	w, err := tabular.NewWriter(file, tabular.Parquet, columns)
	if err != nil {
		return err
	}
	cells := make([]tabular.Cell, len(columns))
	for _, row := range rows {
		for i, text := range row {
			cells[i].Text = strings.ToValidUTF8(text, "\uFFFD")
		}
		if err := w.Write(cells); err != nil {
			return err
		}
	}
	return w.Close()
}

// setList makes a result of one column.
func (u *unit) setList(name string, items []string) error {
	return u.setResult([]string{name}, slices.Collect(slices.Chunk(items, 1)))
}

// setText makes a result with a row for each line of text.
func (u *unit) setText(text string) error {
	return u.setList("text", strings.Split(strings.TrimRight(text, "\n"), "\n"))
}

func (u *unit) show(s *step, stmt *syntax.Show) error {
	if stmt.Name.Name != "" {
		return u.showOfTable(s, stmt)
	}
	names, err := u.list(stmt.What, u.session.Name(stmt.Name).Project)
	if err != nil {
		return err
	}
	if stmt.Like != nil {
		pattern := namePattern(stmt.Like.Value)
		names = slices.DeleteFunc(names, func(name string) bool { return !pattern.MatchString(name) })
	}
	return u.setList(strings.TrimSuffix(stmt.What, "s")+"_name", names)
}

// namePattern reads the pattern of SHOW .. LIKE, in which * or % is any text, and | parts alternatives.
func namePattern(like string) *regexp.Regexp {
	wild := strings.NewReplacer(`\.\*`, ".*", `\*`, ".*", "%", ".*", `\|`, "|")
	return regexp.MustCompile("(?i)^(?:" + wild.Replace(regexp.QuoteMeta(strings.ToValidUTF8(like, "?"))) + ")$")
}

func (u *unit) list(what, project string) (names []string, err error) {
	if project == catalog.InformationSchema && (what == "tables" || what == "views") {
		return catalog.SystemViewNames(), nil
	}
	if _, err := requireProject(u.ws, project); err != nil {
		return nil, err
	}
	switch what {
	case "tables", "views":
		err = localTables(u.ws, project, func(name string, t *catalog.Table) error {
			if what == "tables" || t.Kind == catalog.KindView {
				names = append(names, name)
			}
			return nil
		})
	case "functions":
		var functions []*catalog.Function
		functions, err = catalog.Functions(u.ws, project)
		for _, f := range functions {
			names = append(names, f.Name[len(project)+1:])
		}
	case "resources":
		names, err = u.resourceNames(project)
	case "projects":
		var projects []*catalog.Project
		projects, err = catalog.Projects(u.ws)
		for _, p := range projects {
			names = append(names, p.Name)
		}
	}
	return names, err
}

func (u *unit) showOfTable(s *step, stmt *syntax.Show) error {
	t, err := u.readable(s, stmt.Name)
	if err != nil {
		return err
	}
	switch stmt.What {
	case "create table":
		return u.setText(t.DDL())
	case "columns":
		return u.setList("column_name", columnNames(t.AllColumns()))
	case "tblproperties":
		return u.showSettings(t.Properties)
	}
	wanted, err := specValues(s, t, stmt.Partition)
	if err != nil {
		return err
	}
	var names []string
	if err := catalog.Partitions(u.ws, t, matching(wanted), func(p *catalog.Partition) error {
		names = append(names, t.PartitionName(p.Values))
		return nil
	}); err != nil {
		return err
	}
	return u.setList("partition", names)
}

func (u *unit) describe(ctx context.Context, s *step, stmt *syntax.Describe) error {
	session, err := u.environment(s.settings, u.now)
	if err != nil {
		return err
	}
	b := &box{zone: session.Zone}
	switch stmt.Kind {
	case syntax.FunctionObject:
		err = u.describeFunction(s, b, stmt.Name)
	case syntax.ResourceObject:
		err = u.describeResource(ctx, s, b, stmt.Name.Name)
	case syntax.ProjectObject:
		err = u.describeProject(b, stmt.Name.Name)
	default:
		err = u.describeTable(s, b, stmt)
	}
	if err != nil {
		return err
	}
	return u.setText(b.String())
}

func (u *unit) describeFunction(s *step, b *box, name syntax.ObjectName) error {
	f, err := requireFunction(u.ws, s, name, u.session.Name(name))
	if err != nil {
		if builtin.Lookup(name.Name) == nil {
			return err
		}
		b.fact("Name", name.Name)
		b.fact("Kind", "built in")
		return nil
	}
	b.fact("Name", f.Name)
	b.fact("Owner", f.Owner)
	b.time("CreateTime", f.Created)
	b.time("LastModifiedTime", f.Modified)
	b.fact("Definition", f.Definition)
	describeNotes(b, f)
	return nil
}

func (u *unit) describeProject(b *box, name string) error {
	p, err := requireProject(u.ws, name)
	if err != nil {
		return err
	}
	b.fact("Name", p.Name)
	b.fact("Owner", p.Owner)
	b.fact("Tables", p.TableCount)
	for _, key := range slices.Sorted(maps.Keys(p.Settings)) {
		b.fact(key, p.Settings[key])
	}
	return nil
}

func (u *unit) describeTable(s *step, b *box, stmt *syntax.Describe) error {
	t, err := u.readable(s, stmt.Name)
	if err != nil {
		return err
	}
	if stmt.Partition != nil {
		return u.describePartition(s, b, t, stmt)
	}
	b.line(fmt.Sprintf("Owner: %s | Project: %s", t.Owner, t.Project()))
	b.line("TableComment: " + t.Comment)
	b.rule()
	b.time("CreateTime", t.Created)
	b.time("LastDDLTime", t.Altered)
	b.time("LastModifiedTime", t.Modified)
	if t.Lifecycle > 0 {
		b.fact("Lifecycle", t.Lifecycle)
	}
	b.rule()
	if t.Kind == catalog.KindView {
		b.line("VirtualView: YES | ViewText: " + t.ViewText)
	} else {
		b.line(fmt.Sprintf("InternalTable: YES | Size: %d", t.Bytes))
	}
	b.columns("Native Columns:", t.Columns, stmt.Extended)
	if t.Partitioned() {
		b.columns("Partition Columns:", t.PartitionKeys, false)
	}
	if stmt.Extended && t.Kind == catalog.KindTable {
		b.rule()
		b.line("Extended Info:")
		b.rule()
		b.fact("TableID", t.Storage)
		b.fact("RecordNum", t.Rows)
		b.fact("PartitionNum", t.PartitionCount)
		b.fact("LifecycleDisabled", t.LifecycleDisabled)
		for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
			b.fact(key, t.Properties[key])
		}
	}
	return nil
}

func (u *unit) describePartition(s *step, b *box, t *catalog.Table, stmt *syntax.Describe) error {
	values, err := wholeSpec(s, t, stmt.Partition)
	if err != nil {
		return err
	}
	p, err := findPartition(u.ws, t, values)
	if err != nil {
		return err
	}
	if p == nil {
		return noSuchPartition(t, t.PartitionName(values))
	}
	b.fact("PartitionSize", p.Bytes())
	b.rule()
	b.time("CreateTime", p.Created)
	b.time("LastModifiedTime", p.Modified)
	if stmt.Extended {
		b.rule()
		b.fact("RecordNum", p.Rows())
		b.fact("FileNum", len(p.Files))
		b.fact("Version", p.Version)
		b.fact("LifecycleDisabled", p.LifecycleDisabled)
	}
	return nil
}
