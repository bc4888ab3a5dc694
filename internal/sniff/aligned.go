package sniff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/schema"
)

// alignedLine is a line with one item for each unit of width.
type alignedLine []rune

// unitsOf returns a line's characters, or else its bytes in the file's charset.
func unitsOf(cs *charset.Charset, text []byte, inCharacters bool) (line alignedLine) {
	if inCharacters {
		return alignedLine(cs.DecodeKeepingBytes(text))
	}
	for _, b := range text {
		line = append(line, rune(b))
	}
	return line
}

// cell returns the text at some positions, without its padding.
func (l alignedLine) cell(s span) string {
	return strings.Trim(string(l[min(s.start, len(l)):min(s.end, len(l))]), " ")
}

func (l alignedLine) hasSpaceIn(s span) bool {
	return s.end > len(l) || slices.Contains(l[s.start:s.end], ' ')
}

// span is the positions from start, inclusive, to end, exclusive.
type span struct{ start, end int }

// filledSpans returns the runs of positions at which some line has no space.
func filledSpans(lines []alignedLine) (spans []span) {
	var filled []bool
	for _, line := range lines {
		filled = append(filled, make([]bool, max(len(line)-len(filled), 0))...)
		for i, r := range line {
			filled[i] = filled[i] || r != ' '
		}
	}
	for i, isFilled := range filled {
		if isFilled && (i == 0 || !filled[i-1]) {
			spans = append(spans, span{i, i + 1})
		} else if isFilled {
			spans[len(spans)-1].end++
		}
	}
	return spans
}

// widthUnits returns the values that inCharacters can have. A charset that is decoded as a stream has no bytes to count.
func (s *sample) widthUnits() []bool {
	if s.fileCharset.Streams() {
		return []bool{true}
	}
	return []bool{false, true}
}

// findAlignment returns the dialect of a file whose columns are aligned with spaces. It has no widths if they are not.
func (s *sample) findAlignment() (best dialect) {
	text := withoutCommentLines(s.head, commentStart, len(s.head))
	if !s.whole {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	for _, inCharacters := range s.widthUnits() {
		var lines []alignedLine
		for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if len(bytes.TrimSpace(line)) > 0 {
				lines = append(lines, unitsOf(s.charset, line, inCharacters))
			}
		}
		if widths := widthsOf(alignedBlock(lines)); len(widths) > max(len(best.widths), 1) {
			best = dialect{widths: widths, inCharacters: inCharacters}
		}
		if isASCII(text) {
			break
		}
	}
	return best
}

// countWords returns how many fields the lines have if runs of white space part them, and most are numbers. Otherwise it is 0.
func countWords(window string) int {
	var records [][]string
	for line := range strings.Lines(window) {
		if words := strings.Fields(line); len(words) > 0 {
			records = append(records, words)
		}
	}
	width, count := usualWidth(records)
	if count < 2 || 10*(count+1) < 9*len(records) {
		return 0
	}
	block := blockOf(records, width)
	middle := block[len(block)/2]
	if numbers := slices.DeleteFunc(slices.Clone(middle), func(word string) bool { return kindOf(word) != number }); len(numbers) < 2 || 2*len(numbers) <= width {
		return 0
	}
	return width
}

// alignedBlock drops the titles and trailers, whose text runs across the gaps between the columns of the middle lines. It returns
// nil unless most of those lines are padded.
func alignedBlock(lines []alignedLine) []alignedLine {
	if len(lines) < 3 {
		return nil
	}
	start, end := min(len(lines)/2, 20), len(lines)-min(len(lines)/4, 5)
	spans := filledSpans(lines[start:end])
	fits := func(line alignedLine) bool {
		crossed := 0
		for i := 1; i < len(spans); i++ {
			if gap := (span{spans[i-1].end, spans[i].start}); !line.hasSpaceIn(gap) && gap.end-gap.start > 1 {
				crossed++
			}
		}
		words := len(strings.Fields(string(line)))
		return words > 1 && (crossed == 0 || isPadded(line)) && (isPadded(line) || words >= len(spans))
	}
	for start > 0 && (fits(lines[start-1]) || isRule([]string{string(lines[start-1])})) {
		start--
	}
	for end < len(lines) && fits(lines[end]) {
		end++
	}
	block := slices.DeleteFunc(slices.Clone(lines[start:end]), func(line alignedLine) bool { return isRule([]string{string(line)}) })
	padded := 0
	for _, line := range block {
		if isPadded(line) {
			padded++
		}
	}
	if 2*padded < len(block) || len(block) < 3 || 2*len(block) < len(lines) {
		return nil
	}
	return block
}

