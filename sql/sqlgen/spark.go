package sqlgen

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"headwater/sql/builtin"
	"headwater/sql/plan"
	"headwater/sql/types"
)

// SparkSelect is a query in Spark's SQL. It needs a session with builtin.SparkSettings.
type SparkSelect struct {
	SQL   string
	Reads []SparkRead
	// UsesCode says that it needs a jar of the name Jar, with builtin.CallUserCode and the Transforms.
	Jar        string
	UsesCode   bool
	Transforms []*plan.Transform
}

// SparkRead is Parquet files that a SparkSelect reads as a view. SQL's own way to list files would skip a missing one.
type SparkRead struct {
	View string
	// Schema lists the columns with their types.
	Schema string
	Paths  []string
	// Items is what the view selects from the files.
	Items []string
}

// sparkDialect is the state of a generator that writes for Spark.
type sparkDialect struct {
	SparkSelect
	viewPrefix string
}

// Spark returns a SELECT with one of outputs for each column of q.Root. The names of its views and jar start with viewPrefix.
// Every subplan of SparkStages must be in q.Staged. What Spark cannot run is an error with the code builtin.NotOnSpark.
func Spark(q Query, outputs []Output, viewPrefix string) (SparkSelect, error) {
	dialect := &sparkDialect{SparkSelect{Jar: viewPrefix + ".jar"}, viewPrefix}
	sql, err := write(q, outputs, dialect)
	dialect.SQL = sql
	return dialect.SparkSelect, err
}

// SparkStages returns the subplans that must run ahead of root, each after those that it reads: recursive ones,
// those that Spark would compute for each of several readers, and the inputs of pipes that may be computed only once.
func SparkStages(root plan.Node, staged map[*plan.Shared]Source) (stages []*plan.Shared) {
	order, reads := references(root, staged)
	for _, shared := range order {
		stages = append(stages, pipeStages(shared.Body, staged)...)
		if reads[shared] > 1 && !repeatable(shared.Body) { // a recursive one reads itself
			stages = append(stages, shared)
		}
	}
	return append(stages, pipeStages(root, staged)...)
}

func (g *generator) notOnSpark(what string) string {
	g.fail(builtin.SparkRefusal(what))
	return "NULL"
}

func sparkCast(sql string, t types.Type) string {
	return "CAST(" + sql + " AS " + builtin.SparkType(t) + ")"
}

func (g *generator) sparkOutput(column *plan.Column, output Output) string {
	t, value := column.Type.Concrete(), builtin.Operand{SQL: columnName(column)}
	switch output.Form {
	case Text:
		return builtin.SparkText(t, value) + " AS " + builtin.SparkName(output.Name)
	case Stored:
		value.SQL = builtin.SparkInZone(t, value, g.Session.Zone, g.StorageZone)
	}
	return "CAST(" + value.SQL + " AS " + builtin.SparkStoredType(t) + ") AS " + builtin.SparkName(output.Name)
}

// sparkRelation writes the nodes that Spark does not take as DuckDB does.
func (g *generator) sparkRelation(node plan.Node) (r relation, differs bool) {
	switch n := node.(type) {
	case *plan.Scan:
		r.from = g.sparkScan(n)
	case *plan.Values:
		r.from = g.sparkValues(n)
	case *plan.Generate:
		r.from = g.sparkGenerate(n)
	case *plan.Transform:
		r.from = g.sparkTransform(n)
	case *plan.Limit:
		r = g.relation(n.Input)
		r.from = "(SELECT * FROM " + r.from + g.sparkLimitClause(n) + ")"
	case *plan.Ref:
		source, staged := g.Staged[n.Shared]
		if !staged {
			return r, false
		}
		r.from = g.sparkStage(source, n.Output)
	default:
		return r, false
	}
	return r, true
}

func (g *generator) sparkStage(source Source, output []*plan.Column) string {
	return g.sparkFiles(source, output, len(output), func(sql string, _ types.Type) string { return sql })
}

func (g *generator) sparkScan(n *plan.Scan) string {
	source, err := g.Source(n)
	g.fail(err)
	return g.sparkFiles(source, n.Output, len(n.Output)-n.Table.PartitionLevels, func(sql string, t types.Type) string {
		return builtin.SparkInZone(t, builtin.Operand{SQL: sql}, g.StorageZone, g.Session.Zone)
	})
}

