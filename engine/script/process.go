// Package script runs users' programs as child processes, and shell jobs through them.
//
// A child gets a process group, a folder and an environment of its own, and is bounded in memory and
// output. That contains mistakes. Unless its limits have a sandbox, it has the rights of the server's user.
package script

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"headwater/engine/sandbox"
	"headwater/sql/diag"
)

// The codes of a child that was stopped, or that ended badly.
const (
	CodeExited  diag.Code = "HW-CODE-EXITED"
	CodeHung    diag.Code = "HW-CODE-HUNG"
	CodeFlooded diag.Code = "HW-CODE-FLOODED"
	CodeMemory  diag.Code = "HW-CODE-MEMORY"
)

const (
	maxLineBytes = 16 << 10
	tailLines    = 10
	// drainTime bounds the wait for output from a process that has left its group.
	drainTime = 2 * time.Second
)

// guardScript leads a child's group. Its input is a pipe that only the server holds, so it ends
// the group however the server ends. While it lives, no other group can get its id.
const guardScript = "trap '' HUP INT QUIT TERM; read _; kill -s KILL 0"

// Limits bound a child together with the processes that it starts. Zero means no bound.
type Limits struct {
	// Memory is resident bytes. It is measured only where there is a /proc.
	Memory int64
	// Log is the bytes that may be printed.
	Log int64
	// Sandbox bounds what it sees of the machine.
	Sandbox *sandbox.Sandbox
}

// DefaultLimits are those of a server that sets none.
var DefaultLimits = Limits{Memory: 2 << 30, Log: 64 << 20}

// Command is a program to start.
type Command struct {
	// Name stands for it in errors, as in "the shell script".
	Name string
	Args []string
	// Dir is its working folder, its home and its place for temporary files.
	Dir string
	// Cell is what it needs in a sandbox. Its folder is Dir, unless it names one above.
	Cell sandbox.Cell
	// Env is added to the clean environment.
	Env    map[string]string
	Limits Limits
	// Log receives each line that it prints.
	Log func(line string)
	// Stdin may be nil, for no input. Stdout may be nil, to be logged. Files become descriptors 3 and up.
	// Start closes them all.
	Stdin, Stdout *os.File
	Files         []*os.File
}

// Process is a running Command.
type Process struct {
	name   string
	limits Limits
	group  int
	done   chan struct{}

	mu sync.Mutex
	// reaped says that the group's id is no longer ours.
	reaped  bool
	err     error
	log     func(string)
	printed int64
	tail    []string
}

// Run runs c until it ends or ctx does.
func Run(ctx context.Context, c Command) error {
	p, err := Start(c)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { p.Stop(context.Cause(ctx)) })()
	return p.Wait()
}

// Start starts c. When its program ends, so does every process left in its group or its sandbox.
func Start(c Command) (*Process, error) {
	defer closeAll(append([]*os.File{c.Stdin, c.Stdout}, c.Files...))
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	p := &Process{name: c.Name, limits: c.Limits, group: guard.Process.Pid, log: c.Log, done: make(chan struct{})}
	child, output, release, err := c.start(p.group)
	if err != nil {
		p.reap(guard)
		return nil, diag.Errorf(diag.UserScript, diag.Pos{}, "%s could not be started: %v", c.Name, err)
	}
	go p.supervise(guard, child, output, release)
	go p.watchMemory()
	return p, nil
}

func (c Command) start(group int) (child *exec.Cmd, output *os.File, release func(), err error) {
	child = exec.Command(c.Args[0], c.Args[1:]...)
	child.Dir, child.Env, child.ExtraFiles = c.Dir, c.environment(), c.Files
	c.Cell.Folder = cmp.Or(c.Cell.Folder, c.Dir)
	if release, err = c.Limits.Sandbox.Confine(child, c.Cell); err != nil {
		return nil, nil, nil, err
	}
	output, printed, err := os.Pipe()
	if err != nil {
		release()
		return nil, nil, nil, err
	}
	defer printed.Close()
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	child.Stdout, child.Stderr = printed, printed
	if c.Stdin != nil {
		child.Stdin = c.Stdin
	}
	if c.Stdout != nil {
		child.Stdout = c.Stdout
	}
	if err := child.Start(); err != nil {
		release()
		return nil, nil, nil, errors.Join(err, output.Close())
	}
	return child, output, release, nil
}

func (c Command) environment() []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.Dir, "TMPDIR=" + c.Dir, "LANG=C.UTF-8"}
	for name, value := range c.Env {
		env = append(env, name+"="+value)
	}
	return env
}

func closeAll(files []*os.File) {
	for _, file := range files {
		if file != nil {
			_ = file.Close() // the child has its own copy
		}
	}
}

func (p *Process) supervise(guard, child *exec.Cmd, output *os.File, release func()) {
	defer close(p.done)
	defer release()
	defer output.Close()
	var reading sync.WaitGroup
	reading.Go(func() { p.readLog(output) })
	exit := child.Wait()
	p.reap(guard)
	_ = output.SetReadDeadline(time.Now().Add(drainTime))
	reading.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil && exit != nil {
		p.err = p.exitError(child.ProcessState)
	}
}

func (p *Process) reap(guard *exec.Cmd) {
	p.mu.Lock()
	p.killGroup()
	p.reaped = true
	p.mu.Unlock()
	_ = guard.Wait() // it was killed
}

func (p *Process) killGroup() {
	if !p.reaped {
		_ = syscall.Kill(-p.group, syscall.SIGKILL) // fails only if all are gone
	}
}

func (p *Process) exitError(state *os.ProcessState) error {
	how := fmt.Sprintf("exited with code %d", state.ExitCode())
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		how = fmt.Sprintf("was ended by signal %d (%v)", status.Signal(), status.Signal())
	}
	if len(p.tail) > 0 {
		how += ".\nIt last printed:\n" + strings.Join(p.tail, "\n")
	}
	return diag.Errorf(CodeExited, diag.Pos{}, "%s %s", p.name, how)
}

func (p *Process) readLog(output io.Reader) {
	lines := bufio.NewReaderSize(output, maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 && !p.print(line) {
			p.Stop(diag.Errorf(CodeFlooded, diag.Pos{}, "%s was stopped for flooding its output: it printed more than %s",
				p.name, humanize.IBytes(uint64(p.limits.Log))).Suggest("print less, or raise the server's --code-log"))
			return
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// print logs a line, and reports whether the output is still within its limit.
func (p *Process) print(raw []byte) bool {
	// Each line costs the log a time stamp, so empty ones count too.
	const lineCost = 25
	line := strings.ToValidUTF8(strings.TrimRight(string(raw), "\r\n"), "\uFFFD")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.printed += int64(len(raw)) + lineCost
	p.tail = append(p.tail[max(0, len(p.tail)+1-tailLines):], line[:min(len(line), 300)])
	if p.log != nil {
		p.log(line)
	}
	return p.limits.Log == 0 || p.printed <= p.limits.Log
}

// Redirect sends further lines to log, which may be nil, and starts the count of output afresh.
func (p *Process) Redirect(log func(line string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log, p.printed, p.tail = log, 0, nil
}

// Stop kills the whole group. The first cause is what Wait returns.
func (p *Process) Stop(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = cause
	}
	p.killGroup()
}

// Done is closed once the group is gone and its output is logged.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns nil if the program exited with code 0 and was not stopped.
func (p *Process) Wait() error {
	<-p.done
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}
