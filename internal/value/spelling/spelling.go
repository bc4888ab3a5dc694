// Package spelling keeps the names that a file gives its columns, beside those in lower case by which SQL knows them.
package spelling

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skep/skep/schema"
)

// Plain makes a column's name from a field of a header: its words in lower case, with _ between them.
func Plain(field string) string {
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(field), isSeparator), "_")
}

// Name is that of a column or a member.
type Name struct {
	InSQL, InFile string
	// Alias, if set, is another by which SQL finds it.
	Alias string
	// Members are those of the structs in its type.
	Members Set
}

// Set has some names by their spelling in SQL.
type Set map[string]*Name

// Add returns a name, which keeps the first spelling that it is given.
func (s Set) Add(inSQL, inFile string) *Name {
	if s[inSQL] == nil {
		s[inSQL] = &Name{InSQL: inSQL, InFile: inFile, Members: Set{}}
	}
	return s[inSQL]
}

// AddColumns adds those of a file that has a schema.
func (s Set) AddColumns(columns ...schema.Column) {
	for _, column := range columns {
		if column.Name == "" { // the items of a collection
			s.AddColumns(column.Type.Children...)
		} else {
			s.Add(strings.ToLower(column.Name), column.Name).Members.AddColumns(column.Type.Children...)
		}
	}
}

// WithAliases lets SQL find each column by the file's name and by the plain one, where that can mean no other.
func (s Set) WithAliases() Set {
	uses := map[string]int{}
	for _, name := range s {
		if name.Alias = strings.ToLower(name.InFile); name.Alias == name.InSQL {
			name.Alias = Plain(name.InFile)
		}
		uses[name.Alias]++
	}
	for _, name := range s {
		if uses[name.Alias] > 1 || s[name.Alias] != nil {
			name.Alias = ""
		}
	}
	return s
}

// Is reports whether SQL finds it by a name. It may be nil.
func (n *Name) Is(inSQL string) bool { return n != nil && (inSQL == n.InSQL || inSQL == n.Alias) }

// Spell returns a column with the file's names. One that a query has renamed keeps its own. The name may be nil.
func (n *Name) Spell(column schema.Column) schema.Column {
	if n == nil {
		return column
	}
	if n.Is(column.Name) && n.InFile != "" {
		column.Name = n.InFile
	}
	column.Type.Children = n.Members.Spell(column.Type.Children)
	return column
}

// Spell returns some columns with the file's names.
func (s Set) Spell(columns []schema.Column) []schema.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		if column.Name == "" {
			columns[i].Type.Children = s.Spell(column.Type.Children)
		} else {
			columns[i] = s[column.Name].Spell(column)
		}
	}
	return columns
}

// Fit returns spelled columns with SQL's name in place of any that an output cannot hold, or would take for another's.
// Key returns what the output tells names apart by, or "" for one that it cannot hold.
func Fit(spelled, inSQL []schema.Column, key func(string) string) []schema.Column {
	owners := map[string]int{} // from 1
	for i, column := range inSQL {
		owners[key(column.Name)] = i + 1
	}

	spelled = slices.Clone(spelled)
	for i, column := range spelled {
		if own := key(column.Name); own == "" || (owners[own] != 0 && owners[own] != i+1) {
			spelled[i].Name = inSQL[i].Name
		} else {
			owners[own] = i + 1
		}
		spelled[i].Type.Children = Fit(column.Type.Children, inSQL[i].Type.Children, key)
	}
	return spelled
}

// Retyped returns a view of a vector whose members have the names in a type.
func Retyped(v *schema.Vector, t schema.Type) *schema.Vector {
	if len(v.Children) == 0 || len(v.Children) != len(t.Children) {
		return v
	}

	view := *v
	view.Type, view.Children = t, slices.Clone(v.Children)
	for i, child := range view.Children {
		view.Children[i] = Retyped(child, t.Children[i].Type)
	}
	return &view
}
