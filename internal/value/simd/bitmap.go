package simd

import "slices"

// Bitmap has a bit for each byte of a buffer, the first in the lowest bit. At least one word of zeros follows.
// It serves a search that combines several kinds of match before it needs their offsets.
type Bitmap []uint64

// Reset clears m, and sizes it for a buffer.
func (m *Bitmap) Reset(size int) {
	m.resize(size)
	clear(*m)
}

func (m *Bitmap) resize(size int) {
	words := size/wordBytes + 2
	*m = slices.Grow((*m)[:0], words)[:words]
}

// Set sets one bit.
func (m Bitmap) Set(at int) { m[at>>6] |= 1 << (at & 63) }

// Clear clears the bits from start up to end.
func (m Bitmap) Clear(start, end int) {
	for ; start < end; start = (start | 63) + 1 {
		m[start>>6] &^= (1<<uint(min(end-start, 64)) - 1) << (start & 63)
	}
}

// Mark makes m the bitmap of the bytes of buf that lie in r.
func (m *Bitmap) Mark(buf []byte, r Range) {
	m.resize(len(buf))
	words, whole := *m, len(buf)&^(wordBytes-1)
	if whole > 0 {
		active.mark(words, buf[:whole], r.Lo, r.Hi)
	}
	clear(words[whole/wordBytes:])
	for at := whole; at < len(buf); at++ {
		if r.contains(buf[at]) {
			words.Set(at)
		}
	}
}

// MarkPairs makes m the bitmap of the offsets that [AppendPairs] finds. It overwrites scratch.
func (m *Bitmap) MarkPairs(buf []byte, p *Pair, scratch *[2]Bitmap) {
	m.Mark(buf, Range{p.First, p.First})
	words := *m
	if p.Gap > 0 || p.First != p.Last {
		scratch[0].Mark(buf, Range{p.Last, p.Last})
		last, gap := scratch[0][:len(words)], uint(p.Gap)
		for i := range len(words) - 1 {
			words[i] &= last[i]>>gap | last[i+1]<<(64-gap)
		}
	}
	if !p.SkipsTrails {
		return
	}
	scratch[0].Mark(buf, p.Leads[0])
	low, high := scratch[0], scratch[0]
	if p.Leads[1] != p.Leads[0] {
		scratch[1].Mark(buf, p.Leads[1])
		high = scratch[1]
	}
	var trail uint64
	for i := range words {
		leads := leadsAmong(low[i]|high[i], trail)
		words[i] &^= leads<<1 | trail
		trail = leads >> 63
	}
}

// AppendOffsets appends base plus the offset of each set bit.
func (m Bitmap) AppendOffsets(dst []int, base int) []int {
	for words := range slices.Chunk(m, chunkBytes/wordBytes) {
		dst = slices.Grow(dst, chunkBytes+slack)
		dst = dst[:len(dst)+active.offsets(dst[len(dst):cap(dst)], words, base)]
		base += chunkBytes
	}
	return dst
}

// RunningParity sets each bit to the parity of the bits up to it. Given quotes, that marks what they enclose.
func RunningParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}
