package scalar

import (
	"encoding/binary"
	"math/bits"
)

// A VLong from -112 to 127 is one byte. The first byte of any other gives its sign and the number of bytes that follow.
const (
	VLongPositive = -112
	VLongNegative = -120
)

// AppendVLong appends a variable-length integer.
func AppendVLong[T int | int64](dst []byte, value T) []byte {
	n, base := int64(value), VLongPositive
	if n >= VLongPositive && n <= 127 {
		return append(dst, byte(n))
	} else if n < 0 {
		n, base = ^n, VLongNegative
	}
	length := (bits.Len64(uint64(n)) + 7) / 8
	dst = append(dst, byte(base-length))
	for length--; length >= 0; length-- {
		dst = append(dst, byte(n>>(8*length)))
	}
	return dst
}

// LowSeconds masks the bits of its seconds that a TimestampWritable starts with. The bit above them says that a fraction
// follows. That is negated if the rest of the seconds follow it.
const LowSeconds = 1<<31 - 1

// ReverseNanos reverses the nine digits of a fraction of a second, so that a round one is a small number.
func ReverseNanos(nanos int64) (reversed int64) {
	for range 9 {
		reversed, nanos = reversed*10+nanos%10, nanos/10
	}
	return reversed
}

// AppendWritableTimestamp appends a time as Hive's TimestampWritable has it.
func AppendWritableTimestamp(dst []byte, micros int64) []byte {
	seconds := FloorDiv(micros, MicrosPerSecond)
	fraction := ReverseNanos((micros - seconds*MicrosPerSecond) * 1000)
	switch flagged := uint32(seconds&LowSeconds | 1<<31); {
	case seconds&LowSeconds != seconds:
		return AppendVLong(AppendVLong(binary.BigEndian.AppendUint32(dst, flagged), ^fraction), seconds>>31)
	case fraction != 0:
		return AppendVLong(binary.BigEndian.AppendUint32(dst, flagged), fraction)
	}
	return binary.BigEndian.AppendUint32(dst, uint32(seconds))
}
