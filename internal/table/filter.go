package table

import (
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// filteredCursor leaves out the rows that its files' filters hide. Its batches lack the marks.
type filteredCursor struct {
	datasource.Cursor
	group *fileGroup
	marks []int // the places of the marks and the offsets
	given []int // those of the columns that were asked for

	file   int
	keep   Keeper // of that file; nil before the first
	kept   []int32
	read   schema.Batch
	flat   []vec.Buffer // for the marks
	picked vec.RowSelector
}

// filter takes a cursor of the adapted request.
func (g *fileGroup) filter(cursor datasource.Cursor, request datasource.ScanRequest) datasource.Cursor {
	c, read := &filteredCursor{Cursor: cursor, group: g, given: vec.Positions(len(request.Projection))}, g.adapt(request).Projection
	for _, mark := range g.format.Marks {
		c.marks = append(c.marks, slices.Index(read, mark))
	}
	if c.marks = append(c.marks, len(read)); request.WithOffsets {
		c.given = append(c.given, len(read))
	}
	c.flat = make([]vec.Buffer, len(c.marks))
	return c
}

func (c *filteredCursor) Next() (*schema.Batch, error) {
	for {
		batch, err := c.Cursor.Next()
		if batch == nil || err != nil {
			return nil, err
		}
		if c.keep == nil || c.file != c.File() {
			c.file = c.File()
			if c.keep, err = c.group.splits[c.file].Filter(); err != nil {
				return nil, err
			}
		}

		marks := vec.Pick(batch.Vectors, c.marks)
		for i, v := range marks {
			marks[i] = c.flat[i].Flat(v)
		}
		if c.kept, err = c.keep(c.kept[:0], marks); err != nil {
			return nil, err
		}
		if len(c.kept) == 0 {
			continue
		}

		c.read.Columns, c.read.Vectors = vec.Pick(batch.Columns, c.given), vec.Pick(batch.Vectors, c.given)
		c.read.Len = batch.Len
		return c.picked.Select(&c.read, c.kept), nil
	}
}

// Alone returns a format for the split's one file, with some of its first columns, that leaves out the hidden rows.
func (s Split) Alone(columns []schema.Column) *Format {
	alone := *s.Format
	if alone.Columns = columns; s.Filter != nil {
		alone.Format = filteredFormat{s.Format.Format, &fileGroup{format: s.Format, splits: []Split{s}}}
	}
	return &alone
}

type filteredFormat struct {
	datasource.Format
	group *fileGroup
}

// Scan is strict, since a problem's row would be counted among the hidden ones.
func (f filteredFormat) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	request.Strict, request.OnProblem = true, nil
	return filteredScanner{f.Format.Scan(files, f.group.adapt(request)), f.group, request}
}

type filteredScanner struct {
	datasource.FileScanner
	group   *fileGroup
	request datasource.ScanRequest
}

func (s filteredScanner) NewCursor() datasource.Cursor {
	return s.group.filter(s.FileScanner.NewCursor(), s.request)
}
