package tabledef

import (
	"errors"
	"slices"
)

// FieldIDs make a format find columns and members by number, as Iceberg does. A field that a file lacks is NULL.
type FieldIDs struct {
	// Names has the present name of each column and member.
	Names map[int]string
	// Mapping is for the files that have no ids.
	Mapping []MappedField
	// Written has an entry for each column and each part of its type, in pre-order.
	Written []WrittenField
}

// MappedField gives an id to the fields of some names. The parts of a list or a map are named element, key and value.
type MappedField struct {
	ID     int           `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []MappedField `json:"fields"`
}

// WrittenField is what a new file says of a field beside its name and its type.
type WrittenField struct {
	ID int
	// IsInstant is set for a timestamp whose values are in UTC.
	IsInstant bool
	// IsTime is set for a BIGINT of microseconds since midnight.
	IsTime bool
	// Length is that of every value of a BINARY, or 0. IsUUID needs 16.
	Length int
	IsUUID bool
}

// Mapped returns the one among some fields that has a name, or else the zero value.
func Mapped(fields []MappedField, name string) MappedField {
	for _, field := range fields {
		if slices.Contains(field.Names, name) {
			return field
		}
	}
	return MappedField{}
}

// NameOf returns the present name of a file's field, or one that no column can have if it has been dropped.
func (f *FieldIDs) NameOf(id int, stored string) string {
	if name, isKnown := f.Names[id]; isKnown {
		return name
	}
	return "\x00" + stored
}

// ErrNoFieldIDs is the error for a file whose fields cannot be told.
var ErrNoFieldIDs = errors.New("its fields have no ids, and the table has no schema.name-mapping.default that gives them any")

// PartNames returns a mapping's names for the parts of a list, which has one, or of a map.
func PartNames(parts int) []string {
	if parts == 1 {
		return []string{"element"}
	}
	return []string{"key", "value"}
}
