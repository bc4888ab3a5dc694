package session

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/hadoop/hiveserver"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// checkName applies Hive's rule for table and database names. The rule also prevents path traversal.
func checkName(at hiveql.Pos, name string) error {
	if !regexp.MustCompile(`^[a-z0-9_]{1,128}$`).MatchString(name) {
		return hiveql.Errorf(at, "%s cannot name a table or a database; use up to 128 ASCII letters, digits and _", quote.Excerpt(name))
	}
	return nil
}

// lockNewName locks a new table name. It returns the database, and any table or view that already has the name in txn.
func lockNewName(st *statement, txn catalog.Txn, name hiveql.TableName) (*catalog.Database, *catalog.Table, error) {
	if err := checkName(name.Pos, name.Name); err != nil {
		return nil, nil, err
	}
	if err := st.stored.Lock(catalog.DatabaseLock(name.Database, false)); err != nil {
		return nil, nil, err
	}
	if err := st.lockFormats(toRead); err != nil {
		return nil, nil, err
	}
	if err := txn.Lock(catalog.TableLock(name.Database, name.Name, true)); err != nil {
		return nil, nil, err
	}

	database, err := st.findDatabase(name.Pos, name.Database)
	if err != nil {
		return nil, nil, err
	}
	existing, err := txn.Table(name.Database, name.Name)
	return database, existing, err
}

// defaultLocation returns the location of a table whose definition has no LOCATION.
func defaultLocation(st *statement, txn catalog.Txn, database *catalog.Database, name string) string {
	if txn == st.temporary {
		return txn.Traits().Home.Join(database.Name + "." + name)
	}
	return storage.Join(database.Location, name)
}

// hasTable reports whether a catalog has a table. It takes no lock, which would wait for the table's readers.
func hasTable(txn catalog.Txn, name hiveql.TableName) (bool, error) {
	found, err := txn.Table(name.Database, name.Name)
	if errors.Is(err, catalog.ErrUnsupported) {
		return true, nil
	}
	return found != nil, err
}

func alreadyExists(name hiveql.TableName) error {
	return hiveql.Errorf(name.Pos, "%s.%s already exists; drop it first, or use IF NOT EXISTS", name.Database, name.Name)
}

func columnsOf(definitions []hiveql.ColumnDef) (columns []catalog.Column) {
	for _, d := range definitions {
		columns = append(columns, catalog.NewColumn(d.Column, d.Comment))
	}
	return columns
}

func createTable(st *statement, tree *hiveql.CreateTable) error {
	name := st.qualified(tree.TableName)
	txn := st.stored
	if tree.Temporary {
		txn = st.temporary
	}
	if tree.IfNotExists {
		if exists, err := hasTable(txn, name); exists || err != nil {
			return err
		}
	}

	database, existing, err := lockNewName(st, txn, name)
	switch {
	case err != nil || (existing != nil && tree.IfNotExists):
		return err
	case existing != nil:
		return alreadyExists(name)
	case tree.Skewed && txn.Traits().Shared:
		return onlyOnServer("SKEWED BY")
	}

	definition, query, err := defineTable(st, tree)
	if err != nil {
		return err
	}
	if tree.IsIceberg || tree.Spec != nil {
		definition.Database, definition.Name = name.Database, name.Name
		return createIceberg(st, tree, txn, database, definition, query)
	}
	if !txn.Traits().Shared {
		noteClusterClauses(st, tree)
	} else if err = chooseAcid(st, tree, definition); err != nil {
		return err
	}
	t, err := newTable(st, txn, database, name, definition, tree.Location)
	if err != nil {
		return err
	}
	if query != nil {
		return fillNewTable(st, tree.Pos, t, query)
	}

	if err = settle(txn, t.Table); err != nil {
		return err
	}
	return st.apply(txn, func(dirs catalog.Dirs) error {
		txn.Apply(catalog.PutTable{Table: t.Table})
		if tree.Location != "" {
			return makeLocation(st, dirs, txn, t.Location)
		}
		return dirs.MakeDir(t.Location)
	})
}

// newTable gives a definition its name and its location, which may be empty, and checks it. It stores nothing.
func newTable(
	st *statement, txn catalog.Txn, database *catalog.Database, name hiveql.TableName, definition *catalog.Table, location string,
) (_ *hive.Table, err error) {
	definition.Database, definition.Name, definition.Location = name.Database, name.Name, ""
	if location != "" {
		if definition.Location, err = st.env.Guard.Locate(location); err != nil {
			return nil, err
		}
	}
	if err = checkDefinition(st, name.Pos, definition); err != nil {
		return nil, err
	}
	if location != "" && !definition.External {
		if err = st.stored.CheckPath(definition.Location, catalog.Owned, st.database); err != nil {
			return nil, hiveql.Errorf(name.Pos, "a temporary table with a LOCATION must be EXTERNAL here, since %w", err)
		}
	}

	if admit := txn.Traits().Admit; admit != nil {
		if err = forCluster(st, &definition.Storage); err != nil {
			return nil, err
		}
		if err = admit(definition); err != nil {
			return nil, err
		}
	}
	if definition.Location == "" {
		definition.Location = defaultLocation(st, txn, database, name.Name)
	}
	return hive.Open(withCurrentColumns(st, definition), txn, st.env), nil
}

