package table

import (
	"fmt"
	"slices"
	"sync"

	"github.com/skep/skep/internal/catalog"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// scanner reads the file groups of a source one after another, and adds the constant and the virtual columns.
type scanner struct {
	*Source
	projection []int
	request    datasource.ScanRequest // for the formats

	mu      sync.Mutex
	scans   []*groupScan // of the groups that have been started
	current int          // the first group that may have rows left
}

// groupScan is the scan of one file group. It is closed as soon as its last cursor finishes, to free its buffers.
type groupScan struct {
	*fileGroup
	files   []datasource.File
	scanner datasource.FileScanner // nil once it is closed
	cursors int

	// These are set when it is closed.
	tally     *datasource.Tally
	truncated []string
}

// Scan implements [plan.Source].
func (s *Source) Scan(request datasource.ScanRequest) datasource.Scanner {
	return &scanner{Source: s, projection: request.Projection, request: s.fileRequest(request)}
}

// fileRequest returns a request without the columns that the files do not hold.
func (s *Source) fileRequest(request datasource.ScanRequest) datasource.ScanRequest {
	forFiles := s.Pushdown(request)
	forFiles.Projection = slices.DeleteFunc(slices.Clone(request.Projection), func(position int) bool {
		return position >= len(s.definition.Columns)
	})
	forFiles.WithOffsets = slices.ContainsFunc(request.Projection, func(position int) bool {
		return position >= s.offsetColumn()
	})
	return forFiles
}

// scannedColumns returns the columns that a projection picks from: the table's, plan.VirtualColumns, and a row's position.
func (s *Source) scannedColumns() []schema.Column {
	position := schema.Column{Type: schema.Type{Kind: schema.BigInt}}
	return append(append(catalog.Plain(s.definition.AllColumns()), plan.VirtualColumns()...), position)
}

func (s *Source) fileNameColumn() int {
	return len(s.definition.Columns) + len(s.definition.PartitionKeys)
}
func (s *Source) offsetColumn() int   { return s.fileNameColumn() + 1 }
func (s *Source) positionColumn() int { return s.fileNameColumn() + 2 }

// appendConstant appends a split's value of a constant column, or its file's name.
func (s *Source) appendConstant(dst *schema.Vector, position int, split *Split) {
	if position == s.fileNameColumn() {
		vec.AppendBytes(dst, quote.FromBytes(storage.URI(split.File.Location)))
	} else {
		vec.AppendFrom(dst, split.Constants.Vectors[position-len(s.definition.Columns)], split.Constants.Row)
	}
}

// advance returns a cursor's next group, or nil after the last. The cursor passes the group that it has finished,
// or nil at the start.
func (s *scanner) advance(finished *groupScan) *groupScan {
	s.mu.Lock()
	defer s.mu.Unlock()
	if finished != nil {
		if s.current < len(s.scans) && s.scans[s.current] == finished {
			s.current++
		}
		finished.cursors--
		if finished.cursors == 0 {
			finished.close()
		}
	}
	if s.current == len(s.groups) {
		return nil
	}
	if s.current == len(s.scans) {
		group := s.groups[s.current]
		files := filesOf(group.entries, storage.Prefetch(s.env.Context, s.plan.Store, group.entries))
		scan := &groupScan{fileGroup: group, files: files, scanner: group.format.Scan(files, group.adapt(s.request))}
		s.scans = append(s.scans, scan)
	}
	s.scans[s.current].cursors++
	return s.scans[s.current]
}

func (g *groupScan) close() {
	scanner := g.scanner
	if scanner == nil {
		return
	}
	g.scanner = nil
	scanner.Close()
	g.tally = scanner.Tally()
	if _, footer := datasource.Skips(g.format.Format); footer == 0 {
		return
	}
	for i, file := range g.files {
		cut := quote.Visible(file.Name) + " may be cut: "
		switch truncation := scanner.(datasource.FramedScanner).Truncation(i); {
		case truncation.TooShort:
			g.truncated = append(g.truncated, cut+"it is too short to hold its header and trailer")
		case truncation.TrailerReadsAsData:
			g.truncated = append(g.truncated, cut+"its last record is skipped as a trailer, but reads as data")
		}
	}
}

// Close ends the scan, and warns of the problems that it found.
func (s *scanner) Close() {
	var tally datasource.Tally
	var truncated []string
	for _, scan := range s.scans {
		scan.close()
		if tally.First == nil {
			tally.Cause = scan.tally.Cause
		}
		tally.Add(scan.tally)
		truncated = append(truncated, scan.truncated...)
	}

	reading := "reading " + s.definition.Describe()
	s.env.WarnOf(reading, &tally)
	if notice := tally.Notice(); notice != "" {
		s.env.Notice(reading + ": " + notice)
	}
	if len(truncated) > 1 {
		truncated[0] += fmt.Sprintf(", and so may %d more", len(truncated)-1)
	}
	if len(truncated) > 0 {
		s.env.Warn(fmt.Sprintf("reading %s: %s; %s %s can test a trailer's count",
			s.definition.Describe(), truncated[0], option.Check, option.Expect))
	}
}

type cursor struct {
	datasource.Cursor // of group; nil before the first and after the last
	scanner           *scanner
	group             *groupScan
	rows              int64 // returned so far
	batch             *schema.Batch
}

func (s *scanner) NewCursor() datasource.Cursor {
	return &cursor{scanner: s, batch: schema.NewBatch(vec.Pick(s.scannedColumns(), s.projection))}
}

func (c *cursor) Next() (*schema.Batch, error) {
	if limit := c.scanner.request.Limit; limit > 0 && c.rows >= limit {
		return nil, nil
	}
	for {
		if c.Cursor != nil {
			batch, err := c.Cursor.Next()
			if err != nil {
				return nil, c.scanner.wrap(err)
			}
			if batch != nil {
				return c.withConstants(batch), nil
			}
		}
		c.Cursor = nil
		c.group = c.scanner.advance(c.group)
		if c.group == nil {
			return nil, nil
		}
		if c.Cursor = c.group.scanner.NewCursor(); c.group.isFiltered() {
			c.Cursor = c.group.filter(c.Cursor, c.scanner.request)
		}
	}
}

// withConstants adds the columns that are the same for a whole file, each as a vector of one row.
func (c *cursor) withConstants(read *schema.Batch) *schema.Batch {
	s, dataVectors := c.scanner, read.Vectors
	for i, position := range s.projection {
		switch constant := c.batch.Vectors[i]; {
		case position < len(s.definition.Columns):
			c.batch.Vectors[i] = dataVectors[0]
			dataVectors = dataVectors[1:]
		case position == s.offsetColumn():
			c.batch.Vectors[i] = read.Vectors[len(read.Vectors)-1]
		case position == s.positionColumn():
			c.fillPositions(constant, read.Vectors[len(read.Vectors)-1])
		default:
			constant.Truncate(0)
			s.appendConstant(constant, position, &c.group.splits[c.File()])
		}
	}
	c.batch.Len = read.Len
	c.rows += int64(read.Len)
	return c.batch
}

func (c *cursor) fillPositions(positions, offsets *schema.Vector) {
	positions.Truncate(0)
	vec.AppendRange(positions, offsets, 0, offsets.Len())
	start := int64(c.group.firstFile+c.File()) << plan.OffsetBits(len(c.scanner.plan.Splits))
	for row := range positions.Ints {
		positions.Ints[row] += start
	}
}
