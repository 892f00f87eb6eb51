package udf

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"headwater/engine/resource"
	"headwater/engine/script"
	"headwater/internal/cells"
	"headwater/sql/diag"
	"headwater/sql/plan"
)

const (
	transformName = "the command of TRANSFORM"
	maxRowBytes   = 64 << 20
)

// transform starts a command without a shell, writes rows to its input and reads rows from its output.
func (s *Statement) transform(t *plan.Transform, next func() ([][]byte, error), emit func(int64, []byte) error) error {
	files, err := s.transformResources(t)
	if err = cmp.Or(s.checkRight(), err); err != nil {
		return err
	}
	command := script.Command{Name: transformName, Limits: s.pool.config.Limits, Log: s.job.Log}
	if command.Args, err = commandWords(t.Command, files); err != nil {
		return err
	}
	if command.Dir, err = s.pool.newFolder(s.ctx, files); err != nil {
		return err
	}
	defer os.RemoveAll(command.Dir)
	var input, output *os.File
	if command.Stdin, input, err = os.Pipe(); err != nil {
		return err
	}
	defer input.Close()
	if output, command.Stdout, err = os.Pipe(); err != nil {
		return errors.Join(err, command.Stdin.Close())
	}
	defer output.Close()
	process, err := script.Start(command)
	if err != nil {
		return err
	}
	defer context.AfterFunc(s.ctx, func() { process.Stop(context.Cause(s.ctx)) })()

	// Taking input is progress too, since a command such as sort prints nothing until it has all.
	timeout := s.timeout()
	watchdog := time.AfterFunc(timeout, func() {
		process.Stop(hung(transformName, timeout))
		_ = output.Close() // a process that has left the group may hold the other end
	})
	defer watchdog.Stop()
	progress := func() { watchdog.Reset(timeout) }
	written := make(chan struct{})
	go func() {
		defer close(written)
		defer input.Close()
		if err := newRowFormat(t.InputFormat).writeRows(input, next, progress); err != nil {
			process.Stop(err)
		}
	}()
	if err := newRowFormat(t.OutputFormat).readRows(progressReader{output, progress}, t, emit); err != nil {
		process.Stop(err)
	}
	err = process.Wait()
	_ = input.Close() // ends a write that nothing will read
	<-written
	return err
}

func (s *Statement) transformResources(t *plan.Transform) ([]resource.File, error) {
	names := slices.Concat(t.Resources, strings.FieldsFunc(s.setting(settingResources), func(r rune) bool { return r == ',' || r == ' ' }))
	return s.job.Resources(s.job.Project, names)
}

// commandWords splits a command as a shell would. A resource is run by its bare name, and python is Python 3.
func commandWords(command string, files []resource.File) ([]string, error) {
	words, err := shellquote.Split(command)
	if err != nil || len(words) == 0 {
		return nil, diag.Errorf(diag.Semantic, diag.Pos{}, "USING %q is empty or has an unclosed quote", command)
	}
	if slices.ContainsFunc(files, func(f resource.File) bool { return f.Name == words[0] }) {
		words[0] = "./" + words[0]
	} else if words[0] == "python" {
		words[0] = "python3"
	}
	return words, nil
}

type progressReader struct {
	io.Reader
	progress func()
}

func (r progressReader) Read(p []byte) (int, error) {
	defer r.progress()
	return r.Reader.Read(p)
}

// rowFormat is a ROW FORMAT DELIMITED.
type rowFormat struct {
	field, line byte
	// escape, if it is set, makes the next byte plain text.
	escape  byte
	escapes bool
	null    string
}

func newRowFormat(options map[string]string) rowFormat {
	f := rowFormat{field: '\t', line: '\n', null: `\N`}
	for key, delimiter := range map[string]*byte{"fields": &f.field, "lines": &f.line, "escaped": &f.escape} {
		if text := options[key]; text != "" {
			*delimiter = text[0]
		}
	}
	f.escapes = options["escaped"] != ""
	if null, set := options["null"]; set {
		f.null = null
	}
	return f
}

// writeRows stops without an error at a command that reads no more, as head does.
func (f rowFormat) writeRows(w io.Writer, next func() ([][]byte, error), progress func()) error {
	var text []byte
	for {
		rows, err := next()
		if err != nil || len(rows) == 0 {
			return err
		}
		text = text[:0]
		for _, row := range rows {
			text = f.appendRow(text, row)
		}
		if _, err := w.Write(text); err != nil {
			return nil //nolint:nilerr // its exit code tells whether that is a failure
		}
		progress()
	}
}

func (f rowFormat) appendRow(text, row []byte) []byte {
	for len(row) > 0 {
		value, null, rest := cells.Cut(row)
		switch {
		case null:
			text = append(text, f.null...)
		case !f.escapes:
			text = append(text, value...)
		default:
			for _, c := range value {
				if c == f.field || c == f.line || c == f.escape {
					text = append(text, f.escape)
				}
				text = append(text, c)
			}
		}
		if row = rest; len(row) > 0 {
			text = append(text, f.field)
		}
	}
	return append(text, f.line)
}

// readRows gives NULL for a column that a line lacks, and drops fields beyond the last column.
func (f rowFormat) readRows(r io.Reader, t *plan.Transform, emit func(int64, []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxRowBytes)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		line, rest, found := f.cut(data, f.line)
		if !found && (!atEnd || len(data) == 0) {
			return 0, nil, nil
		}
		return len(data) - len(rest), line, nil
	})
	var row []byte
	for lines.Scan() {
		rest, more := lines.Bytes(), true
		row = row[:0]
		for i := range t.Output {
			field, present := rest, more
			if !t.Keyed || i == 0 {
				field, rest, more = f.cut(rest, f.field)
			}
			if !present || string(field) == f.null {
				row = cells.AppendNull(row)
			} else {
				row = cells.Append(row, strings.ToValidUTF8(f.unescape(field), "\uFFFD"))
			}
		}
		if err := emit(0, row); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return diag.Errorf(script.CodeFlooded, diag.Pos{}, "%s was stopped for flooding its output: one row passed %d MiB", transformName, maxRowBytes>>20)
	}
	return lines.Err()
}

// cut is bytes.Cut at the first delimiter that is not escaped.
func (f rowFormat) cut(text []byte, delimiter byte) (before, after []byte, found bool) {
	if !f.escapes {
		return bytes.Cut(text, []byte{delimiter})
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[:i], text[i+1:], true
		case f.escape:
			i++
		}
	}
	return text, nil, false
}

func (f rowFormat) unescape(field []byte) string {
	if !f.escapes {
		return string(field)
	}
	var plain strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] == f.escape && i+1 < len(field) {
			i++
		}
		plain.WriteByte(field[i])
	}
	return plain.String()
}
