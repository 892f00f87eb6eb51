package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const systemSettings = "/etc"

// system is what programs need in order to run. /run, /var and the home folders are not among it: they
// hold logs, backups, and sockets through which a child could have work done outside.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store", systemSettings,
	"/etc/resolv.conf", // often a link into /run
	"/sys/devices/system/cpu", "/sys/fs/cgroup", "/var/cache/fontconfig",
}

// temporaryFolders all stand for one folder on disk, since what a tmpfs holds counts against no limit.
var temporaryFolders = []string{"/tmp", "/var/tmp", "/dev/shm"}

// exposure is how a path appears to a child. Of two for one path, the greater holds.
type exposure int

const (
	readable exposure = iota
	writable
	hidden
)

// mount is a path of the host. name is how it was given, and actual has no links.
type mount struct {
	name, actual string
	exposure     exposure
}

// mounts returns the options that build a child's file system.
func (s *Sandbox) mounts(cell Cell, temporary string) []string {
	// Through /dev/tty a child could type on the terminal of the server's user.
	options := []string{"--proc", "/proc", "--dev", "/dev", "--dev-bind", "/dev/null", "/dev/tty"}
	for _, folder := range temporaryFolders {
		options = append(options, "--bind", temporary, folder)
	}
	tools := installations(slices.Concat(filepath.SplitList(os.Getenv("PATH")), s.config.Tools, cell.Tools))
	mounts := slices.Concat(
		resolve(readable, slices.Concat(system, tools, s.config.Read)...),
		resolve(writable, slices.Concat(s.config.Write, []string{cell.Folder})...),
		resolve(hidden, slices.Concat(s.config.Hidden, s.private())...),
	)
	// A folder comes before what is in it.
	slices.SortFunc(mounts, func(a, b mount) int {
		return cmp.Or(cmp.Compare(a.actual, b.actual), cmp.Compare(a.exposure, b.exposure))
	})
	var placed []mount
	sealed := []string{"--remount-ro", "/dev", "--remount-ro", "/"}
	for _, m := range mounts {
		if exposureOf(placed, m.actual) == m.exposure {
			continue
		}
		placed = append(placed, m)
		switch {
		case m.exposure == readable:
			options = append(options, "--ro-bind", m.actual, m.actual)
		case m.exposure == writable:
			options = append(options, "--bind", m.actual, m.actual)
		case isFolder(m.actual):
			options, sealed = append(options, "--tmpfs", m.actual), append(sealed, "--remount-ro", m.actual)
		default:
			options = append(options, "--ro-bind", "/dev/null", m.actual)
		}
	}
	return slices.Concat(options, links(mounts, placed), sealed)
}

// links lets what is shown be reached by the name that it was given, as /bin is where it stands for /usr/bin.
func links(mounts, placed []mount) (options []string) {
	slices.SortFunc(mounts, func(a, b mount) int { return cmp.Compare(a.name, b.name) })
	for _, m := range mounts {
		if m.exposure != hidden && m.name != m.actual && exposureOf(placed, m.name) == hidden && !slices.Contains(temporaryFolders, m.name) {
			options, placed = append(options, "--symlink", m.actual, m.name), append(placed, mount{actual: m.name, exposure: m.exposure})
		}
	}
	return options
}

// exposureOf is that of the last mount which holds path.
func exposureOf(placed []mount, path string) exposure {
	for _, m := range slices.Backward(placed) {
		if within(path, m.actual) {
			return m.exposure
		}
	}
	return hidden
}

func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// resolve leaves out the paths that do not exist.
func resolve(e exposure, paths ...string) (mounts []mount) {
	for _, path := range paths {
		name, err := filepath.Abs(path)
		if path == "" || err != nil {
			continue
		}
		if target, err := filepath.EvalSymlinks(name); err == nil {
			mounts = append(mounts, mount{name, target, e})
		}
	}
	return mounts
}

// installations returns what tools need in order to run: for PREFIX/bin or a program in it, PREFIX,
// and the same for the program that a link leads to, as that of a Python environment does.
func installations(tools []string) (paths []string) {
	home, _ := os.UserHomeDir()
	// All of these would be far more than a program.
	tooWide := append([]string{"/", "/var", "/run", "/srv", "/home", filepath.Clean(home)}, temporaryFolders...)
	for _, tool := range resolve(readable, slices.DeleteFunc(tools, func(path string) bool { return !filepath.IsAbs(path) })...) {
		for _, path := range []string{tool.name, tool.actual} {
			folder := path
			if !isFolder(path) {
				folder = filepath.Dir(path)
			}
			if prefix := filepath.Dir(folder); slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder)) && !slices.Contains(tooWide, prefix) {
				path = prefix
			}
			if !slices.Contains(tooWide, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// privateFiles lists what is under root and not for all users to read, such as /etc/shadow, or a file
// that sets the admin token. The children of a server that runs as root would own those.
func privateFiles(root string, granted []string) (paths []string) {
	grants := resolve(readable, granted...)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what the server cannot list, its children cannot
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 && exposureOf(grants, path) == hidden {
			if paths = append(paths, path); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}

func checkGrants(config Config) error {
	secrets := resolve(hidden, config.Hidden...)
	for flag, paths := range map[string][]string{"--sandbox-read": config.Read, "--sandbox-write": config.Write} {
		for _, path := range paths {
			granted := resolve(readable, path)
			if len(granted) == 0 {
				return fmt.Errorf("%s: %q does not exist", flag, path)
			}
			for _, whole := range append([]string{"/proc", "/dev"}, temporaryFolders...) {
				if within(whole, granted[0].actual) {
					return fmt.Errorf("%s: each job has a %s of its own, so name a narrower path than %s", flag, whole, path)
				}
			}
			for _, secret := range secrets {
				// Who may write above a secret could move it to where it is not hidden.
				if within(granted[0].actual, secret.actual) || flag == "--sandbox-write" && within(secret.actual, granted[0].actual) {
					return fmt.Errorf("%s: %s would open %s to users' code", flag, path, secret.name)
				}
			}
		}
	}
	return nil
}
