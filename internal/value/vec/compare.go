package vec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/skep/skep/schema"
)

// Same reports whether row i of a and row j of b, which have the same type, are indistinguishable:
// NULL is the same as NULL and NaN as NaN, but -0.0 is not the same as 0.0.
func Same(a *schema.Vector, i int, b *schema.Vector, j int) bool {
	switch kind := a.Type.Kind; {
	case a.Nulls[i] || b.Nulls[j]:
		return a.Nulls[i] == b.Nulls[j]
	case HoldsBytes(kind):
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	case IsFloat(kind):
		x, y := a.Floats[i], b.Floats[j]
		return math.Float64bits(x) == math.Float64bits(y) || (math.IsNaN(x) && math.IsNaN(y))
	case kind == schema.Decimal:
		return a.Decimals[i] == b.Decimals[j]
	case IsComposite(kind):
		return SameItems(a, i, b, j, Same)
	default:
		return a.Ints[i] == b.Ints[j]
	}
}

// SameItems reports whether two arrays, maps or structs have the same number of items, and same holds for each pair of items.
func SameItems(a *schema.Vector, i int, b *schema.Vector, j int, same func(*schema.Vector, int, *schema.Vector, int) bool) bool {
	aFrom, aTo := Items(a, i)
	bFrom, bTo := Items(b, j)
	if aTo-aFrom != bTo-bFrom {
		return false
	}
	for c := range a.Children {
		for k := range aTo - aFrom {
			if !same(a.Children[c], aFrom+k, b.Children[c], bFrom+k) {
				return false
			}
		}
	}
	return true
}

// Identical reports whether two vectors of one type hold the same bytes. If so, Same holds for each of their rows.
func Identical(a, b *schema.Vector) bool {
	return sameMemory(a.Nulls, b.Nulls) && sameMemory(a.Ints, b.Ints) && sameMemory(a.Floats, b.Floats) && sameMemory(a.Decimals, b.Decimals) &&
		sameMemory(a.Offsets, b.Offsets) && bytes.Equal(a.Data, b.Data) && slices.EqualFunc(a.Children, b.Children, Identical)
}

func sameMemory[T any](a, b []T) bool { return bytes.Equal(Memory(a), Memory(b)) }

// Memory returns the bytes of some numbers, without a copy. Every CPU that DuckDB runs on is little-endian.
func Memory[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// AnyNull is slices.Contains(nulls, true), with the library's vectorised search.
func AnyNull(nulls []bool) bool {
	return bytes.IndexByte(Memory(nulls), 1) >= 0
}

// ExtremeTexts returns the least and the greatest of some rows, of which there is at least one.
func ExtremeTexts(v *schema.Vector, from, to int) (least, greatest []byte) {
	// The first eight bytes, as a number, settle most comparisons.
	data := Padded(v, 8)
	prefixOf := func(row int) uint64 {
		start := v.Offsets[row]
		mask := LeadingBytes[min(uint(v.Offsets[row+1]-start), 8)][0]
		return bits.ReverseBytes64(binary.LittleEndian.Uint64(data[start:]) & mask)
	}

	least, greatest = v.Bytes(from), v.Bytes(from)
	low, high := prefixOf(from), prefixOf(from)
	for row := from; row < to; row++ {
		if head := prefixOf(row); head <= low && bytes.Compare(v.Bytes(row), least) < 0 {
			least, low = v.Bytes(row), head
		} else if head >= high && bytes.Compare(v.Bytes(row), greatest) > 0 {
			greatest, high = v.Bytes(row), head
		}
	}
	return least, greatest
}
