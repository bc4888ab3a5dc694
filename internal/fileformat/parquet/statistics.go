package parquet

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Stats implements [datasource.Format].
func (*Format) Stats(ctx context.Context, files []datasource.File) (datasource.Stats, error) {
	return rowgroup.Stats(ctx, files, func(source datasource.File) (rows int64, err error) {
		err = inspect(source, func(f *file) error { rows = f.NumRows(); return nil })
		return rows, err
	})
}

// testedColumn is a column of a predicate in one row group, if the file has it as a primitive field.
type testedColumn struct {
	matcher
	field     *parquet.Column
	converter *converter
	chunk     *format.ColumnChunk
}

// tested returns nil for any other column. Reading reports a failure, or that it is missing.
func (m matcher) tested(position int) *testedColumn {
	declared, chunks := m.format.columns[position], m.file.Metadata().RowGroups[m.group].Columns
	field, err := m.findField(m.file.Root(), declared.Name, position)
	if err != nil || field == nil || !field.Leaf() || field.Repeated() || field.Index() >= len(chunks) {
		return nil
	}
	converter, err := m.converterFor(field, declared.Type)
	if err != nil {
		return nil
	}
	return &testedColumn{m, field, converter, &chunks[field.Index()]}
}

// columnStats returns what the footer says of a table's column in the matcher's row group.
func (m matcher) columnStats(position int) datasource.ColumnStats {
	if c := m.tested(position); c != nil {
		return c.statsOf(&c.chunk.MetaData.Statistics, m.file.Metadata().RowGroups[m.group].NumRows)
	}
	return datasource.ColumnStats{}
}

// statsOf returns what the statistics of some rows say, as far as that is sure to hold for the values after they are
// converted to the table's type.
func (c *testedColumn) statsOf(footer *format.Statistics, rows int64) (stats datasource.ColumnStats) {
	field, converter := c.field, c.converter
	stats.AllNull = footer.NullCount == rows
	if !c.file.hasTrueBounds(field) || !c.keepsOrder(field, converter.target) {
		return stats
	}
	bounds := schema.NewVector(converter.target)
	for _, encoded := range encodedBounds(footer, field.Type()) {
		value, ok := decodeBound(encoded, field.Type())
		if !ok || converter.append(bounds, &value) != nil {
			return stats
		}
	}
	if !slices.ContainsFunc(bounds.Floats, math.IsNaN) && vec.Compare(bounds, 0, bounds, 1) <= 0 {
		// A NULL count of zero looks the same as a missing count, so only the schema can rule NULL out.
		stats.Bounds, stats.NoNull = bounds, field.Required()
	}
	return stats
}

// hasTrueBounds reports whether the file's writer is free of the known faults in the bounds of a field.
func (f *file) hasTrueBounds(field *parquet.Column) bool {
	if orders := f.Metadata().ColumnOrders; field.Index() < len(orders) && orders[field.Index()].Value == nil {
		return false // they are in an order that skep does not know
	}

	isBeforeArrow4 := f.writer.name == "parquet-cpp"
	isDecimal := isAnnotated[*format.DecimalType](field)
	switch field.Type().Kind() {
	case parquet.Float, parquet.Double:
		// These have let a NaN at the start of a page hide the rest of it.
		return !isBeforeArrow4 && !strings.HasSuffix(f.writer.name, "/parquet-go")
	case parquet.FixedLenByteArray:
		return !isBeforeArrow4 || !isDecimal // it compared their bytes wrongly
	case parquet.ByteArray:
		// Before version 11, Arrow could count only the first part of a dictionary column. Decimals of unequal lengths
		// have been compared as text.
		isOldArrow := isBeforeArrow4 || (f.writer.name == "parquet-cpp-arrow" && isBefore(f.writer.version, 11, 0))
		return !isOldArrow && (!isDecimal || f.writer.name == parquetJava)
	}
	return true
}

// keepsOrder reports whether converting a field to a type preserves the order of its values, so that its bounds still hold.
func (m matcher) keepsOrder(field *parquet.Column, declared schema.Type) bool {
	stored, _ := m.times.decoderFor(field.Type())
	_, foreign := foreignDecoder(field.Type())
	switch {
	case foreign != nil || field.Type().Kind() == parquet.Int96:
		return false
	case stored.Kind == schema.Timestamp && annotationOf(field.Type()).(*format.TimestampType).IsAdjustedToUTC:
		return false // local time runs backwards when daylight saving ends
	}
	return evolve.KeepsOrder(stored, declared)
}

// encodedBounds returns the minimum and the maximum. It falls back to the deprecated bounds only for signed
// integers. Writers computed those with signed comparison for every type, and with no care for NaN.
func encodedBounds(s *format.Statistics, t parquet.Type) [2][]byte {
	integer, isInteger := annotationOf(t).(*format.IntType)
	isSigned := t.Kind() <= parquet.Int64 && (!isInteger || integer.IsSigned)
	if s.MinValue == nil && isSigned {
		return [2][]byte{s.Min, s.Max}
	}
	return [2][]byte{s.MinValue, s.MaxValue}
}

func decodeBound(encoded []byte, t parquet.Type) (value parquet.Value, ok bool) {
	switch t.Kind() {
	case parquet.Boolean:
		ok = len(encoded) == 1
	case parquet.Int32, parquet.Float:
		ok = len(encoded) == 4
	case parquet.Int64, parquet.Double:
		ok = len(encoded) == 8
	case parquet.FixedLenByteArray:
		ok = len(encoded) == t.Length()
	default:
		ok = encoded != nil
	}
	if ok {
		value = t.Kind().Value(encoded)
	}
	return value, ok
}
