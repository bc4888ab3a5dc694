package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// kinds are Hive's for Iceberg's types that have no parameters. An instant is shown in the session's zone.
var kinds = map[string]schema.Kind{
	"boolean": schema.Boolean, "int": schema.Int, "long": schema.BigInt, "float": schema.Float, "double": schema.Double,
	"date": schema.Date, "timestamp": schema.Timestamp, "timestamptz": schema.Timestamp, "string": schema.String, "binary": schema.Binary,
	"time": schema.String, "uuid": schema.String,
}

func columnOf(field iceberg.NestedField) (column schema.Column, err error) {
	column.Name = strings.ToLower(field.Name)
	if column.Type, err = typeOf(field.Type); err != nil {
		return column, fmt.Errorf("column %s: %w", quote.Visible(field.Name), err)
	}
	return column, nil
}

func columnsOf(fields []iceberg.NestedField) (columns []schema.Column, _ error) {
	for _, field := range fields {
		column, err := columnOf(field)
		if err != nil {
			return nil, err
		}
		if vec.IndexOf(columns, column.Name) >= 0 {
			return nil, catalog.Unsupported(fmt.Errorf("it has two fields named %s, but for letter case", quote.Visible(column.Name)))
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func typeOf(t iceberg.Type) (own schema.Type, err error) {
	switch t := t.(type) {
	case iceberg.DecimalType:
		own = schema.Type{Kind: schema.Decimal, Precision: t.Precision(), Scale: t.Scale()}
		return own, vec.CheckType(own)
	case iceberg.FixedType:
		return schema.Type{Kind: schema.Binary}, nil
	case iceberg.NestedType:
		own.Kind = map[string]schema.Kind{"struct": schema.Struct, "list": schema.Array, "map": schema.Map}[t.Type()]
		own.Children, err = columnsOf(t.Fields())
		for i := 0; i < len(own.Children) && own.Kind != schema.Struct; i++ {
			own.Children[i].Name = ""
		}
		return own, err
	}

	kind, isKnown := kinds[t.Type()]
	if !isKnown {
		return own, catalog.Unsupported(fmt.Errorf("skep does not know Iceberg's type %s", quote.Visible(t.String())))
	}
	return schema.Type{Kind: kind}, nil
}

// flatten appends some fields and their parts, in pre-order.
func flatten(all []iceberg.NestedField, fields ...iceberg.NestedField) []iceberg.NestedField {
	for _, field := range fields {
		all = append(all, field)
		if nested, isNested := field.Type.(iceberg.NestedType); isNested {
			all = flatten(all, nested.Fields()...)
		}
	}
	return all
}

// containsType reports whether a field or a part of it has a type of one of some names.
func containsType(field iceberg.NestedField, names ...string) bool {
	return slices.ContainsFunc(flatten(nil, field), func(part iceberg.NestedField) bool {
		name := strings.TrimRight(part.Type.Type(), "[]()0123456789, ")
		return slices.Contains(names, name)
	})
}

func isInstant(t iceberg.Type) bool { return t.Equals(iceberg.PrimitiveTypes.TimestampTz) }

func fieldIDsOf(fields []iceberg.NestedField) *tabledef.FieldIDs {
	ids := &tabledef.FieldIDs{Names: map[int]string{}}
	for _, field := range flatten(nil, fields...) {
		ids.Names[field.ID] = strings.ToLower(field.Name)
		ids.Written = append(ids.Written, writtenField(field))
	}
	return ids
}

// storedType returns Iceberg's type for one of Hive's, with no ids. As in Spark, the small integers and the texts with a length widen.
func storedType(t schema.Type) iceberg.Type {
	p := iceberg.PrimitiveTypes
	switch t.Kind {
	case schema.Array:
		return &iceberg.ListType{Element: storedType(t.Children[0].Type)}
	case schema.Map:
		return &iceberg.MapType{KeyType: storedType(t.Children[0].Type), ValueType: storedType(t.Children[1].Type)}
	case schema.Struct:
		members := &iceberg.StructType{}
		for _, member := range t.Children {
			members.FieldList = append(members.FieldList, iceberg.NestedField{Name: member.Name, Type: storedType(member.Type)})
		}
		return members
	case schema.Decimal:
		return iceberg.DecimalTypeOf(t.Precision, t.Scale)
	}
	return map[schema.Kind]iceberg.Type{
		schema.Boolean: p.Bool, schema.TinyInt: p.Int32, schema.SmallInt: p.Int32, schema.Int: p.Int32, schema.BigInt: p.Int64,
		schema.Float: p.Float32, schema.Double: p.Float64, schema.Date: p.Date, schema.Timestamp: p.Timestamp,
		schema.String: p.String, schema.Varchar: p.String, schema.Char: p.String, schema.Binary: p.Binary,
	}[t.Kind]
}

// literalAt returns a value of a primitive type. An instant must be in UTC.
func literalAt(v *schema.Vector, row int) (literal iceberg.Optional[iceberg.Literal]) {
	switch kind := v.Type.Kind; {
	case v.Nulls[row]:
		return literal
	case kind == schema.Boolean:
		literal.Val = iceberg.BoolLiteral(v.Ints[row] != 0)
	case kind == schema.Int:
		literal.Val = iceberg.Int32Literal(v.Ints[row])
	case kind == schema.Float:
		literal.Val = iceberg.Float32Literal(v.Floats[row])
	case kind == schema.Double:
		literal.Val = iceberg.Float64Literal(v.Floats[row])
	case kind == schema.Date:
		literal.Val = iceberg.DateLiteral(v.Ints[row])
	case kind == schema.Timestamp:
		literal.Val = iceberg.TimestampLiteral(v.Ints[row])
	case kind == schema.Decimal:
		literal.Val = iceberg.DecimalLiteral{Val: decimal128.New(v.Decimals[row].Hi, v.Decimals[row].Lo), Scale: v.Type.Scale}
	case kind == schema.String:
		literal.Val = iceberg.StringLiteral(v.Bytes(row))
	case kind == schema.Binary:
		literal.Val = iceberg.BinaryLiteral(slices.Clone(v.Bytes(row)))
	default:
		literal.Val = iceberg.Int64Literal(v.Ints[row])
	}
	literal.Valid = true
	return literal
}

// bytesOf returns a value of a partition's key as a bound would be stored, but that every integer takes eight bytes. It is nil for NULL.
func bytesOf(value any) []byte {
	switch v := value.(type) {
	case nil:
		return nil
	case iceberg.Decimal:
		return bytesOf(iceberg.DecimalLiteral(v))
	case iceberg.DecimalLiteral:
		data, _ := v.MarshalBinary() // it cannot fail
		return data
	case []byte:
		return append([]byte{}, v...)
	}

	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return binary.LittleEndian.AppendUint64(nil, uint64(v.Int()))
	case v.CanFloat():
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(v.Float()))
	case v.Kind() == reflect.Bool:
		return []byte{byte(scalar.Bit(v.Bool()))}
	}
	return fmt.Append([]byte{}, value)
}

// integerOf reads a stored int or long.
func integerOf(data []byte) (n int64, ok bool) {
	switch len(data) {
	case 1:
		return int64(data[0]), true
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(data))), true
	case 8:
		return int64(binary.LittleEndian.Uint64(data)), true
	}
	return 0, false
}

// appendStored appends a value in the form of a bound, and reports whether it could.
func appendStored(v *schema.Vector, data []byte) bool {
	n, isInteger := integerOf(data)
	switch kind := v.Type.Kind; {
	case data == nil:
		return false
	case vec.HoldsBytes(kind):
		vec.AppendBytes(v, data)
	case kind == schema.Decimal && len(data) > 0 && len(data) <= 16:
		wide := append(slices.Repeat([]byte{byte(int8(data[0]) >> 7)}, 16-len(data)), data...)
		vec.AppendDecimal(v, scalar.Int128{Hi: int64(binary.BigEndian.Uint64(wide)), Lo: binary.BigEndian.Uint64(wide[8:])})
	case kind == schema.Decimal || vec.IsComposite(kind) || !isInteger:
		return false
	case vec.IsFloat(kind) && len(data) == 8:
		vec.AppendFloat(v, math.Float64frombits(uint64(n)))
	case vec.IsFloat(kind):
		return false
	default:
		vec.AppendInt(v, n)
	}
	return true
}
