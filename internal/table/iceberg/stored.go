package iceberg

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Some of Iceberg's types are stored in another form than SQL sees: an instant in UTC, and the text of a time or a uuid
// as a number or as bytes.

func writtenField(field iceberg.NestedField) tabledef.WrittenField {
	written := tabledef.WrittenField{ID: field.ID, IsInstant: isInstant(field.Type)}
	switch t := field.Type.(type) {
	case iceberg.TimeType:
		written.IsTime = true
	case iceberg.UUIDType:
		written.IsUUID, written.Length = true, len(uuid.Nil)
	case iceberg.FixedType:
		written.Length = t.Len()
	}
	return written
}

// writtenType takes a field's type in SQL.
func writtenType(field iceberg.NestedField, t schema.Type) schema.Type {
	switch own := field.Type.(type) {
	case iceberg.TimeType:
		return schema.Type{Kind: schema.BigInt}
	case iceberg.UUIDType:
		return schema.Type{Kind: schema.Binary}
	case iceberg.NestedType:
		t.Children = slices.Clone(t.Children)
		for i, part := range own.Fields() {
			t.Children[i].Type = writtenType(part, t.Children[i].Type)
		}
	}
	return t
}

// asStored returns some values in their written type. It refuses any that the field cannot hold exactly.
func asStored(field iceberg.NestedField, v *schema.Vector, zone *time.Location) (*schema.Vector, error) {
	switch t := field.Type.(type) {
	case iceberg.TimestampTzType:
		return inUTC(v, zone)
	case iceberg.NestedType:
		return withStoredParts(field, t, v, zone)

	case iceberg.TimeType:
		return parseEach(field, v, "a time in whole microseconds, such as 13:45:00.5", func(dst *schema.Vector, text []byte) bool {
			at, err := time.Parse(time.TimeOnly, string(text))
			vec.AppendInt(dst, at.AddDate(1970, 0, 0).UnixMicro())
			return err == nil && at.Nanosecond()%1000 == 0
		})
	case iceberg.UUIDType:
		return parseEach(field, v, "a UUID", func(dst *schema.Vector, text []byte) bool {
			id, err := uuid.ParseBytes(text)
			vec.AppendBytes(dst, id[:])
			return err == nil
		})
	case iceberg.FixedType:
		return parseEach(field, v, fmt.Sprintf("%d bytes long", t.Len()), func(dst *schema.Vector, data []byte) bool {
			vec.AppendBytes(dst, data)
			return len(data) == t.Len()
		})
	}
	return v, nil
}

func inUTC(v *schema.Vector, zone *time.Location) (*schema.Vector, error) {
	stored := *v
	stored.Ints = slices.Clone(v.Ints)
	for row, local := range v.Ints {
		if stored.Ints[row] = cast.Instant(local, zone).UnixMicro(); !v.Nulls[row] && localTime(stored.Ints[row], zone) != local {
			return nil, errors.New("clocks in the session's zone skip one of its times; set hive.local.time.zone to the zone that they are in")
		}
	}
	return &stored, nil
}

func withStoredParts(field iceberg.NestedField, t iceberg.NestedType, v *schema.Vector, zone *time.Location) (_ *schema.Vector, err error) {
	stored := *v
	stored.Type, stored.Children = writtenType(field, v.Type), slices.Clone(v.Children)
	for i, part := range t.Fields() {
		for row := 0; row < v.Len() && part.Required; row++ {
			if from, to := vec.Items(v, row); !v.Nulls[row] && vec.AnyNull(v.Children[i].Nulls[from:to]) {
				return nil, fmt.Errorf("its %s is required, and is NULL", quote.Visible(part.Name))
			}
		}
		if stored.Children[i], err = asStored(part, v.Children[i], zone); err != nil {
			return nil, err
		}
	}
	return &stored, nil
}

func parseEach(field iceberg.NestedField, v *schema.Vector, wanted string, parse func(*schema.Vector, []byte) bool) (*schema.Vector, error) {
	stored := schema.NewVector(writtenType(field, v.Type))
	for row, isNull := range v.Nulls {
		if isNull {
			stored.AppendNull()
		} else if !parse(stored, v.Bytes(row)) {
			return nil, fmt.Errorf("%s is not %s", quote.Excerpt(v.Text(row)), wanted)
		}
	}
	return stored, nil
}
