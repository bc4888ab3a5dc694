package sniff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// column is a column whose type is being chosen.
type column struct {
	*profile
	name string
	kind kind // of every example; freeText if they differ
	// choices are the types and formats that read every example, the likeliest first. With none, the column is a STRING.
	choices []choice
	// obstacle is a value that keeps a column of mostly typed values from having their type.
	obstacle string
	isGiven  bool // its type, by a hint
}

// choice is a type, with the format of its values if that is not Hive's.
type choice struct {
	schema.Type
	key, format string
	// style is what the columns of one file usually share: the decimal mark, or the order of day and month. It may be empty.
	style string
}

func (c *column) isTyped() bool { return len(c.choices) > 0 }

// isUnfounded reports whether the column is text only because it has no value.
func (c *column) isUnfounded() bool { return len(c.examples) == 0 && !c.isGiven }

func (c *column) keepAsText() { c.choices, c.obstacle = nil, "" }

// withType returns the column with a type that the user has given, and the format of the values that are of its kind.
func (c *column) withType(t schema.Type) *column {
	wanted := freeText
	if vec.IsNumber(t.Kind) {
		wanted = number
	} else if vec.IsTime(t.Kind) {
		wanted = timestamp
	}

	typed := &profile{examples: slices.DeleteFunc(slices.Clone(c.examples), func(value string) bool { return kindOf(value) != wanted })}
	given := newColumn(c.name, typed, wanted)
	switch {
	case t.Kind == schema.String:
		given.keepAsText()
	case wanted == timestamp && !given.isTyped():
		given.choices = []choice{{format: "yyyyMMdd,yyyyMMddHHmmss"}}
	case wanted == freeText || !given.isTyped():
		given.choices = []choice{{}}
	}

	for i := range given.choices {
		if given.choices[i].Type = t; t.Kind == schema.Timestamp && given.choices[i].format == "" {
			given.choices[i].format = "yyyy-MM-dd"
		}
		if wanted == timestamp {
			given.choices[i].key = map[schema.Kind]string{schema.Date: tabledef.DateFormats, schema.Timestamp: tabledef.TimestampFormats}[t.Kind]
		}
	}
	if len(typed.examples) > 0 {
		typed.markers, typed.padded, typed.filled, typed.ticked = c.markers, c.padded, c.filled, c.ticked
	} else {
		given.profile = c.profile
	}
	given.kind, given.isGiven, given.formulas = wanted, true, c.formulas
	return given
}

func (c *column) choice() choice {
	if c.isTyped() {
		return c.choices[0]
	}
	return choice{Type: schema.Type{Kind: schema.String}}
}

// firstUnread returns the index of the first value that the real reader does not read whole under a choice, or -1.
func (c choice) firstUnread(values []string) int {
	if c.key == "" && !vec.IsTime(c.Kind) && !slices.ContainsFunc(values, func(value string) bool { return !isPlain([]byte(value)) || !areDigits(value[len(value)-1:]) }) {
		return -1 // their type was made to hold them
	}

	properties := map[string]string{}
	if c.key != "" {
		properties[c.key] = c.format
	}
	set := tabledef.NewSet(properties)
	reader := serde.New([]schema.Column{{Name: "c", Type: c.Type}}, charset.UTF8, set)
	if set.Err() != nil {
		return 0
	}
	var data []byte
	var spans []record.Span
	for _, value := range values {
		spans = append(spans, record.Span{Start: len(data), End: len(data) + len(value)})
		data = append(append(data, value...), '\n')
	}
	findings, err := reader.NewDecoder([]int{0}).Decode(data, spans, []*schema.Vector{schema.NewVector(c.Type)})
	switch {
	case err != nil:
		return 0
	case len(findings) > 0:
		return slices.MinFunc(findings, func(a, b serde.Finding) int { return a.Row - b.Row }).Row
	}
	return -1
}

