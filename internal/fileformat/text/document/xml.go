package document

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/xmlscan"
)

func (p *Path) parseElements() error {
	p.isRelative = !strings.HasPrefix(p.text, "/") || strings.HasPrefix(p.text, "//")
	for step := range strings.SplitSeq(strings.Trim(p.text, "/"), "/") {
		if step == "" || strings.ContainsAny(step, "[]@() <>") {
			return strconv.ErrSyntax
		}
		p.steps = append(p.steps, string(xmlscan.Local([]byte(step))))
	}
	return nil
}

// declaredCharset goes by the first bytes of a document. It is UTF-8 unless they say otherwise.
func declaredCharset(head []byte) (*charset.Charset, error) {
	for start, name := range map[string]string{"\xff\xfe": "UTF-16", "\xfe\xff": "UTF-16", "<\x00": "UTF-16LE", "\x00<": "UTF-16BE"} {
		if bytes.HasPrefix(head, []byte(start)) {
			return charset.Lookup(name)
		}
	}

	s := xmlscan.Scanner{Data: xmlscan.Trim(head)}
	if !bytes.HasPrefix(s.Data, []byte("<?xml")) || s.Next() != xmlscan.Ignored {
		return charset.UTF8, nil
	}
	s.Body = s.Body[len("xml"):]
	for name, value := s.NextAttribute(); name != nil; name, value = s.NextAttribute() {
		// What could be read as ASCII so far is not UTF-16, though .NET declares that of any text that was once a string.
		if string(name) == "encoding" && !strings.HasPrefix(strings.ToUpper(string(value)), "UTF-16") {
			return charset.Lookup(string(value))
		}
	}
	return charset.UTF8, nil
}

// element sums up those that share a path.
type element struct {
	name     string
	parent   *element
	children []*element
	byName   map[string]*element

	isRecord      bool // it is at the path
	isAbove       bool // a record has been inside it
	hasParts      bool // attributes or children
	hasAttributes bool
	repeats       bool
	follows       bool // it has come after a record, and may be one of another kind
	bytes         int64
	// visit numbers the times that it has been opened, and inVisit is its parent's number when it last was.
	visit, inVisit int
}

// maxElements is how many paths are told apart.
const maxElements = 100_000

// xmlSplitter reads the envelope token by token, and passes a record by the tags of its own name. The serde checks the rest.
type xmlSplitter struct {
	path      *Path // nil for an outline
	file      *element
	open      []openElement
	elements  int
	documents int
	// afterRecord is the last element with parts that has followed a record as its sibling.
	afterRecord *element
}

type openElement struct {
	*element
	tag []byte
}

func newXMLSplitter(p *Path) *xmlSplitter {
	file := &element{visit: 1}
	return &xmlSplitter{path: p, file: file, open: []openElement{{element: file}}}
}

var (
	errNotXML  = errors.New("the XML is not well-formed")
	errDeepXML = fmt.Errorf("the XML nests over %d deep", xmlscan.MaxDepth)
	errWideXML = fmt.Errorf("the XML has over %d kinds of element outside its records", maxElements)
)

func (s *xmlSplitter) split(records []record.Span, data []byte, final bool) (_ []record.Span, used int, err error) {
	for tokens := (&xmlscan.Scanner{Data: data}); ; used = tokens.At {
		kind, in := tokens.Next(), s.open[len(s.open)-1]
		in.bytes += int64(tokens.At - used)

		switch kind {
		case xmlscan.Unfinished:
			if final && len(xmlscan.Trim(data[used:])) > 0 {
				err = errCutShort
			}
			return records, used, err
		case xmlscan.Broken:
			err = errNotXML
		case xmlscan.Text, xmlscan.CDATA:
			if in.element == s.file && len(xmlscan.Trim(tokens.Body)) > 0 {
				err = errors.New("there is text outside the XML")
			}
		case xmlscan.End:
			if in.element == s.file || !bytes.Equal(tokens.Name, in.tag) {
				return records, used, fmt.Errorf("%w: an end tag does not match its start", errNotXML)
			}
			s.open = s.open[:len(s.open)-1]
		case xmlscan.Start:
			var e *element
			if e, err = s.child(in.element, xmlscan.Local(tokens.Name)); err != nil || !e.isRecord {
				if err == nil {
					err = s.enter(e, tokens)
				}
				break
			}

			if !tokens.IsEmpty && !skipElement(tokens) {
				if final {
					err = errors.New("the record here is not closed, so the file is broken or cut short; fetch it again")
				}
				return records, used, err
			}
			records = append(records, record.Span{Start: used, End: tokens.At})
			s.noteRecord(e)
		}
		if err != nil {
			return records, used, err
		}
	}
}

// skipElement passes the rest of the element whose start tag has been read. It fails if the data ends first.
func skipElement(tokens *xmlscan.Scanner) bool {
	name, data := tokens.Name, tokens.Data
	for depth := 1; depth > 0; {
		skipped := bytes.IndexByte(data[tokens.At:], '<')
		at := tokens.At + skipped
		if skipped < 0 || at+2 >= len(data) {
			return false
		}

		tag := data[at+1:]
		if tag[0] == '/' {
			tag = tag[1:]
		}
		if tag[0] != '!' && tag[0] != '?' && (tag[0] != name[0] || !bytes.HasPrefix(tag, name)) {
			tokens.At = at + 1
			continue
		}

		tokens.At = at
		switch kind := tokens.Next(); {
		case kind == xmlscan.Unfinished:
			return false
		case kind == xmlscan.Broken:
			tokens.At++
		case kind == xmlscan.End && bytes.Equal(tokens.Name, name):
			depth--
		case kind == xmlscan.Start && !tokens.IsEmpty && bytes.Equal(tokens.Name, name):
			depth++
		}
	}
	return true
}

