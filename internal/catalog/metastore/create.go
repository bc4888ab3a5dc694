package metastore

import (
	"errors"
	"fmt"
	"time"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fs/storage"
)

// admit is [catalog.Traits.Admit]. The definition becomes the one that a later statement will read.
func (c *Client) admit(t *catalog.Table) error {
	if _, err := c.catalogName(); err != nil { // it logs in, and asks the version
		return err
	}
	if err := c.checkStorable(t); err != nil {
		return err
	}

	stored := c.encoder().newTable(t)
	if c.is(tabledef.Hive4) && !t.External {
		// Its transformer may make an external table of it, in another directory. This call's types are those of others.
		request := createRequest(stored)
		var result api.ThriftHiveMetastoreGetTableResult
		if err := c.call("translate_table_dryrun", &api.ThriftHiveMetastoreCreateTableReqArgs{Request: request}, &result); err != nil {
			return err
		}
		stored = result.Success
		c.spellings.note(stored.Sd.Location)
	}

	if stored.Sd.Location == "" {
		d, err := c.Database(t.Database)
		if d == nil {
			return err // it is only being rehearsed
		}
		stored.Sd.Location = storage.Join(d.Location, t.Name)
	}

	admitted, err := c.definitionOf(stored)
	if err != nil {
		return err
	}
	admitted.Constraints = t.Constraints
	*t = *admitted
	return nil
}

// checkStorable refuses a definition of which skep would store less than its DDL says.
func (c *Client) checkStorable(t *catalog.Table) error {
	what := ""
	for _, constraint := range t.Constraints {
		if constraint.Kind == tabledef.ForeignKey || (c.is(tabledef.Hive2) && constraint.Kind != tabledef.PrimaryKey) {
			what = constraint.Kind
		}
	}

	if what == "" {
		return nil
	}
	return catalog.Unsupported(fmt.Errorf("skep cannot store %s in this metastore; leave it out, or use %s", what, option.Server))
}

// createRequest says what skep can do, since Hive 4 lets no other client make a transactional table.
func createRequest(stored *api.Table) *api.CreateTableRequest {
	request := &api.CreateTableRequest{Table: stored}
	if (tabledef.StorageDescriptor{TableProperties: stored.Parameters}).Acid() != "" {
		request.ProcessorCapabilities = []string{"HIVEFULLACIDREAD", "HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTREAD", "HIVEMANAGEDINSERTWRITE", "HIVEBUCKET2"}
	}
	return request
}

func (c *Client) createTable(t *catalog.Table) error {
	stored := c.encoder().newTable(t)
	if t.Storage.Acid() != "" && c.is(tabledef.Hive4) {
		request, all := createRequest(stored), c.encodeConstraints(t, t.Constraints...)
		request.PrimaryKeys, request.UniqueConstraints, request.NotNullConstraints = all.PrimaryKeys, all.UniqueConstraints, all.NotNullConstraints
		request.DefaultConstraints, request.CheckConstraints = all.DefaultConstraints, all.CheckConstraints
		return c.change("create_table_req", &api.ThriftHiveMetastoreCreateTableReqArgs{Request: request}, &api.ThriftHiveMetastoreCreateTableReqResult{})
	}
	if len(t.Constraints) == 0 {
		return c.change("create_table", &api.ThriftHiveMetastoreCreateTableArgs{Tbl: stored}, &api.ThriftHiveMetastoreCreateTableResult{})
	}

	args := c.encodeConstraints(t, t.Constraints...)
	args.Tbl = stored
	return c.change("create_table_with_constraints", args, &api.ThriftHiveMetastoreCreateTableWithConstraintsResult{})
}

func (c *Client) putDatabase(d catalog.Database) error {
	stored, err := c.database(d.Name)
	if err != nil {
		return err
	}
	if stored == nil {
		stored = &api.Database{
			Name: d.Name, CatalogName: c.catalogField(), Description: d.Comment, LocationUri: c.spellings.of(d.Location),
			Parameters: d.Properties, OwnerName: &c.user, OwnerType: new(api.PrincipalType_USER),
		}
		args := &api.ThriftHiveMetastoreCreateDatabaseArgs{Database: stored}
		return c.change("create_database", args, &api.ThriftHiveMetastoreCreateDatabaseResult{})
	}

	stored.Parameters = tabledef.Merge(stored.Parameters, d.Properties)
	if location, _ := qualified(stored.LocationUri); storage.WithoutPasswords(location) != d.Location {
		if c.is(tabledef.Hive2) {
			return errors.New("a metastore of Hive 2.3 cannot change the location of a database")
		}
		stored.LocationUri = c.spellings.of(d.Location)
	}
	name, err := c.inCatalog(d.Name)
	if err != nil {
		return err
	}
	return c.call("alter_database", &api.ThriftHiveMetastoreAlterDatabaseArgs{Dbname: name, Db: stored}, &api.ThriftHiveMetastoreAlterDatabaseResult{})
}

var resourceTypes = map[string]api.ResourceType{
	"jar": api.ResourceType_JAR, "file": api.ResourceType_FILE, "archive": api.ResourceType_ARCHIVE,
}

func (c *Client) createFunction(f catalog.PutFunction) error {
	stored := &api.Function{
		CatName: c.catalogField(), DbName: f.Database, FunctionName: f.Name, ClassName: f.Class, FunctionType: api.FunctionType_JAVA,
		OwnerName: c.user, OwnerType: api.PrincipalType_USER, CreateTime: int32(time.Now().Unix()),
	}
	for _, resource := range f.Resources {
		stored.ResourceUris = append(stored.ResourceUris, &api.ResourceUri{ResourceType: resourceTypes[resource.Kind], URI: resource.URI})
	}
	return c.change("create_function", &api.ThriftHiveMetastoreCreateFunctionArgs{Func: stored}, &api.ThriftHiveMetastoreCreateFunctionResult{})
}
