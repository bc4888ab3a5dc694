package datasource

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// ScanRequest says what a scan reads, and how. The engine, a table and a format each take the same request.
type ScanRequest struct {
	// Projection has the positions of the columns to return.
	Projection []int
	// Predicate, if set, is true of every row that the caller needs. It is advisory: the caller checks it again.
	Predicate *Predicate
	// Limit, if above zero, is the most rows that the caller needs. It is advisory too.
	Limit int64
	// Ordered asks for the rows in file order. The caller then takes only one cursor.
	Ordered bool
	// Threads is how many goroutines may decode ahead of that cursor.
	Threads int
	// Context, if set, ends a call of Next that is skipping much data.
	Context context.Context

	// TakesCodes lets a column come as a vector of the kind vec.Coded.
	TakesCodes bool

	// WithOffsets adds a last column, a BIGINT, with each record's offset in its file, in bytes or in rows.
	WithOffsets bool
	// WithRecords adds [RecordColumns] after those. Only a Framed format has it.
	WithRecords bool
	// Strict makes an error of the first problem.
	Strict bool
	// OnProblem, if set, receives every problem of a batch before the batch is returned. Its error ends the scan.
	OnProblem func(Problem) error
}

// RecordColumns say where each row came from, as a [Problem] does.
func RecordColumns() []schema.Column {
	number := schema.Type{Kind: schema.BigInt}
	return []schema.Column{{Name: "record", Type: number}, {Name: "offset", Type: number}, {Name: "raw", Type: schema.Type{Kind: schema.Binary}}}
}

// ReadsAhead reports whether an ordered scan should decode on other goroutines. For a few rows, that work would be wasted.
func (r ScanRequest) ReadsAhead() bool {
	return r.Ordered && r.Threads > 1 && (r.Limit == 0 || r.Limit > vec.BatchRows)
}

// Err returns the cause of the scan's cancellation, or nil.
func (r ScanRequest) Err() error {
	if r.Context == nil || r.Context.Err() == nil {
		return nil
	}
	return context.Cause(r.Context)
}

// Scanner is one reading of some data. Together, its cursors return every row once.
type Scanner interface {
	// NewCursor returns a cursor for one more goroutine.
	NewCursor() Cursor
	// Close ends the scan. No call of Next may be running, and no batch in use.
	Close()
}

// Cursor returns batches to one goroutine.
type Cursor interface {
	// Next returns the next rows, or nil at the end. A batch has 1 to vec.BatchRows rows, and is valid until the next call.
	// Above the formats, a vector of one row is a constant for the whole batch.
	Next() (*schema.Batch, error)
	// File returns the index of the file that the last batch came from.
	File() int
}

// CursorFunc is a Cursor over rows that come from no one file.
type CursorFunc func() (*schema.Batch, error)

// Next implements [Cursor].
func (next CursorFunc) Next() (*schema.Batch, error) { return next() }

// File implements [Cursor].
func (CursorFunc) File() int { return 0 }

// FileScanner is the scanner of a Format.
type FileScanner interface {
	Scanner
	// Tally returns the problems in the batches returned so far. It works after Close too.
	Tally() *Tally
}

// FramedScanner is the scanner of a Framed format. Each method takes the index of a file.
type FramedScanner interface {
	// Header returns the fields of the first skipped record, once the file has returned a row or has ended.
	Header(file int) []string
	// Trailer returns the fields of the last skipped record, once the file has ended.
	Trailer(file int) []string
	// Truncation examines a file that was read to its end. No cursor may be reading.
	Truncation(file int) Truncation
}

// Truncation has the signs that a file was cut short.
type Truncation struct {
	// TooShort is set if the file has fewer records than its header and trailer need.
	TooShort bool
	// TrailerReadsAsData is set if the last record could be a row. A true trailer can look like one too.
	TrailerReadsAsData bool
	// HeaderReadsAsData is set if the last header record is a row by its width and types, so the file may have no header.
	HeaderReadsAsData bool
}

// SchemaScanner is the scanner of a format whose files have schemas of their own.
type SchemaScanner interface {
	// UnreadField names a field of the files that the projection leaves out, or is empty.
	UnreadField() string
}

// Drain reads a scan to its end, and closes it. It uses a goroutine for each visitor, which sees that one's batches unless it is nil.
func Drain(ctx context.Context, scanner Scanner, visitors []func(*schema.Batch)) error {
	defer scanner.Close()
	group, ctx := errgroup.WithContext(ctx)
	for _, visit := range visitors {
		cursor := scanner.NewCursor()
		group.Go(func() (err error) {
			defer panics.Catch(&err)
			for {
				batch, err := cursor.Next()
				if err = cmp.Or(err, context.Cause(ctx)); batch == nil || err != nil {
					return err
				}
				if visit != nil {
					visit(batch)
				}
			}
		})
	}
	return group.Wait()
}
