package sqljob

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"headwater/catalog"
	"headwater/engine/resource"
	"headwater/engine/udf"
	"headwater/engine/warehouse"
	"headwater/sql/builtin"
	"headwater/sql/plan"
	"headwater/sql/syntax"
	"headwater/sql/types"
)

// maxTableResourceBytes bounds the files of a table that a function reads whole.
const maxTableResourceBytes = 512 << 20

// userCode runs the Java, Python and commands of one statement, and notes what it uses.
type userCode struct {
	*udf.Statement
	ctx         context.Context
	runner      *Runner
	ws          *warehouse.Workspace
	environment *builtin.Session
	scratchDir  func() (string, error)

	use catalog.CodeUse
	// tables are those that were read as resources.
	tables []string
}

// newUserCode starts no process until one is needed. job needs only its ID, Project, Log and Warn.
func (r *Runner) newUserCode(ctx context.Context, ws *warehouse.Workspace, environment *builtin.Session, job udf.Job, scratchDir func() (string, error)) *userCode {
	c := &userCode{ctx: ctx, runner: r, ws: ws, environment: environment, scratchDir: scratchDir}
	job.Zone, job.Settings, job.Resources = environment.Zone, environment.Flags, c.resources
	c.Statement = r.workers.Begin(ctx, job)
	return c
}

// beginUserCode gives a step its code, which the caller must Release.
func (u *unit) beginUserCode(ctx context.Context, s *step) error {
	environment, err := u.environment(s.settings, u.now)
	if err != nil {
		return err
	}
	job := udf.Job{ID: u.run.Job().ID, Project: s.project, Log: func(line string) { u.run.Logf("%s", line) }, Warn: u.warn}
	s.code = u.newUserCode(ctx, u.ws, environment, job, u.run.ScratchDir)
	return nil
}

// attach lets the workspace's engine call the code.
func (c *userCode) attach() error {
	engine, err := c.ws.Engine(c.ctx)
	if err == nil {
		engine.Attach(c)
	}
	return err
}

func (c *userCode) noteFunction(name string) {
	if !slices.Contains(c.use.Functions, name) {
		c.use.Functions = append(c.use.Functions, name)
	}
}

// External implements plan.Contents.
func (c *contents) External(name plan.Name) (*builtin.Function, error) {
	if c.code == nil {
		return nil, semanticError("function %s is in Java or Python, and cannot be used in this kind of statement", name)
	}
	f, err := catalog.GetFunction(c, name.String())
	if err != nil {
		return nil, err
	}
	return c.code.Describe(f)
}

func (c *userCode) resources(project string, names []string) (files []resource.File, err error) {
	for _, name := range names {
		r, err := resource.Find(c.ctx, c.ws, project, name)
		if err != nil {
			return nil, err
		}
		var file resource.File
		if r.Kind == catalog.TableResource {
			file, err = c.tableFile(r)
		} else {
			file, err = c.runner.resources.File(c.ctx, r)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		version := catalog.ResourceVersion{Project: r.Project, Name: r.Name, Version: r.Version, Digest: file.Digest}
		if !slices.ContainsFunc(c.use.Resources, func(noted *catalog.ResourceVersion) bool { return *noted == version }) {
			c.use.Resources = append(c.use.Resources, &version)
		}
	}
	return files, nil
}

// tableFile writes the rows of a table resource as the statement's snapshot has them.
func (c *userCode) tableFile(r *catalog.Resource) (resource.File, error) {
	t, err := requireLocal(c.ws, r.Table)
	if err != nil {
		return resource.File{}, err
	}
	p, err := c.planTable(t, r.Partition)
	if err != nil {
		return resource.File{}, withoutPlace(err)
	}
	in, err := selectInputs(c.ctx, c.ws, c.environment, p)
	if err != nil {
		return resource.File{}, withoutPlace(err)
	}
	if in.bytes > maxTableResourceBytes {
		return resource.File{}, semanticError("the table of resource %s has more than %d MiB", r.Name, maxTableResourceBytes>>20).Suggest("join it instead")
	}
	c.tables = append(c.tables, t.Name)
	dir, err := c.scratchDir()
	if err != nil {
		return resource.File{}, err
	}
	file, err := os.CreateTemp(dir, "resource-")
	if err != nil {
		return resource.File{}, err
	}
	hash := sha256.New()
	buffered := bufio.NewWriter(io.MultiWriter(file, hash))
	err = cmp.Or(c.writeTable(buffered, in, p.Result), buffered.Flush(), file.Close())
	return resource.File{Name: r.Name, Kind: r.Kind, Path: file.Name(), Digest: fmt.Sprintf("%x", hash.Sum(nil))}, err
}

func (c *userCode) planTable(t *catalog.Table, partition string) (*plan.Plan, error) {
	project, name := catalog.SplitName(t.Name)
	columns := "*"
	if t.Partitioned() {
		columns += " EXCEPT (`" + strings.Join(columnNames(t.PartitionKeys), "`, `") + "`)"
	}
	query := fmt.Sprintf("SELECT %s FROM `%s`", columns, name)
	if partition != "" {
		values, err := t.ParsePartition(partition)
		if err != nil {
			return nil, semanticError("%v", err)
		}
		query += " WHERE " + strings.Join(t.PartitionEqualities(values), " AND ")
	}
	return prepare(plan.NewSession(project, nil), &contents{Reader: c.ws}, syntax.Parse(query).Statements[0])
}

func (c *userCode) writeTable(w io.Writer, in *inputs, rows plan.Node) error {
	var columns []types.Type
	for _, column := range rows.Columns() {
		columns = append(columns, column.Type)
	}
	_, err := io.WriteString(w, udf.TableHeader(columns))
	engine, engineErr := c.ws.Engine(c.ctx)
	if err := errors.Join(err, engineErr); err != nil {
		return err
	}
	return engine.WriteCells(c.ctx, in.query(rows), w)
}

// finishUserCode ends the step's code. The tables that it read as resources become the task's inputs.
func (s *step) finishUserCode() error {
	for _, table := range s.code.tables {
		if !slices.Contains(s.lineage.Inputs, table) {
			s.lineage.Inputs = append(s.lineage.Inputs, table)
		}
	}
	return s.code.Finish()
}
