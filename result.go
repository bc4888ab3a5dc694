package skep

import (
	"cmp"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/skep/skep/internal/fileformat/render"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var errStopped = errors.New("the caller left the loop")

// Result holds the rows of one statement. It is valid until the callback that received it returns.
type Result struct {
	Columns []schema.Column
	// Labels are what Hive's header shows for the columns: "t.id" where Columns has "id".
	Labels []string

	inner   *session.Result
	spelled []schema.Column // may be nil
	err     error
}

// Batches runs the query, and yields its rows as they come. It can be used once. A batch is valid until the next one.
// If the query fails, the loop ends early, and Run returns the failure.
func (r *Result) Batches() iter.Seq[*schema.Batch] {
	return func(yield func(*schema.Batch) bool) {
		inner := r.inner
		r.inner = nil
		if inner == nil {
			return
		}
		err := inner.Stream(func(batch *schema.Batch) error {
			if !yield(batch) {
				return errStopped
			}
			return nil
		})
		if !errors.Is(err, errStopped) {
			r.err = err
		}
	}
}

// ParseTimes gives the dates and timestamps of a server's rows their own types, in Columns and in the batches. They are
// otherwise the server's text, which can hold nanoseconds. It must come before Batches, and does nothing to skep's own rows.
func (r *Result) ParseTimes() {
	if r.inner != nil && r.inner.Typed != nil {
		r.inner = r.inner.Typed
		r.Columns = r.inner.Columns
	}
}

// SpelledColumns returns Columns with the names that files with no DDL give them, such as "userId" or "Price (€)".
func (r *Result) SpelledColumns() []schema.Column {
	if r.spelled == nil {
		return r.Columns
	}
	return spelling.Fit(r.spelled, r.Columns, func(name string) string { return name })
}

// ArrowSchema calls ParseTimes, and returns SpelledColumns as Arrow's fields. A TIMESTAMP has microseconds and no zone.
func (r *Result) ArrowSchema() *arrow.Schema {
	r.ParseTimes()
	return render.ArrowSchema(r.SpelledColumns())
}

// ArrowBatches is like Batches, and can be used in its place. Each batch has memory of its own, which the garbage
// collector frees, so it stays valid. A map with a NULL key, which Arrow does not allow, fails the statement.
func (r *Result) ArrowBatches() iter.Seq[arrow.RecordBatch] {
	return func(yield func(arrow.RecordBatch) bool) {
		fields := r.ArrowSchema()
		var failure error
		for batch := range r.Batches() {
			own := schema.NewBatch(r.Columns)
			vec.AppendBatch(own, batch)

			var record arrow.RecordBatch
			if record, failure = render.ArrowBatch(fields, own); failure != nil || !yield(record) {
				break
			}
		}
		r.err = cmp.Or(failure, r.err)
	}
}

// Err returns the error that ended the loop over the batches, or nil.
func (r *Result) Err() error { return r.err }
