package function

import (
	"fmt"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var collections = []Function{
	{"array(value?...)", "An array of the values.", func(c *call) *plan.Expr { return c.array(c.args) }},
	{"map(key_or_value?...)", "A map of keys and values, given by turns. Of two equal keys the later wins.", makeMap},
	{"struct(value...)", "A struct whose members are col1, col2 and so on.", func(c *call) *plan.Expr {
		return c.structure(numberedNames("col", 1, len(c.args)), c.args)
	}},
	{"named_struct(name, value...)", "A struct of names and values, given by turns.", namedStruct},
	{"create_union(tag INT, value...)", "A union that holds the value at that position, from 0.", createUnion},
	{"extract_union(union, tag INT?)", "A struct with a member for each type, named tag_0 and so on; or the value, if it has that tag.", extractUnion},
	{"size(collection) INT", "The items in an array or a map. -1 for NULL.", size},
	{"array_contains(array ARRAY, value) BOOLEAN", "Whether the array holds the value. False if either is NULL.", func(c *call) *plan.Expr {
		items, wanted := c.comparableItems(c.args[0], c.args[1])
		return plan.SQL(boolean, "coalesce(list_contains($0, $1), false)", items, wanted)
	}},
	{"sort_array(array ARRAY)", "The array in ascending order, with NULLs first.", sortArray},
	{"map_keys(map MAP)", "The keys, as an array. Empty for NULL.", mapPart(0)},
	{"map_values(map MAP)", "The values, as an array. Empty for NULL.", mapPart(1)},
}

func numberedNames(prefix string, first, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, first+i)
	}
	return names
}

// elements converts values to their common type, which is STRING if they are all NULL or there are none.
func (c *call) elements(values []*plan.Expr) ([]*plan.Expr, schema.Type) {
	values = c.Unify(c.name, values...)
	for i, value := range values {
		if value.Type.Kind == schema.Void {
			values[i] = c.Convert(value, str)
		}
	}
	if len(values) == 0 {
		return nil, str
	}
	return values, values[0].Type
}

func (c *call) array(values []*plan.Expr) *plan.Expr {
	values, element := c.elements(values)
	return plan.SQL(schema.ArrayOf(element), "[$*]", values...)
}

func (c *call) argumentPairs() (first, second []*plan.Expr) {
	if len(c.args)%2 != 0 {
		c.fail("%s needs its arguments in pairs", c.name)
	}
	for i := 0; i < len(c.args); i += 2 {
		first = append(first, c.args[i])
		second = append(second, c.args[i+1])
	}
	return first, second
}

func makeMap(c *call) *plan.Expr {
	keys, values := c.argumentPairs()
	keys, keyType := c.elements(keys)
	values, valueType := c.elements(values)
	c.result = schema.MapOf(keyType, valueType)
	if vec.IsComposite(keyType.Kind) {
		c.fail("the keys of a map must have a primitive type, not %s", TypeName(keyType))
	}
	for i := range keys {
		c.args[2*i], c.args[2*i+1] = keys[i], values[i]
	}
	return rowsWithNulls(func(r *row) { r.setMap(len(r.args), func(i int) (*schema.Vector, int) { return r.args[i], r.i }) })(c)
}

// setMap sets the result to a map, from count items that alternate between key and value.
// A NULL key is dropped, as it is when a table is read.
func (r *row) setMap(count int, item func(int) (*schema.Vector, int)) {
	const maxCompared = 16 // beyond it, an index finds a repeated key
	keys, values, first := r.out.Children[0], make([]int, 0, maxCompared), r.out.Children[0].Len()
	var index map[string]int
	if count > 2*maxCompared {
		index = map[string]int{}
	}
	for i := 0; i < count; i += 2 {
		key, row := item(i)
		if key.Nulls[row] {
			continue
		}
		entry := 0
		if index == nil {
			for entry < len(values) && !vec.Same(keys, first+entry, key, row) {
				entry++
			}
		} else if known, repeated := index[key.Text(row)]; repeated {
			entry = known
		} else {
			entry, index[key.Text(row)] = len(values), len(values)
		}
		if entry == len(values) {
			vec.AppendFrom(keys, key, row)
			values = append(values, 0)
		}
		values[entry] = i + 1
	}
	for _, i := range values {
		value, row := item(i)
		vec.AppendFrom(r.out.Children[1], value, row)
	}
	vec.EndComposite(r.out)
}

