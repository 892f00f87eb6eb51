// Package sandbox confines a child process with bubblewrap. The child sees its own processes, its own
// folder and, to read, the machine's programs. It shares the machine's network.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Mode says whether children are confined. It is a pflag.Value.
type Mode string

// The modes. Auto confines where the host allows it, and Required runs nothing elsewhere.
const (
	Auto     Mode = "auto"
	Required Mode = "required"
	Off      Mode = "off"
)

const probeTimeout = time.Minute

// ErrOff is why a sandbox in mode Off is not in force.
var ErrOff = errors.New("it is turned off with --sandbox off")

func (m *Mode) String() string { return string(*m) }

// Type implements pflag.Value.
func (*Mode) Type() string { return "mode" }

// Set implements pflag.Value.
func (m *Mode) Set(text string) error {
	if !slices.Contains([]Mode{Auto, Required, Off}, Mode(text)) {
		return errors.New("write auto, required or off")
	}
	*m = Mode(text)
	return nil
}

// Config is the settings of a Sandbox. Its paths are files or folders.
type Config struct {
	Mode Mode
	// Hidden stay out of sight, even inside what is shown.
	Hidden []string
	// Read and Write are what the administrator grants.
	Read, Write []string
	// Tools are shown to every child as those on PATH are. They need not exist.
	Tools []string
}

// Sandbox confines children. A nil one confines none.
type Sandbox struct {
	config Config
	// program is bubblewrap, once it has passed the probe.
	program func() (string, error)
	private func() []string
}

// New checks config. The host is not probed until a child or Check needs it.
func New(config Config) (*Sandbox, error) {
	if err := checkGrants(config); err != nil {
		return nil, err
	}
	s := &Sandbox{config: config, private: sync.OnceValue(func() []string { return privateFiles(systemSettings, config.Read) })}
	s.program = sync.OnceValues(s.probe)
	return s, nil
}

// Check returns nil if children are confined, and otherwise why not.
func (s *Sandbox) Check() error {
	if s == nil || s.config.Mode == Off {
		return ErrOff
	}
	_, err := s.program()
	return err
}

// Cell is what one child may reach beside what all may.
type Cell struct {
	// Folder is the child's own. Its temporary files go beside it.
	Folder string
	Tools  []string
}

// Confine changes child, which has not started, to run in the sandbox if that is in force. The caller
// calls release once the child has ended. Killing the child's process group ends all that it has started.
func (s *Sandbox) Confine(child *exec.Cmd, cell Cell) (release func(), err error) {
	if err := s.Check(); err != nil {
		if s != nil && s.config.Mode == Required {
			return nil, fmt.Errorf("the sandbox is required, but %w", err)
		}
		return func() {}, nil
	}
	program, _ := s.program()
	return s.confine(program, child, cell)
}

func (s *Sandbox) confine(program string, child *exec.Cmd, cell Cell) (release func(), err error) {
	temporary, err := os.MkdirTemp(filepath.Dir(cell.Folder), "tmp-")
	if err != nil {
		return nil, err
	}
	// No new session: the namespace's first process must stay in the child's group, to be killed with it.
	options := []string{"--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--chdir", child.Dir}
	options = append(options, s.mounts(cell, temporary)...)
	// Bubblewrap itself starts with no environment, where a job's LD_PRELOAD would act outside the sandbox.
	for _, variable := range child.Env {
		name, value, _ := strings.Cut(variable, "=")
		options = append(options, "--setenv", name, value)
	}
	file, err := optionsFile(temporary, options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temporary))
	}
	const firstExtraFile = 3
	child.Args = append([]string{program, "--args", strconv.Itoa(firstExtraFile + len(child.ExtraFiles)), "--"}, child.Args...)
	child.Path, child.Env, child.ExtraFiles = program, []string{}, append(slices.Clip(child.ExtraFiles), file)
	return func() {
		_ = file.Close()
		_ = os.RemoveAll(temporary) // what stays goes with the folder above, at the next start
	}, nil
}

// optionsFile has no name. On a command line, every user of the machine could read a job's credential.
func optionsFile(dir string, options []string) (*os.File, error) {
	if slices.ContainsFunc(options, func(option string) bool { return strings.Contains(option, "\x00") }) {
		return nil, errors.New("a parameter or environment variable holds a NUL character")
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt([]byte(strings.Join(options, "\x00")+"\x00"), 0)
	if err := errors.Join(err, os.Remove(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// probeScript is given a file that is hidden, and the PID namespace of the server.
const probeScript = `echo written > proof || exit
if test -e "$1"; then echo "a hidden file is in sight"; exit 1; fi
if test "$(readlink /proc/self/ns/pid)" = "$2"; then echo "the server's processes are in sight"; exit 1; fi`

// probe confines a real child, as jobs will be, and has it look for what it must not find.
func (s *Sandbox) probe() (string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bwrap is not on PATH: install the package bubblewrap, which needs Linux")
	}
	dir, err := os.MkdirTemp("", "headwater-probe-")
	if err != nil {
		return "", fmt.Errorf("it could not be tried: %w", err)
	}
	defer os.RemoveAll(dir)
	own, canary := filepath.Join(dir, "own"), filepath.Join(dir, "canary")
	processes, err := os.Readlink("/proc/self/ns/pid")
	if err := errors.Join(err, os.Mkdir(own, 0o700), os.WriteFile(canary, nil, 0o600)); err != nil {
		return "", fmt.Errorf("it could not be tried: %w", err)
	}
	ctx, stop := context.WithTimeout(context.Background(), probeTimeout)
	defer stop()
	child := exec.CommandContext(ctx, "/bin/sh", "-c", probeScript, "probe", canary, processes)
	child.Dir, child.Env = own, []string{"PATH=" + os.Getenv("PATH")}
	trial := *s
	trial.config.Hidden = append(slices.Clip(s.config.Hidden), dir)
	release, err := trial.confine(program, child, Cell{Folder: own})
	if err != nil {
		return "", fmt.Errorf("it could not be tried: %w", err)
	}
	defer release()
	output, err := child.CombinedOutput()
	if err == nil {
		_, err = os.Stat(filepath.Join(own, "proof"))
	}
	if err != nil {
		said, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
		return "", fmt.Errorf("this host does not let bubblewrap confine a process (%w): %s", err, said)
	}
	return program, nil
}