func onlyOnServer(what string) error {
	return catalog.Unsupported(fmt.Errorf("skep does not support %s on a cluster's table; use %s", what, option.Server))
}

// forCluster gives some storage the classes and properties under which a cluster reads it as skep does.
func forCluster(st *statement, s *tabledef.StorageDescriptor) error {
	translated, err := hiveserver.Translator{Formats: st.env.Formats, Warn: st.warn}.AsMeant(*s)
	if err != nil {
		return err
	}
	if translated.Serde != s.Serde && strings.HasPrefix(translated.Serde, fileformat.JarPackage) {
		st.notice("Hive and Spark will need skep-hive.jar to read this table")
	}
	*s = translated
	return nil
}

// noteClusterClauses tells of those that a table of skep's own does not act on.
func noteClusterClauses(st *statement, tree *hiveql.CreateTable) {
	if tree.Skewed {
		st.notice("SKEWED BY does nothing here: it only tunes a cluster")
	}
	if (strings.EqualFold(tree.Properties[tabledef.Transactional], "true") || tree.Kind == "transactional") && !tree.External {
		st.notice("the table holds plain files, and not those of ACID; DELETE and UPDATE work on it as on any other")
	}
}

// defineTable returns a table's definition, without its name and location, and the query of CREATE TABLE AS, if any.
func defineTable(st *statement, tree *hiveql.CreateTable) (definition *catalog.Table, query *plan.Query, err error) {
	definition = &catalog.Table{
		Columns: columnsOf(tree.Columns), PartitionKeys: columnsOf(tree.PartitionKeys), Comment: tree.Comment,
		External: tree.External || strings.EqualFold(tree.Properties["EXTERNAL"], "true"),
		Storage:  st.env.Formats.WithDefaults(tree.Storage.With(tree.Properties), st.env.Settings),
	}
	if managed := st.settings[managedFormat]; !definition.External && managed != "" && !strings.EqualFold(managed, "none") {
		definition.Storage = st.env.Formats.WithDefaults(tree.Storage.With(tree.Properties), tabledef.Merge(st.env.Settings, map[string]string{fileformat.DefaultFormat: managed}))
	}
	addConstraints(definition, tree.Constraints, slices.Concat(tree.Columns, tree.PartitionKeys)...)
	definition.Bucketing = tree.Bucketing
	if st.version() >= 3 && tree.Like == nil { // it decides what TABLESAMPLE picks
		definition.Storage.TableProperties = tabledef.Merge(map[string]string{tabledef.BucketingVersion: "2"}, definition.Storage.TableProperties)
	}

	switch {
	case tree.PartitionKeys != nil && (tree.Like != nil || (tree.As != nil) != (tree.PartitionKeys[0].Type.Kind == schema.Void)):
		return nil, nil, hiveql.Errorf(tree.PartitionKeys[0].Pos, "PARTITIONED BY takes names and types after a list of columns, and only names before AS")
	case tree.As != nil:
		if query, err = st.bind(tree.As); err == nil && query.Intervals != nil {
			err = hiveql.Errorf(tree.Pos, "column %s is an interval, which no table can hold, and as text it would sort wrongly; "+
				"store a number, such as that of datediff, or CAST it to STRING", quote.Visible(query.Intervals[0]))
		} else if err == nil {
			definition.Columns, err = columnsOfQuery(tree.Pos, query)
		}
		if err == nil {
			err = takeKeys(definition, tree.PartitionKeys)
		}
	case tree.Like != nil:
		original, err := st.find(*tree.Like, toRead)
		if err == nil {
			err = refuseIceberg(original.Table, "LIKE")
		}
		if err != nil {
			return nil, nil, err
		}
		definition.Columns, definition.PartitionKeys, definition.Bucketing = slices.Clone(original.Columns), original.PartitionKeys, original.Bucketing
		if clause := tree.Storage; clause.StoredAs+clause.InputFormat+clause.Serde == "" && clause.SerdeProperties == nil {
			// The copy reads files as the original does. As in Hive, properties that do not affect files are not copied.
			definition.Storage = original.Storage
			definition.Storage.TableProperties = maps.Clone(original.Storage.TableProperties)
			maps.DeleteFunc(definition.Storage.TableProperties, func(key, _ string) bool { return !fileformat.AffectsFiles(key) })
			setProperties(&definition.Storage, tree.Properties, nil)
		}
		inherited := map[string]string{}
		if original.Bucketing != nil && original.Storage.HashesByMurmur() {
			inherited[tabledef.BucketingVersion] = "2"
		}
		if kind := original.Storage.Acid(); kind != "" && original.Shared && !tree.External && !tree.Temporary && tree.Properties[tabledef.Transactional] == "" {
			inherited[tabledef.Transactional], inherited[tabledef.TransactionalKind] = "true", kind
		}
		definition.Storage.TableProperties = tabledef.Merge(inherited, definition.Storage.TableProperties)
	}
	return definition, query, err
}

