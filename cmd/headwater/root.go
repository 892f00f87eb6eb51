package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

const version = "0.1.0"

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "headwater",
		Short:         "Run MaxCompute jobs, and see what feeds every table and column",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applyConfigFile(cmd) },
	}
	root.PersistentFlags().String("data", "headwater-data", "the data `folder` (HEADWATER_DATA)")
	root.PersistentFlags().String("config", "", "a YAML `file` of settings (HEADWATER_CONFIG)")
	root.AddCommand(
		newServeCommand(),
		newDemoCommand(),
		newSQLCommand(),
		newVersionCommand(),
		newSearchCommand(),
		newUserCommand(),
		newKeyCommand(),
		newAuditCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newTagCommand(),
		newGlossaryCommand(),
		newShellCommand(),
		newPythonCommand(),
		newDoctorCommand(),
		newRuntimeCommand(),
		newFunctionCommand(),
		newResourceCommand(),
		newSourceCommand(),
		newSyncCommand(),
		newCollectCommand(),
		newQualityCommand(),
		group("project", "List and create projects",
			newProjectListCommand(),
			newProjectCreateCommand(),
		),
		group("job", "List, follow and cancel jobs",
			newJobListCommand(),
			newJobShowCommand(),
			newJobResultCommand(),
			newJobCancelCommand(),
		),
		group("table", "Look at tables, and move files in and out of them",
			newTableListCommand(),
			newTableShowCommand(),
			newTableAnnotateCommand(),
			newTableLoadCommand(),
			newTableExportCommand(),
			newTableImportCommand(),
		),
		group("history", "Import, list and export the history of tasks",
			newHistoryListCommand(),
			newHistoryImportCommand(),
			newHistoryPullCommand(),
			newHistoryImportsCommand(),
			newHistoryUndoCommand(),
			newHistoryExportCommand(),
		),
		newWorkflowCommand(),
		group("lineage", "See what feeds what",
			newLineageShowCommand(),
			newLineagePathsCommand(),
			newLineageStaleCommand(),
			newLineageRepairCommand(),
			newLineageImpactCommand(),
			newLineageDiffCommand(),
			newLineageUnreadCommand(),
			newLineageExportCommand(),
			newLineageCoverageCommand(),
			newLineageRebuildCommand(),
			newLineageParseCommand(),
		),
	)
	addCompletions(root)
	return root
}

// group is a command that only holds others. Unlike cobra's own, it fails on a mistyped one.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, SuggestionsMinimumDistance: 2}
	parent.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		hint := "see " + cmd.CommandPath() + " --help"
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			hint = "did you mean " + strings.Join(near, " or ") + "?"
		}
		return fmt.Errorf("%s has no command %q; %s", name, args[0], hint)
	}
	parent.AddCommand(commands...)
	return parent
}

func dataFolder(cmd *cobra.Command) string { return rootSetting(cmd, "data") }

// rootSetting returns a flag that all commands have, or else its environment variable.
func rootSetting(cmd *cobra.Command, name string) string {
	flag := cmd.Root().PersistentFlags().Lookup(name)
	if flag.Changed {
		return flag.Value.String()
	}
	return cmp.Or(os.Getenv(environmentName(name)), flag.DefValue)
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the release",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "headwater version", version)
			return err
		},
	}
}
