package builtin

import (
	"fmt"
	"strconv"
	"strings"

	"headwater/sql/builtin/internal/pattern"
)

// mark is a Unicode noncharacter. It is put around matches, so that split can tell them from the rest.
const mark = `'\uFFFF'`

// javaPattern is the regular expression in operand i as Java reads it.
func (r *sparkCall) javaPattern(i int) string {
	expression, constant := r.text(i)
	if !constant {
		foreign := ref(i) + " RLIKE " + sparkQuote(pattern.NotJava)
		return ifElse(foreign, sparkFail(NotOnSpark, "the regular expression %s cannot run on Spark unless it is a constant", ref(i)), "concat('(?d)', "+ref(i)+")")
	}
	return sparkQuote(pattern.Java(expression))
}

// matching is javaPattern for the functions to which an empty expression is dirty data.
func (r *sparkCall) matching(body func(expression string) string) string {
	if _, constant := r.text(1); constant {
		return body(r.javaPattern(1))
	}
	return ifElse("$2 = ''", r.dirty("the regular expression is empty%s", "left($1, 0)"), body(r.javaPattern(1)))
}

func sparkRlike(r *sparkCall) string {
	const fasterThanJava = 8 // searches for a plain word
	if p := r.pattern(1); p != nil {
		if words := p.Words(fasterThanJava); words != nil {
			for i, word := range words {
				words[i] = "contains($1, " + sparkQuote(word) + ")"
			}
			return "(" + strings.Join(words, " OR ") + ")"
		}
	}
	return r.matching(func(expression string) string { return "($1 RLIKE " + expression + ")" })
}

// sparkExtract renders Spark's function of the same name.
func sparkExtract(r *sparkCall) string {
	return r.matching(func(expression string) string {
		return r.Function.Name + "($1, " + expression + ", " + r.optional(2, "1") + ")"
	})
}

// fromStart renders a call whose third operand is a start position. body gets the text from there on.
func (r *sparkCall) fromStart(body func(text, expression string) string) string {
	return r.matching(func(expression string) string {
		if start, _ := r.integer(2); len(r.Args) == 2 || start == 1 {
			return body("$1", expression)
		}
		if p := r.pattern(1); p == nil || p.LooksBack() {
			return r.cannot("from a start position, with an expression that is not constant or looks at the text before it,")
		}
		return ifElse("$3 < 1", r.dirty("the start position is %s, and must be 1 or more", "$3"), body("substr($1, "+r.bounded(2)+")", expression))
	})
}

// occurrence guards body against an operand i that is below least.
func (r *sparkCall) occurrence(i int, least int64, body string) string {
	if n, constant := r.integer(i); i >= len(r.Args) || constant && n >= least {
		return body
	}
	return ifElse(fmt.Sprint(ref(i), " < ", least), r.dirty(fmt.Sprintf("the occurrence is %%s, and must be %d or more", least), ref(i)), body)
}

// marked is the pieces of text once each match has become the replacement, which holds marks.
func marked(text, expression, replacement string) string {
	clash := sparkFail(NotOnSpark, "a search for the nth match in text that holds U+FFFF cannot run on Spark: %s", text)
	return ifElse("contains("+text+", "+mark+")", clash, "split(regexp_replace("+text+", "+expression+", concat("+replacement+")), "+mark+")")
}

func sparkRegexpSubstr(r *sparkCall) string {
	return r.occurrence(3, 1, r.fromStart(func(text, expression string) string {
		index := "0"
		if len(r.Args) == 4 {
			index = r.bounded(3) + " - 1"
		}
		return "get(regexp_extract_all(" + text + ", " + expression + ", 0), " + index + ")"
	}))
}

func sparkRegexpCount(r *sparkCall) string {
	return r.fromStart(func(text, expression string) string { return "regexp_count(" + text + ", " + expression + ")" })
}

func sparkRegexpInstr(r *sparkCall) string {
	nth, end := r.optional(3, "1"), r.optional(4, "0")
	position := r.occurrence(3, 1, r.fromStart(func(text, expression string) string {
		return r.let(marked(text, expression, mark+", '$0', "+mark), func(pieces string) string {
			before := "length(array_join(slice(" + pieces + ", 1, 2 * " + nth + " - 1 + " + end + "), ''))"
			return ifElse(nth+" > size("+pieces+") div 2", "0", before+" + "+r.optional(2, "1"))
		})
	}))
	return r.unlessNull(ifElse(end+" NOT IN (0, 1)", r.dirty("the return option is %s, and must be 0 or 1", end), position))
}

func sparkRegexpReplace(r *sparkCall) string {
	replacement, nth := r.javaReplacement(), r.optional(3, "0")
	return r.occurrence(3, 0, r.matching(func(expression string) string {
		replaced := "regexp_replace($1, " + expression + ", " + replacement + ")"
		if n, constant := r.integer(3); len(r.Args) == 4 && (!constant || n != 0) {
			// Text, match and replacement come in turn.
			pieces := marked("$1", expression, mark+", '$0', "+mark+", "+replacement+", "+mark)
			replaced = onlyIf("$4 IS NOT NULL", "array_join(filter("+pieces+", (_e, _i) -> _i % 3 = 0 OR (_i % 3 = 2) = ($4 = 0 OR _i div 3 = $4 - 1)), '')")
		}
		if _, constant := r.text(2); constant {
			return replaced
		}
		return ifElse("$3 IS NOT NULL", replaced, onlyIf("regexp_count($1, "+expression+") < "+ifElse(nth+" = 0", "1", nth), "$1"))
	}))
}

// javaReplacement is operand 2 as Java reads a replacement, with every plain character escaped.
func (r *sparkCall) javaReplacement() string {
	groups := 9
	if p := r.pattern(1); p != nil {
		groups = min(groups, p.Groups())
	}
	text, constant := r.text(2)
	if !constant {
		return "array_join(" + r.each("transform", `regexp_extract_all($3, '(?s)\\\\?.', 0)`, func(token string) string {
			return fmt.Sprintf(`CASE WHEN %[1]s RLIKE '^\\\\[0-%d]' THEN concat('$', right(%[1]s, 1)) WHEN %[1]s NOT RLIKE '^\\\\\\d' THEN concat('\\', right(%[1]s, 1)) END`, token, groups)
		}) + ", '')"
	}
	var b strings.Builder
	pattern.Expand(text, func(n int) {
		if n <= groups {
			b.WriteString("$" + strconv.Itoa(n))
		}
	}, func(c rune) { b.WriteString(`\` + string(c)) })
	return sparkQuote(b.String())
}
