package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/wording"
)

// headroom is kept free before a block's bytes, for the unfinished record of the block before.
const headroom = 16 << 10

// SplitReader is the Reader that splits a file at its record delimiters.
//
// A goroutine claims a block number and then reads that block. If the file has random access, blocks are read concurrently. Then
// each block, in file order, runs a short serial step (takeWholeRecords). It takes the unfinished record from the block before,
// and leaves its own for the next. So every block starts at the start of a record, even with a delimiter such as "||", where a
// reader that starts in mid-file cannot find the record boundaries.
type SplitReader struct {
	skipped *Skipped // a scan keeps it after the file has ended, so it must not keep the reader and its buffers alive

	framing   Framing
	blockSize int
	stream    io.Reader
	file      io.ReaderAt // in place of stream
	size      int64

	mu             sync.Mutex
	currentChanged *sync.Cond
	claimed        int64
	current        int64 // the block whose serial step is next; only its goroutine uses the fields below
	finished       bool

	pending         []byte // bytes that were read, and are not yet in any block
	offset          int64  // of pending in the file
	rescanAt        int    // pending is not searched again until it has this length
	headerLeft      int
	started, inBody bool
	want            int // the result of Joining.Want, once the header has been read

	numbering Numbering
}

// NewStreamReader returns a reader of a stream. It reads one block at a time.
func NewStreamReader(stream io.Reader, framing Framing, blockSize int) *SplitReader {
	r := &SplitReader{framing: framing, blockSize: blockSize, stream: stream, headerLeft: framing.Header}
	r.currentChanged = sync.NewCond(&r.mu)
	r.skipped = &Skipped{}
	return r
}

// NewFileReader returns a reader of the first size bytes of a file. It can read several blocks concurrently.
func NewFileReader(file io.ReaderAt, size int64, framing Framing, blockSize int) *SplitReader {
	r := NewStreamReader(nil, framing, blockSize)
	r.file, r.size = file, size
	return r
}

// Claim implements [Reader].
func (r *SplitReader) Claim() (number int64, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || (r.file != nil && r.claimed*int64(r.blockSize) > r.size) {
		return 0, false
	}
	r.claimed++
	return r.claimed - 1, true
}

// Skipped implements [Reader].
func (r *SplitReader) Skipped() *Skipped { return r.skipped }

// Busy implements [Reader].
func (r *SplitReader) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.file == nil && r.claimed > r.current
}

// Read implements [Reader].
func (r *SplitReader) Read(number int64, b *Block) error {
	b.splitter.Syntax = r.framing.Syntax
	b.Data, b.Records, b.Joined, b.StartsBody = nil, b.Records[:0], 0, false
	skipped := 0
	defer func() { r.numbering.Add(number, skipped, b) }()

	var n int
	var err error
	if r.file != nil {
		n, err = r.read(number, b)
	}
	r.mu.Lock()
	for r.current != number {
		r.currentChanged.Wait()
	}
	finished := r.finished
	r.mu.Unlock()

	if finished {
		err = nil
	} else {
		if r.file == nil {
			n, err = r.read(number, b)
		}
		finished = n < r.blockSize
		if err == nil {
			skipped, err = r.takeWholeRecords(b, n, finished)
		}
	}

	want := r.want
	r.mu.Lock()
	r.current = number + 1
	r.finished = finished || err != nil
	r.mu.Unlock()
	r.currentChanged.Broadcast()
	if err != nil {
		return err
	}
	b.Records, _ = b.splitter.Split(b.Records[:0], b.Data, 0, true)
	b.SpansLines = b.splitter.joinedLines
	if j := r.framing.Joining; j != nil {
		b.Records, b.Joined, _ = b.splitter.join(j, want, b.Data, b.Records, true)
	}
	return r.checkLengths(b.Data, b.Records, b.Offset)
}

