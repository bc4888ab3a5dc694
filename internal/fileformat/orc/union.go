package orc

import (
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// unions reads each branch into a member of a struct. A branch has values only for the rows with its tag.
func (g *groupScan) unions(field *node, t schema.Type, tags *runReader[int64]) (values, error) {
	branches := make([]*column, len(field.children))
	for i, child := range field.children {
		branch, err := g.newColumn(child, t.Children[i].Type)
		if err != nil {
			return values{}, err
		}
		branches[i] = &column{values: values{read: branch.read, size: branch.size}, present: schema.NewVector(t.Children[i].Type)}
	}

	lacks := func(branch int, rowTags []int64) []bool {
		nulls := make([]bool, len(rowTags))
		for row, tag := range rowTags {
			if int(uint8(tag)) >= len(branches) {
				rowgroup.Corrupt("a union has no type with its value's tag")
			}
			nulls[row] = int(uint8(tag)) != branch
		}
		return nulls
	}
	return values{
		size: func(n, limit int) (size int) {
			for i := 0; i < len(branches) && size <= limit; i++ {
				size += branches[i].size(vec.CountPresent(lacks(i, tags.peek(n))), limit-size)
			}
			return size
		},
		read: func(dst *schema.Vector, n int) (problems []datasource.Problem) {
			clear(vec.Extend(&dst.Nulls, n))
			rowTags := tags.take(n)
			for i, member := range dst.Children {
				if nulls := lacks(i, rowTags); i < len(branches) {
					problems = append(problems, branches[i].readWith(member, nulls)...)
				} else if i == len(t.Branches()) {
					for _, tag := range rowTags {
						vec.AppendInt(member, tag)
					}
				} else {
					evolve.AppendMissing(member, n, nil)
				}
			}
			return problems
		},
	}, nil
}
