// Package sorter sorts rows in memory, and keeps those that tie in order.
//
// It packs the values of each row together. To fetch a row is then a few misses of the cache, and not one for each column.
package sorter

import (
	"iter"
	"math"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Key is a column of a primitive type, and its direction.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// An id is the number of a block, and then that of a row in it.
const (
	rowBits   = 11
	rowMask   = 1<<rowBits - 1
	maxBlocks = 1 << (31 - rowBits)

	_ = uint(1<<rowBits - vec.BatchRows) // a block is one batch
)

// Sorter takes rows, and gives them back in order.
type Sorter struct {
	packer
	blocks []block
	order  ordering
	size   int64
}

// New returns a sorter of batches that start with some columns. Keys may lie beyond those.
func New(columns []schema.Column, keys []Key) *Sorter {
	s := &Sorter{packer: packer{columns: columns}}
	for _, key := range keys {
		s.order.keys = append(s.order.keys, orderKey{Key: key})
	}
	return s
}

// Size returns about how many bytes the rows take. It is endless if no more can be added.
func (s *Sorter) Size() int64 {
	if len(s.blocks) == maxBlocks {
		return math.MaxInt64
	}
	return s.size
}

// Add copies some rows.
func (s *Sorter) Add(batch *schema.Batch) {
	const orderingBytes = 24

	b := s.pack(batch)
	s.blocks = append(s.blocks, b)
	s.size += int64(b.size() + orderingBytes*batch.Len)
	for i := range s.order.keys {
		s.size += int64(s.order.keys[i].add(batch))
	}
}

// Sorted yields all the rows. A batch is valid until the next but one.
func (s *Sorter) Sorted() iter.Seq[*schema.Batch] {
	return func(yield func(*schema.Batch) bool) {
		o, sent := &s.order, 0
		o.start(s.blocks)

		batches := [2]*schema.Batch{schema.NewBatch(s.columns), schema.NewBatch(s.columns)}
		for i := range s.blocks {
			s.repack(&s.blocks[i], batches[0])
		}

		o.onSettled = func(end int) {
			for ; !o.isStopped && sent < end && (end-sent >= vec.BatchRows || end == len(o.ids)); sent += batches[1].Len {
				s.unpack(batches[0], s.blocks, o.ids[sent:min(sent+vec.BatchRows, end)])
				batches[0], batches[1] = batches[1], batches[0]
				o.isStopped = !yield(batches[1])
			}
		}
		o.sort(0, len(o.ids), place{})
		o.onSettled(len(o.ids))
	}
}
