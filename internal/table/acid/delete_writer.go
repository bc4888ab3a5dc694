package acid

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/exec/sorter"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// deleteWriter writes delete deltas. Hive needs a file for each bucket, with its ids in order.
type deleteWriter struct {
	table  *Table
	change *commit.Change

	dirs   []string      // of the partitions, in the order in which they came
	added  *schema.Batch // a place in dirs, a bucket's number, and an id
	sorted sorter.Spilling

	// These are of the file that is being written.
	key      [2]int64
	file     io.WriteCloser
	buffered *bufio.Writer
	events   *eventWriter
	nulls    *schema.Batch // the rows of its events
}

func (t *Table) newDeleteWriter(change *commit.Change) *deleteWriter {
	const maxHeldBytes = 64 << 20

	columns := slices.Repeat([]schema.Column{{Type: schema.Type{Kind: schema.BigInt}}}, 5)
	w := &deleteWriter{table: t, change: change, added: schema.NewBatch(columns), nulls: schema.NewBatch(t.DataColumns())}
	w.sorted = sorter.Spilling{Columns: columns, MaxBytes: maxHeldBytes}
	for i := range columns {
		w.sorted.Keys = append(w.sorted.Keys, sorter.Key{Column: i})
	}
	return w
}

func (w *deleteWriter) add(dir string, id rowID) error {
	at := len(w.dirs) - 1
	if at < 0 || w.dirs[at] != dir {
		if at = slices.Index(w.dirs, dir); at < 0 {
			at, w.dirs = len(w.dirs), append(w.dirs, dir)
		}
	}

	for i, value := range [...]int64{int64(at), id.bucketNumber(), id.origin, id.bucket, id.row} {
		vec.AppendInt(w.added.Vectors[i], value)
	}
	if w.added.Len++; w.added.Len < vec.BatchRows {
		return nil
	}
	return w.sortAdded()
}

func (w *deleteWriter) sortAdded() error {
	if w.added.Len == 0 {
		return nil
	}
	defer w.added.Reset()
	return w.sorted.Add(w.added)
}

func (w *deleteWriter) finish() error {
	if err := w.sortAdded(); err != nil {
		return err
	}
	if err := w.sorted.Drain(w.table.env.Context, w.write); err != nil {
		return err
	}
	return w.closeFile()
}

func (w *deleteWriter) write(batch *schema.Batch) error {
	for row := range batch.Len {
		value := func(column int) int64 { return batch.Vectors[column].Ints[row] }
		if key := [2]int64{value(0), value(1)}; w.file == nil || key != w.key {
			if err := w.openFile(key); err != nil {
				return err
			}
		}
		w.events.add(tabledef.DeleteEvent, rowID{value(2), value(3), value(4)})
	}
	return w.flush()
}

func (w *deleteWriter) flush() error {
	for _, v := range w.nulls.Vectors {
		for v.Truncate(min(v.Len(), w.events.events.Len)); v.Len() < w.events.events.Len; {
			v.AppendNull()
		}
	}
	return w.events.flush(w.nulls.Vectors)
}

func (w *deleteWriter) openFile(key [2]int64) (err error) {
	if err = w.closeFile(); err != nil {
		return err
	}
	location := storage.Join(storage.Join(w.dirs[key[0]], w.table.deltaName(deleteDelta, 0)), eventsFile(key[1]))
	if w.file, err = w.change.Create(location, ""); err != nil {
		return err
	}
	w.key, w.buffered = key, bufio.NewWriter(w.file)
	w.events, err = w.table.newEventWriter(w.buffered, datasource.WriteOptions{Name: location, Threads: w.table.env.Threads})
	return err
}

func (w *deleteWriter) closeFile() error {
	if w.file == nil {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	file := w.file
	w.file = nil
	return cmp.Or(w.events.Close(), w.buffered.Flush(), file.Close())
}

func (w *deleteWriter) abort() {
	if w.sorted.Close(); w.file != nil {
		_ = w.file.Close() // the change is about to be undone
	}
	w.file = nil
}
