package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/scalar"
)

// TextKey is the key of an element's own text, where it has attributes or children too.
const TextKey = "value"

// Converter turns elements into JSON objects, so that one serde and one sniffer serve both. It is for one goroutine.
//
// Attributes and children are keys, by their names without a prefix, and those that repeat are arrays. Text is bare if it
// is a number or a boolean in JSON's spelling, and null if it is empty. TextKey comes first unless there are children.
type Converter struct {
	scanner Scanner
	keys    map[string]*key
	nodes   []node
	open    []openElement
	scalars []byte // the JSON of every leaf
	texts   []byte // of the open elements so far
}

// key is a name, with what the object that is being written has of it.
type key struct {
	literal      string // with its quotes and its colon
	object, last int    // the node in which it was last seen, and as which child
}

// node is an element or an attribute. The links are indexes of nodes, with 0 for none.
type node struct {
	key                         *key
	start, end                  int // of a leaf's JSON
	first, last, next, nextSame int
	isRepeat                    bool
}

type openElement struct {
	name        []byte
	node, text  int // text is where its own starts in texts
	hasChildren bool
}

// The errors end a sentence that starts "the record".
var (
	errMalformed = errors.New("is not well-formed XML")
	errEntity    = errors.New("has a bare &, or an entity that skep does not expand")
	errTooDeep   = fmt.Errorf("nests over %d deep", MaxDepth/2)
	errTooMany   = fmt.Errorf("has over %d elements and attributes", maxNodes)
)

const maxNodes = 1_000_000

// Append appends an element, which must be all of the text.
func (c *Converter) Append(dst, element []byte) ([]byte, error) {
	const maxKeys = 4096 // names that are data must not fill the memory
	if c.keys == nil || len(c.keys) > maxKeys {
		c.keys = map[string]*key{}
	}
	c.scanner = Scanner{Data: element}
	c.nodes, c.open, c.scalars, c.texts = c.nodes[:0], c.open[:0], c.scalars[:0], c.texts[:0]

	for c.scanner.At < len(element) || len(c.open) > 0 || len(c.nodes) == 0 {
		if err := c.step(); err != nil {
			return dst, err
		}
	}
	return c.appendObject(dst, 0), nil
}

func (c *Converter) step() error {
	s := &c.scanner
	kind := s.Next()
	if isInside := len(c.open) > 0; !isInside && (kind != Start || len(c.nodes) > 0) {
		return errMalformed
	}

	switch kind {
	case Start:
		return c.begin()
	case End:
		if !bytes.Equal(s.Name, c.open[len(c.open)-1].name) {
			return errMalformed
		}
		c.end()
	case Text:
		return c.addText(s.Body)
	case CDATA:
		c.texts = AppendLines(c.texts, s.Body)
	case Unfinished, Broken:
		return errMalformed
	}
	return nil
}

func (c *Converter) begin() error {
	s := &c.scanner
	if len(c.open) >= MaxDepth/2 { // each may be an array and an object
		return errTooDeep
	}
	if len(c.nodes) > maxNodes {
		return errTooMany
	}
	if len(c.open) == 0 {
		c.nodes = append(c.nodes, node{})
	} else {
		parent := &c.open[len(c.open)-1]
		parent.hasChildren = true
		c.addChild(parent.node, Local(s.Name))
	}
	own := openElement{name: s.Name, node: len(c.nodes) - 1, text: len(c.texts)}
	c.open = append(c.open, own)

	for len(s.Body) > 0 {
		name, value := s.NextAttribute()
		switch {
		case len(c.nodes) > maxNodes:
			return errTooMany
		case name == nil && len(s.Body) > 0:
			return errMalformed
		case name == nil || isMarkup(name):
			continue
		}

		text, ok := AppendText(c.texts, value)
		if !ok {
			return errEntity
		}
		c.setLeaf(c.addChild(own.node, Local(name)), text[own.text:])
		c.texts = text[:own.text]
	}
	if s.IsEmpty {
		c.end()
	}
	return nil
}

// isMarkup reports whether an attribute is about the document, and no data.
func isMarkup(name []byte) bool {
	return name[0] == 'x' && (string(name) == "xmlns" || bytes.HasPrefix(name, []byte("xmlns:")) ||
		string(name) == "xsi:nil" || (bytes.HasPrefix(name, []byte("xsi:")) && bytes.HasSuffix(name, []byte("chemaLocation"))))
}

