package definition

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/access"
	"headwater/internal/suggest"
)

// Vertex is a node with its neighbours, which may be in other workflows.
type Vertex struct {
	*Node
	Workflow          *Workflow
	Parents, Children []*Vertex
	// Previous are those whose cycle before must have succeeded. The vertex itself may be among them.
	Previous []*Vertex
	// Sources has the parent behind each of InputParameters, unless there is none.
	Sources map[string]*Vertex
}

// FullName is workflow/node.
func (v *Vertex) FullName() string { return v.Workflow.Name + "/" + v.Name }

// OwnOutputs are the output names that a node has without writing anything.
func (v *Vertex) OwnOutputs() []string {
	names := []string{v.Workflow.Project + "." + strings.ToLower(v.Name) + "_out"}
	if v.ID != 0 {
		names = append(names, v.Workflow.Project+"."+strconv.Itoa(v.ID)+"_out")
	}
	return names
}

// SelfDependent reports whether the node's instances run one after another.
func (v *Vertex) SelfDependent() bool { return slices.Contains(v.Previous, v) }

// Graph is the nodes of some workflows, joined by output name. It never changes.
type Graph struct {
	vertices  map[string][]*Vertex
	producers map[string][]*Vertex
}

// Link joins the nodes of workflows.
func Link(workflows ...*Workflow) *Graph {
	g := &Graph{vertices: map[string][]*Vertex{}, producers: map[string][]*Vertex{}}
	var all []*Vertex
	for _, w := range workflows {
		for _, n := range w.Nodes {
			v := &Vertex{Node: n, Workflow: w}
			all, g.vertices[w.Name] = append(all, v), append(g.vertices[w.Name], v)
			for _, name := range without(append(v.OwnOutputs(), n.Outputs...), nil) {
				g.producers[name] = append(g.producers[name], v)
			}
		}
	}
	for _, v := range all {
		v.Parents = slices.DeleteFunc(g.resolveAll(v, v.Inputs), func(parent *Vertex) bool { return parent == v })
		for _, parent := range v.Parents {
			parent.Children = append(parent.Children, v)
		}
		v.Sources = g.sources(v)
	}
	for _, v := range all {
		v.Previous = g.resolveAll(v, v.AfterPrevious)
		if v.AfterSelf {
			v.Previous = append(v.Previous, v)
		}
		if v.AfterChildren {
			v.Previous = append(v.Previous, v.Children...)
		}
		v.Previous = distinct(v.Previous)
	}
	return g
}

// resolve returns the producers of a name. Workflows may each have a node called start, so the reader's own comes first.
func (g *Graph) resolve(reader *Vertex, name string) []*Vertex {
	producers := g.producers[name]
	if i := slices.IndexFunc(producers, func(v *Vertex) bool { return v.Workflow == reader.Workflow }); i >= 0 {
		return producers[i : i+1]
	}
	return producers
}

func (g *Graph) sources(v *Vertex) map[string]*Vertex {
	sources := map[string]*Vertex{}
	for name, binding := range v.InputParameters {
		for _, producer := range g.resolve(v, binding.Input) {
			if _, has := producer.Parameters[binding.Parameter]; has {
				sources[name] = producer
			}
		}
	}
	return sources
}

func (g *Graph) resolveAll(reader *Vertex, names []string) (producers []*Vertex) {
	for _, name := range names {
		producers = append(producers, g.resolve(reader, name)...)
	}
	return distinct(producers)
}

