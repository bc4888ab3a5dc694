package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/recordcodec"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Editor copies a file with some records deleted or changed. Every other byte is kept, except GEEK's markers,
// which are generated again. Records are identified by their offsets, in ascending order.
type Editor struct {
	w       *Writer
	name    string
	sources []io.Closer
	reader  record.Reader
	block   record.Block
	next    int // in block.Records

	unsent bytes.Buffer // what the reader has read, from offset on
	offset int64
	// afterEdit is set if the next byte to send did not follow the byte last in the old file.
	afterEdit bool
	last      byte

	layout *serde.Layout // nil unless the file's header gives the order of its columns
	// Under skep.join.short.records, these say whether the last record sought, and the one before it, lack fields.
	atShort, afterShort bool
	// afterOpenQuote is set once a record that is kept ends inside quotes.
	afterOpenQuote bool
	expected       *schema.Batch // the row that a changed record must read back as
	plain, stored  []byte
}

// NewEditor starts to copy a file to out, with the same compression. The caller must close it.
func (t *Format) NewEditor(file datasource.File, out io.Writer, strict bool) (datasource.Editor, error) {
	if t.Documents != nil {
		return nil, errWritesDocument
	}
	compression, err := t.codecFor(file.Name)
	if err != nil {
		return nil, err
	}
	source, _, err := file.Open()
	if err != nil {
		return nil, err
	}
	e := &Editor{name: file.Name, sources: []io.Closer{source}, expected: schema.NewBatch(t.Columns)}
	if compression != nil {
		source = compression.NewReader(source)
		e.sources = append(e.sources, source)
	}
	buffered := bufio.NewReader(source)
	cs := t.framing.Charset
	var stream io.Reader = buffered
	if cs.Streams() {
		head, _ := buffered.Peek(4) // the first read returns any error again
		cs = cs.Like(head)
		stream = cs.NewReader(stream)
	}
	e.reader = record.NewStreamReader(io.TeeReader(stream, &e.unsent), t.framing, defaultBlockSize)
	encoder, _ := t.serde.NewEncoder(&t.framing) // the editor needs only AppendField, which works despite an error
	if e.w, err = t.newWriter(out, datasource.WriteOptions{Name: file.Name, Strict: strict}, encoder, cs); err != nil {
		e.Close()
		return nil, e.wrap(err)
	}
	return e, nil
}

func (e *Editor) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", quote.Visible(e.name), err)
}

// send writes bytes. If an edit puts an LF right after a CR, it adds another LF, so that two line breaks do not become one CRLF.
func (e *Editor) send(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if e.afterEdit && e.last == '\r' && data[0] == '\n' && string(e.w.format.framing.Terminator()) == "\n" && e.w.format.framing.Delimiter == nil {
		data = append([]byte{'\n'}, data...)
	}
	e.w.started = e.w.started || !e.afterEdit // so that emit does not double the file's byte-order mark
	e.afterEdit = false
	e.last = data[len(data)-1]
	return e.w.emit(data)
}

// copyTo sends the old bytes up to an offset.
func (e *Editor) copyTo(offset int64) error {
	data := e.unsent.Next(int(offset - e.offset))
	e.offset = offset
	if e.w.format.framing.Charset.Streams() && bytes.ContainsRune(data, '\uFFFD') {
		return errors.New("it has invalid bytes, which could not be kept; repair it, or copy its rows with INSERT OVERWRITE")
	}
	return e.send(data)
}

// replace writes other bytes in place of a span of the block.
func (e *Editor) replace(old record.Span, with []byte) error {
	if err := e.copyTo(e.block.Offset + int64(old.Start)); err != nil {
		return err
	}
	e.unsent.Next(old.End - old.Start)
	e.offset += int64(old.End - old.Start)
	e.afterEdit = true
	return e.send(with)
}

