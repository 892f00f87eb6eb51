package flowspec

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"headwater/internal/access"
	"headwater/sql/diag"
	"headwater/workflow/cycle"
	"headwater/workflow/definition"
)

// writtenWorkflow is workflow.yaml.
type writtenWorkflow struct {
	Name        string         `yaml:"name"`
	Description string         `yaml:"description,omitempty"`
	Project     string         `yaml:"project"`
	TimeZone    string         `yaml:"timezone,omitempty"`
	Schedule    string         `yaml:"schedule,omitempty"`
	Tables      []string       `yaml:"tables,omitempty"`
	Resources   []string       `yaml:"resources,omitempty"`
	Functions   []string       `yaml:"functions,omitempty"`
	Nodes       []*writtenNode `yaml:"nodes"`
}

type writtenNode struct {
	Name            string            `yaml:"name"`
	Description     string            `yaml:"description,omitempty"`
	File            string            `yaml:"file,omitempty"`
	Owner           string            `yaml:"owner,omitempty"`
	Schedule        string            `yaml:"schedule,omitempty"`
	ValidFrom       string            `yaml:"valid_from,omitempty"`
	ValidTo         string            `yaml:"valid_to,omitempty"`
	Mode            definition.Mode   `yaml:"mode,omitempty"`
	Priority        int               `yaml:"priority,omitempty"`
	Rerun           definition.Rerun  `yaml:"rerun,omitempty"`
	Retries         int               `yaml:"retries,omitempty"`
	RetryInterval   string            `yaml:"retry_interval,omitempty"`
	Timeout         string            `yaml:"timeout,omitempty"`
	Parameters      map[string]string `yaml:"parameters,omitempty"`
	InputParameters map[string]string `yaml:"input_parameters,omitempty"`
	Arguments       []string          `yaml:"arguments,omitempty"`
	Inputs          []string          `yaml:"inputs,omitempty"`
	Outputs         []string          `yaml:"outputs,omitempty"`
	PreviousCycle   struct {
		Self     bool     `yaml:"self,omitempty"`
		Children bool     `yaml:"children,omitempty"`
		Inputs   []string `yaml:"inputs,omitempty"`
	} `yaml:"previous_cycle,omitempty"`
}

var plainWord = regexp.MustCompile(`^[\pL_][\pL\pN_./-]*$`)

// quoteUnlessPlain is needed since the library leaves some text bare that YAML reads as something else, such as "? a".
func quoteUnlessPlain(text string) ([]byte, error) {
	if plainWord.MatchString(text) {
		return yaml.Marshal(text)
	}
	return []byte(strconv.Quote(text)), nil
}

func onOneLine(values map[string]string) ([]byte, error) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key, err := quoteUnlessPlain(name)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, strings.TrimSpace(string(key))+": "+strconv.Quote(values[name]))
	}
	return []byte("{" + strings.Join(pairs, ", ") + "}"), nil
}

func distinct(names []string) []string {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return name == "" }))
}

func (c *conversion) write() (workflows []Workflow, err error) {
	for _, f := range c.flows {
		w := &f.written
		w.Project, w.Schedule = c.options.Project, f.nodes[0].written.Schedule
		for _, n := range f.nodes {
			written := &n.written
			if written.Schedule == w.Schedule {
				written.Schedule = ""
			}
			if last, err := cycle.ParseDay(written.ValidTo); err == nil && last < cycle.DayOf(time.Now()) {
				c.noteOnce(f, "the validity period of some nodes is over, so they will not be scheduled; see valid_to")
			}
			written.Inputs, written.Outputs = distinct(written.Inputs), distinct(written.Outputs)
			written.PreviousCycle.Inputs = distinct(written.PreviousCycle.Inputs)
			w.Nodes = append(w.Nodes, written)
		}
		if f.files[definition.FileName], err = yaml.MarshalWithOptions(w, yaml.IndentSequence(true), yaml.CustomMarshaler(quoteUnlessPlain), yaml.CustomMarshaler(onOneLine)); err != nil {
			return nil, err
		}
		workflows = append(workflows, Workflow{w.Name, len(w.Nodes), f.files})
	}
	c.check(workflows)
	return workflows, nil
}

// check notes what would stop a deployment of the converted workflows.
func (c *conversion) check(workflows []Workflow) {
	note := func(workflow string, problems definition.Problems) {
		for _, p := range problems {
			if p.File = path.Join(workflow, p.File); p.Severity == diag.Error {
				c.notef(workflow, "to mend before it deploys: %v", p)
			}
		}
	}
	var whole []*definition.Workflow
	for _, converted := range workflows {
		w, _, problems := definition.Load(converted.Files.ReadFile)
		if problems.Err() == nil {
			whole, problems = append(whole, w), w.Analyze(nil)
		}
		note(converted.Name, problems)
	}
	graph := definition.Link(whole...)
	for _, w := range whole {
		note(w.Name, graph.Check(w.Name, definition.Link(), access.Sight{}))
	}
}
