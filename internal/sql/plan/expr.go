// Package plan is the bound tree of a query: every name is resolved, and every expression has Hive's type and an
// explicit translation. The binder builds it, and the engine turns it into DuckDB's SQL.
//
// The tree contains no name or text from the user, except as the value of a constant.
package plan

import (
	"slices"

	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Kinds that exist only inside a query. A vector holds an interval in Ints, and never holds a Wide.
const (
	IntervalMonths schema.Kind = 100 + iota
	IntervalMicros
	Wide // a 128-bit integer
)

// Var is a column that some relation produces. It is unique in its query, so later steps can ignore scopes.
type Var struct {
	ID   int
	Type schema.Type
	// IsTextKey is set if the values are those of a partition key that is text, in which NULL has the default
	// partition's name.
	IsTextKey bool
	// Spelling is set if the values are those of a column that a file has named.
	Spelling *spelling.Name
}

// Quoting says how a constant string was written.
type Quoting uint8

// The kinds of quoting.
const (
	NotDoubleQuoted Quoting = iota
	DoubleQuoted
	QuotedColumn // in double quotes, and a column has that name
)

// Op says what an expression is.
type Op uint8

// The kinds of expression.
const (
	Constant  Op = iota // Value
	Column              // Var
	Native              // SQL over Args
	UDF                 // UDF over Args
	Condition           // Test over Args
	Aggregate           // SQL over Args, for a group or with Over for a window
	Subquery            // SQL over Args and Query
	Unnest              // one row for each element of Args[0]
)

// Role says what a call is, where a later step must know. No step looks at its SQL to find out.
type Role uint8

// The roles.
const (
	NoRole      Role = iota
	RowNumber        // numbers the rows of its window's partition, from 1
	Collects         // an aggregate that holds all its values, which DuckDB cannot spill
	Grouping         // grouping(), which only the binder can complete
	ScalarQuery      // a subquery that stands for one value
	InQuery          // Args[0] IN a subquery
)

// Expr is a typed expression. It is not changed once it is made.
type Expr struct {
	Op   Op
	Type schema.Type
	Args []*Expr

	Value   *schema.Vector // of one row
	Quoting Quoting
	Var     *Var
	// SQL is a template in DuckDB's dialect: $0 is the first argument, $* all of them, $T the expression's own type,
	// $D is DISTINCT if that is set, and $Q is Query. The engine evaluates each argument once, and casts the result.
	SQL string
	// UDF may be set in a Native expression too, if it gives the same values. It then spares a trip to DuckDB and back.
	UDF   *ScalarUDF
	Query Relation

	Role Role
	Test Test
	// IsCast is set if the expression is CAST of its one argument, and IsExplicit if the user wrote that cast.
	IsCast, IsExplicit bool
	// Guard is set for a function that needs some arguments only for some rows, such as CASE. Given the arguments, it returns
	// the condition under which the one at an index is needed, or nil if it always is.
	Guard func(args []*Expr, index int) *Expr

	// Zipped is set for a table function that only rearranges its one argument. It has a template for each column,
	// which makes an array of that column's values, or "" if the argument is that array. DuckDB would be slow to build
	// the structs.
	Zipped []string

	Distinct bool
	Over     *Window
	Ties     Ties
	// Volatile is set if two evaluations can differ.
	Volatile bool
	// NeedsOrder is set for an aggregate whose result can depend on the order of its rows.
	NeedsOrder bool
	// OrderBy, if set, gives that order. Its keys are columns.
	OrderBy []SortKey
	// Partial says what an aggregate computes, if it supports partial aggregation.
	Partial PartialKind
}

// PartialKind is an aggregate whose exact results over parts of a group can be merged.
type PartialKind uint8

// The kinds of partial aggregate. All except CountRows aggregate the first argument.
const (
	NotPartial PartialKind = iota
	CountRows
	Count
	Sum
	Min
	Max
	BitOr
)

// ScalarUDF is a function written in Go.
type ScalarUDF struct {
	// Name is letters, digits and _. Two UDFs with the same name must return the same type and value for equal arguments.
	Name string
	// Eval fills out, which is empty, with a row for each row of args. It may run on several goroutines at once.
	Eval func(args []*schema.Vector, rows int, out *schema.Vector) error
	// Cheap is set if computing a value costs less than looking it up among earlier results.
	Cheap bool
}

// Window is the rows over which an aggregate runs.
type Window struct {
	PartitionBy []*Expr
	OrderBy     []SortKey
	Frame       string // in DuckDB's dialect; may be empty
	ByRows      bool   // the frame counts rows, and not values
}

// SortKey is one key of an ordering.
type SortKey struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// Direction returns the key's direction in SQL.
func (key SortKey) Direction() string {
	order, nulls := "ASC", " NULLS LAST"
	if key.Descending {
		order = "DESC"
	}
	if key.NullsFirst {
		nulls = " NULLS FIRST"
	}
	return order + nulls
}

// Ascending returns the keys that sort by some columns, with NULL first.
func Ascending(columns ...*Var) (keys []SortKey) {
	for _, v := range columns {
		keys = append(keys, SortKey{Expr: Ref(v), NullsFirst: true})
	}
	return keys
}

// Null returns a NULL of type t.
func Null(t schema.Type) *Expr {
	v := schema.NewVector(t)
	v.AppendNull()
	return &Expr{Op: Constant, Type: t, Value: v}
}

// Integer returns a constant of a kind that vectors hold in Ints.
func Integer(kind schema.Kind, n int64) *Expr {
	v := schema.NewVector(schema.Type{Kind: kind})
	vec.AppendInt(v, n)
	return &Expr{Op: Constant, Type: v.Type, Value: v}
}

// Text returns a constant string.
func Text(s string) *Expr {
	v := schema.NewVector(schema.Type{Kind: schema.String})
	vec.AppendBytes(v, s)
	return &Expr{Op: Constant, Type: v.Type, Value: v}
}

// Ref returns the value of a column.
func Ref(v *Var) *Expr { return &Expr{Op: Column, Type: v.Type, Var: v} }

// SQL returns a native expression.
func SQL(t schema.Type, template string, args ...*Expr) *Expr {
	return &Expr{Op: Native, Type: t, SQL: template, Args: args}
}

// Operands returns the arguments, and the expressions of the window or the order. It does not enter a subquery.
func (e *Expr) Operands() []*Expr {
	operands, keys := slices.Clip(e.Args), e.OrderBy
	if e.Over != nil {
		operands, keys = append(operands, e.Over.PartitionBy...), e.Over.OrderBy
	}
	for _, key := range keys {
		operands = append(operands, key.Expr)
	}
	return operands
}

// Contains reports whether matches holds for e or for anything under it.
func (e *Expr) Contains(matches func(*Expr) bool) bool {
	return matches(e) || slices.ContainsFunc(e.Operands(), func(operand *Expr) bool { return operand.Contains(matches) })
}

// Rewrite returns a copy of e with subexpressions replaced, from the top down. If replace returns nil for an
// expression, that expression is kept and its operands are visited.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if replaced := replace(e); replaced != nil {
		return replaced
	}
	return e.withOperands(func(operand *Expr) *Expr { return operand.Rewrite(replace) })
}

