package hiveql

import (
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/schema"
)

// Statement is a *Query or a pointer to one of the statements below.
type Statement interface{ Position() Pos }

// Summarize is SUMMARIZE of a query, or of all the rows of a table.
type Summarize struct {
	Pos
	Query *Query
}

// ColumnDef is a column in a definition.
type ColumnDef struct {
	Pos
	schema.Column
	Comment     string
	Constraints []tabledef.Constraint
}

// StorageClause is ROW FORMAT and STORED AS. ROW FORMAT DELIMITED is stored as the serde properties that it sets.
type StorageClause struct {
	Pos
	StoredAs                  string
	InputFormat, OutputFormat string
	Serde                     string
	SerdeProperties           map[string]string
}

// With returns the storage descriptor that the clause and a table's properties describe together.
func (c StorageClause) With(properties map[string]string) tabledef.StorageDescriptor {
	return tabledef.StorageDescriptor{
		StoredAs: c.StoredAs, InputFormat: c.InputFormat, OutputFormat: c.OutputFormat,
		Serde: c.Serde, SerdeProperties: c.SerdeProperties, TableProperties: properties,
	}
}

// PartitionValue is key=value in PARTITION (...). Value is nil for a key alone.
type PartitionValue struct {
	Pos
	Key      string
	Operator string // "=", except in DROP PARTITION, which allows any comparison
	Value    *Literal
}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Pos
	Name              string
	IfNotExists       bool
	Comment, Location string
	Properties        map[string]string
}

// AlterDatabase is ALTER DATABASE. It has Properties or a Location.
type AlterDatabase struct {
	Pos
	Name, Location string
	Properties     map[string]string
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Pos
	Name              string
	IfExists, Cascade bool
}

// Use is USE.
type Use struct {
	Pos
	Name string
}

// CreateTable is CREATE TABLE. It has Columns, or Like, or As.
type CreateTable struct {
	TableName
	External, Temporary, IfNotExists bool
	Kind                             string // managed, transactional, or empty

	Columns, PartitionKeys []ColumnDef // with As, the keys have no types
	Like                   *TableName
	As                     *Query

	Comment, Location string
	Bucketing         *tabledef.Bucketing
	Skewed            bool
	Constraints       []tabledef.Constraint // besides those of the columns
	Storage           StorageClause
	Properties        map[string]string

	IsIceberg bool
	Spec      []PartitionField
}

// PartitionField is one of PARTITIONED BY SPEC. Its Name is that of a transform, as Iceberg spells it.
type PartitionField struct {
	Pos
	Name, Column string
}

// CreateView is CREATE VIEW.
type CreateView struct {
	TableName
	Replace, IfNotExists bool
	MustExist            bool        // it is ALTER VIEW ... AS
	Columns              []ColumnDef // without types; may be empty
	PartitionKeys        []*Name
	Comment              string
	Properties           map[string]string
	Query                *Query
	Text                 string // of Query
}

// Drop is DROP TABLE or DROP VIEW.
type Drop struct {
	TableName
	View, IfExists, Purge bool
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	TableName
	Partition []PartitionValue
}

// Load is LOAD DATA.
type Load struct {
	Pos
	Local, Overwrite bool
	Path             string
	Table            TableName
	Partition        []PartitionValue
}

// Insert is INSERT, or several after one FROM.
type Insert struct {
	Pos
	Targets []*InsertTarget
}

// InsertTarget is one INSERT. It fills Table from Values or Query, or else Directory from Query.
type InsertTarget struct {
	Pos
	Overwrite, IfNotExists bool
	Table                  TableName
	Partition              []PartitionValue
	Columns                []*Name

	Directory *string
	Local     bool
	Storage   StorageClause // of Directory

	Values [][]Expr
	Query  *Query
}

// Set is SET. With no Key it lists the settings, and with no Value it shows one.
type Set struct {
	Pos
	Key   string
	Value *string
}

// Reset is RESET, of some settings or else of all.
type Reset struct {
	Pos
	Keys []string
}

// Resource is ADD, LIST or DELETE of a JAR, a FILE or an ARCHIVE.
type Resource struct {
	Pos
	Verb, Kind string
	Paths      []string
}

// Command is ! and a program, or DFS.
type Command struct {
	Pos
	IsDFS bool
	Words []string
}

// Quit is QUIT or EXIT.
type Quit struct{ Pos }

// Ignored is a statement that only tunes a cluster. It may name a table, which must exist.
type Ignored struct {
	Pos
	What  string
	Table *TableName
	// Compaction is the kind of an ALTER TABLE ... COMPACT that has no further clause.
	Compaction string
	Partition  []PartitionValue
}

