package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// WithStaticKeys returns the table as a statement sees it that gives values to some columns, each of which must be a key.
func (t *Table) WithStaticKeys(names []string) (*Table, error) {
	var keys []string
	hasOthers := false
	for _, key := range t.metadata.spec(t.metadata.SpecID).Fields() {
		source, _ := t.schema.FindColumnName(key.SourceID())
		_, isIdentity := key.Transform.(iceberg.IdentityTransform)
		if source = strings.ToLower(source); isIdentity {
			keys = append(keys, source)
		}
		isStatic := isIdentity && slices.Contains(names, source)
		hasOthers = hasOthers || (namesPlace(key) && !isStatic)
	}
	for _, name := range names {
		if !slices.Contains(keys, name) {
			return nil, fmt.Errorf("%s is not a partition column of %s; it has %s, and any other key is computed from the rows",
				quote.Excerpt(name), t.definition.FullName(), cmp.Or(quote.Visible(strings.Join(keys, ", ")), "none"))
		}
	}

	keyed := *t
	keyed.keyed = new(*t.definition.WithStaticKeys(names))
	keyed.keyed.HasHiddenKeys = hasOthers
	return &keyed, nil
}

// Level implements [table.Writable].
func (*Table) Level(key schema.Column, value string) (string, error) { return hive.Level(key, value) }

// staticValues returns one row for each static key, by the position of its column. It also returns the place that they name.
func (t *Table) staticValues(levels []string) (map[int]*schema.Vector, place, error) {
	columns, literals := map[int]*schema.Vector{}, map[int]any{}
	for i, level := range levels {
		key := t.keyed.PartitionKeys[i]
		position := vec.IndexOf(catalog.Plain(t.definition.Columns), key.Name)
		field := t.schema.Field(position)

		columns[position] = hive.KeyValues([]catalog.Column{key}, []string{level}).Vectors[0]
		if _, value, _ := hive.ParseLevel(level); value == hive.DefaultPartition {
			if field.Required {
				return nil, nil, fmt.Errorf("column %s is required, so it cannot be NULL", quote.Visible(field.Name))
			}
			columns[position].Truncate(0)
			columns[position].AppendNull()
		}

		stored, err := asStored(field, columns[position], t.env.Zone)
		if err != nil {
			return nil, nil, err
		}
		for _, key := range t.metadata.spec(t.metadata.SpecID).Fields() {
			if _, isIdentity := key.Transform.(iceberg.IdentityTransform); isIdentity && key.SourceID() == field.ID {
				literals[key.FieldID] = keyValue(key, stored, 0)
			}
		}
	}
	return columns, placeOf(t.metadata.spec(t.metadata.SpecID), literals), nil
}

// keyValue computes one from a row of its column, as that is stored. It is nil for NULL.
func keyValue(key iceberg.PartitionField, column *schema.Vector, row int) any {
	if value := key.Transform.Apply(literalAt(column, row)); value.Valid {
		return value.Val.Any()
	}
	return nil
}
