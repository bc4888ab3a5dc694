package parquet

import (
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// boundsOf returns the minimum and the maximum, encoded for the statistics, or nil if they would be of no use.
func boundsOf(physical parquet.Kind, v *schema.Vector) (minValue, maxValue []byte) {
	const maxBoundBytes = 256
	bounds := schema.NewVector(v.Type)
	switch {
	case v.Len() == 0 || physical == parquet.Int96:
		return nil, nil
	case vec.HoldsBytes(v.Type.Kind):
		minValue, maxValue = vec.ExtremeTexts(v, 0, v.Len())
		if max(len(minValue), len(maxValue)) > maxBoundBytes {
			return nil, nil
		}
		return append([]byte{}, minValue...), append([]byte{}, maxValue...)
	case physical == parquet.FixedLenByteArray:
		bounds.Decimals = boundsOfDecimals(v.Decimals)
	case vec.IsFloat(v.Type.Kind):
		// Parquet requires a zero minimum to be -0, and a zero maximum to be +0.
		low, high := v.Floats[0], v.Floats[0]
		for _, f := range v.Floats {
			switch {
			case f >= low && f <= high:
			case math.IsNaN(f):
				return nil, nil
			default:
				low, high = min(low, f), max(high, f)
			}
		}
		bounds.Floats = []float64{-(0 - low), high + 0}
	default:
		bounds.Ints = []int64{slices.Min(v.Ints), slices.Max(v.Ints)}
	}
	return appendPlain(nil, physical, bounds, 0, 1), appendPlain(nil, physical, bounds, 1, 2)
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
