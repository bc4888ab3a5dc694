package catalog

import (
	"cmp"
	"path"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fs/storage"
)

// Partition is one partition of a table.
type Partition struct {
	// Name is key=value for each key, escaped, with / between them.
	Name string
	// Location is empty for the default location, which is Name under the table's location.
	Location string
	// Storage is nil if the partition uses its table's storage descriptor. It never holds table properties.
	Storage *tabledef.StorageDescriptor
	// Inherits is set if the table's serde properties fill the gaps in Storage, as in Hive. Format versions 2 and 3 had no such partition.
	Inherits bool
	// Columns is nil if the partition has its table's.
	Columns    []Column
	Statistics *Statistics // may be nil
	// HasOwnBuckets is set if a metastore keeps a CLUSTERED BY for it that its table no longer has.
	HasOwnBuckets bool `json:"-"`
	// Loads is the text of its ledger. It goes where the partition does, and only a [PutLoads] changes it.
	Loads string `json:"-"`
}

// Dir returns the location of one of the table's partitions. For a partition with no name, that is the table's location.
func (t *Table) Dir(p Partition) string {
	switch {
	case p.Location != "":
		return p.Location
	case p.Name == "":
		return t.Location
	}
	return storage.Join(t.Location, p.Name)
}

// LoadsOf returns the text of a partition's ledger. That of the partition with no name is the table's.
func (t *Table) LoadsOf(p Partition) string {
	if p.Name == "" {
		return t.Loads
	}
	return p.Loads
}

// HasOwnLayout reports whether a partition has its own storage or columns.
func (p Partition) HasOwnLayout() bool { return p.Storage != nil || p.Columns != nil }

// ColumnsOf returns the columns in a partition's definition.
func (t *Table) ColumnsOf(p Partition) []Column {
	if p.Columns == nil {
		return t.Columns
	}
	return p.Columns
}

// StorageOf returns how a partition's files are stored. The table's properties apply too, unless the partition's serde sets them.
func (t *Table) StorageOf(p Partition) tabledef.StorageDescriptor {
	if p.Storage == nil {
		return t.Storage
	}
	merged := *p.Storage
	inherited := t.Storage.TableProperties
	if p.Inherits {
		inherited = tabledef.Merge(t.Storage.SerdeProperties, inherited)
	}
	merged.TableProperties = tabledef.WithoutHexOf(inherited, merged.SerdeProperties)
	for key := range merged.SerdeProperties {
		delete(merged.TableProperties, key)
	}
	return merged
}

// Where nothing can be renamed, rows are replaced by pointing the catalog at a new directory. That lies in a hidden one
// under the table's first location, so that MSCK takes it for no partition.
const versionPrefix = "_skep-"

// VersionRows is its name there for a table that has no keys.
const VersionRows = "rows"

// Root returns the table's location, or the one that it had before its rows were first replaced so.
func (t *Table) Root() string {
	if version := storage.Dir(t.Location); IsVersion(version) {
		return storage.Dir(version)
	}
	return t.Location
}

// VersionDir returns such a directory for a partition, or for the table if the name is empty.
func (t *Table) VersionDir(id, partition string) string {
	return storage.Join(t.Root(), versionPrefix+id+"/"+cmp.Or(partition, VersionRows))
}

// IsVersion reports whether a directory is one of those hidden ones.
func IsVersion(dir string) bool { return strings.HasPrefix(path.Base(dir), versionPrefix) }
