package arrowipc

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/encoded"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// readFunc appends a row of an array to a vector.
type readFunc func(dst *schema.Vector, row int) *datasource.Problem

// decoder turns the arrays of a record batch into functions that read them as a table's types. They panic on a corrupt one.
type decoder struct {
	format    *format
	unread    string // the first field that is skipped
	itemsLeft int64  // of lists, whose items may take no room in the file
}

func (d *decoder) compileFields(fields []arrow.Field, arrays []arrow.Array, members []schema.Column, path string) ([]readFunc, error) {
	names, isRead := make([]string, len(fields)), make([]bool, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}

	readers := make([]readFunc, len(members))
	for i, member := range members {
		at, err := evolve.IndexByName(names, member.Name, "")
		switch {
		case err != nil:
		case at >= 0:
			isRead[at] = true
			readers[i], err = d.compile(arrays[at], member.Type, path+names[at]+".")
		case d.format.missingIsNull:
			readers[i] = readNull(nil)
		default:
			readers[i] = readNull(evolve.Missing(member.Name, names))
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", quote.Visible(member.Name), err)
		}
	}

	if at := slices.Index(isRead, false); at >= 0 {
		d.unread = cmp.Or(d.unread, path+names[at])
	}
	return readers, nil
}

func readNull(problem *datasource.Problem) readFunc {
	return func(dst *schema.Vector, _ int) *datasource.Problem {
		dst.AppendNull()
		return problem
	}
}

func (d *decoder) compile(a arrow.Array, t schema.Type, path string) (readFunc, error) {
	read, err := d.compilePresent(a, t, path)
	if a.NullN() == 0 || err != nil {
		return read, err
	}
	return func(dst *schema.Vector, row int) *datasource.Problem {
		if a.IsNull(row) {
			dst.AppendNull()
			return nil
		}
		return read(dst, row)
	}, nil
}

func (d *decoder) compilePresent(a arrow.Array, t schema.Type, path string) (readFunc, error) {
	switch a := a.(type) {
	case *array.Null:
		return readNull(nil), nil
	case array.ExtensionArray:
		return d.compile(a.Storage(), t, path)
	case *array.Dictionary:
		read, err := d.compile(a.Dictionary(), t, path)
		return func(dst *schema.Vector, row int) *datasource.Problem { return read(dst, a.GetValueIndex(row)) }, err
	case *array.RunEndEncoded:
		read, err := d.compile(a.Values(), t, path)
		return func(dst *schema.Vector, row int) *datasource.Problem {
			return read(dst, encoded.FindPhysicalIndex(a.Data(), a.Offset()+row))
		}, err
	case *array.Map:
		if t.Kind == schema.Map {
			return d.compileCollection(a, []arrow.Array{a.Keys(), a.Items()}, t, path)
		}
	case array.ListLike:
		if t.Kind == schema.Array {
			return d.compileCollection(a, []arrow.Array{a.ListValues()}, t, path)
		}
	case *array.Struct:
		if t.Kind == schema.Struct {
			return d.compileStruct(a, t, path)
		}
	case array.Union:
		if vec.HoldsBranches(t, a.NumFields()) {
			return d.compileUnion(a, t, path)
		}
	default:
		return d.compilePrimitive(a, t)
	}
	return nil, evolve.Mismatch(a.DataType().Name(), t)
}

func (d *decoder) compileCollection(a array.ListLike, parts []arrow.Array, t schema.Type, path string) (_ readFunc, err error) {
	readers := make([]readFunc, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		readers[i], err = d.compile(parts[i], t.Children[i].Type, path)
	}

	return func(dst *schema.Vector, row int) (first *datasource.Problem) {
		from, to := a.ValueOffsets(row)
		if d.itemsLeft -= to - from; from > to || to > int64(parts[0].Len()) || d.itemsLeft < 0 {
			panic("a list claims more items than there can be")
		}
		for i, read := range readers {
			for item := from; item < to; item++ {
				first = cmp.Or(first, read(dst.Children[i], int(item)))
			}
		}
		if vec.EndComposite(dst); t.Kind == schema.Map && vec.DropBadKeys(dst, dst.Len()-1) != nil {
			return cmp.Or(first, evolve.BadKey())
		}
		return first
	}, err
}

