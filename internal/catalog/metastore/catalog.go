package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table/hive"
)

// Databases implements [catalog.Reader]. It gives only their names; see Database.
func (c *Client) Databases() (all []catalog.Database, err error) {
	names, err := c.databaseNames()
	for _, name := range slices.Sorted(slices.Values(names)) {
		all = append(all, catalog.Database{Name: name})
	}
	return all, err
}

func (c *Client) databaseNames() ([]string, error) {
	pattern, err := c.inCatalog("")
	if err != nil {
		return nil, err
	}

	if pattern == "" {
		return c.allDatabases()
	}
	var result api.ThriftHiveMetastoreGetDatabasesResult
	err = c.call("get_databases", &api.ThriftHiveMetastoreGetDatabasesArgs{Pattern: pattern}, &result)
	return result.Success, err
}

func (c *Client) allDatabases() ([]string, error) {
	var result api.ThriftHiveMetastoreGetAllDatabasesResult
	err := c.call("get_all_databases", &api.ThriftHiveMetastoreGetAllDatabasesArgs{}, &result)
	return result.Success, err
}

// Database implements [catalog.Reader].
func (c *Client) Database(name string) (*catalog.Database, error) {
	d, err := c.database(name)
	if d == nil {
		return nil, err
	}

	location, err := qualified(d.LocationUri)
	c.spellings.note(location)
	return &catalog.Database{
		Name: d.Name, Comment: d.Description,
		Location: storage.WithoutPasswords(location), Properties: withoutSecrets(d.Parameters),
	}, err
}

// database returns nil if there is none of that name.
func (c *Client) database(name string) (*api.Database, error) {
	name, err := c.inCatalog(name)
	if err != nil {
		return nil, ignoreMissing(err)
	}

	var result api.ThriftHiveMetastoreGetDatabaseResult
	err = c.call("get_database", &api.ThriftHiveMetastoreGetDatabaseArgs{Name: name}, &result)
	return result.Success, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, errNoSuchObject) {
		return nil
	}
	return err
}

// Tables implements [catalog.Reader]. It gives only their names, and marks the views.
func (c *Client) Tables(database string) (tables []*catalog.Table, err error) {
	pattern, err := c.inCatalog(cmp.Or(database, "*"))
	if err != nil {
		return nil, err
	}

	var result api.ThriftHiveMetastoreGetTableMetaResult
	err = c.call("get_table_meta", &api.ThriftHiveMetastoreGetTableMetaArgs{DbPatterns: pattern, TblPatterns: "*"}, &result)
	for _, meta := range result.Success {
		t := &catalog.Table{Database: meta.DbName, Name: meta.TableName}
		if meta.TableType == virtualView {
			t.View = &catalog.View{}
		}
		if database == "" || t.Database == database { // in a pattern, _ is any character
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *catalog.Table) int { return strings.Compare(a.FullName(), b.FullName()) })
	return tables, err
}

// Functions returns the Java class of each function, by database.name. Hive, too, has only those of the catalog hive.
func (c *Client) Functions() (map[string]string, error) {
	var result api.ThriftHiveMetastoreGetAllFunctionsResult
	if err := c.call("get_all_functions", &api.ThriftHiveMetastoreGetAllFunctionsArgs{}, &result); err != nil {
		return nil, err
	}
	classes := map[string]string{}
	for _, f := range result.Success.Functions {
		classes[f.DbName+"."+f.FunctionName] = f.ClassName
	}
	return classes, nil
}

// Table is that of [catalog.Reader], with no lock. It refuses a table that skep would not read as Hive does.
func (c *Client) Table(database, name string) (*catalog.Table, error) {
	stored, err := c.table(database, name)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	t, err := c.definitionOf(stored)
	if err != nil {
		return nil, err
	}
	t.Constraints, err = c.constraints(t)
	return t, err
}

