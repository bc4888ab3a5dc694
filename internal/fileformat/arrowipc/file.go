package arrowipc

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
)

// file is an open file or stream.
type file struct {
	io.Closer
	schema *arrow.Schema
	// next returns nil at the end.
	next   func() (arrow.RecordBatch, error)
	budget *budget
}

// budget refuses a record batch that claims more memory than its file could fill.
type budget struct {
	memory.GoAllocator
	limit, used int64
}

// The limits on one record batch, after decompression.
const (
	maxBatchBytes, smallBatchBytes = 2 << 30, 256 << 20
	maxRatio                       = 1000
)

func (b *budget) Allocate(size int) []byte {
	if b.used += int64(size); size < 0 || b.used > b.limit {
		panic(fmt.Sprintf("a record batch claims over %d MiB; if it is real, write smaller ones", b.limit>>20))
	}
	return b.GoAllocator.Allocate(size)
}

func (b *budget) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		return old[:size]
	}
	grown := b.Allocate(size)
	copy(grown, old)
	return grown
}

// callLibrary raises a failure of Arrow's library, which panics on some corrupt files, as corruption.
func callLibrary(call func() error) {
	err := panics.Run(call)
	if panicked, ok := errors.AsType[*panics.Error](err); ok {
		if err, ok = panicked.Cause.(error); !ok {
			err = fmt.Errorf("%v", panicked.Cause)
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		rowgroup.Corrupt("it is cut short; fetch it again, or see why its writer failed")
	} else if err != nil {
		rowgroup.Corrupt("%w", err)
	}
}

// open returns nil if the file has no bytes.
func open(source datasource.File) (*file, error) {
	content, err := fileformat.OpenAt(source)
	if err != nil {
		return nil, err
	}
	if content.Size() == 0 {
		return nil, content.Close()
	}

	f := &file{Closer: content, budget: &budget{limit: min(maxBatchBytes, smallBatchBytes+maxRatio*content.Size())}}
	if err = rowgroup.Guard(title, source.Name, func() error { return f.start(content.SectionReader) }); err != nil {
		return nil, errors.Join(err, content.Close())
	}
	return f, nil
}

func (f *file) start(content *io.SectionReader) error {
	head, err := io.ReadAll(io.NewSectionReader(content, 0, fileformat.HeadBytes))
	if err != nil {
		return err
	} else if !recognise(head) {
		return fileformat.WrongFormat(title, head)
	}

	options := []ipc.Option{
		ipc.WithAllocator(f.budget), ipc.WithBodySizeLimit(min(content.Size(), maxBatchBytes)), ipc.WithEnsureNativeEndian(true),
		ipc.WithMetadataSizeLimit(content.Size()),
	}
	callLibrary(func() error {
		if bytes.HasPrefix(head, []byte(fileMagic)) {
			return f.startFile(content, options)
		}
		return f.startStream(content, options)
	})
	return nil
}

func (f *file) startFile(content *io.SectionReader, options []ipc.Option) error {
	offsets := checkFooter(content)
	reader, err := ipc.NewFileReader(content, options...)
	if err != nil {
		return err
	}

	read := 0
	f.schema, f.next = reader.Schema(), func() (arrow.RecordBatch, error) {
		if read++; read > len(offsets) {
			return nil, nil
		}
		checkMessage(content, offsets[read-1])
		return reader.RecordBatchAt(read - 1)
	}
	return nil
}

func (f *file) startStream(content *io.SectionReader, options []ipc.Option) error {
	messages := checkedMessages{ipc.NewMessageReader(content, options...), content}
	reader, err := ipc.NewReaderFromMessageReader(messages, options...)
	if err != nil {
		return err
	}

	f.schema, f.next = reader.Schema(), func() (arrow.RecordBatch, error) {
		if reader.Next() {
			reader.RecordBatch().Retain() // the collector frees it
			return reader.RecordBatch(), nil
		}
		if reader.Err() == nil && messages.offset() < content.Size() {
			return nil, errors.New("more follows the end of the stream, as if a script had printed several results; send only one")
		}
		return nil, reader.Err()
	}
	return nil
}

// checkedMessages also refuses a stream that stops before its end mark. Every writer adds that unless it fails.
type checkedMessages struct {
	ipc.MessageReader
	content *io.SectionReader
}

func (m checkedMessages) offset() int64 {
	at, _ := m.content.Seek(0, io.SeekCurrent) // this cannot fail
	return at
}

func (m checkedMessages) Message() (*ipc.Message, error) {
	checkMessage(m.content, m.offset())
	return m.MessageReader.Message()
}

// fileScan is one file of a scan. Its groups are parts of record batches, since one of those may be a whole file.
type fileScan struct {
	*file
	format     *format
	projection []int

	record arrow.RecordBatch
	taken  int64 // of its rows
	rows   int64 // of the file's
}

func (s *fileScan) NextGroup() (rowgroup.Group, error) {
	for s.record == nil || s.taken == s.record.NumRows() {
		s.budget.used, s.taken = 0, 0
		callLibrary(func() (err error) { s.record, err = s.next(); return err })
		if s.record == nil {
			return nil, nil
		}
		if rows := s.record.NumRows(); rows < 0 || rows > s.budget.limit {
			rowgroup.Corrupt("a record batch claims %d rows", rows)
		}
	}

	const groupRows = 16 * vec.BatchRows
	size := min(s.record.NumRows()-s.taken, groupRows)
	g := &group{scan: s, record: s.record, row: int(s.taken), end: int(s.taken + size), before: s.rows - s.taken}
	s.taken, s.rows = s.taken+size, s.rows+size
	return g, nil
}

type group struct {
	scan     *fileScan
	record   arrow.RecordBatch
	row, end int   // in that
	before   int64 // the rows of earlier record batches

	decoder decoder
	columns []readFunc // nil until the first batch
}

func (g *group) Read(b *rowgroup.Batch) (err error) {
	callLibrary(func() error {
		if g.columns == nil {
			g.decoder = decoder{format: g.scan.format, itemsLeft: g.scan.budget.limit / 8}
			members := vec.Pick(g.scan.format.columns, g.scan.projection)
			if g.columns, err = g.decoder.compileFields(g.scan.schema.Fields(), g.record.Columns(), members, ""); err != nil {
				return nil
			}
		}
		g.fill(b)
		return nil
	})
	return err
}

func (g *group) fill(b *rowgroup.Batch) {
	b.FirstRow, b.Unread = g.before+int64(g.row), g.decoder.unread
	const step = 64 // rows between looks at the batch's size
	for g.row < g.end && b.Len < vec.BatchRows && vec.BatchSize(b.Batch) < vec.BatchBytes {
		rows := min(step, g.end-g.row)
		for i, read := range g.columns {
			for row := range rows {
				if problem := read(b.Vectors[i], g.row+row); problem != nil {
					own := *problem
					own.Row = b.Len + row
					b.Report(i, own)
				}
			}
		}
		g.row, b.Len = g.row+rows, b.Len+rows
	}
}
