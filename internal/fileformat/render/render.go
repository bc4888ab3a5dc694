// Package render prints results and errors for people and for other programs.
package render

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Formats are the valid values of Printer.Format.
var Formats = []string{"hive", "table", "csv", "tsv", "jsonl", "json", Arrow}

// Printer prints results.
type Printer struct {
	Out    io.Writer
	Format string
	// Header adds a line of column names in the hive format. The other formats always have names.
	Header bool
	// EscapesLineBreaks prints those in a value as \r and \n, in the hive format.
	EscapesLineBreaks bool
	// NoHeader leaves the names out of a table, of CSV and of Separated.
	NoHeader bool
	// Separated, if set, takes the place of the hive format.
	Separated *Separated
	// Terminal shows control characters as escapes. A table always does.
	Terminal bool
	// Spreadsheet starts CSV with a byte-order mark, and puts an apostrophe before text that could be read as a
	// formula.
	Spreadsheet bool
	// FirstLine, if set, is printed in place of any line of names. It includes its line break.
	FirstLine string
	// HasFooter writes Arrow's file format in place of its stream.
	HasFooter bool
	// Threads is how many goroutines may format the rows of a long result.
	Threads int
}

// Check refuses a binary format on a terminal.
func (p Printer) Check() error {
	if p.Format == Arrow && p.Terminal {
		return errors.New("an Arrow stream is binary; send it to a file or a pipe")
	}
	return nil
}

// withHeaderNames returns a copy of columns with the names to print. The hive format uses Hive's labels. The other
// formats use a label only where two columns have the same name.
func (p Printer) withHeaderNames(columns []schema.Column, labels []string) []schema.Column {
	columns = slices.Clone(columns)
	uses := map[string]int{}
	for _, column := range columns {
		uses[column.Name]++
	}
	for i, column := range columns {
		if labels != nil && (p.Format == "hive" || uses[column.Name] > 1) {
			columns[i].Name = labels[i]
		}
	}
	return columns
}

// Rows prints one result. Close ends it, and is not called after a failure.
type Rows interface {
	Write(*schema.Batch) error
	io.Closer
}

// Start returns the writer for one result, and prints nothing yet. labels are Hive's column labels, and may be nil.
func (p Printer) Start(columns []schema.Column, labels []string) Rows {
	columns = p.withHeaderNames(columns, labels)
	switch p.Format {
	case "table":
		t := newTable(p.Out, columns)
		t.noHeader = p.NoHeader
		return t
	case Arrow:
		return newArrowWriter(p.Out, columns, p.HasFooter)
	case "json":
		array := &jsonArray{out: p.Out}
		p.Format, p.Out = "jsonl", array
		return closedBy{newLineWriter(p, columns), array}
	}

	l := newLineWriter(p, columns)
	if p.Format == "csv" && p.Spreadsheet {
		l.own.text = []byte("\uFEFF")
	}
	if p.FirstLine != "" {
		l.own.text = append(l.own.text, p.FirstLine...)
	} else if !p.NoHeader && (p.Format == "csv" || p.Format == "tsv" || (p.Format == "hive" && (p.Header || p.Separated != nil))) {
		l.own.add(vec.NamesRow(columns))
	}
	return l
}

var lineBreakEscaper = strings.NewReplacer("\r", `\r`, "\n", `\n`)

func (p Printer) appendCell(dst []byte, v *schema.Vector, row int) []byte {
	if p.Terminal {
		return append(dst, quote.Visible(v.Text(row))...)
	} else if p.EscapesLineBreaks && p.Format == "hive" {
		return append(dst, lineBreakEscaper.Replace(v.Text(row))...)
	}
	return v.AppendText(dst, row)
}

// escapeFrom makes the end of dst safe for a terminal. JSON itself escapes only the controls below a space.
func (p Printer) escapeFrom(dst []byte, start int) []byte {
	if !p.Terminal {
		return dst
	}
	return append(dst[:start], quote.Visible(string(dst[start:]))...)
}

// csvSeparator returns the byte between the fields of CSV or TSV.
func (p Printer) csvSeparator() byte {
	if p.Format == "tsv" {
		return '\t'
	}
	return ','
}

