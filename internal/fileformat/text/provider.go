package text

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func init() { fileformat.Register(provider{}) }

type provider struct{}

// udText is a named format that requires a record delimiter.
const udText = "udtext"

// lzoText is a named format under which Hive reads only files that end in .lzo.
const lzoText = "lzotext"

// jsonClasses have one simple name, which other serdes with other rules have too.
var jsonClasses = map[string]string{
	tabledef.JSON:         "org.apache.hadoop.hive.serde2.JsonSerDe",
	tabledef.HCatalogJSON: "org.apache.hive.hcatalog.data.JsonSerDe",
	tabledef.OpenXJSON:    "org.openx.data.jsonserde.JsonSerDe",
}

func jsonFormat(name string) tabledef.NamedFormat {
	return tabledef.NamedFormat{Name: name, Serde: jsonClasses[name], Classes: []string{jsonClasses[name]}, Properties: map[string]string{tabledef.Serde: name}}
}

// standIn returns a format in which one property does the work of some custom classes.
func standIn(name, key, value string, classes ...string) tabledef.NamedFormat {
	return tabledef.NamedFormat{Name: name, StandsIn: true, Classes: classes, Properties: map[string]string{key: value}}
}

func usesLZO(t fileformat.Table) bool {
	return slices.ContainsFunc(t.NamedFormats, func(f tabledef.NamedFormat) bool { return f.Name == lzoText && f.Origin == tabledef.BuiltIn })
}

var info = fileformat.Info{
	Title:       "text",
	ReadsUnions: true,
	IsDefault:   true,
	Names: []tabledef.NamedFormat{
		{Name: "textfile", Classes: []string{
			"TextInputFormat", "HiveIgnoreKeyTextOutputFormat", "IgnoreKeyTextOutputFormat", "TextOutputFormat", "SkepInputFormat", "SkepOutputFormat",
		}},
		standIn("geek", tabledef.Filter, tabledef.Geek, "GeekTextInputFormat", "GeekTextOutputFormat"),
		standIn("base64", tabledef.Filter, tabledef.Base64, "Base64TextInputFormat", "Base64TextOutputFormat"),
		{Name: udText, StandsIn: true, Classes: []string{"UDTextInputFormat"}},
		standIn("warehouse", tabledef.FieldDelim, "|\x1c", "WareHouseInputFormat", "WareHouseOutputFormat"),
		standIn("bidelimiter", tabledef.FieldDelim, "||", "BiDelimiterInputFormat"),
		standIn("clickstream", tabledef.FieldDelim, "|||", "ClickstreamInputFormat"),
		{Name: "jsonfile", Serde: jsonClasses[tabledef.JSON], Classes: []string{jsonClasses[tabledef.JSON]}, Properties: map[string]string{tabledef.Serde: tabledef.JSON}},
		jsonFormat(tabledef.HCatalogJSON),
		jsonFormat(tabledef.OpenXJSON),
		{Name: tabledef.XML, Properties: map[string]string{tabledef.Serde: tabledef.XML}},
		{Name: lzoText, Classes: []string{"DeprecatedLzoTextInputFormat", "LzoTextInputFormat"}},
	},
	Settings: map[string]func(string) (string, error){
		tabledef.ExtendedBooleans: tabledef.CheckBool,
		tabledef.MaxRecordBytes:   tabledef.CheckNumber(1, maxMaxRecord),
		tabledef.GeekSeed:         tabledef.CheckNumber(-math.MaxInt64, math.MaxInt64),
	},
}

func (provider) Info() fileformat.Info { return info }

func (provider) Open(t fileformat.Table) (datasource.Format, error) {
	format, err := Open(t)
	if err != nil {
		return nil, err
	}
	if t.Use == fileformat.Writing && t.Settings[tabledef.CompressOutput] == "true" {
		format.outputCodec, format.outputCodecErr = t.OutputCodec()
	}
	if usesLZO(t) {
		format.writeNotice = "skep does not write LZO, and under this InputFormat Hive skips other files; there, SET lzo.text.input.format.ignore.nonlzo=false"
	}
	if name := t.Properties[tabledef.Serde]; (name == tabledef.JSON || name == tabledef.HCatalogJSON) && t.Properties[tabledef.JSONBinaryFormat] == "" &&
		vec.ContainsKind(schema.StructOf(t.Columns...), schema.Binary) && t.Settings[tabledef.TargetEngine] != "hive4" {
		format.writeNotice = "BINARY is written as base64, which only Hive 4 decodes in JSON; for Hive 3, set '" + tabledef.JSONBinaryFormat + "'='rawstring'"
	}
	return format, nil
}

