// Package document finds the records inside a JSON or an XML document, as a stream.
//
// A path says where they are. What lies elsewhere is passed over, and any other collection of records there is noted, so
// that a guessed path cannot hide one.
package document

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
)

// Path is where the records are. It is JSON's if it starts with $, and otherwise XML's.
type Path struct {
	text  string
	steps []string
	// isRelative is set if the steps may start at any element.
	isRelative bool
}

// anyName is the step that matches every key or element.
const anyName = "*"

// ParsePath reads one such as $.data.items, $['a b'], /orders/order or order.
func ParsePath(text string) (p *Path, err error) {
	if p = (&Path{text: strings.TrimSpace(text)}); p.IsJSON() {
		p.steps, err = parseKeys(p.text[1:])
	} else {
		err = p.parseElements()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is no path such as $.data, for JSON, or /orders/order, for XML", quote.Excerpt(text))
	}
	return p, nil
}

// IsJSON reports whether the documents are JSON.
func (p *Path) IsJSON() bool { return strings.HasPrefix(p.text, "$") }

// Collection is some records that share a path.
type Collection struct {
	Path  string
	Bytes int64
}

// maxCollections is how many are told apart.
const maxCollections = 8

// splitter finds the records of one file.
type splitter interface {
	// split appends the whole records in the next bytes of the file, and says how many of those it has used.
	split(records []record.Span, data []byte, final bool) (_ []record.Span, used int, err error)
	// finish is told that the file has ended.
	finish() error
	// others returns the collections so far that are not at the path.
	others() []Collection
}

var errCutShort = errors.New("the document is not closed, so the file is probably cut short; fetch it again")

// Options say how a file is read.
type Options struct {
	Path *Path
	// Charset is nil for UTF-8, or for what an XML document declares.
	Charset   *charset.Charset
	MaxRecord int
	// IsCut says that the stream is only the start of the file.
	IsCut bool
	// OnOthers, if set, is told of the collections that are not at the path. Its error ends the reading.
	OnOthers func([]Collection) error
}

type reader struct {
	Options
	splitter
	stream    io.Reader
	blockSize int
	pending   []byte // read, and not yet used
}

// NewReader reads a file's records as UTF-8. An offset is in that text.
func NewReader(stream io.Reader, o Options, blockSize int) (record.Reader, error) {
	r := &reader{Options: o, blockSize: blockSize, splitter: newXMLSplitter(o.Path)}
	if o.Path.IsJSON() {
		r.splitter = newJSONSplitter(o.Path)
	}

	var err error
	r.stream, err = Decode(stream, o.Charset)
	return record.NewSerialReader(r.fill), err
}

// Decode returns a document as UTF-8. With no charset, it goes by a byte-order mark or by XML's declaration.
func Decode(stream io.Reader, cs *charset.Charset) (_ io.Reader, err error) {
	if cs == nil {
		const enough = 256
		buffered := bufio.NewReaderSize(stream, enough)
		head, _ := buffered.Peek(enough) // the first read returns any error again
		if cs, err = declaredCharset(head); err != nil {
			return nil, err
		}
		stream = buffered
	}
	return cs.NewReader(stream), nil
}

func (r *reader) fill(b *record.Block) (ended bool, err error) {
	// Reading as much again as is pending keeps the search of a long record linear.
	size := len(r.pending) + max(r.blockSize, min(len(r.pending), r.MaxRecord-len(r.pending)))
	data := append(slices.Grow(b.Data, size), r.pending...)
	for len(data) < size && err == nil {
		var n int
		n, err = r.stream.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	if ended = err == io.EOF; err != nil && !ended {
		return true, err
	}
	if b.Offset == 0 && bytes.HasPrefix(data, []byte(record.BOM)) {
		copy(data, "   ") // so that the offsets stay true
	}

	var used int
	final := ended && !r.IsCut
	if b.Records, used, err = r.split(b.Records, data, final); err != nil {
		return true, fmt.Errorf("byte %d: %w", b.Offset+int64(used), err)
	}
	b.Data, r.pending = data[:used], append(r.pending[:0], data[used:]...)
	return ended, r.check(b, final)
}

func (r *reader) check(b *record.Block, final bool) error {
	unused := record.Span{Start: len(b.Data), End: len(b.Data) + len(r.pending)}
	for _, span := range append(b.Records, unused) {
		if span.End-span.Start > r.MaxRecord {
			return fmt.Errorf("the record at byte %d is longer than %d bytes, or is broken; if it holds the records, "+
				"give their path, and if it is one, raise %s", b.Offset+int64(span.Start), r.MaxRecord, tabledef.MaxRecordBytes)
		}
	}

	if final {
		if err := r.finish(); err != nil {
			return err
		}
	}
	if r.OnOthers != nil {
		if others := r.others(); others != nil {
			return r.OnOthers(others)
		}
	}
	return nil
}

// missingPath is the error of a document with nothing at the path.
func missingPath(p *Path, others []Collection) error {
	hint := "correct the path, or fetch the right file"
	if others != nil {
		hint = "it has records at " + quote.Visible(others[0].Path)
	}
	return fmt.Errorf("the document has nothing at %s; %s", quote.Visible(p.text), hint)
}

// Outline is what a file holds, with no path to go by.
type Outline struct {
	// Collections are the likely records. None is inside another.
	Collections []Collection
	// Documents counts the values or the elements at the top that have begun, and Bytes all that was read.
	Documents int
	Bytes     int64
}

// NewOutline reads a stream of UTF-8, which may be cut anywhere.
func NewOutline(stream io.Reader, isJSON bool) (o Outline, err error) {
	const blockSize, maxValue = 256 << 10, 64 << 20
	json, xml := newJSONSplitter(nil), newXMLSplitter(nil)
	r := &reader{Options: Options{MaxRecord: maxValue, IsCut: true}, splitter: xml, stream: stream, blockSize: blockSize}
	if isJSON {
		r.splitter = json
	}

	var b record.Block
	for ended := false; !ended && err == nil; b.Offset += int64(len(b.Data)) {
		b.Data = b.Data[:0]
		ended, err = r.fill(&b)
	}
	o.Bytes, o.Documents, o.Collections = b.Offset, json.documents+xml.documents, r.others()
	if o.Collections == nil && !isJSON {
		o.Collections = xml.onlyRecord()
	}
	return o, err
}
