package orc

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// node is one of a file's types. Its id numbers it in pre-order, and is its column in a stripe.
type node struct {
	id, depth int
	kind      int64
	t         schema.Type // without its children; Void for a union, or a type that is not known
	children  []*node
	names     []string // of a struct's members
	fieldID   int      // Iceberg's, or 0
}

// kinds are in the order of their numbers in a file.
var kinds = []schema.Kind{
	schema.Boolean, schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Float, schema.Double,
	schema.String, schema.Binary, schema.Timestamp, schema.Array, schema.Map, schema.Struct, schema.Void,
	schema.Decimal, schema.Date, schema.Varchar, schema.Char, schema.Timestamp,
	schema.Binary, schema.Binary, // geometry and geography
}

const (
	unionKind   = 13
	instantKind = 18 // TIMESTAMP WITH LOCAL TIME ZONE
	maxDepth    = 200
)

// parseTypes returns the root of a footer's types.
func parseTypes(types []*orcpb.Type) *node {
	next := 0
	var parse func(depth int) *node
	parse = func(depth int) *node {
		if next == len(types) || depth > maxDepth {
			rowgroup.Corrupt("its types are missing, or nest deeper than %d", maxDepth)
		}
		m := types[next]
		n := &node{id: next, depth: depth, kind: sane(m.GetKind()), names: m.FieldNames}
		n.t = primitiveType(n.kind, m)
		for _, attribute := range m.Attributes {
			if attribute.GetKey() == "iceberg.id" {
				n.fieldID, _ = strconv.Atoi(attribute.GetValue()) // a bad one is none
			}
		}
		next++
		for _, id := range m.Subtypes {
			if id != uint64(next) {
				rowgroup.Corrupt("its types do not form a tree")
			}
			n.children = append(n.children, parse(depth+1))
		}
		parts := map[schema.Kind]int{
			schema.Array: 1, schema.Map: 2, schema.Struct: len(n.names), schema.Void: len(n.children),
		}
		if len(n.children) != parts[n.t.Kind] {
			rowgroup.Corrupt("a type has the wrong number of parts")
		}
		return n
	}
	return parse(0)
}

func primitiveType(kind int64, m *orcpb.Type) (t schema.Type) {
	if kind >= int64(len(kinds)) {
		return t
	}
	switch t.Kind = kinds[kind]; t.Kind {
	case schema.Decimal:
		t.Precision, t.Scale = int(sane(m.GetPrecision())), int(sane(m.GetScale()))
		if vec.CheckType(t) != nil {
			t.Precision, t.Scale = scalar.MaxPrecision, 18 // before Hive 0.13 a decimal had no parameters
		}
	case schema.Char, schema.Varchar:
		if t.Length = int(sane(m.GetMaxLength())); vec.CheckType(t) != nil {
			return schema.Type{Kind: schema.String}
		}
	}
	return t
}

func (n *node) String() string {
	switch {
	case n.kind == unionKind:
		return "uniontype"
	case n.t.Kind == schema.Void:
		return fmt.Sprint("type number ", n.kind)
	case vec.IsComposite(n.t.Kind):
		return n.t.Kind.String()
	}
	return n.t.String()
}

// hiveType returns the type as a [fileformat.Field] has it.
func (n *node) hiveType() (t schema.Type, err error) {
	parts := make([]schema.Type, len(n.children))
	for i, child := range n.children {
		if parts[i], err = child.hiveType(); err != nil {
			return t, err
		}
	}

	switch t = n.t; {
	case n.kind == unionKind:
		return vec.StructOfBranches(parts), nil
	case t.Kind == schema.Void:
		return t, fmt.Errorf("it has ORC's %s, which skep does not know", n)
	}
	for i, part := range parts {
		t.Children = append(t.Children, schema.Column{Type: part})
		if t.Kind == schema.Struct {
			t.Children[i].Name = n.names[i]
		}
	}
	return t, nil
}

var unnamed = regexp.MustCompile(`^_col\d+$`)

// hasNoNames reports whether a root is one that Hive 1 wrote, with _col0 and so on for its columns.
func (n *node) hasNoNames() bool {
	return !slices.ContainsFunc(n.names, func(name string) bool { return !unnamed.MatchString(name) })
}

// flatten appends a type and its parts in pre-order.
func flatten(all []schema.Type, t schema.Type) []schema.Type {
	all = append(all, t)
	for _, child := range t.Children {
		all = flatten(all, child.Type)
	}
	return all
}

// encodeType returns the message of the type with an id.
func encodeType(t schema.Type, id int) *orcpb.Type {
	m := &orcpb.Type{Kind: set(slices.Index(kinds, t.Kind))}
	for _, child := range t.Children {
		m.Subtypes = append(m.Subtypes, uint64(id+1))
		id += len(flatten(nil, child.Type))
	}

	switch t.Kind {
	case schema.Struct:
		for _, member := range t.Children {
			m.FieldNames = append(m.FieldNames, member.Name)
		}
	case schema.Char, schema.Varchar:
		m.MaxLength = set(t.Length)
	case schema.Decimal:
		m.Precision, m.Scale = set(t.Precision), set(t.Scale)
	}
	return m
}
