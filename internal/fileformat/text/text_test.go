package text

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/simd"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1500")
	os.Exit(m.Run())
}

var (
	text      = schema.Type{Kind: schema.String}
	someTypes = []schema.Type{
		text, text, text, {Kind: schema.Int}, {Kind: schema.Double}, {Kind: schema.Decimal, Precision: 20, Scale: 2},
		{Kind: schema.Date}, {Kind: schema.Timestamp}, {Kind: schema.Boolean}, {Kind: schema.Binary}, {Kind: schema.Char, Length: 30},
		schema.ArrayOf(text), schema.MapOf(schema.Type{Kind: schema.Int}, schema.ArrayOf(text)),
		schema.StructOf(schema.Column{Name: "x", Type: schema.Type{Kind: schema.BigInt}}, schema.Column{Name: "y", Type: text}),
	}
	// In GBK, 億 and 東 end in |, 乗 in a backslash, 乤 in a, and 丂 in @.
	trickyFragments = []string{"a", "b", "|", "+", "#", ",", `"`, `\`, "N", " ", "\n", "\r", "\x02", "億", "東", "乗", "乤", "丂", "é", "x", "y", "z", "geek"}
	safeFragments   = []string{"億", "東", "乗", "乤", "丂", "x", "y", "7"}
)

// drawFormat returns a random format. It favours delimiters that overlap themselves, or whose bytes occur inside characters.
func drawFormat(t *rapid.T) *Format {
	pick := func(label string, values ...string) string { return rapid.SampledFrom(values).Draw(t, label) }
	properties := map[string]string{"serialization.encoding": pick("charset", "UTF-8", "GBK", "GBK", "GB18030", "UTF-16")}
	types := someTypes
	serde := pick("serde", "delimited", "delimited", "multidelimit", "opencsv")
	properties["skep.serde"] = serde
	if serde == "opencsv" {
		properties["separatorChar"] = pick("separator", ",", "|")
		types = someTypes[:1]
	} else {
		properties["field.delim"] = pick("field", "|", "||", "|+|", "aab", "|\x1c", "\x01", "@#$%t", "§")
		if rapid.Bool().Draw(t, "escaped") {
			properties["escape.delim"], properties["skep.escape.record.delim"] = `\`, pick("escape records", "true", "false")
		}
	}
	if serde != "opencsv" {
		properties["skep.quote"], properties["skep.trailing.delim"] = pick("quote", "", `"`), pick("trailing", "false", "false", "true")
		properties["skep.number.format"], properties["skep.date.formats"] = pick("numbers", "", "1.234,5"), pick("dates", "", "d/M/yyyy", "yyyyMMdd")
		properties["skep.trim"], properties["skep.null.formats"] = pick("trim", "false", "false", "true"), pick("nulls", "", "N")
	}
	properties["skep.comment"] = pick("comment", "", "", "+")
	properties["line.delim"] = pick("record", "\n", "\n", "\r\n", "##", "|#|", "bba", "@#$%n")
	properties["skip.header.line.count"], properties["skip.footer.line.count"] = pick("header", "0", "0", "2"), pick("footer", "0", "0", "1")
	if name := pick("filter", "", "", "", "geek"); name != "" {
		properties["skep.filter"], properties["skep.geek.seed"] = name, "1"
	} else {
		properties["skep.join.short.records"], properties["skep.repair.cut.chars"] = pick("join", "false", "true"), pick("repair", "false", "true")
	}
	if serde == "delimited" && pick("fixed", "", "", "yes") != "" {
		types = someTypes[:11]
	}
	var columns []schema.Column
	for i, columnType := range rapid.SliceOfN(rapid.SampledFrom(types), 1, 4).Draw(t, "types") {
		columns = append(columns, schema.Column{Name: fmt.Sprint("c", i), Type: columnType})
	}
	if len(types) == 11 {
		properties["skep.field.widths"] = strings.Repeat(pick("width", "32,", "70,"), len(columns))
		properties["skep.width.unit"] = pick("unit", "bytes", "characters")
		if delete(properties, "skep.filter"); properties["serialization.encoding"] == "UTF-16" {
			properties["skep.width.unit"] = "characters"
		} else if properties["skep.width.unit"] == "bytes" && pick("terminated", "yes", "") == "" {
			properties["skep.record.bytes"], properties["line.delim"] = "281", "\n"
		}
		delete(properties, "skep.escape.record.delim")
	}
	format, err := NewFormat(columns, properties)
	if err != nil {
		t.Fatal(err)
	}
	return format
}

