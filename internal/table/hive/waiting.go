package hive

import (
	"cmp"
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/spool"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Rows for many partitions wait, in memory and then on disk, so that few files are open at once and none is begun for a
// few rows while more are still coming. However the rows are ordered, a partition gets about one file.
const (
	maxOpenFiles = 32
	// A partition is written as soon as it has enough rows for a row group, so that encoding keeps pace with the query.
	fullBytes, fullRows = 15 << 20, 118 << 10
	// A partition that has had no rows in so many batches has probably had its last, as in sorted input.
	idleBatches = 256
)

// maxHeldBytes is how much waits in memory. Tests lower it.
var maxHeldBytes = 256 << 20

// waitingRoom is what the outputs of a sink share for their waiting rows.
type waitingRoom struct {
	outputs   []*output // those that have any
	heldBytes int
	batches   int // routed so far
	spool     spool.Spool
	spare     []*schema.Batch // full-sized and empty
}

// waitingRows are those of one output that are not yet written. The spilled ones come first.
type waitingRows struct {
	spilled     []spool.Extent
	held        []*schema.Batch
	heldBytes   int
	bytes, rows int
	lastBatch   int
	isListed    bool // in the room's outputs
}

// hold takes the selected rows of some outputs.
func (s *sink) hold(outputs []*output, batch *schema.Batch) error {
	s.waiting.batches++
	for _, out := range outputs {
		s.holdSelected(out, batch)
	}

	for _, out := range outputs {
		isFull := out.waiting.bytes >= fullBytes || out.waiting.rows >= fullRows
		hasRoom := out.file != nil || len(s.open) < maxOpenFiles || s.isIdle(s.open[0])
		if isFull && hasRoom {
			if err := s.writeRowGroup(out); err != nil {
				return err
			}
		}
	}

	if s.waiting.heldBytes > maxHeldBytes {
		return s.freeMemory()
	}
	return nil
}

func (s *sink) isIdle(out *output) bool { return s.waiting.batches-out.waiting.lastBatch > idleBatches }

// list notes that an output has just had rows.
func (room *waitingRoom) list(out *output) {
	if out.waiting.lastBatch = room.batches; !out.waiting.isListed {
		out.waiting.isListed, room.outputs = true, append(room.outputs, out)
	}
}

func (s *sink) holdSelected(out *output, batch *schema.Batch) {
	room, w := &s.waiting, &out.waiting
	room.list(out)

	for rows := out.selected; len(rows) > 0; {
		if n := len(w.held); n == 0 || w.held[n-1].Len == vec.BatchRows {
			w.held = append(w.held, s.newBatch(n > 0))
		}
		last := w.held[len(w.held)-1]
		count, before := min(len(rows), vec.BatchRows-last.Len), vec.BatchSize(last)
		vec.AppendSelectedRows(last, batch, rows[:count])

		grown := vec.BatchSize(last) - before
		w.bytes, w.rows, w.heldBytes = w.bytes+grown, w.rows+count, w.heldBytes+grown
		room.heldBytes += grown
		rows = rows[count:]
	}
}

// newBatch returns an empty batch. Only one that is likely to fill up gets the memory of an earlier one.
func (s *sink) newBatch(likelyToFill bool) (batch *schema.Batch) {
	last := len(s.waiting.spare) - 1
	if last < 0 || !likelyToFill {
		return schema.NewBatch(s.columns)
	}
	batch, s.waiting.spare = s.waiting.spare[last], s.waiting.spare[:last]
	return batch
}

// freeMemory halves the rows in memory, the largest partition first.
func (s *sink) freeMemory() error {
	fullest := slices.SortedFunc(slices.Values(s.waiting.outputs), func(a, b *output) int {
		return cmp.Or(b.waiting.heldBytes-a.waiting.heldBytes, cmp.Compare(a.name, b.name))
	})

	for i := 0; s.waiting.heldBytes > maxHeldBytes/2; i++ {
		out, free := fullest[i], s.spill
		if wasClosed := out.hasFile && out.file == nil; s.isIdle(out) && !wasClosed {
			free = s.complete
		}
		if err := free(out); err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) spill(out *output) error {
	return s.release(out, func(batch *schema.Batch) error { return s.spillBatch(out, batch) })
}

func (s *sink) spillBatch(out *output, batch *schema.Batch) error {
	extent, err := s.waiting.spool.Put(batch)
	out.waiting.spilled = append(out.waiting.spilled, extent)
	return err
}

// release passes on the rows that an output has in memory.
func (s *sink) release(out *output, take func(*schema.Batch) error) error {
	w := &out.waiting
	for i, batch := range w.held {
		if err := s.env.Context.Err(); err != nil {
			return err
		}
		if err := take(batch); err != nil {
			return err
		}
		if batch.Reset(); i > 0 {
			s.waiting.spare = append(s.waiting.spare, batch)
		}
	}

	s.waiting.heldBytes -= w.heldBytes
	w.held, w.heldBytes = nil, 0
	return nil
}

func (s *sink) writeWaiting(out *output) error {
	w, write := &out.waiting, func(batch *schema.Batch) error { return s.write(out, batch) }
	if err := s.waiting.spool.Replay(s.env.Context, w.spilled, s.columns, write); err != nil {
		return err
	}
	w.spilled, w.bytes, w.rows = nil, 0, 0
	return s.release(out, write)
}

// writeRowGroup leaves none of an output's rows in memory, in the sink or in its writer.
func (s *sink) writeRowGroup(out *output) error {
	if err := s.writeWaiting(out); err != nil {
		return err
	}
	if flusher, ok := out.writer.(datasource.Flusher); ok {
		return s.wrapIn(out, flusher.Flush())
	}
	return nil
}

// complete writes an output's waiting rows, and closes its file.
func (s *sink) complete(out *output) error {
	if err := s.writeWaiting(out); err != nil || out.file == nil {
		return err
	}
	return s.closeFile(out)
}

// writeAll completes every output. Those with a file come first, so that none loses it to another.
func (s *sink) writeAll() error {
	if err := s.routeScattered(true); err != nil {
		return err
	}
	if s.clustered != nil {
		if err := s.writeClustered(); err != nil {
			return err
		}
	}

	slices.SortFunc(s.waiting.outputs, func(a, b *output) int { return cmp.Compare(a.name, b.name) })
	for _, out := range slices.Concat(s.open, s.waiting.outputs) {
		if err := s.complete(out); err != nil {
			return err
		}
		out.waiting.isListed = false
	}

	s.waiting.outputs = nil
	s.waiting.spool.Close()
	return s.awaitClosed()
}
