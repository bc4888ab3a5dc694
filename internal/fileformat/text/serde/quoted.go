package serde

import (
	"bytes"
	"errors"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// readQuoting reads skep.quote, for a delimited table whose separators are known.
func (s *delimited) readQuoting(properties *tabledef.Set, quote byte) {
	if s.separators[0] == nil {
		return
	}
	escape, padding := quote, s.padding
	if s.escape != record.NoEscape {
		escape = byte(s.escape)
	}
	if padding == nil {
		padding = [][]byte{{' '}}
	}
	switch {
	case quote == ' ' || quote == '\n' || quote == '\r' || bytes.IndexByte(s.separators[0].Bytes(), quote) >= 0:
		properties.Check(tabledef.Quote, errors.New("it cannot be a space, a line break or a part of the field delimiter"))
	case s.takesRest:
		properties.Check(tabledef.Quote, errors.New("it cannot be combined with "+tabledef.TakesRest+"; drop one"))
	}
	s.keepsStrayQuotes = properties.Bool(tabledef.KeepStrayQuotes, false)
	s.quoting = record.NewQuoting(s.separators[0], quote, escape, padding)
}

// appendUndoubled appends the text between a field's quotes, with one quote for each doubled one. It keeps escapes.
func (s *delimited) appendUndoubled(dst, content []byte) []byte {
	for len(content) > 0 {
		width := s.charset.Width(content)
		if s.quoting.Escapes(content, true) {
			if width = 2; content[0] == s.quoting.Quote {
				content, width = content[1:], 1
			}
		}
		dst, content = append(dst, content[:width]...), content[width:]
	}
	return dst
}

// quotedDecoder reads a delimited table with skep.quote.
type quotedDecoder struct {
	*delimitedDecoder
	search      *record.QuotedSearch // nil if there is no fast path
	doubledRows []int                // the row of each of search.Doubled

	toUndouble []int // the rows, in order, in which the current column has a doubled quote
	undoubled  []byte
}

func newQuotedDecoder(d *delimitedDecoder) *quotedDecoder {
	for _, c := range d.decoders {
		c.setSyntax(c.resolved()) // only a field without quotes can be a marker, so unquote resolves them
	}
	return &quotedDecoder{delimitedDecoder: d, search: d.quoting.NewSearch()}
}

func (d *quotedDecoder) Decode(data []byte, records []record.Span, vectors []*schema.Vector) ([]Finding, error) {
	d.reset()
	if len(records) == 0 {
		return nil, nil
	}
	d.undoubled = d.undoubled[:0]
	fast := d.search != nil && records[len(records)-1].End-records[0].Start <= d.bulkLimit
	if fast {
		d.offsets, fast = d.search.Find(d.offsets[:0], data, records)
	}
	find, unquote := d.findCells, d.unquoteFound
	switch {
	case !fast:
		d.parseRecords(data, records)
		unquote = d.unquoteParsed
	case d.offsetsAreRegular(data, records):
		find = d.findRegularCells
	default:
		d.assignFound(data, records)
	}
	if fast {
		d.findDoubledRows(records)
	}
	d.cells = slices.Grow(d.cells[:0], len(records))[:len(records)]
	return d.decodeColumns(len(records), vectors, func(c *columnDecoder, v *schema.Vector) {
		d.fillCells(c, find, records)
		d.toUndouble = d.toUndouble[:0]
		unquote(c, data)
		d.keepSelected(c)
		d.decodeColumn(c, data, v)
	}), nil
}

// keepSelected drops the cells of the records that fail the predicate, and renumbers toUndouble.
func (d *quotedDecoder) keepSelected(c *columnDecoder) {
	if c.selected == nil {
		return
	}
	c.keepSelected()
	kept := d.toUndouble[:0]
	for _, row := range d.toUndouble {
		if i, selected := slices.BinarySearch(c.selected, int32(row)); selected {
			kept = append(kept, i)
		}
	}
	d.toUndouble = kept
}

// parseRecords finds the delimiters field by field. It is the reference implementation of the search.
func (d *quotedDecoder) parseRecords(data []byte, records []record.Span) {
	d.offsets, d.matches = d.offsets[:0], d.matches[:0]
	for row, r := range records {
		start, wellQuoted := len(d.offsets), true
		for field := range d.quoting.Fields(data, r) {
			wellQuoted = wellQuoted && (d.quoting.IsWellQuoted(data, field) || d.keepsAsText(data, field))
			if field.End == r.End || len(d.offsets)-start > d.perRecord {
				break
			}
			d.offsets = append(d.offsets, field.End)
		}
		match := record.Span{Start: start, End: len(d.offsets)}
		if d.matches = append(d.matches, match); wellQuoted {
			d.checkCount(data, row, r, match)
		} else {
			d.findings = append(d.findings, Finding{Row: row, Column: WholeRecord, Kind: datasource.BadQuotes})
		}
	}
}

// keepsAsText reports whether a field with text after its closing quote is no problem. Over several lines it may be rows.
func (d *quotedDecoder) keepsAsText(data []byte, field record.Field) bool {
	return d.keepsStrayQuotes && field.Close >= 0 && !bytes.ContainsAny(field.Of(data), "\r\n")
}

// assignFound finds each record's part of the offsets that the search returned.
func (d *quotedDecoder) assignFound(data []byte, records []record.Span) {
	d.matches = d.matches[:0]
	var match record.Span
	for row, r := range records {
		match = candidatesIn(d.offsets, match.End, r.Start, r.End-d.separators[0].Len(), d.perRecord)
		d.matches = append(d.matches, match)
		d.checkCount(data, row, r, match)
	}
}

func (d *quotedDecoder) findDoubledRows(records []record.Span) {
	d.doubledRows = d.doubledRows[:0]
	row := 0
	for _, at := range d.search.Doubled {
		for records[row].End <= at {
			row++
		}
		d.doubledRows = append(d.doubledRows, row)
	}
}

// unquoteFound narrows a column's cells to their values after the search, and fills toUndouble.
func (d *quotedDecoder) unquoteFound(c *columnDecoder, data []byte) {
	syntax, quote, cells := d.syntaxes[c.position], d.quoting.Quote, c.cells
	for i := 0; i < len(cells); i++ {
		if syntax.padding == nil && syntax.moreNulls == nil {
			if i += stripQuotes(cells[i:], data, quote, syntax.null); i == len(cells) {
				break
			}
		}
		if cell := cells[i]; cell.End-cell.Start < 2 || data[cell.Start] != quote {
			cells[i] = syntax.resolve(data, cell)
		} else if cells[i] = (record.Span{Start: cell.Start + 1, End: cell.End - 1}); !vec.IsText(c.typ.Kind) {
			cells[i] = syntax.quotedValue(data, cells[i], c.typ.Kind)
		}
	}
	last := -1
	for i, row := range d.doubledRows {
		if at := d.search.Doubled[i]; row != last && at >= cells[row].Start && at < cells[row].End {
			d.toUndouble, last = append(d.toUndouble, row), row
		}
	}
}

// stripQuotes narrows the cells that are quoted. It stops at one that is empty, with or without quotes, or may be the null marker.
func stripQuotes(cells []record.Span, data []byte, quote byte, null []byte) (done int) {
	nullStart := quote
	if len(null) > 0 {
		nullStart = null[0]
	}
	for i := range cells {
		cell := &cells[i]
		length := cell.End - cell.Start
		if length == 0 || uint(cell.Start) >= uint(len(data)) {
			return i
		}
		if first := data[cell.Start]; first == quote && length > 2 {
			cell.Start, cell.End = cell.Start+1, cell.End-1
		} else if first == quote || (first == nullStart && length == len(null)) {
			return i
		}
	}
	return len(cells)
}

// unquoteParsed is unquoteFound after parseRecords. A field with stray quotes stays as it is, so that nothing is lost.
func (d *quotedDecoder) unquoteParsed(c *columnDecoder, data []byte) {
	syntax := d.syntaxes[c.position]
	for i, cell := range c.cells {
		if cell == missing {
			continue
		}
		field := d.quoting.Field(data[:cell.End], cell.Start)
		if field.Open < 0 || !d.quoting.IsWellQuoted(data, field) {
			c.cells[i] = syntax.resolve(data, cell)
			continue
		}
		if c.cells[i] = (record.Span{Start: field.Open + 1, End: field.Close}); !vec.IsText(c.typ.Kind) {
			c.cells[i] = syntax.quotedValue(data, c.cells[i], c.typ.Kind)
		}
		if c.cells[i] != missing && bytes.IndexByte(c.cells[i].Of(data), d.quoting.Quote) >= 0 {
			d.toUndouble = append(d.toUndouble, i)
		}
	}
}

// quotedValue returns the cell for what stands between quotes, in a column that is not text.
func (r *valueSyntax) quotedValue(data []byte, content record.Span, kind schema.Kind) record.Span {
	if content = r.trimmed(data, content); content.Start == content.End && (kind == schema.Binary || vec.IsComposite(kind)) {
		return missing // empty text is NULL in the other types too
	}
	return content
}

// decodeColumn decodes the cells in runs: those in data, and between them those that are rewritten without doubled quotes.
func (d *quotedDecoder) decodeColumn(c *columnDecoder, data []byte, v *schema.Vector) {
	cells, next := c.cells, 0
	decodeUpTo := func(end int, text []byte) {
		if c.cells, c.firstCell = cells[next:end], next; end > next {
			c.decode(text, v)
		}
		next = end
	}
	for i, row := range d.toUndouble {
		if i == 0 || d.toUndouble[i-1] < row-1 {
			decodeUpTo(row, data)
		}
		start := len(d.undoubled)
		d.undoubled = d.appendUndoubled(d.undoubled, cells[row].Of(data))
		cells[row] = record.Span{Start: start, End: len(d.undoubled)}
		if i+1 == len(d.toUndouble) || d.toUndouble[i+1] > row+1 {
			decodeUpTo(row+1, d.undoubled)
		}
	}
	decodeUpTo(len(cells), data)
}