func isPadded(line alignedLine) bool {
	return strings.Contains(strings.TrimRight(string(line), " "), "  ")
}

// widthsOf returns the widths of the columns of some aligned lines.
func widthsOf(lines []alignedLine) (widths []int) {
	var columns []span
	for _, next := range filledSpans(lines) {
		if last := len(columns) - 1; last >= 0 && isOneColumn(lines, columns[last], next) {
			columns[last].end = next.end
		} else {
			columns = append(columns, next)
		}
	}
	from := 0
	for i, column := range columns {
		// Give the gap to the column that would grow into it: the left one, unless the right one is aligned to the right.
		to := column.end
		if i+1 < len(columns) && isLeftAligned(lines, columns[i+1]) {
			to = columns[i+1].start
		} else if i+1 < len(columns) && isLeftAligned(lines, column) {
			to = (column.end + columns[i+1].start + 1) / 2
		}
		widths, from = append(widths, to-from), to
	}
	return widths
}

func isLeftAligned(lines []alignedLine, column span) bool {
	return !slices.ContainsFunc(lines, func(line alignedLine) bool { return line.cell(column) != "" && line[column.start] == ' ' })
}

// isOneColumn reports whether the one space between two spans is inside values, as in a name or a timestamp, or inside the header.
func isOneColumn(lines []alignedLine, left, right span) bool {
	if right.start-left.end > 1 {
		return false
	}
	first, rest := lines[0], lines[1:]
	isFilled := func(s span) func(alignedLine) bool { return func(line alignedLine) bool { return line.cell(s) != "" } }
	if first.cell(left) == "" || first.cell(right) == "" || !slices.ContainsFunc(rest, isFilled(left)) || !slices.ContainsFunc(rest, isFilled(right)) {
		return true
	}
	// Under a header, two names are two columns.
	if words := strings.Fields(string(first)); couldBeNames(words) && (knownShare(words) > 0 || slices.ContainsFunc(strings.Fields(string(rest[0])), isTypedCell)) {
		return false
	}
	return !slices.ContainsFunc(lines, func(line alignedLine) bool {
		joined := line.cell(span{left.start, right.end})
		return kindOf(joined) != timestamp && (isTypedCell(line.cell(left)) || isTypedCell(line.cell(right)) || strings.Contains(joined, "  "))
	})
}

// testAlignment reads the file as whole lines. It widens the last column to hold the longest, and doubts the widths if a value
// runs across the end of a column.
func (f *findings) testAlignment(s *sample, l *layout) error {
	properties := l.properties()
	delete(properties, tabledef.FieldWidths)
	delete(properties, tabledef.WidthUnit)
	var crossing excerpt
	var encoded []byte
	last := len(l.widths) - 1
	_, err := s.scan(stringColumns(1), properties, scanning{visit: func(batch *schema.Batch) {
		for row := range batch.Len {
			encoded, _ = s.charset.AppendEncoded(encoded[:0], bytes.TrimRight(batch.Vectors[0].Bytes(row), " "))
			line, end := unitsOf(s.charset, encoded, l.inCharacters), 0
			for _, width := range l.widths[:last] {
				if end += width; crossing == "" && !line.hasSpaceIn(span{end - 1, end + 1}) {
					crossing = excerptOf(batch.Vectors[0].Bytes(row))
				}
			}
			l.widths[last] = max(l.widths[last], len(line)-end)
		}
	}})
	if crossing != "" {
		f.doubt(aboutDelimiter, give("if they have other widths", option.Widths, "N,N"),
			"the columns are aligned with spaces, but in %s a value runs across the end of one", crossing)
	}
	return err
}
