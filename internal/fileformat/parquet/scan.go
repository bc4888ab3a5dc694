package parquet

import (
	"fmt"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Scan implements [datasource.Format].
func (f *Format) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	openFile := func(source datasource.File) (rowgroup.File, error) {
		opened, err := open(source)
		return &fileScan{file: opened, format: f, request: request}, err
	}
	source := rowgroup.Source{Title: title, Columns: f.columns, Files: files, Unreadable: f.unreadable, Open: openFile}
	return source.Scan(request)
}

// fileScan is one file of a scan.
type fileScan struct {
	*file
	format  *Format
	request datasource.ScanRequest
	next    int   // the next row group
	before  int64 // the rows before that
}

func (s *fileScan) NextGroup() (rowgroup.Group, error) {
	for s.File != nil && s.next < len(s.RowGroups()) {
		times := timeRulesOf(s.file, s.format.policy)
		m := s.format.newMatcher(s.file, times)
		m.group, m.used = s.next, map[int]bool{}
		g := &groupScan{matcher: m, projection: s.request.Projection, row: s.before, end: s.before + s.RowGroups()[s.next].NumRows()}
		s.next, s.before = s.next+1, g.end
		if predicate := s.request.Predicate; predicate == nil || predicate.MayMatch(m.columnStats) {
			return g, nil
		}
	}
	return nil, nil
}

// groupScan reads one row group.
type groupScan struct {
	matcher
	projection []int
	row, end   int64           // in the file
	readers    []*columnReader // one for each column; nil until the row group is started
}

func (g *groupScan) Read(b *rowgroup.Batch) error {
	if g.row >= g.end {
		return nil
	}
	if g.readers == nil {
		if err := g.start(); err != nil {
			return err
		}
		b.Unread = g.firstUnused(g.file.Root())
	}
	b.FirstRow, b.Len = g.row, int(min(g.end-g.row, vec.BatchRows))
	for i, r := range g.readers {
		b.Len = r.fill(b.Vectors[i], b.Len)
	}
	for i, r := range g.readers {
		b.Report(i, r.keep(b.Vectors[i], b.Len)...)
	}
	g.row += int64(b.Len)
	return nil
}

func (g *groupScan) start() error {
	g.readers = make([]*columnReader, 0, len(g.projection))
	for _, position := range g.projection {
		column := g.format.columns[position]
		r, err := g.member(g.file.Root(), column, position)
		if err != nil {
			return fmt.Errorf("column %s: %w", quote.Visible(column.Name), err)
		}
		if r.hasOwnType && !g.format.withoutBulk {
			r.bulk = &bulk{present: byte(r.present), values: schema.NewVector(column.Type), hybridDates: g.times.hybridDates}
		}
		g.readers = append(g.readers, &columnReader{reader: r, surplus: schema.NewVector(column.Type)})
	}
	return nil
}
