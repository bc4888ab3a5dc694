package acid

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"weak"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// rowID names a row of a partition for as long as it lives: the write that made it, its file in that write, and its number.
type rowID struct{ origin, bucket, row int64 }

// A row's bucket is stored with a version, 1, in the top three of 32 bits. Below that are the bucket's number and the statement's.
const maxBuckets, maxStatements = 1 << 12, 1 << 12

func encodeBucket(number, statement int64) int64 { return 1<<29 | number<<16 | statement }

func (id rowID) bucketNumber() int64 {
	if id.bucket>>29 == 0 {
		return id.bucket
	}
	return id.bucket >> 16 % maxBuckets
}

func (id rowID) statement() int64 { return id.bucket % maxStatements }

// idAt takes the vectors of the [tabledef.EventColumns].
func idAt(events []*schema.Vector, row int) rowID {
	return rowID{events[tabledef.EventOrigin].Ints[row], events[tabledef.EventBucket].Ints[row], events[tabledef.EventRow].Ints[row]}
}

// idSet has a bit for each row, in pages of neighbours. Rows are numbered from 0 with no gap, so however many of a
// partition's are deleted, it takes about a quarter of a byte for each that was ever written.
type idSet struct{ pages map[rowID]*page }

const pageRows = 512

type page [pageRows / 64]uint64

var emptyPage page

// pageCursor remembers the last page, since rows come in order.
type pageCursor struct {
	set  *idSet
	key  rowID
	page *page
}

func (c *pageCursor) find(id rowID, adds bool) (word *uint64, bit uint64) {
	if key := (rowID{id.origin, id.bucket, id.row &^ (pageRows - 1)}); key != c.key || c.page == nil {
		c.turnTo(key, adds)
	}
	return &c.page[uint64(id.row)%pageRows/64], 1 << (uint64(id.row) % 64)
}

// appendAbsent appends the numbers, from 0, of those of some consecutive rows that the set lacks.
func (c *pageCursor) appendAbsent(kept []int32, first rowID, rows int) []int32 {
	count := uint64(len(kept))
	kept = slices.Grow(kept, rows)[:len(kept)+rows]
	for row, id := 0, first; row < rows; id.row = first.row + int64(row) {
		word, _ := c.find(id, false)
		from := int(uint64(id.row) % 64)
		for bits, end := *word>>from, min(rows, row+64-from); row < end; row++ {
			kept[count] = int32(row) // with no branch on a bit, which cannot be foreseen
			count, bits = count+1-bits&1, bits>>1
		}
	}
	return kept[:count]
}

func (c *pageCursor) turnTo(key rowID, adds bool) {
	switch c.key, c.page = key, c.set.pages[key]; {
	case c.page != nil:
	case adds:
		c.page = new(page)
		c.set.pages[key] = c.page
	default:
		c.page = &emptyPage
	}
}

// deletedIn returns nil if some delete deltas are empty. Its result reads them when a scan comes to the partition, and
// lets the collector have them when that has moved on.
func (r *Reader) deletedIn(d *directory, folders []folder, writes catalog.Committed) (func() (*idSet, error), error) {
	var files []file
	for _, f := range folders {
		own, err := r.filesIn(d, f)
		if err != nil {
			return nil, err
		}
		files = append(files, own...)
	}
	if files == nil {
		return nil, nil
	}
	if r.Events == nil {
		return nil, fmt.Errorf("it is insert-only, and yet has deletes in %s", quote.Visible(folders[0].location))
	}

	var mu sync.Mutex
	var loaded weak.Pointer[idSet]
	return func() (set *idSet, err error) {
		mu.Lock()
		defer mu.Unlock()
		if set = loaded.Value(); set == nil {
			if set, err = r.readDeletes(files, writes); err == nil {
				loaded = weak.Make(set)
			}
		}
		return set, err
	}, nil
}

