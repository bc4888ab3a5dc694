package hiveql

import "github.com/skep/skep/schema"

// Expr is one of *Literal, *Name, *Member, *Star, *Call, *Cast, *Interval and *Subquery.
type Expr interface{ Position() Pos }

// Literal is a constant. NULL has the type void.
type Literal struct {
	Pos
	Type schema.Type
	Text string // the value, in the syntax that a cast from a string accepts
	// DoubleQuoted is set for a string that other dialects would take for a name.
	DoubleQuoted bool
}

// Name is a bare identifier. Like every name in the tree, it is in lower case.
type Name struct {
	Pos
	Name string
	// Pattern is the name as written, if it could be a regular expression for several columns.
	Pattern string
}

// Member is Of.Name: a column of a table, or a member of a struct.
type Member struct {
	Pos
	Of      Expr
	Name    string
	Pattern string // as in a Name
}

// Star is * or Table.*.
type Star struct {
	Pos
	Table string
}

// Call is a function or an operator. Operators go by Hive's names for them: "+", "and", "between", "isnull",
// "index" for x[i], "when" for CASE WHEN, and "case" for CASE x WHEN.
type Call struct {
	Pos
	Name     string
	Args     []Expr
	Distinct bool
	Over     *Window
	// IsOperator is set unless the user wrote the name, which only then can mean a function of the user's.
	IsOperator bool
}

// Cast is CAST(Of AS Type).
type Cast struct {
	Pos
	Of   Expr
	Type schema.Type
}

// Interval is INTERVAL Of Unit, where Unit is such as "day" or "day to second".
type Interval struct {
	Pos
	Of   Expr
	Unit string
}

// Subquery is a query in an expression: EXISTS (q) if Exists is set, x IN (q) if In is x, and otherwise a scalar subquery.
// With a Quantifier, such as "> ALL", that takes the place of IN.
type Subquery struct {
	Pos
	Query      *Query
	Exists     bool
	In         Expr
	Quantifier string
}

// Window is what follows OVER.
type Window struct {
	Pos
	Base        string // a named window that this one extends
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
}

// Frame is ROWS or RANGE BETWEEN From AND To. A bound is an offset, which is negative for PRECEDING.
type Frame struct {
	Range    bool
	From, To int64
}

// Unbounded is the offset that stands for UNBOUNDED in a frame. It is negative for PRECEDING.
const Unbounded = 1<<63 - 1

// SortKey is one key of ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst *bool // nil for the default
}

// Query is a Select, or a set operation on Operands, or one operand in parentheses.
type Query struct {
	Pos
	With     []CommonTable
	Select   *Select
	Operator string // such as "union all" or "except"
	Operands []*Query

	OrderBy      []SortKey // also SORT BY and CLUSTER BY: there is one reducer
	DistributeBy []Expr
	Limit        *int64
	Offset       int64
}

// CommonTable is a common table expression: one query of WITH.
type CommonTable struct {
	Pos
	Name    string
	Query   *Query
	Columns []string // may be nil
}

// Select is SELECT up to its ORDER BY.
type Select struct {
	Pos
	Distinct bool
	Items    []SelectItem
	From     From // nil if there is none
	Where    Expr
	GroupBy  []Expr
	// Grouping is "rollup", "cube", "sets", "all" for GROUP BY (), or empty.
	Grouping     string
	GroupingSets [][]Expr
	Having       Expr
	Windows      map[string]*Window
	Qualify      Expr
}

// SelectItem is one expression of SELECT. Only a table function has more than one alias.
type SelectItem struct {
	Expr    Expr
	Aliases []string
}

// From is one of *TableRef, *DerivedTable, *Join, *LateralView and *Transform.
type From interface{ Position() Pos }

// TableName names a table or a view. Database is empty for the current one.
type TableName struct {
	Pos
	Database, Name string
}

// TableRef is a table, a view or a common table in FROM.
type TableRef struct {
	TableName
	Alias  string
	Sample *Sample
	// At most one of these follows AS OF.
	Time, Version Expr
}

// Sample is TABLESAMPLE. It has Buckets, or else one of Rows, Percent and Bytes.
type Sample struct {
	Pos
	Bucket, Buckets int64  // the first counts from 1
	On              []Expr // nil for the table's own CLUSTERED BY
	Rows, Bytes     int64
	Percent         float64
}

// Transform is the rows that a program prints when it is given those of Input. SELECT TRANSFORM is parsed as SELECT * from one.
type Transform struct {
	Pos
	Input   *Query
	Command string
	Columns []schema.Column // nil if there is no AS
	// ToProgram and FromProgram are nil unless there is a ROW FORMAT.
	ToProgram, FromProgram *StorageClause
}

// DerivedTable is a query in FROM.
type DerivedTable struct {
	Pos
	Query   *Query
	Alias   string
	Columns []string // may be nil
}

// Join joins two inputs. Kind is "inner", "left", "right", "full", "semi" or "anti".
type Join struct {
	Pos
	Kind        string
	Left, Right From
	On          Expr // nil for a cross join, and with Using
	Using       []*Name
}

// LateralView joins each row of Input to the rows that a table function makes of it.
type LateralView struct {
	Pos
	Input   From
	Outer   bool
	Call    *Call
	Alias   string
	Columns []string
}