// seek keeps the records before an offset, and reports whether a record starts there. If so, that record is at e.next-1. A
// negative offset keeps all the remaining records.
func (e *Editor) seek(offset int64) (found bool, err error) {
	for err == nil {
		if e.next == len(e.block.Records) {
			blockNumber, more := e.reader.Claim()
			err = e.copyTo(max(e.offset, e.block.Offset+int64(len(e.block.Data))))
			if err != nil || !more {
				break
			}
			e.next = 0
			err = e.reader.Read(blockNumber, &e.block)
			continue
		}
		span := e.block.Records[e.next]
		e.next++
		e.arrange()
		e.afterShort, e.atShort = e.atShort, e.isShort(span)
		if offset >= 0 && e.block.Offset+int64(span.Start) >= offset {
			return e.block.Offset+int64(span.Start) == offset, nil
		}
		e.afterOpenQuote = e.afterOpenQuote || e.w.format.framing.HasOpenQuote(span.Of(e.block.Data))
		err = e.keep(span)
	}
	return false, err
}

// arrange applies the file's header, which is complete once there is a record.
func (e *Editor) arrange() {
	if t := e.w.format; e.layout == nil && t.headerColumns == headerByName {
		e.layout, _ = t.layoutOf(e.reader.Skipped().LastHeader)
		e.w.decoder.(serde.Arranger).Arrange(e.layout)
	}
}

// isShort reports whether the table joins short records, and this one was left short.
func (e *Editor) isShort(span record.Span) bool {
	t := e.w.format
	if t.framing.Joining == nil {
		return false
	}
	want := t.delimiterCount(e.layout)
	return t.framing.Joining.Count(span.Of(e.block.Data), want) < want
}

// keep leaves a record unchanged, except that it regenerates GEEK's markers, so that their word counts stay correct.
func (e *Editor) keep(span record.Span) error {
	geek, isGeek := e.w.format.codec.(recordcodec.Geek)
	if !isGeek {
		return nil
	}
	e.plain, _ = geek.Decode(e.plain[:0], span.Of(e.block.Data)) // it never fails
	e.stored = e.w.encodeRecord(e.stored[:0], e.plain)
	e.w.scratch, _ = geek.Decode(e.w.scratch[:0], e.stored)
	if len(bytes.Trim(e.plain, "\r\n")) == 0 || !bytes.Equal(e.w.scratch, e.plain) || !e.w.isOneRecord(e.stored) {
		return nil // new markers would change how the record reads, so keep the old ones
	}
	return e.replace(span, e.stored)
}

var errNearShort = errors.New("a record with too few fields could be joined to another by this change; use INSERT OVERWRITE")

var errOpenQuote = errors.New("it has a quote that is not closed, and this change could close it and join records; " +
	"delete that record first, or use INSERT OVERWRITE")

// findRecord returns the record at an offset, and where its terminator ends.
func (e *Editor) findRecord(offset int64) (span record.Span, end int, err error) {
	switch found, err := e.seek(offset); {
	case err != nil:
		return span, 0, err
	case !found:
		return span, 0, errors.New("the file changed while the statement ran; run it again")
	case e.afterShort:
		return span, 0, errNearShort
	case e.afterOpenQuote || e.reader.Skipped().OpenQuote:
		return span, 0, errOpenQuote
	}
	span, end = e.block.Records[e.next-1], len(e.block.Data)
	if e.next < len(e.block.Records) {
		end = e.block.Records[e.next].Start
	} else if d := e.w.format.framing.Delimiter; d != nil {
		end = min(end, span.End+d.Len())
	}
	return span, end, nil
}

// Delete drops the record at an offset.
func (e *Editor) Delete(offset int64) error {
	span, end, err := e.findRecord(offset)
	if err == nil {
		err = e.replace(record.Span{Start: span.Start, End: end}, nil)
	}
	return e.wrap(err)
}

