package rowgroup

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Dictionary finds the distinct values of columns. It reuses its memory.
type Dictionary struct {
	indexes  []int32
	firsts   []int32 // the first row with each value
	slots    []int32 // a hash table of indexes, from 1
	keys     []dictionaryKey
	narrowed vec.Int64s
}

// dictionaryKey is a number, or a text of up to 23 bytes with its length, or the start and the hash of a longer one.
type dictionaryKey [3]uint64

// Of returns the distinct values in the order of their first rows, and each row's index among them, which is valid until the
// next call. It returns nil if the values repeat too little, unless always is set. That is for INT96, which Hive 2's
// vectorised reader accepts only with a dictionary.
func (d *Dictionary) Of(v *schema.Vector, always bool) (distinct *schema.Vector, indexes []int32) {
	const minDistinctLimit, maxBytes = 4 << 10, 1 << 20

	rows := v.Len()
	step := min(rows/8+1, 1<<10)
	if v.Type.Kind == schema.Boolean || vec.IsFloat(v.Type.Kind) || (rows == 0 && !always) {
		return nil, nil
	}
	d.indexes, d.firsts, d.keys = slices.Grow(d.indexes[:0], rows)[:rows], d.firsts[:0], d.keys[:0]
	assign, most := d.assigner(v)

	distinct = schema.NewVector(v.Type)
	for from := 0; from < rows; from += step {
		assign(from, min(from+step, rows))
		if !always && most > rows/4 && len(d.firsts) > min(max(from/2, minDistinctLimit), rows/2) {
			return nil, nil
		}
		if vec.AppendSelected(distinct, v, d.firsts[distinct.Len():]); !always && vec.Size(distinct) > maxBytes {
			return nil, nil
		}
	}
	if distinct.Len() == 0 {
		vec.AppendInt(distinct, 0) // readers expect at least one entry
	}
	return distinct, d.indexes
}

// assigner returns a function that sets the indexes of the next rows, and a bound on the number of distinct values.
func (d *Dictionary) assigner(v *schema.Vector) (assign func(from, to int), most int) {
	d.resize(0)
	switch {
	case vec.HoldsBytes(v.Type.Kind):
		data := vec.Padded(v, 3*8)
		return func(from, to int) { d.assignTexts(v, data, from, to) }, v.Len()
	case v.Type.Precision > 18:
		return func(from, to int) {
			d.makeRoom(to - from)
			for row := from; row < to; row++ {
				d.indexes[row] = d.find(dictionaryKey{v.Decimals[row].Lo, uint64(v.Decimals[row].Hi)}, row, nil)
			}
		}, v.Len()
	}

	values := d.narrowed.Of(v)
	if len(values) > 0 {
		if low, high := bounds(values); uint64(high-low) < uint64(min(8*len(values), 1<<18)) {
			d.resize(int(high-low) + 1)
			return func(from, to int) { d.assignInRange(values, low, from, to) }, len(d.slots)
		}
	}
	return func(from, to int) {
		d.makeRoom(to - from)
		for row := from; row < to; row++ {
			if row > 0 && values[row] == values[row-1] {
				d.indexes[row] = d.indexes[row-1]
			} else {
				d.indexes[row] = d.find(dictionaryKey{uint64(values[row])}, row, nil)
			}
		}
	}, v.Len()
}

func bounds(values []int64) (low, high int64) {
	low, high = values[0], values[0]
	for _, n := range values {
		low, high = min(low, n), max(high, n)
	}
	return low, high
}

func (d *Dictionary) resize(slots int) {
	d.slots = slices.Grow(d.slots[:0], slots)[:slots]
	clear(d.slots)
}

// assignInRange needs no hash: there is a slot for each value from low on.
func (d *Dictionary) assignInRange(values []int64, low int64, from, to int) {
	slots, indexes := d.slots, d.indexes[from:to]
	for i, n := range values[from:to] {
		if slots[n-low] == 0 {
			d.firsts = append(d.firsts, int32(from+i))
			slots[n-low] = int32(len(d.firsts))
		}
		indexes[i] = slots[n-low] - 1
	}
}

var seed = maphash.MakeSeed()

func (d *Dictionary) assignTexts(v *schema.Vector, data []byte, from, to int) {
	const maxInKey = 3*8 - 1

	d.makeRoom(to - from)
	slots, shift := d.slots, d.shift()
	for row := from; row < to; row++ {
		start, length := v.Offsets[row], uint(v.Offsets[row+1]-v.Offsets[row])
		head, masks := data[start:start+3*8], &vec.LeadingBytes[min(length, 16)]
		a, b := binary.LittleEndian.Uint64(head)&masks[0], binary.LittleEndian.Uint64(head[8:])&masks[1]
		if length > maxInKey {
			d.indexes[row] = d.find(dictionaryKey{a, b, maphash.Bytes(seed, v.Bytes(row)) | 0xFF<<56}, row, v)
			continue
		}

		c := binary.LittleEndian.Uint64(head[16:])&vec.LeadingBytes[max(length, 16)-16][0] | uint64(length)<<56
		index := slots[hashOf(a, b, c)>>shift] - 1
		if index < 0 || (d.keys[index][0]^a)|(d.keys[index][1]^b)|(d.keys[index][2]^c) != 0 {
			index = d.find(dictionaryKey{a, b, c}, row, nil)
		}
		d.indexes[row] = index
	}
}

func hashOf(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a^0x9E3779B97F4A7C15, b^bits.RotateLeft64(c, 29)^0xC2B2AE3D27D4EB4F)
	return (high ^ low) * 0xD6E8FEB86659FD93
}

func (d *Dictionary) shift() uint { return uint(bits.LeadingZeros64(uint64(len(d.slots)-1))) & 63 }

// find returns the index of a row's key, which it adds if that is new. If texts is set, their bytes must be equal too.
func (d *Dictionary) find(key dictionaryKey, row int, texts *schema.Vector) int32 {
	for slot := int(hashOf(key[0], key[1], key[2]) >> d.shift()); ; slot = (slot + 1) & (len(d.slots) - 1) {
		index := d.slots[slot] - 1
		if index < 0 {
			d.keys, d.firsts = append(d.keys, key), append(d.firsts, int32(row))
			d.slots[slot] = int32(len(d.keys))
			return d.slots[slot] - 1
		}
		known := &d.keys[index]
		if known[0] == key[0] && known[1] == key[1] && known[2] == key[2] &&
			(texts == nil || bytes.Equal(texts.Bytes(row), texts.Bytes(int(d.firsts[index])))) {
			return index
		}
	}
}

// makeRoom keeps the hash table under half full, even if some more keys are all new.
func (d *Dictionary) makeRoom(more int) {
	if needed := 2 * (len(d.keys) + more); needed > len(d.slots) {
		d.resize(2 << bits.Len(uint(needed)))
		for i, key := range d.keys {
			slot := int(hashOf(key[0], key[1], key[2]) >> d.shift())
			for d.slots[slot] != 0 {
				slot = (slot + 1) & (len(d.slots) - 1)
			}
			d.slots[slot] = int32(i + 1)
		}
	}
}
