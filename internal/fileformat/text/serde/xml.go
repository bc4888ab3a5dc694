package serde

import (
	"bytes"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/xmlscan"
	"github.com/skep/skep/schema"
)

// newXML returns the JSON serde, for records that are elements. XML does not say which children may repeat, or have
// attributes, so a value is fitted to its column's type.
func newXML(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set) Serde {
	syntax := &valueSyntax{charset: cs, fileCharset: cs, escape: record.NoEscape}
	return &jsonSerde{
		columns: columns, charset: cs, syntaxes: syntax.forColumns(columns, properties), isXML: true, stringifies: true,
		foldsCase: properties.Bool(tabledef.CaseInsensitiveKeys, true), keyOf: properties.WithPrefix(tabledef.MappingPrefix),
	}
}

func (d *jsonDecoder) fromXML(data []byte, records []record.Span) ([]byte, []record.Span) {
	d.text, d.spans = d.text[:0], d.spans[:0]
	for row, r := range records {
		start := len(d.text)
		var err error
		if d.text, err = d.xml.Append(d.text, r.Of(data)); err != nil {
			d.findings = append(d.findings, Finding{Row: row, Column: WholeRecord, Kind: datasource.BadXML, Detail: err.Error()})
			d.text = append(d.text, "{}"...)
		}
		d.spans = append(d.spans, record.Span{Start: start, End: len(d.text)})
	}
	return d.text, d.spans
}

// dropAttributes leaves only the text of each element that has no children.
func (j *jsonColumn) dropAttributes(data []byte) {
	const start = `{"` + xmlscan.TextKey + `":`
	for i, cell := range j.cells {
		if cell.Start >= 0 && data[cell.Start] == '{' && bytes.HasPrefix(cell.Of(data), []byte(start)) {
			j.cells[i] = record.Span{Start: cell.Start + len(start), End: j.d.SkipValue(data, cell.Start+len(start), 0)}
		}
	}
}

// fitElement is split, for an element that is not an array or an object as its type is.
func (j *jsonColumn) fitElement(text []byte, i int) bool {
	cell, row := j.cells[i], j.rowOf(i)
	switch j.typ.Kind {
	case schema.Array:
		if cell = j.unwrapped(text, cell); text[cell.Start] == '[' {
			j.d.EachItem(text, cell.Start, 0, func(_, item jsonscan.Span) { j.children[0].add(record.Span(item), row) })
		} else {
			j.children[0].add(cell, row)
		}
		return true
	case schema.Struct:
		own := slices.IndexFunc(j.typ.Children, func(member schema.Column) bool { return member.Name == xmlscan.TextKey })
		if own >= 0 && text[cell.Start] != '[' {
			j.children[own].cells[i] = cell
			return true
		}
	}
	return false
}

// unwrapped returns the items of an element that only wraps them, as in <tags><tag>, unless the type has a place for that.
func (j *jsonColumn) unwrapped(text []byte, cell record.Span) record.Span {
	item := j.parts[0]
	if text[cell.Start] != '{' || item.typ.Kind == schema.Map || j.valueJudge != nil {
		return cell
	}

	keys, name, inner := 0, "", cell
	j.d.EachItem(text, cell.Start, 0, func(key, value jsonscan.Span) {
		keys, name, inner = keys+1, jsonscan.KeyText(text, key), record.Span(value)
	})
	if keys != 1 || (item.object != nil && item.object.positionsOf(name) != nil) {
		return cell
	}
	return inner
}
