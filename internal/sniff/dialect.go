package sniff

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/schema"
)

// escaping says what a backslash does.
type escaping uint8

const (
	noEscapes       escaping = iota
	escapesFields            // it protects a field delimiter or a quote
	escapesRecords           // it protects a record delimiter too
	escapesControls          // and \t is a tab, as in a database's dump
)

// dialect is how a file is split into records and fields.
type dialect struct {
	record  string // empty for line breaks
	field   string // empty for one column, or for fixed widths
	quote   string
	escapes escaping
	// widths are those of fields that are aligned with spaces. They count bytes, unless inCharacters is set.
	widths       []int
	inCharacters bool
	// words is the number of fields, if any run of spaces and tabs parts them.
	words int
	// regex, if set, finds that many fields in place of the spaces. Names are those of the columns, if the format fixes them.
	regex string
	names []string

	// The records that are not rows: those that start with comment, those in which the pattern skipped is found, those with no
	// bytes, and those with only delimiters and spaces.
	comment, skipped       string
	skipsBlank, skipsEmpty bool
	// The habits that are no problem.
	padsShort, keepsStrayQuotes bool
	// isClear is set if the start of the file leaves no other dialect.
	isClear bool
}

const (
	commentStart  = "#"
	byteOrderMark = record.BOM
)

func (d dialect) startsAsComment(record []string) bool {
	return d.comment != "" && strings.HasPrefix(record[0], d.comment)
}

func (d dialect) isOneColumn() bool { return d.field == "" && d.fixedCount() == 0 }

// fixedCount returns the number of fields in a dialect that has no delimiter but several columns, and otherwise 0.
func (d dialect) fixedCount() int { return max(len(d.widths), d.words) }

// isCSV reports whether the file is of the kind that spreadsheets and data frames write.
func (d dialect) isCSV() bool {
	return d.field == "," || d.field == ";" || d.field == "\t" || d.isOneColumn()
}

