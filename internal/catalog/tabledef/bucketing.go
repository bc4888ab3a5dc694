package tabledef

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
)

// BucketingVersion is the property that is 2 if a table's buckets go by Murmur, and not by Java's hash.
const BucketingVersion = "bucketing_version"

// HashesByMurmur reports whether [BucketingVersion] is 2.
func (s StorageDescriptor) HashesByMurmur() bool { return s.TableProperties[BucketingVersion] == "2" }

// Bucketing is CLUSTERED BY.
type Bucketing struct {
	Columns []string     `json:"columns"`
	Buckets int64        `json:"buckets"`
	Sorted  []SortColumn `json:"sorted,omitempty"`
}

// SortColumn is one of SORTED BY. NULL is its least value.
type SortColumn struct {
	Name       string `json:"name"`
	Descending bool   `json:"descending,omitempty"`
}

// Names returns all the columns that it names.
func (b Bucketing) Names() []string {
	names := slices.Clone(b.Columns)
	for _, column := range b.Sorted {
		names = append(names, column.Name)
	}
	return names
}

// Renamed returns it with another name for a column.
func (b Bucketing) Renamed(old, name string) *Bucketing {
	b.Columns, b.Sorted = slices.Clone(b.Columns), slices.Clone(b.Sorted)
	if i := slices.Index(b.Columns, old); i >= 0 {
		b.Columns[i] = name
	}
	for i := range b.Sorted {
		if b.Sorted[i].Name == old {
			b.Sorted[i].Name = name
		}
	}
	return &b
}

// Order returns the list of SORTED BY, without its parentheses.
func (b Bucketing) Order() string {
	var keys []string
	for _, column := range b.Sorted {
		key := quote.Identifier(column.Name)
		if column.Descending {
			key += " DESC"
		}
		keys = append(keys, key)
	}
	return strings.Join(keys, ", ")
}

// Clause returns the bucketing as DDL.
func (b Bucketing) Clause() string {
	sorted := ""
	if b.Sorted != nil {
		sorted = " SORTED BY (" + b.Order() + ")"
	}
	return fmt.Sprintf("CLUSTERED BY %s%s INTO %d BUCKETS", identifiers(b.Columns), sorted, b.Buckets)
}
