package hive

import (
	"cmp"

	"github.com/skep/skep/internal/exec/sorter"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// minScattered is how many partitions one batch must reach for the rows after it to be sorted before they are routed.
// Each partition then gets many at a time, and not one or two.
const minScattered = 64

// scatteredRows are those that wait to be sorted by their partition keys.
type scatteredRows struct {
	columns []schema.Column
	keys    []sorter.Key
	rows    *sorter.Sorter
}

func (s *sink) newScattered(like *schema.Batch) *scatteredRows {
	scattered := &scatteredRows{}
	for i, v := range like.Vectors {
		if scattered.columns = append(scattered.columns, schema.Column{Type: v.Type}); i >= len(s.columns) {
			scattered.keys = append(scattered.keys, sorter.Key{Column: i})
		}
	}
	scattered.rows = sorter.New(scattered.columns, scattered.keys)
	return scattered
}

func (s *sink) gather(batch *schema.Batch) error {
	if s.scattered.rows.Add(batch); s.scattered.rows.Size() < int64(maxHeldBytes-s.waiting.heldBytes/2) {
		return nil
	}
	return s.routeScattered(false)
}

// routeScattered spills the rows by partition. If they are the last, it writes each partition's file instead.
func (s *sink) routeScattered(areLast bool) error {
	if s.scattered == nil {
		return nil
	}
	rows, part := s.scattered.rows, schema.NewBatch(s.columns)
	s.scattered.rows = sorter.New(s.scattered.columns, s.scattered.keys)

	var previous *output
	for batch := range rows.Sorted() {
		outputs, err := s.router.route(batch.Vectors[len(s.columns):], batch.Len, s.outputFor)
		for i := 0; i < len(outputs) && err == nil; i++ {
			out := outputs[i]
			if areLast && previous != nil && previous != out && previous.file != nil {
				err = s.closeFile(previous)
			}
			part.Reset()
			vec.AppendSelectedRows(part, batch, out.selected)
			previous, err = out, cmp.Or(err, s.env.Context.Err())
			if err == nil {
				err = s.take(out, part, areLast && (out.file != nil || len(s.open) < maxOpenFiles))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take writes or spills some rows of an output, after those that it has waiting.
func (s *sink) take(out *output, rows *schema.Batch, writes bool) error {
	if writes {
		if err := s.writeWaiting(out); err != nil {
			return err
		}
		return s.write(out, rows)
	}

	s.waiting.list(out)
	if err := s.spill(out); err != nil {
		return err
	}
	return s.spillBatch(out, rows)
}
