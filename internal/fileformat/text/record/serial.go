package record

import (
	"sync"

	"github.com/skep/skep/internal/diag/panics"
)

// SerialReader is the Reader of a file whose records can only be found in order. Goroutines take turns to fill a block, and
// then decode their blocks at the same time.
type SerialReader struct {
	fill      func(*Block) (ended bool, err error)
	skipped   *Skipped
	numbering Numbering

	mu            sync.Mutex
	turn          sync.Cond
	claimed, read int64
	ended         bool
	offset        int64 // owned by the goroutine whose turn it is
}

// NewSerialReader takes a function that appends the next bytes of the file to an empty block, and the records in them.
func NewSerialReader(fill func(*Block) (ended bool, err error)) *SerialReader {
	r := &SerialReader{fill: fill, skipped: &Skipped{}}
	r.turn.L = &r.mu
	return r
}

// Claim implements [Reader].
func (r *SerialReader) Claim() (int64, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return 0, false
	}
	r.claimed++
	return r.claimed - 1, true
}

// Busy implements [Reader].
func (r *SerialReader) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.claimed > r.read && !r.ended
}

// Skipped implements [Reader].
func (r *SerialReader) Skipped() *Skipped { return r.skipped }

// Read implements [Reader].
func (r *SerialReader) Read(number int64, b *Block) (err error) {
	r.mu.Lock()
	for r.read != number {
		r.turn.Wait()
	}
	ended := r.ended
	r.mu.Unlock()

	b.Data, b.Records, b.Offset, b.StartsBody, b.Joined = b.Data[:0], b.Records[:0], r.offset, number == 0, 0
	if !ended {
		if err = panics.Run(func() (err error) { ended, err = r.fill(b); return err }); err != nil {
			b.Records, ended = b.Records[:0], true
		}
	}
	r.offset += int64(len(b.Data))
	r.numbering.Add(number, 0, b)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.read, r.ended = number+1, ended
	r.turn.Broadcast()
	return err
}
