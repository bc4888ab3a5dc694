package session

import (
	"cmp"
	"fmt"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/table"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/acid"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/table/iceberg"
)

// kind is a way to keep a table other than Hive's layout.
type kind struct {
	// claims reports whether a definition is of this kind, as a rule by one of its properties.
	claims func(*entry) bool
	open   func(*catalog.Table, catalog.Txn, *table.Env) (table.Table, error)
}

// kinds are asked in order. A definition that none claims is in Hive's layout.
var kinds = []kind{{
	claims: (*entry).isTransactional,
	open: func(t *catalog.Table, txn catalog.Txn, env *table.Env) (table.Table, error) {
		return acid.Open(t, txn, env), nil
	},
}, {
	claims: (*entry).isIceberg,
	open: func(t *catalog.Table, txn catalog.Txn, env *table.Env) (table.Table, error) {
		return iceberg.Open(t, txn, env)
	},
}}

// isIceberg is false in a rehearsal, which reads no metadata, and takes such a table for a plain one.
func (e *entry) isIceberg() bool {
	return e.Storage.IsIceberg() && (e.Listed != nil || e.Txn.Traits().Writes != nil)
}

// isTransactional is false in a catalog that has no transactions, where a table with that property holds plain files.
func (e *entry) isTransactional() bool { return e.Storage.Acid() != "" && e.Txn.Traits().Writes != nil }

// open picks the kind of table for a definition. Nothing else does.
func (st *statement) open(e *entry) (table.Table, error) {
	for _, k := range kinds {
		if k.claims(e) {
			return k.open(e.Table, e.Txn, st.env)
		}
	}

	t := hive.Open(e.Table, e.Txn, st.env)
	t.Governed = acid.NewBare(st.env, t.Store, e.Table)
	if guess := st.guessOf(e.Table); guess != nil {
		t.FormatOfFile = guess.Formats(st.env)
	}
	return t, nil
}

// findAs locks a name, and opens its table, whose kind must be a T. The refusal says what any other kind lacks.
func findAs[T any](st *statement, name hiveql.TableName, mode lockMode, refusal string) (_ *entry, opened T, _ error) {
	e, err := st.findEntry(name, mode)
	if err != nil {
		return nil, opened, err
	}
	if e.View != nil {
		return nil, opened, hiveql.Errorf(name.Pos, "%s is a view, and has no files of its own", e.FullName())
	}

	t, err := st.open(e)
	if err != nil {
		return nil, opened, err
	}
	opened, ok := t.(T)
	if !ok {
		return nil, opened, &hiveql.Error{Pos: name.Pos, Err: catalog.Unsupported(fmt.Errorf("%s %s", e.FullName(), refusal))}
	}
	return &entry{t.Definition(), e.Txn}, opened, nil
}

// findTable is for a statement that works on the directories and files of Hive's layout.
func (st *statement) findTable(name hiveql.TableName, mode lockMode) (*hive.Table, error) {
	refusal := fmt.Sprintf("is not a table of plain files, which this statement needs; use %s", option.Server)
	_, t, err := findAs[*hive.Table](st, name, mode, refusal)
	if err == nil && t.Shared && (t.Storage.Acid() != "" || t.Storage.IsIceberg()) { // a rehearsal has opened it as a plain one
		return nil, &hiveql.Error{Pos: name.Pos, Err: catalog.Unsupported(fmt.Errorf("%s %s", t.FullName(), refusal))}
	}
	return t, err
}

// checkEditable refuses a change of rows that a cluster's table does not take. It goes by the definition, as a rehearsal must.
func (st *statement) checkEditable(e *entry, spec table.WriteSpec) error {
	if spec.Operation == table.Append || spec.Operation == table.Overwrite || !e.Txn.Traits().Shared {
		return nil
	}
	if e.Storage.Acid() == tabledef.InsertOnly {
		return fmt.Errorf("%s is insert-only, so its rows cannot be changed; use INSERT OVERWRITE", e.FullName())
	}
	return cmp.Or(refuseIceberg(e.Table, "UPDATE or DELETE"), hive.Open(e.Table, e.Txn, st.env).RefuseClusterKeys(spec.Updated))
}

// writable is a table that takes rows.
type writable struct {
	*entry
	kind table.Writable
}

func inLayout(t *hive.Table) writable { return writable{&entry{t.Table, t.Txn}, t} }

func (st *statement) findWritable(name hiveql.TableName) (writable, error) {
	e, t, err := findAs[table.Writable](st, name, toWriteRows, "is of a kind that skep only reads")
	return writable{e, t}, err
}

// lookup is lookupEntry for a statement on the definition of a view, or of a table of any kind.
func (st *statement) lookup(name hiveql.TableName, mode lockMode) (*hive.Table, error) {
	e, err := st.lookupEntry(name, mode)
	if e == nil {
		return nil, err
	}
	return st.layoutOf(e), nil
}

// find is like lookup, but fails if there is no such table or view.
func (st *statement) find(name hiveql.TableName, mode lockMode) (*hive.Table, error) {
	e, err := st.findEntry(name, mode)
	if err != nil {
		return nil, err
	}
	return st.layoutOf(e), nil
}

// layoutOf returns the partitions and directories of a table of any kind.
func (st *statement) layoutOf(e *entry) *hive.Table {
	if e.isTransactional() {
		return acid.Open(e.Table, e.Txn, st.env).Table
	}
	return hive.Open(e.Table, e.Txn, st.env)
}
