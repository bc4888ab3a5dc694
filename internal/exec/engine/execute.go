package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/sql/rewrite"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// produce runs a query. If that fails in a way that a rewrite causes or cures, it runs it again.
func (e *Engine) produce(ctx context.Context, q *plan.Query, batches chan<- *schema.Batch) error {
	e.foldConditions(ctx, q)
	for skipped := skippedAtFirst(ctx); ; {
		r := e.newRun(ctx, q, skipped)
		err := r.produce(batches)
		if err == nil || ctx.Err() != nil || r.failure.Load() != nil || !r.canRepeat() {
			return err
		}

		switch {
		case errors.Is(err, errTooManyToHold):
			skipped[SortInGo] = true
		case errors.Is(err, errOutOfMemory) && r.resultRows == 0 && skipped[SpilledGroups] && couldSpillMore(q):
			skipped[SpilledGroups], skipped[FirstRows] = false, true
		case errors.Is(err, errSumOverflow) && r.resultRows == 0:
			skipped[WideSums], skipped[DistinctCounts], skipped[PartialAggregation] = false, true, true
		default:
			return err
		}
	}
}

// couldSpillMore reports whether a query has an aggregate whose state DuckDB cannot spill, and can do without it.
func couldSpillMore(q *plan.Query) bool {
	for s := range q.OuterSelects() {
		if s.FirstRows != nil || collectsLists(s) {
			return true
		}
	}
	return false
}

func (r *run) canRepeat() bool {
	return !slices.ContainsFunc(r.explained, func(scan ExplainedScan) bool {
		source, ok := scan.Source.(plan.Repeatable)
		return !ok || !source.CanRepeat()
	})
}

// foldConditions evaluates the constants in a query's conditions. If that fails, so will the query, unless it has no need of them.
func (e *Engine) foldConditions(ctx context.Context, q *plan.Query) {
	q.FoldConditions(func(exprs []*plan.Expr) []*plan.Expr {
		constants, _ := e.Evaluate(ctx, exprs...)
		return constants
	})
}

// Evaluate returns a constant for each of some fixed expressions.
func (e *Engine) Evaluate(ctx context.Context, exprs ...*plan.Expr) (constants []*plan.Expr, err error) {
	values := &plan.Select{}
	for i, expr := range exprs {
		values.Outputs = append(values.Outputs, plan.Output{Var: &plan.Var{ID: i, Type: expr.Type}, Expr: expr})
	}
	err = e.Run(ctx, queryOf(values), func(row *schema.Batch) error {
		for _, v := range row.Vectors {
			constant := &plan.Expr{Op: plan.Constant, Type: v.Type, Value: schema.NewVector(v.Type)}
			vec.AppendFrom(constant.Value, v, 0)
			constants = append(constants, constant)
		}
		return nil
	})
	return constants, err
}

func (r *run) produce(batches chan<- *schema.Batch) error {
	defer r.release()
	sql, err := r.translate()
	if err != nil {
		return err
	}
	if r.inGo != nil {
		return r.inGo(batches)
	}

	r.engine.Start()
	return r.engine.withConnection(func(connection duckdb.Connection) error {
		defer r.limitOptimisers(connection)()
		release, err := r.engine.workers.acquire(connection, r.engine.options.Threads, r.streamed != nil)
		if err != nil {
			return err
		}
		defer release()
		defer interruptOnCancel(r.ctx, connection)()
		return r.stream(connection, sql, batches)
	})
}

// Past these sizes DuckDB's expression optimisers are turned off. Their time grows with the cube of an expression's depth, and
// with the square of the operands of an OR: a sum of 200 columns would take seconds.
const (
	maxOptimisedDepth        = 40
	maxOptimisedAlternatives = 200
)