func (d *decoder) compileStruct(a *array.Struct, t schema.Type, path string) (readFunc, error) {
	arrays := make([]arrow.Array, a.NumField())
	for i := range arrays {
		arrays[i] = a.Field(i)
	}
	readers, err := d.compileFields(a.DataType().(*arrow.StructType).Fields(), arrays, t.Children, path)

	return func(dst *schema.Vector, row int) (first *datasource.Problem) {
		for i, read := range readers {
			first = cmp.Or(first, read(dst.Children[i], row))
		}
		vec.EndComposite(dst)
		return first
	}, err
}

func (d *decoder) compileUnion(a array.Union, t schema.Type, path string) (_ readFunc, err error) {
	readers := make([]readFunc, a.NumFields())
	for i := 0; i < len(readers) && err == nil; i++ {
		readers[i], err = d.compile(a.Field(i), t.Children[i].Type, path)
	}

	dense, isDense := a.(*array.DenseUnion)
	return func(dst *schema.Vector, row int) *datasource.Problem {
		tag := a.ChildID(row)
		if isDense {
			row = int(dense.ValueOffset(row))
		}
		defer vec.EndUnion(dst, tag)
		return readers[tag](dst.Children[tag], row)
	}, err
}

func (d *decoder) compilePrimitive(a arrow.Array, t schema.Type) (readFunc, error) {
	stored, _ := hiveType(a.DataType()) // only one with parts can fail
	if evolve.IsWideDecimal(stored) {
		stored = schema.Type{Kind: schema.String}
	}
	own, err := evolve.ReadsAs(stored, t)
	if err != nil {
		return nil, err
	}

	read := d.readerOf(a, own)
	if own.Equal(t) {
		return read, nil
	}
	value, caster := schema.NewVector(own), evolve.NewCaster(d.format.policy.Zone)
	return func(dst *schema.Vector, row int) *datasource.Problem {
		value.Truncate(0)
		problem := read(value, row)
		return cmp.Or(problem, evolve.Convert(caster, dst, value, 0))
	}, nil
}

// readerOf takes a type that [evolve.ReadsAs] has given.
func (d *decoder) readerOf(a arrow.Array, t schema.Type) readFunc {
	switch a := a.(type) {
	case *array.Boolean:
		return integers(func(row int) int64 { return scalar.Bit(a.Value(row)) })
	case *array.Int8:
		return integers(a.Value)
	case *array.Int16:
		return integers(a.Value)
	case *array.Int32:
		return integers(a.Value)
	case *array.Int64:
		return integers(a.Value)
	case *array.Uint8:
		return integers(a.Value)
	case *array.Uint16:
		return integers(a.Value)
	case *array.Uint32:
		return integers(a.Value)
	case *array.Duration:
		return integers(a.Value)
	case *array.Float16:
		return floats(func(row int) float32 { return a.Value(row).Float32() })
	case *array.Float32:
		return floats(a.Value)
	case *array.Float64:
		return floats(a.Value)
	case *array.Date32:
		return dates(func(row int) int64 { return int64(a.Value(row)) })
	case *array.Date64:
		return dates(func(row int) int64 {
			days, _ := floorDivide(int64(a.Value(row)), clock.SecondsPerDay*1000)
			return days
		})
	case *array.Timestamp:
		return d.timestamps(a)
	case *array.Time32:
		return timesOfDay(a.Value, a.DataType().(*arrow.Time32Type).Unit)
	case *array.Time64:
		return timesOfDay(a.Value, a.DataType().(*arrow.Time64Type).Unit)
	case interface{ Value(int) []byte }:
		return texts(a.Value)
	case interface{ Value(int) string }:
		return texts(func(row int) []byte { return unsafe.Slice(unsafe.StringData(a.Value(row)), len(a.Value(row))) })
	}

	if t.Kind == schema.Decimal {
		return decimals(a)
	}
	if wide, isDecimal := a.DataType().(arrow.DecimalType); isDecimal {
		return wideDecimals(a, wide)
	}
	return texts(func(row int) []byte { return []byte(a.ValueStr(row)) })
}

