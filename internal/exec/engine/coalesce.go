package engine

import (
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// coalesced joins the small batches that a predicate leaves. DuckDB spends about as long on each as on a full one.
func coalesced(input datasource.Cursor) datasource.Cursor {
	const smallRows, maxJoined = vec.BatchRows / 8, 64 // the second bounds the wait for a LIMIT's rows
	var joined, pending *schema.Batch
	var flattener vec.Flattener
	hasEnded := false

	return datasource.CursorFunc(func() (_ *schema.Batch, err error) {
		for count := 0; count < maxJoined; count++ {
			if pending == nil && !hasEnded {
				if pending, err = input.Next(); err != nil {
					return nil, err
				}
				hasEnded = pending == nil
			}

			if hasEnded || pending.Len > smallRows || (count > 0 && joined.Len+pending.Len > vec.BatchRows) {
				if count > 0 {
					break
				}
				whole := pending
				pending = nil
				return whole, nil
			}

			if joined == nil {
				joined = &schema.Batch{}
				for _, v := range pending.Vectors {
					joined.Vectors = append(joined.Vectors, schema.NewVector(v.Type))
				}
			} else if count == 0 {
				joined.Reset()
			}
			vec.AppendBatch(joined, flattener.Of(pending))
			if pending = nil; vec.BatchSize(joined) > vec.BatchBytes {
				break
			}
		}
		return joined, nil
	})
}
