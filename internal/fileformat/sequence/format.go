// Package sequence reads and writes Hadoop's SequenceFile, as a container of records for the serdes of package text.
//
// A file is a header, and then pairs of a key and a value. The value is a record, and Hive ignores the key. Either each value
// is compressed on its own, or many pairs are together, as a block of four buffers: the lengths of the keys, the keys, the
// lengths of the values, and the values.
package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/writable"
	"github.com/skep/skep/internal/value/charset"
)

func init() { fileformat.Register(provider{}) }

const title = "SequenceFile"

// The classes of values that hold a record.
const textClass, bytesClass = "org.apache.hadoop.io.Text", "org.apache.hadoop.io.BytesWritable"

// typeSettings choose what is compressed together. The first that is set counts.
var typeSettings = []string{"mapreduce.output.fileoutputformat.compress.type", "mapred.output.compression.type", "io.seqfile.compression.type"}

// framingProperties say how a text file is divided into records, which a SequenceFile says itself.
var framingProperties = []string{
	tabledef.LineDelim, tabledef.RecordDelim, tabledef.UDTextRecordDelim, tabledef.EscapeRecordDelim, tabledef.RecordBytes,
	tabledef.SkipHeader, tabledef.SkipFooter, tabledef.HeaderMatch, tabledef.FooterMatch, tabledef.HeaderColumns,
	tabledef.JoinShortRecords, tabledef.Compression,
}

type provider struct{}

var info = fileformat.Info{
	Title: title, Magic: writable.SequenceMagic, Recognise: writable.IsSequenceFile, CompressionSetting: tabledef.OutputCodec,
	ReadsUnions: true,
	Names: []tabledef.NamedFormat{
		{Name: "sequencefile", Classes: []string{"SequenceFileInputFormat", "HiveSequenceFileOutputFormat", "SequenceFileOutputFormat"}},
	},
}

func (provider) Info() fileformat.Info { return info }

// HoldsRecords implements [fileformat.RecordContainer].
func (provider) HoldsRecords() {}

// format hides what only a text file can do, such as to have a header, or to be edited in place.
type format struct {
	datasource.Format
	traits datasource.Traits
}

func (f format) Traits() datasource.Traits { return f.traits }

// container implements [text.Container].
type container struct {
	codec    *compress.Codec // of new files; may be nil
	inBlocks bool
}

// dropFraming removes the properties that have no effect, and returns a notice for each.
func dropFraming(properties map[string]string) (notices []string) {
	for _, key := range framingProperties {
		if value, set := properties[key]; set && (key != tabledef.LineDelim || tabledef.NumericForm(value) != "\n") {
			notices = append(notices, "property "+key+" has no effect on "+title)
		}
		delete(properties, key)
	}
	return notices
}

func (provider) Open(t fileformat.Table) (datasource.Format, error) {
	notices := dropFraming(t.Properties)
	records, err := text.Open(t)
	if err != nil {
		return nil, err
	}
	if cs, _ := charset.Lookup(cmp.Or(t.Properties[tabledef.Encoding], "UTF-8")); cs.Streams() { // it has been checked
		return nil, fmt.Errorf("the records of a SequenceFile cannot be in %s", cs.Name())
	}
	c, unwritable := newContainer(t)
	records.Container = c
	traits := records.Traits()
	traits.Notices, traits.WriteError = slices.Concat(notices, traits.Notices), cmp.Or(traits.WriteError, unwritable)
	return format{records, traits}, nil
}

func newContainer(t fileformat.Table) (container, error) {
	codec, err := t.OutputCodec()
	if codec == nil {
		return container{}, err
	}
	key := typeSettings[max(slices.IndexFunc(typeSettings, func(key string) bool { return t.Settings[key] != "" }), 0)]
	switch strings.ToUpper(strings.Trim(t.Settings[key], `'"`)) {
	case "", "BLOCK":
		return container{codec, true}, nil
	case "RECORD":
		return container{codec: codec}, nil
	case "NONE":
		return container{}, nil
	}
	return container{}, errors.New(key + ": " + quote.Excerpt(t.Settings[key]) + " is none of BLOCK, RECORD and NONE")
}

// ForCluster implements [fileformat.ClusterTranslator].
func (provider) ForCluster(t fileformat.Table, warn func(string)) (tabledef.StorageDescriptor, error) {
	t.Properties = tabledef.Merge(t.Properties)
	dropFraming(t.Properties)
	// On a cluster these are the work of an InputFormat, whose place is taken.
	for _, key := range []string{tabledef.Filter, tabledef.SkipBlank} {
		if t.Properties[key] != "" {
			return t.Storage, fmt.Errorf("only skep has %s in a SequenceFile, and %w", key, fileformat.ErrOnlySkep)
		}
	}
	out, err := text.ForCluster(t, warn)
	out.StoredAs, out.InputFormat, out.OutputFormat = info.Name(), "", ""
	return out, err
}
