package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/schema"
)

// The values of skep.header.columns.
const (
	headerChecked = "check"
	headerByName  = "by-name"
)

func (t *Format) readHeaderColumns(properties *tabledef.Set) {
	var err error
	switch t.headerColumns = strings.ToLower(strings.TrimSpace(properties.Get(tabledef.HeaderColumns, ""))); {
	case t.headerColumns == "":
	case t.headerColumns != headerChecked && t.headerColumns != headerByName:
		err = fmt.Errorf("%s is neither %s nor %s", quote.Excerpt(t.headerColumns), headerChecked, headerByName)
	case t.framing.Header == 0:
		err = needsCount(tabledef.SkipHeader)
	case t.headerColumns == headerByName && t.serde.Syntax().Delimiter == nil:
		err = errNeedsDelimiter
	case t.headerColumns == headerByName:
		t.optionalColumns = properties.Bool(fileformat.OptionalColumns, false)
	}
	properties.Check(tabledef.HeaderColumns, err)
}

// layoutOf returns where a file with this last header record has the table's columns, or nil if it has them in the table's order.
// The complaint is empty unless the header breaks the rule of skep.header.columns.
func (t *Format) layoutOf(header []byte) (layout *serde.Layout, complaint string) {
	if t.headerColumns == "" {
		return nil, ""
	}
	names := t.Fields(header)
	layout = &serde.Layout{Fields: max(len(names), 1), FieldOf: slices.Repeat([]int{-1}, len(t.Columns))}
	taken := make([]bool, len(names))
	// The exact name comes first, since two names may differ only in their punctuation.
	for _, normal := range []func(string) string{strings.ToLower, spelling.Plain} {
		free := map[string][]int{}
		for field, name := range names {
			if key := normal(name); !taken[field] && key != "" {
				free[key] = append(free[key], field)
			}
		}
		for i, column := range t.Columns {
			if key := normal(column.Name); layout.FieldOf[i] < 0 && len(free[key]) > 0 {
				layout.FieldOf[i], free[key] = free[key][0], free[key][1:]
				taken[layout.FieldOf[i]] = true
			}
		}
	}
	var faults []string
	if i := slices.Index(layout.FieldOf, -1); i >= 0 && !t.optionalColumns {
		faults = append(faults, "lacks the column "+quote.Visible(t.Columns[i].Name))
	}
	if i := slices.Index(taken, false); i >= 0 {
		why := "which the table has no column for"
		if slices.Index(names, names[i]) < i {
			why = "for the second time"
		}
		faults = append(faults, fmt.Sprintf("has %s as field %d, %s", showName(names, i, taken), i+1, why))
	}
	remedy := "; change the table's columns, or fetch the right file"
	if len(names) == 1 && len(t.Columns) > 1 && t.serde.Syntax().Delimiter != nil {
		remedy = "; it has one field, so the file has another delimiter or is of another kind"
	}
	if faults == nil && t.headerColumns == headerChecked && !slices.IsSorted(layout.FieldOf) {
		faults = []string{"has the table's columns in another order"}
		remedy = fmt.Sprintf("; declare them in the file's, or set '%s'='%s'", tabledef.HeaderColumns, headerByName)
	}
	if faults != nil {
		complaint = "the header " + strings.Join(faults, ", and ") + remedy
	}
	if t.headerColumns == headerChecked {
		return nil, complaint
	}
	return layout, complaint
}

// showName quotes a field of a header, unless none names a column, so that the record may be a row.
func showName(names []string, i int, taken []bool) string {
	if !slices.Contains(taken, true) {
		return "a name"
	}
	return quote.Excerpt(names[i])
}

// fieldCount returns the number of fields in a record of a file with a layout.
func (t *Format) fieldCount(layout *serde.Layout) int {
	return cmp.Or(layout, &serde.Layout{Fields: len(t.Columns)}).Fields
}

// delimiterCount returns the number of field delimiters in such a record.
func (t *Format) delimiterCount(layout *serde.Layout) int {
	if t.serde.Syntax().Trailing {
		return t.fieldCount(layout)
	}
	return t.fieldCount(layout) - 1
}

// asNames returns a record's fields as column names, or nil if the record cannot be a header.
func (t *Format) asNames(text []byte) []string {
	if len(t.Columns) < 2 || len(text) > headBytes || t.serde.Syntax().Delimiter == nil {
		return nil
	}
	names := t.serde.Fields(text)
	for i, field := range names {
		names[i] = spelling.Plain(field)
	}
	return names
}

func (t *Format) matchesColumnNames(text []byte) bool {
	// The first field rules out nearly every record, and saves splitting several in each of many small files.
	if d := t.serde.Syntax().Delimiter; d != nil {
		first, _ := t.framing.Charset.AppendDecoded(nil, text[:max(d.Index(text[:min(len(text), headBytes)]), 0)])
		if !strings.HasPrefix(spelling.Plain(t.Columns[0].Name), spelling.Plain(string(first))) {
			return false
		}
	}
	// Names of one letter could well be data.
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return len(c.Name) > 1 }) &&
		slices.EqualFunc(t.asNames(text), t.Columns, func(name string, c schema.Column) bool { return name == spelling.Plain(c.Name) })
}

// reordersColumns reports whether a header has one of the table's columns at another position. Names that the table does not have
// are ignored.
func (t *Format) reordersColumns(header []byte) bool {
	names := t.asNames(header)
	if len(names) != len(t.Columns) {
		return false
	}
	inPlace := map[string]bool{}
	misplaced := map[string]bool{} // the columns whose position has another name in the header
	for i, column := range t.Columns {
		name := spelling.Plain(column.Name)
		inPlace[name] = inPlace[name] || names[i] == name
		misplaced[name] = name != "" && !inPlace[name]
	}
	return slices.ContainsFunc(names, func(name string) bool { return misplaced[name] })
}
