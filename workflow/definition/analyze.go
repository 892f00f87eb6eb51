package definition

import (
	"regexp"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/sql/plan"
	"headwater/sql/redact"
	"headwater/sql/syntax"
	"headwater/sql/trace"
	"headwater/workflow/parameter"
)

var (
	// commentOrString finds comments, and passes over the strings in which their marks mean nothing.
	commentOrString = regexp.MustCompile(`--.*|//.*|/\*(?s:.*?)\*/|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	directive       = regexp.MustCompile(`(?i)^--[ \t]*@((?:extra|exclude)_(?:input|output))[ \t]*=(.*?)(?:--|//|/\*|$)`)
)

// Values evaluates the node's parameters and arguments for one run.
func (n *Node) Values(run parameter.Run) (parameters map[string]string, arguments []string, err error) {
	parameters = run.CodeNames()
	for name, expression := range n.Parameters {
		if parameters[name], err = parameter.Evaluate(expression, run); err != nil {
			return nil, nil, err
		}
	}
	for _, expression := range n.Arguments {
		value, err := parameter.Evaluate(expression, run)
		if err != nil {
			return nil, nil, err
		}
		arguments = append(arguments, value)
	}
	return parameters, arguments, nil
}

type analysis struct {
	workflow *Workflow
	schemas  plan.Catalog
	tracer   *trace.Analyzer
	// views has what each view reads, and nil for a table that is known to be none.
	views    map[string][]string
	nodes    map[string]*Node
	problems Problems
}

// Analyze completes the inputs and outputs of a loaded workflow's nodes from their SQL, and reports
// SQL that cannot be read and parameters that have no value. schemas may be nil.
func (w *Workflow) Analyze(schemas plan.Catalog) Problems {
	a := &analysis{
		workflow: w, schemas: schemas, views: map[string][]string{}, nodes: map[string]*Node{},
		tracer: trace.NewAnalyzer(trace.Options{Project: w.Project, Catalog: schemas}),
	}
	for _, script := range slices.Concat(w.Tables, w.Functions) {
		a.setUp(script)
	}
	for _, script := range w.Quality {
		a.qualityRules(script)
	}
	for _, n := range w.Nodes {
		a.nodes[strings.ToLower(n.Name)] = n
	}
	for _, n := range w.Nodes {
		a.findTables(n)
	}
	for _, n := range w.Nodes {
		a.excludeInputs(n)
	}
	return a.problems
}

func (a *analysis) trace(file, code string, script *syntax.Script) []*trace.Lineage {
	a.refuseSecrets(file, code)
	traced := a.tracer.Script(script)
	for i, l := range traced {
		if add, ok := script.Statements[i].Stmt.(*syntax.AddResource); ok && add.Path != "" {
			a.problems.errorf(file, l.Pos.Line, "a workflow's SQL cannot add a file; list %s under resources in %s instead", add.Path, FileName)
		}
		if l.Err != nil {
			// A job's way to mend a missing parameter is not a node's.
			hint := strings.Replace(l.Err.Suggestion, "give the job", "in "+FileName+", give the node", 1)
			a.problems.errorf(file, l.Err.Line, "%s", withHint(l.Err.Message, hint))
		}
	}
	return traced
}

func (a *analysis) refuseSecrets(file, code string) {
	masked := strings.Split(redact.Text(code), "\n")
	for i, line := range strings.Split(code, "\n") {
		if line != masked[i] {
			a.problems.errorf(file, i+1, "this SET seems to hold a password or a key, which every version of the workflow would keep and show; take it out")
			return
		}
	}
}

func (a *analysis) setUp(s Script) {
	script := syntax.ParseWith(s.Code, nil)
	for i, l := range a.trace(s.File, s.Code, script) {
		if strings.HasSuffix(l.Kind, "VIEW") && len(l.Outputs) == 1 {
			a.views[l.Outputs[0]] = l.Inputs
		}
		switch create := script.Statements[i].Stmt.(type) {
		case *syntax.CreateTable:
			if len(l.Effects) > 0 {
				a.checkTable(s.File, l, create)
			}
		case *syntax.CreateView:
			a.checkRepeatable(s.File, l, create.OrReplace || create.IfNotExists)
		case *syntax.CreateFunction:
			a.checkRepeatable(s.File, l, create.OrReplace || create.IfNotExists || create.Temporary)
		case *syntax.CreateSQLFunction:
			a.checkRepeatable(s.File, l, create.OrReplace || create.IfNotExists || create.Temporary)
		}
	}
}

func (a *analysis) checkRepeatable(file string, l *trace.Lineage, repeatable bool) {
	if !repeatable {
		a.problems.warnf(file, l.Pos.Line, "this file runs at every deployment, and will fail at the second; write CREATE OR REPLACE")
	}
}

// checkTable looks for what would make a table's definition fail, or do nothing, at a later deployment.
func (a *analysis) checkTable(file string, l *trace.Lineage, create *syntax.CreateTable) {
	name := l.Effects[0].Table
	if !create.IfNotExists {
		a.problems.warnf(file, l.Pos.Line, "this file runs at every deployment, and will fail once %s exists; write CREATE TABLE IF NOT EXISTS", name)
		return
	}
	if existing := a.lookUp(name); existing != nil {
		for _, column := range create.Columns {
			if !slices.ContainsFunc(existing.Columns, func(c plan.TableColumn) bool { return strings.EqualFold(c.Name, column.Name.Name) }) {
				a.problems.warnf(file, l.Pos.Line, "%s exists without the column %s, which CREATE will not add; use ALTER TABLE .. ADD COLUMNS IF NOT EXISTS", name, column.Name.Name)
			}
		}
	}
}

func (a *analysis) lookUp(table string) *plan.Table {
	if a.schemas == nil {
		return nil
	}
	project, name := catalog.SplitName(table)
	found, _ := a.schemas.Table(plan.Name{Project: project, Object: name}) // one that cannot be read is treated as unknown
	return found
}

// readDirectives adds what comments such as --@extra_input=t say to the node's own lists.
func (n *Node) readDirectives() {
	lists := map[string]*[]string{"extra_input": &n.Inputs, "extra_output": &n.Outputs, "exclude_input": &n.excludedInputs, "exclude_output": &n.excludedOutputs}
	for _, comment := range commentOrString.FindAllString(n.Code, -1) {
		if match := directive.FindStringSubmatch(comment); match != nil {
			list := lists[strings.ToLower(match[1])]
			*list = append(*list, strings.FieldsFunc(match[2], func(r rune) bool { return strings.ContainsRune(",; \t\r", r) })...)
		}
	}
}

// findTables settles a node's outputs, and its inputs but for the exclusions.
func (a *analysis) findTables(n *Node) {
	if n.Kind == job.SQL {
		n.readDirectives()
	}
	inputs, outputs := a.outputNames(n.Inputs), a.tableNames(n.Outputs)
	for name, binding := range n.InputParameters {
		if names := a.outputNames([]string{binding.Input}); len(names) > 0 {
			n.InputParameters[name], inputs = Binding{names[0], binding.Parameter}, append(inputs, names[0])
		}
	}
	if n.language.tables != nil {
		read, written := n.language.tables(a, n)
		inputs, outputs = append(inputs, read...), append(outputs, written...)
	}
	excluded := a.tableNames(n.excludedOutputs)
	for _, name := range without(excluded, outputs) {
		a.problems.warnf(FileName, n.Line, "%s excludes the output %s, which it does not have", n.Name, name)
	}
	n.Outputs = without(outputs, excluded)
	n.Inputs = without(inputs, n.Outputs)
	n.AfterPrevious = without(a.outputNames(n.AfterPrevious), nil)
}

// excludeInputs takes a name that is no input for that of a node, all of whose outputs are excluded.
func (a *analysis) excludeInputs(n *Node) {
	all := n.Inputs
	for _, written := range n.excludedInputs {
		names := a.tableNames([]string{written})
		if other := a.nodes[strings.ToLower(written)]; other != nil && !slices.Contains(all, names[0]) {
			names = slices.Concat(other.Outputs, a.outputNames([]string{written}))
		}
		if len(without(all, names)) == len(all) {
			a.problems.warnf(FileName, n.Line, "%s excludes the input %s, which it does not have", n.Name, written)
		}
		n.Inputs = without(n.Inputs, names)
	}
	n.Views = slices.DeleteFunc(slices.Clone(n.Inputs), func(name string) bool { return a.views[name] == nil })
}

// SampleValues gives each name that the node's code may use a value, while nothing runs.
func (n *Node) SampleValues() map[string]string {
	values, _, _ := n.Values(sampleRun) // Load has reported bad expressions
	for name := range n.InputParameters {
		values[name] = "1"
	}
	return values
}

// sqlTables leaves out the tables that do not last.
func (a *analysis) sqlTables(n *Node) (read, written []string) {
	traced := a.trace(n.File, n.Code, syntax.ParseWith(n.Code, n.SampleValues()))
	var scratch []string
	for i, l := range traced {
		read, written = append(read, l.Inputs...), append(written, l.Outputs...)
		for _, effect := range l.Effects {
			switch {
			case effect.Kind == trace.Create:
				written = append(written, effect.Table)
			case effect.Kind == trace.Drop && effect.Partitions == nil && !effect.PartitionsUnknown, effect.Kind == trace.Rename:
				if slices.Contains(written, effect.Table) {
					scratch, written = append(scratch, effect.Table), without(written, []string{effect.Table})
				}
			case effect.Kind == trace.Append, effect.Kind == trace.Modify:
				n.Accumulates = n.Accumulates || i < len(traced)-1
			}
		}
	}
	read = without(a.throughViews(read), append(scratch, written...))
	return slices.DeleteFunc(read, a.ignored), slices.DeleteFunc(written, a.ignored)
}

func (a *analysis) ignored(table string) bool {
	project, name := catalog.SplitName(table)
	prefix := strings.ToLower(a.workflow.TemporaryPrefix)
	return project == catalog.InformationSchema || prefix != "" && strings.HasPrefix(name, prefix)
}

// throughViews adds the tables under views, whose producers a reader of the view must wait for too.
func (a *analysis) throughViews(tables []string) []string {
	for i := 0; i < len(tables); i++ {
		under, known := a.views[tables[i]]
		if !known {
			if view := a.lookUp(tables[i]); view != nil && view.View != "" {
				project, _ := catalog.SplitName(tables[i])
				for _, l := range trace.Script(syntax.Parse(view.View), trace.Options{Project: project, Catalog: a.schemas}) {
					under = append(under, l.Inputs...)
				}
			}
			a.views[tables[i]] = under
		}
		tables = append(tables, without(under, tables)...)
	}
	return tables
}

func (a *analysis) tableNames(names []string) []string {
	full := make([]string, len(names))
	for i, name := range names {
		full[i] = catalog.FullName(a.workflow.Project, strings.TrimSpace(name))
	}
	return full
}

// outputNames is tableNames where the bare name of a node stands for that node, and the project's root for nothing.
func (a *analysis) outputNames(names []string) []string {
	var kept []string
	for _, name := range names {
		if lower := strings.ToLower(name); a.nodes[lower] != nil {
			kept = append(kept, name+"_out")
		} else if lower != a.workflow.Project+"_root" {
			kept = append(kept, name)
		}
	}
	return a.tableNames(kept)
}

// without returns the distinct names that are not unwanted, in order.
func without(names, unwanted []string) []string {
	kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
	slices.Sort(kept)
	return slices.Compact(kept)
}