// limitOptimisers turns those off, if the query is that large. A failure affects only speed.
func (r *run) limitOptimisers(connection duckdb.Connection) (restore func()) {
	if r.printer.maxDepth <= maxOptimisedDepth && r.printer.maxAlternatives <= maxOptimisedAlternatives {
		return func() {}
	}
	_ = execute(connection, "SET disabled_optimizers = 'common_subexpressions,expression_rewriter'")
	return func() { _ = execute(connection, "RESET disabled_optimizers") }
}

func execute(connection duckdb.Connection, sql string) error {
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.Query(connection, sql, &result) == duckdb.StateError {
		return fmt.Errorf("internal error: %s", duckdb.ResultError(&result))
	}
	return nil
}

func (r *run) stream(connection duckdb.Connection, sql string, batches chan<- *schema.Batch) error {
	buffers := [2]*schema.Batch{schema.NewBatch(r.query.Columns), schema.NewBatch(r.query.Columns)}
	var statement duckdb.PreparedStatement
	defer duckdb.DestroyPrepare(&statement)
	if duckdb.Prepare(connection, sql, &statement) == duckdb.StateError {
		return r.queryError(duckdb.ErrorTypeInvalid, duckdb.PrepareError(statement))
	}
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	state := duckdb.ExecutePreparedStreaming(statement, &result)
	for state != duckdb.StateError && r.ctx.Err() == nil {
		chunk := duckdb.FetchChunk(result)
		ended := chunk.Ptr == nil || r.failure.Load() != nil
		if !ended {
			r.send(chunk, &buffers, batches)
		}
		duckdb.DestroyDataChunk(&chunk)
		if ended {
			break
		}
	}
	return r.queryError(duckdb.ResultErrorType(&result), duckdb.ResultError(&result))
}

// send fills the two buffers by turns, since the receiver uses one until it takes the next.
func (r *run) send(chunk duckdb.DataChunk, buffers *[2]*schema.Batch, batches chan<- *schema.Batch) {
	rows := int(duckdb.DataChunkGetSize(chunk))
	r.resultRows += rows
	for from := 0; from < rows; {
		batch := buffers[0]
		batch.Reset()
		batch.Len = rowsThatFit(chunk, batch.Columns, from, rows)
		for i, v := range batch.Vectors {
			readVector(v, duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i)), from, batch.Len)
		}
		from += batch.Len
		select {
		case batches <- batch:
			buffers[0], buffers[1] = buffers[1], batch
		case <-r.ctx.Done():
			return
		}
	}
}

var (
	errSumOverflow = errors.New("a sum of decimals has more than 38 digits; cast the values to DOUBLE")
	errManyRows    = errors.New("a subquery that stands for one value gave more than one row; " +
		"add an aggregate or a condition")
)

// queryError returns the error that stopped a query, or nil if it completed. The cause is told from the type of
// DuckDB's error, and from what in the query can raise that type. The message is only shown.
func (r *run) queryError(kind duckdb.ErrorType, message string) error {
	overflows := kind == duckdb.ErrorTypeOutOfRange || kind == duckdb.ErrorTypeConversion
	isScalarQuery := func(e *plan.Expr) bool { return e.Role == plan.ScalarQuery }

	message, _, _ = strings.Cut(message, "\n")
	failure := r.failure.Load()
	switch {
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case failure != nil:
		return *failure
	case message == "":
		return nil
	case kind == duckdb.ErrorTypeOutOfMemory:
		return errOutOfMemory
	case kind == duckdb.ErrorTypeErrorIO: // DuckDB has no other files
		return fmt.Errorf("cannot spill: %s; set TMPDIR to a directory with room, or raise skep.memory.limit",
			quote.Visible(strings.TrimPrefix(message, "IO Error: ")))
	case overflows && r.query.Contains(rewrite.SumsDecimals):
		return errSumOverflow
	case kind == duckdb.ErrorTypeInvalidInput && r.query.Contains(isScalarQuery):
		return errManyRows
	}
	const maxMessageBytes = 300
	return fmt.Errorf("the query failed in DuckDB: %s", quote.Visible(message[:min(len(message), maxMessageBytes)]))
}
