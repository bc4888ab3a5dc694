package sorter

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spool"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Spilling sorts any number of rows. It keeps sorted runs in a temporary file, and merges them. The caller must close it.
type Spilling struct {
	// Keys are among the Columns.
	Columns  []schema.Column
	Keys     []Key
	MaxBytes int64

	held  *Sorter // may be nil
	spool spool.Spool
	runs  []*run
}

type run struct {
	number  int
	extents []spool.Extent // those that are still to be read
	batch   *schema.Batch
	row     int
}

// Add copies some rows.
func (s *Spilling) Add(batch *schema.Batch) error {
	if s.held == nil {
		s.held = New(s.Columns, s.Keys)
	}
	if s.held.Add(batch); s.held.Size() < s.MaxBytes {
		return nil
	}
	return s.spill()
}

func (s *Spilling) spill() error {
	r := &run{number: len(s.runs), batch: schema.NewBatch(s.Columns)}
	s.runs = append(s.runs, r)
	return s.drainHeld(func(batch *schema.Batch) error {
		extent, err := s.spool.Put(batch)
		r.extents = append(r.extents, extent)
		return err
	})
}

func (s *Spilling) drainHeld(each func(*schema.Batch) error) error {
	held := s.held
	if s.held = nil; held == nil {
		return nil
	}
	for batch := range held.Sorted() {
		if err := each(batch); err != nil {
			return err
		}
	}
	return nil
}

// Drain passes on all the rows in order, and is then empty. Rows that tie stay in the order in which they were added.
func (s *Spilling) Drain(ctx context.Context, each func(*schema.Batch) error) error {
	defer s.Close()
	emit := func(batch *schema.Batch) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return each(batch)
	}

	if s.runs == nil {
		return s.drainHeld(emit)
	}
	if err := s.spill(); err != nil {
		return err
	}
	return s.merge(emit)
}

func (s *Spilling) merge(emit func(*schema.Batch) error) (err error) {
	var queue []*run // in the order of their next rows
	for _, r := range s.runs {
		if queue, err = s.enqueue(queue, r); err != nil {
			return err
		}
	}

	out := schema.NewBatch(s.Columns)
	for len(queue) > 0 {
		first := queue[0]
		queue = slices.Delete(queue, 0, 1)

		from, last := first.row, min(first.batch.Len, first.row+vec.BatchRows-out.Len)
		for first.row++; first.row < last && (len(queue) == 0 || s.compare(first, queue[0]) < 0); {
			first.row++
		}
		for i, v := range out.Vectors {
			vec.AppendRange(v, first.batch.Vectors[i], from, first.row)
		}
		out.Len += first.row - from

		if queue, err = s.enqueue(queue, first); err != nil {
			return err
		}
		if out.Len == vec.BatchRows || len(queue) == 0 || vec.BatchSize(out) > vec.BatchBytes {
			if err = emit(out); err != nil {
				return err
			}
			out.Reset()
		}
	}
	return nil
}

// enqueue adds a run, unless it has ended.
func (s *Spilling) enqueue(queue []*run, r *run) ([]*run, error) {
	if r.row == r.batch.Len {
		if len(r.extents) == 0 {
			return queue, nil
		}
		if err := s.spool.Read(r.extents[0], r.batch); err != nil {
			return nil, err
		}
		r.extents, r.row = r.extents[1:], 0
	}
	return slices.Insert(queue, sort.Search(len(queue), func(i int) bool { return s.compare(r, queue[i]) < 0 }), r), nil
}

func (s *Spilling) compare(a, b *run) int {
	for _, key := range s.Keys {
		x, y := a.batch.Vectors[key.Column], b.batch.Vectors[key.Column]
		order, reverses := cmp.Compare(scalar.Bit(x.Nulls[a.row]), scalar.Bit(y.Nulls[b.row])), key.NullsFirst
		if order == 0 && !x.Nulls[a.row] {
			order, reverses = vec.Compare(x, a.row, y, b.row), key.Descending
		}

		if order != 0 && reverses {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return a.number - b.number
}

// Close drops any rows that it has.
func (s *Spilling) Close() {
	s.spool.Close()
	s.held, s.runs = nil, nil
}