// sparkFiles reads the first so many of output from files, and takes the rest from their partitions.
func (g *generator) sparkFiles(source Source, output []*plan.Column, stored int, convert func(string, types.Type) string) string {
	if len(source.Files) == 0 {
		return g.empty(output)
	}
	read := SparkRead{View: g.spark.viewPrefix + g.newName(), Items: []string{"*"}}
	items, schema := make([]string, len(output)), make([]string, stored)
	for i, column := range output[:stored] {
		name := builtin.SparkName(source.Columns[i])
		schema[i] = name + " " + builtin.SparkStoredType(column.Type)
		items[i] = convert(sparkCast(name, column.Type), column.Type)
	}
	read.Schema = join(schema)
	for _, file := range source.Files {
		read.Paths = append(read.Paths, file.Path)
	}
	from, first := read.View, source.Files[0].Partition
	varied := slices.ContainsFunc(source.Files, func(f File) bool { return !slices.Equal(f.Partition, first) })
	for level, column := range output[stored:] {
		value := g.literal(types.String, first[level])
		if varied {
			value = fmt.Sprintf("level%d", level)
		}
		items[stored+level] = sparkCast(value, column.Type)
	}
	if varied {
		read.Items = append(read.Items, "substring_index(_metadata.file_path, '/', -2) AS file")
		from = "(SELECT /*+ BROADCAST(levels) */ * FROM " + from + " JOIN " + g.partitionsByFile(source.Files) + " USING (file))"
	}
	g.spark.Reads = append(g.spark.Reads, read)
	return g.rename(items, from, output)
}

// partitionsByFile knows a file by its folder and name, which hold nothing that a URL would escape.
func (g *generator) partitionsByFile(files []File) string {
	names := []string{"file"}
	for level := range files[0].Partition {
		names = append(names, fmt.Sprintf("level%d", level))
	}
	rows := make([]string, len(files))
	for i, file := range files {
		row := []string{g.literal(types.String, path.Base(path.Dir(file.Path))+"/"+path.Base(file.Path))}
		for _, value := range file.Partition {
			row = append(row, g.literal(types.String, value))
		}
		rows[i] = "(" + join(row) + ")"
	}
	return "(VALUES " + join(rows) + ") AS levels(" + join(names) + ")"
}

// sparkValues uses a generator, since Spark's VALUES takes only what it can compute while it plans.
func (g *generator) sparkValues(n *plan.Values) string {
	switch {
	case len(n.Rows) == 0:
		return g.empty(n.Output)
	case len(n.Output) == 0:
		return g.rename(nil, fmt.Sprintf("range(0, %d, 1, 1)", len(n.Rows)), nil)
	}
	s := g.inlineScope()
	rows := make([]string, len(n.Rows))
	for i, row := range n.Rows {
		rows[i] = "struct(" + join(named(s.all(row), n.Output)) + ")"
	}
	return "(SELECT inline(array(" + join(rows) + ")))"
}

func (g *generator) sparkGenerate(n *plan.Generate) string {
	if isUserGenerate(n) {
		return g.userGenerate(n, false)
	}
	from, s := g.relation(n.Input).from, g.scope(n)
	operands := make([]builtin.Operand, len(n.Call.Args))
	for i, arg := range n.Call.Args {
		operands[i].SQL = s.column(arg)
	}
	lists, values, err := n.Call.Bound.SparkColumns(&g.Session, operands)
	g.fail(err)
	var zipped, names, items []string
	for i, list := range lists {
		if name := columnName(n.Results[i]); list == "" {
			items = append(items, values[i]+" AS "+name)
		} else {
			zipped, names = append(zipped, list), append(names, name)
		}
	}
	from = widen(s.over(from), items)
	function, argument := "inline", "arrays_zip("+join(zipped)+")"
	switch len(zipped) {
	case 0:
		return from
	case 1:
		function, argument = "explode", zipped[0]
	}
	if n.Outer {
		function += "_outer"
	}
	return widen(from, []string{function + "(" + argument + ") AS (" + join(names) + ")"})
}

func (g *generator) sparkLimitClause(n *plan.Limit) string {
	count, offset := "ALL", ""
	limited := 0 <= n.Count && n.Count < 1<<60 // no query has as many rows
	if limited {
		count = fmt.Sprint(n.Count)
	}
	if n.Offset > math.MaxInt32 || limited && n.Count > math.MaxInt32-n.Offset {
		g.notOnSpark("a LIMIT past 2,147,483,647 rows")
	}
	if n.Offset > 0 {
		offset = fmt.Sprint(" OFFSET ", n.Offset)
	}
	return " LIMIT " + count + offset
}

// totalsOfNothing adds the row that each empty grouping set has when there is no input, which Spark leaves out.
// items is the select list of the grouping, whose input is from.
func (g *generator) totalsOfNothing(n *plan.Aggregate, items []string, from string) (sql string) {
	items = slices.Clone(items)
	for i, key := range n.Output[:len(n.Keys)] {
		items[i] = g.literal(key.Type, nil)
	}
	for i, listed := range n.Groupings {
		items[len(n.Keys)+len(n.Calls)+i] = g.literal(types.BigInt, int64(1)<<len(listed)-1)
	}
	for _, set := range n.Sets {
		if len(set) == 0 {
			sql += fmt.Sprintf(" UNION ALL SELECT * FROM (SELECT %s FROM %s WHERE false) WHERE NOT EXISTS (SELECT 1 FROM %[2]s)", join(items), from)
		}
	}
	return sql
}

