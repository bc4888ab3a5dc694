// Package rowgroup has what the binary file formats share. Each of their files is a series of row groups that are encoded
// apart: Parquet's and RCFile's row groups, ORC's stripes, and Avro's blocks. So they can be read and written in parallel.
package rowgroup

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// File is an open file.
type File interface {
	io.Closer
	// NextGroup returns the next row group, or nil at the end. It is called by one goroutine at a time.
	NextGroup() (Group, error)
}

// Group is some rows of a file, which one goroutine reads.
type Group interface {
	// Read fills an empty batch. It leaves it empty at the group's end.
	Read(*Batch) error
}

// Source is the files of a scan, in one format.
type Source struct {
	// Title names the format in messages.
	Title   string
	Columns []schema.Column
	Files   []datasource.File
	// Unreadable fails a scan that needs one of these columns.
	Unreadable map[string]error
	// Open is called for each file in turn, or for several at once after one has been a [ScatteredFile] on a server.
	// It may return nil for a file with no rows.
	Open func(datasource.File) (File, error)
}

// Batch is the projected columns of some rows, with their problems.
type Batch struct {
	*schema.Batch
	// FirstRow is the number of rows before these in the file.
	FirstRow int64
	// Unread, if set, names a field of the file that the projection leaves out.
	Unread string

	picked   []int32          // the rows from FirstRow on that it has; empty if it has each
	own      []*schema.Vector // its vectors, while Vectors has others
	file     int
	problems []datasource.Problem
	err      error
	isLast   bool // it has an error, or there are no more rows
}

// lend puts a reader's own vector in the batch, until that is emptied.
func (b *Batch) lend(column int, v *schema.Vector) {
	if len(b.own) == 0 {
		b.own = append(b.own, b.Vectors...)
	}
	b.Vectors[column] = v
}

func (b *Batch) empty() {
	copy(b.Vectors, b.own)
	b.Reset()
	b.own, b.picked, b.problems, b.Unread, b.isLast = b.own[:0], b.picked[:0], b.problems[:0], "", false
}

// rowInFile returns the number of the file's rows before one of the batch's.
func (b *Batch) rowInFile(row int) int64 {
	if len(b.picked) > 0 {
		row = int(b.picked[row])
	}
	return b.FirstRow + int64(row)
}

// Report adds the problems of a projected column. Each needs only its Kind, Detail, Value and Row.
// An Unrepresentable one ends the scan: the value is sound, and Hive would return more of it than skep can.
func (b *Batch) Report(column int, problems ...datasource.Problem) {
	for _, problem := range problems {
		problem.Column = b.Columns[column].Name
		b.problems = append(b.problems, problem)
	}
}

// scanner hands each cursor one row group at a time, so a single cursor returns the rows in order.
type scanner struct {
	Source
	request datasource.ScanRequest

	queue *queue

	mu        sync.Mutex
	tally     datasource.Tally
	firstFile int // of tally.First
	unread    string

	done    chan struct{}
	workers sync.WaitGroup
}

// Scan starts a scan, which is also a [datasource.SchemaScanner].
func (s Source) Scan(request datasource.ScanRequest) datasource.FileScanner {
	return &scanner{Source: s, request: request, queue: &queue{Source: s, request: request}, done: make(chan struct{})}
}

// UnreadField implements [datasource.SchemaScanner].
func (s *scanner) UnreadField() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unread
}

func (s *scanner) Tally() *datasource.Tally {
	s.mu.Lock()
	defer s.mu.Unlock()
	return new(s.tally)
}

func (s *scanner) Close() {
	close(s.done)
	s.workers.Wait()
	s.queue.close()
}

func (s *scanner) newBatch() *Batch {
	columns := vec.Pick(s.Columns, s.request.Projection)
	if s.request.WithOffsets {
		columns = append(columns, schema.Column{Type: schema.Type{Kind: schema.BigInt}})
	}
	return &Batch{Batch: schema.NewBatch(columns)}
}

// accept adds a batch's problems to the tally, calls OnProblem, and returns the rows. A batch with no rows ends the scan.
func (s *scanner) accept(b *Batch) (*schema.Batch, error) {
	if b.err != nil || b.Len == 0 {
		return nil, b.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = cmp.Or(s.unread, b.Unread)
	slices.SortStableFunc(b.problems, func(x, y datasource.Problem) int { return x.Row - y.Row })
	for _, problem := range b.problems {
		problem.File, problem.Record, problem.Offset = s.Files[b.file].Name, b.rowInFile(problem.Row)+1, -1
		if problem.Kind == datasource.Unrepresentable {
			return nil, errors.New(problem.String())
		}

		// The first problem is the first in the table, whichever cursor is faster.
		if first := s.tally.First; first == nil || cmp.Or(b.file-s.firstFile, cmp.Compare(problem.Record, first.Record)) < 0 {
			s.tally.First, s.firstFile = new(problem), b.file
		}
		s.tally.Counts[problem.Kind]++
		if s.request.OnProblem != nil {
			if err := s.request.OnProblem(problem); err != nil {
				return nil, err
			}
		}
	}
	if s.request.Strict && s.tally.First != nil {
		return nil, s.tally.Err()
	}
	return b.Batch, nil
}

type cursor struct {
	scan    *scanner
	claimed claim
	decoded *Batch // for Next
	onClaim func() // if set, is called in the order of the groups
}

func (s *scanner) NewCursor() datasource.Cursor {
	if s.request.ReadsAhead() {
		return s.newOrderedCursor()
	}
	return &cursor{scan: s, decoded: s.newBatch()}
}

func (c *cursor) File() int { return c.decoded.file }

func (c *cursor) Next() (*schema.Batch, error) {
	for c.step(c.decoded); c.decoded.Len == 0 && !c.decoded.isLast; {
		c.step(c.decoded)
	}
	return c.scan.accept(c.decoded)
}

// step reads a batch of the cursor's group, which it claims if it has none. The batch is empty at the group's end.
func (c *cursor) step(b *Batch) {
	b.empty()
	if b.err = panics.Run(func() error { return c.read(b) }); b.err != nil {
		b.isLast = true
	}
}

func (c *cursor) read(b *Batch) error {
	s := c.scan
	if c.claimed.group == nil {
		c.claimed = s.queue.next(c.claimed, c.onClaim)
		if err := cmp.Or(c.claimed.err, s.request.Err()); err != nil || c.claimed.group == nil {
			b.isLast = true
			return err
		}
	}

	b.file = c.claimed.file.index
	if err := Guard(s.Title, s.Files[b.file].Name, func() error { return c.claimed.group.Read(b) }); err != nil {
		return err
	}
	if b.Len == 0 {
		c.claimed.group = nil
	}
	if s.request.WithOffsets {
		v := b.Vectors[len(s.request.Projection)]
		clear(vec.Extend(&v.Nulls, b.Len))
		for row := range vec.Extend(&v.Ints, b.Len) {
			v.Ints[row] = b.rowInFile(row)
		}
	}
	return nil
}
