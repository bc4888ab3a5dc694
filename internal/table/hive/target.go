package hive

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fs/storage"
)

// target is a partition that a statement puts files in.
type target struct {
	*Table
	change          *commit.Change
	part            catalog.Partition
	dir             string
	isNew           bool            // the catalog lacks it
	isFile          bool            // the location names one file, not a directory
	isRelocated     bool            // dir is a new one, in place of the partition's own
	taken           map[string]bool // names in dir
	permissionsFrom string          // a file that is replaced, whose permissions the new ones get; may be empty
}

// target prepares a partition for new files, and registers it if it is new. If overwrite is set, it removes the files that are not in keep.
func (t *Table) target(change *commit.Change, name string, overwrite bool, keep ...string) (*target, error) {
	part, exists, err := t.Part(name)
	if err != nil {
		return nil, err
	}
	to := &target{Table: t, change: change, part: part, dir: t.Dir(part), isNew: !exists, taken: map[string]bool{}}
	// Once none of its old files is left, a partition is stored as its table says.
	if overwrite && keep == nil && part.HasOwnLayout() && t.Versions == nil {
		to.part = catalog.Partition{Name: part.Name, Location: part.Location, Loads: part.Loads}
		t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: to.part})
	}
	if !exists {
		if err := t.checkUnshared(to.dir); err != nil {
			return nil, err
		}
		t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: part})
	}
	if t.Versions != nil {
		return to, to.prepareVersion(overwrite)
	}
	if err = t.refuseMembers(to.dir); err != nil {
		return nil, t.wrap(err)
	}
	if err = t.refuseGoverned(to.dir); err != nil {
		return nil, err
	}
	entry, err := t.Store.Stat(t.env.Context, to.dir)
	to.isFile = err == nil && !entry.IsDir
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err = t.checkCreatable(to.dir); err != nil {
			return nil, err
		}
		if overwrite && t.Shared {
			if err = t.watch(change, part, to.dir); err != nil {
				return nil, err
			}
		}
		return to, change.MakeDir(to.dir)
	case err != nil:
		return nil, err
	case entry.IsArchive():
		return nil, t.wrap(archiveError(to.dir))
	case to.isFile && !overwrite:
		return nil, t.wrap(fmt.Errorf("its location %s is one file, so nothing can be added; use OVERWRITE, or a directory as the location",
			quote.Visible(to.dir)))
	}
	if !overwrite && strings.EqualFold(t.Storage.TableProperties["immutable"], "true") && storage.HoldsData(t.env.Context, t.Store, to.dir) {
		return nil, t.wrap(fmt.Errorf("it is immutable, and %s already has files; use OVERWRITE", quote.Visible(to.dir)))
	}
	if t.Shared && !exists && storage.HoldsData(t.env.Context, t.Store, to.dir) {
		if err = t.checkOnlyOwner(name, to.dir); err != nil {
			return nil, err
		}
	}
	if overwrite && keep == nil && !to.isFile && t.mustRelocate(to.dir) && storage.HoldsData(t.env.Context, t.Store, to.dir) {
		return to, to.relocate()
	}

	var removed []string
	if overwrite {
		removed, err = t.removeDataFiles(change, part, func(partition string) bool { return partition == part.Name }, keep)
		if len(removed) > 0 {
			to.permissionsFrom = removed[0]
		}
		if err != nil || to.isFile {
			return to, err
		}
	}
	entries, err := t.Store.List(t.env.Context, to.dir)
	for _, entry := range entries {
		// Treat the name of an orphaned checksum as taken. Otherwise Hadoop would check a new file against it.
		name := entry.Name()
		if strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc") {
			name = strings.TrimSuffix(name[1:], ".crc")
		}
		_, isRemoved := slices.BinarySearch(removed, storage.Join(to.dir, name))
		to.taken[name] = !isRemoved
	}
	return to, cmp.Or(err, t.wrap(storage.RefuseGoverned(t.env.Context, t.Store, entries)))
}

// checkCreatable refuses a location that is a pattern. A directory with that literal name would hide the files that it matches.
func (t *Table) checkCreatable(dir string) error {
	if !storage.IsPattern(dir) {
		return nil
	}
	if matches, _ := storage.DataFiles(t.env.Context, t.Store, dir, storage.Listing{Recursive: true, WholeArchives: true}); len(matches) > 0 || strings.ContainsAny(dir, "*?") {
		return t.wrap(fmt.Errorf("its location %s is a pattern, so it cannot be written; name a directory", quote.Visible(dir)))
	}
	return nil
}

// checkUnshared refuses a new partition in the directory of another, as after a RENAME. Each would read the rows of both.
func (t *Table) checkUnshared(dir string) error {
	relocated, err := t.RelocatedParts()
	for _, other := range relocated {
		if path.Base(other.Location) == path.Base(dir) && storage.Real(other.Location) == storage.Real(dir) {
			return t.wrap(fmt.Errorf("%s holds the partition %s; move that one's files and SET its LOCATION, or ADD this one with a LOCATION",
				quote.Visible(dir), quote.Visible(other.Name)))
		}
	}
	return err
}

