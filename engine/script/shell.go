package script

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"headwater/engine/job"
	"headwater/engine/sandbox"
)

// resourceReference is how DataWorks has a script name a resource that it needs.
var resourceReference = regexp.MustCompile(`(?m)^\s*#+\s*@resource_reference\{"([^"]+)"\}`)

// Shell is the job.Runner for shell scripts.
type Shell struct {
	Limits Limits
	// PlaceResources copies resources of a project into dir. If it is nil, scripts get none.
	PlaceResources func(ctx context.Context, project string, names []string, dir string) error
}

// Run implements job.Runner.
func (s Shell) Run(ctx context.Context, run job.Run) error {
	spec := run.Spec()
	scratch, err := run.ScratchDir()
	if err != nil {
		return err
	}
	path, dir := filepath.Join(scratch, "job.sh"), filepath.Join(scratch, "work")
	// A shell would take what Windows editors add for part of a command.
	code := strings.ReplaceAll(strings.TrimPrefix(spec.Code, "\uFEFF"), "\r\n", "\n")
	code, environment := withParameters(code, spec.Parameters)
	maps.Copy(environment, spec.Environment)
	if err := os.WriteFile(path, []byte(code), 0o600); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if names := ReferencedResources(code); len(names) > 0 && s.PlaceResources != nil {
		if err := s.PlaceResources(ctx, spec.Project, names, dir); err != nil {
			return err
		}
	}
	return Run(ctx, Command{
		Name: "the shell script", Args: append([]string{shellProgram(), path}, spec.Arguments...),
		Dir: dir, Cell: sandbox.Cell{Folder: scratch}, Env: environment, Limits: s.Limits,
		Log: func(line string) { run.Logf("%s", line) },
	})
}

// ReferencedResources returns the names in a script's ##@resource_reference{"name"} comments.
func ReferencedResources(code string) (names []string) {
	for _, match := range resourceReference.FindAllStringSubmatch(code, -1) {
		for name := range strings.SplitSeq(match[1], ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

func shellProgram() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}
