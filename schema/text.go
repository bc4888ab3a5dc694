package schema

import (
	"strconv"

	"github.com/skep/skep/internal/value/scalar"
)

// Text returns a row as Hive's command line prints it.
func (v *Vector) Text(row int) string { return string(v.AppendText(nil, row)) }

// AppendText appends [Vector.Text] to dst.
func (v *Vector) AppendText(dst []byte, row int) []byte {
	if v.Nulls[row] {
		return append(dst, "NULL"...)
	}
	switch v.Type.Kind {
	case Boolean:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case Float:
		return scalar.AppendFloat(dst, v.Floats[row], 32)
	case Double:
		return scalar.AppendFloat(dst, v.Floats[row], 64)
	case Decimal:
		return scalar.AppendDecimal(dst, scalar.Int128(v.Decimals[row]), v.Type.Scale)
	case Date:
		return scalar.AppendDate(dst, v.Ints[row])
	case Timestamp:
		return scalar.AppendTimestamp(dst, v.Ints[row])
	case String, Varchar, Binary:
		return append(dst, v.Bytes(row)...)
	case Char:
		return scalar.AppendPadded(dst, v.Bytes(row), v.Type.Length)
	case Array, Map:
		return v.appendCollection(dst, row)
	case Struct:
		return v.appendStruct(dst, row)
	default:
		return scalar.AppendInt(dst, v.Ints[row])
	}
}

func (v *Vector) appendCollection(dst []byte, row int) []byte {
	brackets := "[]"
	if v.Type.Kind == Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
		if i > v.Offsets[row] {
			dst = append(dst, ',')
		}
		dst = v.Children[0].appendNested(dst, i)
		if v.Type.Kind == Map {
			dst = v.Children[1].appendNested(append(dst, ':'), i)
		}
	}
	return append(dst, brackets[1])
}

func (v *Vector) appendStruct(dst []byte, row int) []byte {
	dst = append(dst, '{')
	if branches := v.Type.Branches(); branches != nil {
		tag := v.Children[len(branches)].Ints[row]
		if uint64(tag) < uint64(len(branches)) {
			return append(v.Children[tag].appendNested(append(scalar.AppendInt(dst, tag), ':'), row), '}')
		}
	}

	for i, child := range v.Children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = scalar.AppendJSONString(dst, []byte(v.Type.Children[i].Name))
		dst = child.appendNested(append(dst, ':'), row)
	}
	return append(dst, '}')
}

// appendNested prints a value inside a collection, where Hive's format is close to JSON.
func (v *Vector) appendNested(dst []byte, row int) []byte {
	if v.Nulls[row] {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case Decimal:
		return scalar.AppendShortDecimal(dst, scalar.Int128(v.Decimals[row]), v.Type.Scale)
	case String, Varchar:
		return scalar.AppendJSONString(dst, v.Bytes(row))
	case Char, Date, Timestamp:
		return scalar.AppendJSONString(dst, v.AppendText(nil, row))
	default:
		return v.AppendText(dst, row)
	}
}
