package sqlgen

import (
	"slices"

	"headwater/sql/plan"
)

// pipeInput is the rows that a user's table function or a TRANSFORM takes.
type pipeInput struct {
	relation
	// distributed says that one task must take them all, in their order.
	distributed bool
	// none is a condition that holds if there are no rows. It is empty if there are sure to be some.
	none string
}

func (g *generator) sparkPipeInput(node plan.Node, distributed bool) pipeInput {
	in := pipeInput{distributed: distributed}
	if source, staged := stageOf(node, g.Staged); staged {
		in.from = g.sparkStage(source, node.Columns())
	} else {
		in.relation = g.relation(node)
	}
	if !hasRows(node) {
		in.none = "NOT EXISTS (SELECT 1 FROM " + in.from + ")"
	}
	return in
}

func hasRows(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Values:
		return len(n.Rows) > 0
	case *plan.Project:
		return hasRows(n.Input)
	default:
		return false
	}
}

// pipeStages returns a stage for the input of each pipe under root that would give other rows, or run users' code
// again, if pipeInput.none read it a second time.
func pipeStages(root plan.Node, staged map[*plan.Shared]Source) (stages []*plan.Shared) {
	eachNode(root, func(node plan.Node) {
		if isPipe, distributed := describePipe(node); isPipe && !distributed {
			input := plan.Inputs(node)[0]
			if _, done := stageOf(input, staged); !done && !hasRows(input) && isVolatile(input, staged) && selfContained(input) {
				stages = append(stages, &plan.Shared{Body: input})
			}
		}
	})
	slices.Reverse(stages) // the innermost first
	return stages
}

func describePipe(node plan.Node) (isPipe, distributed bool) {
	switch n := node.(type) {
	case *plan.Transform:
		return true, n.Distributed
	case *plan.Generate:
		return isUserGenerate(n), n.Distributed
	default:
		return false, false
	}
}

func stageOf(node plan.Node, staged map[*plan.Shared]Source) (Source, bool) {
	for shared, source := range staged {
		if shared.Body == node {
			return source, true
		}
	}
	return Source{}, false
}

// isVolatile reports whether computing root calls a volatile function, as all users' code is.
func isVolatile(root plan.Node, staged map[*plan.Shared]Source) (volatile bool) {
	visit := func(node plan.Node) {
		isPipe, _ := describePipe(node)
		volatile = volatile || isPipe || slices.ContainsFunc(aggregateCalls(node), func(c *plan.AggregateCall) bool { return c.Call.Bound.Function.Volatile })
		plan.EachExpr(node, func(e plan.Expr) { volatile = volatile || hasVolatileCall(e) })
	}
	order, _ := references(root, staged)
	for _, shared := range order {
		eachNode(shared.Body, visit)
	}
	eachNode(root, visit)
	return volatile
}

// pipeLines selects items from the input. Spark starts no program for no rows, so a line of marks, which the
// program skips, makes sure of one.
func (g *generator) pipeLines(items []string, in pipeInput) string {
	rows, marks := "SELECT "+join(items)+" FROM ", "SELECT "+join(slices.Repeat([]string{"'!'"}, len(items)))
	switch {
	case in.distributed:
		rows += "(SELECT /*+ COALESCE(1) */ * FROM " + in.from + ")"
		if in.order != nil { // COALESCE takes the parts that are near the task first
			rows += " SORT BY " + g.inlineScope().orderBy(in.order)
		}
		return "(SELECT /*+ COALESCE(1) */ * FROM ((" + rows + ") UNION ALL " + marks + "))"
	case in.none != "":
		return "(" + rows + in.from + " UNION ALL " + marks + " WHERE " + in.none + ")"
	default:
		return "(" + rows + in.from + ")"
	}
}
