package avro

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/twmb/avro"
)

// Limits on a schema. Named types can be used many times, so a short text can describe a vast tree.
const maxDepth, maxNodes = 200, 100_000

// stringOrComment finds the comments that Java's parser allows, and passes the strings that may seem to hold one.
var stringOrComment = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/`)

// plainJSON returns a schema's text without a byte order mark or comments, which other parsers refuse.
func plainJSON(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !bytes.ContainsRune(text, '/') {
		return text
	}
	return stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte{' '}
	})
}

// The library refuses a schema for a bad name, default or logical type, where Hive reads on. So it takes any name, and
// gets the attributes that do not bear on the encoding under a prefix, which makes them plain properties.
const unchecked = "unchecked."

var anyName = avro.WithLaxNames(func(string) error { return nil })

func hideFromChecks(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			hideFromChecks(item)
		}
	case object:
		for _, key := range []string{"default", "logicalType", "precision", "scale", "aliases", "order", "doc"} {
			if value, has := tree[key]; has {
				tree[unchecked+key] = value
				delete(tree, key)
			}
		}
		if tree["namespace"] == nil {
			delete(tree, "namespace")
		}
		for _, key := range []string{"type", "fields", "items", "values"} {
			hideFromChecks(tree[key])
		}
	}
}

// parseSchema reads the defaults only if asked. Those of a file's own schema are of no use.
func parseSchema(text []byte, withDefaults bool) (*node, error) {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(plainJSON(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	hideFromChecks(tree)
	text, _ = json.Marshal(tree) // it has just been decoded

	parsed, err := avro.Parse(string(text), anyName)
	if err != nil {
		return nil, err
	}
	root := converter{map[string]*node{}, withDefaults}.convert(parsed.Root(), "")
	if root.depth > maxDepth || root.nodes > maxNodes {
		return nil, fmt.Errorf("it nests deeper than %d, or has over %d parts", maxDepth, maxNodes)
	}
	if root.withoutNull().kind != recordKind {
		return nil, fmt.Errorf("it is of the type %s, and only a record holds a table", root.kind)
	}
	return root, nil
}

// lastParsed saves parsing the same schema for each of a table's files, which costs more than reading a small one.
var lastParsed atomic.Pointer[parsedSchema]

type parsedSchema struct {
	text string
	root *node
}

func parseFileSchema(text string) (*node, error) {
	if last := lastParsed.Load(); last != nil && last.text == text {
		return last.root, nil
	}
	root, err := parseSchema([]byte(text), false)
	if err == nil {
		lastParsed.Store(&parsedSchema{text, root})
	}
	return root, err
}

// converter turns the library's tree into nodes, in which a name gives way to its type.
type converter struct {
	named        map[string]*node
	withDefaults bool
}

func (c converter) convert(s *avro.SchemaNode, namespace string) *node {
	// A type may have a name such as "map".
	if s.Items == nil && s.Values == nil && len(s.Fields)+len(s.Branches)+len(s.Symbols)+s.Size == 0 {
		if n := cmp.Or(c.named[namespace+"."+s.Type], c.named[s.Type], c.named["."+s.Type]); n != nil {
			return n
		}
	}

	logical, _ := s.Props[unchecked+"logicalType"].(string)
	n := &node{
		kind: kind(s.Type), logical: strings.ToLower(logical), symbols: s.Symbols, size: s.Size,
		precision: numberOf(s.Props[unchecked+"precision"]), scale: numberOf(s.Props[unchecked+"scale"]),
		maxLength: numberOf(s.Props["maxLength"]), isLocal: s.Props["adjust-to-utc"] == false,
	}
	name := s.Name
	if !strings.Contains(name, ".") {
		name = s.Namespace + "." + name
	}

	switch n.kind {
	case arrayKind:
		n.item = c.convertPart(n, s.Items, namespace)
	case mapKind:
		n.item = c.convertPart(n, s.Values, namespace)
	case unionKind:
		for i := range s.Branches {
			n.branches = append(n.branches, c.convertPart(n, &s.Branches[i], namespace))
		}
	case recordKind, "error":
		n.kind, c.named[name] = recordKind, &node{kind: selfKind, item: n}
		for i := range s.Fields {
			n.fields = append(n.fields, c.convertField(n, &s.Fields[i], name[:strings.LastIndexByte(name, '.')]))
		}
		c.named[name] = n
	case enumKind, fixedKind:
		c.named[name] = n
	}
	return n
}

func (c converter) convertPart(whole *node, s *avro.SchemaNode, namespace string) *node {
	part := c.convert(s, namespace)
	whole.depth, whole.nodes = max(whole.depth, part.depth+1), min(whole.nodes+part.nodes, maxNodes)+1
	return part
}

func (c converter) convertField(record *node, s *avro.SchemaField, namespace string) field {
	f := field{node: c.convertPart(record, &s.Type, namespace), name: s.Name, id: numberOf(s.Props["field-id"])}
	aliases, _ := s.Props[unchecked+"aliases"].([]any)
	for _, alias := range aliases {
		f.aliases = append(f.aliases, fmt.Sprint(alias))
	}

	value, given := s.Props[unchecked+"default"]
	switch {
	case !given || !c.withDefaults:
	case value == nil:
		f.hasDefault = true // even if the type has no null
		s.HasDefault = f.kind == nullKind || f.branchFor(true) >= 0
	default:
		// A record's default takes this one from the library's tree, if it leaves the field out.
		if f.fallback, f.hasDefault = encodeDefault(s.Type, value); f.hasDefault {
			s.Default, s.HasDefault = value, true
		}
	}
	return f
}

// encodeDefault reports whether a default is valid. The library encodes one as a record that lacks its only field.
func encodeDefault(t avro.SchemaNode, value any) ([]byte, bool) {
	only := avro.SchemaField{Name: "value", Type: t, Default: value, HasDefault: true}
	record := avro.SchemaNode{Type: "record", Name: unchecked + "default", Fields: []avro.SchemaField{only}}
	parsed, err := record.Schema(anyName)
	if err != nil {
		return nil, false
	}
	encoded, err := parsed.AppendEncode([]byte{}, object{})
	return encoded, err == nil
}

// numberOf also takes a number in quotes, as Hive does. It returns 0 for anything else.
func numberOf(value any) int {
	n, _ := strconv.ParseInt(fmt.Sprint(value), 10, 32)
	return int(n)
}
