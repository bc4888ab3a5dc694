// Package hive is a table in the layout of Hive, and manages its files: it lists them, scans them for queries, and writes and removes them for statements.
package hive

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/skep/skep/internal/table"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/schema"
)

// RecursiveSetting makes a table include the files in its subdirectories.
const RecursiveSetting = "mapreduce.input.fileinputformat.input.dir.recursive"

// Table is a table as one statement sees it.
type Table struct {
	*catalog.Table
	Txn   catalog.Txn
	Store storage.Store
	Home  catalog.Home
	// Shared is set if it is a cluster's, whose other programs use it meanwhile.
	Shared bool

	// PartitionNames loads the names of the partitions, in order.
	PartitionNames func() ([]string, error)
	// RelocatedParts loads the partitions that are not in their default location.
	RelocatedParts func() ([]catalog.Partition, error)

	// Versions is nil unless the table is transactional.
	Versions Versions
	// Governed may be nil. Only a scan uses it.
	Governed Governed
	// FormatOfFile, if set, gives each file a format of its own.
	FormatOfFile func(storage.Entry) (*table.Format, error)

	env           *table.Env
	allPartitions func() ([]catalog.Partition, error)
	guard         func() (*commit.TableGuard, error)
	formats       map[formatKey]*table.Format
	plain         storage.PlainDirs
}

// Open returns the table for a definition. Its partitions and formats are loaded on first use.
func Open(definition *catalog.Table, c catalog.Txn, env *table.Env) *Table {
	traits := c.Traits()
	if definition.Listed != nil {
		traits.Store = definition.Listed.Store
	}

	return &Table{
		Table: definition, Txn: c, Store: traits.Store, Home: traits.Home, Shared: traits.Shared,
		env: env, formats: map[formatKey]*table.Format{}, plain: storage.PlainDirs{},
		PartitionNames: sync.OnceValues(func() ([]string, error) { return c.PartitionNames(definition) }),
		RelocatedParts: sync.OnceValues(func() ([]catalog.Partition, error) { return c.RelocatedPartitions(definition) }),
		guard: sync.OnceValues(func() (*commit.TableGuard, error) {
			locations, err := catalog.Locations(c, definition)
			if err != nil {
				return nil, err
			}
			return env.Guard.ForTable(definition.ID(), locations)
		}),
		allPartitions: sync.OnceValues(func() ([]catalog.Partition, error) { return c.Partitions(definition) }),
	}
}

// DataColumns returns the columns that the files hold.
func (t *Table) DataColumns() []schema.Column { return catalog.Plain(t.Columns) }

// Wrap adds the table's name to an error, which may be nil.
func (t *Table) Wrap(err error) error { return t.wrap(err) }

func (t *Table) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.Describe(), err)
}

// Files lists the data files of a partition.
func (t *Table) Files(part catalog.Partition) ([]storage.Entry, error) {
	return t.list(part, t.env.Listing())
}

// WholeFiles is like Files, but lists an archive in place of its members.
func (t *Table) WholeFiles(part catalog.Partition) ([]storage.Entry, error) {
	listing := t.env.Listing()
	listing.WholeArchives = true
	return t.list(part, listing)
}

func (t *Table) list(part catalog.Partition, listing storage.Listing) ([]storage.Entry, error) {
	if t.Listed != nil {
		return t.Listed.Files[part.Name], nil
	}

	dir := t.Dir(part)
	listing.Plain = t.plain
	files, err := storage.DataFiles(t.env.Context, t.Store, dir, listing)
	if files == nil && storage.IgnoreMissing(err) == nil {
		if err := t.CheckNoStrayRows(&part); err != nil {
			return nil, err
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if exists, existsErr := storage.Exists(t.env.Context, t.Store, dir); !exists && existsErr == nil && files == nil {
			return nil, t.reportMissing(dir, err)
		}
	}
	return files, t.wrapListing(err)
}

// reportMissing fails for a location that does not exist, so that a late or lost feed is not taken for an empty one.
func (t *Table) reportMissing(dir string, cause error) error {
	if t.PartitionKeys != nil && dir == t.Location && t.Home.Holds(dir) {
		return nil // the catalog says that it has no partitions, and no feed arrives in the warehouse
	}
	if t.isOwnDirectory(dir) && !t.env.Storing && !t.env.Strict {
		// A copy of a warehouse, as by Git, loses its empty directories, and must still open.
		t.env.Notice(fmt.Sprintf("the directory %s of %s is gone, and is read as empty", quote.Visible(dir), t.Describe()))
		return nil
	}
	if !t.env.AllowsMissing {
		return t.wrap(fmt.Errorf("%w; if it is meant to be empty, make the directory, or SET skep.strict=false", cause))
	}
	t.env.Warn(fmt.Sprintf("reading %s: the location %s does not exist, so it gives no rows", t.Describe(), quote.Visible(dir)))
	return nil
}

// isOwnDirectory reports whether the warehouse chose a directory, and not the user.
func (t *Table) isOwnDirectory(dir string) bool {
	if !t.Home.Holds(dir) {
		return false
	}
	base := path.Base(t.Location)
	isDefault := base == t.Name || base == t.FullName()
	return !t.External || (isDefault && storage.Within(dir, t.Location))
}

func (t *Table) wrapListing(err error) error {
	if _, nested := errors.AsType[*storage.SubdirectoryError](err); nested {
		err = fmt.Errorf("%w; declare the table PARTITIONED BY, or SET %s=true", err, RecursiveSetting)
	}
	return t.wrap(err)
}

// File returns one of the table's files, ready for a scan.
func (t *Table) File(location string) datasource.File {
	return t.env.Files(t.Store, []storage.Entry{{Location: location}})[0]
}
