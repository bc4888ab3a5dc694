package parquet

import (
	"encoding/base64"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/parquet-go/parquet-go/variant"

	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// variantReader reads a VARIANT as JSON text. A file stores one as a group: "metadata" has the names of its
// members, "value" is in a binary encoding, and "typed_value", if there is one, has the parts that were shredded
// into columns of their own.
type variantReader struct {
	field    *parquet.Column
	group    *reader
	stored   *schema.Vector // one row of the group
	metadata variant.Metadata
}

func (m matcher) matchVariant(field *parquet.Column) (*reader, error) {
	t, err := new(file).structOf(field) // no writer's habits apply to it
	if err != nil {
		return nil, err
	}
	if !hasBytes(t, "metadata") {
		return nil, errors.New("the file's VARIANT has no metadata")
	}

	t = withTimesAsText(t)
	m.times = timeRules{} // JSON has instants in UTC
	group, err := m.match(field, t, false)
	if err != nil {
		return nil, err
	}
	asJSON := &variantReader{field: field, group: group, stored: schema.NewVector(t)}
	return &reader{leaves: group.leaves, variant: asJSON}, nil
}

func hasBytes(group schema.Type, name string) bool {
	i := vec.IndexOf(group.Children, name)
	return i >= 0 && group.Children[i].Type.Kind == schema.Binary
}

// withTimesAsText keeps nanoseconds.
func withTimesAsText(t schema.Type) schema.Type {
	if t.Kind == schema.Timestamp || t.Kind == schema.Void || evolve.IsWideDecimal(t) {
		return stringType
	}
	for i, child := range t.Children {
		t.Children[i].Type = withTimesAsText(child.Type)
	}
	return t
}

func (r *variantReader) read(dst *schema.Vector) *datasource.Problem {
	r.stored.Truncate(0)
	problem := r.group.read(r.stored)
	metadata := memberOf(r.stored, "metadata", 0)
	if metadata == nil {
		dst.AppendNull()
		return problem
	}

	callLibrary(func() (err error) {
		r.metadata, err = variant.DecodeMetadata(metadata.Bytes(0))
		return err
	})
	text, _ := r.appendGroup(nil, r.field, r.stored, 0)
	if status := evolve.AppendText(dst, text); status != scalar.Exact {
		return evolve.Problem(status, string(text), dst.Type)
	}
	return problem
}

// memberOf returns a member of a struct, or nil if the row has no value there.
func memberOf(group *schema.Vector, name string, row int) *schema.Vector {
	if i := vec.IndexOf(group.Type.Children, name); i >= 0 && !group.Nulls[row] && !group.Children[i].Nulls[row] {
		return group.Children[i]
	}
	return nil
}

// appendGroup appends a value and a typed_value as one. If it has neither, it appends null and returns false.
func (r *variantReader) appendGroup(dst []byte, field *parquet.Column, group *schema.Vector, row int) ([]byte, bool) {
	var value variant.Value
	encoded, typed := memberOf(group, "value", row), memberOf(group, "typed_value", row)
	if encoded != nil {
		callLibrary(func() (err error) {
			value, err = variant.Decode(r.metadata, encoded.Bytes(row))
			return err
		})
	}
	if typed == nil {
		return appendVariant(dst, value), encoded != nil
	}

	switch field = field.Column("typed_value"); typed.Type.Kind {
	case schema.Struct:
		members := membersOf(value)
		for i, member := range field.Columns() {
			if text, present := r.appendGroup(nil, member, typed.Children[i], row); present {
				members[member.Name()] = text
			}
		}
		return appendObject(dst, members), true
	case schema.Array:
		repeated, _ := repeatedIn(field, field.Repeated())
		from, to := vec.Items(typed, row)
		return appendArray(dst, to-from, func(dst []byte, i int) []byte {
			dst, _ = r.appendGroup(dst, elementOf(repeated, field.Repeated()), typed.Children[0], from+i)
			return dst
		}), true
	case schema.Map:
		rowgroup.Corrupt("a VARIANT is shredded into a map")
	}
	return appendShredded(dst, field, typed, row), true
}

func appendShredded(dst []byte, field *parquet.Column, v *schema.Vector, row int) []byte {
	switch kind := v.Type.Kind; {
	case vec.IsFloat(kind):
		return appendFloat(dst, v.Floats[row], vec.Bits(kind))
	case kind == schema.Decimal:
		return scalar.AppendShortDecimal(dst, scalar.Int128(v.Decimals[row]), v.Type.Scale)
	case kind == schema.Boolean || vec.IsInteger(kind):
		return v.AppendText(dst, row)
	case kind == schema.Binary:
		return appendBase64(dst, v.Bytes(row))
	}

	text := v.AppendText(nil, row)
	if timestamp, is := annotationOf(field.Type()).(*format.TimestampType); is && timestamp.IsAdjustedToUTC {
		text = append(text, inUTC...)
	}
	return scalar.AppendJSONString(dst, text)
}

const inUTC = "+00:00"

func appendVariant(dst []byte, value variant.Value) []byte {
	switch value.Basic() {
	case variant.BasicObject:
		return appendObject(dst, membersOf(value))
	case variant.BasicArray:
		items := value.ArrayValue().Elements
		return appendArray(dst, len(items), func(dst []byte, i int) []byte { return appendVariant(dst, items[i]) })
	case variant.BasicShortString:
		return scalar.AppendJSONString(dst, []byte(value.Str()))
	}

	switch value.Type() {
	case variant.PrimitiveNull:
		return append(dst, "null"...)
	case variant.PrimitiveTrue:
		return append(dst, "true"...)
	case variant.PrimitiveFalse:
		return append(dst, "false"...)
	case variant.PrimitiveInt8, variant.PrimitiveInt16, variant.PrimitiveInt32, variant.PrimitiveInt64:
		return scalar.AppendInt(dst, value.Int())
	case variant.PrimitiveFloat:
		return appendFloat(dst, value.FloatValue(), 32)
	case variant.PrimitiveDouble:
		return appendFloat(dst, value.FloatValue(), 64)
	case variant.PrimitiveDecimal4, variant.PrimitiveDecimal8:
		return scalar.AppendShortDecimal(dst, scalar.Widen(value.Int()), int(min(value.Scale(), scalar.MaxPrecision)))
	case variant.PrimitiveDecimal16:
		digits := value.Decimal16Value()
		slices.Reverse(digits[:])
		text, _ := evolve.WideDecimal(digits[:], int(value.Scale()))
		return append(dst, text...)
	case variant.PrimitiveBinary:
		return appendBase64(dst, value.Bytes())
	}
	return scalar.AppendJSONString(dst, []byte(textOf(value)))
}

// textOf formats a value that JSON has as a string.
func textOf(value variant.Value) string {
	timestamp := func(t time.Time) string { return string(clock.AppendText(nil, t.Unix(), int64(t.Nanosecond()))) }
	switch n := value.Int(); value.Type() {
	case variant.PrimitiveDate:
		return time.Unix(n*clock.SecondsPerDay, 0).UTC().Format(time.DateOnly)
	case variant.PrimitiveTime:
		text, _ := evolve.TimeOfDay(n, 1e6)
		return text
	case variant.PrimitiveTimestamp:
		return timestamp(time.UnixMicro(n)) + inUTC
	case variant.PrimitiveTimestampNanos:
		return timestamp(time.Unix(0, n)) + inUTC
	case variant.PrimitiveTimestampNTZ:
		return timestamp(time.UnixMicro(n))
	case variant.PrimitiveTimestampNTZNanos:
		return timestamp(time.Unix(0, n))
	case variant.PrimitiveUUID:
		return value.UUIDValue().String()
	}
	return value.Str()
}

// membersOf returns the JSON of each member of an object, by name. Any other value has none.
func membersOf(value variant.Value) map[string][]byte {
	members := map[string][]byte{}
	for _, member := range value.ObjectValue().Fields {
		members[member.Name] = appendVariant(nil, member.Value)
	}
	return members
}

func appendObject(dst []byte, members map[string][]byte) []byte {
	dst = append(dst, '{')
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(scalar.AppendJSONString(dst, []byte(name)), ':'), members[name]...)
	}
	return append(dst, '}')
}

func appendArray(dst []byte, count int, appendItem func(dst []byte, i int) []byte) []byte {
	dst = append(dst, '[')
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, i)
	}
	return append(dst, ']')
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return scalar.AppendJSONString(dst, scalar.AppendFloat(nil, f, bits))
	}
	return scalar.AppendFloat(dst, f, bits)
}

func appendBase64(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}
