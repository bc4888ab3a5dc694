// Package charset converts between a table's charset and UTF-8, and knows where
// characters begin, so that a delimiter never matches inside one.
//
// Records in UTF-8 and in the ASCII-based single- and double-byte charsets are split as raw bytes, and only the
// projected values are converted. Any other charset, such as UTF-16, is converted as a stream before records are split;
// to the rest of the text layer it then looks like UTF-8. EBCDIC can go either way: see [Charset.Raw].
package charset

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/simd"
)

// Charset is one character encoding. It is safe for concurrent use.
type Charset struct {
	name      string
	table     func() *table     // nil unless the charset is ASCII-based, and converted value by value
	multibyte *multibyte        // nil unless some characters have a lead byte
	stream    encoding.Encoding // nil unless the file is converted before records are split
	page      *codePage         // nil unless the charset is EBCDIC
}

// multibyte says which bytes form one character in a double-byte charset. Every lead byte is also a trail byte.
type multibyte struct {
	leads  [2]simd.Range
	trails []simd.Range
	// fourByte is set for GB18030, whose four-byte codes are lead byte, digit, lead byte, digit.
	fourByte bool
}

func (s *multibyte) isLead(b byte) bool { return inRanges(s.leads[:], b) }

func (s *multibyte) isTrail(b byte) bool { return inRanges(s.trails, b) }

func inRanges(ranges []simd.Range, b byte) bool {
	for _, r := range ranges {
		if r.Lo <= b && b <= r.Hi {
			return true
		}
	}
	return false
}

// UTF8 is the default charset.
var UTF8 = &Charset{name: "UTF-8"}

// Name returns the charset's canonical name.
func (c *Charset) Name() string { return c.name }

// RecordsAreUTF8 reports whether the bytes of a record need only validation, and no conversion.
func (c *Charset) RecordsAreUTF8() bool { return c.table == nil && !c.isRawEBCDIC() }

func (c *Charset) isRawEBCDIC() bool { return c.page != nil && c.stream == nil }

// Leads returns the bytes that can start a two-byte character, if this is a double-byte charset.
func (c *Charset) Leads() (leads [2]simd.Range, ok bool) {
	if c.multibyte == nil {
		return leads, false
	}
	return c.multibyte.leads, true
}

// CanContinue reports whether b can be the second or a later byte of a character.
func (c *Charset) CanContinue(b byte) bool {
	if c.multibyte != nil {
		return c.multibyte.isTrail(b) || (c.multibyte.fourByte && isDigit(b))
	}
	return c.RecordsAreUTF8() && !utf8.RuneStart(b)
}

// Width returns the length in bytes of the first character of text, or 1 if text starts with an invalid byte.
func (c *Charset) Width(text []byte) int {
	switch s := c.multibyte; {
	case text[0] < utf8.RuneSelf:
		return 1
	case c.RecordsAreUTF8():
		_, size := utf8.DecodeRune(text)
		return size
	case s == nil || len(text) < 2 || !s.isLead(text[0]):
		return 1
	case s.isTrail(text[1]):
		return 2
	case s.fourByte && len(text) >= 4 && isDigit(text[1]) && s.isLead(text[2]) && isDigit(text[3]):
		return 4
	}
	return 1
}

// Boundary returns the first offset at or after i where a character starts. A character must start at text[0]. It scans
// backwards only until a known boundary, which is seldom more than a word away.
func (c *Charset) Boundary(text []byte, i int) int {
	start := i
	for start > 0 && start < len(text) && c.CanContinue(text[start]) && c.MayBeUnfinished(text[start-1]) {
		start--
	}
	for start < i {
		start += c.Width(text[start:])
	}
	return start
}

// MayBeUnfinished reports whether b can be followed by more bytes of the same character.
func (c *Charset) MayBeUnfinished(b byte) bool {
	return b >= utf8.RuneSelf || (c.multibyte != nil && c.multibyte.fourByte && isDigit(b))
}

func isDigit(b byte) bool { return b-'0' <= 9 }

var replacement = []byte(string(utf8.RuneError))

// AppendDecoded appends text as UTF-8. Bytes that are not valid become U+FFFD, and make valid false.
func (c *Charset) AppendDecoded(dst, text []byte) (decoded []byte, valid bool) {
	switch {
	case c.table != nil:
		return c.table().appendDecoded(dst, text)
	case c.isRawEBCDIC():
		return c.page.appendDecoded(dst, text), true
	case c.Clean(text):
		return append(dst, text...), true
	}
	decoded, _, _ = transform.Append(unicode.UTF8.NewDecoder(), dst, text) // this decoder replaces; it never fails
	return decoded, false
}

// Clean reports whether text is valid, and AppendDecoded would copy it unchanged.
func (c *Charset) Clean(text []byte) bool {
	// In a streamed charset, the decoder has already replaced invalid bytes with U+FFFD.
	return c.RecordsAreUTF8() && fastutf8.Valid(text) && (c.stream == nil || !bytes.Contains(text, replacement))
}

