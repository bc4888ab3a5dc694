package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Mapping is a write whose columns are known, and where the values of each come from.
type Mapping struct {
	WriteSpec
	// Columns are those that the table's Writer takes. The last KeyCount are the dynamic partition keys.
	Columns  []schema.Column
	KeyCount int
	// Sources has the index of each column's input, or -1 for its default.
	Sources []int
	// Filled are the columns that take inputs, in the order of the spec's list.
	Filled []schema.Column

	table *catalog.Table
	// staticInputs has the index of the input that repeats a static key, by the key's position.
	staticInputs map[int]int
}

// ListError is a mistake in one of WriteSpec.Listed.
type ListError struct {
	error
	Index int
}

// Map returns the mapping of a write, with its inputs in order.
func Map(t *catalog.Table, spec WriteSpec) (*Mapping, error) {
	m := &Mapping{WriteSpec: spec, table: t, staticInputs: map[int]int{}}
	switch spec.Operation {
	case Append, Overwrite:
		m.Columns = catalog.Plain(t.Columns)
		for i, level := range spec.Static {
			if level == "" {
				m.Columns = append(m.Columns, t.PartitionKeys[i].Column)
				m.KeyCount++
			}
		}
	case Update:
		m.Columns = updatedColumns(t, spec.Updated)
	case Delete:
		m.Columns = plan.VirtualColumns()
	}

	if spec.Listed == nil {
		m.Sources, m.Filled = vec.Positions(len(m.Columns)), m.Columns
		return m, nil
	}

	m.Sources = slices.Repeat([]int{-1}, len(m.Columns))
	for input, name := range spec.Listed {
		i := vec.IndexOf(m.Columns, name)
		if i < 0 || m.Sources[i] >= 0 {
			return nil, &ListError{fmt.Errorf("%s has no column %s to fill, or it is listed twice%s",
				t.FullName(), quote.Visible(name), wording.Suggest(name, vec.Names(m.Columns))), input}
		}
		m.Sources[i], m.Filled = input, append(m.Filled, m.Columns[i])
	}
	return m, nil
}

// IsStatic reports whether the write names its one partition, so that no row has to.
func (m *Mapping) IsStatic() bool { return !slices.Contains(m.Static, "") && !m.table.HasHiddenKeys }

// updatedColumns returns a record's place, the columns that are set, and then the others if a CHECK may read them.
func updatedColumns(t *catalog.Table, updated []int) []schema.Column {
	all := catalog.Plain(t.Columns)
	columns := append(plan.VirtualColumns(), vec.Pick(all, updated)...)
	if len(Enabled(t, tabledef.Check)) == 0 {
		return columns
	}

	for position, column := range all {
		if !slices.Contains(updated, position) {
			columns = append(columns, column)
		}
	}
	return columns
}

// Accept pairs inputs with the columns as the policy says, and refuses one that its column cannot take.
func (m *Mapping) Accept(inputs []schema.Column) error {
	if m.Pairing != InOrder {
		return m.acceptByName(inputs)
	}

	if err := m.CheckCount(len(inputs)); err != nil {
		return err
	}
	for i, input := range inputs {
		if err := CheckType(input.Type, m.Filled[i]); err != nil {
			return err
		}
	}
	return nil
}

// CheckCount refuses too few inputs in order, or too many.
func (m *Mapping) CheckCount(count int) error {
	if count == len(m.Filled) {
		return nil
	}

	name, note := "the output", ""
	if m.table.Name != "" {
		name = m.table.FullName()
	}
	if m.KeyCount > 0 {
		note = ", partition columns last"
	}
	return fmt.Errorf("%s takes %s here%s, and is given %d", name, wording.Count(len(m.Filled), "value"), note, count)
}

// CheckType refuses a type that cannot be cast to a column's.
func CheckType(from schema.Type, to schema.Column) error {
	if cast.Possible(from, to.Type) {
		return nil
	}
	return fmt.Errorf("column %s is %s, and cannot take %s",
		quote.Visible(to.Name), quote.Visible(to.Type.String()), quote.Visible(from.String()))
}

