package tabledef

import (
	"strings"

	"github.com/skep/skep/schema"
)

// The properties that make a table transactional, and the second's values.
const (
	Transactional     = "transactional"
	TransactionalKind = "transactional_properties"

	FullAcid   = "default"
	InsertOnly = "insert_only"
)

func (s StorageDescriptor) property(name string) string {
	for key, value := range s.TableProperties {
		if strings.EqualFold(key, name) {
			return strings.ToLower(value)
		}
	}
	return ""
}

// Acid returns FullAcid or InsertOnly if the properties say that a table is transactional, and otherwise "".
func (s StorageDescriptor) Acid() string {
	switch {
	case s.property(Transactional) != "true":
		return ""
	case s.property(TransactionalKind) == InsertOnly:
		return InsertOnly
	}
	return FullAcid
}

// EventColumns say what was done to a row of a full ACID table, which row that is, and which write did it.
func EventColumns() []schema.Column {
	short, long := schema.Type{Kind: schema.Int}, schema.Type{Kind: schema.BigInt}
	return []schema.Column{
		{Name: "operation", Type: short},
		{Name: "originalTransaction", Type: long}, {Name: "bucket", Type: short}, {Name: "rowId", Type: long},
		{Name: "currentTransaction", Type: long},
	}
}

// The positions of the EventColumns, and their count.
const (
	EventOperation = iota
	EventOrigin
	EventBucket
	EventRow
	EventWrite
	EventColumnCount
)

// The operations. Only Hive 2 has one between them, for an update.
const (
	InsertEvent = 0
	DeleteEvent = 2
)
