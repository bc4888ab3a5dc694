package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/vec"
)

// withoutChecksums makes each page's checksum zero, as most writers leave it, so that damage reaches the decoders.
func withoutChecksums(t *testing.T, data []byte) []byte {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	check(t, err)

	for _, chunk := range file.Metadata().RowGroups[0].Columns {
		where := rangeOf(&chunk.MetaData)
		for rest := data[where.start:][:where.size]; len(rest) > 0; {
			var header format.PageHeader
			headerSize, err := decodeHeader(rest, &header)
			check(t, err)
			// The checksum is the fourth field. Each is a byte and a varint, whose length must not change.
			field := rest
			for range 3 {
				_, size := binary.Uvarint(field[1:])
				field = field[1+size:]
			}
			for i := 1; header.CRC != 0 && (i == 1 || field[i-1] != 0); i++ {
				field[i] &= 0x80
			}
			rest = rest[headerSize+int(header.CompressedPageSize):]
		}
	}
	return data
}

// readAll reads a file with no DDL, and checks that its batches are well formed.
func readAll(t *testing.T, data []byte) (rows int, err error) {
	files := []datasource.File{{Open: func() (io.ReadCloser, int64, error) {
		return inMemory{bytes.NewReader(data)}, int64(len(data)), nil
	}}}
	inferred, err := evolve.InferSchema(t.Context(), provider{}, files)
	if err != nil {
		return 0, err
	}
	table := fileformat.Table{Columns: inferred.Columns, Options: fileformat.Options{Use: fileformat.Reading, Zone: time.UTC}}
	table.Storage.Unreadable = inferred.Unreadable
	opened, err := provider{}.Open(table)
	check(t, err)

	scan := opened.Scan(files, datasource.ScanRequest{Projection: vec.Positions(len(table.Columns))})
	defer scan.Close()
	for cursor := scan.NewCursor(); ; {
		batch, err := cursor.Next()
		if batch == nil {
			return rows, err
		}
		for _, v := range batch.Vectors {
			if v.Len() != batch.Len {
				t.Fatalf("a batch of %d rows has %d of %s", batch.Len, v.Len(), v.Type)
			}
			v.Text(batch.Len - 1)
		}
		rows += batch.Len
	}
}

func TestNoFlippedBitCausesAPanicOrLosesRows(t *testing.T) {
	type part struct {
		N    *int32
		Tags []string `parquet:",list"`
	}
	type row struct {
		Plain   *string  `parquet:",plain"`
		Few     *string  `parquet:",dict"`
		Delta   int32    `parquet:",delta,optional"`
		Double  *float64 `parquet:",plain"`
		Money   int64    `parquet:",decimal(2:12)"`
		ID      [16]byte `parquet:",uuid"`
		Parts   []part   `parquet:",list"`
		Map     map[string]*int64
		Variant any `parquet:",variant"`
	}
	rows := make([]row, 9)
	for i := 0; i < len(rows); i += 2 {
		n := new(int32(i))
		rows[i] = row{
			Plain: new("v"), Few: new("w"), Delta: *n, Double: new(0.5), Parts: []part{{n, []string{"a", "b"}}, {}},
			Map: map[string]*int64{"k": nil}, Variant: map[string]any{"a": []any{i, "x"}},
		}
	}

	for _, version := range []int{1, 2} {
		var file bytes.Buffer
		check(t, parquet.Write(&file, rows, parquet.DataPageVersion(version)))
		whole := withoutChecksums(t, file.Bytes())
		if count, err := readAll(t, whole); count != len(rows) || err != nil {
			t.Fatalf("the whole file has %d rows: %v", count, err)
		}

		footer := len(whole) - 8 - int(binary.LittleEndian.Uint32(whole[len(whole)-8:]))
		for bit := 0; bit < 8*len(whole); bit += 3 + 20*min(bit/8/footer, 1) {
			damaged := slices.Clone(whole)
			damaged[bit/8] ^= 1 << (bit % 8)
			count, err := readAll(t, damaged)
			if err == nil && count < len(rows) {
				t.Errorf("version %d, bit %d: only %d rows are read", version, bit, count)
			}
			if panicked, is := errors.AsType[*panics.Error](err); is {
				t.Fatalf("version %d, bit %d: %v\n%s", version, bit, err, panicked.Stack)
			}
		}
	}
}
