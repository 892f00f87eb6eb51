// Package udf runs users' Java and Python functions in worker processes, and TRANSFORM's commands.
//
// A worker is started for one set of resources, in a folder that holds them. One statement uses it at
// a time; it then stays warm for the next that needs the same contents. A worker that fails is not reused.
package udf

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"headwater/engine/resource"
	"headwater/engine/script"
	"headwater/sql/diag"
)

// The defaults of Config.
const (
	DefaultTimeout   = 10 * time.Minute
	DefaultPipeBytes = 16 << 30
)

const (
	maxIdle  = 8
	idleTime = 5 * time.Minute
)

// Config is the settings of a Pool.
type Config struct {
	// Dir is a folder that the pool owns and empties.
	Dir      string
	Runtimes Runtimes
	Limits   script.Limits
	// Timeout is how long a worker may take over a batch, or a command over its next row. Zero means DefaultTimeout.
	Timeout time.Duration
	// PipeBytes bounds the rows that a table function or a command may give. Zero means DefaultPipeBytes.
	PipeBytes int64
}

// Pool keeps workers between statements.
type Pool struct {
	config Config
	// installing has an entry while a runtime is installed, so that jobs wait for it rather than repeat it.
	installing map[Language]chan struct{}

	mu     sync.Mutex
	idle   []*worker
	closed bool
}

// NewPool empties config.Dir. It starts nothing, and needs neither Java nor Python.
func NewPool(config Config) (*Pool, error) {
	p := &Pool{config: config, installing: map[Language]chan struct{}{Java: make(chan struct{}, 1), Python: make(chan struct{}, 1)}}
	return p, errors.Join(os.RemoveAll(config.Dir), os.MkdirAll(config.Dir, 0o700))
}

// Runtimes returns where the workers' libraries are.
func (p *Pool) Runtimes() Runtimes { return p.config.Runtimes }

// Doctor is that of the pool's Config.
func (p *Pool) Doctor(ctx context.Context) []*Check { return p.config.Doctor(ctx) }

// Close stops the idle workers. Those in use stop when their statements end.
func (p *Pool) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, w := range idle {
		w.discard()
	}
}

// bundle is the code and data that a worker is started with.
type bundle struct {
	language Language
	files    []resource.File
	// key is the same for bundles of the same contents.
	key [sha256.Size]byte
}

func newBundle(language Language, files []resource.File) bundle {
	contents := string(language)
	for _, f := range files {
		contents += fmt.Sprintln(f.Name, f.Kind, f.Digest)
	}
	return bundle{language: language, files: files, key: sha256.Sum256([]byte(contents))}
}

// take returns a worker that nothing else uses until it is given back or discarded.
func (p *Pool) take(ctx context.Context, b bundle, log func(string)) (*worker, error) {
	for {
		w := p.removeIdle(func(w *worker) bool { return w.key == b.key })
		if w == nil {
			return p.start(ctx, b, log)
		}
		select {
		case <-w.process.Done():
			w.discard()
		default:
			w.expiry.Stop()
			w.logTo(log)
			return w, nil
		}
	}
}

func (p *Pool) removeIdle(match func(*worker) bool) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, match)
	if i < 0 {
		return nil
	}
	w := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return w
}

func (p *Pool) giveBack(w *worker) {
	w.process.Redirect(nil)
	p.mu.Lock()
	w.expiry = time.AfterFunc(idleTime, func() {
		if p.removeIdle(func(idle *worker) bool { return idle == w }) != nil {
			w.discard()
		}
	})
	p.idle = append(p.idle, w)
	var surplus *worker
	if p.closed || len(p.idle) > maxIdle {
		surplus, p.idle = p.idle[0], p.idle[1:]
	}
	p.mu.Unlock()
	if surplus != nil {
		surplus.discard()
	}
}

// runtime returns the folder of a runtime, which it installs if it must and may.
func (p *Pool) runtime(ctx context.Context, language Language, log func(string)) (string, error) {
	runtimes := p.config.Runtimes
	if folder, err := runtimes.folder(language); err != nil || exists(folder) {
		return folder, err
	}
	if runtimes.Manual && runtimes.existing(language) == "" {
		return "", diag.Errorf(CodeNoRuntime, diag.Pos{}, "the %s runtime is not installed, and this server does not let a job install it", language).
			Suggest("run `headwater runtime install " + string(language) + "` as the server's user")
	}
	select {
	case p.installing[language] <- struct{}{}:
		defer func() { <-p.installing[language] }()
		return runtimes.Install(ctx, language, log)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// Python returns an interpreter that has PyODPS, and installs it if it must and may.
func (p *Pool) Python(ctx context.Context, log func(line string)) (string, error) {
	folder, err := p.runtime(ctx, Python, log)
	return p.config.Runtimes.python(folder), err
}

// newFolder returns a folder that holds files.
func (p *Pool) newFolder(ctx context.Context, files []resource.File) (string, error) {
	dir, err := os.MkdirTemp(p.config.Dir, "")
	if err != nil {
		return "", err
	}
	if err := resource.Place(ctx, files, dir); err != nil {
		_ = os.RemoveAll(dir) // or else the next NewPool does
		return "", err
	}
	return dir, nil
}
