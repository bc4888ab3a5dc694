package sniff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/javaregex"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/schema"
)

// Hints are what the user knows of the files. The public Layout, which has the same fields, says what each means.
type Hints struct {
	Encoding                   string
	Delimiter, RecordDelimiter string
	Widths                     []int
	Quote, Escapes, Comment    string
	HeaderLines, TrailerLines  *int
	SkipMatching               string
	PadRows                    bool
	DateOrder, DecimalMark     string
	Types                      map[string]string
	Accept                     []string
	Records, Sheet             string
}

// none is the hint that a file has no delimiter, quote, escape or comment.
const none = "none"

var (
	escapingNames = map[string]escaping{none: noEscapes, "delimiters": escapesRecords, "dump": escapesControls}
	dateOrders    = []string{dayFirst, monthFirst, yearFirst}
)

// values returns the hints that are set, as text.
func (h *Hints) values() map[option.Name]string {
	all := map[option.Name]string{
		option.Encoding: h.Encoding, option.Delimiter: h.Delimiter, option.RecordDelimiter: h.RecordDelimiter,
		option.Quote: h.Quote, option.Escapes: h.Escapes, option.Comment: h.Comment, option.SkipMatching: h.SkipMatching,
		option.DateOrder: h.DateOrder, option.DecimalMark: h.DecimalMark, option.Accept: strings.Join(h.Accept, ","),
		option.Records: h.Records, option.Sheet: h.Sheet,
	}
	for name, lines := range map[option.Name]*int{option.HeaderLines: h.HeaderLines, option.TrailerLines: h.TrailerLines} {
		if lines != nil {
			all[name] = strconv.Itoa(*lines)
		}
	}
	if len(h.Widths) > 0 {
		all[option.Widths] = fmt.Sprint(h.Widths)
	}
	if h.PadRows {
		all[option.PadRows] = "true"
	}
	if len(h.Types) > 0 {
		all[option.Types] = strings.ToLower(fmt.Sprint(h.Types))
	}
	maps.DeleteFunc(all, func(_ option.Name, value string) bool { return value == "" })
	return all
}

// gives reports whether a hint is set that holds for the whole file.
func (h *Hints) gives(name option.Name) bool { return name != option.Types && h.values()[name] != "" }

// Given names the hints that are set.
func (h *Hints) Given() (names []string) {
	for name := range h.values() {
		names = append(names, name.String())
	}
	slices.Sort(names)
	return names
}

// Words describes the hints that can change a row, for a digest that must stay as it is.
func (h *Hints) Words() (words []string) {
	values := h.values()
	for i, name := range []option.Name{
		option.Encoding, option.Delimiter, option.RecordDelimiter, option.Widths, option.Quote, option.Escapes, option.Comment,
		option.HeaderLines, option.TrailerLines, option.SkipMatching, option.PadRows, option.DateOrder, option.DecimalMark, option.Types,
		option.Records, option.Sheet,
	} {
		if values[name] != "" {
			words = append(words, strconv.Itoa(i), values[name])
		}
	}
	return words
}

// HintError is a mistake in the hints.
type HintError struct{ error }

func hintErrorf(name option.Name, format string, args ...any) error {
	return HintError{fmt.Errorf("%s: %w", name, fmt.Errorf(format, args...))}
}

// NewOptions checks some hints.
func NewOptions(h Hints) (o Options, err error) {
	for _, word := range []*string{&h.Escapes, &h.DateOrder, &h.Quote} {
		*word = strings.ToLower(*word)
	}
	for _, marker := range []*string{&h.Delimiter, &h.RecordDelimiter, &h.Comment} {
		*marker = unescaped(*marker)
	}
	o.Hints = h

	if h.Encoding != "" {
		if o.charset, err = charset.Lookup(h.Encoding); err != nil {
			return o, hintErrorf(option.Encoding, "%w", err)
		}
	}
	if _, err = javaregex.Compile(h.SkipMatching, javaregex.DotAll); err != nil {
		return o, hintErrorf(option.SkipMatching, "%w", err)
	}
	o.types = map[string]schema.Type{}
	for column, name := range h.Types {
		if o.types[trim(column)], err = hiveql.ParseType(name); err != nil {
			return o, hintErrorf(option.Types, "%s is no type, such as STRING, DOUBLE or DECIMAL(12,2)", quote.Excerpt(name))
		}
	}
	return o, h.checkValues()
}

