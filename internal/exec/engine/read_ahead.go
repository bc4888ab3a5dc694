package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// readAhead is a source whose first rows are read into memory before DuckDB asks for them. Its first scan returns those,
// and goes on with the cursors that read them.
type readAhead struct {
	plan.Source
	projection []int
	held       *heldRows
	isWhole    bool

	scanner datasource.Scanner
	close   func()
	scanned atomic.Bool
	stopped atomic.Bool // by that scan's first cursor, or by close

	done       chan struct{}       // closed once the fields below are set
	unfinished []datasource.Cursor // none, if all the rows are held
	err        error
}

// startReadAhead reads with some cursors for as long as wantsMore holds. It keeps the rows that meet a predicate, which may be nil.
func (r *run) startReadAhead(scan *boundScan, projection []int, cursors int, keep *datasource.Predicate, wantsMore func(rows, size int64) bool) *readAhead {
	a := &readAhead{
		Source: scan.source, projection: projection, held: &heldRows{columns: columnsOf(vec.Pick(scan.AllVars(), projection))},
		scanner: scan.source.Scan(scan.Request(r.ctx, projection)), done: make(chan struct{}),
	}
	a.close = sync.OnceFunc(func() {
		a.stopped.Store(true)
		<-a.done
		a.scanner.Close()
	})
	r.readAheads = append(r.readAheads, a)

	var readers errgroup.Group
	unfinished := make([]datasource.Cursor, cursors)
	for i := range unfinished {
		cursor := a.scanner.NewCursor()
		readers.Go(func() (err error) {
			defer panics.Catch(&err)
			unfinished[i], err = a.read(r.ctx, cursor, datasource.NewSelector(keep, projection), wantsMore)
			return err
		})
	}
	go func() {
		a.err = readers.Wait()
		a.unfinished = slices.DeleteFunc(unfinished, func(cursor datasource.Cursor) bool { return cursor == nil })
		close(a.done)
	}()
	return a
}

// read returns the cursor, unless it has come to its end.
func (a *readAhead) read(ctx context.Context, cursor datasource.Cursor, selector *datasource.Selector, wantsMore func(rows, size int64) bool) (datasource.Cursor, error) {
	var flattener vec.Flattener
	for !a.stopped.Load() && wantsMore(a.held.counts()) {
		batch, err := cursor.Next()
		if err = cmp.Or(err, context.Cause(ctx)); batch == nil || err != nil {
			return nil, err
		}

		batch = flattener.Of(batch)
		rows := vec.AllRows[:batch.Len]
		if selector != nil {
			rows = selector.Select(batch.Vectors, batch.Len)
		}
		if len(rows) > 0 {
			a.held.add(batch, rows)
		}
	}
	return cursor, nil
}

// await waits for the reading to stop, before any scan, and reports whether all the rows are held.
func (a *readAhead) await() (bool, error) {
	<-a.done
	if a.isWhole = a.err == nil && len(a.unfinished) == 0; a.isWhole {
		a.close()
	}
	return a.isWhole, a.err
}

func (a *readAhead) Scan(request datasource.ScanRequest) datasource.Scanner {
	own := request
	own.Projection = nil
	for _, position := range request.Projection {
		own.Projection = append(own.Projection, slices.Index(a.projection, position))
	}

	switch hasColumns := !slices.Contains(own.Projection, -1); {
	case hasColumns && a.isWhole:
		return a.held.Scan(own)
	case hasColumns && !a.scanned.Swap(true):
		return continuation{a, own.Projection}
	}
	return a.Source.Scan(request)
}

// continuation is the scanner that takes over from the reading ahead.
type continuation struct {
	*readAhead
	picked []int
}

func (c continuation) Close() { c.close() }

func (c continuation) NewCursor() datasource.Cursor {
	if c.stopped.Swap(true) {
		return projected(c.picked, c.scanner.NewCursor().Next)
	}
	return projected(c.picked, func() (batch *schema.Batch, err error) {
		<-c.done
		if held := c.held.batches; c.err == nil && len(held) > 0 {
			batch, held[0], c.held.batches = held[0], nil, held[1:]
		}
		for batch == nil && c.err == nil && len(c.unfinished) > 0 {
			if batch, c.err = c.unfinished[0].Next(); batch == nil {
				c.unfinished = c.unfinished[1:]
			}
		}
		return batch, c.err
	})
}
