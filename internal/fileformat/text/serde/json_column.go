package serde

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// jsonColumn turns cells that hold JSON values into a vector. It reduces a primitive to its text, for the columnDecoder to parse.
type jsonColumn struct {
	*columnDecoder
	d      *jsonDecoder
	parts  []*jsonColumn
	object *jsonObject // of a struct
	isKey  bool        // of a map
	text   []byte      // the cells, if some had to be rewritten

	valueJudge Judge         // may be nil
	values     []record.Span // the cells as they were, for that
}

func (d *jsonDecoder) newColumn(c *columnDecoder) *jsonColumn {
	j := &jsonColumn{columnDecoder: c, d: d}
	for i, child := range c.children {
		j.parts = append(j.parts, d.newColumn(child))
		j.parts[i].isKey = c.typ.Kind == schema.Map && i == 0
	}
	if c.typ.Kind == schema.Struct {
		j.object = newJSONObject(d.matcher(c.typ.Children), c.children, d.reportsExtra)
	}
	return j
}

func (j *jsonColumn) setJudge(judge Judge) {
	if j.valueJudge = judge; judge == nil {
		return
	}
	if j.object != nil {
		j.object.setJudge(judge)
	}
	for i, part := range j.parts {
		part.setJudge(judge.Part(i))
	}
}

func (j *jsonColumn) decode(data []byte, v *schema.Vector) {
	if j.valueJudge != nil {
		j.values = append(j.values[:0], j.cells...)
		defer j.consult(j.valueJudge, data, j.values, v)
	}
	if vec.IsComposite(j.typ.Kind) {
		j.decodeComposite(data, v)
		return
	}
	if j.d.isXML {
		j.dropAttributes(data)
	}
	if j.mayNeedRewriting(data) {
		data = j.rewrite(data)
	} else {
		for i, cell := range j.cells {
			switch {
			case cell.Start < 0:
			case data[cell.Start] == '"':
				j.cells[i] = record.Span{Start: cell.Start + 1, End: cell.End - 1}
			case data[cell.Start] == 'n':
				j.cells[i] = missing
			}
		}
	}
	switch plain := j.padding == nil && j.moreNulls == nil; {
	case plain && j.typ.Kind == schema.Boolean:
		decodeEach(j.columnDecoder, data, v, &v.Ints, j.parseBoolean)
	case plain && j.typ.Kind == schema.Timestamp:
		decodeEach(j.columnDecoder, data, v, &v.Ints, j.parseTimestamp)
	default:
		j.columnDecoder.decode(data, v)
	}
}

// mayNeedRewriting reports whether the text of some cell may differ from its JSON by more than its quotes.
func (j *jsonColumn) mayNeedRewriting(data []byte) bool {
	isText := vec.IsText(j.typ.Kind)
	if j.lowersCase() || (j.d.SawExponent && vec.IsInteger(j.typ.Kind)) {
		return true
	}
	return (isText || j.d.SawEscape) && slices.ContainsFunc(j.cells, func(cell record.Span) bool {
		if cell.Start < 0 || data[cell.Start] == 'n' {
			return false
		} else if data[cell.Start] != '"' {
			return isText
		}
		return j.d.SawEscape && bytes.IndexByte(cell.Of(data), '\\') >= 0
	})
}

func (j *jsonColumn) lowersCase() bool { return j.isKey && j.d.openX && j.d.foldsCase }

// rewrite makes the cells refer to their text, and returns that.
func (j *jsonColumn) rewrite(data []byte) []byte {
	j.text = j.text[:0]
	for i, cell := range j.cells {
		if cell.Start < 0 || data[cell.Start] == 'n' {
			j.cells[i] = missing
			continue
		}
		start, value := len(j.text), cell.Of(data)
		if value[0]|0x20 == '{' && !j.d.stringifies {
			j.report(datasource.BadValue, data, i)
			j.cells[i] = missing
			continue
		}
		j.text = j.appendText(j.text, value)
		j.cells[i] = record.Span{Start: start, End: len(j.text)}
	}
	return j.text
}

func (j *jsonColumn) appendText(dst, value []byte) []byte {
	switch first := value[0]; {
	case first == '"' && j.lowersCase():
		return append(dst, bytes.ToLower(jsonscan.AppendUnescaped(nil, value[1:len(value)-1]))...)
	case first == '"':
		return jsonscan.AppendUnescaped(dst, value[1:len(value)-1])
	case first == '{' || first == '[':
		if out := bytes.NewBuffer(dst); json.Compact(out, value) == nil {
			return out.Bytes()
		}
	case first > '9' || !bytes.ContainsAny(value, ".eE"):
	case vec.IsInteger(j.typ.Kind) && bytes.ContainsAny(value, "eE"):
		const scale = 18
		if digits, status := scalar.ParseDecimal(value, scalar.MaxPrecision, scale); status == scalar.Exact {
			return scalar.AppendShortDecimal(dst, digits, scale)
		}
	case vec.IsText(j.typ.Kind) && j.d.hive4:
		// This class reads such a number as a double, and prints that. Where digits would be lost, keep them.
		f, _ := scalar.ParseFloat(value, 64)
		if digits, _, _ := bytes.Cut(bytes.ToLower(value), []byte("e")); len(bytes.Trim(digits, "-0.")) <= 16 && !math.IsInf(f, 0) {
			return scalar.AppendFloat(dst, f, 64)
		}
	}
	return append(dst, value...)
}

