package sequence

import (
	"bytes"
	"fmt"
	"io"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/writable"
)

// readBytes is the size at which a block of records ends.
const readBytes = 256 << 10

// reader finds the records of one file. An offset is where a record would be if each had a line of its own.
type reader struct {
	in        *rowgroup.Stream
	header    *writable.Header // nil if the file is empty
	maxRecord int
	skipped   *record.Skipped

	pending          int64 // the values left in a compressed block
	lengths, values  rowgroup.Bytes
	keys, lengthRoom []byte
	valueRoom        []byte
}

func (container) NewReader(source io.Reader, maxRecord int) (record.Reader, error) {
	r := &reader{in: rowgroup.NewStream(source), maxRecord: maxRecord}
	serial := record.NewSerialReader(func(b *record.Block) (ended bool, err error) {
		err = rowgroup.Catch(title, func() error { ended = r.header == nil || r.fill(b); return nil })
		return ended, err
	})
	r.skipped = serial.Skipped()

	return serial, rowgroup.Catch(title, func() (err error) {
		if r.in.AtEnd() {
			return nil
		}
		if head := r.in.Peek(fileformat.HeadBytes); !writable.IsSequenceFile(head) {
			return fileformat.WrongFormat("a SequenceFile", head)
		}
		r.header, err = writable.ReadHeader(r.in)
		if err == nil && r.header.ValueClass != textClass && r.header.ValueClass != bytesClass {
			err = fmt.Errorf("its values are of the class %s, and skep reads only Text and BytesWritable", quote.Excerpt(r.header.ValueClass))
		}
		return err
	})
}

func (r *reader) fill(b *record.Block) (ended bool) {
	for len(b.Data) < readBytes {
		value, found := r.nextValue()
		if !found {
			return true
		}
		var length int64
		if r.header.ValueClass == textClass {
			length = writable.VLong(&value)
		} else {
			length = writable.Int(&value)
		}
		if length != int64(len(value)) {
			rowgroup.Corrupt("a value does not have the length that it claims")
		} else if len(value) > r.maxRecord {
			rowgroup.Corrupt("a record is longer than %d bytes; raise %s", r.maxRecord, tabledef.MaxRecordBytes)
		}
		b.Records = append(b.Records, record.Span{Start: len(b.Data), End: len(b.Data) + len(value)})
		b.Data = append(append(b.Data, value...), '\n')
	}
	return false
}

func (r *reader) nextValue() (value rowgroup.Bytes, found bool) {
	for r.pending == 0 {
		if len(r.lengths)+len(r.values) > 0 {
			rowgroup.Corrupt("a block has more values than it counts")
		}
		synced := r.header.PassSyncs(r.in)
		switch {
		case r.in.AtEnd() && synced && r.header.InBlocks:
			rowgroup.Corrupt("the file is cut short; fetch it again")
		case r.in.AtEnd():
			return nil, false
		case !r.header.InBlocks:
			return r.readPair(), true
		case !synced:
			rowgroup.Corrupt("a block does not end at the file's sync marker")
		}
		r.readBlock()
	}
	r.pending--
	return r.values.Take(writable.VLong(&r.lengths)), true
}

func (r *reader) readPair() rowgroup.Bytes {
	length, keyLength := writable.Int(r.in), writable.Int(r.in)
	r.noteKeys(r.in.Take(keyLength))
	return r.expand(&r.valueRoom, r.in.Take(length-keyLength))
}

func (r *reader) readBlock() {
	if r.pending = writable.VLong(r.in); r.pending < 0 || r.header.Codec == nil {
		rowgroup.Corrupt("a block has an impossible count, or no codec")
	}
	r.expand(&r.keys, writable.Text(r.in)) // their lengths, which only the codec checks
	r.noteKeys(r.expand(&r.keys, writable.Text(r.in)))
	r.lengths = r.expand(&r.lengthRoom, writable.Text(r.in))
	r.values = r.expand(&r.valueRoom, writable.Text(r.in))
}

func (r *reader) expand(room *[]byte, stored []byte) rowgroup.Bytes {
	if r.header.Codec == nil {
		return stored
	}
	*room = r.header.Expand((*room)[:0], stored, rowgroup.MaxBytes)
	return *room
}

// noteKeys looks for a key that is not empty, which writing the file again would lose.
func (r *reader) noteKeys(keys []byte) {
	if bytes.Count(keys, []byte{0}) < len(keys) {
		r.skipped.HasKeys.Store(true)
	}
}
