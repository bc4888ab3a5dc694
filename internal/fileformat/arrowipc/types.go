package arrowipc

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var plainKinds = map[arrow.Type]schema.Kind{
	arrow.NULL: schema.Void, arrow.BOOL: schema.Boolean,
	arrow.INT8: schema.TinyInt, arrow.INT16: schema.SmallInt, arrow.INT32: schema.Int, arrow.INT64: schema.BigInt,
	arrow.UINT8: schema.SmallInt, arrow.UINT16: schema.Int, arrow.UINT32: schema.BigInt, arrow.DURATION: schema.BigInt,
	arrow.FLOAT16: schema.Float, arrow.FLOAT32: schema.Float, arrow.FLOAT64: schema.Double,
	arrow.DATE32: schema.Date, arrow.DATE64: schema.Date, arrow.TIMESTAMP: schema.Timestamp,
	arrow.BINARY: schema.Binary, arrow.LARGE_BINARY: schema.Binary, arrow.BINARY_VIEW: schema.Binary, arrow.FIXED_SIZE_BINARY: schema.Binary,
}

// hiveType returns the type of some values, as a [fileformat.Field] has it. Any that Hive lacks is text.
func hiveType(t arrow.DataType) (schema.Type, error) {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return hiveType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return hiveType(t.Encoded())
	case arrow.ExtensionType:
		return hiveType(t.StorageType())
	case *arrow.Uint64Type:
		return schema.Type{Kind: schema.Decimal, Precision: len("18446744073709551615")}, nil
	case arrow.DecimalType:
		return schema.Type{Kind: schema.Decimal, Precision: int(t.GetPrecision()), Scale: int(t.GetScale())}, nil
	case *arrow.MapType:
		parts, err := hiveFields(t.Elem().(*arrow.StructType).Fields())
		if err != nil {
			return schema.Type{}, err
		}
		return schema.MapOf(parts[0].Type, parts[1].Type), nil
	case arrow.ListLikeType:
		item, err := hiveType(t.Elem())
		return schema.ArrayOf(item), err
	case *arrow.StructType:
		members, err := hiveFields(t.Fields())
		return schema.StructOf(members...), err
	case arrow.UnionType:
		members, err := hiveFields(t.Fields())
		branches := make([]schema.Type, len(members))
		for i, member := range members {
			branches[i] = member.Type
		}
		return vec.StructOfBranches(branches), err
	}

	if kind, isPlain := plainKinds[t.ID()]; isPlain {
		return schema.Type{Kind: kind}, nil
	}
	return schema.Type{Kind: schema.String}, nil
}

func hiveFields(fields []arrow.Field) (members []schema.Column, _ error) {
	if len(fields) == 0 {
		return nil, errors.New("a struct has no fields")
	}
	for _, field := range fields {
		t, err := hiveType(field.Type)
		if err != nil {
			return nil, err
		}
		members = append(members, schema.Column{Name: field.Name, Type: t})
	}
	return members, nil
}

// unitOf returns what a duration counts, or "".
func unitOf(t arrow.DataType) string {
	if duration, is := t.(*arrow.DurationType); is {
		return duration.Unit.String()
	}
	return ""
}
