package builtin

import (
	"fmt"
	"strings"

	"headwater/sql/types"
)

func sparkConcat(r *sparkCall) string {
	if len(r.Args) == 0 {
		return r.null()
	}
	return "concat($*)"
}

func sparkConcatWS(r *sparkCall) string {
	switch {
	case r.overload == 1:
		return "array_join($2, $1)"
	case r.hiveCompatible():
		return "concat_ws($*)"
	case len(r.Args) == 2:
		return r.unlessNull("$2")
	default:
		return "concat(" + strings.Join(r.refs(1), ", $1, ") + ")"
	}
}

func sparkSubstr(r *sparkCall) string {
	start, constant := r.integer(1)
	length, rest := int64(1), ""
	if len(r.Args) == 3 {
		length, _ = r.integer(2)
		rest = ", " + r.bounded(2)
	}
	part := "substr($1, " + r.bounded(1) + rest + ")" // Spark takes 0 for 1, as Hive does
	if !constant || start < 0 {
		part = ifElse("$2 < -length($1)", "''", part)
	}
	if (!constant || start == 0) && !r.hiveCompatible() {
		part = ifElse("$2 = 0", "left($1, 0)", part)
	}
	if length >= 1 {
		return part
	}
	short := "''"
	if !r.hiveCompatible() {
		short = r.dirty("the length is %s, and must be 1 or more", "$3")
	}
	return r.unlessNull(ifElse("$3 < 1", short, part))
}

func sparkInstr(r *sparkCall) string {
	if len(r.Args) == 2 {
		return "CAST(instr($1, $2) AS BIGINT)"
	}
	nth := r.optional(3, "1")
	places := r.each("filter", "sequence(1, length($1) + 1)", func(i string) string {
		return fmt.Sprintf("($3 > 0 AND %[1]s >= $3 OR $3 < 0 AND %[1]s <= length($1) + 1 + $3) AND substr($1, %[1]s, length($2)) = $2", i)
	})
	found := "try_element_at(" + places + ", CAST(least(" + nth + ", 2147483647) AS INT) * " + ifElse("$3 < 0", "-1", "1") + ")"
	return r.unlessNull("CASE WHEN " + nth + " < 1 THEN " + r.dirty("the occurrence is %s, and must be 1 or more", nth) +
		" WHEN $2 = '' THEN 1 ELSE coalesce(" + found + ", 0) END")
}

func sparkLocate(r *sparkCall) string {
	if len(r.Args) == 2 {
		return "instr($2, $1)"
	}
	return onlyIf("$1 IS NOT NULL AND $2 IS NOT NULL", ifElse("$1 = '' AND $3 > 0", "$3", "locate($1, $2, "+r.bounded(2)+")"))
}

// englishCase changes the case of English letters only. Spark's own function is much faster than translate.
func englishCase(function, value string) string {
	from, to := upperLetters, lowerLetters
	if function == "upper" {
		from, to = to, from
	}
	return ifElse("octet_length("+value+") = length("+value+")", function+"("+value+")", "translate("+value+", "+from+", "+to+")")
}

func sparkInitcap(r *sparkCall) string {
	return "array_join(" + r.each("transform", `split($1, '(?<=\\s)')`, func(word string) string {
		return "concat(" + englishCase("upper", "left("+word+", 1)") + ", " + englishCase("lower", "substr("+word+", 2)") + ")"
	}) + ", '')"
}

func sparkTrim(r *sparkCall) string {
	if len(r.Args) == 1 {
		return r.Function.Name + "($1)"
	}
	return "TRIM(" + map[string]string{"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}[r.Function.Name] + " $2 FROM $1)"
}

func sparkPad(r *sparkCall) string {
	return r.atMost("$2", onlyIf("$2 >= 0 AND ($3 <> '' OR $2 <= length($1))", r.Function.Name+"($1, "+r.bounded(1)+", $3)"))
}

// cut is the pieces of value between the occurrences of a literal separator.
func cut(value, separator string) string {
	return "split(" + value + ", regexp_replace(" + separator + `, '\\W', '\\\\$0'))`
}

