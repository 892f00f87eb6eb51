// Package job defines a job, how it is stored, and what a runner may do while it runs one.
package job

import (
	"strconv"
	"time"

	"headwater/internal/access"
	"headwater/sql/diag"
)

// Kind is the language of a job's code. Like Status and Engine, its values are GraphQL's.
type Kind string

// The kinds.
const (
	SQL    Kind = "SQL"
	Shell  Kind = "SHELL"
	PyODPS Kind = "PYODPS"
	Sync   Kind = "SYNC"
)

// IsCode reports whether a job of the kind is a program, which can do whatever the machine lets it.
func (k Kind) IsCode() bool { return k == Shell || k == PyODPS }

// Engine is what computes a job's rows.
type Engine string

// The engines.
const (
	DuckDB Engine = "DUCKDB"
	Spark  Engine = "SPARK"
)

// EngineField is the name of the Extra field in which a task that computed rows keeps its Engine.
const EngineField = "ext_engine"

// Status is where a job stands.
type Status string

// The statuses. The last three are final.
const (
	Queued    Status = "QUEUED"
	Running   Status = "RUNNING"
	Succeeded Status = "SUCCEEDED"
	Failed    Status = "FAILED"
	Cancelled Status = "CANCELLED"
)

// CodeCancelled is the code of the error that ends a job as Cancelled rather than Failed.
const CodeCancelled diag.Code = "HW-CANCELLED"

// The codes of a job that ran out of time, and of one that the server's stop cut short.
const (
	CodeTimeout     diag.Code = "HW-TIMEOUT"
	CodeInterrupted diag.Code = "HW-INTERRUPTED"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != Queued && s != Running }

// Spec is what was submitted. It never changes.
type Spec struct {
	Kind       Kind              `json:"kind"`
	Code       string            `json:"code"`
	Project    string            `json:"project"`
	Parameters map[string]string `json:"parameters,omitempty"`
	// Engine is empty to leave the choice to the settings, and to the size of each statement's input.
	Engine Engine `json:"engine,omitempty"`
	// Timeout bounds the time from start to end. Zero takes the server's.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Arguments are a shell job's $1, $2 and so on.
	Arguments []string `json:"arguments,omitempty"`
	// Environment is added to that of the job's child process.
	Environment map[string]string `json:"environment,omitempty"`
	// Origin is nil unless a workflow submitted the job.
	Origin *Origin `json:"origin,omitempty"`
	// Client is nil unless the job came through MaxCompute's protocol.
	Client *Client `json:"client,omitempty"`
	// Parent is set by the engine, to the id of the job with whose credential this one was submitted.
	Parent string `json:"-"`
	// Sealed is what a Sealer took out of Code and Parameters, encrypted.
	Sealed []byte `json:"sealed,omitempty"`
}

// Job is one submission's state. Its tasks are those that history holds under its id.
type Job struct {
	// ID sorts in order of submission.
	ID         string           `json:"id"`
	Kind       Kind             `json:"kind"`
	Project    string           `json:"project"`
	Owner      access.Principal `json:"owner"`
	Status     Status           `json:"status"`
	SubmitTime time.Time        `json:"submitTime"`
	// Parent is the id of the job that submitted this one, or empty.
	Parent string `json:"parent,omitempty"`
	// StartTime and EndTime are zero until they are reached.
	StartTime time.Time `json:"startTime,omitzero"`
	EndTime   time.Time `json:"endTime,omitzero"`
	// Diagnostics holds the warnings, and last the error of a job that did not succeed.
	Diagnostics []*diag.Diagnostic `json:"diagnostics,omitempty"`
	// Result is nil unless a query ran.
	Result *Result `json:"result,omitempty"`
}

// Err is why the job failed or was cancelled, or nil.
func (j *Job) Err() *diag.Diagnostic {
	if n := len(j.Diagnostics); n > 0 && j.Diagnostics[n-1].Severity == diag.Error {
		return j.Diagnostics[n-1]
	}
	return nil
}

// Result describes the rows of a job's last query.
type Result struct {
	// File is the name of a Parquet file in the results folder.
	File    string   `json:"file"`
	Columns []Column `json:"columns"`
	Rows    int64    `json:"rows"`
	// Query is false for the text of SHOW, DESC and EXPLAIN.
	Query bool `json:"query,omitempty"`
	// Zone is that of the times in a query's rows.
	Zone string `json:"zone,omitempty"`
	// Sources are the projects that the rows come from. The empty name stands for all that the job's owner could see.
	Sources []string `json:"sources,omitempty"`
}

// UniqueNames returns the columns' names, with a number after each that is repeated.
func (r *Result) UniqueNames() (names []string) {
	taken := map[string]bool{}
	for _, column := range r.Columns {
		name := column.Name
		for n := 2; taken[name]; n++ {
			name = column.Name + strconv.Itoa(n)
		}
		names, taken[name] = append(names, name), true
	}
	return names
}

// Column is one column of a result. Type is written as MaxCompute writes it.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}
