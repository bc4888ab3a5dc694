package sniff

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/gogs/chardet"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
)

// sample is the start and the end of a file's text.
type sample struct {
	source     *source
	head, tail []byte // tail is empty if head is the whole file, or if the end has not been read
	whole      bool
	// charset is that of head and tail. It differs from the file's, and is UTF-8, if the file had to be transcoded first.
	charset, fileCharset *charset.Charset
	hasCtrlZ             bool
	options              *Options
}

func (g *Guess) newSample(src *source) (*sample, error) {
	s := &sample{source: src, head: src.head, tail: src.tail, whole: src.isSmall(), options: g.options}
	cs := g.options.charset
	if cs == nil {
		cs = g.guessCharset(s.head, s.whole)
	}
	s.charset, s.fileCharset = cs, cs
	if cs != charset.UTF8 {
		g.Properties[tabledef.Encoding] = cs.Name()
	}
	if cs.Streams() {
		ordered := cs.Like(s.head)
		s.head, _ = io.ReadAll(ordered.NewReader(bytes.NewReader(s.head))) // what is not valid becomes U+FFFD
		s.tail, _ = io.ReadAll(ordered.NewReader(bytes.NewReader(s.tail)))
		s.charset = charset.UTF8
	}
	if s.charset == charset.UTF8 {
		s.head = bytes.TrimPrefix(s.head, []byte(record.BOM))
	}
	if s.hasCtrlZ = s.dropCtrlZ(); s.hasCtrlZ {
		g.Properties[tabledef.SkipCtrlZ] = "true"
		g.note("The file ends in Ctrl-Z, which is not data.")
	}
	if src.unnamedCodec != nil {
		g.Properties[tabledef.Compression] = src.unnamedCodec.Name
	}
	switch {
	case looksBinary(s.head):
		return nil, fmt.Errorf("it is binary data, not text in %s; if it is UTF-16, say so with %s UTF-16LE",
			cs.Name(), option.Encoding)
	case s.whole && len(bytes.TrimSpace(s.head)) == 0:
		return nil, errors.New("it holds only blank lines")
	}
	return s, nil
}

func (s *sample) knowsEnd() bool { return s.whole || len(s.tail) > 0 }

func (s *sample) end() []byte {
	if s.whole {
		return s.head
	}
	return s.tail
}

// dropCtrlZ removes the DOS end-of-file mark. If it were skipped as a footer, a file without the mark would lose its last row.
func (s *sample) dropCtrlZ() (found bool) {
	end := &s.tail
	if s.whole {
		end = &s.head
	}
	line := bytes.TrimRight(*end, "\r\n")
	rest := bytes.TrimRight(line, record.CtrlZ)
	isOwnLine := bytes.HasSuffix(rest, []byte("\n")) || bytes.HasSuffix(rest, []byte("\r"))
	// If Ctrl-Z occurs elsewhere too, it is a delimiter.
	if len(rest) == len(line) || (len(line) < len(*end) && !isOwnLine) || bytes.Contains(rest, []byte(record.CtrlZ)) {
		return false
	}
	*end = rest
	return true
}

func (g *Guess) guessCharset(head []byte, whole bool) *charset.Charset {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		cs, _ := charset.Lookup("UTF-16")
		return cs
	}
	if !whole {
		head = bytes.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError }) // the last character may be cut
	}
	// Text in another charset is hardly ever valid UTF-8, except for UTF-16, which is full of NULs.
	if bytes.HasPrefix(head, []byte(record.BOM)) || (utf8.Valid(head) && !looksBinary(head)) {
		return charset.UTF8
	}
	cs := detectCharset(head)
	g.doubtCharset(cs)
	return cs
}

func detectCharset(text []byte) *charset.Charset {
	// The detector's own choice between two that tie depends on which of its goroutines ends first.
	if found, err := chardet.NewTextDetector().DetectAll(text); err == nil {
		best := slices.MinFunc(found, func(a, b chardet.Result) int {
			return cmp.Or(b.Confidence-a.Confidence, cmp.Compare(a.Charset, b.Charset))
		})
		if known, err := charset.Lookup(best.Charset); err == nil {
			return known
		}
	}
	return charset.UTF8
}

func (g *Guess) doubtCharset(cs *charset.Charset) {
	g.doubt(aboutCharset, give("for another", option.Encoding, "NAME"), "the text is not plain UTF-8, and the charset %s is a guess", cs.Name())
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}
