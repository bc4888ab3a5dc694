package engine

import (
	"context"
	"math"

	"github.com/skep/skep/internal/exec/evaluate"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// passThrough sets r.inGo to give the result without DuckDB, which would only copy the rows in and out.
// The query must filter and map one table, in ways that Go can.
func (r *run) passThrough() error {
	root, limit := new(*r.query.Root), int64(math.MaxInt64)
	if root.Limit != nil && *root.Limit > 0 && root.Offset == 0 {
		root.Limit, limit = nil, *root.Limit
	}

	var mapped *evaluate.Scan
	if scan := root.MappedScan(); scan != nil && scan.Ordered {
		var outputs []*plan.Expr
		for _, output := range root.Outputs {
			outputs = append(outputs, output.Expr)
		}
		mapped = evaluate.NewScan(scan, root.Where, outputs)
	}
	if mapped == nil {
		return nil
	}

	scan, err := r.opened(root.MappedScan())
	if err == nil {
		r.inGo = func(batches chan<- *schema.Batch) error {
			return r.sendInGo(mapped.Start(r.ctx, scan.source), limit, batches)
		}
	}
	return err
}

// sendInGo sends the first rows of a scan as the result.
func (r *run) sendInGo(scanner datasource.Scanner, limit int64, batches chan<- *schema.Batch) error {
	defer scanner.Close()
	cursor := scanner.NewCursor()
	for r.ctx.Err() == nil && limit > 0 {
		batch, err := cursor.Next()
		if batch == nil {
			return err
		}
		result := &schema.Batch{Columns: r.query.Columns, Vectors: batch.Vectors, Len: batch.Len}
		if limit < int64(batch.Len) {
			result = schema.NewBatch(r.query.Columns)
			vec.AppendBatch(result, &schema.Batch{Vectors: batch.Vectors, Len: int(limit)})
		}
		limit -= int64(result.Len)

		// The scanner reuses this batch. Send nil after it: the receiver takes that only once it is done with the batch.
		for _, message := range []*schema.Batch{result, nil} {
			select {
			case batches <- message:
			case <-r.ctx.Done():
			}
		}
	}
	return context.Cause(r.ctx)
}
