package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/render"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Target is what a conversion writes.
type Target struct {
	Path string
	// DDL names a file whose CREATE TABLE describes the output. Without it, Format decides, or else the extension of Path.
	DDL, Format string
	Spreadsheet bool
	// Engine is the query engine that will read the output. It may be empty.
	Engine string
	// Query, if set, is a SELECT over the input. Its rows are written in place of the input's.
	Query string
	// PartitionBy names the columns whose values become directories under Path.
	PartitionBy []string
	// ByPosition pairs the columns of the rows with those of the output in order, whatever their names.
	ByPosition bool
	// AllowDefaultPartition keeps a row whose partition key is NULL or empty.
	AllowDefaultPartition bool
	// Header and Trailer, if set, are expressions for the text of the first and the last record.
	Header, Trailer string
	// Control, if set, names a file for the text of the expression ControlText.
	Control, ControlText string

	// Into, if set, is a table of the session's catalog. It takes the place of Path, DDL, Format and PartitionBy.
	Into string
	// Partition has key=value for each of its static keys.
	Partition []string
	// Overwrite replaces its partitions that get rows, in place of adding to them. The others are modes of its ledger.
	Overwrite, Replace, Append bool
}

// Name returns what is written, or "" if nothing is.
func (t Target) Name() string { return cmp.Or(t.Into, t.Path) }

// Formats returns the names that Target.Format can have.
func Formats() (names []string) {
	for _, provider := range fileformat.Outputs() {
		names = append(names, provider.Info().Name())
	}
	return names
}

// format returns the format of the output, or nil if the DDL decides. A tree of partitions is Parquet unless something
// says otherwise.
func (t Target) format() (fileformat.Provider, error) {
	outputs := fileformat.Outputs()
	chosen := slices.IndexFunc(outputs, func(provider fileformat.Provider) bool {
		return provider.Info().HasExtension(fileformat.WithoutCompression(t.Path))
	})

	names := Formats()
	switch {
	case t.DDL != "" && (t.Format != "" || t.Spreadsheet):
		return nil, Usagef("%s gives the layout, so %s and %s do not apply", option.ToDDL, option.Format, option.Spreadsheet)
	case t.DDL != "" && (chosen < 0 || outputs[chosen].Info().PrintsLines):
		return nil, nil
	case t.Format != "":
		chosen = slices.Index(names, strings.ToLower(t.Format))
	case t.Path == Standard:
		chosen = slices.Index(names, "csv")
	case chosen < 0 && t.PartitionBy != nil:
		chosen = slices.Index(names, "parquet")
	}

	switch last := len(names) - 1; {
	case chosen < 0:
		return nil, Usagef("the format of %s is not known; end its name in .%s or .%s, give one of those with %s, or give %s",
			quote.Visible(t.Path), strings.Join(names[:last], ", ."), names[last], option.Format, option.ToDDL)
	case t.Spreadsheet && names[chosen] != "csv":
		return nil, Usagef("%s is for CSV", option.Spreadsheet)
	}
	return outputs[chosen], nil
}

// outputFormat returns the format of an output that is in no catalog, and the suffix of each file in a tree.
func (c *conversion) outputFormat(definition *catalog.Table) (_ *table.Format, suffix string, _ error) {
	compression, err := compress.ForNewFile(c.Path)
	if err != nil {
		return nil, "", UsageError{err}
	}
	chosen, err := c.format()
	if err != nil {
		return nil, "", err
	}

	format, suffix, err := c.openFormat(definition, chosen)
	if err != nil {
		return nil, "", err
	}
	info := format.Info
	if err = (render.Printer{Format: info.Name(), Terminal: c.terminal}).Check(); err != nil {
		return nil, "", UsageError{err}
	}

	switch {
	case compression == nil:
		return format, suffix, nil
	case info.Magic != "":
		return nil, "", Usagef("%s is compressed inside; drop %s from the name, and set %s with %s",
			info.Title, compression.Extension, info.CompressionSetting, option.Settings)
	}
	return format, strings.TrimSuffix(suffix, compression.Extension) + compression.Extension, nil
}