func newColumn(name string, p *profile, usual kind) *column {
	c := &column{profile: p, name: name, kind: freeText}
	if len(p.examples) == 0 || (p.ticked > 0 && p.ticked < p.filled) {
		return c
	}
	if !usual.isTyped() {
		usual = kindOf(p.examples[0])
	}
	if odd := slices.IndexFunc(p.examples, func(value string) bool { return kindOf(value) != usual }); odd >= 0 || p.isText() {
		c.obstacle = p.examples[max(odd, 0)]
		return c
	}
	var choices []choice
	switch c.kind = usual; usual {
	case number:
		if choices = numberChoices(p.examples, p.inexact == ""); choices == nil && !hasCodes(p.examples) {
			c.obstacle = cmp.Or(p.inexact, p.examples[0])
		}
	case timestamp:
		choices = timeChoices(p.examples)
	case boolean:
		choices = []choice{{Type: schema.Type{Kind: schema.Boolean}}}
	}
	furthest := -1
	for _, choice := range choices {
		if unread := choice.firstUnread(p.examples); unread < 0 {
			c.choices = append(c.choices, choice)
		} else if unread > furthest {
			furthest, c.obstacle = unread, p.examples[unread]
		}
	}
	return c
}

// findColumns sets the columns and the properties of their values, and tests the finished table on the file.
func (g *Guess) findColumns(s *sample, r *reading) ([]*column, *datasource.Tally, error) {
	columns := g.chooseTypes(r)
	if g.options.workbook != nil {
		for i, isText := range holdOnlyText(s.head, r.start, len(columns)) {
			if c := columns[i]; isText && !c.isGiven {
				c.keepAsText()
				c.isGiven = true
			}
		}
		for _, c := range columns {
			c.dropDecimalCommas()
		}
	}

	// Only the whole file shows a value such as 30 February. Each round turns at least one more column to a STRING.
	for {
		table := &Guess{Properties: maps.Clone(g.Properties), findings: findings{options: g.options}}
		table.describe(columns, r)

		obstacles, rejected := map[string]excerpt{}, int64(0)
		tally, err := s.scan(table.Columns, table.Properties, scanning{onProblem: func(p datasource.Problem) error {
			if p.Column == "" && g.options.ForCheck {
				rejected = p.Record
			} else if (p.Kind == datasource.BadValue || p.Kind == datasource.CutValue) && p.Record != rejected && obstacles[p.Column] == "" {
				obstacles[p.Column] = excerptOf(p.Value)
			}
			return nil
		}})
		if err != nil {
			return nil, nil, err
		}

		changed := false
		for _, c := range columns {
			if obstacles[c.name] != "" && c.isTyped() && !c.isGiven {
				g.note("Column %s is a STRING, since it holds %s.", c.name, obstacles[c.name])
				c.keepAsText()
				changed = true
			}
		}
		if !changed {
			g.Columns, g.Properties, g.fields = table.Columns, table.Properties, table.fields
			g.add(table.findings)
			g.doubtProblems(tally)
			return columns, tally, nil
		}
	}
}

func (g *Guess) chooseTypes(r *reading) (columns []*column) {
	hasNulls := r.survey.sum(func(p *profile) int64 { return p.nulls }) > 0
	names := columnNames(r.header, r.width)
	given := g.options.givenTypes(r.header, names)
	for i, name := range names {
		c := newColumn(name, r.survey.columns[i], r.kinds[i])
		if t, isGiven := given[i]; isGiven {
			c = c.withType(t)
		} else if c.isTyped() && c.empties > 0 && r.quote != "" && r.escapes == noEscapes && hasNulls {
			c.keepAsText() // where an empty field is NULL, "" is a value that only text can hold
			g.note(`Column %s is a STRING, since it holds "", and the file has empty fields for NULL.`, name)
		}
		columns = append(columns, c)
	}

	if r.endsInDelimiter() {
		columns = columns[:r.width-1]
		g.Properties[tabledef.TrailingDelim] = "true"
	}
	if keep := g.options.KeepAsText; keep != nil {
		for _, i := range keep(names[:len(columns)]) {
			if !columns[i].isGiven {
				columns[i].keepAsText()
				columns[i].isGiven = true
			}
		}
	}
	return columns
}

