package hiveserver

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/schema"
)

// Rows is the result of a statement.
type Rows struct {
	Columns []schema.Column
	// Spelled, if set, is Columns with the names that they have in their files.
	Spelled []schema.Column
	Labels  []string
	// Stream calls each for every batch. A batch is valid only during the call.
	Stream func(each func(*schema.Batch) error) error
	// Typed, if it is not nil, is the same rows with dates and times as their types, and not as text.
	Typed *Rows
}

// operation is a statement that runs on the server. Its Thrift calls are never cancelled, because an unread response
// would be taken for that of the next call.
type operation struct {
	*Connection
	ctx    context.Context
	handle *hiveserver.TOperationHandle
	ended  chan struct{}
}

// Run runs a statement, and passes its rows, if it has any, to show, which may be nil. Cancelling ctx cancels it on the server.
func (c *Connection) Run(ctx context.Context, sql string, show func(*Rows) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	o := &operation{Connection: c, ctx: context.WithoutCancel(ctx), ended: make(chan struct{})}
	defer close(o.ended)
	defer context.AfterFunc(ctx, o.hangUpLate)()
	started, err := c.ExecuteStatement(o.ctx, &hiveserver.TExecuteStatementReq{SessionHandle: c.session, Statement: sql, RunAsync: true})
	if err = c.check(started, err); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	o.handle = started.OperationHandle
	defer context.AfterFunc(ctx, o.cancel)()
	err = o.wait(ctx)
	if err == nil && show != nil && o.handle.HasResultSet {
		err = o.show(ctx, show)
	}
	closed, closeErr := c.CloseOperation(o.ctx, &hiveserver.TCloseOperationReq{OperationHandle: o.handle})
	if err != nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return c.check(closed, closeErr)
}

// cancel sends the cancellation on a new connection, because the session's connection is waiting for a response.
func (o *operation) cancel() {
	defer panics.Catch(new(error)) // the statement fails as interrupted anyway
	if other, err := dial(o.ctx, o.server); err == nil {
		_, _ = other.CancelOperation(o.ctx, &hiveserver.TCancelOperationReq{OperationHandle: o.handle})
		_ = other.socket.Close() // the request has been sent
	}
}

// hangUpLate closes the session's socket if the operation still runs after longer than a server's long-polling timeout.
func (o *operation) hangUpLate() {
	const gracePeriod = 7 * time.Second
	select {
	case <-o.ended:
	case <-time.After(gracePeriod):
		_ = o.socket.Close() // the statement fails as interrupted
	}
}

// wait polls until the operation ends. It also sends a cancellation on the session's connection,
// because behind a load balancer the new connection that cancel opens may reach another server.
func (o *operation) wait(ctx context.Context) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if ctx.Err() != nil {
			// Run closes the operation next, which stops it even if this call fails.
			_, _ = o.CancelOperation(o.ctx, &hiveserver.TCancelOperationReq{OperationHandle: o.handle})
			return context.Cause(ctx)
		}
		status, err := o.GetOperationStatus(o.ctx, &hiveserver.TGetOperationStatusReq{OperationHandle: o.handle})
		if err = o.check(status, err); err != nil {
			return err
		}
		switch state := status.GetOperationState(); state {
		case hiveserver.TOperationState_FINISHED_STATE:
			o.handle.HasResultSet = o.handle.HasResultSet || status.GetHasResultSet()
			return nil
		case hiveserver.TOperationState_INITIALIZED_STATE, hiveserver.TOperationState_PENDING_STATE, hiveserver.TOperationState_RUNNING_STATE:
			time.Sleep(pause)
		default:
			return serverError(cmp.Or(status.GetErrorMessage(), "the statement ended in "+state.String()))
		}
	}
}

func (o *operation) show(ctx context.Context, show func(*Rows) error) error {
	described, err := o.GetResultSetMetadata(o.ctx, &hiveserver.TGetResultSetMetadataReq{OperationHandle: o.handle})
	if err = o.check(described, err); err != nil || described.Schema == nil || len(described.Schema.Columns) == 0 {
		return err
	}
	rows := &Rows{}
	for _, column := range described.Schema.Columns {
		rows.Columns = append(rows.Columns, columnOf(column, o.isSpark))
		rows.Labels = append(rows.Labels, column.ColumnName)
	}
	rows.Stream = func(each func(*schema.Batch) error) error {
		for batch := schema.NewBatch(rows.Columns); ctx.Err() == nil; batch.Reset() {
			fetched, err := o.FetchResults(o.ctx, &hiveserver.TFetchResultsReq{OperationHandle: o.handle, MaxRows: 1000})
			err = o.check(fetched, err)
			if err == nil && fetched.Results != nil {
				err = fill(batch, described.Schema.Columns, fetched.Results.Columns)
			}
			if err == nil && batch.Len > 0 {
				err = each(batch)
			}
			if err != nil || batch.Len == 0 {
				return err
			}
		}
		return context.Cause(ctx)
	}
	rows.Typed = withTimes(rows, described.Schema.Columns)
	return show(rows)
}

// Describe returns the output of DESCRIBE FORMATTED as lines, or "" if the server rejects the statement.
func (c *Connection) Describe(ctx context.Context, table string) (string, error) {
	var text strings.Builder
	err := c.Run(ctx, "DESCRIBE FORMATTED "+table, func(rows *Rows) error {
		return rows.Stream(func(batch *schema.Batch) error {
			for row := range batch.Len {
				for _, v := range batch.Vectors {
					text.WriteString(v.Text(row) + " ")
				}
				text.WriteString("\n")
			}
			return nil
		})
	})
	if !errors.Is(err, storage.ErrUnreachable) {
		err = context.Cause(ctx)
	}
	return text.String(), err
}

// Refresh makes Spark forget the files of a table that another program may have changed. Hive remembers none.
func (c *Connection) Refresh(ctx context.Context, table string) {
	if c.isSpark {
		_ = c.Run(ctx, "REFRESH TABLE "+table, nil) // it need not exist
	}
}
