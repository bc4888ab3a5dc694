package sniff

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/schema"
)

// TableName makes a name for a table from that of its file.
func TableName(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	name := strings.Join(strings.FieldsFunc(strings.ToLower(stem), func(r rune) bool { return r > unicode.MaxASCII || !isWordChar(r) }), "_")
	if name == "" || len(name) > 128 || name[0] < 'a' || hiveql.IsReserved(name) {
		return "t"
	}
	return name
}

func declarations(columns []schema.Column) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = quote.Identifier(column.Name) + " " + hiveql.TypeText(column.Type)
	}
	return quote.List(items)
}

// DDL returns the guess as CREATE TABLE. The comments come before the statement, so that variable substitution ignores them.
func (g *Guess) DDL(name, location string) string {
	var lines, properties []string
	for _, note := range g.Notes {
		lines = append(lines, "-- "+note)
	}
	for _, doubt := range g.Doubts {
		lines = append(lines, "-- Doubt: "+doubt.String())
	}
	lines = append(lines, "CREATE EXTERNAL TABLE "+quote.Identifier(name)+" "+declarations(g.Columns))
	if len(g.Keys) > 0 {
		lines = append(lines, "PARTITIONED BY "+declarations(g.Keys))
	}
	left := maps.Clone(g.Properties)
	take := func(before, key string) string {
		value, set := left[key]
		delete(left, key)
		if !set {
			return ""
		}
		return before + quote.Literal(value)
	}
	clauses := take(" FIELDS TERMINATED BY ", tabledef.FieldDelim) + take(" ESCAPED BY ", tabledef.EscapeDelim) +
		take(" LINES TERMINATED BY ", tabledef.LineDelim) + take(" NULL DEFINED AS ", tabledef.NullFormat)
	switch {
	case g.StoredAs != "":
		lines = append(lines, "STORED AS "+strings.ToUpper(g.StoredAs))
		// A workbook implies its dialect, and by default an empty cell is NULL.
		delete(left, tabledef.Quote)
		if null, isSet := g.Properties[tabledef.NullFormat]; isSet && null != "" {
			left[tabledef.NullFormat] = null
		}
	case g.isXML():
		delete(left, tabledef.Serde)
		lines = append(lines, "STORED AS XML")
	case left[tabledef.Serde] == tabledef.Regex:
		delete(left, tabledef.Serde)
		lines = append(lines, "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'",
			"WITH SERDEPROPERTIES ("+take(quote.Literal(tabledef.InputRegex)+"=", tabledef.InputRegex)+")")
	case left[tabledef.Serde] == tabledef.HCatalogJSON:
		delete(left, tabledef.Serde)
		lines = append(lines, "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'")
	case left[tabledef.Serde] == tabledef.OpenXJSON:
		delete(left, tabledef.Serde)
		lines = append(lines, "ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'")
	case clauses != "":
		lines = append(lines, "ROW FORMAT DELIMITED"+clauses)
	}
	if location != "" {
		lines = append(lines, "LOCATION "+quote.Literal(location))
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		properties = append(properties, take("  "+quote.Literal(key)+"=", key))
	}
	if properties != nil {
		lines = append(lines, "TBLPROPERTIES (", strings.Join(properties, ",\n")+")")
	}
	return strings.Join(lines, "\n") + ";\n"
}
