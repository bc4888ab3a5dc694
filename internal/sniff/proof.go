package sniff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/schema"
)

// proof accepts the records and the values with which a survey would come to the same guess. It may refuse more: that
// only costs the survey. It implements [text.Proof].
type proof struct {
	// Judge has a part for each column.
	serde.Judge
	// records is nil for JSON, in which no record is special.
	records *recordTest
	// quoting is the proof for the same dialect with quotes, if they are the usual ones and it has none.
	quoting *proof
	// isPortable is set if the guess repairs nothing, and so can be tried on other files.
	isPortable bool
	// format reads a source under the guess and the proof.
	format *text.Format
}

func (g *Guess) suitsOtherFiles() bool { return g.proof != nil && g.proof.isPortable }

func (p *proof) prepare(g *Guess) (err error) {
	for key, value := range g.Properties {
		p.isPortable = p.isPortable && isPortable(key, value)
	}

	properties := maps.Clone(g.Properties)
	delete(properties, tabledef.Compression) // a source has been decompressed
	if p.format, err = text.NewFormat(g.Columns, properties); err == nil {
		p.format.Proof = p
	}
	return err
}

// isPortable reports whether a property leaves the values of another file as that file alone would give them.
func isPortable(key, value string) bool {
	switch property, _, _ := tabledef.CutColumn(key); property {
	case tabledef.NullFormat:
		return value == ""
	case tabledef.SkipHeader:
		return value == "1"
	case tabledef.DateFormats, tabledef.TimestampFormats:
		return !slices.ContainsFunc(tabledef.SplitList(value), func(pattern string) bool {
			return !strings.HasPrefix(pattern, "yyyy") && !strings.Contains(pattern, "MMM")
		})
	}
	return slices.Contains([]string{
		tabledef.Serde, tabledef.Encoding, tabledef.FieldDelim, tabledef.LineDelim, tabledef.Quote, tabledef.SkipBlank, tabledef.TrailingDelim,
		tabledef.RecordPath, tabledef.Sheet,
	}, key)
}

// holdsFor reads a whole source. Any other error than a surprise is left for the survey to meet again.
func (p *proof) holdsFor(src *source, threads int) bool {
	if src.isSmall() {
		threads = 1
	}
	scanner := p.format.Scan([]datasource.File{{Open: src.open}}, datasource.ScanRequest{Projection: p.format.AllColumns()})
	return datasource.Drain(src.ctx, scanner, make([]func(*schema.Batch), max(threads, 1))) == nil
}

// AcceptsSkipped implements [text.Proof].
func (p *proof) AcceptsSkipped(fields []string) bool {
	return slices.ContainsFunc(p.records.skipped, func(known []string) bool { return slices.Equal(known, fields) })
}

// AcceptsBlock implements [text.Proof].
func (p *proof) AcceptsBlock(b *record.Block) bool { return p.records == nil || p.records.accepts(b) }

// lenient returns the proof and the properties for a scan whose DDL no one will see. Those take in their stride what a
// survey would only add a property for: a blank record, and the first quotes of a CSV.
func (g *Guess) lenient() (*proof, map[string]string) {
	properties := maps.Clone(g.Properties)
	if !g.dialect.isOneColumn() || g.shape != nil {
		properties[tabledef.SkipBlank] = "true"
	}
	if g.proof.quoting != nil {
		properties[tabledef.Quote] = `"`
	}
	return cmp.Or(g.proof.quoting, g.proof), properties
}

// canBeProved reports whether all that could change a reading would show in one record, or in one value.
func (r *reading) canBeProved(s *sample) bool {
	switch {
	case r.widths != nil, r.escapes != noEscapes, r.comment != "", r.skipped != "", r.hasUnreadQuotes():
		return false
	case r.survey.endsInTotal, r.whole.isWanted && r.end == len(r.records), r.padsShort && !s.options.PadRows:
		return false
	case !s.knowsEnd() && (!r.isClear || (s.options.TrailerLines != nil && *s.options.TrailerLines > 0)):
		return false
	}
	return true
}

// newProof returns nil if there can be none.
func newProof(s *sample, r *reading, quote string, columns []*column, properties map[string]string) (_ *proof, err error) {
	judges, ok := newColumnJudges(r, quote, columns, properties)
	if !ok {
		return nil, nil
	}

	// Only the types that the columns have kept can tell a row.
	t := *r.table
	t.quote, t.kinds = quote, slices.Repeat([]kind{freeText}, t.width)
	for i, c := range columns {
		if c.isTyped() && !c.isGiven {
			t.kinds[i] = c.kind
		}
	}

	p := &proof{Judge: judges, isPortable: r.field != "" && (r.header != nil || slices.ContainsFunc(t.kinds, kind.isTyped))}
	if p.records, err = newRecordTest(s, r, t); err == nil && quote == "" && s.options.Quote == "" && (r.field == "," || r.field == ";") {
		p.quoting, err = newProof(s, r, `"`, columns, properties)
	}
	return p, err
}

// recordTest looks for the records that would change the dialect or the layout.
type recordTest struct {
	layout   layout // its records are some of the first rows
	splitter *text.Format
	skipped  [][]string

	// isBlank marks the bytes of delimiters, quotes and padding, and isEdge those after which a field starts.
	isBlank, isEdge [256]bool
	firstName       []byte // of the header

	refusesEmpty, refusesBackslash, testsEnd bool
}

