// Package text reads and writes the files of a text table.
//
//	read:   decompress -> split records -> record codec -> serde and charset -> column batch
//	write:  column batch -> serde and charset -> record codec -> join records -> compress
//
// Each stage is a package below this one. A [Format] picks the stages from a table's properties, a [Scanner] runs them
// over files in parallel, and a [Writer] runs them backwards and checks that what it writes reads back.
package text

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/document"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/recordcodec"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Limits on a table.
const (
	defaultMaxRecord = 64 << 20
	maxMaxRecord     = math.MaxInt32
	maxFooter        = 100 // as in Hive
	maxHeader        = 1_000_000
)

// Format describes how one table's rows are encoded in its files. It is safe for concurrent use.
type Format struct {
	Columns []schema.Column
	// Container, if set, takes the place of record delimiters and of compression by a file's name.
	Container Container
	// Documents is nil unless the records are inside JSON or XML documents.
	Documents *document.Options
	// IsGuessed says that the header and the trailer have been judged, so that a scan need not doubt them.
	IsGuessed bool
	// Layout, if set, says where every file has the columns, whatever its header says. The serde must have a delimiter.
	Layout *serde.Layout
	// Proof, if set, makes each scan a test of a table that was guessed.
	Proof Proof

	properties  map[string]string
	notices     []string
	writeNotice string
	zone        *time.Location
	// outputCodec compresses a table's new files. It may be nil.
	outputCodec    *compress.Codec
	outputCodecErr error
	// compression is the codec that the table names for its files. It may be nil.
	compression *compress.Codec

	framing          record.Framing
	serde            serde.Serde
	codec            recordcodec.Codec // may be nil
	rowPattern       *recordPattern    // nil unless only some records are rows
	headerColumns    string            // the value of skep.header.columns
	repairsCutChars  bool
	padsShortRecords bool
	optionalColumns  bool // a header may lack some
	// guarded makes an error of a problem that spoils every row of a file, of broken JSON, and of a write that drops words.
	guarded bool
	// exactTimes makes an error of a timestamp that would lose a part. Without it, that is not even a problem.
	exactTimes bool
	// These pools reuse buffers across scans, for a caller that scans many small files one after another.
	idleReaders, idleBatches sync.Pool
}

// Container is a file format that frames records for a serde in its own way.
type Container interface {
	// NewReader gets a file's own bytes, and the limit on the length of a record.
	NewReader(source io.Reader, maxRecord int) (record.Reader, error)
	NewWriter(out io.Writer) (RecordWriter, error)
}

// RecordWriter writes one file of a [Container].
type RecordWriter interface {
	WriteRecords(data []byte, records []record.Span) error
	Close() error
}

// NewFormat checks the properties against the columns, and prepares the stages.
func NewFormat(columns []schema.Column, values map[string]string) (*Format, error) {
	return newFormat(columns, values, time.Local, false)
}

// newFormat is NewFormat for a session. Storing is set if its statement writes the rows that it reads.
func newFormat(columns []schema.Column, values map[string]string, zone *time.Location, storing bool) (*Format, error) {
	if err := tabledef.CheckColumns(columns); err != nil {
		return nil, err
	}
	properties := tabledef.NewSet(values)
	exactTimes := properties.Bool(fileformat.ExactTimestamps, true)
	properties.Zone, properties.KeepsInstants = zone, storing && exactTimes
	cs, err := charset.Lookup(properties.Get(tabledef.Encoding, "UTF-8"))
	if err != nil {
		return nil, err
	}
	_, delimiter, _ := recordDelimiter(properties)
	cs = cs.ForRecordDelimiter(delimiter)
	if serde.HasFixedWidths(properties) {
		cs = cs.Raw()
	}
	t := &Format{Columns: columns, properties: values, zone: zone, exactTimes: exactTimes}
	if t.Documents = readDocuments(properties, cs); t.Documents != nil {
		cs = charset.UTF8
	}
	t.serde = serde.New(columns, cs, properties)
	if err := properties.Err(); err != nil {
		return nil, err
	}
	t.readFraming(cs, properties)
	t.readRecordCodec(properties)
	t.readRecordRules(properties)
	t.readHeaderColumns(properties)
	t.readCompression(properties)
	t.notices = properties.Unused()
	return t, properties.Err()
}

// AsText returns the format itself. One that embeds it thereby gives access to its stages.
func (t *Format) AsText() *Format { return t }

