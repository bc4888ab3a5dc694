// Package engine runs bound queries on an embedded DuckDB. It is the only package that knows DuckDB's API.
//
// It rewrites a plan, prints it as SQL, and connects DuckDB to Go in three ways: scans are a parallel table function,
// scalar UDFs are scalar functions, and results are a stream of batches. All three access the memory of DuckDB's
// vectors directly.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unicode/utf8"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/schema"
)

// Options are the resources that queries may use.
type Options struct {
	Threads     int
	MemoryLimit int64  // in bytes; zero means most of the machine's memory
	SpillDir    string // made when it is first needed
}

// Engine is one DuckDB instance, which holds no data between queries. It is safe for concurrent use.
type Engine struct {
	workers  workers
	options  Options
	database duckdb.Database
	started  func() error // opens the database, or waits until it is open
	closed   atomic.Bool

	mu        sync.Mutex
	functions map[string]string // DuckDB's name for each registered scalar UDF, by name and signature
}

// New returns an engine. DuckDB starts when a query first needs it, and that query reports any failure to start.
func New(options Options) *Engine {
	e := &Engine{options: options, functions: map[string]string{}}
	e.started = sync.OnceValue(func() error {
		if e.closed.Load() {
			return errors.New("internal error: the engine is closed")
		}
		return panics.Run(e.open)
	})
	return e
}

// Start starts DuckDB in the background, if it is not running.
func (e *Engine) Start() {
	go func() { _ = e.started() }()
}

var fileTooLarge = make(chan os.Signal, 1)

func (e *Engine) open() error {
	options := e.options
	if err := checkVectorSize(); err != nil {
		return err
	}
	if !utf8.ValidString(options.SpillDir) {
		return errors.New("DuckDB cannot use a temporary directory whose name is not UTF-8; set TMPDIR to another")
	}
	// Past the limit on a file's size, a write must fail. On one of DuckDB's own threads, the signal would kill the
	// process.
	signal.Notify(fileTooLarge, syscall.SIGXFSZ)

	var config duckdb.Config
	if duckdb.CreateConfig(&config) == duckdb.StateError {
		return errors.New("cannot configure DuckDB")
	}
	defer duckdb.DestroyConfig(&config)
	settings := map[string]string{
		"autoinstall_known_extensions":  "false",
		"autoload_known_extensions":     "false",
		"threads":                       fmt.Sprint(options.Threads),
		"temp_directory":                options.SpillDir,
		"disable_database_invalidation": "true", // a failure must end only its own query
		"async_threads":                 "0",    // they read ahead in files, of which DuckDB has none
		// skep's parser already limits the depth, and one level of HiveQL can become several levels of SQL.
		"max_expression_depth": "100000",
	}
	if options.MemoryLimit > 0 {
		settings["memory_limit"] = fmt.Sprintf("%dB", options.MemoryLimit)
	}
	for name, value := range settings {
		if duckdb.SetConfig(config, name, value) == duckdb.StateError {
			return fmt.Errorf("DuckDB refuses the setting %s=%s", name, quote.String(value))
		}
	}
	var message string
	if duckdb.OpenExt(":memory:", &e.database, config, &message) == duckdb.StateError {
		return fmt.Errorf("cannot start DuckDB: %s", message)
	}
	return e.connect(registerScan)
}

// Close shuts the engine down. No query may be running.
func (e *Engine) Close() {
	e.closed.Store(true)
	_ = e.started() // even a failed start may have opened the database
	duckdb.Close(&e.database)
}

func (e *Engine) withConnection(use func(duckdb.Connection) error) error {
	if err := e.started(); err != nil {
		return err
	}
	return e.connect(use)
}

func (e *Engine) connect(use func(duckdb.Connection) error) error {
	var connection duckdb.Connection
	if duckdb.Connect(e.database, &connection) == duckdb.StateError {
		return errors.New("cannot connect to DuckDB")
	}
	defer duckdb.Disconnect(&connection)
	return use(connection)
}

// Run runs a query, and calls onBatch for each batch of its result. A batch is valid only during the call.
//
// DuckDB is called from another goroutine. So it computes the next batch while onBatch runs, and Run returns
// promptly after cancellation, even if DuckDB is in a join that does not check for interrupts.
func (e *Engine) Run(ctx context.Context, q *plan.Query, onBatch func(*schema.Batch) error) error {
	queryCtx, cancel := context.WithCancel(ctx)
	batches, ended := make(chan *schema.Batch), make(chan struct{})
	var failure error
	go func() {
		defer close(ended)
		defer panics.Catch(&failure)
		failure = e.produce(queryCtx, q, batches)
	}()
	defer func() {
		cancel()
		awaitEnd(ctx, ended)
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ended:
			return failure
		case batch := <-batches:
			if batch == nil {
				continue
			}
			if err := onBatch(batch); err != nil {
				return err
			}
		}
	}
}

// awaitEnd waits for a query to close its files and report its problems. Once ctx is cancelled, it waits only briefly.
func awaitEnd(ctx context.Context, ended <-chan struct{}) {
	const gracePeriod = 300 * time.Millisecond
	select {
	case <-ended:
	case <-ctx.Done():
		select {
		case <-ended:
		case <-time.After(gracePeriod):
		}
	}
}

// Check returns the error that a query would give before it has read any data.
func (e *Engine) Check(ctx context.Context, q *plan.Query) error {
	r := e.newRun(ctx, q, skippedAtFirst(ctx, readsData...))
	defer r.release()
	sql, err := r.translate()
	if err != nil {
		return err
	}
	return e.withConnection(func(connection duckdb.Connection) error {
		var statement duckdb.PreparedStatement
		defer duckdb.DestroyPrepare(&statement)
		defer interruptOnCancel(ctx, connection)()
		defer r.limitOptimisers(connection)()
		if duckdb.Prepare(connection, sql, &statement) == duckdb.StateError {
			return r.queryError(duckdb.ErrorTypeInvalid, duckdb.PrepareError(statement))
		}
		return nil
	})
}

// Explanation is what a query would do.
type Explanation struct {
	SQL   string
	Scans []ExplainedScan
}

// ExplainedScan is one table that a query would read.
type ExplainedScan struct {
	ID                  int // as in skep_scan(ID)
	Scan                *plan.Scan
	Source              plan.Source
	PartiallyAggregated bool // the scan returns partial aggregates instead of rows
}

// Explain translates a query and prunes its partitions. It reads no data.
func (e *Engine) Explain(ctx context.Context, q *plan.Query) (*Explanation, error) {
	e.foldConditions(ctx, q)
	r := e.newRun(ctx, q, skippedAtFirst(ctx, readsData...))
	defer r.release()
	sql, err := r.translate()
	return &Explanation{SQL: sql, Scans: r.explained}, err
}
