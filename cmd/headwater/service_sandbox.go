package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"headwater/engine/sandbox"
)

func (s *settings) addSandboxFlags(f *pflag.FlagSet) {
	s.sandbox.Mode = sandbox.Auto
	f.Var(&s.sandbox.Mode, "sandbox", "the `mode` of the sandbox for users' code: auto uses it where the host allows, required runs none without it, or off")
	f.StringSliceVar(&s.sandbox.Read, "sandbox-read", nil, "further files or `folders` that users' code may read in the sandbox")
	f.StringSliceVar(&s.sandbox.Write, "sandbox-write", nil, "files or `folders` that users' code may write in the sandbox")
}

// confineCode gives users' code the sandbox of a server that holds dir.
func (s *settings) confineCode(dir string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	config := s.sandbox
	config.Tools = append(s.code.Runtimes.Tools(), program)
	config.Hidden = []string{dir, os.Getenv(configVariable), s.tls.keyFile}
	if !strings.Contains(s.storage.location, "://") {
		config.Hidden = append(config.Hidden, s.storage.location)
	}
	s.code.Limits.Sandbox, err = sandbox.New(config)
	return err
}

// checkSandbox logs whether the sandbox is in force, and fails if it must be and is not.
func (s *settings) checkSandbox(dir string) error {
	if err := s.confineCode(dir); err != nil {
		return err
	}
	switch err := s.code.Limits.Sandbox.Check(); {
	case err == nil:
		slog.Info("users' code runs in a sandbox")
	case s.sandbox.Mode == sandbox.Required:
		return fmt.Errorf("--sandbox is required, but %w", err)
	default:
		slog.Warn("users' code runs with no sandbox, and can read the data folder and the admin token", "reason", err)
	}
	return nil
}