// Update changes the record at an offset. Values has an entry for each column: nil to keep the field's bytes, or else
// the vector whose row is its new value.
func (e *Editor) Update(offset int64, values []*schema.Vector, row int) error {
	span, end, err := e.findRecord(offset)
	if err != nil {
		return e.wrap(err)
	}
	if e.atShort {
		return e.wrap(errNearShort)
	}
	e.w.rows = e.block.RecordsBefore() + int64(e.next) - 1
	if err = e.patch(span.Of(e.block.Data), values, row); err != nil {
		return e.wrap(err)
	}
	if e.w.format.framing.HasOpenQuote(e.stored) {
		return e.wrap(errOpenQuote)
	}
	if end == span.End && len(bytes.Trim(e.stored, "\r\n")) == 0 {
		e.stored = append(e.stored, e.w.format.framing.Terminator()...) // without a terminator, a reader would not see this last record
	}
	return e.wrap(e.replace(span, e.stored))
}

// patch puts the changed record in e.stored, and checks it.
func (e *Editor) patch(old []byte, values []*schema.Vector, row int) (err error) {
	w, t := e.w, e.w.format
	if old, _, err = t.appendPlain(nil, old, e.layout); err != nil {
		return w.refuse(0, serde.WholeRecord, err.Error())
	}
	if _, err = w.decode(old, []record.Span{{End: len(old)}}); err != nil {
		return w.refuse(0, serde.WholeRecord, err.Error())
	}
	e.expected.Reset()
	e.expected.Len = 1
	fields := make([][]byte, t.fieldCount(e.layout))
	for column, v := range values {
		if v == nil {
			vec.AppendFrom(e.expected.Vectors[column], w.readBack.Vectors[column], 0)
			continue
		}
		vec.AppendFrom(e.expected.Vectors[column], v, row)
		field := column
		if e.layout != nil {
			if field = e.layout.FieldOf[column]; field < 0 {
				return w.refuse(0, column, "the file's header lacks this column; use INSERT OVERWRITE")
			}
		}
		if fields[field], err = w.encoder.AppendField([]byte{}, column, v, row); err != nil {
			return w.refuse(0, column, err.Error())
		}
	}
	if e.plain, err = t.serde.Splice(e.plain[:0], old, fields); err != nil {
		return w.refuse(0, serde.WholeRecord, err.Error())
	}
	e.stored = append(e.stored[:0], e.plain...)
	if t.codec != nil {
		e.stored = w.encodeRecord(e.stored[:0], e.plain)
		if e.plain, err = t.codec.Decode(e.plain[:0], e.stored); err != nil {
			return w.refuse(0, serde.WholeRecord, "the record would be left out when it is read: "+err.Error())
		}
	}
	return e.verify(values)
}

// verify runs the Writer's checks on one changed record. It allows the problems that the record already had.
func (e *Editor) verify(changed []*schema.Vector) error {
	w := e.w
	w.plain.reset()
	w.plain.end(append(w.plain.data, e.plain...), nil)
	if _, err := w.decode(w.plain.data, w.plain.spans); err != nil {
		return w.refuse(0, serde.WholeRecord, err.Error())
	}
	for column, v := range e.expected.Vectors {
		got := w.readBack.Vectors[column]
		if vec.Same(v, 0, got, 0) {
			continue
		}
		if !sameExceptEmpty(v, 0, got, 0) || (changed[column] != nil && w.encoder.Diagnose(column, v, 0) != "") {
			return w.fieldsError(e.expected, 0)
		}
		if err := w.reportEmpty(0, column, v, got, 0); err != nil {
			return err
		}
	}
	w.stored.reset()
	w.stored.end(append(w.stored.data, e.stored...), w.format.framing.Terminator())
	return w.verifyFraming(e.expected, &w.stored)
}

// Finish copies the rest, and ends the new file.
func (e *Editor) Finish() error {
	_, err := e.seek(-1)
	if err == nil {
		err = e.copyTo(e.offset + int64(e.unsent.Len()))
	}
	if err == nil {
		err = e.w.end()
	}
	return e.wrap(err)
}

// Tally returns the new values that will read back changed.
func (e *Editor) Tally() *datasource.Tally { return e.w.Tally() }

// Close closes the old file.
func (e *Editor) Close() {
	for _, source := range e.sources {
		_ = source.Close() // nothing was written
	}
}
