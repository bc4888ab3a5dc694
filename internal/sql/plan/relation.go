package plan

import (
	"context"
	"math/bits"
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/schema"
)

// Query is a whole bound query.
type Query struct {
	Root    *Select // its outputs are the columns, in order
	Columns []schema.Column
	// Spelled is Columns with the names that they have in their files.
	Spelled []schema.Column
	// Labels are what Hive's header shows for the columns, such as "t.id".
	Labels []string
	// Intervals names the columns that are the text of intervals.
	Intervals []string
	// Instants has the positions of the columns that are the text of a TIMESTAMP WITH LOCAL TIME ZONE.
	Instants []int

	lastVar int // the greatest ID, once NewVar has looked
}

// Relation is one of *Scan, *Join, *Select and *SetOp.
type Relation interface{ relation() }

func (*Scan) relation()   {}
func (*Join) relation()   {}
func (*Select) relation() {}
func (*SetOp) relation()  {}

// Scan reads a table.
type Scan struct {
	Table Table
	// Vars has one entry for each of the table's columns, and then for each of VirtualColumns.
	Vars []*Var
	// Condition is met by every row that the query needs, or is nil.
	Condition *Expr
	// Predicate is as much of it as a file format can test.
	Predicate *datasource.Predicate
	// Limit is the maximum number of rows that the query needs, or zero for all.
	Limit int64
	// Ordered is set if the order of the rows can affect the result.
	Ordered bool
	// Position, if set, is one more column after Vars: a number that rises from row to row in the table's order.
	Position *Var
}

// AllVars returns Vars, and then Position if it is set.
func (s *Scan) AllVars() []*Var {
	if s.Position == nil {
		return s.Vars
	}
	return append(slices.Clip(s.Vars), s.Position)
}

// VirtualColumns returns the columns that follow every table's declared ones: the file's name, and the record's offset in it.
// The second has a name that no table's column can have, for DELETE and UPDATE.
func VirtualColumns() []schema.Column {
	return []schema.Column{{Name: "input__file__name", Type: schema.Type{Kind: schema.String}}, {Name: "OFFSET", Type: schema.Type{Kind: schema.BigInt}}}
}

// Request returns the request to the scan's source for the given projection.
func (s *Scan) Request(ctx context.Context, projection []int) datasource.ScanRequest {
	return datasource.ScanRequest{Context: ctx, Projection: projection, Predicate: s.Predicate, Limit: s.Limit, Ordered: s.Ordered}
}

// Join joins two relations. Kind is "inner", "left", "right", "full", "semi" or "anti".
type Join struct {
	Kind        string
	Left, Right Relation
	On          *Expr // nil for a cross join
}

// OnlyFilters reports whether the join's rows are some of those on its left, with no more columns.
func (j *Join) OnlyFilters() bool { return j.Kind == "semi" || j.Kind == "anti" }

// Output is a column of a Select.
type Output struct {
	Var  *Var
	Expr *Expr
}

// Select filters, groups, computes, sorts and limits, in that order.
type Select struct {
	From  Relation // nil for one row
	Where *Expr

	// If Grouped is set, the outputs are Keys and aggregates. Sets are the grouping sets, if any, as indexes into Keys.
	Grouped bool
	Keys    []*Var
	Sets    [][]int
	// TotalsNothing is set if the empty set has a row even when the input has none.
	TotalsNothing bool

	KeepsInput bool // the input's columns are outputs too
	Outputs    []Output
	// FirstRows, if set, is an output that is row_number(), and the only window. Just the rows where it is 1 are needed.
	FirstRows *Var

	OrderBy []SortKey
	Limit   *int64
	Offset  int64

	// Common is set in a use of a query of WITH. It is equal in each use of the same one.
	Common any
}

// PassThrough returns outputs that pass some columns through unchanged.
func PassThrough(columns ...*Var) (outputs []Output) {
	for _, v := range columns {
		outputs = append(outputs, Output{Var: v, Expr: Ref(v)})
	}
	return outputs
}

