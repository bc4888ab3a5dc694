package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Writer writes one file. It decodes each batch before it writes any of it, and fails if the rows would not be the same. After a
// failure the file is unusable.
type Writer struct {
	format       *Format
	options      datasource.WriteOptions
	out          io.Writer
	closers      []io.Closer  // outermost first
	container    RecordWriter // nil unless the format has a Container
	encoder      serde.Encoder
	encodeRecord func(dst, record []byte) []byte // the record codec's encoder, or nil
	rows         int64                           // the number of rows before the current batch
	started      bool
	tally        datasource.Tally
	relay        vec.Relay[*Writer] // encodes and verifies on other goroutines
	prepared     *records           // by one of those

	plain, stored records
	ends          []int
	verifier
}

// records is some records, each followed by the terminator.
type records struct {
	data  []byte
	spans []record.Span
}

func (r *records) reset() { r.data, r.spans = r.data[:0], r.spans[:0] }

// end adds a record and its terminator. The argument data is r.data with the record appended.
func (r *records) end(data, terminator []byte) {
	r.spans = append(r.spans, record.Span{Start: len(r.data), End: len(data)})
	r.data = append(data, terminator...)
}

// NewWriter starts a file. The caller must close the writer, and then out.
func (t *Format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	if options.ForHive && t.writeNotice != "" {
		return nil, errors.New("the table's own engine would misread the file: " + t.writeNotice)
	}
	encoder, err := t.newEncoder()
	if err != nil {
		return nil, err
	}
	w, err := t.newWriter(out, options, encoder, t.framing.Charset)
	if err != nil {
		return nil, err
	}
	return w, w.writeHeader()
}

func (t *Format) newWriter(out io.Writer, options datasource.WriteOptions, encoder serde.Encoder, cs *charset.Charset) (*Writer, error) {
	w := &Writer{format: t, options: options, out: out, encoder: encoder, verifier: newVerifier(t)}
	w.relay = w.newRelay()
	if t.codec != nil {
		w.encodeRecord = t.codec.NewEncoder()
	}
	if t.Container != nil {
		container, err := t.Container.NewWriter(out)
		w.container, w.closers = container, []io.Closer{container}
		return w, err
	}
	compression, err := t.codecForNew(options.Name)
	if err != nil {
		return nil, err
	}
	if compression != nil {
		compressor, err := compression.NewWriter(out)
		if err != nil {
			return nil, err
		}
		w.out = compressor
		w.closers = []io.Closer{compressor}
	}
	if cs.Streams() {
		transcoder := cs.NewWriter(w.out)
		w.out = transcoder
		w.closers = slices.Insert(w.closers, 0, io.Closer(transcoder))
	}
	return w, nil
}

// Write adds rows, whose columns must be the format's.
func (w *Writer) Write(batch *schema.Batch) error {
	defer func() { w.rows += int64(batch.Len) }()
	if w.encodeRecord == nil && w.relay.Pays(w.rows) { // a record codec must see the records in order
		return w.relay.Send(w.format.Columns, batch, w.rows)
	}
	prepared, err := w.prepare(batch)
	if err != nil {
		return err
	}
	return w.emitPrepared(prepared)
}

func (w *Writer) newRelay() vec.Relay[*Writer] {
	return vec.Relay[*Writer]{
		Threads: w.options.Threads,
		New: func() (worker *Writer, err error) {
			worker = &Writer{format: w.format, options: w.options, verifier: newVerifier(w.format)}
			worker.encoder, err = w.format.serde.NewEncoder(&w.format.framing)
			return worker, err
		},
		Work: func(worker *Writer, batch *schema.Batch, before int64) (err error) {
			worker.rows, worker.tally = before, datasource.Tally{}
			worker.prepared, err = worker.prepare(batch)
			return err
		},
		Take: func(worker *Writer) error {
			w.tally.Add(&worker.tally)
			return w.emitPrepared(worker.prepared)
		},
	}
}

func (w *Writer) emitPrepared(prepared *records) error {
	if w.container != nil {
		return w.container.WriteRecords(prepared.data, prepared.spans)
	}
	return w.emit(prepared.data)
}

