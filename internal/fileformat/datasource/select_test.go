package datasource

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var testedColumns = []schema.Column{
	{Name: "n", Type: schema.Type{Kind: schema.BigInt}}, {Name: "s", Type: schema.Type{Kind: schema.String}},
	{Name: "d", Type: schema.Type{Kind: schema.Decimal, Precision: 18}}, {Name: "x", Type: schema.Type{Kind: schema.Double}},
}

func randomValues(random *rand.Rand, column, rows int, hasNulls bool) *schema.Vector {
	v := schema.NewVector(testedColumns[column].Type)
	for range rows {
		switch n := random.Int64N(9) - 4; {
		case hasNulls && n == 4:
			v.AppendNull()
		case column == 0:
			vec.AppendInt(v, []int64{n, n, n << 40, math.MinInt64, math.MaxInt64}[random.IntN(5)])
		case column == 1:
			vec.AppendBytes(v, "0123456789abcde\x00\x00uvwxyz"[random.IntN(2):][:(n+4)*5/2])
		case column == 2:
			vec.AppendDecimal(v, scalar.Widen(n))
		default:
			vec.AppendFloat(v, float64(n)/float64(random.IntN(2)))
		}
	}
	return v
}

func randomPredicate(random *rand.Rand, depth int) *Predicate {
	p := &Predicate{Operator: Operator(random.IntN(int(And) + 2*depth)), Column: random.IntN(len(testedColumns))}
	switch {
	case p.Operator >= And:
		p.Operator = And + p.Operator%2
		for range 1 + random.IntN(3) {
			p.Operands = append(p.Operands, randomPredicate(random, depth-1))
		}
	case p.Operator <= NotEqual:
		p.Values = randomValues(random, p.Column, 1+random.IntN(8), false)
	case p.Operator < IsNull:
		p.Values = randomValues(random, p.Column, 1, false)
	}
	return p
}

// meets is the reference implementation.
func meets(p *Predicate, vectors []*schema.Vector, row int) bool {
	v := vectors[p.Column]
	switch p.Operator {
	case And:
		return !slices.ContainsFunc(p.Operands, func(operand *Predicate) bool { return !meets(operand, vectors, row) })
	case Or:
		return slices.ContainsFunc(p.Operands, func(operand *Predicate) bool { return meets(operand, vectors, row) })
	case IsNull, IsNotNull:
		return v.Nulls[row] == (p.Operator == IsNull)
	}

	count := 0
	for i := 0; i < p.Values.Len() && !v.Nulls[row]; i++ {
		order := vec.Compare(v, row, p.Values, i)
		count += int(scalar.Bit([]bool{order == 0, order != 0, order < 0, order <= 0, order > 0, order >= 0}[p.Operator]))
	}
	return count == p.Values.Len() || (count > 0 && p.Operator != NotEqual)
}

func TestASelectorFindsTheRowsThatMeetItsPredicate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		p := randomPredicate(random, 2)
		selector := NewSelector(p, vec.Positions(len(testedColumns)))
		for range 3 {
			rows := 1 + random.IntN(90)
			var given, flat []*schema.Vector
			for column := range testedColumns {
				v := randomValues(random, column, rows, random.IntN(2) == 0)
				if random.IntN(2) == 0 {
					codes := make([]int64, rows)
					for i := range codes {
						codes[i] = random.Int64N(int64(rows))
					}
					v = new(vec.Buffer).Coded(v, codes, true)
				}
				given, flat = append(given, v), append(flat, new(vec.Buffer).Flat(v))
			}

			want := slices.DeleteFunc(slices.Clone(vec.AllRows[:rows]), func(row int32) bool { return !meets(p, flat, int(row)) })
			if got := selector.Select(given, rows); !slices.Equal(got, want) {
				t.Fatalf("%s selects %v, not %v", p.Describe(testedColumns), got, want)
			}
		}
	}
}
