// Package fileformat resolves STORED AS, ROW FORMAT SERDE and Java class names to the [datasource.Format] of a table.
//
// Each file format is a package below this one, which registers a [Provider]. This package imports none of them;
// package builtin links them in. CONTRIBUTING.md shows how to add one.
package fileformat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/schema"
)

// Provider is a file format. It opens the format of each table that is stored in it.
type Provider interface {
	Info() Info
	// Open checks a table's columns and properties.
	Open(Table) (datasource.Format, error)
}

// Info describes a file format.
type Info struct {
	// Title names the format in messages, such as "Parquet".
	Title string
	// Names are what STORED AS can say. The first is the format's own.
	Names []tabledef.NamedFormat
	// IsDefault is set for the format of a table that names none.
	IsDefault bool
	// Extension, if set, ends the names of the format's files. The feed commands then pick the format by it.
	Extension string
	// OtherExtension, if set, does too.
	OtherExtension string
	// IsExport is set for a format in which rows are only written out. No table is stored in it, so its name and its
	// extensions choose nothing but an output.
	IsExport bool
	// PrintsLines is set for an export that is text. It takes a header and a trailer, and is fit for a terminal.
	PrintsLines bool
	// HoldsName, if set, reports whether a column or a member can have a name.
	HoldsName func(string) bool
	// ReadsUnions is set if a table in it can have a UNIONTYPE.
	ReadsUnions bool
	// Magic, if set, starts every file that skep writes.
	Magic string
	// Recognise, if set, reports whether a file with rows starts as head does. It must not take other data for one by chance.
	Recognise func(head []byte) bool
	// CompressionSetting names the codec of new files, in a format that has Magic.
	CompressionSetting string
	// SerdeSetting, if set, names the serde of a new table that names none.
	SerdeSetting string
	// Settings are the session's settings that the format reads. Each check returns its value in canonical form.
	Settings map[string]func(value string) (string, error)
}

// Name returns the format's own name in STORED AS.
func (i Info) Name() string { return i.Names[0].Name }

// Use is what a table is opened for.
type Use uint8

// The uses.
const (
	Defining Use = iota
	Reading
	Writing
)

// Options are what a format knows of the statement that opens it.
type Options struct {
	Use      Use
	Settings map[string]string // the session's; nil while a table is being defined
	Zone     *time.Location
	// Storing is set if the statement writes the rows that it reads.
	Storing bool
	// ReadFile returns a small file that a property names.
	ReadFile func(location string) ([]byte, error)
}

// Table is a table's definition, resolved for its provider.
type Table struct {
	Options
	Columns []schema.Column
	Storage tabledef.StorageDescriptor
	// Properties merges those of the serde, the table and its named formats. The provider may change the map.
	Properties map[string]string
	// NamedFormats are those that the table names, directly or by a class.
	NamedFormats []tabledef.NamedFormat
}

// FillFromSettings gives each of some properties the value of the setting of that name, unless the table has its own.
func (t Table) FillFromSettings(keys ...string) {
	for _, key := range keys {
		if value, set := t.Settings[key]; set && t.Properties[key] == "" {
			t.Properties[key] = value
		}
	}
}

// The properties of a table whose files have their own types. The first is also a setting.
const (
	// ExactTimestamps is true unless a part of a timestamp may be lost.
	ExactTimestamps = "skep.timestamp.exact"
	// OptionalColumns is true if a column that a file lacks is NULL, and is not a problem.
	OptionalColumns = "skep.columns.optional"
)

// MissingIsNull reports whether a file may lack a column.
func (t Table) MissingIsNull() (bool, error) {
	properties := tabledef.NewSet(t.Properties)
	return properties.Bool(OptionalColumns, t.Storage.Inferred || t.Storage.FieldIDs != nil), properties.Err()
}

// OutputCodec returns the codec that the session's settings give new files, or nil. It is checked only for a write, since a
// cluster's settings often name one that is never used.
func (t Table) OutputCodec() (*compress.Codec, error) {
	if t.Use != Writing || t.Settings[tabledef.CompressOutput] != "true" {
		return nil, nil
	}
	return compress.Named(cmp.Or(strings.Trim(t.Settings[tabledef.OutputCodec], `'"`), "DefaultCodec"))
}

// IgnoredTextProperties returns a notice for each of a text table's properties, in a format that reads none.
func (t Table) IgnoredTextProperties(title string) (notices []string) {
	for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
		if tabledef.Known(key) && key != tabledef.Serde && key != tabledef.SerializationFormat {
			notices = append(notices, "property "+quote.Visible(key)+" has no effect on "+title)
		}
	}
	return notices
}

// WithoutTextProperties returns the table's storage for a cluster, in a format that reads none of those.
func (t Table) WithoutTextProperties(own tabledef.NamedFormat) tabledef.StorageDescriptor {
	out := t.Storage.Labels()
	out.StoredAs = own.Name
	if len(out.SerdeProperties) > 0 {
		out.Serde = own.Serde
	}
	return out
}

// ColumnDefiner is a Provider that has a say in its tables' columns.
type ColumnDefiner interface {
	// DefineColumns returns the columns that a table has in Hive. Those that its DDL lists, if any, are in t.
	DefineColumns(t Table) ([]schema.Column, error)
}

