package orc

import (
	"sync"

	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
)

// stripe is the footer of one stripe, and what the scans of its parts share.
type stripe struct {
	*file
	rows      int64
	streams   map[streamID]extent
	encodings []*orcpb.Encoding
	zone      string

	mu           sync.Mutex
	indexes      map[int][][]byte
	dictionaries map[int]*rowgroup.Entries
}

type streamID struct{ column, kind int }

func (f *file) readStripe(info *orcpb.Stripe) *stripe {
	start := sane(info.GetOffset())
	end := start + sane(info.GetIndexLength()) + sane(info.GetDataLength())
	footer := unmarshal(f.readMessage(extent{end, end + sane(info.GetFooterLength())}), &orcpb.StripeFooter{})
	s := &stripe{
		file: f, rows: sane(info.GetRows()), encodings: footer.Encodings, zone: footer.GetZone(),
		streams: map[streamID]extent{}, indexes: map[int][][]byte{}, dictionaries: map[int]*rowgroup.Entries{},
	}

	for _, stream := range footer.Streams {
		e := extent{start, start + sane(stream.GetLength())}
		s.streams[streamID{int(stream.GetColumn()), int(stream.GetKind())}] = e
		if start = e.end; start > end {
			break
		}
	}
	if start != end {
		rowgroup.Corrupt("the streams of a stripe do not add up to its length")
	}
	return s
}

// groups returns the number of row groups, or 1 if there is no row index.
func (s *stripe) groups() int64 {
	if root := s.streams[streamID{0, indexStream}]; s.stride == 0 || root.start == root.end {
		return 1
	}
	return (s.rows + s.stride - 1) / s.stride
}

// indexEntry returns what the row index has for a column in a row group.
func (s *stripe) indexEntry(column int, group int64) *orcpb.IndexEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexes[column] == nil {
		s.indexes[column] = s.readList(s.streams[streamID{column, indexStream}])
	}
	if int64(len(s.indexes[column])) < s.groups() {
		rowgroup.Corrupt("its row index is too short")
	}
	return unmarshal(s.indexes[column][group], &orcpb.IndexEntry{})
}

// streamOpener opens the streams of one column at a row group. They must be opened in the order of their positions in
// the index.
type streamOpener struct {
	*groupScan
	column    int
	positions []uint64 // nil at the start of the stripe
}

func (g *groupScan) streamsOf(n *node) *streamOpener {
	if n.id >= len(g.stripe.encodings) {
		rowgroup.Corrupt("a stripe lacks a column")
	}
	o := &streamOpener{groupScan: g, column: n.id}
	if group := g.opening.group; group > 0 {
		o.positions = append([]uint64{}, g.stripe.indexEntry(n.id, group).Positions...)
	}
	return o
}

func (o *streamOpener) encoding() int64 { return sane(o.stripe.encodings[o.column].GetKind()) }

// nextPosition returns one that is no more than a limit.
func (o *streamOpener) nextPosition(limit int64) int {
	if o.positions == nil {
		return 0
	}
	if len(o.positions) == 0 || o.positions[0] > uint64(limit) {
		rowgroup.Corrupt("its row index has an impossible position")
	}
	position := o.positions[0]
	o.positions = o.positions[1:]
	return int(position)
}

func (o *streamOpener) bytes(kind int) *input {
	e := o.stripe.streams[streamID{o.column, kind}]
	e.start += int64(o.nextPosition(e.end - e.start))
	in := o.stripe.newInput(e)
	o.opening.inputs = append(o.opening.inputs, in)
	if o.stripe.codec != nil {
		in.take(o.nextPosition(int64(o.stripe.chunkBytes)))
	}
	return in
}

// runs opens a stream of integers. A writer counts into a position the values that it has yet to encode, which may be
// several runs.
func (o *streamOpener) runs(kind int, run func(*input, []int64) []int64) *runReader[int64] {
	r := &runReader[int64]{in: o.bytes(kind), run: run}
	r.take(o.nextPosition(maxSkipped))
	return r
}

const maxSkipped = 1 << 16

func (o *streamOpener) integers(kind int, s signedness) *runReader[int64] {
	if o.encoding()&usesRLE2 != 0 {
		return o.runs(kind, s.appendRun2)
	}
	return o.runs(kind, s.appendRun1)
}

func (o *streamOpener) invertedBits(kind int) *runReader[bool] {
	r := &runReader[bool]{in: o.bytes(kind), run: appendInvertedBits}
	r.take(8 * o.nextPosition(maxSkipped))
	r.take(o.nextPosition(8))
	return r
}

// nulls returns nil if the column has none in this stripe.
func (o *streamOpener) nulls() *runReader[bool] {
	if _, found := o.stripe.streams[streamID{o.column, presentStream}]; !found {
		return nil
	}
	return o.invertedBits(presentStream)
}
