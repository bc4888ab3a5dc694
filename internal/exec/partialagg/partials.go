package partialagg

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// partial computes one column of the partial results. In each method, out is that column's vector, which starts empty.
type partial interface {
	// add accumulates a batch. ids has the group id of each row, and count is the number of groups so far.
	add(batch *schema.Batch, ids []uint16, count int, out *schema.Vector)
	// finish completes out, with a row for each group, and resets the state.
	finish(out *schema.Vector)
	// perRow returns the column with each row as its own group. The result is out, or a vector of the batch.
	perRow(batch *schema.Batch, out *schema.Vector) *schema.Vector
}

func newPartial(c column, t schema.Type) partial {
	switch {
	case c.kind == plan.NotPartial:
		return key{c.input}
	case c.kind == plan.CountRows || c.kind == plan.Count:
		return counter{key{c.input}, c.kind == plan.CountRows}
	case c.kind == plan.Sum:
		return adder{key{c.input}}
	case c.kind == plan.BitOr:
		return bitUnion{key{c.input}}
	case vec.HoldsBytes(t.Kind):
		return &textMinMax{key: key{column: c.input}, flip: uint64(-scalar.Bit(c.kind == plan.Min))}
	}
	return &minMax{key: key{column: c.input}, flip: -scalar.Bit(c.kind == plan.Min)}
}

// key keeps the value of each group's first row.
type key struct{ column int }

func (k key) add(batch *schema.Batch, ids []uint16, count int, out *schema.Vector) {
	if out.Len() == count {
		return
	}
	var firsts [vec.BatchRows + 1]int32
	found, known := 0, out.Len()
	for row, id := range ids {
		firsts[found] = int32(row)
		found += int(scalar.Bit(int(id) == known+found))
	}
	vec.AppendSelected(out, batch.Vectors[k.column], firsts[:found])
}

func (key) finish(*schema.Vector) {}

func (k key) perRow(batch *schema.Batch, out *schema.Vector) *schema.Vector {
	v := batch.Vectors[k.column]
	if vec.DictionaryOf(v) == nil {
		return v
	}
	vec.AppendDecoded(out, v)
	return out
}

// padWithNulls extends a vector of numbers or times.
func padWithNulls(out *schema.Vector, count int) {
	added := max(count-out.Len(), 0)
	if out.Type.Kind == schema.Decimal {
		clear(vec.Extend(&out.Decimals, added))
	} else {
		clear(vec.Extend(&out.Ints, added))
	}
	for i, nulls := 0, vec.Extend(&out.Nulls, added); i < added; i++ {
		nulls[i] = true
	}
}

type counter struct {
	key
	allRows bool
}

func (c counter) add(batch *schema.Batch, ids []uint16, count int, out *schema.Vector) {
	for out.Len() < count {
		vec.AppendInt(out, 0)
	}
	counts := out.Ints
	for _, id := range ids {
		counts[id]++
	}
	for row, null := range c.nulls(batch) {
		counts[ids[row]] -= scalar.Bit(null)
	}
}

// nulls returns a flag for each row that must not be counted, or nil if all rows count.
func (c counter) nulls(batch *schema.Batch) []bool {
	if c.allRows || !vec.AnyNull(batch.Vectors[c.column].Nulls) {
		return nil
	}
	return batch.Vectors[c.column].Nulls
}

func (c counter) perRow(batch *schema.Batch, out *schema.Vector) *schema.Vector {
	clear(vec.Extend(&out.Nulls, batch.Len))
	for row := range vec.Extend(&out.Ints, batch.Len) {
		out.Ints[row] = 1
	}
	for row, null := range c.nulls(batch) {
		out.Ints[row] -= scalar.Bit(null)
	}
	return out
}

// adder sums in 128 bits, so the sum cannot overflow with any number of rows.
type adder struct{ key }

func (a adder) add(batch *schema.Batch, ids []uint16, count int, out *schema.Vector) {
	padWithNulls(out, count)
	v, sums := batch.Vectors[a.column], out.Decimals
	nulls, empty := v.Nulls[:len(ids)], out.Nulls[:len(sums)]
	if len(v.Decimals) > 0 && len(empty) <= len(ids) && !vec.AnyNull(empty) && !vec.AnyNull(nulls) {
		addDecimals(sums, ids, v.Decimals)
		return
	}

	add := func(row int, n scalar.Int128) {
		if id := ids[row]; !nulls[row] {
			sums[id], empty[id] = schema.Int128(n.Plus(scalar.Int128(sums[id]))), false
		}
	}
	for row, n := range v.Ints {
		add(row, scalar.Widen(n))
	}
	for row, d := range v.Decimals {
		add(row, scalar.Int128(d))
	}
}