// prepare returns a batch's records, after verifying that they read back. They are valid until the next call.
func (w *Writer) prepare(batch *schema.Batch) (*records, error) {
	terminator := w.format.framing.Terminator()
	if err := w.encode(batch, terminator); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.verifySerde(batch), w.verifyForHive(batch)); err != nil {
		return nil, err
	}
	final := &w.plain
	if w.encodeRecord != nil {
		final = &w.stored
		final.reset()
		for _, span := range w.plain.spans {
			final.end(w.encodeRecord(final.data, span.Of(w.plain.data)), terminator)
		}
		if err := w.verifyRecordCodec(batch); err != nil {
			return nil, err
		}
	}
	return final, w.verifyFraming(batch, final)
}

// encode fills w.plain.
func (w *Writer) encode(batch *schema.Batch, terminator []byte) error {
	w.plain.reset()
	if bulk, ok := w.encoder.(serde.BulkEncoder); ok {
		w.ends = w.ends[:0]
		w.plain.data, ok = bulk.AppendRecords(w.plain.data, vec.Extend(&w.ends, batch.Len), batch.Vectors, terminator)
		if ok {
			start := 0
			for _, end := range w.ends {
				w.plain.spans = append(w.plain.spans, record.Span{Start: start, End: end})
				start = end + len(terminator)
			}
			return nil
		}
	}
	for row := range batch.Len {
		data, err := w.encoder.AppendRecord(w.plain.data, batch.Vectors, row)
		if failure, ok := errors.AsType[*serde.RowError](err); ok {
			if _, tooWide := errors.AsType[*serde.WidthError](err); tooWide {
				return w.refuse(row, failure.Column, err.Error())
			}
			return w.refuse(row, failure.Column, fmt.Sprintf("%v; change the value, or use a charset that has it, such as UTF-8", err))
		}
		w.plain.end(data, terminator)
	}
	return nil
}

func (w *Writer) emit(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if !w.started && w.format.framing.Charset.RecordsAreUTF8() && bytes.HasPrefix(data, []byte(record.BOM)) {
		data = append([]byte(record.BOM), data...) // the data starts with U+FEFF, and a reader drops one byte-order mark
	}
	w.started = true
	_, err := w.out.Write(data)
	return err
}

// Close ends the file.
func (w *Writer) Close() error {
	if err := w.relay.Finish(); err != nil {
		return err
	}
	return errors.Join(w.writeTrailer(), w.end())
}

func (w *Writer) end() (err error) {
	for _, closer := range w.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Tally returns the values that were written as Hive writes them, and will read back changed.
func (w *Writer) Tally() *datasource.Tally { return &w.tally }

func (w *Writer) newProblem(row, column int, detail string) *datasource.Problem {
	p := &datasource.Problem{Kind: datasource.Unrepresentable, Record: w.rows + int64(row) + 1, Offset: -1, Detail: detail}
	if column != serde.WholeRecord {
		p.Column = w.format.Columns[column].Name
	}
	return p
}

func (w *Writer) refuse(row, column int, reason string) error {
	return errors.New(w.newProblem(row, column, reason).String())
}

// reportChanged reports a value that the format cannot represent exactly, so that it will read back changed.
func (w *Writer) reportChanged(row, column int, detail string) error {
	return w.options.ReportChanged(&w.tally, func() *datasource.Problem { return w.newProblem(row, column, detail) })
}

// reportEmpty reports a value that differs from what is read back only in the kind of its empty parts.
func (w *Writer) reportEmpty(row, column int, v, got *schema.Vector, gotRow int) error {
	return w.options.ReportChanged(&w.tally, func() *datasource.Problem {
		if !isNullOrEmpty(v, row) {
			return w.newProblem(row, column, "an empty or NULL part of the value will read back as another empty value")
		}
		return w.newProblem(row, column, fmt.Sprintf("%s will read back as %s", showEmpty(v, row), showEmpty(got, gotRow)))
	})
}

func showEmpty(v *schema.Vector, row int) string {
	if v.Nulls[row] {
		return "NULL"
	}
	return quote.Excerpt(v.Text(row))
}
