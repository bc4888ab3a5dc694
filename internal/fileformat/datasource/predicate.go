package datasource

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Operator is the kind of a Predicate.
type Operator uint8

// The operators. A comparison with NULL is never true.
const (
	Equal    Operator = iota // to any of the values
	NotEqual                 // to all of the values
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	IsNull
	IsNotNull
	And
	Or
)

var operatorNames = [...]string{"=", "<>", "<", "<=", ">", ">=", "IS NULL", "IS NOT NULL", "AND", "OR"}

// String returns the operator as SQL.
func (op Operator) String() string { return operatorNames[op] }

// Predicate is a condition on the columns of a table, which a format can use to skip data.
type Predicate struct {
	Operator Operator
	// Operands are for And and Or.
	Operands []*Predicate
	// Column is a position in the table.
	Column int
	// Values has the column's own type, which is primitive, and no NULL. Only Equal and NotEqual can have more than
	// one.
	Values *schema.Vector

	makeSet sync.Once
	set     *ValueSet // of Values, shared by the selectors of every file and thread
}

func (p *Predicate) valueSet() *ValueSet {
	p.makeSet.Do(func() { p.set = NewValueSet(p.Values) })
	return p.set
}

// Both returns the predicate that holds where two do. Either may be nil.
func Both(a, b *Predicate) *Predicate {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &Predicate{Operator: And, Operands: []*Predicate{a, b}}
}

// Columns returns the positions of the columns that the predicate tests, in order.
func (p *Predicate) Columns() (columns []int) {
	if p.Operands == nil {
		return []int{p.Column}
	}
	for _, operand := range p.Operands {
		columns = append(columns, operand.Columns()...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// ColumnStats describe the values of one column in a part of a file. The zero value rules nothing out.
type ColumnStats struct {
	// Bounds has two rows of the column's type: no value is below the first or above the second. It is nil if they are unknown.
	Bounds *schema.Vector
	// AllNull and NoNull are set only where they are known to hold.
	AllNull, NoNull bool
	// MayHave, if set, returns false only if the column has none of some values.
	MayHave func(values *schema.Vector) bool
}

// MayMatch reports whether a row with values that fit the statistics could meet the predicate.
func (p *Predicate) MayMatch(statsOf func(column int) ColumnStats) bool {
	switch p.Operator {
	case And:
		return !slices.ContainsFunc(p.Operands, func(operand *Predicate) bool { return !operand.MayMatch(statsOf) })
	case Or:
		return slices.ContainsFunc(p.Operands, func(operand *Predicate) bool { return operand.MayMatch(statsOf) })
	}
	stats := statsOf(p.Column)
	switch {
	case p.Operator == IsNull:
		return !stats.NoNull
	case stats.AllNull, p.Operator == Equal && stats.MayHave != nil && !stats.MayHave(p.Values):
		return false
	case p.Operator == IsNotNull || stats.Bounds == nil:
		return true
	case p.Operator == Equal && p.Values.Len() > 1 && len(p.Values.Ints) > 0:
		return p.valueSet().hasWithin(stats.Bounds.Ints[0], stats.Bounds.Ints[1])
	}
	needsAll := p.Operator == NotEqual
	for i := range p.Values.Len() {
		if p.valueMayMatch(i, stats.Bounds) != needsAll {
			return !needsAll
		}
	}
	return needsAll
}

func (p *Predicate) valueMayMatch(i int, bounds *schema.Vector) bool {
	low, high := vec.Compare(bounds, 0, p.Values, i), vec.Compare(bounds, 1, p.Values, i)
	// Writers leave NaN out of the bounds, and a query sorts it above every number.
	if vec.IsFloat(bounds.Type.Kind) && (p.Operator != Equal || math.IsNaN(p.Values.Floats[i])) {
		high = 1
	}
	switch p.Operator {
	case Equal:
		return low <= 0 && high >= 0
	case NotEqual:
		return low != 0 || high != 0
	case Less:
		return low < 0
	case LessOrEqual:
		return low <= 0
	case Greater:
		return high > 0
	default:
		return high >= 0
	}
}

// Describe returns the predicate as SQL, for EXPLAIN.
func (p *Predicate) Describe(columns []schema.Column) string {
	var parts []string
	for _, operand := range p.Operands {
		text := operand.Describe(columns)
		if operand.Operands != nil {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	if p.Operands != nil {
		return strings.Join(parts, " "+p.Operator.String()+" ")
	}
	name := quote.Visible(columns[p.Column].Name)
	if p.Values == nil {
		return name + " " + p.Operator.String()
	}
	for i := range p.Values.Len() {
		text := p.Values.Text(i)
		if kind := p.Values.Type.Kind; !vec.IsNumber(kind) && kind != schema.Boolean {
			text = quote.Excerpt(text)
		}
		parts = append(parts, text)
	}
	if len(parts) > 1 && p.Operator == NotEqual {
		return name + " NOT IN (" + strings.Join(parts, ", ") + ")"
	} else if len(parts) > 1 {
		return name + " IN (" + strings.Join(parts, ", ") + ")"
	}
	return name + " " + p.Operator.String() + " " + parts[0]
}
