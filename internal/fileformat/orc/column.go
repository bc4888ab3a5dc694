package orc

import (
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// column reads one node of a file as a type of the table's.
type column struct {
	nulls *runReader[bool] // may be nil
	values
	present *schema.Vector // scratch for the values that are not NULL
}

// values reads the values of a node that are present.
type values struct {
	// read appends some to a vector. The Row of each problem counts from the first of them.
	read func(dst *schema.Vector, n int) []datasource.Problem
	// size returns about how many bytes the next ones need, or anything above a limit. It is nil if that is small.
	size func(n, limit int) int
	// pick, if set, passes the next n and appends only some. It does nothing, and returns false, if one may have a problem.
	pick func(dst *schema.Vector, n int, rows []int32) bool
	// coded, if set, returns the next n as a coded vector, among the given NULLs if there are any.
	coded func(n int, nulls []bool) (*schema.Vector, []datasource.Problem)
}

func (c *column) size(n, limit int) int {
	const bytesPerValue = 9
	size := n * bytesPerValue
	if c.values.size == nil || size > limit {
		return size
	}
	if c.nulls != nil {
		n = vec.CountPresent(c.nulls.peek(n))
	}
	return size + c.values.size(n, limit-size)
}

func (c *column) fits(n, limit int) bool { return c.size(n, limit) <= limit }

// takeNulls returns which of the next n rows are NULL, or nil if none is, and the number of the others.
func (c *column) takeNulls(n int) (nulls []bool, present int) {
	if c.nulls != nil {
		nulls = c.nulls.take(n)
	}
	if !vec.AnyNull(nulls) {
		return nil, n
	}
	return nulls, vec.CountPresent(nulls)
}

func (c *column) read(dst *schema.Vector, n int) []datasource.Problem {
	if nulls, _ := c.takeNulls(n); nulls != nil {
		return c.readWith(dst, nulls)
	}
	return c.values.read(dst, n)
}

// readWith reads a value for each row that is not NULL.
func (c *column) readWith(dst *schema.Vector, nulls []bool) []datasource.Problem {
	c.present.Truncate(0)
	problems := c.values.read(c.present, vec.CountPresent(nulls))
	return rowgroup.AppendSpread(dst, c.present, nulls, problems)
}

// member returns the reader of a column, or of a member of a struct. Position is its index in the table or in the struct.
func (g *groupScan) member(parent *node, declared schema.Column, position int) (*column, error) {
	field, err := g.findField(parent, declared.Name, position)
	if err != nil {
		return nil, err
	}
	if field != nil {
		return g.newColumn(field, declared.Type)
	}
	var missing *datasource.Problem
	wasAdded := g.format.hasEvents && position >= len(parent.children) // Hive only adds a transactional table's columns at the end
	if !g.format.missingIsNull && !wasAdded {
		missing = evolve.Missing(declared.Name, parent.names)
	}
	return &column{values: values{read: func(dst *schema.Vector, n int) []datasource.Problem { return evolve.AppendMissing(dst, n, missing) }}}, nil
}

func (g *groupScan) newColumn(field *node, t schema.Type) (c *column, err error) {
	g.used[field] = true
	streams := g.streamsOf(field)
	c = &column{nulls: streams.nulls(), present: schema.NewVector(t)}
	switch {
	case field.kind == unionKind && vec.HoldsBranches(t, len(field.children)):
		c.values, err = g.unions(field, t, streams.runs(dataStream, appendByteRun))
	case field.kind == unionKind:
		err = errors.New("declare it as a UNIONTYPE of all the file's types, or as a STRUCT of them, named tag_0 and so on")
	case field.t.Kind == schema.Void || (field.t.Kind != t.Kind && (vec.IsComposite(t.Kind) || vec.IsComposite(field.t.Kind))):
		err = evolve.Mismatch(field.String(), t)
	case t.Kind == schema.Struct:
		c.values, err = g.structs(field, t)
	case vec.IsComposite(t.Kind):
		c.values, err = g.collections(field, t, streams.integers(lengthStream, unsigned))
	default:
		c.values, err = streams.primitives(field, t)
	}
	return c, err
}

// parts are the columns of a composite type's children.
type parts []*column

func (all parts) read(dst *schema.Vector, n int) (problems []datasource.Problem) {
	for i, part := range all {
		problems = append(problems, part.read(dst.Children[i], n)...)
	}
	return problems
}

func (all parts) size(n, limit int) (size int) {
	for i := 0; i < len(all) && size <= limit; i++ {
		size += all[i].size(n, limit-size)
	}
	return size
}

// oncePerRow keeps the first problem of each row.
func oncePerRow(problems []datasource.Problem) []datasource.Problem {
	slices.SortStableFunc(problems, func(a, b datasource.Problem) int { return a.Row - b.Row })
	return slices.CompactFunc(problems, func(a, b datasource.Problem) bool { return a.Row == b.Row })
}

func (g *groupScan) structs(field *node, t schema.Type) (values, error) {
	var members parts
	for i, declared := range t.Children {
		member, err := g.member(field, declared, i)
		if err != nil {
			return values{}, err
		}
		members = append(members, member)
	}
	return values{size: members.size, read: func(dst *schema.Vector, n int) []datasource.Problem {
		clear(vec.Extend(&dst.Nulls, n))
		return oncePerRow(members.read(dst, n))
	}}, nil
}

func (g *groupScan) collections(field *node, t schema.Type, lengths *runReader[int64]) (values, error) {
	var items parts
	for i, declared := range t.Children {
		part, err := g.newColumn(field.children[i], declared.Type)
		if err != nil {
			return values{}, err
		}
		items = append(items, part)
	}
	return values{
		size: func(n, limit int) int { return items.size(sumOfLengths(lengths.peek(n)), limit) },
		read: func(dst *schema.Vector, n int) []datasource.Problem {
			first := dst.Len()
			problems := items.read(dst, appendOffsets(dst, lengths.take(n)))
			for i, problem := range problems {
				problems[i].Row = sort.SearchInts(dst.Offsets[first+1:], dst.Offsets[first]+problem.Row+1)
			}
			if t.Kind == schema.Map {
				for _, row := range vec.DropBadKeys(dst, first) {
					problems = evolve.AppendAt(problems, evolve.BadKey(), row-first)
				}
			}
			return oncePerRow(problems)
		},
	}, nil
}

func sumOfLengths(lengths []int64) (sum int) {
	var all int64
	for _, length := range lengths {
		sum += int(length)
		all |= length
	}
	if all < 0 || all > math.MaxInt32 {
		rowgroup.Corrupt("a value has an impossible length")
	}
	return sum
}

// appendOffsets adds rows with some lengths, which sumOfLengths has checked, and returns their sum.
func appendOffsets(dst *schema.Vector, lengths []int64) int {
	start := dst.Offsets[dst.Len()]
	end, ends := start, vec.Extend(&dst.Offsets, len(lengths))
	for i, length := range lengths {
		end += int(length)
		ends[i] = end
	}
	clear(vec.Extend(&dst.Nulls, len(lengths)))
	return end - start
}
