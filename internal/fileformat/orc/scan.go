package orc

import (
	"errors"
	"fmt"
	"io"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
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
	dropFooters func()
}

func (s *fileScan) Close() error { return s.file.Close() }

// Source implements [rowgroup.ScatteredFile].
func (s *fileScan) Source() io.ReaderAt { return s.file.at }

// fetchFooters starts to read those of some stripes from a server, and their indexes if there is a predicate.
func (s *fileScan) fetchFooters() {
	const stripesAtOnce = 32
	remote, isRemote := s.file.at.(datasource.Prefetcher)
	if !isRemote || s.nextStripe%stripesAtOnce != 0 {
		return
	}

	var extents []datasource.Extent
	for _, info := range s.file.stripes[s.nextStripe:min(s.nextStripe+stripesAtOnce, len(s.file.stripes))] {
		index := datasource.Extent{Start: info.GetOffset(), End: info.GetOffset() + info.GetIndexLength()}
		footer := index.End + info.GetDataLength()
		if extents = append(extents, datasource.Extent{Start: footer, End: footer + info.GetFooterLength()}); s.request.Predicate != nil {
			extents = append(extents, index)
		}
	}
	if s.dropFooters != nil {
		s.dropFooters()
	}
	s.dropFooters = remote.Prefetch(extents)
}

// A file has enough runs of row groups for the threads to end together. A new run must decompress a chunk of each stream
// again, so it has a least size, and goes on across up to maxGap groups that the predicate rules out.
const runsInAFile, minRunRows, maxRunRows, maxGap = 16, 120_000, 500_000, 3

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
		g := &groupScan{fileScan: s, stripe: s.stripe, stripeRows: rowgroup.Span{Start: s.before, End: s.after}}
		g.add(first)
		fitsRun := func(next int64) bool {
			return next-s.nextGroup <= maxGap && (next-first)*s.file.stride < min(max(s.file.rows/runsInAFile, minRunRows), maxRunRows)
		}
		for next := s.nextGroup; next < groups && fitsRun(next); next++ {
			if s.groupMayMatch(next) {
				g.add(next)
				s.nextGroup = next + 1
			}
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
		s.fetchFooters()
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
	stripeRows rowgroup.Span
	spans      []rowgroup.Span // the rows of the groups that may match

	columns *rowgroup.Columns // nil until the first batch
	tops    []*topColumn
	opening *topColumn
	used    map[*node]bool
}

// add adds a row group after the others.
func (g *groupScan) add(group int64) {
	rows := rowgroup.Span{Start: g.stripeRows.Start + group*g.file.stride, End: g.stripeRows.End}
	if group+1 < g.stripe.groups() {
		rows.End = rows.Start + g.file.stride
	}
	g.spans = rowgroup.AppendSpan(g.spans, rows)
}

// Extents implements [rowgroup.ScatteredGroup]. It guesses that each row of the stripe takes the same part of a stream.
func (g *groupScan) Extents() (extents []datasource.Extent) {
	share := func(row int64) float64 { return float64(row-g.stripeRows.Start) / float64(g.stripe.rows) }
	from, to, margin := share(g.spans[0].Start), share(g.spans[len(g.spans)-1].End), int64(g.file.chunkBytes)+readAhead

	var add func(n *node)
	add = func(n *node) {
		isCoded := n.id < len(g.stripe.encodings) && g.stripe.encodings[n.id].GetKind()&usesDictionary != 0
		for kind := range indexStream + 1 {
			e := g.stripe.streams[streamID{n.id, kind}]
			if size := float64(e.end - e.start); kind == presentStream || kind == dataStream || (!isCoded && kind != indexStream) {
				e = extent{max(e.start+int64(from*size)-margin, e.start), min(e.start+int64(to*size)+margin, e.end)}
			}
			extents = append(extents, datasource.Extent{Start: e.start, End: e.end})
		}
		for _, child := range n.children {
			add(child)
		}
	}

	for _, position := range g.request.Projection {
		if field, _ := g.findField(g.file.root, g.format.columns[position].Name, position); field != nil { // Read reports a failure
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
		b.Unread = g.firstUnused(g.file.root)
	}

	err := g.columns.Read(b)
	if err == nil && b.Len == 0 {
		for _, top := range g.tops {
			top.close()
		}
	}
	return err
}

func (g *groupScan) start() error {
	g.used = map[*node]bool{}
	var readers []rowgroup.Column
	for _, position := range g.request.Projection {
		top := &topColumn{scan: g, position: position, next: g.spans[0].Start}
		if err := top.open(); err != nil {
			return err
		}
		g.tops, readers = append(g.tops, top), append(readers, top)
	}
	g.columns = rowgroup.NewColumns(readers, g.format.columns, g.request, g.spans[0].Start, g.spans)
	return nil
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
