package document

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
)

func read(text, path string, blockSize int, o Options) (records []string, err error) {
	if o.Path, err = ParsePath(path); err != nil {
		return nil, err
	}
	o.MaxRecord = max(o.MaxRecord, 1<<16)
	r, err := NewReader(iotest.HalfReader(strings.NewReader(text)), o, blockSize)

	var b record.Block
	for err == nil {
		number, more := r.Claim()
		if !more {
			break
		}
		err = r.Read(number, &b)
		for _, span := range b.Records {
			records = append(records, string(span.Of(b.Data)))
		}
	}
	return records, err
}

func TestRecordsAreFound(t *testing.T) {
	for _, c := range []struct{ path, text, want, others string }{
		{"$", "\uFEFF [{\"a\":\"]\\\"}\"}, {}, 7 ,[1]]", `{"a":"]\"}"} {} 7 [1]`, ""},
		{"$", "{\"a\":1}{\"a\":2},\n{\"a\":3}[{}]", `{"a":1} {"a":2} {"a":3} {}`, ""},
		{"$.data[*]", `{"n":-1.5e+3,"Data":[{"a":1}],"links":{"more":[{},{}]},"tags":[1]} {"data":null}`, `{"a":1}`, "$.links.more"},
		{"$.pages.rows", `{"pages":[{"rows":[{"a":1}]},{"rows":{"a":2}}]} {"pages":[]}`, `{"a":1} {"a":2}`, ""},
		{"$['a.b'].*", `{"a.b":{"x":{"a":1},"y":{"a":2}}}`, `{"a":1} {"a":2}`, ""},
		{"$.data", `{"rows":[{}]}`, "nothing at $.data; it has records at $.rows", ""},
		{"$", `[{} {}]`, "byte 4: the JSON is broken", ""},
		{"$", `[{}]]`, "byte 4: the JSON is broken", ""},
		{"$.a", strings.Repeat(`{"b":`, 2000), "nests over 1000 deep", ""},
		{"$", `[{"a":"` + strings.Repeat("x", 1<<17) + `"}]`, "the record at byte 1 is longer than 65536 bytes", ""},

		{"/*/*", `<?xml version="1.0"?><!DOCTYPE r [<!-- ' --><!ENTITY e "]>">]><r><a/><b x=">"><b/></b></r>`, `<a/> <b x=">"><b/></b>`, ""},
		{"o", `<p:r><p:o><oo/><![CDATA[</p:o>]]><!--</p:o>--></p:o></p:r>`, `<p:o><oo/><![CDATA[</p:o>]]><!--</p:o>--></p:o>`, ""},
		{"/r/a", `<r><h><x/></h><a/><a/><Totals><n/></Totals></r>`, "<a/> <a/>", ""},
		{"/r/a", `<r><a/><a/><b><n/></b></r>`, "<a/> <a/>", "/r/b"},
		{"/r/o/a", `<r><o id="1"><a/></o><o id="2"><a/></o></r>`, "<a/> <a/>", "/r/o"},
		{"/r/a", `<r><a/><b n="1"/><a/></r>`, "<a/> <a/>", "/r/b"},
		{"/r/a", `<r><a/><x><b n="1"/><b/></x></r>`, "<a/>", "/r/x/b"},
		{"/r/a", `<r><h/></r>`, "", ""},
		{"/r/a", `<s/>`, "nothing at /r/a", ""},
		{"/r/a", `<r><b n="1"/><b n="2"/></r>`, "nothing at /r/a; it has records at /r/b", ""},
		{"a", `<r><a/></s>`, "byte 7: the XML is not well-formed", ""},
		{"a", `<r><a/></r>x<r/>`, "text outside the XML", ""},
		{"a", strings.Repeat("<b>", 2000), "nests over 1000 deep", ""},
		{"a", "<?xml version='1.0' encoding='gb2312'?><a>\xb1\xb1\x81\x5c</a>", "<a>北乗</a>", ""},
		{"a", "<?xml version='1.0' encoding='utf-16'?><a>北</a>", "<a>北</a>", ""},
		{"a", "\xff\xfe<\x00a\x00/\x00>\x00", "<a/>", ""},
	} {
		for _, blockSize := range []int{3, 7, 1000} {
			others := ""
			records, err := read(c.text, c.path, blockSize, Options{OnOthers: func(all []Collection) error { others = all[0].Path; return nil }})
			if err != nil && c.want != "" && strings.Contains(err.Error(), c.want) {
				continue
			}
			if got := strings.Join(records, " "); err != nil || got != c.want || others != c.others {
				t.Errorf("%.80q at %s, by %d: %.80q, others at %q, %v; want %q", c.text, c.path, blockSize, got, others, err, c.want)
			}
		}
	}
}

