package builtin

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/sql/builtin/internal/compute"
	"headwater/sql/diag"
	"headwater/sql/types"
)

// NotOnSpark is the code of a statement that only DuckDB can run.
const NotOnSpark diag.Code = "HW-NOT-ON-SPARK"

// SparkRefusal says that what it names cannot run on Spark.
func SparkRefusal(what string) *diag.Diagnostic {
	return diag.Errorf(NotOnSpark, diag.Pos{}, "%s cannot run on Spark", what).Suggest("run this statement on DuckDB")
}

// SparkSettings are the settings of a Spark session on which rendered SQL relies.
func SparkSettings() map[string]string {
	return map[string]string{
		"spark.sql.ansi.enabled":                                 "true",
		"spark.sql.ansi.doubleQuotedIdentifiers":                 "false",
		"spark.sql.session.timeZone":                             "UTC",
		"spark.sql.timestampType":                                "TIMESTAMP_LTZ",
		"spark.sql.legacy.timeParserPolicy":                      "CORRECTED",
		"spark.sql.decimalOperations.allowPrecisionLoss":         "false",
		"spark.sql.mapKeyDedupPolicy":                            "LAST_WIN",
		"spark.sql.variable.substitute":                          "false",
		"spark.sql.legacy.javaCharsets":                          "true",
		"spark.sql.legacy.codingErrorAction":                     "true",
		"spark.sql.chunkBase64String.enabled":                    "false",
		"spark.sql.optimizer.excludedRules":                      "org.apache.spark.sql.catalyst.optimizer.EliminateSorts",
		"spark.sql.subexpressionElimination.skipForShortcutExpr": "true",
		"spark.sql.variant.allowDuplicateKeys":                   "true",
	}
}

// OnSpark reports whether Spark can compute the function. It may still refuse some arguments.
func (f *Function) OnSpark() bool {
	return f.Planned || f.spark != "" || f.sparkFunc != nil || f.sparkColumns != nil
}

// withSpark gives a function that a helper has defined its template for Spark.
func (f *Function) withSpark(template string) *Function {
	f.spark = template
	return f
}

func (f *Function) withSparkFunc(render func(*sparkCall) string) *Function {
	f.sparkFunc = render
	return f
}

// sparkCall is a call on its way to Spark's SQL. Its methods stand in for those of rendering that write DuckDB's.
type sparkCall struct {
	*rendering
	variables int
	// rowFilter is the FILTER of a call over a window.
	rowFilter string
	// refusal is set once the call is found to be beyond Spark.
	refusal *diag.Diagnostic
}

func newSparkCall(c *Call, s *Session, args []Operand, clauses Clauses) *sparkCall {
	r := &sparkCall{rendering: &rendering{Call: c, Session: s, operands: args, clauses: clauses}}
	if c != nil && !c.Function.OnSpark() {
		r.refusal = SparkRefusal(c.Function.title())
	}
	return r
}

// Spark renders a call of a scalar, aggregate or window function, whose type in Spark is SparkType(c.Result).
// An error has the code NotOnSpark. Bad data makes the SQL fail with the text "CODE:message".
func (c *Call) Spark(s *Session, args []Operand, clauses Clauses) (string, error) {
	r := newSparkCall(c, s, args, clauses)
	operands := r.converted()
	if c.Function.Kind == Aggregate && clauses.Over != "" {
		r.fitToWindow(operands)
	}
	template := c.Function.spark
	if c.Function.sparkFunc != nil {
		template = c.Function.sparkFunc(r)
	}
	// Spark has its own idea of most result types, and drops a cast that changes nothing.
	if c.Result.Kind != types.KindBoolean && !c.Result.IsText() && template != "$1" || c.Function.Kind != Scalar {
		template = sparkCast(template, c.Result)
	}
	switch {
	case r.refusal != nil:
		return "", r.refusal
	case c.Function.Kind == Scalar:
		return r.expand(template, operands), nil
	default:
		return substitute(template, operands, Clauses{Distinct: r.clauses.Distinct, Filter: r.clauses.Filter, Over: r.clauses.Over}), nil
	}
}

