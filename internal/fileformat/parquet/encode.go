package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The functions here, and those for dictionaries and bounds, take vectors of a primitive type that hold no NULL.

// appendPlain appends some rows in the PLAIN encoding of a physical type.
func appendPlain(dst []byte, physical parquet.Kind, v *schema.Vector, from, to int) []byte {
	order := binary.LittleEndian
	switch physical {
	case parquet.ByteArray:
		for row := from; row < to; row++ {
			text := v.Bytes(row)
			dst = vec.AppendShort(order.AppendUint32(dst, uint32(len(text))), text)
		}
	case parquet.FixedLenByteArray:
		if v.Type.Kind == schema.Decimal {
			return appendDecimals(dst, v.Decimals[from:to], decimalBytes(v.Type))
		}
		for row := from; row < to; row++ {
			dst = append(dst, v.Bytes(row)...)
		}
	case parquet.Float:
		for _, f := range v.Floats[from:to] {
			dst = order.AppendUint32(dst, math.Float32bits(float32(f)))
		}
	case parquet.Double:
		dst = append(dst, vec.Memory(v.Floats[from:to])...)
	case parquet.Boolean:
		for i, n := range v.Ints[from:to] {
			if i%8 == 0 {
				dst = append(dst, 0)
			}
			dst[len(dst)-1] |= byte(scalar.Bit(n != 0)) << (i % 8)
		}
	case parquet.Int96:
		for _, micros := range v.Ints[from:to] {
			day := scalar.DayOf(micros)
			dst = order.AppendUint32(order.AppendUint64(dst, uint64(micros-day*scalar.MicrosPerDay)*1000), uint32(day+julianEpoch))
		}
	case parquet.Int64:
		dst = append(dst, vec.Memory(v.Ints[from:to])...)
	default:
		for _, n := range v.Ints[from:to] {
			dst = order.AppendUint32(dst, uint32(n))
		}
	}
	return dst
}

// appendDecimals appends the last bytes of each value, the most significant first.
func appendDecimals(dst []byte, values []schema.Int128, width int) []byte {
	for _, d := range values {
		if width > 8 {
			dst = binary.BigEndian.AppendUint64(dst, uint64(d.Hi)<<(8*(16-width)))[:len(dst)+width-8]
		}
		dst = binary.BigEndian.AppendUint64(dst, d.Lo<<(8*max(8-width, 0)))[:len(dst)+min(width, 8)]
	}
	return dst
}
