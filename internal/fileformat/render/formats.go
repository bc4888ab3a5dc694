package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/schema"
)

func init() {
	named := func(name string) []tabledef.NamedFormat { return []tabledef.NamedFormat{{Name: name}} }
	for _, info := range []fileformat.Info{
		{Title: "CSV", Names: named("csv"), Extension: ".csv", PrintsLines: true},
		{Title: "TSV", Names: named("tsv"), Extension: ".tsv", PrintsLines: true},
		{Title: "JSON", Names: named("json"), Extension: ".json", PrintsLines: true},
		{Title: "JSON Lines", Names: named("jsonl"), Extension: ".jsonl", OtherExtension: ".ndjson", PrintsLines: true},
	} {
		info.IsExport = true
		fileformat.Register(provider{info})
	}
}

// provider is a file format that holds rows as a query prints them.
type provider struct{ info fileformat.Info }

func (p provider) Info() fileformat.Info { return p.info }

func (p provider) Open(t fileformat.Table) (datasource.Format, error) {
	if t.Use != fileformat.Writing {
		return nil, fmt.Errorf("%s can only be written", p.info.Title)
	}
	return &format{name: p.info.Name(), columns: t.Columns}, nil
}

type format struct {
	datasource.Format // nil, since it is never opened for reading
	name              string
	columns           []schema.Column
}

func (*format) Traits() datasource.Traits { return datasource.Traits{} }

func (f *format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	return NewFileWriter(Printer{Out: out, Format: f.name}, f.columns, options)
}

// NewFileWriter prints rows to a file, with the compression that its name calls for.
func NewFileWriter(p Printer, columns []schema.Column, options datasource.WriteOptions) (datasource.Writer, error) {
	if p.Format == "json" && (options.Header != nil || options.Trailer != nil) {
		return nil, errors.New("a JSON array can have no header or trailer; write JSON Lines")
	}
	p.Spreadsheet, p.Terminal, p.Threads = options.Spreadsheet, options.Terminal, options.Threads
	w := &fileWriter{printer: p, trailer: options.Trailer}

	compression, err := compress.ForFile(options.Name)
	if err != nil {
		return nil, err
	}
	if compression != nil {
		if w.compressor, err = compression.NewWriter(p.Out); err != nil {
			return nil, err
		}
		w.printer.Out = w.compressor
	}

	if options.Header != nil {
		if w.printer.FirstLine, err = w.line("header", options.Header); err != nil {
			return nil, err
		}
	}
	w.Rows = w.printer.Start(columns, nil)
	return w, nil
}

// fileWriter adds compression and a trailer to printed rows.
type fileWriter struct {
	Rows
	printer    Printer
	compressor io.WriteCloser // may be nil
	trailer    func() (string, error)
}

// line returns a header or a trailer, with its line break.
func (w *fileWriter) line(what string, supply func() (string, error)) (string, error) {
	text, err := supply()
	if strings.ContainsAny(text, "\r\n") {
		return "", fmt.Errorf("the %s %s would not read back as one record; take the line break out of it",
			what, quote.Excerpt(text))
	}
	if w.printer.Terminal {
		text = quote.Visible(text)
	}
	return text + "\n", err
}

func (w *fileWriter) Close() error {
	err := w.Rows.Close()
	if err == nil && w.trailer != nil {
		var line string
		if line, err = w.line("trailer", w.trailer); err == nil {
			_, err = io.WriteString(w.printer.Out, line)
		}
	}
	if w.compressor != nil {
		err = cmp.Or(err, w.compressor.Close())
	}
	return err
}

func (*fileWriter) Tally() *datasource.Tally { return &datasource.Tally{} }
