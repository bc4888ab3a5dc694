package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep/skep"
)

// addLayoutFlags adds the flags that settle the doubts of a guess.
func addLayoutFlags(command *cobra.Command, l *skep.Layout) {
	flags := command.Flags()
	for _, flag := range []struct {
		value       *string
		name, usage string
	}{
		{&l.Encoding, "encoding", "the `NAME` of the charset (default that of a byte-order mark, or UTF-8)"},
		{&l.Delimiter, "delimiter", "the `TEXT` between fields, such as ';' or '\\t', or none"},
		{&l.RecordDelimiter, "record-delimiter", "the `TEXT` after each record"},
		{&l.Quote, "quote", "the `CHARACTER` that may enclose a field, or none"},
		{&l.Escapes, "escapes", "`WHAT` a backslash escapes: none, delimiters, or also \\t and \\n, as in a dump"},
		{&l.Comment, "comment", "the `TEXT` that starts a line which is no data, or none"},
		{&l.SkipMatching, "skip-matching", "leave out the records in which this `REGEX` is found"},
		{&l.DateOrder, "date-order", "the `ORDER` of a date such as 03/02/24: day-first, month-first or year-first"},
		{&l.DecimalMark, "decimal-mark", "the `MARK` before the decimals in a number such as 1,200: . or ,"},
		{&l.Records, "records", "the `PATH` of the rows in a document, such as '$.data' in JSON, or /orders/order in XML"},
		{&l.Sheet, "sheet", "the `NAME` of a workbook's sheet, or its number from 1"},
	} {
		flags.Func(flag.name, "with no DDL, "+flag.usage, func(text string) error {
			if *flag.value = text; text == "" {
				return errors.New("it is empty")
			}
			return nil
		})
	}

	flags.IntSliceVar(&l.Widths, "widths", nil, "with no DDL, the `WIDTHS` of fields that have no delimiter, such as 8,20,4")
	flags.Func("header-lines", "with no DDL, the `N` lines above the first row; 0 if there is no header", setCount(&l.HeaderLines))
	flags.Func("trailer-lines", "with no DDL, the `N` lines below the last row", setCount(&l.TrailerLines))
	flags.BoolVar(&l.PadRows, "pad-rows", false, "with no DDL, read the last fields as NULL where a row leaves them out")
	flags.Var((*columnTypes)(&l.Types), "type", "with no DDL, give a `COLUMN=TYPE`, such as zip=STRING; repeat it for more")
	flags.StringSliceVar(&l.Accept, "accept", nil, "with no DDL, keep the guess despite a doubt on this `TOPIC`, which the doubt names")

	completeFlag(command, "encoding", "UTF-8", "GBK", "GB18030", "Big5", "Shift_JIS", "EUC-KR", "UTF-16", "ISO-8859-1", "windows-1252")
	completeFlag(command, "escapes", "none", "delimiters", "dump")
	completeFlag(command, "date-order", "day-first", "month-first", "year-first")
}

func setCount(count **int) func(string) error {
	return func(text string) error {
		n, err := strconv.Atoi(text)
		if *count = &n; err != nil {
			return errors.New("give a number")
		}
		return nil
	}
}

// columnTypes is a flag that can be repeated. Its values hold commas, as in DECIMAL(9,2).
type columnTypes map[string]string

func (*columnTypes) String() string { return "" }
func (*columnTypes) Type() string   { return "stringArray" }

func (t *columnTypes) Set(text string) error {
	column, name, found := strings.Cut(text, "=")
	if !found {
		return errors.New("give a column and its type, such as zip=STRING")
	}
	if *t == nil {
		*t = columnTypes{}
	}
	(*t)[column] = name
	return nil
}
