// Package writable has the encodings of Hadoop's Writables that SequenceFile and RCFile share, and the header of those files.
package writable

import (
	"encoding/binary"

	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
)

// VLong reads a variable-length integer.
func VLong(in rowgroup.Input) (n int64) {
	first := int64(int8(in.Byte()))
	if first >= scalar.VLongPositive {
		return first
	}
	length, sign := scalar.VLongPositive-first, int64(0)
	if first < scalar.VLongNegative {
		length, sign = scalar.VLongNegative-first, -1
	}
	for _, b := range in.Take(length) {
		n = n<<8 | int64(b)
	}
	return n ^ sign
}

// Int reads four bytes, the highest first.
func Int(in rowgroup.Input) int64 { return int64(int32(binary.BigEndian.Uint32(in.Take(4)))) }

// AppendInt appends four bytes, the highest first.
func AppendInt(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

// Text reads a VLong and that many bytes.
func Text(in rowgroup.Input) []byte { return in.Take(VLong(in)) }

// AppendText appends a VLong and that many bytes.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	return append(scalar.AppendVLong(dst, len(text)), text...)
}
