package rowgroup

import (
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Entries is a file's dictionary, in the table's type. It is safe for concurrent use.
type Entries struct {
	values   *schema.Vector // and then a NULL
	problems map[int64]datasource.Problem
	hasNull  bool // before that one
	longest  int
}

// NewEntries takes a dictionary's values, with the problems of their conversion.
func NewEntries(values *schema.Vector, problems []datasource.Problem) *Entries {
	e := &Entries{values: values, problems: map[int64]datasource.Problem{}, hasNull: vec.AnyNull(values.Nulls)}
	for _, problem := range problems {
		e.problems[int64(problem.Row)] = problem
	}
	for i := 1; i < len(values.Offsets); i++ {
		e.longest = max(e.longest, values.Offsets[i]-values.Offsets[i-1])
	}
	values.AppendNull()
	if values.Data != nil {
		values.Data = slices.Grow(values.Data, 2*vec.ShortBytes) // so that short texts are copied fast
	}
	return e
}

// Longest returns the most bytes that an entry has beyond its fixed size.
func (e *Entries) Longest() int { return e.longest }

// Size returns that for all of some codes.
func (e *Entries) Size(codes []int64) (size int) {
	e.check(codes)
	for _, code := range codes {
		size += len(e.values.Bytes(int(code)))
	}
	return size
}

func (e *Entries) check(codes []int64) {
	last := int64(e.values.Len() - 2)
	var signs int64
	for ; len(codes) >= 4; codes = codes[4:] {
		a, b, c, d := codes[0], codes[1], codes[2], codes[3]
		signs |= (a | b | c | d) | ((last - a) | (last - b) | (last - c) | (last - d))
	}
	for _, code := range codes {
		signs |= code | (last - code)
	}
	if signs < 0 {
		Corrupt("a value is not in its dictionary")
	}
}

// Coder makes coded vectors, each of which is valid until the next is made.
type Coder struct {
	buffer vec.Buffer
	spread []int64
}

// Of takes a code for each row that is not NULL. Nulls may be nil if there is no other row.
func (c *Coder) Of(e *Entries, codes []int64, nulls []bool) (_ *schema.Vector, problems []datasource.Problem) {
	e.check(codes)
	hasNull := len(nulls) > len(codes)
	if hasNull {
		c.spread = append(c.spread[:0], codes...)
		vec.Extend(&c.spread, len(nulls)-len(codes))
		codes = c.spread
		spreadInPlace(codes, nulls, int64(e.values.Len()-1))
	}

	for row := 0; row < len(codes) && len(e.problems) > 0; row++ {
		if problem, found := e.problems[codes[row]]; found {
			problem.Row = row
			problems = append(problems, problem)
		}
	}
	return c.buffer.Coded(e.values, codes, hasNull || e.hasNull), problems
}

// spreadInPlace moves the first values to the rows that are not NULL. It has no branch that depends on them.
func spreadInPlace(values []int64, nulls []bool, null int64) {
	next := vec.CountPresent(nulls)
	for row := len(nulls) - 1; row >= 0; row-- {
		isNull := scalar.Bit(nulls[row])
		next -= int(1 - isNull)
		values[row] = values[next]&(isNull-1) | null&-isNull
	}
}

// AppendSpread is [vec.AppendSpread]. It also moves the problems of the values to their rows.
func AppendSpread(dst, present *schema.Vector, nulls []bool, problems []datasource.Problem) []datasource.Problem {
	vec.AppendSpread(dst, present, nulls)
	if problems != nil {
		rows := vec.PresentRows(nulls)
		for i := range problems {
			problems[i].Row = int(rows[problems[i].Row])
		}
	}
	return problems
}
