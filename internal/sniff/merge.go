package sniff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/fileformat/text/serde"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// field is what a file knows of one of its columns, as far as another file's must go with it.
type field struct {
	// Type is void if the file has no value to go by.
	schema.Type
	whole    int    // the most digits that a BIGINT or a DECIMAL has before its point
	isShort  bool   // no value has more digits than a DOUBLE holds
	currency string // the sign that is dropped from its values
}

func newField(c *column) field {
	if c.isUnfounded() {
		return field{}
	}
	f := field{Type: c.choice().Type}
	if f.isShort = f.Precision < scalar.MaxPrecision; f.isShort {
		f.whole = maxDigits - f.Scale
	} else {
		f.whole = f.Precision - f.Scale
	}
	if c.kind == number && c.isTyped() {
		f.currency = currenciesIn(c.examples)
	}
	return f
}

// wider returns a field that holds the values of two.
func (f field) wider(other field) field {
	isExact := func(f field) bool { return f.Kind == schema.BigInt || f.Kind == schema.Decimal }
	fitsDouble := func(f field) bool { return f.Kind == schema.Double || (isExact(f) && f.isShort) }

	wide := field{Type: f.Type, whole: max(f.whole, other.whole), isShort: f.isShort && other.isShort, currency: cmp.Or(f.currency, other.currency)}
	switch scale := max(f.Scale, other.Scale); {
	case f.Kind == schema.Void:
		return other
	case other.Kind == schema.Void:
		return f
	case other.currency != "" && other.currency != wide.currency:
		wide.Type = stringType // as in one file, the sign is then data
	case f.Equal(other.Type):
	case isExact(f) && isExact(other) && wide.whole+scale <= scalar.Int64Digits:
		wide.Type = schema.Type{Kind: schema.Decimal, Precision: scalar.Int64Digits, Scale: scale}
	case isExact(f) && isExact(other) && wide.whole+scale <= scalar.MaxPrecision:
		wide.Type = schema.Type{Kind: schema.Decimal, Precision: scalar.MaxPrecision, Scale: scale}
	case fitsDouble(f) && fitsDouble(other):
		wide.Type = schema.Type{Kind: schema.Double}
	default:
		wide.Type = stringType
	}
	return wide
}

// merger makes one table of the guesses of some files.
type merger struct {
	*Table
	first     *Guess
	firstName string
	positions map[identity]int // of the columns
	// shared are the names that two fields of one header come to, as Margin and margin do.
	shared map[string]bool
	taken  map[string]bool // the names of the columns
}

// identity is what makes the columns of two files the same one.
type identity struct {
	name string
	// spelling is what the name leaves out, where that counts.
	spelling string
	repeat   int
}

// identities returns those of a file's columns. Letter case and punctuation count only where a header needs them. A unit always does.
func (m *merger) identities(g *Guess) []identity {
	all, seen := make([]identity, len(g.Columns)), map[identity]int{}
	for i, column := range g.Columns {
		id := identity{name: column.Name}
		if g.header != nil && spelling.Plain(g.header[i]) != "" {
			if id.name, id.spelling = spelling.Plain(g.header[i]), trim(g.header[i]); !m.shared[id.name] {
				id.spelling = currenciesIn(g.header[i:i+1]) + strings.Repeat("%", strings.Count(g.header[i], "%"))
			}
		}
		all[i] = identity{id.name, id.spelling, seen[id]}
		seen[id]++
	}
	return all
}

func (m *merger) findShared(header []string) {
	seen := map[string]bool{}
	for _, cell := range header {
		name := spelling.Plain(cell)
		if seen[name] {
			m.shared[name] = true
		}
		seen[name] = true
	}
}

// merge matches the columns of the files by name. A file with no bytes has no guess.
func (o Options) merge(files []datasource.File, guesses []*Guess) *Table {
	at := firstWithBytes(files)
	m := &merger{Table: &Table{Guess: o.newGuess()}, first: guesses[at], firstName: files[at].Name,
		positions: map[identity]int{}, shared: map[string]bool{}, taken: map[string]bool{}}

	m.StoredAs, m.spellings = m.first.StoredAs, spelling.Set{}

	var distinct []int
	for i, g := range guesses {
		if g != nil && (i == at || g != m.first) {
			distinct = append(distinct, i)
			m.findShared(g.header)
		}
	}
	for _, i := range distinct {
		m.addFindings(guesses[i], files[i].Name, len(files) > 1)
		m.addColumns(guesses[i], files[i].Name)
	}
	m.finishColumns(len(distinct) > 1)

	readings, alike := map[*Guess]*Reading{}, map[string]*Reading{}
	for _, i := range distinct {
		own := m.readingOf(guesses[i], files[i].Name)
		key := fmt.Sprintf("%q %v", own.Properties, own.Layout)
		if alike[key] == nil {
			alike[key] = own
			m.addProperties(own, files[i].Name, len(alike) == 1)
		}
		readings[guesses[i]] = alike[key]
	}
	for _, g := range guesses {
		m.Readings = append(m.Readings, readings[cmp.Or(g, m.first)])
	}
	return m.Table
}

