package catalog

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/spelling"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/schema"
)

// DefaultDatabase always exists. Its tables are in the warehouse's root directory.
const DefaultDatabase = "default"

// Database is a set of tables.
type Database struct {
	Name, Comment, Location string
	Properties              map[string]string
}

// Table is a table or, if View is set, a view.
type Table struct {
	Database string `json:"-"`
	Name     string `json:"-"`

	Columns       []Column                   `json:"columns"`
	PartitionKeys []Column                   `json:"partitionKeys,omitempty"`
	Comment       string                     `json:"comment,omitempty"`
	External      bool                       `json:"external,omitempty"`
	Location      string                     `json:"location,omitempty"`
	Storage       tabledef.StorageDescriptor `json:"storage"`
	View          *View                      `json:"view,omitempty"`

	Constraints []tabledef.Constraint `json:"constraints,omitempty"`
	Bucketing   *tabledef.Bucketing   `json:"bucketing,omitempty"`
	// Statistics is nil for a partitioned table.
	Statistics *Statistics `json:"statistics,omitempty"`
	// Loads is [Partition.Loads] for a table that has no keys.
	Loads string `json:"loads,omitempty"`

	// FromSpark is set for a table in a metastore that Spark defines in its own way. Only such a table has Defaults.
	FromSpark bool      `json:"fromSpark,omitempty"`
	Defaults  []Default `json:"-"`

	// HasHiddenKeys is set if the table is also partitioned by what it computes from its Columns, as Iceberg's may be.
	HasHiddenKeys bool `json:"-"`
	// Unwritable, if set, is why skep cannot put a file in a table of a metastore.
	Unwritable string `json:"unwritable,omitempty"`
	// Listed is set for a table of loose files, which are read in place of those at its location.
	Listed *Listed `json:"-"`
	// Spellings has the names of its columns in those files, if they gave it its columns.
	Spellings spelling.Set `json:"-"`
}

// WithStaticKeys returns a table as a statement sees it that gives values to some keys. Iceberg's stand among its columns,
// so these become its PartitionKeys. Any other table stays as it is.
func (t *Table) WithStaticKeys(names []string) *Table {
	if len(names) == 0 || !t.Storage.IsIceberg() {
		return t
	}

	keyed := *t
	keyed.Columns, keyed.PartitionKeys = nil, nil
	for _, column := range t.Columns {
		if slices.Contains(names, column.Name) {
			keyed.PartitionKeys = append(keyed.PartitionKeys, column)
		} else {
			keyed.Columns = append(keyed.Columns, column)
		}
	}
	keyed.Constraints = slices.DeleteFunc(slices.Clone(t.Constraints), func(c tabledef.Constraint) bool { return slices.Contains(names, c.Columns[0]) })
	return &keyed
}

// MayHideKey reports whether a name is that of a column that may be a key too, as in Iceberg.
func (t *Table) MayHideKey(name string) bool {
	return t.Storage.IsIceberg() && slices.ContainsFunc(t.Columns, func(column Column) bool { return column.Name == name })
}

// BucketsLike reports whether a row is in the same bucket, and in the same order, in both tables.
func (t *Table) BucketsLike(other *Table) bool {
	return reflect.DeepEqual(t.Bucketing, other.Bucketing) &&
		(t.Bucketing == nil || t.Storage.HashesByMurmur() == other.Storage.HashesByMurmur())
}

// Listed is the files of a table that is stored in no catalog.
type Listed struct {
	Store storage.Store
	// Files are by the name of their partition, which is "" if the table has no keys.
	Files map[string][]storage.Entry
	// Define, if set, says that the table is only a name so far. It attaches the real one, and must be called between statements.
	Define func() error
}

// Default is the value of a column in the files that lack it.
type Default struct {
	Column     int // a position
	Expression string
}