func sparkSplit(r *sparkCall) string {
	pieces := "split($1, " + r.javaPattern(1) + ")"
	switch {
	case r.isNull(2):
		return r.null()
	case len(r.Args) == 3 && r.Args[2].Value == false, len(r.Args) == 2 && r.hiveCompatible():
		return pieces
	}
	// It ends at the last piece that is not empty. No lambda finds that, since one would slow every row.
	trimmed := fmt.Sprintf("slice(%[1]s, 1, coalesce(size(%[1]s) + 1 - array_position(reverse(%[1]s), try_element_at(array_remove(%[1]s, ''), -1)), 0))", pieces)
	if separator, ok := r.separator(1, ""); ok {
		return ifElse("endswith($1, "+sparkQuote(separator)+")", trimmed, pieces)
	}
	return ifElse("$1 = ''", "array('')", trimmed)
}

// standsApart reports whether no two occurrences of separator can overlap, as those of :: do in :::.
func standsApart(separator string) bool {
	for i := 1; i < len(separator); i++ {
		if strings.HasPrefix(separator, separator[i:]) {
			return false
		}
	}
	return separator != ""
}

// sparkSubstringIndex uses Spark's own function only if it cannot count occurrences that overlap.
func sparkSubstringIndex(r *sparkCall) string {
	n := r.bounded(2)
	if separator, _ := r.text(1); standsApart(separator) {
		return "substring_index($1, $2, " + n + ")"
	}
	pieces := cut("$1", "$2")
	count := "least(abs(" + n + "), size(" + pieces + "))"
	kept := "slice(" + pieces + ", " + ifElse("$3 < 0", "-"+count, "1") + ", " + count + ")"
	return r.unlessNull(ifElse("$2 = ''", "''", "array_join("+kept+", $2)"))
}

func sparkSplitPart(r *sparkCall) string {
	separator, _ := r.text(1)
	from, _ := r.integer(2)
	piece := "split_part($1, $2, " + r.bounded(2) + ")"
	// Spark's own split_part compiles a regular expression for each row.
	const mostPadding = 100
	switch {
	case separator != "" && from == 1:
		piece = "substring_index($1, $2, 1)"
	case standsApart(separator) && 1 < from && from <= mostPadding:
		padded := "concat($1, " + sparkQuote(strings.Repeat(separator, int(from))) + ")"
		piece = "substring_index(substring_index(" + padded + ", $2, " + r.bounded(2) + "), $2, -1)"
	}
	if len(r.Args) == 3 && separator != "" && from > 0 {
		return piece
	}
	if len(r.Args) == 4 {
		piece = ifElse("$4 < $3", r.dirty("the last piece, %s, comes before the first", "$4"),
			"array_join(slice("+cut("$1", "$2")+", "+r.bounded(2)+", least($4 - $3 + 1, length($1) + 1)), $2)")
	}
	return r.unlessNull("CASE WHEN $3 < 1 THEN " + r.dirty("the first piece is %s, and must be 1 or more", "$3") + " WHEN $2 = '' THEN $1 ELSE " + piece + " END")
}

func (r *sparkCall) keyValue(s, between, within, key string) string {
	start := "concat(" + key + ", " + within + ")"
	pairs := r.each("filter", cut(s, between), func(pair string) string { return "startswith(" + pair + ", " + start + ")" })
	return "substr(get(" + pairs + ", 0), length(" + start + ") + 1)"
}

func sparkKeyValue(r *sparkCall) string {
	if r.overload == 0 {
		return r.keyValue("$1", "';'", "':'", "$2")
	}
	return r.keyValue("$1", "$2", "$3", "$4")
}

func sparkStrToMap(r *sparkCall) string {
	between, within := "','", "'='"
	if len(r.Args) > 1 {
		between = r.javaPattern(1)
	}
	if len(r.Args) > 2 {
		within = r.javaPattern(2)
	}
	return r.unlessNull(r.mapOf(r.each("transform", "array_remove(split($1, "+between+"), '')", func(pair string) string {
		parts := "split(" + pair + ", " + within + ", 2)"
		return sparkEntry("get("+parts+", 0)", "get("+parts+", 1)")
	})))
}

