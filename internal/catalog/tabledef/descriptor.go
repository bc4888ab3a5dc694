package tabledef

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
)

// StorageDescriptor is what a table's definition says about its files, as the user wrote it. The catalog stores it as JSON.
type StorageDescriptor struct {
	StoredAs        string            `json:"storedAs,omitempty"`
	InputFormat     string            `json:"inputFormat,omitempty"`
	OutputFormat    string            `json:"outputFormat,omitempty"`
	Serde           string            `json:"serde,omitempty"`
	SerdeProperties map[string]string `json:"serdeProperties,omitempty"`
	TableProperties map[string]string `json:"tableProperties,omitempty"`
	// Inferred is set if no DDL describes the files. Their columns are their own, so a file may lack some.
	Inferred bool `json:"-"`
	// Events is set to read or write the ORC files of a full ACID table. Their columns end with [EventColumns].
	Events bool `json:"-"`
	// FieldIDs is nil unless the files are an Iceberg table's.
	FieldIDs *FieldIDs `json:"-"`
	// Unreadable has the error of a scan that needs a column for which no type could be inferred, by the column's name.
	Unreadable map[string]error `json:"-"`
}

// SerdeClass returns the serde class that the definition names, or LazySimpleSerDe for ROW FORMAT DELIMITED, or "".
func (s StorageDescriptor) SerdeClass() string {
	if len(s.SerdeProperties) == 0 {
		return s.Serde
	}
	return cmp.Or(s.Serde, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe")
}

// Clauses returns the ROW FORMAT and STORED AS clauses as HiveQL.
func (s StorageDescriptor) Clauses() (clauses []string) {
	if s.SerdeClass() != "" {
		clauses = append(clauses, "ROW FORMAT SERDE "+quote.Literal(s.SerdeClass()))
	}
	if len(s.SerdeProperties) > 0 {
		clauses = append(clauses, "WITH SERDEPROPERTIES "+quote.List(Pairs(s.SerdeProperties)))
	}
	if s.StoredAs != "" {
		clauses = append(clauses, "STORED AS "+strings.ToUpper(s.StoredAs))
	}
	if s.InputFormat != "" {
		clauses = append(clauses, "STORED AS INPUTFORMAT "+quote.Literal(s.InputFormat), "OUTPUTFORMAT "+quote.Literal(s.OutputFormat))
	}
	return clauses
}

// PropertiesClause returns the TBLPROPERTIES clause as HiveQL, or "" if there are no table properties.
func (s StorageDescriptor) PropertiesClause() string {
	if len(s.TableProperties) == 0 {
		return ""
	}
	return "TBLPROPERTIES " + quote.List(Pairs(s.TableProperties))
}

// Pairs returns each property as 'key'='value' in HiveQL, sorted by key.
func Pairs(properties map[string]string) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, quote.Literal(key)+"="+quote.Literal(properties[key]))
	}
	return pairs
}

// Labels returns a descriptor with only the properties that do not configure a text format, copied into new maps.
func (s StorageDescriptor) Labels() StorageDescriptor {
	labels := StorageDescriptor{SerdeProperties: Merge(s.SerdeProperties), TableProperties: Merge(s.TableProperties)}
	describesText := func(key, _ string) bool { return Known(key) }
	maps.DeleteFunc(labels.SerdeProperties, describesText)
	maps.DeleteFunc(labels.TableProperties, describesText)
	return labels
}
