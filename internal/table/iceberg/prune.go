package iceberg

import (
	"math"
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// pruner rules out the manifests and the files in which no row meets a predicate.
type pruner struct {
	*Table
	predicate *datasource.Predicate // may be nil
	fields    []iceberg.NestedField
}

func (t *Table) newPruner(predicate *datasource.Predicate) pruner {
	return pruner{t, predicate, t.schema.Fields()}
}

// span is what is known of some values. Its bounds are stored ones, or nil.
type span struct {
	low, high       []byte
	allNull, noNull bool
}

func (p pruner) keepsManifest(manifest iceberg.ManifestFile, spec *iceberg.PartitionSpec) bool {
	summaries := manifest.Partitions()
	if p.predicate == nil || len(summaries) != spec.NumFields() {
		return true
	}
	return p.keepsPartitions(spec, func(i int, _ iceberg.PartitionField) (s span) {
		if s.noNull = !summaries[i].ContainsNull; summaries[i].LowerBound != nil && summaries[i].UpperBound != nil {
			s.low, s.high = *summaries[i].LowerBound, *summaries[i].UpperBound
		}
		return s
	})
}

// keepsFile goes by the bounds of columns only for a file of rows. Those of a delete do not describe what it deletes.
func (p pruner) keepsFile(e entry) bool {
	if p.predicate == nil {
		return true
	}
	values := e.Partition()
	if !p.keepsPartitions(e.spec, func(_ int, key iceberg.PartitionField) span {
		value, isKnown := values[key.FieldID]
		stored := bytesOf(value)
		return span{stored, stored, isKnown && stored == nil, stored != nil}
	}) {
		return false
	}
	if e.ContentType() != iceberg.EntryContentData {
		return true
	}

	lows, highs, nulls := e.LowerBoundValues(), e.UpperBoundValues(), e.NullValueCounts()
	return p.predicate.MayMatch(func(column int) datasource.ColumnStats {
		id := p.fields[column].ID
		count, isCounted := nulls[id]
		return p.statsOf(column, span{lows[id], highs[id], isCounted && count == e.Count(), isCounted && count == 0}, iceberg.IdentityTransform{})
	})
}

func (p pruner) keepsPartitions(spec *iceberg.PartitionSpec, spanOf func(int, iceberg.PartitionField) span) bool {
	return mayHold(p.predicate, func(leaf *datasource.Predicate) bool {
		for i, key := range spec.Fields() {
			if key.SourceID() != p.fields[leaf.Column].ID {
				continue
			}
			s := spanOf(i, key)
			stats := func(column int) datasource.ColumnStats { return p.statsOf(column, s, key.Transform) }
			if !leaf.MayMatch(stats) || !p.mayBeInBuckets(leaf, key.Transform, s) {
				return false
			}
		}
		return true
	})
}

func mayHold(p *datasource.Predicate, leafMayHold func(*datasource.Predicate) bool) bool {
	switch p.Operator {
	case datasource.And:
		return !slices.ContainsFunc(p.Operands, func(operand *datasource.Predicate) bool { return !mayHold(operand, leafMayHold) })
	case datasource.Or:
		return slices.ContainsFunc(p.Operands, func(operand *datasource.Predicate) bool { return mayHold(operand, leafMayHold) })
	}
	return leafMayHold(p)
}

func (p pruner) mayBeInBuckets(leaf *datasource.Predicate, transform iceberg.Transform, buckets span) bool {
	low, hasLow := integerOf(buckets.low)
	high, hasHigh := integerOf(buckets.high)
	_, isBucket := transform.(iceberg.BucketTransform)
	if !isBucket || leaf.Operator != datasource.Equal || !hasLow || !hasHigh || containsType(p.fields[leaf.Column], "timestamptz", "time", "uuid") {
		return true
	}

	for row := range leaf.Values.Len() {
		bucket, isKnown := transform.Apply(literalAt(leaf.Values, row)).Val.(iceberg.Int32Literal)
		if !isKnown || (low <= int64(bucket) && int64(bucket) <= high) {
			return true
		}
	}
	return false
}

// statsOf returns what the results of a transform tell of a column's own values.
func (p pruner) statsOf(column int, s span, transform iceberg.Transform) datasource.ColumnStats {
	field, t := p.fields[column], p.definition.Columns[column].Type
	stats, bounds := datasource.ColumnStats{AllNull: s.allNull, NoNull: s.noNull}, schema.NewVector(t)

	low, hasLow := integerOf(s.low)
	high, hasHigh := integerOf(s.high)
	switch transform := transform.(type) {
	case iceberg.IdentityTransform:
		_ = appendStored(bounds, s.low) && appendStored(bounds, s.high)
	case iceberg.TruncateTransform:
		if t.Kind == schema.String && s.high != nil {
			_ = appendStored(bounds, s.low) && appendStored(bounds, append(slices.Clip(s.high), 0xFF))
		} else if vec.IsInteger(t.Kind) && hasLow && hasHigh && high < math.MaxInt32-int64(transform.Width) {
			bounds.Ints, bounds.Nulls = []int64{low, high + int64(transform.Width) - 1}, make([]bool, 2) // the least values wrap to the top
		}
	case iceberg.YearTransform, iceberg.MonthTransform, iceberg.DayTransform, iceberg.HourTransform:
		if hasLow && hasHigh {
			bounds = timeBounds(t, transform, low, high)
		}
	case iceberg.BucketTransform:
	default:
		return datasource.ColumnStats{}
	}

	// Old writers let NaN into the bounds.
	if bounds.Len() < 2 || vec.IsFloat(t.Kind) || containsType(field, "time", "uuid") {
		return stats
	}
	if isInstant(field.Type) && p.env.Zone != time.UTC {
		const mostOffset = 18 * 60 * 60 * scalar.MicrosPerSecond
		bounds.Ints[0], bounds.Ints[1] = max(bounds.Ints[0], math.MinInt64+mostOffset)-mostOffset, min(bounds.Ints[1], math.MaxInt64-mostOffset)+mostOffset
	}
	stats.Bounds = bounds
	return stats
}

// timeBounds returns the first and the last date or time in some years, months, days or hours since 1970.
func timeBounds(t schema.Type, transform iceberg.Transform, low, high int64) *schema.Vector {
	const farthest = 1 << 17 // in any of the units, this many years fit
	start := func(n int64) int64 {
		switch transform.(type) {
		case iceberg.YearTransform:
			return time.Date(1970+int(n), time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
		case iceberg.MonthTransform:
			return time.Date(1970, time.January+time.Month(n), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
		case iceberg.DayTransform:
			return n * scalar.MicrosPerDay
		}
		return n * time.Hour.Microseconds()
	}

	bounds := schema.NewVector(t)
	if _, isHours := transform.(iceberg.HourTransform); !isHours && max(-low, high) > farthest {
		return bounds
	}
	if low <= 0 {
		low-- // before Iceberg 0.11, a time before 1970 was counted one too late
	}
	for _, micros := range []int64{start(low), start(high+1) - 1} {
		if t.Kind == schema.Date {
			micros = scalar.FloorDiv(micros, scalar.MicrosPerDay)
		}
		vec.AppendInt(bounds, micros)
	}
	return bounds
}
