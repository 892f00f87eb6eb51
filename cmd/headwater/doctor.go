package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"headwater/cmd/headwater/internal/api"
	"headwater/engine/udf"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [java|python|sandbox]...",
		Short: "Say what users' code lacks and whether it runs in a sandbox, or check all that is stored",
		Long: "Asks the server if one is running, and otherwise looks at this machine. SQL alone needs nothing.\n" +
			"It fails only if something is missing for a part that is named, or if --deep finds a problem.",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: append([]string{udf.SandboxCheck}, languages...),
	}
	addFormatFlag(cmd)
	deep := cmd.Flags().Bool("deep", false, "read all data and metadata, and check files, catalog, history and indexes against each other")
	return runtimeCommand(cmd, func(config *settings, required []string) error {
		switch {
		case !*deep:
			return examineRuntimes(cmd, config, required)
		case len(required) > 0:
			return errors.New("--deep checks what is stored, and takes no language")
		}
		c, disconnect, err := inspect(cmd)
		if err != nil {
			return err
		}
		return errors.Join(c.examineStorage(cmd.Context()), disconnect())
	})
}

func examineRuntimes(cmd *cobra.Command, config *settings, required []string) (missing error) {
	checks, err := runtimeChecks(cmd, config)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, check := range checks {
		state := "ok"
		if !check.Ready {
			state = "missing"
			if slices.Contains(required, check.Language) {
				missing = fmt.Errorf("%s is not ready", check.Language)
			}
		}
		rows = append(rows, []string{check.Language, check.Part, state, check.Detail})
	}
	return cmp.Or(newPrinter(cmd).print(checks, []string{"for", "part", "state", "detail"}, rows), missing)
}

// runtimeChecks prefers a running server's word, since its settings and its user are the ones that count.
func runtimeChecks(cmd *cobra.Command, config *settings) (checks []*udf.Check, err error) {
	c, named := namedServer(cmd), true
	if c == nil && !slices.ContainsFunc(runtimeFlags, cmd.Flags().Changed) {
		c, _ = folderServer(cmd) // a folder that cannot be read is another user's
		named = false
	}
	if c != nil {
		answer, err := api.Runtimes(cmd.Context(), c)
		if err == nil {
			for _, check := range answer.Runtimes {
				checks = append(checks, new(udf.Check(check)))
			}
		}
		if named || !errors.Is(err, errNoAnswer) {
			return checks, err
		}
	}
	if err := config.confineCode(dataFolder(cmd)); err != nil {
		return nil, err
	}
	return config.code.Doctor(cmd.Context()), nil
}

func (c *client) examineStorage(ctx context.Context) error {
	answer, err := api.CheckStorage(ctx, c)
	if err != nil {
		return err
	}
	var rows [][]string
	problems := 0
	for _, check := range answer.CheckStorage {
		state := "ok"
		if problems += check.ProblemCount; check.ProblemCount > 0 {
			state = "faulty"
		}
		rows = append(rows, []string{check.Part, state, check.Summary})
		for _, problem := range check.Problems {
			c.notef("%s: %s", check.Part, problem)
		}
	}
	if err := c.print(answer.CheckStorage, []string{"part", "state", "checked"}, rows); err != nil || problems == 0 {
		return err
	}
	return fmt.Errorf("problems found: %d", problems)
}
