package tabledef

import (
	"strings"

	"github.com/skep/skep/internal/diag/quote"
)

// The kinds of constraint.
const (
	PrimaryKey = "PRIMARY KEY"
	Unique     = "UNIQUE"
	ForeignKey = "FOREIGN KEY"
	NotNull    = "NOT NULL"
	Default    = "DEFAULT"
	Check      = "CHECK"
)

// Constraint is a rule for a table's rows. As in Hive, a key is never enabled.
type Constraint struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Columns is empty for a CHECK.
	Columns []string `json:"columns,omitempty"`
	// Text is the expression of a DEFAULT or a CHECK, or what a foreign key refers to.
	Text    string `json:"text,omitempty"`
	Enabled bool   `json:"enabled,omitempty"`
	Rely    bool   `json:"rely,omitempty"`
	// IsUnnamed is set while a name that skep chose is not yet stored. A metastore chooses its own.
	IsUnnamed bool `json:"-"`
}

// IsOfColumn reports whether DDL has the constraint in its column's definition.
func (c Constraint) IsOfColumn() bool { return c.Kind == NotNull || c.Kind == Default }

func identifiers(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote.Identifier(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// Clause returns the constraint as DDL.
func (c Constraint) Clause() string {
	words := []string{"CONSTRAINT", quote.Identifier(c.Name), c.Kind}
	switch c.Kind {
	case PrimaryKey, Unique:
		words = append(words, identifiers(c.Columns))
	case ForeignKey:
		words = append(words, identifiers(c.Columns), "REFERENCES", c.Text)
	case Default, Check:
		words = append(words, c.Text)
	}
	if c.Enabled {
		words = append(words, "ENABLE")
	} else {
		words = append(words, "DISABLE NOVALIDATE")
	}
	if c.Rely {
		words = append(words, "RELY")
	}
	return strings.Join(words, " ")
}
