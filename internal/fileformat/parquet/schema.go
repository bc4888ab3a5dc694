// Package parquet reads and writes Parquet files as batches of Hive's types.
//
// The library supplies the metadata, and the rarer encodings and codecs. This package maps types, takes nested values
// apart into columns with levels and puts them together again, and reads and fills pages as whole vectors.
package parquet

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The properties of a Parquet table. Each is also a setting.
const (
	Compression     = "parquet.compression"
	Int64Timestamps = "hive.parquet.write.int64.timestamp"
	IndexAccess     = "parquet.column.index.access"
)

const title = "Parquet"

// magic is how every Parquet file starts and ends.
const magic = "PAR1"

// createdBy has no version on purpose. Hive 2's parquet-mr then ignores the statistics of byte arrays. It would otherwise
// take a count of NULLs without the deprecated bounds for an empty range, and skip rows.
const createdBy = "skep"

// createdForHive takes the place of createdBy, since Hive takes INT96 as an instant only under a name that begins so.
const createdForHive = parquetJava + " compatible " + createdBy

// hiveRoot is Hive's name for the root of a file's schema.
const hiveRoot = "hive_schema"

// Format reads and writes the Parquet files of one table.
type Format struct {
	byPosition    bool // columns are found by their position, and not by name
	missingIsNull bool // a column that a file lacks is NULL, and is not a problem
	unreadable    map[string]error
	ids           *tabledef.FieldIDs // may be nil
	policy        clock.Policy
	traits        datasource.Traits
	withoutBulk   bool // for the test that compares the two paths

	columns []schema.Column
	codec   compress.Codec
	target  target
	pool    *rowgroup.Pool[[]writtenChunk]
	layout  func() (fileLayout, error)
}

// NewFormat checks a table's properties. The zone is the one in which the target engine runs.
func NewFormat(columns []schema.Column, values map[string]string, zone *time.Location) (*Format, error) {
	properties := tabledef.NewSet(values)
	f := &Format{policy: clock.Policy{Zone: zone}, byPosition: properties.Bool(IndexAccess, false), columns: columns}

	f.pool = rowgroup.NewPool[[]writtenChunk](columns, groupRows, groupBytes)
	f.layout = sync.OnceValues(f.findFileLayout)
	f.traits = datasource.Traits{BuffersRows: true, UsesPredicate: true}
	name := properties.Get(Compression, "snappy")
	f.codec = map[string]compress.Codec{
		"snappy": fastSnappy{&parquet.Snappy}, "gzip": &parquet.Gzip, "zstd": &parquet.Zstd, "uncompressed": &parquet.Uncompressed, "none": &parquet.Uncompressed,
	}[strings.ToLower(name)]
	if slices.Contains([]string{"lzo", "lz4", "lz4_raw", "brotli"}, strings.ToLower(name)) {
		f.codec = fastSnappy{&parquet.Snappy}
		f.traits.Notices = append(f.traits.Notices, "skep writes Snappy in place of "+strings.ToUpper(name)+"; a Parquet file names its own compression, so every reader follows")
	} else if f.codec == nil {
		properties.Check(Compression, fmt.Errorf("%s is none of SNAPPY, GZIP, ZSTD and UNCOMPRESSED", quote.Excerpt(name)))
	}

	engine, err := tabledef.ParseEngine(properties.Get(tabledef.TargetEngine, ""))
	properties.Check(tabledef.TargetEngine, err)
	f.target = targetFor(engine, !properties.Bool(Int64Timestamps, true), zone)
	if engine == "" && !f.target.int96 && vec.ContainsKind(schema.Type{Children: columns}, schema.Timestamp) {
		f.traits.WriteNotice = "a Parquet TIMESTAMP is written as a local time, which Hive 2 and 3 cannot read, " +
			"and which is a TIMESTAMP_NTZ to Spark; name the engine with " + option.Engine.String() +
			" or " + tabledef.TargetEngine + " (" + strings.Join(tabledef.Engines, ", ") + ")"
	}
	return f, properties.Err()
}

// Traits implements [datasource.Format].
func (f *Format) Traits() datasource.Traits { return f.traits }

// group is a parquet.Group that keeps its fields in order. The library's Group sorts them by name.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func (g group) Fields() []parquet.Field { return g.fields }

// GoType is needed only to write Go values, which skep does not.
func (group) GoType() reflect.Type { return reflect.TypeFor[struct{}]() }

type field struct {
	parquet.Node
	name string
}

func (f field) Name() string                    { return f.name }
func (field) Value(reflect.Value) reflect.Value { return reflect.Value{} }

// schemaBuilder makes the schema of a new file.
type schemaBuilder struct {
	target target
	ids    []tabledef.WrittenField // those that are still to be given, if the file has any
}

// groupOf returns a group of optional fields.
func (b *schemaBuilder) groupOf(columns []schema.Column) parquet.Node {
	var g group
	for _, column := range columns {
		g.fields = append(g.fields, field{parquet.Optional(b.nodeOf(column.Type)), column.Name})
	}
	return g
}

func (b *schemaBuilder) nodeOf(t schema.Type) parquet.Node {
	if len(b.ids) == 0 {
		return b.typeOf(t, b.target.Instants)
	}
	own := b.ids[0]
	b.ids = b.ids[1:]

	node := b.typeOf(t, own.IsInstant)
	switch {
	case own.IsTime:
		node = parquet.TimeAdjusted(parquet.Microsecond, false)
	case own.IsUUID:
		node = parquet.UUID()
	case own.Length > 0:
		node = parquet.Leaf(parquet.FixedLenByteArrayType(own.Length))
	}
	return parquet.FieldID(node, own.ID)
}

func (b *schemaBuilder) typeOf(t schema.Type, isInstant bool) parquet.Node {
	switch t.Kind {
	case schema.Array:
		return parquet.List(parquet.Optional(b.nodeOf(t.Children[0].Type)))
	case schema.Map:
		return parquet.Map(b.nodeOf(t.Children[0].Type), parquet.Optional(b.nodeOf(t.Children[1].Type)))
	case schema.Struct:
		return b.groupOf(t.Children)
	case schema.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt:
		return parquet.Int(8 << (t.Kind - schema.TinyInt))
	case schema.Float:
		return parquet.Leaf(parquet.FloatType)
	case schema.Double:
		return parquet.Leaf(parquet.DoubleType)
	case schema.Decimal:
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(decimalBytes(t))) // the one form that every Hive reads
	case schema.Date:
		return parquet.Date()
	case schema.Timestamp:
		if b.target.int96 {
			return parquet.Leaf(parquet.Int96Type)
		}
		return parquet.TimestampAdjusted(parquet.Microsecond, isInstant)
	case schema.Binary:
		return parquet.Leaf(parquet.ByteArrayType)
	}
	return parquet.String()
}

// decimalBytes returns the minimum number of bytes that hold a decimal's digits and its sign.
func decimalBytes(t schema.Type) int {
	return int(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8))
}

// julianEpoch is 1970-01-01 as INT96 counts days.
const julianEpoch = 2_440_588