// splitProperties returns the properties that find records and fields.
func (d dialect) splitProperties() map[string]string {
	all := map[string]string{tabledef.FieldDelim: d.field, tabledef.LineDelim: d.record, tabledef.Quote: d.quote, tabledef.Comment: d.comment}
	if d.isOneColumn() && d.quote != "" {
		all[tabledef.FieldDelim] = ","
	}
	if d.escapes >= escapesFields {
		all[tabledef.EscapeDelim] = `\`
	}
	if d.escapes >= escapesRecords {
		all[tabledef.EscapeRecordDelim] = "true"
	}
	if d.escapes >= escapesControls {
		all[tabledef.EscapeControls] = "true"
	}
	var widths []string
	for _, width := range d.widths {
		widths = append(widths, strconv.Itoa(width))
	}
	all[tabledef.FieldWidths] = tabledef.JoinList(widths)
	if d.words > 0 {
		all[tabledef.Serde] = tabledef.Regex
		all[tabledef.InputRegex] = cmp.Or(d.regex, `\s*(\S+)`+strings.Repeat(`\s+(\S+)`, d.words-1)+`\s*`)
	}
	if d.inCharacters {
		all[tabledef.WidthUnit] = "characters"
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

func (d dialect) properties() map[string]string {
	all := d.splitProperties()
	for key, isOn := range map[string]bool{
		tabledef.SkipBlank: d.skipsBlank, tabledef.PadShortRecords: d.padsShort, tabledef.KeepStrayQuotes: d.keepsStrayQuotes && d.quote != "",
	} {
		if isOn {
			all[key] = "true"
		}
	}

	if d.skipped != "" {
		all[tabledef.RecordMatch] = `^(?!.*?(?:` + d.skipped + `))`
	}
	if d.skipsEmpty && d.skipped != "" {
		all[tabledef.RecordMatch] += `.*?`
	}
	if d.skipsEmpty {
		all[tabledef.RecordMatch] += d.filledPattern()
	}
	return all
}

// canSkipEmpty reports whether filledPattern can tell the delimiter from a value.
func (d dialect) canSkipEmpty() bool {
	return !d.isOneColumn() && d.regex == "" && isASCII([]byte(d.field)) && !strings.ContainsFunc(d.field, isWordChar)
}

// filledPattern is a regular expression that is found in each record that holds a value.
func (d dialect) filledPattern() string {
	class := ""
	for _, r := range d.field + d.quote {
		if strings.ContainsRune(`\^[]-&`, r) {
			class += `\`
		}
		if r != '\t' && r != ' ' {
			class += string(r)
		}
	}
	return `[^` + class + `\s]`
}

func (d dialect) String() string {
	if d.record == "" {
		return quote.String(d.field)
	}
	return quote.String(d.field) + " with " + quote.String(d.record) + " after each record"
}

// show returns a record for a message.
func (d dialect) show(record []string) excerpt {
	if d.fixedCount() > 0 {
		return excerptOf(strings.TrimSpace(strings.Join(record, " ")))
	}
	return excerptOf(strings.Join(record, d.field))
}

func stringColumns(n int) []schema.Column {
	columns := make([]schema.Column, n)
	for i := range columns {
		columns[i] = schema.Column{Name: "_" + strconv.Itoa(i), Type: schema.Type{Kind: schema.String}}
	}
	return columns
}

// format returns a reader of the sample's records and fields.
func (s *sample) format(d dialect) (*text.Format, error) {
	properties := d.splitProperties()
	properties[tabledef.Encoding] = s.charset.Name()
	return text.NewFormat(stringColumns(max(d.fixedCount(), 1)), properties)
}

// The layout is found from so many records at each end. Comments and blank records do not count.
const firstRecords, lastRecords = 700, 110

// split returns the fields of the first whole records in part of the sample. If final is set, data ends the file.
func (s *sample) split(d dialect, data []byte, final bool) ([][]string, error) {
	format, err := s.format(d)
	if err != nil {
		return nil, err
	}
	spans, _ := format.Records(data, final)
	return d.fieldsOf(format, data, spans[:countFirst(data, slices.All(spans), firstRecords)]), nil
}

// countFirst returns how many records it takes to have n that are neither blank nor comments.
func countFirst(data []byte, spans iter.Seq2[int, record.Span], n int) (taken int) {
	for _, span := range spans {
		if n == 0 {
			break
		}
		if taken++; span.Start < span.End && data[span.Start] != commentStart[0] {
			n--
		}
	}
	return taken
}

func (d dialect) fieldsOf(format *text.Format, data []byte, spans []record.Span) (records [][]string) {
	for _, span := range spans {
		fields := format.Fields(span.Of(data))
		// The regex leaves whole a line that has another number of words.
		if d.words > 0 && d.regex == "" && len(fields) == 1 && strings.TrimSpace(fields[0]) != "" {
			fields = strings.Fields(fields[0])
		}
		fields[0] = d.withoutBOM(fields[0])
		records = append(records, fields)
	}
	return records
}

// withoutBOM returns the first field of a record at which another file was joined on, as that file alone would give it.
func (d dialect) withoutBOM(cell string) string {
	if rest, found := strings.CutPrefix(cell, record.BOM); found {
		return strings.Trim(rest, d.quote)
	}
	return cell
}

// records returns the first records of the file, and then its last.
func (s *sample) records(d dialect) ([][]string, error) {
	format, err := s.format(d)
	if err != nil {
		return nil, err
	}
	last := func(data []byte, spans []record.Span) [][]string {
		return d.fieldsOf(format, data, spans[len(spans)-countFirst(data, slices.Backward(spans), lastRecords):])
	}

	spans, _ := format.Records(s.head, s.whole)
	n := countFirst(s.head, slices.All(spans), firstRecords)
	first := d.fieldsOf(format, s.head, spans[:n])
	if s.whole {
		return append(first, last(s.head, spans[n:])...), nil
	}

	// The tail starts in the middle of a record, and perhaps inside quotes. Keep the start that gives the most even records.
	var best [][]string
	tail, bestCount := s.tail, -1
	for range 8 {
		spans, _ := format.Records(tail, true)
		found := last(tail, spans[min(len(spans), 1):])
		if _, count := usualWidth(found); count > bestCount {
			best, bestCount = found, count
		}
		at := bytes.Index(tail, []byte(d.quote))
		if d.quote == "" || at < 0 || 10*bestCount > 9*lastRecords {
			break
		}
		tail = tail[at+1:]
	}
	return append(first, best...), nil
}

// endsIn reports whether the file's last record has its delimiter.
func (s *sample) endsIn(d dialect) bool {
	end := s.end()
	if d.record == "" {
		return bytes.HasSuffix(end, []byte("\n")) || bytes.HasSuffix(end, []byte("\r"))
	}
	delimiter, _ := s.charset.EncodeProperty(d.record) // it was decoded from the charset
	return bytes.HasSuffix(end, delimiter) || bytes.HasSuffix(bytes.TrimRight(end, "\r\n"), delimiter)
}
