// Package serde turns records into columns and back: Hive's delimited, regex and CSV serdes, and fixed widths.
//
// Each serde finds the cells (the byte ranges of fields) of the projected columns in a batch of records. One loop for each column
// then turns its cells into a vector, so a column outside the projection is never parsed or transcoded.
package serde

import (
	"fmt"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/schema"
)

// Serde defines how a record is divided into fields. It is safe for concurrent use; its decoders and encoders are not.
type Serde interface {
	// Syntax returns what the other stages must know of the serde.
	Syntax() Syntax
	// Fields returns the text of every field of one record, as UTF-8, with no regard to the columns.
	Fields(record []byte) []string
	// NewDecoder returns a decoder of the columns at the given positions.
	NewDecoder(projection []int) Decoder
	// NewEncoder returns an error if the serde cannot write records. It then still returns an encoder, for AppendField only. A serde
	// that can escape or quote a value also protects it from the framing.
	NewEncoder(framing *record.Framing) (Encoder, error)
	// Splice appends a record with some fields replaced. Fields has an entry for each column, which is nil to keep it.
	Splice(dst, record []byte, fields [][]byte) ([]byte, error)
}

// Syntax is what the record reader and the record codec need to know about a serde.
type Syntax struct {
	Delimiter *record.Delimiter // between fields; nil under a regex or fixed widths
	Escape    int               // a byte, or record.NoEscape
	Quoting   *record.Quoting   // nil unless fields can be quoted
	HasKeys   bool              // fields are found by name, and a record may have any number
	Trailing  bool              // a delimiter follows the last field too
	Width     int               // the sum of the fixed widths, or 0
	WidthUnit string            // "byte" or "character"
}

// Layout says where a file has the table's columns.
type Layout struct {
	Fields  int   // in each record
	FieldOf []int // for each column, the index of its field, or -1
}

// Arranger is a decoder whose serde has a delimiter. It can read files with the columns in another order.
type Arranger interface {
	// Arrange applies to the records that follow. A nil layout is the table's own.
	Arrange(layout *Layout)
}

// Decoder reads records.
type Decoder interface {
	// Decode appends a row for each record to vectors, which match the projection. The findings, in no order,
	// are valid until the next call. An error is a *RowError.
	Decode(data []byte, records []record.Span, vectors []*schema.Vector) ([]Finding, error)
	// Filter makes Decode leave out the records that fail a predicate, if all of its columns are projected. Those records are
	// still checked for their number of fields, and in the predicate's columns.
	Filter(*datasource.Predicate)
	// Selected returns the indexes of the records for which the last Decode appended rows, or nil if it did for all.
	Selected() []int32
	// SetJudge makes a finding of the values that a judge, which has a part for each column, does not accept.
	SetJudge(Judge)
}

// Judge says whether the text of some values suits a type that was guessed, where the type's parser takes more.
type Judge interface {
	// Accepts is shown the cells of the last rows of a vector. One with a negative start is NULL. JSON's cells are whole
	// values, with their quotes.
	Accepts(data []byte, cells []record.Span, v *schema.Vector) bool
	// Part returns the judge of a column, or of a type's child. It may be nil.
	Part(i int) Judge
	// Knows reports whether an object may have a key.
	Knows(key string) bool
}

// Encoder writes records. It does not check that they read back.
type Encoder interface {
	// AppendRecord appends one row, without a terminator. An error is a *RowError.
	AppendRecord(dst []byte, vectors []*schema.Vector, row int) ([]byte, error)
	// AppendField appends one value, encoded as a field of a record.
	AppendField(dst []byte, column int, v *schema.Vector, row int) ([]byte, error)
	// Diagnose returns why a value would not read back, with a remedy. It returns "" if the value alone does not show the cause.
	Diagnose(column int, v *schema.Vector, row int) string
}

// BulkEncoder is the fast path of an encoder's AppendRecord.
type BulkEncoder interface {
	// AppendRecords appends len(ends) records, each with the terminator, and stores in ends where each record ends. If any row would
	// fail, it appends nothing and returns false.
	AppendRecords(dst []byte, ends []int, vectors []*schema.Vector, terminator []byte) ([]byte, bool)
}

// WholeRecord is the column of a problem that concerns the whole record.
const WholeRecord = -1

// Finding is a problem in one of the records that a decoder was given.
type Finding struct {
	Row int // an index in the records
	// Repeats is the number of records directly after it that have the same problem. It is used only for their number of fields.
	Repeats int
	Column  int // a position in the table, or WholeRecord
	Kind    datasource.Kind
	Text    []byte       // the invalid value, in Charset
	Type    *schema.Type // the type that it did not fit, which may be nested in the column's type
	// Charset is that of Text.
	Charset *charset.Charset
	// Detail, if set, says what is wrong with the whole record.
	Detail string
	// Stops is set if the serde fails a query at such a record.
	Stops bool
}

// RowError is a failure in one row of a batch.
type RowError struct {
	Row, Column int
	Err         error
}

func (e *RowError) Error() string { return e.Err.Error() }

func (e *RowError) Unwrap() error { return e.Err }

// fieldCountFinding returns the finding for a record whose number of fields differs from the number of columns.
func fieldCountFinding(row int, r record.Span, fields, columns int) Finding {
	kind := datasource.TooFewFields
	if fields > columns {
		kind = datasource.TooManyFields
	} else if r.Start == r.End {
		kind = datasource.BlankRecord
	}
	return Finding{Row: row, Column: WholeRecord, Kind: kind}
}

func newDelimiter(properties *tabledef.Set, key, value string, cs *charset.Charset, escape int) *record.Delimiter {
	d, err := record.NewDelimiter(properties.Encode(key, value, cs), cs, escape)
	properties.Check(key, err)
	return d
}

// singleByte returns the byte of a quote or escape property, which must be one ASCII character.
func singleByte(properties *tabledef.Set, key, value string, cs *charset.Charset) byte {
	encoded := properties.Encode(key, value, cs)
	if len(encoded) != 1 || encoded[0] >= 0x80 {
		properties.Check(key, fmt.Errorf("%s is not one ASCII character", quote.Excerpt(value)))
		return 0
	}
	return encoded[0]
}

func decoded(cs *charset.Charset, text []byte) string {
	text, _ = cs.AppendDecoded(nil, text)
	return string(text)
}