// AppendEncoded appends UTF-8 text as the bytes of a record. It fails at a character that the charset lacks.
func (c *Charset) AppendEncoded(dst, text []byte) ([]byte, error) {
	if c.table != nil {
		encoded, unmappable := c.table().appendEncoded(dst, text)
		if unmappable != noRune {
			return dst, c.unmappableError(unmappable)
		}
		return encoded, nil
	}
	if c.page != nil {
		encoded, unmappable := c.page.appendEncoded(dst, text)
		if unmappable != noRune {
			return dst, c.unmappableError(unmappable)
		} else if c.stream == nil {
			return encoded, nil
		}
	} else if c.stream != nil && !roundTrips(c.stream, string(text)) {
		for _, r := range string(text) {
			if !roundTrips(c.stream, string(r)) {
				return dst, c.unmappableError(r)
			}
		}
	}
	return append(dst, text...), nil
}

func roundTrips(e encoding.Encoding, text string) bool {
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		return false
	}
	decoded, err := e.NewDecoder().String(encoded)
	return err == nil && decoded == text
}

func (c *Charset) unmappableError(r rune) error {
	if c.page != nil && r == nextLine {
		return fmt.Errorf("%s has no code for %U but byte 15, which ends a record", c.name, r)
	}
	return fmt.Errorf("%s has no code for %s (%U)", c.name, quote.String(string(r)), r)
}

// EncodeProperty returns the encoded bytes of a delimiter or marker. Raw bytes (see package quote) are copied
// unchanged.
func (c *Charset) EncodeProperty(value string) (encoded []byte, err error) {
	for value != "" && err == nil {
		r, raw, size := quote.Next(value)
		if raw && c.stream == nil {
			encoded = append(encoded, byte(r))
		} else {
			// A streamed charset is decoded before the search for delimiters, so there a raw byte is read as a code
			// point.
			encoded, err = c.AppendEncoded(encoded, []byte(string(r)))
		}
		value = value[size:]
	}
	return encoded, err
}

// Streams reports whether files must pass through NewReader and NewWriter.
func (c *Charset) Streams() bool { return c.stream != nil }

// NewReader returns a reader that decodes r. Unless Streams is true, a code that is not valid stays so.
func (c *Charset) NewReader(r io.Reader) io.Reader {
	switch {
	case c.Streams():
		return c.stream.NewDecoder().Reader(r)
	case c.RecordsAreUTF8():
		return r
	}
	return transform.NewReader(r, decoder{charset: c})
}

// decoder converts a stream in a charset that is as a rule converted value by value.
type decoder struct {
	transform.NopResetter
	charset *Charset
}

func (d decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const maxCode, maxGrowth = 4, 3
	read = len(src)
	if room := len(dst)/maxGrowth - maxCode; room < read-maxCode || (atEOF && room < read) {
		read, err = room, transform.ErrShortDst
	} else if !atEOF {
		read, err = read-maxCode, transform.ErrShortSrc
	}
	if read <= 0 {
		return 0, 0, err
	}

	read = d.charset.Boundary(src, read)
	text, valid := d.charset.AppendDecoded(dst[:0], src[:read])
	if !valid {
		text = bytes.ReplaceAll(text, []byte("\uFFFD"), []byte{0xff})
	}
	return copy(dst, text), read, err
}

// NewWriter returns a writer that encodes into w. Streams must be true. Closing the writer does not close w.
func (c *Charset) NewWriter(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, c.stream.NewEncoder())
}

// Like returns the charset for rewriting a file whose first four bytes are head. It keeps the file's byte order, and
// writes a byte-order mark only if the file has one. In EBCDIC, it writes the kind of line end that its reader met first.
func (c *Charset) Like(head []byte) *Charset {
	if c.page != nil && c.stream != nil {
		page := newCodePage(c.page.runes)
		page.keepsLineEnd = true
		return newEBCDIC(c.name, page)
	}
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch c.name {
	case "UTF-16", "x-UTF-16LE-BOM":
		little, big := starts("\xff\xfe"), starts("\xfe\xff")
		order := unicode.Endianness(little || (!big && c.name != "UTF-16"))
		bom := unicode.IgnoreBOM
		if little || big {
			bom = unicode.UseBOM
		}
		return newStreamed(c.name, unicode.UTF16(order, bom))
	case "UTF-32":
		little, big := starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff")
		bom := utf32.IgnoreBOM
		if little || big {
			bom = utf32.UseBOM
		}
		return newStreamed(c.name, utf32.UTF32(utf32.Endianness(little), bom))
	}
	return c
}

// DecodeKeepingBytes decodes text into a property value. An invalid byte is kept as a raw byte (see package quote).
func (c *Charset) DecodeKeepingBytes(text []byte) string {
	var decoded []byte
	for len(text) > 0 {
		code := text[:c.Width(text)]
		extended, valid := c.AppendDecoded(decoded, code)
		if !valid {
			extended = decoded
			for _, b := range code {
				extended = utf8.AppendRune(extended, quote.RawRune(b))
			}
		}
		decoded = extended
		text = text[len(code):]
	}
	return string(decoded)
}
