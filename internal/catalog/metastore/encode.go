package metastore

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	api "github.com/beltran/gohive/hive_metastore"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/ledger"
	"github.com/skep/skep/internal/catalog/tabledef"
)

// encoder puts skep's definitions into Hive's, as the DDL of some version of Hive would.
type encoder struct {
	isHive2 bool
	owner   string
	catalog *string
	spell   func(location string) string
}

func (c *Client) encoder() encoder {
	return encoder{c.is(tabledef.Hive2), c.user, c.catalogField(), c.spellings.of}
}

const (
	hadoopClasses = "org.apache.hadoop."
	ioClasses     = hadoopClasses + "hive.ql.io."
	serdeClasses  = hadoopClasses + "hive.serde2."

	textInput, textOutput = hadoopClasses + "mapred.TextInputFormat", ioClasses + "HiveIgnoreKeyTextOutputFormat"
	lazySimple            = serdeClasses + "lazy.LazySimpleSerDe"
)

// classes has the input format, the output format and the serde that STORED AS stands for. A name may add "file".
var classes = map[string][3]string{
	"text":     {textInput, textOutput, lazySimple},
	"json":     {textInput, textOutput, serdeClasses + "JsonSerDe"},
	"sequence": {hadoopClasses + "mapred.SequenceFileInputFormat", ioClasses + "HiveSequenceFileOutputFormat", lazySimple},
	"rc":       {ioClasses + "RCFileInputFormat", ioClasses + "RCFileOutputFormat", serdeClasses + "columnar.LazyBinaryColumnarSerDe"},
	"orc":      {ioClasses + "orc.OrcInputFormat", ioClasses + "orc.OrcOutputFormat", ioClasses + "orc.OrcSerde"},
	"avro":     {ioClasses + "avro.AvroContainerInputFormat", ioClasses + "avro.AvroContainerOutputFormat", serdeClasses + "avro.AvroSerDe"},
	"parquet": {
		ioClasses + "parquet.MapredParquetInputFormat", ioClasses + "parquet.MapredParquetOutputFormat",
		ioClasses + "parquet.serde.ParquetHiveSerDe",
	},
}

// withClasses names every class of some storage, which must be Hive's own or have been translated for a cluster.
func (e encoder) withClasses(s tabledef.StorageDescriptor) tabledef.StorageDescriptor {
	name := strings.TrimSuffix(cmp.Or(s.StoredAs, "text"), "file")
	implied := classes[name]
	if s.InputFormat == "" {
		s.InputFormat, s.OutputFormat = implied[0], implied[1]
	}
	for _, other := range classes {
		if s.StoredAs == "" && other[0] == s.InputFormat && other[0] != textInput {
			implied = other
		}
	}
	if name == "json" && e.isHive2 {
		implied[2] = "org.apache.hive.hcatalog.data.JsonSerDe"
	}

	s.StoredAs, s.Serde = "", cmp.Or(s.Serde, implied[2])
	return s
}

func (e encoder) newTable(t *catalog.Table) *api.Table {
	stored := api.NewTable()
	stored.CatName, stored.Owner, stored.CreateTime = e.catalog, e.owner, int32(time.Now().Unix())
	stored.Parameters, stored.TableType = map[string]string{}, managedTable
	stored.Sd = &api.StorageDescriptor{NumBuckets: -1, SerdeInfo: &api.SerDeInfo{}}
	if !e.isHive2 && t.Bucketing == nil { // imported buckets without the property go by Java's hash
		stored.Parameters[tabledef.BucketingVersion] = "2"
	}

	defined := *t
	if t.View == nil {
		defined.Storage.SerdeProperties = e.asDDLStores(t.Storage)
	}
	e.alterTable(stored, &catalog.Table{}, &defined)
	if t.View != nil {
		text := classes["text"]
		stored.Sd.InputFormat, stored.Sd.OutputFormat = text[0], text[1]
	} else {
		e.alterClasses(stored.Sd, t.Storage)
	}
	return stored
}