func (s *scope) sparkWindowSpec(call *plan.WindowCall) string {
	var parts []string
	for _, key := range call.PartitionBy {
		parts = append(parts, s.column(key))
	}
	if parts != nil {
		parts = []string{"PARTITION BY " + join(parts)}
	}
	order, frame := s.orderKeys(call.Order), call.Frame
	if order == nil {
		order = []builtin.OrderKey{{SQL: "true"}} // Spark wants an order, and this one makes all rows peers
	}
	bounds := "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
	s.checkFrame(call)
	if slices.Contains(frameless, call.Call.Name) {
		bounds = ""
	} else if frame != nil {
		offsets := slices.DeleteFunc([]plan.Expr{frame.Start.Offset, frame.End.Offset}, func(e plan.Expr) bool { return e == nil })
		if frame.Unit == "range" && len(offsets) > 0 && len(call.Order) > 0 {
			order[0].SQL = sparkCast(order[0].SQL, rangeType(call.Order[0].Expr.ResultType(), offsets))
		}
		bounds = strings.ToUpper(frame.Unit) + " BETWEEN " + s.frameBound(call, frame.Start) + " AND " + s.frameBound(call, frame.End)
	}
	return "(" + strings.Join(append(parts, "ORDER BY "+orderTerms(order), bounds), " ") + ")"
}

func (g *generator) checkFrame(call *plan.WindowCall) {
	frame := call.Frame
	if frame == nil || slices.Contains(frameless, call.Call.Name) {
		return
	}
	if frame.Unit == "groups" || frame.Exclude != "" {
		g.notOnSpark("a window frame with GROUPS or EXCLUDE")
	}
	for _, offset := range []plan.Expr{frame.Start.Offset, frame.End.Offset} {
		if offset != nil {
			g.sparkFrameOffset(call, offset)
		}
	}
}

// rangeType widens the type of a RANGE frame's key to hold the offsets, since Spark converts those to it.
func rangeType(t types.Type, offsets []plan.Expr) types.Type {
	for _, offset := range offsets {
		if offset.ResultType().IsInterval() {
			t = types.Timestamp
		} else if t.IsNumeric() {
			t, _ = types.Common(t, offset.ResultType())
		}
	}
	return t
}

// sparkFrameOffset writes a bare literal, which is all that Spark's parser takes there.
func (g *generator) sparkFrameOffset(call *plan.WindowCall, offset plan.Expr) string {
	const farthest = 1<<31 - 2
	switch e := offset.(type) {
	case *plan.Literal:
		if n, whole := e.Value.(int64); whole && call.Frame.Unit == "rows" {
			return fmt.Sprint(min(n, farthest))
		} else if whole {
			return fmt.Sprint(n)
		}
		return g.literal(e.Type, e.Value)
	case *plan.Call:
		if e.Name != "interval" || e.Bound == nil || !e.Bound.Args[0].Constant {
			break
		}
		length, unit := fmt.Sprint(e.Bound.Args[0].Value), fmt.Sprint(e.Bound.Args[1].Value)
		if strings.Contains(unit, " to ") {
			return "INTERVAL " + g.literal(types.String, length) + " " + unit
		}
		return "INTERVAL " + g.literal(types.String, length+" "+unit)
	}
	return g.notOnSpark("a window frame whose offset is not a literal")
}

// sparkLet writes a short value in the place of its name. A lambda would keep Spark from compiling the stage.
func (s *scope) sparkLet(e *plan.Let, v value) value {
	const short = 200
	name, repeated := s.newName(), !v.volatile && len(v.sql) <= short
	if s.bound[e.Name] = name; repeated {
		s.bound[e.Name] = v.sql
	}
	body := s.render(e.Body, true)
	if !repeated {
		body.sql = fmt.Sprintf("transform(array(%s), %s -> %s)[0]", v.sql, name, body.sql)
	}
	body.volatile, body.layer = body.volatile || v.volatile, max(body.layer, v.layer)
	return body
}

// sparkAny writes left op ANY (query) with EXISTS, since Spark has only IN, and gives false for its NULL outside a filter.
// If filters is set, NULL need not be told from false.
func sparkAny(left []string, op string, right []string, query string, filters bool) string {
	terms := make([]string, len(left))
	for i := range left {
		terms[i] = left[i] + " " + op + " " + right[i]
	}
	exists := func(condition string) string { return "EXISTS (SELECT 1 FROM (" + query + ") WHERE " + condition + ")" }
	switch found := exists(strings.Join(terms, " AND ")); {
	case filters:
		return "(" + found + ")"
	case len(left) > 1:
		return rowIn(left, right, query)
	default:
		return fmt.Sprintf("(CASE WHEN %s THEN true WHEN %s IS NULL AND %s OR %s THEN NULL ELSE false END)",
			found, left[0], exists("true"), exists(right[0]+" IS NULL"))
	}
}