// openFormat returns the format of a table's new files, and their suffix. It is the table's own, unless another is chosen.
func (c *conversion) openFormat(
	definition *catalog.Table, chosen fileformat.Provider,
) (format *table.Format, suffix string, _ error) {
	engine, err := tabledef.ParseEngine(c.Engine)
	if err != nil {
		return nil, "", Usagef("%s: %w", option.Engine, err)
	}

	env, columns, stored := c.job.Env(), catalog.Plain(definition.Columns), definition.Storage
	spelled := c.spell(columns, chosen, definition.PartitionKeys != nil)
	switch {
	case chosen != nil && chosen.Info().IsExport:
		format, err = env.Export(chosen, spelled)
	case chosen != nil && !isStoredAs(env, stored, chosen.Info().Name()):
		stored = tabledef.StorageDescriptor{StoredAs: chosen.Info().Name(), Inferred: true}
		fallthrough
	default:
		format, err = env.Format(spelled, forEngine(env, stored, engine), fileformat.Writing)
	}
	if err != nil {
		return nil, "", err
	}

	format.Columns = columns
	if suffix = format.Traits().FileSuffix; !strings.HasSuffix(suffix, format.Info.Extension) {
		suffix += format.Info.Extension // so that the files can be read with no DDL
	}
	return format, suffix, c.checkEnvelope(env, format)
}

// spell gives the output's columns the names that they have in the input's files, as far as it can hold them.
func (c *conversion) spell(columns []schema.Column, format fileformat.Provider, isTree bool) []schema.Column {
	if c.declared != nil || format == nil {
		return columns
	}

	spelled := c.input.table.Spellings.Spell(columns)
	if c.query != nil {
		for i, column := range columns {
			spelled[i] = c.query.plan.Spelled[vec.IndexOf(c.query.plan.Columns, column.Name)]
		}
	}

	// Hive finds a field by its column's name, in any letter case.
	info, isForHive := format.Info(), isTree || c.Engine != ""
	return spelling.Fit(spelled, columns, func(name string) string {
		switch lower := strings.ToLower(name); {
		case info.HoldsName != nil && !info.HoldsName(name), isForHive && lower != spelling.Plain(name):
			return ""
		case info.IsExport && !isForHive:
			return name
		default:
			return lower
		}
	})
}

// forEngine has times stored in an engine's form, if the format is binary, as one with its own magic bytes is.
func forEngine(env *table.Env, stored tabledef.StorageDescriptor, engine string) tabledef.StorageDescriptor {
	if resolved, err := env.Formats.Resolve(stored); err == nil && resolved.Info.Magic != "" && engine != "" {
		stored.TableProperties = tabledef.Merge(stored.TableProperties, map[string]string{tabledef.TargetEngine: engine})
	}
	return stored
}

// checkEnvelope compares Header and Trailer with the records that the output's table skips.
func (t Target) checkEnvelope(env *table.Env, format *table.Format) error {
	if format.Info.PrintsLines {
		return nil
	}
	if _, framed := format.Format.(datasource.Framed); !framed {
		return t.refuseEnvelope(format.Info.Title)
	}

	name := quote.Visible(t.Path)
	header, footer := datasource.Skips(format.Format)
	const readAsRow = "%s would read the %s of %s as a row; add '%s'='1' to it"
	if t.Header != "" && header == 0 {
		env.Warn(fmt.Sprintf(readAsRow, option.ToDDL, "header", name, tabledef.SkipHeader))
	}
	if t.Trailer != "" && footer == 0 {
		env.Warn(fmt.Sprintf(readAsRow, option.ToDDL, "trailer", name, tabledef.SkipFooter))
	}
	if t.Trailer == "" && footer > 0 && t.Into == "" {
		env.Warn(fmt.Sprintf("the trailer of %s is filler, since a DDL does not say what it holds; %s gives its text",
			name, option.Trailer))
	}
	return nil
}

// refuseEnvelope fails if there is a header or a trailer, which the named kind of output cannot have.
func (t Target) refuseEnvelope(kind string) error {
	if t.Header != "" || t.Trailer != "" {
		return Usagef("%s and %s are for one text file, not %s", option.Header, option.Trailer, kind)
	}
	return nil
}
