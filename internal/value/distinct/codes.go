package distinct

import (
	"math/bits"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// codes remembers a level's ids by the codes of one dictionary, or by small numbers, so that each value is hashed once
// for each group.
type codes struct {
	dictionary *schema.Vector // nil for numbers
	codeBits   int
	known      []uint16 // an id plus one, or zero, at group<<codeBits | code

	buffer  vec.Buffer
	some    []int32 // the rows that must be hashed
	someIDs []uint16
}

// maxKnownBits keeps known in a core's cache.
const maxKnownBits = 17

// refineAny is refine for a vector that may be coded. The ids so far are less than groups.
func (l *level) refineAny(ids []uint16, groups int, v *schema.Vector) (fits bool) {
	const maxNumbers = 1 << 12 // a dictionary of more would seldom repeat, and they are cheap to hash
	spareBits := maxKnownBits - bits.Len(uint(groups-1))
	if dictionary := vec.DictionaryOf(v); dictionary != nil {
		codeBits := bits.Len(uint(dictionary.Len() - 1))
		if codeBits <= spareBits && (vec.HoldsBytes(dictionary.Type.Kind) || dictionary.Len() <= maxNumbers) {
			return l.refineByCodes(ids, groups, v, codeBits)
		}
		v = l.buffer.Flat(v)
	}
	if len(v.Ints) == 0 || vec.AnyNull(v.Nulls) {
		return l.refine(ids, v)
	}

	var all, changes, previous int64
	for _, n := range v.Ints {
		all, changes, previous = all|n, changes+scalar.Bit(n != previous), n
	}
	switch codeBits := bits.Len64(uint64(all)); {
	case groups == 1 && 2*int(changes) < len(ids):
		return l.refineRuns(ids, v)
	case codeBits <= spareBits && l.dictionary == nil:
		return l.refineByCodes(ids, groups, v, min(max(codeBits, l.codeBits), spareBits))
	}
	return l.refine(ids, v)
}

func (l *level) refineByCodes(ids []uint16, groups int, v *schema.Vector, codeBits int) (fits bool) {
	if dictionary := vec.DictionaryOf(v); dictionary != l.dictionary || codeBits != l.codeBits {
		l.dictionary, l.codeBits, l.known = dictionary, codeBits, l.known[:0]
	}
	clear(vec.Extend(&l.known, max(groups<<codeBits-len(l.known), 0)))

	l.some, l.someIDs = l.some[:0], l.someIDs[:0]
	for row := l.lookUp(ids, v.Ints); row < len(ids); row += 1 + l.lookUp(ids[row+1:], v.Ints[row+1:]) {
		l.some, l.someIDs = append(l.some, int32(row)), append(l.someIDs, ids[row])
	}
	if len(l.some) > 0 && !l.refineSome(v) {
		return false
	}
	for i, row := range l.some {
		l.known[int(ids[row])<<codeBits|int(v.Ints[row])], ids[row] = l.someIDs[i]+1, l.someIDs[i]
	}
	return true
}

// lookUp replaces ids until it comes to a pair that is not known.
func (c *codes) lookUp(ids []uint16, codes []int64) (done int) {
	known, shift := c.known, uint(c.codeBits)&63
	for row, code := range codes[:len(ids)] {
		id := known[int64(ids[row])<<shift|code]
		if id == 0 {
			return row
		}
		ids[row] = id - 1
	}
	return len(ids)
}

func (l *level) refineSome(v *schema.Vector) (fits bool) {
	return l.refine(l.someIDs, l.buffer.Flat(l.buffer.Select(v, l.some)))
}

// refineRuns hashes only the first of each run of equal numbers, in rows that are all in one group.
func (l *level) refineRuns(ids []uint16, v *schema.Vector) (fits bool) {
	l.some, l.someIDs = l.some[:0], l.someIDs[:0]
	firsts, runs, previous := vec.Extend(&l.some, len(ids)+1), 0, v.Ints[0]+1
	for row, n := range v.Ints[:len(ids)] {
		firsts[runs] = int32(row)
		runs, previous = runs+int(scalar.Bit(n != previous)), n
		ids[row] = uint16(runs - 1)
	}

	l.some = firsts[:runs]
	if clear(vec.Extend(&l.someIDs, runs)); !l.refineSome(v) {
		return false
	}
	for row, run := range ids {
		ids[row] = l.someIDs[run]
	}
	return true
}
