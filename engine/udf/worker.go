package udf

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"headwater/engine/script"
	"headwater/sql/diag"
)

// A worker reads requests on descriptor 3 and answers on descriptor 4, so that nothing it prints can
// pass for a result. A request is its kind, then three big-endian 32-bit numbers (the call, the count
// of rows, the length of the body), then the body. An answer is its kind, the length and the body.
// Bodies are cells. Each request gets any number of answerRows and answerAlive, then one other answer.
const (
	// requestDescribe has a class. The answer is the kind of function, the language's version and the signatures.
	requestDescribe = 'D'
	// requestOpen makes the object for a call; see Statement.opening.
	requestOpen = 'O'
	// requestRun has the arguments of some rows; for an aggregate, a cell of rows for each group.
	requestRun = 'R'
	// requestFeed has rows for an aggregate. They come before those of the next group that it is to run.
	requestFeed = 'F'
	// requestClose ends a call.
	requestClose = 'C'
	// requestMark has the worker print logMark.
	requestMark = 'S'

	answerDone = 'K'
	// answerRows has rows of a table function, each a cell of cells: the number of its input row, then its values.
	answerRows        = 'R'
	answerAlive       = 'A'
	answerException   = 'E'
	answerOutOfMemory = 'M'

	// logMark follows all that a worker has printed for a statement.
	logMark = "\x01end of statement"

	maxBodyBytes = 1 << 30
	// startTime is the least that a new worker is given, however short the function's timeout.
	startTime = time.Minute
)

var errDiscarded = errors.New("the worker is no longer needed")

// worker is one process, for one goroutine at a time.
type worker struct {
	key      [32]byte
	dir      string
	memory   int64
	process  *script.Process
	requests *pipeEnd
	answers  *pipeEnd
	reader   *bufio.Reader
	body     []byte
	asked    bool
	marked   chan struct{}
	// expiry runs while the worker is idle.
	expiry *time.Timer
	// open has the calls of the current statement for which it holds an object.
	open []*call
}

func (p *Pool) start(ctx context.Context, b bundle, log func(string)) (*worker, error) {
	folder, err := p.runtime(ctx, b.language, log)
	if err != nil {
		return nil, err
	}
	w := &worker{key: b.key, memory: p.config.Limits.Memory, marked: make(chan struct{}, 1)}
	if w.dir, err = p.newFolder(ctx, b.files); err != nil {
		return nil, err
	}
	command := script.Command{
		Name: "the " + string(b.language) + " worker", Args: p.config.Runtimes.command(b.language, folder, w.memory),
		Dir: w.dir, Limits: p.config.Limits, Log: w.unmarked(log), Files: make([]*os.File, 2),
	}
	command.Cell.Tools = p.config.Runtimes.tools(b.language, folder)
	for _, f := range b.files {
		command.Args = append(command.Args, string(f.Kind)+":"+f.Name)
	}
	if w.requests, command.Files[0], err = newPipe(true); err == nil {
		w.answers, command.Files[1], err = newPipe(false)
	}
	if err == nil {
		w.process, err = script.Start(command)
	}
	if err != nil {
		w.discard()
		return nil, err
	}
	w.reader = bufio.NewReader(w.answers)
	return w, nil
}

func (w *worker) logTo(log func(string)) { w.process.Redirect(w.unmarked(log)) }

func (w *worker) unmarked(log func(string)) func(string) {
	return func(line string) {
		line, marked := strings.CutSuffix(line, logMark)
		if line != "" || !marked {
			log(line)
		}
		if marked && len(w.marked) == 0 {
			w.marked <- struct{}{}
		}
	}
}

// discard ends the worker, once what it has printed is logged.
func (w *worker) discard() {
	if w.process != nil {
		w.process.Stop(errDiscarded)
		<-w.process.Done()
	}
	w.requests.close()
	w.answers.close()
	w.requests, w.answers = nil, nil
	_ = os.RemoveAll(w.dir) // what stays goes with the next NewPool
}

// request is one exchange with a worker.
type request struct {
	kind byte
	// function names whom to blame.
	function   string
	call, rows int
	body       []byte
	timeout    time.Duration
	// each receives the body of each answerRows.
	each func(rows []byte) error
}

