package metastore

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/commit"
	"github.com/skep/skep/internal/fs/storage"
)

// dirs implements [catalog.Dirs]. The metastore makes, moves and deletes directories itself, with the edit that each
// belongs to, and sends them to the trash as it does for Hive. It has only to be told which may go.
type dirs struct {
	removed map[string]storage.Disposal
	emptied []string
}

func (*dirs) MakeDir(string) error              { return nil }
func (*dirs) CanMove(_, _ string) (bool, error) { return true, nil }
func (*dirs) Move(_, _ string) error            { return nil }
func (d *dirs) RemoveIfEmpty(dir string)        { d.emptied = append(d.emptied, dir) }

func (d *dirs) Remove(dir string, disposal storage.Disposal) error {
	d.removed[dir] = disposal
	return nil
}

// fateOfDir is how the metastore is told what becomes of a directory.
type fateOfDir struct{ isDeleted, skipsTrash bool }

func (d *dirs) fateOf(dir string) fateOfDir {
	disposal, isDeleted := d.removed[dir]
	return fateOfDir{isDeleted, isDeleted && disposal == storage.Delete}
}

func (f fateOfDir) environment() *api.EnvironmentContext {
	return environment(map[string]string{"ifPurge": strconv.FormatBool(f.skipsTrash)})
}

// define makes edits that go with no files. Those of partitions, which are all of one table, go in batches.
func (t *txn) define(edits []catalog.Edit) error {
	var table *catalog.Table
	var put []catalog.Partition
	var deleted []string
	for _, edit := range edits {
		switch e := edit.(type) {
		case catalog.PutPartition:
			table, put = e.Table, append(put, e.Partition)
		case catalog.DeletePartition:
			table, deleted = e.Table, append(deleted, e.Name)
		default:
			if err := t.defineOne(edit); err != nil {
				return err
			}
		}
	}
	if table == nil {
		return nil
	}

	k, err := t.knownOrCreated(table)
	if err != nil {
		return err
	}
	if err = t.dropPartitions(k, deleted); err != nil {
		return err
	}
	return t.definePartitions(k, put)
}

func (t *txn) knownOrCreated(table *catalog.Table) (_ *known, err error) {
	k := t.known[nameOf(table)]
	if k == nil {
		if k, err = t.read(nameOf(table)); k == nil {
			return nil, cmp.Or(err, commit.ChangedMeanwhile(table.Describe()))
		}
	}
	return k, nil
}

func (t *txn) defineOne(edit catalog.Edit) error {
	switch e := edit.(type) {
	case catalog.PutDatabase:
		return t.putDatabase(e.Database)
	case catalog.DeleteDatabase:
		return t.dropDatabase(e)

	case catalog.PutTable:
		if k := t.known[nameOf(e.Table)]; k != nil {
			return t.redefine(k, cmp.Or(e.Was, k.table), e.Table, e.Cascade)
		}
		return t.createTable(e.Table)
	case catalog.ReplaceTable:
		return t.redefine(t.known[nameOf(e.Old)], e.Old, e.New, false)
	case catalog.DeleteTable:
		if err := t.dropTable(e.Table); err != nil || !e.Table.Storage.IsIceberg() {
			return err
		}
		return t.purge(e.Table)

	case catalog.RenamePartition:
		return t.renamePartition(e)
	case catalog.ExchangePartitions:
		return t.exchangePartitions(e)

	case catalog.PutMetadata:
		return t.putMetadata(e)
	case catalog.Compact:
		return t.compact(e)

	case catalog.PutFunction:
		return t.createFunction(e)
	case catalog.DeleteFunction:
		return t.inDatabase(e.Database, func(database string) error {
			args := &api.ThriftHiveMetastoreDropFunctionArgs{DbName: database, FuncName: e.Name}
			return t.change("drop_function", args, &api.ThriftHiveMetastoreDropFunctionResult{})
		})
	}
	return fmt.Errorf("internal error: no way to store %T", edit)
}

func (c *Client) inDatabase(name string, call func(database string) error) error {
	database, err := c.inCatalog(name)
	if err != nil {
		return err
	}
	return call(database)
}

// dropDatabase deletes only an empty directory. Hive would delete the files of an external table that lie in it.
func (t *txn) dropDatabase(e catalog.DeleteDatabase) error {
	err := t.inDatabase(e.Name, func(database string) error {
		args := &api.ThriftHiveMetastoreDropDatabaseArgs{Name: database, Cascade: e.Cascade}
		return t.change("drop_database", args, &api.ThriftHiveMetastoreDropDatabaseResult{})
	})
	if err != nil {
		return err
	}

	for _, dir := range t.dirs.emptied {
		_ = t.store.RemoveEmpty(t.Client.ctx, dir) // an empty directory does no harm
	}
	return nil
}

