package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"

	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
)

// hybrid decodes levels and the codes of a dictionary, which are runs of one value and runs of packed bits.
// It decodes only as far as it is asked, since a few bytes can stand for billions of values.
type hybrid struct {
	data  []byte // has slack
	width int

	// What is left of the current run is one of these.
	repeats, packed int
	value           int64

	decoded []int64
	taken   int
}

func (h *hybrid) reset(data []byte, width int) {
	if width > 32 {
		rowgroup.Corrupt("a page has codes of %d bits", width)
	}
	*h = hybrid{data: data, width: width, decoded: h.decoded[:0]}
}

func (h *hybrid) nextRun() {
	for h.repeats == 0 && h.packed == 0 {
		header, size := binary.Uvarint(h.data)
		if size <= 0 || header > math.MaxUint32 {
			tooFewValues()
		}
		h.data, h.value = h.data[size:], 0

		switch count := int(header >> 1); {
		case header&1 == 0:
			for i, b := range (*rowgroup.Bytes)(&h.data).Take(int64(h.width+7) / 8) {
				h.value |= int64(b) << (8 * i)
			}
			h.repeats = count
		case h.width == 0:
			h.repeats = 8 * count
		default:
			h.packed = min(8*count, 8*len(h.data)/h.width) // some writers leave out the padding of the last run
		}
	}
}

// passRepeats passes the next n values and returns true, if they are one run of the given value.
func (h *hybrid) passRepeats(value int64, n int) bool {
	if h.taken < len(h.decoded) {
		return false
	}
	if h.nextRun(); h.repeats < n || h.value != value {
		return false
	}
	h.repeats -= n
	return true
}

// take returns the next n values, which are valid until the next call.
func (h *hybrid) take(n int) []int64 {
	h.decoded, h.taken = append(h.decoded[:0], h.decoded[h.taken:]...), n
	for len(h.decoded) < n {
		h.nextRun()
		if h.repeats > 0 {
			values := vec.Extend(&h.decoded, min(h.repeats, n-len(h.decoded)))
			for i := range values {
				values[i] = h.value
			}
			h.repeats -= len(values)
			continue
		}

		values := vec.Extend(&h.decoded, min(h.packed, (n-len(h.decoded)+7)&^7)) // a group of eight ends at a whole byte
		bitpack.Unpack(values, h.data, uint(h.width))
		h.data, h.packed = h.data[(len(values)*h.width+7)/8:], h.packed-len(values)
	}
	return h.decoded[:n]
}
