package engine

import (
	"context"
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// shareCommonTables computes each query of WITH that has several uses once, if its rows fit in memory.
func (r *run) shareCommonTables() error {
	for uses := r.query.RepeatedCommon(); uses != nil; uses = r.query.RepeatedCommon() {
		needed := r.query.Needed()
		var positions []int
		for i := range uses[0].Outputs {
			if i == 0 || slices.ContainsFunc(uses, func(use *plan.Select) bool { return needed[use.Outputs[i].Var] }) {
				positions = append(positions, i)
			}
		}

		merged, isOrdered := plan.Merged(uses)
		held, err := r.hold(merged, positions)
		if err != nil {
			continue // each use has fewer rows, and reports any failure that is its own
		}
		for _, use := range uses {
			*use = readingOf(held, use, positions, isOrdered)
		}
	}
	return context.Cause(r.ctx)
}

// hold computes some outputs of a relation.
func (r *run) hold(s *plan.Select, positions []int) (*heldRows, error) {
	vars := varsOf(vec.Pick(s.Outputs, positions))
	held, fits := &heldRows{columns: columnsOf(vars)}, r.mayHold(8)
	return held, r.engine.Run(r.ctx, queryOf(&plan.Select{From: s, Outputs: plan.PassThrough(vars...)}), func(batch *schema.Batch) error {
		if held.add(batch, vec.AllRows[:batch.Len]); !fits(held.size) {
			return errTooManyToHold
		}
		return nil
	})
}

func varsOf(outputs []plan.Output) (vars []*plan.Var) {
	for _, output := range outputs {
		vars = append(vars, output.Var)
	}
	return vars
}

// readingOf returns what takes the place of a use. The outputs that nothing needs are NULL.
func readingOf(held *heldRows, use *plan.Select, positions []int, isOrdered bool) plan.Select {
	reading := plan.Select{
		From:    &plan.Scan{Table: held, Vars: varsOf(vec.Pick(use.Outputs, positions)), Ordered: isOrdered},
		Outputs: plan.PassThrough(varsOf(use.Outputs)...),
	}
	for i, output := range reading.Outputs {
		if !slices.Contains(positions, i) {
			reading.Outputs[i].Expr = plan.Null(output.Var.Type)
		}
	}
	return reading
}