func (m *Mapping) acceptByName(inputs []schema.Column) error {
	paired := m.Pair(vec.Names(inputs))
	for i, column := range m.Filled {
		name := quote.Visible(column.Name)
		if paired[i] < 0 {
			return fmt.Errorf("the input has no column %s; %s", name, renamingRemedy(inputs, m.Filled))
		}

		from := inputs[paired[i]].Type
		if member := otherMember(from, column.Type); member != "" {
			return fmt.Errorf("the input's column %s lacks the member %s, or has it in another place; declare the "+
				"input's members in its order, or pair them as they stand with %s", name, quote.Visible(member), option.ByPosition)
		}
		if err := CheckType(from, column); err != nil {
			return err
		}
	}

	for i, source := range m.Sources {
		if source >= 0 {
			m.Sources[i] = paired[source]
		}
	}
	if m.Pairing == PickByName {
		return nil
	}
	return m.acceptUnpaired(inputs)
}

func (m *Mapping) acceptUnpaired(inputs []schema.Column) error {
	for i, input := range inputs {
		if slices.Contains(m.Sources, i) {
			continue
		}

		key := vec.IndexOf(catalog.Plain(m.table.PartitionKeys), input.Name)
		if key < 0 || m.Static[key] == "" {
			return fmt.Errorf("%s has no column for the input's %s; add one, or choose the columns to load with %s",
				m.table.FullName(), quote.Visible(input.Name), option.Query)
		}
		m.staticInputs[key] = i
	}
	return nil
}

// madeUpName matches the names that sniff, Hive's planner and its ORC writer give to a column that has none.
var madeUpName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(c|_c|_col|col)\d+$`) })

// Pair returns, for each of Filled, the index of its input among those of some names, or -1. Inputs that are as many
// as the columns pair in order if the policy says so, or if each name that differs is made up.
func (m *Mapping) Pair(names []string) []int {
	position := map[string]int{} // from 1, so that 0 means no such input
	for i, name := range names {
		position[name] = i + 1
	}
	// A file may have kept the name "unit price" for the column unit_price.
	plain := map[string][]int{}
	for i, name := range names {
		plain[spelling.Plain(name)] = append(plain[spelling.Plain(name)], i)
	}
	for name, places := range plain {
		if len(places) == 1 && position[name] == 0 && vec.IndexOf(m.Filled, names[places[0]]) < 0 {
			position[name] = places[0] + 1
		}
	}

	paired := make([]int, len(m.Filled))
	asMany := len(names) == len(m.Filled)
	onlyUnnamed := asMany
	for i, column := range m.Filled {
		paired[i] = position[column.Name] - 1
		onlyUnnamed = onlyUnnamed && (paired[i] == i || (paired[i] < 0 && madeUpName().MatchString(names[i])))
	}

	if onlyUnnamed || (asMany && m.Pairing == InOrder) {
		return vec.Positions(len(m.Filled))
	}
	return paired
}

// renamingRemedy says how to pair columns whose names differ, and shows the pairs that their order would make.
func renamingRemedy(from, to []schema.Column) string {
	const maxShown = 5
	remedy := "give its columns the output's names with " + option.Query.String()
	if len(from) != len(to) {
		names := vec.Names(from)
		missing := slices.IndexFunc(to, func(column schema.Column) bool { return !slices.Contains(names, column.Name) })
		return remedy + wording.Suggest(to[missing].Name, names)
	}

	var pairs []string
	for i, column := range to {
		if from[i].Name != column.Name {
			pairs = append(pairs, from[i].Name+" to "+column.Name)
		}
	}
	if len(pairs) > maxShown {
		pairs = append(pairs[:maxShown], "and so on")
	}
	return fmt.Sprintf("%s, or add %s to write %s", remedy, option.ByPosition, quote.Visible(strings.Join(pairs, ", ")))
}

// otherMember returns the name of a struct member of to, at any depth, in whose place from has another name, or "".
func otherMember(from, to schema.Type) string {
	for i := range min(len(from.Children), len(to.Children)) {
		have, want := from.Children[i], to.Children[i]
		if to.Kind == schema.Struct && !strings.EqualFold(have.Name, want.Name) && !madeUpName().MatchString(have.Name) {
			return want.Name
		}
		if inner := otherMember(have.Type, want.Type); inner != "" {
			return inner
		}
	}
	return ""
}
