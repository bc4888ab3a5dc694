package rcfile

import (
	"cmp"
	"io"
	"strconv"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/writable"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/schema"
)

// A row group ends once it has this many bytes, as in Hive, or this many rows, since a NULL may take no bytes.
const groupBytes, groupRows = 4 << 20, 1 << 20

// cells collects one column of a row group.
type cells struct {
	data, lengths []byte
	last, count   int // the run of equal lengths that is not yet in lengths
}

// end adds the cell that the caller has appended to c.data, with the result data.
func (c *cells) end(data []byte) {
	if length := len(data) - len(c.data); length != c.last {
		c.endRun()
		c.last = length
	}
	c.data = data
	c.count++
}

func (c *cells) endRun() {
	if c.count > 0 {
		c.lengths = scalar.AppendVLong(c.lengths, c.last)
	}
	if c.count > 1 {
		c.lengths = scalar.AppendVLong(c.lengths, ^(c.count - 1))
	}
	c.count = 0
}

// writer writes one file.
type writer struct {
	out     io.Writer
	header  writable.Header
	cells   []cells
	columns []datasource.Writer
	rows    int // in the group
	started bool
}

func (f *format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	if f.traits.WriteError != nil {
		return nil, f.traits.WriteError
	}
	w := &writer{out: out, cells: make([]cells, len(f.columns))}
	w.header = writable.Header{Codec: f.codec, Metadata: f.serde.metadata()}
	w.header.Metadata[columnCount] = strconv.Itoa(len(f.columns))
	for i := range f.columns {
		column, err := f.serde.newWriter(i, &w.cells[i], datasource.WriteOptions{Strict: options.Strict, OnProblem: options.OnProblem})
		if err != nil {
			return nil, err
		}
		w.columns = append(w.columns, column)
	}
	_, err := out.Write(w.header.Append(nil))
	return w, err
}

func (w *writer) Write(batch *schema.Batch) error {
	size := 0
	for i, column := range w.columns {
		if err := column.Write(&schema.Batch{Columns: batch.Columns[i : i+1], Vectors: batch.Vectors[i : i+1], Len: batch.Len}); err != nil {
			return err
		}
		size += len(w.cells[i].data)
	}
	if w.rows += batch.Len; size >= groupBytes || w.rows >= groupRows {
		return w.writeGroup()
	}
	return nil
}

// Flush implements [datasource.Flusher].
func (w *writer) Flush() error {
	defer clear(w.cells)
	return w.writeGroup()
}

func (w *writer) writeGroup() (err error) {
	if w.rows == 0 {
		return nil
	}
	key := scalar.AppendVLong(nil, w.rows)
	var values, head []byte
	for i := range w.cells {
		c, start := &w.cells[i], len(values)
		if values, err = w.header.Compress(values, c.data); err != nil {
			return err
		}
		c.endRun()
		key = writable.AppendText(scalar.AppendVLong(scalar.AppendVLong(key, len(values)-start), len(c.data)), c.lengths)
		c.data, c.lengths = c.data[:0], c.lengths[:0]
	}
	storedKey, err := w.header.Compress(nil, key)
	if err != nil {
		return err
	}
	if w.started {
		head = w.header.AppendSync(head)
	}
	w.rows, w.started = 0, true
	head = writable.AppendInt(writable.AppendInt(writable.AppendInt(head, len(key)+len(values)), len(key)), len(storedKey))
	if _, err = w.out.Write(append(head, storedKey...)); err == nil {
		_, err = w.out.Write(values)
	}
	return err
}

func (w *writer) Close() (err error) {
	for _, column := range w.columns {
		err = cmp.Or(err, column.Close())
	}
	return cmp.Or(err, w.writeGroup())
}

func (w *writer) Tally() *datasource.Tally {
	var tally datasource.Tally
	for _, column := range w.columns {
		tally.Add(column.Tally())
	}
	return &tally
}
