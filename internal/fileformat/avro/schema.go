package avro

import (
	"cmp"
	"slices"

	"github.com/skep/skep/internal/diag/quote"
)

// kind is the name of one of Avro's types.
type kind string

const (
	nullKind    kind = "null"
	booleanKind kind = "boolean"
	intKind     kind = "int"
	longKind    kind = "long"
	floatKind   kind = "float"
	doubleKind  kind = "double"
	bytesKind   kind = "bytes"
	stringKind  kind = "string"
	recordKind  kind = "record"
	enumKind    kind = "enum"
	fixedKind   kind = "fixed"
	arrayKind   kind = "array"
	mapKind     kind = "map"
	unionKind   kind = "union"
	// selfKind is a record's mention of itself, which no table's type can hold. Its item is the record.
	selfKind kind = "record that contains itself"
)

// node is a schema, or a part of one.
type node struct {
	kind    kind
	logical string
	isLocal bool // it is a timestamp that Iceberg has marked so
	// These are parameters of logical types, and the size of a fixed.
	precision, scale, maxLength, size int

	fields   []field
	symbols  []string
	item     *node // of an array, or the value of a map
	branches []*node

	depth, nodes int // of the tree under it
}

type field struct {
	*node
	name       string
	id         int // Iceberg's, or 0
	aliases    []string
	hasDefault bool   // it has one that is valid, or is null
	fallback   []byte // the default, encoded; nil for null
}

// fieldError is a failure in the type of a field.
type fieldError struct {
	name string
	error
}

func (e fieldError) Error() string { return "field " + quote.Excerpt(e.name) + ": " + e.error.Error() }

// branchFor returns the index of a union's first branch that is, or is not, null. It is -1 if there is none.
func (n *node) branchFor(null bool) int {
	return slices.IndexFunc(n.branches, func(branch *node) bool { return (branch.kind == nullKind) == null })
}

// withoutNull returns the other branch of a union with null, or else the node itself.
func (n *node) withoutNull() *node {
	i := n.branchFor(false)
	if i < 0 || slices.ContainsFunc(n.branches[i+1:], func(branch *node) bool { return branch.kind != nullKind }) {
		return n
	}
	return n.branches[i]
}

// choices returns the branches of a union other than null.
func (n *node) choices() []*node {
	return slices.DeleteFunc(slices.Clone(n.branches), func(branch *node) bool { return branch.kind == nullKind })
}

// hasChoices reports whether there is a union of several types at or under a node, which must not contain itself.
func (n *node) hasChoices() bool {
	n = n.withoutNull()
	return len(n.choices()) > 1 || (n.item != nil && n.item.hasChoices()) ||
		slices.ContainsFunc(n.fields, func(f field) bool { return f.hasChoices() })
}

func (n *node) fieldNames() (names []string) {
	for _, f := range n.fields {
		names = append(names, f.name)
	}
	return names
}

func (n *node) String() string { return cmp.Or(n.logical, string(n.kind)) }
