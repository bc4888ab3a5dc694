// Package record splits a file into records.
//
// A [Splitter] finds the records in bytes that are already in memory. A [Reader]
// reads a file in blocks of whole records, which several goroutines can take at
// once. Records are the same whatever the block size or the number of goroutines:
// those that a sequential read from the start of the file would find.
package record

import (
	"bytes"
	"unicode/utf8"

	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/simd"
)

// Span is the bytes from Start, inclusive, to End, exclusive.
type Span struct{ Start, End int }

// Of returns the span's part of data.
func (s Span) Of(data []byte) []byte { return data[s.Start:s.End] }

// Syntax says what ends a record.
type Syntax struct {
	Charset   *charset.Charset
	Delimiter *Delimiter // nil for line breaks: LF, CR or CRLF
	Escape    int        // the byte that makes a line break data, or NoEscape; a Delimiter has its own
	Quoting   *Quoting   // nil unless a terminator inside quotes is data
	Length    int        // if it is not zero, every record has this many bytes, and no terminator
	Comment   []byte     // the start of a record that is not data, and in which quotes mean nothing; may be empty
	EBCDIC    bool       // line breaks are those of EBCDIC: NL or LF, after an optional CR
}

// The line breaks of EBCDIC. Its CR is that of ASCII.
const ebcdicNL, ebcdicLF = 0x15, 0x25

// IsComment reports whether a record is a comment.
func (s *Syntax) IsComment(record []byte) bool {
	return len(s.Comment) > 0 && bytes.HasPrefix(record, s.Comment)
}

// Terminator returns the bytes that a writer puts after a record.
func (s *Syntax) Terminator() []byte {
	switch {
	case s.Length > 0:
		return nil
	case s.Delimiter != nil:
		return s.Delimiter.bytes
	case s.EBCDIC:
		return []byte{ebcdicLF}
	}
	return []byte{'\n'}
}

// Splitter finds records. It holds scratch memory, so each goroutine needs its own.
type Splitter struct {
	Syntax
	offsets []int
	// joinedLines is set if the last Split found a terminator inside quotes.
	joinedLines bool
}

// Split appends the whole records in data[start:], where a record must begin, and returns where the rest begins.
// If final is set, data ends the file, so the rest is a record too.
func (s *Splitter) Split(dst []Span, data []byte, start int, final bool) (records []Span, rest int) {
	first := len(dst)
	switch {
	case s.Length > 0:
		records, rest = s.fixed(dst, data, start)
	case s.Delimiter != nil:
		records, rest = s.delimited(dst, data, start)
	case s.EBCDIC:
		records, rest = s.ebcdicLines(dst, data, start)
	default:
		records, rest = s.lines(dst, data, start)
	}
	if last := len(records) - 1; !final && last >= first && s.mayContinue(data, records[last].End, rest) {
		records, rest = records[:last], records[last].Start
	}
	if final && rest < len(data) {
		// A final line break that an editor or a tool added is not a record.
		if s.Delimiter == nil || !isLineBreak(data[rest:]) {
			records = append(records, Span{rest, len(data)})
		}
		rest = len(data)
	}
	if s.Quoting != nil {
		var joined []Span
		joined, rest = s.joinQuoted(data, records[first:], rest, final, s.canLookBack())
		records, s.joinedLines = records[:first+len(joined)], first+len(joined) < len(records)
	}
	return records, rest
}

// mayContinue reports whether bytes that are not yet read could change the meaning of the terminator at data[end:rest].
func (s *Splitter) mayContinue(data []byte, end, rest int) bool {
	if s.Delimiter == nil {
		return end == len(data)-1 && data[end] == '\r' && s.Length == 0
	}
	return (s.Delimiter.endsInCharacter || s.Delimiter.startsInCharacter) && len(data)-rest < utf8.UTFMax
}

func isLineBreak(text []byte) bool {
	return string(text) == "\n" || string(text) == "\r\n" || string(text) == "\r"
}

func (s *Splitter) lines(dst []Span, data []byte, start int) ([]Span, int) {
	s.offsets = simd.AppendEither(s.offsets[:0], data[start:], start, '\n', '\r')
	for _, end := range s.offsets {
		if end < start || (s.Escape != NoEscape && escaped(s.Charset, s.Escape, data[start:], end-start)) {
			continue
		}
		dst = append(dst, Span{start, end})
		start = end + 1
		if data[end] == '\r' && start < len(data) && data[start] == '\n' {
			start++
		}
	}
	return dst, start
}

func (s *Splitter) ebcdicLines(dst []Span, data []byte, start int) ([]Span, int) {
	s.offsets = simd.AppendEither(s.offsets[:0], data[start:], start, ebcdicNL, ebcdicLF)
	for _, end := range s.offsets {
		dst = append(dst, Span{start, start + len(bytes.TrimSuffix(data[start:end], []byte{'\r'}))})
		start = end + 1
	}
	return dst, start
}

func (s *Splitter) fixed(dst []Span, data []byte, start int) ([]Span, int) {
	for ; start+s.Length <= len(data); start += s.Length {
		dst = append(dst, Span{start, start + s.Length})
	}
	return dst, start
}

func (s *Splitter) delimited(dst []Span, data []byte, start int) ([]Span, int) {
	s.offsets = s.Delimiter.Candidates(s.offsets[:0], data[start:], start, true)
	if !s.Delimiter.exact {
		s.offsets = s.Delimiter.Confirm(s.offsets, data, start)
	}
	for _, end := range s.offsets {
		dst = append(dst, Span{start, end})
		start = end + s.Delimiter.Len()
	}
	return dst, start
}

// findSyncPoint returns an offset near from where a record starts regardless of the earlier bytes, or -1.
// It lets a reader find the last records of a block without reading the block from its start.
func (s *Splitter) findSyncPoint(data []byte, from int) int {
	if s.Length > 0 {
		return from - from%s.Length
	}
	hasQuotes := s.Quoting != nil && bytes.IndexByte(data, s.Quoting.Quote) >= 0
	if hasQuotes && !s.canLookBack() {
		return -1
	}
	outside, checked := true, 0
	terminator, escape := s.Terminator(), s.Escape
	if d := s.Delimiter; d != nil {
		escape = d.escape
		if d.endsInCharacter {
			return -1
		}
	}
	for ; from < len(data); from++ {
		i := bytes.Index(data[from:], terminator)
		if i < 0 {
			break
		}
		from += i
		// An occurrence is a match unless an earlier one overlaps it, or the byte before it changes its meaning.
		before := data[max(from-len(terminator)+1, 0) : from+len(terminator)-1]
		ambiguous := from == 0 || int(data[from-1]) == escape || bytes.Contains(before, terminator) ||
			(s.Charset.CanContinue(terminator[0]) && s.Charset.MayBeUnfinished(data[from-1]))
		if hasQuotes {
			outside, checked = s.endsOutside(data[:from], checked, outside), from
		}
		if !ambiguous && outside {
			return from + len(terminator)
		}
	}
	return -1
}
