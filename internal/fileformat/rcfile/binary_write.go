package rcfile

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/writable"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// binaryWriter writes the cells of one column.
type binaryWriter struct {
	*binarySerde
	out    *cells
	stored *schema.Batch // the rows with their times as the target stores them
	rows   int64
}

func (s *binarySerde) newWriter(column int, out *cells, _ datasource.WriteOptions) (datasource.Writer, error) {
	return &binaryWriter{binarySerde: s, out: out, stored: schema.NewBatch(s.columns[column : column+1])}, nil
}

func (w *binaryWriter) Write(batch *schema.Batch) error {
	w.stored.Reset()
	vec.AppendBatch(w.stored, batch)
	if err := w.target.Store(w.stored, 0, w.rows); err != nil {
		return err
	}
	v := w.stored.Vectors[0]
	for row := range batch.Len {
		w.rows++
		data := w.out.data
		if !v.Nulls[row] {
			data = appendWhole(data, v, row)
		}
		if isEmpty := !v.Nulls[row] && len(data) == len(w.out.data); isEmpty && v.Type.Kind == schema.String {
			data = append(data, emptyString...)
		} else if isEmpty {
			return fmt.Errorf("row %d, column %s: an empty %s in an RCFile would read back as NULL; write NULL, "+
				"or store the column as STRING or the table as ORC", w.rows, quote.Visible(w.stored.Columns[0].Name), v.Type.Kind)
		}
		w.out.end(data)
	}
	return nil
}

func (*binaryWriter) Close() error { return nil }

func (*binaryWriter) Tally() *datasource.Tally { return &datasource.Tally{} }

// appendWhole appends a value without its length.
func appendWhole(dst []byte, v *schema.Vector, row int) []byte {
	switch v.Type.Kind {
	case schema.Boolean, schema.TinyInt:
		return append(dst, byte(v.Ints[row]))
	case schema.SmallInt:
		return binary.BigEndian.AppendUint16(dst, uint16(v.Ints[row]))
	case schema.Int, schema.BigInt, schema.Date:
		return scalar.AppendVLong(dst, v.Ints[row])
	case schema.Float:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
	case schema.Double:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
	case schema.Decimal:
		digits, start := scalar.Int128(v.Decimals[row]).Bytes()
		return writable.AppendText(scalar.AppendVLong(dst, v.Type.Scale), digits[start:])
	case schema.Timestamp:
		return scalar.AppendWritableTimestamp(dst, v.Ints[row])
	case schema.Char:
		return scalar.AppendPadded(dst, v.Bytes(row), v.Type.Length)
	case schema.Struct:
		return appendMembers(dst, v, row)
	case schema.Array, schema.Map:
		return appendItems(dst, v, row)
	}
	return append(dst, v.Bytes(row)...)
}

// appendPart appends a value inside another, or nothing for a NULL.
func appendPart(dst []byte, v *schema.Vector, row int) []byte {
	switch kind, start := v.Type.Kind, len(dst); {
	case v.Nulls[row]:
		return dst
	case kind == schema.Char:
		return writable.AppendText(dst, appendWhole(nil, v, row))
	case vec.HoldsBytes(kind):
		return writable.AppendText(dst, v.Bytes(row))
	case vec.IsComposite(kind):
		dst = appendWhole(writable.AppendInt(dst, 0), v, row)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
		return dst
	}
	return appendWhole(dst, v, row)
}

func appendMembers(dst []byte, v *schema.Vector, row int) []byte {
	var present int
	for i, member := range v.Children {
		if i%8 == 0 {
			present, dst = len(dst), append(dst, 0)
		}
		dst[present] |= byte(scalar.Bit(!member.Nulls[row])) << (i % 8)
		dst = appendPart(dst, member, row)
	}
	return dst
}

func appendItems(dst []byte, v *schema.Vector, row int) []byte {
	from, to := vec.Items(v, row)
	width := len(v.Children)
	dst = scalar.AppendVLong(dst, to-from)
	present, parts := len(dst), (to-from)*width
	dst = append(dst, make([]byte, (parts+7)/8)...)
	for i := range parts {
		child, item := v.Children[i%width], from+i/width
		dst[present+i/8] |= byte(scalar.Bit(!child.Nulls[item])) << (i % 8)
		dst = appendPart(dst, child, item)
	}
	return dst
}
