package acid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// editor deletes and updates rows. An update deletes a row, and inserts its new version. The rows are named by their
// files and offsets, so it reads each such file again, for their ids and for the columns that stay.
type editor struct {
	*Table
	updated, unchanged []int // the positions of columns
	reader             *Reader
	parts              map[string]catalog.Partition // by directory
	listed             map[string]file              // by location, of the folders that have been listed
	pending            table.Pending

	deletes  *deleteWriter
	inserts  table.Writer  // nil for a DELETE
	versions *schema.Batch // the new ones that inserts has yet to get, with their keys

	source *source // nil before the first row
}

// source is the file that is being edited.
type source struct {
	file
	name    string // as in INPUT__FILE__NAME
	dir     string // its partition's
	keys    *schema.Batch
	scanner datasource.Scanner
	cursor  datasource.Cursor
	batch   *schema.Batch // the unchanged columns, any events, and the offsets
}

func (t *Table) newEditor(spec table.WriteSpec) (_ *editor, err error) {
	change, err := t.Versions.Change(spec.Operation)
	if err != nil {
		return nil, err
	}

	e := &editor{Table: t, updated: spec.Updated, parts: map[string]catalog.Partition{}, listed: map[string]file{}, deletes: t.newDeleteWriter(change)}
	parts, err := t.Parts()
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		e.parts[t.Dir(part)] = part
	}
	if e.reader, err = t.rereader(); err != nil || spec.Operation == table.Delete {
		return e, err
	}

	e.unchanged = slices.DeleteFunc(vec.Positions(len(t.Columns)), func(i int) bool { return slices.Contains(e.updated, i) })
	e.versions = schema.NewBatch(catalog.Plain(t.AllColumns()))
	e.inserts, err = t.Table.BeginWrite(table.WriteSpec{Static: make([]string, len(t.PartitionKeys))})
	return e, err
}

// rereader returns a reader for which a column that a file lacks is NULL, since that loses nothing.
func (t *Table) rereader() (r *Reader, err error) {
	definition := *t.Definition()
	definition.Storage.Inferred = true
	events, err := EventFormat(t.env, &definition, fileformat.Reading)
	if err != nil {
		return nil, err
	}

	r = &Reader{Env: t.env, Store: t.Store, Events: func() (*table.Format, error) { return events, nil }}
	r.Plain, err = t.env.Format(t.DataColumns(), definition.Storage, fileformat.Reading)
	return r, err
}

// Write implements [table.Writer].
func (e *editor) Write(batch *schema.Batch) (err error) {
	values := e.Values(batch)
	for row := 0; row < batch.Len && err == nil; row++ {
		err = e.Change(batch.Vectors[0].Bytes(row), batch.Vectors[1].Ints[row], values, row)
	}
	return err
}

// Values implements [table.Editor].
func (e *editor) Values(batch *schema.Batch) []*schema.Vector {
	if e.updated == nil {
		return nil
	}
	return batch.Vectors[2 : 2+len(e.updated)]
}

// Change implements [table.Editor]. Rows must come sorted by file name and offset.
func (e *editor) Change(name []byte, offset int64, values []*schema.Vector, row int) error {
	if e.source == nil || e.source.name != string(name) {
		if err := e.open(string(name)); err != nil {
			return e.Wrap(err)
		}
	}
	at, id, err := e.source.seek(offset, len(e.unchanged))
	if err != nil {
		return e.Wrap(err)
	}

	e.pending.Rows++
	if err = e.deletes.add(e.source.dir, id); err != nil || values == nil {
		return err
	}

	for i, position := range e.updated {
		vec.AppendFrom(e.versions.Vectors[position], values[i], row)
	}
	for i, position := range e.unchanged {
		vec.AppendFrom(e.versions.Vectors[position], e.source.batch.Vectors[i], at)
	}
	for i, key := range e.source.keys.Vectors {
		vec.AppendFrom(e.versions.Vectors[len(e.Columns)+i], key, 0)
	}
	if e.versions.Len++; e.versions.Len < vec.BatchRows && (e.versions.Len%16 > 0 || vec.BatchSize(e.versions) < vec.BatchBytes) {
		return nil
	}
	return e.flush()
}

func (e *editor) flush() error {
	if e.versions.Len == 0 {
		return nil
	}
	defer e.versions.Reset()
	return e.inserts.Write(e.versions)
}

func (e *editor) open(name string) error {
	e.closeSource()
	location := strings.TrimPrefix(quote.ToBytes(name), "file:")
	s := &source{name: name}
	for s.dir = range storage.Upward(location) {
		if _, isPartition := e.parts[s.dir]; isPartition {
			break
		}
	}

	var err error
	if s.file, err = e.find(s.dir, location); err != nil {
		return err
	}
	format, err := e.reader.formatOf(s.file)
	if err != nil {
		return err
	}
	s.keys = hive.KeyValues(e.PartitionKeys, []string{e.parts[s.dir].Name})
	s.scanner = format.Scan(e.reader.peek(s.file), datasource.ScanRequest{
		Projection: slices.Concat(e.unchanged, format.Marks), WithOffsets: true, Strict: true,
		Ordered: true, Threads: e.env.Threads, Context: e.env.Context,
	})
	s.cursor, e.source = s.scanner.NewCursor(), s
	e.pending.Rewritten++
	return nil
}

// find lists the folder of a file, unless it has.
func (e *editor) find(dir, location string) (file, error) {
	if f, isListed := e.listed[location]; isListed {
		return f, nil
	}
	d, err := e.reader.list(dir)
	if err != nil {
		return file{}, err
	}

	in := folder{location: dir}
	if at := slices.IndexFunc(d.folders, func(f folder) bool { return storage.Within(location, f.location) }); at >= 0 {
		in = d.folders[at]
	}
	files, err := e.reader.filesIn(d, in)
	clear(e.listed)
	for _, f := range files {
		e.listed[f.Location] = f
	}

	f, isListed := e.listed[location]
	if err == nil && !isListed {
		err = fmt.Errorf("%s is gone; run this again", quote.Visible(location))
	}
	return f, err
}

// seek reads on to the row at an offset. It returns that row's place in the batch, and its id. Events follow some columns.
func (s *source) seek(offset int64, columns int) (at int, id rowID, err error) {
	offsets := func() []int64 { return s.batch.Vectors[len(s.batch.Vectors)-1].Ints }
	for s.batch == nil || offsets()[s.batch.Len-1] < offset {
		if s.batch, err = s.cursor.Next(); err != nil {
			return 0, id, err
		} else if s.batch == nil {
			return 0, id, fmt.Errorf("%s has changed while it was read", quote.Visible(s.Location))
		}
	}

	if at = int(offset - offsets()[0]); s.hasEvents {
		return at, idAt(s.batch.Vectors[columns:columns+tabledef.EventColumnCount], at), nil
	}
	id, err = s.firstID()
	id.row += offset
	return at, id, err
}

func (e *editor) closeSource() {
	if e.source != nil {
		e.source.scanner.Close()
	}
	e.source = nil
}

// Finish implements [table.Writer].
func (e *editor) Finish() (table.Pending, error) {
	e.closeSource()
	if err := e.deletes.finish(); err != nil || e.inserts == nil {
		return e.pending, e.Wrap(err)
	}
	if err := e.flush(); err != nil {
		return e.pending, err
	}
	_, err := e.inserts.Finish()
	return e.pending, err
}

// Abort implements [table.Writer].
func (e *editor) Abort() {
	e.closeSource()
	e.deletes.abort()
	if e.inserts != nil {
		e.inserts.Abort()
	}
}