func (c *call) structure(names []string, values []*plan.Expr) *plan.Expr {
	members := make([]schema.Column, len(names))
	parts := make([]string, len(names))
	for i, name := range names {
		members[i] = schema.Column{Name: name, Type: values[i].Type}
		parts[i] = fmt.Sprintf("f%d: $%[1]d", i)
	}
	if name, repeated := vec.RepeatedName(members); repeated {
		c.fail("the struct has two members named %s", quote.Visible(name))
	}
	return plan.SQL(schema.StructOf(members...), "{"+strings.Join(parts, ", ")+"}", values...)
}

func namedStruct(c *call) *plan.Expr {
	_, values := c.argumentPairs()
	names := make([]string, len(values))
	for i := range names {
		name := c.constant(2*i, "each name")
		if !vec.IsText(name.Type.Kind) || name.Nulls[0] {
			c.fail("named_struct needs a string for each name")
		}
		names[i] = strings.ToLower(name.Text(0))
	}
	return c.structure(names, values)
}

func size(c *call) *plan.Expr {
	switch c.args[0].Type.Kind {
	case schema.Void:
		return plan.Integer(schema.Int, -1)
	case schema.Array:
		return sql("coalesce(len($0), -1)")(c)
	case schema.Map:
		return sql("coalesce(len(map_keys($0)), -1)")(c)
	}
	c.fail("size needs an array or a map, not %s; for a string, use length", TypeName(c.args[0].Type))
	return nil
}

func mapPart(child int) translation {
	return func(c *call) *plan.Expr {
		return plan.SQL(schema.ArrayOf(c.args[0].Type.Children[child].Type), "coalesce("+c.name+"($0), [])", c.args...)
	}
}

// sortable returns the SQL and the type of a key that sorts as value does in Hive, where a NULL inside a struct or an array
// is the smallest value. In DuckDB it is the largest.
func sortable(value string, t schema.Type, depth int) (string, schema.Type) {
	var parts []string
	var members []schema.Column
	add := func(part string, t schema.Type) {
		key, keyType := sortable(part, t, depth+1)
		parts = append(parts, fmt.Sprintf("f%d: %s IS NOT NULL, f%d: %s", len(members), part, len(members)+1, key))
		members = append(members, schema.Column{Type: boolean}, schema.Column{Type: keyType})
	}
	switch t.Kind {
	case schema.Struct:
		for i, member := range t.Children {
			add(fmt.Sprintf("struct_extract(%s, 'f%d')", value, i), member.Type)
		}
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN {%s} END", value, strings.Join(parts, ", ")), schema.StructOf(members...)
	case schema.Array:
		item := fmt.Sprint("item", depth)
		add(item, t.Children[0].Type)
		return fmt.Sprintf("list_transform(%s, lambda %s: {%s})", value, item, parts[0]), schema.ArrayOf(schema.StructOf(members...))
	case schema.Map: // by size, and then by the entries in order of their keys
		entry := fmt.Sprint("item", depth)
		add("struct_extract("+entry+", 'key')", t.Children[0].Type)
		add("struct_extract("+entry+", 'value')", t.Children[1].Type)
		entries := fmt.Sprintf("list_sort(list_transform(map_entries(%s), lambda %s: {%s}))",
			value, entry, strings.Join(parts, ", "))
		entriesType := schema.ArrayOf(schema.StructOf(members...))
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN {f0: len(map_keys(%[1]s)), f1: %s} END", value, entries),
			schema.StructOf(schema.Column{Type: bigint}, schema.Column{Type: entriesType})
	}
	return value, t
}

// SortKey returns an expression that sorts as e does in Hive.
func SortKey(e *plan.Expr) *plan.Expr {
	if template, t := sortable("$0", e.Type, 0); template != "$0" {
		return plan.SQL(t, template, e)
	}
	return e
}

func sortArray(c *call) *plan.Expr {
	key, _ := sortable("item", c.args[0].Type.Children[0].Type, 0)
	if key == "item" {
		return keepsType("list_sort($0, 'ASC', 'NULLS FIRST')")(c)
	}
	keyed := "list_transform($0, lambda item: {f0: item IS NOT NULL, f1: " + key + ", f2: item})"
	return keepsType("list_transform(list_sort(" + keyed + "), lambda item: struct_extract(item, 'f2'))")(c)
}
