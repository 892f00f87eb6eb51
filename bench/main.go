// Command bench measures Headwater against a peer or a baseline in the same run. Run it from the
// project's root: `make bench`, or `go run ./bench [-scale 0.1] [NAME...]` after `make build`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"

	"headwater/bench/internal/history"
	"headwater/bench/internal/rig"
)

type benchmark struct {
	name, about string
	run         func(context.Context, *rig.Rig) error
}

var benchmarks = []benchmark{
	{"startup", "start-up time and idle memory", benchStartup},
	{"insert", "a one-row INSERT from submission to result", benchInsert},
	{"history", "importing and walking 1M tasks, against PostgreSQL", history.AgainstPostgres},
	{"history10m", "importing 10M tasks: time a task, memory and restart", history.TenMonths},
	{"scheduler", "a day of 1,000 and of 10,000 nodes, and the time from a parent to its child", benchScheduler},
	{"search", "search at 10,000 and 100,000 tables", benchSearch},
	{"stale", "what one late partition made stale, among 100,000 and 1M", benchStale},
	{"sqlglot", "column lineage against sqlglot[c], and its growth with script size", benchSqlglot},
	{"users", "generating 14.5M users, against hand-tuned DuckDB", benchUsers},
	{"profile", "the user-profile pipeline on 10M log lines, against hand-tuned DuckDB", benchProfile},
	{"json", "get_json_object on 5M documents, against hand-tuned DuckDB", benchJSON},
	{"spark", "the users and the pipeline on a Spark cluster, against hand-written Spark SQL and DuckDB", benchSpark},
	{"telecom", "generating 16M and 160M records within 4 GB", benchTelecom},
	{"sync", "copying 5M rows from MariaDB, against its own client, and memory at 50M", benchSync},
	{"partitions", "a query on one partition of 10, and of 10,000", benchPartitions},
	{"tunnel", "PyODPS moving 5M rows each way in Arrow form: the server's CPU and memory", benchTunnel},
	{"functions", "Java and Python functions over 5M rows, against bare loops", benchFunctions},
	{"soak", "20 minutes of jobs, imports, walks and diagrams from 32 clients", benchSoak},
}

func main() {
	scale := flag.Float64("scale", 1, "the share of each benchmark's full size to run")
	binary := flag.String("binary", "bin/headwater", "the program to measure")
	flag.Usage = usage
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, flag.Args(), *binary, *scale)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: bench [flags] [NAME...]")
	flag.PrintDefaults()
	for _, b := range benchmarks {
		fmt.Fprintf(os.Stderr, "%-14s %s\n", b.name, b.about)
	}
}

func run(ctx context.Context, names []string, binary string, scale float64) (failures error) {
	for _, name := range names {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			return fmt.Errorf("there is no benchmark %q; -help lists them", name)
		}
	}
	for _, b := range benchmarks {
		if ctx.Err() != nil || len(names) > 0 && !slices.Contains(names, b.name) {
			continue
		}
		fmt.Printf("\n== %s: %s\n", b.name, b.about)
		r, err := rig.New(binary, scale)
		if err != nil {
			return err
		}
		if err := errors.Join(b.run(ctx, r), r.Close()); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", b.name, err))
		}
	}
	return failures
}