// asDDLStores returns the serde properties of a new table. One that names no serde has those of ROW FORMAT DELIMITED.
func (e encoder) asDDLStores(s tabledef.StorageDescriptor) map[string]string {
	properties := tabledef.Merge(map[string]string{tabledef.SerializationFormat: "1"}, s.SerdeProperties)
	if s.Serde != "" {
		return properties
	}

	if delimiter, set := properties[tabledef.FieldDelim]; set {
		properties[tabledef.SerializationFormat] = delimiter
	}
	own, other := tabledef.CollectionDelim, tabledef.OldCollectionDelim
	if e.isHive2 {
		own, other = other, own
	}
	if delimiter, set := properties[other]; set && properties[own] == "" {
		properties[own] = delimiter
		delete(properties, other)
	}
	return properties
}

// alterTable makes the difference between two definitions in a stored one.
func (e encoder) alterTable(stored *api.Table, was, t *catalog.Table) {
	before := digestOfTable(&api.Table{Sd: withoutColumns(stored.Sd), Parameters: stored.Parameters})
	stored.DbName, stored.TableName = t.Database, t.Name
	stored.Sd.Cols = alteredFields(stored.Sd.Cols, was.Columns, t.Columns)
	stored.PartitionKeys = alteredFields(stored.PartitionKeys, was.PartitionKeys, t.PartitionKeys)
	stored.Parameters = alteredProperties(stored.Parameters, parametersOf(was), parametersOf(t))
	delete(stored.Parameters, lastChange)

	if t.View != nil {
		if stored.TableType = virtualView; t.View.Expanded != "" {
			stored.ViewOriginalText, stored.ViewExpandedText = t.View.Text, t.View.Expanded
		}
		return
	}

	if t.External != was.External {
		stored.TableType = map[bool]string{true: externalTable, false: managedTable}[t.External]
	}
	if t.Location != was.Location {
		stored.Sd.Location = e.spell(t.Location)
	}
	if !reflect.DeepEqual(t.Bucketing, was.Bucketing) {
		stored.Sd.BucketCols, stored.Sd.NumBuckets, stored.Sd.SortCols = nil, -1, nil
		if t.Bucketing != nil {
			stored.Sd.BucketCols, stored.Sd.NumBuckets = t.Bucketing.Columns, int32(t.Bucketing.Buckets)
			for _, key := range t.Bucketing.Sorted {
				stored.Sd.SortCols = append(stored.Sd.SortCols, &api.Order{Col: key.Name, Order: map[bool]int32{true: descending, false: ascending}[key.Descending]})
			}
		}
	}
	e.alterStorage(stored.Sd, was.Storage, t.Storage)

	if digestOfTable(&api.Table{Sd: withoutColumns(stored.Sd), Parameters: stored.Parameters}) != before {
		dropStatistics(stored.Parameters) // the files may now give other rows
	}
	setStatistics(stored.Parameters, t.Statistics)
}

func withoutColumns(descriptor *api.StorageDescriptor) *api.StorageDescriptor {
	bare := *descriptor
	bare.Cols = nil
	return &bare
}

// parametersOf adds what Hive keeps among a table's properties.
func parametersOf(t *catalog.Table) map[string]string {
	parameters := tabledef.Merge(t.Storage.TableProperties)
	if t.Comment != "" {
		parameters["comment"] = t.Comment
	}
	if t.External {
		parameters["EXTERNAL"] = "TRUE"
	}
	return parameters
}

func alteredProperties(stored, was, now map[string]string) map[string]string {
	altered := tabledef.Merge(stored)
	for key := range was {
		if _, stays := now[key]; !stays {
			delete(altered, key)
		}
	}
	for key, value := range now {
		if old, existed := was[key]; !existed || old != value {
			altered[key] = value
		}
	}
	return altered
}

