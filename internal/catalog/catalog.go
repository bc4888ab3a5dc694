// Package catalog is the interface to the definitions of databases, tables and partitions.
//
// Every statement runs in a [Txn] of each [Catalog] that it can see. It reads definitions there, stages files in its
// change, describes what is to be different by each [Edit], and commits both together. The catalogs are a warehouse, a
// metastore, and loose files.
package catalog

import (
	"context"
	"errors"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fs/storage"
)

// Catalog is a set of tables, as one session sees it. It is not safe for concurrent use.
type Catalog interface {
	Traits() Traits
	// Begin waits until it has all that an intent names, and recovers any change to those things that was cut off.
	// The caller must close the transaction.
	Begin(ctx context.Context, intent Intent) (Txn, error)
	Close() error
}

// Traits is what is fixed about a catalog.
type Traits struct {
	// Store holds the tables' files.
	Store storage.Store
	// Home is empty if the catalog has no directory of its own. It then keeps nothing that only skep knows of: no named
	// format, and no journal for a directory that is not a table's.
	Home Home
	// Hint ends the message about a table that it lacks.
	Hint string
	// Shared is set if the tables are a cluster's, whose other programs use them meanwhile.
	Shared bool

	// The rest may be nil.

	// CheckSetting refuses a setting that the catalog would have to act on, and does not.
	CheckSetting func(key, value string) error
	// Qualify is [commit.Guard.Qualify].
	Qualify func(path string) (string, error)
	// Admit completes the definition of a new table as the catalog would, or refuses it. It may choose a missing location.
	Admit func(*Table) error
	// Settle recovers a change to a table's files that was cut off, if the catalog cannot tell that from its locks.
	// It then fails with a [Restart].
	Settle func(*Table) error
	// Spell returns a location as other programs are to read it in a file.
	Spell func(location string) string
	// Writes is set in a transaction of a catalog whose tables can be transactional.
	Writes WriteLog
}

// Txn is one statement's use of a catalog.
type Txn interface {
	Reader
	Traits() Traits

	// Lock adds a lock that the intent lacked, and never waits: see [Restart]. A catalog that cannot be changed refuses
	// an exclusive one with [ErrReadOnly].
	Lock(Lock) error
	// CheckPath refuses a use of a location that is none of the catalog's tables, by a session in some database.
	CheckPath(location string, use PathUse, database string) error

	// Owners is [commit.Guard.Owners].
	Owners(near []string) ([]commit.Owner, error)

	// Change returns the change to a table's files, which it begins on first use. All locks must be held by then.
	// It can fail with a [Restart].
	Change(*Table) (*commit.Change, error)
	// Dirs is like Change, for a statement that only changes definitions.
	Dirs() (Dirs, error)
	// Apply adds edits, in order. Change or Dirs must have been called.
	Apply(edits ...Edit)
	// Commit publishes the files and the edits, if there are any. After an error, Close leaves the tables as they were,
	// unless that is [ErrUnfinished].
	Commit() error
	// Close undoes what is not committed, and releases the locks. Its error is only for a warning: the journal keeps any
	// work that remains, for the next transaction.
	Close() error
}

// Dirs takes what becomes of the directories of the definitions that are added, renamed or dropped. Its methods are
// those of [commit.Change]. A metastore does that work itself, with the edits.
type Dirs interface {
	MakeDir(dir string) error
	CanMove(from, to string) (bool, error)
	Move(from, to string) error
	Remove(dir string, disposal storage.Disposal) error
	RemoveIfEmpty(dir string)
}

// Reader reads definitions. Every list is in order of name.
type Reader interface {
	// Databases may give only their names.
	Databases() ([]Database, error)
	// Database returns all that is known of one, or nil if there is none of that name.
	Database(name string) (*Database, error)
	// Tables lists the tables and views of a database, or of every database if the name is empty. It may give only
	// their names, and mark the views.
	Tables(database string) ([]*Table, error)
	// Table returns a table or a view, or nil if there is none of that name.
	Table(database, name string) (*Table, error)

	// PartitionNames returns only the names, which is enough for partition pruning and cheaper than Partitions.
	PartitionNames(t *Table) ([]string, error)
	Partitions(t *Table) ([]Partition, error)
	// PartitionsByName returns the named partitions, and skips those that do not exist.
	PartitionsByName(t *Table, names []string) ([]Partition, error)
	// RelocatedPartitions lists the partitions that are known not to be in their default location under the table.
	RelocatedPartitions(t *Table) ([]Partition, error)

	// Functions returns the Java class of each stored function, by database.name.
	Functions() (map[string]string, error)
	Formats() ([]tabledef.NamedFormat, error)
	// Settings returns the defaults under which its tables are read and written. They are not yet checked.
	Settings() (map[string]string, error)
}

// PathUse is what a statement means to do with a location that it names by its path.
type PathUse int

// The uses of a path.
const (
	// Removed is to remove, move or replace it, as dfs does.
	Removed PathUse = iota
	// Owned is to let a table of another catalog delete it, when that is dropped or truncated.
	Owned
	// Exported and ExportedLocally are INSERT OVERWRITE DIRECTORY, without and with LOCAL.
	Exported
	ExportedLocally
)

// ErrUnfinished matches the error of a commit that has passed its point of no return.
var ErrUnfinished = errors.New("the next write to the table will finish this one")

// ErrReadOnly matches a catalog's refusal to be changed.
var ErrReadOnly = errors.New("the catalog is read-only")

// ReadOnly returns such a refusal, with its remedy. A package's variable may hold it.
func ReadOnly(format string, args ...any) error { return readOnly{option.Sentinel(format, args...)} }

type readOnly struct{ error }

func (readOnly) Is(target error) bool { return target == ErrReadOnly }

// ErrUnsupported matches the refusal of something that the cluster's own engine can do.
var ErrUnsupported = errors.New("skep cannot do this")

// Unsupported makes an error match ErrUnsupported too.
func Unsupported(err error) error { return unsupported{err} }

type unsupported struct{ error }

func (u unsupported) Unwrap() error      { return u.error }
func (unsupported) Is(target error) bool { return target == ErrUnsupported }
