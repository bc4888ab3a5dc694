package serde

import (
	"iter"
	"strconv"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// levelsOf counts the separators that a type uses itself: a map has one between entries and one after each key.
func levelsOf(t schema.Type) int {
	switch t.Kind {
	case schema.Map:
		return 2
	case schema.Array, schema.Struct:
		return 1
	default:
		return 0
	}
}

// depthOf counts the separators that a type and its parts use.
func depthOf(t schema.Type) int {
	deepest := 0
	for _, child := range t.Children {
		deepest = max(deepest, depthOf(child.Type))
	}
	return levelsOf(t) + deepest
}

// splitFirst splits a span at its first separator. If there is none, rest is missing.
func splitFirst(data []byte, span record.Span, separator *record.Delimiter) (first, rest record.Span) {
	i := separator.Index(span.Of(data))
	if i < 0 {
		return span, missing
	}
	return record.Span{Start: span.Start, End: span.Start + i}, record.Span{Start: span.Start + i + separator.Len(), End: span.End}
}

func split(data []byte, span record.Span, separator *record.Delimiter) iter.Seq[record.Span] {
	return func(yield func(record.Span) bool) {
		for span != missing {
			var part record.Span
			part, span = splitFirst(data, span, separator)
			if !yield(part) {
				return
			}
		}
	}
}

func (c *columnDecoder) add(cell record.Span, row int) {
	c.cells, c.cellRows = append(c.cells, cell), append(c.cellRows, row)
}

func (c *columnDecoder) decodeComposite(data []byte, v *schema.Vector) {
	for _, child := range c.children {
		child.cells, child.cellRows = child.cells[:0], child.cellRows[:0]
	}
	firstRow, firstItem := v.Len(), v.Children[0].Len()
	for i, cell := range c.cells {
		null := c.isNull(data, cell)
		if c.typ.Branches() != nil {
			v.Nulls = append(v.Nulls, !c.splitUnion(data, i, null))
			continue
		}

		v.Nulls = append(v.Nulls, null)
		if c.typ.Kind == schema.Struct {
			c.splitStruct(data, i, null)
			continue
		}
		if !null && cell.End > cell.Start {
			c.splitCollection(data, i)
		}
		v.Offsets = append(v.Offsets, firstItem+len(c.children[0].cells))
	}
	for i, child := range c.children {
		child.decode(data, v.Children[i])
	}
	if c.typ.Kind == schema.Map {
		for _, row := range vec.DropBadKeys(v, firstRow) {
			c.report(datasource.CutValue, data, row-firstRow)
		}
	}
}

func (c *columnDecoder) splitStruct(data []byte, cell int, null bool) {
	rest := c.cells[cell]
	if null {
		rest = missing
	}
	for _, child := range c.children {
		member := missing
		if rest != missing {
			member, rest = splitFirst(data, rest, c.separators[c.level])
		}
		child.add(member, c.rowOf(cell))
	}
	if rest != missing {
		c.report(datasource.CutValue, data, cell)
	}
}

// splitUnion takes a tag and a value. It returns false if the union is NULL.
func (c *columnDecoder) splitUnion(data []byte, cell int, null bool) bool {
	tagAt, branch := len(c.children)-1, -1
	tag, value := missing, missing
	if !null {
		tag, value = splitFirst(data, c.cells[cell], c.separators[c.level])
		if n, err := strconv.Atoi(string(tag.Of(data))); err == nil && n >= 0 && n < tagAt {
			branch = n
		} else {
			c.report(datasource.BadValue, data, cell)
			tag = missing
		}
	}

	for i, child := range c.children[:tagAt] {
		if i == branch {
			child.add(value, c.rowOf(cell))
		} else {
			child.add(missing, c.rowOf(cell))
		}
	}
	c.children[tagAt].add(tag, c.rowOf(cell))
	return branch >= 0
}

func (c *columnDecoder) splitCollection(data []byte, cell int) {
	for item := range split(data, c.cells[cell], c.separators[c.level]) {
		if c.typ.Kind == schema.Map {
			var value record.Span
			item, value = splitFirst(data, item, c.separators[c.level+1])
			c.children[1].add(value, c.rowOf(cell))
		}
		c.children[0].add(item, c.rowOf(cell))
	}
}
