package sequence

import (
	"bytes"
	"io"

	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/writable"
	"github.com/skep/skep/internal/value/scalar"
)

// blockBytes is the size of the values at which a compressed block ends, as in Hadoop.
const blockBytes = 1_000_000

// emptyKey is a BytesWritable of no bytes, which is the key that Hive writes.
const emptyKey = "\x00\x00\x00\x00"

// writer implements [text.RecordWriter].
type writer struct {
	out    io.Writer
	header writable.Header
	stored []byte

	// The block that is being filled.
	count           int
	lengths, values []byte
}

func (c container) NewWriter(out io.Writer) (text.RecordWriter, error) {
	w := &writer{out: out, header: writable.Header{KeyClass: bytesClass, ValueClass: textClass, Codec: c.codec, InBlocks: c.inBlocks}}
	_, err := out.Write(w.header.Append(nil))
	return w, err
}

func (w *writer) WriteRecords(data []byte, records []record.Span) error {
	if !w.header.InBlocks {
		return w.writePairs(data, records)
	}
	for _, span := range records {
		start := len(w.values)
		w.values = writable.AppendText(w.values, span.Of(data))
		w.lengths = scalar.AppendVLong(w.lengths, len(w.values)-start)
		if w.count++; len(w.values) >= blockBytes {
			if err := w.writeBlock(); err != nil {
				return err
			}
		}
	}
	return nil
}

// writePairs writes records one by one. A marker comes between each two batches.
func (w *writer) writePairs(data []byte, records []record.Span) (err error) {
	if len(records) == 0 {
		return nil
	}
	if w.stored = w.stored[:0]; w.count > 0 {
		w.stored = w.header.AppendSync(w.stored)
	}
	w.count += len(records)
	for _, span := range records {
		start := len(w.stored)
		w.stored = append(writable.AppendInt(writable.AppendInt(w.stored, 0), len(emptyKey)), emptyKey...)
		w.values = writable.AppendText(w.values[:0], span.Of(data))
		if w.stored, err = w.header.Compress(w.stored, w.values); err != nil {
			return err
		}
		writable.AppendInt(w.stored[:start], len(w.stored)-start-8)
	}
	_, err = w.out.Write(w.stored)
	return err
}

func (w *writer) writeBlock() error {
	w.stored = scalar.AppendVLong(w.header.AppendSync(w.stored[:0]), w.count)
	keyLengths, keys := bytes.Repeat([]byte{byte(len(emptyKey))}, w.count), bytes.Repeat([]byte(emptyKey), w.count)
	for _, buffer := range [][]byte{keyLengths, keys, w.lengths, w.values} {
		compressed, err := w.header.Compress(nil, buffer)
		if err != nil {
			return err
		}
		w.stored = writable.AppendText(w.stored, compressed)
	}
	w.count, w.lengths, w.values = 0, w.lengths[:0], w.values[:0]
	_, err := w.out.Write(w.stored)
	return err
}

func (w *writer) Close() error {
	if !w.header.InBlocks || w.count == 0 {
		return nil
	}
	return w.writeBlock()
}
