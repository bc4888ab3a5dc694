package serde

import (
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// columnSet is the decoders of the projected columns, with the findings that they share.
type columnSet struct {
	decoders []*columnDecoder
	findings []Finding

	// These are set if there is a predicate.
	selector *datasource.Selector
	tested   []*schema.Vector // for each decoder of one of its columns, the values of every record; nil for the others
	selected []int32          // the records that meet it; nil while a column is decoded for every record
}

func newColumnSet(syntaxes []*valueSyntax, columns []schema.Column, projection []int) *columnSet {
	s := &columnSet{}
	for _, position := range projection {
		s.decoders = append(s.decoders, newColumnDecoder(syntaxes[position], columns[position].Type, position, 1, &s.findings))
	}
	return s
}

// arrange sets each decoder's field, and returns the number of fields in a record.
func (s *columnSet) arrange(layout *Layout, columns int) (fields int) {
	for _, c := range s.decoders {
		if c.field = c.position; layout != nil {
			c.field = layout.FieldOf[c.position]
		}
	}
	if layout == nil {
		return columns
	}
	return layout.Fields
}

func (s *columnSet) reset() {
	s.findings, s.selected = s.findings[:0], nil
	for _, c := range s.decoders {
		c.cells = c.cells[:0]
	}
}

// Filter implements [Decoder].
func (s *columnSet) Filter(predicate *datasource.Predicate) {
	projection := make([]int, len(s.decoders))
	for i, c := range s.decoders {
		projection[i] = c.position
	}
	s.selector, s.selected = datasource.NewSelector(predicate, projection), nil
	if s.selector == nil {
		return
	}
	s.tested = make([]*schema.Vector, len(s.decoders))
	for _, position := range predicate.Columns() {
		i := slices.Index(projection, position)
		s.tested[i] = schema.NewVector(s.decoders[i].typ)
	}
}

// SetJudge implements [Decoder].
func (s *columnSet) SetJudge(judge Judge) {
	for _, c := range s.decoders {
		c.judge = judge.Part(c.position)
	}
}

// Selected implements [Decoder].
func (s *columnSet) Selected() []int32 { return s.selected }

// decodeColumns calls decode for each column. With a predicate, it decodes the predicate's columns first, and the others only for
// the records that meet it. So decode must call keepSelected, or find only the cells of the selected records.
func (s *columnSet) decodeColumns(records int, vectors []*schema.Vector, decode func(*columnDecoder, *schema.Vector)) []Finding {
	if s.selector != nil {
		s.decodeTested(records, vectors, decode)
	}
	if s.selected != nil && len(s.selected) == 0 {
		return s.findings
	}
	for i, c := range s.decoders {
		if s.selector == nil || s.tested[i] == nil {
			c.selected = s.selected
			decode(c, vectors[i])
		}
	}
	return s.findings
}

func (s *columnSet) decodeTested(records int, vectors []*schema.Vector, decode func(*columnDecoder, *schema.Vector)) {
	for i, v := range s.tested {
		if v != nil {
			v.Truncate(0)
			s.decoders[i].selected = nil
			decode(s.decoders[i], v)
		}
	}
	s.selected = s.selector.Select(s.tested, records)
	if len(s.selected) == records {
		s.selected = nil
	}
	for i, v := range s.tested {
		switch {
		case v == nil:
		case s.selected == nil:
			vec.AppendRange(vectors[i], v, 0, records)
		default:
			vec.AppendSelected(vectors[i], v, s.selected)
		}
	}
}

// decode is decodeColumns for a serde that has filled every column's cells.
func (s *columnSet) decode(data []byte, records int, vectors []*schema.Vector) []Finding {
	return s.decodeColumns(records, vectors, func(c *columnDecoder, v *schema.Vector) {
		c.keepSelected()
		c.decode(data, v)
	})
}

// keepSelected drops the cells of the records that fail the predicate.
func (c *columnDecoder) keepSelected() {
	if c.selected == nil {
		return
	}
	for i, row := range c.selected {
		c.cells[i] = c.cells[row]
	}
	c.cells = c.cells[:len(c.selected)]
}
