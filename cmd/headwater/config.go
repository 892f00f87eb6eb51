package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"headwater/internal/tabular"
	"headwater/internal/tree"
)

const (
	configVariable = "HEADWATER_CONFIG"
	maxConfigBytes = 1 << 20
)

// otherKeys are those of the config file that are no flags of `serve`.
var otherKeys = []string{"data", "server", "token", "s3-secret-key", "openlineage-api-key"}

// applyConfigFile gives each environment variable that is not set the value of its key in the file,
// so that all that reads a setting finds it in one place, and a flag still comes first.
func applyConfigFile(cmd *cobra.Command) error {
	path := rootSetting(cmd, "config")
	if path == "" {
		return nil
	}
	values, err := readConfigFile(path)
	if err != nil {
		return fmt.Errorf("the config file %s: %w", path, err)
	}
	for key, value := range values {
		if name := environmentName(key); os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return errors.Join(err, os.Setenv(configVariable, path))
}

func readConfigFile(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	decoded, err := tabular.Decode(file, "")
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(decoded, maxConfigBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", maxConfigBytes>>20)
	}
	return parseConfig(string(text))
}

// parseConfig returns the keys that have a value, each of which its flag would accept.
func parseConfig(text string) (map[string]string, error) {
	documents, err := tree.ReadYAMLDocuments(text)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, errors.New("a second document follows the first; remove the line with ---")
	}
	root, flags, values := documents[0], newSettings().flags, map[string]string{}
	keys := slices.Clone(otherKeys)
	flags.VisitAll(func(flag *pflag.Flag) { keys = append(keys, flag.Name) })
	root.Allow(keys...)
	for _, key := range keys {
		value := root.Get(key)
		if !value.Given() {
			continue
		}
		flag := flags.Lookup(key)
		if flag == nil {
			values[key] = value.Text()
			continue
		}
		if values[key] = flagText(flag, value); flag.Value.Set(values[key]) != nil {
			value.Failf("%.60q is not valid; it is %s", values[key], expectation(flag))
		}
	}
	return values, root.Err()
}

func flagText(flag *pflag.Flag, value *tree.Value) string {
	if _, list := flag.Value.(pflag.SliceValue); list {
		return strings.Join(value.Texts(), ",")
	}
	if flag.Value.Type() == "bool" {
		return fmt.Sprint(value.Bool())
	}
	return value.Text()
}

// expectation words what a flag takes better than the errors of Go's parsers do.
func expectation(flag *pflag.Flag) string {
	switch kind := flag.Value.Type(); {
	case kind == "duration":
		return "a time with its unit, such as 30s, 10m or 24h"
	case kind == "size":
		return "a size such as 4GiB or 500MB"
	case strings.Contains(kind, "int"):
		return "a whole number"
	}
	_, usage := pflag.UnquoteUsage(flag)
	return usage
}
