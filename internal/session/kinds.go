package session

import (
	"cmp"
	"fmt"
	"slices"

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
	// open takes the names of the keys to which the statement gives values.
	open func(_ *catalog.Table, staticKeys []string, _ catalog.Txn, _ *table.Env) (table.Table, error)
}

// kinds are asked in order. A definition that none claims is in Hive's layout.
var kinds = []kind{{
	claims: (*entry).isTransactional,
	open: func(t *catalog.Table, _ []string, txn catalog.Txn, env *table.Env) (table.Table, error) {
		return acid.Open(t, txn, env), nil
	},
}, {
	claims: (*entry).isIceberg,
	open: func(t *catalog.Table, staticKeys []string, txn catalog.Txn, env *table.Env) (table.Table, error) {
		opened, err := iceberg.Open(t, txn, env)
		if err != nil {
			return nil, err
		}
		return opened.WithStaticKeys(staticKeys)
	},
}}

// A local warehouse has neither kind. There a table with such properties holds plain files.
func (e *entry) isIceberg() bool {
	return e.Storage.IsIceberg() && (e.Listed != nil || e.Txn.Traits().Shared)
}
func (e *entry) isTransactional() bool { return e.Storage.Acid() != "" && e.Txn.Traits().Shared }

// kind returns nil for Hive's layout.
func (e *entry) kind() *kind {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.claims(e) }); i >= 0 {
		return &kinds[i]
	}
	return nil
}

// isRehearsed is set for a cluster's table under lint, which reads no file. A plain table stands in for it, so whatever
// its kind refuses must be refused by its definition.
func (e *entry) isRehearsed() bool {
	traits := e.Txn.Traits()
	return traits.Shared && traits.Writes == nil
}

// open picks the kind of table for a definition. Nothing else does.
func (st *statement) open(e *entry, staticKeys ...string) (table.Table, error) {
	if k := e.kind(); k != nil && !e.isRehearsed() {
		return k.open(e.Table, staticKeys, e.Txn, st.env)
	}

	plain := st.openPlain(&entry{e.WithStaticKeys(staticKeys), e.Txn})
	if e.isIceberg() {
		return rehearsedIceberg{plain}, nil
	}
	return plain, nil
}

func (st *statement) openPlain(e *entry) *hive.Table {
	t := hive.Open(e.Table, e.Txn, st.env)
	t.Governed = acid.NewBare(st.env, t.Store, e.Table)
	if guess := st.guessOf(e.Table); guess != nil {
		t.FormatOfFile = guess.Formats(st.env)
	}
	return t
}

// findStored is like findEntry, but refuses a view.
func (st *statement) findStored(name hiveql.TableName, mode lockMode) (*entry, error) {
	e, err := st.findEntry(name, mode)
	if err == nil && e.View != nil {
		return nil, hiveql.Errorf(name.Pos, "%s is a view, and has no files of its own", e.FullName())
	}
	return e, err
}

func (e *entry) refuse(at hiveql.Pos, reason string) error {
	return &hiveql.Error{Pos: at, Err: catalog.Unsupported(fmt.Errorf("%s %s", e.FullName(), reason))}
}

// findToWrite locks a name, and opens its table, whose kind must be a T. The refusal says what any other kind lacks.
func findToWrite[T any](st *statement, name hiveql.TableName, staticKeys []string, refusal string) (_ *entry, opened T, _ error) {
	e, err := st.findStored(name, toWriteRows)
	if err != nil {
		return nil, opened, err
	}
	t, err := st.open(e, staticKeys...)
	if err != nil {
		return nil, opened, err
	}

	opened, ok := t.(T)
	if !ok {
		return nil, opened, e.refuse(name.Pos, refusal)
	}
	return &entry{t.Definition(), e.Txn}, opened, nil
}

// findTable is for a statement that works on the directories and files of Hive's layout.
func (st *statement) findTable(name hiveql.TableName, mode lockMode) (*hive.Table, error) {
	e, err := st.findStored(name, mode)
	if err != nil {
		return nil, err
	}
	if e.kind() != nil {
		return nil, e.refuse(name.Pos, fmt.Sprintf("is not a table of plain files, which this statement needs; use %s", option.Server))
	}
	return st.openPlain(e), nil
}

// checkEditable refuses a change of rows that a cluster's table does not take.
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

func (st *statement) findWritable(name hiveql.TableName, staticKeys ...string) (writable, error) {
	e, t, err := findToWrite[table.Writable](st, name, staticKeys, "is of a kind that skep only reads")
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
	if e.isTransactional() && !e.isRehearsed() {
		return acid.Open(e.Table, e.Txn, st.env).Table
	}
	return hive.Open(e.Table, e.Txn, st.env)
}

// findDescribed is like find, but has the columns that a query would see. Iceberg's copy in the metastore may be out of date.
func (st *statement) findDescribed(name hiveql.TableName) (*hive.Table, error) {
	e, err := st.findEntry(name, toRead)
	if err != nil {
		return nil, err
	}
	opened, err := st.open(e)
	if err != nil {
		return nil, err
	}
	return st.layoutOf(&entry{opened.Definition(), e.Txn}), nil
}
