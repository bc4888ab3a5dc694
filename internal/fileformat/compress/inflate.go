package compress

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"sync"
	"unsafe"
)

// The libraries inflate a stream through a window, a symbol and a call at a time. A block that is whole in memory can
// be written straight to its place, with several symbols from each load of bits, in two thirds of the time. See RFC 1951.

var errDeflate = errors.New("a block is not valid deflate")

// An entry of a decoding table says what the next bits stand for. From its lowest bit on, it has:
//
//	8 bits   how many bits to drop: those of the code, and the extra ones after it
//	4 bits   how many of those are the code's; in a link, how many bits index the second table
//	4 bits   its kind
//	16 bits  a literal, the least length or distance, or the start of the second table
const (
	isLiteral = 1 << (12 + iota)
	isLink
	isEnd
	isInvalid
)

const (
	literalBits, distanceBits, lengthCodeBits = 11, 8, 7
	maxCodeBits                               = 15
	literalSymbols, distanceSymbols           = 288, 32

	// A second table has at most 16 entries for two literal codes, or 128 for two of distances.
	tableEntries = 1 << 13

	// A round of symbols stays within this much output.
	roundBytes = 1 + 258 + 16
)

type table [tableEntries]uint32

// inflater reads the bits of its input from the lowest on.
type inflater struct {
	in       []byte
	at       int // the first byte that is not counted in held; past the end of in, there are zeros
	word     uint64
	held     uint // the bits of word that are counted
	literals table
	distance table
	lengths  [literalSymbols + distanceSymbols]uint8
}

var inflaters = sync.Pool{New: func() any { return &inflater{} }}

func expandDeflate(dst, block []byte, limit int) ([]byte, error) {
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	f.in, f.at, f.word, f.held = block, 0, 0, 0
	defer func() { f.in = nil }()

	start := len(dst)
	for isLast := false; !isLast; {
		var err error
		isLast = f.take(1) == 1
		if dst, err = f.appendBlock(dst, start, limit); err != nil {
			return dst, err
		}
	}
	return dst, nil
}

// appendBlock may refer back as far as start.
func (f *inflater) appendBlock(dst []byte, start, limit int) (_ []byte, err error) {
	isOver := false
	switch f.take(2) {
	case 0:
		dst, err = f.appendStored(dst)
		isOver = true
	case 1:
		err = f.useFixedCodes()
	case 2:
		err = f.readCodes()
	default:
		err = errDeflate
	}

	for err == nil {
		switch {
		case 8*f.at-int(f.held) > 8*len(f.in):
			return dst, io.ErrUnexpectedEOF
		case len(dst)-start > limit:
			return dst, errTooLarge
		case isOver:
			return dst, nil
		}
		dst = slices.Grow(dst, 2*roundBytes)
		var size int
		size, isOver, err = f.decode(dst[start:min(cap(dst), start+limit+2*roundBytes)], len(dst)-start)
		dst = dst[:start+size]
	}
	return dst, err
}

// load returns the eight bytes from one on.
func (f *inflater) load(at int) uint64 {
	var word [8]byte
	copy(word[:], f.in[min(at, len(f.in)):])
	return binary.LittleEndian.Uint64(word[:])
}

// peek returns at least 32 bits.
func (f *inflater) peek() uint64 {
	if f.held < 32 {
		f.word |= f.load(f.at) << f.held
		f.at, f.held = f.at+int(63-f.held)>>3, f.held|56
	}
	return f.word
}

func (f *inflater) take(n uint) int {
	value := f.peek() & (1<<n - 1)
	f.word, f.held = f.word>>n, f.held-n
	return int(value)
}

func (f *inflater) appendStored(dst []byte) ([]byte, error) {
	f.take(f.held % 8)
	size, check := f.take(16), f.take(16)
	from := f.at - int(f.held/8)
	if size != check^0xFFFF {
		return dst, errDeflate
	} else if from+size > len(f.in) {
		return dst, io.ErrUnexpectedEOF
	}
	f.at, f.word, f.held = from+size, 0, 0
	return append(dst, f.in[from:f.at]...), nil
}