func sparkLike(r *sparkCall) string {
	escape, given := r.text(2)
	if !given {
		escape = `\`
	}
	pattern := "$2"
	if text, constant := r.text(1); constant {
		pattern = sparkQuote(plainEscapes(text, escape))
	}
	return "($1 LIKE " + pattern + " ESCAPE " + sparkQuote(escape) + ")"
}

func sparkHash(r *sparkCall) string { return "(" + sparkHashFrom(r, 0) + " - 2147483648)" }

func sparkSample(r *sparkCall) string {
	if len(r.Args) > 2 {
		return "(" + sparkHashFrom(r, 2) + " % $1 + 1 = $2)"
	}
	return "(floor(rand() * $1) + 1 = " + r.optional(1, "1") + ")"
}

func sparkHashFrom(r *sparkCall, first int) string {
	texts := r.refs(first)
	for i := range texts {
		texts[i] = "coalesce(" + r.printed(texts[i], r.Params[first+i]) + ", chr(2))"
	}
	return "CAST(conv(left(md5(concat_ws(chr(1), " + strings.Join(texts, ", ") + ")), 8), 16, 10) AS BIGINT)"
}

func sparkUnbase64(r *sparkCall) string {
	return r.with(`regexp_replace($1, '\\s|=+\\s*$', '')`, func(digits string) string {
		return onlyIf(fullMatch(digits, "[A-Za-z0-9+/]*")+" AND length("+digits+") % 4 <> 1", "unbase64("+digits+")")
	})
}

// charset is Java's name for the character set in operand i.
func charset(i int) string { return "replace(upper(" + ref(i) + "), 'GB2312', 'GBK')" }

// encodable is whether text survives a character set, which Spark would let it do with question marks.
func encodable(text, charset string) string {
	return "(decode(encode(" + text + ", " + charset + "), " + charset + ") = " + text + ")"
}

func (r *sparkCall) ifEncodable(body string) string {
	return ifElse("NOT "+encodable("$1", charset(1)), r.dirty(`"%s" cannot be written in that character set`, "$1"), body)
}

func sparkIsEncoding(r *sparkCall) string {
	return r.unlessNull(r.with("decode(CAST($1 AS BINARY), "+charset(1)+")", func(text string) string {
		return "(NOT contains(" + text + `, '\uFFFD') AND ` + encodable(text, charset(2)) + ")"
	}))
}

func sparkURLEncode(r *sparkCall) string {
	if len(r.Args) == 1 {
		return "url_encode($1)"
	}
	return r.unlessNull(r.ifEncodable("java_method('java.net.URLEncoder', 'encode', $1, " + charset(1) + ")"))
}

func sparkURLDecode(r *sparkCall) string {
	decoded := "url_decode($1)"
	if len(r.Args) == 2 {
		decoded = r.unlessNull("java_method('java.net.URLDecoder', 'decode', $1, " + charset(1) + ")")
	}
	return ifElse("$1 RLIKE '%(?![0-9A-Fa-f]{2})'", r.dirty(`"%s" is not URL-encoded text`, "$1"), decoded)
}

func sparkParseURL(r *sparkCall) string {
	part, given := r.text(1)
	if !given || len(r.Args) == 3 && !strings.EqualFold(part, "QUERY") {
		return r.null()
	}
	return r.urlPart(part, r.optional(2, ""))
}

func (r *sparkCall) urlPart(part, key string) string {
	value := "get(regexp_extract_all($1, " + sparkQuote(urlParts[strings.ToUpper(part)]) + ", 1), 0)"
	if key != "" {
		value = r.keyValue(value, "'&'", "'='", key)
	}
	return ifElse("$1 NOT RLIKE '^[A-Za-z][A-Za-z0-9+.-]*://'", r.dirty("'%s' is not a URL", "$1"), value)
}

func sparkNullif(r *sparkCall) string {
	both, _ := types.Comparison(r.Params[0], r.Params[1])
	return ifElse(r.as("$1", r.Params[0], both)+" = "+r.as("$2", r.Params[1], both), "NULL", "$1")
}

func sparkDecode(r *sparkCall) string {
	if r.overload == 1 {
		return "decode($1, " + charset(1) + ")"
	}
	return r.branches(1, "$1 <=> ")
}

func sparkExtreme(r *sparkCall) string {
	switch name := r.Function.Name; {
	case len(r.Args) == 1:
		return "$1"
	case name == "least" || r.hiveCompatible():
		return r.unlessNull(name + "($*)")
	default:
		return name + "($*)"
	}
}
