package orc

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// primitives opens the values of a primitive node, and converts them to a type.
func (o *streamOpener) primitives(field *node, declared schema.Type) (values, error) {
	t, err := evolve.ReadsAs(field.t, declared)
	if err != nil {
		return values{}, err
	}
	var stored values
	switch kind := field.t.Kind; {
	case kind == schema.Boolean:
		stored.read = readBooleans(o.invertedBits(dataStream))
	case kind == schema.TinyInt:
		stored.read = readIntegers(o.runs(dataStream, appendByteRun), kind)
	case vec.IsInteger(kind):
		stored.read = readIntegers(o.integers(dataStream, signed), kind)
	case vec.IsFloat(kind):
		stored.read = readFloats(o.bytes(dataStream), kind)
	case kind == schema.Decimal:
		d := &decimals{in: o.bytes(dataStream), scales: o.integers(secondaryStream, signed)}
		stored.read, stored.pick = d.read, d.pick
	case kind == schema.Date:
		stored.read = readDates(o.integers(dataStream, signed), o.file.hybrid)
	case kind == schema.Timestamp:
		stored.read, err = o.timestamps(field)
	case o.encoding()&usesDictionary != 0:
		stored = codedBytes(o.dictionaryOf(t), o.integers(dataStream, unsigned))
	default:
		stored = directBytes(o.bytes(dataStream), o.integers(lengthStream, unsigned))
	}
	if !t.Equal(declared) {
		stored = values{read: withCast(stored.read, t, evolve.NewCaster(o.format.policy.Zone)), size: stored.size}
	}
	return stored, err
}

type readFunc = func(dst *schema.Vector, n int) []datasource.Problem

func withCast(read readFunc, stored schema.Type, caster *cast.Caster) readFunc {
	uncast := schema.NewVector(stored)
	return func(dst *schema.Vector, n int) []datasource.Problem {
		uncast.Truncate(0)
		problems := read(uncast, n)
		for row := range n {
			if problem := evolve.Convert(caster, dst, uncast, row); problem != nil {
				problems = evolve.AppendAt(problems, problem, row)
			}
		}
		return problems
	}
}

func readBooleans(isFalse *runReader[bool]) readFunc {
	return func(dst *schema.Vector, n int) []datasource.Problem {
		for _, f := range isFalse.take(n) {
			vec.AppendInt(dst, scalar.Bit(!f))
		}
		return nil
	}
}

// appendWithin appends integers if all are in a range, and reports whether they were.
func appendWithin(dst *schema.Vector, ints []int64, low, high int64) bool {
	if span := uint64(high - low); span < math.MaxUint64 && slices.ContainsFunc(ints, func(n int64) bool { return uint64(n-low) > span }) {
		return false
	}
	dst.Ints = append(dst.Ints, ints...)
	clear(vec.Extend(&dst.Nulls, len(ints)))
	return true
}

func readIntegers(r *runReader[int64], stored schema.Kind) readFunc {
	high := scalar.MaxInt(vec.Bits(stored))
	return func(dst *schema.Vector, n int) []datasource.Problem {
		if !appendWithin(dst, r.take(n), -high-1, high) {
			rowgroup.Corrupt("a value is too large for its %s column", stored)
		}
		return nil
	}
}

func readFloats(in *input, stored schema.Kind) readFunc {
	return func(dst *schema.Vector, n int) []datasource.Problem {
		clear(vec.Extend(&dst.Nulls, n))
		for floats := range slices.Chunk(vec.Extend(&dst.Floats, n), maxRun) {
			data := in.take(len(floats) * vec.Bits(stored) / 8)
			for i := range floats {
				if stored == schema.Float {
					floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
				} else {
					floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
				}
			}
		}
		return nil
	}
}

func readDates(r *runReader[int64], hybrid bool) readFunc {
	return func(dst *schema.Vector, n int) (problems []datasource.Problem) {
		days := r.take(n)
		if appendWithin(dst, days, javatime.FirstGregorianDay, scalar.MaxDate) {
			return nil
		}
		for row, day := range days {
			if problem := evolve.Settle(dst, clock.AppendDate(dst, day, hybrid), func() string { return fmt.Sprint("day ", day) }); problem != nil {
				problems = evolve.AppendAt(problems, problem, row)
			}
		}
		return problems
	}
}

// epoch is the local time from which timestamps count: the start of 2015.
const epoch = 1_420_070_400

// timestamps reads the local times that the writer saw in its zone. An instant is shown in the session's.
func (o *streamOpener) timestamps(field *node) (_ readFunc, err error) {
	zone := o.format.policy.Zone
	if o.stripe.zone != "" && field.kind != instantKind {
		if zone, err = javatime.Zone(o.stripe.zone); err != nil {
			return nil, fmt.Errorf("the writer's time zone is not known: %w", err)
		}
	}
	offsets, local := javatime.ModernOffsets(zone), clock.InZone(zone)
	if o.file.isJava && zone != time.UTC {
		local = clock.ShiftBy(javatime.LegacyOffsets(zone))
	}
	if o.file.hybrid {
		local = clock.Chain(local, clock.FromHybrid)
	}
	times := o.format.policy.Times(local)
	if field.kind == instantKind || (o.file.isSparks && o.stripe.zone == clock.ZoneName(o.format.policy.Zone)) {
		times = o.format.policy.Instants(local)
	}

	base, _ := offsets.Instant(epoch)
	if field.kind == instantKind {
		base = epoch
	}
	secondsIn, nanosIn := o.integers(dataStream, signed), o.integers(secondaryStream, unsigned)
	return func(dst *schema.Vector, n int) (problems []datasource.Problem) {
		fractions := nanosIn.take(n)
		for row, seconds := range secondsIn.take(n) {
			seconds, nanos := seconds+base, decodeNanos(fractions[row])
			if nanos < 0 {
				seconds, nanos = seconds-1, nanos+1e9
			} else if seconds < 0 && nanos >= 1e6 {
				seconds-- // writers round the milliseconds toward zero
			}
			if problem := times.Append(dst, seconds, nanos); problem != nil {
				problems = evolve.AppendAt(problems, problem, row)
			}
		}
		return problems
	}, nil
}

// decodeNanos reads a number whose low three bits count its trailing zeros.
func decodeNanos(stored int64) int64 {
	return stored >> 3 * [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}[stored&7]
}