// A directory of many files must not print a line for each.
const maxNotes, maxDoubts = 20, 10

func (m *merger) addFindings(g *Guess, name string, isOneOfMany bool) {
	hasValues := slices.ContainsFunc(g.fields, func(f field) bool { return f.Kind != schema.Void }) || g.shape != nil
	for _, note := range g.Notes {
		if !isOneOfMany || (hasValues && len(m.Notes) < maxNotes && !slices.Contains(m.Notes, note)) {
			m.Notes = append(m.Notes, note)
		}
	}
	for _, doubt := range g.Doubts {
		if isOneOfMany {
			doubt.File = name
		}
		if len(m.Doubts) < maxDoubts {
			m.Doubts = append(m.Doubts, doubt)
		}
	}
}

func (m *merger) addColumns(g *Guess, name string) {
	ids, known := m.identities(g), 0
	for _, id := range ids {
		if _, isKnown := m.positions[id]; isKnown {
			known++
		}
	}
	// Fields that have no names, or no delimiter, can only be matched by their place.
	byName := g.header != nil && m.first.header != nil && g.dialect.field != ""
	isSame := slices.Equal(vec.Names(g.Columns), vec.Names(m.first.Columns))
	switch {
	case g.shape != nil && m.first.shape != nil && g.isXML() == m.first.isXML():
		m.shape = cmp.Or(m.shape, &shape{})
		m.shape.merge(g.shape, true)
		return
	case isSame && g.shape == m.first.shape, byName && 2*known >= min(len(g.Columns), len(m.Columns)):
	case len(m.Doubts) >= maxDoubts:
	case (g.header == nil) != (m.first.header == nil) && g.shape == m.first.shape:
		m.doubt(aboutColumns, Remedy{When: "read them apart"}, "only one of %s and %s has a header, so their columns are not matched",
			quote.Visible(name), quote.Visible(m.firstName))
	default:
		m.doubt(aboutColumns, Remedy{When: "if it is of another kind, read it apart"}, "%s has other columns than %s, and they are matched by name",
			quote.Visible(name), quote.Visible(m.firstName))
	}
	if g.shape != nil || m.first.shape != nil || (!isSame && g.dialect.field == "") {
		m.Doubts = append(m.Doubts, Doubt{File: name, Text: "it is of another format than " + quote.Visible(m.firstName) + "; read the two kinds apart"})
		return
	}

	for i, column := range g.Columns {
		if _, isKnown := m.positions[ids[i]]; !isKnown {
			for m.taken[column.Name] {
				column.Name += fmt.Sprint("_", len(m.Columns)+1)
			}
			if g.header != nil {
				m.spellings.Add(column.Name, trim(g.header[i]))
			}
			m.positions[ids[i]], m.taken[column.Name] = len(m.Columns), true
			m.Columns, m.fields = append(m.Columns, column), append(m.fields, field{})
		}
		at := m.positions[ids[i]]
		m.fields[at] = m.fields[at].wider(g.fields[i])
	}
}

func (m *merger) finishColumns(hasSeveral bool) {
	if m.shape != nil {
		own := m.findings
		m.Properties[tabledef.Serde] = m.first.Properties[tabledef.Serde]
		m.describeJSON()
		if m.Doubts = own.Doubts; hasSeveral {
			m.Notes = union(own.Notes, m.Notes)
		} else {
			m.Notes = own.Notes
		}
	}
	for i, f := range m.fields {
		if m.Columns[i].Type = f.Type; f.Kind == schema.Void {
			m.Columns[i].Type = stringType
		}
	}
}

