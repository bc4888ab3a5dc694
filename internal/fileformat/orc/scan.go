package orc

import (
	"errors"
	"fmt"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func (f *format) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	openFile := func(source datasource.File) (rowgroup.File, error) {
		opened, err := open(source)
		if err == nil {
			if err = errors.Join(opened.checkEvents(f.hasEvents), opened.applyIDs(f.ids)); err != nil {
				return nil, errors.Join(fmt.Errorf("%s: %w", quote.Visible(source.Name), err), opened.Close())
			}
		}
		return &fileScan{file: opened, format: f, request: request}, err
	}
	source := rowgroup.Source{Title: title, Columns: f.columns, Files: files, Unreadable: f.unreadable, Open: openFile}
	return source.Scan(request)
}

// fileScan is one file of a scan. It hands out runs of row groups, so that threads can share a large stripe.
type fileScan struct {
	file    *file
	format  *format
	request datasource.ScanRequest

	stripeStats [][]byte
	nextStripe  int
	stripe      *stripe
	before      int64 // the rows before the stripe
	after       int64 // the rows before the next
	nextGroup   int64
}

func (s *fileScan) Close() error { return s.file.Close() }

// A run of row groups has at most maxRunRows. It goes on across up to maxGap groups that the predicate rules out, since
// a new run must decompress a chunk of each stream again.
const maxRunRows, maxGap = 500_000, 3

func (s *fileScan) NextGroup() (rowgroup.Group, error) {
	for s.request.Err() == nil {
		if s.stripe == nil || s.nextGroup >= s.stripe.groups() {
			if !s.openNextStripe() {
				break
			}
			continue
		}
		first, groups := s.nextGroup, s.stripe.groups()
		if s.nextGroup++; !s.groupMayMatch(first) {
			continue
		}
		fitsRun := func(next int64) bool {
			return next-s.nextGroup <= maxGap && (next-first)*s.file.stride < maxRunRows
		}
		for next := s.nextGroup; next < groups && fitsRun(next); next++ {
			if s.groupMayMatch(next) {
				s.nextGroup = next + 1
			}
		}
		g := &groupScan{
			fileScan: s, stripe: s.stripe, firstGroup: first,
			row: s.before + first*s.file.stride, end: s.after, endsStripe: s.nextGroup == groups,
		}
		if !g.endsStripe {
			g.end = s.before + s.nextGroup*s.file.stride
		}
		return g, nil
	}
	return nil, s.request.Err()
}

// openNextStripe opens the next one that the predicate does not rule out, and reports whether there was one.
func (s *fileScan) openNextStripe() bool {
	f := s.file
	if s.nextStripe == 0 && s.request.Predicate != nil && len(f.stripes) > 0 {
		s.stripeStats = f.readList(f.metadata)
	}
	for s.stripe = nil; s.stripe == nil && s.nextStripe < len(f.stripes); s.nextStripe++ {
		info := f.stripes[s.nextStripe]
		s.before, s.after = s.after, s.after+sane(info.GetRows())
		var columns [][]byte
		if len(s.stripeStats) == len(f.stripes) {
			columns = unmarshal(s.stripeStats[s.nextStripe], &orcpb.List{}).Items
		}
		if s.mayMatch(func(column int) []byte {
			if column >= len(columns) {
				return nil
			}
			return columns[column]
		}) {
			s.stripe, s.nextGroup = f.readStripe(info), 0
		}
	}
	return s.stripe != nil
}

func (s *fileScan) groupMayMatch(group int64) bool {
	return s.stripe.groups() == 1 ||
		s.mayMatch(func(column int) []byte { return s.stripe.indexEntry(column, group).Statistics })
}

func (s *fileScan) mayMatch(statisticsOf func(column int) []byte) bool {
	return s.request.Predicate == nil || s.request.Predicate.MayMatch(func(position int) datasource.ColumnStats {
		declared := s.format.columns[position]
		field, err := s.findField(s.file.root, declared.Name, position)
		if err != nil || field == nil {
			return datasource.ColumnStats{} // reading reports a failure, or a missing column
		}
		stored := unmarshal(statisticsOf(field.id), &orcpb.Statistics{})
		return s.file.columnStats(stored, field, declared.Type, s.format.policy.Zone)
	})
}

// findField returns nil if the file lacks a column or a member. Position is its index in the table or in the struct.
func (s *fileScan) findField(parent *node, name string, position int) (_ *node, err error) {
	if field := s.eventField(parent, position); field != nil {
		return field, nil
	}
	if parent.depth >= s.format.positionLevels && (parent != s.file.root || !s.file.hasNoNames) {
		position, err = evolve.IndexByName(parent.names, name, byPosition)
	}
	if err != nil || position < 0 || position >= len(parent.children) {
		return nil, err
	}
	return parent.children[position], nil
}

// groupScan reads a run of row groups.
type groupScan struct {
	*fileScan
	stripe     *stripe
	firstGroup int64
	row, end   int64 // in the file
	endsStripe bool

	columns []*column // nil until the first batch
	inputs  []*input
	used    map[*node]bool
}

// maxRowBytes limits the memory of one value, which a few bytes of a file can make as large as they like.
const maxRowBytes = 1 << 30

func (g *groupScan) Read(b *rowgroup.Batch) error {
	if g.row >= g.end {
		g.finish()
		return nil
	}
	if g.columns == nil {
		if err := g.start(); err != nil {
			return err
		}
		b.Unread = g.firstUnused(g.file.root)
	}
	rows := int(min(g.end-g.row, vec.BatchRows))
	for i, c := range g.columns {
		for rows > 1 && !c.fits(rows, vec.BatchBytes) {
			rows /= 2
		}
		if rows == 1 && !c.fits(1, maxRowBytes) {
			return fmt.Errorf("row %d, column %s: the value is over 1 GiB, or the file is corrupt", g.row+1,
				quote.Visible(b.Columns[i].Name))
		}
	}
	for i, c := range g.columns {
		b.Report(i, c.read(b.Vectors[i], rows)...)
	}
	b.FirstRow, b.Len = g.row, rows
	g.row += int64(rows)
	return nil
}

func (g *groupScan) start() error {
	g.columns, g.used = make([]*column, 0, len(g.request.Projection)), map[*node]bool{}
	for _, position := range g.request.Projection {
		declared := g.format.columns[position]
		c, err := g.member(g.file.root, declared, position)
		if err != nil {
			return fmt.Errorf("column %s: %w", quote.Visible(declared.Name), err)
		}
		g.columns = append(g.columns, c)
	}
	return nil
}

// finish checks that the streams end with their stripe. ORC has no checksums, so this is one of few signs of damage.
func (g *groupScan) finish() {
	for _, in := range g.inputs {
		if g.endsStripe && in.hasMore() {
			rowgroup.Corrupt("a column has more values than its stripe has rows")
		}
		in.release()
	}
	g.inputs = nil
}

// firstUnused returns the path of the first member under a field that is not read, or "".
func (g *groupScan) firstUnused(field *node) string {
	for i, child := range field.children {
		path := g.firstUnused(child)
		switch {
		case field.t.Kind == schema.Struct && !g.used[child]:
			return field.names[i]
		case field.t.Kind == schema.Struct && path != "":
			return field.names[i] + "." + path
		case path != "":
			return path
		}
	}
	return ""
}
