package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/skep/skep/internal/exec/evaluate"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/schema"
)

// boundUDF is one use of a scalar UDF in a query. In SQL, the UDF's first argument is a handle that refers to it.
type boundUDF struct {
	*run
	*plan.Expr
	program evaluate.Program // for the call, and the calls under it that Go can make
	slot    int

	mu     sync.Mutex
	frames []*frame // idle ones
}

// frame holds the vectors of one call at a time.
type frame struct {
	*evaluate.Frame
	inputs []*schema.Vector
}

// runsInGo reports whether e is a scalar UDF, or can be one and has an argument that is in Go already.
func runsInGo(e *plan.Expr) bool {
	return e.UDF != nil && (e.Op == plan.UDF || slices.ContainsFunc(e.Args, runsInGo))
}

// bindUDFs replaces each nest of calls in Go with the SQL of one call, whose arguments are what DuckDB computes.
// Equal calls get the same SQL, so that DuckDB computes them once.
func (r *run) bindUDFs() (err error) {
	known := map[string]int{} // handles, by what the call computes
	r.query.ReplaceExprs(func(e *plan.Expr) *plan.Expr {
		if err != nil || !runsInGo(e) {
			return e
		}
		bound := &boundUDF{run: r, Expr: e}
		bound.slot = bound.program.Add(e)
		key, inputs := bound.program.String(), bound.program.Inputs
		if known[key] == 0 || e.Volatile {
			known[key] = r.newHandle(bound)
		}

		var function string
		function, err = r.engine.functionFor(bound)
		template := fmt.Sprintf("%s(%d, $*)", function, known[key])
		if inputs == nil {
			template = fmt.Sprintf("%s(%d)", function, known[key])
		}
		return &plan.Expr{Op: plan.UDF, Type: e.Type, SQL: template, Args: inputs, Volatile: e.Volatile}
	})
	return err
}

// functionFor returns DuckDB's name for the scalar UDF with the call's types. It registers the UDF on first use.
func (e *Engine) functionFor(call *boundUDF) (string, error) {
	signature := []string{call.UDF.Name, strconv.FormatBool(call.Volatile), sqlType(call.Type)}
	args := call.program.Inputs
	for _, arg := range args {
		signature = append(signature, sqlType(arg.Type))
	}
	key := strings.Join(signature, ";")
	e.mu.Lock()
	defer e.mu.Unlock()
	if name, registered := e.functions[key]; registered {
		return name, nil
	}

	name := fmt.Sprintf("skep_%s_%d", call.UDF.Name, len(e.functions)+1)
	function := duckdb.CreateScalarFunction()
	defer duckdb.DestroyScalarFunction(&function)
	duckdb.ScalarFunctionSetName(function, name)
	addParameter := func(t duckdb.LogicalType) { duckdb.ScalarFunctionAddParameter(function, t) }
	withLogicalType(handleType, addParameter)
	for _, arg := range args {
		withLogicalType(arg.Type, addParameter)
	}
	withLogicalType(call.Type, func(t duckdb.LogicalType) { duckdb.ScalarFunctionSetReturnType(function, t) })
	duckdb.ScalarFunctionSetSpecialHandling(function)
	if call.Volatile {
		duckdb.ScalarFunctionSetVolatile(function)
	}
	duckdb.ScalarFunctionSetFunction(function, callbacks().callUDF)
	return name, e.withConnection(func(connection duckdb.Connection) error {
		if duckdb.RegisterScalarFunction(connection, function) == duckdb.StateError {
			return fmt.Errorf("cannot register %s with DuckDB", key)
		}
		e.functions[key] = name
		return nil
	})
}

func callUDF(info duckdb.FunctionInfo, input duckdb.DataChunk, output duckdb.Vector) {
	rows := int(duckdb.DataChunkGetSize(input))
	if rows == 0 {
		return
	}
	udf := lookupHandle[*boundUDF](memoryOf[int64](duckdb.DataChunkGetVector(input, 0), 1)[0])
	udf.guard(func(message string) { duckdb.ScalarFunctionSetError(info, message) }, func() error {
		f := udf.takeFrame()
		defer udf.putFrame(f)
		for i, v := range f.inputs {
			v.Truncate(0)
			readVector(v, duckdb.DataChunkGetVector(input, duckdb.IdxT(i+1)), 0, rows)
		}
		if err := f.Run(f.inputs, rows); err != nil {
			return err
		}
		return writeVector(output, f.Flat(udf.slot), rows)
	})
}

func (udf *boundUDF) takeFrame() (f *frame) {
	udf.mu.Lock()
	defer udf.mu.Unlock()
	if last := len(udf.frames) - 1; last >= 0 {
		f, udf.frames = udf.frames[last], udf.frames[:last]
		return f
	}
	f = &frame{Frame: udf.program.NewFrame()}
	for _, input := range udf.program.Inputs {
		f.inputs = append(f.inputs, schema.NewVector(input.Type))
	}
	return f
}

func (udf *boundUDF) putFrame(f *frame) {
	udf.mu.Lock()
	defer udf.mu.Unlock()
	udf.frames = append(udf.frames, f)
}
