package rewrite

import (
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// DistinctCounts rewrites each GROUP BY that counts the distinct values of one integer. It first groups by each range
// of 64 integers too, and keeps a bit for each. Identifiers are mostly dense, so that hash table is far smaller than
// one with an entry for each value.
func DistinctCounts(q *plan.Query) {
	for s := range q.OuterSelects() {
		if counted := countedInteger(s); counted != nil {
			countByBitmaps(q, s, counted)
		}
	}
}

// countedInteger returns the integer whose distinct values s counts. It returns nil if there is none or more than one, or if
// another aggregate could not be merged from parts of a group.
func countedInteger(s *plan.Select) (counted *plan.Expr) {
	isComputed := func(key plan.SortKey) bool { return !slices.Contains(s.Keys, key.Expr.Var) }
	onlyGroups := s.Grouped && s.Sets == nil && s.From != nil && s.Where == nil && s.Limit == nil
	if !onlyGroups || slices.ContainsFunc(s.OrderBy, isComputed) {
		return nil
	}
	for _, output := range s.Outputs {
		switch e := output.Expr; {
		case e.Var == output.Var:
		case e.Partial == plan.NotPartial || e.NeedsOrder || e.OrderBy != nil:
			return nil
		case !e.Distinct:
		case e.Partial == plan.Count && isRepeatableInteger(e.Args[0]) && (counted == nil || counted.Equal(e.Args[0])):
			counted = e.Args[0]
		default:
			return nil
		}
	}
	return counted
}

func isRepeatableInteger(e *plan.Expr) bool {
	mayDiffer := func(e *plan.Expr) bool { return e.Volatile || e.Op == plan.Subquery }
	return vec.IsInteger(e.Type.Kind) && !e.Contains(mayDiffer)
}

func countByBitmaps(q *plan.Query, s *plan.Select, counted *plan.Expr) {
	// Where the rows are a scan's, the two columns go in the same step, so that the scan can aggregate them.
	rows, _ := s.From.(*plan.Select)
	if rows != nil && rows.MappedScan() != nil && !rows.Contains(func(e *plan.Expr) bool { return e.Volatile || e.Op >= plan.Aggregate }) {
		counted = rows.Defined(counted)
	} else {
		rows = &plan.Select{From: s.From, KeepsInput: true}
	}
	span := q.AddOutput(rows, ofInteger("range_of_64", "CAST($0 AS BIGINT) >> 6", counted, func(from, to []int64) {
		for i, n := range from {
			to[i] = n >> 6
		}
	}))
	const bitSQL = "CASE WHEN CAST($0 AS BIGINT) & 63 = 63 THEN -9223372036854775808 ELSE CAST(1 AS BIGINT) << (CAST($0 AS BIGINT) & 63) END"
	bit := q.AddOutput(rows, ofInteger("bit_of_64", bitSQL, counted, func(from, to []int64) {
		for i, n := range from {
			to[i] = 1 << (n & 63)
		}
	}))

	ranges := &plan.Select{From: rows, Grouped: true, Keys: append(slices.Clip(s.Keys), span)}
	ranges.Outputs = plan.PassThrough(s.Keys...)
	s.From = ranges
	for i, output := range s.Outputs {
		partial := output.Expr
		switch {
		case partial.Var == output.Var:
			continue
		case partial.Distinct:
			bitmap := aggregate(bit.Type, "bit_or($0)", plan.Ref(bit))
			bitmap.Partial = plan.BitOr
			s.Outputs[i].Expr = aggregate(partial.Type, "coalesce(sum(bit_count($0)), 0)", plan.Ref(q.AddOutput(ranges, bitmap)))
			continue
		case partial.Partial == plan.Sum && vec.IsInteger(partial.Args[0].Type.Kind):
			partial = aggregate(schema.Type{Kind: plan.Wide}, "sum($0)", partial.Args...) // exact, even for a mean
			partial.Partial = plan.Sum
		}
		s.Outputs[i].Expr = Merged(output.Expr, q.AddOutput(ranges, partial))
	}
}

// ofInteger returns a BIGINT that DuckDB and Go can each compute from an integer.
func ofInteger(name, template string, arg *plan.Expr, compute func(from, to []int64)) *plan.Expr {
	e := plan.SQL(schema.Type{Kind: schema.BigInt}, template, arg)
	e.UDF = &plan.ScalarUDF{Name: name, Cheap: true, Eval: func(args []*schema.Vector, rows int, out *schema.Vector) error {
		out.Nulls = append(out.Nulls, args[0].Nulls...)
		compute(args[0].Ints[:rows], vec.Extend(&out.Ints, rows))
		return nil
	}}
	return e
}
