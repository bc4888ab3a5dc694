package fileformat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Resolved is a storage descriptor whose names and classes have been looked up.
type Resolved struct {
	Info     Info
	provider Provider
	table    Table
}

// Resolve finds a table's file format. The properties of its named formats win over the table's, and those over the
// serde's.
func (all Registry) Resolve(storage tabledef.StorageDescriptor) (*Resolved, error) {
	used, err := all.UsedBy(storage)
	if err != nil {
		return nil, err
	}
	if len(used) > 0 && storage.StoredAs != "" && storage.Serde != "" && used[0].Serde != "" {
		used[0].Properties = nil // as in Hive, ROW FORMAT SERDE wins over the serde that STORED AS implies
	}
	own := tabledef.Merge(storage.SerdeProperties, storage.TableProperties)
	if serdes := serdeProviderOf(storage.Serde); serdes != nil {
		serdes.ApplySerde(tabledef.SimpleName(storage.Serde), own)
	}
	if err = tabledef.DecodeHex(own); err != nil {
		return nil, err
	}
	provider, err := chooseProvider(used, own[tabledef.Serde])
	if err != nil {
		return nil, err
	}
	imposed, err := imposedProperties(used, own, storage.StoredAs != "")
	if err != nil {
		return nil, err
	}
	table := Table{Storage: storage, Properties: tabledef.Merge(own, imposed), NamedFormats: used}
	return &Resolved{provider.Info(), provider, table}, nil
}

// chooseProvider takes the table's named formats, and its own value of skep.serde.
func chooseProvider(used []tabledef.NamedFormat, serde string) (Provider, error) {
	chosen := defaultProvider()
	for _, f := range used {
		if provider := providerOf(f); !provider.Info().IsDefault {
			chosen = provider
		}
	}
	info := chosen.Info()
	if info.IsDefault {
		return chosen, nil
	}
	isOther := func(f tabledef.NamedFormat) bool { return providerOf(f).Info().Name() != info.Name() }
	if _, takesSerde := chosen.(RecordContainer); takesSerde {
		// The first is from STORED AS or INPUTFORMAT. An OutputFormat of text is a common slip, and has no effect on
		// reading.
		isOtherBinary := func(f tabledef.NamedFormat) bool { return isOther(f) && !providerOf(f).Info().IsDefault }
		if isOther(used[0]) || slices.ContainsFunc(used, isOtherBinary) {
			return nil, fmt.Errorf("the table names both %s and another file format; say only STORED AS %s", info.Title,
				strings.ToUpper(info.Name()))
		}
	} else if serde != "" || slices.ContainsFunc(used, isOther) {
		return nil, fmt.Errorf("the table names both %s and a text serde or format; say only STORED AS %s", info.Title,
			strings.ToUpper(info.Name()))
	}
	return chosen, nil
}

// imposedProperties merges those of the named formats. A table may not contradict the one that it names in STORED AS.
func imposedProperties(used []tabledef.NamedFormat, own map[string]string, firstIsStoredAs bool) (
	map[string]string, error,
) {
	imposed := map[string]string{}
	for i, f := range used {
		for _, key := range slices.Sorted(maps.Keys(f.Properties)) {
			value := f.Properties[key]
			if earlier, set := imposed[key]; set && !tabledef.Equivalent(key, earlier, value) {
				return nil, fmt.Errorf("storage formats %s and %s disagree on %s; name the classes of one format",
					used[i-1].Name, f.Name, key)
			}
			if mine, set := own[key]; set && i == 0 && firstIsStoredAs && !tabledef.Equivalent(key, mine, value) {
				return nil, fmt.Errorf("the table has %s=%s, but STORED AS %s means %s; "+
					"drop the property, or give it that value",
					key, quote.Excerpt(mine), f.Name, quote.Excerpt(value))
			}
			imposed[key] = value
		}
	}
	return imposed, nil
}

// Open returns the format of a table with these columns.
func (r *Resolved) Open(columns []schema.Column, options Options) (datasource.Format, error) {
	if err := tabledef.CheckColumns(columns); err != nil {
		return nil, err
	}
	if err := r.checkUnions(columns, options.Use); err != nil {
		return nil, err
	}

	t := r.table
	t.Columns, t.Options, t.Properties = columns, options, maps.Clone(t.Properties)
	return r.provider.Open(t)
}

// checkUnions lets a file that is no table's hold a union as a struct, with its tag.
func (r *Resolved) checkUnions(columns []schema.Column, use Use) error {
	i := slices.IndexFunc(columns, func(column schema.Column) bool { return vec.ContainsUnion(column.Type) })
	switch {
	case i < 0 || r.table.Storage.Inferred:
		return nil
	case use == Writing:
		return UnknownError{fmt.Errorf("column %s has a UNIONTYPE, which skep reads and does not write; store what extract_union makes of it",
			quote.Visible(columns[i].Name))}
	case !r.Info.ReadsUnions || r.NamesFields():
		return UnknownError{fmt.Errorf("column %s has a UNIONTYPE, which skep reads only in delimited text, ORC, Avro and Arrow",
			quote.Visible(columns[i].Name))}
	}
	return nil
}

