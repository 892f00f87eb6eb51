package udf

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"headwater/engine/resource"
	"headwater/internal/cells"
	"headwater/sql/diag"
	"headwater/sql/plan"
)

// A shipment is the jar by which Spark's executors run a statement's code. It holds:
//
//	headwater/      the classes of bridge/, which start the same workers as a Pool and speak their protocol
//	bundles/N/      what a process finds in its folder: resources, and a worker's own files in runtimeFolder
//	recipes/NAME    cells: a bundle's path, whom to blame, the timeout in seconds, an opening, then the command's words
//
// A function's recipe is named by the number of its call, and a TRANSFORM's by t and its index.

const runtimeFolder = ".runtime"

//go:embed bridge
var bridgeSources embed.FS

// bridge holds the compiled classes by path, once a statement has needed them.
var bridge struct {
	sync.Mutex
	classes map[string][]byte
}

type shipment struct {
	*Statement
	contents map[string][]byte
	// bundles has the path of each that has been added.
	bundles map[[32]byte]string
}

// Jar returns the shipment of the calls that have been rendered so far, and of transforms.
func (s *Statement) Jar(transforms []*plan.Transform) ([]byte, error) {
	if err := s.checkRight(); err != nil {
		return nil, err
	}
	classes, err := bridgeClasses(s.ctx)
	if err != nil {
		return nil, diag.Errorf(CodeNoRuntime, diag.Pos{}, "users' code cannot be sent to Spark: %v", err).Suggest("install a JDK of version 11 or later on the server")
	}
	sh := &shipment{Statement: s, contents: map[string][]byte{}, bundles: map[[32]byte]string{}}
	for _, c := range s.calls {
		if err := sh.addCall(c); err != nil {
			return nil, err
		}
	}
	for i, t := range transforms {
		if err := sh.addTransform("t"+strconv.Itoa(i), t); err != nil {
			return nil, err
		}
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, files := range []map[string][]byte{classes, sh.contents} {
		for name, content := range files {
			entry, _ := archive.Create(name) // writing to memory cannot fail
			_, _ = entry.Write(content)
		}
	}
	err = archive.Close()
	return jar.Bytes(), err
}

func (sh *shipment) addRecipe(name, bundle, blamed, opening string, words []string) {
	seconds := strconv.Itoa(max(1, int(sh.timeout().Seconds())))
	sh.contents["recipes/"+name] = []byte(cells.Join(slices.Concat([]string{bundle, blamed, seconds, opening}, words)...))
}

func (sh *shipment) addCall(c *call) error {
	runtimes, language := sh.pool.config.Runtimes, c.bundle.language
	folder, err := sh.pool.runtime(sh.ctx, language, sh.job.Log)
	if err != nil {
		return err
	}
	bundle, added := sh.bundles[c.bundle.key]
	if !added {
		if bundle, err = sh.addBundle(c.bundle.files); err != nil {
			return err
		}
		sh.bundles[c.bundle.key] = bundle
		own := path.Join(bundle, runtimeFolder)
		if language == Python {
			sh.contents[own+"/worker.py"], err = sources.ReadFile("python/worker.py")
		} else {
			err = cmp.Or(readTree(sh.contents, own+"/classes", filepath.Join(folder, "classes")), readTree(sh.contents, own+"/lib", filepath.Dir(runtimes.jars(folder))))
		}
		if err != nil {
			return err
		}
	}
	// Java cannot give a child further descriptors, so a shell moves the pipes there.
	words := []string{"sh", "-c", `exec "$@" 3<&0 4>&1 1>&2 </dev/null`, "sh"}
	onExecutor := Runtimes{Python: cmp.Or(runtimes.SparkPython, runtimes.python(folder))}
	command := onExecutor.command(language, runtimeFolder, sh.pool.config.Limits.Memory)
	if language == Python {
		command[0] = onExecutor.Python // as it is written, not as this machine would find it
	}
	words = append(words, command...)
	for _, f := range c.bundle.files {
		words = append(words, string(f.Kind)+":"+f.Name)
	}
	sh.addRecipe(strconv.Itoa(c.number), bundle, "function "+c.name, string(sh.opening(c)), words)
	return nil
}

func (sh *shipment) addTransform(name string, t *plan.Transform) error {
	files, err := sh.transformResources(t)
	if err != nil {
		return err
	}
	words, err := commandWords(t.Command, files)
	if err != nil {
		return err
	}
	bundle, err := sh.addBundle(files)
	lineEnds := string([]byte{newRowFormat(t.InputFormat).line, newRowFormat(t.OutputFormat).line})
	sh.addRecipe(name, bundle, transformName, lineEnds, append([]string{"sh", "-c", `exec "$@"`, "sh"}, words...))
	return err
}

func (sh *shipment) addBundle(files []resource.File) (string, error) {
	dir, err := sh.pool.newFolder(sh.ctx, files)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	bundle := "bundles/" + filepath.Base(dir) + "/"
	return bundle, readTree(sh.contents, bundle, dir)
}

// readTree adds the files under dir to contents, under prefix.
func readTree(contents map[string][]byte, prefix, dir string) error {
	tree := os.DirFS(dir)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents[path.Join(prefix, name)], err = fs.ReadFile(tree, name)
		}
		return err
	})
}

func bridgeClasses(ctx context.Context) (map[string][]byte, error) {
	bridge.Lock()
	defer bridge.Unlock()
	if bridge.classes != nil {
		return bridge.classes, nil
	}
	dir, err := os.MkdirTemp("", "headwater-bridge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := cmp.Or(os.CopyFS(dir, bridgeSources), os.CopyFS(dir, sources)); err != nil {
		return nil, err
	}
	own, _ := fs.Glob(bridgeSources, "bridge/*.java") // the patterns are well formed
	stubs, _ := fs.Glob(bridgeSources, "bridge/stubs/*.java")
	javac := exec.CommandContext(ctx, "javac", slices.Concat([]string{"--release", "11", "-proc:none", "-d", "classes", "java/Cells.java"}, own, stubs)...)
	javac.Dir = dir
	if output, err := javac.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("javac: %w %.1000s", err, output)
	}
	classes := map[string][]byte{}
	if err := readTree(classes, "headwater", filepath.Join(dir, "classes", "headwater")); err != nil {
		return nil, err
	}
	bridge.classes = classes
	return classes, nil
}
