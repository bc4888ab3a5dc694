package catalog

import (
	"math"
	"slices"

	"github.com/skep/skep/internal/commit"
)

// WriteLog is one transaction's use of the log that says which writes to Hive's transactional tables are valid.
type WriteLog interface {
	// Snapshot gives the same answer until the transaction ends, and keeps Hive's cleaner from the files that it needs.
	Snapshot(*Table) (Snapshot, error)
	// BeginWrite is [Txn.Change] for such a table. It also returns the id that the new files must bear.
	BeginWrite(*Table, RowChange) (id int64, _ *commit.Change, _ error)
}

// RowChange is what a write does to the rows of a transactional table. The lock of each serves for those before it.
type RowChange int

// The changes.
const (
	Inserts RowChange = iota
	Deletes
	Updates
	Overwrites
)

// RowWrite is a write to a transactional table, as an [Intent] names it.
type RowWrite struct {
	Table  *Table
	Change RowChange
}

// Snapshot is what had been committed at one moment.
type Snapshot struct {
	// Writes are those of one table. Transactions are those of all, which Hive 4 names in what it compacts.
	Writes, Transactions Committed
}

// Committed is a set of ids.
type Committed struct {
	Highest int64
	// Except has those up to Highest that are open or aborted, in order.
	Except []int64
	// LeastOpen is math.MaxInt64 if none is open.
	LeastOpen int64
}

// AllCommitted returns the snapshot of a table in which no write is open or aborted.
func AllCommitted() Snapshot {
	all := Committed{Highest: math.MaxInt64 - 1, LeastOpen: math.MaxInt64}
	return Snapshot{all, all}
}

// Has reports whether an id is committed.
func (c Committed) Has(id int64) bool { return c.Count(id, id) == 1 }

// Count returns how many of the ids from first to last are committed.
func (c Committed) Count(first, last int64) int64 {
	if last = min(last, c.Highest); last < first {
		return 0
	}
	from, _ := slices.BinarySearch(c.Except, first)
	to, _ := slices.BinarySearch(c.Except, last+1)
	return last - first + 1 - int64(to-from)
}
