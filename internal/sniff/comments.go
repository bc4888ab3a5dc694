package sniff

import (
	"bytes"
	"slices"
	"strings"
)

// withoutCommentLines returns the other lines, or at least their first bytes.
func withoutCommentLines(text []byte, start string, enough int) (rest []byte) {
	if !bytes.Contains(text[:min(len(text), enough)], []byte(start)) {
		return text
	}
	for line := range bytes.Lines(text) {
		if len(rest) < enough && (!bytes.HasPrefix(line, []byte(start)) || startsWithError(string(line))) {
			rest = append(rest, line...)
		}
	}
	return rest
}

// spreadsheetErrors are what a spreadsheet exports for a formula that fails.
var spreadsheetErrors = strings.Fields("#REF! #VALUE! #DIV/0! #N/A #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR!")

func startsWithError(text string) bool {
	return slices.ContainsFunc(spreadsheetErrors, func(word string) bool { return strings.HasPrefix(text, word) })
}

func startsWithHash(record []string) bool { return strings.HasPrefix(record[0], commentStart) }

// hasComments reports whether any record that starts with # is neither a row nor the header.
func (s *sample) hasComments(d dialect, records [][]string) bool {
	// A # inside quotes starts no comment.
	unquoted := func(text []byte) bool { return len(withoutCommentLines(text, commentStart, len(text))) < len(text) }
	if d.record != "" && d.record != "\r\n" || !slices.ContainsFunc(records, startsWithHash) || !unquoted(s.head) && !unquoted(s.tail) {
		return false
	}
	records = slices.DeleteFunc(slices.Clone(records), isBlank)
	others := slices.DeleteFunc(slices.Clone(records), startsWithHash)
	if len(others) == 0 || (len(others) == 1 && !startsWithHash(records[0])) {
		others = records
	}
	t := newTable(d, others)
	for i, record := range records {
		isHeader := i == 0 && len(record) == t.width && t.width > 1 && len(records) > 1 && !hasFieldsDirective(record) &&
			(len(records[1]) != t.width || !t.namesTypedColumns(records[1]))
		if startsWithHash(record) && !isHeader && t.isComment(record) {
			return true
		}
	}
	return false
}

// isComment reports whether a record that starts with # is not a row.
func (t *table) isComment(record []string) bool {
	_, mismatches := t.compare(record)
	return !startsWithError(record[0]) &&
		(len(record) != t.width || mismatches > 0 || (countFilled(record) == 1 && (startsAsProse(record) || t.width > 2)))
}

func startsAsProse(record []string) bool {
	return strings.HasPrefix(record[0], commentStart+" ") || record[0] == commentStart
}

const fieldsDirective = "#Fields:"

func hasFieldsDirective(record []string) bool { return strings.HasPrefix(record[0], fieldsDirective) }

// namesInComments returns the columns' names from the comments above the first record, or nil. They are on a #Fields line, as in a
// web server's log, or on the last comment. A list of types may follow that, and is known by its repeats.
func (s *sample) namesInComments(d dialect, width int) (names []string) {
	start := []byte(d.comment)
	d.comment = ""
	for line := range bytes.Lines(s.head) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		} else if !bytes.HasPrefix(line, start) {
			break
		}

		list, isDirective := bytes.CutPrefix(line, []byte(fieldsDirective))
		list = bytes.TrimSpace(bytes.TrimLeft(list, string(start)))
		fields := strings.Fields(s.charset.DecodeKeepingBytes(list))
		if records, _ := s.split(d, list, true); len(records) == 1 && d.field != "" && (len(records[0]) == width || !isDirective) {
			fields = records[0]
		}
		if len(fields) != width || len(union(nil, fields)) == width {
			names = fields
		}
		if isDirective {
			break
		}
	}
	if len(names) != width || !couldBeNames(names) {
		return nil
	}
	return names
}
