// Package partialagg does the first step of a simple GROUP BY inside the scan.
//
// Each thread reduces its rows to one per group, with partial counts, sums, minimums and maximums, and DuckDB merges
// those. So most values are never copied to DuckDB, or hashed by it. Only exact aggregates qualify, since their results
// do not depend on how the rows are ordered or divided. While the groups are nearly as many as the rows, a thread returns
// each row as a group.
package partialagg

import (
	"slices"

	"github.com/skep/skep/internal/exec/evaluate"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/sql/rewrite"
	"github.com/skep/skep/internal/value/distinct"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Plan is a GROUP BY, rewritten to merge partial results.
type Plan struct {
	// Input is the scan whose rows are partially aggregated.
	Input *plan.Scan
	// Partials are the columns of the partial results: the keys, and then one for each aggregate.
	Partials []*plan.Var
	// Outputs replace the outputs of the GROUP BY.
	Outputs []plan.Output

	explosion  *plan.Explosion // may be nil
	where      *plan.Expr
	keys       []*plan.Expr // over the columns of Input
	aggregates []aggregate
}

type aggregate struct {
	kind plan.PartialKind
	arg  *plan.Expr // nil if kind is plan.CountRows
}

// For returns the plan for s. It returns nil unless s groups the rows of one scan, all its aggregates support partial aggregation,
// and package evaluate can do the rest: the condition on the rows, the keys, and the arguments of the aggregates.
func For(s *plan.Select) *Plan {
	step, _ := s.From.(*plan.Select)
	if !s.Grouped || s.Sets != nil || s.Where != nil || step == nil {
		return nil
	}
	p := &Plan{Input: step.MappedScan(), Partials: slices.Clone(s.Keys), where: step.Where, explosion: step.Explosion()}
	if p.explosion != nil {
		p.Input = p.explosion.Scan
	}
	if p.Input == nil || p.Input.Ordered {
		return nil
	}
	for _, key := range s.Keys {
		if !distinct.Supports(key.Type) {
			return nil
		}
		p.keys = append(p.keys, step.Defined(plan.Ref(key)))
	}
	computed := slices.Clone(p.keys)
	for _, output := range s.Outputs {
		if e := output.Expr; e.Var != output.Var {
			a := aggregate{kind: e.Partial}
			if len(e.Args) > 0 {
				a.arg = step.Defined(e.Args[0])
				computed = append(computed, a.arg)
			}
			if output.Expr = p.add(a, output); output.Expr == nil {
				return nil
			}
		}
		p.Outputs = append(p.Outputs, output)
	}
	if p.compute(computed) == nil {
		return nil
	}
	return p
}

func (p *Plan) compute(exprs []*plan.Expr) *evaluate.Scan {
	if p.explosion != nil {
		return evaluate.NewExplodedScan(p.explosion, p.where, exprs)
	}
	return evaluate.NewScan(p.Input, p.where, exprs)
}

// add adds an aggregate to the plan, and returns the expression that merges its partial results.
// It returns nil if the aggregate does not support partial aggregation.
func (p *Plan) add(a aggregate, output plan.Output) *plan.Expr {
	e := output.Expr
	var partialType schema.Type
	switch {
	case a.kind == plan.NotPartial || e.Distinct:
		return nil
	case a.kind == plan.CountRows || a.kind == plan.Count:
		partialType = e.Type
	case a.kind == plan.Sum && a.arg.Type.Kind == schema.Decimal:
		partialType = schema.Type{Kind: schema.Decimal, Precision: scalar.MaxPrecision, Scale: a.arg.Type.Scale}
	case !distinct.Supports(a.arg.Type):
		return nil
	case a.kind == plan.Sum:
		partialType = schema.Type{Kind: schema.Decimal, Precision: scalar.MaxPrecision}
	default:
		partialType = a.arg.Type
	}
	// The output's ID is unique and positive, so its negative is unique too.
	partial := &plan.Var{ID: -output.Var.ID, Type: partialType}
	p.aggregates = append(p.aggregates, a)
	p.Partials = append(p.Partials, partial)
	return rewrite.Merged(e, partial)
}

// Over returns a source that partially aggregates input, which is the source of Input. Its columns are Partials.
func (p *Plan) Over(input plan.Source) plan.Source { return source{input, p} }

type source struct {
	plan.Source
	plan *Plan
}

func (s source) Scan(request datasource.ScanRequest) datasource.Scanner {
	keys := len(s.plan.keys)
	p := &scanner{keys: vec.Positions(keys)}
	computed := slices.Clone(s.plan.keys)
	for _, position := range request.Projection {
		c := column{input: position}
		if position >= keys {
			a := s.plan.aggregates[position-keys]
			if c = (column{a.kind, len(computed)}); a.arg != nil {
				computed = append(computed, a.arg)
			}
		}
		p.outputs = append(p.outputs, c)
		p.columns = append(p.columns, schema.Column{Type: s.plan.Partials[position].Type})
	}
	p.Scanner = s.plan.compute(computed).KeepCodes(keys).Start(request.Context, s.Source)
	return p
}
