package sniff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/schema"
)

// scanning is what a scan of a sample does. Each field may be nil.
type scanning struct {
	projection []int // all the columns by default
	onProblem  func(datasource.Problem) error
	visit      func(*schema.Batch)
}

// open returns a reader of the file's text up to the limit, or else of the whole records in its head.
func (s *sample) open(columns []schema.Column, properties map[string]string) (*text.Format, []datasource.File, error) {
	properties = tabledef.Merge(properties, map[string]string{tabledef.Encoding: s.fileCharset.Name()})
	delete(properties, tabledef.Compression)
	if s.hasCtrlZ {
		properties[tabledef.SkipCtrlZ] = "true"
	}
	if s.source.isSample {
		properties[tabledef.Encoding], properties[tabledef.SkipFooter] = s.charset.Name(), "0"
	} else if s.source.isCut() {
		properties[tabledef.SkipFooter] = "1" // the record that the limit cuts
	}
	format, err := text.NewFormat(columns, properties)
	if err != nil {
		return nil, nil, err
	}

	src := s.source
	if src.isSample {
		_, end := format.Records(s.head, false)
		src = &source{bytes: bytes.NewReader(s.head), length: int64(end), limit: int64(end)}
	}
	return format, []datasource.File{{Open: src.open}}, nil
}

// scanLines shows each record of that text whole, whatever quotes or escapes it has.
func (s *sample) scanLines(recordDelimiter string, visit func(line []byte)) error {
	properties := tabledef.Merge(dialect{record: recordDelimiter}.properties(), map[string]string{tabledef.TakesRest: "true"})
	_, err := s.scan(stringColumns(1), properties, scanning{visit: func(batch *schema.Batch) {
		for row := range batch.Len {
			visit(batch.Vectors[0].Bytes(row))
		}
	}})
	return err
}

// scan reads that text in order, with the real reader.
func (s *sample) scan(columns []schema.Column, properties map[string]string, how scanning) (*datasource.Tally, error) {
	format, files, err := s.open(columns, properties)
	if err != nil {
		return nil, err
	}
	if how.projection == nil {
		how.projection = format.AllColumns()
	}
	request := datasource.ScanRequest{Projection: how.projection, Ordered: true, OnProblem: how.onProblem}
	if !s.whole && !s.source.isSample {
		request.Threads = s.options.Threads
	}

	scanner := format.Scan(files, request)
	err = datasource.Drain(s.source.ctx, scanner, []func(*schema.Batch){how.visit})
	return scanner.Tally(), err
}

// survey is what a scan of the file as text has seen.
type survey struct {
	layout  *layout
	tally   *datasource.Tally
	columns []*profile

	rows, emptyRows int64
	// hashRows start with #, and comments are those among them that do not look like rows.
	hashRows, comments int64
	// quotedHashes counts the lines that start with # inside a value, by their text before any quote.
	quotedHashes  map[string]int
	repeatsHeader bool
	// merged are the records whose lines each read as a row, and marked those that start with a byte-order mark.
	merged, marked sightings
	// subtotals are the rows with the label of a total. They are looked for only if the trailer has one.
	subtotals   sightings
	endsInTotal bool

	short    shortRows
	rejected []int // the rows of the next batch that a check would leave out
}

// shortRows are the records with too few fields.
type shortRows struct {
	count int64
	// last is the number of the latest among the rows, from 1.
	last      int64
	lastWidth int
	// isOdd is set if one may be no row, or a part of one that a line break has split.
	isOdd bool
}

func (s *shortRows) add(l *layout, number int64, record []string) {
	matches, _ := l.compare(record)
	s.isOdd = s.isOdd || !l.isShortRow(record) || (s.count > 0 && number == s.last+1 && matches == 0 && s.mayJoin(l, record))
	s.count, s.last, s.lastWidth = s.count+1, number, len(record)
}

// mayJoin reports whether a record could be the rest of the one before it.
func (s *shortRows) mayJoin(l *layout, record []string) bool {
	return s.lastWidth+len(record)-1 <= l.width
}

// areHabit reports whether they are rows whose writer leaves out empty fields at the end. The last may instead be cut.
func (s *shortRows) areHabit(rows int64, isTerminated bool) bool {
	return s.count > 0 && !s.isOdd && (s.last < rows || (isTerminated && s.count > 1))
}

