package function

import (
	"fmt"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func createUnion(c *call) *plan.Expr {
	var branches []schema.Type
	for _, value := range c.args[1:] {
		branches = append(branches, value.Type)
	}

	return scalarUDF(c.name, vec.UnionOf(branches), c.args, true, func(r *row) {
		tag := int(r.int(0))
		if r.isNull(0) || tag < 0 || tag >= len(branches) {
			r.fails(fmt.Errorf("the tag must be from 0 to %d", len(branches)-1))
			return
		}
		vec.AppendFrom(r.out.Children[tag], r.args[1+tag], r.i)
		vec.EndUnion(r.out, tag)
	})
}

func extractUnion(c *call) *plan.Expr {
	union := c.args[0]
	branches := union.Type.Branches()
	if branches == nil {
		c.fail("%s needs a UNIONTYPE, not %s", c.name, TypeName(union.Type))
	}

	if len(c.args) > 1 {
		tag := c.constant(1, "the tag")
		if tag.Nulls[0] || uint64(tag.Ints[0]) >= uint64(len(branches)) {
			c.fail("%s needs a tag from 0 to %d", c.name, len(branches)-1)
		}
		return c.Member(union, branches[tag.Ints[0]].Name)
	}

	var members []*plan.Expr
	for _, branch := range branches {
		members = append(members, c.Member(union, branch.Name))
	}
	all := c.structure(vec.Names(branches), members)
	return plan.SQL(all.Type, "CASE WHEN $0 IS NOT NULL THEN $1 END", union, all)
}
