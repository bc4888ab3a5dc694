package sniff

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/text/document"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/xmlscan"
	"github.com/skep/skep/schema"
)

// wholeDocument is the path of JSON whose values at the top are its records, or arrays of them.
const wholeDocument = "$"

// An HTML page need not be XML, and is told by its first tags.
var (
	xmlStart  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<(\?xml|!--|!(?i:doctype)|\pL[\w:.\-\pL]*[\s/>])`) })
	htmlStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)<(!doctype html|html[\s>])|^<(meta|style|div|table)[\s>](?s:.*)<(tr|td|th)[\s>]`)
	})
)

// examineXML returns no tally unless the source is XML.
func (g *Guess) examineXML(src *source) (*datasource.Tally, error) {
	const enough = 4 << 10
	stream, err := document.Decode(bytes.NewReader(src.head[:min(len(src.head), enough)]), g.options.charset)
	if err != nil {
		return nil, err
	}
	start, _ := io.ReadAll(stream) // memory cannot fail
	switch start = xmlscan.Trim(bytes.TrimPrefix(start, []byte(record.BOM))); {
	case !bytes.HasPrefix(start, []byte("<")) || !xmlStart().Match(start):
		return nil, nil
	case g.options.Records == "" && htmlStart().Match(withoutCDATA(start)):
		return nil, fileformat.ErrHTML
	}

	path := cmp.Or(g.options.Records, g.options.like.pathOf(tabledef.XML))
	if path == "" {
		outline, err := g.outline(src, g.options.charset, false)
		if err != nil && !bytes.HasPrefix(start, []byte("<?xml")) && outline.Collections == nil {
			return nil, nil // it is text that starts with a word in brackets
		} else if err != nil {
			return nil, err
		}
		if outline.Collections == nil {
			return nil, errors.New("it has no element")
		}
		path = largest(outline.Collections).Path
	}

	if g.Properties[tabledef.Serde] = tabledef.XML; g.options.charset != nil {
		g.Properties[tabledef.Encoding] = g.options.charset.Name()
	}
	if src.unnamedCodec != nil {
		g.Properties[tabledef.Compression] = src.unnamedCodec.Name
	}
	tally, err := g.surveyDocument(src, path)
	if err == nil && tally.Counts[datasource.BadBytes] > 0 {
		g.doubt(aboutCharset, give("if it is in another", option.Encoding, "NAME"), "the text is not valid in the charset that the XML declares, or in UTF-8")
	}
	return tally, err
}

func withoutCDATA(start []byte) []byte {
	before, _, _ := bytes.Cut(start, []byte("<![CDATA["))
	return before
}

// pathOf returns where another file of a kind has its records, or "". The guess may be nil.
func (g *Guess) pathOf(serde string) string {
	if g == nil || g.isXML() != (serde == tabledef.XML) || g.Properties[tabledef.RecordPath] == wholeDocument {
		return ""
	}
	return g.Properties[tabledef.RecordPath]
}

func (g *Guess) isXML() bool { return g.Properties[tabledef.Serde] == tabledef.XML }

func largest(all []document.Collection) document.Collection {
	return slices.MaxFunc(all, func(a, b document.Collection) int { return cmp.Compare(a.Bytes, b.Bytes) })
}

// outline reads the head, and the rest too if the head is all envelope.
func (g *Guess) outline(src *source, cs *charset.Charset, isJSON bool) (o document.Outline, err error) {
	all, _, _ := src.open()
	for _, stream := range []io.Reader{bytes.NewReader(src.head), cancellable{src.ctx, all}} {
		if stream, err = document.Decode(stream, cs); err == nil {
			o, err = document.NewOutline(stream, isJSON)
		}
		if err != nil || src.isSmall() || o.Documents > 1 || (o.Collections != nil && 2*largest(o.Collections).Bytes > o.Bytes) {
			break
		}
	}
	return o, err
}

// examineJSON returns no tally unless the sample is JSON.
func (g *Guess) examineJSON(s *sample) (*datasource.Tally, error) {
	start := s.head[jsonscan.SkipSpace(s.head, 0):]
	opening := string(bytes.Join(bytes.Fields(start[:min(len(start), 1<<10)]), nil))
	isArray := strings.HasPrefix(opening, `[{"`) || strings.HasPrefix(opening, "[{}") || opening == "[]"
	isObject := strings.HasPrefix(opening, `{"`)

	path := g.options.Records
	if path != "" && !strings.HasPrefix(path, wholeDocument) {
		path = wholeDocument + "." + path
	}
	if isObject {
		path = cmp.Or(path, g.options.like.pathOf(tabledef.JSON))
	}
	switch {
	case path != "" && (isObject || strings.HasPrefix(opening, "[")):
	case isArray:
		path = wholeDocument
	case s.isJSONLines() && (!isObject || !s.isIndented()):
		g.noteEnvelope(s)
		return g.surveyLines(s)
	case isObject:
		outline, err := g.outline(s.source, s.fileCharset, true)
		if err != nil {
			return nil, err
		}
		path = g.findEnvelope(outline)
	case s.isOtherArray():
		return nil, errors.New("it is a JSON array whose items are not objects, so they name no columns; " +
			"make them objects, or write a DDL of one STRING with " + setting(tabledef.RecordPath, wholeDocument))
	default:
		return nil, nil
	}
	return g.surveyDocument(s.source, path)
}

