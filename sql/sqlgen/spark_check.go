package sqlgen

import (
	"headwater/sql/builtin"
	"headwater/sql/plan"
)

// CheckSpark returns the error with which Spark would refuse root or a subplan that it reads. The plan need not be
// fit to run: a call that is not bound is passed over, and its arguments are not.
func CheckSpark(root plan.Node, session builtin.Session) error {
	g := &generator{Query: Query{Session: session}, spark: &sparkDialect{}}
	order, _ := references(root, nil)
	for _, shared := range order {
		eachNode(shared.Body, g.checkNode)
	}
	eachNode(root, g.checkNode)
	return g.err
}

func (g *generator) checkNode(node plan.Node) {
	switch n := node.(type) {
	case *plan.Limit:
		g.sparkLimitClause(n)
	case *plan.Transform:
		g.checkRowFormats(n)
	case *plan.Generate:
		g.checkCall(n.Call, builtin.Clauses{})
	case *plan.Aggregate:
		for _, call := range n.Calls {
			g.checkCall(call.Call, builtin.Clauses{Distinct: call.Distinct})
		}
	case *plan.Window:
		for _, call := range n.Calls {
			g.checkCall(call.Call, builtin.Clauses{Distinct: call.Distinct, Over: "()"})
			g.checkFrame(call)
		}
	}
	plan.EachExpr(node, func(e plan.Expr) {
		plan.Inspect(e, func(e plan.Expr) bool {
			if call, ok := e.(*plan.Call); ok {
				g.checkCall(call, builtin.Clauses{})
			}
			return true
		})
	})
}

func (g *generator) checkCall(call *plan.Call, clauses builtin.Clauses) {
	if call.Bound != nil {
		g.fail(call.Bound.CheckSpark(&g.Session, clauses))
	}
}
