package orc

import (
	"fmt"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// topColumn is the [rowgroup.Column] of one of the table's columns.
type topColumn struct {
	scan     *groupScan
	position int

	*column
	group  int64 // at which its streams were opened
	inputs []*input
	// These are rows of the file: where its streams stand, and the next that is wanted.
	at, next int64
	passed   *schema.Vector // scratch for the rows between
}

// maxRowBytes limits the memory of one value, which a few bytes of a file can make as large as they like.
const maxRowBytes = 1 << 30

// open opens the streams at the row group of the next row.
func (c *topColumn) open() (err error) {
	g := c.scan
	if c.at, g.opening = g.stripeRows.Start, c; g.stripe.groups() > 1 {
		c.group = (c.next - c.at) / g.file.stride
		c.at += c.group * g.file.stride
	}

	declared := g.format.columns[c.position]
	c.passed = schema.NewVector(declared.Type)
	if c.column, err = g.member(g.file.root, declared, c.position); err != nil {
		return fmt.Errorf("column %s: %w", quote.Visible(declared.Name), err)
	}
	return nil
}

// close checks that the streams end with their stripe. ORC has no checksums, so this is one of few signs of damage.
func (c *topColumn) close() {
	for _, in := range c.inputs {
		if c.at == c.scan.stripeRows.End && in.hasMore() {
			rowgroup.Corrupt("a column has more values than its stripe has rows")
		}
		in.release()
	}
	c.inputs = nil
}

func (c *topColumn) Skip(n int) { c.next += int64(n) }

func (c *topColumn) Limit(n int) (int, error) {
	if c.scan.stripe.groups() > 1 && c.next-c.at > maxGap*c.scan.file.stride {
		c.close()
		if err := c.open(); err != nil {
			return 0, err
		}
	}

	for wanted := c.next; c.at < wanted; c.next = wanted {
		passed, err := c.fit(int(min(wanted-c.at, vec.BatchRows)))
		if err != nil {
			return 0, err
		}
		c.passed.Truncate(0)
		c.Read(c.passed, passed)
	}
	return c.fit(n)
}

func (c *topColumn) fit(n int) (int, error) {
	for n > 1 && !c.fits(n, vec.BatchBytes) {
		n /= 2
	}
	if n == 1 && !c.fits(1, maxRowBytes) {
		return 0, fmt.Errorf("row %d, column %s: the value is over 1 GiB, or the file is corrupt", c.at+1,
			quote.Visible(c.scan.format.columns[c.position].Name))
	}
	return n, nil
}

func (c *topColumn) Read(dst *schema.Vector, n int) (*schema.Vector, []datasource.Problem) {
	c.at += int64(n)
	if c.next = c.at; c.coded == nil {
		return dst, c.read(dst, n)
	}
	nulls, present := c.takeNulls(n)
	return c.coded(present, nulls)
}

func (c *topColumn) ReadPicked(dst *schema.Vector, n int, picked []int32) (*schema.Vector, []datasource.Problem) {
	if c.pick == nil || (c.nulls != nil && vec.AnyNull(c.nulls.peek(n))) || !c.pick(dst, n, picked) {
		return nil, nil
	}
	c.takeNulls(n)
	c.at += int64(n)
	c.next = c.at
	return dst, nil
}
