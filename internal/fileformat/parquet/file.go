package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
)

// file is an open file.
type file struct {
	*parquet.File // nil if it is empty
	io.Closer
	at     io.ReaderAt
	writer writerID
}

// writerID is the program that wrote a file.
type writerID struct{ name, version string }

const parquetJava = "parquet-mr"

// parseWriter takes apart a footer's created_by, such as "parquet-mr version 1.8.1 (build 4aba4da)".
func parseWriter(text string) writerID {
	if text == createdForHive {
		return writerID{createdBy, createdForHive}
	}
	name, rest, _ := strings.Cut(text, " ")
	_, version, _ := strings.Cut(rest, "version ")
	return writerID{name, version}
}

func tooFewValues() { panicIfCorrupt(errTooFewValues) }

var errTooFewValues = errors.New("a column has fewer values than its row group has rows")

// callLibrary runs a call of parquet-go, which panics on some corrupt files. It raises any error or panic as corruption.
func callLibrary(call func() error) { panicIfCorrupt(panics.Run(call)) }

// panicIfCorrupt raises a failure of parquet-go, if there is one, as corruption.
func panicIfCorrupt(err error) {
	if panicked, ok := errors.AsType[*panics.Error](err); ok {
		err = fmt.Errorf("%v", panicked.Cause)
	}
	if err != nil {
		rowgroup.Corrupt("%w", err)
	}
}

func open(source datasource.File) (f *file, err error) {
	err = rowgroup.Open(title, source, func(reader io.ReadCloser, size int64) error {
		at, err := rowgroup.RandomAccess("a Parquet file", reader, size)
		if f = (&file{Closer: reader, at: at}); at == nil {
			return err
		}
		if f.File, err = openAt(at, size); err != nil {
			head := make([]byte, fileformat.HeadBytes)
			if n, _ := at.ReadAt(head, 0); !bytes.HasPrefix(head, []byte(magic)) && fileformat.BySignature(head[:n]) != nil {
				return fileformat.WrongFormat("a Parquet file", head[:n])
			}
			return fmt.Errorf("it is not a whole Parquet file (%w); if it is text, declare a text table over it", err)
		}
		if err = f.checkRowCounts(); err != nil {
			return err
		}
		f.writer = parseWriter(f.Metadata().CreatedBy)
		return nil
	})
	return f, err
}

// checkRowCounts compares the footer's counts, which no checksum covers. Too low a count would drop rows in silence.
func (f *file) checkRowCounts() error {
	var rows int64
	for _, group := range f.Metadata().RowGroups {
		rows += group.NumRows
	}
	if total := f.Metadata().NumRows; total > rows {
		return fmt.Errorf("its footer is corrupt: it counts %d rows, and its row groups have %d; fetch it again", total, rows)
	}
	return nil
}

// inspect opens a file, and calls look unless it is empty.
func inspect(source datasource.File, look func(*file) error) error {
	f, err := open(source)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // nothing was written
	if f.File == nil {
		return nil
	}
	return rowgroup.Guard(title, source.Name, func() error { return look(f) })
}

func openAt(at io.ReaderAt, size int64) (f *parquet.File, err error) {
	callLibrary(func() error {
		f, err = parquet.OpenFile(at, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return nil
	})
	return f, err
}

// encodeFooter returns the last bytes of a file.
func encodeFooter(footer *format.FileMetaData) ([]byte, error) {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	return append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...), err
}
