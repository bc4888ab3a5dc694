// Package table has the interfaces of every kind of table, and all that the kinds share: the scan over splits, the one
// writer, and the state of a statement. CONTRIBUTING.md shows how to add a kind.
package table

import (
	"fmt"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/schema"
)

// Table is a table as one statement sees it. It names no file, so its rows may come from anywhere.
//
// A kind of table that has files only plans: Scan asks the request which of its parts may hold a wanted row, makes a
// [Split] of each of their files, and returns [Env.NewSource] of those. Threads, order, pushdown, the virtual columns,
// samples and warnings then work as they do for any table. To take rows, it is also [Writable].
type Table interface {
	Definition() *catalog.Table
	// Scan returns at least the rows that the request keeps. Their columns are those of [plan.Scan.AllVars].
	Scan(plan.Request) (plan.Source, error)
}

// Split is one file of a table, and how to read it.
type Split struct {
	File storage.Entry
	// Format gives the definition's Columns. Consecutive splits that share one are scanned together.
	Format *Format
	// Constants gives the columns after those, which the file does not hold.
	Constants Constants
	// Filter is nil unless some of the file's rows may not be the table's, as when they have been deleted.
	Filter Filter
}

// Filter starts to read which rows of a file are hidden. Each cursor that reads the file calls it once.
type Filter func() (Keeper, error)

// Keeper fills kept, which is empty, with the numbers of the rows of a batch that are not hidden. It is given the vectors of the format's Marks, and
// then each row's offset in the file.
type Keeper func(kept []int32, marks []*schema.Vector) ([]int32, error)

// Constants is one row of some vectors, which many splits can share.
type Constants struct {
	Vectors []*schema.Vector
	Row     int
}

// Plan is what a table has chosen for one scan.
type Plan struct {
	Store  storage.Store
	Splits []Split // in the order of their rows
	// Rows is how many they hold, if Counted is set. Otherwise the formats estimate it.
	Rows    int64
	Counted bool

	// These are only for EXPLAIN, and may be nil. EmptyFormat stands for the splits' own if there are none.
	Pruning     *plan.Pruning
	EmptyFormat *Format
}

// Readable presents a Table to the binder and the engine.
type Readable struct{ Table }

// Name implements [plan.Table].
func (r Readable) Name() string { return r.Definition().FullName() }

// Columns implements [plan.Table].
func (r Readable) Columns() []schema.Column { return catalog.Plain(r.Definition().AllColumns()) }

// Spellings implements [plan.SpelledTable].
func (r Readable) Spellings() spelling.Set { return r.Definition().Spellings }

// Open implements [plan.Table].
func (r Readable) Open(request plan.Request) (plan.Source, error) { return r.Scan(request) }

// Historic is a Table that keeps its earlier states.
type Historic interface {
	AsOf(plan.AsOf) (Table, error)
}

// AsOf implements [plan.HistoricTable].
func (r Readable) AsOf(when plan.AsOf) (plan.Table, error) {
	historic, keepsStates := r.Table.(Historic)
	if !keepsStates {
		return nil, fmt.Errorf("%s keeps no earlier states; only an Iceberg table does", r.Name())
	}
	earlier, err := historic.AsOf(when)
	return Readable{earlier}, err
}

// KeyCount implements [plan.KeyedTable].
func (r Readable) KeyCount() int { return len(r.Definition().PartitionKeys) }

// HasPositions implements [plan.PositionedTable].
func (Readable) HasPositions() {}

// Instants implements [plan.InstantTable].
func (r Readable) Instants() []int { return catalog.Instants(r.Definition().Columns) }

// Files yields those of the splits.
func (p Plan) Files(yield func(storage.Entry) bool) {
	for i := 0; i < len(p.Splits) && yield(p.Splits[i].File); {
		i++
	}
}

// SelfListing is a Table whose partitions and ledgers are in its own files, and not in its catalog.
type SelfListing interface {
	Table
	// PartitionNames returns those under some static keys, in order.
	PartitionNames(static []string) ([]string, error)
	// Loads returns the entries of their ledgers.
	Loads(static []string) ([]ledger.Outcome, error)
}
