package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// variant is one way to store a table.
type variant struct {
	storedAs, serde string
	settings        map[string]string
}

func (v variant) String() string { return fmt.Sprint(v.storedAs, v.serde, v.settings) }

// fileName is no setting. It gives a variant the name of its files.
const fileName = "name"

// named is a format whose new files have a name.
type named struct {
	datasource.Format
	name string
}

func (n named) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	options.Name = n.name
	return n.Format.NewWriter(out, options)
}

func compressed(codec, unit string) map[string]string {
	return map[string]string{tabledef.CompressOutput: "true", tabledef.OutputCodec: codec, "io.seqfile.compression.type": unit}
}

func orcWith(codec string) variant {
	return variant{"orc", "", map[string]string{"orc.compress": codec, "orc.compress.size": "1024", "orc.row.index.stride": "1000", "orc.stripe.size": "900000"}}
}

var variants = []variant{
	orcWith("NONE"), orcWith("ZLIB"), orcWith("SNAPPY"), orcWith("LZ4"), orcWith("ZSTD"),
	{"avro", "", nil}, {"avro", "", map[string]string{"avro.output.codec": "deflate"}}, {"avro", "", map[string]string{"avro.output.codec": "snappy"}},
	{"sequencefile", "", nil}, {"sequencefile", "", compressed("Lz4Codec", "RECORD")}, {"sequencefile", "", compressed("DefaultCodec", "BLOCK")},
	{"sequencefile", "org.apache.hive.hcatalog.data.JsonSerDe", nil},
	{"rcfile", "", nil}, {"rcfile", "", compressed("SnappyCodec", "")}, {"rcfile", "ColumnarSerDe", nil},
	{"arrow", "", nil}, {"arrow", "", map[string]string{fileName: "f.arrow"}},
}

var columns = func() (all []schema.Column) {
	words, number := schema.Type{Kind: schema.String}, schema.Type{Kind: schema.Int}
	for i, t := range []schema.Type{
		{Kind: schema.Boolean}, {Kind: schema.TinyInt}, {Kind: schema.SmallInt}, number, {Kind: schema.BigInt}, {Kind: schema.Float}, {Kind: schema.Double},
		{Kind: schema.Date}, {Kind: schema.Timestamp}, {Kind: schema.Decimal, Precision: 12, Scale: 2}, {Kind: schema.Decimal, Precision: 38, Scale: 2},
		words, {Kind: schema.Varchar, Length: 20}, {Kind: schema.Char, Length: 20}, {Kind: schema.Binary}, schema.MapOf(words, number),
		schema.ArrayOf(schema.StructOf(schema.Column{Name: "a", Type: schema.ArrayOf(words)}, schema.Column{Name: "b", Type: number})),
	} {
		all = append(all, schema.Column{Name: fmt.Sprint("c", i), Type: t})
	}
	return all
}()

// generator makes values that rise by a step from row to row, with some noise.
type generator struct {
	*rand.Rand
	step, noise, nullsIn int
}

func (g generator) value(t schema.Type, row int) any {
	n := row*g.step + g.IntN(g.noise) - g.noise/2
	if t.Kind != schema.Struct && g.IntN(g.nullsIn) == 0 {
		return nil
	}
	switch t.Kind {
	case schema.Boolean:
		return n%2 == 0
	case schema.TinyInt:
		return int(int8(n))
	case schema.SmallInt:
		return int(int16(n))
	case schema.BigInt:
		return n << 33
	case schema.Float, schema.Double:
		return float64(n%100_000) / 4
	case schema.Decimal:
		return fmt.Sprint(n, strings.Repeat("7", t.Precision-12), ".25")
	case schema.Date:
		return time.Unix(int64(n%500_000)*86_400, 0).UTC()
	case schema.Timestamp:
		return time.UnixMilli(int64(n) * 12_345).UTC()
	case schema.String, schema.Varchar, schema.Char:
		return strings.Repeat("蜂", n&3) + fmt.Sprint(n)
	case schema.Binary:
		return []byte{byte(n), 0xff}
	case schema.Map:
		return []schema.Entry{{Key: "k", Value: g.value(t.Children[1].Type, row)}, {Key: "l", Value: n}}[:n&1*2]
	case schema.Struct:
		return []any{g.value(t.Children[0].Type, row), n}
	case schema.Array:
		items := []any{}
		for range n & 1 * 2 {
			items = append(items, g.value(t.Children[0].Type, row))
		}
		return items
	}
	return n
}

func (g generator) rows(t testing.TB, count int) *schema.Batch {
	batch := schema.NewBatch(columns)
	for row := range count {
		var values []any
		for _, column := range columns {
			values = append(values, g.value(column.Type, row))
		}
		check(t, batch.AppendRow(values...))
	}
	return batch
}

