package metastore

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The kinds of table.
const (
	managedTable  = "MANAGED_TABLE"
	externalTable = "EXTERNAL_TABLE"
	virtualView   = "VIRTUAL_VIEW"
)

// definitionOf refuses a table of a kind that skep does not read.
func definitionOf(stored *api.Table) (*catalog.Table, error) {
	t := &catalog.Table{Database: stored.DbName, Name: stored.TableName, Comment: stored.Parameters["comment"], External: stored.TableType == externalTable}
	if err := define(t, stored); err != nil {
		return nil, catalog.Unsupported(fmt.Errorf("table %s: %w", quote.Visible(t.FullName()), err))
	}
	t.Unwritable, t.Loads = unwritableKind(t, stored), ledger.In(stored.Parameters)
	ledger.Remove(t.Storage.TableProperties)
	return t, nil
}

// definitionOf also refuses what this metastore's version of Hive keeps in another way.
func (c *Client) definitionOf(stored *api.Table) (*catalog.Table, error) {
	t, err := definitionOf(stored)
	if err != nil || t.Storage.Acid() == "" {
		return t, err
	}

	engine, err := c.version()
	switch {
	case err != nil:
		return nil, err
	case engine == tabledef.Hive2:
		err = refusal("transactional (ACID), in the layout of Hive 2")
	case stored.Parameters[tabledef.TransactionalKind] == "legacy":
		err = refusal("transactional (ACID), in an old layout")
	default:
		return t, nil
	}
	return nil, catalog.Unsupported(fmt.Errorf("table %s: %w", quote.Visible(t.FullName()), err))
}

// unwritableKind names the kind of a table into which a plain file cannot be put, and is otherwise empty.
func unwritableKind(t *catalog.Table, stored *api.Table) string {
	switch {
	case stored.TableType == "MATERIALIZED_VIEW":
		return "a materialized view"
	case stored.Parameters["spark.sql.sources.schema.numBuckets"] != "":
		return "bucketed in Spark's own way"
	case hasLocalTimestamps(stored.Parameters):
		return "a table with a TIMESTAMP_NTZ"
	case stored.Sd.GetStoredAsSubDirectories():
		return "STORED AS DIRECTORIES"
	case ignoresCharset(t.Storage):
		return "not in UTF-8, under a serde that most versions of Hive read as UTF-8"
	}
	return ""
}

// ignoresCharset reports whether a table names a charset, which Hive 2 and 3 ignore under its serde.
func ignoresCharset(s tabledef.StorageDescriptor) bool {
	name := cmp.Or(s.TableProperties[tabledef.Encoding], s.SerdeProperties[tabledef.Encoding], "UTF-8")
	named, _ := charset.Lookup(name) // the format reports a bad name
	return named != charset.UTF8 &&
		slices.Contains([]string{"OpenCSVSerde", "RegexSerDe", "JsonSerDe"}, tabledef.SimpleName(s.Serde))
}

func define(t *catalog.Table, stored *api.Table) (err error) {
	if isIceberg(stored) {
		return defineIceberg(t, stored)
	}
	if kind := unreadableKind(stored); kind != "" {
		return refusal(kind)
	}
	if t.PartitionKeys, err = columnsOf(stored.PartitionKeys); err != nil {
		return err
	}
	t.Bucketing = bucketingOf(stored.Sd)

	isView := stored.TableType == virtualView
	switch {
	case isView && isSparkView(stored.Parameters):
		return defineSparkView(t, stored)
	case !isView && sparkFormat(stored.Parameters) != "":
		return defineAsSpark(t, stored)
	}

	if t.Columns, err = columnsOf(stored.Sd.Cols); err != nil {
		return err
	}
	if isView {
		t.View, t.Storage.TableProperties = viewOf(t, stored), withoutSecrets(stored.Parameters)
		delete(t.Storage.TableProperties, "comment")
		return nil
	}
	t.Storage = descriptorOf(stored.Sd)
	t.Storage.TableProperties = asHiveReads(t.Storage, withoutSecrets(stored.Parameters))
	delete(t.Storage.TableProperties, "comment")
	if t.Location, err = locationOf(stored.Sd); err != nil {
		return err
	}
	return qualifySchemaURL(t.Storage)
}

