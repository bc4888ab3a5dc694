// Package vec builds, copies, compares and formats vectors. It holds what skep's own
// packages need of package schema, without making it part of the public API.
package vec

import (
	"bytes"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/schema"
)

// BatchRows is the maximum number of rows in one of skep's batches. It is DuckDB's vector size.
const BatchRows = 2048

// BatchBytes is the size at which a batch ends early, however few rows it has. A reader may apply it to each column.
const BatchBytes = 8 << 20

// AppendInt adds a row to a vector of booleans, integers, dates or timestamps.
func AppendInt(v *schema.Vector, n int64) {
	v.Ints, v.Nulls = append(v.Ints, n), append(v.Nulls, false)
}

// AppendFloat adds a row to a vector of floats or doubles.
func AppendFloat(v *schema.Vector, f float64) {
	v.Floats, v.Nulls = append(v.Floats, f), append(v.Nulls, false)
}

// AppendDecimal adds a row to a vector of decimals.
func AppendDecimal(v *schema.Vector, d scalar.Int128) {
	v.Decimals, v.Nulls = append(v.Decimals, schema.Int128(d)), append(v.Nulls, false)
}

// AppendBytes adds a row to a vector of text or binary.
func AppendBytes[T string | []byte](v *schema.Vector, data T) { EndBytes(v, append(v.Data, data...)) }

// EndBytes adds the row that the caller has appended to v.Data. data is the result of that append.
func EndBytes(v *schema.Vector, data []byte) {
	v.Data, v.Offsets, v.Nulls = data, append(v.Offsets, len(data)), append(v.Nulls, false)
}

// EndComposite adds the array, map or struct whose parts the caller has appended to v's children.
func EndComposite(v *schema.Vector) {
	if v.Type.Kind != schema.Struct {
		v.Offsets = append(v.Offsets, v.Children[0].Len())
	}
	v.Nulls = append(v.Nulls, false)
}

// Extend lengthens *s by n elements, of any value, and returns them.
func Extend[T any](s *[]T, n int) []T {
	start := len(*s)
	*s = slices.Grow(*s, n)[:start+n]
	return (*s)[start:]
}

// Padded returns a vector's data with room to read n bytes from the start of any value.
func Padded(v *schema.Vector, n int) []byte { return slices.Grow(v.Data, n)[:len(v.Data)+n] }

// Items returns the rows of v's children that make up a row of an array, a map or a struct.
func Items(v *schema.Vector, row int) (from, to int) {
	if v.Type.Kind == schema.Struct {
		return row, row + 1
	}
	return v.Offsets[row], v.Offsets[row+1]
}

// Size returns the approximate size of a vector's rows, in bytes.
func Size(v *schema.Vector) int {
	size := len(v.Nulls) + len(v.Data) + 8*(len(v.Ints)+len(v.Floats)+len(v.Offsets)+2*len(v.Decimals))
	for _, child := range v.Children {
		size += Size(child)
	}
	return size
}

// BatchSize is Size for all of a batch's vectors.
func BatchSize(batch *schema.Batch) (size int) {
	for _, v := range batch.Vectors {
		size += Size(v)
	}
	return size
}

// Reserve makes room for v to grow to factor times its size. Growing by appends would copy a long vector many times.
func Reserve(v *schema.Vector, factor int) {
	v.Nulls, v.Ints, v.Floats = reserved(v.Nulls, factor), reserved(v.Ints, factor), reserved(v.Floats, factor)
	v.Decimals, v.Offsets, v.Data = reserved(v.Decimals, factor), reserved(v.Offsets, factor), reserved(v.Data, factor)
	for _, child := range v.Children {
		Reserve(child, factor)
	}
}

func reserved[T any](s []T, factor int) []T { return slices.Grow(s, len(s)*(factor-1)) }

// CountPresent returns the number of rows that are not NULL.
func CountPresent(nulls []bool) int { return bytes.Count(Memory(nulls), []byte{0}) }

// PresentRows returns their numbers.
func PresentRows(nulls []bool) []int32 {
	rows := make([]int32, 0, len(nulls))
	for row, null := range nulls {
		if !null {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
