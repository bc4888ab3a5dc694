package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
)

// A page ends at about whichever of these comes first.
const (
	pageBytes  = 256 << 10
	pageLevels = 20_000
)

// chunkWriter turns whole vectors into pages. The library's own writer takes values one by one, which is slower.
type chunkWriter struct {
	codec compress.Codec
	out   []byte // the chunks of one row group
	meta  format.ColumnMetaData
	err   error // the first error

	page, scratch []byte
	dictionary    rowgroup.Dictionary
}

// writtenChunk describes a column chunk and its pages, with offsets in its row group.
type writtenChunk struct {
	meta    format.ColumnMetaData
	offsets format.OffsetIndex
	bounds  *format.ColumnIndex // nil unless each page has some
}

// write appends a leaf's chunk to out.
func (w *chunkWriter) write(l leaf, column parquet.LeafColumn) writtenChunk {
	physical := column.Node.Type().Kind()
	start := int64(len(w.out))
	w.meta = format.ColumnMetaData{
		Type: format.Type(physical), PathInSchema: column.Path, Codec: w.codec.CompressionCodec(),
		Encoding: []format.Encoding{format.Plain, format.RLE}, NumValues: int64(len(l.definition)),
		Statistics: format.Statistics{NullCount: int64(len(l.definition) - l.values.Len())},
	}
	header := format.DataPageHeader{Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	distinct, indexes := w.dictionary.Of(l.values, physical == parquet.Int96)
	if distinct != nil {
		header.Encoding = format.RLEDictionary
		w.meta.Encoding = append(w.meta.Encoding, format.RLEDictionary)
		w.page = appendPlain(w.page, physical, distinct, 0, distinct.Len())
		w.endPage(format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(distinct.Len()), Encoding: format.Plain}),
		})
	}
	index := newPageIndex(physical, l.values, distinct, indexes)
	w.meta.DictionaryPageOffset, w.meta.DataPageOffset = start, int64(len(w.out))

	levelsInAPage := min(pageBytes*len(l.definition)/(vec.Size(l.values)+1)+1, pageLevels)
	for from, to, value := 0, 0, 0; from < len(l.definition); from = to {
		to = min(from+levelsInAPage, len(l.definition))
		for to < len(l.repetition) && l.repetition[to] > 0 {
			to++ // to the end of the row
		}
		if column.MaxRepetitionLevel > 0 {
			w.putLevels(l.repetition[from:to], column.MaxRepetitionLevel)
		}
		w.putLevels(l.definition[from:to], column.MaxDefinitionLevel)
		end := value + bytes.Count(l.definition[from:to], []byte{byte(column.MaxDefinitionLevel)})
		if distinct == nil {
			w.page = appendPlain(w.page, physical, l.values, value, end)
		} else {
			w.page = append(w.page, w.keepScratch(parquet.RLEDictionary.EncodeInt32(w.scratch, indexes[value:end]))...)
		}
		header.NumValues = int32(to - from)
		rows, offset := to-from, len(w.out)
		if l.repetition != nil {
			rows = bytes.Count(l.repetition[from:to], []byte{0})
		}
		w.endPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)})
		index.addPage(offset, len(w.out), rows, value, end, to-from)
		value = end
	}
	w.meta.TotalCompressedSize = int64(len(w.out)) - start
	w.meta.Statistics.MinValue, w.meta.Statistics.MaxValue = boundsOf(physical, cmp.Or(distinct, index.extremes))
	addDeprecatedBounds(&w.meta.Statistics, physical, l.values)
	return writtenChunk{w.meta, index.offsets, index.bounds}
}

// keepScratch takes the result of a library encoder. It keeps the buffer for reuse, records any error, and returns the bytes.
func (w *chunkWriter) keepScratch(scratch []byte, err error) []byte {
	w.scratch = scratch
	w.err = cmp.Or(w.err, err)
	return scratch
}

func (w *chunkWriter) putLevels(levels []byte, maxLevel int) {
	encoded := w.keepScratch((&rle.Encoding{BitWidth: bits.Len(uint(maxLevel))}).EncodeLevels(w.scratch, levels))
	w.page = append(binary.LittleEndian.AppendUint32(w.page, uint32(len(encoded))), encoded...)
}

func (w *chunkWriter) endPage(header format.PageHeader) {
	if len(w.page) > math.MaxInt32/2 {
		w.page = nil
		w.err = errors.New("some values together take more than the 1 GiB that a Parquet page holds; store the table as text")
		return
	}
	compressed := w.keepScratch(w.codec.Encode(w.scratch, w.page))
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(w.page)), int32(len(compressed))
	header.CRC = int32(crc32.ChecksumIEEE(compressed))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	w.meta.TotalUncompressedSize += int64(len(encoded) + len(w.page))
	w.out = append(w.out, encoded...)
	w.out = append(w.out, compressed...)
	w.page = w.page[:0]
	w.err = cmp.Or(w.err, err)
}