func drawValue(t *rapid.T, of schema.Type, fragments []string, allowEmpty bool) any {
	minLen := 1
	if allowEmpty {
		minLen = 0
	}
	if allowEmpty && rapid.IntRange(0, 7).Draw(t, "null") == 7 {
		return nil
	}
	switch of.Kind {
	case schema.Int, schema.BigInt:
		return int64(rapid.Int32().Draw(t, "int"))
	case schema.Double:
		return math.Float64frombits(rapid.Uint64().Draw(t, "bits"))
	case schema.Decimal:
		return fmt.Sprintf("%d.%02d", rapid.Int64Range(-1e17, 1e17).Draw(t, "whole"), rapid.IntRange(0, 99).Draw(t, "cents"))
	case schema.Date:
		return time.Unix(86400*rapid.Int64Range(-719162, 2932896).Draw(t, "day"), 0).UTC()
	case schema.Timestamp:
		return time.UnixMicro(rapid.Int64Range(-6e16, 2e17).Draw(t, "micros")).UTC()
	case schema.Boolean:
		return rapid.Bool().Draw(t, "bool")
	case schema.Binary:
		return rapid.SliceOfN(rapid.ByteRange(0, 3), minLen, 5).Draw(t, "bytes")
	case schema.Struct:
		return []any{drawValue(t, of.Children[0].Type, fragments, allowEmpty), drawValue(t, of.Children[1].Type, fragments, allowEmpty)}
	case schema.Array, schema.Map:
		items, entries := []any{}, []schema.Entry{}
		for i := range rapid.IntRange(minLen, 3).Draw(t, "items") {
			items = append(items, drawValue(t, of.Children[len(of.Children)-1].Type, fragments, allowEmpty))
			entries = append(entries, schema.Entry{Key: i, Value: items[i]})
		}
		if of.Kind == schema.Map {
			return entries
		}
		return items
	}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), minLen, 5).Draw(t, "text"), "")
}

func lines(batch *schema.Batch) (all []string) {
	for row := range batch.Len {
		var line string
		for _, v := range batch.Vectors {
			line += fmt.Sprintf("%t %q ", v.Nulls[row], v.Text(row))
		}
		all = append(all, line)
	}
	return all
}

type seekable struct{ *bytes.Reader }

func (seekable) Close() error { return nil }

// tuning holds the settings that must never change a result.
type tuning struct {
	BlockSize, Threads          int
	Portable, Stream, Unordered bool
}

var drawTuning = rapid.Custom(func(t *rapid.T) tuning {
	return tuning{
		rapid.SampledFrom([]int{1, 2, 3, 5, 16, 63, 64, 200, 0}).Draw(t, "block"), rapid.IntRange(1, 4).Draw(t, "threads"),
		rapid.Bool().Draw(t, "portable"), rapid.Bool().Draw(t, "stream"), rapid.Bool().Draw(t, "unordered"),
	}
})

func read(format *Format, name string, data []byte, how tuning) (rows []string, warning string, err error) {
	if how.Portable {
		defer simd.UsePortable()()
	}
	file := datasource.File{Name: name, Open: func() (io.ReadCloser, int64, error) {
		size := int64(len(data))
		if how.Stream {
			size = -1
		}
		return seekable{bytes.NewReader(data)}, size, nil
	}}
	scan := format.newScanner([]datasource.File{file}, datasource.ScanRequest{Projection: format.AllColumns(), Ordered: !how.Unordered, Threads: how.Threads}, cmp.Or(how.BlockSize, defaultBlockSize))
	defer scan.Close()
	var mu sync.Mutex
	drain := func(cursor datasource.Cursor) {
		for more := true; more; {
			batch, failure := cursor.Next()
			mu.Lock()
			more = batch != nil
			if more {
				rows = append(rows, lines(batch)...)
			} else if failure != nil {
				err = failure
			}
			mu.Unlock()
		}
	}
	var readers sync.WaitGroup
	for i := 0; how.Unordered && i < how.Threads; i++ {
		readers.Go(func() { drain(scan.NewCursor()) })
	}
	readers.Wait()
	if !how.Unordered {
		drain(scan.NewCursor())
	}
	return rows, scan.Tally().Warning() + scan.Tally().Notice(), err
}

func sameRows(a, b []string, how tuning) bool {
	if how.Unordered {
		a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	}
	return slices.Equal(a, b)
}

