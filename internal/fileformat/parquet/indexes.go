package parquet

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// A row group that its bounds do not rule out may have a Bloom filter for a column, and the bounds of each of its pages.
// Neither has a checksum, and the rows can be read without them, so one that makes no sense is ignored.

// wantedRows returns those of a row group's rows that may meet a predicate, which may be nil.
func (m matcher) wantedRows(predicate *datasource.Predicate, rows rowgroup.Span) (spans []rowgroup.Span) {
	switch {
	case rows.Start >= rows.End:
		return nil
	case predicate == nil:
		return []rowgroup.Span{rows}
	case !predicate.MayMatch(m.columnStats) || !predicate.MayMatch(m.bloomFilter):
		return nil
	}

	pages, starts := map[int][]pageStats{}, []int64{0, rows.End - rows.Start}
	for _, position := range predicate.Columns() {
		pages[position] = m.pageStats(position)
		for _, page := range pages[position] {
			starts = append(starts, page.firstRow)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)

	for i, start := range starts[:len(starts)-1] {
		if predicate.MayMatch(func(position int) datasource.ColumnStats {
			for len(pages[position]) > 1 && pages[position][1].firstRow <= start {
				pages[position] = pages[position][1:]
			}
			if pages[position] == nil {
				return m.columnStats(position)
			}
			return pages[position][0].ColumnStats
		}) {
			spans = rowgroup.AppendSpan(spans, rowgroup.Span{Start: rows.Start + start, End: rows.Start + starts[i+1]})
		}
	}
	return spans
}

type pageStats struct {
	firstRow int64 // in the row group
	datasource.ColumnStats
}

// pageStats returns nil unless a column has a page index.
func (m matcher) pageStats(position int) (pages []pageStats) {
	c := m.tested(position)
	var offsets format.OffsetIndex
	var bounds format.ColumnIndex
	if c == nil || strings.HasSuffix(m.file.writer.name, "/parquet-go") || // it has left pages out of the bounds
		m.file.readThrift(c.chunk.ColumnIndexOffset, c.chunk.ColumnIndexLength, &bounds) == 0 ||
		m.file.readThrift(c.chunk.OffsetIndexOffset, c.chunk.OffsetIndexLength, &offsets) == 0 {
		return nil
	}

	locations, end := offsets.PageLocations, m.file.Metadata().RowGroups[m.group].NumRows
	if n := len(locations); n == 0 || len(bounds.NullPages) != n || len(bounds.MinValues) != n || len(bounds.MaxValues) != n {
		return nil
	}
	pages = make([]pageStats, len(locations))
	for i, location := range slices.Backward(locations) {
		rows := end - location.FirstRowIndex
		if end = location.FirstRowIndex; rows <= 0 || (i == 0 && end != 0) {
			return nil
		}

		var stored format.Statistics
		if !bounds.NullPages[i] {
			stored.MinValue, stored.MaxValue = bounds.MinValues[i], bounds.MaxValues[i]
		} else if i < len(bounds.NullCounts) {
			stored.NullCount = bounds.NullCounts[i] // parquet-mr marks a page so when it has no statistics, too
		}
		pages[i] = pageStats{end, c.statsOf(&stored, rows)}
	}
	return pages
}

// readThrift decodes a struct at the start of a part of the file, and returns its size, or 0 if it cannot.
func (f *file) readThrift(offset int64, length int32, into any) (size int) {
	if offset <= 0 || length <= 0 || offset > f.Size() {
		return 0
	}
	data := make([]byte, min(int64(length), f.Size()-offset))
	if n, err := f.at.ReadAt(data, offset); n < len(data) {
		rowgroup.Corrupt("%w", err)
	}

	source := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	if panics.Run(func() error { return thrift.NewDecoder(source).Decode(into) }) != nil {
		return 0
	}
	return source.BytesRead()
}

// bloomFilter returns statistics that have only a column's Bloom filter, if there is one for its values as they are read.
func (m matcher) bloomFilter(position int) (stats datasource.ColumnStats) {
	c := m.tested(position)
	if c == nil || c.chunk.MetaData.BloomFilterOffset == 0 || !c.isStoredAsRead() {
		return stats
	}

	stats.MayHave = func(values *schema.Vector) bool {
		const maxValues, maxHeaderBytes = 16, 64
		var header format.BloomFilterHeader
		if values.Len() > maxValues || bytes.Contains(values.Data, []byte("\uFFFD")) { // which may stand for other bytes
			return true
		}
		start := c.chunk.MetaData.BloomFilterOffset
		headerSize := m.file.readThrift(start, maxHeaderBytes, &header)
		size := int64(header.NumBytes)
		if headerSize == 0 || size < bloom.BlockSize || !isSplitBlock(&header) {
			return true
		}

		bits := io.NewSectionReader(m.file.at, start+int64(headerSize), size)
		for row := range values.Len() {
			stored := appendPlain(nil, c.field.Type().Kind(), values, row, row+1)
			if vec.HoldsBytes(values.Type.Kind) {
				stored = values.Bytes(row)
			}
			if has, err := bloom.CheckSplitBlock(bits, size, bloom.XXH64{}.Sum64(stored)); has || err != nil {
				return true
			}
		}
		return false
	}
	return stats
}

func isSplitBlock(header *format.BloomFilterHeader) bool {
	_, isSplit := header.Algorithm.Value.(*format.SplitBlockAlgorithm)
	_, isXXHash := header.Hash.Value.(*format.XxHash)
	_, isPlain := header.Compression.Value.(*format.BloomFilterUncompressed)
	return isSplit && isXXHash && isPlain
}

func (c *testedColumn) isStoredAsRead() bool {
	_, foreign := foreignDecoder(c.field.Type())
	switch physical, kind := c.field.Type().Kind(), c.converter.target.Kind; {
	case foreign != nil || c.converter.uncast != nil:
		return false
	case kind == schema.Date:
		return physical == parquet.Int32 && !c.times.hybridDates
	default:
		return vec.IsInteger(kind) || (vec.HoldsBytes(kind) && physical == parquet.ByteArray)
	}
}
