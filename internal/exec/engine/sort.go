package engine

import (
	"context"
	"slices"

	"github.com/skep/skep/internal/exec/evaluate"
	"github.com/skep/skep/internal/exec/sorter"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// sortInGo sets r.inGo for a query that sorts all of one table, which it filters and maps in ways that Go can. To copy whole
// rows into DuckDB and out again takes longer than to sort them.
func (r *run) sortInGo() error {
	root := r.query.Root
	scan, where, exprs := root.SortedScan()
	if scan == nil {
		return nil
	}

	var keys []sorter.Key
	outputs := exprs[:len(root.Outputs):len(root.Outputs)]
	for i, e := range exprs[len(root.Outputs):] {
		if e.Op == plan.Column && e.Var == scan.Position {
			break // the sort is stable
		}
		if vec.IsComposite(e.Type.Kind) || e.Type.Kind == schema.Void {
			return nil
		}
		column := slices.IndexFunc(outputs, func(output *plan.Expr) bool {
			return output.Op == plan.Column && e.Op == plan.Column && output.Var == e.Var
		})
		if column < 0 {
			column, outputs = len(outputs), append(outputs, e)
		}
		keys = append(keys, sorter.Key{Column: column, Descending: root.OrderBy[i].Descending, NullsFirst: root.OrderBy[i].NullsFirst})
	}

	inOrder := *scan
	inOrder.Ordered = true
	mapped := evaluate.NewScan(&inOrder, where, outputs)
	if mapped == nil {
		return nil
	}
	opened, err := r.opened(scan)
	if err != nil {
		return err
	}
	if source, ok := opened.source.(plan.Repeatable); !ok || !source.CanRepeat() {
		return nil
	}

	r.inGo = func(batches chan<- *schema.Batch) error {
		return r.sendSorted(mapped.Start(r.ctx, opened.source), sorter.New(r.query.Columns, keys), batches)
	}
	return nil
}

func (r *run) sendSorted(scanner datasource.Scanner, rows *sorter.Sorter, batches chan<- *schema.Batch) error {
	if err := r.fill(rows, scanner); err != nil {
		return err
	}
	for batch := range rows.Sorted() {
		select {
		case batches <- batch:
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		}
	}
	return nil
}

// fill fails once the rows take a quarter of the memory that a query may use. Go's collector needs room too.
func (r *run) fill(rows *sorter.Sorter, scanner datasource.Scanner) error {

	defer scanner.Close()
	fits := r.mayHold(4)
	for cursor := scanner.NewCursor(); ; {
		batch, err := cursor.Next()
		if batch == nil {
			return err
		}
		if rows.Add(batch); !fits(rows.Size()) {
			return errTooManyToHold
		}
	}
}
