package catalog

import "github.com/skep/skep/internal/catalog/tabledef"

// Edit is one change to a catalog's definitions. It is plain data, so a catalog can journal it or send it to a server.
type Edit interface{ isEdit() }

// The edits. Each Put adds a definition, or replaces the one of that name.
type (
	// PutDatabase stores a database.
	PutDatabase struct{ Database Database }
	// DeleteDatabase removes a database, which must have no tables. A metastore removes its functions only by Cascade.
	DeleteDatabase struct {
		Name    string
		Cascade bool
	}

	// PutTable stores a table or a view. A metastore takes only the difference from Was, if that is not nil, and keeps
	// the definitions of partitions itself: Cascade gives them the new columns.
	PutTable struct {
		Table, Was *Table
		Cascade    bool
	}
	// DeleteTable removes a table and its partitions.
	DeleteTable struct{ Table *Table }

	// ReplaceTable gives a table another name, or other types of keys. Partitions are all that it then has.
	ReplaceTable struct {
		Old, New   *Table
		Partitions []Partition
	}
	// RenamePartition replaces the partition of some name.
	RenamePartition struct {
		Table     *Table
		Name      string
		Partition Partition
	}
	// ExchangePartitions moves the partitions that have some values of keys to another table.
	ExchangePartitions struct {
		From, To   *Table
		Values     map[string]string
		Partitions []Partition
	}
	// PutPartition stores a partition.
	PutPartition struct {
		Table     *Table
		Partition Partition
	}
	// DeletePartition removes a partition.
	DeletePartition struct {
		Table *Table
		Name  string
	}

	// PutLoads stores the ledger of a partition, or of the table if the name is empty. It goes with a change to the
	// table's files, after any other edit of that partition.
	PutLoads struct {
		Table       *Table
		Name, Loads string
	}

	// PutMetadata points an Iceberg table at new metadata, and creates it if the transaction has found none of that name.
	PutMetadata struct {
		Table  *Table
		Commit MetadataCommit
	}
	// Compact asks Hive to compact a partition of a transactional table, or the table if the name is empty.
	Compact struct {
		Table     *Table
		Partition string
		IsMajor   bool
	}

	// PutFunction stores a function's Java class. Only a metastore keeps its resources.
	PutFunction struct {
		Database, Name, Class string
		Resources             []tabledef.Resource
	}
	// DeleteFunction removes a function.
	DeleteFunction struct{ Database, Name string }

	// PutFormat stores a named format.
	PutFormat struct{ Format tabledef.NamedFormat }
	// DeleteFormat removes a named format.
	DeleteFormat struct{ Name string }
)

func (PutDatabase) isEdit()        {}
func (DeleteDatabase) isEdit()     {}
func (PutTable) isEdit()           {}
func (DeleteTable) isEdit()        {}
func (ReplaceTable) isEdit()       {}
func (RenamePartition) isEdit()    {}
func (ExchangePartitions) isEdit() {}
func (PutPartition) isEdit()       {}
func (DeletePartition) isEdit()    {}
func (PutLoads) isEdit()           {}
func (PutMetadata) isEdit()        {}
func (Compact) isEdit()            {}
func (PutFunction) isEdit()        {}
func (DeleteFunction) isEdit()     {}
func (PutFormat) isEdit()          {}
func (DeleteFormat) isEdit()       {}

// MetadataCommit is a change to an Iceberg table. It is made again if another program commits first, so it cannot be plain data.
type MetadataCommit interface {
	// Next writes the metadata that follows the current one, which is "" for a new table. It returns the properties that point there.
	Next(current string) (properties map[string]string, _ error)
	// Confirm is called once the change is known to be committed.
	Confirm()
	// Discard removes the files of a change that is known not to be committed.
	Discard()
}

// PutPartitions returns the edits that store some partitions of a table.
func PutPartitions(t *Table, parts ...Partition) []Edit {
	edits := make([]Edit, len(parts))
	for i, part := range parts {
		edits[i] = PutPartition{t, part}
	}
	return edits
}

// DeletePartitions returns the edits that remove some partitions of a table.
func DeletePartitions(t *Table, parts ...Partition) []Edit {
	edits := make([]Edit, len(parts))
	for i, part := range parts {
		edits[i] = DeletePartition{t, part.Name}
	}
	return edits
}
