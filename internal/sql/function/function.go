// Package function is Hive's type rules, and the table of its operators and functions.
//
// Each function is declared once, with its signature, a line of help and its translation. The signature is both
// documentation and typing: the arguments are checked against it and converted before the translation sees them.
//
//	lpad(text STRING, length INT, pad STRING) STRING     arguments are converted to the types named
//	log(base DOUBLE?, x DOUBLE) DOUBLE                   ? marks one that can be left out, ... one that can repeat
//	locate(part STRING, text STRING, from INT = 1) INT   = gives a default
//	ceil|ceiling(x NUMBER)                               several names; with no result, the translation types it
//
// A function translates to DuckDB's SQL if that behaves as Hive does, and otherwise to a scalar UDF in Go.
// Failures are raised with [hiveql.Fail].
package function

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Class says where in a query a function may be called.
type Class uint8

// The classes.
const (
	Scalar    Class = iota
	Aggregate       // with or without OVER
	Window          // only with OVER
	// Table functions return an array of structs: each element is a row, and each member a column.
	Table
)

// Function is one entry of the table.
type Function struct {
	Signature string
	Help      string
	translate translation
}

// Group is the functions of one category.
type Group struct {
	Title     string
	Class     Class
	Functions []Function
}

// Groups returns the whole table.
func Groups() []Group {
	return []Group{
		{"Operators", Scalar, operators}, {"Conditions", Scalar, conditions}, {"Conversions", Scalar, conversions},
		{"Maths", Scalar, maths}, {"Text", Scalar, texts}, {"Regular expressions", Scalar, patterns},
		{"Encodings and hashes", Scalar, encodings}, {"JSON and URLs", Scalar, documents}, {"XML", Scalar, xpaths},
		{"Dates and times", Scalar, dates},
		{"Collections", Scalar, slices.Concat(collections, arrays)}, {"The session and Java", Scalar, environment},
		{"Aggregates", Aggregate, slices.Concat(aggregates, estimates)}, {"Window functions", Window, windows},
		{"Table functions", Table, generators},
	}
}

// Names returns the function's name and its aliases.
func (f Function) Names() []string {
	names, _, _ := strings.Cut(f.Signature, "(")
	if strings.Trim(names, "|") == "" {
		return []string{names}
	}
	return strings.Split(names, "|")
}

// Usage returns the signature under one name.
func (f Function) Usage(name string) string {
	return name + f.Signature[strings.IndexByte(f.Signature, '('):]
}

// Entry is a function with its class.
type Entry struct {
	Function
	Name  string // by which it was found
	Class Class

	takesText bool // an interval among its arguments stands for its text
	takesTime bool // an instant among them stands for its local time
}

var index = sync.OnceValue(func() map[string]Entry {
	entries := map[string]Entry{}
	for _, group := range Groups() {
		for _, f := range group.Functions {
			for _, name := range f.Names() {
				takesText := group.Title == "Text" || group.Title == "Regular expressions" || name == "||"
				entries[name] = Entry{f, name, group.Class, takesText, group.Title == "Dates and times"}
			}
		}
	}
	return entries
})

// Names returns every name, in order.
func Names() []string { return slices.Sorted(maps.Keys(index())) }

// Exists reports whether there is a function of a name.
func Exists(name string) bool {
	_, known := index()[name]
	return known
}

// Lookup finds a function, or fails.
func Lookup(at hiveql.Pos, name string) Entry {
	entry, known := index()[name]
	if !known {
		hint := wording.Suggest(name, Names())
		if unsupported.MatchString(name) {
			hiveql.Fail(at, "skep does not support Hive's function %s", quote.Visible(name))
		} else if hint == "" {
			hint = "; SHOW FUNCTIONS lists what skep has, and CREATE TEMPORARY MACRO can stand in for a function in Java"
		}
		hiveql.Fail(at, "unknown function %s%s", quote.Visible(name), hint)
	}
	return entry
}

var unsupported = regexp.MustCompile(`^(st_\w+|ds_\w+|iceberg_\w+|reflect2|approx_distinct|compute_(stats|bit_vector\w*)|ewah_bitmap\w*|surrogate_key|deserialize|current_groups)$`)

// Env is what a statement's functions may depend on, beside their arguments.
type Env struct {
	Zone     *time.Location
	Now      time.Time
	Database string
	// Version is that of the Hive whose answers are given. Zero stands for 2.
	Version int
	// Patterns is the dialect of the patterns of dates.
	Patterns javatime.Dialect
	// IntegersAreSeconds makes a cast to TIMESTAMP take an integer as seconds, and not as milliseconds.
	IntegersAreSeconds bool
	// ExactDivision makes a decimal of the quotient of two integers.
	ExactDivision bool
	// Evaluate returns the constant that a fixed expression gives, and ReadFile a small file. Each may be nil.
	Evaluate func(*plan.Expr) (*plan.Expr, error)
	ReadFile func(name string) ([]byte, error)
	// ExactText keeps every digit of text in arithmetic with an integer or a decimal, and makes IN compare them as
	// numbers.
	ExactText bool
	// SumsAllText fails a sum or an average over text that is not a number, which Hive would leave out. It needs ExactText.
	SumsAllText bool
	// KeepsScale turns a decimal into text with all the digits of its scale, as a file has it. Hive 2 drops trailing zeros.
	KeepsScale bool
}

// Site builds expressions at one position in a statement, and reports errors at that position.
type Site struct {
	*Env
	At         hiveql.Pos
	IsWindowed bool // it is a call with OVER
}

func (s Site) fail(format string, args ...any) { hiveql.Fail(s.At, format, args...) }