// StringsOnly names the table's serde if it makes every column a STRING, and is otherwise empty.
func (r *Resolved) StringsOnly() string {
	if serdes, ok := r.provider.(SerdeProvider); ok {
		return serdes.StringsOnly(r.table.Properties)
	}
	return ""
}

// NamesFields reports whether the table's records are JSON or XML.
func (r *Resolved) NamesFields() bool {
	return slices.Contains([]string{tabledef.JSON, tabledef.HCatalogJSON, tabledef.OpenXJSON, tabledef.XML}, r.table.Properties[tabledef.Serde])
}

// ReadsLike reports whether two tables with the same columns read a file in the same way.
func (r *Resolved) ReadsLike(other *Resolved) bool {
	withoutLabels := func(properties map[string]string) map[string]string {
		kept := maps.Clone(properties)
		maps.DeleteFunc(kept, func(key, value string) bool {
			// Hive's DDL sets this one for every table.
			isImplied := key == tabledef.SerializationFormat && (value == "1" || properties[tabledef.FieldDelim] != "")
			return isImplied || !tabledef.Known(key)
		})
		return kept
	}
	return r.Info.Name() == other.Info.Name() &&
		maps.Equal(withoutLabels(r.table.Properties), withoutLabels(other.table.Properties))
}

// ForCluster returns storage under which Hive and Spark, with skep's jar, read the table's files as skep does.
func (r *Resolved) ForCluster(warn func(string)) (tabledef.StorageDescriptor, error) {
	if translator, ok := r.provider.(ClusterTranslator); ok {
		return translator.ForCluster(r.table, warn)
	}
	return r.table.Storage, nil
}

// SetFileFormat is ALTER TABLE ... SET FILEFORMAT. The serde stays only from one text format to another.
func (all Registry) SetFileFormat(s *tabledef.StorageDescriptor, storedAs, inputFormat, outputFormat string) {
	s.StoredAs, s.InputFormat, s.OutputFormat = storedAs, inputFormat, outputFormat
	ofSerde, _ := all.forClass(s.Serde)
	if named, _ := all.Named(storedAs); hasOwnSerde(ofSerde) || hasOwnSerde(named) || named.Serde != "" {
		s.Serde = ""
	}
}

// hasOwnSerde reports whether a format takes none of the serdes of text.
func hasOwnSerde(f tabledef.NamedFormat) bool {
	provider := providerOf(f)
	_, holdsRecords := provider.(RecordContainer)
	return !holdsRecords && !provider.Info().IsDefault
}

// WithSerde names the serde that a table's format implies, if it has serde properties. Those would otherwise stand for
// LazySimpleSerDe.
func (all Registry) WithSerde(s tabledef.StorageDescriptor) tabledef.StorageDescriptor {
	if used, _ := all.UsedBy(s); len(used) > 0 && s.Serde == "" && len(s.SerdeProperties) > 0 {
		s.Serde = used[0].Serde
	}
	return s
}

// HasSchema reports whether the table's files name their own columns.
func (r *Resolved) HasSchema() bool {
	_, has := r.provider.(SchemaReader)
	return has
}

// DefineColumns returns the columns that a table has in Hive, given those that its DDL lists.
func (r *Resolved) DefineColumns(listed []schema.Column, options Options) ([]schema.Column, error) {
	definer, has := r.provider.(ColumnDefiner)
	if !has {
		return listed, nil
	}
	t := r.table
	t.Columns, t.Options = listed, options
	return definer.DefineColumns(t)
}

// DefaultFormat is the setting that names the format of a new table that names none.
const DefaultFormat = "hive.default.fileformat"

// WithDefaults gives a new table the format and the serde that the session's settings name, if it leaves them open. A
// table with delimiters, a serde or other properties of text stays text, since its files are.
func (all Registry) WithDefaults(s tabledef.StorageDescriptor, settings map[string]string) tabledef.StorageDescriptor {
	isText := len(s.SerdeProperties) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Keys(s.TableProperties)), tabledef.Known)
	name := strings.ToLower(settings[DefaultFormat])
	if s.StoredAs+s.InputFormat+s.Serde == "" && !isText && name != "textfile" {
		s.StoredAs = name
	}
	if named, known := all.Named(s.StoredAs); known && s.Serde == "" {
		s.Serde = settings[providerOf(named).Info().SerdeSetting]
	}
	return s
}
