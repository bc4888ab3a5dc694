// Package console is for a program that puts skep on a terminal or a pipe, as the command does. It prints rows and
// errors, and helps a shell to read statements.
package console

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/skep/skep"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/render"
)

// Printer prints results. The zero value prints as Hive's command line does: with tabs, and no names.
type Printer struct {
	// Format is hive, table, csv, tsv, jsonl, json or arrow, which is an IPC stream. Empty means hive.
	Format string
	// Terminal shows control characters as escapes, and refuses a binary format. A table always has those escapes.
	Terminal bool
	// Spreadsheet starts CSV with a byte-order mark, and puts ' before text that could pass for a formula.
	Spreadsheet bool
	// NoHeader leaves the names of the columns out, in any format that has a line for them.
	NoHeader bool

	// Header adds a line of names to the hive format, as hive.cli.print.header asks.
	Header bool
	// EscapeLineBreaks prints those in a value as \r and \n in the hive format, as hive.cli.print.escape.crlf asks.
	EscapeLineBreaks bool

	// Separator turns the hive format into one of Beeline's, which has a line of names and this text between fields.
	// A value that holds the separator or a line break is quoted as in CSV.
	Separator string
	// AlwaysQuote puts each of its values in single quotes, and NullIsEmpty prints nothing for NULL.
	AlwaysQuote, NullIsEmpty bool
}

// Validate returns the error that Print would for the printer's fields, so that it is known before a script runs.
func (p Printer) Validate() error {
	_, err := p.parse()
	return err
}

func (p Printer) parse() (render.Printer, error) {
	inner := render.Printer{
		Format: cmp.Or(strings.ToLower(p.Format), "hive"), Terminal: p.Terminal, Spreadsheet: p.Spreadsheet,
		Header: p.Header, NoHeader: p.NoHeader, EscapesLineBreaks: p.EscapeLineBreaks,
	}
	if p.Separator != "" {
		inner.Separated = &render.Separated{
			Separator: p.Separator, AlwaysQuotes: p.AlwaysQuote, NullIsEmpty: p.NullIsEmpty,
		}
	}

	switch {
	case !slices.Contains(render.Formats, inner.Format):
		return inner, fmt.Errorf("unknown format %s; use one of %s",
			quote.Excerpt(p.Format), strings.Join(render.Formats, ", "))
	case p.Spreadsheet && inner.Format != "csv":
		return inner, fmt.Errorf("%s is for CSV", option.PrintSpreadsheet)
	}
	return inner, inner.Check()
}

// Print runs a result's query, writes its rows as they come, and returns how many there were.
// After an error the output is left unfinished, so that a reader of Arrow does not take it for the whole.
func (p Printer) Print(w io.Writer, result *skep.Result) (rows int64, err error) {
	inner, err := p.parse()
	if err != nil {
		return 0, err
	}
	inner.Out, inner.Threads = w, runtime.GOMAXPROCS(0)
	if strings.EqualFold(p.Format, "arrow") {
		result.ParseTimes()
	}

	lines := inner.Start(result.SpelledColumns(), result.Labels)
	for batch := range result.Batches() {
		rows += int64(batch.Len)
		if err := lines.Write(batch); err != nil {
			return rows, err
		}
	}
	if err := result.Err(); err != nil {
		return rows, err
	}
	return rows, lines.Close()
}
