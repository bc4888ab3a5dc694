package record

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/skep/skep/internal/value/charset"
)

// Quoting is the syntax of CSV. A quote opens a field only at its start, after any padding; elsewhere it is data.
// Inside quotes, a doubled or escaped quote is data, and so are separators and line breaks.
type Quoting struct {
	Charset   *charset.Charset
	Separator *Delimiter
	Quote     byte
	Escape    byte // the same as Quote if there is none

	padding [][]byte
	// mayOpen is set for each byte after which a quote might open a field, or be escaped or doubled.
	mayOpen [256]bool
}

// NewQuoting returns the syntax. Padding lists the characters that may stand outside a field's quotes.
func NewQuoting(separator *Delimiter, quote, escape byte, padding [][]byte) *Quoting {
	q := &Quoting{Charset: separator.charset, Separator: separator, Quote: quote, Escape: escape}
	q.padding = slices.DeleteFunc(slices.Clone(padding), func(pad []byte) bool { return bytes.HasPrefix(separator.bytes, pad) })
	for _, text := range append([][]byte{separator.bytes, {escape}, {quote}}, q.padding...) {
		q.mayOpen[text[len(text)-1]] = true
	}
	return q
}

// Field is one field of a CSV record.
type Field struct {
	Span
	// Open and Close are the offsets of its quotes. Both are -1 if it has none. Only Close is -1 if the quote is never closed.
	Open, Close int
}

// Field returns the field at record[start:]. Unless it ends the record, a separator and another field follow it.
func (q *Quoting) Field(record []byte, start int) Field {
	field := Field{Span: Span{start, len(record)}, Open: -1, Close: -1}
	rest := start
	if open := q.skipPadding(record, start); open < len(record) && record[open] == q.Quote {
		field.Open, field.Close = open, q.closingQuote(record, open+1)
		if field.Close < 0 {
			return field
		}
		rest = field.Close + 1
	}
	if i := q.Separator.Index(record[rest:]); i >= 0 {
		field.End = rest + i
	}
	return field
}

// Fields returns the fields of the record at data[r.Start:r.End].
func (q *Quoting) Fields(data []byte, r Span) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for start := r.Start; ; {
			field := q.Field(data[:r.End], start)
			if !yield(field) || field.End == r.End {
				return
			}
			start = field.End + q.Separator.Len()
		}
	}
}

// IsWellQuoted reports whether a field has no quotes, or has only padding after the closing one.
func (q *Quoting) IsWellQuoted(record []byte, field Field) bool {
	return field.Open < 0 || (field.Close >= 0 && q.skipPadding(record[:field.End], field.Close+1) == field.End)
}

func (q *Quoting) skipPadding(text []byte, at int) int {
	for i := 0; i < len(q.padding) && at < len(text); i++ {
		if pad := q.padding[i]; text[at] == pad[0] && bytes.HasPrefix(text[at:], pad) {
			at, i = at+len(pad), -1
		}
	}
	return at
}

// Escapes reports whether text starts with an escape sequence: two bytes that stand for the second one.
func (q *Quoting) Escapes(text []byte, quoted bool) bool {
	return len(text) > 1 && (text[0] == q.Escape && (text[1] == q.Quote || text[1] == q.Escape) ||
		quoted && text[0] == q.Quote && text[1] == q.Quote)
}

func (q *Quoting) closingQuote(text []byte, i int) int {
	for i < len(text) {
		switch b := text[i]; {
		case b >= 0x80:
			i += q.Charset.Width(text[i:])
		case b != q.Quote && b != q.Escape:
			i++
		case q.Escapes(text[i:], true):
			i += 2
		case b == q.Quote:
			return i
		default:
			i++
		}
	}
	return -1
}

// canLookBack reports whether endsOutside may be used. It needs every byte that looks like a quote to be one.
func (s *Syntax) canLookBack() bool {
	return !s.Charset.CanContinue(s.Quoting.Quote) && bytes.IndexByte(s.Terminator(), s.Quoting.Quote) < 0
}

// endsOutside reports whether the end of data is sure to be outside quotes, given whether the offset from is. A record must start
// at data[0]. It reads backwards, and seldom far.
//
// An even run of quotes changes nothing. An odd run that cannot open a field either closes one or is data, so what follows it
// is outside quotes in both cases.
func (s *Syntax) endsOutside(data []byte, from int, outsideAtFrom bool) bool {
	q := s.Quoting
	for start := len(data); ; {
		end := from + lastIndexByte(data[from:start], q.Quote) + 1
		if end == from {
			return outsideAtFrom
		}
		for start = end - 1; start > from && data[start-1] == q.Quote; {
			start--
		}
		switch odd := (end-start)&1 == 1; {
		case start == 0:
			return outsideAtFrom && !odd
		case odd:
			return !q.mayOpen[data[start-1]] && !s.mayEndTerminator(data[start-1])
		case data[start-1] == q.Escape:
			return false
		}
	}
}

