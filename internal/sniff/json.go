package sniff

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/xmlscan"
	"github.com/skep/skep/schema"
)

// isJSONLines reports whether most of the sample's first lines are whole JSON objects.
func (s *sample) isJSONLines() bool {
	const maxLines = 100
	lines, objects := 0, 0
	for line := range bytes.FieldsFuncSeq(s.head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if line[0] == '{' {
			line, _ = s.charset.AppendDecoded(nil, line)
			objects += int(scalar.Bit(objectOf(line) != nil))
		}
		if lines++; lines == maxLines {
			break
		}
	}
	return 2*objects >= lines && objects > 0
}

// objectOf returns nil unless a line is one whole object. That may hold NaN, as Python writes it.
func objectOf(line []byte) jsonscan.Value {
	start := jsonscan.SkipSpace(line, 0)
	end := new(jsonscan.Scanner).SkipValue(line, start, 0)
	if end == jsonscan.Broken || line[start] != '{' || jsonscan.SkipSpace(line, end) < len(line) {
		return nil
	}
	return line[start:end]
}

// jsonSurvey is what one goroutine has seen.
type jsonSurvey struct {
	root          shape
	blank, broken int

	xml  *xmlscan.Converter // nil unless the records are elements
	json []byte
}

func (v *jsonSurvey) add(batch *schema.Batch) {
	for row := range batch.Len {
		text := batch.Vectors[0].Bytes(row)
		switch object := v.objectOf(text); {
		case object != nil:
			v.root.add(object, batch.Vectors[1].Ints[row], 0)
		case jsonscan.SkipSpace(text, 0) == len(text):
			v.blank++
		default:
			v.broken++
		}
	}
}

func (v *jsonSurvey) objectOf(record []byte) jsonscan.Value {
	if v.xml == nil {
		return objectOf(record)
	}

	var err error
	if v.json, err = v.xml.Append(v.json[:0], record); err != nil {
		return nil
	}
	return v.json
}

// surveyLines finds the columns that hold every line. It returns no tally if no line has a key.
func (g *Guess) surveyLines(s *sample) (*datasource.Tally, error) {
	format, files, err := s.open([]schema.Column{{Name: "line", Type: stringType}}, map[string]string{tabledef.TakesRest: "true"})
	if err != nil {
		return nil, err
	}
	all, tally, err := g.surveyRecords(s.source, format, files)
	if err != nil || len(all.root.members) == 0 {
		return nil, err
	}

	if all.blank > 0 {
		g.Properties[tabledef.SkipBlank] = "true"
	}
	g.adoptShape(all)
	return tally, nil
}

// surveyRecords reads a format whose one column is the whole record.
func (g *Guess) surveyRecords(src *source, format *text.Format, files []datasource.File) (*jsonSurvey, *datasource.Tally, error) {
	parts := make([]jsonSurvey, max(g.options.Threads, 1))
	if src.isSmall() {
		parts = parts[:1]
	}
	var visitors []func(*schema.Batch)
	for i := range parts {
		if visitors = append(visitors, parts[i].add); g.isXML() {
			parts[i].xml = &xmlscan.Converter{}
		}
	}
	scanner := format.Scan(files, datasource.ScanRequest{Projection: []int{0}, WithOffsets: true})
	if err := datasource.Drain(src.ctx, scanner, visitors); err != nil {
		return nil, nil, err
	}

	all := &jsonSurvey{}
	for i := range parts {
		all.root.merge(&parts[i].root, true)
		all.blank, all.broken = all.blank+parts[i].blank, all.broken+parts[i].broken
	}
	all.root.sortMembers()
	return all, scanner.Tally(), nil
}

func (g *Guess) adoptShape(all *jsonSurvey) {
	if pattern := g.options.SkipMatching; pattern != "" {
		maps.Copy(g.Properties, dialect{skipped: pattern}.properties())
	}

	g.shape = &all.root
	if what := "a whole JSON object"; all.broken > 0 {
		if g.isXML() {
			what = "well-formed XML within the limits"
		}
		g.note("Not %s: %s. %s lists them.", what, wording.Count(all.broken, "record"), option.Check)
	}
	if judge := g.describeJSON(); judge != nil && all.broken == 0 && g.Columns != nil {
		g.proof = &proof{Judge: judge, isPortable: true}
	}
}

