package sorter

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// ordering sorts the ids of rows. It sees a row's keys as a list of words, which compare as the keys do. It sorts by the first
// word, and then the rows that tie by the next.
type ordering struct {
	keys []orderKey
	ids  []int32
	// These have an entry for each id, and a part of the ids uses the same part of them.
	words, spare []uint64

	// onSettled is told each time that the first ids are in their final order.
	onSettled func(end int)
	isStopped bool
}

type orderKey struct {
	Key
	kind    schema.Kind
	blocks  []schema.Vector
	hasNull bool
}

// add copies the key's values in a batch, and returns their size.
func (k *orderKey) add(batch *schema.Batch) int {
	v := schema.NewVector(batch.Vectors[k.Column].Type)
	vec.AppendRange(v, batch.Vectors[k.Column], 0, batch.Len)
	k.kind, k.blocks, k.hasNull = v.Type.Kind, append(k.blocks, *v), k.hasNull || vec.AnyNull(v.Nulls)
	return vec.Size(v)
}

// place is one of the words. Word 0 of each key tells NULL from a value.
type place struct{ key, word int }

func (o *ordering) start(blocks []block) {
	rows := 0
	for _, b := range blocks {
		rows += len(b.starts) - 1
	}
	o.ids, o.words, o.spare = make([]int32, 0, rows), make([]uint64, rows), make([]uint64, rows)
	for i, b := range blocks {
		for row := range len(b.starts) - 1 {
			o.ids = append(o.ids, int32(i<<rowBits|row))
		}
	}
}

// sort orders some ids, whose words before a place are equal.
func (o *ordering) sort(from, to int, at place) {
	const maxBits = 33 // of one round; the rest only matter among the rows that tie in these

	ids, words := o.ids[from:to], o.words[from:to]
	var low, high uint64
	for ; len(ids) > 1 && at.key < len(o.keys); at = o.next(at, low) {
		if at.word == 0 && !o.keys[at.key].hasNull {
			at.word++
		}
		if low, high = o.keys[at.key].load(words, ids, at.word); low < high {
			break
		}
	}
	if low == high {
		return
	}

	// A word's last bits become its index, so that ties stay in order.
	indexBits, allBits := bits.Len(uint(len(ids)-1)), bits.Len64(high-low)
	dropped := max(allBits-min(maxBits, 64-indexBits), 0)
	for i, word := range words {
		words[i] = (word-low)>>dropped<<indexBits | uint64(i)
	}
	sortWords(words, o.spare[from:to], indexBits, allBits-dropped)
	for i, id := range ids {
		o.spare[from+i] = uint64(id)
	}
	for i, word := range words {
		ids[i] = int32(o.spare[from+int(word&(1<<indexBits-1))])
	}

	for start, end := 0, 0; start < len(ids) && !o.isStopped; start = end {
		word := words[start] >> indexBits
		for end = start + 1; end < len(ids) && words[end]>>indexBits == word; {
			end++
		}
		if end-start > 1 && dropped > 0 {
			o.sort(from+start, from+end, at)
		} else if end-start > 1 {
			o.sort(from+start, from+end, o.next(at, word+low))
		}
		o.onSettled(from + end)
	}
}

// textBytes of a text make one word. Its last byte is their count, or one more if the text goes on.
const textBytes = 7

// next returns the place after one at which some rows all have a word.
func (o *ordering) next(at place, word uint64) place {
	k := &o.keys[at.key]
	if k.Descending && at.word > 0 {
		word = ^word
	}

	var goesOn bool
	switch {
	case at.word == 0:
		goesOn = (word == 1) == k.NullsFirst
	case vec.HoldsBytes(k.kind):
		goesOn = word&0xFF > textBytes
	case k.kind == schema.Decimal:
		goesOn = at.word == 1
	}
	if goesOn {
		return place{at.key, at.word + 1}
	}
	return place{key: at.key + 1}
}

const signBit = 1 << 63

// load finds one of the key's words for some rows, and their bounds.
func (k *orderKey) load(words []uint64, ids []int32, word int) (low, high uint64) {
	var flip uint64
	if k.Descending && word > 0 {
		flip = math.MaxUint64
	}

	low = math.MaxUint64
	for i, id := range ids {
		var w uint64
		switch v, row := &k.blocks[id>>rowBits], int(id&rowMask); {
		case word == 0:
			if v.Nulls[row] != k.NullsFirst {
				w = 1
			}
		case len(v.Ints) > 0:
			w = uint64(v.Ints[row]) ^ signBit
		case len(v.Floats) > 0:
			w = floatWord(v.Floats[row])
		case len(v.Decimals) == 0:
			w = textWord(v.Bytes(row)[(word-1)*textBytes:])
		case word == 1:
			w = uint64(v.Decimals[row].Hi) ^ signBit
		default:
			w = v.Decimals[row].Lo
		}
		words[i], low, high = w^flip, min(low, w^flip), max(high, w^flip)
	}
	return low, high
}

// floatWord makes the two zeros equal, and NaN the greatest.
func floatWord(f float64) uint64 {
	switch word := math.Float64bits(f); {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^word
	default:
		return word | signBit
	}
}

func textWord(text []byte) uint64 {
	if len(text) > textBytes {
		return binary.BigEndian.Uint64(text)&^0xFF | (textBytes + 1)
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.BigEndian.Uint64(padded[:]) | uint64(len(text))
}

// sortWords sorts by some bits above those that it skips, which already rise.
func sortWords(words, spare []uint64, skipped, count int) {
	const minRadixWords, maxDigitBits = 96, 12
	if len(words) < minRadixWords {
		slices.Sort(words)
		return
	}

	most := min(bits.Len(uint(len(words))), maxDigitBits)
	passes := (count + most - 1) / most
	digitBits := (count + passes - 1) / passes
	from, to := words, spare
	var starts [1 << maxDigitBits]uint32
	for pass := range passes {
		shift, mask := uint(skipped+pass*digitBits)&63, uint64(1<<digitBits-1)&(1<<maxDigitBits-1)
		clear(starts[:mask+1])
		for _, word := range from {
			starts[word>>shift&mask]++
		}
		sum := uint32(0)
		for digit, n := range starts[:mask+1] {
			starts[digit], sum = sum, sum+n
		}
		for _, word := range from {
			digit := word >> shift & mask
			to[starts[digit]] = word
			starts[digit]++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(words, from)
	}
}
