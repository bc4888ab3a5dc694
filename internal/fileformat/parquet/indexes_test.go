package parquet

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// wanted returns the rows of a file's first group that would be read to find a value in its first column.
func wanted(t *testing.T, data []byte, column schema.Column, value any) (spans []rowgroup.Span) {
	table, err := NewFormat([]schema.Column{column}, nil, time.UTC)
	check(t, err)
	values := schema.NewBatch(table.columns)
	check(t, values.AppendRow(value))

	source := datasource.File{Open: func() (io.ReadCloser, int64, error) { return inMemory{bytes.NewReader(data)}, int64(len(data)), nil }}
	check(t, inspect(source, func(f *file) error {
		predicate := &datasource.Predicate{Operator: datasource.Equal, Values: values.Vectors[0]}
		spans = table.newMatcher(f, timeRules{}).wantedRows(predicate, rowgroup.Span{End: f.RowGroups()[0].NumRows()})
		return nil
	}))
	return spans
}

func TestAPageIndexLeavesOnlyThePageWithAValue(t *testing.T) {
	column := schema.Column{Name: "n", Type: schema.Type{Kind: schema.BigInt}}
	for _, repeats := range []int64{1, 100} { // without a dictionary, and with one
		batch := schema.NewBatch([]schema.Column{column})
		for ; batch.Len < 5*pageLevels; batch.Len++ {
			if batch.Len < pageLevels {
				batch.Vectors[0].AppendNull()
			} else {
				vec.AppendInt(batch.Vectors[0], int64(batch.Len)/repeats)
			}
		}

		file := write(t, batch)
		for _, row := range []int64{pageLevels, 3*pageLevels - 1, 5*pageLevels - 1} {
			start := row / pageLevels * pageLevels
			if got := wanted(t, file, column, row/repeats); len(got) != 1 || got[0] != (rowgroup.Span{Start: start, End: start + pageLevels}) {
				t.Errorf("for row %d, the rows %v are read", row, got)
			}
		}
	}
}

func TestABloomFilterRulesOutOnlyValuesThatAreNotThere(t *testing.T) {
	type row struct {
		N int32  `parquet:"n"`
		B int64  `parquet:"b"`
		S string `parquet:"s"`
	}
	var rows []row
	for n := -200; n <= 200; n += 2 {
		rows = append(rows, row{int32(n), int64(n), fmt.Sprint(n)})
	}
	var file bytes.Buffer
	filters := parquet.BloomFilters(parquet.SplitBlockFilter(20, "n"), parquet.SplitBlockFilter(20, "b"), parquet.SplitBlockFilter(20, "s"))
	check(t, parquet.Write(&file, rows, filters))

	for name, kind := range map[string]schema.Kind{"n": schema.Int, "b": schema.BigInt, "s": schema.String} {
		var read [2]int
		for n := -200; n < 200; n++ {
			value := any(n)
			if kind == schema.String {
				value = fmt.Sprint(n)
			}
			read[n&1] += len(wanted(t, file.Bytes(), schema.Column{Name: name, Type: schema.Type{Kind: kind}}, value))
		}
		if read[0] != 200 || read[1] > 10 {
			t.Errorf("column %s is read for %d of 200 values that it has, and %d of 200 others", name, read[0], read[1])
		}
	}
}