// takeKeys makes partition keys of the named columns.
func takeKeys(definition *catalog.Table, keys []hiveql.ColumnDef) error {
	definition.PartitionKeys = nil
	for _, key := range keys {
		i := vec.IndexOf(catalog.Plain(definition.Columns), key.Name)
		if i < 0 {
			return hiveql.Errorf(key.Pos, "the query gives no column %s", quote.Visible(key.Name))
		}
		definition.PartitionKeys = append(definition.PartitionKeys, definition.Columns[i])
		definition.Columns = slices.Delete(definition.Columns, i, i+1)
	}
	return nil
}

func columnsOfQuery(at hiveql.Pos, query *plan.Query) (columns []catalog.Column, err error) {
	for i, column := range query.Columns {
		if err := vec.CheckType(column.Type); err != nil {
			return nil, hiveql.Errorf(at, "column %s: %w; give it one with CAST", quote.Visible(column.Name), err)
		}
		columns = append(columns, catalog.Column{Column: column, IsInstant: slices.Contains(query.Instants, i)})
	}
	return columns, nil
}

// checkDefinition refuses a table whose files could not be read. Under OpenCSVSerde it makes every column a string.
func checkDefinition(st *statement, at hiveql.Pos, definition *catalog.Table) error {
	listed := len(definition.Columns)
	changed, err := defineColumns(st, definition)
	if err == nil && len(definition.Columns) == 0 {
		err = errors.New("the table needs a list of columns, LIKE or AS")
	}
	if err != nil {
		return &hiveql.Error{Pos: at, Err: err}
	} else if changed && listed > 0 {
		st.notice("as in Hive, the table's format gives it other columns than those listed; DESCRIBE shows them")
	}
	resolved, err := st.env.Formats.Resolve(definition.Storage)
	if err == nil && resolved.StringsOnly() != "" {
		for i, column := range definition.Columns {
			if column.Type.Kind != schema.String {
				definition.Columns[i].Type = schema.Type{Kind: schema.String}
				st.warn(fmt.Sprintf("column %s is a STRING, as every column is under %s; to keep its type, use ROW FORMAT DELIMITED with '%s'='\"'",
					quote.Visible(column.Name), resolved.StringsOnly(), tabledef.Quote))
			}
		}
	}
	for _, key := range definition.PartitionKeys {
		if kind := key.Type.Kind; err == nil && (vec.IsComposite(kind) || kind == schema.Binary || kind == schema.Void) {
			err = fmt.Errorf("the partition column %s cannot be %s", quote.Visible(key.Name), key.Type.Kind)
		}
	}
	var format *table.Format
	if err == nil {
		err = checkInstants(st, definition)
	}
	err = cmp.Or(err, tabledef.CheckColumns(catalog.Plain(definition.AllColumns())))
	if err == nil {
		err = checkConstraints(st, definition)
	}
	if err == nil {
		format, err = st.env.Format(catalog.Plain(definition.Columns), definition.Storage, fileformat.Defining)
	}
	if err != nil {
		return &hiveql.Error{Pos: at, Err: err}
	}
	for _, notice := range format.Traits().Notices {
		st.warn(notice)
	}
	return nil
}

func fillNewTable(st *statement, at hiveql.Pos, t *hive.Table, query *plan.Query) error {
	e := &entry{t.Table, t.Txn}
	opened, err := st.open(e)
	if err != nil {
		return err
	}
	to := writable{e, opened.(table.Writable)}
	if err = to.kind.Reserve(table.Append); err != nil {
		return err
	}
	t.Txn.Apply(catalog.PutTable{Table: t.Table})
	if exists, _ := storage.Exists(st.ctx, t.Store, t.Location); exists {
		if files, err := t.Files(catalog.Partition{}); err != nil || len(files) > 0 {
			return hiveql.Errorf(at, "%s already holds files; move them away, or choose another location", quote.Visible(t.Location))
		}
	}

	spec := table.WriteSpec{Static: make([]string, len(t.PartitionKeys)), Policy: st.policy()}
	if t.PartitionKeys != nil { // otherwise they are in order, and a format may have given them other names
		spec.Listed = vec.Names(query.Columns)
	}
	in, err := newInsertion(at, to, spec, nil)
	if err != nil {
		return err
	}
	if err = in.takeQuery(query); err != nil {
		return err
	}
	return writeInsertions(st, in)
}
