package serde

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// valueSyntax describes how a serde represents one column's values as text.
type valueSyntax struct {
	charset     *charset.Charset // of the cells
	fileCharset *charset.Charset // differs if the serde transcodes cells first
	null        []byte
	hasNull     bool
	escape      int
	separators  []*record.Delimiter // by level; level 0 is between fields

	javaNumbers      bool // an integer has no fraction, and a decimal may have spaces around it
	extendedBooleans bool
	rawBinary        bool
	escapeControls   bool

	// The rest can be set for one column.
	padsWithZeros  bool     // only a fixed-width table has padding to write
	padding        [][]byte // the characters to trim; nil to trim none
	moreNulls      [][]byte
	prefix, suffix []byte // that are dropped from a value that has both
	writtenNull    []byte
	number         numberFormat
	implied        bool
	datePatterns   []*javatime.Pattern
	timePatterns   []*javatime.Pattern
	epochMillis    bool
	zone           *time.Location
	keepsInstants  bool
	// writtenTime is nil under the table's timestamp.formats, which Hive uses only for reading.
	writtenTime *javatime.Pattern
}

// readLazyValues reads the properties that LazySimpleSerDe has for values.
func (r *valueSyntax) readLazyValues(properties *tabledef.Set) {
	r.extendedBooleans = properties.Bool(tabledef.ExtendedBooleans, false)
	r.rawBinary = !properties.Bool(tabledef.DecodeBase64, true)
}

// forColumns adds the table's value formats to r, and returns the syntax of each column. That is r, unless the column has its own.
func (r *valueSyntax) forColumns(columns []schema.Column, properties *tabledef.Set) []*valueSyntax {
	r.fileCharset = cmp.Or(r.fileCharset, r.charset)
	plain := *r
	r.readFormats(properties, nil)
	all := make([]*valueSyntax, len(columns))
	for i, own := range properties.ColumnKeys(vec.Names(columns)) {
		all[i] = r
		if own != nil {
			all[i] = new(plain)
			all[i].readFormats(properties, own)
			for property, key := range own {
				if !appliesTo(property, columns[i].Type) {
					properties.Ignore(key)
				}
			}
		}
		if all[i].isPacked(columns[i].Type) && (r.charset.Streams() || r.javaNumbers) {
			properties.Check(tabledef.NumberFormat, fmt.Errorf("column %s is packed, and here its bytes would be decoded as %s text first; "+
				"declare the layout with %s", quote.Visible(columns[i].Name), r.fileCharset.Name(), tabledef.FieldWidths))
		}
	}
	return all
}

// appliesTo reports whether a value format can affect a type, or a part of it.
func appliesTo(property string, t schema.Type) bool {
	switch {
	case vec.IsComposite(t.Kind):
		return slices.ContainsFunc(t.Children, func(child schema.Column) bool { return appliesTo(property, child.Type) })
	case property == tabledef.NumberFormat || property == tabledef.ZeroPadding:
		return vec.IsNumber(t.Kind)
	}
	kind, needsKind := map[string]schema.Kind{
		tabledef.ImpliedDecimals: schema.Decimal, tabledef.DateFormats: schema.Date, tabledef.TimestampFormats: schema.Timestamp,
	}[property]
	return !needsKind || t.Kind == kind
}

// readFormats reads the value formats. Own maps a property to the key that sets it for this column.
func (r *valueSyntax) readFormats(properties *tabledef.Set, own map[string]string) {
	get := func(property string) (key, value string) {
		key = cmp.Or(own[property], property)
		return key, properties.Get(key, "")
	}
	if key, _ := get(tabledef.Trim); properties.Bool(key, false) {
		r.padding = paddingIn(r.charset)
	}
	key, list := get(tabledef.NullFormats)
	r.readNullFormats(properties, key, list)

	if key, text := get(tabledef.ValuePrefix); text != "" {
		r.prefix = properties.Encode(key, text, r.charset)
	}
	if key, text := get(tabledef.ValueSuffix); text != "" {
		r.suffix = properties.Encode(key, text, r.charset)
	}

	key, _ = get(tabledef.ImpliedDecimals)
	r.implied = properties.Bool(key, false)
	key, _ = get(tabledef.ZeroPadding)
	r.padsWithZeros = properties.Bool(key, false)
	key, example := get(tabledef.NumberFormat)
	var err error
	r.number, err = parseNumberFormat(example, r.fileCharset)
	properties.Check(key, err)

	r.zone, r.keepsInstants = properties.Zone, properties.KeepsInstants
	key, list = get(tabledef.DateFormats)
	for _, item := range listItems(list) {
		r.datePatterns = append(r.datePatterns, compileDatePattern(properties, key, item))
	}
	if key, isOwn := own[tabledef.TimestampFormats]; isOwn {
		r.readTimePatterns(properties, key, javatime.Strict)
	} else if !r.javaNumbers { // Hive's RegexSerDe ignores it
		r.readTimePatterns(properties, tabledef.TimestampFormats, javatime.Joda)
	}
}

// listItems returns the items of a list that are not blank, without the spaces that people type after commas.
func listItems(list string) (items []string) {
	for _, item := range tabledef.SplitList(list) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *valueSyntax) readNullFormats(properties *tabledef.Set, key, list string) {
	r.writtenNull = r.null
	if list == "" {
		return
	}
	for _, item := range tabledef.SplitList(list) {
		r.moreNulls = append(r.moreNulls, properties.Encode(key, cmp.Or(strings.TrimSpace(item), item), r.charset))
	}
	if !r.hasNull || !properties.Has(tabledef.NullFormat) {
		r.writtenNull = r.moreNulls[0]
	}
}