func (f *inflater) useFixedCodes() error {
	for symbol := range f.lengths {
		switch {
		case symbol >= literalSymbols:
			f.lengths[symbol] = 5
		case symbol < 144 || symbol >= 280:
			f.lengths[symbol] = 8
		case symbol < 256:
			f.lengths[symbol] = 9
		default:
			f.lengths[symbol] = 7
		}
	}
	return f.build(literalSymbols, distanceSymbols)
}

// readCodes reads the length of each symbol's code. Those are coded themselves.
func (f *inflater) readCodes() error {
	literals, distances, count := f.take(5)+257, f.take(5)+1, f.take(4)+4
	var own [19]uint8
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:count] {
		own[symbol] = uint8(f.take(3))
	}
	if literals > 286 || distances > 30 || !f.distance.build(own[:], lengthCodeBits, literalMeaning) {
		return errDeflate
	}

	for lengths := f.lengths[:0]; len(lengths) < literals+distances; {
		entry := f.distance[f.peek()&(1<<lengthCodeBits-1)]
		f.take(uint(entry & 63))
		length, repeats := uint8(entry>>16), 1
		switch {
		case entry&isInvalid != 0, length == 16 && len(lengths) == 0:
			return errDeflate
		case length == 16:
			length, repeats = lengths[len(lengths)-1], 3+f.take(2)
		case length == 17:
			length, repeats = 0, 3+f.take(3)
		case length == 18:
			length, repeats = 0, 11+f.take(7)
		}
		if len(lengths)+repeats > literals+distances {
			return errDeflate
		}
		for range repeats {
			lengths = append(lengths, length)
		}
	}
	return f.build(literals, distances)
}

func (f *inflater) build(literals, distances int) error {
	if !f.literals.build(f.lengths[:literals], literalBits, literalMeaning) ||
		!f.distance.build(f.lengths[literals:][:distances], distanceBits, distanceMeaning) {
		return errDeflate
	}
	return nil
}

// literalMeaning returns a symbol's entry, as if its code had no bits.
func literalMeaning(symbol uint32) uint32 {
	switch step := symbol - 257; {
	case symbol < 256:
		return symbol<<16 | isLiteral
	case symbol == 256:
		return isEnd
	case symbol == 285:
		return 258 << 16
	case symbol > 285:
		return isInvalid
	case step < 8:
		return (3 + step) << 16
	default:
		extra := step/4 - 1
		return (3+(4+step%4)<<extra)<<16 | extra
	}
}

func distanceMeaning(symbol uint32) uint32 {
	switch extra := symbol/2 - 1; {
	case symbol < 4:
		return (1 + symbol) << 16
	case symbol < 30:
		return (1+(2+symbol%2)<<extra)<<16 | extra
	}
	return isInvalid
}

// build fills a table for the canonical code with some lengths, and reports whether there is one. A code must use all
// sequences of bits, unless it has one symbol or none.
func (t *table) build(lengths []uint8, firstBits uint, meaning func(symbol uint32) uint32) bool {
	var counts, next [maxCodeBits + 2]int
	for _, length := range lengths {
		counts[length]++
	}
	for length := 1; length <= maxCodeBits; length++ {
		next[length+1] = (next[length] + counts[length]) << 1
	}
	if symbols := len(lengths) - counts[0]; next[maxCodeBits+1] != 2<<maxCodeBits {
		if symbols > 1 || symbols != counts[1] {
			return false
		}
		fill(t[:1<<firstBits], 0, 1, isInvalid)
	}

	// The long codes are the greatest, so their first bits come after those of all others.
	secondBits, firstLong := maxCodeBits-firstBits, next[firstBits+1]>>1
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		size, code := uint(length), next[length]
		next[length]++
		reversed := int(bits.Reverse16(uint16(code)) >> (16 - size))
		if size <= firstBits {
			fill(t[:1<<firstBits], reversed, 1<<size, meaning(uint32(symbol))+uint32(size<<8|size))
			continue
		}

		size -= firstBits
		second := 1<<firstBits + (code>>size-firstLong)<<secondBits
		t[reversed&(1<<firstBits-1)] = uint32(second)<<16 | isLink | uint32(secondBits<<8|firstBits)
		fill(t[second:][:1<<secondBits], reversed>>firstBits, 1<<size, meaning(uint32(symbol))+uint32(size<<8|size))
	}
	return true
}