// Traits implements [datasource.Format].
func (t *Format) Traits() datasource.Traits {
	_, unwritable := t.newEncoder()
	traits := datasource.Traits{UsesPredicate: true, Notices: t.notices, WriteNotice: t.writeNotice, WriteError: cmp.Or(t.outputCodecErr, unwritable)}
	if t.outputCodec != nil {
		traits.FileSuffix = t.outputCodec.Extension
	}
	return traits
}

func (t *Format) newEncoder() (serde.Encoder, error) {
	encoder, err := t.serde.NewEncoder(&t.framing)
	if t.Documents != nil {
		return encoder, errWritesDocument
	}
	return encoder, err
}

func (t *Format) readRecordCodec(properties *tabledef.Set) {
	cs := t.framing.Charset
	key, name, set := properties.First(tabledef.Filter)
	switch {
	case !set:
	case name == tabledef.Geek:
		geek := recordcodec.Geek{Delimiter: t.serde.Syntax().Delimiter}
		if key, text, seeded := properties.First(tabledef.GeekSeed); seeded {
			seed, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			if err != nil {
				properties.Check(key, fmt.Errorf("%s is not a whole number", quote.Excerpt(text)))
			}
			geek.Seed = new(uint64(seed))
		}
		t.codec = geek
	case name == tabledef.Base64:
		read := properties.Get(tabledef.ReadSignature, "")
		t.codec = recordcodec.Base64{
			ReadSignature:  properties.Encode(tabledef.ReadSignature, read, charset.UTF8),
			WriteSignature: properties.Encode(tabledef.WriteSignature, properties.Get(tabledef.WriteSignature, read), charset.UTF8),
		}
		if cs.Streams() {
			properties.Check(tabledef.Encoding, fmt.Errorf("base64 records cannot be in %s", cs.Name()))
		}
	default:
		t.codec = recordcodec.Registered(name)
		if t.codec == nil {
			properties.Check(key, fmt.Errorf("there is no filter %s; use %s or %s", quote.Excerpt(name), tabledef.Geek, tabledef.Base64))
		}
	}
}

// Records finds the whole records in data, ignoring headers, and the offset of the rest. If final is set, data ends the file.
func (t *Format) Records(data []byte, final bool) (records []record.Span, rest int) {
	return (&record.Splitter{Syntax: t.framing.Syntax}).Split(nil, data, 0, final)
}

// Skips returns how many records are skipped at the start and at the end of each file.
func (t *Format) Skips() (header, footer int) { return t.framing.Header, t.framing.Footer }

// plainSkipped applies the record codec to a skipped record. It returns the stored bytes if the codec rejects them.
func (t *Format) plainSkipped(text []byte) []byte {
	if t.codec != nil {
		if plain, err := t.codec.Decode(nil, text); err == nil {
			return plain
		}
	}
	return text
}

// Fields splits a record. It returns a single field if the regex does not match.
func (t *Format) Fields(text []byte) []string {
	if text == nil {
		return nil
	}
	text = t.plainSkipped(text)
	if fields := t.serde.Fields(text); fields != nil {
		return fields
	}
	text, _ = t.framing.Charset.AppendDecoded(nil, text)
	return []string{string(text)}
}

// Decode implements [datasource.Textual].
func (t *Format) Decode(data []byte) string {
	cs := t.framing.Charset
	if cs.Streams() {
		data, _ = io.ReadAll(cs.NewReader(bytes.NewReader(data))) // invalid bytes are replaced, and memory cannot fail
	}
	return cs.DecodeKeepingBytes(data)
}

// DecodeRecord implements [datasource.RecordDecoder].
func (t *Format) DecodeRecord(raw []byte) string {
	text, _ := t.framing.Charset.AppendDecoded(nil, t.plainSkipped(raw))
	return string(text)
}

// FieldDelimiter implements [datasource.Textual].
func (t *Format) FieldDelimiter() string {
	if delimiter := t.serde.Syntax().Delimiter; delimiter != nil {
		return t.framing.Charset.DecodeKeepingBytes(delimiter.Bytes())
	}
	return ""
}

// AllColumns returns the position of every column.
func (t *Format) AllColumns() []int { return vec.Positions(len(t.Columns)) }

// show quotes a delimiter or another part of the table, never data, for a message.
// Those that are not valid in the charset appear as octal escapes.
func show(cs *charset.Charset, text []byte) string {
	const maxBytes = 128
	if len(text) > maxBytes {
		text = text[:cs.Boundary(text, maxBytes)]
	}
	return quote.Excerpt(cs.DecodeKeepingBytes(text))
}