// Open returns the format of a table, with the session's settings for its records applied.
func Open(t fileformat.Table) (*Format, error) {
	if err := fillRecordDelimiter(t); err != nil {
		return nil, err
	}
	t.FillFromSettings(tabledef.MaxRecordBytes, fileformat.ExactTimestamps)
	switch t.Properties[tabledef.Filter] {
	case tabledef.Geek:
		t.FillFromSettings(tabledef.GeekSeed)
	case tabledef.Base64:
		t.FillFromSettings(tabledef.ReadSignature, tabledef.WriteSignature)
	}
	if name := t.Properties[tabledef.Serde]; name != tabledef.Regex && name != tabledef.OpenCSV && name != tabledef.XML && jsonClasses[name] == "" {
		t.FillFromSettings(tabledef.ExtendedBooleans)
	}
	format, err := newFormat(t.Columns, t.Properties, cmp.Or(t.Zone, time.Local), t.Storing)
	if err != nil {
		return nil, err
	}
	format.guarded = !strings.EqualFold(t.Settings[strictSetting], "false")
	return format, nil
}

// fillRecordDelimiter takes the record delimiter from the session's settings if the table has none, for reading only.
func fillRecordDelimiter(t fileformat.Table) error {
	if lacksRecordDelimiter(t) && t.Use == fileformat.Reading {
		t.FillFromSettings(tabledef.UDTextRecordDelim)
	}
	if !hasRecordDelimiter(t.Properties) && t.Use == fileformat.Reading {
		t.FillFromSettings(tabledef.RecordDelim)
	}
	if lacksRecordDelimiter(t) && t.Use != fileformat.Defining {
		return fmt.Errorf("%w (SET gives one for reading only)", errNoRecordDelimiter)
	}
	return nil
}

var errNoRecordDelimiter = errors.New("UDTextInputFormat needs a record delimiter; put '" + tabledef.UDTextRecordDelim + "' in TBLPROPERTIES")

func lacksRecordDelimiter(t fileformat.Table) bool {
	return slices.ContainsFunc(t.NamedFormats, func(f tabledef.NamedFormat) bool { return f.Name == udText }) && !hasRecordDelimiter(t.Properties)
}

func hasRecordDelimiter(properties map[string]string) bool {
	line := tabledef.NumericForm(properties[tabledef.LineDelim])
	return properties[tabledef.UDTextRecordDelim] != "" || properties[tabledef.RecordDelim] != "" || (line != "" && line != "\n")
}

// jarSerde is the class in skep's jar. It is a regex serde if the table has a regex, and otherwise a delimited one.
const jarSerde = "SkepSerDe"

func (provider) SerdeClasses() []string {
	classes := []string{jarSerde}
	for _, definition := range serde.Definitions() {
		classes = append(classes, definition.Classes...)
	}
	return classes
}

func (provider) ApplySerde(class string, properties map[string]string) {
	properties[tabledef.Serde] = tabledef.Delimited
	if class == jarSerde && properties[tabledef.InputRegex] != "" {
		properties[tabledef.Serde] = tabledef.Regex
	}
	for _, definition := range serde.Definitions() {
		if slices.Contains(definition.Classes, class) {
			properties[tabledef.Serde] = definition.Name
		}
	}
}

// CheckProperties validates the properties on a table of STRING columns: those that they name, and as many as they have widths. It
// skips a serde that needs the real table.
func (provider) CheckProperties(given map[string]string) error {
	properties := tabledef.Merge(given)
	if definition, _ := serde.Lookup(properties[tabledef.Serde]); definition.NeedsTable {
		delete(properties, tabledef.Serde)
	}
	names := map[string]bool{}
	for key := range properties {
		if _, column, forColumn := tabledef.CutColumn(key); forColumn {
			names[strings.ToLower(column)] = true
		}
	}
	for i, widths := 0, len(tabledef.SplitList(strings.TrimRight(properties[tabledef.FieldWidths], ", "))); len(names) < widths; i++ {
		names[fmt.Sprint("c", i)] = true
	}
	var columns []schema.Column
	for _, name := range slices.Sorted(maps.Keys(names)) {
		columns = append(columns, schema.Column{Name: name, Type: schema.Type{Kind: schema.String}})
	}
	_, err := NewFormat(columns, properties)
	return err
}

func (provider) StringsOnly(properties map[string]string) string {
	if definition, _ := serde.Lookup(properties[tabledef.Serde]); definition.StringsOnly {
		return definition.Classes[0]
	}
	return ""
}
