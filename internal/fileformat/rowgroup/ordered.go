package rowgroup

import (
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// An ordered cursor prefetches batches until it reaches either of these limits.
const (
	prefetchBatches = 32
	prefetchBytes   = 16 << 20
)

type orderedCursor struct {
	scan         *scanner
	filled, free chan *Batch
	inUse        *Batch // the batch that the caller has
}

// newOrderedCursor returns a cursor that keeps file order, while one goroutine reads ahead.
func (s *scanner) newOrderedCursor() *orderedCursor {
	c := &orderedCursor{scan: s, filled: make(chan *Batch, prefetchBatches), free: make(chan *Batch, prefetchBatches)}
	s.workers.Go(c.work)
	return c
}

func (c *orderedCursor) work() {
	defer close(c.filled)
	reader := &cursor{scan: c.scan}
	allocated, size := 0, 0
	for more := true; more; {
		var b *Batch
		if allocated < 2 || (allocated < prefetchBatches && allocated*size < prefetchBytes) {
			b = c.scan.newBatch()
			allocated++
		} else {
			select {
			case b = <-c.free:
			case <-c.scan.done:
				return
			}
		}
		more = reader.fill(b)
		size = max(size, vec.BatchSize(b.Batch))
		c.filled <- b
	}
}

func (c *orderedCursor) Next() (*schema.Batch, error) {
	if c.inUse != nil {
		c.free <- c.inUse
	}
	c.inUse = <-c.filled
	if c.inUse == nil {
		return nil, nil
	}
	return c.scan.accept(c.inUse)
}

func (c *orderedCursor) File() int { return c.inUse.file }