// parseBoolean reads any other text as false, as Hive does.
func (j *jsonColumn) parseBoolean(text []byte) (int64, scalar.Status) {
	if value, status := scalar.ParseBool(text); status == scalar.Exact {
		return scalar.Bit(value), status
	}
	if n, status := scalar.ParseInt(text, 64); status == scalar.Exact && (n == 0 || j.d.hive4 || (n == 1 && j.d.isXML)) {
		return scalar.Bit(n != 0), status
	}
	return 0, scalar.Truncated
}

// parseTimestamp also reads ISO 8601 with a zone, which it shows in UTC, and under OpenX a count from 1970.
func (j *jsonColumn) parseTimestamp(text []byte) (int64, scalar.Status) {
	micros, status := j.columnDecoder.parseTimestamp(text)
	if status != scalar.Invalid {
		return micros, status
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999Z0700"} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			return scalar.TimestampOf(t.UTC())
		}
	}
	const millisDigits = 13
	scale := 3
	if len(text) >= millisDigits && bytes.IndexByte(text, '.') < 0 {
		scale = 0
	}
	millis, status := scalar.ParseDecimal(text, scalar.Int64Digits-3, scale)
	if !j.d.openX || status == scalar.Invalid {
		return 0, scalar.Invalid
	}
	micros, fits := scalar.TimestampOf(time.UnixMilli(int64(millis.Lo)).UTC())
	return micros, max(status, fits)
}

func (j *jsonColumn) decodeComposite(data []byte, v *schema.Vector) {
	for _, child := range j.children {
		child.cells, child.cellRows = child.cells[:0], child.cellRows[:0]
	}
	firstRow, firstItem := v.Len(), v.Children[0].Len()
	for i, cell := range j.cells {
		if j.typ.Kind == schema.Struct {
			for _, member := range j.children {
				member.add(missing, j.rowOf(i))
			}
		}
		null := cell.Start < 0 || data[cell.Start] == 'n' || (j.d.openX && string(cell.Of(data)) == `""`)
		if !null && !j.split(data[:cell.End], i) {
			j.report(datasource.BadValue, data, i)
			null = true
		}
		if v.Nulls = append(v.Nulls, null); j.typ.Kind != schema.Struct {
			v.Offsets = append(v.Offsets, firstItem+len(j.children[0].cells))
		}
	}
	for i, part := range j.parts {
		part.decode(data, v.Children[i])
	}
	if j.typ.Kind == schema.Map {
		for _, row := range vec.DropBadKeys(v, firstRow) {
			j.report(datasource.CutValue, data, row-firstRow)
		}
	}
}

// split gives the parts of a cell to the children, and reports whether it has the type's shape. The text ends with the cell.
func (j *jsonColumn) split(text []byte, i int) bool {
	cell, row, scanner := j.cells[i], j.rowOf(i), &j.d.Scanner
	switch kind, first := j.typ.Kind, text[cell.Start]; {
	case kind == schema.Struct && first == '{':
		if _, hasExtra := j.object.scan(scanner, text, cell.Start, i); hasExtra && j.object.reportsExtra {
			j.report(datasource.CutValue, text, i)
		}
	case kind == schema.Map && first == '{':
		scanner.EachItem(text, cell.Start, 0, func(key, value jsonscan.Span) {
			j.children[0].add(record.Span(key), row)
			j.children[1].add(record.Span(value), row)
		})
	case kind == schema.Array && first == '[':
		scanner.EachItem(text, cell.Start, 0, func(_, item jsonscan.Span) { j.children[0].add(record.Span(item), row) })
	case kind == schema.Array && j.d.openX:
		j.children[0].add(cell, row)
	case kind == schema.Struct && first == '[' && j.d.openX:
		members := j.children
		scanner.EachItem(text, cell.Start, 0, func(_, item jsonscan.Span) {
			if len(members) == 0 {
				j.report(datasource.CutValue, text, i)
				return
			}
			members[0].cells[i], members = record.Span(item), members[1:]
		})
	default:
		return j.d.isXML && j.fitElement(text, i)
	}
	return true
}
