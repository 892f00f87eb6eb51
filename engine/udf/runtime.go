package udf

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"headwater/sql/diag"
)

// CodeNoRuntime is the code of a job that needs Java or Python, and cannot have it.
const CodeNoRuntime diag.Code = "HW-NO-RUNTIME"

// Language is what a function is written in.
type Language string

// The languages. Each is also the folder of its worker's sources and pinned packages.
const (
	Java   Language = "java"
	Python Language = "python"
)

//go:embed java/*.java java/pom.xml python/worker.py python/requirements.txt
var sources embed.FS

// Runtimes says where the workers' libraries are.
type Runtimes struct {
	// Dir holds what is installed. Empty means headwater/runtimes in the user's cache folder.
	Dir string
	// JavaLibraries, if set, is a folder of jars to use instead of fetching any.
	JavaLibraries string
	// Python, if set, is an interpreter that can import odps, to use instead of making an environment.
	Python string
	// SparkPython, if set, is such an interpreter on Spark's executors. Otherwise they must have this machine's, at the same path.
	SparkPython string
	// Manual forbids a job to install a runtime.
	Manual bool
}

// SandboxCheck stands for the language in the finding about the sandbox, which serves them all.
const SandboxCheck = "sandbox"

// Check is one finding about a runtime.
type Check struct {
	Language string `json:"language"`
	// Part is a program, or "runtime" for what Install sets up.
	Part   string `json:"part"`
	Ready  bool   `json:"ready"`
	Detail string `json:"detail"`
}

// Resolved returns r with absolute paths and its defaults, for a process with another home or working folder.
func (r Runtimes) Resolved() (_ Runtimes, err error) {
	if r.Dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return r, fmt.Errorf("%w; name a folder with --runtime-dir", err)
		}
		r.Dir = filepath.Join(cache, "headwater", "runtimes")
	}
	r.JavaLibraries, r.Python = r.existing(Java), r.existing(Python)
	r.Dir, err = filepath.Abs(r.Dir)
	return r, err
}

// folder is named after all that goes into it, so that no release meets another's.
func (r Runtimes) folder(language Language) (string, error) {
	r, err := r.Resolved()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	hash.Write([]byte(r.existing(language)))
	entries, _ := sources.ReadDir(string(language)) // embedded files cannot fail
	for _, entry := range entries {
		content, _ := sources.ReadFile(string(language) + "/" + entry.Name())
		hash.Write(content)
	}
	return filepath.Join(r.Dir, fmt.Sprintf("%s-%x", language, hash.Sum(nil)[:6])), nil
}

// existing is the environment that a setting names, or "".
func (r Runtimes) existing(language Language) string {
	path := r.JavaLibraries
	if language == Python {
		path = r.Python
		if found, err := exec.LookPath(path); err == nil {
			path = found
		}
	}
	if absolute, err := filepath.Abs(path); err == nil && path != "" {
		return absolute
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Install sets a runtime up unless it is there, and returns its folder, which appears only when complete.
// Maven and pip run in the caller's environment, and so use the registries that it configures.
func (r Runtimes) Install(ctx context.Context, language Language, log func(line string)) (string, error) {
	folder, err := r.folder(language)
	if err != nil || exists(folder) {
		return folder, err
	}
	log(fmt.Sprintf("Installing the %s runtime in %s.", language, folder))
	if err := r.build(ctx, language, folder); err != nil && !exists(folder) { // another process may have been first
		return "", diag.Errorf(CodeNoRuntime, diag.Pos{}, "the %s runtime could not be installed: %v", language, err).
			Suggest("see `headwater doctor`")
	}
	return folder, nil
}

func (r Runtimes) build(ctx context.Context, language Language, folder string) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(folder), "installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	own, _ := fs.Sub(sources, string(language))
	if err := os.CopyFS(dir, own); err != nil {
		return err
	}
	for _, args := range r.steps(language, dir) {
		if err := runStep(ctx, dir, args); err != nil {
			return err
		}
	}
	return os.Rename(dir, folder)
}

func runStep(ctx context.Context, dir string, args []string) error {
	step := exec.CommandContext(ctx, args[0], args[1:]...)
	step.Dir = dir
	if output, err := step.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(args[0]), err, output[max(0, len(output)-2000):])
	}
	return nil
}