// The directions of a sort.
const descending, ascending = 0, 1

func bucketingOf(stored *api.StorageDescriptor) *tabledef.Bucketing {
	if stored.NumBuckets <= 0 || len(stored.BucketCols) == 0 {
		return nil
	}
	b := &tabledef.Bucketing{Buckets: int64(stored.NumBuckets)}
	for _, name := range stored.BucketCols {
		b.Columns = append(b.Columns, strings.ToLower(name))
	}
	for _, key := range stored.SortCols {
		b.Sorted = append(b.Sorted, tabledef.SortColumn{Name: strings.ToLower(key.Col), Descending: key.Order == descending})
	}
	return b
}

func viewOf(t *catalog.Table, stored *api.Table) *catalog.View {
	return &catalog.View{
		Database: t.Database, Text: cmp.Or(stored.ViewExpandedText, stored.ViewOriginalText),
		Sources: vec.Names(catalog.Plain(t.AllColumns())),
	}
}

func refusal(kind string) error {
	return fmt.Errorf("it is %s, which skep cannot read or change; use %s", kind, option.Server)
}

// unreadableKind names the kind of a table whose files alone do not give its rows, and is otherwise empty.
func unreadableKind(stored *api.Table) string {
	if stored.Sd == nil {
		return "without a storage descriptor"
	}
	properties := map[string]string{}
	for key, value := range stored.Parameters {
		properties[strings.ToLower(key)] = value
	}
	if kind := loggedKind(properties, stored.Sd.InputFormat); kind != "" {
		return kind
	}

	switch provider := sparkFormat(stored.Parameters); {
	case properties["storage_handler"] != "":
		return "stored by the handler " + quote.Visible(properties["storage_handler"])
	case !slices.Contains([]string{"", "parquet", "orc", "avro"}, provider):
		return "a table of Spark's, USING " + quote.Visible(provider)
	case properties["presto_view"] == "true":
		return "a view of Presto's or Trino's"
	}
	return ""
}

// loggedKinds are the table formats whose log says which files hold the rows. Each has a word that is in its names and
// classes, and a property that only its own tools set.
var loggedKinds = []struct{ kind, word, property string }{
	{"a Delta table", "delta", "delta.lastupdateversion"},
	{"a Hudi table", "hudi", "last_commit_time_sync"},
	{"a Hudi table", "hoodie", "hoodie.table.name"},
	{"a Paimon table", "paimon", ""},
	{"an Iceberg table that another catalog keeps", "iceberg", "metadata_location"},
}

// loggedKind names a table's kind if it is one of loggedKinds. The keys of the properties are in lower case.
func loggedKind(properties map[string]string, inputFormat string) string {
	names := strings.ToLower(strings.Join([]string{properties["table_type"], properties[sparkProvider], properties["storage_handler"], inputFormat}, "."))
	for _, logged := range loggedKinds {
		if slices.Contains(strings.Split(names, "."), logged.word) || properties[logged.property] != "" {
			return logged.kind
		}
	}
	return ""
}