func addDecimals(sums []schema.Int128, ids []uint16, values []schema.Int128) {
	for row, d := range values[:len(ids)] {
		sum := &sums[ids[row]]
		lo, carry := bits.Add64(sum.Lo, d.Lo, 0)
		hi, _ := bits.Add64(uint64(sum.Hi), uint64(d.Hi), carry)
		sum.Lo, sum.Hi = lo, int64(hi)
	}
}

func (a adder) perRow(batch *schema.Batch, out *schema.Vector) *schema.Vector {
	v := batch.Vectors[a.column]
	out.Nulls, out.Decimals = append(out.Nulls, v.Nulls...), append(out.Decimals, v.Decimals...)
	sums := vec.Extend(&out.Decimals, len(v.Ints))
	for row, n := range v.Ints {
		sums[row] = schema.Int128(scalar.Widen(n))
	}
	return out
}

type bitUnion struct{ key }

func (u bitUnion) add(batch *schema.Batch, ids []uint16, count int, out *schema.Vector) {
	padWithNulls(out, count)
	v, unions := batch.Vectors[u.column], out.Ints
	values, nulls, empty := v.Ints[:len(ids)], v.Nulls[:len(ids)], out.Nulls[:len(unions)]
	for row, id := range ids {
		if !nulls[row] {
			unions[id], empty[id] = unions[id]|values[row], false
		}
	}
}

// minMax keeps the maximum of each group. For the minimum, flip has every bit set: XOR with it reverses the order.
type minMax struct {
	key
	numbers vec.Int64s
	flip    int64
	best    []int64 // for each group, XORed with flip
}

func (m *minMax) add(batch *schema.Batch, ids []uint16, count int, out *schema.Vector) {
	padWithNulls(out, count)
	for len(m.best) < count {
		m.best = append(m.best, math.MinInt64)
	}
	v, best, flip := batch.Vectors[m.column], m.best, m.flip
	values, nulls, empty := m.numbers.Of(v)[:len(ids)], v.Nulls[:len(ids)], out.Nulls[:len(best)]
	for row, id := range ids {
		if n := values[row] ^ flip; n >= best[id] && !nulls[row] {
			best[id], empty[id] = n, false
		}
	}
}

func (m *minMax) finish(out *schema.Vector) {
	for id, best := range m.best {
		if out.Type.Kind == schema.Decimal && !out.Nulls[id] {
			out.Decimals[id] = schema.Int128(scalar.Widen(best ^ m.flip))
		} else if !out.Nulls[id] {
			out.Ints[id] = best ^ m.flip
		}
	}
	m.best = m.best[:0]
}

// textMinMax is minMax for bytes. Comparing the first eight bytes rules out most rows.
type textMinMax struct {
	key
	flip     uint64
	prefixes []uint64 // the first eight bytes of each best, big-endian and XORed with flip
	best     [][]byte // nil for a group with no value
}

func (m *textMinMax) add(batch *schema.Batch, ids []uint16, count int, _ *schema.Vector) {
	clear(vec.Extend(&m.prefixes, count-len(m.prefixes)))
	clear(vec.Extend(&m.best, count-len(m.best)))
	v := batch.Vectors[m.column]
	better := int(m.flip | 1) // the result of bytes.Compare for a better value: 1 for max, -1 for min
	data := vec.Padded(v, vec.ShortBytes)
	for row := 0; ; row++ {
		skipped, prefix := m.skipWorse(ids[row:], data, v.Offsets[row:])
		row += skipped
		if row == len(ids) {
			return
		}
		if id, text := ids[row], v.Bytes(row); !v.Nulls[row] && (m.best[id] == nil || bytes.Compare(text, m.best[id]) == better) {
			m.best[id], m.prefixes[id] = append(m.best[id][:0], text...), prefix
			if m.best[id] == nil {
				m.best[id] = []byte{}
			}
		}
	}
}

// skipWorse finds the first row that could be its group's best. If it were inlined, its loop would run out of registers.
//
//go:noinline
func (m *textMinMax) skipWorse(ids []uint16, data []byte, offsets []int) (skipped int, prefix uint64) {
	prefixes, start := m.prefixes, offsets[0]
	for row, end := range offsets[1:][:len(ids)] {
		word := binary.LittleEndian.Uint64(data[start:start+8:start+8]) & vec.LeadingBytes[min(uint(end-start), 8)][0]
		prefix, start = bits.ReverseBytes64(word)^m.flip, end
		if prefix >= prefixes[ids[row]] {
			return row, prefix
		}
	}
	return len(ids), 0
}

func (m *textMinMax) finish(out *schema.Vector) {
	for _, best := range m.best {
		if best == nil {
			out.AppendNull()
		} else {
			vec.AppendBytes(out, best)
		}
	}
	m.prefixes, m.best = m.prefixes[:0], m.best[:0]
}
