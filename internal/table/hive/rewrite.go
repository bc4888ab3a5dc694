package hive

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/schema"
)

// rewrite deletes or updates the rows of one statement. It replaces only the files that hold them.
type rewrite struct {
	*Table
	pending table.Pending
	change  *commit.Change
	columns []int // the positions of the updated columns
	tally   datasource.Tally
	// replaced has the real paths of the files that have been replaced.
	replaced map[string]bool
	// parts has the partitions by their directories.
	parts    map[string]catalog.Partition
	arePlain map[string]bool // by the partition's name

	name     string // of the current file, as in INPUT__FILE__NAME
	offset   int64  // of the last record that was changed in it
	editor   datasource.Editor
	file     io.WriteCloser
	buffered *bufio.Writer
}

// newRewrite starts to delete rows, and to update the columns at the given positions.
func (t *Table) newRewrite(change *commit.Change, columns []int) (*rewrite, error) {
	if _, err := t.editableFormatOf(catalog.Partition{}); err != nil {
		return nil, err
	}
	parts, err := t.Parts()
	r := &rewrite{
		Table: t, change: change, columns: columns,
		replaced: map[string]bool{}, parts: map[string]catalog.Partition{}, arePlain: map[string]bool{},
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		r.parts[t.Dir(parts[i])] = parts[i]
		_, err = t.editableFormatOf(parts[i])
	}
	return r, err
}

func (t *Table) editableFormatOf(part catalog.Partition) (datasource.Editable, error) {
	format, err := t.formatOf(part, fileformat.Reading)
	if err != nil {
		return nil, err
	}
	if format.HasSchema && part.Columns != nil {
		part.Columns = nil // so that a file keeps the fields which the partition hides
		return t.editableFormatOf(part)
	}

	editable, keepsBytes := ownFormat(format).Format.(datasource.Editable)
	if !keepsBytes {
		if editable, err = t.recodableOf(part); err != nil {
			return nil, err
		}
	}
	if e, ok := format.Format.(*evolved); ok {
		return evolvedEditable{editable, e}, nil
	}
	return editable, nil
}

func (t *Table) recodableOf(part catalog.Partition) (datasource.Editable, error) {
	writing, err := t.writableFormatOf(part)
	if err != nil {
		return nil, err
	}
	l, err := t.layoutOf(part)
	if err != nil {
		return nil, t.wrap(err)
	}
	l.storage.Inferred = true // a column that a file lacks loses nothing by being written as NULL
	reading, err := t.env.Format(l.columns, l.storage, fileformat.Reading)
	return recodable{t.env, reading, ownFormat(writing)}, t.wrap(err)
}

// Write applies a batch of changes. Each row starts with a file name, a record offset and the new values.
// If there are no columns to update, the rows are deleted.
func (r *rewrite) Write(batch *schema.Batch) (err error) {
	values := r.Values(batch)
	for row := 0; row < batch.Len && err == nil; row++ {
		err = r.Change(batch.Vectors[0].Bytes(row), batch.Vectors[1].Ints[row], values, row)
	}
	return err
}

// Values returns the new values in a batch for Write, as Change takes them.
func (r *rewrite) Values(batch *schema.Batch) []*schema.Vector {
	if r.columns == nil {
		return nil
	}
	values := make([]*schema.Vector, len(r.Columns))
	for i, position := range r.columns {
		values[position] = batch.Vectors[2+i]
	}
	return values
}

// Change updates a record from one row of values, or deletes it if they are nil. Records must come sorted by file name and offset.
func (r *rewrite) Change(file []byte, offset int64, values []*schema.Vector, row int) error {
	if string(file) != r.name {
		if err := r.switchFile(string(file)); err != nil {
			return r.wrap(err)
		}
	} else if offset == r.offset {
		return nil // two partitions share the file
	}
	if r.editor == nil {
		return nil // it has been changed under another name
	}
	r.offset = offset
	r.pending.Rows++
	if values == nil {
		return r.wrap(r.editor.Delete(offset))
	}
	return r.wrap(r.editor.Update(offset, values, row))
}