// WithNames returns a view of a batch whose structs print their members under the names in some columns.
func WithNames(batch *schema.Batch, columns []schema.Column) *schema.Batch {
	view := *batch
	view.Vectors = slices.Clone(batch.Vectors)
	for i, column := range columns {
		view.Vectors[i] = spelling.Retyped(view.Vectors[i], column.Type)
	}
	return &view
}

// AppendCell appends a value as text that other programs can read: binary as base64, and a collection as JSON.
func AppendCell(dst []byte, v *schema.Vector, row int) []byte {
	switch kind := v.Type.Kind; {
	case kind == schema.Binary:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes(row))
	case vec.IsComposite(kind):
		return appendJSON(dst, v, row)
	}
	return v.AppendText(dst, row)
}

// appendCSV follows RFC 4180. NULL is an empty field, and the empty text is "".
func (p Printer) appendCSV(dst []byte, v *schema.Vector, row int) []byte {
	if v.Nulls[row] {
		return dst
	}

	start := len(dst)
	dst = p.escapeFrom(AppendCell(dst, v, row), start)
	if p.Spreadsheet && vec.HoldsBytes(v.Type.Kind) && startsFormula(dst[start:]) {
		dst = slices.Insert(dst, start, '\'')
	}
	// Some spreadsheets also split at a semicolon or a tab, and a formula could start there.
	cell := dst[start:]
	hasSeparator := bytes.IndexByte(cell, p.csvSeparator()) >= 0 || (p.Spreadsheet && bytes.ContainsAny(cell, ";\t"))
	if len(cell) == 0 || hasSeparator || bytes.ContainsAny(cell, "\"\n\r") {
		return AppendQuoted(dst[:start], bytes.Clone(cell))
	}
	return dst
}

// AppendQuoted appends a field of CSV in quotes.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for at := bytes.IndexByte(text, '"'); at >= 0; at = bytes.IndexByte(text, '"') {
		dst, text = append(append(dst, text[:at+1]...), '"'), text[at+1:]
	}
	return append(append(dst, text...), '"')
}

func startsFormula(cell []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeft(cell, " "))
	return strings.ContainsRune("=+-@\t\r\n＝＋－＠", first)
}

// AppendRow appends a row as a JSON object.
func AppendRow(dst []byte, batch *schema.Batch, row int) []byte {
	return appendObject(dst, batch.Columns, batch.Vectors, row)
}

func appendObject(dst []byte, columns []schema.Column, vectors []*schema.Vector, row int) []byte {
	dst = append(dst, '{')
	for i, v := range vectors {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendJSON(append(scalar.AppendJSONString(dst, []byte(columns[i].Name)), ':'), v, row)
	}
	return append(dst, '}')
}

// appendJSON appends valid JSON. A value that JSON has no syntax for, such as a date, NaN or a map key, becomes a
// string.
func appendJSON(dst []byte, v *schema.Vector, row int) []byte {
	switch kind := v.Type.Kind; {
	case v.Nulls[row]:
		return append(dst, "null"...)
	case kind == schema.Struct:
		return appendObject(dst, v.Type.Children, v.Children, row)
	case vec.IsComposite(kind):
		opening, closing := byte('['), byte(']')
		if kind == schema.Map {
			opening, closing = '{', '}'
		}
		dst = append(dst, opening)
		for item := v.Offsets[row]; item < v.Offsets[row+1]; item++ {
			if item > v.Offsets[row] {
				dst = append(dst, ',')
			}
			if kind == schema.Map {
				dst = append(appendAsString(dst, v.Children[0], item), ':')
			}
			dst = appendJSON(dst, v.Children[len(v.Children)-1], item)
		}
		return append(dst, closing)
	case kind > schema.Decimal, vec.IsFloat(kind) && (math.IsNaN(v.Floats[row]) || math.IsInf(v.Floats[row], 0)):
		return appendAsString(dst, v, row)
	}
	return v.AppendText(dst, row)
}

func appendAsString(dst []byte, v *schema.Vector, row int) []byte {
	switch v.Type.Kind {
	case schema.String, schema.Varchar:
		return scalar.AppendJSONString(dst, v.Bytes(row))
	case schema.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(row)), '"')
	}
	return scalar.AppendJSONString(dst, v.AppendText(nil, row))
}
