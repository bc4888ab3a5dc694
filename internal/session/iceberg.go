package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/table/iceberg"
	"github.com/skep/skep/internal/value/vec"
)

func refuseIceberg(t *catalog.Table, work string) error {
	if !t.Storage.IsIceberg() {
		return nil
	}
	return catalog.Unsupported(fmt.Errorf("%s is an Iceberg table, and on such a table skep does not support %s; use %s", t.FullName(), work, option.Server))
}

// createIceberg runs CREATE TABLE ... STORED BY ICEBERG. The query may be nil.
func createIceberg(st *statement, tree *hiveql.CreateTable, txn catalog.Txn, database *catalog.Database, t *catalog.Table, query *plan.Query) (err error) {
	if err = checkIcebergClauses(tree, txn); err != nil {
		return &hiveql.Error{Pos: tree.Pos, Err: err}
	}

	// As in Hive, it is external, and the columns of PARTITIONED BY are its last ones.
	var keys []iceberg.Key
	for _, key := range t.PartitionKeys {
		keys = append(keys, iceberg.Key{Column: key.Name, Transform: "identity"})
	}
	for _, key := range tree.Spec {
		keys = append(keys, iceberg.Key{Column: key.Column, Transform: key.Name})
	}
	t.Columns, t.PartitionKeys = t.AllColumns(), nil
	t.Storage = tabledef.StorageDescriptor{StoredAs: "parquet", TableProperties: tabledef.Merge(tree.Properties)}
	if name := strings.TrimSuffix(tree.Storage.StoredAs, "file"); name != "" {
		t.Storage.TableProperties["write.format.default"] = name
	}
	if name := strings.ToUpper(t.Storage.TableProperties["write.format.default"]); name != "" && name != "PARQUET" {
		st.notice("other programs will write %s to %s; skep writes Parquet, which it can hold too", quote.Visible(name), t.FullName())
	}
	if !t.External {
		t.External, t.Storage.TableProperties = true, tabledef.Merge(map[string]string{catalog.PurgeProperty: "TRUE"}, t.Storage.TableProperties)
	}

	if err = tabledef.CheckColumns(catalog.Plain(t.Columns)); err != nil {
		return &hiveql.Error{Pos: tree.Pos, Err: err}
	}
	if t.Location, err = st.env.Guard.Locate(cmp.Or(tree.Location, storage.Join(database.Location, t.Name))); err != nil {
		return err
	}
	if txn.Traits().Writes == nil {
		return rehearseIceberg(st, tree, txn, t, keys)
	}
	// A table that purges would take another's files with it.
	if storage.HoldsData(st.ctx, txn.Traits().Store, t.Location) {
		return hiveql.Errorf(tree.Pos, "%s already holds files; move them away, or choose another location", quote.Visible(t.Location))
	}

	created, err := iceberg.New(t, keys, txn.Traits().Spell(t.Location), txn, st.env)
	if err != nil {
		return &hiveql.Error{Pos: tree.Pos, Err: err}
	}
	if query == nil {
		created.Create()
		return st.commit()
	}

	spec := table.WriteSpec{Policy: st.policy(), Listed: vec.Names(query.Columns)}
	in, err := newInsertion(tree.Pos, writable{&entry{created.Definition(), txn}, created}, spec, nil)
	if err != nil {
		return err
	}
	if err = in.takeQuery(query); err != nil {
		return err
	}
	return writeInsertions(st, in)
}

// rehearseIceberg checks a new table, and stores a definition that later statements take for Iceberg's.
func rehearseIceberg(st *statement, tree *hiveql.CreateTable, txn catalog.Txn, t *catalog.Table, keys []iceberg.Key) error {
	if _, err := iceberg.New(t, keys, t.Location, txn, st.env); err != nil {
		return &hiveql.Error{Pos: tree.Pos, Err: err}
	}
	t.Storage.TableProperties[tabledef.TableType], t.Storage.TableProperties[tabledef.MetadataLocation] = tabledef.Iceberg, t.Location
	return st.edit(txn, catalog.PutTable{Table: t})
}

// rehearsedIceberg is the plain table that stands in for one under lint.
type rehearsedIceberg struct{ *hive.Table }

// AsOf implements [table.Historic].
func (t rehearsedIceberg) AsOf(plan.AsOf) (table.Table, error) { return t, nil }

func checkIcebergClauses(tree *hiveql.CreateTable, txn catalog.Txn) error {
	constraints := tree.Constraints
	for _, column := range tree.Columns {
		constraints = append(slices.Clip(constraints), column.Constraints...)
	}
	clause := tree.Storage

	switch {
	case !tree.IsIceberg:
		return errors.New("PARTITIONED BY SPEC needs STORED BY ICEBERG")
	case tree.Temporary:
		return errors.New("an Iceberg table cannot be temporary; leave out TEMPORARY, or STORED BY ICEBERG")
	case !txn.Traits().Shared:
		return catalog.Unsupported(fmt.Errorf("an Iceberg table needs a metastore; give %s", option.Metastores))
	case tree.Like != nil || tree.Bucketing != nil || tree.Skewed || clause.Serde+clause.InputFormat != "" || clause.SerdeProperties != nil ||
		tree.Kind != "" || tree.Properties[tabledef.MetadataLocation]+tree.Properties["iceberg.catalog"]+tree.Properties[tabledef.Transactional] != "" ||
		slices.ContainsFunc(constraints, func(c tabledef.Constraint) bool { return c.Kind != tabledef.NotNull }):
		return onlyOnServer("an Iceberg table with LIKE, CLUSTERED BY, ROW FORMAT, a constraint but NOT NULL, or metadata of its own")
	case !slices.Contains([]string{"", "parquet", "orc", "avro"}, strings.TrimSuffix(clause.StoredAs, "file")):
		return errors.New("the files of an Iceberg table are PARQUET, ORC or AVRO")
	case tree.Spec != nil && tree.PartitionKeys != nil:
		return errors.New("give PARTITIONED BY or PARTITIONED BY SPEC, and not both")
	}
	return nil
}

// checkDynamicKeys refuses a PARTITION clause that names a key of an Iceberg table with no value, unless those are its
// last columns. Hive's other tables would take the key's values from the end of the row, and Iceberg takes them from its place.
func checkDynamicKeys(t *catalog.Table, target *hiveql.InsertTarget) error {
	rest := vec.Names(catalog.Plain(t.Columns))
	for _, given := range slices.Backward(target.Partition) {
		if given.Value != nil || target.Columns != nil || !t.MayHideKey(given.Key) {
			continue
		}
		if last := len(rest) - 1; last < 0 || rest[last] != given.Key {
			return hiveql.Errorf(given.Pos, "%s is not the last column of %s; leave it out of PARTITION, and give the values "+
				"in the order of the table's columns", quote.Visible(given.Key), t.FullName())
		}
		rest = rest[:len(rest)-1]
	}
	return nil
}
