package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/schema"
)

// run is the state of one query while it is translated and executed.
type run struct {
	engine  *Engine
	ctx     context.Context
	skipped map[Rewrite]bool
	// failure is the first error of a scan or a scalar UDF. DuckDB would keep only its text.
	failure atomic.Pointer[error]

	query      *plan.Query // the run's own copy, which the rewrites change
	streamed   *plan.Scan  // of the query as it was given
	scans      map[*plan.Scan]*boundScan
	inGo       func(chan<- *schema.Batch) error // if set, it gives the result, and DuckDB is not used
	readAheads []*readAhead
	printer    printer

	handles    []int
	explained  []ExplainedScan
	resultRows int // that DuckDB has returned
}

func (e *Engine) newRun(ctx context.Context, q *plan.Query, skipped map[Rewrite]bool) *run {
	return &run{
		engine: e, ctx: ctx, skipped: skipped, query: q.Clone(),
		streamed: q.StreamedScan(), scans: map[*plan.Scan]*boundScan{},
	}
}

// SQL cannot hold a Go pointer, so it refers to a scan or a scalar UDF by an integer handle.
var (
	handles    sync.Map
	lastHandle atomic.Int64
)

func (r *run) newHandle(value any) int {
	id := int(lastHandle.Add(1))
	handles.Store(id, value)
	r.handles = append(r.handles, id)
	return id
}

func lookupHandle[T any](id int64) T {
	value, _ := handles.Load(int(id))
	return value.(T)
}

func (r *run) release() {
	for _, a := range r.readAheads {
		a.close()
	}
	for _, id := range r.handles {
		handles.Delete(id)
	}
}

// guard runs Go code that DuckDB has called, and reports an error or a panic to DuckDB. A panic must not unwind through C.
func (r *run) guard(report func(message string), work func() error) {
	err := r.ctx.Err()
	if err == nil {
		err = panics.Run(work)
	}
	if err != nil {
		r.fail(err)
		report("failed in skep")
	}
}

// fail records err, unless the query has already failed.
func (r *run) fail(err error) { r.failure.CompareAndSwap(nil, &err) }

// interruptOnCancel stops the connection's query when ctx ends. It keeps trying, since DuckDB forgets an interrupt
// that comes between two calls.
func interruptOnCancel(ctx context.Context, connection duckdb.Connection) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			duckdb.Interrupt(connection)
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		close(finished)
		if !cancel() {
			<-stopped
		}
	}
}