// ask returns the last answer's body, which is valid until the next request. After an error the worker is spent.
func (w *worker) ask(ctx context.Context, r request) ([]byte, error) {
	if len(r.body) > maxBodyBytes {
		return nil, diag.Errorf(script.CodeMemory, diag.Pos{}, "function %s was given more than %d GiB in one row or group", r.function, maxBodyBytes>>30)
	}
	if !w.asked {
		w.asked, r.timeout = true, max(r.timeout, startTime)
	}
	defer context.AfterFunc(ctx, func() { w.process.Stop(context.Cause(ctx)) })()
	w.body = append(w.body[:0], r.kind)
	for _, n := range []int{r.call, r.rows, len(r.body)} {
		w.body = binary.BigEndian.AppendUint32(w.body, uint32(n))
	}
	w.body, w.requests.deadline = append(w.body, r.body...), time.Now().Add(r.timeout)
	if err := w.requests.writeAll(w.body); errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, w.explain(r, err)
	}
	// A worker that stopped reading may have said why.
	for {
		kind, err := w.readAnswer(r.timeout)
		switch {
		case err != nil:
			return nil, w.explain(r, err)
		case kind == answerDone:
			return w.body, nil
		case kind == answerRows && r.each != nil:
			if err := r.each(w.body); err != nil {
				return nil, err
			}
		case kind == answerOutOfMemory:
			return nil, script.OutOfMemory("function "+r.function, w.memory)
		case kind != answerAlive:
			return nil, diag.Errorf(diag.UserScript, diag.Pos{}, "function %s failed: %s", r.function, printable(w.body))
		}
	}
}

func printable(message []byte) string {
	const most = 16 << 10
	text := strings.ReplaceAll(string(message[:min(len(message), most)]), "\x00", "")
	return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
}

var errHugeAnswer = errors.New("an answer is too long")

func (w *worker) readAnswer(timeout time.Duration) (kind byte, err error) {
	w.answers.deadline = time.Now().Add(timeout)
	var header [5]byte
	if _, err := io.ReadFull(w.reader, header[:]); err != nil {
		return 0, err
	}
	size := int(binary.BigEndian.Uint32(header[1:]))
	if size > maxBodyBytes {
		return 0, errHugeAnswer
	}
	w.body = slices.Grow(w.body[:0], size)[:size]
	_, err = io.ReadFull(w.reader, w.body)
	return header[0], err
}

// explain stops a worker that gave no answer, and says why it gave none.
func (w *worker) explain(r request, cause error) error {
	switch {
	case errors.Is(cause, os.ErrDeadlineExceeded):
		w.process.Stop(hung("the worker", r.timeout))
	case errors.Is(cause, errHugeAnswer):
		w.process.Stop(diag.Errorf(script.CodeFlooded, diag.Pos{}, "the worker was stopped for flooding its output: one batch passed %d GiB", maxBodyBytes>>30))
	default: // it has closed its end, and is surely about to exit
		defer time.AfterFunc(r.timeout, func() { w.process.Stop(hung("the worker", r.timeout)) }).Stop()
	}
	err := w.process.Wait()
	if err == nil {
		err = diag.Errorf(script.CodeExited, diag.Pos{}, "the worker exited with code 0")
	}
	failure := *diag.From(err)
	failure.Message = "function " + r.function + ": " + failure.Message
	return &failure
}

func hung(name string, timeout time.Duration) error {
	return diag.Errorf(script.CodeHung, diag.Pos{}, "%s was stopped for hanging: it gave nothing for %v", name, timeout).
		Suggest("look for an endless loop or wait, or set " + settingTimeout + " to more seconds")
}

// flushLog reports whether the worker is sound, and all that it has printed is logged.
func (w *worker) flushLog(ctx context.Context) bool {
	const patience = 5 * time.Second
	if _, err := w.ask(ctx, request{kind: requestMark, body: []byte(logMark + "\n"), timeout: patience}); err != nil {
		return false
	}
	select {
	case <-w.marked:
		return true
	case <-time.After(patience):
		return false
	}
}