// read reads a block's bytes into b.buffer, after the headroom. If n is less than the block size, the file has ended.
func (r *SplitReader) read(number int64, b *Block) (n int, err error) {
	defer panics.Catch(&err) // after a panic, later blocks would wait for this one forever
	if cap(b.buffer) > 8*(headroom+r.blockSize) {
		b.buffer = nil // release the memory of a huge record
	}
	b.buffer = slices.Grow(b.buffer[:0], headroom+r.blockSize)[:headroom+r.blockSize]
	into := b.buffer[headroom:]
	if r.file != nil {
		offset := number * int64(r.blockSize)
		into = into[:min(int64(len(into)), r.size-offset)]
		n, err = r.file.ReadAt(into, offset)
		if n == len(into) {
			return n, nil
		} else if errors.Is(err, io.EOF) {
			err = errors.New("the file became shorter while it was being read")
		}
		return n, err
	}
	// Not io.ReadFull: it reports a short read as io.ErrUnexpectedEOF, which is also the error of a truncated archive.
	for n < len(into) && err == nil {
		var more int
		more, err = r.stream.Read(into[n:])
		n += more
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}

// takeWholeRecords joins the pending bytes to the n bytes just read, puts the whole records in b, and keeps the rest pending.
func (r *SplitReader) takeWholeRecords(b *Block, n int, final bool) (skipped int, err error) {
	defer panics.Catch(&err) // after a panic, later blocks would wait for this one forever
	var data []byte
	if length := len(r.pending) + n; len(r.pending) <= headroom && (final || length >= r.rescanAt) {
		data = b.buffer[headroom+n-length : headroom+n]
		copy(data, r.pending)
	} else {
		if length > cap(r.pending) {
			r.pending = slices.Grow(r.pending, min(3*length, max(r.framing.MaxRecord-length, 0)+r.blockSize)+n)
		}
		r.pending = append(r.pending, b.buffer[headroom:headroom+n]...)
		if !final && length < r.rescanAt {
			return 0, nil
		}
		data = r.pending
		b.buffer, r.pending = r.pending, b.buffer
	}

	if final && r.framing.SkipCtrlZ && r.framing.Length == 0 && !bytes.HasSuffix(r.framing.Terminator(), []byte(CtrlZ)) {
		data = bytes.TrimRight(data, CtrlZ)
	}
	start := 0
	if !r.started && (final || len(data) >= len(BOM)) {
		r.started = true
		if r.framing.Charset.RecordsAreUTF8() && bytes.HasPrefix(data, []byte(BOM)) {
			start = len(BOM)
		}
	}
	if final {
		if data, err = r.dropAfterLastRecord(data, start); err != nil {
			return 0, err
		}
	}
	end := start
	if r.started {
		if start, skipped, err = r.skipHeader(b, data, start, final); err != nil {
			return 0, err
		}
		end = start
		if r.headerLeft == 0 {
			end, err = r.endOfBody(b, data, start, final)
		}
		if j := r.framing.Joining; j != nil && r.headerLeft == 0 && err == nil {
			if r.want == 0 {
				r.want = j.Want(r.skipped.LastHeader)
			}
			if !final {
				end, err = r.endOfJoins(b, data, start, end)
			}
		}
	}
	if final && err == nil {
		err = r.checkEnd(r.inBody || end > start)
	}
	r.skipped.Ended = final && err == nil
	b.Data, b.Offset = data[start:end], r.offset+int64(start)
	b.Records = b.Records[:0]
	b.StartsBody, r.inBody = !r.inBody, r.inBody || end > start
	b.MayEndBody = final || (end == len(data) && (r.file == nil || r.size-r.offset-int64(end) < int64(r.blockSize)))
	r.offset += int64(end)
	r.rescanAt = 0
	if end == 0 {
		// Searching a long record anew after every block would take quadratic time.
		r.rescanAt = min(len(data)+len(data)/4, max(r.framing.MaxRecord, len(data)))
	}
	if end == 0 && len(data) > headroom && &data[0] == &b.buffer[0] {
		b.buffer, r.pending = r.pending, data
	} else {
		r.pending = append(r.pending[:0], data[end:]...)
	}
	return skipped, err
}

// checkUnfinished returns an error if the unfinished record at data[start:] is already too long.
func (r *SplitReader) checkUnfinished(data []byte, start int) error {
	if len(data)-start > r.framing.MaxRecord+2*MaxDelimiter {
		return &TooLongError{Offset: r.offset + int64(start), Limit: r.framing.MaxRecord}
	}
	return nil
}

func (r *SplitReader) checkLengths(data []byte, records []Span, offset int64) error {
	if len(data) <= r.framing.MaxRecord {
		return nil
	}
	for _, record := range records {
		if record.End-record.Start > r.framing.MaxRecord {
			return &TooLongError{Offset: offset + int64(record.Start), Limit: r.framing.MaxRecord}
		}
	}
	return nil
}

// dropAfterLastRecord handles the end of a file of fixed-length records. A line break or Ctrl-Z there is not data.
func (r *SplitReader) dropAfterLastRecord(data []byte, start int) ([]byte, error) {
	length := r.framing.Length
	if length == 0 {
		return data, nil
	}
	end := len(data) - (len(data)-start)%length
	if rest, _ := r.framing.Charset.AppendDecoded(nil, bytes.TrimSuffix(data[end:], []byte(CtrlZ))); len(rest) > 0 && !isLineBreak(rest) {
		return nil, fmt.Errorf("the last record, at byte %d, has %s, not %d; the file is cut short, or its records have another length",
			r.offset+int64(end), wording.Count(len(data)-end, "byte"), length)
	}
	return data[:end], nil
}