func (r *Reader) readDeletes(files []file, writes catalog.Committed) (*idSet, error) {
	format, err := r.Events()
	if err != nil {
		return nil, err
	}

	set := &idSet{pages: map[rowID]*page{}}
	pages, committed := pageCursor{set: set}, newValidity(writes)
	request := datasource.ScanRequest{Projection: format.Marks, Strict: true, Ordered: true, Threads: r.Env.Threads, Context: r.Env.Context}
	return set, datasource.Drain(r.Env.Context, format.Scan(r.peek(files...), request), []func(*schema.Batch){func(events *schema.Batch) {
		for row, write := range events.Vectors[tabledef.EventWrite].Ints {
			if committed.has(write) {
				word, bit := pages.find(idAt(events.Vectors, row), true)
				*word |= bit
			}
		}
	}})
}

// validity remembers its last answer, since rows of one write come together.
type validity struct {
	writes      catalog.Committed
	last        int64
	isCommitted bool
}

func newValidity(writes catalog.Committed) validity { return validity{writes, 0, true} }

func (v *validity) has(write int64) bool {
	if write != v.last {
		v.last, v.isCommitted = write, v.writes.Has(write)
	}
	return v.isCommitted
}

// filterOf returns nil if all a file's rows count. There may be nothing deleted.
func filterOf(f file, writes catalog.Committed, deleted func() (*idSet, error)) table.Filter {
	isWhole := writes.Count(f.folder.first, f.folder.last) == f.folder.last-f.folder.first+1
	// A delta with no statement in its name may be of Hive 2's, and only its events tell.
	mayUpdate := f.folder.kind == delta && f.folder.statement < 0
	if deleted == nil && (!f.hasEvents || (isWhole && !mayUpdate)) {
		return nil
	}

	return func() (_ table.Keeper, err error) {
		pages := &pageCursor{set: &idSet{}}
		if deleted != nil {
			if pages.set, err = deleted(); err != nil {
				return nil, err
			}
		}
		if f.hasEvents {
			return eventKeeper(f, pages, newValidity(writes)), nil
		}
		first, err := f.firstID()
		return plainKeeper(first, pages), err
	}
}

func eventKeeper(f file, deleted *pageCursor, committed validity) table.Keeper {
	return func(kept []int32, events []*schema.Vector) ([]int32, error) {
		operations := events[tabledef.EventOperation].Ints
		if isOneInsert(events) && committed.has(events[tabledef.EventWrite].Ints[0]) {
			return deleted.appendAbsent(kept, idAt(events, 0), len(operations)), nil
		}

		for row, write := range events[tabledef.EventWrite].Ints {
			if operations[row] != tabledef.InsertEvent {
				return nil, fmt.Errorf("%s has changes in the layout of Hive 2, which skep does not read; "+
					"run a major compaction in Hive", quote.Visible(f.Location))
			}
			if word, bit := deleted.find(idAt(events, row), false); *word&bit == 0 && committed.has(write) {
				kept = append(kept, int32(row))
			}
		}
		return kept, nil
	}
}

// isOneInsert reports whether some events are the consecutive rows of one write, as they mostly are.
func isOneInsert(events []*schema.Vector) bool {
	rows, steps := events[tabledef.EventRow].Ints, int64(0)
	if len(rows) == 0 || events[tabledef.EventOperation].Ints[0] != tabledef.InsertEvent {
		return false
	}
	for _, column := range []int{tabledef.EventOperation, tabledef.EventOrigin, tabledef.EventBucket, tabledef.EventWrite} {
		if values := events[column].Ints; !bytes.Equal(vec.Memory(values[1:]), vec.Memory(values[:len(values)-1])) {
			return false
		}
	}

	for i, row := range rows {
		steps |= row - rows[0] - int64(i)
	}
	return steps == 0
}

func plainKeeper(first rowID, deleted *pageCursor) table.Keeper {
	return func(kept []int32, marks []*schema.Vector) ([]int32, error) {
		for row, offset := range marks[0].Ints {
			if word, bit := deleted.find(rowID{first.origin, first.bucket, first.row + offset}, false); *word&bit == 0 {
				kept = append(kept, int32(row))
			}
		}
		return kept, nil
	}
}