func fill(entries []uint32, first, step int, entry uint32) {
	for i := first; i < len(entries); i += step {
		entries[i] = entry
	}
}

// valueOf returns a length or a distance, given its entry and the bits from its code on.
func valueOf(entry uint32, word uint64) int {
	return int(entry>>16) + int(word&(1<<(entry&63)-1)>>(entry>>8&15))
}

// decode writes a block's symbols after the first bytes of out, until the block ends or out is nearly full.
func (f *inflater) decode(out []byte, size int) (_ int, isOver bool, err error) {
	for size = f.decodeCommon(out, size); size <= len(out)-roundBytes && f.at <= len(f.in)+16; size = f.decodeCommon(out, size) {
		entry, length := f.symbol(&f.literals, literalBits)
		if entry&isLiteral != 0 {
			out[size], size = byte(length), size+1
			continue
		} else if entry&isEnd != 0 {
			return size, true, nil
		}

		second, distance := f.symbol(&f.distance, distanceBits)
		if (entry|second)&isInvalid != 0 || distance > size {
			return size, false, errDeflate
		}
		repeat(out[size-distance:size+length], distance)
		size += length
	}
	return size, false, nil
}

// symbol reads one, and returns its entry and its value.
func (f *inflater) symbol(t *table, firstBits uint) (entry uint32, value int) {
	if entry = t[f.peek()&(1<<firstBits-1)]; entry&isLink != 0 {
		f.take(firstBits)
		entry = t[int(entry>>16)+int(f.word&(1<<(entry>>8&15)-1))]
	}
	value = valueOf(entry, f.word)
	f.take(uint(entry & 63))
	return entry, value
}

// decodeCommon is the fast path of decode. It stops before a long code, a copy that overlaps itself, and either end.
// It calls nothing, so that its state stays in registers, and looks up each entry as early as it can, since the
// branch on its kind is often not foreseen.
func (f *inflater) decodeCommon(out []byte, size int) int {
	const literalMask, distanceMask, isRare = 1<<literalBits - 1, 1<<distanceBits - 1, isLink | isEnd | isInvalid
	entry := f.literals[f.peek()&literalMask]
	word, held, at, last, into := f.word, f.held, f.at, len(out)-roundBytes, unsafe.Pointer(unsafe.SliceData(out))

	for size <= last && at <= len(f.in)-8 {
		// All 64 bits are then the input's. A literal, a length and a distance take 48 at most, and the next code 11.
		word |= binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(f.in)), at))[:]) << (held & 63)
		at, held = at+int(63-held)>>3, held|56

		if entry&isLiteral != 0 {
			*(*byte)(unsafe.Add(into, size)), size = byte(entry>>16), size+1
			word, held = word>>(entry&63), held-uint(entry&63)
			if entry = f.literals[word&literalMask]; entry&isLiteral != 0 {
				*(*byte)(unsafe.Add(into, size)), size = byte(entry>>16), size+1
				word, held = word>>(entry&63), held-uint(entry&63)
				entry = f.literals[word&literalMask]
				continue
			}
		}

		rest := word >> (entry & 63)
		second := f.distance[rest&distanceMask]
		length, distance := valueOf(entry, word), valueOf(second, rest)
		if (entry|second)&isRare != 0 || (size-distance)|(distance-min(length, 16)) < 0 {
			break
		}
		word, held = rest>>(second&63), held-uint(entry&63)-uint(second&63)
		entry = f.literals[word&literalMask]

		end := size + length
		for ; size < end; size += 16 {
			*(*[16]byte)(unsafe.Add(into, size)) = *(*[16]byte)(unsafe.Add(into, size-distance))
		}
		size = end
	}
	f.word, f.held, f.at = word, held, at
	return size
}

// repeat fills data with its first bytes.
func repeat(data []byte, first int) {
	for filled := first; filled < len(data); filled *= 2 {
		copy(data[filled:], data[:filled])
	}
}