func newGenerator(step, noise, nullsIn int) generator {
	return generator{rand.New(rand.NewPCG(1, 1)), step, noise, nullsIn}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (v variant) open(t testing.TB, of []schema.Column) datasource.Format {
	resolved, err := fileformat.NewRegistry().Resolve(tabledef.StorageDescriptor{StoredAs: v.storedAs, Serde: v.serde})
	check(t, err)
	format, err := resolved.Open(of, fileformat.Options{Use: fileformat.Writing, Settings: v.settings, Zone: time.UTC})
	check(t, err)
	return named{format, v.settings[fileName]}
}

func write(t testing.TB, format datasource.Format, rows *schema.Batch, batchRows int) []byte {
	var file bytes.Buffer
	writer, err := format.NewWriter(&file, datasource.WriteOptions{Threads: 2, Strict: true})
	check(t, err)
	for first := 0; first < rows.Len; first += batchRows {
		batch := schema.NewBatch(rows.Columns)
		batch.Len = min(batchRows, rows.Len-first)
		for i, v := range batch.Vectors {
			vec.AppendRange(v, rows.Vectors[i], first, first+batch.Len)
		}
		check(t, writer.Write(batch))
	}
	check(t, writer.Close())
	return file.Bytes()
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func scan(format datasource.Format, file []byte, request datasource.ScanRequest, take func(*schema.Batch) (more bool)) error {
	source := datasource.File{Name: "f", Open: func() (io.ReadCloser, int64, error) { return inMemory{bytes.NewReader(file)}, int64(len(file)), nil }}
	request.Ordered = true
	scanner := format.Scan([]datasource.File{source}, request)
	defer scanner.Close()
	for cursor := scanner.NewCursor(); ; {
		if batch, err := cursor.Next(); err != nil || batch == nil || !take(batch) {
			return err
		}
	}
}

func read(format datasource.Format, file []byte, request datasource.ScanRequest) (*schema.Batch, error) {
	rows := schema.NewBatch(vec.Pick(columns, request.Projection))
	err := scan(format, file, request, func(batch *schema.Batch) bool {
		vec.AppendBatch(rows, batch)
		return true
	})
	return rows, err
}

var everything = datasource.ScanRequest{Projection: vec.Positions(len(columns)), Strict: true}

func TestEveryTypeReadsBack(t *testing.T) {
	for _, shape := range []struct{ rows, step, noise, nullsIn int }{
		{0, 0, 1, 1}, {1, 0, 1, 1}, {9, 0, 1, 1 << 30}, {300, 0, 1 << 30, 3}, {2100, 0, 1, 1}, {5000, 0, 50, 5}, {5000, 3, 1, 900}, {9000, 7, 1 << 20, 9},
	} {
		rows := newGenerator(shape.step, shape.noise, shape.nullsIn).rows(t, shape.rows)
		for _, v := range variants {
			format := v.open(t, columns)
			file := write(t, format, rows, 700)
			for _, request := range []datasource.ScanRequest{everything, {Projection: []int{16, 3, 11}, Threads: 3, Strict: true}, {}} {
				got, err := read(format, file, request)
				if err != nil || got.Len != rows.Len || !slices.EqualFunc(got.Vectors, vec.Pick(rows.Vectors, request.Projection), vec.Identical) {
					t.Errorf("%v: %+v reads back changed in the columns %v: %v", v, shape, request.Projection, err)
				}
			}
			if recognised := fileformat.BySignature(file); rows.Len > 0 && (recognised == nil || recognised.Info().Name() != v.storedAs) {
				t.Errorf("%v: %+v is not recognised", v, shape)
			}
		}
	}
}

// A file without a footer can be cut after its header with no trace.
func TestACutFileIsAnError(t *testing.T) {
	rows := newGenerator(1, 9, 9).rows(t, 3)
	for _, v := range variants {
		format := v.open(t, columns)
		file, wholeEnds := write(t, format, rows, 3), 1
		if v.storedAs == "orc" || v.storedAs == "arrow" {
			wholeEnds = 0
		} else if v.storedAs == "sequencefile" && v.settings["io.seqfile.compression.type"] != "BLOCK" {
			wholeEnds = rows.Len
		}
		for _, request := range []datasource.ScanRequest{everything, {}} {
			var passed []int
			for size := 1; size < len(file); size++ {
				if _, err := read(format, file[:size], request); err == nil {
					passed = append(passed, size)
				} else if isBug(err) {
					t.Fatalf("%v: the first %d bytes: %v", v, size, err)
				}
			}
			if len(passed) != wholeEnds {
				t.Errorf("%v: the first %v of %d bytes pass for a whole file", v, passed, len(file))
			}
		}
	}
}

func isBug(err error) bool {
	_, is := errors.AsType[*panics.Error](err)
	return is
}

// survive reads a damaged file in each way, and checks that its batches are well formed.
func survive(t testing.TB, format datasource.Format, file []byte) {
	some := schema.NewVector(columns[3].Type)
	vec.AppendInt(some, 1500)
	filtered := datasource.ScanRequest{Projection: everything.Projection, Predicate: &datasource.Predicate{Operator: datasource.Greater, Column: 3, Values: some}}
	for _, request := range []datasource.ScanRequest{{Projection: everything.Projection}, filtered} {
		batches := 0
		err := scan(format, file, request, func(batch *schema.Batch) bool {
			for _, v := range batch.Vectors {
				if v.Len() != batch.Len {
					t.Fatalf("a batch of %d rows has %d of %s", batch.Len, v.Len(), v.Type)
				}
				v.Text(batch.Len - 1)
			}
			batches++
			return batches < 10
		})
		if isBug(err) {
			t.Fatalf("%q: %v\n%s", file, err, errors.Unwrap(err))
		}
	}
}

func TestADamagedFileCausesNoPanic(t *testing.T) {
	g := newGenerator(1, 9, 9)
	rows := g.rows(t, 12)
	for _, v := range variants {
		format := v.open(t, columns)
		file := write(t, format, rows, 5)
		for range 1500 {
			damaged := slices.Clone(file)
			damaged[g.IntN(len(file))] ^= byte(1 + g.IntN(255))
			survive(t, format, damaged)
		}
	}
}

func fuzz(f *testing.F, storedAs string) {
	var readers []datasource.Format
	for _, v := range variants {
		if v.storedAs == storedAs {
			readers = append(readers, v.open(f, columns))
			f.Add(write(f, readers[len(readers)-1], newGenerator(1, 9, 9).rows(f, 6), 4))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		survive(t, readers[0], file)
		survive(t, readers[len(readers)-1], file)
	})
}

func FuzzORC(f *testing.F)          { fuzz(f, "orc") }
func FuzzAvro(f *testing.F)         { fuzz(f, "avro") }
func FuzzSequenceFile(f *testing.F) { fuzz(f, "sequencefile") }
func FuzzArrow(f *testing.F)        { fuzz(f, "arrow") }
func FuzzRCFile(f *testing.F)       { fuzz(f, "rcfile") }

func TestBatchesAreBoundedByBytes(t *testing.T) {
	rows, long := schema.NewBatch(columns[11:12]), strings.Repeat("x", 300<<10)
	for range 100 {
		check(t, rows.AppendRow(long))
	}
	for _, v := range []variant{{storedAs: "orc"}, variants[6], variants[10], variants[13]} {
		format, count := v.open(t, rows.Columns), 0
		check(t, scan(format, write(t, format, rows, rows.Len), datasource.ScanRequest{Projection: []int{0}}, func(batch *schema.Batch) bool {
			if count += batch.Len; vec.BatchSize(batch) > vec.BatchBytes+2*len(long) {
				t.Errorf("%v: a batch has %d bytes", v, vec.BatchSize(batch))
			}
			return true
		}))
		if count != rows.Len {
			t.Errorf("%v: %d rows", v, count)
		}
	}
}

func TestORCSkipsOnlyRowsThatCannotMatch(t *testing.T) {
	g := newGenerator(3, 50, 4000)
	rows := g.rows(t, 12_000)
	holds := map[datasource.Operator]func(int) bool{
		datasource.Equal: func(order int) bool { return order == 0 }, datasource.LessOrEqual: func(order int) bool { return order <= 0 },
		datasource.Greater: func(order int) bool { return order > 0 }, datasource.IsNull: nil,
	}
	for _, v := range variants[:2] {
		format := v.open(t, columns)
		file := write(t, format, rows, 700)
		for column, all := range rows.Vectors[:14] {
			skipped := false
			for operator, accepts := range holds {
				for _, row := range []int{0, 999, 1000, 6300, 11_999} {
					value := schema.NewVector(all.Type)
					vec.AppendFrom(value, all, row)
					if value.Nulls[0] {
						continue
					}
					request := datasource.ScanRequest{Projection: []int{column, 16}, WithOffsets: true}
					request.Predicate = &datasource.Predicate{Operator: operator, Column: column, Values: value}
					returned := make([]bool, rows.Len)
					check(t, scan(format, file, request, func(batch *schema.Batch) bool {
						for i, offset := range batch.Vectors[2].Ints {
							if returned[offset] = true; !vec.Same(batch.Vectors[0], i, all, int(offset)) || !vec.Same(batch.Vectors[1], i, rows.Vectors[16], int(offset)) {
								t.Fatalf("%v: after a skip, row %d of %s reads changed", v, offset, all.Type)
							}
						}
						return true
					}))
					for i, isReturned := range returned {
						matches := all.Nulls[i] == (accepts == nil) && (accepts == nil || accepts(vec.Compare(all, i, value, 0)))
						if skipped = skipped || !isReturned; matches && !isReturned {
							t.Fatalf("%v: %s loses row %d", v, request.Predicate.Describe(columns), i)
						}
					}
				}
			}
			if !skipped && all.Type.Kind != schema.Char { // whose bounds are of padded values
				t.Errorf("%v: no filter on %s skips anything", v, all.Type)
			}
		}
	}
}