func TestOutlinesFindTheRows(t *testing.T) {
	for text, want := range map[string]string{
		`{"meta":{"n":1},"hits":{"hits":[{"a":[{}]}]}}`:               "$.hits.hits",
		`{"a b":[{}],"c":[{}]}`:                                       "$['a b'] $.c",
		`<rss><channel><t/><item><a/></item><item/></channel></rss>`:  "/rss/channel/item",
		`<orders><order><line n="1"/><line n="2"/></order></orders>`:  "/orders/order",
		`<ids><id>1</id><id>2</id></ids>`:                             "/ids/id",
		`<body><person><name/><phone/><phone/></person></body>`:       "/body/person",
		`<row a="1"/><row a="2"/>`:                                    "/row",
		`<db><a n="1"/><a n="2"/><more><b n="1"/><b n="2"/></more><c`: "/db/a /db/more/b",
	} {
		outline, err := NewOutline(strings.NewReader(text), text[0] == '{')
		var paths []string
		for _, c := range outline.Collections {
			paths = append(paths, c.Path)
		}
		if got := strings.Join(paths, " "); err != nil || got != want {
			t.Errorf("%s has %q, %v; want %q", text, got, err, want)
		}
	}
}

var awkward = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{`"`, `\`, "]", "{", "<r>", "]]>", "乗", "x", " ", "&"}), 0, 40).Draw(t, "text"), "")
})

// The standard library's encoders are the reference.
func TestAnyDocumentGivesItsRecordsAndNoCutOfItDoes(t *testing.T) {
	type row struct {
		XMLName xml.Name `json:"-" xml:"r"`
		Key     string   `xml:",attr"`
		Items   []string `xml:"r"`
	}
	gbk, _ := charset.Lookup("GBK")

	rapid.Check(t, func(t *rapid.T) {
		marshal, path, frame := json.Marshal, "$.rows", [3]string{`{"before":[1,"]"],"rows":[`, ",\n", `],"after":{}}`}
		if rapid.Bool().Draw(t, "XML") {
			marshal, path, frame = xml.Marshal, "/all/r", [3]string{`<all><before>r</before>`, "\n", `<after/></all>`}
		}
		var want []string
		for range rapid.IntRange(0, 9).Draw(t, "rows") {
			text, _ := marshal(row{Key: awkward.Draw(t, "key"), Items: rapid.SliceOfN(awkward, 0, 3).Draw(t, "items")})
			want = append(want, string(text))
		}

		cs := rapid.SampledFrom([]*charset.Charset{charset.UTF8, gbk}).Draw(t, "charset")
		text, _ := cs.AppendEncoded(nil, []byte(frame[0]+strings.Join(want, frame[1])+frame[2]))
		blockSize := rapid.IntRange(1, 300).Draw(t, "block")
		if got, err := read(string(text), path, blockSize, Options{Charset: cs}); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, %v", text, got, err)
		}

		cut := text[:rapid.IntRange(1, len(text)-1).Draw(t, "cut")]
		if got, err := read(string(cut), path, blockSize, Options{Charset: cs}); err == nil {
			t.Fatalf("%q gives %q", cut, got)
		}
	})
}

func FuzzDocuments(f *testing.F) {
	f.Add([]byte(`{"a":[{"b":"\\\"]"},1e5,[]],"c":{"d":[{}]}}`), uint8(3))
	f.Add([]byte(`<?xml encoding="GBK"?><!DOCTYPE r [<!-- -->]><r><a x='1'><a/><![CDATA[]]></a><b/></r>`), uint8(5))
	f.Fuzz(func(t *testing.T, text []byte, blockSize uint8) {
		_, _ = NewOutline(bytes.NewReader(text), blockSize%2 == 0)
		for _, path := range []string{"$", "$.a", "a", "/*/*"} {
			whole, err := read(string(text), path, 1<<20, Options{})
			inBlocks, other := read(string(text), path, 3+int(blockSize), Options{})
			if _, isBug := errors.AsType[*panics.Error](errors.Join(err, other)); isBug || (err == nil) != (other == nil) ||
				(err == nil && !slices.Equal(whole, inBlocks)) {
				t.Errorf("at %s: %s; in blocks: %s", path, fmt.Sprint(whole, err), fmt.Sprint(inBlocks, other))
			}
		}
	})
}
