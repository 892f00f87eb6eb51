package main

import (
	"errors"
	"log/slog"
	"os"
	"strings"

	"headwater/engine/job"

	"github.com/spf13/pflag"
)

// logSettings say what a server writes to standard error.
type logSettings struct {
	level  logLevel
	format logFormat
}

func (s *logSettings) addFlags(f *pflag.FlagSet) {
	s.format = "text"
	f.Var(&s.level, "log-level", "the least `level` that is logged: debug, info, warn or error")
	f.Var(&s.format, "log-format", "the `format` of the log on standard error: text or json")
}

// startLog replaces the log of a command, which has only warnings and errors, with that of a server.
func (s *settings) startLog() error {
	if err := s.readEnvironment(); err != nil {
		return err
	}
	options := &slog.HandlerOptions{Level: slog.Level(s.logs.level)}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if s.logs.format == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
	return nil
}

type logLevel slog.Level

func (l *logLevel) String() string { return strings.ToLower(slog.Level(*l).String()) }
func (*logLevel) Type() string     { return "level" }

func (l *logLevel) Set(text string) error {
	if (*slog.Level)(l).UnmarshalText([]byte(text)) != nil {
		return errors.New("it must be debug, info, warn or error")
	}
	return nil
}

type logFormat string

func (f *logFormat) String() string { return string(*f) }
func (*logFormat) Type() string     { return "format" }

func (f *logFormat) Set(text string) error {
	if *f = logFormat(strings.ToLower(text)); *f != "text" && *f != "json" {
		return errors.New("it must be text or json")
	}
	return nil
}

// logJob leaves out a job's code, parameters and messages, since they may hold secrets or rows.
func logJob(j job.Job) {
	facts := []any{"job", j.ID, "user", j.Owner.Name, "kind", j.Kind, "project", j.Project, "status", j.Status}
	if j.Parent != "" {
		facts = append(facts, "parent", j.Parent)
	}
	if !j.StartTime.IsZero() {
		facts = append(facts, "seconds", j.EndTime.Sub(j.StartTime).Seconds())
	}
	if err := j.Err(); err != nil {
		facts = append(facts, "code", err.Code)
	}
	slog.Info("job ended", facts...)
}
