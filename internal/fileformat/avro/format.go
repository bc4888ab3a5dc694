// Package avro reads and writes Avro's container files as batches of Hive's types.
//
// A file is a header, with its schema as JSON, and then blocks of rows. A row is its fields in turn, with no names or
// lengths, so each must be passed to find the next. A table's schema is in its properties, or else is made from its
// columns.
package avro

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func init() { fileformat.Register(provider{}) }

const title, magic, serdeClass = "Avro", "Obj\x01", "org.apache.hadoop.hive.serde2.avro.AvroSerDe"

// The properties of an Avro table. The last two are also settings.
const (
	schemaLiteral    = "avro.schema.literal"
	schemaURL        = "avro.schema.url"
	outputCodec      = "avro.output.codec"
	prolepticDefault = "hive.avro.proleptic.gregorian.default"
)

// blockBytes is the size of the vectors at which a new block ends.
const blockBytes = 1 << 20

type provider struct{}

var info = fileformat.Info{
	Title: title, Extension: ".avro", Magic: magic, Recognise: recognise, CompressionSetting: outputCodec,
	HoldsName: validName.MatchString, ReadsUnions: true,
	Names: []tabledef.NamedFormat{
		{Name: "avro", Serde: serdeClass, Classes: []string{
			"AvroSerDe", "AvroContainerInputFormat", "AvroContainerOutputFormat",
		}},
		{Name: "avrofile", Serde: serdeClass},
	},
	Settings: map[string]func(string) (string, error){prolepticDefault: tabledef.CheckBool},
}

func (provider) Info() fileformat.Info { return info }

// recognise needs more than the magic, with which text could start.
func recognise(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) &&
		(bytes.Contains(head, []byte(schemaKey)) || bytes.Contains(head, []byte(codecKey)))
}

// format reads and writes the Avro files of one table.
type format struct {
	columns       []schema.Column
	policy        clock.Policy
	proleptic     *bool // of a file that does not say; nil if the user does not either
	unreadable    map[string]error
	ids           *tabledef.FieldIDs // may be nil
	missingIsNull bool
	traits        datasource.Traits
	// declared is the table's own schema, or nil.
	declared *node

	// These are for new files.
	schema     *node
	schemaText []byte
	codec      string
	target     clock.Target
	pool       *rowgroup.Pool[struct{}]
}

// declaredSchema returns nil if the table's properties give none.
func declaredSchema(t fileformat.Table) (root *node, text []byte, err error) {
	given := func(key string) bool { return t.Properties[key] != "" && t.Properties[key] != "none" }
	key := schemaLiteral
	switch text = []byte(t.Properties[key]); {
	case given(schemaLiteral):
	case !given(schemaURL):
		return nil, nil, nil
	case t.ReadFile == nil:
		return nil, nil, fmt.Errorf("%s cannot be read here; put the schema in %s", schemaURL, schemaLiteral)
	default:
		key = schemaURL
		text, err = t.ReadFile(t.Properties[key])
	}
	if err == nil {
		root, err = parseSchema(text, true)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", key, err)
	}
	return root, plainJSON(text), nil
}

// DefineColumns implements [fileformat.ColumnDefiner]. A schema wins over the list of columns, and Avro has no small
// integers.
func (provider) DefineColumns(t fileformat.Table) ([]schema.Column, error) {
	root, _, err := declaredSchema(t)
	if err == nil && root == nil && vec.ContainsUnion(schema.StructOf(t.Columns...)) {
		return t.Columns, nil
	} else if err == nil && root == nil && len(t.Columns) > 0 {
		root, _, err = generate(t.Columns, timestampMillis)
	}
	if root == nil {
		return nil, err
	}
	columns, err := root.columns()
	if err != nil {
		return nil, fmt.Errorf("the Avro schema: %w", err)
	}
	return columns, nil
}

func generate(columns []schema.Column, timestamp string) (root *node, text []byte, err error) {
	if text, err = generateSchema(columns, timestamp); err == nil {
		root, err = parseSchema(text, false)
	}
	return root, text, err
}

