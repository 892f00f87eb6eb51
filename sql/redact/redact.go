// Package redact masks the secrets that a script gives to SET, so that it can be stored and shown.
package redact

import (
	"maps"
	"regexp"
	"strings"

	"headwater/internal/secret"
	"headwater/sql/syntax"
)

// maxGlance bounds how much of a value the quick search reads, so that a script takes linear time.
const maxGlance = 4096

var (
	// looseSetting finds a SET in text that is no statement: a comment, or a statement that does not parse.
	looseSetting = regexp.MustCompile(`(?i)\bset(?:project)?\s+([^\s=;]+)\s*=\s*((?:'[^'\n]*'|"[^"\n]*"|[^;\n*]|\*+[^;\n*/])*)`)
	parameter    = regexp.MustCompile(`\$\{[^{}\s]+\}`)
)

// Text returns a script with its secrets masked. Its lines keep their numbers.
func Text(script string) string {
	script, _ = Script(script, nil)
	return script
}

// Script is Text that also masks the parameters of which a secret is made. It modifies neither argument.
func Script(script string, parameters map[string]string) (string, map[string]string) {
	r := redactor{script: script, given: parameters, parameters: parameters}
	if !r.suspects() {
		return script, parameters
	}
	r.parameters = maps.Clone(parameters)
	for _, statement := range syntax.Parse(script).Statements {
		if statement.Err == nil {
			r.loose(int(statement.Start))
			r.statement(statement.Stmt)
			r.copyTo(int(statement.End))
		}
	}
	r.loose(len(script))
	return r.masked.String(), r.parameters
}

type redactor struct {
	script            string
	given, parameters map[string]string
	// masked is what script[:done] has become.
	masked strings.Builder
	done   int
}

// suspects spares the parser nearly all scripts, by looking only around their equals signs.
func (r *redactor) suspects() bool {
	for rest := r.script; ; {
		before, after, found := strings.Cut(rest, "=")
		if !found {
			return false
		}
		rest = after
		before, key := lastWord(before)
		if _, verb := lastWord(before); !hasSuffixFold(verb, "set") && !hasSuffixFold(verb, "setproject") {
			continue
		}
		if value, _, _ := strings.Cut(after[:min(len(after), maxGlance)], ";\n"); r.isSecret(key, value) {
			return true
		}
	}
}

func lastWord(text string) (before, word string) {
	end := len(text)
	for end > 0 && text[end-1] <= ' ' {
		end--
	}
	start := end
	for start > 0 && text[start-1] > ' ' {
		start--
	}
	return text[:start], text[start:end]
}

func hasSuffixFold(text, suffix string) bool {
	return strings.EqualFold(text[max(len(text)-len(suffix), 0):], suffix)
}

func (r *redactor) isSecret(key, value string) bool {
	value = r.substitute(value)
	return secret.Blank(r.substitute(key), value) != value
}

func (r *redactor) substitute(text string) string {
	if len(r.given) == 0 {
		return text
	}
	return parameter.ReplaceAllStringFunc(text, func(written string) string {
		if value, given := r.given[parameterName(written)]; given {
			return value
		}
		return written
	})
}

func parameterName(written string) string { return written[len("${") : len(written)-len("}")] }

func (r *redactor) statement(stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.Set:
		r.setting(stmt.Key, int(stmt.End)-len(stmt.Value), int(stmt.End))
	case *syntax.If:
		for _, arm := range [][]syntax.Stmt{stmt.Then, stmt.Else} {
			for _, inner := range arm {
				r.statement(inner)
			}
		}
	}
}

func (r *redactor) loose(end int) {
	start := r.done
	for _, at := range looseSetting.FindAllStringSubmatchIndex(r.script[start:end], -1) {
		r.setting(r.script[start+at[2]:start+at[3]], start+at[4], start+at[5])
	}
	r.copyTo(end)
}

func (r *redactor) setting(key string, start, end int) {
	value := strings.TrimRight(r.script[start:end], " \t\r")
	if value == "" || !r.isSecret(key, value) {
		return
	}
	for _, written := range parameter.FindAllString(value, -1) {
		if _, given := r.given[parameterName(written)]; given {
			r.parameters[parameterName(written)] = secret.Mask
		}
	}
	if strings.Trim(parameter.ReplaceAllString(value, ""), `'"`) == "" {
		return
	}
	blanked := secret.Blank(r.substitute(key), value)
	// A mask may have swallowed the closing quote, without which the script would read otherwise.
	if quote := value[len(value)-1:]; strings.Contains(`'"`, quote) && strings.HasPrefix(blanked, quote) && !strings.HasSuffix(blanked, quote) {
		blanked += quote
	}
	r.copyTo(start)
	r.masked.WriteString(blanked + strings.Repeat("\n", strings.Count(value, "\n")-strings.Count(blanked, "\n")))
	r.done = start + len(value)
}

func (r *redactor) copyTo(end int) {
	r.masked.WriteString(r.script[r.done:end])
	r.done = end
}
