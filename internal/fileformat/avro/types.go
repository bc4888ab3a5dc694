package avro

import (
	"errors"
	"slices"
	"strings"

	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var plainKinds = map[kind]schema.Kind{
	booleanKind: schema.Boolean, intKind: schema.Int, longKind: schema.BigInt, floatKind: schema.Float, doubleKind: schema.Double,
	bytesKind: schema.Binary, fixedKind: schema.Binary, stringKind: schema.String, enumKind: schema.String,
}

var stringType = schema.Type{Kind: schema.String}

const timestampMillis, localMicros = "timestamp-millis", "local-timestamp-micros"

// ticksPerSecond returns the unit of a timestamp, or 0 for any other type.
func (n *node) ticksPerSecond() int64 {
	if n.kind != longKind {
		return 0
	}
	return map[string]int64{timestampMillis: 1e3, "timestamp-micros": 1e6, "timestamp-nanos": 1e9}[strings.TrimPrefix(n.logical, "local-")]
}

// microsPerTick returns the unit of a timestamp that skep writes.
func (n *node) microsPerTick() int64 {
	if n.logical == localMicros {
		return 1
	}
	return 1000
}

// primitiveType returns Hive's type for a node without parts. As the specification says, it ignores an invalid logical type.
func (n *node) primitiveType() schema.Type {
	plain := schema.Type{Kind: plainKinds[n.kind]}
	t := plain
	switch {
	case n.logical == "decimal" && plain.Kind == schema.Binary:
		t = schema.Type{Kind: schema.Decimal, Precision: n.precision, Scale: n.scale}
	case n.logical == "varchar" && n.kind == stringKind:
		t = schema.Type{Kind: schema.Varchar, Length: n.maxLength}
	case n.logical == "char" && n.kind == stringKind:
		t = schema.Type{Kind: schema.Char, Length: n.maxLength}
	case n.logical == "date" && n.kind == intKind:
		t.Kind = schema.Date
	case n.ticksPerSecond() > 0:
		t.Kind = schema.Timestamp
	}
	if vec.CheckType(t) != nil {
		return plain
	}
	return t
}

// foreignText returns a function that reads a value of a type which Hive lacks as text, or nil for any other type.
func (n *node) foreignText() func(*decoder) (text string, valid bool) {
	switch {
	case n.logical == "time-millis" && n.kind == intKind:
		return func(d *decoder) (string, bool) { return evolve.TimeOfDay(d.long(), 1e3) }
	case n.logical == "time-micros" && n.kind == longKind:
		return func(d *decoder) (string, bool) { return evolve.TimeOfDay(d.long(), 1e6) }
	case n.logical == "uuid" && n.kind == fixedKind && n.size == 16:
		return func(d *decoder) (string, bool) { return evolve.UUID(d.bytes(n)), true }
	case n.logical == "duration" && n.kind == fixedKind && n.size == 12:
		return func(d *decoder) (string, bool) { return evolve.Duration(d.bytes(n)), true }
	case n.logical == bigDecimal && n.kind == bytesKind:
		return func(d *decoder) (string, bool) {
			parts := decoder{in: d.bytes(n)}
			return evolve.WideDecimal(parts.bytes(n), int(parts.int()))
		}
	case n.isWideDecimal():
		return func(d *decoder) (string, bool) { return evolve.WideDecimal(d.bytes(n), n.scale) }
	}
	return nil
}

// bigDecimal is the logical type of a decimal that has its scale beside its digits.
const bigDecimal = "big-decimal"

func (n *node) isWideDecimal() bool {
	if n.logical == bigDecimal {
		return n.kind == bytesKind
	}
	return n.logical == "decimal" && plainKinds[n.kind] == schema.Binary && n.precision > scalar.MaxPrecision
}

// columns returns those of a table with this schema.
func (n *node) columns() ([]schema.Column, error) {
	row, err := n.hiveType(true)
	if err == nil {
		row, err = evolve.LowerNames(row)
	}
	return row.Children, err
}

// hiveType returns the type of a node's values, as a [fileformat.Field] has it. With asHive, it returns a type for a
// table, and ignores the logical types that Hive does not know.
func (n *node) hiveType(asHive bool) (t schema.Type, err error) {
	switch n = n.withoutNull(); {
	case n.kind == selfKind:
		return t, errors.New("a record in it contains itself, which no table's type can")
	case n.kind == nullKind && !asHive:
		return t, nil
	case n.kind == nullKind:
		return stringType, nil
	case n.kind == unionKind:
		return n.unionType(asHive)
	case n.kind == arrayKind:
		t, err = n.item.hiveType(asHive)
		return schema.ArrayOf(t), err
	case n.kind == mapKind:
		t, err = n.item.hiveType(asHive)
		return schema.MapOf(stringType, t), err
	case n.kind == recordKind:
		return n.structType(asHive)
	case asHive && (n.kind == fixedKind || (n.kind == longKind && n.logical != timestampMillis)):
		return schema.Type{Kind: plainKinds[n.kind]}, nil
	case !asHive && n.isWideDecimal():
		return schema.Type{Kind: schema.Decimal, Precision: max(n.precision, scalar.MaxPrecision+1), Scale: n.scale}, nil
	case !asHive && n.foreignText() != nil:
		return stringType, nil
	}
	return n.primitiveType(), nil
}

// unionType returns the type of a branch that keeps the values of all the others, or else a struct with a member
// for each.
func (n *node) unionType(asHive bool) (schema.Type, error) {
	var branches []schema.Type
	for _, choice := range n.choices() {
		t, err := choice.hiveType(asHive)
		if err != nil {
			return t, err
		}
		branches = append(branches, t)
	}
	if branches == nil {
		return (&node{kind: nullKind}).hiveType(asHive)
	}

	for _, common := range branches {
		loses := func(t schema.Type) bool {
			if common.Kind == schema.String {
				return vec.IsComposite(t.Kind) || t.Kind == schema.Binary
			}
			return vec.IsComposite(t.Kind) || (!t.Equal(common) && !cast.IsLossless(t, common))
		}
		if !slices.ContainsFunc(branches, loses) {
			return common, nil
		}
	}
	return vec.StructOfBranches(branches), nil
}

func (n *node) structType(asHive bool) (t schema.Type, err error) {
	if len(n.fields) == 0 {
		return t, errors.New("a record has no fields")
	}

	members := make([]schema.Column, len(n.fields))
	for i, f := range n.fields {
		members[i].Name = f.name
		if members[i].Type, err = f.hiveType(asHive); err != nil {
			return t, fieldError{f.name, err}
		}
	}
	return schema.StructOf(members...), nil
}
