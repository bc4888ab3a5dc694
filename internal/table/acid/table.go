// Package acid is a transactional table of Hive 3 or 4, full or insert-only.
//
// Each write adds a folder to the partitions that it changes: a delta with new rows, a delete delta with the ids of deleted
// ones, or a base that replaces all before it. A reader takes the folders of the writes that its snapshot has as committed.
// Hive's compactor merges them. Partitions, buckets and ledgers are those of package hive.
package acid

import (
	"fmt"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
)

// Table is a table as one statement sees it.
type Table struct {
	*hive.Table
	env    *table.Env
	log    catalog.WriteLog
	isFull bool

	// events returns the format in which files of events are read, and newEvents that in which they are written.
	events, newEvents func() (*table.Format, error)

	writeID   int64
	numbering map[string]*numbering // by the partition's directory
	firstIDs  map[string]rowID      // of the new files, by location
}

// Open returns the table for a definition, whose transaction must have a [catalog.WriteLog].
func Open(definition *catalog.Table, txn catalog.Txn, env *table.Env) *Table {
	t := &Table{
		Table: hive.Open(definition, txn, env), env: env, log: txn.Traits().Writes,
		isFull: definition.Storage.Acid() == tabledef.FullAcid, numbering: map[string]*numbering{}, firstIDs: map[string]rowID{},
	}
	t.Versions = versions{t}
	t.events = sync.OnceValues(func() (*table.Format, error) { return EventFormat(env, definition, fileformat.Reading) })
	t.newEvents = sync.OnceValues(func() (*table.Format, error) { return EventFormat(env, definition, fileformat.Writing) })
	return t
}

// EventFormat returns the format of a table's files of events. Its marks are their [tabledef.EventColumns].
func EventFormat(env *table.Env, definition *catalog.Table, use fileformat.Use) (*table.Format, error) {
	storage, columns := definition.Storage, catalog.Plain(definition.Columns)
	storage.Events = true
	format, err := env.Format(append(columns, tabledef.EventColumns()...), storage, use)
	if err != nil {
		return nil, err
	}
	if format.Info.Name() != "orc" {
		return nil, fmt.Errorf("the files of a full ACID table are ORC, and %s is stored as %s", definition.Describe(), format.Info.Title)
	}

	for i := range tabledef.EventColumnCount {
		format.Marks = append(format.Marks, len(columns)+i)
	}
	return format, format.Traits().WriteError
}

// BeginWrite implements [table.Writable].
func (t *Table) BeginWrite(spec table.WriteSpec) (table.Writer, error) {
	if spec.Operation == table.Update || spec.Operation == table.Delete {
		return t.newEditor(spec)
	}
	return t.Table.BeginWrite(spec)
}

// versions implements [hive.Versions].
type versions struct{ *Table }

var rowChanges = map[table.Operation]catalog.RowChange{
	table.Append: catalog.Inserts, table.Overwrite: catalog.Overwrites, table.Update: catalog.Updates, table.Delete: catalog.Deletes,
}

func (t versions) Change(op table.Operation) (change *commit.Change, err error) {
	if !t.isFull && op != table.Overwrite {
		op = table.Append // it can do no more
	}
	t.writeID, change, err = t.log.BeginWrite(t.Definition(), rowChanges[op])
	return change, err
}

func (t versions) Splits(part catalog.Partition) ([]table.Split, error) {
	snapshot, err := t.log.Snapshot(t.Definition())
	if err != nil {
		return nil, err
	}
	r, err := t.reader(part)
	if err != nil {
		return nil, err
	}
	return r.Splits(t.Dir(part), snapshot)
}

func (t *Table) reader(part catalog.Partition) (*Reader, error) {
	plain, err := t.PlainFormat(part)
	r := &Reader{Env: t.env, Store: t.Store, Plain: plain}
	if t.isFull {
		r.Events = t.events
	}
	return r, err
}
