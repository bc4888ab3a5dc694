// Package bind resolves the names in a query, and gives each expression Hive's type. The result is a plan.
//
// Anything that it does not know is an error that names it. No text of the user's reaches DuckDB, whose rules differ from Hive's.
package bind

import (
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/sql/function"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/schema"
)

// maxQueries limits a statement after its views and common table expressions are expanded, since each can double its size.
const maxQueries = 20_000

// View is a stored query.
type View struct {
	Database string // the database in which the names in Text are resolved
	Text     string
	// Columns are the view's column names. Sources are the names of the query's columns at the time the view was created.
	Columns, Sources []string
}

// Binder binds the queries of one statement.
type Binder struct {
	function.Env
	// Lookup finds a table or else a view.
	Lookup func(database, name string) (plan.Table, *View, error)
	// Function, if set, returns the user's function of a name, or nil. It wins over a built-in one.
	Function func(database, name string) (*UserFunction, error)
	// Program returns the table of what a TRANSFORM's program prints for a query's rows. If it is nil, TRANSFORM is refused.
	Program func(t *hiveql.Transform, input *plan.Query) (plan.Table, error)
	// Given, if set, returns the value of a predefined name, or nil. It is asked only for a name that no column has.
	Given func(name string) *plan.Expr
	// NoAggregates, if set, is the reason for which any aggregate or window function is refused.
	NoAggregates string
	// NullsLast reverses where NULLs sort by default.
	NullsLast bool
	// GroupByPosition makes a bare number in GROUP BY the position of an output.
	GroupByPosition bool
	// RegexColumns makes a name in backticks in a SELECT's list a pattern for columns.
	RegexColumns bool
	// Instants has the positions of the query's columns that are to be cast to TIMESTAMP WITH LOCAL TIME ZONE.
	Instants []int

	vars, queries, depth, expansions int
}

// Query binds a query. Its error is a *hiveql.Error.
func (b *Binder) Query(q *hiveql.Query) (bound *plan.Query, err error) {
	defer hiveql.Catch(&err)
	return b.prepared(b.query(q, context{database: b.Database}), b.Instants...), nil
}

var instant = schema.Type{Kind: tabledef.Instant}

// prepared completes a query whose rows leave the engine. Only here does an interval or an instant become text.
func (b *Binder) prepared(result result, instants ...int) *plan.Query {
	bound, values := &plan.Query{Labels: result.labels}, make([]*plan.Expr, len(result.Outputs))
	if b.Version >= 4 {
		bound.Labels = distinctLabels(bound.Labels)
	}
	for i, output := range result.Outputs {
		if values[i] = plan.Ref(output.Var); slices.Contains(instants, i) {
			values[i] = b.site(0).Convert(values[i], instant)
		}
		if values[i].Type.Kind == tabledef.Instant {
			bound.Instants = append(bound.Instants, i)
		} else if function.HasComputed(values[i].Type) {
			bound.Intervals = append(bound.Intervals, result.names[i])
		}
	}

	if bound.Intervals != nil || bound.Instants != nil {
		printed := &plan.Select{From: result.Select}
		for _, value := range values {
			printed.Outputs = append(printed.Outputs, b.output(b.site(0).Storable(value)))
		}
		result.Select = printed
	}

	bound.Root = result.Select
	for i, output := range result.Outputs {
		bound.Columns = append(bound.Columns, schema.Column{Name: result.names[i], Type: output.Var.Type})
		bound.Spelled = append(bound.Spelled, output.Var.Spelling.Spell(bound.Columns[i]))
	}
	bound.Prepare()
	return bound
}

// ViewQuery is like Query, for one that is to be stored.
func (b *Binder) ViewQuery(q *hiveql.Query) (bound *plan.Query, err error) {
	defer hiveql.Catch(&err)
	return b.prepared(b.query(q, context{database: b.Database, inView: true})), nil
}

// Literal returns the value of a literal, as a vector of one row.
func (b *Binder) Literal(literal *hiveql.Literal) (value *schema.Vector, err error) {
	defer hiveql.Catch(&err)
	return b.literal(literal).Value, nil
}

// context is what a query can see beyond its own FROM.
type context struct {
	database string
	tables   *with // the innermost
	inView   bool
	outer    *scope // in a subquery expression, the scope of the enclosing query
}

// with is one WITH. Each of its tables can use any other, and those of the queries around it.
type with struct {
	tables []hiveql.CommonTable
	outer  *with
	// binding marks the tables that are being bound. Within one, its own name means another table.
	binding map[int]bool
}

// result is a bound query. Each output has a name, which need not be unique.
type result struct {
	*plan.Select
	names, labels []string
}

func (b *Binder) site(at hiveql.Pos) function.Site { return function.Site{Env: &b.Env, At: at} }

func (b *Binder) newVar(t schema.Type) *plan.Var {
	b.vars++
	return &plan.Var{ID: b.vars, Type: t}
}

func (b *Binder) output(e *plan.Expr) plan.Output {
	v := b.newVar(e.Type)
	if e.Op == plan.Column {
		v.IsTextKey, v.Spelling = e.Var.IsTextKey, e.Var.Spelling
	}
	return plan.Output{Var: v, Expr: e}
}

// passThrough returns outputs that pass those of an inner query through unchanged.
func passThrough(inner []plan.Output) []plan.Output {
	outputs := make([]plan.Output, len(inner))
	for i, output := range inner {
		outputs[i] = plan.Output{Var: output.Var, Expr: plan.Ref(output.Var)}
	}
	return outputs
}
