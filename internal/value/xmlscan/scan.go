// Package xmlscan reads the tokens of XML in place. The text must be UTF-8.
//
// It reads no DTD, so it expands only XML's five entities and references to characters, and fetches nothing.
package xmlscan

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// MaxDepth is how deep elements may nest.
const MaxDepth = 1000

// Kind is the type of a token.
type Kind uint8

// The kinds of token.
const (
	// Unfinished says that the data ends before the next token does. The scanner stays where it was.
	Unfinished Kind = iota
	Broken
	Text
	CDATA
	Start
	End
	// Ignored is a comment, a processing instruction or a DOCTYPE.
	Ignored
)

// Scanner finds tokens. It does not check that tags match.
type Scanner struct {
	Data []byte
	At   int // the offset of the next token

	// Name is that of the last tag, with its prefix.
	Name []byte
	// Body is the last text, or the attributes of the last start tag, as they are written.
	Body []byte
	// IsEmpty is set if the last start tag ended its element too.
	IsEmpty bool
}

var endsName = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '/': true, '>': true, '<': true, '=': true, '"': true, '\'': true}

// IsSpace reports whether a byte is XML's white space.
func IsSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\t' || b == '\r') }

// Trim drops the white space at both ends.
func Trim(text []byte) []byte {
	text = text[skipSpace(text, 0):]
	for len(text) > 0 && IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func skipSpace(text []byte, i int) int {
	for i < len(text) && IsSpace(text[i]) {
		i++
	}
	return i
}

func skipName(text []byte, i int) int {
	for i < len(text) && !endsName[text[i]] {
		i++
	}
	return i
}

// Local drops the prefix of a name.
func Local(name []byte) []byte {
	for i, b := range name {
		if b == ':' {
			return name[i+1:]
		}
	}
	return name
}

// Next passes one token.
func (s *Scanner) Next() Kind {
	rest := s.Data[s.At:]
	if len(rest) < 2 {
		return Unfinished
	}
	if rest[0] != '<' {
		end := bytes.IndexByte(rest, '<')
		if end < 0 {
			return Unfinished
		}
		s.Body, s.At = rest[:end], s.At+end
		return Text
	}

	switch rest[1] {
	case '/':
		return s.endTag(rest)
	case '?':
		return s.enclosed(rest, "<?", "?>", Ignored)
	case '!':
		return s.declaration(rest)
	}
	return s.startTag(rest)
}

func (s *Scanner) endTag(rest []byte) Kind {
	name := skipName(rest, len("</"))
	switch end := skipSpace(rest, name); {
	case end == len(rest):
		return Unfinished
	case rest[end] != '>':
		return Broken
	default:
		s.Name, s.At = rest[len("</"):name], s.At+end+1
		return End
	}
}

func (s *Scanner) startTag(rest []byte) Kind {
	name := skipName(rest, 1)
	if first := rest[1]; first < 'A' {
		return Broken
	}

	var quote byte
	for end := name; end < len(rest); end++ {
		switch b := rest[end]; {
		case b > '>':
		case b == '<':
			return Broken
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"' || b == '\'':
			quote = b
		case b == '>':
			s.Name, s.Body, s.At = rest[1:name], rest[name:end], s.At+end+1
			if s.IsEmpty = rest[end-1] == '/'; s.IsEmpty {
				s.Body = rest[name : end-1]
			}
			return Start
		}
	}
	return Unfinished
}

func (s *Scanner) enclosed(rest []byte, opening, closing string, kind Kind) Kind {
	length := bytes.Index(rest[len(opening):], []byte(closing))
	if length < 0 {
		return Unfinished
	}
	s.Body, s.At = rest[len(opening):][:length], s.At+len(opening)+length+len(closing)
	return kind
}

func (s *Scanner) declaration(rest []byte) Kind {
	const comment, cdata, doctype = "<!--", "<![CDATA[", "<!DOCTYPE"
	switch {
	case bytes.HasPrefix(rest, []byte(comment)):
		return s.enclosed(rest, comment, "-->", Ignored)
	case len(rest) < len(cdata):
		return Unfinished
	case bytes.HasPrefix(rest, []byte(cdata)):
		return s.enclosed(rest, cdata, "]]>", CDATA)
	case bytes.EqualFold(rest[:len(doctype)], []byte(doctype)):
		return s.doctype(rest)
	}
	return Broken
}

// doctype passes a DOCTYPE, with the declarations inside it.
func (s *Scanner) doctype(rest []byte) Kind {
	for i, depth := 0, 0; i < len(rest); i++ {
		closing := ""
		switch b := rest[i]; {
		case b == '"' || b == '\'':
			closing = string(b)
		case bytes.HasPrefix(rest[i:], []byte("<!--")):
			closing = "-->"
		case b == '<':
			depth++
		case b == '>':
			if depth--; depth == 0 {
				s.At += i + 1
				return Ignored
			}
		}

		length := bytes.Index(rest[i+1:], []byte(closing))
		if length < 0 {
			break
		}
		i += length + len(closing)
	}
	return Unfinished
}

// NextAttribute takes the first attribute off the Body of a start tag. It returns no name at the end, and also if the
// rest is malformed, in which case Body is not empty.
func (s *Scanner) NextAttribute() (name, value []byte) {
	body := s.Body[skipSpace(s.Body, 0):]
	s.Body = body

	end := skipName(body, 0)
	equals := skipSpace(body, end)
	quote := skipSpace(body, equals+1)
	if end == 0 || quote >= len(body) || body[equals] != '=' || (body[quote] != '"' && body[quote] != '\'') {
		return nil, nil
	}
	for i := quote + 1; i < len(body); i++ {
		if body[i] == body[quote] {
			s.Body = body[i+1:]
			return body[:end], body[quote+1 : i]
		}
	}
	return nil, nil
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

// AppendText appends text with its references replaced, and its line ends as LF. It fails at any other entity than XML's own.
func AppendText(dst, text []byte) (_ []byte, ok bool) {
	for {
		plain, rest, found := bytes.Cut(text, []byte("&"))
		if dst = AppendLines(dst, plain); !found {
			return dst, true
		}

		name, rest, found := bytes.Cut(rest, []byte(";"))
		r := character(name)
		if !found || r < 0 {
			return dst, false
		}
		dst, text = utf8.AppendRune(dst, r), rest
	}
}

// character returns what a reference stands for, or -1.
func character(name []byte) rune {
	if r, known := entities[string(name)]; known {
		return r
	}

	digits, isNumber := bytes.CutPrefix(name, []byte("#"))
	base := 10
	if hex, isHex := bytes.CutPrefix(digits, []byte("x")); isHex {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(string(digits), base, 31)
	if !isNumber || err != nil || !utf8.ValidRune(rune(code)) {
		return -1
	}
	return rune(code)
}

// AppendLines appends text with each CR LF, and each other CR, as LF.
func AppendLines(dst, text []byte) []byte {
	for {
		line, rest, found := bytes.Cut(text, []byte("\r"))
		if dst = append(dst, line...); !found {
			return dst
		}
		dst, text = append(dst, '\n'), bytes.TrimPrefix(rest, []byte("\n"))
	}
}
