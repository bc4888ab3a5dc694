package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/xmlscan"
)

// maxToken limits a tag or a text. A cell holds 32,767 characters.
const maxToken = 16 << 20

// part streams the tokens of one file in the zip.
type part struct {
	xmlscan.Scanner
	name   string
	source io.ReadCloser
	depth  int // of the elements that are open
	hasTag bool
	ended  bool
	err    error
}

// open takes a limit on the part's size, or 0 for none.
func (b *book) open(name string, limit uint64) (*part, error) {
	file := b.parts[name]
	switch {
	case file == nil:
		return nil, fmt.Errorf("the workbook lacks its part %s; fetch it again", quote.Excerpt(name))
	case file.UncompressedSize64 > smallPart && file.UncompressedSize64/maxRatio > file.CompressedSize64:
		return nil, fmt.Errorf("its part %s expands over %d times, as a zip bomb does; if it is real, save it as CSV", quote.Excerpt(name), maxRatio)
	case limit > 0 && file.UncompressedSize64 > limit:
		return nil, fmt.Errorf("its part %s has over %s; save it as CSV", quote.Excerpt(name), humanize.IBytes(limit))
	}

	source, err := file.Open() // it fails past the stated size
	if err != nil {
		return nil, fmt.Errorf("its part %s: %w", quote.Excerpt(name), err)
	}
	const bufferBytes = 128 << 10
	buffer := make([]byte, 0, min(file.UncompressedSize64+1, bufferBytes))
	return &part{Scanner: xmlscan.Scanner{Data: buffer}, name: name, source: source}, nil
}

func (p *part) close() { _ = p.source.Close() } // a read has returned any failure

func (p *part) fail(err error) {
	p.err = cmp.Or(p.err, fmt.Errorf("its part %s is damaged (%w); fetch it again", quote.Excerpt(p.name), err))
}

var errMalformed = errors.New("the XML is not well-formed")

// next returns Unfinished at the end, and after a failure. A token is valid until the next call.
func (p *part) next() xmlscan.Kind {
	for p.err == nil {
		switch kind := p.Next(); kind {
		case xmlscan.Unfinished:
			if p.refill() {
				continue
			}
			if p.depth != 0 || !p.hasTag {
				p.fail(errMalformed)
			}
			return kind
		case xmlscan.Broken:
			p.fail(errMalformed)
		case xmlscan.Start:
			if p.hasTag = true; !p.IsEmpty {
				p.depth++
			}
			return kind
		case xmlscan.End:
			if p.depth--; p.depth < 0 {
				p.fail(errMalformed)
			}
			return kind
		default:
			return kind
		}
	}
	return xmlscan.Unfinished
}

// refill keeps the bytes from At on, and reads more. It returns false if there are none.
func (p *part) refill() bool {
	if p.ended {
		return false
	}

	p.Data, p.At = p.Data[:copy(p.Data, p.Data[p.At:])], 0
	if len(p.Data) > maxToken {
		p.fail(fmt.Errorf("a tag or a text has over %s", humanize.IBytes(maxToken)))
		return false
	}
	p.Data = slices.Grow(p.Data, len(p.Data))

	n, err := io.ReadFull(p.source, p.Data[len(p.Data):cap(p.Data)])
	p.Data, p.ended = p.Data[:len(p.Data)+n], err != nil
	if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF { // a cut part leaves its elements open
		p.fail(err)
	}
	return true
}

func (p *part) appendText(dst, text []byte) []byte {
	dst, ok := xmlscan.AppendText(dst, text)
	if !ok {
		p.fail(errMalformed)
	}
	return dst
}

// appendContent appends the text of the element that has just started, and passes its end.
func (p *part) appendContent(dst []byte) []byte {
	for depth := p.depth; !p.IsEmpty || p.depth > depth; {
		switch p.next() {
		case xmlscan.Text:
			dst = p.appendText(dst, p.Body)
		case xmlscan.CDATA:
			dst = xmlscan.AppendLines(dst, p.Body)
		case xmlscan.Start, xmlscan.Unfinished:
			p.fail(errMalformed)
			return dst
		case xmlscan.End:
			return dst
		}
		if len(dst) > maxStringsBytes {
			p.fail(errors.New("a text is too long"))
		}
	}
	return dst
}

// appendString appends the runs of the rich text that has just started, without the hints to its pronunciation.
func (p *part) appendString(dst []byte) []byte {
	start, depth, hintDepth := len(dst), p.depth, 0
	for isOpen := !p.IsEmpty; isOpen; isOpen = p.depth >= depth && p.err == nil {
		kind := p.next()
		if p.depth < hintDepth {
			hintDepth = 0
		}
		if kind != xmlscan.Start || hintDepth > 0 || p.IsEmpty {
			continue
		}

		switch string(xmlscan.Local(p.Name)) {
		case "t":
			dst = p.appendContent(dst)
		case "rPh":
			hintDepth = p.depth
		}
	}
	return unescape(dst, start)
}

// unescape replaces each _xHHHH_ from an offset on. That is how a workbook holds what XML cannot.
func unescape(text []byte, start int) []byte {
	if !bytes.Contains(text[start:], []byte("_x")) {
		return text
	}

	rest := text[start:]
	for text = text[:start]; len(rest) > 0; {
		r := escapedAt(rest)
		if r < 0 {
			text, rest = append(text, rest[0]), rest[1:]
			continue
		}
		rest = rest[escapeBytes:]
		if pair := utf16.DecodeRune(r, escapedAt(rest)); pair != utf8.RuneError {
			r, rest = pair, rest[escapeBytes:]
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}

const escapeBytes = len("_x0000_")

// escapedAt returns the code unit of the escape that starts text, or -1.
func escapedAt(text []byte) rune {
	if len(text) < escapeBytes || text[0] != '_' || text[1] != 'x' || text[escapeBytes-1] != '_' {
		return -1
	}
	code, err := strconv.ParseUint(string(text[2:escapeBytes-1]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(code)
}

// sharedStrings are those to which cells refer by number.
type sharedStrings struct {
	text []byte
	ends []uint32 // after a first 0
}

func (b *book) readStrings() (all sharedStrings, _ error) {
	if all.ends = []uint32{0}; b.stringsPart == "" {
		return all, nil
	}
	p, err := b.open(b.stringsPart, maxStringsBytes)
	if err != nil {
		return all, err
	}
	defer p.close()

	for kind := p.next(); kind != xmlscan.Unfinished; kind = p.next() {
		if kind == xmlscan.Start && string(xmlscan.Local(p.Name)) == "si" {
			all.text = p.appendString(all.text)
			all.ends = append(all.ends, uint32(len(all.text)))
		}
	}
	return all, p.err
}
