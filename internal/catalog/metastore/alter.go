package metastore

import (
	"fmt"
	"maps"
	"slices"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
)

// Each change is made to a definition that has just been fetched, so that all else in it stays as it is.

func environment(properties map[string]string) *api.EnvironmentContext {
	return &api.EnvironmentContext{Properties: properties}
}

// alterTable stores a table, if alter says that it has changed it.
func (c *Client) alterTable(t *catalog.Table, options map[string]string, alter func(*api.Table) (bool, error)) error {
	return c.alterTableIn(nil, t, options, alter)
}

// alteration is the write to a transactional table that an alteration is a part of, as Hive 4 must be told.
type alteration struct {
	id          int64
	validWrites string
}

func (c *Client) alterTableIn(in *alteration, t *catalog.Table, options map[string]string, alter func(*api.Table) (bool, error)) error {
	stored, err := c.table(t.Database, t.Name)
	if err != nil {
		return err
	}
	stored.Parameters = tabledef.Merge(stored.Parameters)
	if isAltered, err := alter(stored); !isAltered || err != nil {
		return err
	}
	if in != nil {
		stored.WriteId = in.id
		request := &api.AlterTableRequest{
			CatName: stored.CatName, DbName: t.Database, TableName: t.Name, Table: stored,
			EnvironmentContext: environment(options), WriteId: in.id, ValidWriteIdList: &in.validWrites,
		}
		return c.call("alter_table_req", &api.ThriftHiveMetastoreAlterTableReqArgs{Req: request}, &api.ThriftHiveMetastoreAlterTableReqResult{})
	}

	database, err := c.inCatalog(t.Database)
	if err != nil {
		return err
	}
	args := &api.ThriftHiveMetastoreAlterTableWithEnvironmentContextArgs{
		Dbname: database, TblName: t.Name, NewTbl_: stored, EnvironmentContext: environment(options),
	}
	mayRepeat := stored.DbName == t.Database && stored.TableName == t.Name && !isIceberg(stored)
	return c.send("alter_table_with_environment_context", args, &api.ThriftHiveMetastoreAlterTableWithEnvironmentContextResult{}, mayRepeat)
}

// alterPartitions stores those of the named partitions that alter says it has changed. If that fails, none is stored.
func (c *Client) alterPartitions(t *catalog.Table, names []string, alter func(string, *api.Partition) (bool, error)) error {
	return c.alterPartitionsIn(nil, t, names, alter)
}

func (c *Client) alterPartitionsIn(in *alteration, t *catalog.Table, names []string, alter func(string, *api.Partition) (bool, error)) error {
	database, err := c.inCatalog(t.Database)
	if err != nil {
		return err
	}

	var altered []*api.Partition
	err = c.eachPartition(t, names, func(name string, stored *api.Partition) error {
		stored.Parameters = tabledef.Merge(stored.Parameters)
		isAltered, err := alter(name, stored)
		if isAltered {
			altered = append(altered, stored)
		}
		return err
	})
	if err != nil {
		return err
	}

	for batch := range slices.Chunk(altered, batchSize) {
		if in != nil {
			err = c.storePartitionsIn(*in, t, batch)
		} else {
			args := &api.ThriftHiveMetastoreAlterPartitionsWithEnvironmentContextArgs{
				DbName: database, TblName: t.Name, NewParts_: batch, EnvironmentContext: environment(keepStatisticsOut),
			}
			err = c.call("alter_partitions_with_environment_context", args, &api.ThriftHiveMetastoreAlterPartitionsWithEnvironmentContextResult{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) storePartitionsIn(in alteration, t *catalog.Table, parts []*api.Partition) error {
	for _, stored := range parts {
		stored.WriteId = in.id
	}
	request := &api.AlterPartitionsRequest{
		CatName: parts[0].CatName, DbName: t.Database, TableName: t.Name, Partitions: parts,
		EnvironmentContext: environment(keepStatisticsOut), WriteId: in.id, ValidWriteIdList: &in.validWrites,
	}
	args := &api.ThriftHiveMetastoreAlterPartitionsReqArgs{Req: request}
	return c.call("alter_partitions_req", args, &api.ThriftHiveMetastoreAlterPartitionsReqResult{})
}

// putPartitions alters partitions that exist. Each differs from what the table remembers of it, or else from what it is.
func (c *Client) putPartitions(k *known, parts []catalog.Partition) error {
	byName := map[string]catalog.Partition{}
	for _, part := range parts {
		byName[part.Name] = part
	}

	return c.alterPartitions(k.table, slices.Sorted(maps.Keys(byName)), func(name string, stored *api.Partition) (bool, error) {
		if was, isRemembered := k.parts[name]; isRemembered && was.digest != digestOf(stored) {
			return false, changedPartition(k.table, name)
		}
		was, err := partitionOf(k.table, name, stored)
		if err != nil {
			return false, err
		}
		c.encoder().alterPartition(stored, k.stored, k.table, was, byName[name])
		return true, nil
	})
}

// addPartitions adds, in one step, those of some partitions that are missing. It returns the set of their quoted values.
func (c *Client) addPartitions(k *known, parts []catalog.Partition) (added map[string]bool, _ error) {
	request := &api.AddPartitionsRequest{
		CatName: k.stored.CatName, DbName: k.stored.DbName, TblName: k.stored.TableName, IfNotExists: true, NeedResult_: true,
	}
	for _, part := range parts {
		request.Parts = append(request.Parts, c.encoder().newPartition(k.stored, k.table, part))
	}

	var result api.ThriftHiveMetastoreAddPartitionsReqResult
	if err := c.call("add_partitions_req", &api.ThriftHiveMetastoreAddPartitionsReqArgs{Request: request}, &result); err != nil {
		return nil, err
	}
	added = map[string]bool{}
	for _, part := range result.Success.Partitions {
		added[fmt.Sprintf("%q", part.Values)] = true
	}
	return added, nil
}