// doubtProblems doubts a table that some records do not fit, unless a check is going to report those.
func (g *Guess) doubtProblems(tally *datasource.Tally) {
	if tally.First == nil {
		return
	}
	canPad := tally.First.Kind == datasource.TooFewFields && g.dialect.field != "" && !g.dialect.padsShort
	if g.options.ForCheck {
		if canPad {
			g.note("Some records have too few fields. If their last ones are just left out, give %s.", option.PadRows)
		}
		return
	}

	remedy := Remedy{When: fmt.Sprintf("%s with %s leaves such records out", option.Convert, option.MaxRejects)}
	if canPad {
		remedy = give("if the last fields are just left out", option.PadRows, "")
	}
	tally.Cause = "" // its advice is for a DDL
	g.doubt(aboutProblems, remedy, "the guess reads the file with %s", tally.Warning())
}

// endsInDelimiter reports whether every record has an empty last field, which the header does not name.
func (r *reading) endsInDelimiter() bool {
	last := r.survey.columns[r.width-1]
	isEmpty := func(p *profile) bool { return p.filled+p.padded == 0 && (p.empties == 0 || r.escapes != noEscapes) }
	if r.field == "" || r.width < 2 || !isEmpty(last) || r.survey.problems() > 0 || (r.escapes != noEscapes && last.nulls > 0) {
		return false
	}
	if r.header != nil {
		return trim(r.header[r.width-1]) == ""
	}
	// Hive writes no such delimiter, and a few rows may lack a value by chance.
	return r.field != "\x01" && r.survey.rows > 1
}

// describe sets the columns and the properties of their values.
func (g *Guess) describe(columns []*column, r *reading) {
	g.settleNumbers(columns, r.layout)
	g.settleTimes(columns)
	for i, c := range columns {
		g.Columns = append(g.Columns, schema.Column{Name: c.name, Type: c.choice().Type})
		g.fields = append(g.fields, newField(c))
		if !c.isTyped() && c.obstacle != "" && r.kinds[i].isTyped() {
			g.note("Column %s is a STRING, since it holds %s.", c.name, excerptOf(c.obstacle))
		}
		if c.hasNested {
			g.note(`Column %s holds \002 or \003, so it may be an ARRAY, a MAP or a STRUCT.`, c.name)
		}
	}
	g.setFormats(columns, tabledef.NumberFormat, func(c *column) bool { return c.kind == number })
	g.setFormats(columns, tabledef.DateFormats, func(c *column) bool { return c.choice().Kind == schema.Date })
	g.setFormats(columns, tabledef.TimestampFormats, func(c *column) bool { return c.choice().Kind == schema.Timestamp })
	g.findNulls(columns, r)
	g.findPadding(columns, r)
	g.findWrappers(columns)
}

// findWrappers drops what exports put around values to keep a spreadsheet from changing them.
func (g *Guess) findWrappers(columns []*column) {
	var wrapped []*column
	for _, c := range columns {
		prefix := tabledef.ForColumn(tabledef.ValuePrefix, c.name)
		switch {
		case c.formulas > 0:
			g.Properties[prefix], g.Properties[tabledef.ForColumn(tabledef.ValueSuffix, c.name)] = formulaStart, formulaEnd
		case c.ticked > 0 && c.ticked == c.filled:
			g.Properties[prefix] = backtick
		default:
			continue
		}
		wrapped = append(wrapped, c)
	}
	if wrapped != nil {
		g.note(`The ="..." around a value, or the backtick before it, is dropped in %s.`, listColumns(wrapped))
	}
}

