package iceberg

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func appendRandom(v *schema.Vector, random *rand.Rand) {
	switch n := random.Int64N(1500) - 750; v.Type.Kind {
	case schema.String:
		vec.AppendBytes(v, strings.Repeat([]string{"a", "b", "億", "\U0010FFFF"}[random.IntN(4)], random.IntN(20)))
	case schema.Decimal:
		vec.AppendDecimal(v, scalar.Widen(n))
	case schema.Timestamp:
		vec.AppendInt(v, n*time.Hour.Microseconds()*[]int64{1, 24}[random.IntN(2)]-random.Int64N(2))
	default:
		vec.AppendInt(v, n)
	}
}

// A file that the writer has described is never ruled out by a predicate that one of its rows meets.
func TestPruningKeepsEveryWantedRow(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), iceberg.PrimitiveTypes
	types := []iceberg.Type{p.Int32, p.Int64, p.String, p.Date, p.Timestamp, p.TimestampTz, iceberg.DecimalTypeOf(9, 2)}
	transforms := []string{"identity", "bucket[3]", "truncate[7]", "year", "month", "day", "hour"}
	zones := []*time.Location{time.UTC, time.FixedZone("", -11*60*60)}

	pruned := 0
	for range 20_000 {
		field := iceberg.NestedField{ID: 1, Name: "c", Type: types[random.IntN(len(types))]}
		columns := iceberg.NewSchema(0, field)
		spec, err := newSpec(columns, []Key{{"c", transforms[random.IntN(len(transforms))]}})
		if err != nil {
			continue // it is not for that type
		}
		state, err := (&Table{files: &files{env: &table.Env{Zone: zones[random.IntN(2)]}}, definition: &catalog.Table{}}).at(nil, columns)
		if err != nil {
			t.Fatal(err)
		}

		own := state.definition.Columns[0].Type
		value, predicate := schema.NewVector(own), &datasource.Predicate{Operator: datasource.Operator(random.IntN(int(datasource.And)))}
		if random.IntN(10) == 0 {
			value.AppendNull()
		} else {
			appendRandom(value, random)
		}
		if predicate.Operator < datasource.IsNull {
			if predicate.Values = schema.NewVector(own); random.IntN(2) == 0 && !value.Nulls[0] {
				vec.AppendFrom(predicate.Values, value, 0)
			} else {
				appendRandom(predicate.Values, random)
			}
		}

		w := &writer{commit: &commit{Table: state, spec: &spec}, fields: columns.Fields(), keys: []int{0}, numbers: map[string]int64{}}
		stored, err := asStored(field, value, state.env.Zone)
		if err != nil {
			t.Fatal(err)
		}
		w.partitionOf([]*schema.Vector{stored}, 0)
		file, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, "file", iceberg.ParquetFile, w.partitions[0].values, nil, nil, 1, 1)
		if err != nil {
			t.Fatal(err)
		}
		counted := make([]metrics, 1)
		counted[0].add(stored)
		new(metadata).describe(file, w.fields, counted, 1)

		isWanted := len(datasource.NewSelector(predicate, []int{0}).Select([]*schema.Vector{value}, 1)) == 1
		if isKept := state.newPruner(predicate).keepsFile(entry{DataFile: file.Build(), spec: &spec}); isWanted && !isKept {
			t.Fatalf("by %s of %s, %q is ruled out by %s", spec, field.Type, value.Text(0), predicate.Describe(catalog.Plain(state.definition.Columns)))
		} else if !isKept {
			pruned++
		}
	}
	if pruned < 3000 {
		t.Errorf("only %d files are ruled out", pruned)
	}
}

func TestACutBoundStillHolds(t *testing.T) {
	for _, text := range []string{"", "abc", "abcd", "ab\U0010FFFFd", "ab\uD7FFd", "億億億億"} {
		low, high := cutText([]byte(text), 3, false), cutText([]byte(text), 3, true)
		if bytes.Compare(low, []byte(text)) > 0 || bytes.Compare(high, []byte(text)) < 0 || len(bytes.Runes(high)) > 3 {
			t.Errorf("%q is not between %q and %q", text, low, high)
		}
	}
}
