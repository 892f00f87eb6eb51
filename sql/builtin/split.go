package builtin

import (
	"fmt"
	"strconv"

	"headwater/sql/builtin/internal/pattern"
	"headwater/sql/types"
)

func splitFunctions() []*Function {
	return []*Function{
		{
			Name: "split", signatures: "STRING s, STRING pattern, [const BOOLEAN trim] -> ARRAY<STRING>",
			doc:      "Cuts s at each match of a regular expression. Empty pieces at the end are dropped unless trim is false.",
			examples: []example{{`split('10.2.3', '\\.')`, "[10, 2, 3]"}, {"size(split('a,b,,', ','))", "2"}, {"size(split('a,b,,', ',', false))", "4"}},
			refine:   checkSeparators, duckdbFunc: renderSplit,
			sparkFunc: sparkSplit,
		},
		{
			Name: "split_part", signatures: "STRING s, STRING separator, BIGINT from, [BIGINT to] -> STRING",
			doc:        "The pieces from..to, counted from 1, between literal separators. Past the last piece it is empty.",
			examples:   []example{{"split_part('a.b.c', '.', 2)", "b"}, {"split_part('a.b.c', '.', 2, 9)", "b.c"}},
			duckdbFunc: renderSplitPart,
			sparkFunc:  sparkSplitPart,
		},
		{
			Name: "substring_index", signatures: "STRING s, STRING separator, BIGINT n -> STRING",
			doc:      "The text before the nth separator or, if n is negative, after the nth from the end.",
			examples: []example{{"substring_index('a.b.c', '.', 2)", "a.b"}, {"substring_index('a.b.c', '.', -1)", "c"}},
			duckdbFunc: func(r *rendering) string {
				const pieces = "list_slice(string_split($1, $2), CASE WHEN $3 < 0 THEN $3 ELSE 1 END, CASE WHEN $3 < 0 THEN -1 ELSE $3 END)"
				return "CASE WHEN $2 = '' THEN left($1, 0 * $3) ELSE " + r.join(pieces, 1) + " END"
			},
			sparkFunc: sparkSubstringIndex,
		},
		{
			Name: "find_in_set", signatures: "STRING x, STRING list, [STRING separator] -> BIGINT",
			doc: "The position of x in a comma-separated list, from 1; 0 if it is absent.", examples: []example{{"find_in_set('b', 'a,b,c')", "2"}},
			duckdbFunc: func(r *rendering) string {
				return r.unlessNull(cast("coalesce(list_position(string_split($2, "+r.optional(2, "','")+"), $1), 0)", types.BigInt))
			},
			sparkFunc: func(r *sparkCall) string { return "array_position(" + cut("$2", r.optional(2, "','")) + ", $1)" },
		},
		{
			Name: "keyvalue", signatures: "STRING s, STRING key -> STRING\nSTRING s, STRING between, STRING within, STRING key -> STRING",
			doc:      "The first value of a key in a list of pairs. By default `;` stands between pairs and `:` within them.",
			examples: []example{{"keyvalue('a:1;b:2', 'b')", "2"}, {"keyvalue('a=1&b=2', '&', '=', 'c')", "NULL"}},
			duckdbFunc: func(r *rendering) string {
				if r.overload == 0 {
					return keyValue("$1", "';'", "':'", "$2")
				}
				return keyValue("$1", "$2", "$3", "$4")
			},
			sparkFunc: sparkKeyValue,
		},
		{
			Name: "str_to_map", signatures: "STRING s, [STRING between], [STRING within] -> MAP<STRING,STRING>",
			doc:      "Reads a list of pairs. The separators are regular expressions, by default `,` and `=`. Of equal keys the last wins.",
			examples: []example{{"str_to_map('a=1,a=3,b=2')", "{a:3, b:2}"}, {"str_to_map('a:1; b', '; *', ':')", "{a:1, b:NULL}"}},
			refine:   checkSeparators, duckdbFunc: renderStrToMap,
			sparkFunc: sparkStrToMap,
		},
	}
}

