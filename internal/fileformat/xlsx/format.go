// Package xlsx reads and writes Excel's workbooks.
//
// A workbook is a zip of XML parts. A sheet is read as a stream of CSV, in which text is quoted and other values are not.
// So titles, headers, trailers and types are found, and records are checked, as they are for any text.
package xlsx

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func init() { fileformat.Register(provider{}) }

const title = "an Excel workbook"

type provider struct{}

var info = fileformat.Info{
	Title: title, Extension: ".xlsx", Recognise: recognise, Names: []tabledef.NamedFormat{{Name: "xlsx"}},
}

func (provider) Info() fileformat.Info { return info }

func recognise(head []byte) bool {
	isPart := func(name string) bool { return bytes.Contains(head, []byte(name)) }
	return bytes.HasPrefix(head, []byte(zipMagic)) &&
		slices.ContainsFunc([]string{"xl/workbook.xml", "xl/worksheets/", "xl/_rels/", "xl/theme/", "xl/styles.xml"}, isPart)
}

// dialect is that of the CSV, whatever the table says.
var dialect = map[string]string{tabledef.FieldDelim: ",", tabledef.Quote: `"`, tabledef.Encoding: "UTF-8"}

type format struct {
	*text.Format
	table fileformat.Table
	sheet string // empty for the only one with data
}

func (provider) Open(t fileformat.Table) (datasource.Format, error) {
	f := &format{table: t, sheet: t.Properties[tabledef.Sheet]}
	delete(t.Properties, tabledef.Sheet)

	for _, column := range t.Columns {
		if strings.Contains(tabledef.ValueFor(t.Properties, tabledef.NumberFormat, column.Name), ",5") && vec.IsNumber(column.Type.Kind) {
			return nil, fmt.Errorf("column %s: a decimal comma would misread the cells that hold numbers; drop %s, "+
				"or declare the column as STRING and convert it in the query", quote.Visible(column.Name), tabledef.NumberFormat)
		}
	}

	defaults := map[string]string{tabledef.NullFormat: ""}
	if len(t.Columns) > 1 && t.Properties[tabledef.SkipBlank] == "" {
		defaults[tabledef.RecordMatch] = "." // unlike skep.skip.blank.records, this lets a header count the sheet's rows
	}
	t.Properties, t.Settings = tabledef.Merge(defaults, t.Properties, dialect), tabledef.Merge(t.Settings)
	delete(t.Settings, tabledef.RecordDelim)

	var err error
	f.Format, err = text.Open(t)
	return f, err
}

// ForCluster implements [fileformat.ClusterTranslator].
func (provider) ForCluster(t fileformat.Table, _ func(string)) (tabledef.StorageDescriptor, error) {
	return t.Storage, fileformat.OnlySkep("reads workbooks")
}

// Sheets implements [fileformat.Workbook].
func (provider) Sheets(file datasource.File) ([]string, error) {
	b, err := openBook(file)
	if err != nil {
		return nil, err
	}
	defer b.close()

	filled, err := b.filledSheets()
	return names(filled), b.wrap(err)
}

// AsCSV implements [fileformat.Workbook].
func (provider) AsCSV(file datasource.File, sheet string) datasource.File {
	return asCSV(file, sheet, 0)
}

// asCSV takes the number of fields that a record should have, or 0 if the sheet decides.
func asCSV(file datasource.File, sheet string, width int) datasource.File {
	view := file
	view.Name, view.OnDecompressed = fileformat.WithoutCompression(file.Name), nil
	view.Open = func() (io.ReadCloser, int64, error) {
		b, err := openBook(file)
		if err != nil {
			return nil, 0, err
		}
		stream, err := b.openCSV(sheet, width)
		if err != nil {
			b.close()
			return nil, 0, b.wrap(err)
		}
		return stream, -1, nil
	}
	return view
}

func (f *format) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	width := len(f.Columns)
	if f.IsGuessed || f.table.Properties[tabledef.HeaderColumns] != "" {
		width = 0
	}

	views := make([]datasource.File, len(files))
	for i, file := range files {
		views[i] = asCSV(file, f.sheet, width)
	}
	return f.Format.Scan(views, request)
}

// Stats goes by the files' sizes, since to open one is costly.
func (f *format) Stats(_ context.Context, files []datasource.File) (stats datasource.Stats, _ error) {
	const bytesPerCell = 5
	for _, file := range files {
		stats.Rows += 1 + file.Size/int64(bytesPerCell*len(f.Columns))
	}
	return stats, nil
}

func (f *format) Traits() datasource.Traits {
	traits := datasource.Traits{UsesPredicate: true, Notices: f.Format.Traits().Notices, FileSuffix: info.Extension}
	header, footer := f.Skips()
	switch {
	case f.table.Storage.Inferred:
	case header > 1 || footer > 0:
		traits.WriteError = errors.New("a sheet is written with one header row at most, and no trailer")
	case slices.ContainsFunc(f.Columns, func(c schema.Column) bool { return vec.IsComposite(c.Type.Kind) || c.Type.Kind == schema.Binary }):
		traits.WriteError = errors.New("a cell holds no BINARY, array, map or struct that would read back; make it a STRING")
	}
	return traits
}

func (f *format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	if options.Header != nil || options.Trailer != nil {
		return nil, errors.New("a header or a trailer is for text, not for a workbook")
	}
	header, _ := f.Skips()
	w := &writer{columns: f.Columns, options: options, isTable: !f.table.Storage.Inferred}
	return w, w.start(out, cmp.Or(f.sheet, "Sheet1"), header > 0 || !w.isTable)
}

// NewEditor hides that of the text.
func (*format) NewEditor(datasource.File, io.Writer, bool) (datasource.Editor, error) {
	return nil, errors.New("skep does not change a workbook in place; write a new one")
}
