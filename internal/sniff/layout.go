package sniff

import (
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
)

// table is what most of the sampled records have in common.
type table struct {
	dialect
	width int
	kinds []kind // the kind of at least half the values in each column
	// oddRows has, for each typed column, some records of the table's width that have something else there.
	oddRows [][][]string
}

func newTable(d dialect, records [][]string) *table {
	const maxCells, maxOddRows = 8000, 50

	t := &table{dialect: d, width: max(d.fixedCount(), 1)}
	if d.field != "" {
		filled := slices.DeleteFunc(slices.Clone(records), func(record []string) bool { return countFilled(record) == 0 })
		t.width = bestFit(filled, isUsualDelimiter(d.field)).width
	}

	// A title, padded or not, has one field.
	var rows [][]string
	for i := 0; i < len(records); i += 1 + len(records)/max(maxCells/t.width, 20) {
		record := records[i]
		isWideEnough := len(record) == t.width || (len(record) < t.width && (2*len(record) > t.width || len(record) > 2) && !isLabel(record[0]))
		if isWideEnough && countFilled(record) >= min(t.width, 2) {
			rows = append(rows, record)
		}
	}

	t.kinds, t.oddRows = make([]kind, t.width), make([][][]string, t.width)
	found := make([]kind, len(rows))
	for column := range t.width {
		for i, row := range rows {
			if found[i] = emptyKind; column < len(row) {
				found[i] = kindOf(row[column])
			}
		}
		t.kinds[column] = usualKind(found)
		for i, k := range found {
			if t.kinds[column].isTyped() && k != emptyKind && k != t.kinds[column] && len(rows[i]) == t.width && len(t.oddRows[column]) < maxOddRows {
				t.oddRows[column] = append(t.oddRows[column], rows[i])
			}
		}
	}
	return t
}

// usualKind returns the type of at least half the values, or else freeText.
func usualKind(found []kind) kind {
	var counts [kinds]int
	for _, k := range found {
		counts[k]++
	}
	for k := kinds - 1; k.isTyped(); k-- {
		if counts[k] > 0 && 2*counts[k] >= len(found)-counts[emptyKind] {
			return k
		}
	}
	return freeText
}

// compare counts the fields in typed columns that have their column's kind, and those that have another and are not empty.
func (t *table) compare(record []string) (matches, mismatches int) {
	for i, cell := range record[:min(len(record), t.width)] {
		if !t.kinds[i].isTyped() {
			continue
		}
		if actual := kindOf(cell); actual == t.kinds[i] {
			matches++
		} else if actual != emptyKind {
			mismatches++
		}
	}
	return matches, mismatches
}

// isRow reports whether the types of a record's fields show that it is a row.
func (t *table) isRow(record []string) bool {
	matches, mismatches := t.compare(record)
	return len(record) == t.width && matches > mismatches
}

// isShortRow reports whether a record could be a row that leaves out its last fields.
func (t *table) isShortRow(record []string) bool {
	if len(record) >= t.width || isLabel(record[0]) {
		return false
	}
	matches, mismatches := t.compare(record)
	return mismatches == 0 && (len(record) > 1 || matches > 0)
}

// namesTypedColumns reports whether a record of the table's width has text in a typed column, and a value in none.
func (t *table) namesTypedColumns(record []string) (found bool) {
	for i, cell := range record {
		if t.kinds[i].isTyped() {
			actual := kindOf(cell)
			if actual == t.kinds[i] {
				return false
			}
			found = found || actual != emptyKind
		}
	}
	return found
}

// layout is the sampled records, divided into titles, header, rows and trailer.
type layout struct {
	*table
	records  [][]string   // without comments and blank records
	lines    []int        // the number of each of the first ones in the file, from 1
	afterGap map[int]bool // the records that follow a blank or empty one
	// firstFull is the first record with the table's width, and shortRows counts the rows below it that lack fields.
	firstFull, shortRows int
	isTerminated         bool // the last record has its delimiter

	// commented are the names that a comment gives the columns, and usualHeader those of an earlier file. Each may be nil.
	commented, usualHeader []string
	values                 []*columnValues // of the columns, as far as they have been needed
	whole                  wholeFile

	// header is nil if there is none. It has a field for each column.
	header     []string
	start, end int // of the rows
}

