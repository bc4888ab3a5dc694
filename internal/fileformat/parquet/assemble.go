package parquet

import (
	"cmp"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// reader assembles the values of one type from a row group's leaf columns.
type reader struct {
	leaves []*leafCursor // the leaf columns under it; nil if the file lacks the field
	// A value is not NULL if its definition level is at least present. A collection is not empty if that level is at least hasItems.
	// Each item after the first starts with a repetition level equal to repetition.
	present, hasItems, repetition int

	children    []*reader
	isPrimitive bool
	variant     *variantReader
	missing     *datasource.Problem // reported for each row if the file lacks the column; may be nil
}

// read appends the next value, and returns the first problem in it, or nil.
func (r *reader) read(dst *schema.Vector) (problem *datasource.Problem) {
	if r.leaves == nil {
		dst.AppendNull()
		return r.missing
	}
	if r.variant != nil {
		return r.variant.read(dst)
	}

	switch first := r.leaves[0]; {
	case first.definition() < r.present:
		dst.AppendNull()
	case r.isPrimitive:
		problem = first.appendTo(dst)
	case first.definition() < r.hasItems:
		vec.EndComposite(dst)
	default:
		return r.readItems(dst)
	}
	for _, leaf := range r.leaves {
		leaf.advance()
	}
	return problem
}

func (r *reader) readItems(dst *schema.Vector) (problem *datasource.Problem) {
	for more := true; more; {
		for i, child := range r.children {
			problem = cmp.Or(problem, child.read(dst.Children[i]))
		}
		more = dst.Type.Kind != schema.Struct && r.leaves[0].repeats(r.repetition)
	}
	vec.EndComposite(dst)
	if dst.Type.Kind == schema.Map && vec.DropBadKeys(dst, dst.Len()-1) != nil {
		problem = cmp.Or(problem, evolve.BadKey())
	}
	return problem
}

// leafCursor goes through the entries of a leaf column one by one.
type leafCursor struct {
	*column
	scratch *schema.Vector

	// These have a row for each of some entries, of which the one at next is current.
	next                               int
	definitionLevels, repetitionLevels []int64
	values                             *schema.Vector
	problems                           []datasource.Problem // in the order of their rows
}

// hasMore reports whether there is a current entry.
func (c *leafCursor) hasMore() bool {
	if c.next < len(c.definitionLevels) {
		return true
	}
	if !c.seek() {
		return false
	}

	n := min(c.left, vec.BatchRows)
	c.next, c.left, c.definitionLevels, c.repetitionLevels = 0, c.left-n, noLevels[:n], noLevels[:n]
	if c.field.MaxDefinitionLevel() > 0 {
		c.definitionLevels = c.definitions.take(n)
	}
	if c.field.MaxRepetitionLevel() > 0 {
		c.repetitionLevels = c.repetitions.take(n)
	}
	nulls, present := c.nullsAt(c.definitionLevels)
	c.scratch.Truncate(0)
	c.values, c.problems = c.readValues(c.scratch, nulls, present, vec.AllRows[:present])
	return true
}

var noLevels [vec.BatchRows]int64

func (c *leafCursor) definition() int {
	if c.next == len(c.definitionLevels) && !c.hasMore() {
		tooFewValues()
	}
	return int(c.definitionLevels[c.next])
}

// repeats reports whether there is a current entry, and it goes on with a list at some depth.
func (c *leafCursor) repeats(level int) bool {
	return c.hasMore() && int(c.repetitionLevels[c.next]) >= level
}

func (c *leafCursor) advance() {
	c.definition()
	c.next++
}

func (c *leafCursor) appendTo(dst *schema.Vector) *datasource.Problem {
	vec.AppendFrom(dst, c.values, c.next)
	for len(c.problems) > 0 && c.problems[0].Row < c.next {
		c.problems = c.problems[1:]
	}
	if len(c.problems) > 0 && c.problems[0].Row == c.next {
		return &c.problems[0]
	}
	return nil
}

// assembled is the [rowgroup.Column] of a reader. Only by reading its values does it learn their size.
type assembled struct {
	*reader
	toSkip   int
	ready    *schema.Vector
	problems []datasource.Problem // of those
}

func (a *assembled) Skip(n int) { a.toSkip += n }

func (a *assembled) Limit(n int) (int, error) {
	for a.toSkip > 0 {
		passed := a.fill(min(a.toSkip, vec.BatchRows))
		a.Read(schema.NewVector(a.ready.Type), passed)
		a.toSkip -= passed
	}
	return a.fill(n), nil
}

func (a *assembled) fill(n int) int {
	for row := a.ready.Len(); row < n && vec.Size(a.ready) < vec.BatchBytes; row++ {
		if problem := a.read(a.ready); problem != nil {
			a.problems = evolve.AppendAt(a.problems, problem, row)
		}
	}
	return min(a.ready.Len(), n)
}

func (a *assembled) Read(dst *schema.Vector, n int) (_ *schema.Vector, problems []datasource.Problem) {
	*dst, *a.ready = *a.ready, *dst
	vec.AppendRange(a.ready, dst, n, dst.Len())
	dst.Truncate(n)

	all := a.problems
	a.problems = nil
	for _, problem := range all {
		if problem.Row < n {
			problems = append(problems, problem)
		} else {
			problem.Row -= n
			a.problems = append(a.problems, problem)
		}
	}
	return dst, problems
}
