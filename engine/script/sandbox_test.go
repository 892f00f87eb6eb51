//go:build integration

package script_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"headwater/engine/sandbox"
	"headwater/engine/script"
	"headwater/sql/diag"
)

// site is a folder that a sandbox shows, with a data folder and other secrets in it.
type site struct {
	root    string
	command script.Command
}

func newSite(t *testing.T) site {
	t.Helper()
	root := t.TempDir()
	err := os.Symlink("shown", root+"/link")
	for _, path := range []string{
		"shown/data/admin-token", "shown/data/scratch/other/job.sh", "shown/data/scratch/own/mine", "shown/tls.key", "shown/open", "elsewhere/backup", "out/old",
	} {
		path = filepath.Join(root, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("canary\n"), 0o600))
	}
	box, boxErr := sandbox.New(sandbox.Config{
		Mode: sandbox.Required, Hidden: []string{root + "/link/data", root + "/link/tls.key"}, Read: []string{root + "/shown"}, Write: []string{root + "/out"},
	})
	if err := errors.Join(err, boxErr, box.Check()); err != nil {
		t.Fatal(err)
	}
	return site{root, script.Command{
		Name: "it", Dir: root + "/link/data/scratch/own", Env: map[string]string{"ROOT": root, "SERVER": fmt.Sprint(os.Getpid())},
		Limits: script.Limits{Memory: 64 << 20, Log: 1 << 20, Sandbox: box},
	}}
}

func (s site) run(ctx context.Context, code string) error {
	s.command.Args = []string{"sh", "-c", code}
	return script.Run(ctx, s.command)
}

func TestSandboxKeepsSecrets(t *testing.T) {
	s := newSite(t)
	for _, code := range []string{
		"grep canary mine && echo new > made", "grep canary $ROOT/shown/open", "echo new > $ROOT/out/new",
		"echo a > /tmp/own && echo b > /dev/shm/own", "id -un", "grep 'CapEff:.0*$' /proc/self/status",
	} {
		if err := s.run(t.Context(), code); err != nil {
			t.Errorf("%s: %v", code, err)
		}
	}
	if _, err := os.Stat(s.root + "/out/new"); err != nil {
		t.Error(err)
	}
	bare := s
	bare.command.Limits.Sandbox = nil
	for _, code := range []string{
		"grep canary $ROOT/shown/data/admin-token", "grep canary $ROOT/link/data/admin-token", "grep canary ../other/job.sh",
		"grep canary $ROOT/shown/tls.key", "grep canary $ROOT/elsewhere/backup", "echo changed >> $ROOT/shown/open",
		"grep -q test.timeout /proc/$SERVER/cmdline", "grep canary /proc/$SERVER/root/$ROOT/shown/tls.key",
	} {
		if err := s.run(t.Context(), code); err == nil || diag.From(err).Code != script.CodeExited {
			t.Errorf("%s: in the sandbox it gave %v", code, err)
		}
		if err := bare.run(t.Context(), code); err != nil {
			t.Errorf("%s: it fails with no sandbox too: %v", code, err)
		}
	}
	if left, _ := filepath.Glob(s.root + "/shown/data/scratch/*"); len(left) != 2 {
		t.Errorf("temporary folders stay: %q", left)
	}
}

func TestSandboxTakesAJobsVariablesAsText(t *testing.T) {
	s := newSite(t)
	// The loader complains once for each program that it starts with this.
	s.command.Env["LD_PRELOAD"] = "absent.so"
	complaints := 0
	s.command.Log = func(line string) { complaints += strings.Count(line, "absent.so") }
	if err := s.run(t.Context(), ":"); err != nil || complaints != 1 {
		t.Errorf("%d programs got the variable, want only the job's: %v", complaints, err)
	}
	s.command.Env["LD_PRELOAD"] = "\x00--dir\x00/made"
	if err := s.run(t.Context(), ":"); !strings.Contains(fmt.Sprint(err), "NUL") {
		t.Errorf("got %v", err)
	}
}

func TestSandboxEndsWhatLeftTheGroup(t *testing.T) {
	s, cancelled := newSite(t), diag.Errorf("TEST-CANCELLED", diag.Pos{}, "cancelled")
	for code, want := range map[string]diag.Code{
		"exit 0":                 "",
		"yes":                    script.CodeFlooded,
		"echo cancel; sleep 600": cancelled.Code,
		`(setsid awk 'BEGIN { s = "x"; for (i = 0; i < 27; i++) s = s s; system("sleep 600") }' &); sleep 600`: script.CodeMemory,
	} {
		wantAllGone, held := lifeline(t)
		ctx, cancel := context.WithCancelCause(t.Context())
		s.command.Files = []*os.File{held}
		s.command.Log = func(line string) {
			if line == "cancel" {
				cancel(cancelled)
			}
		}
		err := s.run(ctx, "setsid sh -c 'sleep 600 &'; "+code)
		cancel(nil)
		if err == nil && want != "" || err != nil && diag.From(err).Code != want {
			t.Errorf("%s: got %v, want %q", code, err, want)
		}
		wantAllGone()
	}
}

func TestSandboxEndsWithAKilledServer(t *testing.T) {
	const playServer = "HEADWATER_TEST_AS_SERVER"
	if os.Getenv(playServer) != "" {
		s := newSite(t)
		s.command.Files = []*os.File{os.NewFile(3, "lifeline")}
		s.command.Log = func(string) { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }
		t.Fatal(s.run(t.Context(), "setsid sh -c 'sleep 600 &'; echo started; sleep 600"))
	}
	wantAllGone, held := lifeline(t)
	server := exec.Command(os.Args[0], "-test.run", t.Name())
	server.Env, server.ExtraFiles = append(os.Environ(), playServer+"=1", "TMPDIR="+t.TempDir()), []*os.File{held}
	var exit *exec.ExitError
	if err := errors.Join(server.Run(), held.Close()); !errors.As(err, &exit) || exit.Exited() {
		t.Fatalf("the server was not killed: %v", err)
	}
	wantAllGone()
}

// Bubblewrap takes another way for root than for others, so root tries both.
func TestAnOrdinaryUserGetsTheSameSandbox(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return // the other tests have just shown it
	}
	again := exec.Command("/proc/self/exe", "-test.run", "^TestSandboxKeeps|^TestSandboxEndsWhat", "-test.timeout", "5m")
	again.Dir, again.Env = "/", []string{"PATH=/usr/bin:/bin"}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}