// Statistics is what ANALYZE has counted. The rows are taken as current for as long as the other two are.
type Statistics struct {
	Rows  int64 `json:"rows"`
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// View is the query of a view.
type View struct {
	Database string `json:"database"` // in which the query's table names are resolved
	Text     string `json:"text"`
	// Sources are the query's own names for the view's columns.
	Sources []string `json:"sources"`
	// Expanded is the text of a new view as Hive stores it, which means the same in any database.
	Expanded string `json:"-"`
}

// FullName returns database.table.
func (t *Table) FullName() string { return t.Database + "." + t.Name }

// Describe names the table for a message.
func (t *Table) Describe() string {
	if t.Name == "" {
		return "directory " + quote.Visible(t.Location)
	}
	return "table " + t.FullName()
}

// PurgeProperty makes DROP and TRUNCATE delete the files of an external table.
const PurgeProperty = "external.table.purge"

// Purges reports whether a table is external, and has PurgeProperty set.
func (t *Table) Purges() bool {
	return t.External && strings.EqualFold(t.Storage.TableProperties[PurgeProperty], "true")
}

// OwnsFiles reports whether a table's files go with it.
func (t *Table) OwnsFiles() bool { return t.View == nil && (!t.External || t.Purges()) }

// Column is a column of a table.
type Column struct {
	schema.Column
	Comment string
	// IsInstant is set for a TIMESTAMP WITH LOCAL TIME ZONE, whose Type is STRING.
	IsInstant bool
}

// NewColumn returns a column whose type may be [tabledef.Instant].
func NewColumn(declared schema.Column, comment string) Column {
	isInstant := declared.Type.Kind == tabledef.Instant
	if isInstant {
		declared.Type.Kind = schema.String
	}
	return Column{declared, comment, isInstant}
}

// TypeName returns its type as Hive stores it.
func (c Column) TypeName() string {
	if c.IsInstant {
		return tabledef.InstantName
	}
	return c.Type.String()
}

// Instants returns the positions of those among some columns that are instants.
func Instants(columns []Column) (positions []int) {
	for i, column := range columns {
		if column.IsInstant {
			positions = append(positions, i)
		}
	}
	return positions
}

// Plain returns the names and types of the columns, without their comments.
func Plain(columns []Column) []schema.Column {
	plain := make([]schema.Column, len(columns))
	for i, column := range columns {
		plain[i] = column.Column
	}
	return plain
}

// SameColumns reports whether two lists have the same names and types.
func SameColumns(a, b []Column) bool {
	return slices.EqualFunc(a, b, func(a, b Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) && a.IsInstant == b.IsInstant })
}

// storedColumn is a column, or a part of its type, in JSON.
type storedColumn struct {
	Name      string   `json:"name,omitempty"`
	Kind      string   `json:"kind"`
	Precision int      `json:"precision,omitempty"`
	Scale     int      `json:"scale,omitempty"`
	Length    int      `json:"length,omitempty"`
	Children  []Column `json:"children,omitempty"`
	Comment   string   `json:"comment,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (c Column) MarshalJSON() ([]byte, error) {
	stored := storedColumn{c.Name, c.Type.Kind.String(), c.Type.Precision, c.Type.Scale, c.Type.Length, nil, c.Comment}
	if c.IsInstant {
		stored.Kind = tabledef.InstantName
	}
	for _, child := range c.Type.Children {
		stored.Children = append(stored.Children, Column{Column: child})
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Column) UnmarshalJSON(data []byte) error {
	var stored storedColumn
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	c.Name, c.Comment = stored.Name, stored.Comment
	if c.IsInstant = stored.Kind == tabledef.InstantName; c.IsInstant {
		stored.Kind = schema.String.String()
	}
	c.Type = schema.Type{Precision: stored.Precision, Scale: stored.Scale, Length: stored.Length, Children: Plain(stored.Children)}
	for ; c.Type.Kind.String() != stored.Kind; c.Type.Kind++ {
		if c.Type.Kind == schema.Struct {
			return fmt.Errorf("unknown kind of type %q", stored.Kind)
		}
	}
	return nil
}

// AllColumns returns the data columns and then the partition keys.
func (t *Table) AllColumns() []Column { return slices.Concat(t.Columns, t.PartitionKeys) }
