package vec

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skep/skep/schema"
)

func TestSelectedTextsAreThoseCopiedOneByOne(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 4)), schema.Type{Kind: schema.String}
	for range 500 {
		src, got, want := schema.NewVector(text), schema.NewVector(text), schema.NewVector(text)
		AppendBytes(got, "before")
		AppendBytes(want, "before")

		var rows []int32
		share := 1 - random.Float64()*random.Float64()
		for row := range int32(random.IntN(300)) {
			if random.IntN(10) == 0 {
				src.AppendNull()
			} else {
				AppendBytes(src, strings.Repeat(string('a'+row%26), random.IntN(40)))
			}
			if random.Float64() < share {
				rows = append(rows, row)
			}
		}
		if len(rows) > 2 && random.IntN(3) == 0 {
			random.Shuffle(len(rows)-2, func(i, j int) { rows[i+1], rows[j+1] = rows[j+1], rows[i+1] })
		}

		AppendSelected(got, src, rows)
		for _, row := range rows {
			AppendFrom(want, src, int(row))
		}
		if !Identical(got, want) {
			t.Fatalf("rows %v are %q, want %q", rows, got.Data, want.Data)
		}
	}
}
