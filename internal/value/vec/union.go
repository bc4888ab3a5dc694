package vec

import (
	"fmt"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/schema"
)

// StructOfBranches returns what Hive's extract_union makes of a union: at most one member is not NULL.
func StructOfBranches(branches []schema.Type) schema.Type {
	members := make([]schema.Column, len(branches))
	for i, branch := range branches {
		members[i] = schema.Column{Name: fmt.Sprint("tag_", i), Type: branch}
	}
	return schema.StructOf(members...)
}

// UnionOf returns a UNIONTYPE.
func UnionOf(branches []schema.Type) schema.Type {
	t := StructOfBranches(branches)
	t.Children = append(t.Children, schema.Column{Name: scalar.UnionTag, Type: schema.Type{Kind: schema.TinyInt}})
	return t
}

// HoldsBranches reports whether a type has either of those forms, with room for a number of branches.
func HoldsBranches(t schema.Type, count int) bool {
	members := t.Branches()
	if members == nil {
		members = t.Children
	}
	for i, member := range members {
		if member.Name != fmt.Sprint("tag_", i) {
			return false
		}
	}
	return t.Kind == schema.Struct && len(members) >= count
}

// ContainsUnion reports whether a type is a UNIONTYPE, or has one at any depth.
func ContainsUnion(t schema.Type) bool {
	return t.Branches() != nil || slices.ContainsFunc(t.Children, func(child schema.Column) bool { return ContainsUnion(child.Type) })
}

// EndUnion ends a value of such a type, once it has been added to the member of its branch.
func EndUnion(v *schema.Vector, tag int) {
	tagAt := len(v.Type.Branches())
	for i, member := range v.Children {
		if i == tagAt && tagAt > 0 {
			AppendInt(member, int64(tag))
		} else if i != tag {
			member.AppendNull()
		}
	}
	EndComposite(v)
}
