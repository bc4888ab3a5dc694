package evaluate

import (
	"context"
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Scan is a scan whose rows Go filters and maps.
type Scan struct {
	scan  *plan.Scan
	where *datasource.Predicate // may be nil
	// arrays, if set, is the scan of the rows that this one explodes.
	arrays *Scan

	program    *Program
	slots      []int
	projection []int // the program's inputs, and then the predicate's other columns
	columns    []schema.Column
	coded      int // how many outputs may be
}

// NewScan returns nil unless the condition, which may be nil, compares columns with constants, and Go can compute the outputs.
func NewScan(scan *plan.Scan, where *plan.Expr, outputs []*plan.Expr) *Scan {
	s := &Scan{scan: scan, columns: columnsOf(outputs)}
	if s.program, s.slots, s.projection = over(scan.Vars, outputs); s.program == nil {
		return nil
	}
	if where == nil {
		return s
	}
	if s.where = scan.ExactPredicate(where); s.where == nil {
		return nil
	}
	for _, column := range s.where.Columns() {
		if !slices.Contains(s.projection, column) {
			s.projection = append(s.projection, column)
		}
	}
	return s
}

func columnsOf(exprs []*plan.Expr) (columns []schema.Column) {
	for _, e := range exprs {
		columns = append(columns, schema.Column{Type: e.Type})
	}
	return columns
}

// over returns a program for some expressions, the index of each result, and the position of each input among a scan's columns.
// The program is nil if the expressions need anything but those columns.
func over(columns []*plan.Var, exprs []*plan.Expr) (p *Program, slots, positions []int) {
	p = &Program{}
	for _, e := range exprs {
		if e.Volatile {
			return nil, nil, nil
		}
		slots = append(slots, p.Add(e))
	}
	for _, input := range p.Inputs {
		position := slices.Index(columns, input.Var)
		if position < 0 {
			return nil, nil, nil
		}
		positions = append(positions, position)
	}
	return p, slots, positions
}

// KeepCodes lets some of the first outputs be coded.
func (s *Scan) KeepCodes(outputs int) *Scan {
	s.coded = outputs
	return s
}

// Start returns a scanner of the outputs. None of its vectors is a constant.
func (s *Scan) Start(ctx context.Context, source plan.Source) datasource.Scanner {
	if s.arrays != nil {
		return &scanner{s.arrays.Start(ctx, source), s, ctx}
	}
	request := s.scan.Request(ctx, s.projection)
	request.TakesCodes = true
	return &scanner{source.Scan(request), s, ctx}
}

type scanner struct {
	datasource.Scanner
	*Scan
	ctx context.Context
}

type cursor struct {
	*scanner
	input     datasource.Cursor
	flattener vec.Flattener
	selector  *datasource.Selector // nil if there is no condition
	selected  vec.RowSelector
	frame     *Frame
	out       *schema.Batch
}

func (s *scanner) NewCursor() datasource.Cursor {
	c := &cursor{
		scanner: s, input: s.Scanner.NewCursor(), selector: datasource.NewSelector(s.where, s.projection),
		frame: s.program.NewFrame(), out: schema.NewBatch(s.columns),
	}
	if s.arrays != nil {
		c.input = datasource.CursorFunc((&exploder{input: c.input, itemAt: slices.Index(s.projection, len(s.scan.Vars))}).next)
	}
	return datasource.CursorFunc(c.next)
}

func (c *cursor) next() (*schema.Batch, error) {
	for c.ctx.Err() == nil {
		batch, err := c.input.Next()
		if batch == nil {
			return nil, err
		}
		if batch = c.filter(c.flattener.Of(batch)); batch.Len == 0 {
			continue
		}
		if err = c.frame.Run(batch.Vectors, batch.Len); err != nil {
			return nil, err
		}
		for i, slot := range c.slots {
			if c.out.Vectors[i] = c.frame.Result(slot); i >= c.coded {
				c.out.Vectors[i] = c.frame.Flat(slot)
			}
		}
		c.out.Len = batch.Len
		return c.out, nil
	}
	return nil, context.Cause(c.ctx)
}

// filter returns the rows that meet the condition. The format has usually dropped the others already.
func (c *cursor) filter(batch *schema.Batch) *schema.Batch {
	if c.selector == nil {
		return batch
	}
	return c.selected.Select(batch, c.selector.Select(batch.Vectors, batch.Len))
}