// SetOp is a set operation, such as "union all". Its columns are those of its first input.
type SetOp struct {
	Operator string
	Inputs   []*Select
}

// Table is something that a query can read.
type Table interface {
	// Name is for messages.
	Name() string
	// Columns returns the data columns and then the partition keys.
	Columns() []schema.Column
	// Open finds the rows that a request may need.
	Open(Request) (Source, error)
}

// SpelledTable is a Table whose files may have named its columns.
type SpelledTable interface{ Spellings() spelling.Set }

// Request is what a query asks of a table, before any row is read.
type Request struct {
	// Keep lets a table prune itself. The table gives the positions of some columns, and a row of their values for each
	// part of it in which they are constant. Keep returns the numbers of the parts that may hold a wanted row.
	Keep func(columns []int, values *schema.Batch) ([]int, error)
	// Predicate, if set, is true of every wanted row.
	Predicate *datasource.Predicate
}

// AsOf picks an earlier state of a table: by a local time, or else by a version's number or name.
type AsOf struct {
	Time    *int64
	Version string
}

// HistoricTable is a Table that may have kept its earlier states.
type HistoricTable interface {
	AsOf(AsOf) (Table, error)
}

// KeyedTable is a Table whose last columns are partition keys. HiveQL treats those apart, and no file holds them.
type KeyedTable interface {
	Table
	KeyCount() int
}

// KeyCount returns the number of a table's partition keys.
func KeyCount(t Table) int {
	if keyed, ok := t.(KeyedTable); ok {
		return keyed.KeyCount()
	}
	return 0
}

// HidingTable is a Table with virtual columns of its own.
type HidingTable interface {
	// HiddenCount returns how many of its last columns * leaves out.
	HiddenCount() int
}

// SampledTable is a Table that TABLESAMPLE can apply to.
type SampledTable interface {
	// Buckets returns the columns of CLUSTERED BY, if any, and whether Hive hashes them with Murmur.
	Buckets() (columns []string, murmur bool)
	// Sample returns the table of the first rows.
	Sample(Quota) Table
}

// Quota is how much of a table a sample has: some rows, or else a share of each file, or else about that many bytes.
type Quota struct {
	Rows, Bytes int64
	Share       float64
}

// PositionedTable is a Table whose sources can return [Scan.Position].
type PositionedTable interface{ HasPositions() }

// Source is the part of a table that a query reads.
type Source interface {
	// Stats returns estimates for join ordering.
	Stats(context.Context) (datasource.Stats, error)
	// Scan returns a new scanner. The positions in the projection are those of Scan.AllVars.
	Scan(datasource.ScanRequest) datasource.Scanner
}

// Repeatable is a Source that a query may read again, after it has failed.
type Repeatable interface {
	// CanRepeat reports whether a second scan would return the same rows, which it would not from a pipe.
	CanRepeat() bool
}

// NarrowingSource is a Source that can leave out more rows once it is open.
type NarrowingSource interface {
	// Narrow returns a source that need not return the rows whose value in a column is none of some keys.
	Narrow(column int, keys *schema.Vector) Source
}

// FileSource is a Source that reads files.
type FileSource interface {
	Repeatable
	// Pushdown returns the part of a request that the files' formats will act on.
	Pushdown(datasource.ScanRequest) datasource.ScanRequest
	// Pruning is nil unless the table has parts to choose from.
	Pruning() *Pruning
}

// Pruning names the parts of a table that a source reads.
type Pruning struct {
	Kept  []string
	Total int
}

// OffsetBits returns how many low bits of a [Scan.Position] hold the row's offset in its file. The others hold the file's index.
func OffsetBits(files int) int { return 63 - bits.Len(uint(files)) }

// InstantTable is a Table some of whose columns hold the text of a TIMESTAMP WITH LOCAL TIME ZONE.
type InstantTable interface{ Instants() []int }