func (t *txn) redefine(k *known, was, table *catalog.Table, cascades bool) error {
	added, dropped := constraintsNotIn(table, was), constraintsNotIn(was, table)
	if err := t.checkStorable(&catalog.Table{Constraints: added}); err != nil {
		return err
	}
	for _, constraint := range dropped {
		if err := t.dropConstraint(was, constraint.Name); err != nil {
			return err
		}
	}

	options := tabledef.Merge(keepStatisticsOut, map[string]string{"CASCADE": strconv.FormatBool(cascades)})
	err := t.alterTable(was, options, func(stored *api.Table) (bool, error) {
		if digestOfTable(stored) != digestOfTable(k.stored) {
			return false, commit.ChangedMeanwhile(was.Describe())
		}
		t.encoder().alterTable(stored, was, table)
		return true, nil
	})
	if err != nil {
		return err
	}

	for _, constraint := range added {
		if err = t.addConstraint(table, constraint); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) dropTable(table *catalog.Table) error {
	fate := t.dirs.fateOf(table.Location)
	return t.inDatabase(table.Database, func(database string) error {
		args := &api.ThriftHiveMetastoreDropTableWithEnvironmentContextArgs{
			Dbname: database, Name: table.Name, DeleteData: fate.isDeleted, EnvironmentContext: fate.environment(),
		}
		return t.change("drop_table_with_environment_context", args, &api.ThriftHiveMetastoreDropTableWithEnvironmentContextResult{})
	})
}

func (t *txn) definePartitions(k *known, parts []catalog.Partition) error {
	var added, altered []catalog.Partition
	for _, part := range parts {
		if _, exists := k.parts[part.Name]; exists {
			altered = append(altered, part)
		} else {
			added = append(added, part)
		}
	}

	for batch := range slices.Chunk(added, batchSize) {
		if _, err := t.addPartitions(k, batch); err != nil {
			return err
		}
	}
	if err := t.putPartitions(k, altered); err != nil || parts == nil {
		return err
	}
	return t.clearStatistics(k.table, nil) // Spark keeps the sum of the partitions there
}

func (t *txn) dropPartitions(k *known, names []string) error {
	if names == nil {
		return nil
	}
	byFate := map[fateOfDir][]string{}
	for _, name := range names {
		fate := t.dirs.fateOf(k.table.Dir(catalog.Partition{Name: name, Location: k.parts[name].Location}))
		byFate[fate] = append(byFate[fate], name)
	}

	for fate, names := range byFate {
		for batch := range slices.Chunk(names, batchSize) {
			request := &api.DropPartitionsRequest{
				CatName: k.stored.CatName, DbName: k.stored.DbName, TblName: k.stored.TableName, Parts: &api.RequestPartsSpec{Names: batch},
				IfExists: true, DeleteData: &fate.isDeleted, EnvironmentContext: fate.environment(),
			}
			args := &api.ThriftHiveMetastoreDropPartitionsReqArgs{Req: request}
			if err := t.change("drop_partitions_req", args, &api.ThriftHiveMetastoreDropPartitionsReqResult{}); err != nil {
				return err
			}
		}
	}
	return t.clearStatistics(k.table, nil)
}

func (t *txn) renamePartition(e catalog.RenamePartition) error {
	var renamed *api.Partition
	err := t.eachPartition(e.Table, []string{e.Name}, func(_ string, stored *api.Partition) error {
		renamed, stored.Values = stored, valuesOf(e.Partition.Name)
		return nil
	})
	if renamed == nil {
		return cmp.Or(err, changedPartition(e.Table, e.Name))
	}

	return t.inDatabase(e.Table.Database, func(database string) error {
		args := &api.ThriftHiveMetastoreRenamePartitionArgs{DbName: database, TblName: e.Table.Name, PartVals: valuesOf(e.Name), NewPart_: renamed}
		return t.change("rename_partition", args, &api.ThriftHiveMetastoreRenamePartitionResult{})
	})
}

func (t *txn) exchangePartitions(e catalog.ExchangePartitions) error {
	from, err := t.inCatalog(e.From.Database)
	if err != nil {
		return err
	}
	err = t.inDatabase(e.To.Database, func(to string) error {
		args := &api.ThriftHiveMetastoreExchangePartitionsArgs{
			PartitionSpecs: e.Values, SourceDb: from, SourceTableName: e.From.Name, DestDb: to, DestTableName: e.To.Name,
		}
		return t.change("exchange_partitions", args, &api.ThriftHiveMetastoreExchangePartitionsResult{})
	})
	if err != nil {
		return err
	}

	if err = t.clearStatistics(e.From, nil); err != nil {
		return err
	}
	return t.clearStatistics(e.To, nil)
}
