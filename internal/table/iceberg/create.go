package iceberg

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/table"
)

// Key is a field of a partitioning: a column, and a transform as Iceberg spells it.
type Key struct{ Column, Transform string }

// New returns a table that has no metadata yet. Its first commit makes that. Path is its location, as its catalog spells that.
func New(definition *catalog.Table, keys []Key, path string, txn catalog.Txn, env *table.Env) (*Table, error) {
	t := &Table{files: &files{env: env, store: txn.Traits().Store}, definition: definition, txn: txn}
	columns, err := newSchema(definition)
	if err != nil {
		return nil, err
	}
	spec, err := newSpec(columns, keys)
	if err != nil {
		return nil, err
	}

	properties := tabledef.Merge(map[string]string{"engine.hive.enabled": "true", "write.parquet.compression-codec": "zstd"}, definition.Storage.TableProperties)
	version := cmp.Or(properties["format-version"], "2")
	for _, key := range []string{"format-version", "EXTERNAL", tabledef.TableType, tabledef.BucketingVersion, "storage_handler"} {
		delete(properties, key)
	}
	if version != "1" && version != "2" {
		return nil, catalog.Unsupported(fmt.Errorf("skep writes versions 1 and 2 of Iceberg's format, and not %s", quote.Excerpt(version)))
	}

	fields := map[string]any{
		"format-version": json.RawMessage(version), "table-uuid": uuid.NewString(), "location": path, "last-updated-ms": time.Now().UnixMilli(),
		"last-column-id": columns.HighestFieldID(), "current-schema-id": 0, "schemas": []any{columns},
		"default-spec-id": 0, "partition-specs": []any{spec}, "last-partition-id": spec.LastAssignedFieldID(),
		"default-sort-order-id": 0, "sort-orders": json.RawMessage(`[{"order-id":0,"fields":[]}]`), "properties": properties,
	}
	if version == "1" {
		own := []iceberg.PartitionField{}
		for _, field := range spec.Fields() {
			own = append(own, field)
		}
		fields["schema"], fields["partition-spec"] = columns, own
	} else {
		fields["last-sequence-number"] = 0
	}

	content, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	if t.metadata, err = parseMetadata(content); err != nil {
		return nil, err
	}
	return t.at(nil, columns)
}

func newSchema(definition *catalog.Table) (*iceberg.Schema, error) {
	var fields []iceberg.NestedField
	for _, column := range definition.Columns {
		field := iceberg.NestedField{Name: column.Name, Doc: column.Comment, Type: storedType(column.Type)}
		if column.IsInstant {
			field.Type = iceberg.PrimitiveTypes.TimestampTz
		}
		field.Required = slices.ContainsFunc(table.Enabled(definition, tabledef.NotNull), func(c tabledef.Constraint) bool { return c.Columns[0] == column.Name })
		fields = append(fields, field)
	}
	return iceberg.AssignFreshSchemaIDs(iceberg.NewSchema(0, fields...), nil)
}

func newSpec(columns *iceberg.Schema, keys []Key) (spec iceberg.PartitionSpec, _ error) {
	var fields []iceberg.PartitionField
	for i, key := range keys {
		source, found := columns.FindFieldByName(key.Column)
		if !found {
			return spec, fmt.Errorf("there is no column %s to partition by", quote.Visible(key.Column))
		}
		transform, err := iceberg.ParseTransform(key.Transform)
		kind, _, _ := strings.Cut(key.Transform, "[")
		suffix, isKnown := keySuffixes[kind]
		if _, isNested := source.Type.(iceberg.NestedType); err != nil || !isKnown || isNested || !transform.CanTransform(source.Type) {
			return spec, fmt.Errorf("column %s cannot be partitioned by %s; a key is a column, or its year, month, day, hour, bucket or truncate",
				quote.Visible(key.Column), quote.Visible(key.Transform))
		}

		field := iceberg.PartitionField{SourceIDs: []int{source.ID}, FieldID: iceberg.PartitionDataIDStart + i, Name: key.Column + suffix, Transform: transform}
		_, isColumn := columns.FindFieldByName(field.Name)
		if (isColumn && suffix != "") || slices.ContainsFunc(fields, func(other iceberg.PartitionField) bool {
			_, isTime := transform.(iceberg.TimeTransform)
			_, isOtherTime := other.Transform.(iceberg.TimeTransform)
			return other.Name == field.Name || (isTime && isOtherTime && other.SourceID() == source.ID)
		}) {
			return spec, fmt.Errorf("the partition key %s repeats another, or has a column's name", quote.Visible(field.Name))
		}
		fields = append(fields, field)
	}
	return iceberg.NewPartitionSpec(fields...), nil
}

// keySuffixes follow a column's name in that of a key.
var keySuffixes = map[string]string{
	"identity": "", "year": "_year", "month": "_month", "day": "_day", "hour": "_hour", "bucket": "_bucket", "truncate": "_trunc",
}

// Create gives the transaction a table with no rows.
func (t *Table) Create() {
	t.txn.Apply(catalog.PutMetadata{Table: t.definition, Commit: t.newCommit()})
}
