package acid

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// numbering gives each new file of a partition another pair of a bucket and a statement.
type numbering struct {
	files                     int
	source, bucket, statement int // of the last
}

// NewFile makes a statement of each pass over the buckets, or of each file if there are none. A second bucket would do for
// those too, but Hive 3's minor compaction then repeats their deletes, and it fails on its own result. A base has no choice.
func (t versions) NewFile(dir string, bucket, source int, op table.Operation) (hive.NewFile, error) {
	n := cmp.Or(t.numbering[dir], &numbering{})
	if t.Bucketing == nil && op == table.Overwrite {
		bucket = n.files
	} else if n.files > 0 && (source != n.source || bucket <= n.bucket) {
		n.statement++
	}
	n.files, n.source, n.bucket, t.numbering[dir] = n.files+1, source, bucket, n
	statement := n.statement

	name := t.deltaName(delta, statement)
	switch {
	case t.isFull && (bucket >= maxBuckets || statement >= maxStatements):
		return hive.NewFile{}, fmt.Errorf("one write can give a partition of a full ACID table only %d buckets, or files", maxBuckets)
	case op == table.Overwrite && statement > 0:
		return hive.NewFile{}, fmt.Errorf("a base has one file for each bucket, so %s takes one source at a time; load the others afterwards", option.Overwrite)
	case op == table.Overwrite:
		name = fmt.Sprintf("%s_%07d", base, t.writeID)
	}

	folder := storage.Join(dir, name)
	if !t.isFull {
		return hive.NewFile{Location: storage.Join(folder, fmt.Sprintf("%06d_0", bucket))}, nil
	}
	location := storage.Join(folder, eventsFile(int64(bucket)))
	next := rowID{origin: t.writeID, bucket: encodeBucket(int64(bucket), int64(statement))}
	t.firstIDs[location] = next
	return hive.NewFile{
		Location: location,
		NewWriter: func(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
			events, err := t.newEventWriter(out, options)
			return &insertWriter{events, next}, err
		},
	}, nil
}

func (t *Table) deltaName(kind string, statement int) string {
	return fmt.Sprintf("%s_%07d_%07d_%04d", kind, t.writeID, t.writeID, statement)
}

func eventsFile(bucket int64) string { return fmt.Sprintf("bucket_%05d", bucket) }

// eventWriter writes a file of events.
type eventWriter struct {
	datasource.Writer
	columns []schema.Column
	writeID int64
	events  *schema.Batch // of the rows that are to be written next
}

func (t *Table) newEventWriter(out io.Writer, options datasource.WriteOptions) (*eventWriter, error) {
	format, err := t.newEvents()
	if err != nil {
		return nil, err
	}
	w := &eventWriter{columns: format.Columns, writeID: t.writeID, events: schema.NewBatch(tabledef.EventColumns())}
	w.Writer, err = format.NewWriter(out, options)
	return w, err
}

func (w *eventWriter) add(operation int64, id rowID) {
	for i, value := range [...]int64{operation, id.origin, id.bucket, id.row, w.writeID} {
		vec.AppendInt(w.events.Vectors[i], value)
	}
	w.events.Len++
}

// flush writes the events that have been added, with the vectors of their rows.
func (w *eventWriter) flush(rows []*schema.Vector) error {
	defer w.events.Reset()
	own := len(w.columns) - tabledef.EventColumnCount
	return w.Write(&schema.Batch{Columns: w.columns, Vectors: slices.Concat(rows[:own], w.events.Vectors), Len: w.events.Len})
}

// insertWriter gives new rows their ids.
type insertWriter struct {
	*eventWriter
	next rowID
}

func (w *insertWriter) Write(batch *schema.Batch) error {
	for range batch.Len {
		w.add(tabledef.InsertEvent, w.next)
		w.next.row++
	}
	return w.flush(batch.Vectors)
}

// Flush implements [datasource.Flusher].
func (w *insertWriter) Flush() error { return w.Writer.(datasource.Flusher).Flush() }