func (r *rewrite) switchFile(name string) (err error) {
	if err = r.endFile(); err != nil {
		return err
	}
	// Replace the target of a link, and keep the link.
	given := strings.TrimPrefix(quote.ToBytes(name), "file:")
	if err = r.refuseMembers(given); err != nil {
		return err
	}
	location := storage.Real(given)
	r.name = name
	if r.replaced[location] {
		return nil
	}
	r.replaced[location] = true
	part := r.partitionOf(given)
	if !r.arePlain[part.Name] { // a scan may read a transactional table's directory, and this listing refuses one
		if _, err = r.WholeFiles(part); err != nil {
			return err
		}
		r.arePlain[part.Name] = true
	}
	if err = r.checkEditable(part, given); err != nil {
		return err
	}
	if err = r.checkUpdatable(r.columns, storage.Dir(given)); err != nil {
		return err
	}
	if part, err = r.widenForUpdate(part); err != nil {
		return err
	}
	format, err := r.editableFormatOf(part)
	if err != nil {
		return err
	}
	if dir := storage.Real(r.Dir(part)); location != dir && storage.Within(location, dir) {
		if err = r.watch(r.change, part, dir); err != nil {
			return err
		}
		r.change.Claim(dir)
	}
	r.env.Log.NoteRemoved([]string{location})
	if err = r.removeFile(r.change, location, storage.Delete); err != nil {
		return err
	}
	if r.file, err = r.change.Create(location, location); err != nil {
		return err
	}
	r.pending.Rewritten++
	r.buffered = bufio.NewWriterSize(r.file, 256<<10)
	r.editor, err = format.NewEditor(r.File(given), r.buffered, r.env.Strict)
	return err
}

// widenForUpdate widens a partition if it lacks one of the updated columns, or has it in another type.
func (r *rewrite) widenForUpdate(part catalog.Partition) (catalog.Partition, error) {
	own := r.ColumnsOf(part)
	if !slices.ContainsFunc(r.columns, func(i int) bool { return i >= len(own) || !own[i].Type.Equal(r.Columns[i].Type) }) {
		return part, nil
	}
	widened, err := r.widen(&part, slices.Max(r.columns)+1)
	if widened {
		r.Txn.Apply(catalog.PutPartition{Table: r.Table.Table, Partition: part})
	}
	return part, err
}

// partitionOf finds the partition that a file was read from.
func (r *rewrite) partitionOf(file string) catalog.Partition {
	for place := range storage.Upward(file) {
		if part, found := r.parts[place]; found {
			return part
		}
	}
	// A partition whose location is a pattern is not found above, so search the files that it matches.
	for dir, part := range r.parts {
		if !part.HasOwnLayout() || !storage.IsPattern(dir) {
			continue
		}
		if files, _ := r.Files(part); slices.ContainsFunc(files, func(entry storage.Entry) bool { return entry.Location == file }) {
			return part
		}
	}
	return catalog.Partition{Location: storage.Dir(file)}
}

// checkEditable refuses a file that also belongs to another table or partition,
// or that a link leads to in a protected directory, such as a home directory.
func (r *rewrite) checkEditable(part catalog.Partition, file string) error {
	locations, err := catalog.Locations(r.Txn, r.Table.Table)
	if err != nil {
		return err
	}
	store := r.Store
	dir := store.Identity(r.env.Context, storage.Dir(file))
	if !slices.ContainsFunc(r.env.Guard.Roots(locations), func(root string) bool {
		return storage.Within(dir, root) || root == store.Identity(r.env.Context, file)
	}) {
		if err = r.env.Guard.CheckOverwrite(storage.Dir(file)); err != nil {
			return r.wrap(err)
		}
	}
	if storage.IsPattern(part.Location) && !storage.Within(file, part.Location) {
		part.Location = storage.Dir(file)
	}
	return r.checkChange(part, []string{store.Identity(r.env.Context, file)}, func(partition string) bool {
		_, wasRead := r.env.Log.FilesRead(r.Table.Table, partition)
		return wasRead
	})
}

func (r *rewrite) endFile() error {
	if r.editor == nil {
		return nil
	}
	err := cmp.Or(r.editor.Finish(), r.buffered.Flush(), r.file.Close())
	r.tally.Add(r.editor.Tally())
	r.editor.Close()
	r.editor, r.file = nil, nil
	return err
}

// Finish ends the last file.
func (r *rewrite) Finish() (table.Pending, error) {
	if err := r.endFile(); err != nil {
		return table.Pending{}, r.wrap(err)
	}
	r.env.WarnOf("writing "+r.Describe(), &r.tally)
	return r.pending, nil
}

// Abort releases a file that Finish has not closed.
func (r *rewrite) Abort() {
	if r.editor != nil {
		r.editor.Close()
	}
	if r.file != nil {
		_ = r.file.Close() // the change is about to be undone
	}
}
