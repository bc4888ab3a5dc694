package parquet

import (
	"bytes"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// leaf is one of Parquet's columns: one of the primitives in a type.
type leaf struct {
	// There is one level of each kind for each value, and for each NULL or empty collection at or above the leaf. A leaf outside any
	// list has no repetition levels.
	repetition, definition []byte
	values                 *schema.Vector // those that are present
}

// shred splits a vector into its leaf columns, with their repetition and definition levels.
func shred(v *schema.Vector) []leaf {
	if !vec.IsComposite(v.Type.Kind) && !vec.AnyNull(v.Nulls) {
		return []leaf{{definition: bytes.Repeat([]byte{1}, v.Len()), values: v}}
	}
	top := path{rows: make([]int32, v.Len()), definition: make([]byte, v.Len())}
	for row := range top.rows {
		top.rows[row] = int32(row)
	}
	return top.shred(nil, v, false)
}

// path has an entry for each value at one depth of a type, and for each NULL or empty collection above that. An entry's repetition
// is the list depth at which it starts a new item, and its definition counts the optional or repeated fields on the way to it
// that are present.
type path struct {
	repetition, definition []byte
	// rows has the row in the vector at this depth of each entry whose definition is present, in order.
	rows    []int32
	present byte
	depth   byte // the number of lists above
}

// shred appends the leaves of the vector at the end of the path. A required one is never NULL, and adds no level.
func (p path) shred(leaves []leaf, v *schema.Vector, isRequired bool) []leaf {
	if !isRequired {
		p = p.withoutNulls(v)
	}
	switch {
	case !vec.IsComposite(v.Type.Kind):
		values := v
		if len(p.rows) < v.Len() {
			values = schema.NewVector(v.Type)
			vec.AppendSelected(values, v, p.rows)
		}
		return append(leaves, leaf{p.repetition, p.definition, values})
	case v.Type.Kind != schema.Struct:
		p = p.toItems(v.Offsets)
	}

	for i, child := range v.Children {
		leaves = p.shred(leaves, child, v.Type.Kind == schema.Map && i == 0)
	}
	return leaves
}

func (p path) withoutNulls(v *schema.Vector) path {
	inner := p
	inner.definition, inner.rows, inner.present = slices.Clone(p.definition), make([]int32, 0, len(p.rows)), p.present+1
	rows := p.rows
	for i, level := range p.definition {
		if level != p.present {
			continue
		}
		if !v.Nulls[rows[0]] {
			inner.definition[i], inner.rows = inner.present, append(inner.rows, rows[0])
		}
		rows = rows[1:]
	}
	return inner
}

func (p path) toItems(offsets []int) path {
	items := offsets[len(offsets)-1]
	inner := path{
		repetition: make([]byte, 0, len(p.definition)+items), definition: make([]byte, 0, len(p.definition)+items),
		rows: make([]int32, 0, items), present: p.present + 1, depth: p.depth + 1,
	}
	rows := p.rows
	for i, level := range p.definition {
		var repetition byte
		if p.repetition != nil {
			repetition = p.repetition[i]
		}
		var from, to int
		if level == p.present {
			from, to, rows = offsets[rows[0]], offsets[rows[0]+1], rows[1:]
		}
		if from == to {
			inner.repetition, inner.definition = append(inner.repetition, repetition), append(inner.definition, level)
		}
		for item := from; item < to; item++ {
			inner.repetition, inner.definition = append(inner.repetition, repetition), append(inner.definition, inner.present)
			inner.rows, repetition = append(inner.rows, int32(item)), inner.depth
		}
	}
	return inner
}

// maxDefinitionLevel returns the highest definition level in a type.
func maxDefinitionLevel(t schema.Type) (maxLevel int) {
	for _, child := range t.Children {
		maxLevel = max(maxLevel, maxDefinitionLevel(child.Type)+int(scalar.Bit(t.Kind != schema.Struct)))
	}
	return maxLevel + 1
}
