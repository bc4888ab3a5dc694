package session

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/metastore"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// lockMode says whether a statement reads or writes what it locks.
type lockMode int

const (
	toRead lockMode = iota
	toWriteRows
	toWrite // its definition too
)

// entry is a table or a view, and the transaction of the catalog that has it.
type entry struct {
	*catalog.Table
	Txn catalog.Txn
}

func (st *statement) qualified(name hiveql.TableName) hiveql.TableName {
	name.Database = cmp.Or(name.Database, st.database)
	return name
}

// lookupEntry locks a name, and returns its table or view, or nil. A temporary table hides a stored one.
func (st *statement) lookupEntry(name hiveql.TableName, mode lockMode) (*entry, error) {
	name = st.qualified(name)
	lock := catalog.TableLock(name.Database, name.Name, mode != toRead)
	lock.OfRows = mode == toWriteRows
	for _, txn := range st.txns() {
		// Even a catalog that is read-only can say that it has no such table to change.
		refusal := txn.Lock(lock)
		if refusal != nil && !errors.Is(refusal, catalog.ErrReadOnly) {
			return nil, refusal
		}

		switch definition, err := txn.Table(name.Database, name.Name); {
		case err != nil:
			return nil, err
		case definition == nil:
		case refusal != nil:
			return nil, &hiveql.Error{Pos: name.Pos, Err: refusal}
		case mode != toRead:
			if err = settle(txn, definition); err != nil {
				return nil, err
			}
			return &entry{st.forWriting(withCurrentColumns(st, definition), txn), txn}, nil
		default:
			if err = st.noteGuess(definition); err != nil {
				return nil, err
			}
			return &entry{withCurrentColumns(st, definition), txn}, nil
		}
	}
	return nil, nil
}

// settle recovers a change to a table's files that was cut off, if its locks have not.
func settle(txn catalog.Txn, t *catalog.Table) error {
	if hook := txn.Traits().Settle; hook != nil {
		return hook(t)
	}
	return nil
}

// forWriting makes the new files of a table of Spark's suit that, unless the user has named an engine.
func (st *statement) forWriting(t *catalog.Table, txn catalog.Txn) *catalog.Table {
	engine := metastore.DefaultEngine(t)
	if engine == "" || !txn.Traits().Shared || st.Session.settings[tabledef.TargetEngine] != "" {
		return t
	}
	suited := *t
	suited.Storage.TableProperties = tabledef.Merge(map[string]string{tabledef.TargetEngine: engine}, t.Storage.TableProperties)
	return &suited
}

// locate resolves a path of a statement that can say LOCAL.
func (st *statement) locate(given string, isLocal bool) (string, error) {
	if isLocal {
		return st.env.Guard.LocateHere(given)
	}
	return st.env.Guard.Locate(given)
}

// ErrMissing matches the error for a table or a database that does not exist.
var ErrMissing = errors.New("there is no")

// findEntry is like lookupEntry, but fails if there is no such table or view.
func (st *statement) findEntry(name hiveql.TableName, mode lockMode) (*entry, error) {
	t, err := st.lookupEntry(name, mode)
	if t != nil || err != nil {
		return t, err
	}
	name = st.qualified(name)
	if _, err = st.findDatabase(name.Pos, name.Database); err != nil {
		return nil, err
	}
	names, err := st.tableNames(name.Database, false)
	if err != nil {
		return nil, err
	}
	hint := cmp.Or(wording.Suggest(name.Name, names), "; "+st.Session.stored.Traits().Hint)
	return nil, hiveql.Errorf(name.Pos, "%w table %s.%s%s", ErrMissing, name.Database, quote.Visible(name.Name), hint)
}