// describeJSON sets the columns, and adds what must be said of them. It returns their judge, or nil if none can prove them.
func (g *Guess) describeJSON() *judge {
	root, clash := g.shape, g.shape.clash
	if g.isXML() {
		clash = cmp.Or(clash, root.plainClash())
	}
	names := &keyNames{keepsCase: clash != "", isXML: g.isXML()}
	if !names.keepsCase {
		root = root.folded()
	}
	hasSpellings := root.hasSpellings
	if names.isXML {
		root = root.loosened()
	}

	g.Columns, g.spellings = nil, spelling.Set{}
	all := &judge{keys: root.byKey}
	for _, member := range root.members {
		names.of(member.key) // the columns have the first choice of names
	}
	for _, member := range root.members {
		if member.key == "" {
			g.doubt(aboutColumns, Remedy{}, "a key is empty, and can name no column, so it is left out")
			continue
		}

		column := schema.Column{Name: names.of(member.key)}
		var own *judge
		column.Type, own = member.describe(names)
		if t, isGiven := g.options.givenTypes(nil, []string{column.Name})[0]; isGiven {
			column.Type, own = t, nil
		} else if bits.OnesCount8(member.kinds) > 1 && !names.isXML {
			g.note("The key %s has values of several kinds, so it is a STRING.", quote.Excerpt(member.key))
		}
		g.Columns, all.parts = append(g.Columns, column), append(all.parts, own.orNil())
		member.spellMembers(column.Type, names, g.spellings.Add(column.Name, member.key).Members)
	}

	switch {
	case names.isXML:
	case names.keepsCase:
		g.Properties[tabledef.Serde] = tabledef.OpenXJSON
	default:
		g.Properties[tabledef.Serde] = tabledef.HCatalogJSON
	}
	if names.keepsCase {
		g.Properties[tabledef.CaseInsensitiveKeys] = "false"
		maps.Copy(g.Properties, names.mappings())
		g.note("Keys such as %s would share a name, so each has a column of its own.", quote.Excerpt(clash))
	}
	if names.mixedMap != "" {
		g.note("The objects at the key %s have keys that cannot name members, and values of several kinds. So they are a MAP of STRING.",
			quote.Excerpt(names.mixedMap))
	}
	if root.repeated != "" {
		g.doubt(aboutColumns, Remedy{}, "a record has the key %s twice, and only the last is read", quote.Excerpt(root.repeated))
	}
	if root.overflowed {
		g.doubt(aboutColumns, give("to read each line as a STRING, for get_json_object", option.Delimiter, none),
			"the records have over %d keys, and the others are not read", tabledef.MaxColumns)
	}
	if names.keepsCase || hasSpellings {
		return nil
	}
	return all
}

// keyNames gives each key the name of its column or member.
type keyNames struct {
	// keepsCase is set if keys that differ in case need different names. The serde maps a name alike at any depth.
	keepsCase bool
	isXML     bool
	names     map[string]string
	taken     map[string]bool
	mixedMap  string // a key whose objects are a map, in which numbers and booleans become text
}

func (n *keyNames) of(key string) string {
	plain := strings.ToLower(n.plain(key))
	if !n.keepsCase {
		return plain
	}
	if n.names == nil {
		n.names, n.taken = map[string]string{}, map[string]bool{}
	}
	if _, isNamed := n.names[key]; !isNamed {
		name := plain
		for i := 2; n.taken[name]; i++ {
			name = fmt.Sprint(plain, "_", i)
		}
		n.names[key], n.taken[name] = name, true
	}
	return n.names[key]
}

func (n *keyNames) plain(key string) string {
	if n.isXML {
		return xmlscan.PlainName(key)
	}
	return key
}

func (n *keyNames) mappings() map[string]string {
	all := map[string]string{}
	for key, name := range n.names {
		if name != key {
			all[tabledef.MappingPrefix+name] = key
		}
	}
	return all
}