func checkSeparators(c *Call) error {
	for i := 1; i < len(c.Args); i++ {
		if expression, ok := c.text(i); ok {
			if _, err := pattern.Compile(expression); err != nil {
				return semanticError("%s: %v", c.Function.title(), err)
			}
		}
	}
	return nil
}

// separator returns the literal text that the pattern in argument i stands for, if it is that simple.
func (c *Call) separator(i int, otherwise string) (string, bool) {
	if i >= len(c.Args) {
		return otherwise, true
	}
	if p := c.pattern(i); p != nil {
		return p.Literal()
	}
	return "", false
}

// pieces cuts $1 at the pattern in operand i, keeping empty pieces.
func (r *rendering) pieces(i int, otherwise string) string {
	if separator, ok := r.separator(i, otherwise); ok {
		return "string_split($1, " + quote(separator) + ")"
	}
	if p := r.pattern(i); p != nil && p.Consumes() && !p.LooksBack() {
		return "regexp_split_to_array($1, " + ref(i) + ")"
	}
	return r.inGo("split", "$1", ref(i), "0")
}

// withoutEmptyTail drops a list's last empty strings. Text that held no separator stays one piece, as in Java.
func withoutEmptyTail(list string) string {
	return let("_p", list, "CASE WHEN len(_p) = 1 OR _p[-1] <> '' THEN _p "+
		"ELSE _p[:coalesce(list_max(list_transform(_p, lambda _e, _i: CASE WHEN _e <> '' THEN _i END)), 0)] END")
}

func renderSplit(r *rendering) string {
	pieces := r.pieces(1, "")
	if r.isNull(2) {
		return r.null()
	}
	if len(r.Args) == 3 && r.Args[2].Value == false || len(r.Args) == 2 && r.hiveCompatible() {
		return pieces
	}
	if separator, ok := r.separator(1, ""); ok {
		return "CASE WHEN NOT suffix($1, " + quote(separator) + ") THEN " + pieces + " ELSE " + withoutEmptyTail(pieces) + " END"
	}
	return withoutEmptyTail(pieces)
}

func renderSplitPart(r *rendering) string {
	// DuckDB cuts the text once for all calls that ask for pieces of it, unless that stands in a CASE, as in its own split_part.
	piece := "coalesce(list_extract(string_split($1, $2), $3), CASE WHEN $1 IS NOT NULL THEN '' END)"
	separator, _ := r.text(1)
	from, _ := r.integer(2)
	if len(r.Args) == 3 && separator != "" && from > 0 {
		return piece
	}
	if len(r.Args) == 4 {
		piece = "CASE WHEN $4 < $3 THEN " + r.dirty("the last piece, %s, comes before the first", "$4") +
			" ELSE " + r.join("list_slice(string_split($1, $2), $3, $4)", 1) + " END"
	}
	if separator == "" {
		piece = "CASE WHEN $2 = '' THEN $1 ELSE " + piece + " END"
	}
	if from < 1 {
		piece = "CASE WHEN $3 < 1 THEN " + r.dirty("the first piece is %s, and must be 1 or more", "$3") + " ELSE " + piece + " END"
	}
	return r.unlessNull(piece)
}

func keyValue(s, between, within, key string) string {
	return fmt.Sprintf("substr(list_filter(string_split(%s, %s), lambda _k: starts_with(_k, %s || %s))[1], length(%[3]s || %[4]s) + 1)", s, between, key, within)
}

func renderStrToMap(r *rendering) string {
	entry := let("_p", r.inGo("split", "_e", r.optional(2, ""), "2"), mapEntry("_p[1]", "_p[2]"))
	if within, ok := r.separator(2, "="); ok {
		at := "instr(_e, " + quote(within) + ")"
		entry = mapEntry("CASE WHEN "+at+" > 0 THEN left(_e, "+at+" - 1) ELSE _e END",
			"CASE WHEN "+at+" > 0 THEN substr(_e, "+at+" + "+strconv.Itoa(len([]rune(within)))+") END")
	}
	body := r.mapOf("list_transform(list_filter(" + r.pieces(1, ",") + ", lambda _e: _e <> ''), lambda _e: " + entry + ")")
	if len(r.Args) == 3 && r.Args[2].Value == nil {
		return r.unlessNull(body)
	}
	return body
}
