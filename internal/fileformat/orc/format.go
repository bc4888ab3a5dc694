// Package orc reads and writes ORC files as batches of Hive's types. It follows version 1 of the format's specification.
//
// A file is stripes of rows, and then a footer. In a stripe, each node of the tree of types has its own streams: which values
// are present, and those values. A stream is compressed in chunks. The row index has, for each row group of 10,000 rows,
// its statistics and its position in each stream.
package orc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/schema"
)

func init() { fileformat.Register(provider{}) }

const title, magic, serdeClass = "ORC", "ORC", "org.apache.hadoop.hive.ql.io.orc.OrcSerde"

// The properties of an ORC table. Each is also a setting.
const (
	compression    = "orc.compress"
	chunkSize      = "orc.compress.size"
	stripeSize     = "orc.stripe.size"
	indexStride    = "orc.row.index.stride"
	byPosition     = "orc.force.positional.evolution"
	positionLevels = byPosition + ".level"
	// defaultCompression is only a setting.
	defaultCompression = "hive.exec.orc.default.compress"
)

// A stripe ends at whichever of these comes first. They are far below Hive's, so that several can be encoded at once.
const (
	maxStripeRows  = 256 << 10
	maxStripeBytes = 24 << 20
)

// maxChunkBytes is what a chunk's header can count.
const maxChunkBytes = 1<<23 - 1

// codecs are in the order of their numbers in a file.
var (
	codecNames = []string{"NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD"}
	codecs     = []*compress.Raw{nil, compress.RawDeflate, compress.RawSnappy, compress.RawLZO, compress.RawLZ4, compress.RawZstd}
)

type provider struct{}

var info = fileformat.Info{
	Title: title, Extension: ".orc", Magic: magic, Recognise: recognise, CompressionSetting: compression,
	ReadsUnions: true,
	Names: []tabledef.NamedFormat{
		{Name: "orc", Serde: serdeClass, Classes: []string{"OrcSerde", "OrcInputFormat", "OrcOutputFormat"}},
		{Name: "orcfile", Serde: serdeClass},
	},
	Settings: map[string]func(string) (string, error){byPosition: tabledef.CheckBool},
}

func (provider) Info() fileformat.Info { return info }

// recognise needs more than the magic, with which text could start. The root's row index comes next: in a short chunk, or
// else as an entry that has only statistics.
func recognise(head []byte) bool {
	return len(head) > 5 && bytes.HasPrefix(head, []byte(magic)) && (head[5] == 0 || (head[3] == 0x0a && head[5] == 0x12))
}

// format reads and writes the ORC files of one table.
type format struct {
	columns        []schema.Column
	policy         clock.Policy
	unreadable     map[string]error
	positionLevels int // how many levels of fields are found by position
	missingIsNull  bool
	hasEvents      bool
	ids            *tabledef.FieldIDs // may be nil
	traits         datasource.Traits

	codec              int
	chunkBytes, stride int
	target             clock.Target
	pool               *rowgroup.Pool[*encodedStripe]
}

func (provider) Open(t fileformat.Table) (_ datasource.Format, err error) {
	t.FillFromSettings(compression, defaultCompression, chunkSize, stripeSize, indexStride, byPosition, positionLevels, tabledef.TargetEngine)
	properties := tabledef.NewSet(t.Properties)
	f := &format{columns: t.Columns, unreadable: t.Storage.Unreadable, hasEvents: t.Storage.Events, ids: t.Storage.FieldIDs}
	if f.policy, err = clock.PolicyOf(t); err != nil {
		return nil, err
	}
	if f.missingIsNull, err = t.MissingIsNull(); err != nil {
		return nil, err
	}

	if properties.Bool(byPosition, false) && f.ids == nil {
		f.positionLevels = properties.Count(positionLevels, 1, 0, maxDepth)
	}
	f.traits = datasource.Traits{BuffersRows: true, UsesPredicate: true, Notices: t.IgnoredTextProperties(title)}
	if t.Use == fileformat.Reading {
		return f, properties.Err()
	}
	if f.hasEvents {
		f.columns = storedColumns(t.Columns) // so this format cannot read
	}
	key, name, _ := properties.First(compression, defaultCompression)
	f.codec = slices.Index(codecNames, strings.ToUpper(cmp.Or(strings.TrimSpace(name), "ZLIB")))
	if f.codec < 0 {
		properties.Check(key, fmt.Errorf("%s is none of ZLIB, SNAPPY, LZ4, ZSTD and NONE", quote.Excerpt(name)))
	} else if codecs[f.codec] == compress.RawLZO {
		f.codec = slices.Index(codecs, compress.RawSnappy)
		f.traits.Notices = append(f.traits.Notices, "skep writes Snappy in place of LZO; an ORC file names its own compression, so every reader follows")
	}
	f.chunkBytes = min(properties.Count(chunkSize, 256<<10, 1<<10, math.MaxInt32), 4<<20)
	f.stride = properties.Count(indexStride, 10_000, 1000, math.MaxInt32)
	stripeBytes := min(properties.Count(stripeSize, maxStripeBytes, 1, math.MaxInt), maxStripeBytes)
	f.pool = rowgroup.NewPool[*encodedStripe](f.columns, maxStripeRows, stripeBytes)

	engine, err := tabledef.ParseEngine(properties.Get(tabledef.TargetEngine, ""))
	properties.Check(tabledef.TargetEngine, err)
	if engine == "hive2" || engine == "spark" {
		f.target = clock.Legacy(t.Zone, false)
	}
	if (engine == "hive2" || engine == "hive3") && f.codec >= 0 && codecs[f.codec] == compress.RawZstd {
		f.traits.WriteError = errors.New("ORC in Hive 2 and 3 has no ZSTD; set " + key + " to ZLIB, SNAPPY or LZ4")
	}
	return f, properties.Err()
}

// ForCluster implements [fileformat.ClusterTranslator].
func (provider) ForCluster(t fileformat.Table, _ func(string)) (tabledef.StorageDescriptor, error) {
	return t.WithoutTextProperties(info.Names[0]), nil
}

// ReadSchema implements [fileformat.SchemaReader].
func (provider) ReadSchema(source datasource.File) (fields []fileformat.Field, err error) {
	err = inspect(source, func(f *file) error {
		for i, child := range f.root.children {
			t, err := child.hiveType()
			fields = append(fields, fileformat.Field{Column: schema.Column{Name: f.root.names[i], Type: t}, Err: err})
		}
		return nil
	})
	return fields, err
}

func (f *format) Traits() datasource.Traits { return f.traits }

func (*format) Stats(ctx context.Context, files []datasource.File) (datasource.Stats, error) {
	return rowgroup.Stats(ctx, files, func(source datasource.File) (rows int64, err error) {
		err = inspect(source, func(f *file) error { rows = f.rows; return nil })
		return rows, err
	})
}