// withOperands returns a copy of e in which each operand is what replace gives for it.
func (e *Expr) withOperands(replace func(*Expr) *Expr) *Expr {
	rewriteAll := func(all []*Expr) (rewritten []*Expr) {
		for _, operand := range all {
			rewritten = append(rewritten, replace(operand))
		}
		return rewritten
	}

	rewritten := *e
	rewritten.Args = rewriteAll(e.Args)
	if e.Over != nil {
		rewritten.Over = &Window{PartitionBy: rewriteAll(e.Over.PartitionBy), Frame: e.Over.Frame, ByRows: e.Over.ByRows}
		for _, key := range e.Over.OrderBy {
			key.Expr = replace(key.Expr)
			rewritten.Over.OrderBy = append(rewritten.Over.OrderBy, key)
		}
	}
	return &rewritten
}

// Equal reports whether two expressions have the same structure. Two separate windows or subqueries are never equal.
func (e *Expr) Equal(other *Expr) bool {
	switch {
	case e.Op != other.Op || e.SQL != other.SQL || e.Test != other.Test || e.Var != other.Var,
		e.Distinct != other.Distinct || e.Over != other.Over || e.Query != other.Query || !e.Type.Equal(other.Type):
		return false
	case e.Op == Constant:
		return vec.Same(e.Value, 0, other.Value, 0)
	case e.Op == UDF && e.UDF.Name != other.UDF.Name:
		return false
	}
	return slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// IsAggregate reports whether e itself is an aggregate, with or without a window.
func IsAggregate(e *Expr) bool { return e.Op == Aggregate }

// IsGroupAggregate reports whether e itself is an aggregate without a window.
func IsGroupAggregate(e *Expr) bool { return e.Op == Aggregate && e.Over == nil }

// IsWindow reports whether e itself has a window.
func IsWindow(e *Expr) bool { return e.Over != nil }

func isUnnest(e *Expr) bool { return e.Op == Unnest }
