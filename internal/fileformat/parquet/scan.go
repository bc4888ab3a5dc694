package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"fmt"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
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

// Source implements [rowgroup.ScatteredFile].
func (s *fileScan) Source() io.ReaderAt { return s.at }

func (s *fileScan) NextGroup() (rowgroup.Group, error) {
	for s.File != nil && s.next < len(s.RowGroups()) {
		times := timeRulesOf(s.file, s.format.policy)
		m := s.format.newMatcher(s.file, times)
		m.group, m.used = s.next, map[int]bool{}
		rows := rowgroup.Span{Start: s.before, End: s.before + s.RowGroups()[s.next].NumRows()}
		s.next, s.before = s.next+1, rows.End
		if spans := m.wantedRows(s.request.Predicate, rows); spans != nil {
			return &groupScan{matcher: m, request: s.request, firstRow: rows.Start, spans: spans}, nil
		}
	}
	return nil, nil
}

// groupScan reads one row group.
type groupScan struct {
	matcher
	request  datasource.ScanRequest
	firstRow int64
	spans    []rowgroup.Span // the rows that may be wanted

	columns *rowgroup.Columns // nil until the row group is started
	leaves  []*leafCursor
}

// Extents implements [rowgroup.ScatteredGroup].
func (g *groupScan) Extents() (extents []datasource.Extent) {
	chunks := g.file.Metadata().RowGroups[g.group].Columns
	var add func(field *parquet.Column)
	add = func(field *parquet.Column) {
		if field.Leaf() && field.Index() < len(chunks) {
			where := rangeOf(&chunks[field.Index()].MetaData)
			extents = append(extents, datasource.Extent{Start: where.start, End: where.start + where.size})
		}
		for _, inner := range field.Columns() {
			add(inner)
		}
	}

	for _, position := range g.request.Projection {
		if field, _ := g.findField(g.file.Root(), g.format.columns[position].Name, position); field != nil { // Read reports a failure
			add(field)
		}
	}
	return extents
}

func (g *groupScan) Read(b *rowgroup.Batch) error {
	if g.columns == nil {
		if err := g.start(); err != nil {
			return err
		}
		b.Unread = g.firstUnused(g.file.Root())
	}

	err := g.columns.Read(b)
	if b.Len == 0 {
		for _, leaf := range g.leaves {
			leaf.pages.release()
		}
	}
	return err
}

func (g *groupScan) start() error {
	var readers []rowgroup.Column
	for _, position := range g.request.Projection {
		declared := g.format.columns[position]
		r, err := g.member(g.file.Root(), declared, position)
		if err != nil {
			return fmt.Errorf("column %s: %w", quote.Visible(declared.Name), err)
		}

		g.leaves = append(g.leaves, r.leaves...)
		if r.isPrimitive {
			readers = append(readers, r.leaves[0].column)
		} else {
			readers = append(readers, &assembled{reader: r, ready: schema.NewVector(declared.Type)})
		}
	}
	g.columns = rowgroup.NewColumns(readers, g.format.columns, g.request, g.firstRow, g.spans)
	return nil
}
