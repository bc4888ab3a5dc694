package parquet

import (
	"cmp"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// pageIndex collects the place and the bounds of each page of a column chunk.
type pageIndex struct {
	physical parquet.Kind
	values   *schema.Vector
	distinct *schema.Vector // the dictionary, in the order of first sight, or nil
	codes    []int32

	rows     int64
	offsets  format.OffsetIndex
	bounds   *format.ColumnIndex
	extremes *schema.Vector // the least and the greatest value of each page
	shared   *schema.Vector // those of the dictionary, if every page is given them
}

func newPageIndex(physical parquet.Kind, values, distinct *schema.Vector, codes []int32) *pageIndex {
	return &pageIndex{
		physical: physical, values: values, distinct: distinct, codes: codes,
		bounds: &format.ColumnIndex{}, extremes: schema.NewVector(values.Type),
	}
}

// addPage takes where a page starts and ends, and which values are among its levels.
func (x *pageIndex) addPage(start, end, rows, from, to, levels int) {
	location := format.PageLocation{Offset: int64(start), CompressedPageSize: int32(end - start), FirstRowIndex: x.rows}
	x.offsets.PageLocations, x.rows = append(x.offsets.PageLocations, location), x.rows+int64(rows)

	least, greatest := []byte{}, []byte{}
	if from < to {
		own := x.extremesOf(from, to)
		vec.AppendRange(x.extremes, own, 0, own.Len())
		least, greatest = boundsOf(x.physical, own)
	}
	if least == nil {
		x.bounds = nil
	}
	if b := x.bounds; b != nil {
		b.NullPages, b.NullCounts = append(b.NullPages, from == to), append(b.NullCounts, int64(levels-(to-from)))
		b.MinValues, b.MaxValues = append(b.MinValues, least), append(b.MaxValues, greatest)
	}
}

// extremesOf returns the bounds of some values. Codes are given in the order of first sight, so if the first page has
// most of them the values are in no order, and the dictionary's bounds are as good.
func (x *pageIndex) extremesOf(from, to int) *schema.Vector {
	if x.distinct == nil {
		return extremesOf(x.values, from, to)
	}
	if from == 0 && 2*int(slices.Max(x.codes[:to])) >= x.distinct.Len()-1 && to < len(x.codes)/2 {
		x.shared = extremesOf(x.distinct, 0, x.distinct.Len())
	}
	if x.shared != nil {
		return x.shared
	}
	return extremesOf(x.values, from, to)
}

// appendIndexes appends the page indexes of a file's chunks, which are to start at an offset, and tells the chunks where they are.
func appendIndexes(dst []byte, offset int64, groups []format.RowGroup, chunks [][]writtenChunk) (_ []byte, err error) {
	add := func(index any) (start int64, length int32) {
		encoded, failure := thrift.Marshal(new(thrift.CompactProtocol), index)
		start, dst, err = offset+int64(len(dst)), append(dst, encoded...), cmp.Or(err, failure)
		return start, int32(len(encoded))
	}

	for i, group := range groups {
		for j, chunk := range chunks[i] {
			if column := &group.Columns[j]; chunk.bounds != nil {
				column.ColumnIndexOffset, column.ColumnIndexLength = add(chunk.bounds)
			}
		}
	}
	for i, group := range groups {
		for j, chunk := range chunks[i] {
			group.Columns[j].OffsetIndexOffset, group.Columns[j].OffsetIndexLength = add(&chunk.offsets)
		}
	}
	return dst, err
}