func (s *xmlSplitter) child(parent *element, name []byte) (*element, error) {
	if e := parent.byName[string(name)]; e != nil {
		return e, nil
	}
	if s.elements++; s.elements > maxElements {
		return nil, errWideXML
	}

	e := &element{name: string(name), parent: parent}
	e.isRecord = s.path != nil && s.path.matches(e, s.path.steps)
	if parent.byName == nil {
		parent.byName = map[string]*element{}
	}
	parent.children, parent.byName[e.name], parent.hasParts = append(parent.children, e), e, true
	return e, nil
}

func (p *Path) matches(e *element, steps []string) bool {
	for _, step := range slices.Backward(steps) {
		if e.parent == nil || (step != anyName && !strings.EqualFold(step, e.name)) {
			return false
		}
		e = e.parent
	}
	return p.isRelative || e.parent == nil
}

func (s *xmlSplitter) enter(e *element, tokens *xmlscan.Scanner) error {
	if len(s.open) > xmlscan.MaxDepth {
		return errDeepXML
	}
	if e.parent == s.file {
		s.documents++
	}

	e.hasAttributes = e.hasAttributes || len(xmlscan.Trim(tokens.Body)) > 0
	e.repeats, e.hasParts = e.repeats || e.inVisit == e.parent.visit, e.hasParts || e.hasAttributes
	e.visit, e.inVisit = e.visit+1, e.parent.visit
	if e.parent.isAbove {
		s.afterRecord, e.follows = e, !isTrailer(e.name)
	}
	if !tokens.IsEmpty {
		s.open = append(s.open, openElement{e, bytes.Clone(tokens.Name)})
	}
	return nil
}

// isTrailer reports whether an element after the records is about them, and so is no record of another kind.
func isTrailer(name string) bool {
	words := []string{"trailer", "trlr", "footer", "summary", "total", "control", "meta", "count", "pag", "signature", "link", "status", "info"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

func (s *xmlSplitter) noteRecord(e *element) {
	// Among the records even a trailer is a record of another kind.
	if other := s.afterRecord; other != nil && other.parent == e.parent && other.inVisit == e.inVisit && e.inVisit == e.parent.visit {
		other.repeats = true
	}
	s.afterRecord, e.inVisit = nil, e.parent.visit
	for above := e.parent; above != nil && !above.isAbove; above = above.parent {
		above.isAbove = true
	}
}

func (s *xmlSplitter) finish() error {
	if len(s.open) > 1 {
		return errCutShort
	}
	if others := s.others(); !s.file.isAbove && s.documents > 0 && (others != nil || !s.hasPlace(s.file)) {
		return missingPath(s.path, others)
	}
	return nil
}

// hasPlace reports whether an element has the one in which the records would be, so that there are simply none.
func (s *xmlSplitter) hasPlace(e *element) bool {
	if above := s.path.steps[:len(s.path.steps)-1]; len(above) > 0 {
		return s.path.matches(e, above) || slices.ContainsFunc(e.children, s.hasPlace)
	}
	return s.elements == 1
}

func (s *xmlSplitter) others() []Collection { return s.file.appendCollections(nil) }

func (e *element) appendCollections(found []Collection) []Collection {
	for _, child := range e.children {
		switch {
		case child.isRecord || len(found) == maxCollections:
		case !child.isAbove && child.hasParts && (child.repeats || e.isPluralOf(child)),
			child.isAbove && child.repeats && e.parent != nil && (child.hasAttributes || len(child.children) > 1): // it is more than a wrapper
			found = append(found, child.collection())
		default:
			before := len(found)
			if found = child.appendCollections(found); len(found) == before && child.follows && child.hasParts && !child.isAbove {
				found = append(found, child.collection())
			}
		}
	}
	return found
}

// isPluralOf reports whether the names alone say that there may be more of a child, as in orders or orderList.
func (e *element) isPluralOf(child *element) bool {
	own, one := strings.ToLower(e.name), strings.ToLower(child.name)
	return own == "arrayof"+one || own == strings.TrimSuffix(one, "y")+"ies" ||
		slices.ContainsFunc([]string{"s", "es", "list", "_list", "set"}, func(ending string) bool { return own == one+ending })
}

// onlyRecord serves a document with no collection. Its record is the first element with more than one kind of part.
func (s *xmlSplitter) onlyRecord() []Collection {
	e := s.file
	for len(e.children) == 1 && (e == s.file || e.children[0].hasParts || e.children[0].repeats) {
		e = e.children[0]
	}
	if e == s.file {
		return nil
	}
	return []Collection{e.collection()}
}

func (e *element) collection() Collection {
	c := Collection{Bytes: e.size()}
	for ; e.parent != nil; e = e.parent {
		c.Path = "/" + quote.Visible(e.name) + c.Path
	}
	return c
}

func (e *element) size() int64 {
	size := e.bytes
	for _, child := range e.children {
		size += child.size()
	}
	return size
}
