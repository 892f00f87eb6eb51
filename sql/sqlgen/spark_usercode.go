package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"headwater/sql/builtin"
	"headwater/sql/plan"
	"headwater/sql/types"
)

// sparkPipe sends fields through the jar's program, in each task, and gives as many, called f0, f1 and so on.
func (s *scope) sparkPipe(mode, recipe string, fields []string, in pipeInput) string {
	s.spark.UsesCode = true
	names, decoded := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		names[i] = "f" + strconv.Itoa(i)
		fields[i], decoded[i] = "base64("+field+") AS "+names[i], "make_valid_utf8(CAST(unbase64("+names[i]+") AS STRING)) AS "+names[i]
	}
	in.from = s.over(in.from)
	// Spark keeps a session's jars in a folder of their own, unless sessions are not isolated.
	program := `exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UseSerialGC -XX:-UsePerfData ` +
		fmt.Sprintf(`-cp "$(echo */%[1]s):%[1]s" headwater.Pipe %s %s`, s.spark.Jar, mode, recipe)
	const tabs = `ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'`
	piped := fmt.Sprintf(`(SELECT TRANSFORM(%s) `+tabs+` USING %s AS (%[1]s) `+tabs+` FROM %[3]s)`,
		join(names), s.literal(types.String, program), s.pipeLines(fields, in))
	// The program's first line names its process, for the function to end with the task. Spark would leave it running.
	return fmt.Sprintf("(SELECT %s FROM %s WHERE CASE WHEN startswith(f0, '!') THEN %s(f0, %s) IS NOT NULL ELSE true END)",
		join(decoded), piped, builtin.CallUserCode, builtin.SparkVolatile)
}

// sparkUserGenerate carries the input's columns through the pipe, unless only the function's own are needed.
func (g *generator) sparkUserGenerate(n *plan.Generate, carried []*plan.Column) string {
	in, s := g.sparkPipeInput(n.Input, n.Distributed), g.scope(n)
	operands := make([]builtin.Operand, len(n.Call.Args))
	for i, arg := range n.Call.Args {
		operands[i].SQL = s.column(arg)
	}
	cells, mode := []string{"''"}, "table"
	var items []string
	for i, column := range carried {
		cells = append(cells, builtin.SparkCell(column.Type, columnName(column)))
		items = append(items, builtin.SparkFromCell(column.Type, fmt.Sprintf("get(carried, %d)", i)))
	}
	for i, column := range n.Results {
		items = append(items, builtin.SparkFromCell(column.Type, fmt.Sprintf("get(results, %d)", i)))
	}
	if n.Outer {
		mode = "outer"
	}
	bound := n.Call.Bound
	fields := []string{"concat(" + join(cells) + ")", bound.SparkCells(&g.Session, operands)}
	from := s.sparkPipe(mode, strconv.Itoa(bound.Function.External.Number(bound)), fields, in)
	from = `(SELECT split(nullif(f0, ''), '\u0000') AS carried, split(nullif(f1, ''), '\u0000') AS results FROM ` + from + ")"
	return g.rename(items, from, slices.Concat(carried, n.Results))
}

func (g *generator) checkRowFormats(n *plan.Transform) {
	if n.InputFormat["escaped"]+n.OutputFormat["escaped"] != "" {
		g.notOnSpark("TRANSFORM with ESCAPED BY")
	}
}

func (g *generator) sparkTransform(n *plan.Transform) string {
	g.checkRowFormats(n)
	options := func(format map[string]string) (delimiter, null string) {
		null, set := format["null"]
		if !set {
			null = `\N`
		}
		return cmp.Or(format["fields"], "\t"), g.literal(types.String, null)
	}
	in, s := g.sparkPipeInput(n.Input, n.Distributed), g.scope(n)
	delimiter, null := options(n.InputFormat)
	line := []string{g.literal(types.String, delimiter)}
	for _, arg := range n.Args {
		line = append(line, "coalesce("+builtin.SparkText(arg.ResultType().Concrete(), builtin.Operand{SQL: s.column(arg)})+", "+null+")")
	}
	g.spark.Transforms = append(g.spark.Transforms, n)
	from := s.sparkPipe("command", "t"+strconv.Itoa(len(g.spark.Transforms)-1), []string{"concat_ws(" + join(line) + ")"}, in)

	delimiter, null = options(n.OutputFormat)
	most := -1
	if n.Keyed {
		most = 2
	}
	items := make([]string, len(n.Output))
	for i, column := range n.Output {
		conversion, err := builtin.Cast(builtin.Arg{Type: types.String}, column.Type)
		if err != nil {
			g.fail(err)
			return ""
		}
		items[i] = g.bind(conversion, []builtin.Operand{{SQL: fmt.Sprintf("nullif(get(fields, %d), %s)", i, null)}}, builtin.Clauses{})
	}
	return g.rename(items, fmt.Sprintf(`(SELECT split(f0, '\\x%02X', %d) AS fields FROM %s)`, delimiter[0], most, from), n.Output)
}

// steady lets users' functions stand in a join's condition, where Spark takes nothing volatile.
func steady(condition string) string {
	return strings.ReplaceAll(condition, builtin.SparkVolatile, "0D")
}
