package rowgroup

import (
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Column reads one column of a row group, from its first row on.
type Column interface {
	// Skip passes n rows. It should cost little until a later row is read.
	Skip(n int)
	// Limit returns how many of the next n rows to read at once: at least one, and about vec.BatchBytes at most.
	Limit(n int) (int, error)
	// Read returns the next rows, which Limit has allowed. It fills dst, which is empty, or returns a coded vector that is
	// valid until the next call.
	Read(dst *schema.Vector, n int) (*schema.Vector, []datasource.Problem)
}

// PickingColumn is a Column that can convert only some of the rows that it passes.
type PickingColumn interface {
	// ReadPicked is Read for some of the next n rows. The Row of a problem counts among those.
	// It may return nil, and then has passed no row.
	ReadPicked(dst *schema.Vector, n int, picked []int32) (*schema.Vector, []datasource.Problem)
}

// Span is the rows of a file from Start up to End.
type Span struct{ Start, End int64 }

// Columns reads a row group whose columns are stored apart. It reads those of the predicate first, a window of rows at a
// time, and the others only where a row meets it.
type Columns struct {
	all        []column
	selector   *datasource.Selector // may be nil
	tested     []*schema.Vector     // the window's rows of each column; nil unless the predicate needs it
	takesCodes bool

	row   int64  // in the file: the first that has not been returned or passed
	spans []Span // that are yet to be read

	size, done int     // of the window's rows
	kept       []int32 // its rows from done on that are to be returned
}

type column struct {
	Column
	isTested bool
	whole    *schema.Vector
	problems []datasource.Problem // of a tested column, in the window
	buffer   vec.Buffer
}

// NewColumns takes the readers of a request's columns, which stand at a row, and the later rows that may be wanted.
func NewColumns(readers []Column, columns []schema.Column, request datasource.ScanRequest, row int64, spans []Span) *Columns {
	c := &Columns{
		selector: datasource.NewSelector(request.Predicate, request.Projection), tested: make([]*schema.Vector, len(readers)),
		takesCodes: request.TakesCodes && !request.ReadsAhead(), row: row, spans: spans,
	}
	var tested []int
	if c.selector != nil {
		tested = request.Predicate.Columns()
	}
	for i, position := range request.Projection {
		isTested := slices.Contains(tested, position)
		c.all = append(c.all, column{Column: readers[i], isTested: isTested, whole: schema.NewVector(columns[position].Type)})
	}
	return c
}

// Read implements [Group].
func (c *Columns) Read(b *Batch) (err error) {
	for len(c.kept) == 0 {
		c.pass(c.size - c.done)
		if more, err := c.readWindow(); !more {
			return err
		}
	}

	n, err := c.limit(c.size-c.done, false)
	for ; err == nil && int(c.kept[0]) >= c.done+n; n, err = c.limit(c.size-c.done, false) {
		c.pass(int(c.kept[0]) - c.done)
	}
	if err != nil {
		return err
	}

	count, _ := slices.BinarySearch(c.kept, int32(c.done+n))
	b.FirstRow, b.Len = c.row, count
	if count < n {
		b.picked = append(b.picked, c.kept[:count]...)
		for i := range b.picked {
			b.picked[i] -= int32(c.done)
		}
	}
	for i := range c.all {
		c.fill(b, i, n)
	}
	c.row, c.done, c.kept = c.row+int64(n), c.done+n, c.kept[count:]
	return nil
}

// pass leaves out the window's next rows.
func (c *Columns) pass(n int) {
	for i := range c.all {
		if !c.all[i].isTested {
			c.all[i].Skip(n)
		}
	}
	c.row, c.done = c.row+int64(n), c.done+n
}

func (c *Columns) limit(n int, tested bool) (_ int, err error) {
	for i := 0; i < len(c.all) && err == nil; i++ {
		if c.all[i].isTested == tested {
			n, err = c.all[i].Limit(n)
		}
	}
	return n, err
}

// readWindow finds the wanted rows among the next ones, and reports whether the group had any more.
func (c *Columns) readWindow() (more bool, err error) {
	for len(c.spans) > 0 && c.spans[0].End <= c.row {
		c.spans = c.spans[1:]
	}
	if len(c.spans) == 0 {
		return false, nil
	}
	if gap := c.spans[0].Start - c.row; gap > 0 {
		for i := range c.all {
			c.all[i].Skip(int(gap))
		}
		c.row += gap
	}

	// With no predicate the window is one batch, so that none is cut in two.
	if c.size, err = c.limit(int(min(c.spans[0].End-c.row, vec.BatchRows)), c.selector != nil); err != nil {
		return false, err
	}
	c.done, c.kept = 0, vec.AllRows[:c.size]

	// A value that was turned to NULL must be reported, though its row then fails the predicate.
	selects := c.selector != nil
	for i := range c.all {
		if column := &c.all[i]; column.isTested {
			column.whole.Truncate(0)
			c.tested[i], column.problems = column.Read(column.whole, c.size)
			selects = selects && column.problems == nil
		}
	}
	if selects {
		c.kept = c.selector.Select(c.tested, c.size)
	}
	return true, nil
}

// fill gives a batch one column of the wanted rows among the next n.
func (c *Columns) fill(b *Batch, i, n int) {
	column, dst := &c.all[i], b.Vectors[i]
	picker, canPick := column.Column.(PickingColumn)

	var v *schema.Vector
	var problems []datasource.Problem
	switch {
	case column.isTested:
		v, problems = column.pick(dst, c.tested[i], column.problems, c.kept[:b.Len])
	case b.Len == n:
		v, problems = column.Read(dst, n)
	case canPick:
		v, problems = picker.ReadPicked(dst, n, b.picked)
	}
	if v == nil {
		column.whole.Truncate(0)
		v, problems = column.Read(column.whole, n)
		v, problems = column.pick(dst, v, problems, b.picked)
	}

	b.Report(i, problems...)
	if v != dst && c.takesCodes {
		b.lend(i, v)
	} else if v != dst {
		vec.AppendDecoded(dst, v)
	}
}

// pick returns some rows of a vector, in dst unless they are coded, with their problems.
func (c *column) pick(dst, v *schema.Vector, all []datasource.Problem, rows []int32) (_ *schema.Vector, problems []datasource.Problem) {
	for _, problem := range all {
		var isPicked bool
		if problem.Row, isPicked = slices.BinarySearch(rows, int32(problem.Row)); isPicked {
			problems = append(problems, problem)
		}
	}

	switch isCoded := vec.DictionaryOf(v) != nil; {
	case isCoded && len(rows) == v.Len():
		return v, problems
	case isCoded:
		return c.buffer.Select(v, rows), problems
	case len(rows) == v.Len():
		vec.AppendRange(dst, v, 0, v.Len())
	default:
		vec.AppendSelected(dst, v, rows)
	}
	return dst, problems
}

// AppendSpan adds rows after some others, and joins them to the last if they follow it.
func AppendSpan(spans []Span, rows Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].End == rows.Start {
		spans[last].End = rows.End
		return spans
	}
	return append(spans, rows)
}
