package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// matcher finds a table's columns in a file.
type matcher struct {
	file   *file
	group  int
	format *Format
	times  timeRules
	used   map[int]bool // the file's leaves that are read, by index
	// mapping is that of the field that is being matched, in a file that lacks the ids that the format needs.
	mapping []tabledef.MappedField
}

func (f *Format) newMatcher(opened *file, times timeRules) matcher {
	m := matcher{file: opened, format: f, times: times}
	if f.ids != nil && !opened.hasIDs() {
		m.mapping = f.ids.Mapping
	}
	return m
}

func (f *file) hasIDs() bool {
	return slices.ContainsFunc(f.Root().Columns(), func(field *parquet.Column) bool { return field.ID() != 0 })
}

// within returns the matcher for the parts of a field with some name.
func (m matcher) within(name string) matcher {
	m.mapping = tabledef.Mapped(m.mapping, name).Fields
	return m
}

// presentNames returns the names under which the table knows the fields of a group.
func (m matcher) presentNames(parent *parquet.Column) []string {
	names := namesOf(parent)
	for i := 0; i < len(names) && m.format.ids != nil; i++ {
		names[i] = m.format.ids.NameOf(cmp.Or(parent.Columns()[i].ID(), tabledef.Mapped(m.mapping, names[i]).ID), names[i])
	}
	return names
}

// member returns the reader of a column, or of a member of a struct. Position is its index in the table or in the struct.
func (m matcher) member(parent *parquet.Column, declared schema.Column, position int) (*reader, error) {
	field, err := m.findField(parent, declared.Name, position)
	if err != nil {
		return nil, err
	}
	if field != nil {
		return m.within(field.Name()).match(field, declared.Type, field.Repeated())
	}
	if m.format.missingIsNull {
		return &reader{}, nil
	}
	return &reader{missing: evolve.Missing(declared.Name, namesOf(parent))}, nil
}

// findField returns nil if the file lacks the field.
func (m matcher) findField(parent *parquet.Column, name string, position int) (_ *parquet.Column, err error) {
	fields := parent.Columns()
	if ids := m.format.ids; ids != nil && ids.Mapping == nil && !m.file.hasIDs() {
		return nil, tabledef.ErrNoFieldIDs
	}
	if !m.format.byPosition {
		position, err = evolve.IndexByName(m.presentNames(parent), name, IndexAccess)
	}
	if err != nil || position < 0 || position >= len(fields) {
		return nil, err
	}
	return fields[position], nil
}

func namesOf(parent *parquet.Column) []string {
	names := make([]string, len(parent.Columns()))
	for i, field := range parent.Columns() {
		names[i] = field.Name()
	}
	return names
}

// firstUnused returns the path of the first leaf under a field that is not read, or "".
func (m matcher) firstUnused(field *parquet.Column) string {
	if field.Leaf() && !m.used[field.Index()] {
		return strings.Join(field.Path(), ".")
	}
	for _, inner := range field.Columns() {
		if path := m.firstUnused(inner); path != "" {
			return path
		}
	}
	return ""
}

// match returns a reader of a field as the type t. If isList is set, the field itself is repeated, with no LIST group around it.
func (m matcher) match(field *parquet.Column, t schema.Type, isList bool) (r *reader, err error) {
	r = &reader{present: field.MaxDefinitionLevel()}
	repeated, parts := repeatedIn(field, isList)
	if isList {
		r.present--
	}
	switch {
	case vec.IsText(t.Kind) && repeated == nil && isAnnotated[*format.VariantType](field):
		return m.matchVariant(field)
	case t.Kind == schema.Struct && repeated == nil && !field.Leaf():
		parts = nil
	case t.Kind == schema.Array && repeated != nil:
		parts = []*parquet.Column{elementOf(repeated, isList)}
	case t.Kind == schema.Map && repeated != nil && len(parts) == 2:
	case t.Kind == schema.Map && len(parts) == 1 && !parts[0].Repeated() && len(parts[0].Columns()) == 2:
		parts = parts[0].Columns() // as in Hive, a list of pairs is a map
	case (!vec.IsComposite(t.Kind) || isAnnotated[*format.NullType](field)) && repeated == nil && field.Leaf():
		m.used[field.Index()] = true
		c := &column{field: field, pages: m.file.pagesOf(m.group, field.Index()), present: schema.NewVector(t)}
		r.leaves, r.isPrimitive = []*leafCursor{{column: c, scratch: schema.NewVector(t)}}, true
		c.converter, err = m.converterFor(field, t)
		return r, err
	default:
		return nil, fmt.Errorf("the file's field %s cannot be read as %s; correct the table's type", quote.Visible(field.Name()), quote.Visible(t.String()))
	}
	if repeated != nil {
		r.hasItems, r.repetition = repeated.MaxDefinitionLevel(), repeated.MaxRepetitionLevel()
	}
	for i, declared := range t.Children {
		var child *reader
		if parts == nil {
			child, err = m.member(field, declared, i)
		} else {
			child, err = m.within(tabledef.PartNames(len(parts))[i]).match(parts[i], declared.Type, parts[i] != repeated && parts[i].Repeated())
		}
		if err != nil {
			return nil, err
		}
		r.children = append(r.children, child)
		r.leaves = append(r.leaves, child.leaves...)
	}
	if r.leaves == nil {
		return nil, errors.New("the file's struct has none of the members that the table names; correct the table's type")
	}
	return r, nil
}

// repeatedIn returns the repeated field that makes a field a list or a map, and the children of that repeated field.
func repeatedIn(field *parquet.Column, isList bool) (*parquet.Column, []*parquet.Column) {
	if isList {
		return field, field.Columns()
	}
	if inner := field.Columns(); len(inner) == 1 && inner[0].Repeated() && field.Type().ConvertedType() != nil {
		return inner[0], inner[0].Columns()
	}
	return nil, nil
}

// elementOf returns a list's element field. By Parquet's rules for older writers, that may be the repeated field itself.
func elementOf(repeated *parquet.Column, isList bool) *parquet.Column {
	if name := repeated.Name(); isList || len(repeated.Columns()) != 1 || name == "array" || strings.HasSuffix(name, "_tuple") {
		return repeated
	}
	return repeated.Columns()[0]
}