// survey reads every column as a STRING.
func (s *sample) survey(l *layout) (*survey, error) {
	v := &survey{layout: l, quotedHashes: map[string]int{}, endsInTotal: slices.ContainsFunc(l.records[l.end:], isSubtotal)}
	for range l.width {
		v.columns = append(v.columns, &profile{shapes: map[uint64]bool{}})
	}
	// An unquoted empty field is then NULL, and "" is not. With an escape, only the default marker can tell \N from N.
	properties := l.properties()
	if l.escapes == noEscapes && l.words == 0 {
		properties[tabledef.NullFormat] = ""
	}
	splitter, err := s.format(l.dialect)
	if err != nil {
		return nil, err
	}
	onProblem := func(p datasource.Problem) error {
		if p.Kind == datasource.TooFewFields && l.field != "" {
			v.short.add(l, v.rows+int64(p.Row)+1, splitter.Fields(p.Raw))
		}
		if s.options.ForCheck && p.Column == "" && p.Row != datasource.NoRow {
			v.rejected = append(v.rejected, p.Row)
		}
		return nil
	}
	if v.tally, err = s.scan(stringColumns(l.width), properties, scanning{onProblem: onProblem, visit: v.add}); err != nil {
		return nil, err
	}

	if s.source.isCut() {
		for _, row := range l.records[max(l.start, l.end-lastRecords):l.end] {
			for i := 0; i < l.width && len(row) == l.width && countFilled(row) > 0; i++ {
				v.columns[i].addExample([]byte(unwrapped(trim(row[i]))))
			}
		}
	}
	return v, nil
}

func (v *survey) add(batch *schema.Batch) {
	v.rows += int64(batch.Len)
	for i, column := range v.columns {
		column.add(batch.Vectors[i], v.rejected)
	}
	v.rejected = v.rejected[:0]

	header, cells := v.layout.header, func(row int) (record []string) {
		for _, vector := range batch.Vectors {
			record = append(record, string(vector.Bytes(row)))
		}
		return record
	}
	broken := slices.DeleteFunc(slices.Clone(batch.Vectors), func(vector *schema.Vector) bool { return !hasLineBreak(vector.Data) })
	for row := range batch.Len {
		if v.layout.quote != "" && slices.ContainsFunc(broken, func(vector *schema.Vector) bool { return hasLineBreak(vector.Bytes(row)) }) {
			v.addMultiline(cells(row))
		}
		if v.endsInTotal && isSubtotal(cells(row)) {
			v.subtotals.add(v.layout.dialect, cells(row))
		}
		switch first := batch.Vectors[0].Bytes(row); {
		case bytes.HasPrefix(first, []byte(record.BOM)):
			fields := cells(row)
			v.marked.add(v.layout.dialect, fields)
			fields[0] = v.layout.withoutBOM(fields[0])
			v.repeatsHeader = v.repeatsHeader || slices.Equal(fields, header)
		case len(first) > 0 && first[0] == commentStart[0] && !startsWithError(string(first)):
			v.hashRows++
			if v.layout.isComment(cells(row)) {
				v.comments++
			}
		case !slices.ContainsFunc(batch.Vectors, func(vector *schema.Vector) bool { return v.hasValue(vector, row) }):
			v.emptyRows++
		case len(header) > 1 && string(first) == header[0] && string(batch.Vectors[1].Bytes(row)) == header[1]:
			v.repeatsHeader = v.repeatsHeader || slices.Equal(cells(row), header)
		}
	}
}

func hasLineBreak(text []byte) bool {
	return bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
}

// addMultiline looks at a record that has a line break inside quotes.
func (v *survey) addMultiline(fields []string) {
	l := v.layout
	for _, cell := range fields {
		for _, line := range strings.Split(cell, "\n")[1:] {
			if l.startsAsComment([]string{line}) {
				v.quotedHashes[l.beforeQuote(line)]++
			}
		}
	}
	if rows := l.mergedRows(fields); rows != nil {
		v.merged.add(l.dialect, rows[0])
	}
}

// mergedRows returns the lines of a record, if there are several and each reads as a row.
func (t *table) mergedRows(fields []string) [][]string {
	lines, isProse := [][]string{nil}, false
	for _, cell := range fields {
		if t.record != "" || t.width == 1 || !strings.ContainsAny(cell, "\r\n") {
			lines[len(lines)-1] = append(lines[len(lines)-1], cell)
			continue
		}
		isProse = isProse || strings.Contains(cell, t.field+" ")
		for i, part := range strings.Split(strings.ReplaceAll(cell, "\r", "\n"), "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], strings.Split(part, t.field)...)
		}
	}
	lines = slices.DeleteFunc(lines, isBlank)

	// An address can have a comma on each line, so the types must agree too.
	isNoRow := func(line []string) bool {
		if len(line) != t.width {
			return true
		}
		matches, mismatches := t.compare(line)
		return mismatches > matches || (isProse && matches == 0)
	}
	if len(lines) < 2 || slices.ContainsFunc(lines, isNoRow) {
		return nil
	}
	return lines
}

func (v *survey) hasValue(vector *schema.Vector, row int) bool {
	return len(trimBytes(vector.Bytes(row))) > 0 || (vector.Nulls[row] && v.layout.escapes != noEscapes)
}

// problems counts the records that the dialect does not split rightly.
func (v *survey) problems() int64 {
	counts := v.tally.Counts
	return counts[datasource.TooFewFields] + counts[datasource.TooManyFields] + counts[datasource.BlankRecord] + counts[datasource.BadQuotes]
}

// sum adds up one count over the columns.
func (v *survey) sum(count func(*profile) int64) (n int64) {
	for _, column := range v.columns {
		n += count(column)
	}
	return n
}