// isOtherArray reports whether the file is one array, as far as the sample shows.
func (s *sample) isOtherArray() bool {
	start := jsonscan.SkipSpace(s.head, 0)
	if start == len(s.head) || s.head[start] != '[' {
		return false
	}

	reached := 0
	end := new(jsonscan.Scanner).EachItem(s.head, start, 0, func(_, item jsonscan.Span) { reached = item.End })
	if s.whole {
		return end != jsonscan.Broken && jsonscan.SkipSpace(s.head, end) == len(s.head)
	}
	return end == jsonscan.Broken && reached > len(s.head)/2
}

// isIndented reports whether the first value is whole, and spans lines.
func (s *sample) isIndented() bool {
	start := jsonscan.SkipSpace(s.head, 0)
	end := new(jsonscan.Scanner).SkipValue(s.head, start, 0)
	if end == jsonscan.Broken {
		firstLine, _, _ := bytes.Cut(s.head[start:], []byte("\n"))
		return !s.whole && bytes.HasSuffix(bytes.TrimSpace(firstLine), []byte("["))
	}
	return bytes.IndexByte(s.head[start:end], '\n') >= 0
}

// findEnvelope returns the path of the records in JSON that starts with an object.
func (g *Guess) findEnvelope(outline document.Outline) string {
	if outline.Documents > 1 {
		return wholeDocument
	} else if outline.Collections == nil {
		g.note("The document has no array of objects, so it is one row. If it is an envelope with no records, give their path with %s.",
			option.Records)
		return wholeDocument
	}

	records := largest(outline.Collections)
	const smallEnvelope = 200
	if len(outline.Collections) == 1 && 2*records.Bytes < outline.Bytes-smallEnvelope {
		g.doubt(aboutRecords, give("if the whole document is one", option.Records, wholeDocument),
			"the objects at %s are taken for the rows, though most of the document lies outside them", quote.Visible(records.Path))
	}
	return records.Path
}

// noteEnvelope tells of the records inside a file of one line. That is one row, as a file of JSON lines may have only one.
func (g *Guess) noteEnvelope(s *sample) {
	if !s.whole || bytes.IndexByte(bytes.TrimSpace(s.head), '\n') >= 0 {
		return
	}
	if outline, err := g.outline(s.source, s.fileCharset, true); err == nil && outline.Collections != nil {
		g.note("The file is one line, and so one row. For a row from each object inside it, give %s %s.",
			option.Records, asArgument(quote.Visible(largest(outline.Collections).Path)))
	}
}

// surveyDocument finds the columns of the records at a path.
func (g *Guess) surveyDocument(src *source, path string) (*datasource.Tally, error) {
	properties := map[string]string{tabledef.RecordPath: path, tabledef.TakesRest: "true"}
	if name, isSet := g.Properties[tabledef.Encoding]; isSet {
		properties[tabledef.Encoding] = name
	}
	format, err := text.NewFormat([]schema.Column{{Name: "record", Type: stringType}}, properties)
	if err != nil {
		return nil, HintError{err}
	}
	if g.isXML() == format.Documents.Path.IsJSON() {
		return nil, hintErrorf(option.Records, "the file is XML, so give a path of elements, such as /orders/order")
	}

	var others []document.Collection
	format.Documents.IsCut = src.isCut()
	format.Documents.OnOthers = func(all []document.Collection) error { others = all; return nil }
	g.Properties[tabledef.RecordPath] = path
	all, tally, err := g.surveyRecords(src, format, []datasource.File{{Open: src.open}})
	if err != nil {
		return nil, err
	}

	if path != wholeDocument && g.options.Records == "" {
		g.note("The rows are the records at %s, and the rest of the document is left out.", quote.Visible(path))
	}
	if g.adoptShape(all); others != nil {
		var paths []string
		for _, other := range others {
			paths = append(paths, quote.Visible(other.Path))
		}
		g.doubt(aboutRecords, give("for others", option.Records, paths[0]), "the rows are taken from %s, and there are records at %s too",
			quote.Visible(path), strings.Join(paths, ", "))
		g.proof = nil
	}
	return tally, nil
}

// loosened returns a copy of the shape of some XML, in which each place has one form. A child that repeats anywhere is an
// array everywhere, and one that has attributes or children anywhere is an object.
func (s *shape) loosened() *shape {
	own := &shape{key: s.key, first: s.first}
	own.merge(s, true)

	if own.kinds&arrayKind != 0 {
		items := own.itemShape()
		own.kinds, own.items = own.kinds&^arrayKind, nil
		items.merge(own, false)
		return &shape{key: s.key, first: s.first, kinds: arrayKind, items: items.loosened()}
	}
	if own.kinds&objectKind != 0 && own.kinds != objectKind {
		text := &shape{}
		text.mergeOwn(own)
		text.kinds, text.overflowed, text.clash = own.kinds&^objectKind, false, ""
		own.member(xmlscan.TextKey, 0, true).mergeOwn(text)
		own.kinds = objectKind
	}

	for i, member := range own.members {
		own.members[i] = member.loosened()
		own.byKey[member.key] = own.members[i]
	}
	if own.items != nil {
		own.items = own.items.loosened()
	}
	return own
}

// plainClash returns an element's name that gives the same column's name as another beside it, as ship-to and ship_to do.
func (s *shape) plainClash() string {
	keys := map[string]string{}
	for _, member := range s.members {
		key := strings.ToLower(member.key)
		if other := keys[xmlscan.PlainName(key)]; other != "" && other != key {
			return member.key
		}
		keys[xmlscan.PlainName(key)] = key
		if inner := member.plainClash(); inner != "" {
			return inner
		}
	}
	if s.items == nil {
		return ""
	}
	return s.items.plainClash()
}