var memberName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([<,])([^<>,:()]+):`) })

// quoteMembers quotes the names of the members of structs in a type, which the metastore leaves bare.
func quoteMembers(typeText string) string {
	return memberName().ReplaceAllString(typeText, "$1`$2`:")
}

func columnsOf(fields []*api.FieldSchema) (columns []catalog.Column, _ error) {
	for _, field := range fields {
		t, err := hiveql.ParseType(quoteMembers(field.Type))
		if strings.HasPrefix(field.Type, tabledef.InstantName) { // a zone may follow
			t, err = schema.Type{Kind: tabledef.Instant}, nil
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %s", quote.Visible(field.Name), err.Error())
		}
		columns = append(columns, catalog.NewColumn(schema.Column{Name: strings.ToLower(field.Name), Type: t}, field.Comment))
	}
	return columns, nil
}

func descriptorOf(stored *api.StorageDescriptor) tabledef.StorageDescriptor {
	s := tabledef.StorageDescriptor{InputFormat: stored.InputFormat, OutputFormat: stored.OutputFormat}
	if stored.SerdeInfo != nil {
		s.Serde = stored.SerdeInfo.SerializationLib
		s.SerdeProperties = asHiveReads(s, withoutSecrets(stored.SerdeInfo.Parameters))
	}
	return s
}

// asHiveReads leaves out what skep would make of some properties, and Hive's own classes do not: skep's own properties, line.delim,
// and the rest of a delimiter of several characters.
func asHiveReads(s tabledef.StorageDescriptor, properties map[string]string) map[string]string {
	const hadoop = "org.apache.hadoop."
	if !strings.HasPrefix(s.InputFormat, hadoop) || !strings.HasPrefix(s.Serde, hadoop) {
		return properties
	}
	maps.DeleteFunc(properties, func(key, _ string) bool { return strings.HasPrefix(key, "skep.") && !fileformat.IsPolicy(key) })
	delete(properties, tabledef.LineDelim)
	if !slices.Contains([]string{"LazySimpleSerDe", "ColumnarSerDe"}, tabledef.SimpleName(s.Serde)) {
		return properties
	}
	for _, key := range tabledef.ByteDelimiters {
		if value := properties[key]; len(value) > 1 && value[0] < utf8.RuneSelf && tabledef.NumericForm(value) == value {
			properties[key] = value[:1]
		}
	}
	return properties
}

// withoutSecrets copies properties, less those that must not be shown.
func withoutSecrets(properties map[string]string) map[string]string {
	kept := tabledef.Merge(properties)
	maps.DeleteFunc(kept, func(key, _ string) bool { return tabledef.NamesSecret(key) && !tabledef.Known(key) })
	return kept
}

func partitionOf(t *catalog.Table, name string, stored *api.Partition) (part catalog.Partition, err error) {
	if part.Name = name; t.View != nil {
		return part, nil
	}
	if part.Location, err = locationOf(stored.Sd); err != nil {
		return part, fmt.Errorf("partition %s of table %s: %w", quote.Visible(name), t.FullName(), err)
	}
	if part.Location == t.Dir(catalog.Partition{Name: name}) {
		part.Location = ""
	}
	part.Loads = ledger.In(stored.Parameters)
	buckets := bucketingOf(stored.Sd)
	part.HasOwnBuckets = buckets != nil && !reflect.DeepEqual(buckets, t.Bucketing)
	if t.FromSpark {
		return part, nil // Spark reads every partition as the table says
	}

	own := descriptorOf(stored.Sd)
	own.SerdeProperties = fileformat.WithoutTableWide(own.SerdeProperties)
	if overrides(own, t.Storage) {
		part.Storage, part.Inherits = &own, true
	}
	if part.Columns, err = ownColumns(t, stored.Sd.Cols, own.Serde); err != nil {
		return part, fmt.Errorf("partition %s of table %s: %w", quote.Visible(name), t.FullName(), err)
	}
	return part, nil
}

// overrides reports whether a partition's storage differs from its table's. Hive lays its serde properties over all of the table's.
func overrides(own, table tabledef.StorageDescriptor) bool {
	if own.InputFormat != table.InputFormat || own.OutputFormat != table.OutputFormat || own.Serde != table.Serde {
		return true
	}
	inherited := tabledef.Merge(table.SerdeProperties, table.TableProperties)
	for key, value := range own.SerdeProperties {
		if other, set := inherited[key]; fileformat.AffectsFiles(key) && (!set || other != value) {
			return true
		}
	}
	return false
}

// ownColumns returns the columns of a partition, or nil if the table's give the same rows.
func ownColumns(t *catalog.Table, fields []*api.FieldSchema, serde string) ([]catalog.Column, error) {
	serde = tabledef.SimpleName(serde)
	if len(fields) == 0 || serde == "AvroSerDe" || serde == "OrcSerde" {
		return nil, nil
	}
	own, err := columnsOf(fields)
	isSame := slices.EqualFunc(own, t.Columns, func(a, b catalog.Column) bool {
		// A metastore keeps the types that were declared under OpenCSVSerde, which makes them all strings.
		return (a.Type.Equal(b.Type) || (serde == "OpenCSVSerde" && b.Type.Kind == schema.String)) && (a.Name == b.Name || serde != "JsonSerDe")
	})
	if isSame {
		return nil, err
	}
	return own, err
}
