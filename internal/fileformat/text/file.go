package text

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/compress"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
)

// headBytes is how much of a file's start is examined for signs that the table describes it wrongly.
const headBytes = 16 << 10

// openFile is a file that a scan is reading.
type openFile struct {
	index   int
	name    string
	reader  record.Reader
	closers []io.Closer
	// users is a reference count: one for each block being read, and one for the scanner until no block is left to claim.
	users atomic.Int32
	// charsetWarning says why the file does not seem to be in the table's charset. It is usually empty.
	charsetWarning string
	// namesColumns is set if one of several header records has the names in order. The last may then hold units.
	namesColumns atomic.Bool
	isProved     bool // by this scan
}

func (t *Format) readCompression(properties *tabledef.Set) {
	if key, name, set := properties.First(tabledef.Compression); set {
		var err error
		t.compression, err = compress.Named(name)
		properties.Check(key, err)
		t.outputCodec = t.compression // a new file gets the extension, by which Hive can read it too
	}
}

// codecFor returns the codec that a file's name gives, or else the table's. It is nil for an uncompressed file.
func (t *Format) codecFor(name string) (*compress.Codec, error) {
	codec, err := compress.ForFile(name)
	return cmp.Or(codec, t.compression), err
}

// codecForNew is codecFor for a file that is to be written.
func (t *Format) codecForNew(name string) (*compress.Codec, error) {
	codec, err := compress.ForNewFile(name)
	return cmp.Or(codec, t.compression), err
}

func (t *Format) open(file datasource.File, index, blockSize int) (_ *openFile, err error) {
	f := &openFile{index: index, name: file.Name, isProved: t.Proof != nil}
	f.users.Store(1)
	defer func() {
		if err != nil {
			f.release()
		}
	}()
	defer panics.Catch(&err) // the caller holds the scan's lock
	compression, err := t.codecFor(file.Name)
	if err != nil && t.Container == nil {
		return nil, f.wrap(err)
	}
	source, size, err := file.Open()
	if err != nil {
		return nil, err
	}
	f.closers = append(f.closers, source)
	if t.Container != nil {
		if f.reader, err = t.Container.NewReader(source, t.framing.MaxRecord); err != nil {
			return nil, f.wrap(err)
		}
		return f, nil
	}

	var head []byte
	cs, framing := t.framing.Charset, t.framing
	if framing.Header+framing.Footer > 0 {
		framing.CheckSkipped = func(text []byte) error {
			if framing.Header > 1 && t.matchesColumnNames(text) {
				f.namesColumns.Store(true)
			}
			return t.checkSkipped(text)
		}
		framing.CheckRowless = func(skipped *record.Skipped) error { return t.checkRowless(head, skipped) }
	}
	_, readsAhead := source.(interface{ ReadsAhead() })
	if at, seekable := source.(io.ReaderAt); seekable && !readsAhead && size >= 0 && compression == nil && !cs.Streams() && t.Documents == nil {
		head = make([]byte, min(size, headBytes))
		_, err = at.ReadAt(head, 0)
		f.reader = record.NewFileReader(at, size, framing, blockSize)
	} else {
		var content io.Reader = source
		if compression != nil {
			decompressor := compression.NewReader(source)
			if content, f.closers = decompressor, append(f.closers, decompressor); file.OnDecompressed != nil {
				content = file.OnDecompressed(content)
			}
		}
		buffered := bufio.NewReaderSize(content, headBytes)
		head, err = buffered.Peek(headBytes)
		head = bytes.Clone(head)
		if t.Documents == nil {
			f.reader = record.NewStreamReader(decoded(buffered, cs), framing, blockSize)
		} else if err == nil || err == io.EOF {
			f.reader, err = t.newDocumentReader(buffered, blockSize)
		}
	}
	if err != nil && err != io.EOF {
		return nil, f.wrap(err)
	}
	if inner := compress.DetectByMagic(head); inner != nil {
		return nil, f.wrap(fmt.Errorf("it holds %s data, not text; a file is unpacked once, and only if its name ends in %s or its table sets '%s'='%[1]s'",
			inner.Name, inner.Extension, tabledef.Compression))
	}
	if fileformat.BySignature(head) != nil {
		return nil, f.wrap(fileformat.WrongFormat("text", head))
	}
	if err = RefuseContainer(head); err != nil {
		return nil, f.wrap(err)
	}
	if t.Documents == nil {
		f.charsetWarning = t.detectWrongCharset(head)
	}
	return f, nil
}

