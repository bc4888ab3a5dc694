package parquet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

const (
	// minFileBytes is the average size below which files are not worth opening twice.
	minFileBytes = 128 << 10
	// minRows is the number of rows to read below which Scan takes less time than DuckDB needs to start.
	minRows = 200_000
)

// NativeReader implements [datasource.Native]. DuckDB's reader is taken when the footers show that every projected value has
// the table's type and is valid in it. It fails on text that is not UTF-8, and does not check the pages' checksums.
func (f *Format) NativeReader(files []datasource.File, request datasource.ScanRequest) *datasource.NativeReader {
	var size int64
	for _, source := range files {
		size += source.Size
	}
	if size < minFileBytes*int64(len(files)) {
		return nil
	}
	var first *nativeFile
	var rows int64
	chunks := make([][]chunkRange, len(files))
	for i, source := range files {
		var examined *nativeFile
		_ = inspect(source, func(opened *file) error { examined = f.examine(opened, request); return nil }) // Scan will report any failure
		first = cmp.Or(first, examined)
		if examined == nil || request.Err() != nil || !slices.Equal(examined.names, first.names) || !slices.Equal(examined.types, first.types) {
			return nil
		}
		chunks[i] = examined.chunks
		rows += examined.rows
	}
	if rows < minRows {
		return nil
	}
	return &datasource.NativeReader{
		Name: "read_parquet", Options: []string{"hive_partitioning = false", "can_have_nan = true"},
		Fields: len(first.names), FieldOf: first.fieldOf,
		Verify: func(ctx context.Context) error { return verifyChecksums(ctx, files, chunks, request.Threads) },
	}
}

// nativeFile is a file that DuckDB can read.
type nativeFile struct {
	names   []string // of all its fields
	fieldOf []int    // for each projected column
	types   []string // of those fields
	// These are of the row groups that the predicate does not rule out.
	chunks []chunkRange
	rows   int64
}

// examine returns nil unless DuckDB can read the projected columns of a file.
func (f *Format) examine(opened *file, request datasource.ScanRequest) *nativeFile {
	n := &nativeFile{}
	// DuckDB matches fields in any letter case, and has these columns of its own.
	taken := map[string]bool{"file_index": true, "file_row_number": true}
	for _, field := range opened.Root().Columns() {
		if taken[strings.ToLower(field.Name())] {
			return nil
		}
		taken[strings.ToLower(field.Name())] = true
		n.names = append(n.names, field.Name())
	}
	m := f.newMatcher(opened, timeRulesOf(opened, f.policy))
	fields := make([]*parquet.Column, len(request.Projection))
	for i, position := range request.Projection {
		fields[i], _ = m.findField(opened.Root(), f.columns[position].Name, position)
		if fields[i] == nil || !m.hasNativeType(fields[i], f.columns[position].Type) {
			return nil
		}
		n.fieldOf, n.types = append(n.fieldOf, slices.Index(n.names, fields[i].Name())), append(n.types, fields[i].Type().String())
	}
	hasChecksums := sync.OnceValue(opened.hasChecksums)
	for m.group = range opened.Metadata().RowGroups {
		isRead := request.Predicate == nil || request.Predicate.MayMatch(m.columnStats)
		if isRead {
			n.rows += opened.Metadata().RowGroups[m.group].NumRows
		}
		for i, position := range request.Projection {
			chunk := &opened.Metadata().RowGroups[m.group].Columns[fields[i].Index()].MetaData
			if !m.hasNativeValues(position, fields[i], chunk) {
				return nil
			}
			// Go's reader checks gzip's own checksum, and DuckDB's does not.
			if chunk.Codec == format.Gzip && !hasChecksums() {
				return nil
			}
			if isRead {
				n.chunks = append(n.chunks, rangeOf(chunk))
			}
		}
	}
	return n
}

// hasNativeType reports whether DuckDB reads a field as the declared type, or as one whose cast to that is exact.
func (m matcher) hasNativeType(field *parquet.Column, declared schema.Type) bool {
	if !field.Leaf() || field.Repeated() {
		return false
	}
	if _, foreign := foreignDecoder(field.Type()); foreign != nil {
		return false
	}

	stored, _ := m.times.decoderFor(field.Type())
	switch logical := annotationOf(field.Type()).(type) {
	case nil:
		if field.Type().Kind() == parquet.Int96 {
			return false // its zone and calendar depend on the writer
		}
	case *format.StringType, *format.IntType, *format.DecimalType, *format.DateType:
	case *format.TimestampType:
		if _, nanos := logical.Unit.Value.(*format.NanoSeconds); nanos || logical.IsAdjustedToUTC {
			return false
		}
	default:
		return false
	}
	return stored.Equal(declared) || (vec.IsInteger(stored.Kind) && vec.IsInteger(declared.Kind))
}

// hasNativeValues reports whether a chunk's bounds show that its values are valid, and are safe for DuckDB to rely on.
func (m matcher) hasNativeValues(position int, field *parquet.Column, chunk *format.ColumnMetaData) bool {
	footer := &chunk.Statistics
	hasBounds := footer.MinValue != nil || footer.MaxValue != nil || footer.Min != nil || footer.Max != nil
	switch kind := m.format.columns[position].Type.Kind; {
	case !hasBounds && (vec.HoldsBytes(kind) || vec.IsFloat(kind) || kind == schema.Boolean):
		return true
	case !hasBounds && (kind == schema.BigInt || (kind == schema.Int && chunk.Type == format.Int32)):
		return true
	case vec.IsFloat(kind) && m.file.writer.name == createdBy:
		return true // with NaN, the bounds that skep writes rule nothing out
	case vec.HoldsBytes(kind):
		return footer.MinValue != nil && m.file.hasTrueBounds(field) // the deprecated bounds compare signed bytes
	}

	stats := m.columnStats(position)
	if stats.Bounds == nil {
		return stats.AllNull
	}
	return stats.Bounds.Type.Kind != schema.Date || !m.times.hybridDates || stats.Bounds.Ints[0] >= javatime.FirstGregorianDay
}
