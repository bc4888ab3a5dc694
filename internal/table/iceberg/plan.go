package iceberg

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"
)

// entry is a live file of rows or of deletes.
type entry struct {
	iceberg.DataFile
	sequence int64
	spec     *iceberg.PartitionSpec
	// partition is the same for the files of one partition of one partitioning.
	partition string
}

func newEntry(stored iceberg.ManifestEntry, spec *iceberg.PartitionSpec) entry {
	return entry{stored.DataFile(), stored.SequenceNum(), spec, partitionKey(spec, stored.DataFile().Partition())}
}

func (e entry) place() place {
	values := map[int]any{}
	for _, key := range e.spec.Fields() {
		values[key.FieldID] = e.Partition()[key.FieldID]
	}
	return placeOf(e.spec, values)
}

func partitionKey(spec *iceberg.PartitionSpec, values map[int]any) string {
	key := fmt.Append(nil, spec.ID())
	for _, field := range spec.Fields() {
		key = fmt.Appendf(key, " %#v", bytesOf(values[field.FieldID]))
	}
	return string(key)
}

func (m *metadata) specOf(manifest iceberg.ManifestFile) (*iceberg.PartitionSpec, error) {
	if spec := m.spec(int(manifest.PartitionSpecID())); spec != nil {
		return spec, nil
	}
	return nil, fmt.Errorf("%s has a partitioning that the table lacks", quote.Visible(manifest.FilePath()))
}

// liveFiles returns those that may hold a wanted row, the oldest first, and the deletes that may bear on them.
func (t *Table) liveFiles(predicate *datasource.Predicate) (rows, deletes []entry, _ error) {
	all, err := t.manifests(t.snapshot)
	if err != nil {
		return nil, nil, err
	}

	p := t.newPruner(predicate)
	var manifests []iceberg.ManifestFile
	var specs []*iceberg.PartitionSpec
	for _, manifest := range slices.Backward(all) {
		spec, err := t.metadata.specOf(manifest)
		if err != nil {
			return nil, nil, err
		}
		if p.keepsManifest(manifest, spec) {
			manifests, specs = append(manifests, manifest), append(specs, spec)
		}
	}

	entries, err := t.entries(manifests)
	for i, stored := range entries {
		for _, each := range stored {
			switch e := newEntry(each, specs[i]); {
			case !p.keepsFile(e):
			case e.ContentType() == iceberg.EntryContentData:
				rows = append(rows, e)
			default:
				deletes = append(deletes, e)
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b entry) int { return cmp.Compare(a.sequence, b.sequence) })
	return rows, deletes, err
}

// planner makes the splits of one scan.
type planner struct {
	*Table
	// fields are the table's, and then any dropped ones that equality deletes go by. Marks are the positions of all that those do.
	fields  []iceberg.NestedField
	marks   []int
	mapping []tabledef.MappedField
	formats map[iceberg.FileFormat]*table.Format
}

const nameMapping = "schema.name-mapping.default"

func (t *Table) plan(predicate *datasource.Predicate) (table.Plan, error) {
	rows, deletes, err := t.liveFiles(predicate)
	if err != nil {
		return table.Plan{}, err
	}
	return t.planFiles(rows, deletes)
}

// planFiles returns a split for each file of rows.
func (t *Table) planFiles(rows, deletes []entry) (planned table.Plan, err error) {
	p := &planner{Table: t, fields: t.schema.Fields(), formats: map[iceberg.FileFormat]*table.Format{}}
	if text := t.metadata.Properties[nameMapping]; text != "" {
		if err = json.Unmarshal([]byte(text), &p.mapping); err != nil {
			return planned, fmt.Errorf("%s: %w", nameMapping, err)
		}
	}
	index, err := p.indexDeletes(deletes)
	if err != nil {
		return planned, err
	}

	planned = table.Plan{Store: t.store, Counted: true}
	for _, e := range rows {
		split := table.Split{Filter: index.filterOf(e)}
		if split.File, err = t.entryOf(e); err != nil {
			return planned, err
		}
		if split.Format, err = p.formatOf(e); err != nil {
			return planned, err
		}
		planned.Splits, planned.Rows = append(planned.Splits, split), planned.Rows+e.Count()
	}
	return planned, nil
}

func (t *Table) entryOf(e entry) (storage.Entry, error) {
	if len(e.KeyMetadata()) > 0 {
		return storage.Entry{}, catalog.Unsupported(fmt.Errorf("%s is encrypted, and skep has no keys; use %s", quote.Visible(e.FilePath()), option.Server))
	}
	location, err := t.locate(e.FilePath())
	return storage.Entry{Location: location, Size: e.FileSizeBytes()}, err
}

func (p *planner) formatOf(e entry) (_ *table.Format, err error) {
	format := p.formats[e.FileFormat()]
	if format == nil {
		if format, err = p.openFormat(e.FileFormat(), p.fields, fileformat.Reading); err != nil {
			return nil, err
		}
		format.Marks, p.formats[e.FileFormat()] = p.marks, format
	}
	if p.mapping == nil {
		return format, nil
	}
	return p.withKeys(format, e), nil
}

// openFormat returns a format whose columns are some fields.
func (p *planner) openFormat(name iceberg.FileFormat, fields []iceberg.NestedField, use fileformat.Use) (*table.Format, error) {
	columns, err := columnsOf(fields)
	if err != nil {
		return nil, err
	}

	stored := tabledef.StorageDescriptor{StoredAs: strings.ToLower(string(name)), FieldIDs: fieldIDsOf(fields), Unreadable: map[string]error{}}
	stored.FieldIDs.Mapping = p.mapping
	for i, field := range fields {
		if name == iceberg.OrcFile && containsType(field, "time", "uuid") {
			stored.Unreadable[columns[i].Name] = fmt.Errorf("skep does not read the time or uuid of column %s from ORC", quote.Visible(field.Name))
		}
	}
	if use == fileformat.Writing {
		for i, field := range fields {
			columns[i].Type = writtenType(field, columns[i].Type)
		}
		stored.TableProperties = map[string]string{"parquet.compression": cmp.Or(p.metadata.Properties["write.parquet.compression-codec"], "gzip")}
	}
	return p.env.Format(columns, stored, use)
}
