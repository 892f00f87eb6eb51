package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"headwater/backup"
	"headwater/engine/filestore"
	"headwater/internal/tabular"
)

func newBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the metadata and the data as of one moment into a tar file, while jobs go on",
		Long:  "The file holds every table and every secret, so only its owner can read it. A FILE of - is standard output.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, disconnect, err := inspect(cmd)
			if err != nil {
				return err
			}
			return errors.Join(c.backUp(cmd.Context(), args[0]), disconnect())
		},
	}
}

func (c *client) backUp(ctx context.Context, path string) error {
	if path == "-" && isTerminal(c.out) {
		return errors.New("a backup is not written to a terminal; name a file")
	}
	response, err := c.send(ctx, http.MethodPost, "/api/v1/backup", nil, nil) //nolint:bodyclose // save closes it
	if err != nil {
		return err
	}
	if err := c.save(response, path, 0o600); errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w; the server's log and `headwater doctor --deep` say why", err)
	} else if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		c.notef("Wrote %s, %s.", path, humanize.IBytes(uint64(info.Size())))
	}
	return nil
}

func newRestoreCommand() *cobra.Command {
	config := newSettings()
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new data folder from a backup",
		Long:  "The folder in --data must be missing or empty, and so must --warehouse. A FILE of - is standard input.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := config.readEnvironment(); err != nil {
				return err
			}
			return restore(cmd, args[0], config)
		},
	}
	for _, name := range []string{"warehouse", "s3-endpoint", "s3-region", "s3-access-key"} {
		cmd.Flags().AddFlag(config.flags.Lookup(name))
	}
	return cmd
}

func restore(cmd *cobra.Command, path string, config *settings) error {
	dir, err := filepath.Abs(dataFolder(cmd))
	if err != nil {
		return err
	}
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	if _, gzipped := tabular.FormatOf(path); gzipped { // as `backup` writes it under such a name
		if in, err = gzip.NewReader(in); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	var remote filestore.Store
	if config.storage.location != "" {
		if remote, err = config.storage.open(dir); err != nil {
			return fmt.Errorf("--warehouse: %w", err)
		}
	}
	manifest, err := backup.Restore(cmd.Context(), in, dir, remote)
	if err != nil {
		return err
	}
	flags := "--time-zone " + manifest.TimeZone
	if remote != nil {
		flags += " --warehouse " + config.storage.location
	}
	newPrinter(cmd).notef("Restored %s as of %s. Serve it with %s.", dir, manifest.Time.Format(time.RFC3339), flags)
	return nil
}
