package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/value/xmlscan"
)

// csvStream is a sheet as CSV, with a record for each row up to the last that has a value. So a record's number is its row's.
type csvStream struct {
	book   *book
	rows   *rowReader
	merges *merges
	// first is the column of the first field. A cell outside the width is an extra field, and so a problem.
	first, width int

	ahead   []row // those that were read to find the width
	row     row
	written int // the records so far
	out     bytes.Buffer
}

func (b *book) openCSV(wanted string, width int) (*csvStream, error) {
	chosen, err := b.find(wanted)
	if err != nil {
		return nil, err
	}

	s := &csvStream{book: b, rows: &rowReader{is1904: b.is1904}}
	var group errgroup.Group
	group.Go(func() (err error) {
		defer panics.Catch(&err)
		s.merges, err = b.readMerges(chosen.part)
		return err
	})
	if s.rows.strings, err = b.readStrings(); err == nil {
		s.rows.styles, err = b.readStyles()
	}
	if err = cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}

	if s.rows.part, err = b.open(chosen.part, 0); err != nil {
		return nil, err
	}
	s.findColumns(width)
	return s, nil
}

// findColumns goes by the first rows. It leaves out the empty columns on the left, as far as a given width allows.
func (s *csvStream) findColumns(width int) {
	const enoughRows, enoughBytes = 5000, 4 << 20

	first, end := maxColumns, 0
	for size := 0; len(s.ahead) < enoughRows && size < enoughBytes; {
		var own row
		if !s.rows.read(&own) {
			break
		}
		first, end = min(first, own.cells[0].column), max(end, own.cells[len(own.cells)-1].column+1)
		s.ahead, size = append(s.ahead, own), size+len(own.text)+len(own.cells)
	}
	s.width = cmp.Or(width, max(end-first, 1))
	s.first = max(min(first, end-s.width), 0)
}

func (s *csvStream) Read(into []byte) (int, error) {
	for s.out.Len() < len(into) {
		if len(s.ahead) > 0 {
			s.row, s.ahead = s.ahead[0], s.ahead[1:]
		} else if !s.rows.read(&s.row) {
			break
		}
		s.merges.fill(&s.row)
		s.out.Write(s.appendRecord(s.out.AvailableBuffer()))
	}

	if s.rows.err != nil {
		return 0, s.rows.err
	}
	return s.out.Read(into)
}

func (s *csvStream) appendRecord(dst []byte) []byte {
	for s.written++; s.written < s.row.number; s.written++ {
		dst = append(dst, '\n')
	}

	cells := s.row.cells
	left := 0
	for left < len(cells) && cells[left].column < s.first {
		left++
	}

	at := s.first
	for _, c := range cells[left:] {
		for ; at < c.column; at++ {
			dst = append(dst, ',')
		}
		dst = append(dst, s.row.text[c.start:c.end]...)
	}
	for ; at < s.first+s.width-1; at++ {
		dst = append(dst, ',')
	}
	for _, c := range cells[:left] {
		dst = append(append(dst, ','), s.row.text[c.start:c.end]...)
	}
	return append(dst, '\n')
}

func (s *csvStream) Close() error {
	s.rows.close()
	s.book.close()
	return nil
}

// merges repeats the value of cells that are merged down a column, which belongs to each of their rows. Across a row it
// stays in the first, as a title does.
type merges struct {
	lastRows map[place]int // by the cell that has the value
	active   []merge
}

type place struct{ row, column int }

type merge struct {
	column, lastRow int
	field           []byte
}

// readMerges finds the list that follows a sheet's rows. It only searches those.
func (b *book) readMerges(name string) (*merges, error) {
	p, err := b.open(name, 0)
	if err != nil {
		return nil, err
	}
	defer p.close()

	m := &merges{lastRows: map[place]int{}}
	for p.err == nil && p.refill() {
		whole := p.Data // up to the last tag, which may be cut
		if !p.ended {
			whole = whole[:max(bytes.LastIndexByte(whole, '<'), 0)]
		}
		if p.At = len(whole); bytes.Contains(whole, []byte("geCell")) && !m.add(whole) {
			p.fail(errors.New("it has too many merged cells"))
		}
	}
	return m, p.err
}

// add takes some whole tokens. It fails past the limit.
func (m *merges) add(xml []byte) bool {
	for s := (xmlscan.Scanner{Data: xml}); ; {
		switch kind := s.Next(); {
		case kind == xmlscan.Unfinished || kind == xmlscan.Broken:
			return len(m.lastRows) <= 4*maxRows
		case kind != xmlscan.Start || string(xmlscan.Local(s.Name)) != "mergeCell":
			continue
		}

		_, cells := s.NextAttribute()
		from, to, _ := bytes.Cut(cells, []byte(":"))
		column, firstRow := parsePlace(from)
		if _, lastRow := parsePlace(to); parseCount(lastRow) > parseCount(firstRow) {
			m.lastRows[place{parseCount(firstRow), column}] = parseCount(lastRow)
		}
	}
}

func (m *merges) fill(r *row) {
	if len(m.lastRows) == 0 {
		return
	}

	own := len(r.cells)
	byColumn := func(c cell, column int) int { return c.column - column }
	m.active = slices.DeleteFunc(m.active, func(above merge) bool {
		_, hasValue := slices.BinarySearchFunc(r.cells[:own], above.column, byColumn)
		if above.lastRow >= r.number && !hasValue {
			r.cells = append(r.cells, cell{above.column, len(r.text), len(r.text) + len(above.field)})
			r.text = append(r.text, above.field...)
		}
		return above.lastRow <= r.number || (hasValue && m.lastRows[place{r.number, above.column}] > 0)
	})

	for _, c := range r.cells[:own] {
		if lastRow := m.lastRows[place{r.number, c.column}]; lastRow > 0 {
			m.active = append(m.active, merge{c.column, lastRow, bytes.Clone(r.text[c.start:c.end])})
		}
	}
	slices.SortFunc(r.cells, func(a, b cell) int { return a.column - b.column })
}