// CheckSpark returns the error with which Spark would refuse the call, as far as the types of its arguments are known.
func (c *Call) CheckSpark(s *Session, clauses Clauses) (err error) {
	f := c.Function
	unknown := func(t types.Type) bool { return t.Contains(types.KindUnknown) }
	guessed := len(f.overloads) > 1 && slices.ContainsFunc(c.Args, func(arg Arg) bool { return arg.Lambda == nil && unknown(arg.Type) })
	switch {
	case !f.OnSpark():
		return SparkRefusal(f.title())
	case f.External != nil, f.Planned, f.Kind != Window && (guessed || slices.ContainsFunc(c.Params, unknown)):
		return nil
	}
	operands := make([]Operand, len(c.Args))
	for i, arg := range c.Args {
		if operands[i].SQL = "x"; arg.Lambda != nil {
			operands[i].Params = slices.Repeat([]string{"x"}, arg.Lambda.Arity)
		}
	}
	if f.Kind == Table {
		_, _, err = c.SparkColumns(s, operands)
	} else {
		_, err = c.Spark(s, operands, clauses)
	}
	return err
}

// cannot refuses the call for a reason that follows the function's name.
func (r *sparkCall) cannot(reason string) string {
	r.refusal = cmp.Or(r.refusal, SparkRefusal(r.Function.title()+" "+reason))
	return "NULL"
}

// converted returns the operands as the types that the function takes.
func (r *sparkCall) converted() []Operand {
	operands := slices.Clone(r.operands)
	for i, operand := range operands {
		from := r.Args[i]
		if from.Lambda != nil {
			from = Arg{Type: r.lambdaResults[i]}
		}
		if value, ok := convertConstant(from, r.Params[i]); ok {
			operands[i] = Operand{SQL: SparkLiteral(r.Params[i], value)}
		} else if template := r.as("$1", from.Type, r.Params[i]); template != "$1" {
			value := Operand{SQL: operand.SQL, Volatile: operand.Volatile, Hoist: operand.Hoist}
			operands[i] = Operand{SQL: r.expand(template, []Operand{value}), Volatile: operand.Volatile, Params: operand.Params}
		}
	}
	return operands
}

// maxRepeated is the most SQL that is spent on writing a value several times. Spark computes such a value once,
// whereas a lambda would keep it from compiling the whole stage.
const maxRepeated = 2000

// expand fills a scalar template. An operand that it repeats, or has inside a lambda, is computed ahead if it
// can be, and is bound to a lambda's parameter if it must be.
func (r *sparkCall) expand(template string, operands []Operand) string {
	uses, enclosed, inside := make([]int, len(operands)), make([]bool, len(operands)), false
	for text, placeholder := range scan(template) {
		inside = inside || strings.Contains(text, " -> ")
		for _, i := range operandsOf(placeholder, len(operands)) {
			uses[i]++
			enclosed[i] = enclosed[i] || inside
		}
	}
	operands = slices.Clone(operands)
	var before, after string
	for i, operand := range operands {
		switch {
		case operand.Params != nil, isAtom(operand.SQL), uses[i] < 2 && !enclosed[i]:
		case operand.Hoist != nil:
			operands[i].SQL = operand.Hoist()
		case operand.Volatile, enclosed[i], uses[i]*len(operand.SQL) > maxRepeated:
			operands[i].SQL = r.variable()
			before, after = before+"transform(array("+operand.SQL+"), "+operands[i].SQL+" -> ", after+")[0]"
		}
	}
	return before + substitute(template, operands, Clauses{}) + after
}

// variable returns a name for a lambda's parameter.
func (r *sparkCall) variable() string {
	r.variables++
	return "_v" + strconv.Itoa(r.variables)
}

// with gives body a value that it may write several times, outside any lambda.
func (r *sparkCall) with(value string, body func(value string) string) string {
	if len(value) <= maxRepeated/10 {
		return body(value)
	}
	return r.let(value, body)
}

// let computes value once, and gives body its name.
func (r *sparkCall) let(value string, body func(name string) string) string {
	if isAtom(value) {
		return body(value)
	}
	return r.each("transform", "array("+value+")", body) + "[0]"
}

// each calls a function such as transform or filter on a list and a lambda.
func (r *sparkCall) each(function, list string, body func(element string) string) string {
	name := r.variable()
	return function + "(" + list + ", " + name + " -> " + body(name) + ")"
}

// lambda writes the lambda with index i.
func (r *sparkCall) lambda(i int) string {
	if params := r.operands[i].Params; len(params) > 1 {
		return "(" + strings.Join(params, ", ") + ") -> " + ref(i)
	}
	return r.operands[i].Params[0] + " -> " + ref(i)
}

// higherOrder renders a function that Spark has under the given name, and that takes lambdas.
func higherOrder(name string) func(*sparkCall) string {
	return func(r *sparkCall) string {
		args := r.refs(0)
		for i, arg := range r.Args {
			if arg.Lambda != nil {
				args[i] = r.lambda(i)
			}
		}
		return name + "(" + strings.Join(args, ", ") + ")"
	}
}

