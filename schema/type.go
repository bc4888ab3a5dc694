// Package schema describes Hive's column types and holds batches of rows, column by column.
package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/value/scalar"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds of type. Void is the type of a bare NULL.
const (
	Void Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	Date
	Timestamp
	String
	Varchar
	Char
	Binary
	Array
	Map
	Struct
)

var kindNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal",
	"date", "timestamp", "string", "varchar", "char", "binary", "array", "map", "struct",
}

// String returns the kind's name in HiveQL.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("kind(%d)", k)
	}
	return kindNames[k]
}

// Type is a Hive type, such as Type{Kind: Decimal, Precision: 10, Scale: 2}.
type Type struct {
	Kind             Kind
	Precision, Scale int // of a Decimal
	Length           int // of a Varchar or Char, in code points
	// Children are an Array's element, a Map's key and value, or a Struct's members. Only members have names.
	Children []Column
}

// Column is a named type: a column of a table or a result, or a member of a struct.
type Column struct {
	Name string
	Type Type
}

// ArrayOf returns the type ARRAY<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Children: []Column{{Type: element}}} }

// MapOf returns the type MAP<key,value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Children: []Column{{Type: key}, {Type: value}}}
}

// StructOf returns the type STRUCT<members>.
func StructOf(members ...Column) Type { return Type{Kind: Struct, Children: members} }

// Branches returns the types of a UNIONTYPE, and nil for any other type. A union is a struct with a member for each, named
// tag_0 and so on, and then a TINYINT that says which has the value.
func (t Type) Branches() []Column {
	last := len(t.Children) - 1
	if last < 1 || t.Children[last].Name != scalar.UnionTag || t.Children[last].Type.Kind != TinyInt || t.Children[0].Name != "tag_0" {
		return nil
	}
	return t.Children[:last:last]
}

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Length == u.Length &&
		slices.EqualFunc(t.Children, u.Children, func(a, b Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String formats the type as Hive's DESCRIBE does.
func (t Type) String() string {
	if branches := t.Branches(); branches != nil {
		return "uniontype" + strings.TrimPrefix(Type{Kind: Array, Children: branches}.String(), Array.String())
	}

	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Varchar, Char:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case Array, Map, Struct:
		parts := make([]string, len(t.Children))
		for i, child := range t.Children {
			parts[i] = child.Type.String()
			if t.Kind == Struct {
				parts[i] = child.Name + ":" + parts[i]
			}
		}
		return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ","))
	default:
		return t.Kind.String()
	}
}
