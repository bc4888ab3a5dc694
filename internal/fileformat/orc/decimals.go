package orc

import (
	"encoding/binary"
	"math/bits"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/simd"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// decimals reads digits as zigzag varints of any length. Each has its own scale, since Hive drops trailing zeros.
type decimals struct {
	in     *input
	scales *runReader[int64]

	lastBytes simd.Bitmap
	ends      []int
}

func (d *decimals) read(dst *schema.Vector, n int) (problems []datasource.Problem) {
	scales := d.scales.take(n)
	for row := 0; row < n; {
		count := min(n-row, vec.BatchRows)
		if d.appendShort(dst, scales[row:row+count], vec.AllRows[:count]) {
			row += count
			continue
		}

		for end := row + count; row < end; row++ {
			digits := readWideVarint(d.in)
			status := evolve.AppendDecimal(dst, digits, scales[row])
			if problem := evolve.Settle(dst, status, func() string { return evolve.DecimalText(digits, scales[row]) }); problem != nil {
				problems = evolve.AppendAt(problems, problem, row)
			}
		}
	}
	return problems
}

func (d *decimals) pick(dst *schema.Vector, n int, rows []int32) bool {
	if !d.appendShort(dst, d.scales.peek(n), rows) {
		return false
	}
	d.scales.take(n)
	return true
}

// findEnds returns -1, and then the offset in the input of the last byte of each of the next n values. It returns nil if they
// are not there, or are long.
func (d *decimals) findEnds(n int) []int {
	const step = 1 << 10
	d.ends = append(d.ends[:0], -1)
	for searched := 0; len(d.ends) <= n; {
		if searched > 8*n || (searched == len(d.in.ready) && !d.in.fill()) {
			return nil
		}
		next := d.in.ready[searched:min(searched+max(step, n+1-len(d.ends)), len(d.in.ready))]
		d.lastBytes.Mark(next, simd.Range{Lo: 0, Hi: 0x7F})
		d.ends, searched = d.lastBytes.AppendOffsets(d.ends, searched), searched+len(next)
	}
	return d.ends[:n+1]
}

// appendShort is the fast path of read, for some rows of the next values. It does nothing, and returns false, unless each
// of those has eight bytes at most and is exact in the vector's type.
func (d *decimals) appendShort(dst *schema.Vector, scales []int64, rows []int32) bool {
	ends := d.findEnds(len(scales))
	if ends == nil {
		return false
	}

	before, most := len(dst.Decimals), scalar.Ten(min(dst.Type.Precision, scalar.Int64Digits)).Lo-1
	out := vec.Extend(&dst.Decimals, len(rows))
	if !putVarints(out, d.in.ready[:len(d.in.ready)+slack], ends, rows) || !rescale(out, scales, rows, int64(dst.Type.Scale), most) {
		dst.Decimals = dst.Decimals[:before]
		return false
	}

	clear(vec.Extend(&dst.Nulls, len(rows)))
	d.in.take(ends[len(scales)] + 1)
	return true
}

// putVarints sets the low word of each value, and reports whether all were short.
func putVarints(out []schema.Int128, data []byte, ends []int, rows []int32) bool {
	var extras int
	for i, row := range rows[:len(out)] {
		start := ends[row] + 1
		extra := ends[row+1] - start
		extras |= extra

		// Keep the bytes of this varint, and close the gaps between their groups of seven bits.
		word := binary.LittleEndian.Uint64(data[start:start+8:start+8]) & sevenBits[extra&7]
		word -= word >> 1 & 0x3f803f803f803f80
		word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
		out[i].Lo = word&0x000000000fffffff | word>>32<<28
	}
	return extras < 8
}

var sevenBits = [8]uint64{0x7f, 0x7f7f, 0x7f7f7f, 0x7f7f7f7f, 0x7f7f7f7f7f, 0x7f7f7f7f7f7f, 0x7f7f7f7f7f7f7f, 0x7f7f7f7f7f7f7f7f}

// rescale turns those words into digits at a scale, and reports whether all were exact and at most a limit.
func rescale(out []schema.Int128, scales []int64, rows []int32, scale int64, most uint64) bool {
	for i, row := range rows[:len(out)] {
		word, shift := out[i].Lo, uint64(scale-scales[row])
		if shift >= uint64(len(powersOfTen)) {
			return false
		}
		high, n := bits.Mul64((word+1)>>1, powersOfTen[shift])
		if high != 0 || n > most {
			return false
		}
		sign := -(word & 1)
		out[i] = schema.Int128{Lo: n ^ sign - sign, Hi: int64(sign)}
	}
	return true
}

var powersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func readWideVarint(in *input) scalar.Int128 {
	var lo, hi uint64
	for shift, more := uint(0), true; more; shift += 7 {
		b := in.byte()
		group := uint64(b & 0x7f)
		if more = b >= 0x80; shift > 128 || bits.Len64(group) > int(128-shift) {
			rowgroup.Corrupt("a decimal has too many digits")
		}
		if shift < 64 {
			lo, hi = lo|group<<shift, group>>(64-shift)
		} else {
			hi |= group << (shift - 64)
		}
	}
	sign := -(lo & 1)
	return scalar.Int128{Lo: (lo>>1 | hi<<63) ^ sign, Hi: int64(hi>>1 ^ sign)}
}
