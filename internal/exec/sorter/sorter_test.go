package sorter

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func appendOfBits(v *schema.Vector, random *rand.Rand, bits int) {
	switch n := int64(random.Uint64()) >> (64 - bits); {
	case random.IntN(20) == 0:
		v.AppendNull()
	case v.Type.Kind == schema.String:
		vec.AppendBytes(v, strings.Repeat(fmt.Sprint(n), random.IntN(bits/4+1)))
	case v.Type.Kind == schema.Double:
		vec.AppendFloat(v, float64(n))
	case v.Type.Precision == 38:
		vec.AppendDecimal(v, scalar.Int128{Hi: n >> 2, Lo: uint64(n)})
	case v.Type.Kind == schema.Decimal:
		vec.AppendDecimal(v, scalar.Widen(n>>5))
	default:
		vec.AppendInt(v, n)
	}
}

func TestRowsSurviveAsTheirFieldsWiden(t *testing.T) {
	type row struct {
		key  int64
		text string
	}
	rowsOf := func(batch *schema.Batch) (rows []row) {
		for i := range batch.Len {
			var cells []any
			for _, v := range batch.Vectors {
				cells = append(cells, v.Nulls[i], v.Text(i))
			}
			rows = append(rows, row{batch.Vectors[0].Ints[i], fmt.Sprintln(cells...)})
		}
		return rows
	}

	random := rand.New(rand.NewPCG(3, 4))
	types := []schema.Type{
		{Kind: schema.BigInt}, {Kind: schema.String}, {Kind: schema.Double}, {Kind: schema.Decimal, Precision: 18}, {Kind: schema.Decimal, Precision: 38},
	}
	for range 100 {
		columns := []schema.Column{{Type: types[0]}}
		for range random.IntN(12) {
			columns = append(columns, schema.Column{Type: types[random.IntN(len(types))]})
		}

		var want, got []row
		s := New(columns, []Key{{}})
		for range 1 + random.IntN(6) {
			batch, bits := schema.NewBatch(columns), 1+random.IntN(64)
			for batch.Len = 0; batch.Len == 0 || random.IntN(100) > 0 && batch.Len < vec.BatchRows; batch.Len++ {
				vec.AppendInt(batch.Vectors[0], random.Int64N(50))
				for _, v := range batch.Vectors[1:] {
					appendOfBits(v, random, bits)
				}
			}
			s.Add(batch)
			want = append(want, rowsOf(batch)...)
		}

		for batch := range s.Sorted() {
			got = append(got, rowsOf(batch)...)
		}
		if slices.SortStableFunc(want, func(a, b row) int { return cmp.Compare(a.key, b.key) }); !slices.Equal(got, want) {
			t.Fatalf("the rows of %v are\n%v\nand should be\n%v", columns, got, want)
		}
	}
}

func TestSpilledRunsMergeAsOneSortWould(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	columns := []schema.Column{{Type: schema.Type{Kind: schema.String}}, {Type: schema.Type{Kind: schema.Double}}, {Type: schema.Type{Kind: schema.BigInt}}}
	for range 40 {
		keys := []Key{{0, random.IntN(2) == 0, random.IntN(2) == 0}, {1, random.IntN(2) == 0, random.IntN(2) == 0}}
		whole, spilling := New(columns, keys), &Spilling{Columns: columns, Keys: keys, MaxBytes: random.Int64N(200_000)}
		for n := range random.Int64N(9) {
			batch := schema.NewBatch(columns)
			for batch.Len = range 1 + random.IntN(vec.BatchRows) {
				appendOfBits(batch.Vectors[0], random, 4)
				appendOfBits(batch.Vectors[1], random, 3)
				vec.AppendInt(batch.Vectors[2], n<<20+int64(batch.Len))
			}
			batch.Len++
			whole.Add(batch)
			if err := spilling.Add(batch); err != nil {
				t.Fatal(err)
			}
		}

		var want, got []int64
		for batch := range whole.Sorted() {
			want = append(want, batch.Vectors[2].Ints...)
		}
		err := spilling.Drain(t.Context(), func(batch *schema.Batch) error {
			got = append(got, batch.Vectors[2].Ints...)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("by %v, %d rows come in another order than %d in memory: %v", keys, len(got), len(want), err)
		}
	}
}
