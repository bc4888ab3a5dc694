// Package evaluate computes expressions in Go, a batch at a time.
//
// It takes the scalar UDFs, and those native expressions that have a UDF with the same meaning. So nested calls cross from DuckDB
// into Go once, and a scan's rows need not cross at all if Go can compute all that the query does with them.
package evaluate

import (
	"fmt"
	"strings"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Program computes some expressions from their inputs, which are the parts that it cannot compute. It computes equal parts once.
type Program struct {
	// Inputs are columns, or expressions that need DuckDB.
	Inputs []*plan.Expr

	steps  []step
	slots  map[string]int // the index of each step, by its key
	inputs map[any]int    // the same for inputs, by their Var or their Expr
}

// step is an input, a constant, or a call on the results of earlier steps.
type step struct {
	*plan.Expr
	key   string
	input int // an index in Inputs, or -1
	args  []int
}

// Add makes the program compute e, and returns the index of its result. A volatile call is an input, unless it is e itself.
func (p *Program) Add(e *plan.Expr) (slot int) {
	const maxConstantBytes = 1 << 10 // a frame holds a copy for each row
	if p.slots == nil {
		p.slots, p.inputs = map[string]int{}, map[any]int{}
	}
	s := step{Expr: e, input: -1}
	switch {
	case e.Op == plan.Constant && vec.Size(e.Value) <= maxConstantBytes:
		s.key = fmt.Sprintf("%s %t %q", e.Type, e.Value.Nulls[0], e.Value.Text(0))
	case e.UDF == nil:
		return p.addInput(e)
	default:
		for _, arg := range e.Args {
			if arg.Volatile {
				s.args = append(s.args, p.addInput(arg))
			} else {
				s.args = append(s.args, p.Add(arg))
			}
		}
		s.key = fmt.Sprint(e.UDF.Name, " ", e.Type, s.args)
	}
	if known, found := p.slots[s.key]; found {
		return known
	}
	p.slots[s.key] = len(p.steps)
	p.steps = append(p.steps, s)
	return len(p.steps) - 1
}

func (p *Program) addInput(e *plan.Expr) (slot int) {
	var identity any = e
	if e.Op == plan.Column {
		identity = e.Var
	}
	if known, found := p.inputs[identity]; found {
		return known
	}
	p.inputs[identity] = len(p.steps)
	p.steps = append(p.steps, step{Expr: e, key: e.Type.String(), input: len(p.Inputs)})
	p.Inputs = append(p.Inputs, e)
	return len(p.steps) - 1
}

// String returns the same text for two programs only if they compute the same from the same inputs.
func (p *Program) String() string {
	keys := make([]string, len(p.steps))
	for i, s := range p.steps {
		keys[i] = s.key
	}
	return strings.Join(keys, ";")
}

// Frame holds the vectors for one goroutine.
type Frame struct {
	steps   []step
	results []*schema.Vector
	own     []*schema.Vector // for the results that are flat
	memos   []*memo          // nil where results cannot be reused
	decoded []vec.Buffer
	flat    []*schema.Vector // each result, once a step has needed it flat
	args    []*schema.Vector
}

// NewFrame returns a frame for the expressions that have been added.
func (p *Program) NewFrame() *Frame {
	n := len(p.steps)
	f := &Frame{
		steps: p.steps, results: make([]*schema.Vector, n), own: make([]*schema.Vector, n), memos: make([]*memo, n),
		decoded: make([]vec.Buffer, n), flat: make([]*schema.Vector, n),
	}
	for i, s := range p.steps {
		if s.input >= 0 {
			continue
		}
		var varying []int
		for arg, slot := range s.args {
			if p.steps[slot].input >= 0 || p.steps[slot].Op != plan.Constant {
				varying = append(varying, arg)
			}
		}
		f.own[i], f.memos[i] = schema.NewVector(s.Type), newMemo(s.Expr, varying)
	}
	return f
}

// Run computes a batch, whose inputs may be coded. The results are valid until the next call, and for as long as the inputs are.
func (f *Frame) Run(inputs []*schema.Vector, rows int) (err error) {
	clear(f.flat)
	for i, s := range f.steps {
		switch out := f.own[i]; {
		case s.input >= 0:
			f.results[i] = inputs[s.input]
		case s.Op == plan.Constant:
			out.Truncate(min(out.Len(), rows))
			if out.Len() == 0 {
				vec.AppendFrom(out, s.Value, 0)
			}
			vec.Repeat(out, rows)
			f.results[i] = out
		default:
			if f.results[i], err = f.call(i, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// Result returns one by the index that Add gave. It may be coded.
func (f *Frame) Result(slot int) *schema.Vector { return f.results[slot] }

// Flat is Result, decoded.
func (f *Frame) Flat(slot int) *schema.Vector {
	if f.flat[slot] == nil {
		f.flat[slot] = f.decoded[slot].Flat(f.results[slot])
	}
	return f.flat[slot]
}

func (f *Frame) call(slot, rows int) (*schema.Vector, error) {
	s, out := f.steps[slot], f.own[slot]
	f.args = f.args[:0]
	for _, arg := range s.args {
		f.args = append(f.args, f.results[arg])
	}
	if memo := f.memos[slot]; memo != nil && memo.assign(f.args, rows) {
		return memo.eval(f.args)
	}

	for i, arg := range s.args {
		f.args[i] = f.Flat(arg)
	}
	return out, evalInto(out, s.UDF, f.args, rows)
}

func evalInto(out *schema.Vector, udf *plan.ScalarUDF, args []*schema.Vector, rows int) error {
	out.Truncate(0)
	if err := udf.Eval(args, rows, out); err != nil {
		return err
	}
	normalise(out)
	return nil
}

// normalise does to a result what a trip through DuckDB would: each number takes its type's width, and a NULL holds zero.
func normalise(v *schema.Vector) {
	switch kind := v.Type.Kind; {
	case kind == schema.Float:
		for i, f := range v.Floats {
			v.Floats[i] = float64(float32(f))
		}
	case vec.IsInteger(kind) && kind != schema.BigInt:
		bits := vec.Bits(kind)
		for i, n := range v.Ints {
			v.Ints[i] = cast.Wrap(n, bits)
		}
	}
	if vec.AnyNull(v.Nulls) {
		clearNulls(v.Ints, v.Nulls)
		clearNulls(v.Decimals, v.Nulls)
	}
}

func clearNulls[T any](values []T, nulls []bool) {
	for i := range values {
		if nulls[i] {
			values[i] = *new(T)
		}
	}
}
