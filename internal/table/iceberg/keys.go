package iceberg

import (
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// withKeys is for a table that was once Hive's, whose old files lack the columns that it was partitioned by.
func (p *planner) withKeys(format *table.Format, e entry) *table.Format {
	keyed := keyedFormat{format.Format, map[int]*schema.Vector{}}
	for _, key := range e.spec.Fields() {
		position := slices.IndexFunc(p.fields, func(field iceberg.NestedField) bool { return field.ID == key.SourceID() })
		if _, isIdentity := key.Transform.(iceberg.IdentityTransform); !isIdentity || position < 0 || containsType(p.fields[position], "time", "uuid") {
			continue
		}

		value := schema.NewVector(format.Columns[position].Type)
		if !appendStored(value, bytesOf(e.Partition()[key.FieldID])) {
			value.AppendNull()
		} else if isInstant(p.fields[position].Type) {
			value.Ints[0] = localTime(value.Ints[0], p.env.Zone)
		}
		keyed.values[position] = value
	}
	if len(keyed.values) == 0 {
		return format
	}

	own := *format
	own.Format = keyed
	return &own
}

func localTime(instant int64, zone *time.Location) int64 {
	_, offset := time.UnixMicro(instant).In(zone).Zone()
	return instant + int64(offset)*scalar.MicrosPerSecond
}

// keyedFormat gives some columns one value in every row.
type keyedFormat struct {
	datasource.Format
	values map[int]*schema.Vector // by position
}

func (f keyedFormat) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	isKey := func(position int) bool { return f.values[position] != nil }
	if request.TakesCodes = false; request.Predicate != nil && slices.ContainsFunc(request.Predicate.Columns(), isKey) {
		request.Predicate = nil // the file may lack those values
	}
	return keyedScanner{f.Format.Scan(files, request), f.values, request.Projection}
}

type keyedScanner struct {
	datasource.FileScanner
	values     map[int]*schema.Vector
	projection []int
}

func (s keyedScanner) NewCursor() datasource.Cursor { return keyedCursor{s.FileScanner.NewCursor(), s} }

type keyedCursor struct {
	datasource.Cursor
	scanner keyedScanner
}

func (c keyedCursor) Next() (*schema.Batch, error) {
	batch, err := c.Cursor.Next()
	for i := 0; batch != nil && i < len(c.scanner.projection); i++ {
		if value := c.scanner.values[c.scanner.projection[i]]; value != nil {
			for batch.Vectors[i].Truncate(0); batch.Vectors[i].Len() < batch.Len; {
				vec.AppendFrom(batch.Vectors[i], value, 0)
			}
		}
	}
	return batch, err
}
