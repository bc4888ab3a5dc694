package rowgroup

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func TestADictionaryHasEachValueOnce(t *testing.T) {
	random, d := rand.New(rand.NewPCG(1, 2)), &Dictionary{}
	for range 200 {
		types := []schema.Type{{Kind: schema.BigInt}, {Kind: schema.String}, {Kind: schema.Decimal, Precision: 18}, {Kind: schema.Decimal, Precision: 38}}
		v := schema.NewVector(types[random.IntN(len(types))])
		values, step := 1+random.Int64N(3000), []int64{1, -3, 1 << 40}[random.IntN(3)]
		for range 1 + random.IntN(9000) {
			switch n := random.Int64N(values); v.Type.Kind {
			case schema.String:
				vec.AppendBytes(v, strings.Repeat("\x00", int(n%40))+fmt.Sprint(n / 40)[1:])
			case schema.Decimal:
				vec.AppendDecimal(v, scalar.Widen(n*step))
			default:
				vec.AppendInt(v, n*step)
			}
		}

		distinct, indexes := d.Of(v, true)
		seen := map[string]bool{}
		for row, index := range indexes {
			if seen[v.Text(row)] = true; !vec.Same(v, row, distinct, int(index)) {
				t.Fatalf("row %d is %q, and its entry %q", row, v.Text(row), distinct.Text(int(index)))
			}
		}
		if len(indexes) != v.Len() || distinct.Len() != len(seen) {
			t.Fatalf("%d indexes and %d entries, for %d rows with %d values", len(indexes), distinct.Len(), v.Len(), len(seen))
		}
	}
}
