package sniff

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var stringType = schema.Type{Kind: schema.String}

// describe returns a type that holds all the values, and the judge of more. A STRING holds any, as JSON text, and needs none.
func (s *shape) describe(names *keyNames) (schema.Type, *judge) {
	switch {
	case s.kinds == 0:
		return stringType, &judge{accepts: eachJSON(func([]byte) bool { return false })}
	case s.kinds == booleanKind:
		return schema.Type{Kind: schema.Boolean}, &judge{accepts: startsWith("tf", nil)}
	case s.kinds == numberKind:
		return s.describeNumbers()
	case s.kinds == stringKind && !s.notDate:
		return schema.Type{Kind: schema.Date}, &judge{accepts: eachJSON(func(text []byte) bool { return len(text) == len(`"yyyy-MM-dd"`) })}
	case s.kinds == stringKind && !s.notTimestamp:
		isPrinted := func(text []byte) bool { return text[0] == '"' && isPrintedTimestamp(text[1:len(text)-1]) }
		return schema.Type{Kind: schema.Timestamp}, &judge{accepts: eachJSON(isPrinted)}
	case s.kinds == arrayKind:
		items, own := s.itemShape().describe(names)
		return schema.ArrayOf(items), &judge{parts: []serde.Judge{own.orNil()}}
	case s.kinds != objectKind && names.isXML:
		return stringType, &judge{accepts: eachJSON(func(text []byte) bool { return text[0] != '{' && text[0] != '[' })}
	case s.kinds != objectKind:
		return stringType, nil
	}

	if s.isMap(names) {
		values := &shape{}
		for _, member := range append(s.members, s.itemShape()) {
			values.merge(member, false)
		}
		if !names.keepsCase {
			values = values.folded()
		}
		if bits.OnesCount8(values.kinds) > 1 {
			names.mixedMap = cmp.Or(names.mixedMap, s.key)
		}
		t, own := values.describe(names)
		return schema.MapOf(stringType, t), &judge{parts: []serde.Judge{nil, own.orNil()}}
	}

	t, all := schema.StructOf(), &judge{keys: s.byKey}
	for _, member := range s.members {
		child := schema.Column{Name: names.of(member.key)}
		var own *judge
		child.Type, own = member.describe(names)
		t.Children, all.parts = append(t.Children, child), append(all.parts, own.orNil())
	}
	return t, all
}

// spellMembers adds the keys of the structs in the shape's type.
func (s *shape) spellMembers(t schema.Type, names *keyNames, into spelling.Set) {
	switch t.Kind {
	case schema.Array:
		s.itemShape().spellMembers(t.Children[0].Type, names, into)
	case schema.Map:
		for _, member := range s.members {
			member.spellMembers(t.Children[1].Type, names, into)
		}
	case schema.Struct:
		for _, member := range s.members {
			if i := vec.IndexOf(t.Children, names.of(member.key)); i >= 0 {
				member.spellMembers(t.Children[i].Type, names, into.Add(t.Children[i].Name, member.key).Members)
			}
		}
	}
}

// isMap reports whether the keys of some objects are data, or cannot all name a member.
func (s *shape) isMap(names *keyNames) bool {
	isNoName := func(m *shape) bool {
		return m.key == "" || unicode.IsDigit([]rune(m.key)[0]) ||
			strings.ContainsFunc(names.plain(m.key), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	}
	return len(s.members) == 0 || s.overflowed || s.repeated != "" || (s.clash != "" && !names.keepsCase) || slices.ContainsFunc(s.members, isNoName)
}

// describeNumbers prefers an exact type, unless the numbers look like measurements.
func (s *shape) describeNumbers() (schema.Type, *judge) {
	const maxExactScale, numberStarts = 8, "-0123456789"

	digits := s.whole + s.scale
	switch isDecimal := !s.hasExponent && digits <= scalar.MaxPrecision; {
	case isDecimal && s.scale == 0 && !s.beyondInt64:
		return schema.Type{Kind: schema.BigInt}, &judge{accepts: startsWith(numberStarts, plainIntegers(scalar.Int64Digits+1))}
	case !s.beyondDouble && (!isDecimal || s.scale > maxExactScale):
		return schema.Type{Kind: schema.Double}, &judge{accepts: startsWith(numberStarts+"NI", plainDoubles)}
	case isDecimal && digits <= scalar.Int64Digits:
		return schema.Type{Kind: schema.Decimal, Precision: scalar.Int64Digits, Scale: s.scale}, &judge{accepts: startsWith(numberStarts, nil)}
	case isDecimal:
		return schema.Type{Kind: schema.Decimal, Precision: scalar.MaxPrecision, Scale: s.scale}, &judge{accepts: startsWith(numberStarts, nil)}
	}
	return stringType, nil
}

// eachJSON returns a test of the values other than null.
func eachJSON(accepts func(text []byte) bool) cellTest {
	return func(data []byte, cells []record.Span, _ *schema.Vector) bool {
		return !slices.ContainsFunc(cells, func(cell record.Span) bool {
			return cell.Start >= 0 && data[cell.Start] != 'n' && !accepts(cell.Of(data))
		})
	}
}

// startsWith accepts null, and the values that start with one of some bytes and pass another test, if there is one.
func startsWith(starts string, next cellTest) cellTest {
	known := byteSet(starts + "n")
	return func(data []byte, cells []record.Span, v *schema.Vector) bool {
		for _, cell := range cells {
			if cell.Start >= 0 && !known[data[cell.Start]] {
				return false
			}
		}
		return next == nil || next(data, cells, v)
	}
}

func (j *judge) orNil() serde.Judge {
	if j == nil {
		return nil
	}
	return j
}
