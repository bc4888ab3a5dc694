package orc

import (
	"cmp"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/schema"
)

// applyIDs gives a file's fields the names that their ids have now.
func (f *file) applyIDs(ids *tabledef.FieldIDs) error {
	if ids == nil || f.at == nil {
		return nil
	}

	mapping := ids.Mapping
	if slices.ContainsFunc(f.root.children, func(n *node) bool { return n.fieldID != 0 }) {
		mapping, f.hybrid = nil, false // Iceberg's days are proleptic, whatever its library records
	} else if mapping == nil {
		return tabledef.ErrNoFieldIDs
	}
	f.hasNoNames = false
	f.root.rename(ids, mapping)
	return nil
}

func (n *node) rename(ids *tabledef.FieldIDs, mapping []tabledef.MappedField) {
	for i, child := range n.children {
		switch n.t.Kind {
		case schema.Struct:
			mapped := tabledef.Mapped(mapping, n.names[i])
			n.names[i] = ids.NameOf(cmp.Or(child.fieldID, mapped.ID), n.names[i])
			child.rename(ids, mapped.Fields)
		case schema.Array, schema.Map:
			child.rename(ids, tabledef.Mapped(mapping, tabledef.PartNames(len(n.children))[i]).Fields)
		}
	}
}