// readingOf returns how a file with its own guess is read as the table.
func (m *merger) readingOf(g *Guess, name string) *Reading {
	own := &Reading{Properties: maps.Clone(g.Properties)}
	if m.shape != nil {
		maps.DeleteFunc(own.Properties, func(key, _ string) bool { return strings.HasPrefix(key, tabledef.MappingPrefix) })
		for key, value := range m.Properties {
			if key == tabledef.Serde || key == tabledef.CaseInsensitiveKeys || strings.HasPrefix(key, tabledef.MappingPrefix) {
				own.Properties[key] = value
			}
		}
		return own
	}

	layout := &serde.Layout{Fields: len(g.Columns), FieldOf: slices.Repeat([]int{-1}, len(m.Columns))}
	ids, renamed := m.identities(g), map[string]string{}
	for i, column := range g.Columns {
		at, isKnown := m.positions[ids[i]]
		if !isKnown {
			return own // a doubt stops the work
		}
		if layout.FieldOf[at] = i; m.Columns[at].Name != column.Name {
			renamed[column.Name] = m.Columns[at].Name
		}
		if !vec.IsText(m.Columns[at].Type.Kind) || vec.IsText(column.Type.Kind) {
			continue
		}
		// A column that has become text keeps every value as it is written.
		for _, property := range []string{tabledef.Trim, tabledef.NullFormats, tabledef.NumberFormat, tabledef.DateFormats, tabledef.TimestampFormats} {
			delete(own.Properties, tabledef.ForColumn(property, column.Name))
		}
	}

	if len(renamed) > 0 {
		m.doubtGivenTypes(g, renamed, name)
		own.Properties = withColumnsRenamed(own.Properties, renamed)
		m.Unlike = append(m.Unlike, Doubt{File: name, Text: "its header has names that differ from another file's only in their signs " +
			"or letter case; with no DDL they are told apart, so give none, or read the files apart"})
	}

	if at := slices.Index(layout.FieldOf, -1); at >= 0 && m.Partial == "" {
		m.Partial = fmt.Sprintf("%s lacks the column %s, so it is NULL in the rows of that file and of others like it", quote.Visible(name), quote.Visible(m.Columns[at].Name))
	}
	if !slices.Equal(layout.FieldOf, vec.Positions(len(g.Columns))) && g.dialect.field != "" {
		own.Layout = layout
	} else if len(g.Columns) < len(m.Columns) {
		m.Doubts = append(m.Doubts, Doubt{File: name, Text: "its fields have no delimiter, so no column can be added to them; read it apart"})
	}
	return own
}

// doubtGivenTypes refuses a type for a name that means one column in the table, and another in a file.
func (m *merger) doubtGivenTypes(g *Guess, renamed map[string]string, file string) {
	for _, given := range slices.Sorted(maps.Keys(g.options.types)) {
		_, isSpelled := typedColumn(given, g.header, nil)
		name := spelling.Plain(given)
		if !isSpelled && (renamed[name] != "" || slices.Contains(slices.Collect(maps.Values(renamed)), name)) {
			m.Doubts = append(m.Doubts, Doubt{File: file, Text: fmt.Sprintf("%s is another column here than in %s; give %s the name as the header spells it",
				name, quote.Visible(m.firstName), option.Types)})
		}
	}
}

func withColumnsRenamed(properties, names map[string]string) map[string]string {
	renamed := map[string]string{}
	for key, value := range properties {
		if property, column, _ := tabledef.CutColumn(key); names[column] != "" {
			key = tabledef.ForColumn(property, names[column])
		}
		renamed[key] = value
	}
	return renamed
}

// addProperties makes the DDL read one more file, or says why it cannot.
func (m *merger) addProperties(own *Reading, name string, isFirst bool) {
	if isFirst {
		m.Properties = maps.Clone(own.Properties)
	}
	for _, key := range slices.Sorted(maps.Keys(tabledef.Merge(m.Properties, own.Properties))) {
		earlier, hadIt := m.Properties[key]
		value, hasIt := own.Properties[key]
		switch {
		case key == tabledef.HeaderColumns || key == fileformat.OptionalColumns || (earlier == value && hadIt == hasIt):
		case hadIt != hasIt && isHarmless(key, earlier+value):
			m.Properties[key] = earlier + value
		case len(m.Unlike) < maxDoubts:
			m.Unlike = append(m.Unlike, Doubt{File: name, Text: fmt.Sprintf(
				"it needs %s, and an earlier file %s; with no DDL each is read its own way, so give none, or read them apart",
				describeProperty(own.Properties, key), describeProperty(m.Properties, key))})
		}
	}

	if own.Layout != nil && m.first.header != nil {
		if m.Properties[tabledef.HeaderColumns] = "by-name"; m.Partial != "" {
			m.Properties[fileformat.OptionalColumns] = "true"
		}
	}
}

func describeProperty(properties map[string]string, key string) string {
	if value, isSet := properties[key]; isSet {
		return setting(key, value)
	}
	return "no " + quote.String(key)
}

// isHarmless reports whether a property that one file needs leaves the values of a file without it as they are.
func isHarmless(key, value string) bool {
	switch property, _, forColumn := tabledef.CutColumn(key); property {
	case tabledef.Quote:
		return value == `"`
	case tabledef.NumberFormat:
		return value == "1,234.5"
	case tabledef.Trim, tabledef.NullFormats:
		return forColumn // only a typed column has its own
	default:
		return slices.Contains([]string{tabledef.SkipBlank, tabledef.SkipCtrlZ, tabledef.DateFormats, tabledef.TimestampFormats}, property)
	}
}
