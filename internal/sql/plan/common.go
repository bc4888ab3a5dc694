package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// RepeatedCommon returns the uses of one query of WITH that can share one result, or nil. It must group its rows, so
// that there are few to keep. It is not returned again.
func (q *Query) RepeatedCommon() (uses []*Select) {
	for first := range q.Selects() {
		if first.Common == nil || !isGrouped(first) || (&Query{Root: first}).Contains(func(e *Expr) bool { return e.Volatile }) {
			continue
		}

		common, shape := first.Common, shapeOf(first)
		uses = nil
		for s := range q.Selects() {
			if s.Common == common && shapeOf(s) == shape {
				s.Common, uses = nil, append(uses, s)
			}
		}
		if len(uses) > 1 && shape != "" {
			return uses
		}
	}
	return nil
}

func isGrouped(r Relation) bool {
	switch r := r.(type) {
	case *Select:
		return r.Grouped || isGrouped(r.From)
	case *SetOp:
		return !slices.ContainsFunc(r.Inputs, func(input *Select) bool { return !isGrouped(input) })
	}
	return false
}

// shapeOf describes what Prepare has done to one use for the sake of the query around it, apart from its conditions.
// It is empty if a table may not give the same rows twice.
func shapeOf(use *Select) string {
	var shape strings.Builder
	isStable := true
	Walk(use, func(r Relation) {
		switch r := r.(type) {
		case *Scan:
			_, hasFiles := r.Table.(PositionedTable)
			isStable = isStable && hasFiles
			fmt.Fprintln(&shape, r.Table.Name(), r.Ordered, r.Limit, r.Position == nil)
		case *Select:
			fmt.Fprintln(&shape, len(r.Outputs), len(r.OrderBy), r.FirstRows == nil)
		}
	})
	if !isStable {
		return ""
	}
	return shape.String()
}

// Merged returns a copy of the first use, which gives the rows that any of them needs. It also reports whether their
// order matters.
func Merged(uses []*Select) (merged *Select, isOrdered bool) {
	var scans [][]*Scan
	for _, use := range uses {
		scans = append(scans, slices.Collect(all[*Scan](use, true)))
	}
	replacements := map[Relation]Relation{}
	for i, first := range scans[0] {
		var same []*Scan
		for _, ofUse := range scans {
			same = append(same, ofUse[i])
		}
		replacements[first], isOrdered = mergeScans(same), isOrdered || first.Ordered
	}

	merged = (&Query{Root: uses[0]}).Clone().Root
	replaced := func(r Relation) Relation { return cmp.Or(replacements[r], r) }
	Walk(merged, func(r Relation) {
		switch r := r.(type) {
		case *Join:
			r.Left, r.Right = replaced(r.Left), replaced(r.Right)
		case *Select:
			r.From, isOrdered = replaced(r.From), isOrdered || r.OrderBy != nil
		}
	})
	return merged, isOrdered
}

func mergeScans(scans []*Scan) *Scan {
	merged := *scans[0]
	merged.Condition, merged.Predicate = nil, nil

	var conditions []*Expr
	for _, s := range scans {
		condition := s.ConditionOn(s.Vars)
		if condition == nil {
			return &merged
		}
		conditions = append(conditions, condition.Rewrite(func(e *Expr) *Expr {
			if e.Op != Column {
				return nil
			}
			return Ref(merged.Vars[slices.Index(s.Vars, e.Var)])
		}))
	}

	merged.Condition = combine(Or, conditions)
	if !slices.ContainsFunc(scans, func(s *Scan) bool { return s.Predicate == nil }) {
		merged.Predicate = dataColumns{vars: merged.dataVars()}.predicate(merged.Condition, false)
	}
	return &merged
}
