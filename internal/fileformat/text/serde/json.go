package serde

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/internal/value/xmlscan"
	"github.com/skep/skep/schema"
)

// jsonSerde reads one JSON object from each record. Three Java classes do that, each with its own rules.
type jsonSerde struct {
	columns  []schema.Column
	charset  *charset.Charset
	syntaxes []*valueSyntax

	openX, hive4 bool // if neither is set, the rules are HCatalog's
	isXML        bool
	// keyOf has the key of each column or member that is mapped to another.
	keyOf                     map[string]string
	foldsCase, dotsInKeys     bool
	stopsAtBroken, writesNull bool
	reportsExtra, stringifies bool
	nullsEmptyLines           bool
}

func newJSON(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set) Serde {
	name := properties.Get(tabledef.Serde, "")
	s := &jsonSerde{columns: columns, charset: cs, openX: name == tabledef.OpenXJSON, hive4: name == tabledef.JSON, foldsCase: true, writesNull: true, stringifies: true}
	syntax := &valueSyntax{charset: charset.UTF8, fileCharset: cs, escape: record.NoEscape}
	if s.openX {
		s.foldsCase, s.dotsInKeys = properties.Bool(tabledef.CaseInsensitiveKeys, true), properties.Bool(tabledef.DotsInKeys, false)
		s.stopsAtBroken, s.writesNull = !properties.Bool(tabledef.IgnoreMalformed, false), properties.Bool(tabledef.ExplicitNull, false)
		s.keyOf = properties.WithPrefix(tabledef.MappingPrefix)
	} else {
		s.reportsExtra, s.stringifies = !properties.Bool(tabledef.IgnoreExtraKeys, true), properties.Bool(tabledef.StringifyComplex, true)
		s.nullsEmptyLines = properties.Bool(tabledef.NullEmptyLines, false)
		binary := properties.Get(tabledef.JSONBinaryFormat, "base64")
		if syntax.rawBinary = strings.EqualFold(binary, "rawstring"); !syntax.rawBinary && !strings.EqualFold(binary, "base64") {
			properties.Check(tabledef.JSONBinaryFormat, fmt.Errorf("%s is neither base64 nor rawstring", quote.Excerpt(binary)))
		}
	}
	s.syntaxes = syntax.forColumns(columns, properties)
	return s
}

func (*jsonSerde) Syntax() Syntax { return Syntax{Escape: record.NoEscape, HasKeys: true} }

// Fields returns nil, since the values of an object have no order.
func (*jsonSerde) Fields([]byte) []string { return nil }

// key returns the key under which a column or a member is written.
func (s *jsonSerde) key(name string) string { return cmp.Or(s.keyOf[name], name) }

// matcher returns a function that gives the positions of the members that a key stands for.
func (s *jsonSerde) matcher(members []schema.Column) func(key string) []int {
	fold := func(key string) string {
		if s.foldsCase {
			return strings.ToLower(key)
		}
		return key
	}
	positions := map[string][]int{}
	for i, member := range members {
		key := fold(s.key(member.Name))
		positions[key] = append(positions[key], i)
	}
	return func(key string) []int {
		key = fold(key)
		if found := positions[key]; found != nil {
			return found
		} else if found = positions[xmlscan.PlainName(key)]; found != nil && s.isXML {
			return found
		} else if s.dotsInKeys {
			return positions[strings.ReplaceAll(key, ".", "_")]
		}
		// Hive once wrote its internal names, which count the columns.
		digits, isInternal := strings.CutPrefix(key, "_col")
		if i, err := strconv.ParseUint(digits, 10, 31); isInternal && !s.openX && err == nil && int(i) < len(members) {
			return []int{int(i)}
		}
		return nil
	}
}

func (s *jsonSerde) NewDecoder(projection []int) Decoder {
	d := &jsonDecoder{jsonSerde: s, columnSet: newColumnSet(s.syntaxes, s.columns, projection), byPosition: make([]*jsonColumn, len(s.columns))}
	targets := make([]*columnDecoder, len(s.columns))
	for _, c := range d.decoders {
		targets[c.position], d.byPosition[c.position] = c, d.newColumn(c)
	}
	d.root = newJSONObject(s.matcher(s.columns), targets, s.reportsExtra)
	return d
}

type jsonDecoder struct {
	*jsonSerde
	*columnSet
	jsonscan.Scanner
	root       *jsonObject
	byPosition []*jsonColumn
	text       []byte // the records as UTF-8, if they are in another charset, or as JSON
	xml        xmlscan.Converter
	spans      []record.Span
}

func (d *jsonDecoder) SetJudge(judge Judge) {
	d.root.setJudge(judge)
	for _, c := range d.decoders {
		d.byPosition[c.position].setJudge(judge.Part(c.position))
	}
}

func (d *jsonDecoder) Decode(data []byte, records []record.Span, vectors []*schema.Vector) ([]Finding, error) {
	d.reset()
	d.Scanner = jsonscan.Scanner{}
	if d.isXML {
		data, records = d.fromXML(data, records)
	} else if !d.charset.RecordsAreUTF8() {
		data, records = d.transcode(data, records)
	}
	for _, c := range d.decoders {
		for i := range vec.Extend(&c.cells, len(records)) {
			c.cells[i] = missing
		}
	}
	for row, r := range records {
		text := data[:r.End]
		end, hasExtra := d.root.scan(&d.Scanner, text, jsonscan.SkipSpace(text, r.Start), row)
		if end != r.End || (hasExtra && d.root.reportsExtra) {
			d.inspect(text, r.Start, end, row, hasExtra)
		}
	}
	return d.decodeColumns(len(records), vectors, func(c *columnDecoder, v *schema.Vector) {
		c.keepSelected()
		d.byPosition[c.position].decode(data, v)
	}), nil
}

// transcode converts whole records, since the second byte of a character may look like a backslash or a bracket.
func (d *jsonDecoder) transcode(data []byte, records []record.Span) ([]byte, []record.Span) {
	d.text, d.spans = d.text[:0], d.spans[:0]
	for row, r := range records {
		start, valid := len(d.text), false
		if d.text, valid = d.charset.AppendDecoded(d.text, r.Of(data)); !valid {
			d.findings = append(d.findings, Finding{Row: row, Column: WholeRecord, Kind: datasource.BadBytes, Text: r.Of(data), Charset: d.charset})
		}
		d.spans = append(d.spans, record.Span{Start: start, End: len(d.text)})
	}
	return d.text, d.spans
}

// inspect reports a record that is not exactly one object of the table's. End is where its object ends, or is negative.
func (d *jsonDecoder) inspect(text []byte, start, end, row int, hasExtra bool) {
	f := Finding{Row: row, Column: WholeRecord, Kind: datasource.BadJSON}
	switch first := jsonscan.SkipSpace(text, start); {
	case first == len(text) && d.nullsEmptyLines:
		return
	case first == len(text):
		f.Kind = datasource.BlankRecord
	case end < 0:
		f.Detail, f.Stops = "is not a whole JSON object", d.stopsAtBroken && text[first] == '{'
		for _, c := range d.decoders {
			c.cells[row] = missing
		}
	case jsonscan.SkipSpace(text, end) < len(text):
		f.Detail = "has more after its JSON object"
	case hasExtra && d.root.reportsExtra:
		f.Kind, f.Detail = datasource.TooManyFields, "has a key that is none of the columns"
	default:
		return
	}
	d.findings = append(d.findings, f)
}
