// Package diag describes errors and warnings as MaxCompute does: a code, a place and a cause.
package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Severity tells an error from a warning. The values are GraphQL's.
type Severity string

// The severities.
const (
	Error   Severity = "ERROR"
	Warning Severity = "WARNING"
)

// Pos is a place in the user's text. Both numbers start at 1, and columns count characters.
// The zero value means no place.
type Pos struct {
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

// Diagnostic is an error or a warning. A *Diagnostic is a Go error.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Pos
	// Message is the cause, without code or place.
	Message string `json:"message"`
	// Suggestion is what to try instead, such as "did you mean orders?". It may be empty.
	Suggestion string `json:"suggestion,omitempty"`
}

// Errorf returns an error at pos.
func Errorf(code Code, pos Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: Error, Code: code, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning at pos.
func Warningf(code Code, pos Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: Warning, Code: code, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// From returns the Diagnostic inside err, or else an Internal error with err's text.
func From(err error) *Diagnostic {
	if d, ok := errors.AsType[*Diagnostic](err); ok {
		return d
	}
	return Errorf(Internal, Pos{}, "%v", err)
}

// Suggest sets the suggestion and returns d.
func (d *Diagnostic) Suggest(suggestion string) *Diagnostic {
	d.Suggestion = suggestion
	return d
}

// FirstLine returns a copy of d without the rest of its message, where a stack trace or a program's output would be.
func (d *Diagnostic) FirstLine() *Diagnostic {
	short := *d
	short.Message, _, _ = strings.Cut(d.Message, "\n")
	return &short
}

// Text is the message followed by the suggestion.
func (d *Diagnostic) Text() string {
	if d.Suggestion == "" {
		return d.Message
	}
	return d.Message + "; " + d.Suggestion
}

// Error has MaxCompute's form, which its clients parse:
// "ODPS-0130071:[1,8] Semantic analysis exception - text".
func (d *Diagnostic) Error() string {
	var b strings.Builder
	b.WriteString(string(d.Code))
	b.WriteByte(':')
	if d.Line > 0 {
		fmt.Fprintf(&b, "[%d,%d]", d.Line, d.Column)
	}
	b.WriteByte(' ')
	if title := titles[d.Code]; title != "" && d.Severity != Warning {
		b.WriteString(title + " - ")
	}
	b.WriteString(d.Text())
	return b.String()
}