func (h *Hints) checkValues() error {
	const maxTrailerLines = 100 // as in Hive

	err := cmp.Or(
		checkChoice(option.Escapes, h.Escapes, slices.Sorted(maps.Keys(escapingNames))),
		checkChoice(option.DateOrder, h.DateOrder, dateOrders),
		checkChoice(option.DecimalMark, h.DecimalMark, []string{decimalPoint, decimalComma}),
	)
	for _, topic := range h.Accept {
		err = cmp.Or(err, checkChoice(option.Accept, Topic(topic), Topics))
	}

	switch {
	case err != nil:
		return err
	case len(h.Quote) > 1 && h.Quote != none:
		return hintErrorf(option.Quote, "give one ASCII character, or %s", none)
	case h.HeaderLines != nil && (*h.HeaderLines < 0 || *h.HeaderLines > maxTitles):
		return hintErrorf(option.HeaderLines, "give a number from 0 to %d", maxTitles)
	case h.TrailerLines != nil && (*h.TrailerLines < 0 || *h.TrailerLines > maxTrailerLines):
		return hintErrorf(option.TrailerLines, "give a number from 0 to %d", maxTrailerLines)
	case len(h.Widths) > 0 && (h.Delimiter != "" || slices.Min(h.Widths) < 1):
		return hintErrorf(option.Widths, "give numbers above 0, and no %s", option.Delimiter)
	}
	return nil
}

func checkChoice[T ~string](name option.Name, value T, choices []T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return hintErrorf(name, "%s is none of %s", quote.Excerpt(string(value)), strings.Trim(fmt.Sprintf("%q", choices), "[]"))
}

// unescaped reads the escapes in a marker, such as \t and \001, as in HiveQL's strings. A lone backslash is itself.
func unescaped(marker string) string {
	if strings.EqualFold(marker, "tab") {
		return "\t"
	}
	if plain, err := strconv.Unquote(`"` + strings.ReplaceAll(marker, `"`, `\"`) + `"`); err == nil {
		return plain
	}
	return marker
}

// escaped reverses unescaped.
func escaped(marker string) string {
	quoted := strconv.Quote(marker)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// impose returns a dialect with what the hints say of it.
func (h *Hints) impose(d dialect) dialect {
	set := func(to *string, hint string) {
		if hint == none {
			*to = ""
		} else if hint != "" {
			*to = hint
		}
	}
	set(&d.field, h.Delimiter)
	set(&d.record, h.RecordDelimiter)
	set(&d.quote, h.Quote)
	set(&d.comment, h.Comment)

	if d.record == "\n" {
		d.record = ""
	}
	if h.Escapes != "" {
		d.escapes = escapingNames[h.Escapes]
	}
	d.padsShort = d.padsShort || (h.PadRows && d.field != "")
	d.skipped = h.SkipMatching
	return d
}

// typedColumn returns the column that a hint means, or -1. The header's spelling comes first, since it alone tells Margin
// from Margin % wherever they stand.
func typedColumn(given string, header, names []string) (at int, isSpelled bool) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if at = slices.IndexFunc(header, func(cell string) bool { return same(trim(cell), given) }); at >= 0 {
			return at, true
		}
	}
	return slices.IndexFunc(names, func(name string) bool { return spelling.Plain(name) == spelling.Plain(given) }), false
}

// givenTypes returns the types that the hints give to columns, by their places.
func (o *Options) givenTypes(header, names []string) map[int]schema.Type {
	types := map[int]schema.Type{}
	for _, given := range slices.Sorted(maps.Keys(o.types)) {
		at, _ := typedColumn(given, header, names)
		types[at] = o.types[given]
	}
	return types
}

// checkTypes refuses a type for a column that the files lack.
func (o *Options) checkTypes(columns []schema.Column) error {
	var names []string
	for _, column := range columns {
		names = append(names, spelling.Plain(column.Name))
	}
	for _, given := range slices.Sorted(maps.Keys(o.types)) {
		if name := spelling.Plain(given); !slices.Contains(names, name) && !o.SharesHints {
			return hintErrorf(option.Types, "there is no column %s%s", quote.Excerpt(name),
				cmp.Or(wording.Suggest(name, names), fmt.Sprintf("; %s lists them", option.Sniff)))
		}
	}
	return nil
}