// table uses the old call where it must: Hive 2.1 lacks the new one, and Hive 4 the old.
func (c *Client) table(database, name string) (*api.Table, error) {
	catalogName, err := c.catalogName()
	if err != nil {
		return nil, err
	}

	// Without this, Hive 3 would refuse such a table, and in words that mislead.
	capabilities := &api.ClientCapabilities{Values: []api.ClientCapability{api.ClientCapability_INSERT_ONLY_TABLES}}
	request := &api.GetTableRequest{DbName: database, TblName: name, Capabilities: capabilities, ID: -1}
	if catalogName != "" {
		request.CatName = &catalogName
	}

	var result api.ThriftHiveMetastoreGetTableReqResult
	err = c.call("get_table_req", &api.ThriftHiveMetastoreGetTableReqArgs{Req: request}, &result)
	if err == nil {
		if descriptor := result.Success.Table.Sd; descriptor != nil {
			c.spellings.note(descriptor.Location)
		}
		return result.Success.Table, nil
	} else if !errors.Is(err, errUnknownMethod) || catalogName != "" {
		return nil, err
	}
	var old api.ThriftHiveMetastoreGetTableResult
	err = c.call("get_table", &api.ThriftHiveMetastoreGetTableArgs{Dbname: database, TblName: name}, &old)
	return old.Success, err
}

// PartitionNames implements [catalog.Reader].
func (c *Client) PartitionNames(t *catalog.Table) ([]string, error) {
	database, err := c.inCatalog(t.Database)
	if err != nil {
		return nil, err
	}

	const all = -1
	var result api.ThriftHiveMetastoreGetPartitionNamesResult
	err = c.call("get_partition_names", &api.ThriftHiveMetastoreGetPartitionNamesArgs{DbName: database, TblName: t.Name, MaxParts: all}, &result)
	slices.Sort(result.Success)
	return result.Success, err
}

// Partitions implements [catalog.Reader].
func (c *Client) Partitions(t *catalog.Table) ([]catalog.Partition, error) {
	names, err := c.PartitionNames(t)
	if err != nil {
		return nil, err
	}
	return c.PartitionsByName(t, names)
}

// PartitionsByName implements [catalog.Reader].
func (c *Client) PartitionsByName(t *catalog.Table, names []string) (parts []catalog.Partition, err error) {
	err = c.eachPartition(t, names, func(name string, stored *api.Partition) error {
		part, err := partitionOf(t, name, stored)
		parts = append(parts, part)
		return err
	})
	slices.SortFunc(parts, func(a, b catalog.Partition) int { return strings.Compare(a.Name, b.Name) })
	return parts, err
}

// batchSize is Hive's own for partitions. A larger call can exhaust a metastore.
const batchSize = 300

func (c *Client) eachPartition(t *catalog.Table, names []string, visit func(name string, stored *api.Partition) error) error {
	database, err := c.inCatalog(t.Database)
	if err != nil {
		return err
	}

	for batch := range slices.Chunk(names, batchSize) {
		var result api.ThriftHiveMetastoreGetPartitionsByNamesResult
		err := c.call("get_partitions_by_names", &api.ThriftHiveMetastoreGetPartitionsByNamesArgs{DbName: database, TblName: t.Name, Names: batch}, &result)
		byValues := map[string]string{}
		for _, name := range batch {
			byValues[fmt.Sprintf("%q", valuesOf(name))] = name
		}
		for i := 0; i < len(result.Success) && err == nil; i++ {
			// A metastore's database may compare names without their letter case, and return another partition.
			if name, asked := byValues[fmt.Sprintf("%q", result.Success[i].Values)]; asked {
				err = visit(name, result.Success[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func valuesOf(name string) (values []string) {
	for level := range strings.SplitSeq(name, "/") {
		_, value, _ := hive.ParseLevel(level)
		values = append(values, value)
	}
	return values
}

// RelocatedPartitions implements [catalog.Reader]. It finds none, since only fetching every partition would tell.
func (*Client) RelocatedPartitions(*catalog.Table) ([]catalog.Partition, error) { return nil, nil }