func (s *Syntax) mayEndTerminator(b byte) bool {
	if d := s.Delimiter; d != nil {
		return b == d.bytes[len(d.bytes)-1]
	}
	return b == '\n' || b == '\r'
}

// HasOpenQuote reports whether a record ends inside quotes. Such a record depends on those after it not to close them.
func (s *Syntax) HasOpenQuote(record []byte) bool {
	if s.Quoting == nil || s.IsComment(record) || (s.canLookBack() && s.endsOutside(record, 0, true)) {
		return false
	}
	for field := range s.Quoting.Fields(record, Span{End: len(record)}) {
		if field.Open >= 0 && field.Close < 0 {
			return true
		}
	}
	return false
}

// countSurelyClosed counts the leading fragments that are the usual case of endsOutside: they have no quote, or the last is alone
// and cannot open a field.
func (q *Quoting) countSurelyClosed(data []byte, fragments []Span) int {
	nextQuote := -1
	for i, fragment := range fragments {
		text := fragment.Of(data)
		if nextQuote < fragment.Start && (len(text) == 0 || text[len(text)-1] != q.Quote) {
			if nextQuote = fragment.Start + bytes.IndexByte(data[fragment.Start:], q.Quote); nextQuote < fragment.Start {
				break
			}
		}
		if nextQuote >= fragment.End {
			continue
		}

		last := len(text) - 1
		if last >= 0 && text[last] != q.Quote {
			last = lastIndexByte(text, q.Quote)
		}
		if last == 0 || (last > 0 && q.mayOpen[text[last-1]]) {
			return i
		}
	}
	return len(fragments)
}

// lastIndexByte is bytes.LastIndexByte, eight bytes at a time.
func lastIndexByte(text []byte, b byte) int {
	const low, high = 0x0101010101010101, 0x8080808080808080
	end := len(text)
	for ; end >= 8; end -= 8 {
		x := binary.LittleEndian.Uint64(text[end-8:end]) ^ low*uint64(b)
		if equal := ^((x&^high + ^uint64(high)) | x) & high; equal != 0 {
			return end - 1 - bits.LeadingZeros64(equal)/8
		}
	}
	return bytes.LastIndexByte(text[:end], b)
}

// joinQuoted merges, in place, the fragments of records that were split at a terminator inside quotes. Unless final is set, it stops
// at a quote that later bytes may close, and newRest is the start of its record. With lookBack set, it parses only the records that
// endsOutside is unsure of.
//
// A field runs over a terminator only if it is then closed properly. Otherwise one stray quote would swallow every record up to the next.
func (s *Syntax) joinQuoted(data []byte, fragments []Span, rest int, final, lookBack bool) (records []Span, newRest int) {
	q := s.Quoting
	if len(fragments) == 0 || bytes.IndexByte(data[fragments[0].Start:rest], q.Quote) < 0 {
		return fragments, rest
	}
	records = fragments[:0]
	for i := 0; i < len(fragments); i++ {
		if lookBack {
			sure := q.countSurelyClosed(data, fragments[i:])
			if len(records) < i {
				copy(fragments[len(records):], fragments[i:i+sure])
			}
			if records, i = fragments[:len(records)+sure], i+sure; i == len(fragments) {
				break
			}
		}
		start := fragments[i].Start
		if text := fragments[i].Of(data); (lookBack && s.endsOutside(text, 0, true)) || s.IsComment(text) {
			records = append(records, fragments[i])
			continue
		}
		for at := start; ; {
			field := q.Field(data[:fragments[i].End], at)
			if field.Open >= 0 && field.Close < 0 {
				last := len(fragments)
				if closing := q.closingQuote(data, field.Open+1); closing >= 0 {
					last, _ = slices.BinarySearchFunc(fragments[i:], closing+1, func(r Span, end int) int { return r.End - end })
					last += i
				}
				if last == len(fragments) && !final {
					return records, start
				}
				if last < len(fragments) {
					if whole := q.Field(data[:fragments[last].End], at); q.IsWellQuoted(data, whole) {
						field, i = whole, last
					}
				}
			}
			if field.End == fragments[i].End {
				break
			}
			at = field.End + q.Separator.Len()
		}
		records = append(records, Span{start, fragments[i].End})
	}
	return records, rest
}
