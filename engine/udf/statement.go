package udf

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"headwater/catalog"
	"headwater/engine/resource"
	"headwater/engine/script"
	"headwater/internal/access"
	"headwater/internal/cells"
	"headwater/sql/builtin"
	"headwater/sql/diag"
	"headwater/sql/sqlgen"
	"headwater/sql/types"
)

const (
	settingTimeout   = "odps.function.timeout"
	settingPython    = "odps.sql.python.version"
	settingResources = "odps.sql.session.resources"

	codePythonVersion diag.Code = "HW-PYTHON-VERSION"
)

// Job is what users' code knows of the job that runs it, and how it reaches that job.
type Job struct {
	ID, Project string
	Zone        *time.Location
	Settings    map[string]string
	// Resources returns the contents of resources that code in a project names.
	Resources func(project string, names []string) ([]resource.File, error)
	Log       func(line string)
	Warn      func(...*diag.Diagnostic)
}

// Statement is the users' code of one SQL statement. It is a duckdb.UserCode.
type Statement struct {
	pool *Pool
	ctx  context.Context
	stop context.CancelCauseFunc
	job  Job

	mu    sync.Mutex
	calls []*call
	// free has the statement's workers that no thread is using.
	free []*worker
}

// function is a class and the bundle that holds it.
type function struct {
	name, class string
	bundle      bundle
}

// call is one place where a statement calls a function. Each worker has its own object for it.
type call struct {
	*function
	number int
	bound  *builtin.Call
}

// Begin returns a Statement, which the caller must Release.
func (p *Pool) Begin(ctx context.Context, job Job) *Statement {
	s := &Statement{pool: p, job: job}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	return s
}

// checkRight stands before each way in which users' code starts: a worker, a command, and the jar for Spark.
func (s *Statement) checkRight() error {
	if err := access.Check(s.ctx, access.RunCode, s.job.Project); err != nil {
		return diag.Errorf(diag.NoPermission, diag.Pos{}, "%v", err)
	}
	return nil
}

func (s *Statement) setting(key string) string { return strings.Trim(s.job.Settings[key], `'"`) }

func (s *Statement) timeout() time.Duration {
	if seconds, err := strconv.ParseUint(s.setting(settingTimeout), 10, 31); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return cmp.Or(s.pool.config.Timeout, DefaultTimeout)
}

// Describe asks a class, in a worker, what kind of function it is and what it takes.
func (s *Statement) Describe(defined *catalog.Function) (*builtin.Function, error) {
	if err := s.checkRight(); err != nil {
		return nil, err
	}
	name, class := defined.Name, defined.Class
	files, err := s.job.Resources(defined.Project(), defined.Resources)
	if err != nil {
		return nil, err
	}
	f := &function{name: name, class: class, bundle: newBundle(Language(strings.ToLower(string(defined.Language))), files)}
	declared := strings.ToLower(s.setting(settingPython))
	if f.bundle.language == Python && declared != "" && !strings.HasPrefix(declared, "cp3") {
		return nil, diag.Errorf(codePythonVersion, diag.Pos{}, "%s is %s, and only Python 3 runs here", settingPython, declared).
			Suggest("port function " + name + " to Python 3, and set it to cp37 or cp311")
	}
	var answer []string
	if err := s.withWorker(f.bundle, func(w *worker) error {
		body, err := w.ask(s.ctx, request{kind: requestDescribe, function: name, body: []byte(cells.Join(class)), timeout: s.timeout()})
		answer = cells.Split(body)
		return err
	}); err != nil {
		return nil, err
	}
	if f.bundle.language == Python && declared == "" {
		s.job.Warn(diag.Warningf(codePythonVersion, diag.Pos{}, "function %s runs on Python %s here, but MaxCompute would run it on Python 2.7", name, answer[1]).
			Suggest("declare Python 3 with SET " + settingPython + "=cp37"))
	}
	external := &builtin.External{Name: name, Kind: kinds[answer[0]], Number: func(bound *builtin.Call) int { return s.number(f, bound) }}
	for _, signature := range answer[2:] {
		overload, err := parseOverload(external.Kind, signature)
		if err != nil {
			return nil, diag.Errorf(diag.Semantic, diag.Pos{}, "the signature %q of function %s cannot be read: %v", signature, name, err)
		}
		external.Overloads = append(external.Overloads, overload)
	}
	return external.Function(), nil
}

func (s *Statement) number(f *function, bound *builtin.Call) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, &call{function: f, number: len(s.calls), bound: bound})
	return len(s.calls) - 1
}

func (s *Statement) call(number int) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[number]
}

