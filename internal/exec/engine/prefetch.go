package engine

import (
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
)

// prefetchPartials starts on the partial aggregates of the query's main GROUP BY, while DuckDB starts and plans.
func (r *run) prefetchPartials() error {
	s := prefetchable(r.query.Root)
	if s == nil || r.engine.options.Threads < 2 {
		return nil
	}
	from, _ := s.From.(*plan.Scan)
	if scan := r.scans[from]; scan != nil && scan.input != nil {
		const maxRows = 16 * vec.BatchRows
		scan.source = r.startReadAhead(scan, vec.Positions(len(scan.Vars)), 1, nil, func(rows, _ int64) bool { return rows < maxRows })
	}
	return nil
}

// prefetchable returns a GROUP BY if the query is sure to run it once and to need all its outputs, and otherwise nil.
func prefetchable(s *plan.Select) *plan.Select {
	for s.Where == nil && (s.Limit == nil || *s.Limit > 0) {
		from, ok := s.From.(*plan.Select)
		if s.Grouped && !ok {
			return s
		}
		if !ok {
			break
		}
		for _, output := range from.Outputs {
			// An expression that contains a constant does not count as a use: DuckDB might simplify it and drop the column.
			isOutput := func(e *plan.Expr) bool { return e.Var == output.Var }
			isConstant := func(e *plan.Expr) bool { return e.Op == plan.Constant }
			uses := func(e *plan.Expr) bool { return e.Contains(isOutput) && !e.Contains(isConstant) }
			if !slices.Contains(from.Keys, output.Var) && !slices.ContainsFunc(s.Exprs(), uses) {
				return nil
			}
		}
		s = from
	}
	return nil
}
