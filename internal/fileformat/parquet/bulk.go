package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// bulkDecoder is the fast path of a converter. It appends the values at some indexes, and reports whether all were exact.
// If not, what it has appended is of no use.
type bulkDecoder func(dst *schema.Vector, s *stored, indexes []int32) bool

// bulkDecoderFor returns nil unless there is a fast way to read a field, whose values have a type, as the target type.
func (r timeRules) bulkDecoderFor(field parquet.Type, own, target schema.Type) bulkDecoder {
	if _, foreign := foreignDecoder(field); foreign != nil {
		return nil
	}
	physical := field.Kind()
	isInteger := physical == parquet.Int32 || physical == parquet.Int64
	isBytes := physical == parquet.ByteArray || physical == parquet.FixedLenByteArray

	switch logical := annotationOf(field); {
	case vec.IsInteger(own.Kind) && vec.IsInteger(target.Kind):
		high := scalar.MaxInt(vec.Bits(target.Kind))
		return integersWithin(-high-1, high)
	case own.Kind == schema.Date && target.Kind == schema.Date && physical == parquet.Int32:
		if r.hybridDates {
			return integersWithin(javatime.FirstGregorianDay, scalar.MaxDate)
		}
		return integersWithin(scalar.MinDate, scalar.MaxDate)
	case own.Kind == schema.Timestamp && target.Kind == schema.Timestamp:
		return r.bulkTimestamps(logical, physical)
	case vec.IsFloat(own.Kind) && own.Kind == target.Kind:
		return appendFloats
	case own.Kind == schema.Decimal && target.Kind == schema.Decimal && own.Scale == target.Scale:
		_, isDecimal := logical.(*format.DecimalType)
		if isDecimal && (isInteger || (physical == parquet.FixedLenByteArray && field.Length() <= 16)) {
			return decimalsWithin(min(own.Precision, target.Precision))
		}
	case isBytes && (own.Kind == target.Kind || (own.Kind == schema.String && target.Kind == schema.Varchar)):
		if vec.HoldsBytes(own.Kind) {
			return appendByteArrays
		}
	}
	return nil
}

// word loads eight bytes from the start of a value of a fixed size.
func word(data []byte, stride int, index int32) uint64 {
	at := int(index) * stride
	return binary.LittleEndian.Uint64(data[at : at+8 : at+8])
}

func integersWithin(low, high int64) bulkDecoder {
	return func(dst *schema.Vector, s *stored, indexes []int32) bool {
		clear(vec.Extend(&dst.Nulls, len(indexes)))
		values, data, stride, unused := vec.Extend(&dst.Ints, len(indexes)), s.data, s.stride, uint(64-8*s.width)&63
		span := uint64(high - low)
		for i, index := range indexes {
			n := int64(word(data, stride, index)) << unused >> unused
			if uint64(n-low) > span {
				return false
			}
			values[i] = n
		}
		return true
	}
}

func appendFloats(dst *schema.Vector, s *stored, indexes []int32) bool {
	clear(vec.Extend(&dst.Nulls, len(indexes)))
	values := vec.Extend(&dst.Floats, len(indexes))
	for i, index := range indexes {
		if bits := word(s.data, s.stride, index); s.kind == parquet.Float {
			values[i] = float64(math.Float32frombits(uint32(bits)))
		} else {
			values[i] = math.Float64frombits(bits)
		}
	}
	return true
}

func decimalsWithin(precision int) bulkDecoder {
	most := scalar.Ten(min(precision, scalar.Int64Digits)).Lo - 1
	return func(dst *schema.Vector, s *stored, indexes []int32) bool {
		clear(vec.Extend(&dst.Nulls, len(indexes)))
		values, data, stride, unused := vec.Extend(&dst.Decimals, len(indexes)), s.data, s.stride, uint(64-8*s.width)&63
		if s.width > 8 {
			return putWideDecimals(values, s, indexes, precision)
		}

		isBigEndian := s.kind == parquet.FixedLenByteArray
		for i, index := range indexes {
			digits := word(data, stride, index)
			n := int64(digits) << unused >> unused
			if isBigEndian {
				n = int64(bits.ReverseBytes64(digits)) >> unused
			}
			if uint64(n)+most > 2*most {
				return false
			}
			values[i] = schema.Int128{Lo: uint64(n), Hi: n >> 63}
		}
		return true
	}
}

func putWideDecimals(values []schema.Int128, s *stored, indexes []int32, precision int) bool {
	for i, index := range indexes {
		digits := s.bytes(index)
		d := scalar.Int128{
			Lo: binary.BigEndian.Uint64(digits[len(digits)-8:]),
			Hi: int64(binary.BigEndian.Uint64(digits)) >> (8 * (16 - len(digits))),
		}
		if !d.Fits(precision) {
			return false
		}
		values[i] = schema.Int128(d)
	}
	return true
}

func (r timeRules) bulkTimestamps(logical format.LogicalTypeValue, physical parquet.Kind) bulkDecoder {
	timestamp, isAnnotated := logical.(*format.TimestampType)
	switch {
	case !isAnnotated && physical == parquet.Int96:
		return timestampsBy(r.int96, func(value []byte) (seconds, nanos int64) {
			nanos, day := int64(binary.LittleEndian.Uint64(value)), int64(int32(binary.LittleEndian.Uint32(value[8:])))
			return (day-julianEpoch)*clock.SecondsPerDay + nanos/1e9, nanos % 1e9
		})
	case !isAnnotated || physical != parquet.Int64 || ticksPerSecond(timestamp.Unit) != 1e6:
		return nil
	case timestamp.IsAdjustedToUTC:
		return timestampsBy(r.instants, func(value []byte) (seconds, nanos int64) {
			micros := int64(binary.LittleEndian.Uint64(value))
			seconds = scalar.FloorDiv(micros, scalar.MicrosPerSecond)
			return seconds, (micros - seconds*scalar.MicrosPerSecond) * 1000
		})
	}
	return integersWithin(scalar.MinDate*scalar.MicrosPerDay, (scalar.MaxDate+1)*scalar.MicrosPerDay-1)
}

func timestampsBy(times clock.Reader, split func(value []byte) (seconds, nanos int64)) bulkDecoder {
	return func(dst *schema.Vector, s *stored, indexes []int32) bool {
		for _, index := range indexes {
			if seconds, nanos := split(s.bytes(index)); times.Append(dst, seconds, nanos) != nil {
				return false
			}
		}
		return true
	}
}

func appendByteArrays(dst *schema.Vector, s *stored, indexes []int32) bool {
	first := dst.Len()
	clear(vec.Extend(&dst.Nulls, len(indexes)))
	ends, data := vec.Extend(&dst.Offsets, len(indexes)), dst.Data
	for i, index := range indexes {
		data = vec.AppendShort(data, s.bytes(index))
		ends[i] = len(data)
	}
	dst.Data = slices.Grow(data, 2*vec.ShortBytes)
	return evolve.IsExactText(dst, first)
}
