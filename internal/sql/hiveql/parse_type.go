package hiveql

import (
	"fmt"
	"math"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// typeOrInstant is dataType where TIMESTAMP WITH LOCAL TIME ZONE can stand too.
func (p exprParser) typeOrInstant() schema.Type {
	if p.acceptAny(tabledef.InstantName, "timestamplocaltz") != "" {
		return schema.Type{Kind: tabledef.Instant}
	}
	return p.dataType()
}

func (p exprParser) dataType() schema.Type {
	defer p.restoreDepth(p.depth)
	p.descend()
	p.rejectUnsupported("interval")
	if p.accept("uniontype") {
		return p.union()
	}
	if p.sees(tabledef.InstantName) || p.sees("timestamplocaltz") {
		Fail(p.here(), "skep supports TIMESTAMP WITH LOCAL TIME ZONE only as a table's column, and in CAST")
	}
	at := p.here()
	t := schema.Type{Kind: p.kind()}
	switch t.Kind {
	case schema.Double:
		p.accept("precision")
	case schema.Decimal:
		t.Precision = 10
		if p.accept("(") {
			t.Precision = int(p.count())
			if p.accept(",") {
				t.Scale = int(p.count())
			}
			p.expect(")")
		}
	case schema.Varchar, schema.Char:
		p.expect("(")
		t.Length = int(p.count())
		p.expect(")")
	case schema.Array, schema.Map, schema.Struct:
		p.expect("<")
		t.Children = commaList(p.cursor, func() (child schema.Column) {
			if t.Kind == schema.Struct {
				child.Name = p.word("a member name")
				p.expect(":")
			}
			child.Type = p.dataType()
			p.stringAfter("comment")
			return child
		})
		p.expect(">")
	}
	if err := vec.CheckType(t); err != nil {
		Fail(at, "%w", err)
	}
	return t
}

func (p exprParser) union() schema.Type {
	p.expect("<")
	branches := commaList(p.cursor, p.dataType)
	if len(branches) > math.MaxInt8 {
		Fail(p.here(), "a UNIONTYPE can have %d types at most", math.MaxInt8)
	}
	p.expect(">")
	return vec.UnionOf(branches)
}

func (p exprParser) kind() schema.Kind {
	at, name := p.here(), p.word("a type")
	var names []string
	for kind := schema.Boolean; kind <= schema.Struct; kind++ {
		if kind.String() == name || kind.String() == typeSynonyms[name] {
			return kind
		}
		names = append(names, strings.ToUpper(kind.String()))
	}
	Fail(at, "unknown type %s%s", quote.Excerpt(name), wording.Suggest(name, names))
	return schema.Void
}

var typeSynonyms = map[string]string{"integer": "int", "numeric": "decimal", "dec": "decimal", "real": "float"}

// ParseType parses a type as [schema.Type.String] formats it, except that the names of struct members may need backticks.
func ParseType(text string) (t schema.Type, err error) {
	defer Catch(&err)
	p := newParser(text)
	t = p.dataType()
	if p.token.kind != tokenEnd {
		p.expected("the end of the type")
	}
	return t, nil
}

// TypeText formats a type for DDL, with backticks for members, whose names can be any text.
func TypeText(t schema.Type) string {
	if len(t.Children) == 0 {
		return strings.ToUpper(t.String())
	}
	if branches := t.Branches(); branches != nil {
		return "UNIONTYPE" + strings.TrimPrefix(TypeText(schema.Type{Kind: schema.Array, Children: branches}), "ARRAY")
	}

	parts := make([]string, len(t.Children))
	for i, child := range t.Children {
		parts[i] = TypeText(child.Type)
		if t.Kind == schema.Struct {
			parts[i] = quote.Identifier(child.Name) + ":" + parts[i]
		}
	}
	return fmt.Sprintf("%s<%s>", strings.ToUpper(t.Kind.String()), strings.Join(parts, ","))
}