func (st *statement) tableNames(database string, onlyViews bool) (names []string, err error) {
	for _, txn := range st.txns() {
		tables, err := txn.Tables(database)
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			if t.View != nil || !onlyViews {
				names = append(names, t.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func (st *statement) databaseNames() (names []string, _ error) {
	all, err := st.stored.Databases()
	for _, database := range all {
		names = append(names, database.Name)
	}
	return names, err
}

func (st *statement) findDatabase(at hiveql.Pos, name string) (*catalog.Database, error) {
	if database, err := st.stored.Database(name); database != nil || err != nil {
		return database, err
	}

	names, err := st.databaseNames()
	if err != nil {
		return nil, err
	}
	hint := cmp.Or(wording.Suggest(name, names), "; CREATE DATABASE makes one")
	return nil, hiveql.Errorf(at, "%w database %s%s", ErrMissing, quote.Visible(name), hint)
}

// staticKeys returns the names of those that have values.
func staticKeys(spec []hiveql.PartitionValue) (names []string) {
	for _, given := range spec {
		if given.Value != nil {
			names = append(names, given.Key)
		}
	}
	return names
}

// partitionLevels returns the directory name of each key that has a value in spec, and "" for the other keys.
func partitionLevels(t *catalog.Table, spec []hiveql.PartitionValue) ([]string, error) {
	keys := catalog.Plain(t.PartitionKeys)
	levels := make([]string, len(keys))
	seen := map[string]bool{}
	for _, given := range spec {
		i := vec.IndexOf(keys, given.Key)
		if given.Value == nil && t.MayHideKey(given.Key) {
			continue
		}
		if i < 0 || seen[given.Key] {
			return nil, hiveql.Errorf(given.Pos, "%s is not a partition column of %s, or is given twice", quote.Visible(given.Key), t.FullName())
		}
		seen[given.Key] = true
		if given.Value == nil {
			continue
		}
		value := given.Value.Text
		if given.Value.Type.Kind == schema.Void {
			value = hive.DefaultPartition
		}
		var err error
		if levels[i], err = hive.Level(keys[i], value); err != nil {
			return nil, &hiveql.Error{Pos: given.Value.Pos, Err: err}
		}
	}
	return levels, nil
}

// partitionName returns the name of the partition in spec, which must have a value for every key.
func partitionName(at hiveql.Pos, t *hive.Table, spec []hiveql.PartitionValue) (string, error) {
	levels, err := partitionLevels(t.Table, spec)
	if i := slices.Index(levels, ""); i >= 0 {
		err = hiveql.Errorf(at, "%s is partitioned; say which partition with PARTITION (%s='...')", t.FullName(), quote.Visible(t.PartitionKeys[i].Name))
	}
	return strings.Join(levels, "/"), err
}

// partitionsMatching returns the partitions that meet every comparison in spec, which may leave keys out.
func partitionsMatching(t *hive.Table, spec []hiveql.PartitionValue) ([]catalog.Partition, error) {
	type condition struct {
		hiveql.PartitionValue
		key   int
		level string
	}
	var conditions []condition
	for _, given := range spec {
		levels, err := partitionLevels(t.Table, []hiveql.PartitionValue{given})
		if err != nil {
			return nil, err
		}
		if key := vec.IndexOf(catalog.Plain(t.PartitionKeys), given.Key); given.Value != nil {
			conditions = append(conditions, condition{given, key, levels[key]})
		}
	}
	if len(conditions) == 0 {
		return t.Parts()
	}

	names, err := t.PartitionNames()
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		levels := strings.Split(hive.CanonicalName(t.PartitionKeys, name), "/")
		return slices.ContainsFunc(conditions, func(c condition) bool {
			if c.Operator == "=" || c.Operator == "<>" || c.Operator == "!=" {
				return (levels[c.key] == c.level) != (c.Operator == "=")
			}
			order, ok := hive.CompareKey(t.PartitionKeys[c.key].Column, levels[c.key], c.level)
			return !ok || !satisfies(c.Operator, order)
		})
	})
	return t.Txn.PartitionsByName(t.Table, names)
}

// satisfies reports whether the result of a three-way comparison meets an operator, such as <=.
func satisfies(operator string, order int) bool {
	switch {
	case order < 0:
		return strings.Contains(operator, "<")
	case order > 0:
		return strings.Contains(operator, ">")
	}
	return strings.Contains(operator, "=")
}
