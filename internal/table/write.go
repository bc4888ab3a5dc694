package table

import (
	"errors"
	"time"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/schema"
)

// Writable is a table that takes rows. Every write takes the same steps: [Map] finds the columns that a [WriteSpec]
// fills, [Mapping.Accept] pairs the inputs with them, and an [Inserter] casts the rows, holds them to the constraints,
// and hands them to the table's own [Writer]. So a kind of table has only to store rows that are already right.
type Writable interface {
	Definition() *catalog.Table
	// Describe names the table for a message.
	Describe() string
	// Level returns the one name of a partition key's value, however that is spelt.
	Level(key schema.Column, value string) (string, error)
	// Reserve takes all that an operation may have to wait for. It can fail with a [catalog.Restart], so a statement
	// reserves all its writes before it begins any.
	Reserve(Operation) error
	// BeginWrite starts to write in the table's transaction. It reserves what it still lacks.
	BeginWrite(WriteSpec) (Writer, error)
}

// Loadable is a table that keeps a ledger of loads. The Writer of a write that has a [Load] is a [Loader].
type Loadable interface {
	Writable
	// Loaded finds the wanted deliveries that some static keys hold whole, and of which a load would skip every row.
	Loaded(static []string, mode ledger.Mode, isWanted func(ledger.Entry) bool) ([][]ledger.Outcome, error)
	// CanRemove reports whether a load can take rows out of the table.
	CanRemove() bool
}

// Writer stores rows that have the columns of a [Mapping]. The caller must call Abort, which does nothing after Finish.
type Writer interface {
	Write(*schema.Batch) error
	// Finish leaves the files and the edits with the transaction. Nothing is visible until that commits.
	Finish() (Pending, error)
	Abort()
}

// Editor is the Writer of an Update or a Delete. It also takes records one by one, so that MERGE can mix the two.
type Editor interface {
	Writer
	// Values returns the new values in a batch for Write, as Change takes them.
	Values(*schema.Batch) []*schema.Vector
	// Change updates a record from a row of values, or deletes it if they are nil.
	Change(file []byte, offset int64, values []*schema.Vector, row int) error
}

// Loader is the Writer of a write that has a Load. It keeps the ledger of each partition.
type Loader interface {
	Writer
	// EndSource says where the rows since its last call have come from.
	EndSource(ledger.Source) error
}

// Load makes a write take each source once.
type Load struct {
	Mode ledger.Mode
	Time time.Time
	User string
	// MayVary is set if the same source may give other rows than it did, so that Replace swaps even those.
	MayVary bool
	// OldStems returns the [ledger.OldStems] of the sources, once they have ended. It may be slow.
	OldStems func() (map[string][]ledger.File, error)
}

// Pending counts what a write will have changed, once its transaction commits.
type Pending struct {
	Rows       int64
	Partitions []string // their names
	Rewritten  int      // files
	Loads      []ledger.Outcome
}

// Operation is what a write does with its rows.
type Operation int

// The operations. A row of an Update or a Delete starts with a record's file and offset, and they come in that order.
const (
	Append Operation = iota
	// Overwrite replaces the partitions that get rows, and a static one in any case.
	Overwrite
	Update
	Delete
)

// WriteSpec describes a write.
type WriteSpec struct {
	Operation Operation
	// Static has the Level of each static partition key, and "" for each key that the rows give.
	Static []string
	// Listed, if it is not nil, names the columns that the inputs fill, in their order. The others get their defaults.
	Listed []string
	// Updated has the positions of the columns that an Update sets.
	Updated []int
	Policy

	// Continues is a finished write to the same table in the same statement. No partition is then overwritten twice.
	Continues Writer
	// Load may be nil.
	Load *Load
	// Format, if set, is that of every new file, whose name then ends in Suffix. File has its options.
	Format *Format
	Suffix string
	File   datasource.WriteOptions
}

// Policy says what becomes of rows that do not suit their table. The zero value is Hive's.
type Policy struct {
	Pairing Pairing
	Caster  cast.Caster
	OnLoss  OnLoss
	// Remedy ends the message of RefuseLoss.
	Remedy string
	// RequiresKeys refuses a row whose partition key is NULL or empty. It would otherwise go to the default partition.
	RequiresKeys bool
	OnNoRows     OnNoRows
}

// Pairing is how inputs find their columns.
type Pairing int

// The pairings.
const (
	InOrder Pairing = iota
	// ByName refuses an input that has no column, unless it is a static key, whose values are then checked.
	ByName
	// PickByName leaves such an input out.
	PickByName
)

// OnLoss is what a value does that its column cannot hold exactly.
type OnLoss int

// The outcomes of a loss.
const (
	// WarnOfLoss stores NULL, or as much as fits.
	WarnOfLoss OnLoss = iota
	// StopIfStrict fails with a [datasource.StrictError], since a setting has asked for that.
	StopIfStrict
	// RefuseLoss fails whatever the settings.
	RefuseLoss
)

// OnNoRows is what a write does that is given no rows.
type OnNoRows int

// The outcomes of an empty write.
const (
	// WriteNone still creates a static partition, and empties one that is overwritten.
	WriteNone OnNoRows = iota
	// KeepOld changes nothing, and warns.
	KeepOld
	// RefuseNone fails with ErrNoRows.
	RefuseNone
)

// ErrNoRows is the error of RefuseNone.
var ErrNoRows = errors.New("the query gave no rows")
