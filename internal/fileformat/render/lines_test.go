package render

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func randomBatch(random *rand.Rand, columns []schema.Column) *schema.Batch {
	batch := schema.NewBatch(columns)
	batch.Len = 1 + random.IntN(vec.BatchRows)
	words := []string{"plain", "é", strings.Repeat("long ", 9), "a,b", `"`, "\n", `\`, "\x01", ""}
	for _, v := range batch.Vectors {
		nulls, odd := random.IntN(3)*random.IntN(20), 3+random.IntN(len(words)-2)
		for range batch.Len {
			n := random.Int64N(int64(scalar.Ten(1+random.IntN(10)).Lo)) * int64(1-2*random.IntN(2))
			switch {
			case random.IntN(40) < nulls:
				v.AppendNull()
			case v.Type.Kind == schema.String:
				vec.AppendBytes(v, words[random.IntN(odd)]+words[random.IntN(odd)])
			case v.Type.Kind == schema.Decimal:
				vec.AppendDecimal(v, scalar.Widen(n))
			case v.Type.Kind == schema.Date:
				vec.AppendInt(v, n%40_000)
			default:
				vec.AppendInt(v, n)
			}
		}
	}
	return batch
}

func TestColumnsPrintAsTheirRowsDo(t *testing.T) {
	columns := []schema.Column{{Name: "n", Type: schema.Type{Kind: schema.BigInt}}, {Name: `a "long" name, which fills more than a chunk`, Type: schema.Type{Kind: schema.String}},
		{Name: "day", Type: schema.Type{Kind: schema.Date}}, {Name: "at", Type: schema.Type{Kind: schema.Timestamp}}}
	for _, scale := range []int{0, 2, 7, 8} {
		columns = append(columns, schema.Column{Name: "d", Type: schema.Type{Kind: schema.Decimal, Precision: 18, Scale: scale}})
	}

	for _, format := range []string{"hive", "csv", "jsonl"} {
		var got bytes.Buffer
		var want []byte
		random, p := rand.New(rand.NewPCG(1, 2)), Printer{Out: &got, Format: format, NoHeader: true, Threads: 2}
		rows := p.Start(columns, nil)
		for range 90 { // enough for other goroutines to take part
			batch := randomBatch(random, columns)
			if err := rows.Write(batch); err != nil {
				t.Fatal(err)
			}
			for row := range batch.Len {
				for _, v := range batch.Vectors {
					switch format {
					case "csv":
						want = append(p.appendCSV(want, v, row), ',')
					case "hive":
						want = append(v.AppendText(want, row), '\t')
					}
				}
				if format == "jsonl" {
					want = append(AppendRow(want, batch, row), ' ')
				}
				want[len(want)-1] = '\n'
			}
		}
		if err := rows.Close(); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s differs: %v", format, err)
		}
	}
}
