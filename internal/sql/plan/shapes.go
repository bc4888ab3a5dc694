package plan

import (
	"github.com/skep/skep/schema"
)

// The functions here recognise the shapes of query that have a faster way to run.

// StreamedScan returns the scan whose rows the query only filters and maps, to their end and the same way each time, or nil.
func (q *Query) StreamedScan() *Scan {
	var r Relation = q.Root
	for s, ok := r.(*Select); ok; s, ok = r.(*Select) {
		if s.Grouped || s.OrderBy != nil || s.Limit != nil || s.Contains(func(e *Expr) bool { return e.Volatile || e.Op == Aggregate || e.Op == Subquery }) {
			return nil
		}
		r = s.From
	}
	scan, _ := r.(*Scan)
	return scan
}

// MappedScan returns the scan that s reads, if s does not group, sort or limit its rows. Otherwise it returns nil.
func (s *Select) MappedScan() *Scan {
	if scan, ok := s.From.(*Scan); ok && !s.Grouped && s.OrderBy == nil && s.Limit == nil {
		return scan
	}
	return nil
}

// SortedScan returns the scan that s reads, if s only filters, maps and sorts it, or nil. The expressions are those of the outputs
// and then of the sort keys, over the scan's columns.
func (s *Select) SortedScan() (scan *Scan, where *Expr, exprs []*Expr) {
	inner, ok := s.From.(*Select)
	if !ok || inner.MappedScan() == nil || s.OrderBy == nil || s.Grouped || s.Where != nil || s.Limit != nil || s.Offset > 0 || s.KeepsInput {
		return nil, nil, nil
	}

	for _, output := range s.Outputs {
		exprs = append(exprs, output.Expr)
	}
	for _, key := range s.OrderBy {
		exprs = append(exprs, key.Expr)
	}
	for i, e := range exprs {
		exprs[i] = inner.Defined(e)
	}
	return inner.MappedScan(), inner.Where, exprs
}

// Defined returns an expression over the outputs of s as one over its input.
func (s *Select) Defined(e *Expr) *Expr {
	return e.Rewrite(func(e *Expr) *Expr {
		if at := s.outputOf(e.Var); e.Op == Column && at >= 0 {
			return s.Outputs[at].Expr
		}
		return nil
	})
}

// Explosion is a scan with a row for each item of one array.
type Explosion struct {
	Scan  *Scan
	Array *Expr
	Item  *Var
}

// Explosion returns what s reads, if that is explode of an array over a scan and s is otherwise as for MappedScan, or nil.
func (s *Select) Explosion() *Explosion {
	unnests, _ := s.From.(*Select)
	if unnests == nil || s.Grouped || s.OrderBy != nil || s.Limit != nil || !unnests.onlyAdds(isUnnest) {
		return nil
	}
	item := unnests.Outputs[0]
	arrays, _ := unnests.From.(*Select)
	if arrays == nil || arrays.MappedScan() == nil || !arrays.onlyAdds(func(e *Expr) bool { return e.Type.Kind == schema.Array }) {
		return nil
	}
	if item.Expr.Args[0].Var != arrays.Outputs[0].Var {
		return nil
	}
	return &Explosion{Scan: arrays.MappedScan(), Array: arrays.Outputs[0].Expr, Item: item.Var}
}

// onlyAdds reports whether s does nothing but add one column to its input.
func (s *Select) onlyAdds(matches func(*Expr) bool) bool {
	return s.KeepsInput && s.Where == nil && s.OrderBy == nil && s.Limit == nil && len(s.Outputs) == 1 && matches(s.Outputs[0].Expr)
}
