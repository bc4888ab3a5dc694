package distinct

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// column makes batches of one key, which are sometimes coded, sorted, small or NULL.
type column struct {
	random     *rand.Rand
	of         schema.Type
	spread     int64
	dictionary *schema.Vector
	buffer     vec.Buffer
}

func (c *column) add(v *schema.Vector, n int64) {
	if c.of.Kind == schema.String {
		vec.AppendBytes(v, fmt.Sprintf("%0*d", n%23, n))
	} else {
		vec.AppendInt(v, n)
	}
}

func (c *column) next(rows int) *schema.Vector {
	v, style := schema.NewVector(c.of), c.random.IntN(6)
	if style == 0 || c.dictionary == nil {
		c.dictionary = schema.NewVector(c.of)
		c.dictionary.AppendNull()
	}
	if style < 3 {
		for range 5 {
			c.add(c.dictionary, c.random.Int64N(c.spread))
		}
		codes := make([]int64, rows)
		for i := range codes {
			codes[i] = c.random.Int64N(int64(c.dictionary.Len()))
		}
		return c.buffer.Coded(c.dictionary, codes, true)
	}

	for n := c.random.Int64N(c.spread); v.Len() < rows; c.add(v, n) {
		if style > 3 || c.random.IntN(9) == 0 {
			n = c.random.Int64N(c.spread) - int64(style/5)
		}
	}
	return v
}

func TestEqualKeysShareAnIDInTheOrderOfFirstSight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		columns := make([]*column, 1+random.IntN(3))
		for i := range columns {
			kind := []schema.Kind{schema.BigInt, schema.BigInt, schema.String}[random.IntN(3)]
			columns[i] = &column{random: random, of: schema.Type{Kind: kind}, spread: 1 << random.IntN(20)}
		}

		var table Table
		want := map[string]int{}
		for range 12 {
			if random.IntN(8) == 0 {
				table.Reset()
				clear(want)
			}
			rows, keys := 1+random.IntN(300), []*schema.Vector(nil)
			for _, c := range columns {
				keys = append(keys, c.next(rows))
			}
			if !table.Assign(keys, vec.Positions(len(keys)), rows) {
				t.Fatal("the table is full")
			}

			flat := &schema.Batch{}
			for _, v := range keys {
				flat.Vectors = append(flat.Vectors, new(vec.Buffer).Flat(v))
			}
			for row, id := range table.IDs {
				key := fmt.Sprintf("%#v", flat.Row(row))
				if _, isKnown := want[key]; !isKnown {
					want[key] = len(want)
				}
				if int(id) != want[key] {
					t.Fatalf("%s has the id %d, not %d", key, id, want[key])
				}
			}
		}
	}
}