// withWorker lends work a worker. The first failure stops the statement's other workers, and is the
// error of them all.
func (s *Statement) withWorker(b bundle, work func(*worker) error) (err error) {
	if err := cmp.Or(context.Cause(s.ctx), s.checkRight()); err != nil {
		return err
	}
	var w *worker
	s.mu.Lock()
	if i := slices.IndexFunc(s.free, func(w *worker) bool { return w.key == b.key }); i >= 0 {
		w = s.free[i]
		s.free = slices.Delete(s.free, i, i+1)
	}
	s.mu.Unlock()
	if w == nil {
		if w, err = s.pool.take(s.ctx, b, s.job.Log); err != nil {
			return err
		}
	}
	if err := work(w); err != nil {
		s.stop(err)
		w.discard()
		return context.Cause(s.ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, w)
	return nil
}

func (s *Statement) request(kind byte, c *call) request {
	return request{kind: kind, function: c.name, call: c.number, timeout: s.timeout()}
}

// opening is the body of requestOpen.
func (s *Statement) opening(c *call) []byte {
	results := []types.Type{c.bound.Result}
	if c.bound.Function.Kind == builtin.Table {
		results = nil
		for _, column := range c.bound.Columns {
			results = append(results, column.Type)
		}
	}
	var settings []string
	for key := range s.job.Settings {
		settings = append(settings, key, s.setting(key))
	}
	return []byte(cells.Join(c.class, strconv.Itoa(c.bound.Overload()), describeTypes(c.bound.Params), describeTypes(results),
		s.job.Zone.String(), s.job.Project, s.job.ID, cells.Join(settings...)))
}

func (s *Statement) open(w *worker, c *call, each func([]byte) error) error {
	if slices.Contains(w.open, c) {
		return nil
	}
	w.open = append(w.open, c)
	r := s.request(requestOpen, c)
	r.body, r.each = s.opening(c), each
	_, err := w.ask(s.ctx, r)
	return err
}

func (s *Statement) close(w *worker, c *call, each func([]byte) error) error {
	w.open = slices.DeleteFunc(w.open, func(open *call) bool { return open == c })
	r := s.request(requestClose, c)
	r.each = each
	_, err := w.ask(s.ctx, r)
	return err
}

// Call implements duckdb.UserCode.
func (s *Statement) Call(number, rows int, args []byte, use func(results []byte) error) error {
	c := s.call(number)
	return s.withWorker(c.bundle, func(w *worker) error {
		if err := s.open(w, c, nil); err != nil {
			return err
		}
		r := s.request(requestRun, c)
		r.rows, r.body = rows, args
		results, err := w.ask(s.ctx, r)
		if err != nil {
			return err
		}
		return use(results)
	})
}

// Pipe implements duckdb.UserCode.
func (s *Statement) Pipe(pipe sqlgen.Pipe, next func() ([][]byte, error), emit func(source int64, row []byte) error) error {
	if pipe.Transform != nil {
		return s.transform(pipe.Transform, next, s.bounded(transformName, emit))
	}
	c := s.call(pipe.Call.Function.External.Number(pipe.Call))
	emit = s.bounded("function "+c.name, emit)
	return s.withWorker(c.bundle, func(w *worker) error {
		if c.bound.Function.Kind == builtin.Table {
			return s.generate(w, c, next, emit)
		}
		groups := &grouper{statement: s, worker: w, call: c, emit: emit}
		if pipe.OneGroup {
			groups.group = 1
		}
		if err := s.open(w, c, nil); err != nil {
			return err
		}
		if err := eachBatch(next, groups.add); err != nil {
			return err
		}
		return groups.finish()
	})
}

func eachBatch(next func() ([][]byte, error), use func(rows [][]byte) error) error {
	for {
		rows, err := next()
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := use(rows); err != nil {
			return err
		}
	}
}

// generate runs a table function from its setup to its close.
func (s *Statement) generate(w *worker, c *call, next func() ([][]byte, error), emit func(int64, []byte) error) error {
	each := func(rows []byte) error {
		for len(rows) > 0 {
			var row []byte
			row, _, rows = cells.Cut(rows)
			number, _, values := cells.Cut(row)
			source, err := strconv.ParseInt(string(number), 10, 64)
			if err := cmp.Or(err, emit(source, values)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := s.open(w, c, each); err != nil {
		return err
	}
	if err := eachBatch(next, func(rows [][]byte) error {
		r := s.request(requestRun, c)
		r.rows, r.body, r.each = len(rows), slices.Concat(rows...), each
		_, err := w.ask(s.ctx, r)
		return err
	}); err != nil {
		return err
	}
	return s.close(w, c, each)
}

// bounded returns emit with a limit on all that it is given.
func (s *Statement) bounded(name string, emit func(int64, []byte) error) func(int64, []byte) error {
	const rowCost = 16
	limit, given := cmp.Or(s.pool.config.PipeBytes, DefaultPipeBytes), int64(0)
	return func(source int64, row []byte) error {
		if given += int64(len(row)) + rowCost; given > limit {
			return diag.Errorf(script.CodeFlooded, diag.Pos{}, "%s was stopped for flooding its output: it gave more than %s of rows", name, humanize.IBytes(uint64(limit))).
				Suggest("look for an endless loop, or raise the server's --code-rows")
		}
		return emit(source, row)
	}
}

// Finish closes the functions' objects, once the engine is done with them. Their failure is the statement's.
func (s *Statement) Finish() error {
	for _, w := range s.free {
		for len(w.open) > 0 {
			if err := s.close(w, w.open[0], nil); err != nil {
				s.stop(err)
				return err
			}
		}
	}
	return nil
}

var errReleased = errors.New("the statement has ended")

// Release keeps the workers for other statements, if they are sound and hold none of this one's objects.
func (s *Statement) Release() {
	for _, w := range s.free {
		if s.ctx.Err() == nil && len(w.open) == 0 && w.flushLog(s.ctx) {
			s.pool.giveBack(w)
		} else {
			w.discard()
		}
	}
	s.free = nil
	s.stop(errReleased)
}
