package serde

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/schema"
)

// Definition is a kind of serde.
type Definition struct {
	// Name is the value of skep.serde.
	Name string
	// Classes are the simple names of the Java classes that it stands for.
	Classes []string
	// New builds the serde of a table. It records its failures in properties.
	New func(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set) Serde
	// StringsOnly is set if every column is a STRING, whatever the DDL says.
	StringsOnly bool
	// NeedsTable is set if the serde's properties can be checked only with a real table, and not in a named format alone.
	NeedsTable bool
}

var definitions = []Definition{
	{Name: tabledef.Delimited, Classes: []string{"LazySimpleSerDe"}, New: newLazySimple},
	{Name: tabledef.MultiDelimit, Classes: []string{"MultiDelimitSerDe"}, New: newMultiDelimit, NeedsTable: true},
	{Name: tabledef.Regex, Classes: []string{"RegexSerDe"}, New: newRegex, NeedsTable: true},
	{Name: tabledef.OpenCSV, Classes: []string{"OpenCSVSerde", "CSVSerde"}, New: newCSV, StringsOnly: true},
	{Name: tabledef.JSON, New: newJSON},
	{Name: tabledef.HCatalogJSON, New: newJSON},
	{Name: tabledef.OpenXJSON, New: newJSON},
	{Name: tabledef.XML, New: newXML},
}

// Register adds a kind of serde. Call it from an init function.
func Register(definition Definition) { definitions = append(definitions, definition) }

// Definitions returns every kind of serde.
func Definitions() []Definition { return slices.Clip(definitions) }

// Lookup finds a kind of serde by its name.
func Lookup(name string) (Definition, bool) {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Name == name }); i >= 0 {
		return definitions[i], true
	}
	return Definition{}, false
}

// New builds the serde that the properties describe. It records its failures in properties.
func New(columns []schema.Column, cs *charset.Charset, properties *tabledef.Set) Serde {
	name := properties.Get(tabledef.Serde, tabledef.Delimited)
	if definition, known := Lookup(name); known {
		return definition.New(columns, cs, properties)
	}
	var names []string
	for _, definition := range definitions {
		names = append(names, definition.Name)
	}
	last := len(names) - 1
	properties.Check(tabledef.Serde, fmt.Errorf("%s is none of %s and %s", quote.Excerpt(name), strings.Join(names[:last], ", "), names[last]))
	return nil
}
