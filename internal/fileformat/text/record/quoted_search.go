package record

import (
	"bytes"

	"github.com/skep/skep/internal/value/simd"
)

// QuotedSearch is the fast path of [Quoting.Field], for many records at once. Each goroutine needs its own.
//
// It assumes that quotes alternate between opening and closing, which bitmaps can work out 64 bytes at a time. It then checks the
// assumption: it holds if each opening quote starts a field, and each closing one ends a field.
type QuotedSearch struct {
	quoting   *Quoting
	separator *Delimiter // without the escape

	quotes, separators, starts, ends, inside simd.Bitmap
	scratch                                  [2]simd.Bitmap

	// Doubled has the offsets of the second quotes of doubled ones, after a successful Find.
	Doubled []int
}

// NewSearch returns a search, or nil if the syntax allows none.
func (q *Quoting) NewSearch() *QuotedSearch {
	separator, _ := NewDelimiter(q.Separator.bytes, q.Charset, NoEscape) // it was valid before
	if !separator.isSimple() || q.Charset.CanContinue(q.Quote) {
		return nil
	}
	return &QuotedSearch{quoting: q, separator: separator}
}

// Find appends the offsets of the separators outside quotes. Some may lie between the records, which must be in order. It fails
// if there is an escape, or a quote that is anywhere but directly at the edge of a field.
func (s *QuotedSearch) Find(dst []int, data []byte, records []Span) (offsets []int, ok bool) {
	q, from := s.quoting, records[0].Start
	text := data[from:records[len(records)-1].End]
	if q.Escape != q.Quote && bytes.IndexByte(text, q.Escape) >= 0 {
		return dst, false
	}
	s.quotes.Mark(text, simd.Range{Lo: q.Quote, Hi: q.Quote})
	s.separators.MarkPairs(text, s.separator.pair(false), &s.scratch)
	if !s.markRecords(data, records) {
		return dst, false
	}
	s.markInside()
	offsets = s.separators.AppendOffsets(dst, from)
	if !s.separator.AllMatch(offsets[len(dst):], data) {
		offsets = offsets[:len(dst)+len(s.separator.Confirm(offsets[len(dst):], data, from))]
		clear(s.separators)
		for _, at := range offsets[len(dst):] {
			s.separators.Set(at - from)
		}
	}
	ok, anyDoubled := s.checkEdges()
	s.Doubled = s.Doubled[:0]
	if ok && anyDoubled {
		s.Doubled = s.quotes.AppendOffsets(s.Doubled, from)
	}
	return offsets, ok
}

// markRecords fills starts and ends, and clears what was found in comments or across the end of a record.
func (s *QuotedSearch) markRecords(data []byte, records []Span) bool {
	from, width := records[0].Start, s.separator.Len()
	size := records[len(records)-1].End - from
	s.starts.Reset(size)
	s.ends.Reset(size)
	starts, ends, before := s.starts, s.ends, Span{}
	for i, r := range records {
		if !s.separator.IsAligned(data, r.Start) || (i > 0 && r.Start-from == before.End) {
			return false
		}
		r = Span{r.Start - from, r.End - from}
		if i > 0 && (width > 1 || r.Start-before.End > len("\r\n")) {
			s.quotes.Clear(before.End, r.Start)
			s.separators.Clear(max(before.End-width+1, before.Start), r.Start)
		}
		starts.Set(r.Start)
		ends.Set(r.End)
		before = r
	}
	return true
}

// markInside marks the bytes from each opening quote up to its closing one, and clears the separators among them.
func (s *QuotedSearch) markInside() {
	s.inside = append(s.inside[:0], s.quotes...)
	separators := s.separators[:len(s.inside)]
	var carry uint64
	for i, x := range s.inside {
		x = simd.RunningParity(x) ^ carry
		s.inside[i], separators[i] = x, separators[i]&^x
		carry = -(x >> 63)
	}
}

// checkEdges checks the assumption. It leaves in quotes only the second of each doubled one.
func (s *QuotedSearch) checkEdges() (ok, anyDoubled bool) {
	words := len(s.inside)
	quotes, fieldEnds, starts, ends := s.quotes[:words], s.separators[:words], s.starts[:words], s.ends[:words]
	// A field starts at each record, and one separator's width after each separator.
	gap := uint(s.separator.Len()-1) & 63
	var carry uint64
	for i, x := range fieldEnds {
		starts[i] |= x<<gap<<1 | carry
		carry = x >> (63 - gap)
		fieldEnds[i] = x | ends[i]
	}
	var stray, doubled uint64
	carry = 0
	for i, inside := range s.inside {
		opens, closes := quotes[i]&inside, quotes[i]&^inside
		afterCloses := closes<<1 | carry
		stray |= opens&^(starts[i]|afterCloses) | afterCloses&^(opens|fieldEnds[i]) | fieldEnds[i]&inside
		quotes[i] = opens & afterCloses
		doubled |= quotes[i]
		carry = closes >> 63
	}
	return stray == 0, doubled != 0
}