// Tricky values may be refused or reported, but must never change silently. Safe values must read back exactly.
func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format, tricky := drawFormat(t), rapid.Bool().Draw(t, "awkward")
		batch := schema.NewBatch(format.Columns)
		rowLimit, fragments := 60, safeFragments
		if tricky {
			rowLimit, fragments = 3, trickyFragments
		}
		for range rapid.IntRange(0, rowLimit).Draw(t, "rows") {
			var row []any
			for _, column := range format.Columns {
				row = append(row, drawValue(t, column.Type, fragments, tricky))
			}
			if err := batch.AppendRow(row...); err != nil {
				t.Fatal(err)
			}
		}
		name := rapid.SampledFrom([]string{"f", "f", "f", "f", "f", "f.snappy", "f.lz4"}).Draw(t, "name")
		var file bytes.Buffer
		writer, err := format.NewWriter(&file, datasource.WriteOptions{Name: name})
		if err != nil {
			t.Fatal(err)
		}
		if err = writer.Write(batch); err != nil && tricky {
			return
		} else if err != nil || writer.Close() != nil {
			t.Fatal(err)
		}
		how := drawTuning.Draw(t, "tuning")
		got, warning, err := read(format, name, file.Bytes(), how)
		reported := tricky && writer.Tally().First != nil && len(got) == batch.Len
		if err != nil || (!reported && (!sameRows(got, lines(batch), how) || warning != "")) {
			t.Fatalf("%q reads as\n%s\nwith %v %s; want\n%s", file.Bytes(), got, err, warning, lines(batch))
		}
	})
}

func checkTuningChangesNothing(t interface{ Fatalf(string, ...any) }, format *Format, data []byte, how tuning) {
	want, wantWarning, wantErr := read(format, "f", data, tuning{Threads: 1, Portable: true, Stream: true})
	got, warning, err := read(format, "f", data, how)
	if (err == nil) != (wantErr == nil) || (err == nil && (!sameRows(got, want, how) || warning != wantWarning)) {
		t.Fatalf("%q reads as\n%s %s %v\nand plainly as\n%s %s %v", data, got, warning, err, want, wantWarning, wantErr)
	}
}

func TestTuningNeverChangesAnAnswer(t *testing.T) {
	fragments := []string{"|", "|", "||", "+", "a", "aab", "b", "#", "\x1c", "\x01", "\x02", "\x03", "\n", "\r", `\`, `"`, ",", "1", "0", " geek",
		"\x83|", "\x81", "\x81a", "\x81\\", "\xa1\xec", "§", "\xc2", "@#$%t", "@#$%n", "\x81\x30\x81\x30", "\x00", strings.Repeat("x", 61)}
	rapid.Check(t, func(t *rapid.T) {
		data := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 80).Draw(t, "data"), "")
		checkTuningChangesNothing(t, drawFormat(t), []byte(data), drawTuning.Draw(t, "tuning"))
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("1|a\x02b|2\x033\n\x83||\\N|\n"), uint8(0), uint8(3))
	f.Add([]byte("\"a\nb\",c\r\ngeek x\n"), uint8(2), uint8(1))
	var textFormats []*Format
	for _, properties := range []map[string]string{
		{"field.delim": "|", "serialization.encoding": "GBK"},
		{"field.delim": "||", "line.delim": "aab", "escape.delim": `\`, "timestamp.formats": "d/MMM/yy H:m:s.S Z,millis"},
		{"skep.serde": "opencsv", "skep.filter": "geek", "serialization.encoding": "Shift_JIS", "skip.footer.line.count": "1"},
		{"skep.serde": "regex", "input.regex": `(\w*),(.*?),(.)?`, "skep.filter": "base64", "skep.skip.blank.records": "true"},
		{"field.delim": ",", "skep.quote": `"`, "skep.comment": "#", "skep.trailing.delim": "true", "skep.number.format": "1.234,5"},
		{"field.delim": "|", "serialization.encoding": "GBK", "skep.join.short.records": "true", "skep.repair.cut.chars": "true",
			"skip.header.line.count": "1", "skep.header.columns": "by-name", "skep.trim": "true", "skep.record.match": "^[^x]"},
		{"skep.serde": "delimited", "skep.field.widths": "2,3,1", "skep.width.unit": "characters"},
		{"skep.serde": "delimited", "skep.field.widths": "2,3,1", "skep.record.bytes": "7", "serialization.encoding": "IBM037"},
	} {
		types := someTypes[:3]
		if properties["skep.serde"] == "" {
			types = someTypes[2:]
		}
		var columns []schema.Column
		for i, columnType := range types {
			columns = append(columns, schema.Column{Name: fmt.Sprint("c", i), Type: columnType})
		}
		format, err := NewFormat(columns, properties)
		if err != nil {
			f.Fatal(err)
		}
		textFormats = append(textFormats, format)
	}
	f.Fuzz(func(t *testing.T, data []byte, format, block uint8) {
		checkTuningChangesNothing(t, textFormats[int(format)%len(textFormats)], data, tuning{BlockSize: int(block), Threads: 2})
	})
}

func TestTheFirstProblemIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	format, _ := NewFormat([]schema.Column{{Name: "n", Type: schema.Type{Kind: schema.Int}}}, nil)
	data := []byte(strings.Repeat("1\n", 5000) + strings.Repeat("x\n", 5000))
	file := datasource.File{Open: func() (io.ReadCloser, int64, error) { return seekable{bytes.NewReader(data)}, int64(len(data)), nil }}
	for range 50 {
		scan := format.newScanner([]datasource.File{file}, datasource.ScanRequest{Projection: []int{0}, Strict: true}, 6000)
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				cursor := scan.NewCursor()
				batch, err := cursor.Next()
				for batch != nil {
					batch, err = cursor.Next()
				}
				if err != nil && !strings.HasPrefix(err.Error(), "record 5001, byte 10000, column n") {
					t.Error(err)
				}
			})
		}
		readers.Wait()
		scan.Close()
	}
}

func TestEncodingInBulkEqualsEncodingRowByRow(t *testing.T) {
	fragments := append(slices.Clone(trickyFragments), "€", "😀", "ก", strings.Repeat("long ", 7))
	rapid.Check(t, func(t *rapid.T) {
		format := drawFormat(t)
		encoder, _ := format.serde.NewEncoder(&format.framing)
		bulk, ok := encoder.(serde.BulkEncoder)
		if !ok {
			return
		}
		batch := schema.NewBatch(format.Columns)
		some := rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 6).Draw(t, "fragments")
		allowEmpty := rapid.Bool().Draw(t, "nulls")
		ends := make([]int, rapid.IntRange(0, 20).Draw(t, "rows"))
		want, wantEnds, wantOK := []byte("x"), []int{}, true
		for row := range ends {
			var values []any
			for _, column := range format.Columns {
				values = append(values, drawValue(t, column.Type, some, allowEmpty))
			}
			if batch.AppendRow(values...) != nil {
				return // too long for a CHAR
			}
			record, err := encoder.AppendRecord(want, batch.Vectors, row)
			want = append(record, format.framing.Terminator()...)
			wantEnds = append(wantEnds, len(record))
			wantOK = wantOK && err == nil
		}
		got, ok := bulk.AppendRecords([]byte("x"), ends, batch.Vectors, format.framing.Terminator())
		if ok != wantOK || (ok && (!bytes.Equal(got, want) || !slices.Equal(ends, wantEnds))) {
			t.Fatalf("got %q %v %t, want %q %v %t", got, ends, ok, want, wantEnds, wantOK)
		}
	})
}

func TestEncodeWorkersChangeNeitherAFileNorAMessage(t *testing.T) {
	const rows = 42 * vec.BatchRows // past the rows that one thread encodes
	format, err := NewFormat([]schema.Column{{Name: "s", Type: text}},
		map[string]string{"field.delim": "|", "serialization.null.format": "", "skip.footer.line.count": "1"})
	if err != nil {
		t.Fatal(err)
	}
	write := func(options datasource.WriteOptions, odd map[int]string) string {
		var file bytes.Buffer
		writer, err := format.NewWriter(&file, options)
		batch := schema.NewBatch(format.Columns)
		for row := 1; row <= rows && err == nil; row++ {
			value, isOdd := odd[row]
			if !isOdd {
				value = fmt.Sprint(row)
			}
			vec.AppendBytes(batch.Vectors[0], value)
			batch.Len++
			if batch.Len == vec.BatchRows {
				err = writer.Write(batch)
				batch.Reset()
			}
		}
		if err == nil {
			err = writer.Close()
		}
		if err != nil {
			return err.Error()
		}
		return writer.Tally().Warning() + file.String()
	}
	for _, c := range []struct {
		odd    map[int]string
		strict bool
		words  string
	}{
		{nil, false, fmt.Sprint(rows, "\n#\n")}, {map[int]string{rows - 5000: "", rows: ""}, false, "2 values"},
		{map[int]string{rows - 3000: "", rows: "|"}, true, fmt.Sprint("row ", rows-3000)}, {map[int]string{rows: "|"}, false, fmt.Sprint("row ", rows)},
	} {
		got, want := write(datasource.WriteOptions{Strict: c.strict, Threads: 3}, c.odd), write(datasource.WriteOptions{Strict: c.strict}, c.odd)
		if got != want || !strings.Contains(got, c.words) {
			t.Errorf("with %v, got %.200q, want %.200q and in it %q", c.odd, got, want, c.words)
		}
	}
}
