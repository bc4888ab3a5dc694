package parquet

import (
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// extremesOf returns the least and the greatest of some rows, of which there is one at least, or else a NaN among them.
func extremesOf(v *schema.Vector, from, to int) *schema.Vector {
	bounds := schema.NewVector(v.Type)
	switch kind := v.Type.Kind; {
	case vec.HoldsBytes(kind):
		least, greatest := vec.ExtremeTexts(v, from, to)
		vec.AppendBytes(bounds, least)
		vec.AppendBytes(bounds, greatest)
		return bounds
	case kind == schema.Decimal:
		bounds.Decimals = boundsOfDecimals(v.Decimals[from:to])
	case vec.IsFloat(kind):
		low, high := v.Floats[from], v.Floats[from]
		for _, f := range v.Floats[from:to] {
			if !(f >= low && f <= high) {
				low, high = min(low, f), max(high, f)
			}
		}
		bounds.Floats = []float64{-(0 - low), high + 0} // Parquet requires a zero minimum to be -0, and a zero maximum to be +0
	default:
		bounds.Ints = []int64{slices.Min(v.Ints[from:to]), slices.Max(v.Ints[from:to])}
	}
	bounds.Nulls = make([]bool, 2)
	return bounds
}

// boundsOf returns the minimum and the maximum, encoded for the statistics, or nil if they would be of no use.
func boundsOf(physical parquet.Kind, v *schema.Vector) (minValue, maxValue []byte) {
	const maxBoundBytes = 256
	if v.Len() == 0 || physical == parquet.Int96 {
		return nil, nil
	}

	switch bounds := extremesOf(v, 0, v.Len()); {
	case slices.ContainsFunc(bounds.Floats, math.IsNaN):
		return nil, nil
	case !vec.HoldsBytes(v.Type.Kind):
		return appendPlain(nil, physical, bounds, 0, 1), appendPlain(nil, physical, bounds, 1, 2)
	case max(len(bounds.Bytes(0)), len(bounds.Bytes(1))) > maxBoundBytes:
		return nil, nil
	default:
		return append([]byte{}, bounds.Bytes(0)...), append([]byte{}, bounds.Bytes(1)...)
	}
}

// addDeprecatedBounds sets Min and Max, the only bounds that Hive 2 reads. It treats missing bounds of numbers as zero,
// and then skips rows wrongly.
func addDeprecatedBounds(s *format.Statistics, physical parquet.Kind, v *schema.Vector) {
	switch {
	case v.Len() == 0 || physical == parquet.ByteArray || physical == parquet.FixedLenByteArray:
	case s.MinValue == nil && vec.IsFloat(v.Type.Kind):
		// The values include NaN, which Java sorts last. Newer readers ignore such bounds.
		widest := &schema.Vector{Type: v.Type, Floats: []float64{math.Inf(-1), math.NaN()}}
		s.Min, s.Max = appendPlain(nil, physical, widest, 0, 1), appendPlain(nil, physical, widest, 1, 2)
	default:
		s.Min, s.Max = s.MinValue, s.MaxValue
	}
}

func boundsOfDecimals(values []schema.Int128) []schema.Int128 {
	less := func(a, b schema.Int128) bool { return a.Hi < b.Hi || (a.Hi == b.Hi && a.Lo < b.Lo) }
	low, high := values[0], values[0]
	for _, d := range values {
		if less(d, low) {
			low = d
		} else if less(high, d) {
			high = d
		}
	}
	return []schema.Int128{low, high}
}
