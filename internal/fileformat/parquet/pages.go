package parquet

import (
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
)

// slack is kept after the bytes of a page, so that a decoder can load whole words at any of them.
const slack = bitpack.PaddingInt64

// chunkRange is where a column chunk is in its file.
type chunkRange struct{ start, size int64 }

func rangeOf(chunk *format.ColumnMetaData) chunkRange {
	if chunk.DictionaryPageOffset > 0 {
		return chunkRange{chunk.DictionaryPageOffset, chunk.TotalCompressedSize}
	}
	return chunkRange{chunk.DataPageOffset, chunk.TotalCompressedSize}
}

// pages reads the pages of one column chunk. It neither checks nor decompresses one whose body is not asked for.
type pages struct {
	file   io.ReaderAt
	codec  format.CompressionCodec
	left   chunkRange // what has not been read from the file
	unread []byte     // what has, and has not been taken

	header format.PageHeader
	toPass int // the size of its body, until that is taken

	*pageBuffers // nil until the first read
}

type pageBuffers struct {
	stored, expanded []byte
	offsets          []uint32
}

var idleBuffers = sync.Pool{New: func() any { return &pageBuffers{} }}

func (f *file) pagesOf(group, column int) *pages {
	chunks := f.Metadata().RowGroups[group].Columns
	if column >= len(chunks) {
		rowgroup.Corrupt("a row group lacks a column")
	}
	if chunks[column].CryptoMetadata != (format.ColumnCryptoMetaData{}) {
		rowgroup.Corrupt("the column is encrypted, which skep does not support")
	}
	where := rangeOf(&chunks[column].MetaData)
	if where.start < 0 || where.size < 0 || where.start > f.Size() {
		rowgroup.Corrupt("a column lies outside the file")
	}
	where.size = min(where.size, f.Size()-where.start)
	return &pages{file: f.at, codec: chunks[column].MetaData.Codec, left: where}
}

func (p *pages) release() {
	if p.pageBuffers != nil {
		idleBuffers.Put(p.pageBuffers)
	}
	*p = pages{}
}

// fill makes n bytes unread, or as many as the chunk has left.
func (p *pages) fill(n int) {
	const readAhead, headerBytes = 64 << 10, 1 << 10
	if len(p.unread) >= n || p.left.size == 0 {
		return
	}
	if p.pageBuffers == nil {
		p.pageBuffers = idleBuffers.Get().(*pageBuffers)
	}

	more := int(min(int64(max(n-len(p.unread)+headerBytes, readAhead)), p.left.size))
	p.stored = slices.Grow(append(p.stored[:0], p.unread...), more+slack)
	if read, err := p.file.ReadAt(vec.Extend(&p.stored, more), p.left.start); read < more {
		rowgroup.Corrupt("%w", err)
	}
	p.unread, p.left = p.stored, chunkRange{p.left.start + int64(more), p.left.size - int64(more)}
}

// next moves to the next page, and reports whether there is one.
func (p *pages) next() bool {
	const maxHeaderBytes = 64 << 20 // it may hold a long minimum and maximum
	buffered := min(p.toPass, len(p.unread))
	beyond := int64(p.toPass - buffered)
	p.unread, p.left, p.toPass = p.unread[buffered:], chunkRange{p.left.start + beyond, p.left.size - beyond}, 0

	for p.fill(64); len(p.unread) > 0; p.fill(4 * len(p.unread)) {
		size, err := decodeHeader(p.unread, &p.header)
		if err != nil && p.left.size > 0 && len(p.unread) < maxHeaderBytes {
			continue
		}
		panicIfCorrupt(err)

		p.unread, p.toPass = p.unread[size:], int(p.header.CompressedPageSize)
		if p.toPass < 0 || p.header.UncompressedPageSize < 0 || int64(p.toPass-len(p.unread)) > p.left.size {
			rowgroup.Corrupt("a page is longer than its column")
		}
		return true
	}
	return false
}

func decodeHeader(data []byte, header *format.PageHeader) (size int, err error) {
	*header = format.PageHeader{}
	source := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	callLibrary(func() error { err = thrift.NewDecoder(source).Decode(header); return nil })
	return source.BytesRead(), err
}

// body returns the page's bytes as they are stored. They are valid until the next page.
func (p *pages) body() rowgroup.Bytes {
	p.fill(p.toPass)
	body := p.unread[:p.toPass]
	if p.header.CRC != 0 && crc32.ChecksumIEEE(body) != uint32(p.header.CRC) {
		rowgroup.Corrupt("a page does not match its checksum")
	}
	return body
}

// expand decompresses the page's body, or the end of it, which is valid until the next page.
func (p *pages) expand(compressed []byte) rowgroup.Bytes {
	// parquet-mr writes no bytes for the values of a version 2 page that has only NULLs.
	if p.codec == format.Uncompressed || len(compressed) == 0 {
		return compressed
	}

	callLibrary(func() (err error) {
		if raw := rawCodecs[p.codec]; raw != nil {
			p.expanded, err = raw.Expand(p.expanded[:0], compressed, int(p.header.UncompressedPageSize))
		} else {
			room := min(int(p.header.UncompressedPageSize), 256*len(compressed))
			p.expanded, err = parquet.LookupCompressionCodec(p.codec).Decode(slices.Grow(p.expanded[:0], room)[:room], compressed)
		}
		return err
	})
	p.expanded = slices.Grow(p.expanded, slack)
	return p.expanded
}

// rawCodecs are faster than the library's, and keep to a limit.
var rawCodecs = map[format.CompressionCodec]*compress.Raw{format.Snappy: compress.RawSnappy, format.Zstd: compress.RawZstd}
