package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tree makes files, whose content is their own path, and returns the folder that holds them.
func tree(t *testing.T, paths ...string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, path := range paths {
		full := filepath.Join(root, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(full), 0o755), os.WriteFile(full, []byte("content of "+path+"\n"), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestModesOnAHostThatAllowsNoSandbox(t *testing.T) {
	for reason, standIn := range map[string]string{
		"install the package bubblewrap": "",
		"No permissions":                 "echo 'bwrap: No permissions to create new namespace' >&2; exit 1",
		"a hidden file is in sight":      `shift 3; exec "$@"`, // it runs the command, and confines nothing
		"proof":                          "exit 0",
	} {
		programs := t.TempDir()
		t.Setenv("PATH", programs)
		if standIn != "" {
			if err := os.WriteFile(filepath.Join(programs, "bwrap"), []byte("#!/bin/sh\n"+standIn+"\n"), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		for mode, want := range map[Mode]string{Auto: reason, Required: reason, Off: "turned off"} {
			s, err := New(Config{Mode: mode})
			if err != nil {
				t.Fatal(err)
			}
			if err := s.Check(); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %q", mode, err, want)
			}
			child := exec.Command("/bin/sh")
			if _, err := s.Confine(child, Cell{}); (err != nil) != (mode == Required) || child.Path != "/bin/sh" {
				t.Errorf("%s: %v would run, with %v", mode, child.Args, err)
			}
		}
	}
}

func TestGrantsThatWouldUndoItAreRefused(t *testing.T) {
	root := tree(t, "site/data/admin-token", "out/file")
	if err := os.Symlink("site/data", root+"/link"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ read, write, want string }{
		{root + "/site", root + "/out", "<nil>"},
		{root + "/site/data/admin-token", root + "/out", "would open"},
		{root + "/link", root + "/out", "would open"},
		{root + "/out", root + "/site", "would open"},
		{root + "/none", root + "/out", "does not exist"},
		{"/", root + "/out", "narrower"},
	} {
		_, err := New(Config{Hidden: []string{root + "/site/data"}, Read: []string{c.read}, Write: []string{c.write}})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestAToolBringsItsInstallationButNeverTheHomeFolder(t *testing.T) {
	home := tree(t, "bin/own", "python/bin/python3", "environment/bin/pip", "downloads/headwater")
	t.Setenv("HOME", home)
	if err := os.Symlink(home+"/python/bin/python3", home+"/environment/bin/python"); err != nil {
		t.Fatal(err)
	}
	got := slices.Compact(installations([]string{".", "", home, home + "/bin", home + "/environment/bin/python", home + "/downloads/headwater"}))
	if want := []string{home + "/bin", home + "/environment", home + "/python", home + "/downloads/headwater"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPrivateSettingsAreFoundUnlessGranted(t *testing.T) {
	root := tree(t, "hosts", "default/headwater", "keys/server.key", "granted/client.ini")
	for path, mode := range map[string]os.FileMode{
		".": 0o755, "hosts": 0o644, "default": 0o755, "default/headwater": 0o640, "keys": 0o700, "granted": 0o700, "granted/client.ini": 0o600,
	} {
		if err := os.Chmod(filepath.Join(root, path), mode); err != nil {
			t.Fatal(err)
		}
	}
	if got := privateFiles(root, []string{root + "/granted"}); !slices.Equal(got, []string{root + "/default/headwater", root + "/keys"}) {
		t.Errorf("got %q", got)
	}
}
