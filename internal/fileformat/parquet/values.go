package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// decoder appends a value that is not NULL, in the file's own type. It appends NULL for an invalid one.
type decoder func(dst *schema.Vector, value *parquet.Value) *datasource.Problem

// converter converts a file's primitive values to the table's type.
type converter struct {
	target schema.Type
	bulk   bulkDecoder // may be nil
	decode decoder
	uncast *schema.Vector // holds a value in the file's type before the cast; nil if the types are the same
	caster *cast.Caster
}

func (m matcher) converterFor(field *parquet.Column, target schema.Type) (*converter, error) {
	fileType, decode := m.times.decoderFor(field.Type())
	if wantsPhysical(field.Type(), target) {
		fileType, decode = m.times.decoderForPhysical(field.Type().Kind())
	}
	switch {
	case fileType.Kind == schema.Binary && vec.IsText(target.Kind):
		fileType, decode = stringType, decodeText // older writers do not mark text
	case fileType.Kind == schema.Timestamp && vec.IsText(target.Kind):
		fileType = stringType // which keeps nanoseconds
	case vec.IsNumber(fileType.Kind) && vec.IsTime(target.Kind), vec.IsTime(fileType.Kind) && vec.IsNumber(target.Kind):
		// Hive has no such conversion either, and a cast would guess the number's unit.
		return nil, fmt.Errorf("%w, and convert it in the query", evolve.Mismatch(field.Type().String(), target))
	case !cast.Possible(fileType, target):
		return nil, evolve.Mismatch(field.Type().String(), target)
	}

	c := &converter{target: target, decode: decode, caster: evolve.NewCaster(m.format.policy.Zone)}
	if !m.format.withoutBulk {
		c.bulk = m.times.bulkDecoderFor(field.Type(), fileType, target)
	}
	if !fileType.Equal(target) {
		c.uncast = schema.NewVector(fileType)
	}
	return c, nil
}

// wantsPhysical reports whether a column asks for the bytes or the number behind a type that Hive lacks, as it
// would in Hive.
func wantsPhysical(t parquet.Type, target schema.Type) bool {
	if _, decode := foreignDecoder(t); decode == nil {
		return false
	}
	_, isTime := annotationOf(t).(*format.TimeType)
	return target.Kind == schema.Binary || (isTime && vec.IsNumber(target.Kind))
}

// appendAll converts the values at some indexes.
func (c *converter) appendAll(dst *schema.Vector, values stored, indexes []int32) (problems []datasource.Problem) {
	before := dst.Len()
	if c.bulk != nil && c.bulk(dst, &values, indexes) {
		return nil
	}

	dst.Truncate(before)
	var value parquet.Value
	for row, index := range indexes {
		value = values.kind.Value(values.bytes(index))
		if problem := c.append(dst, &value); problem != nil {
			problems = evolve.AppendAt(problems, problem, row)
		}
	}
	return problems
}

func (c *converter) append(dst *schema.Vector, value *parquet.Value) *datasource.Problem {
	if c.uncast == nil {
		return c.decode(dst, value)
	}

	c.uncast.Truncate(0)
	problem := c.decode(c.uncast, value)
	if status := c.caster.Append(dst, c.uncast, 0); status != scalar.Exact && problem == nil {
		return evolve.Problem(status, c.uncast.Text(0), dst.Type)
	}
	return problem
}

// settle is [evolve.Settle], with no cost for an exact value.
func settle(dst *schema.Vector, status scalar.Status, v *parquet.Value) *datasource.Problem {
	if status == scalar.Exact {
		return nil
	}
	return evolve.Settle(dst, status, v.String)
}