// call is the input of a translation: one function call, with its arguments converted.
type call struct {
	Site
	name   string
	args   []*plan.Expr
	given  int         // how many of those the user wrote
	result schema.Type // void unless the signature has one
}

type translation func(*call) *plan.Expr

// Call checks and converts the arguments, and translates the function.
func (s Site) Call(entry Entry, name string, args []*plan.Expr) *plan.Expr {
	if len(args) == 1 && isInterval(args[0].Type.Kind) {
		if e := ofInterval(name, args[0]); e != nil {
			return e
		}
	}
	list, result, _ := strings.Cut(entry.Signature[strings.IndexByte(entry.Signature, '(')+1:], ")")
	c := &call{Site: s, name: name, given: len(args), result: namedType(strings.TrimSpace(result))}
	params := parseParams(list)
	args = s.textAsDecimal(name, args)
	extra := len(args) // the arguments beyond the required ones
	for _, p := range params {
		if !p.optional {
			extra--
		}
	}
	for _, p := range params {
		count := 1
		if p.optional {
			count = max(min(extra, 1), 0)
			extra -= count
		}
		if p.repeats && extra > 0 {
			count += extra
			extra = 0
		}
		for range min(count, len(args)) {
			c.args = append(c.args, c.argument(entry, p, args[0]))
			args = args[1:]
		}
		if p.defaultText != "" && len(c.args) <= p.position {
			c.args = append(c.args, p.defaultValue())
		}
	}
	if extra != 0 {
		s.fail("wrong number of arguments; use %s", entry.Usage(name))
	}
	return entry.translate(c)
}

type param struct {
	position          int
	name, typ         string
	optional, repeats bool
	defaultText       string
}

func parseParams(list string) (params []param) {
	for text := range strings.SplitSeq(list, ", ") {
		if text == "" {
			break
		}
		p := param{position: len(params)}
		text, p.defaultText, _ = strings.Cut(text, " = ")
		text, p.repeats = strings.CutSuffix(text, "...")
		text, p.optional = strings.CutSuffix(text, "?")
		p.name, p.typ, _ = strings.Cut(text, " ")
		p.optional = p.optional || p.defaultText != ""
		params = append(params, p)
	}
	return params
}

func (p param) defaultValue() *plan.Expr {
	if n, err := strconv.ParseInt(p.defaultText, 10, 32); err == nil {
		return plan.Integer(schema.Int, n)
	}
	return plan.Text(strings.Trim(p.defaultText, "'"))
}

// namedType returns void for a name that is not a single type, such as NUMBER.
func namedType(name string) schema.Type {
	t, _ := hiveql.ParseType(name)
	return t
}

// argument converts an argument as Hive's functions do, or fails.
func (c *call) argument(entry Entry, p param, arg *plan.Expr) *plan.Expr {
	if isComputed(arg.Type.Kind) && entry.takesText && p.typ != "" {
		arg = c.Storable(arg)
	}
	if arg.Type.Kind == tabledef.Instant && p.typ != "" {
		if strings.HasSuffix(c.name, "unix_timestamp") || c.name == "greatest" || c.name == "least" {
			return arg
		} else if entry.takesTime {
			arg = c.localTime(arg, c.Zone)
		}
	}
	kind, target := arg.Type.Kind, namedType(p.typ)
	void, text := kind == schema.Void, vec.IsText(kind)
	var fits bool
	switch p.typ {
	case "":
		return arg
	case "PRIMITIVE":
		fits = kind < schema.Array || (isInterval(kind) && (c.name == "greatest" || c.name == "least"))
	case "NUMBER":
		fits = vec.IsNumber(kind) || text || void
		if text || void {
			target = double
		}
	case "INTEGRAL":
		fits = vec.IsInteger(kind) || void
		if void {
			target = integer
		}
	case "BYTES":
		fits = kind < schema.Array
		target = binary
		if fits && kind != schema.Binary {
			arg = c.Convert(arg, str)
		}
	case "ARRAY", "MAP":
		fits = kind.String() == strings.ToLower(p.typ)
	case "STRING":
		fits = kind < schema.Array
	case "INT", "BIGINT":
		fits = vec.IsInteger(kind) || text || void
	case "DOUBLE":
		fits = vec.IsNumber(kind) || text || void || kind == schema.Timestamp
	case "DATE", "TIMESTAMP":
		fits = vec.IsTime(kind) || text || void
		if text {
			return c.leadingTime(arg, target)
		}
	default:
		fits = kind == target.Kind || void
	}
	if !fits {
		c.fail("%s cannot take %s for %s; use %s", c.name, TypeName(arg.Type), p.name, entry.Usage(c.name))
	}
	if target.Kind == schema.Void {
		return arg
	}
	return c.Convert(arg, target)
}

// constant returns an argument that must be written as a constant. It may be NULL.
func (c *call) constant(i int, what string) *schema.Vector {
	if arg := c.args[i]; arg.Op != plan.Constant && (!arg.IsFixed() || c.Evaluate == nil || vec.IsComposite(arg.Type.Kind)) {
		c.fail("%s needs a constant for %s", c.name, what)
	} else if arg.Op != plan.Constant {
		var err error
		if c.args[i], err = c.Evaluate(arg); err != nil {
			c.fail("%w", err)
		}
	}
	return c.args[i].Value
}

// sql is the translation of a function that DuckDB has with the same meaning.
func sql(template string) translation {
	return func(c *call) *plan.Expr { return plan.SQL(c.result, template, c.args...) }
}

// keepsType is like sql, but the result has the type of the first argument.
func keepsType(template string) translation {
	return func(c *call) *plan.Expr { return plan.SQL(c.args[0].Type, template, c.args...) }
}

func placeholder(i int) string { return "$" + strconv.Itoa(i) }