// setFormats sets a property for the table if it suits all the columns that it would affect, and otherwise for each one.
func (g *Guess) setFormats(columns []*column, key string, affects func(*column) bool) {
	affected := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !c.isTyped() || !affects(c) })
	shared := !slices.ContainsFunc(affected, func(c *column) bool { return c.choice().format != affected[0].choice().format })
	// RegexSerDe ignores the table's own timestamp.formats, as in Hive.
	shared = shared && (key != tabledef.TimestampFormats || g.Properties[tabledef.Serde] != tabledef.Regex)
	for _, c := range affected {
		if format := c.choice().format; format != "" && shared {
			g.Properties[key] = format
		} else if format != "" {
			g.Properties[tabledef.ForColumn(key, c.name)] = format
		}
	}
}

// findPadding trims every column if the file is padded as a whole, and otherwise only the typed columns that need it.
func (g *Guess) findPadding(columns []*column, r *reading) {
	var padded, mostlyPadded, text []*column
	for _, c := range columns {
		if c.padded > 0 {
			padded = append(padded, c)
		}
		if 2*c.padded > c.filled {
			mostlyPadded = append(mostlyPadded, c)
		}
	}
	if noBreak := slices.DeleteFunc(slices.Clone(padded), func(c *column) bool { return !c.hasNoBreak }); len(noBreak) > 0 {
		g.note("No-break spaces pad values in %s. '%s' drops them, but SQL's trim does not.", listColumns(noBreak), tabledef.Trim)
	}
	isPaddedName := func(name string) bool { return trim(name) != name }
	if slices.ContainsFunc(mostlyPadded, (*column).isTyped) || (padded != nil && slices.ContainsFunc(r.header, isPaddedName)) {
		g.Properties[tabledef.Trim] = "true"
		g.note("Spaces around the fields are dropped.")
		return
	}
	for _, c := range padded {
		if c.isTyped() {
			g.Properties[tabledef.ForColumn(tabledef.Trim, c.name)] = "true"
		} else {
			text = append(text, c)
		}
	}
	if text != nil {
		g.note("Spaces around values are kept in %s. To drop them, call trim, or set %s in a DDL.", listColumns(text), setting(tabledef.Trim, "true"))
	}
}

// listColumns names some columns for a message.
func listColumns(columns []*column) string {
	const maxListed = 5
	var names []string
	for _, c := range columns[:min(len(columns), maxListed)] {
		names = append(names, c.name)
	}
	switch list := strings.Join(names, ", "); {
	case len(columns) == 1:
		return "column " + list
	case len(columns) > maxListed:
		return "columns " + list + " and more"
	default:
		return "columns " + list
	}
}

// settle puts first, in each column of a kind that has several choices, the given style, or else the one that the others agree on.
// It returns the columns that still have two likely choices.
func settle(columns []*column, k kind, given string) (open []*column) {
	agreed := ""
	styles := map[string]bool{}
	for _, c := range columns {
		if c.kind == k && len(c.choices) == 1 && c.choice().style != "" {
			styles[c.choice().style] = true
			agreed = c.choice().style
		}
	}
	if len(styles) > 1 {
		agreed = ""
	}
	for _, c := range columns {
		if c.kind == k && len(c.choices) > 1 && !c.prefer(cmp.Or(given, agreed)) {
			open = append(open, c)
		}
	}
	return open
}

// doubtDefiance doubts each column of a kind that cannot be read in the style that the user has given.
func (g *Guess) doubtDefiance(columns []*column, k kind, topic Topic, given string) {
	for _, c := range columns {
		if style := c.choice().style; c.kind == k && given != "" && style != "" && style != given {
			g.doubt(topic, Remedy{When: fmt.Sprintf("to read it as text, give %s %s", option.Types, asArgument(c.name+"=STRING"))},
				"column %s is read with %s, since not all its values can be read with %s", c.name, quote.String(style), quote.String(given))
		}
	}
}

// prefer puts first the choice with a style, and reports whether there is one.
func (c *column) prefer(style string) bool {
	i := slices.IndexFunc(c.choices, func(choice choice) bool { return choice.style == style })
	if i > 0 {
		c.choices[0], c.choices[i] = c.choices[i], c.choices[0]
	}
	return i >= 0
}
