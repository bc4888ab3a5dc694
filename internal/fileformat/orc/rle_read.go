package orc

import (
	"encoding/binary"
	"slices"

	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
)

// runReader decodes a run-length encoding ahead of its caller, who can look at values before taking them.
type runReader[T any] struct {
	in     *input
	run    func(in *input, dst []T) []T // appends the next run
	values []T
	taken  int
}

// peek returns the next n values. They are valid until the next call.
func (r *runReader[T]) peek(n int) []T {
	if len(r.values)-r.taken < n {
		r.values, r.taken = append(r.values[:0], r.values[r.taken:]...), 0
		for len(r.values) < n {
			r.values = r.run(r.in, r.values)
		}
	}
	return r.values[r.taken : r.taken+n]
}

func (r *runReader[T]) take(n int) []T {
	values := r.peek(n)
	r.taken += n
	return values
}

// byteRun returns the bytes of the next run of the byte encoding, and how often each is repeated.
func byteRun(in *input) (data []byte, repeats int) {
	header := int(int8(in.byte()))
	if header < 0 {
		return in.take(-header), 1
	}
	return in.take(1), header + minRepeats
}

func appendByteRun(in *input, dst []int64) []int64 {
	data, repeats := byteRun(in)
	for range repeats {
		for _, b := range data {
			dst = append(dst, int64(int8(b)))
		}
	}
	return dst
}

// appendInvertedBits decodes booleans as their opposites, so that a stream of present values gives NULLs.
func appendInvertedBits(in *input, dst []bool) []bool {
	data, repeats := byteRun(in)
	for range repeats {
		for _, b := range data {
			dst = append(dst, b&128 == 0, b&64 == 0, b&32 == 0, b&16 == 0, b&8 == 0, b&4 == 0, b&2 == 0, b&1 == 0)
		}
	}
	return dst
}

// signedness says whether integers are stored in zigzag form.
type signedness bool

const (
	signed   signedness = true
	unsigned signedness = false
)

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (s signedness) decode(n uint64) int64 {
	if s == signed {
		return unzigzag(n)
	}
	return int64(n)
}

// appendRun1 decodes a run of version 1 of the integer encoding.
func (s signedness) appendRun1(in *input, dst []int64) []int64 {
	header := int(int8(in.byte()))
	if header < 0 {
		for range -header {
			dst = append(dst, s.decode(in.uvarint()))
		}
		return dst
	}
	step := int64(int8(in.byte()))
	fillSteps(vec.Extend(&dst, header+minRepeats), s.decode(in.uvarint()), step)
	return dst
}

func fillSteps(values []int64, first, step int64) {
	for ; len(values) >= 4; values, first = values[4:], first+4*step {
		values[0], values[1], values[2], values[3] = first, first+step, first+2*step, first+3*step
	}
	for i := range values {
		values[i] = first
		first += step
	}
}

// The kinds of run in version 2, which are the top two bits of a run's first byte.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

// A repeated run has at least minRepeats values, and a run of version 2 at most maxRun.
const minRepeats, maxRun = 3, 512

// widths are the numbers of bits that a code of five bits stands for.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// appendRun2 decodes a run of version 2 of the integer encoding.
func (s signedness) appendRun2(in *input, dst []int64) []int64 {
	header := in.byte()
	if header>>6 == shortRepeat {
		// Its most values are written whatever its count, which cannot be foreseen.
		size := int(header>>3&7) + 1
		n := s.decode(binary.BigEndian.Uint64(in.take(size)[:slack]) >> (uint(64-8*size) & 63))
		end := len(dst) + int(header&7) + minRepeats
		*(*[minRepeats + 7]int64)(vec.Extend(&dst, minRepeats+7)) = [...]int64{n, n, n, n, n, n, n, n, n, n}
		return dst[:end]
	}
	code := header >> 1 & 31
	values := vec.Extend(&dst, int(header&1)<<8|int(in.byte())+1)
	switch header >> 6 {
	case direct:
		if unpack(in, values, widths[code]); s == signed {
			for i, n := range values {
				values[i] = unzigzag(uint64(n))
			}
		}
	case patchedBase:
		readPatched(in, values, widths[code])
	default:
		first, step := s.decode(in.uvarint()), unzigzag(in.uvarint())
		if code == 0 || len(values) <= 2 {
			fillSteps(values, first, step)
			break
		}
		fillSteps(values[:2], first, step)
		unpack(in, values[2:], widths[code])
		sum, sign := values[1], step>>63|1
		for i, magnitude := range values[2:] {
			sum += sign * magnitude
			values[2+i] = sum
		}
	}
	return dst
}

func bigEndian(data []byte) (n uint64) {
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n
}

// unpack reads integers of one of the widths, with the most significant bit first.
func unpack(in *input, values []int64, width int) {
	data := in.take((len(values)*width + 7) / 8)
	data = data[:len(data)+slack]
	shift, step := uint(64-width)&63, uint(width)&63

	// Eight values end at a whole byte, so the narrow ones need few loads.
	for ; width <= 16 && len(values) >= 8; values, data = values[8:], data[width:] {
		a, b := binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[width/2:])<<(4*step&7)
		eight := (*[8]int64)(values)
		eight[0], eight[4] = int64(a>>shift), int64(b>>shift)
		a, b = a<<step, b<<step
		eight[1], eight[5] = int64(a>>shift), int64(b>>shift)
		a, b = a<<step, b<<step
		eight[2], eight[6] = int64(a>>shift), int64(b>>shift)
		eight[3], eight[7] = int64(a<<step>>shift), int64(b<<step>>shift)
	}

	bit := uint(0)
	for i := range values {
		values[i] = int64(binary.BigEndian.Uint64(data[bit>>3:]) << (bit & 7) >> shift)
		bit += uint(width)
	}
}

// readPatched reads a run of offsets from a base, in which the high bits of a few outliers are listed apart.
func readPatched(in *input, values []int64, width int) {
	header := in.take(2)
	baseBytes, patchWidth := int(header[0]>>5)+1, widths[header[0]&31]
	gapWidth, count := int(header[1]>>5)+1, int(header[1]&31)
	if patchWidth+gapWidth > 64 {
		rowgroup.Corrupt("a run has a patch of over 64 bits")
	}
	magnitude, sign := bigEndian(in.take(baseBytes)), uint64(1)<<(8*baseBytes-1)
	base := int64(magnitude &^ sign)
	if magnitude&sign != 0 {
		base = -base
	}
	unpack(in, values, width)
	var patches [32]int64
	code, _ := slices.BinarySearch(widths[:], patchWidth+gapWidth)
	unpack(in, patches[:count], widths[code])
	at := uint64(0)
	for _, entry := range patches[:count] {
		if at += uint64(entry) >> patchWidth; at >= uint64(len(values)) {
			rowgroup.Corrupt("a run has a patch past its end")
		}
		values[at] |= entry & (1<<patchWidth - 1) << width
	}
	for i := range values {
		values[i] += base
	}
}
