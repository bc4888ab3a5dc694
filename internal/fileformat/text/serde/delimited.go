package serde

import (
	"errors"
	"fmt"
	"iter"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/schema"
)

// delimited is LazySimpleSerDe and MultiDelimitSerDe.
type delimited struct {
	valueSyntax
	columns          []schema.Column
	syntaxes         []*valueSyntax  // by column
	quoting          *record.Quoting // nil without skep.quote
	trailing         bool
	takesRest        bool
	escapeCRLF       bool
	keepsStrayQuotes bool
}

// Hive's separators by level. The extended ones leave out bytes that text is likely to hold.
const (
	defaultSeparators  = "\x01\x02\x03\x04\x05\x06\x07\x08"
	extendedSeparators = defaultSeparators + "\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1c\x1d"
)

func newLazySimple(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set) Serde {
	if HasFixedWidths(properties) {
		return newFixed(columns, cs, properties)
	}
	return newDelimited(columns, cs, properties, false)
}

func newMultiDelimit(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set) Serde {
	return newDelimited(columns, cs, properties, true)
}

func newDelimited(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set, multi bool) *delimited {
	s := &delimited{
		columns:    columns,
		trailing:   properties.Bool(tabledef.TrailingDelim, false),
		takesRest:  properties.Bool(tabledef.TakesRest, false),
		escapeCRLF: properties.Bool(tabledef.EscapeCRLF, false),
		valueSyntax: valueSyntax{
			charset:        cs,
			escape:         record.NoEscape,
			hasNull:        true,
			null:           properties.Encode(tabledef.NullFormat, properties.Get(tabledef.NullFormat, `\N`), cs),
			escapeControls: properties.Bool(tabledef.EscapeControls, false),
		},
	}
	quote := record.NoEscape
	if value := properties.Get(tabledef.Quote, ""); value != "" {
		quote = int(singleByte(properties, tabledef.Quote, value, cs))
	}
	s.readEscape(properties, quote)
	s.readSeparators(properties, multi)
	s.readLazyValues(properties)
	s.syntaxes = s.forColumns(columns, properties)
	if quote != record.NoEscape {
		s.readQuoting(properties, byte(quote))
	}
	if s.trailing && s.takesRest {
		properties.Check(tabledef.TrailingDelim, errors.New("it cannot be combined with "+tabledef.TakesRest+"; drop one"))
	}
	return s
}

func (s *delimited) readEscape(properties *tabledef.Set, quote int) {
	if key, escape, ok := properties.First(tabledef.EscapeDelim); ok {
		// A quote that is escaped by a quote is a doubled one, which needs no escape.
		if s.escape = int(singleByte(properties, key, tabledef.NumericForm(escape), s.charset)); s.escape == quote {
			s.escape = record.NoEscape
		}
	}
	needsEscape := errors.New(`it needs an escape; add ESCAPED BY '\\'`)
	if s.escape == record.NoEscape && s.escapeCRLF {
		properties.Check(tabledef.EscapeCRLF, needsEscape)
	}
	if s.escape == record.NoEscape && s.escapeControls {
		properties.Check(tabledef.EscapeControls, needsEscape)
	}
}

func (s *delimited) readSeparators(properties *tabledef.Set, multi bool) {
	defaults := defaultSeparators
	if properties.Bool(tabledef.ExtendNesting, false) {
		defaults = extendedSeparators
	}
	keys := [][]string{
		{tabledef.FieldDelim, tabledef.SerializationFormat},
		{tabledef.CollectionDelim, tabledef.OldCollectionDelim},
		{tabledef.MapKeyDelim},
	}
	for level := range len(defaults) {
		key, value := tabledef.ExtendNesting, defaults[level:level+1]
		escape := s.escape
		if level < len(keys) {
			if k, v, ok := properties.First(keys[level]...); ok {
				key, value = k, tabledef.NumericForm(v)
			}
		}
		if level == 0 && multi {
			if key != tabledef.FieldDelim {
				properties.Check(tabledef.FieldDelim, errors.New("MultiDelimitSerDe needs it; add it WITH SERDEPROPERTIES"))
			}
			value = properties.Get(key, value)
			escape = record.NoEscape
		}
		s.separators = append(s.separators, newDelimiter(properties, key, value, s.charset, escape))
	}
	for _, column := range s.columns {
		if depth := depthOf(column.Type); depth >= len(defaults) {
			properties.Check(tabledef.ExtendNesting, fmt.Errorf("column %s nests %d levels deep, and there are separators for %d, "+
				"or %d with this property true", column.Name, depth, len(defaultSeparators)-1, len(extendedSeparators)-1))
		}
	}
}

func (s *delimited) Syntax() Syntax {
	return Syntax{Delimiter: s.separators[0], Escape: s.escape, Quoting: s.quoting, Trailing: s.trailing}
}

// fields returns the fields of a record, and the empty one after a trailing delimiter.
func (s *delimited) fields(text []byte) iter.Seq[record.Field] {
	whole := record.Span{End: len(text)}
	if s.quoting != nil {
		return s.quoting.Fields(text, whole)
	}
	return func(yield func(record.Field) bool) {
		for span := range split(text, whole, s.separators[0]) {
			if !yield(record.Field{Span: span, Open: -1, Close: -1}) {
				return
			}
		}
	}
}

func (s *delimited) Fields(text []byte) (fields []string) {
	unescaper := columnDecoder{valueSyntax: &s.valueSyntax}
	for field := range s.fields(text) {
		content := s.trimmed(text, field.Span).Of(text)
		if s.trailing && field.End == len(text) && len(content) == 0 && fields != nil {
			break
		}
		if field.Open >= 0 && s.quoting.IsWellQuoted(text, field) {
			content = s.appendUndoubled(nil, text[field.Open+1:field.Close])
		}
		fields = append(fields, decoded(s.charset, unescaper.unescape(content)))
	}
	return fields
}

func (s *delimited) NewDecoder(projection []int) Decoder {
	d := &delimitedDecoder{delimited: s, columnSet: newColumnSet(s.syntaxes, s.columns, projection), bulkLimit: 4 << 20}
	d.Arrange(nil)
	if s.quoting != nil {
		return newQuotedDecoder(d)
	}
	return d
}