func distinct(vertices []*Vertex) []*Vertex {
	seen := map[*Vertex]bool{}
	return slices.DeleteFunc(vertices, func(v *Vertex) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

// Producer returns the node that has an output name, or nil.
func (g *Graph) Producer(name string) *Vertex {
	if producers := g.producers[name]; len(producers) > 0 {
		return producers[0]
	}
	return nil
}

// Nodes returns a workflow's nodes, each after its parents.
func (g *Graph) Nodes(workflow string) []*Vertex {
	ordered, _ := g.order(workflow)
	return ordered
}

// order also returns the first cycle that it meets, as a path from a node to that same node.
func (g *Graph) order(workflow string) (ordered, cycle []*Vertex) {
	done, onPath := map[*Vertex]bool{}, map[*Vertex]bool{}
	var path []*Vertex
	var visit func(v *Vertex)
	visit = func(v *Vertex) {
		if onPath[v] && cycle == nil {
			cycle = append(slices.Clone(path[slices.Index(path, v):]), v)
			slices.Reverse(cycle)
		}
		if onPath[v] || done[v] {
			return
		}
		path, onPath[v] = append(path, v), true
		for _, parent := range v.Parents {
			visit(parent)
		}
		path, onPath[v], done[v] = path[:len(path)-1], false, true
		if v.Workflow.Name == workflow {
			ordered = append(ordered, v)
		}
	}
	for _, v := range g.vertices[workflow] {
		visit(v)
	}
	return ordered, cycle
}

// Check reports what is wrong with one workflow's place in the graph. before is the graph without the change.
// It names only the nodes and outputs of workflows in sight.
func (g *Graph) Check(workflow string, before *Graph, sight access.Sight) (problems Problems) {
	const maxHints = 20
	for _, v := range g.vertices[workflow] {
		for _, name := range v.Outputs {
			for _, other := range g.producers[name] {
				if other != v && (other.Workflow != v.Workflow || other.Line <= v.Line && other.Name != v.Name || !slices.Contains(other.Outputs, name)) {
					problems.errorf(FileName, v.Line, "%s and %s both write %s; only one may have it as an output, so put it in the other's exclude_outputs",
						other.NameIn(sight), v.NameIn(sight), name)
					break
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(v.InputParameters)) {
			if binding := v.InputParameters[name]; v.Sources[name] == nil {
				problems.errorf(FileName, v.Line, "%s has no value, since no node with the output %s has a parameter %s", name, binding.Input, binding.Parameter)
			}
		}
		for _, name := range slices.Concat(v.Inputs, v.AfterPrevious) {
			switch producers := g.resolve(v, name); {
			case len(producers) == 0 && !slices.Contains(v.Views, name):
				hint := ""
				if len(problems) < maxHints {
					hint = suggest.DidYouMean(name, g.outputsIn(sight))
				}
				problems.warnf(FileName, v.Line, "%s", withHint("no node produces "+name+", so "+v.Name+" does not wait for it", hint))
			case len(producers) > 1:
				problems.errorf(FileName, v.Line, "%s is an output of both %s and %s; name the one that is meant by its id, as in %s",
					name, producers[0].NameIn(sight), producers[1].NameIn(sight), producers[0].OwnOutputs()[len(producers[0].OwnOutputs())-1])
			}
		}
	}
	for _, v := range g.vertices[workflow] {
		for _, child := range v.Children {
			for _, name := range child.Inputs {
				if producers := g.resolve(child, name); child.Workflow != v.Workflow && len(producers) > 1 && slices.Contains(producers, v) {
					problems.errorf(FileName, v.Line, "%s waits for %s, which would then be an output of both %s and %s; rename the node",
						child.NameIn(sight), name, producers[0].NameIn(sight), producers[1].NameIn(sight))
				}
			}
		}
	}
	for _, old := range before.vertices[workflow] {
		for _, child := range old.Children {
			for _, name := range child.Inputs {
				if child.Workflow.Name != workflow && g.Producer(name) == nil && before.Producer(name) == old {
					problems.warnf(FileName, 0, "%s waits for %s, which no node will produce any more", child.NameIn(sight), name)
				}
			}
		}
	}
	if _, cycle := g.order(workflow); cycle != nil {
		names, line := make([]string, len(cycle)), 0
		for i, v := range cycle {
			if names[i] = v.NameIn(sight); v.Workflow.Name == workflow {
				names[i], line = v.Name, v.Line
			}
		}
		problems.errorf(FileName, line, "these nodes wait for each other in a cycle: %s; if one reads an earlier day's rows, move that input to its exclude_inputs and previous_cycle",
			strings.Join(names, " -> "))
	}
	return problems
}

// Hidden stands for the name of a workflow in a project where the caller has no role.
const Hidden = "(hidden)"

// NameIn is FullName, or for a node out of sight only its id.
func (v *Vertex) NameIn(sight access.Sight) string {
	if sight.Sees(v.Workflow.Project) {
		return v.FullName()
	}
	return Hidden + "/" + strconv.Itoa(v.ID)
}

func (g *Graph) outputsIn(sight access.Sight) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name, producers := range g.producers {
			if sight.Sees(producers[0].Workflow.Project) && !yield(name) {
				return
			}
		}
	}
}
