package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"headwater/cmd/headwater/internal/api"
	"headwater/lineage"
)

// newestPartition, as the value of --partition, asks for the table's newest.
const newestPartition = "newest"

var diagramFormats = map[string]api.DiagramFormat{
	"svg": api.DiagramFormatSvg, "png": api.DiagramFormatPng, "dot": api.DiagramFormatDot, "mmd": api.DiagramFormatMermaid,
}

// diagramFormat returns the format that a file's name asks for.
func (c *client) diagramFormat(path string) (api.DiagramFormat, error) {
	format, known := diagramFormats[c.fileType(path)]
	if !known {
		return api.DiagramFormatSvg, fmt.Errorf("the name %s must end in .svg, .png, .dot or .mmd; --format prints JSON and CSV", path)
	}
	return format, nil
}

// saveDiagram writes a picture as the API gives it.
func saveDiagram(path string, format api.DiagramFormat, text string) (err error) {
	file := []byte(text)
	if format == api.DiagramFormatPng {
		if file, err = base64.StdEncoding.DecodeString(text); err != nil {
			return err
		}
	}
	return os.WriteFile(path, file, 0o666)
}

func partitionText(table, partition string) string {
	return strings.TrimSuffix(table+"/"+partition, "/")
}

func (c *client) showPartitionLineage(ctx context.Context, flags walkFlags, table, partition, output string) error {
	for _, name := range []string{"view", "from", "to", "fold", "hide-contradicted", "column", "influences", "link"} {
		if flags.cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s does not go with --partition", name)
		}
	}
	q, err := flags.query(c, lineage.Query{Table: table, Direction: lineage.Upstream})
	if err != nil {
		return err
	}
	if partition == newestPartition {
		partition = ""
	}
	if output != "" && output != "-" {
		format, err := c.diagramFormat(output)
		if err != nil {
			return err
		}
		answer, err := api.DrawPartitions(ctx, c, q.Table, optional(partition), api.Direction(q.Direction), q.Depth, q.Limit, format)
		if err != nil {
			return err
		}
		return saveDiagram(output, format, answer.PartitionLineage.Diagram)
	}
	answer, err := api.WalkPartitions(ctx, c, q.Table, optional(partition), api.Direction(q.Direction), q.Depth, q.Limit)
	if err != nil {
		return err
	}
	g := answer.PartitionLineage
	defer c.noteWarnings(g.Diagnostics)
	if c.format == formatTable {
		return c.printPartitionTrees(g, q.Query)
	}
	var rows [][]string
	for _, e := range g.Edges {
		rows = append(rows, []string{e.Source, e.Target, e.Task.InstId, orEmpty(e.Predicate)})
	}
	return c.print(g, []string{"source", "target", "task", "predicate"}, rows)
}

func (c *client) printPartitionTrees(g api.PartitionGraph, q lineage.Query) error {
	zone, err := c.zone()
	if err != nil {
		return err
	}
	t := newOutline()
	for _, n := range g.Nodes {
		var marks []string
		if n.Unknown {
			marks = append(marks, "partitions unknown")
		} else if n.Version != nil {
			marks = append(marks, "version "+strconv.FormatInt(*n.Version, 10))
		}
		if len(n.Tasks) > 0 {
			marks = append(marks, "written "+clockTime(&n.Tasks[0].EndTime, zone))
		}
		if !n.Current {
			marks = append(marks, "changed since")
		}
		if n.Stale {
			marks = append(marks, "stale")
		}
		if marks != nil {
			t.marks[n.Id] = " (" + strings.Join(marks, ", ") + ")"
		}
	}
	for _, e := range g.Edges {
		notes := []string{"task " + e.Task.InstId}
		if e.Predicate != nil {
			notes = append(notes, "where "+excerpt(*e.Predicate, 60))
		}
		t.add(e.Source, e.Target, notes, nil)
	}
	for _, n := range g.Nodes {
		if n.Hops == 0 {
			if err := t.print(c.out, n.Id, q); err != nil {
				return err
			}
		}
	}
	return nil
}

func newLineageStaleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stale [TABLE]", Short: "List the partitions built from data that has changed since, and why", Args: cobra.MaximumNArgs(1),
	}
	project := cmd.Flags().String("project", "", "only those of this project")
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		spinner := c.progress(-1, "looking")
		answer, err := api.ListStale(ctx, c, optional(*project), optional(cmp.Or(args...)))
		if err = cmp.Or(err, spinner.Close()); err != nil {
			return err
		}
		if len(answer.StalePartitions) == 0 && c.format == formatTable {
			c.notef("Nothing is stale.")
			return nil
		}
		var rows [][]string
		for _, p := range answer.StalePartitions {
			rows = append(rows, []string{p.Table, p.Partition, p.Reason})
		}
		return c.print(answer.StalePartitions, []string{"table", "partition", "reason"}, rows)
	})
}

func newLineageRepairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "repair [TABLE]", Short: "Show the reruns that make stale partitions fresh, or run them", Args: cobra.MaximumNArgs(1),
		Long: "Shows the smallest set of reruns, in order. A table or a project takes in the stale partitions that its own are made from.\n" +
			"A rerun that could harm data is marked manual, with the reason, and is never run.",
		Example: "  headwater lineage repair\n  headwater lineage repair shop.revenue --yes --wait",
	}
	project := cmd.Flags().String("project", "", "only for the partitions of this project")
	yes := cmd.Flags().BoolP("yes", "y", false, "run the steps")
	wait := cmd.Flags().Bool("wait", false, "wait for the repair to end, and fail if a step does; without --yes, for the one that was started last")
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		table := optional(cmp.Or(args...))
		if *yes {
			answer, err := api.StartRepair(ctx, c, optional(*project), table)
			if err != nil {
				return err
			}
			// Without a server, the repair would end with this command.
			if started := answer.StartRepair; !*wait && !c.embedded && len(started.Steps) > 0 {
				defer c.notef("Repair %s has started; `headwater lineage repair --wait` follows it.", started.Id)
				return c.printSteps(started, started.Steps, false)
			}
			return c.finishRepair(ctx, &answer.StartRepair.Id)
		}
		if *wait {
			return c.finishRepair(ctx, nil)
		}
		answer, err := api.PlanRepair(ctx, c, optional(*project), table)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(answer.RepairPlan, func(s api.RepairStep) bool { return s.Action != api.RepairActionManual }) {
			defer c.notef("Nothing was run; add --yes to run it.")
		}
		return c.printSteps(answer.RepairPlan, answer.RepairPlan, false)
	})
}

// finishRepair waits for a repair, or with no id the latest. When ctx ends, as on Ctrl-C, the repair is stopped.
func (c *client) finishRepair(ctx context.Context, id *string) error {
	r, err := c.awaitRepair(ctx, id)
	if err != nil {
		return err
	}
	if err := c.printSteps(r, r.Steps, true); err != nil {
		return err
	}
	if r.Status != api.JobStatusSucceeded {
		return fmt.Errorf("repair %s: %s: %s", r.Id, r.Status, cmp.Or(orEmpty(r.Error), "some partitions are still stale"))
	}
	return nil
}

func (c *client) awaitRepair(ctx context.Context, id *string) (*api.Repair, error) {
	spinner := c.progress(-1, "repairing")
	defer spinner.Close()
	for {
		answer, err := api.AwaitRepair(ctx, c, id, 1)
		switch {
		case ctx.Err() != nil && id != nil:
			stopped, err := api.StopRepair(context.WithoutCancel(ctx), c, *id)
			return &stopped.StopRepair, err
		case err != nil:
			return nil, err
		case answer.Repair == nil:
			return nil, errors.New("the server knows of no repair to wait for; --yes starts one")
		case answer.Repair.Status != api.JobStatusRunning:
			return answer.Repair, nil
		}
		steps := answer.Repair.Steps
		if at := slices.IndexFunc(steps, func(s api.RepairStep) bool { return s.State == api.RepairStepStateRunning }); at >= 0 {
			spinner.Describe(printable(fmt.Sprintf("step %d of %d: %s", at+1, len(steps), steps[at].Partitions[0].Table)))
		}
	}
}

// origin names the node that ran a task, or else the task.
func origin(task api.BriefTask) string {
	switch {
	case task.Workflow != nil:
		return fmt.Sprintf("%s/%s for %s", *task.Workflow, orEmpty(task.NodeName), orEmpty(task.BizDate))
	case task.NodeName != nil:
		return fmt.Sprintf("task %s of %s", task.InstId, *task.NodeName)
	}
	return "task " + task.InstId
}

func (c *client) printSteps(data any, steps []api.RepairStep, ended bool) error {
	if len(steps) == 0 && c.format == formatTable {
		c.notef("Nothing is stale.")
		return nil
	}
	header, manual := []string{"step", "action", "of", "makes fresh", "after", "note"}, 0
	if ended {
		header[4] = "state"
	}
	var rows [][]string
	for _, s := range steps {
		var partitions, after []string
		for _, p := range s.Partitions {
			partitions = append(partitions, partitionText(p.Table, p.Partition))
		}
		for _, number := range s.After {
			after = append(after, strconv.Itoa(number))
		}
		if ended {
			after = []string{strings.ToLower(string(s.State))}
		}
		if s.Action == api.RepairActionManual {
			manual++
		}
		rows = append(rows, []string{
			strconv.Itoa(s.Number), strings.ToLower(string(s.Action)), origin(s.Task), c.list(partitions), c.list(after), orEmpty(s.Message),
		})
	}
	if manual > 0 {
		defer c.notef("%d of the %d steps are left to a person.", manual, len(steps))
	}
	return c.print(data, header, rows)
}

// list joins items for a cell. A table shows only the first few.
func (p *printer) list(items []string) string {
	const most = 6
	if p.format == formatTable && len(items) > most {
		items = append(slices.Clip(items[:most-1]), fmt.Sprintf("and %d more", len(items)-most+1))
	}
	return strings.Join(items, ", ")
}
