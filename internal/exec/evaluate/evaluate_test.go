package evaluate

import (
	"math/rand/v2"
	"testing"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var integer = schema.Type{Kind: schema.Int}

// times returns a UDF that multiplies, takes NULL for -1, and counts the rows that it is given.
func times(a, b *plan.Expr, calls *int) *plan.Expr {
	eval := func(args []*schema.Vector, rows int, out *schema.Vector) error {
		*calls += rows
		for row := range rows {
			if args[0].Nulls[row] {
				vec.AppendInt(out, -1)
			} else {
				vec.AppendInt(out, args[0].Ints[row]*args[1].Ints[row])
			}
		}
		return nil
	}
	return &plan.Expr{Op: plan.UDF, Type: integer, Args: []*plan.Expr{a, b}, UDF: &plan.ScalarUDF{Name: "times", Eval: eval}}
}

func TestResultsAreReusedWhereValuesRepeat(t *testing.T) {
	const batches = 100
	random := rand.New(rand.NewPCG(1, 1))
	for distinct, maxCalls := range map[int64]int{10: 3 * vec.BatchRows, 9000: 20_000, 1 << 30: batches * vec.BatchRows} {
		var p Program
		calls, column := 0, plan.Ref(&plan.Var{ID: 1, Type: integer})
		slot := p.Add(times(column, plan.Integer(schema.Int, 1<<20), &calls))
		if again := p.Add(times(column, plan.Integer(schema.Int, 1<<20), &calls)); again != slot || len(p.Inputs) != 1 {
			t.Fatalf("an equal call has the slot %d, not %d, and there are %d inputs", again, slot, len(p.Inputs))
		}
		frame := p.NewFrame()
		for range batches {
			input := schema.NewVector(integer)
			for input.AppendNull(); input.Len() < vec.BatchRows-random.IntN(2); {
				vec.AppendInt(input, random.Int64N(distinct))
			}
			err := frame.Run([]*schema.Vector{input}, input.Len())
			result := frame.Flat(slot)
			if err != nil || result.Len() != input.Len() || result.Ints[0] != -1 {
				t.Fatalf("got %d rows and %v", result.Len(), err)
			}
			for row := 1; row < input.Len(); row++ {
				if got, want := result.Ints[row], int64(int32(input.Ints[row]<<20)); got != want {
					t.Fatalf("%d gives %d, want %d", input.Ints[row], got, want)
				}
			}
		}
		if calls > maxCalls {
			t.Errorf("%d values took %d calls", distinct, calls)
		}
	}
}
