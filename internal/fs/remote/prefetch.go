package remote

import (
	"cmp"
	"slices"
	"sync"

	"github.com/skep/skep/internal/diag/panics"
)

// extent is the bytes of a file from Start up to End.
type extent = struct{ Start, End int64 }

// Extents are joined across a gap that takes less time to fetch than a request takes to begin, and are fetched in pieces.
const (
	maxGapBytes     = 128 << 10
	pieceBytes      = 4 << 20
	maxPieceFetches = 8
)

// pieces are the parts of a file that a reader has been told to expect.
type pieces struct {
	mu      sync.Mutex
	all     []*piece
	plans   int
	fetches chan struct{} // has an entry for each that is under way
}

// piece is fetched once it is first in its extent, or the one before it is read, and is dropped once the next is. So a long extent streams.
type piece struct {
	extent
	next    *piece
	isFirst bool
	plan    int // the call of Prefetch that made it

	fetch sync.Once
	done  chan struct{}
	data  []byte
	err   error
}

// piecesOf returns the pieces that cover some extents of a file, in order.
func piecesOf(extents []extent, size int64) (all []*piece) {
	extents = slices.SortedFunc(slices.Values(extents), func(a, b extent) int { return cmp.Compare(a.Start, b.Start) })
	for _, e := range extents {
		e.Start, e.End = max(e.Start, 0), min(e.End, size)
		if e.Start >= e.End {
			continue
		}
		if len(all) > 0 {
			if last := all[len(all)-1]; e.Start-last.End <= maxGapBytes && e.End-last.Start <= pieceBytes && last.isFirst {
				last.End = max(last.End, e.End)
				continue
			}
		}

		var previous *piece
		for start := e.Start; start < e.End; start += pieceBytes {
			p := &piece{extent: extent{start, min(start+pieceBytes, e.End)}, isFirst: previous == nil, done: make(chan struct{})}
			if previous != nil {
				previous.next = p
			}
			all, previous = append(all, p), p
		}
	}
	return all
}

// Prefetch starts to fetch some extents, which are kept until drop is called.
func (r *reader) Prefetch(extents []extent) (drop func()) {
	planned := piecesOf(extents, r.size)
	r.pieces.mu.Lock()
	defer r.pieces.mu.Unlock()
	if r.pieces.fetches == nil {
		r.pieces.fetches = make(chan struct{}, maxPieceFetches)
	}
	r.pieces.all = append(r.pieces.all, planned...)
	r.pieces.plans++
	plan := r.pieces.plans
	for _, p := range planned {
		if p.plan = plan; p.isFirst {
			r.start(p)
		}
	}
	return func() { r.pieces.remove(func(p *piece) bool { return p.plan == plan }) }
}

func (r *reader) start(p *piece) {
	p.fetch.Do(func() {
		go func() {
			defer close(p.done)
			r.pieces.fetches <- struct{}{}
			defer func() { <-r.pieces.fetches }()
			p.data = make([]byte, p.End-p.Start)
			p.err = panics.Run(func() error { return r.fetch(p.data, p.Start) })
		}()
	})
}

func (all *pieces) remove(isDone func(*piece) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.all = slices.DeleteFunc(all.all, isDone)
}

func (all *pieces) at(offset int64) *piece {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.all, func(p *piece) bool { return p.Start <= offset && offset < p.End }); i >= 0 {
		return all.all[i]
	}
	return nil
}

// readPieces fills as much of the start of data as has been planned.
func (r *reader) readPieces(data []byte, offset int64) (n int, err error) {
	for n < len(data) {
		p := r.pieces.at(offset + int64(n))
		if p == nil {
			break
		}
		if r.start(p); p.next != nil {
			r.start(p.next)
		}
		if <-p.done; p.err != nil {
			return 0, p.err
		}
		n += copy(data[n:], p.data[offset+int64(n)-p.Start:])
		r.pieces.remove(func(earlier *piece) bool { return earlier.next == p })
	}
	return n, nil
}