// bounded is the BIGINT operand i as an INT, or else the nearest one.
func (r *sparkCall) bounded(i int) string {
	const most = 1<<31 - 1
	if n, ok := r.integer(i); ok {
		return SparkLiteral(types.Int, max(-most, min(n, most)))
	}
	return fmt.Sprintf("CASE WHEN %[1]s > %[2]d THEN %[2]d WHEN %[1]s < -%[2]d THEN -%[2]d ELSE CAST(%[1]s AS INT) END", ref(i), most)
}

func (r *sparkCall) null() string { return SparkLiteral(r.Result, nil) }

// dirty is rendering.dirty for Spark.
func (r *sparkCall) dirty(message, value string) string {
	if !r.strict() {
		return "NULL"
	}
	return sparkFail(diag.IllegalArgument, strings.ToUpper(r.Function.Name)+": "+message, value)
}

func (r *sparkCall) atMost(size, body string) string {
	return ifElse(fmt.Sprint(size, " > ", compute.MaxCell), r.dirty("a result of size %s is past the limit of 8 MB", size), body)
}

// sparkFail stops the job with a message that names value at its %s, unless value is NULL. It is of no type.
func sparkFail(code diag.Code, message, value string) string {
	before, after, _ := strings.Cut(message, "%s")
	return onlyIf(value+" IS NOT NULL",
		"raise_error(concat("+sparkQuote(string(code)+":"+before)+", left(CAST("+value+" AS STRING), 100), "+sparkQuote(after)+"))")
}

// SparkFailure renders a value of type t that ends the statement for a row that needs it.
func SparkFailure(code diag.Code, message string, t types.Type) string {
	return sparkCast("raise_error("+sparkQuote(string(code)+":"+message)+")", t)
}

func onlyIf(condition, value string) string {
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

func ifElse(condition, value, otherwise string) string {
	return "CASE WHEN " + condition + " THEN " + value + " ELSE " + otherwise + " END"
}

func sparkCast(sql string, t types.Type) string { return "CAST(" + sql + " AS " + SparkType(t) + ")" }

// SparkType returns the type that holds t's values in a query. Fields are named by position, so that no
// name of a user's passes through a template.
func SparkType(t types.Type) string {
	return sparkType(t, func(i int, _ string) string { return sparkField(i) })
}

// SparkStoredType returns the type that holds t's values in Parquet. CAST converts to and from SparkType.
func SparkStoredType(t types.Type) string {
	return sparkType(t, func(_ int, name string) string { return SparkName(name) })
}

func sparkField(i int) string { return "f" + strconv.Itoa(i) }

// SparkName quotes the name of a column or field.
func SparkName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func sparkType(t types.Type, fieldName func(int, string) string) string {
	switch {
	case t.IsText(), t.Kind == types.KindUnknown, t.Kind == types.KindNull, t.Kind == types.KindJSON:
		return "STRING"
	case t.IsTemporal() && t.Kind != types.KindDate:
		return "TIMESTAMP_NTZ"
	case t.IsInterval():
		return "BIGINT"
	case !t.IsComplex():
		return t.String()
	}
	members := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if members[i] = sparkType(f.Type, fieldName); t.Kind == types.KindStruct {
			members[i] = fieldName(i, f.Name) + ":" + members[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(members, ",") + " >" // >> would be a shift
}

// SparkLiteral renders a constant of type t; see Arg.Value.
func SparkLiteral(t types.Type, value any) string {
	switch v := value.(type) {
	case bool:
		return strconv.FormatBool(v)
	case int64:
		if t.Kind == types.KindInt && v >= 0 {
			return strconv.FormatInt(v, 10)
		}
		return sparkCast(strconv.FormatInt(v, 10), t)
	case float64:
		return sparkCast("'"+strconv.FormatFloat(v, 'g', -1, 64)+"'", t)
	case string:
		switch {
		case t.IsText(), t.Kind == types.KindJSON:
			return sparkQuote(v)
		case t.Kind == types.KindBinary:
			return "X'" + hex.EncodeToString([]byte(v)) + "'"
		case t.Kind == types.KindDateTime:
			v = v[:min(len(v), len(time.DateTime+".000"))]
		}
		return sparkCast(sparkQuote(v), t)
	}
	return sparkCast("NULL", t)
}

// sparkQuote leaves no quote inside the string, so that a template's scanner finds its end.
func sparkQuote(s string) string {
	var b strings.Builder
	b.WriteByte('\'')
	for _, c := range s {
		switch {
		case c == '\\':
			b.WriteString(`\\`)
		case c == '\'', c < ' ':
			fmt.Fprintf(&b, `\u%04X`, c)
		default:
			b.WriteRune(c)
		}
	}
	return b.String() + "'"
}
