// Package syntax parses MaxCompute SQL, and the Hive forms that are found beside it, into trees with positions.
//
// Strings in a tree share memory with the whole script: clone those that are kept for long.
package syntax

import (
	"maps"
	"strings"

	"headwater/internal/suggest"
	"headwater/sql/diag"
)

// Input past these limits is refused. They bound the height of every tree, so code that walks one may recurse.
const (
	// MaxScriptBytes bounds one script.
	MaxScriptBytes = 256 << 20
	// MaxStatementBytes bounds one statement. MaxCompute's own limit is 2 MB.
	MaxStatementBytes = 8 << 20
	// MaxNesting bounds brackets, calls, CASEs and subqueries inside one another.
	MaxNesting = 5_000
	// MaxChain bounds a run of joins, or of operators such as a + b + c. Runs of AND, OR and UNION,
	// lists and the arms of a CASE have no bound but the statement's size.
	MaxChain = 20_000
)

// Script is a parsed text. Empty statements are left out.
type Script struct {
	Statements []*Statement
}

// Statement is one statement of a script. Exactly one of Stmt and Err is set.
type Statement struct {
	Span
	Source *Source
	// Text has parameters replaced, and lacks the semicolon and the comments around the statement.
	Text string
	Stmt Stmt
	Err  *diag.Diagnostic
}

// Parse parses a script, going on at the next statement after an error. Each ${name} is left as it is:
// a Parameter where it stands for a value, and otherwise part of a name or a string.
func Parse(text string) *Script {
	return parseScript(&Source{text: text, written: text})
}

// ParseWith is Parse after each ${name} outside comments has been replaced by its value.
// One that has no value is its statement's error.
func ParseWith(text string, parameters map[string]string) *Script {
	if len(text) > MaxScriptBytes {
		return Parse(text)
	}
	source, unset := substitute(text, parameters)
	script := parseScript(source)
	for _, statement := range script.Statements {
		for len(unset) > 0 && unset[0].Start < statement.Start {
			unset = unset[1:]
		}
		if len(unset) > 0 && unset[0].Start < statement.End {
			statement.Stmt, statement.Err = nil, unsetError(source, unset[0], parameters)
		}
	}
	return script
}

func unsetError(source *Source, at Span, parameters map[string]string) *diag.Diagnostic {
	name := source.Text(Span{at.Start + 2, at.End - 1})
	suggestion := suggest.DidYouMean(name, maps.Keys(parameters))
	if suggestion == "" {
		suggestion = "give the job a parameter named " + name
	}
	return diag.Errorf(diag.Parse, source.pos(at.Start), "parameter ${%s} has no value", name).Suggest(suggestion)
}

func parseScript(source *Source) *Script {
	if len(source.text) > MaxScriptBytes {
		err := diag.Errorf(diag.Parse, diag.Pos{Line: 1, Column: 1}, "the script is larger than %d MB", MaxScriptBytes>>20)
		return &Script{Statements: []*Statement{{Source: &Source{}, Err: err.Suggest("split it into several")}}}
	}
	p := newParser(source)
	defer p.release()
	script := &Script{}
	for p.startStatement() {
		script.Statements = append(script.Statements, p.wholeStatement())
	}
	return script
}

// ParseExpr parses one expression, such as a stored default value. Its error is a *diag.Diagnostic.
func ParseExpr(text string) (Expr, *Source, error) {
	if len(text) > MaxStatementBytes {
		return nil, nil, diag.Errorf(diag.Parse, diag.Pos{}, "the text is larger than %d MB", MaxStatementBytes>>20)
	}
	source := &Source{text: text, written: text}
	p := newParser(source)
	defer p.release()
	p.scanner.mode = inSQL
	p.startStatement()
	var expr Expr
	failure := p.attempt(func() {
		if expr = p.expr(); p.tok.kind != endToken {
			p.expected("nothing more")
		}
	})
	if failure != nil {
		return nil, nil, failure.diagnostic(source)
	}
	return expr, source, nil
}

// Complete says whether text ends with a statement's semicolon, so that a prompt need not ask for more.
func Complete(text string) bool {
	s := scanner{src: text}
	var last token
	hasBlock := false
	for t := s.next(); t.kind != endToken; t = s.next() {
		if t.kind == unclosedToken {
			return false
		}
		hasBlock = hasBlock || t.kind == wordToken && strings.EqualFold(text[t.Start:t.End], "begin")
		last = t
	}
	if last.text != ";" || !hasBlock {
		return last.text == ";"
	}
	statements := Parse(text).Statements
	final := statements[len(statements)-1]
	return final.Err == nil || final.End < last.End
}
