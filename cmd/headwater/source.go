package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"headwater/cmd/headwater/internal/api"
)

func newSourceCommand() *cobra.Command {
	return group("source", "Name the databases, buckets and folders that syncs use",
		newSourceSetCommand(),
		newSourceListCommand(),
		sourceAction("test NAME", "Connect to a data source as a sync would", func(ctx context.Context, c *client, name string, env api.Environment) error {
			_, err := api.TestDataSource(ctx, c, name, env)
			if err == nil {
				c.notef("%s answers.", name)
			}
			return err
		}),
		sourceAction("remove NAME", "Delete a data source and its secret", func(ctx context.Context, c *client, name string, env api.Environment) error {
			_, err := api.RemoveDataSource(ctx, c, name, env)
			return err
		}),
	)
}

func sourceAction(use, short string, run func(ctx context.Context, c *client, name string, env api.Environment) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	env := cmd.Flags().String("env", "prod", "prod, or dev for the jobs of projects whose names end in _dev")
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		environment, known := environments[strings.ToLower(*env)]
		if !known {
			return errors.New("--env must be prod or dev")
		}
		return run(ctx, c, args[0], environment)
	})
}

func newSourceSetCommand() *cobra.Command {
	var mysql, s3, folder, database, bucket, region, user, tls string
	var withSecret bool
	var projects []string
	cmd := sourceAction("set NAME (--mysql HOST:PORT | --s3 ENDPOINT | --folder PATH)", "Add or replace a data source",
		func(ctx context.Context, c *client, name string, env api.Environment) (err error) {
			input := api.DataSourceInput{
				Name: name, Environment: env, Kind: api.DataSourceKindMysql, Address: mysql,
				Database: optional(database), Bucket: optional(bucket), Region: optional(region), User: optional(user), Tls: optional(tls),
				Projects: projects,
			}
			if s3 != "" {
				input.Kind, input.Address = api.DataSourceKindS3, s3
			} else if folder != "" {
				input.Kind = api.DataSourceKindFolder
				input.Address, err = filepath.Abs(folder)
			}
			if withSecret && err == nil {
				input.Secret, err = readSecret()
			}
			if err != nil {
				return err
			}
			answer, err := api.SetDataSource(ctx, c, input)
			if err != nil {
				return err
			}
			return c.printSources(answer.SetDataSource, answer.SetDataSource)
		})
	cmd.Long = "Add or replace a data source. Its password or secret key is never an argument, which other users of the machine\n" +
		"could read, and cannot be read back. Without --secret-stdin, the stored one is kept. Without --project, so are\n" +
		"its projects; --project '' closes it to all."
	cmd.Example = "  headwater source set shop --mysql db.example:3306 --database shop --user reader --secret-stdin\n" +
		"  headwater source set logs --s3 https://oss-cn-shanghai.aliyuncs.com --bucket logs --user KEY_ID --secret-stdin\n" +
		"  headwater source set inbox --folder /srv/inbox"
	f := cmd.Flags()
	f.StringVar(&mysql, "mysql", "", "the `host:port` of MySQL or MariaDB")
	f.StringVar(&s3, "s3", "", "the `endpoint` of storage that speaks S3, such as OSS")
	f.StringVar(&folder, "folder", "", "the `path` of a folder on the server's machine that syncs may read")
	f.StringVar(&database, "database", "", "MySQL's database")
	f.StringVar(&bucket, "bucket", "", "the bucket")
	f.StringVar(&region, "region", "", "the bucket's region, if the endpoint does not show it")
	f.StringVar(&user, "user", "", "MySQL's user, or the id of an access key")
	f.StringVar(&tls, "tls", "", "for MySQL: off, preferred (the default), required, or verified, which checks the certificate")
	f.StringSliceVar(&projects, "project", nil, "the `projects` whose developers may use it; a developer of all projects always may")
	f.BoolVar(&withSecret, "secret-stdin", false, "read the password or secret key from standard input; a terminal asks for it")
	cmd.MarkFlagsOneRequired("mysql", "s3", "folder")
	cmd.MarkFlagsMutuallyExclusive("mysql", "s3", "folder")
	return cmd
}

func readSecret() (*string, error) {
	const longest = 4096
	if isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, "Secret: ")
		defer fmt.Fprintln(os.Stderr)
		secret, err := term.ReadPassword(int(os.Stdin.Fd()))
		return new(string(secret)), err
	}
	secret, err := io.ReadAll(io.LimitReader(os.Stdin, longest+1))
	if len(secret) > longest {
		return nil, fmt.Errorf("the secret is longer than the limit of %d bytes", longest)
	}
	return new(strings.TrimRight(strings.TrimPrefix(string(secret), "\uFEFF"), "\r\n")), err
}

func newSourceListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List data sources", Args: cobra.NoArgs}
	return clientCommand(cmd, func(ctx context.Context, c *client, _ []string) error {
		answer, err := api.ListDataSources(ctx, c)
		if err != nil {
			return err
		}
		return c.printSources(answer.DataSources, answer.DataSources...)
	})
}

func (c *client) printSources(data any, sources ...api.DataSourceSummary) error {
	var rows [][]string
	for _, s := range sources {
		secret := "none"
		if s.HasSecret {
			secret = "stored"
		}
		rows = append(rows, []string{s.Name, strings.ToLower(string(s.Environment)), string(s.Kind), s.Address, s.Database + s.Bucket, s.User, secret, strings.Join(s.Projects, " ")})
	}
	return c.print(data, []string{"name", "environment", "kind", "address", "database or bucket", "user", "secret", "open to"}, rows)
}
