package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func read(t *testing.T, file []byte, columns []schema.Column, withoutBulk bool) (rows *schema.Batch, warning string) {
	source := datasource.File{Open: func() (io.ReadCloser, int64, error) { return inMemory{bytes.NewReader(file)}, int64(len(file)), nil }}
	format, err := NewFormat(columns, nil, time.UTC)
	check(t, err)
	request := datasource.ScanRequest{Projection: vec.Positions(len(columns)), Ordered: !withoutBulk, Threads: 2}
	format.withoutBulk = withoutBulk
	scan := format.Scan([]datasource.File{source}, request)
	defer scan.Close()
	rows = schema.NewBatch(columns)
	for cursor := scan.NewCursor(); ; {
		batch, err := cursor.Next()
		check(t, err)
		if batch == nil {
			return rows, scan.Tally().Warning()
		}
		vec.AppendBatch(rows, batch)
	}
}

func write(t *testing.T, batch *schema.Batch) []byte {
	format, err := NewFormat(batch.Columns, nil, time.UTC)
	check(t, err)
	var file bytes.Buffer
	writer, err := format.NewWriter(&file, datasource.WriteOptions{Threads: 2})
	check(t, err)
	check(t, writer.Write(batch))
	check(t, writer.Close())
	return file.Bytes()
}

func randomValue(random *rand.Rand, of schema.Type, distinct, nullsIn int) any {
	if random.IntN(nullsIn) == 0 {
		return nil
	}
	n := random.IntN(distinct) - distinct/2
	switch of.Kind {
	case schema.Boolean:
		return n%2 == 0
	case schema.Float:
		return float64(n%1000) / 4
	case schema.Double:
		return float64(n) / 3
	case schema.Decimal:
		return fmt.Sprint(n, ".25")
	case schema.Date, schema.Timestamp:
		return time.Unix(int64(n%500_000)*86_400, 0).UTC()
	case schema.String:
		return strings.Repeat("蜂", n&3) + fmt.Sprint(n)[:n&1*len(fmt.Sprint(n))]
	case schema.Array, schema.Struct:
		items := []any{}
		for i := 0; i < len(of.Children)*2 && (of.Kind == schema.Struct && i < len(of.Children) || of.Kind == schema.Array && random.IntN(4) > 0); i++ {
			items = append(items, randomValue(random, of.Children[i%len(of.Children)].Type, distinct, nullsIn))
		}
		return items
	}
	return n
}

// The library's own page reader is the reference implementation for the writer's statistics.
func TestPagesReadBackWithTrueStatistics(t *testing.T) {
	random, words := rand.New(rand.NewPCG(1, 1)), schema.Type{Kind: schema.String}
	var columns []schema.Column
	for i, of := range []schema.Type{
		{Kind: schema.Boolean}, {Kind: schema.Int}, {Kind: schema.BigInt}, {Kind: schema.Float}, {Kind: schema.Double}, {Kind: schema.Date},
		{Kind: schema.Timestamp}, {Kind: schema.Decimal, Precision: 12, Scale: 2}, {Kind: schema.Decimal, Precision: 38, Scale: 2}, words,
		schema.ArrayOf(schema.StructOf(schema.Column{Name: "a", Type: schema.ArrayOf(words)}, schema.Column{Name: "b", Type: schema.Type{Kind: schema.Int}})),
	} {
		columns = append(columns, schema.Column{Name: fmt.Sprint("c", i), Type: of})
	}
	for _, shape := range []struct{ rows, distinct, nullsIn int }{
		{1, 1, 1}, {9, 1, 1 << 30}, {300, 1 << 30, 3}, {2 * pageLevels, 1, 1}, {2*pageLevels + 1, 50, 5}, {2 * pageLevels, 1 << 30, 9}, {pageLevels + 1, 1 << 30, 1 << 30},
	} {
		batch := schema.NewBatch(columns)
		for range shape.rows {
			var row []any
			for _, column := range columns {
				row = append(row, randomValue(random, column.Type, shape.distinct, shape.nullsIn))
			}
			check(t, batch.AppendRow(row...))
		}
		file := write(t, batch)
		for _, withoutBulk := range []bool{true, false} {
			if got, warning := read(t, file, columns, withoutBulk); warning != "" || !slices.EqualFunc(got.Vectors, batch.Vectors, vec.Identical) {
				t.Errorf("%+v reads back changed, with withoutBulk %t. %s", shape, withoutBulk, warning)
			}
		}
		checkStatistics(t, file)
	}
}