func newRecordTest(s *sample, r *reading, t table) (_ *recordTest, err error) {
	const maxRows = 100

	test := &recordTest{
		layout:           layout{table: &t, records: r.rows()[:min(len(r.rows()), maxRows)], header: r.header, isTerminated: true},
		skipped:          slices.Concat(r.records[:r.start], r.records[r.end:]),
		refusesEmpty:     r.survey.emptyRows == 0 && !r.skipsEmpty && r.canSkipEmpty(),
		refusesBackslash: r.field == "\t" && s.options.Escapes == "" && r.survey.sum(func(p *profile) int64 { return p.others }) == 0,
		testsEnd:         r.end == len(r.records) && s.options.TrailerLines == nil,
	}
	if len(r.header) > 1 {
		test.firstName, _ = s.charset.AppendEncoded(nil, []byte(trim(r.header[0]))) // it was decoded from the charset
	}

	field, _ := s.charset.EncodeProperty(t.field)
	terminator, _ := s.charset.EncodeProperty(t.record)
	test.isBlank = byteSet(string(field) + t.quote + " \t")
	for _, delimiter := range [][]byte{field, terminator, []byte("\n"), []byte("\r")} {
		if len(delimiter) > 0 && s.options.Quote == "" {
			test.isEdge[delimiter[len(delimiter)-1]] = true
		}
	}
	test.splitter, err = s.format(t.dialect)
	return test, err
}

func (t *recordTest) accepts(b *record.Block) bool {
	for _, span := range b.Records {
		if !t.acceptsStart(span.Of(b.Data)) {
			return false
		}
	}
	return (!b.StartsBody || t.acceptsFirst(b)) && (!b.MayEndBody || !t.testsEnd || t.acceptsLast(b)) &&
		t.acceptsQuotes(b) && (!t.refusesBackslash || hasOnlyNullEscapes(b.Data))
}

// acceptsStart refuses an empty row, a comment, and the start of another file.
func (t *recordTest) acceptsStart(text []byte) bool {
	rest := text
	for len(rest) > 0 && t.isBlank[rest[0]] {
		rest = rest[1:]
	}

	switch {
	case len(rest) == 0:
		return len(text) == 0 || !t.refusesEmpty
	case rest[0] == commentStart[0]:
		return !t.layout.isComment(t.splitter.Fields(text))
	case rest[0] == byteOrderMark[0] && bytes.HasPrefix(rest, []byte(byteOrderMark)):
		return false
	case len(t.firstName) > 0 && rest[0] == t.firstName[0], len(t.firstName) == 0 && len(rest) < len(text) && t.layout.header != nil:
		after, found := bytes.CutPrefix(rest, t.firstName)
		return !found || len(after) == 0 || (len(t.firstName) > 0 && !t.isBlank[after[0]]) || !t.isHeader(text)
	}
	return true
}

func (t *recordTest) isHeader(text []byte) bool {
	header := t.layout.header
	return len(header) > 1 && (len(t.firstName) > 0 || bytes.Contains(text, []byte(header[1]))) && slices.Equal(t.splitter.Fields(text), header)
}

// acceptsFirst refuses a title, a header or units where the sample has its first row.
func (t *recordTest) acceptsFirst(b *record.Block) bool {
	_, mismatches := t.layout.compare(t.splitter.Fields(b.Records[0].Of(b.Data)))
	return mismatches == 0
}

// acceptsLast refuses a last record that could be a trailer.
func (t *recordTest) acceptsLast(b *record.Block) bool {
	for _, span := range slices.Backward(b.Records) {
		if last := t.splitter.Fields(span.Of(b.Data)); countFilled(last) > 0 {
			l := t.layout
			l.records = append(slices.Clip(l.records), last)
			s := l.lookAt(len(l.records)-1, true).score()
			return s.row-s.trailer >= clearMargin && !l.whole.isWanted || (l.padsShort && l.isShortRow(last))
		}
	}
	return true
}

// acceptsQuotes refuses a quote at the start of a field if the dialect has none, and otherwise quotes that join rows.
func (t *recordTest) acceptsQuotes(b *record.Block) bool {
	if t.layout.quote == "" {
		return t.layout.fixedCount() > 0 || !t.opensQuote(b.Data)
	}
	if t.layout.record != "" || !b.SpansLines {
		return true
	}
	return !slices.ContainsFunc(b.Records, func(span record.Span) bool {
		text := span.Of(b.Data)
		return hasLineBreak(text) && t.layout.mergedRows(t.splitter.Fields(text)) != nil
	})
}

func (t *recordTest) opensQuote(data []byte) bool {
	for from := 0; ; {
		at := bytes.IndexByte(data[from:], '"')
		if at < 0 {
			return false
		}
		before := bytes.TrimRight(data[:from+at], " ")
		if len(before) == 0 || t.isEdge[before[len(before)-1]] {
			return true
		}
		from += at + 1
	}
}

func hasOnlyNullEscapes(data []byte) bool {
	return bytes.IndexByte(data, '\\') < 0 || bytes.Count(data, []byte(`\`)) == bytes.Count(data, []byte(hiveNull))
}
