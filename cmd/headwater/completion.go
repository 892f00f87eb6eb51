package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"headwater/cmd/headwater/internal/api"
)

const (
	completionTimeout = 2 * time.Second
	maxCompletions    = 500
)

// flagChoices has the values of flags, by name or else by command and name.
var flagChoices = map[string][]string{
	"format":                {"table", "json", "csv"},
	"history export format": {"csv", "tsv", "jsonl", "parquet", "xlsx"},
	"lineage export format": {"csv", "json"},
	"file-format":           {"csv", "tsv", "jsonl", "parquet", "xlsx", "lines"},
	"log-level":             {"debug", "info", "warn", "error"},
	"log-format":            {"text", "json"},
	"engine":                {"duckdb", "spark"},
	"dialect":               {"maxcompute", "mysql"},
	"env":                   {"prod", "dev"},
	"direction":             {"upstream", "downstream", "both"},
	"view":                  {"all", "latest", "live"},
	"tls":                   {"off", "preferred", "required", "verified"},
	"sandbox":               {"auto", "required", "off"},
	"status":                {"queued", "running", "succeeded", "failed", "cancelled"},
	"state":                 {"waiting_for_parents", "waiting_for_time", "waiting_for_slot", "running", "checking", "succeeded", "skipped", "failed"},
}

// lister asks a server for the names that may follow prefix.
type lister func(ctx context.Context, c *client, prefix string) ([]string, error)

var flagListers = map[string]lister{"project": projectNames, "table": tableNames, "reads": tableNames, "writes": tableNames}

// addCompletions teaches the shell the arguments and flags of cmd and of the commands below it.
func addCompletions(cmd *cobra.Command) {
	path := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		choices := flagChoices[path+" "+flag.Name]
		if choices == nil {
			choices = flagChoices[flag.Name]
		}
		// Registering fails only for a flag that is unknown, or is shared and has its function.
		if choices != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		} else if list := flagListers[flag.Name]; list != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, list.complete)
		}
	})
	if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = completeArgument
	}
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

// completeArgument goes by the word that the command's usage line has in the argument's place.
func completeArgument(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	words := strings.Fields(cmd.Use)[1:]
	if len(words) == 0 || len(args) >= len(words) && !strings.HasSuffix(cmd.Use, "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ofWorkflow := strings.HasPrefix(cmd.CommandPath(), cmd.Root().Name()+" workflow ")
	switch word := strings.Trim(words[min(len(args), len(words)-1)], "[]."); {
	case slices.Contains([]string{"TABLE", "SOURCE", "TARGET"}, word):
		return lister(tableNames).complete(cmd, args, prefix)
	case word == "PROJECT":
		return lister(projectNames).complete(cmd, args, prefix)
	case word == "NAME" && ofWorkflow:
		return lister(workflowNames).complete(cmd, args, prefix)
	case word == "DIR|NAME":
		names, _ := lister(workflowNames).complete(cmd, args, prefix)
		return names, cobra.ShellCompDirectiveDefault
	case word == "ID" && cmd.Parent().Name() == "job":
		return lister(jobIDs).complete(cmd, args, prefix)
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// complete asks only a server that is running: opening the folder would create it, and start its upkeep.
func (list lister) complete(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if applyConfigFile(cmd) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	c, err := namedServer(cmd), error(nil)
	if c == nil {
		c, err = folderServer(cmd)
	}
	if c == nil || err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, stop := context.WithTimeout(cmd.Context(), completionTimeout)
	defer stop()
	names, _ := list(ctx, c, prefix) // a shell has no place for the error
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || strings.ContainsFunc(name, unsafeInShell)
	}), cobra.ShellCompDirectiveNoFileComp
}

// unsafeInShell keeps out names from imported history that a shell would expand, as bash's compgen does.
func unsafeInShell(r rune) bool {
	return r <= ' ' || strings.ContainsRune("\x7f$`\\\"';&|<>(){}[]*?!~#", r)
}

func tableNames(ctx context.Context, c *client, prefix string) (names []string, err error) {
	answer, err := api.ListTables(ctx, c, nil, &prefix, false, maxCompletions, nil)
	if err != nil {
		return nil, err
	}
	for _, table := range answer.Tables.Nodes {
		names = append(names, table.Name)
	}
	return names, nil
}

func projectNames(ctx context.Context, c *client, _ string) (names []string, err error) {
	answer, err := api.ListProjects(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, project := range answer.Projects {
		names = append(names, project.Name)
	}
	return names, nil
}

func workflowNames(ctx context.Context, c *client, _ string) (names []string, err error) {
	answer, err := api.ListWorkflows(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, workflow := range answer.Workflows {
		names = append(names, workflow.Name)
	}
	return names, nil
}

func jobIDs(ctx context.Context, c *client, _ string) (ids []string, err error) {
	const newest = 20
	answer, err := api.ListJobs(ctx, c, api.JobFilter{}, newest)
	if err != nil {
		return nil, err
	}
	for _, j := range answer.Jobs.Nodes {
		ids = append(ids, j.Id)
	}
	return ids, nil
}
