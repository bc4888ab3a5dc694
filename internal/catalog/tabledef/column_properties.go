package tabledef

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
)

// perColumn are the properties that can be set for one column.
var perColumn = []string{
	Trim, NullFormats, DateFormats, NumberFormat, ImpliedDecimals, ZeroPadding, TimestampFormats, ValuePrefix, ValueSuffix,
}

// ForColumn returns the key that sets a property for one column.
func ForColumn(property, column string) string { return property + "." + column }

// CutColumn reverses ForColumn.
func CutColumn(key string) (property, column string, ok bool) {
	for _, property := range perColumn {
		if column, ok := strings.CutPrefix(key, property+"."); ok {
			return property, column, true
		}
	}
	return key, "", false
}

// RenameColumn returns a copy of properties in which those of one column have its new name.
func RenameColumn(properties map[string]string, from, to string) map[string]string {
	renamed := maps.Clone(properties)
	for key, value := range properties {
		if property, column, ok := CutColumn(key); ok && strings.EqualFold(column, from) {
			delete(renamed, key)
			renamed[ForColumn(property, to)] = value
		}
	}
	return renamed
}

// WithoutColumn returns a copy of properties without those of one column.
func WithoutColumn(properties map[string]string, name string) map[string]string {
	kept := maps.Clone(properties)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		_, column, ok := CutColumn(key)
		return ok && strings.EqualFold(column, name)
	})
	return kept
}

// ValueFor returns the value of a property that applies to a column.
func ValueFor(properties map[string]string, property, column string) string {
	for key, value := range properties {
		if strings.EqualFold(key, ForColumn(property, column)) {
			return value
		}
	}
	return properties[property]
}

// ColumnKeys returns, for each column, nil or a map from a property to the key that sets it for that column alone. A key for an
// unknown column is an error, since the column that was meant would be misread.
func (s *Set) ColumnKeys(columns []string) []map[string]string {
	own, positions := make([]map[string]string, len(columns)), map[string]int{}
	for i, name := range columns {
		positions[strings.ToLower(name)] = i
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		property, column, forColumn := CutColumn(key)
		if i, exists := positions[strings.ToLower(column)]; forColumn && exists {
			own[i] = Merge(own[i], map[string]string{property: key})
		} else if forColumn {
			s.Check(quote.Visible(key), fmt.Errorf("the table has no column %s%s", quote.Excerpt(column),
				cmp.Or(wording.Suggest(column, columns), "; unset the property")))
		}
	}
	return own
}
