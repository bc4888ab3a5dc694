package sniff

import (
	"bytes"
	"fmt"
	"maps"
	"math/bits"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/jsonscan"
	"github.com/skep/skep/internal/value/scalar"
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
}

func (v *jsonSurvey) add(batch *schema.Batch) {
	for row := range batch.Len {
		line := batch.Vectors[0].Bytes(row)
		switch object := objectOf(line); {
		case object != nil:
			v.root.add(object, batch.Vectors[1].Ints[row], 0)
		case jsonscan.SkipSpace(line, 0) == len(line):
			v.blank++
		default:
			v.broken++
		}
	}
}

// surveyJSON finds the columns that hold every record. It finds none if no record has a key.
func (g *Guess) surveyJSON(s *sample) (*datasource.Tally, error) {
	format, files, err := s.open([]schema.Column{{Name: "line", Type: stringType}}, map[string]string{tabledef.TakesRest: "true"})
	if err != nil {
		return nil, err
	}
	parts := make([]jsonSurvey, max(g.options.Threads, 1))
	if s.whole {
		parts = parts[:1]
	}
	var visitors []func(*schema.Batch)
	for i := range parts {
		visitors = append(visitors, parts[i].add)
	}
	scanner := format.Scan(files, datasource.ScanRequest{Projection: []int{0}, WithOffsets: true})
	if err = datasource.Drain(s.source.ctx, scanner, visitors); err != nil {
		return nil, err
	}

	all := &jsonSurvey{}
	for i := range parts {
		all.root.merge(&parts[i].root, true)
		all.blank, all.broken = all.blank+parts[i].blank, all.broken+parts[i].broken
	}
	if all.root.sortMembers(); len(all.root.members) == 0 {
		return scanner.Tally(), nil
	}

	if all.blank > 0 {
		g.Properties[tabledef.SkipBlank] = "true"
	}
	if pattern := g.options.SkipMatching; pattern != "" {
		maps.Copy(g.Properties, dialect{skipped: pattern}.properties())
	}
	g.shape = &all.root
	if all.broken > 0 {
		g.note("Not a whole JSON object: %s. %s lists them.", wording.Count(all.broken, "record"), option.Check)
	}
	if judge := g.describeJSON(); judge != nil && all.broken == 0 {
		g.proof = &proof{Judge: judge, isPortable: true}
	}
	return scanner.Tally(), nil
}

// describeJSON sets the columns, and adds what must be said of them. It returns their judge, or nil if none can prove them.
func (g *Guess) describeJSON() *judge {
	root, names := g.shape, &keyNames{keepsCase: g.shape.clash != ""}
	if !names.keepsCase {
		root = root.folded()
	}

	g.Columns = nil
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
		} else if bits.OnesCount8(member.kinds) > 1 {
			g.note("The key %s has values of several kinds, so it is a STRING.", quote.Excerpt(member.key))
		}
		g.Columns, all.parts = append(g.Columns, column), append(all.parts, own.orNil())
	}

	if g.Properties[tabledef.Serde] = tabledef.HCatalogJSON; names.keepsCase {
		g.Properties[tabledef.Serde], g.Properties[tabledef.CaseInsensitiveKeys] = tabledef.OpenXJSON, "false"
		maps.Copy(g.Properties, names.mappings())
		g.note("Keys such as %s differ only in letter case, so each has a column of its own.", quote.Excerpt(root.clash))
	}
	if root.repeated != "" {
		g.doubt(aboutColumns, Remedy{}, "a record has the key %s twice, and only the last is read", quote.Excerpt(root.repeated))
	}
	if root.overflowed {
		g.doubt(aboutColumns, give("to read each line as a STRING, for get_json_object", option.Delimiter, none),
			"the records have over %d keys, and the others are not read", tabledef.MaxColumns)
	}
	if names.keepsCase || root.hasSpellings {
		return nil
	}
	return all
}

// keyNames gives each key the name of its column or member.
type keyNames struct {
	// keepsCase is set if keys that differ in case need different names. The serde maps a name alike at any depth.
	keepsCase bool
	names     map[string]string
	taken     map[string]bool
}

func (n *keyNames) of(key string) string {
	name := strings.ToLower(key)
	if !n.keepsCase {
		return name
	}
	if n.names == nil {
		n.names, n.taken = map[string]string{}, map[string]bool{}
	}
	if _, isNamed := n.names[key]; !isNamed {
		for i := 2; n.taken[name]; i++ {
			name = fmt.Sprint(strings.ToLower(key), "_", i)
		}
		n.names[key], n.taken[name] = name, true
	}
	return n.names[key]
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
