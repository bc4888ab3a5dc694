package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var errTooManyToHold = errors.New("the rows do not fit in memory")

// heldRows is rows in memory, as full batches. It is a table too.
type heldRows struct {
	columns []schema.Column

	mu         sync.Mutex
	batches    []*schema.Batch
	rows, size int64
}

// add copies some rows, whose vectors are flat or coded.
func (h *heldRows) add(batch *schema.Batch, rows []int32) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if last := len(h.batches) - 1; last < 0 || h.batches[last].Len+len(rows) > vec.BatchRows || vec.BatchSize(h.batches[last]) > vec.BatchBytes {
		h.batches = append(h.batches, schema.NewBatch(h.columns))
	}
	last := h.batches[len(h.batches)-1]
	h.size -= int64(vec.BatchSize(last))
	vec.AppendSelectedRows(last, batch, rows)
	h.rows, h.size = h.rows+int64(len(rows)), h.size+int64(vec.BatchSize(last))
}

func (h *heldRows) counts() (rows, size int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rows, h.size
}

func (*heldRows) Name() string                             { return "rows" }
func (h *heldRows) Columns() []schema.Column               { return h.columns }
func (h *heldRows) Open(plan.Request) (plan.Source, error) { return h, nil }
func (*heldRows) CanRepeat() bool                          { return true }

func (h *heldRows) Stats(context.Context) (datasource.Stats, error) {
	return datasource.Stats{Rows: h.rows}, nil
}

func (h *heldRows) Scan(request datasource.ScanRequest) datasource.Scanner {
	return &heldScanner{batches: h.batches, projection: request.Projection}
}

type heldScanner struct {
	batches    []*schema.Batch
	projection []int
	taken      atomic.Int64
}

func (*heldScanner) Close() {}

func (s *heldScanner) NewCursor() datasource.Cursor {
	return projected(s.projection, func() (*schema.Batch, error) {
		if i := int(s.taken.Add(1)) - 1; i < len(s.batches) {
			return s.batches[i], nil
		}
		return nil, nil
	})
}

// projected returns a cursor of some columns of batches.
func projected(projection []int, next func() (*schema.Batch, error)) datasource.Cursor {
	var picked schema.Batch
	return datasource.CursorFunc(func() (*schema.Batch, error) {
		batch, err := next()
		if batch == nil {
			return nil, err
		}
		picked = schema.Batch{Columns: vec.Pick(batch.Columns, projection), Vectors: vec.Pick(batch.Vectors, projection), Len: batch.Len}
		return &picked, nil
	})
}

// mayHold returns a test of whether rows of some size take no more than one part in so many of a query's memory.
func (r *run) mayHold(parts int64) func(size int64) bool {
	const surelyFits = 32 << 20
	limit := sync.OnceValue(func() int64 { return r.engine.memoryLimit(r.ctx) / parts })
	return func(size int64) bool {
		return (size <= surelyFits && r.engine.options.MemoryLimit == 0) || size <= limit()
	}
}

// memoryLimit returns what a query may use, or 0 if that cannot be found. DuckDB knows how much of the machine this process has.
func (e *Engine) memoryLimit(ctx context.Context) int64 {
	if e.options.MemoryLimit > 0 {
		return e.options.MemoryLimit
	}
	setting, err := e.Evaluate(ctx, &plan.Expr{Op: plan.Native, Type: schema.Type{Kind: schema.String}, SQL: "current_setting('memory_limit')"})
	if err != nil {
		return 0
	}
	size, _ := humanize.ParseBytes(setting[0].Value.Text(0))
	return int64(size)
}
