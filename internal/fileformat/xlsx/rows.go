package xlsx

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/skep/skep/internal/fileformat/render"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/xmlscan"
)

// The limits of a sheet.
const (
	maxRows, maxColumns = 1 << 20, 1 << 14
	maxRowBytes         = 64 << 20
)

// row is the cells that have values, each as a field of CSV.
type row struct {
	number int // from 1
	cells  []cell
	text   []byte
}

type cell struct{ column, start, end int } // the column is from 0

// rowReader reads the rows of a sheet.
type rowReader struct {
	*part
	strings sharedStrings
	styles  []style
	is1904  bool

	number, column int // of the last row, and of the next cell
	value          []byte
}

// read fills a row with the next that has a value. It returns false at the end, and after a failure.
func (r *rowReader) read(into *row) bool {
	into.cells, into.text = into.cells[:0], into.text[:0]
	for {
		kind := r.next()
		if kind == xmlscan.Unfinished {
			return false
		}

		switch name := xmlscan.Local(r.Name); {
		case kind == xmlscan.Start && string(name) == "c":
			r.readCell(into)
		case kind == xmlscan.Start && string(name) == "row":
			r.startRow()
		case kind == xmlscan.End && string(name) == "row" && len(into.cells) > 0:
			into.number = r.number
			return true
		}
	}
}

func (r *rowReader) startRow() {
	number := r.number + 1
	for name, value := r.NextAttribute(); name != nil; name, value = r.NextAttribute() {
		if string(name) == "r" {
			number = parseCount(value)
			break
		}
	}
	if number <= r.number || number > maxRows {
		r.fail(fmt.Errorf("the row after %d is out of order, or past the last", r.number))
	}
	r.number, r.column = number, 0
}

// parseCount returns -1 for anything but a small whole number.
func parseCount(digits []byte) (n int) {
	for _, digit := range digits {
		if digit-'0' > 9 || n > 1<<40 {
			return -1
		}
		n = 10*n + int(digit-'0')
	}
	return n
}

// parsePlace takes one such as AB12. The column is from 0, and -1 if there is none.
func parsePlace(place []byte) (column int, row []byte) {
	for len(place) > 0 && place[0]-'A' < 26 && column <= maxColumns {
		column, place = 26*column+int(place[0]-'A')+1, place[1:]
	}
	return column - 1, place
}

func appendColumn(dst []byte, column int) []byte {
	if column >= 26 {
		dst = appendColumn(dst, column/26-1)
	}
	return append(dst, byte('A'+column%26))
}

func (r *rowReader) place() string {
	return string(appendColumn(nil, r.column)) + strconv.Itoa(r.number)
}

// The values of a cell's attribute t, by their first two letters.
const (
	sharedText  = 's' << 8
	formulaText = 's'<<8 | 't'
	inlineText  = 'i'<<8 | 'n'
	boolean     = 'b' << 8
	isoDate     = 'd' << 8
	errorValue  = 'e' << 8
)

func (r *rowReader) readCell(into *row) {
	column, kind, look := r.column, 0, plainNumber
	for name, value := r.NextAttribute(); name != nil; name, value = r.NextAttribute() {
		switch {
		case len(name) > 1 || len(value) == 0:
		case name[0] == 'r':
			column, _ = parsePlace(value)
		case name[0] == 's':
			if i := parseCount(value); i >= 0 && i < len(r.styles) {
				look = r.styles[i]
			}
		case name[0] == 't':
			if kind = int(value[0]) << 8; len(value) > 1 {
				kind |= int(value[1])
			}
		}
	}
	if column < r.column || column >= maxColumns || len(into.text) > maxRowBytes {
		r.fail(fmt.Errorf("the cell at or after %s is out of order, or its row is too long", r.place()))
		return
	}

	r.column = column
	if start := len(into.text); r.readValue(kind) {
		into.text = r.appendField(into.text, kind, look)
		into.cells = append(into.cells, cell{column, start, len(into.text)})
	}
	r.column++
}

// readValue passes the rest of a cell, and reports whether it has a value.
func (r *rowReader) readValue(kind int) (found bool) {
	var hasFormula, hasResult bool
	r.value = r.value[:0]
	for depth, isOpen := r.depth, !r.IsEmpty; isOpen; isOpen = r.depth >= depth && r.err == nil {
		if r.next() != xmlscan.Start {
			continue
		}
		switch string(xmlscan.Local(r.Name)) {
		case "v":
			r.value, hasResult = r.appendContent(r.value[:0]), kind == formulaText
		case "is":
			r.value, found = r.appendString(r.value[:0]), true
		case "f":
			hasFormula = true
		}
	}

	if found = found || len(r.value) > 0; hasFormula && !found && !hasResult && r.err == nil {
		r.err = fmt.Errorf("the cell %s has a formula and no stored result; open the workbook in a spreadsheet, and save it", r.place())
	}
	return found
}

func (r *rowReader) appendField(dst []byte, kind int, look style) []byte {
	switch kind {
	case sharedText:
		i, ends := parseCount(xmlscan.Trim(r.value)), r.strings.ends
		if i < 0 || i+1 >= len(ends) {
			r.fail(fmt.Errorf("the cell %s names a string that is not there", r.place()))
			return dst
		}
		return render.AppendQuoted(dst, r.strings.text[ends[i]:ends[i+1]])
	case inlineText:
		return render.AppendQuoted(dst, r.value)
	case formulaText:
		return render.AppendQuoted(dst, unescape(r.value, 0))
	}

	value := xmlscan.Trim(r.value)
	switch {
	case len(value) == 0:
		return dst
	case !isBare(value):
		return render.AppendQuoted(dst, value)
	case kind == boolean:
		return strconv.AppendBool(dst, value[0] == '1' || value[0]|0x20 == 't')
	case kind == isoDate:
		return appendISOTime(dst, value, look)
	case kind == errorValue:
		return append(dst, value...)
	case look != plainNumber:
		if extended, ok := appendTime(dst, value, look, r.is1904); ok {
			return extended
		}
	}
	return appendNumber(dst, value)
}

func appendISOTime(dst, value []byte, look style) []byte {
	day, clock, _ := bytes.Cut(bytes.TrimSuffix(value, []byte("Z")), []byte("T"))
	if dst = append(dst, day...); look == date && len(bytes.Trim(clock, "0:.")) == 0 {
		return dst
	}
	if _, isDay := scalar.ParseDateFast(day, 0, len(day)); isDay && len(clock) > 0 {
		dst = append(dst, ' ')
	}
	return append(dst, clock...)
}

// isBare reports whether a field needs no quotes.
func isBare(value []byte) bool {
	for _, b := range value {
		if b <= ',' && (b == ',' || b == '"' || b < ' ') {
			return false
		}
	}
	return true
}