func pipInstall(python string, args ...string) []string {
	return append([]string{python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"}, args...)
}

// Interpreter returns a Python that has PyODPS, and installs it if it must.
func (r Runtimes) Interpreter(ctx context.Context, log func(line string)) (string, error) {
	folder, err := r.Install(ctx, Python, log)
	return r.python(folder), err
}

// AddPackages installs requirements, written as pip takes them, in the installed Python runtime. Its pinned packages stay as they are.
func (r Runtimes) AddPackages(ctx context.Context, requirements []string) error {
	folder, err := r.folder(Python)
	if err != nil {
		return err
	}
	if r.Python != "" {
		return fmt.Errorf("the environment of %s is your own: install packages with its pip", r.Python)
	}
	args := pipInstall(r.python(folder), "--constraint", filepath.Join(folder, "requirements.txt"), "--")
	return runStep(ctx, "", append(args, requirements...))
}

func (r Runtimes) steps(language Language, dir string) (steps [][]string) {
	fetch := r.existing(language) == ""
	if language == Python {
		python := r.python(dir)
		if fetch {
			steps = [][]string{
				{"python3", "-m", "venv", "environment"},
				pipInstall(python, "--no-deps", "--requirement", "requirements.txt"),
			}
		}
		return append(steps, []string{python, "-I", "-c", "import odps.udf"})
	}
	if fetch {
		steps = [][]string{{"mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=lib"}}
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.java"))
	return append(steps, append([]string{"javac", "--release", "11", "-encoding", "UTF-8", "-proc:none", "-cp", r.jars(dir), "-d", "classes"}, files...))
}

func (r Runtimes) python(folder string) string {
	return cmp.Or(r.existing(Python), filepath.Join(folder, "environment", "bin", "python"))
}

func (r Runtimes) jars(folder string) string {
	return filepath.Join(cmp.Or(r.existing(Java), filepath.Join(folder, "lib")), "*")
}

// command starts a worker of the runtime in folder.
func (r Runtimes) command(language Language, folder string, memory int64) []string {
	if language == Python {
		return []string{r.python(folder), "-I", "-B", "-X", "utf8", filepath.Join(folder, "worker.py")}
	}
	// A small young generation keeps the garbage of a batch in the processor's cache.
	args := []string{"java", "-XX:+UseSerialGC", "-Xmn8m", "-XX:-UsePerfData", "-Djava.io.tmpdir=.", "-Dfile.encoding=UTF-8"}
	if memory > 0 {
		// The rest of the limit is for the JVM itself.
		args = append(args, "-Xmx"+strconv.FormatInt(max(memory>>20*3/4, 16), 10)+"m")
	}
	return append(args, "-cp", filepath.Join(folder, "classes")+":"+r.jars(folder), "headwater.Worker")
}

// tools returns what a worker of the runtime in folder must see in a sandbox.
func (r Runtimes) tools(language Language, folder string) []string {
	if language == Python {
		return []string{folder, r.python(folder)}
	}
	java, _ := exec.LookPath("java") // without it, the worker's start says so
	return []string{folder, r.existing(Java), java}
}

// Tools returns what a job needs to see in a sandbox, to run a command that uses the Python runtime.
func (r Runtimes) Tools() []string {
	folder, err := r.folder(Python)
	if err != nil {
		return nil
	}
	return r.tools(Python, folder)
}

// Doctor says what each runtime needs and what of that is missing, and last whether the sandbox is in force.
func (c Config) Doctor(ctx context.Context) []*Check {
	confined := &Check{Language: SandboxCheck, Part: "bwrap", Ready: true, Detail: "in force: users' code cannot read the data folder or the admin token"}
	if err := c.Limits.Sandbox.Check(); err != nil {
		confined.Ready, confined.Detail = false, "not in force: "+err.Error()
	}
	return append(c.Runtimes.checks(ctx), confined)
}

func (r Runtimes) checks(ctx context.Context) (checks []*Check) {
	for _, language := range []Language{Java, Python} {
		folder, err := r.folder(language)
		installed := err == nil && exists(folder)
		for _, program := range r.programs(language, folder, installed) {
			checks = append(checks, checkProgram(ctx, language, program))
		}
		check := &Check{Language: string(language), Part: "runtime", Ready: installed, Detail: folder}
		if err != nil {
			check.Detail = err.Error()
		} else if !installed {
			check.Detail = "run `headwater runtime install " + string(language) + "`"
		}
		checks = append(checks, check)
	}
	return checks
}

func (r Runtimes) programs(language Language, folder string, installed bool) []string {
	switch own := r.existing(language) != ""; {
	case language == Python && (installed || own):
		return []string{r.python(folder)}
	case language == Python:
		return []string{"python3"}
	case installed:
		return []string{"java"}
	case own:
		return []string{"java", "javac"}
	default:
		return []string{"java", "javac", "mvn"}
	}
}

func checkProgram(ctx context.Context, language Language, program string) *Check {
	check, args := &Check{Language: string(language), Part: filepath.Base(program)}, []string{"--version"}
	if program == "mvn" {
		args = append(args, "--quiet", "--batch-mode")
	}
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	check.Detail, _, _ = strings.Cut(strings.ReplaceAll(string(output), "\x1b[0m", ""), "\n")
	if check.Ready = err == nil; errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		check.Detail = "not found; " + map[Language]string{
			Java: "install a JDK of version 11 or later, and Maven", Python: "install Python 3.11 or later",
		}[language]
	}
	return check
}