func (l *layout) rows() [][]string { return l.records[l.start:l.end] }

// properties adds the skipped records to those of the dialect.
func (l *layout) properties() map[string]string {
	all := l.dialect.properties()
	setCount(all, tabledef.SkipHeader, l.start)
	setCount(all, tabledef.SkipFooter, len(l.records)-l.end)
	return all
}

// nextFilled returns the index of the first record from some index on that holds a value, or the count of records.
func (l *layout) nextFilled(at int) int {
	for at < len(l.records) && countFilled(l.records[at]) == 0 {
		at++
	}
	return at
}

// linesAbove returns how many lines a user would skip to start at a record.
func (l *layout) linesAbove(at int) int {
	if at == 0 {
		return 0
	}
	return l.lines[at-1]
}

// asNames returns a record with a field for each column, or nil if it cannot be a header. The header alone, or the rows alone,
// may end in a delimiter, and R leaves out the name of the first column.
func (l *layout) asNames(at int) []string {
	record, below := l.records[at], l.records[at+1:min(at+20, len(l.records))]
	endsEmpty := func(record []string) bool { return trim(record[len(record)-1]) == "" }
	switch {
	case len(record) == l.width, len(record) == l.width+1 && endsEmpty(record):
		return record[:l.width]
	case len(record) != l.width-1 || len(record) < 2 || len(below) == 0 || len(below[0]) != l.width:
		return nil
	case !slices.ContainsFunc(below, func(row []string) bool { return len(row) == l.width && !endsEmpty(row) }):
		return slices.Concat(record, []string{""})
	case couldBeNames(record):
		return slices.Concat([]string{""}, record)
	}
	return nil
}

// findLayout returns the layout of the sample. It adds to its dialect the kinds of record that must be skipped.
func (f *findings) findLayout(s *sample, d dialect) (*layout, error) {
	records, err := s.records(d)
	if err == nil && d.comment == "" && f.options.Comment == "" && s.hasComments(d, records) {
		d.comment = commentStart
		records, err = s.records(d)
	}
	if err != nil {
		return nil, err
	}

	l := newLayout(d, records)
	l.isTerminated, l.whole.sample = s.endsIn(d), s
	if like := f.options.like; like != nil {
		l.usualHeader = like.header
	}
	if d.comment != "" {
		l.commented = s.namesInComments(d, l.width)
	}

	if l.header = d.names; d.names == nil {
		f.labelTop(l)
		if s.knowsEnd() {
			f.labelBottom(l)
		}
		f.doubtLaterHeader(l)
	}
	return l, nil
}

func newLayout(d dialect, records [][]string) *layout {
	l := &layout{afterGap: map[int]bool{}}
	for i, record := range records {
		switch {
		case isBlank(record) && !d.isOneColumn(): // in one column it is a NULL
			d.skipsBlank = true
		case !d.startsAsComment(record):
			l.records, l.lines = append(l.records, record), append(l.lines, i+1)
		}
		if countFilled(record) == 0 {
			l.afterGap[len(l.records)] = true
		}
	}

	l.table, l.end = newTable(d, l.records), len(l.records)
	if len(l.records) == 3 && labels().tag.MatchString(l.records[0][0]) && labels().tag.MatchString(l.records[2][0]) {
		l.table = newTable(d, l.records[1:2]) // the one row is outnumbered
	}
	l.values = make([]*columnValues, l.width)
	l.firstFull = max(indexOfWidth(l.records, l.width), 0)
	for _, record := range l.records[l.firstFull:] {
		if l.isShortRow(record) {
			l.shortRows++
		}
	}
	return l
}
