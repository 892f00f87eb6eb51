package definition

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"

	"headwater/catalog"
	"headwater/engine/job"
	"headwater/workflow/cycle"
	"headwater/workflow/parameter"
)

// Limits of one workflow.
const (
	MaxNodes = 20_000
	MaxBytes = 40 << 20
)

var (
	namePattern    = regexp.MustCompile(`^[\pL\pN_][\pL\pN_-]*$`)
	projectPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,123}$`)

	// sampleRun gives parameters a value while nothing runs.
	sampleRun = parameter.Run{Scheduled: time.Date(2000, time.January, 2, 0, 0, 0, 0, time.UTC), WorkflowID: "1", NodeID: "1", InstanceID: "1"}
)

// Files are the contents of a workflow's folder, by path.
type Files map[string][]byte

// ReadFile returns one of the files, as Load asks for it.
func (f Files) ReadFile(name string) ([]byte, error) {
	content, ok := f[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return content, nil
}

// Digest names a file's content.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

type loader struct {
	document
	readFile func(string) ([]byte, error)
	used     Files
	size     int
	// doubts are kept apart from problems, after one of which the checks that depend on it are left out.
	doubts Problems
}

// Load reads workflow.yaml and the files that it names, and returns those too. The workflow is whole
// only if no problem is an error. Its nodes have only their manual inputs and outputs until Analyze.
func Load(readFile func(name string) ([]byte, error)) (*Workflow, Files, Problems) {
	l := &loader{readFile: readFile, used: Files{}}
	w := &Workflow{Project: catalog.DefaultProject, TemporaryPrefix: "tmp_"}
	if text, ok := l.readText(FileName, 0); ok {
		if root := l.parse(text); root != nil {
			l.workflow(root, w)
		}
	}
	return w, l.used, append(l.problems, l.doubts...)
}

func (l *loader) read(name string, line int) ([]byte, bool) {
	if content, ok := l.used[name]; ok {
		return content, true
	}
	if !fs.ValidPath(name) {
		l.problems.errorf(FileName, line, "%s must be a path inside the workflow's folder", name)
		return nil, false
	}
	content, err := l.readFile(name)
	switch l.size += len(content); {
	case errors.Is(err, fs.ErrNotExist):
		l.problems.errorf(FileName, line, "the folder has no file %s", name)
	case err != nil:
		l.problems.errorf(FileName, line, "%v", err)
	case l.size > MaxBytes:
		l.problems.errorf(FileName, line, "with %s the workflow's files pass the limit of %d MB", name, MaxBytes>>20)
	default:
		l.used[name] = content
		return content, true
	}
	return nil, false
}

func (l *loader) readText(name string, line int) (string, bool) {
	content, ok := l.read(name, line)
	if ok && !utf8.Valid(content) {
		l.problems.errorf(name, 0, "the file is not UTF-8; save it in that encoding")
		return "", false
	}
	return strings.TrimPrefix(string(content), "\uFEFF"), ok
}

func (l *loader) path(n ast.Node) string { return path.Clean(strings.ReplaceAll(l.text(n), `\`, "/")) }

func (l *loader) script(n ast.Node) Script {
	s := Script{File: l.path(n)}
	s.Code, _ = l.readText(s.File, lineOf(n))
	return s
}

func (l *loader) scriptsInto(to *[]Script) func(ast.Node) {
	return func(n ast.Node) {
		for _, item := range l.items(n) {
			*to = append(*to, l.script(item))
		}
	}
}

func (l *loader) workflow(root ast.Node, w *Workflow) {
	defaults := Settings{Mode: Normal, Priority: 1, Rerun: Always, RetryInterval: time.Minute}
	var nodes []ast.Node
	before := len(l.problems)
	l.mapping(root, l.workflowFields(w, &defaults, &nodes))
	switch {
	case len(l.problems) > before && (w.Name == "" || nodes == nil):
	case w.Name == "":
		l.errorf(root, "the workflow needs a name")
	case len(nodes) == 0:
		l.errorf(root, "the workflow needs nodes")
	case len(nodes) > MaxNodes:
		l.errorf(root, "the workflow has %d nodes, and the limit is %d; split it, since dependencies reach across workflows", len(nodes), MaxNodes)
		return
	}
	lines := map[string]int{}
	for _, item := range nodes {
		n := l.node(item, defaults)
		if first, taken := lines[strings.ToLower(n.Name)]; taken && n.Name != "" {
			l.errorf(item, "line %d has a node named %s already", first, n.Name)
		}
		lines[strings.ToLower(n.Name)], w.Nodes = n.Line, append(w.Nodes, n)
	}
}

func (l *loader) workflowFields(w *Workflow, defaults *Settings, nodes *[]ast.Node) fields {
	return l.withSettings(defaults, fields{
		"name":             parsedInto(&l.document, &w.Name, parseName),
		"description":      l.textInto(&w.Description),
		"project":          parsedInto(&l.document, &w.Project, parseProject),
		"timezone":         parsedInto(&l.document, &w.TimeZone, parseZone),
		"temporary_prefix": l.textInto(&w.TemporaryPrefix),
		"webhook":          parsedInto(&l.document, &w.Webhook, parseWebhook),
		"tables":           l.scriptsInto(&w.Tables),
		"functions":        l.scriptsInto(&w.Functions),
		"quality":          l.scriptsInto(&w.Quality),
		"resources": func(n ast.Node) {
			for _, item := range l.items(n) {
				w.Resources = append(w.Resources, l.resource(item))
			}
		},
		"nodes": func(n ast.Node) { *nodes = l.items(n) },
	})
}

func (l *loader) withSettings(s *Settings, own fields) fields {
	d := &l.document
	maps.Copy(own, fields{
		"schedule":       parsedInto(d, &s.Schedule, cycle.Parse),
		"owner":          l.textInto(&s.Owner),
		"mode":           parsedInto(d, &s.Mode, oneOf(Normal, DryRun, Frozen)),
		"engine":         parsedInto(d, &s.Engine, parseEngine),
		"priority":       parsedInto(d, &s.Priority, between(1, 8)),
		"rerun":          parsedInto(d, &s.Rerun, oneOf(Always, AfterFailure, Never)),
		"retries":        parsedInto(d, &s.Retries, between(0, 10)),
		"retry_interval": parsedInto(d, &s.RetryInterval, parseDuration),
		"timeout":        parsedInto(d, &s.Timeout, parseDuration),
		"late_after":     parsedInto(d, &s.LateAfter, parseDuration),
		"valid_from":     parsedInto(d, &s.ValidFrom, cycle.ParseDay),
		"valid_to":       parsedInto(d, &s.ValidTo, cycle.ParseDay),
		"parameters":     func(n ast.Node) { s.Parameters = l.parameters(n, s.Parameters) },
	})
	return own
}

// parameters reads a mapping, or DataWorks' line of name=value pairs, on top of those inherited.
func (l *loader) parameters(n ast.Node, inherited map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, inherited)
	if _, isLine := n.(*ast.StringNode); !isLine {
		l.pairs(n, func(key, value ast.Node) { all[l.text(key)] = l.expression(key, l.text(value)) })
		return all
	}
	for pair := range strings.FieldsSeq(l.text(n)) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			l.errorf(n, "%q is not written as name=value", pair)
		}
		all[name] = l.expression(n, value)
	}
	return all
}

func (l *loader) bindings(n ast.Node) map[string]Binding {
	all := map[string]Binding{}
	l.pairs(n, func(key, value ast.Node) {
		text := l.text(value)
		if dot := strings.LastIndexByte(text, '.'); dot > 0 && dot < len(text)-1 {
			all[l.text(key)] = Binding{Input: text[:dot], Parameter: text[dot+1:]}
		} else {
			l.errorf(key, "%q must name a node and one of its parameters, as in start.bizdate", text)
		}
	})
	return all
}

func (l *loader) expression(at ast.Node, text string) string {
	if _, err := parameter.Evaluate(text, sampleRun); err != nil {
		l.errorf(at, "%v", err)
	} else if doubt := parameter.Doubt(text); doubt != "" {
		l.doubts.warnf(FileName, lineOf(at), "%s", doubt)
	}
	return text
}

func (l *loader) node(item ast.Node, defaults Settings) *Node {
	n := &Node{Line: lineOf(item), Settings: defaults}
	before := len(l.problems)
	l.mapping(item, l.nodeFields(n))
	if n.Name == "" && n.File != "" {
		base := path.Base(n.File)
		var err error
		if n.Name, err = parseName(strings.TrimSuffix(base, path.Ext(base))); err != nil && len(l.problems) == before {
			l.errorf(item, "the node needs a name, since its file's will not do: %v", err)
		}
	}
	switch {
	case len(l.problems) > before:
	case n.Name == "":
		l.errorf(item, "the node needs a name")
	case n.Arguments != nil && n.Kind != job.Shell:
		l.errorf(item, "only a shell node takes arguments; use parameters")
	case n.ValidTo != 0 && n.ValidTo < n.ValidFrom:
		l.errorf(item, "valid_to is before valid_from")
	}
	return n
}

func (l *loader) nodeFields(n *Node) fields {
	return l.withSettings(&n.Settings, fields{
		"name":        parsedInto(&l.document, &n.Name, parseName),
		"description": l.textInto(&n.Description),
		"file": func(v ast.Node) {
			n.language = languages[strings.ToLower(path.Ext(l.path(v)))]
			if n.Kind = n.language.kind; n.Kind == "" {
				l.errorf(v, "a node's file must end in one of %s; leave it out for a zero-load node", extensions())
			} else if n.Script = l.script(v); n.Kind == job.Shell {
				n.Code = strings.ReplaceAll(n.Code, "\r\n", "\n")
			}
		},
		"arguments": func(v ast.Node) {
			for _, item := range l.items(v) {
				n.Arguments = append(n.Arguments, l.expression(item, l.text(item)))
			}
		},
		"input_parameters": func(v ast.Node) { n.InputParameters = l.bindings(v) },
		"inputs":           l.listInto(&n.Inputs),
		"outputs":          l.listInto(&n.Outputs),
		"exclude_inputs":   l.listInto(&n.excludedInputs),
		"exclude_outputs":  l.listInto(&n.excludedOutputs),
		"previous_cycle": func(v ast.Node) {
			l.mapping(v, fields{
				"self":     parsedInto(&l.document, &n.AfterSelf, parseBool),
				"children": parsedInto(&l.document, &n.AfterChildren, parseBool),
				"inputs":   l.listInto(&n.AfterPrevious),
			})
		},
	})
}

func (l *loader) resource(item ast.Node) (r Resource) {
	if _, detailed := l.resolve(item).(*ast.MappingNode); detailed {
		l.mapping(item, fields{
			"file": func(v ast.Node) { r.File = l.path(v) },
			"name": l.textInto(&r.Name),
			"type": parsedInto(&l.document, &r.Kind, oneOf("jar", "py", "archive", "file")),
		})
	} else {
		r.File = l.path(item)
	}
	if r.File == "" {
		l.errorf(item, "the resource needs a file")
		return r
	}
	if r.Name == "" {
		r.Name = path.Base(r.File)
	}
	content, _ := l.read(r.File, lineOf(item))
	r.Digest = Digest(content)
	return r
}

func parseName(text string) (string, error) {
	if !namePattern.MatchString(text) || utf8.RuneCountInString(text) > 128 {
		return "", fmt.Errorf("%q cannot be a name: use up to 128 letters, digits, underscores and hyphens", text)
	}
	return text, nil
}

func parseProject(text string) (string, error) {
	if !projectPattern.MatchString(strings.ToLower(text)) {
		return "", fmt.Errorf("%q cannot name a project: use letters, digits and underscores, starting with a letter", text)
	}
	return strings.ToLower(text), nil
}

func parseEngine(text string) (job.Engine, error) {
	name, err := oneOf("duckdb", "spark")(text)
	return job.Engine(strings.ToUpper(name)), err
}

func parseZone(text string) (string, error) {
	if _, err := time.LoadLocation(text); err != nil || text == "Local" {
		return "", fmt.Errorf("%q is not a time zone; use an IANA name, such as Asia/Shanghai or UTC", text)
	}
	return text, nil
}

func parseWebhook(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("the webhook must be an http:// or https:// address")
	}
	return text, nil
}
