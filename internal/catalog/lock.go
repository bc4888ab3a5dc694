package catalog

import (
	"crypto/sha256"
	"fmt"

	"github.com/skep/skep/internal/fs/storage"
)

// Intent is what a transaction is known to need when it begins.
type Intent struct {
	Locks []Lock
	// Tree is the directory that is to be written, for a catalog that keeps its journal beside the files.
	Tree string
	// Written are the tables whose files are to change, for a catalog that has a lease for each.
	Written []*Table
	// Rows are the writes to those among them that are transactional.
	Rows []RowWrite
}

// Name is the name of a table.
type Name struct{ Database, Table string }

// Lock keeps something from changing until the transaction ends. An exclusive one keeps it from being read, too.
type Lock struct {
	// Name is stored in the journal, and shown to a user who has to wait.
	Name      string
	Exclusive bool
	// Of is the table or, with no Table, the database. It is empty for any other lock.
	Of Name
	// OfRows is set if only the table's rows are to change. A transactional table then stays open to others.
	OfRows bool
}

// TableLock locks the name of a table or a view, which need not exist.
func TableLock(database, name string, exclusive bool) Lock {
	return Lock{Name: "table " + database + "." + name, Exclusive: exclusive, Of: Name{database, name}}
}

// DatabaseLock locks the name of a database.
func DatabaseLock(name string, exclusive bool) Lock {
	return Lock{Name: "database " + name, Exclusive: exclusive, Of: Name{Database: name}}
}

// FunctionLock locks the name of a stored function, to change it.
func FunctionLock(database, name string) Lock {
	return Lock{Name: "function " + database + "." + name, Exclusive: true}
}

// FormatsLock locks the list of named formats.
func FormatsLock(exclusive bool) Lock { return Lock{Name: "the storage formats", Exclusive: exclusive} }

// DirectoryLock locks a directory that is no table's, to replace its files.
func DirectoryLock(location string) Lock {
	return Lock{Name: fmt.Sprintf("directory %.8x", sha256.Sum256([]byte(storage.Real(location)))), Exclusive: true}
}

// Restart is the error of a transaction that would have to wait, which could deadlock, since it holds locks. What a
// view reads is known only once it is bound, so no intent can name all that a statement needs. The caller closes its
// transactions, and runs the statement again with this intent. So a statement must have no effect before its last Lock.
type Restart struct {
	Catalog Catalog
	Intent  Intent
}

func (*Restart) Error() string { return "the statement must start again" }