// paddingIn returns the characters that skep.trim drops, as far as the charset has them.
func paddingIn(cs *charset.Charset) (padding [][]byte) {
	for _, character := range " \t\u00a0\u3000" {
		if encoded, err := cs.AppendEncoded(nil, []byte(string(character))); err == nil {
			padding = append(padding, encoded)
		}
	}
	return padding
}

// trimmed returns a cell without the padding at either end.
func (r *valueSyntax) trimmed(data []byte, cell record.Span) record.Span {
	if r.padding == nil {
		return cell
	}
	for cell.Start < cell.End {
		width := r.paddingAt(cell.Of(data), false)
		if width == 0 {
			break
		}
		cell.Start += width
	}
	for cell.Start < cell.End {
		width := r.paddingAt(cell.Of(data), true)
		if width == 0 {
			break
		}
		cell.End -= width
	}
	return cell
}

// paddingAt returns the width of the padding character at the start or the end of text, or 0.
func (r *valueSyntax) paddingAt(text []byte, atEnd bool) int {
	edge := text[0]
	if atEnd {
		edge = text[len(text)-1]
	}
	if edge == ' ' || edge == '\t' {
		if atEnd && len(text) > 1 && int(text[len(text)-2]) == r.escape {
			return 0
		}
		return 1
	}
	for i := 2; i < len(r.padding) && edge >= 0x80; i++ {
		pad := r.padding[i]
		at := len(text) - len(pad)
		if (!atEnd && bytes.HasPrefix(text, pad)) || (atEnd && bytes.HasSuffix(text, pad) && r.charset.Boundary(text, at) == at) {
			return len(pad)
		}
	}
	return 0
}

// resolve trims a cell, and returns missing if it is then a null marker.
func (r *valueSyntax) resolve(data []byte, cell record.Span) record.Span {
	if cell.Start < 0 {
		return missing
	}
	if cell = r.trimmed(data, cell); r.isMarker(cell.Of(data)) {
		return missing
	}
	return cell
}

// unwrapped returns a cell without its prefix and suffix, if it has both. With nothing between them it is missing.
func (r *valueSyntax) unwrapped(data []byte, cell record.Span) record.Span {
	if cell.Start < 0 {
		return missing
	}
	trimmed := r.trimmed(data, cell)
	text := trimmed.Of(data)
	inner := record.Span{Start: trimmed.Start + len(r.prefix), End: trimmed.End - len(r.suffix)}
	switch {
	case inner.Start > inner.End, !bytes.HasPrefix(text, r.prefix), !bytes.HasSuffix(text, r.suffix):
		return cell
	case r.charset.Boundary(text, len(text)-len(r.suffix)) != len(text)-len(r.suffix):
		return cell
	case inner.Start == inner.End:
		return missing
	}
	return inner
}

func (r *valueSyntax) isMarker(text []byte) bool {
	for _, marker := range r.moreNulls {
		if len(marker) == len(text) && string(marker) == string(text) {
			return true
		}
	}
	return r.hasNull && string(text) == string(r.null)
}

// resolved returns the syntax of cells that resolve has been applied to already.
func (r *valueSyntax) resolved() *valueSyntax {
	after := *r
	after.hasNull, after.padding, after.moreNulls = false, nil, nil
	return &after
}

// reformats reports whether values of a type are written otherwise than Hive writes them.
func (r *valueSyntax) reformats(t schema.Type) bool {
	switch t.Kind {
	case schema.Date:
		return r.datePatterns != nil
	case schema.Timestamp:
		return r.writtenTime != nil
	default:
		return vec.IsNumber(t.Kind) && (r.number.kind != plainNumber || (r.implied && t.Kind == schema.Decimal))
	}
}

// appendScalar appends a value that is neither NULL nor a collection. It leaves text as UTF-8.
func (r *valueSyntax) appendScalar(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	var scratch [64]byte
	switch {
	case !r.reformats(v.Type):
		return v.AppendText(dst, row), nil
	case r.isPacked(v.Type):
		return appendPacked(dst, v.AppendText(scratch[:0], row)), nil
	}
	return r.charset.AppendEncoded(dst, r.appendFormatted(scratch[:0], v, row))
}

// appendFormatted appends a number or a time as UTF-8, in the column's format.
func (r *valueSyntax) appendFormatted(dst []byte, v *schema.Vector, row int) []byte {
	if vec.IsTime(v.Type.Kind) {
		return r.appendTime(dst, v, row)
	}
	return r.appendNumber(dst, v, row)
}

// diagnose returns why a value that is not a collection would not read back from its text, if the value formats are the cause.
func (r *valueSyntax) diagnose(v *schema.Vector, row int, text []byte) string {
	if v.Nulls[row] || vec.IsComposite(v.Type.Kind) || len(text) == 0 {
		return ""
	}
	whole := record.Span{End: len(text)}
	switch {
	case slices.ContainsFunc(r.moreNulls, func(marker []byte) bool { return bytes.Equal(marker, text) }):
		return fmt.Sprintf("the value is in %s, and would read back as NULL; take it out of that list", tabledef.NullFormats)
	case r.isMarker(text):
		return "the value is the table's null marker, and would read back as NULL; choose another marker with NULL DEFINED AS"
	case vec.IsText(v.Type.Kind) && r.trimmed(text, whole) != whole:
		return fmt.Sprintf("the value has spaces around it, which %s would drop; trim it, or unset that for the column", tabledef.Trim)
	case r.reformats(v.Type):
		c, got := newColumnDecoder(r, v.Type, 0, 1, new([]Finding)), schema.NewVector(v.Type)
		c.cells = []record.Span{whole}
		if c.decode(text, got); !vec.Same(v, row, got, 0) {
			return "the value would read back changed; give the column a format that can hold it"
		}
	}
	return ""
}