// decoded returns the stream in which the records are found.
func decoded(stream io.Reader, cs *charset.Charset) io.Reader {
	if cs.Streams() {
		return cs.NewReader(stream)
	}
	return stream
}

// documentParts are names near the start of a zip that is an office document.
var documentParts = []string{"[Content_Types].xml", "_rels/.rels", "docProps/app.xml", "xl/workbook.xml", "xl/worksheets/", "vnd.oasis.opendocument"}

// RefuseContainer returns an error if head starts an archive or another known binary format. Such a file may contain much text,
// which would be mistaken for rows.
func RefuseContainer(head []byte) error {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	const tarBlock = 512
	if len(head) >= tarBlock && bytes.IndexByte(head[:tarBlock], 0) >= 0 {
		if member, _ := tar.NewReader(bytes.NewReader(head)).Next(); member != nil {
			return errors.New("it is a tar archive, not text; its members are read only from a file whose name ends in .tar or .tar.gz, so rename it or unpack it")
		}
	}
	switch {
	case starts("PK\x03\x04") && slices.ContainsFunc(documentParts, func(part string) bool { return bytes.Contains(head, []byte(part)) }):
		return errors.New("it is a spreadsheet or another office document, not text; save it as .xlsx or CSV")
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return errors.New("it is a zip archive or a spreadsheet, not text; save a spreadsheet as CSV, and give an archive a name that ends in .zip")
	case starts(fileformat.CompoundMagic):
		return errors.New("it is an old spreadsheet (.xls) or another office document, not text; save it as .xlsx or CSV")
	case starts("7z\xbc\xaf\x27\x1c"), starts("Rar!\x1a\x07"):
		return errors.New("it is a 7z or RAR file, not text; unpack it")
	}
	return nil
}

// detectWrongCharset returns a warning if head seems to be in another charset, or "". A wrong charset can decode without any
// invalid byte, as UTF-8 read as GBK often does.
func (t *Format) detectWrongCharset(head []byte) string {
	cs := t.framing.Charset
	if len(head) == headBytes {
		head = bytes.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError })
	}
	const minEvidence = 6 // fewer characters could match by chance
	actual := "UTF-8"
	switch {
	case !cs.Streams() && (bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))):
		actual = "UTF-16"
	case !cs.Streams() && unmarkedUTF16(head) != "":
		actual = unmarkedUTF16(head)
	case !cs.RecordsAreUTF8() && utf8.Valid(head) &&
		(bytes.HasPrefix(head, []byte(record.BOM)) || len(head)-utf8.RuneCount(head) >= minEvidence):
	case (cs.IsEBCDIC() || strings.Contains(cs.Name(), "UTF-16")) && len(head) > 2*minEvidence && utf8.Valid(head) && bytes.IndexByte(head, 0) < 0:
	default:
		return ""
	}
	return fmt.Sprintf("the file looks like %s, not %s; if it is, %s", actual, cs.Name(), t.setCharset(actual))
}

// unmarkedUTF16 returns the byte order of a text in which every other byte, and no other, is mostly NUL, or "".
func unmarkedUTF16(head []byte) string {
	const minPairs, maxPairs = 8, 256
	pairs := min(len(head)/2, maxPairs)
	if pairs < minPairs || bytes.IndexByte(head[:2*pairs], 0) < 0 {
		return ""
	}
	var ascii [2]int // by the position of the NUL
	for pair := range slices.Chunk(head[:2*pairs], 2) {
		for nul := range ascii {
			if other := pair[1-nul]; pair[nul] == 0 && other >= '\t' && other <= '~' {
				ascii[nul]++
			}
		}
	}
	for nul, name := range []string{"UTF-16BE", "UTF-16LE"} {
		if 4*ascii[nul] > 3*pairs {
			return name
		}
	}
	return ""
}

func (f *openFile) release() {
	if f.users.Add(-1) == 0 {
		for i := range f.closers {
			_ = f.closers[len(f.closers)-1-i].Close() // nothing was written
		}
	}
}

// wrap adds the file's name, and a remedy where there is one.
func (f *openFile) wrap(err error) error {
	if f.isProved {
		return fmt.Errorf("%w: %w", datasource.ErrSurprise, err) // a survey may read it otherwise, or will meet this again
	}
	if _, tooLong := errors.AsType[*record.TooLongError](err); tooLong {
		err = fmt.Errorf("%w; the record delimiter is probably wrong, or a quote is not closed; if records are so long, raise %s",
			err, tabledef.MaxRecordBytes)
	}
	if f.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", quote.Visible(f.name), err)
}