// newLocation returns the location for a new file. If its name is taken, _copy_N goes before the last extension, as in Hive, or before all of .tar.gz.
func (to *target) newLocation(name string) string {
	if to.isFile {
		return to.dir
	}
	extension, _ := compress.ForArchive(name)
	extension = cmp.Or(extension, path.Ext(name))
	stem := strings.TrimSuffix(name, extension)
	for n := 1; to.taken[name]; n++ {
		name = fmt.Sprintf("%s_copy_%d%s", stem, n, extension)
	}
	to.taken[name] = true
	return storage.Join(to.dir, name)
}

// Load puts files into a partition as they are. It reports false if they were all there already.
func (t *Table) Load(change *commit.Change, partition string, files []storage.Entry, move, overwrite bool) (loaded bool, err error) {
	part, exists, err := t.Part(partition)
	if err != nil {
		return false, err
	}
	dir := storage.Real(t.Dir(part))
	var present []string
	files = slices.DeleteFunc(slices.Clone(files), func(file storage.Entry) bool {
		resolved := storage.Real(file.Location)
		isPresent := resolved == dir || storage.Dir(resolved) == dir || storage.Real(storage.Dir(file.Location)) == dir
		if isPresent {
			present = append(present, resolved)
		}
		return isPresent
	})
	if len(files) == 0 {
		if !exists {
			t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: part})
		}
		return false, nil
	}
	to, err := t.target(change, partition, overwrite, present...)
	if err == nil && to.isFile {
		expected, _ := fileformat.CompressionOf(to.dir)
		if given, _ := fileformat.CompressionOf(files[0].Location); len(files) > 1 || present != nil || given != expected {
			err = t.wrap(fmt.Errorf("its location %s is one file, which only one file with the same compression can replace", quote.Visible(to.dir)))
		}
	}
	if err == nil {
		err = to.takeTablesColumns()
		t.clearVoidLedger(part)
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = to.load(files[i], move)
	}
	return true, err
}

// Import copies the files of a partition that is new, or of a table that has no keys.
func (t *Table) Import(change *commit.Change, part catalog.Partition, files []storage.Entry) error {
	to, err := t.target(change, part.Name, false)
	if err != nil {
		return err
	}
	if storage.HoldsData(t.env.Context, t.Store, to.dir) {
		return t.wrap(fmt.Errorf("%s already holds files; IMPORT into a new table or partition", quote.Visible(to.dir)))
	}
	if to.part = part; part.HasOwnLayout() {
		t.Txn.Apply(catalog.PutPartition{Table: t.Table, Partition: part})
	}

	for _, file := range files {
		if err = to.load(file, false); err != nil {
			return err
		}
	}
	return nil
}

// takeTablesColumns readies an old partition for files that have the table's columns, which nothing converts.
func (to *target) takeTablesColumns() error {
	if to.part.Columns == nil {
		return nil
	}
	if !storage.HoldsData(to.env.Context, to.Store, to.dir) {
		to.part.Columns = nil
	} else if _, err := to.widen(&to.part, len(to.Columns)); err != nil {
		return err
	}

	for i, own := range to.part.Columns[:min(len(to.part.Columns), len(to.Columns))] {
		if column := to.Columns[i]; !own.Type.Equal(column.Type) {
			return to.wrapPartition(to.part, fmt.Errorf("it would read column %s of a new file as %s, which it still has; %s",
				quote.Visible(column.Name), quote.Visible(own.Type.String()), rewriteRemedy))
		}
	}
	to.Txn.Apply(catalog.PutPartition{Table: to.Table.Table, Partition: to.part})
	return nil
}

func (to *target) load(file storage.Entry, move bool) error {
	if storage.IsHidden(file.Name()) && !to.isFile {
		return fmt.Errorf("%s starts with _ or a dot, so Hive and skep would skip it; rename it", quote.Visible(file.Location))
	}
	if _, err := fileformat.CompressionOf(file.Location); err != nil {
		return fmt.Errorf("%s: %w", quote.Visible(file.Location), err)
	}
	if err := to.checkArchive(file); err != nil {
		return err
	}
	location := to.newLocation(file.Name())
	move = move && storage.SameServer(file.Location, location) // a file on another server is copied, and never removed
	canMove, err := to.change.CanMove(file.Location, location)
	if err != nil {
		return err
	}
	// Open it only once: a pipe or a mailbox server delivers its content only once.
	source, _, err := to.File(file.Location).Open()
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // nothing was written
	buffered := bufio.NewReaderSize(source, 1<<20)
	head, err := buffered.Peek(fileformat.HeadBytes)
	if err != nil && err != io.EOF {
		return err
	}
	if err = to.checkFormat(file, head); err != nil {
		return err
	}
	if canMove && move {
		return to.change.Move(file.Location, location)
	}
	copied, err := to.change.Create(location, to.permissionsFrom)
	if err != nil {
		return err
	}
	_, err = buffered.WriteTo(copied)
	err = cmp.Or(err, copied.Close())
	if err == nil && move {
		err = to.change.Remove(file.Location, storage.Delete)
	}
	return err
}

func (to *target) checkFormat(file storage.Entry, head []byte) error {
	format, err := to.formatOf(to.part, fileformat.Defining)
	if err != nil {
		return err
	}
	return format.Info.CheckLoad(file.Location, head)
}