// addText leaves out the indentation, which is the white space at an end of the text if that has a line break.
func (c *Converter) addText(text []byte) error {
	if IsSpace(text[0]) || IsSpace(text[len(text)-1]) {
		start := skipSpace(text, 0)
		end := start + len(Trim(text))
		if bytes.IndexByte(text[end:], '\n') < 0 {
			end = len(text)
		}
		if bytes.IndexByte(text[:start], '\n') < 0 {
			start = 0
		} else if start < end && len(c.texts) > c.open[len(c.open)-1].text {
			c.texts = append(c.texts, ' ')
		}
		text = text[start:end]
	}

	var ok bool
	if c.texts, ok = AppendText(c.texts, text); !ok {
		return errEntity
	}
	return nil
}

func (c *Converter) end() {
	own := c.open[len(c.open)-1]
	text := c.texts[own.text:]
	c.open, c.texts = c.open[:len(c.open)-1], c.texts[:own.text]

	attributes, lastAttribute := c.nodes[own.node].first, c.nodes[own.node].last
	if attributes == 0 && own.node > 0 {
		c.setLeaf(own.node, text)
		return
	}
	if len(Trim(text)) == 0 {
		return
	}

	leaf := c.addChild(own.node, []byte(TextKey))
	if c.setLeaf(leaf, text); attributes != 0 && !own.hasChildren {
		c.nodes[own.node].first, c.nodes[leaf].next, c.nodes[lastAttribute].next = leaf, attributes, 0
	}
}

var plainName = strings.NewReplacer("-", "_", ".", "_")

// PlainName returns a name as that of a column or a member, which has only letters, digits and _.
func PlainName(name string) string { return plainName.Replace(name) }

func (c *Converter) addChild(parent int, name []byte) (child int) {
	k := c.keys[string(name)]
	if k == nil {
		k = &key{literal: string(scalar.AppendJSONString(nil, name)) + ":"}
		c.keys[string(name)] = k
	}
	k.object, child = -1, len(c.nodes)
	c.nodes = append(c.nodes, node{key: k})

	p := &c.nodes[parent]
	if p.first == 0 {
		p.first = child
	} else {
		c.nodes[p.last].next = child
	}
	p.last = child
	return child
}

func (c *Converter) setLeaf(leaf int, text []byte) {
	start := len(c.scalars)
	switch bare := Trim(text); {
	case len(text) == 0:
		c.scalars = append(c.scalars, "null"...)
	case isNumber(bare) || string(bare) == "true" || string(bare) == "false":
		c.scalars = append(c.scalars, bare...)
	default:
		c.scalars = scalar.AppendJSONString(c.scalars, text)
	}
	c.nodes[leaf].start, c.nodes[leaf].end = start, len(c.scalars)
}

func isNumber(text []byte) bool {
	var s jsonscan.Scanner
	return len(text) > 0 && text[len(text)-1]-'0' < 10 && s.SkipNumber(text, 0) == len(text)
}

func (c *Converter) appendObject(dst []byte, object int) []byte {
	nodes := c.nodes
	for child := nodes[object].first; child != 0; child = nodes[child].next {
		k := nodes[child].key
		if k.object == object {
			nodes[k.last].nextSame, nodes[child].isRepeat = child, true
		}
		k.object, k.last = object, child
	}

	dst = append(dst, '{')
	for child := nodes[object].first; child != 0; child = nodes[child].next {
		n := &nodes[child]
		if n.isRepeat {
			continue
		}
		if child != nodes[object].first {
			dst = append(dst, ',')
		}
		if dst = append(dst, n.key.literal...); n.nextSame == 0 {
			dst = c.appendValue(dst, child)
			continue
		}

		for item, before := child, byte('['); item != 0; item, before = nodes[item].nextSame, ',' {
			dst = c.appendValue(append(dst, before), item)
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}

func (c *Converter) appendValue(dst []byte, at int) []byte {
	if n := &c.nodes[at]; n.first == 0 {
		return append(dst, c.scalars[n.start:n.end]...)
	}
	return c.appendObject(dst, at)
}