func integers[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](value func(int) T) readFunc {
	return func(dst *schema.Vector, row int) *datasource.Problem {
		vec.AppendInt(dst, int64(value(row)))
		return nil
	}
}

func floats[T float32 | float64](value func(int) T) readFunc {
	return func(dst *schema.Vector, row int) *datasource.Problem {
		vec.AppendFloat(dst, float64(value(row)))
		return nil
	}
}

func texts(value func(int) []byte) readFunc {
	return func(dst *schema.Vector, row int) *datasource.Problem {
		text := value(row)
		if dst.Type.Kind == schema.Binary {
			vec.AppendBytes(dst, text)
			return nil
		}
		return evolve.Settle(dst, evolve.AppendText(dst, text), func() string { return string(text) })
	}
}

func dates(value func(int) int64) readFunc {
	return func(dst *schema.Vector, row int) *datasource.Problem {
		days := value(row)
		if days < scalar.MinDate || days > scalar.MaxDate {
			return evolve.Settle(dst, scalar.Invalid, func() string { return fmt.Sprint(days) })
		}
		vec.AppendInt(dst, days)
		return nil
	}
}

func floorDivide(n, divisor int64) (quotient, rest int64) {
	if rest = n % divisor; rest < 0 {
		return n/divisor - 1, rest + divisor
	}
	return n / divisor, rest
}

// timestamps shows those with a zone in the session's, as instants are in any format.
func (d *decoder) timestamps(a *array.Timestamp) readFunc {
	t, policy := a.DataType().(*arrow.TimestampType), d.format.policy
	reader, nanosPerTick := policy.Times(clock.AsStored), int64(t.Unit.Multiplier())
	if t.TimeZone != "" {
		reader = policy.Instants(clock.InZone(policy.Zone))
	}

	return func(dst *schema.Vector, row int) *datasource.Problem {
		seconds, ticks := floorDivide(int64(a.Value(row)), int64(time.Second)/nanosPerTick)
		return reader.Append(dst, seconds, ticks*nanosPerTick)
	}
}

func timesOfDay[T ~int32 | ~int64](value func(int) T, unit arrow.TimeUnit) readFunc {
	return func(dst *schema.Vector, row int) *datasource.Problem {
		text, valid := evolve.TimeOfDay(int64(value(row)), int64(time.Second/unit.Multiplier()))
		return evolve.AppendForeign(dst, text, valid)
	}
}

// digitsOf returns the bytes of a number of fixed width, least first.
func digitsOf(a arrow.Array, row int) []byte {
	width := a.DataType().(arrow.FixedWidthDataType).Bytes()
	return a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+row)*width:][:width]
}

// decimals reads those of any width whose precision Hive has, and unsigned integers of 64 bits.
func decimals(a arrow.Array) readFunc {
	t, isSigned := a.DataType().(arrow.DecimalType)
	var scale int64
	if isSigned {
		scale = int64(t.GetScale())
	}

	return func(dst *schema.Vector, row int) *datasource.Problem {
		var all [16]byte
		stored := digitsOf(a, row)
		for i := copy(all[:], stored); i < len(all) && isSigned && stored[len(stored)-1] >= 0x80; i++ {
			all[i] = 0xff
		}
		digits := scalar.Int128{Lo: binary.LittleEndian.Uint64(all[:]), Hi: int64(binary.LittleEndian.Uint64(all[8:]))}
		return evolve.Settle(dst, evolve.AppendDecimal(dst, digits, scale), func() string { return evolve.DecimalText(digits, scale) })
	}
}

func wideDecimals(a arrow.Array, t arrow.DecimalType) readFunc {
	return func(dst *schema.Vector, row int) *datasource.Problem {
		digits := slices.Clone(digitsOf(a, row))
		slices.Reverse(digits)
		text, valid := evolve.WideDecimal(digits, int(t.GetScale()))
		return evolve.AppendForeign(dst, text, valid)
	}
}
