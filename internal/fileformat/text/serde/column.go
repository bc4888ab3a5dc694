package serde

import (
	"bytes"
	"strings"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// missing is the cell of a field that the record lacks.
var missing = record.Span{Start: -1}

// columnDecoder turns cells into a vector. The decoder of a composite type has a child for each nested type.
type columnDecoder struct {
	*valueSyntax
	typ      schema.Type
	position int // of the table's column
	field    int // the index of its field in a record, or -1 if the file lacks it
	level    int // of the separator between its parts
	findings *[]Finding
	children []*columnDecoder
	judge    Judge // may be nil
	fastPaths

	cells                       []record.Span // filled by the serde, or by the parent
	cellRows                    []int         // the row of each cell; nil in a table's column
	selected                    []int32       // in a table's column, the rows that have cells; nil for all
	firstCell                   int           // how many of those have been decoded before cells
	scratch, digits, transcoded []byte
}

func newColumnDecoder(r *valueSyntax, t schema.Type, position, level int, findings *[]Finding) *columnDecoder {
	c := &columnDecoder{typ: t, position: position, field: position, level: level, findings: findings}
	c.setSyntax(r)
	for _, child := range t.Children {
		c.children = append(c.children, newColumnDecoder(r, child.Type, position, level+levelsOf(t), findings))
	}
	return c
}

// setSyntax changes the syntax of the cells, but not that of their parts.
func (c *columnDecoder) setSyntax(r *valueSyntax) {
	c.valueSyntax = r
	c.fastPaths = c.chooseFastPaths()
}

func (c *columnDecoder) rowOf(cell int) int {
	switch {
	case c.cellRows != nil:
		return c.cellRows[cell]
	case c.selected != nil:
		return int(c.selected[c.firstCell+cell])
	}
	return c.firstCell + cell
}

// report records a problem, only once for each row and kind, since an array may hold millions of bad values.
func (c *columnDecoder) report(kind datasource.Kind, data []byte, cell int) {
	row, all := c.rowOf(cell), *c.findings
	for _, earlier := range all[max(len(all)-3, 0):] {
		if earlier.Row == row && earlier.Column == c.position && earlier.Kind == kind {
			return
		}
	}
	*c.findings = append(all, Finding{Row: row, Column: c.position, Kind: kind, Text: c.cells[cell].Of(data), Type: &c.typ, Charset: c.charset})
}

// reportStatus reports a problem if a cell did not parse exactly, and returns whether its value is NULL. Empty text is NULL, and
// is not a problem.
func (c *columnDecoder) reportStatus(status scalar.Status, data []byte, cell int) (null bool) {
	if status == scalar.Truncated {
		c.report(datasource.CutValue, data, cell)
	} else if status == scalar.Invalid && c.cells[cell].End > c.cells[cell].Start {
		c.report(datasource.BadValue, data, cell)
	}
	return status == scalar.Invalid
}

func (r *valueSyntax) isNull(data []byte, cell record.Span) bool {
	return cell.Start < 0 || (cell.End-cell.Start == len(r.null) && r.hasNull && string(cell.Of(data)) == string(r.null))
}

func (c *columnDecoder) decode(data []byte, v *schema.Vector) {
	if c.prefix != nil || c.suffix != nil {
		for i, cell := range c.cells {
			c.cells[i] = c.unwrapped(data, cell)
		}
	}
	if c.padding != nil || c.moreNulls != nil {
		for i, cell := range c.cells {
			c.cells[i] = c.resolve(data, cell)
		}
	}
	switch kind := c.typ.Kind; {
	case vec.IsComposite(kind):
		c.decodeComposite(data, v)
	case kind == schema.String && c.escape == record.NoEscape:
		c.decodeStrings(data, v)
	case vec.HoldsBytes(kind):
		c.decodeBytes(data, v)
	case vec.IsFloat(kind):
		c.decodeFloats(data, v)
	case kind == schema.Decimal:
		c.decodeDecimals(data, v)
	case kind == schema.Boolean:
		decodeEach(c, data, v, &v.Ints, c.parseBoolean)
	case kind == schema.Date:
		c.decodeDates(data, v)
	case kind == schema.Timestamp:
		c.decodeTimestamps(data, v)
	default:
		c.decodeIntegers(data, v)
	}
	c.consult(c.judge, data, c.cells, v)
}

// consult shows a judge, which may be nil, the cells that have just been decoded.
func (c *columnDecoder) consult(judge Judge, data []byte, cells []record.Span, v *schema.Vector) {
	if judge != nil && len(cells) > 0 && !judge.Accepts(data, cells, v) {
		*c.findings = append(*c.findings, Finding{Row: c.rowOf(0), Column: c.position, Kind: datasource.BadValue, Type: &c.typ})
	}
}

func decodeEach[T any](c *columnDecoder, data []byte, v *schema.Vector, into *[]T, parse func([]byte) (T, scalar.Status)) {
	values, nulls := vec.Extend(into, len(c.cells)), vec.Extend(&v.Nulls, len(c.cells))
	for i := range c.cells {
		values[i], nulls[i] = decodeOne(c, data, i, parse)
	}
}

func decodeOne[T any](c *columnDecoder, data []byte, cell int, parse func([]byte) (T, scalar.Status)) (value T, null bool) {
	if c.isNull(data, c.cells[cell]) {
		return value, true
	}
	value, status := parse(c.cells[cell].Of(data))
	return value, status != scalar.Exact && c.reportStatus(status, data, cell)
}

func (c *columnDecoder) parseFloat(text []byte) (float64, scalar.Status) {
	if c.number.kind != plainNumber {
		text = c.hiveNumber(text)
	}
	return scalar.ParseFloat(text, vec.Bits(c.typ.Kind))
}

func (c *columnDecoder) parseInteger(text []byte) (int64, scalar.Status) {
	text = c.hiveNumber(text)
	if c.javaNumbers && bytes.IndexByte(text, '.') >= 0 {
		return 0, scalar.Invalid
	}
	return scalar.ParseInt(text, vec.Bits(c.typ.Kind))
}

func (c *columnDecoder) parseDecimal(text []byte) (schema.Int128, scalar.Status) {
	if c.javaNumbers {
		text = scalar.Trim(text)
	}
	value, status := scalar.ParseDecimal(c.hiveNumber(text), c.typ.Precision, c.typ.Scale)
	return schema.Int128(value), status
}

func (r *valueSyntax) parseBoolean(text []byte) (int64, scalar.Status) {
	if r.extendedBooleans && len(text) == 1 {
		switch text[0] {
		case '0', 'f', 'F':
			return 0, scalar.Exact
		case '1', 't', 'T':
			return 1, scalar.Exact
		}
	}
	value, status := scalar.ParseBool(text)
	return scalar.Bit(value), status
}

func (c *columnDecoder) decodeBytes(data []byte, v *schema.Vector) {
	for i, cell := range c.cells {
		switch {
		case c.isNull(data, cell):
			v.AppendNull()
		case c.typ.Kind == schema.Binary:
			vec.EndBytes(v, c.appendBinary(v.Data, data, i))
		default:
			vec.EndBytes(v, c.appendText(v.Data, data, i))
		}
	}
}

func (c *columnDecoder) appendText(dst, data []byte, cell int) []byte {
	out, valid := c.charset.AppendDecoded(dst, c.unescape(c.cells[cell].Of(data)))
	if !valid {
		c.report(datasource.BadBytes, data, cell)
	}
	text, status := out[len(dst):], scalar.Exact
	switch c.typ.Kind {
	case schema.Varchar:
		text, status = scalar.Truncate(text, c.typ.Length)
	case schema.Char:
		text, status = scalar.FitChar(text, c.typ.Length)
	}
	c.reportStatus(status, data, cell)
	return out[:len(dst)+len(text)]
}

func (c *columnDecoder) appendBinary(dst, data []byte, cell int) []byte {
	text := c.cells[cell].Of(data)
	if !c.rawBinary {
		// Text that is not base64 is taken as raw bytes, and is not a problem.
		if out, status := scalar.AppendFromBase64(dst, text); status != scalar.Invalid {
			c.reportStatus(status, data, cell)
			return out
		}
	}
	return append(dst, text...)
}

// asUTF8 returns the text of a number or a time, without escapes. It is valid until the next call.
func (c *columnDecoder) asUTF8(text []byte) []byte {
	if text = c.unescape(text); c.charset.RecordsAreUTF8() {
		return text
	}
	c.transcoded, _ = c.charset.AppendDecoded(c.transcoded[:0], text)
	return c.transcoded
}

// After an escape, each letter stands for the control character with the same index.
const controlLetters, escapedControls = "nrtbfv0Z", "\n\r\t\b\f\v\x00\x1a"

func (r *valueSyntax) escapeLetters() string {
	if r.escapeControls {
		return controlLetters
	}
	return controlLetters[:2]
}

// unescape returns text itself, or a copy that is valid until the next call.
func (c *columnDecoder) unescape(text []byte) []byte {
	if c.escape == record.NoEscape || bytes.IndexByte(text, byte(c.escape)) < 0 {
		return text
	}
	out := c.scratch[:0]
	for len(text) > 0 {
		escaped := int(text[0]) == c.escape && len(text) > 1
		if escaped {
			text = text[1:]
		}
		width := c.charset.Width(text)
		if i := strings.IndexByte(c.escapeLetters(), text[0]); escaped && i >= 0 {
			out = append(out, escapedControls[i])
		} else {
			out = append(out, text[:width]...)
		}
		text = text[width:]
	}
	c.scratch = out
	return out
}