// alteredFields keeps the stored type of a column whose type has not changed, though its serde may give it another.
func alteredFields(stored []*api.FieldSchema, was, now []catalog.Column) (fields []*api.FieldSchema) {
	if reflect.DeepEqual(was, now) {
		return stored
	}

	for _, column := range now {
		field := &api.FieldSchema{Name: column.Name, Type: column.TypeName(), Comment: column.Comment}
		old := slices.IndexFunc(was, func(c catalog.Column) bool { return c.Name == column.Name && c.TypeName() == column.TypeName() })
		if old >= 0 && old < len(stored) && strings.EqualFold(stored[old].Name, column.Name) {
			field.Type = stored[old].Type
		}
		fields = append(fields, field)
	}
	return fields
}

func (e encoder) alterStorage(stored *api.StorageDescriptor, was, s tabledef.StorageDescriptor) {
	serde := *cmp.Or(stored.SerdeInfo, &api.SerDeInfo{})
	serde.Parameters = alteredProperties(serde.Parameters, was.SerdeProperties, s.SerdeProperties)
	stored.SerdeInfo = &serde

	if was.StoredAs != s.StoredAs || was.InputFormat != s.InputFormat || was.OutputFormat != s.OutputFormat || was.Serde != s.Serde {
		e.alterClasses(stored, s)
	}
}

func (e encoder) alterClasses(stored *api.StorageDescriptor, s tabledef.StorageDescriptor) {
	s = e.withClasses(s)
	stored.InputFormat, stored.OutputFormat, stored.SerdeInfo.SerializationLib = s.InputFormat, s.OutputFormat, s.Serde
}

func (e encoder) newPartition(table *api.Table, t *catalog.Table, part catalog.Partition) *api.Partition {
	stored := api.NewPartition()
	stored.CatName, stored.DbName, stored.TableName = table.CatName, table.DbName, table.TableName
	stored.Values, stored.Parameters, stored.Sd = valuesOf(part.Name), map[string]string{}, descriptorAt(table, "")
	if t.View == nil {
		stored.Sd.Location = e.spell(t.Dir(part))
		ledger.Put(stored.Parameters, part.Loads)
		e.alterPartition(stored, table, t, catalog.Partition{Name: part.Name, Location: part.Location}, part)
	}
	return stored
}

// alterPartition makes the difference between two definitions in a stored one.
func (e encoder) alterPartition(stored *api.Partition, table *api.Table, t *catalog.Table, was, part catalog.Partition) {
	before := digestOf(stored)
	if t.Dir(part) != t.Dir(was) {
		stored.Sd.Location = e.spell(t.Dir(part))
	}

	columns := stored.Sd.Cols
	if part.Storage != nil {
		e.alterStorage(stored.Sd, *cmp.Or(was.Storage, &t.Storage), *part.Storage)
	} else if was.Storage != nil {
		stored.Sd = descriptorAt(table, stored.Sd.Location)
	}
	if part.Columns != nil {
		stored.Sd.Cols = alteredFields(columns, t.ColumnsOf(was), part.Columns)
	} else if was.Columns != nil {
		stored.Sd.Cols = table.Sd.Cols
	}

	if digestOf(stored) != before {
		dropStatistics(stored.Parameters)
	}
	delete(stored.Parameters, lastChange)
	setStatistics(stored.Parameters, part.Statistics)
}

// descriptorAt returns a table's storage for a partition. Its serde gets the values that the table's properties give
// it: those win in the table, and so in new files, but a partition's serde wins over them.
func descriptorAt(table *api.Table, location string) *api.StorageDescriptor {
	descriptor, serde := *table.Sd, *cmp.Or(table.Sd.SerdeInfo, &api.SerDeInfo{})
	descriptor.Location, descriptor.SerdeInfo = location, &serde

	serde.Parameters = maps.Clone(serde.Parameters)
	for key := range serde.Parameters {
		if value, set := table.Parameters[key]; set {
			serde.Parameters[key] = value
		}
	}
	return &descriptor
}
