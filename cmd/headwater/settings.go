package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"headwater/engine"
	"headwater/engine/duckdb"
	"headwater/engine/sandbox"
	"headwater/engine/tunnel"
	"headwater/engine/udf"
	"headwater/ingest/openlineage"
	"headwater/lineage"
	"headwater/lineage/fold"
	"headwater/server"
)

// settings are the service's. Each is a flag of `serve`, and an environment variable that also
// applies when a command opens the data folder itself.
type settings struct {
	flags           *pflag.FlagSet
	environmentRead bool

	listen      string
	tls         tlsSettings
	logs        logSettings
	sandbox     sandbox.Config
	auditDays   uint16
	publicURL   string
	lineage     lineage.Config
	historyDays uint16
	timeZone    string
	engine      engine.Config
	duckdb      duckdb.Options
	storage     storageSettings
	code        udf.Config

	tunnelLifetime, shutdownTimeout time.Duration

	maxUpload byteSize
	// inspecting opens the folder only to read it: no data expires, and no old record is removed.
	inspecting bool

	openLineageURL, openLineageNamespace string
}

func newSettings() *settings {
	f := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	s := &settings{flags: f}
	f.StringVar(&s.listen, "listen", "127.0.0.1:8470", "the `address` to serve on")
	f.StringVar(&s.publicURL, "public-url", "", "the `URL` at which users reach the server, for links, when a proxy stands before it")
	s.tls.addFlags(f)
	s.logs.addFlags(f)
	f.DurationVar(&s.shutdownTimeout, "shutdown-timeout", defaultShutdownTimeout, "how long running jobs may take to finish when the server is told to stop")
	s.maxUpload = server.DefaultMaxUpload
	f.Var(&s.maxUpload, "max-upload", "the largest file of rows or history that one request may send, a `size`; 0 is no limit")
	f.StringVar(&s.timeZone, "time-zone", "Asia/Shanghai", "the `zone` in which times without one are read")
	f.IntVar(&s.engine.Concurrency, "jobs", engine.DefaultConcurrency, "how many jobs run at once")
	f.DurationVar(&s.engine.Timeout, "job-timeout", engine.DefaultTimeout, "how long a job may run, unless it states its own timeout")
	s.duckdb.MemoryLimit = duckdb.DefaultMemoryLimit
	f.Var((*byteSize)(&s.duckdb.MemoryLimit), "job-memory", "the memory of each job; work beyond this `size` spills to disk")
	f.Var((*byteSize)(&s.duckdb.TempLimit), "job-temp-disk", "the most that each job may spill, a `size` such as 50GB; 0 is 90% of the free space")
	f.IntVar(&s.duckdb.Threads, "job-threads", 0, "the threads of each job; 0 is one for each core")
	f.DurationVar(&s.engine.ResultRetention, "result-retention", engine.DefaultResultRetention, "how long the rows of a query are kept")
	f.DurationVar(&s.tunnelLifetime, "tunnel-lifetime", tunnel.DefaultLifetime, "how long an upload or download of the tunnel lasts from its start")
	f.StringVar(&s.openLineageURL, "openlineage-url", "", "the `URL` of an OpenLineage consumer, to which tasks that run here are sent")
	f.StringVar(&s.openLineageNamespace, "openlineage-namespace", openlineage.DefaultNamespace, "the OpenLineage `namespace` of the warehouse's tables")
	f.Uint16Var(&s.historyDays, "history-days", 0, "remove tasks, jobs and instances older than this many `days`, unless their data is still there; 0 keeps all")
	f.Uint16Var(&s.auditDays, "audit-days", 0, "remove entries of the audit log older than this many `days`; 0 keeps all")
	f.StringVar(&s.lineage.Temporary, "temporary-tables", fold.DefaultTemporary, "the regular `expression` that finds temporary tables by name, for folding")
	f.StringVar(&s.lineage.Dated, "dated-tables", fold.DefaultDated, "the regular `expression` that finds the date in a table's name, for folding")
	s.addCodeFlags(f)
	s.addSandboxFlags(f)
	f.StringVar(&s.code.Runtimes.SparkPython, "spark-python", "", "a Python 3 `interpreter` that has pyodps on Spark's executors, if they lack the server's own")
	s.storage.addFlags(f)
	f.VisitAll(func(flag *pflag.Flag) { flag.Usage += " (" + environmentName(flag.Name) + ")" })
	return s
}

func environmentName(flag string) string {
	return "HEADWATER_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readEnvironment fills in the settings that no flag has set.
func (s *settings) readEnvironment() (err error) {
	if s.environmentRead { // a list would get its items twice
		return nil
	}
	s.environmentRead = true
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if value := os.Getenv(environmentName(flag.Name)); value != "" && !flag.Changed {
			if setErr := flag.Value.Set(value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", environmentName(flag.Name), setErr))
			}
		}
	})
	return err
}
