package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/vec"
)

// stored is the values of a page, as their physical type has them.
type stored struct {
	kind parquet.Kind
	data []byte // has slack
	// Each has width bytes, at a multiple of stride. A byte array starts gap bytes after its offset, and ends at the next.
	width, stride int
	offsets       []uint32
	gap           uint32
}

// booleans is the dictionary for which a column's bits are the codes.
var booleans = stored{kind: parquet.Boolean, data: []byte{0, 1}, width: 1, stride: 1}

func (s *stored) count() int {
	if s.kind == parquet.ByteArray {
		return max(len(s.offsets)-1, 0)
	}
	return len(s.data) / s.stride
}

func (s *stored) bytes(i int32) []byte {
	if s.kind == parquet.ByteArray {
		return s.data[s.offsets[i]+s.gap : s.offsets[i+1]]
	}
	return s.data[int(i)*s.stride:][:s.width]
}

// cut returns the first n values, and leaves the others.
func (s *stored) cut(n int) stored {
	if n > s.count() {
		tooFewValues()
	}
	first := *s
	if s.kind == parquet.ByteArray {
		s.offsets = s.offsets[n:]
	} else {
		s.data = s.data[n*s.stride:]
	}
	return first
}

var physicalWidths = map[parquet.Kind]int{parquet.Int32: 4, parquet.Float: 4, parquet.Int64: 8, parquet.Double: 8, parquet.Int96: 12}

// decodeValues finds up to count values of a type in a page. PLAIN ones stay where they are.
func (p *pages) decodeValues(t parquet.Type, encoding format.Encoding, data []byte, count int) stored {
	kind := parquet.Kind(*t.PhysicalType()) // the null type has no Kind of its own
	s := stored{kind: kind, data: data, width: physicalWidths[kind]}
	if s.kind == parquet.FixedLenByteArray {
		s.width = t.Length()
	}
	if s.stride = s.width; s.kind != parquet.ByteArray && s.width <= 0 {
		rowgroup.Corrupt("a column of %s has values of no size", s.kind)
	}

	switch {
	case len(data) == 0: // all are NULL
	case encoding != format.Plain:
		callLibrary(func() error { return s.decode(encoding) })
		s.data = slices.Grow(s.data, slack)
	case s.kind == parquet.ByteArray:
		p.offsets = appendOffsets(p.offsets[:0], data, count)
		s.offsets, s.gap = p.offsets, 4
	}
	return s
}

// appendOffsets walks byte arrays that each follow their length.
func appendOffsets(offsets []uint32, data []byte, count int) []uint32 {
	vec.Extend(&offsets, min(count, len(data)/4)+1)
	padded, at := data[:len(data)+slack], 0
	for i := range offsets {
		if at > len(data) {
			return offsets[:i]
		}
		offsets[i] = uint32(at)
		at += 4 + int(binary.LittleEndian.Uint32(padded[at:]))
	}
	return offsets
}

func (s *stored) decode(encoding format.Encoding) (err error) {
	decoder := parquet.LookupEncoding(encoding)
	switch {
	case s.kind == parquet.ByteArray:
		s.data, s.offsets, err = decoder.DecodeByteArray(nil, s.data, nil)
	case encoding == format.DeltaBinaryPacked && (s.kind == parquet.Int32 || s.kind == parquet.Int64):
		// DuckDB stores the differences between INT32 values in up to 33 bits, which the library would misread. The
		// encoding is the same for both widths, so the values are the low halves of INT64.
		var values []int64
		values, err = decoder.DecodeInt64(nil, s.data)
		s.data, s.stride = vec.Memory(values), 8
	default:
		s.data, err = decoder.DecodeFixedLenByteArray(nil, s.data, s.width)
	}
	return err
}
