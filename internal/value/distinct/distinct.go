// Package distinct numbers the distinct combinations of values in some columns, in a hash table that stays in a core's own cache.
// Partial aggregation uses the numbers as groups, and the engine to call a function once for each value.
package distinct

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

const (
	maxGroups = 1 << 15
	// maxKeyBytes limits the total size of the long values of one key.
	maxKeyBytes = 1 << 20
	slotBits    = 17
	inlineBytes = vec.ShortBytes
)

// Table assigns each combination of key values an id, from 0 in order of first appearance. It has one level for each key.
// A level is a hash table from (the id under the earlier keys, the value of this key) to a new id.
type Table struct {
	// Count is the number of ids so far.
	Count int
	// IDs has the id of each row of the last batch.
	IDs []uint16

	levels []level
}

// Supports reports whether a key can have the type: its values are bytes or fit an int64, and can be compared in that form.
func Supports(t schema.Type) bool {
	return !vec.IsFloat(t.Kind) && !vec.IsComposite(t.Kind) && t.Precision <= scalar.Int64Digits
}

// Reset forgets every id.
func (t *Table) Reset() {
	t.Count = 0
	for i := range t.levels {
		t.levels[i].reset()
	}
}

// Assign fills IDs for a batch, whose keys are the vectors at the given positions, coded or not. If the table is full, it returns false and
// does not change Count; the table must then be reset.
func (t *Table) Assign(vectors []*schema.Vector, keys []int, rows int) bool {
	if t.levels == nil {
		t.levels = make([]level, len(keys))
	}
	t.IDs = t.IDs[:0]
	clear(vec.Extend(&t.IDs, rows))
	count := 1
	for i, column := range keys {
		if !t.levels[i].refineAny(t.IDs, count, vectors[column]) {
			return false
		}
		count = len(t.levels[i].entries)
	}
	t.Count = count
	return true
}

// entry is a hash table key: a group id and a value. The fields first and second hold a number, a text of up to
// 16 bytes, or the hash of a longer text.
type entry struct {
	first, second uint64
	rest          uint64 // from the low bits up: the group id, nullBit and the text's length
}

const (
	nullBit    = 1 << 16
	lengthUnit = 1 << 17
)

func (e entry) withGroup(group uint16) entry { return entry{e.first, e.second, e.rest | uint64(group)} }

func (e entry) isLong() bool { return e.rest >= (inlineBytes+1)*lengthUnit }

func (e entry) slot() uint64 {
	return (e.first*0x9E3779B97F4A7C15 + e.second*0xD6E8FEB86659FD93 + e.rest*0xA0761D6478BD642F) >> (64 - slotBits)
}

type level struct {
	slots   [1 << slotBits]uint16 // each is an index into entries plus one, or zero if empty
	entries []entry
	long    [][]byte // for each entry, its text if that is too long to inline
	size    int      // the total bytes in long

	probes  []entry // the entry to look up for each row of the current batch, without its group id
	numbers vec.Int64s

	codes
}

var seed = maphash.MakeSeed()

func (l *level) reset() {
	if len(l.entries) > 0 {
		clear(l.slots[:])
	}
	l.entries, l.long, l.size, l.known = l.entries[:0], l.long[:0], 0, l.known[:0]
}

// refine replaces each row's group id with the id of the pair (that group, the row's value in v).
func (l *level) refine(ids []uint16, v *schema.Vector) (fits bool) {
	l.probes = l.probes[:0]
	probes := vec.Extend(&l.probes, len(ids))
	if vec.HoldsBytes(v.Type.Kind) {
		fillTextProbes(probes, v)
	} else {
		for row, n := range l.numbers.Of(v)[:len(probes)] {
			probes[row] = entry{first: uint64(n)}
		}
	}
	for row := 0; vec.AnyNull(v.Nulls[row:]); row++ {
		row += slices.Index(v.Nulls[row:], true)
		probes[row] = entry{rest: nullBit}
	}
	for row := 0; ; row++ {
		row += l.findExisting(ids[row:], probes[row:])
		if row == len(ids) {
			return true
		}
		var long []byte
		if probes[row].isLong() {
			long = v.Bytes(row)
		}
		ids[row], fits = l.findOrInsert(probes[row].withGroup(ids[row]), long)
		if !fits {
			return false
		}
	}
}

func fillTextProbes(probes []entry, v *schema.Vector) {
	data, offsets := vec.Padded(v, inlineBytes), v.Offsets[:len(probes)+1]
	for row := range probes {
		start, length := offsets[row], uint(offsets[row+1]-offsets[row])
		probes[row].rest = uint64(length) * lengthUnit
		if length > inlineBytes {
			probes[row].first, probes[row].second = maphash.Bytes(seed, v.Bytes(row)), 0
			continue
		}
		text, mask := data[start:start+inlineBytes], &vec.LeadingBytes[length]
		probes[row].first, probes[row].second = binary.LittleEndian.Uint64(text)&mask[0], binary.LittleEndian.Uint64(text[8:])&mask[1]
	}
}

// findExisting is the fast path of findOrInsert. It stops at the first entry that is long or new.
func (l *level) findExisting(ids []uint16, probes []entry) (done int) {
	entries := l.entries
	for row, e := range probes[:len(ids)] {
		e = e.withGroup(ids[row])
		for slot := e.slot(); ; slot++ {
			id := l.slots[slot%(1<<slotBits)] - 1
			if int(id) >= len(entries) || e.isLong() {
				return row
			}
			if known := &entries[id]; (known.first^e.first)|(known.second^e.second)|(known.rest^e.rest) == 0 {
				ids[row] = id
				break
			}
		}
	}
	return len(ids)
}

func (l *level) findOrInsert(e entry, long []byte) (id uint16, fits bool) {
	slot := e.slot()
	for ; l.slots[slot] != 0; slot = (slot + 1) % (1 << slotBits) {
		id = l.slots[slot] - 1
		if l.entries[id] == e && bytes.Equal(l.long[id], long) {
			return id, true
		}
	}
	l.size += len(long)
	if len(l.entries) == maxGroups || l.size > maxKeyBytes {
		return 0, false
	}
	l.entries = append(l.entries, e)
	l.long = append(l.long, bytes.Clone(long))
	l.slots[slot] = uint16(len(l.entries))
	return l.slots[slot] - 1, true
}