func (provider) Open(t fileformat.Table) (_ datasource.Format, err error) {
	t.FillFromSettings(outputCodec, prolepticDefault, tabledef.TargetEngine)
	properties := tabledef.NewSet(t.Properties)
	f := &format{columns: t.Columns, unreadable: t.Storage.Unreadable, ids: t.Storage.FieldIDs}
	f.traits = datasource.Traits{BuffersRows: true, Notices: t.IgnoredTextProperties(title)}
	if t.Properties[prolepticDefault] != "" {
		f.proleptic = new(properties.Bool(prolepticDefault, false))
	}
	if f.policy, err = clock.PolicyOf(t); err != nil {
		return nil, err
	}
	if f.missingIsNull, err = t.MissingIsNull(); err != nil {
		return nil, err
	}
	if f.declared, f.schemaText, err = declaredSchema(t); err != nil || t.Use == fileformat.Reading {
		return f, cmp.Or(err, properties.Err())
	}

	engine, err := tabledef.ParseEngine(properties.Get(tabledef.TargetEngine, ""))
	properties.Check(tabledef.TargetEngine, err)
	if engine == "hive2" || engine == "spark" {
		f.target = clock.Legacy(t.Zone, true)
	}
	f.traits.WriteError = f.chooseSchema(engine != "" || !t.Storage.Inferred)

	f.codec = "null"
	if t.Settings[tabledef.CompressOutput] == "true" {
		f.codec = "deflate"
	}
	f.codec = strings.ToLower(strings.Trim(properties.Get(outputCodec, f.codec), `'" `))
	if codecs[f.codec].compress == nil {
		f.traits.WriteError = fmt.Errorf("%s: %s is none of null, deflate and snappy", outputCodec,
			quote.Excerpt(f.codec))
	}
	f.pool = rowgroup.NewPool[struct{}](t.Columns, 32*vec.BatchRows, blockBytes)
	return f, properties.Err()
}

// chooseSchema sets the schema of new files. Hive takes every timestamp for milliseconds, so only other readers get
// more.
func (f *format) chooseSchema(forHive bool) (err error) {
	if f.declared == nil {
		timestamp := localMicros
		if forHive {
			timestamp = timestampMillis
		}
		f.schema, f.schemaText, err = generate(f.columns, timestamp)
		return err
	}

	f.schema = f.declared
	columns, err := f.declared.columns()
	if err != nil || !schema.StructOf(columns...).Equal(schema.StructOf(f.columns...)) {
		return fmt.Errorf("the columns are not those of the Avro schema; drop %s and %s, or change them",
			schemaLiteral, schemaURL)
	}
	if f.declared.hasChoices() {
		return errors.New("the Avro schema has a union of several types, which skep does not write; " +
			"write to another table, or use " + option.Server.String())
	}
	return nil
}

// ForCluster implements [fileformat.ClusterTranslator].
func (provider) ForCluster(t fileformat.Table, _ func(string)) (tabledef.StorageDescriptor, error) {
	return t.WithoutTextProperties(info.Names[0]), nil
}

// ReadSchema implements [fileformat.SchemaReader].
func (provider) ReadSchema(source datasource.File) (fields []fileformat.Field, err error) {
	err = inspect(source, func(f *file) error {
		for _, field := range f.root.withoutNull().fields {
			t, err := field.hiveType(false)
			fields = append(fields, fileformat.Field{Column: schema.Column{Name: field.name, Type: t}, Err: err})
		}
		return nil
	})
	return fields, err
}

func (f *format) Traits() datasource.Traits { return f.traits }

// Stats goes by the first blocks of a file.
func (*format) Stats(ctx context.Context, files []datasource.File) (datasource.Stats, error) {
	return rowgroup.Stats(ctx, files, func(source datasource.File) (rows int64, err error) {
		err = inspect(source, func(f *file) error {
			var size int64
			for _, b := range f.readBlocks() {
				rows, size = rows+b.rows, size+int64(len(b.stored))
			}
			if !f.in.AtEnd() {
				rows = rowgroup.Extrapolate(source, rows, size)
			}
			return nil
		})
		return rows, err
	})
}
