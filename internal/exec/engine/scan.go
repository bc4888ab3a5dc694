package engine

import (
	"errors"
	"math"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/schema"
)

// boundScan is the value that the handle in skep_scan(handle) refers to.
type boundScan struct {
	*run
	*plan.Scan
	table, source plan.Source // as it was opened, and after the rewrites
	estimateRows  func() int64
	isNarrow      bool // a join's keys have left out rows

	input *boundScan // if set, the rows are partial aggregates of that scan's
}

// scanState is the table function's global state, for one execution of a scan.
type scanState struct {
	datasource.Scanner
	*boundScan
	targets []duckdb.IdxT // for each vector of a batch, its column in DuckDB's chunk
}

// threadState is the table function's local state, for one thread of a scan.
type threadState struct {
	cursor datasource.Cursor
}

func registerScan(connection duckdb.Connection) error {
	function := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&function)
	duckdb.TableFunctionSetName(function, "skep_scan")
	withLogicalType(handleType, func(t duckdb.LogicalType) { duckdb.TableFunctionAddParameter(function, t) })
	duckdb.TableFunctionSupportsProjectionPushdown(function, true)
	duckdb.TableFunctionSetBind(function, callbacks().bindScan)
	duckdb.TableFunctionSetInit(function, callbacks().initScan)
	duckdb.TableFunctionSetLocalInit(function, callbacks().initCursor)
	duckdb.TableFunctionSetFunction(function, callbacks().fillChunk)
	if duckdb.RegisterTableFunction(connection, function) == duckdb.StateError {
		return errors.New("cannot register the scan with DuckDB")
	}
	return nil
}

const unknownRows = 1 << 20

var handleType = schema.Type{Kind: schema.BigInt}

func bindScan(info duckdb.BindInfo) {
	handle := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&handle)
	scan := lookupHandle[*boundScan](duckdb.GetInt64(handle))
	scan.guard(func(message string) { duckdb.BindSetError(info, message) }, func() error {
		scan.describe(info)
		return nil
	})
}

func (scan *boundScan) describe(info duckdb.BindInfo) {
	// DuckDB asks for the first column when a query needs none, as for count(*). So the first is a dummy that is never filled.
	withLogicalType(schema.Type{Kind: schema.Boolean}, func(t duckdb.LogicalType) { duckdb.BindAddResultColumn(info, "unused_"+name(scan.Vars[0]), t) })
	for _, v := range scan.AllVars() {
		withLogicalType(v.Type, func(t duckdb.LogicalType) { duckdb.BindAddResultColumn(info, name(v), t) })
	}

	// The estimate only orders joins, and may open files.
	rows := int64(unknownRows)
	if len(scan.explained) > 1 {
		rows = scan.estimateRows()
	}
	duckdb.BindSetCardinality(info, duckdb.IdxT(rows), false)

	handle, release := newCHandle(scan)
	duckdb.BindSetBindData(info, handle, release)
}

func initScan(info duckdb.InitInfo) {
	state := &scanState{boundScan: fromCHandle[*boundScan](duckdb.InitGetBindData(info))}
	state.guard(func(message string) { duckdb.InitSetError(info, message) }, func() error {
		state.start(info)
		return nil
	})
}

// Close is called by DuckDB when it can no longer receive an error. A failure is recorded, and reported when the query ends.
func (state *scanState) Close() {
	if err := panics.Run(func() error { state.Scanner.Close(); return nil }); err != nil {
		state.fail(err)
	}
}

func (state *scanState) start(info duckdb.InitInfo) {
	var projection []int
	for target := range duckdb.InitGetColumnCount(info) {
		if column := duckdb.InitGetColumnIndex(info, target); column > 0 && column <= duckdb.IdxT(len(state.AllVars())) {
			projection = append(projection, int(column)-1)
			state.targets = append(state.targets, target)
		}
	}
	state.Scanner = state.source.Scan(state.Request(state.ctx, projection))
	if !state.Ordered {
		duckdb.InitSetMaxThreads(info, math.MaxInt16)
	}
	handle, release := newCHandle(state)
	duckdb.InitSetInitData(info, handle, release)
}

func initCursor(info duckdb.InitInfo) {
	handle, release := newCHandle(&threadState{})
	duckdb.InitSetInitData(info, handle, release)
}

func fillChunk(info duckdb.FunctionInfo, chunk duckdb.DataChunk) {
	state := fromCHandle[*scanState](duckdb.FunctionGetInitData(info))
	thread := fromCHandle[*threadState](duckdb.FunctionGetLocalInitData(info))
	state.guard(func(message string) { duckdb.FunctionSetError(info, message) }, func() error {
		if thread.cursor == nil {
			if thread.cursor = state.NewCursor(); !state.Ordered {
				thread.cursor = coalesced(thread.cursor)
			}
		}
		batch, err := thread.cursor.Next()
		if batch == nil {
			return err
		}
		for i, v := range batch.Vectors {
			if err := writeVector(duckdb.DataChunkGetVector(chunk, state.targets[i]), v, batch.Len); err != nil {
				return err
			}
		}
		duckdb.DataChunkSetSize(chunk, duckdb.IdxT(batch.Len))
		return nil
	})
}
