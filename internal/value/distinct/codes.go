package distinct

import (
	"math/bits"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// codes remembers a level's ids by the codes of one dictionary, so that each value is hashed once for each group.
type codes struct {
	dictionary *schema.Vector
	codeBits   int
	known      []uint16 // an id plus one, or zero, at group<<codeBits | code

	buffer    vec.Buffer
	missedAt  []int32
	missedIDs []uint16
}

// refineAny is refine for a vector that may be coded. The ids so far are less than groups.
func (l *level) refineAny(ids []uint16, groups int, v *schema.Vector) (fits bool) {
	const maxKnown = 1 << 17
	dictionary := vec.DictionaryOf(v)
	if dictionary == nil {
		return l.refine(ids, v)
	}
	codeBits := bits.Len(uint(dictionary.Len() - 1))
	if groups<<codeBits > maxKnown {
		return l.refine(ids, l.buffer.Flat(v))
	}

	if dictionary != l.dictionary || codeBits != l.codeBits {
		l.dictionary, l.codeBits, l.known = dictionary, codeBits, l.known[:0]
	}
	clear(vec.Extend(&l.known, max(groups<<codeBits-len(l.known), 0)))

	l.missedAt, l.missedIDs = l.missedAt[:0], l.missedIDs[:0]
	for row := l.lookUp(ids, v.Ints); row < len(ids); row += 1 + l.lookUp(ids[row+1:], v.Ints[row+1:]) {
		l.missedAt, l.missedIDs = append(l.missedAt, int32(row)), append(l.missedIDs, ids[row])
	}
	if len(l.missedAt) == 0 {
		return true
	}

	if !l.refine(l.missedIDs, l.buffer.Flat(l.buffer.Select(v, l.missedAt))) {
		return false
	}
	for i, row := range l.missedAt {
		l.known[int(ids[row])<<codeBits|int(v.Ints[row])], ids[row] = l.missedIDs[i]+1, l.missedIDs[i]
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
