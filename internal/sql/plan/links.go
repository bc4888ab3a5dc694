package plan

import (
	"slices"

	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// ScanColumn is one of a scan's Vars.
type ScanColumn struct {
	*Scan
	Index int
}

// Link says that the query needs only those rows of one scan whose value in a column is among those of another's rows.
type Link struct{ From, To ScanColumn }

// Links returns those that the equalities of the query's joins and subqueries give.
func (q *Query) Links() (links []Link) {
	if q.Contains(func(e *Expr) bool { return e.Volatile && e.NeedsOrder }) {
		return nil // a sequence would change if a scan left out rows
	}
	link := func(from Relation, source *Expr, to Relation, target *Expr) {
		sources, isComplete := originsOf(from, source)
		if len(sources) != 1 || !isComplete {
			return
		}
		targets, _ := originsOf(to, target)
		for _, to := range targets {
			if to.Scan != sources[0].Scan && haveSameValues(sources[0].Vars[sources[0].Index].Type, to.Vars[to.Index].Type) {
				links = append(links, Link{sources[0], to})
			}
		}
	}
	linkEqual := func(condition *Expr, from, to Relation) {
		for _, e := range conjuncts(condition) {
			if e.Test == Equal {
				link(from, e.Args[0], to, e.Args[1])
				link(from, e.Args[1], to, e.Args[0])
			}
		}
	}

	Walk(q.Root, func(r Relation) {
		switch r := r.(type) {
		case *Select:
			linkEqual(r.Where, r.From, r.From)
			for _, e := range conjuncts(r.Where) {
				if values, isSelect := e.Query.(*Select); e.Role == InQuery && isSelect && len(e.Args) == 1 {
					link(values, Ref(values.Outputs[0].Var), r.From, e.Args[0])
				}
			}
		case *Join:
			if r.Kind != "right" && r.Kind != "full" {
				linkEqual(r.On, r.Left, r.Right)
			}
			if r.Kind == "inner" || r.Kind == "semi" || r.Kind == "right" {
				linkEqual(r.On, r.Right, r.Left)
			}
		}
	})
	return links
}

func conjuncts(e *Expr) (all []*Expr) {
	if e == nil {
		return nil
	} else if e.Test != And {
		return []*Expr{e}
	}
	for _, arg := range e.Args {
		all = append(all, conjuncts(arg)...)
	}
	return all
}

// haveSameValues reports whether two columns are equal just where their vectors hold the same.
func haveSameValues(a, b schema.Type) bool {
	isString := func(t schema.Type) bool { return t.Kind == schema.String || t.Kind == schema.Varchar }
	return (a.Equal(b) && a.Kind != schema.Void && !vec.IsComposite(a.Kind)) ||
		(vec.IsInteger(a.Kind) && vec.IsInteger(b.Kind)) || (isString(a) && isString(b))
}

// originsOf returns the columns whose values e has in a relation's rows, and whether it has no other values. To leave out
// the rows with some value there changes only the relation's rows with that value.
func originsOf(r Relation, e *Expr) (columns []ScanColumn, isComplete bool) {
	for e.IsCast && haveSameValues(e.Args[0].Type, e.Type) && cast.IsLossless(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	if e.Op != Column {
		return nil, false
	}

	switch r := r.(type) {
	case *Scan:
		if i := slices.Index(r.Vars[:len(r.Table.Columns())], e.Var); i >= 0 {
			return []ScanColumn{{r, i}}, true
		}
	case *Join: // not on a side that it pads with NULL
		if r.Kind != "right" && r.Kind != "full" {
			columns, isComplete = originsOf(r.Left, e)
		}
		if columns == nil && (r.Kind == "inner" || r.Kind == "right") {
			return originsOf(r.Right, e)
		}
	case *SetOp:
		at := r.Inputs[0].outputOf(e.Var)
		isComplete = at >= 0 && r.Operator == "union all"
		for i := 0; at >= 0 && r.Operator == "union all" && i < len(r.Inputs); i++ {
			more, hasAll := originsOf(r.Inputs[i], Ref(r.Inputs[i].Outputs[at].Var))
			columns, isComplete = append(columns, more...), isComplete && hasAll
		}
	case *Select:
		switch at := r.outputOf(e.Var); {
		case r.Limit != nil || r.Offset > 0 || r.Sets != nil || r.Contains(IsWindow):
		case at >= 0:
			return originsOf(r.From, r.Outputs[at].Expr)
		case r.KeepsInput:
			return originsOf(r.From, e)
		}
	}
	return columns, isComplete
}

func (s *Select) outputOf(v *Var) int {
	return slices.IndexFunc(s.Outputs, func(output Output) bool { return output.Var == v })
}
