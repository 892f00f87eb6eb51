// Command headwater runs MaxCompute jobs, keeps their catalog and serves their lineage.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // The default zone must load on machines without a zone database.
)

func main() {
	paceCollector()
	slog.SetLogLoggerLevel(slog.LevelWarn) // until a server starts its own log
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "headwater:", printableLines(err.Error()))
		os.Exit(1)
	}
}
