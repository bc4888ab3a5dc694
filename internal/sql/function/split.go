package function

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/javaregex"
	"github.com/skep/skep/internal/value/simd"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func split(c *call) *plan.Expr {
	if pattern := c.args[1]; pattern.Op == plan.Constant && !pattern.Value.Nulls[0] {
		if re, err := compileRegex(pattern.Value.Text(0)); err == nil {
			if separator, ok := re.Literal(); ok {
				args := []*plan.Expr{c.args[0], plan.Text(separator)}
				return either(plan.SQL(c.result, "string_split($*)", args...), vectorUDF("split_at", c.result, args, splitAtLiteral))
			}
		}
	}
	return rowsWith(1, compileRegex, func(r *row, re *javaregex.Regexp) {
		r.parts = r.split(r.parts[:0], re, r.bytes(0), -1)
		for _, part := range r.parts {
			vec.AppendBytes(r.out.Children[0], part)
		}
		vec.EndComposite(r.out)
	})(c)
}

// splitAtLiteral takes a separator that is a constant.
func splitAtLiteral(args []*schema.Vector, rows int, out *schema.Vector) {
	v, parts, separator := args[0], out.Children[0], args[1].Bytes(0)
	if out.Nulls = append(out.Nulls, v.Nulls...); len(separator) == 1 && !vec.AnyNull(v.Nulls) {
		splitAtByte(out, v, separator[0])
		return
	}

	for row := range rows {
		for part := range bytes.SplitSeq(v.Bytes(row), separator) {
			if !v.Nulls[row] {
				vec.EndBytes(parts, vec.AppendShort(parts.Data, part))
			}
		}
		out.Offsets = append(out.Offsets, parts.Len())
	}
}

var idleOffsets = sync.Pool{New: func() any { return new([]int) }}

// splitAtByte finds the separators of all the rows in one search.
func splitAtByte(out, v *schema.Vector, separator byte) {
	found := idleOffsets.Get().(*[]int)
	defer idleOffsets.Put(found)
	*found = append(simd.AppendEither((*found)[:0], v.Data, 0, separator, separator), math.MaxInt)

	parts, text, separators := out.Children[0], vec.Padded(v, 2*vec.ShortBytes), *found
	data, ends := slices.Grow(parts.Data, len(text)), vec.Extend(&parts.Offsets, v.Len()+len(separators)-1)
	start, count := 0, 0
	for _, rowEnd := range v.Offsets[1:] {
		for ; separators[0] < rowEnd; separators = separators[1:] {
			data = vec.AppendShort(data, text[start:separators[0]])
			ends[count], count, start = len(data), count+1, separators[0]+1
		}
		data = vec.AppendShort(data, text[start:rowEnd])
		ends[count], count, start = len(data), count+1, rowEnd
		out.Offsets = append(out.Offsets, count)
	}
	parts.Data = data
	clear(vec.Extend(&parts.Nulls, count))
}

// split is Java's String.split. It fills parts, which is empty.
func (r *row) split(parts [][]byte, re *javaregex.Regexp, text []byte, limit int) [][]byte {
	start := 0
	for match := range r.eachMatch(re, text) {
		if match[1] > 0 && (limit <= 0 || len(parts) < limit-1) {
			parts = append(parts, text[start:match[0]])
			start = match[1]
		}
	}
	parts = append(parts, text[start:])
	for limit == 0 && len(text) > 0 && len(parts) > 0 && len(parts[len(parts)-1]) == 0 {
		parts = parts[:len(parts)-1]
	}
	return parts
}

func strToMap(c *call) *plan.Expr {
	between, afterKey := compiledArgument(c, 1, compileRegex), compiledArgument(c, 2, compileRegex)
	return rowsWithNulls(func(r *row) {
		entries := schema.NewVector(str) // keys and values alternate
		if outer, ok := between(r); ok && !r.isNull(0) {
			if inner, ok := afterKey(r); ok {
				for _, entry := range r.split(nil, outer, r.bytes(0), 0) {
					parts := r.split(nil, inner, entry, 2)
					vec.AppendBytes(entries, parts[0])
					if len(parts) == 2 {
						vec.AppendBytes(entries, parts[1])
					} else {
						entries.AppendNull()
					}
				}
			}
		}
		r.setMap(entries.Len(), func(i int) (*schema.Vector, int) { return entries, i })
	})(c)
}
