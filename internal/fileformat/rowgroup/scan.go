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
	// Open is called for each file in turn. It may return nil for a file with no rows.
	Open func(datasource.File) (File, error)
}

// Batch is the projected columns of some rows, with their problems.
type Batch struct {
	*schema.Batch
	// FirstRow is the number of rows before these in the file.
	FirstRow int64
	// Unread, if set, names a field of the file that the projection leaves out.
	Unread string

	file     int
	problems []datasource.Problem
	err      error
	isLast   bool // it has an error, or there are no more rows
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

	claiming sync.Mutex
	nextFile int
	current  *openFile
	open     []*openFile

	mu        sync.Mutex
	tally     datasource.Tally
	firstFile int // of tally.First
	unread    string

	done    chan struct{}
	workers sync.WaitGroup
}

type openFile struct {
	File
	index   int
	readers int
}

// Scan starts a scan, which is also a [datasource.SchemaScanner].
func (s Source) Scan(request datasource.ScanRequest) datasource.FileScanner {
	return &scanner{Source: s, request: request, done: make(chan struct{})}
}

// claim assigns the next row group to the cursor, or none at the end.
func (s *scanner) claim(c *cursor) (err error) {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if c.onClaim != nil {
		c.onClaim()
	}
	if c.file != nil {
		c.file.readers--
	}
	c.file, c.group = nil, nil
	for {
		s.closeEndedFiles()
		if s.current == nil {
			if s.nextFile == len(s.Files) {
				return nil
			}
			if err = cmp.Or(s.request.Err(), s.openNextFile()); err != nil {
				break
			}
			continue
		}
		if err = Guard(s.Title, s.Files[s.current.index].Name, func() (err error) { c.group, err = s.current.NextGroup(); return err }); err != nil {
			break
		}
		if c.group != nil {
			c.file = s.current
			c.file.readers++
			return nil
		}
		s.current = nil
	}
	s.current, s.nextFile = nil, len(s.Files) // the other cursors must not go on in mid-group
	return err
}

func (s *scanner) closeEndedFiles() {
	s.open = slices.DeleteFunc(s.open, func(f *openFile) bool {
		ended := f.readers == 0 && f != s.current
		if ended {
			_ = f.Close() // nothing was written
		}
		return ended
	})
}

func (s *scanner) openNextFile() error {
	for _, position := range s.request.Projection {
		if err := s.Unreadable[s.Columns[position].Name]; err != nil {
			return err
		}
	}

	file, err := s.Open(s.Files[s.nextFile])
	if err == nil && file != nil {
		s.current = &openFile{File: file, index: s.nextFile}
		s.open = append(s.open, s.current)
	}
	s.nextFile++
	return err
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
	for _, f := range s.open {
		_ = f.Close() // nothing was written
	}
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
		problem.File, problem.Record, problem.Offset = s.Files[b.file].Name, b.FirstRow+int64(problem.Row)+1, -1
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
	file    *openFile
	group   Group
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
	b.Reset()
	b.problems, b.Unread, b.isLast = b.problems[:0], "", false
	if b.err = panics.Run(func() error { return c.read(b) }); b.err != nil {
		b.isLast = true
	}
}

func (c *cursor) read(b *Batch) error {
	s := c.scan
	if c.group == nil {
		if err := cmp.Or(s.claim(c), s.request.Err()); err != nil || c.group == nil {
			b.isLast = true
			return err
		}
	}

	b.file = c.file.index
	if err := Guard(s.Title, s.Files[b.file].Name, func() error { return c.group.Read(b) }); err != nil {
		return err
	}
	if b.Len == 0 {
		c.group = nil
	}
	if s.request.WithOffsets {
		v := b.Vectors[len(s.request.Projection)]
		clear(vec.Extend(&v.Nulls, b.Len))
		for row := range vec.Extend(&v.Ints, b.Len) {
			v.Ints[row] = b.FirstRow + int64(row)
		}
	}
	return nil
}
