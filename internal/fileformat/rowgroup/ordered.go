package rowgroup

import (
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Each worker of an ordered cursor reads ahead until it reaches either of the first two limits.
const (
	prefetchBatches = 32
	prefetchBytes   = 16 << 20
	maxWorkers      = 4
)

// orderedCursor keeps file order, while several goroutines each read a row group ahead.
type orderedCursor struct {
	scan    *scanner
	turns   chan *worker // who has each group, in the order of the groups
	current *worker
	inUse   *Batch // the batch that the caller has
}

// worker ends each of its turns with an empty batch.
type worker struct {
	filled, free    chan *Batch
	allocated, size int
}

func (s *scanner) newOrderedCursor() *orderedCursor {
	workers := min(s.request.Threads, maxWorkers)
	c := &orderedCursor{scan: s, turns: make(chan *worker, workers*prefetchBatches)}
	for range workers {
		s.workers.Go(func() {
			c.work(&worker{filled: make(chan *Batch, prefetchBatches), free: make(chan *Batch, prefetchBatches)})
		})
	}
	return c
}

func (c *orderedCursor) work(w *worker) {
	reader := &cursor{scan: c.scan, onClaim: func() { c.turns <- w }}
	for b := w.take(c.scan); b != nil; b = w.take(c.scan) {
		reader.step(b)
		isLast := b.isLast
		w.size = max(w.size, vec.BatchSize(b.Batch))
		if w.filled <- b; isLast {
			return
		}
	}
}

// take returns a batch to fill, or nil once the scan is closed.
func (w *worker) take(s *scanner) *Batch {
	if len(w.free) == 0 && (w.allocated < 2 || (w.allocated < prefetchBatches && w.allocated*w.size < prefetchBytes)) {
		w.allocated++
		return s.newBatch()
	}
	select {
	case b := <-w.free:
		return b
	case <-s.done:
		return nil
	}
}

func (c *orderedCursor) Next() (*schema.Batch, error) {
	for c.inUse == nil || !c.inUse.isLast {
		turnIsOver := c.inUse == nil || c.inUse.Len == 0
		if c.inUse != nil {
			c.current.free <- c.inUse
		}
		if turnIsOver {
			c.current = <-c.turns
		}
		if c.inUse = <-c.current.filled; c.inUse.Len > 0 {
			break
		}
	}
	return c.scan.accept(c.inUse)
}

func (c *orderedCursor) File() int { return c.inUse.file }