// Analyze is ANALYZE TABLE.
type Analyze struct {
	TableName
	Partition          []PartitionValue
	NoScan, ForColumns bool
}

// CreateFunction is CREATE FUNCTION, which has a Class, or CREATE TEMPORARY MACRO, which has a Body.
type CreateFunction struct {
	TableName
	Temporary  bool
	Class      string
	Resources  []tabledef.Resource
	Parameters []schema.Column
	Body       Expr
}

// DropFunction is DROP FUNCTION or DROP TEMPORARY MACRO.
type DropFunction struct {
	TableName
	Temporary, IsMacro bool
}

// RunFile is SOURCE.
type RunFile struct {
	Pos
	Path string
}

// Show is SHOW. What is "tables", "views", "databases", "functions", "storage formats", "partitions", "loads",
// "create table", "create database", "table extended", "columns" or "tblproperties".
type Show struct {
	TableName // the table, or only the database of SHOW TABLES IN
	What      string
	Pattern   *string
	Partition []PartitionValue
	ForHive   bool // SHOW CREATE TABLE ... FOR HIVE
}

// Describe is DESCRIBE. What is "table", "database" or "function".
type Describe struct {
	TableName
	What      string
	Detailed  bool // FORMATTED or EXTENDED
	Column    string
	Partition []PartitionValue
}

// Explain is EXPLAIN.
type Explain struct {
	Pos
	Statement Statement
}

// CreateFormat is CREATE STORAGE FORMAT.
type CreateFormat struct {
	Pos
	Name        string
	IfNotExists bool
	Classes     []string
	Properties  map[string]string
}

// DropFormat is DROP STORAGE FORMAT.
type DropFormat struct {
	Pos
	Name     string
	IfExists bool
}

// Alter is ALTER TABLE or ALTER VIEW. It makes one of its changes.
type Alter struct {
	TableName
	View      bool
	Partition []PartitionValue // to which Location or NewPartition applies

	NewName      *TableName
	NewPartition []PartitionValue
	Location     string

	Properties  map[string]string
	Unset       []string
	UnsetsSerde bool // Unset has serde properties
	Storage     StorageClause

	AddColumns, ReplaceColumns []ColumnDef
	Change                     *ColumnChange
	Cascade                    bool       // the partitions get the new columns too
	PartitionKey               *ColumnDef // PARTITION COLUMN

	AddConstraint  *tabledef.Constraint
	DropConstraint string
	// Bucketing has no columns for NOT CLUSTERED.
	Bucketing *tabledef.Bucketing
}

// ColumnChange is CHANGE COLUMN.
type ColumnChange struct {
	Old   *Name
	New   ColumnDef
	First bool
	After *Name
}

// AddPartitions is ALTER TABLE ... ADD PARTITION.
type AddPartitions struct {
	TableName
	IfNotExists bool
	Partitions  []NewPartition
}

// NewPartition is one partition to add. Its location may be empty.
type NewPartition struct {
	Pos
	Values   []PartitionValue
	Location string
}

// DropPartitions is ALTER TABLE ... DROP PARTITION.
type DropPartitions struct {
	TableName
	IfExists, Purge bool
	Partitions      [][]PartitionValue
}

// Exchange is ALTER TABLE ... EXCHANGE PARTITION, which moves partitions from another table.
type Exchange struct {
	TableName
	Partition []PartitionValue
	From      TableName
}

// Export is EXPORT TABLE.
type Export struct {
	TableName
	Partition []PartitionValue
	Path      string
}

// Import is IMPORT. Its Name is empty if the table keeps the one that it had.
type Import struct {
	TableName
	External       bool
	Partition      []PartitionValue
	Path, Location string
}

// Repair is MSCK. With neither Add nor Drop it only reports.
type Repair struct {
	TableName
	Add, Drop bool
}

// Modify is UPDATE, or DELETE if it has no assignments.
type Modify struct {
	TableRef
	Assignments []Assignment
	Where       Expr
}

// Assignment is one column = value of UPDATE.
type Assignment struct {
	Column *Name
	Value  Expr
}

// Merge is MERGE. A clause that it lacks is nil.
type Merge struct {
	Target TableRef
	Source From
	On     Expr
	// Matched has up to one UPDATE and one DELETE, in the order in which they are tried.
	Matched    []*MergeClause
	NotMatched *MergeClause
}

// Position implements [Statement].
func (m *Merge) Position() Pos { return m.Target.Pos }

// MergeClause is one WHEN of MERGE. An INSERT has Values, an UPDATE has Assignments, and a DELETE has neither.
type MergeClause struct {
	Pos
	Condition   Expr // may be nil
	Assignments []Assignment
	Columns     []*Name
	Values      []Expr
}