// decoderFor returns Hive's type for one of Parquet's.
func (r timeRules) decoderFor(t parquet.Type) (schema.Type, decoder) {
	if standIn, decode := foreignDecoder(t); decode != nil {
		return standIn, decode
	}

	switch logical := annotationOf(t).(type) {
	case *format.NullType:
		return schema.Type{Kind: schema.Void}, func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
			return settle(dst, scalar.Invalid, v)
		}
	case *format.StringType, *format.EnumType, *format.JsonType:
		return stringType, decodeText
	case *format.IntType:
		if !logical.IsSigned {
			return schema.Type{Kind: schema.Decimal, Precision: 20}, unsignedDecoder(t.Kind())
		}
	case *format.DecimalType:
		fileType := schema.Type{Kind: schema.Decimal, Precision: int(logical.Precision), Scale: int(logical.Scale)}
		return fileType, decimalDecoder(fileType, t.Kind())
	case *format.DateType:
		return schema.Type{Kind: schema.Date}, func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
			return settle(dst, clock.AppendDate(dst, int64(v.Int32()), r.hybridDates), v)
		}
	case *format.TimestampType:
		return schema.Type{Kind: schema.Timestamp}, r.timestampDecoder(logical)
	}
	return r.decoderForPhysical(t.Kind()) // BSON and geometry are their bytes
}

func (r timeRules) decoderForPhysical(kind parquet.Kind) (schema.Type, decoder) {
	switch kind {
	case parquet.Boolean:
		return exact(schema.Boolean, func(dst *schema.Vector, v *parquet.Value) { vec.AppendInt(dst, scalar.Bit(v.Boolean())) })
	case parquet.Int32:
		return exact(schema.Int, func(dst *schema.Vector, v *parquet.Value) { vec.AppendInt(dst, int64(v.Int32())) })
	case parquet.Int64:
		return exact(schema.BigInt, func(dst *schema.Vector, v *parquet.Value) { vec.AppendInt(dst, v.Int64()) })
	case parquet.Float:
		return exact(schema.Float, func(dst *schema.Vector, v *parquet.Value) { vec.AppendFloat(dst, float64(v.Float())) })
	case parquet.Double:
		return exact(schema.Double, func(dst *schema.Vector, v *parquet.Value) { vec.AppendFloat(dst, v.Double()) })
	case parquet.Int96:
		times := r.int96
		return schema.Type{Kind: schema.Timestamp}, func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
			parts := v.Int96()
			stored := time.Unix((int64(int32(parts[2]))-julianEpoch)*clock.SecondsPerDay, int64(parts[1])<<32|int64(parts[0]))
			return times.Append(dst, stored.Unix(), int64(stored.Nanosecond()))
		}
	}
	return exact(schema.Binary, func(dst *schema.Vector, v *parquet.Value) { vec.AppendBytes(dst, v.ByteArray()) })
}

func exact(kind schema.Kind, add func(*schema.Vector, *parquet.Value)) (schema.Type, decoder) {
	return schema.Type{Kind: kind}, func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
		add(dst, v)
		return nil
	}
}

func decodeText(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
	return settle(dst, evolve.AppendText(dst, v.ByteArray()), v)
}

func unsignedDecoder(physical parquet.Kind) decoder {
	return func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
		n := v.Uint64()
		if physical == parquet.Int32 {
			n = uint64(v.Uint32())
		}
		vec.AppendDecimal(dst, scalar.Int128{Lo: n})
		return nil
	}
}

func decimalDecoder(t schema.Type, physical parquet.Kind) decoder {
	return func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
		var d scalar.Int128
		fits := true
		if physical == parquet.Int32 || physical == parquet.Int64 {
			d = scalar.Widen(integerOf(v))
		} else {
			d, fits = scalar.FromBytes(v.ByteArray())
		}

		if !fits || !d.Fits(t.Precision) {
			return settle(dst, scalar.Invalid, v)
		}
		vec.AppendDecimal(dst, d)
		return nil
	}
}

func ticksPerSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.NanoSeconds:
		return 1e9
	}
	return 1e6
}

func (r timeRules) timestampDecoder(t *format.TimestampType) decoder {
	times, stored := r.local, time.UnixMicro
	if t.IsAdjustedToUTC {
		times = r.instants
	}
	switch ticksPerSecond(t.Unit) {
	case 1e3:
		stored = time.UnixMilli
	case 1e9:
		stored = func(nanos int64) time.Time { return time.Unix(0, nanos) }
	}

	return func(dst *schema.Vector, v *parquet.Value) *datasource.Problem {
		instant := stored(v.Int64())
		return times.Append(dst, instant.Unix(), int64(instant.Nanosecond()))
	}
}
