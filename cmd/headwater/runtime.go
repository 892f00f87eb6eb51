package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"headwater/engine/udf"
)

var languages = []string{string(udf.Java), string(udf.Python)}

// runtimeCommand makes run the action of cmd, with the server's settings for runtimes and no data folder.
func runtimeCommand(cmd *cobra.Command, run func(config *settings, args []string) error) *cobra.Command {
	config := newSettings()
	for _, name := range runtimeFlags {
		cmd.Flags().AddFlag(config.flags.Lookup(name))
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := config.readEnvironment(); err != nil {
			return err
		}
		return run(config, args)
	}
	return cmd
}

func newRuntimeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install java|python...",
		Short: "Set up what functions in a language need, on this machine",
		Long: "Fetches pinned libraries into the user's cache folder: odps-sdk-udf and Gson with Maven, or PyODPS with pip.\n" +
			"Run it as the user that runs the server.",
		Args:      cobra.MatchAll(cobra.MinimumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: languages,
	}
	packages := cmd.Flags().StringArray("package", nil, "also install a Python `requirement`, such as jieba==0.42.1; repeat it for more")
	return group("runtime", "Install the Java and Python runtimes", runtimeCommand(cmd, func(config *settings, languages []string) error {
		runtimes := config.code.Runtimes
		if len(*packages) > 0 && !slices.Contains(languages, string(udf.Python)) {
			return errors.New("--package is for python; add Java libraries as resources")
		}
		p := newPrinter(cmd)
		for _, language := range languages {
			folder, err := runtimes.Install(cmd.Context(), udf.Language(language), func(line string) { p.notef("%s", line) })
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintln(p.out, folder); err != nil {
				return err
			}
		}
		if len(*packages) == 0 {
			return nil
		}
		return runtimes.AddPackages(cmd.Context(), *packages)
	}))
}
