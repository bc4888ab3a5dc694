package xmlscan

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"testing"
)

var elements = map[string]string{
	`<r/>`:     `{}`,
	`<r>7</r>`: `{"value":7}`,
	`<r id="007" xmlns:p="u"><p:n> 1.50 </p:n><s> a </s><e/><b>true</b><w>null</w></r>`: `{"id":"007","n":1.50,"s":" a ","e":null,"b":true,"w":"null"}`,
	`<r><a>1</a><b/><a><a/><a/></a><a x="y">z</a></r>`:                                  `{"a":[1,{"a":[null,null]},{"value":"z","x":"y"}],"b":null}`,
	"<r>\n  <a>\n  two\r\n  lines\n  </a>\n  <n xsi:nil='true'/>\n</r>":                 `{"a":"two\n  lines","n":null}`,
	`<r><a>&lt;&#x8702;&#65;<![CDATA[&<]]><!-- no -->"</a></r>`:                         `{"a":"<蜂A&<\""}`,
	"<r>one\n<b>x</b>\ntwo</r>":                                                         `{"b":"x","value":"one two"}`,

	`<r><a></r>`:                 errMalformed.Error(),
	`<r a=1/>`:                   errMalformed.Error(),
	`<r/><r/>`:                   errMalformed.Error(),
	`<r>&nbsp;</r>`:              errEntity.Error(),
	`<r a="&#xD800;"/>`:          errEntity.Error(),
	strings.Repeat("<r>", 1<<16): errTooDeep.Error(),
	"<r>" + strings.Repeat("<a/>", maxNodes+1): errTooMany.Error(),
}

func TestElementsBecomeObjects(t *testing.T) {
	var c Converter
	for element, want := range elements {
		got, err := c.Append(nil, []byte(element))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%.80s gives %s, want %s", element, got, want)
		}
	}
}

// FuzzTokens holds the text of a document equal to what the standard library finds, where that takes it.
func FuzzTokens(f *testing.F) {
	for element := range elements {
		f.Add([]byte(element[:min(len(element), 200)]))
	}
	f.Fuzz(func(t *testing.T, element []byte) {
		object, err := new(Converter).Append(nil, element)
		if err != nil {
			return
		}
		if !json.Valid(object) {
			t.Fatalf("it gives %s", object)
		}

		var got, want []byte
		for s := (Scanner{Data: element}); s.At < len(element); {
			if kind := s.Next(); kind == Text {
				got, _ = AppendText(got, s.Body)
			} else if kind == CDATA {
				got = AppendLines(got, s.Body)
			}
		}
		for decoder := xml.NewDecoder(bytes.NewReader(element)); err == nil; {
			var token xml.Token
			token, err = decoder.Token()
			if _, isDirective := token.(xml.Directive); isDirective {
				return // none may stand inside an element
			}
			text, _ := token.(xml.CharData)
			want = append(want, text...)
		}
		if err == io.EOF && !bytes.Equal(got, want) {
			t.Errorf("its text is %q, want %q", got, want)
		}
	})
}
