package parquet

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golang/snappy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/schema"
)

// A row group ends at whichever of these comes first.
const (
	groupRows  = 120 << 10
	groupBytes = 16 << 20
)

// Writer writes one file, with its rows in order.
type Writer struct {
	rowgroup.Writer[[]writtenChunk]
	out     io.Writer
	written int64
	chunks  [][]writtenChunk // of each row group
	fileLayout
}

// NewWriter starts a file. The caller must close the writer, and then out.
func (f *Format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	layout, err := f.layout()
	if err != nil {
		return nil, err
	}

	w := &Writer{out: out, fileLayout: layout}
	w.Writer = rowgroup.Writer[[]writtenChunk]{
		Pool: f.pool, Threads: options.Threads, Store: f.target.Store, Emit: w.emitGroup,
		NewEncoder: func() rowgroup.Encoder[[]writtenChunk] { return newEncoder(f.codec, w.columns) },
	}
	return w, w.emit([]byte(magic))
}

// fileLayout is what all the files of a table share.
type fileLayout struct {
	columns []parquet.LeafColumn
	footer  format.FileMetaData // with no row group
}

func (f *Format) findFileLayout() (l fileLayout, _ error) {
	for _, column := range f.columns {
		if maxDefinitionLevel(column.Type) > math.MaxUint8 {
			return l, fmt.Errorf("column %s nests too deep for Parquet, which takes 127 collections; flatten it", quote.Visible(column.Name))
		}
	}

	// To get the schema in Thrift form, let the library write a file with no rows, and take its footer.
	builder := &schemaBuilder{target: f.target}
	if f.ids != nil {
		builder.ids = f.ids.Written
	}
	tree := parquet.NewSchema(hiveRoot, builder.groupOf(f.columns))
	empty := parquet.NewWriter(io.Discard, tree)
	if err := empty.Close(); err != nil {
		return l, err
	}
	l.footer = *empty.File().Metadata()
	l.footer.CreatedBy, l.footer.KeyValueMetadata = f.target.createdBy(f.columns), f.target.footerMetadata()
	l.footer.RowGroups = slices.Clip(l.footer.RowGroups)
	for i, field := range l.footer.Schema {
		// The library sets a length on every primitive, and Hive then misreads the type.
		if field.Type != thrift.New(format.FixedLenByteArray) {
			l.footer.Schema[i].TypeLength = thrift.Null[int32]{}
		}
	}

	for _, path := range tree.Columns() {
		column, _ := tree.Lookup(path...)
		column.Path = slices.Clone(path)
		l.columns = append(l.columns, column)
	}
	return l, nil
}

func (w *Writer) emit(data []byte) error {
	n, err := w.out.Write(data)
	w.written += int64(n)
	return err
}

func newEncoder(codec compress.Codec, columns []parquet.LeafColumn) rowgroup.Encoder[[]writtenChunk] {
	writer := chunkWriter{codec: codec}
	return func(dst []byte, rows *schema.Batch) (_ []byte, chunks []writtenChunk, _ error) {
		writer.out, writer.err = dst, nil
		for _, v := range rows.Vectors {
			for _, l := range shred(v) {
				chunks = append(chunks, writer.write(l, columns[len(chunks)]))
			}
		}
		dst, writer.out = writer.out, nil
		return dst, chunks, writer.err
	}
}

func (w *Writer) emitGroup(data []byte, rows int, chunks []writtenChunk) error {
	group := format.RowGroup{Columns: make([]format.ColumnChunk, len(chunks)), NumRows: int64(rows), FileOffset: w.written, Ordinal: int16(len(w.footer.RowGroups))}
	for i, chunk := range chunks {
		for page := range chunk.offsets.PageLocations {
			chunk.offsets.PageLocations[page].Offset += w.written
		}

		m := &group.Columns[i].MetaData
		*m, chunks[i].meta = chunk.meta, format.ColumnMetaData{}
		m.DictionaryPageOffset += w.written
		m.DataPageOffset += w.written
		if m.DictionaryPageOffset == m.DataPageOffset {
			m.DictionaryPageOffset = 0 // it has none
		}
		group.TotalByteSize += m.TotalUncompressedSize
		group.TotalCompressedSize += m.TotalCompressedSize
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += group.NumRows
	w.chunks = append(w.chunks, chunks)
	return w.emit(data)
}

// Close ends the file.
func (w *Writer) Close() error {
	if err := w.Finish(); err != nil {
		return err
	}
	indexes, err := appendIndexes(nil, w.written, w.footer.RowGroups, w.chunks)
	if err != nil {
		return err
	}
	footer, err := encodeFooter(&w.footer)
	if err != nil {
		return err
	}
	return w.emit(append(indexes, footer...))
}

// fastSnappy is the encoder that other Parquet writers use. The library's own takes over twice as long to save a tenth.
type fastSnappy struct{ compress.Codec }

func (fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return snappy.Encode(dst[:cap(dst)], src), nil
}