func checkStatistics(t *testing.T, data []byte) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	for _, chunk := range file.RowGroups()[0].ColumnChunks() {
		var bounds []parquet.Value
		nulls, pages := int64(0), chunk.Pages()
		for page, err := pages.ReadPage(); err != io.EOF; page, err = pages.ReadPage() {
			check(t, err)
			if minValue, maxValue, ok := page.Bounds(); ok {
				bounds = append(bounds, minValue.Clone(), maxValue.Clone())
			}
			nulls += page.NumNulls()
		}
		slices.SortFunc(bounds, chunk.Type().Compare)
		minValue, maxValue, ok := chunk.(*parquet.FileColumnChunk).Bounds()
		if ok != (bounds != nil) || nulls != chunk.(*parquet.FileColumnChunk).NullCount() ||
			(ok && (chunk.Type().Compare(minValue, bounds[0]) != 0 || chunk.Type().Compare(maxValue, bounds[len(bounds)-1]) != 0)) {
			t.Errorf("column %d claims %v to %v, and its pages have %v and %d NULLs", chunk.Column(), minValue, maxValue, bounds, nulls)
		}
	}
}

func TestBoundsOfFloatsCannotMislead(t *testing.T) {
	v := schema.NewVector(schema.Type{Kind: schema.Double})
	vec.AppendFloat(v, 0)
	if minValue, _ := boundsOf(parquet.Double, v); minValue[7] != 0x80 {
		t.Errorf("the least of 0 is %x, and not -0", minValue)
	}
	v.Floats[0] = math.Copysign(0, -1)
	if _, maxValue := boundsOf(parquet.Double, v); maxValue[7] != 0 {
		t.Errorf("the greatest of -0 is %x, and not 0", maxValue)
	}
	vec.AppendFloat(v, math.NaN())
	if minValue, maxValue := boundsOf(parquet.Double, v); minValue != nil || maxValue != nil {
		t.Errorf("with NaN the bounds are %x and %x", minValue, maxValue)
	}
}

func TestInvalidPagesFallBackToTheValueReader(t *testing.T) {
	columns := []schema.Column{
		{Name: "s", Type: schema.Type{Kind: schema.String}}, {Name: "day", Type: schema.Type{Kind: schema.Date}},
		{Name: "d", Type: schema.Type{Kind: schema.Decimal, Precision: 3}},
	}
	for _, repeats := range []int{1, 4} {
		batch := schema.NewBatch(columns)
		for ; batch.Len < 2*repeats; batch.Len++ {
			vec.AppendBytes(batch.Vectors[0], []string{"\xe8\x9c", "\x82"}[batch.Len%2]) // one character, if they were joined
			vec.AppendInt(batch.Vectors[1], int64(batch.Len%2)<<30)
			batch.Vectors[2].AppendNull()
			batch.Vectors[2].Nulls[batch.Len], batch.Vectors[2].Decimals[batch.Len].Lo = false, 999+uint64(batch.Len%2)
		}
		file := write(t, batch)
		got, warning := read(t, file, columns, false)
		want, wantWarning := read(t, file, columns, true)
		if !reflect.DeepEqual(got, want) || warning != wantWarning || !strings.HasPrefix(warning, fmt.Sprint(2*repeats, " value")) {
			t.Errorf("got %v and %q, want %v and %q", got.Row(1), warning, want.Row(1), wantWarning)
		}
	}
}

// skep's writer makes none of these, so the test above cannot hold the bulk reader to them.
func TestOtherWritersNumbersKeepTheirMeaning(t *testing.T) {
	type row struct {
		Unsigned32 uint32 `parquet:"u32"`
		Unsigned64 uint64 `parquet:"u64"`
		Decimal32  int32  `parquet:"d32,decimal(2:9)"`
		Decimal64  int64  `parquet:"d64,decimal(2:18)"`
		Millis     int64  `parquet:"ms,timestamp(millisecond:local)"`
		Micros     int64  `parquet:"us,timestamp(microsecond:local)"`
		Nanos      int64  `parquet:"ns,timestamp(nanosecond:local)"`
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, []row{{3e9, 1<<64 - 1, -150, -1e17, 1e3, 1e6, 1e9}}))

	decimal := func(precision, scale int) schema.Type {
		return schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}
	}
	moment := schema.Type{Kind: schema.Timestamp}
	columns := []schema.Column{
		{Name: "u32", Type: decimal(20, 0)}, {Name: "u64", Type: decimal(20, 0)}, {Name: "d32", Type: decimal(9, 2)}, {Name: "d64", Type: decimal(18, 2)},
		{Name: "ms", Type: moment}, {Name: "us", Type: moment}, {Name: "ns", Type: moment},
	}
	const second = "1970-01-01 00:00:01"
	for _, withoutBulk := range []bool{true, false} {
		got, warning := read(t, file.Bytes(), columns, withoutBulk)
		for i, want := range []string{"3000000000", "18446744073709551615", "-1.50", "-1000000000000000.00", second, second, second} {
			if value := got.Vectors[i].Text(0); value != want || warning != "" {
				t.Errorf("%s is %s, not %s, with withoutBulk %t. %s", columns[i].Name, value, want, withoutBulk, warning)
			}
		}
	}
}