// SchemaReader is a Provider whose files hold their own schema, and so need no DDL.
type SchemaReader interface {
	Provider
	// ReadSchema returns the fields of a file, or none if it has no bytes.
	ReadSchema(file datasource.File) ([]Field, error)
}

// Field is a column as a file has it. Its names keep their letter case, a part that is always NULL is VOID, and a
// decimal may have more digits than Hive's.
type Field struct {
	schema.Column
	// Unit is what its numbers count, if the file says so apart from its type.
	Unit string
	// Err is set, in place of the type, if skep cannot read the field.
	Err error
}

// Workbook is a Provider whose files hold sheets of cells. A sheet is read as CSV in UTF-8, in which only text is quoted.
type Workbook interface {
	Provider
	// Sheets names those that hold data.
	Sheets(file datasource.File) ([]string, error)
	// AsCSV takes a sheet's name or number, or "" for the only one with data.
	AsCSV(file datasource.File, sheet string) datasource.File
}

// RecordContainer is a Provider whose files hold records for any of the default provider's serdes.
type RecordContainer interface{ HoldsRecords() }

// SerdeProvider is a Provider whose tables choose a serde, and for which users can declare named formats.
type SerdeProvider interface {
	// SerdeClasses returns the simple names of the classes that ROW FORMAT SERDE can name.
	SerdeClasses() []string
	// ApplySerde sets the properties that stand for one of those classes.
	ApplySerde(class string, properties map[string]string)
	// CheckProperties validates properties for a table whose columns are not known.
	CheckProperties(properties map[string]string) error
	// StringsOnly names the table's serde if it makes every column a STRING, and is otherwise empty.
	StringsOnly(properties map[string]string) string
}

// ClusterTranslator is a Provider whose tables need other classes or properties on Hive and Spark.
type ClusterTranslator interface {
	// ForCluster returns storage under which a cluster with skep's jar reads the files as skep does. The table has no columns.
	ForCluster(t Table, warn func(string)) (tabledef.StorageDescriptor, error)
}

// ErrOnlySkep is matched by the failure to translate a table that no cluster can read.
var ErrOnlySkep = option.Sentinel(
	"no class on a cluster does; rewrite the files with %s, to Parquet or another layout", option.Convert)

// OnlySkep returns such a failure, given what skep does.
func OnlySkep(what string) error { return fmt.Errorf("only skep %s, and %w", what, ErrOnlySkep) }

// JarPackage starts the name of each class in skep's jar.
const JarPackage = "skep.hive."

var (
	mu         sync.RWMutex
	providers  []Provider
	exports    []Provider
	registered Registry
)

// Register adds a file format for the life of the process. It panics if one of the format's names is taken.
func Register(provider Provider) {
	mu.Lock()
	defer mu.Unlock()
	if provider.Info().IsExport {
		exports = append(exports, provider)
		return
	}

	for _, named := range provider.Info().Names {
		if _, taken := registered.Named(named.Name); taken {
			panic("formats: " + named.Name + " is registered twice")
		}
		named.Origin = tabledef.BuiltIn
		registered = append(registered, named)
	}
	providers = append(providers, provider)
}

// Outputs returns the formats that the name of a new file can call for.
func Outputs() []Provider {
	mu.RLock()
	defer mu.RUnlock()
	return slices.DeleteFunc(slices.Concat(providers, exports), func(p Provider) bool { return p.Info().Extension == "" })
}

// Providers returns the file formats of tables.
func Providers() []Provider {
	mu.RLock()
	defer mu.RUnlock()
	return slices.Clip(providers)
}

// find returns the first provider that matches, or nil.
func find(matches func(Info) bool) Provider {
	for _, provider := range Providers() {
		if matches(provider.Info()) {
			return provider
		}
	}
	return nil
}

func defaultProvider() Provider { return find(func(info Info) bool { return info.IsDefault }) }

// providerOf returns the default provider for a named format that a user has added.
func providerOf(named tabledef.NamedFormat) Provider {
	if named.Origin != tabledef.BuiltIn {
		return defaultProvider()
	}
	return find(func(info Info) bool {
		return slices.ContainsFunc(info.Names, func(own tabledef.NamedFormat) bool { return own.Name == named.Name })
	})
}

// serdeProviderOf returns the provider that has a serde class, or nil.
func serdeProviderOf(class string) SerdeProvider {
	for _, provider := range Providers() {
		if serdes, ok := provider.(SerdeProvider); ok && slices.Contains(serdes.SerdeClasses(), tabledef.SimpleName(class)) {
			return serdes
		}
	}
	return nil
}

// SettingChecks returns the settings of every format.
func SettingChecks() map[string]func(string) (string, error) {
	checks := map[string]func(string) (string, error){ExactTimestamps: tabledef.CheckBool}
	for _, provider := range Providers() {
		maps.Copy(checks, provider.Info().Settings)
	}
	return checks
}

// AffectsFiles reports whether a table property bears on how files are read or written. Any other is only a label.
func AffectsFiles(key string) bool {
	isFormats := func(info Info) bool {
		return info.Settings[key] != nil || (!info.IsDefault && strings.Contains(key, info.Name()+"."))
	}
	return tabledef.Known(key) || strings.HasPrefix(key, "skep.") || find(isFormats) != nil
}
