package orc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/schema"
)

// maxMetadataBytes limits a footer or an index, after decompression.
const maxMetadataBytes = 256 << 20

// file is an open file.
type file struct {
	io.Closer
	at         io.ReaderAt // nil if the file is empty
	codec      *compress.Raw
	chunkBytes int

	root       *node // the struct of the table's columns
	events     *node // the struct around it; nil in a plain file
	hasNoNames bool
	rows       int64
	stride     int64
	stripes    []*orcpb.Stripe
	metadata   extent // of the stripes' statistics

	writerVersion int64
	isJava        bool
	isSkeps       bool
	isSparks      bool
	hybrid        bool // its days are on Java's hybrid calendar
}

// extent is a range of a file.
type extent struct{ start, end int64 }

func open(source datasource.File) (f *file, err error) {
	err = rowgroup.Open(title, source, func(reader io.ReadCloser, size int64) (err error) {
		f = &file{Closer: reader}
		if f.at, err = rowgroup.RandomAccess("an ORC file", reader, size); f.at == nil {
			return err
		}
		return f.readTail(size)
	})
	return f, err
}

// inspect opens a file, and calls look unless it is empty.
func inspect(source datasource.File, look func(*file) error) error {
	f, err := open(source)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // nothing was written
	if f.at == nil {
		return nil
	}
	return rowgroup.Guard(title, source.Name, func() error { return look(f) })
}

// readAt fills data, which the file must have.
func (f *file) readAt(data []byte, offset int64) {
	if n, err := f.at.ReadAt(data, offset); n < len(data) {
		rowgroup.Corrupt("%w", err)
	}
}

// readTail reads the end of a file: the footer, the postscript, and a byte with the postscript's length.
func (f *file) readTail(size int64) error {
	tail := make([]byte, min(size, 256))
	f.readAt(tail, size-int64(len(tail)))
	length := int(tail[len(tail)-1])
	if length >= len(tail) {
		return f.notWhole(size)
	}

	postscript := tail[len(tail)-1-length : len(tail)-1]
	if bytes.HasSuffix(postscript, []byte(magic)) {
		return f.readPostscript(postscript, size)
	}
	// Hive 0.11 wrote the magic only at the start. So only a footer that accounts for the whole file tells it from a
	// cut one.
	err := rowgroup.Catch(title, func() error { return f.readPostscript(postscript, size) })
	if err != nil || !bytes.HasPrefix(f.head(int64(len(magic))), []byte(magic)) {
		return f.notWhole(size)
	}
	return nil
}

func (f *file) head(size int64) []byte {
	head := make([]byte, min(size, fileformat.HeadBytes))
	f.readAt(head, 0)
	return head
}

func (f *file) notWhole(size int64) error {
	if head := f.head(size); !bytes.HasPrefix(head, []byte(magic)) {
		return fileformat.WrongFormat("an ORC file", head)
	}
	return errors.New("it is not a whole ORC file: its footer is missing; fetch it again")
}

func (f *file) readPostscript(stored []byte, size int64) error {
	postscript := unmarshal(stored, &orcpb.PostScript{})
	if version := postscript.Version; len(version) > 0 && version[0] != 0 {
		return fmt.Errorf("it is in version %d of ORC's layout, which skep does not read; write it again as 0.12",
			version[0])
	}
	codec := sane(postscript.GetCompression())
	if codec >= int64(len(codecs)) {
		return fmt.Errorf("its compression, number %d, is none of %s", codec, strings.Join(codecNames, ", "))
	}
	f.codec, f.chunkBytes = codecs[codec], int(min(cmp.Or(sane(postscript.GetChunkSize()), 256<<10), maxChunkBytes+1))
	f.writerVersion = sane(postscript.GetWriterVersion())

	end := size - 1 - int64(len(stored))
	f.metadata.end = end - sane(postscript.GetFooterLength())
	f.metadata.start = f.metadata.end - sane(postscript.GetMetadataLength())
	if f.metadata.start < 0 {
		rowgroup.Corrupt("its footer is longer than the file")
	}
	return f.readFooter(unmarshal(f.readMessage(extent{f.metadata.end, end}), &orcpb.Footer{}))
}

func (f *file) readFooter(footer *orcpb.Footer) error {
	remedy := "export its rows with Hive, or use " + option.Server.String()
	f.root = parseTypes(footer.Types)
	switch {
	case f.root.t.Kind != schema.Struct:
		return errors.New("its rows are not structs, so it holds no table")
	case footer.Encryption != nil:
		return errors.New("it has encrypted columns, which skep does not read; " + remedy)
	}

	f.findRows()
	f.hasNoNames = f.root.hasNoNames()
	f.stripes, f.stride = footer.Stripes, sane(footer.GetStride())
	var end int64
	for _, stripe := range f.stripes {
		start := sane(stripe.GetOffset())
		if start < end {
			rowgroup.Corrupt("its stripes overlap")
		}
		end = start + sane(stripe.GetIndexLength()) + sane(stripe.GetDataLength()) + sane(stripe.GetFooterLength())
		f.rows += sane(stripe.GetRows())
	}
	if end > f.metadata.start || f.rows != sane(footer.GetRows()) {
		rowgroup.Corrupt("its stripes do not agree with its footer, so a part is missing")
	}

	f.isSkeps, f.isJava = footer.GetSoftware() == software, footer.GetWriter() == 0
	f.isSparks = slices.ContainsFunc(footer.UserItems, func(item *orcpb.UserItem) bool {
		return item.GetName() == "org.apache.spark.version"
	})

	// Before the calendar was recorded, only Hive 2 left out the writer too. Hive 3 was proleptic, and Spark was not.
	calendar := footer.GetCalendar()
	f.hybrid = calendar == hybridCalendar || (calendar != prolepticCalendar && (footer.Writer == nil || f.isSparks))
	return nil
}

// readMessage decompresses a part of the file.
func (f *file) readMessage(e extent) (m []byte) {
	in := f.newInput(e)
	defer in.release()
	for in.fill() {
		if m = append(m, in.take(len(in.ready))...); len(m) > maxMetadataBytes {
			rowgroup.Corrupt("its metadata is over %d bytes", maxMetadataBytes)
		}
	}
	return m
}

func (f *file) readList(e extent) [][]byte { return unmarshal(f.readMessage(e), &orcpb.List{}).Items }
