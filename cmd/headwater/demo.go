package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"headwater/cmd/headwater/internal/api"
	"headwater/examples"
)

const (
	demoExample  = "user-profile"
	demoWorkflow = "workshop"
	demoProject  = "workshop"
	demoTable    = demoProject + ".ads_user_info_1d"
	demoDays     = 3
)

func newDemoCommand() *cobra.Command {
	config := newSettings()
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Deploy and backfill the user-profile workflow, draw its lineage, and serve",
		Long: "Deploys examples/user-profile in the project " + demoProject + ", backfills the last three days, writes its lineage\n" +
			"diagram into the data folder, and then serves. Running it again replaces those days.",
		Args: cobra.NoArgs,
	}
	// A line for each job would bury what the demo has to say.
	config.logs.level, config.flags.Lookup("log-level").DefValue = logLevel(slog.LevelWarn), "warn"
	cmd.Flags().AddFlagSet(config.flags)
	noServe := cmd.Flags().Bool("no-serve", false, "exit once the diagram is written")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := config.startLog(); err != nil {
			return err
		}
		if *noServe {
			c, disconnect, err := connect(cmd, config)
			if err != nil {
				return err
			}
			return errors.Join(c.runDemo(cmd.Context(), dataFolder(cmd)), disconnect())
		}
		running, err := startServer(dataFolder(cmd), config)
		if err != nil {
			return err
		}
		if err = newClient(cmd, running.local.String(), running.token).runDemo(cmd.Context(), dataFolder(cmd)); err == nil {
			err = running.serveUntilDone(cmd.Context(), cmd.OutOrStdout())
		}
		return errors.Join(err, running.close())
	}
	return cmd
}

func (c *client) runDemo(ctx context.Context, dir string) error {
	zone, err := c.zone()
	if err != nil {
		return err
	}
	files, err := fs.Sub(examples.Files, demoExample)
	if err != nil {
		return err
	}
	if err := c.deployFolder(ctx, &workflowFolder{demoExample, files}, "The demo's version", api.EnvironmentProduction); err != nil {
		return err
	}
	start := time.Now().In(zone)
	first, last := start.AddDate(0, 0, -demoDays).Format("20060102"), start.AddDate(0, 0, -1).Format("20060102")
	backfill, err := api.BackfillWorkflow(ctx, c, api.BackfillInput{Workflow: demoWorkflow, From: first, To: last, Immediately: new(true)})
	if err != nil {
		return err
	}
	if err := c.finishRun(ctx, backfill.BackfillWorkflow.Id, true); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Backfilled %d days in %v.\n", demoDays, time.Since(start).Round(10*time.Millisecond))
	if err := c.showDemoReport(ctx, files, last); err != nil {
		return err
	}
	if err := c.showDemoLateDay(ctx, files, start.AddDate(0, 0, -2).Format("20060102")); err != nil {
		return err
	}
	return c.showDemoLineage(ctx, dir)
}

func (c *client) showDemoReport(ctx context.Context, files fs.FS, day string) error {
	text, err := fs.ReadFile(files, "report.sql")
	if err != nil {
		return err
	}
	input := api.JobInput{Project: new(demoProject), Parameters: []api.KeyValueInput{{Key: "bizdate", Value: day}}}
	report, err := c.runScript(ctx, input, script{text: string(text)})
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "\nThe busiest regions on %s:\n", day)
	return c.deliverResult(ctx, report, "")
}

func (c *client) showDemoLineage(ctx context.Context, dir string) error {
	response, err := c.send(ctx, http.MethodGet, "/lineage/"+url.PathEscape(demoTable)+".svg", nil, nil) //nolint:bodyclose // download closes it
	if err != nil {
		return err
	}
	picture := filepath.Join(dir, "user-profile.svg")
	if err := c.download(response, picture); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "\nThe diagram is in %s. Next, try:\n"+
		"  headwater lineage show %s --column region\n  headwater workflow instance list %s\n  headwater history list\n  headwater sql --project %s\n\n",
		picture, demoTable, demoWorkflow, demoProject)
	return err
}
