package engine

import (
	"cmp"
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// minLinkedRows is the size of table below which a join costs less than to find out what it needs.
const minLinkedRows = 50_000

// passJoinKeys reads the filtered tables of joins first, from the smallest on, and narrows each larger table to the keys
// that they have. The rows that it reads stay in memory for the join itself.
func (r *run) passJoinKeys() error {
	links := r.query.Links()
	var scans []*boundScan
	for _, link := range links {
		for _, s := range []*plan.Scan{link.From.Scan, link.To.Scan} {
			scan, err := r.opened(s)
			if err != nil {
				return err
			}
			if !slices.Contains(scans, scan) {
				scans = append(scans, scan)
			}
		}
	}
	slices.SortStableFunc(scans, func(a, b *boundScan) int { return cmp.Compare(a.estimateRows(), b.estimateRows()) })
	if scans == nil || scans[len(scans)-1].estimateRows() < minLinkedRows {
		return nil
	}

	for i, scan := range scans {
		onward := slices.DeleteFunc(slices.Clone(links), func(link plan.Link) bool {
			to := r.scans[link.To.Scan]
			_, narrows := to.source.(plan.NarrowingSource)
			return link.From.Scan != scan.Scan || !narrows || slices.Index(scans, to) < i || !scan.couldNarrow(to)
		})
		if len(onward) > 0 {
			if err := r.narrowBy(scan, onward); err != nil {
				return err
			}
		}
	}
	return nil
}

// couldNarrow reports whether a scan's keys may be worth reading for another. Those of a whole table mostly match all
// the rows that refer to it, unless it is a short list.
func (scan *boundScan) couldNarrow(to *boundScan) bool {
	const shortList = 10_000
	source, ok := scan.table.(plan.Repeatable)
	return ok && source.CanRepeat() && scan.Limit == 0 && 2*scan.estimateRows() <= to.estimateRows() &&
		(scan.isFiltered() || (scan.estimateRows() < shortList && to.estimateRows() >= minLinkedRows))
}

func (scan *boundScan) isFiltered() bool { return scan.Predicate != nil || scan.isNarrow }

func (r *run) narrowBy(scan *boundScan, links []plan.Link) error {
	projection, cursors := r.query.Projections()[scan.Scan], r.engine.options.Threads
	if scan.Position != nil {
		projection = append(projection, len(scan.Vars))
	}
	if scan.Ordered || scan.estimateRows() < minLinkedRows/10 {
		cursors = 1
	}
	fits, maxRows := r.mayHold(16), max(scan.estimateRows()/3, minLinkedRows)
	ahead := r.startReadAhead(scan, projection, cursors, scan.Predicate, func(rows, size int64) bool { return rows <= maxRows && fits(size) })
	scan.source = ahead
	if isWhole, err := ahead.await(); !isWhole {
		return err
	}

	for _, link := range links {
		if column := slices.Index(projection, link.From.Index); column >= 0 {
			to := r.scans[link.To.Scan]
			keys := keysOf(ahead.held, column, to.Vars[link.To.Index].Type)
			to.source, to.isNarrow = to.source.(plan.NarrowingSource).Narrow(link.To.Index, keys), to.isNarrow || scan.isFiltered()
		}
	}

	// The order of a join's rows follows from the estimates, and must not depend on this rewrite.
	if !slices.ContainsFunc(slices.Collect(r.query.Scans()), func(s *plan.Scan) bool { return s.Ordered }) {
		scan.estimateRows = func() int64 { return ahead.held.rows }
	}
	return nil
}

// keysOf returns the values of a column that are not NULL, as a type whose vectors hold them the same way.
func keysOf(held *heldRows, column int, t schema.Type) *schema.Vector {
	keys := schema.NewVector(t)
	for _, batch := range held.batches {
		if v := batch.Vectors[column]; vec.AnyNull(v.Nulls) {
			vec.AppendSelected(keys, v, vec.PresentRows(v.Nulls))
		} else {
			vec.AppendRange(keys, v, 0, batch.Len)
		}
	}
	return keys
}
