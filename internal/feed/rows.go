package feed

import (
	"context"
	"slices"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// chunk is a batch of the input's rows. The batch is nil at the end.
type chunk struct {
	*schema.Batch
	// constants has a vector of one row for each of the table's own virtual columns, and then for INPUT__FILE__NAME.
	// It is nil if the rows are of no one file.
	constants []*schema.Vector
	firstRow  int64 // numbers the rows, for a rule or to break ties
	// idle, if set, takes the batch back once it has been used.
	idle chan *schema.Batch
}

// clone returns a copy that outlives the scan's next batch. It takes its memory from idle, which may be nil.
func (c chunk) clone(idle chan *schema.Batch) chunk {
	var copied *schema.Batch
	select {
	case copied = <-idle:
		copied.Reset()
	default:
		copied = schema.NewBatch(c.Columns)
	}
	vec.AppendBatch(copied, c.Batch)
	c.Batch, c.idle = copied, idle
	return c
}

func (c chunk) release() {
	select {
	case c.idle <- c.Batch:
	default:
	}
}

// rowSource is one reading of some rows. Its next must be safe for concurrent use, unless the query reads in order.
type rowSource struct {
	next  func() (chunk, error)
	close func() // may be nil
}

// rowTable presents rows to a query as a table.
type rowTable struct {
	name             string
	columns, virtual []schema.Column
	open             func() rowSource
}

func (t *rowTable) Name() string                           { return t.name }
func (t *rowTable) Columns() []schema.Column               { return slices.Concat(t.columns, t.virtual) }
func (t *rowTable) HiddenCount() int                       { return len(t.virtual) }
func (t *rowTable) Open(plan.Request) (plan.Source, error) { return t, nil }

// Stats has no need to be right: it orders joins, and every table of a query is this one.
func (*rowTable) Stats(context.Context) (datasource.Stats, error) {
	return datasource.Stats{Rows: 1 << 20}, nil
}

// Scan ignores the predicate and the limit, which the query applies again.
func (t *rowTable) Scan(request datasource.ScanRequest) datasource.Scanner {
	return rowScanner{t, t.open(), request.Projection}
}

type rowScanner struct {
	*rowTable
	source     rowSource
	projection []int
}

func (s rowScanner) Close() {
	if s.source.close != nil {
		s.source.close()
	}
}

func (s rowScanner) NewCursor() datasource.Cursor {
	all := append(s.Columns(), plan.VirtualColumns()...)
	offset := len(all) - 1
	all = append(all, all[offset]) // a row's number is both its offset and its position
	picked := schema.NewBatch(vec.Pick(all, s.projection))
	var rows chunk
	return datasource.CursorFunc(func() (_ *schema.Batch, err error) {
		rows.release()
		if rows, err = s.source.next(); rows.Batch == nil || err != nil {
			return nil, err
		}
		for i, position := range s.projection {
			switch {
			case position < len(s.columns):
				picked.Vectors[i] = rows.Vectors[position]
			case position >= offset:
				picked.Vectors[i].Truncate(0)
				for row := range rows.Len {
					vec.AppendInt(picked.Vectors[i], rows.firstRow+int64(row))
				}
			case rows.constants == nil:
				return nil, Usagef("%s and %s cannot use INPUT__FILE__NAME; use %s",
					option.Expect, option.Trailer, fileNameName)
			default:
				picked.Vectors[i] = rows.constants[position-len(s.columns)]
			}
		}
		picked.Len = rows.Len
		return picked, nil
	})
}
