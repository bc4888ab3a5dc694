package sniff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/charset"
)

// ForWorkbooks returns the options for files in such a format, whose dialect is known.
func (o Options) ForWorkbooks(format fileformat.Workbook) (Options, error) {
	for _, name := range []option.Name{
		option.Encoding, option.Delimiter, option.RecordDelimiter, option.Widths, option.Quote, option.Escapes, option.Records,
	} {
		if o.gives(name) && !o.SharesHints {
			return o, hintErrorf(name, "it is not for a workbook; drop it")
		}
	}
	if o.DecimalMark == decimalComma && !o.SharesHints {
		return o, hintErrorf(option.DecimalMark, "a workbook's numbers have their own; drop it")
	}
	o.workbook = format
	return o, nil
}

// inSheet returns the options and the text of the sheet that a workbook's rows are in.
func (o Options) inSheet(file datasource.File) (_ Options, _ datasource.File, err error) {
	o.Delimiter, o.Quote, o.Escapes, o.charset = ",", `"`, none, charset.UTF8
	o.RecordDelimiter, o.Widths, o.DecimalMark = "", nil, ""
	if o.Comment == "" {
		o.Comment = none
	}

	if o.sheet = o.Sheet; o.sheet == "" {
		if o.sheets, err = o.workbook.Sheets(file); len(o.sheets) > 1 {
			o.sheet, o.like = o.sheets[0], nil
		} else if err == nil && len(o.sheets) == 0 {
			err = fmt.Errorf("%s: no cell in it has a value", quote.Visible(file.Name))
		}
	}
	return o, o.workbook.AsCSV(file, o.sheet), err
}

func (g *Guess) reportSheet() {
	o := g.options
	if g.StoredAs = o.workbook.Info().Name(); o.sheet != "" {
		g.Properties[tabledef.Sheet] = o.sheet
	}
	if len(o.sheets) > 1 {
		g.doubt(aboutSheet, give("to choose one", option.Sheet, "NAME"), "the sheets %s hold data, and only the first is read",
			fileformat.ListSheets(o.sheets))
	}
}

// holdOnlyText marks the columns of a sheet's start that have text cells below a header, and no number, date or boolean.
// A workbook says that those are text, however they look.
func holdOnlyText(csv []byte, header, width int) []bool {
	hasText, hasOther := make([]bool, width), make([]bool, width)
	column, isQuoted, before := 0, false, byte('\n')
	for _, b := range csv {
		startsField := !isQuoted && (before == ',' || before == '\n')
		switch {
		case header > 0 || column >= width || !startsField || bytes.IndexByte([]byte(",\n#"), b) >= 0:
		case b == '"':
			hasText[column] = true
		default:
			hasOther[column] = true
		}

		switch {
		case b == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case b == ',':
			column++
		case b == '\n' && before != '\n':
			column, header = 0, header-1
		}
		before = b
	}

	for i := range hasText {
		hasText[i] = hasText[i] && !hasOther[i]
	}
	return hasText
}

// dropDecimalCommas leaves only the choices under which a number cell, which has a point, keeps its value.
func (c *column) dropDecimalCommas() {
	hasComma := func(way choice) bool { return way.key == tabledef.NumberFormat && way.style == decimalComma }
	if !slices.ContainsFunc(c.choices, hasComma) {
		return
	}
	if c.choices = slices.DeleteFunc(c.choices, hasComma); len(c.choices) == 0 {
		c.keepAsText()
		c.obstacle = c.examples[max(slices.IndexFunc(c.examples, func(value string) bool { return strings.Contains(value, ",") }), 0)]
	}
}
