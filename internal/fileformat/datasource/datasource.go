// Package datasource is the interface between file formats and the rest of skep. It names no format.
//
// A [Format] scans and writes the files of one table. What only some formats can do is an optional interface, such as [Editable].
// Data that does not fit its table is a [Problem]: the row is what Hive would return, and a warning follows.
// In strict mode the first problem is an error.
package datasource

import (
	"context"
	"io"

	"github.com/skep/skep/schema"
)

// File is one input of a scan.
type File struct {
	// Name picks the compression, and names the file in messages. It may be empty.
	Name string
	// Size is what the directory listing says. It is only for estimates.
	Size int64
	// Repeatable is set if the file can be opened more than once, unlike a pipe.
	Repeatable bool
	// Sequential is set if the file is much cheaper to open once those before it have been read, as in a compressed tar.
	Sequential bool
	// Open returns the bytes and their count, or -1 if that is unknown. If the count is known and the reader is an io.ReaderAt,
	// several goroutines may read at once, unless the reader has a method ReadsAhead to say that Read is faster.
	Open func() (io.ReadCloser, int64, error)
	// OnDecompressed, if set, may wrap the content of a file that is compressed as a whole.
	OnDecompressed func(io.Reader) io.Reader
}

// Extent is the bytes of a file from Start up to End.
type Extent = struct{ Start, End int64 }

// Prefetcher is the io.ReaderAt of a file on a server, where each request takes long to begin.
type Prefetcher interface {
	// Prefetch starts to fetch some extents, each of which is then best read in order. They are kept until drop is called.
	Prefetch(extents []Extent) (drop func())
}

// Format reads and writes the files of one table, whose columns and properties it knows. It is safe for concurrent use.
type Format interface {
	Traits() Traits
	// Stats estimates the size of the data, from footers or from a sample.
	Stats(ctx context.Context, files []File) (Stats, error)
	// Scan prepares to read files. It opens none yet. The caller must close the scanner.
	Scan(files []File, request ScanRequest) FileScanner
	// NewWriter starts one file. The caller must close the writer, and then out.
	NewWriter(out io.Writer, options WriteOptions) (Writer, error)
}

// Traits are what the callers of a Format need to know about it. The zero value suits a simple format.
type Traits struct {
	// Notices name the table's properties that have no effect.
	Notices []string
	// WriteNotice says how other engines will misread new files, if they will.
	WriteNotice string
	// WriteError says why the table cannot be written, if it cannot.
	WriteError error
	// FileSuffix ends the name of each new file in a table, such as ".gz".
	FileSuffix string
	// BuffersRows is set if a writer holds many rows in memory, and a scan much of a file. The writer is then a [Flusher].
	BuffersRows bool
	// UsesPredicate is set if a scan can skip data by ScanRequest.Predicate.
	UsesPredicate bool
}

// Stats describe some files.
type Stats struct {
	Rows int64
}

// WriteOptions say how one file is written.
type WriteOptions struct {
	// Name is the file's. It picks the compression, in a format that compresses whole files.
	Name string
	// Strict makes an error of a value that will read back changed.
	Strict bool
	// NamesInHeader puts the column names in the header, if the table has one.
	NamesInHeader bool
	// Spreadsheet and Terminal say that an export is for one of those to show.
	Spreadsheet, Terminal bool
	// ForHive makes an error of a value that skep would read back, and Hive's own class for the format would not.
	ForHive bool
	// Header and Trailer, if set, return the text of the first and the last record of a Framed format.
	// Trailer is called when the writer is closed.
	Header, Trailer func() (string, error)
	// OnProblem, if set, receives each value that will read back changed. Its error ends the write.
	OnProblem func(Problem) error
	// With Threads above 1, a batch's failure may come from a later Write or from Close, and OnProblem must be nil.
	Threads int
}

// Writer writes one file. After a failure the file is of no use.
type Writer interface {
	// Write adds rows, whose first columns are the table's.
	Write(*schema.Batch) error
	Close() error
	// Tally returns the values that will read back changed.
	Tally() *Tally
}

// Flusher is a Writer that holds rows, to write many together.
type Flusher interface {
	// Flush ends that group of rows, and so frees their memory.
	Flush() error
}

// Editable is a Format that keeps the bytes which DELETE and UPDATE do not change. The offsets in its scans are in bytes.
// The files of any other are read and written again.
type Editable interface {
	// NewEditor starts to copy a file to out. The caller must close the editor.
	NewEditor(file File, out io.Writer, strict bool) (Editor, error)
}

// Editor copies a file with some records deleted or changed. Records are named by their offsets, in ascending order.
type Editor interface {
	Delete(offset int64) error
	// Update takes an entry for each column: nil to keep the field, or else the vector whose row is the new value.
	Update(offset int64, values []*schema.Vector, row int) error
	// Finish copies the rest of the file.
	Finish() error
	// Tally returns the new values that will read back changed.
	Tally() *Tally
	Close()
}

// Framed is a Format whose files can have header and trailer records. Its scanners are each a [FramedScanner].
type Framed interface {
	// Skips returns how many records are skipped at the start and at the end of each file.
	Skips() (header, footer int)
}

// Textual is a Format whose files are text.
type Textual interface {
	// Decode converts bytes in the table's charset to UTF-8.
	Decode(data []byte) string
	// FieldDelimiter returns the decoded text between fields, or "" if there is none.
	FieldDelimiter() string
}

// Skips calls the format's method of that name, if it is [Framed].
func Skips(format Format) (header, footer int) {
	if framed, ok := format.(Framed); ok {
		return framed.Skips()
	}
	return 0, 0
}
