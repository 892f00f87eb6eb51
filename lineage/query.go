package lineage

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"headwater/internal/access"
	"headwater/sql/diag"
	"headwater/tasks_history"
)

// Direction is which way a walk goes. Like View, its values are GraphQL's.
type Direction string

// The directions.
const (
	// Upstream is toward sources.
	Upstream Direction = "UPSTREAM"
	// Downstream is toward consumers.
	Downstream Direction = "DOWNSTREAM"
	// Both is the two walks together, so it holds no siblings.
	Both Direction = "BOTH"
)

// View is which of a table's writes count. It is judged as of the window's end.
type View string

// The views.
const (
	// All has every edge that a successful task made.
	All View = "ALL"
	// Latest has, for each table, the edges of the last successful task that wrote it from some input.
	Latest View = "LATEST"
	// Live has the writes whose data is still there.
	Live View = "LIVE"
)

// Bounds on the tables, or columns, of one walk.
const (
	DefaultLimit = 1000
	MaxLimit     = 1_000_000
)

// ErrInvalidQuery says that the arguments of a walk make no sense.
var ErrInvalidQuery = errors.New("invalid lineage query")

var allTime = tasks_history.Between(time.Time{}, time.Time{})

// Query describes a walk. Its zero fields mean Both, no bound on depth or time, All and DefaultLimit.
type Query struct {
	// Table is project.table, a table of the default project, a URI, or a folded name such as p.log_*.
	Table     string
	Direction Direction
	// Depth is the most hops.
	Depth *int
	View  View
	// Only tasks that ended in [From, To) count.
	From, To time.Time
	// Limit is the most nodes. The nearest are kept.
	Limit int
	// Fold turns temporary tables into direct edges, and tables that differ in a date into one node.
	Fold bool
	// HideContradicted leaves out what a task's own SQL rules out. It implies MarkContradicted.
	HideContradicted bool
	// MarkContradicted sets Edge.Contradicted, analysing statements on the way if they are still pending.
	MarkContradicted bool
	// CountNeighbours sets the Upstream, Downstream and More of each Node, at the cost of one more hop.
	CountNeighbours bool
	// Sight leaves out the tasks of the projects that it does not see. A warning counts those that the walk met.
	Sight access.Sight
}

// Checked returns q with its defaults filled in and its table in full, or an ErrInvalidQuery.
func (q Query) Checked() (Query, error) {
	q.Table = tasks_history.TableName("", q.Table)
	q.Direction, q.View, q.Limit = cmp.Or(q.Direction, Both), cmp.Or(q.View, All), cmp.Or(q.Limit, DefaultLimit)
	q.MarkContradicted = q.MarkContradicted || q.HideContradicted
	var fault string
	switch {
	case q.Direction != Upstream && q.Direction != Downstream && q.Direction != Both:
		fault = fmt.Sprintf("direction is %q, and must be UPSTREAM, DOWNSTREAM or BOTH", q.Direction)
	case q.View != All && q.View != Latest && q.View != Live:
		fault = fmt.Sprintf("view is %q, and must be ALL, LATEST or LIVE", q.View)
	case q.Depth != nil && *q.Depth < 0:
		fault = fmt.Sprintf("depth is %d, and cannot be negative", *q.Depth)
	case q.Limit < 1 || q.Limit > MaxLimit:
		fault = fmt.Sprintf("limit is %d, and must be from 1 to %d", q.Limit, MaxLimit)
	case !q.From.IsZero() && !q.To.IsZero() && q.To.Before(q.From):
		fault = "the window ends before it starts"
	default:
		return q, nil
	}
	return q, fmt.Errorf("%w: %s", ErrInvalidQuery, fault)
}

// A side is one of the two directions that a single step can take.
type side int

const (
	up side = iota
	down
)

func (q Query) sides() []side {
	switch q.Direction {
	case Upstream:
		return []side{up}
	case Downstream:
		return []side{down}
	default:
		return []side{up, down}
	}
}

func (q Query) reaches(hops int) bool { return q.Depth == nil || hops <= *q.Depth }

// Graph is the answer to a Query.
type Graph struct {
	// Nodes starts with the table that was asked for, and goes on nearest first.
	Nodes []Node
	Edges []Edge
	// Truncated says that the Limit left tables out.
	Truncated   bool
	Diagnostics []*diag.Diagnostic
}

// Node is a table, or several that are folded into one.
type Node struct {
	Name string
	// Hops is the distance from the table that was asked for.
	Hops int
	// Dropped says that the table had been dropped or renamed by the window's end.
	Dropped bool
	// Folded names the tables that the node stands for, if it stands for several.
	Folded []string
	// Upstream and Downstream count all the node's neighbours, in the graph or not, itself apart.
	Upstream, Downstream int
	// More says that the depth or the limit kept the walk from going on from here.
	More bool
}

// Edge points from an input to an output. Its count and its task cover the view and the window.
type Edge struct {
	Source, Target string
	TaskCount      int
	// Last is the last of the tasks. For a folded edge, those are the tasks that wrote Target.
	Last tasks_history.Ref
	// Contradicted says that the SQL of every one of the tasks rules the edge out.
	Contradicted bool
	// Via names the temporary tables that were folded into the edge, sorted.
	Via []string
}

// Temporary reports whether the table is named as a temporary one.
func (x *Index) Temporary(table string) bool { return x.rules.Temporary(table) }
