package render

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Arrow is the name of the format of Arrow's IPC streams.
const Arrow = "arrow"

// arrowWriter writes one result as one stream or file, with a record batch for each batch.
type arrowWriter struct {
	schema *arrow.Schema
	stream batchWriter
	out    *lagging
}

type batchWriter interface {
	Write(arrow.RecordBatch) error
	io.Closer
}

// lagging holds back the last byte that it was given. Arrow's readers take a stream that ends between two messages for a
// whole one. This way one whose writer failed, or was killed, always ends inside a message, which they report.
type lagging struct {
	out     io.Writer
	pending []byte
}

func (l *lagging) Write(data []byte) (int, error) {
	l.pending = append(l.pending, data...)
	return len(data), nil
}

// flush writes all but the last few bytes.
func (l *lagging) flush(held int) error {
	end := len(l.pending) - held
	_, err := l.out.Write(l.pending[:end])
	l.pending = append(l.pending[:0], l.pending[end:]...)
	return err
}

func newArrowWriter(out io.Writer, columns []schema.Column, hasFooter bool) *arrowWriter {
	w := &arrowWriter{schema: ArrowSchema(columns), out: &lagging{out: out}}
	if hasFooter {
		w.stream, _ = ipc.NewFileWriter(w.out, ipc.WithSchema(w.schema)) // it only writes later
	} else {
		w.stream = ipc.NewWriter(w.out, ipc.WithSchema(w.schema))
	}
	return w
}

func (w *arrowWriter) Close() error {
	if err := w.stream.Close(); err != nil {
		return err
	}
	return w.out.flush(0)
}

func (w *arrowWriter) Write(batch *schema.Batch) error {
	record, err := ArrowBatch(w.schema, batch)
	if err != nil {
		return err
	}
	if err := w.stream.Write(record); err != nil {
		return err
	}
	return w.out.flush(1)
}

// ArrowSchema returns some columns as Arrow's fields.
func ArrowSchema(columns []schema.Column) *arrow.Schema {
	return arrow.NewSchema(arrowFields(columns), nil)
}

// ArrowBatch returns a batch in Arrow's layout. It may share the batch's memory.
func ArrowBatch(fields *arrow.Schema, batch *schema.Batch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, fields.NumFields())
	for i := range columns {
		field := fields.Field(i)
		data, err := arrowData(field.Type, batch.Vectors[i])
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", quote.Visible(field.Name), err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(fields, columns, int64(batch.Len)), nil
}

func arrowFields(columns []schema.Column) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: column.Name, Type: arrowType(column.Type), Nullable: true}
	}
	return fields
}

func arrowType(t schema.Type) arrow.DataType {
	switch t.Kind {
	case schema.Void:
		return arrow.Null
	case schema.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case schema.TinyInt:
		return arrow.PrimitiveTypes.Int8
	case schema.SmallInt:
		return arrow.PrimitiveTypes.Int16
	case schema.Int:
		return arrow.PrimitiveTypes.Int32
	case schema.BigInt:
		return arrow.PrimitiveTypes.Int64
	case schema.Float:
		return arrow.PrimitiveTypes.Float32
	case schema.Double:
		return arrow.PrimitiveTypes.Float64
	case schema.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case schema.Date:
		return arrow.FixedWidthTypes.Date32
	case schema.Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond} // with no zone, as in Hive
	case schema.Binary:
		return arrow.BinaryTypes.Binary
	case schema.Array:
		return arrow.ListOf(arrowType(t.Children[0].Type))
	case schema.Map:
		return arrow.MapOf(arrowType(t.Children[0].Type), arrowType(t.Children[1].Type))
	case schema.Struct:
		return arrow.StructOf(arrowFields(t.Children)...)
	}
	return arrow.BinaryTypes.String
}

// arrowData returns a vector in Arrow's layout. It may share the vector's memory.
func arrowData(t arrow.DataType, v *schema.Vector) (arrow.ArrayData, error) {
	rows := v.Len()
	if v.Type.Kind == schema.Void {
		return array.NewData(t, rows, []*memory.Buffer{nil}, nil, rows, 0), nil
	}
	if v.Offsets != nil && v.Offsets[rows] > math.MaxInt32 {
		return nil, fmt.Errorf("%d rows hold more than 2 GiB, which is too much for one Arrow batch; use Parquet", rows)
	}
	children, err := arrowChildren(t, v)
	if err != nil {
		return nil, err
	}
	validity, valid := bitmap(v.Nulls, func(null bool) bool { return !null })
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity)}
	for _, values := range arrowValues(v) {
		buffers = append(buffers, memory.NewBufferBytes(values))
	}
	return array.NewData(t, rows, buffers, children, rows-valid, 0), nil
}

func arrowChildren(t arrow.DataType, v *schema.Vector) ([]arrow.ArrayData, error) {
	if v.Type.Kind == schema.Map {
		// Arrow's map is a list of structs.
		if slices.Contains(v.Children[0].Nulls, true) {
			return nil, errors.New("a map has a NULL key, which Arrow does not allow; select its map_keys and map_values")
		}
		entries := &schema.Vector{Type: schema.Type{Kind: schema.Struct}, Nulls: v.Children[0].Nulls, Children: v.Children}
		data, err := arrowData(t.(*arrow.MapType).Elem(), entries)
		return []arrow.ArrayData{data}, err
	}
	children := make([]arrow.ArrayData, len(v.Children))
	for i, child := range v.Children {
		var err error
		if children[i], err = arrowData(t.(arrow.NestedType).Fields()[i].Type, child); err != nil {
			return nil, err
		}
	}
	return children, nil
}

// arrowValues returns the buffers that follow a vector's validity bitmap.
func arrowValues(v *schema.Vector) [][]byte {
	switch kind := v.Type.Kind; {
	case kind == schema.Boolean:
		bits, _ := bitmap(v.Ints, func(n int64) bool { return n != 0 })
		return [][]byte{bits}
	case kind == schema.TinyInt:
		return [][]byte{narrowed[int8](v.Ints)}
	case kind == schema.SmallInt:
		return [][]byte{narrowed[int16](v.Ints)}
	case kind == schema.Int, kind == schema.Date:
		return [][]byte{narrowed[int32](v.Ints)}
	case kind == schema.BigInt, kind == schema.Timestamp:
		return [][]byte{arrow.GetBytes(v.Ints)}
	case kind == schema.Float:
		return [][]byte{narrowed[float32](v.Floats)}
	case kind == schema.Double:
		return [][]byte{arrow.GetBytes(v.Floats)}
	case kind == schema.Decimal:
		numbers := make([]decimal128.Num, len(v.Decimals))
		for i, d := range v.Decimals {
			numbers[i] = decimal128.New(d.Hi, d.Lo)
		}
		return [][]byte{arrow.GetBytes(numbers)}
	case vec.HoldsBytes(kind):
		return [][]byte{narrowed[int32](v.Offsets), v.Data}
	case kind == schema.Struct:
		return nil
	}
	return [][]byte{narrowed[int32](v.Offsets)}
}

func narrowed[To int8 | int16 | int32 | float32, From int | int64 | float64](values []From) []byte {
	narrow := make([]To, len(values))
	for i, value := range values {
		narrow[i] = To(value)
	}
	return arrow.GetBytes(narrow)
}

// bitmap returns a bit for each value, and how many are set.
func bitmap[T any](values []T, isSet func(T) bool) (bits []byte, count int) {
	bits = make([]byte, bitutil.BytesForBits(int64(len(values))))
	for i, value := range values {
		if isSet(value) {
			bitutil.SetBit(bits, i)
			count++
		}
	}
	return bits, count
}
