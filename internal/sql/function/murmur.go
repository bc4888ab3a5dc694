package function

import (
	byteorder "encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func murmurHash(c *call) *plan.Expr {
	for _, arg := range c.args {
		if !HasMurmurHash(arg.Type) {
			c.fail("skep does not support murmur_hash of %s; cast it to STRING", TypeName(arg.Type))
		}
	}
	return hashWith(c, true)
}

// HasMurmurHash reports whether equal values of a type have one hash. For BINARY, Hive hashes a whole Java buffer, with
// whatever an earlier row left in it.
func HasMurmurHash(t schema.Type) bool { return !vec.ContainsKind(t, schema.Binary) && !HasComputed(t) }

func (h Hasher) murmur(v *schema.Vector, row int) (code int32) {
	ofNumber := func(n uint64, width int) int32 {
		var word [8]byte
		byteorder.BigEndian.PutUint64(word[:], n)
		return murmur(word[8-width/8:])
	}
	switch kind := v.Type.Kind; {
	case v.Nulls[row]:
	case kind == schema.Boolean || kind == schema.TinyInt:
		code = int32(v.Ints[row])
	case kind == schema.Date:
		code = ofNumber(uint64(v.Ints[row]), 32)
	case vec.IsInteger(kind):
		code = ofNumber(uint64(v.Ints[row]), vec.Bits(kind))
	// Hive converts the bits of these to a number of the same type, and hashes the bits of that.
	case kind == schema.Float:
		code = ofNumber(uint64(math.Float32bits(float32(int32(math.Float32bits(float32(v.Floats[row])))))), 32)
	case kind == schema.Double:
		code = ofNumber(math.Float64bits(float64(int64(javaBits(v.Floats[row])))), 64)
	case kind == schema.Decimal:
		code = murmur(decimalBytes(v.Decimals[row], v.Type.Scale))
	case kind == schema.Timestamp:
		code = murmur(scalar.AppendWritableTimestamp(nil, v.Ints[row]))
	case vec.IsText(kind):
		code = murmur(v.Bytes(row))
	default:
		for item, end := vec.Items(v, row); item < end; item++ {
			if kind == schema.Map {
				code += h.murmur(v.Children[0], item) ^ h.java(v.Children[1], item)
				continue
			}
			for _, child := range v.Children {
				code = 31*code + h.murmur(child, item)
			}
		}
	}
	return code
}

// decimalBytes returns the digits without the zeros that end the fraction, as Java's BigInteger.toByteArray does.
func decimalBytes(d schema.Int128, scale int) []byte {
	digits, ten := scalar.Int128(d).Big(), big.NewInt(10)
	for ; scale > 0 && new(big.Int).Rem(digits, ten).Sign() == 0; scale-- {
		digits.Quo(digits, ten)
	}

	flip := byte(0)
	if digits.Sign() < 0 {
		digits, flip = digits.Not(digits), 0xFF
	}
	data := digits.FillBytes(make([]byte, digits.BitLen()/8+1))
	for i := range data {
		data[i] ^= flip
	}
	return data
}

// murmur is Hive's variant of MurmurHash3, which no library has: the bytes after the last whole word are signed.
func murmur(data []byte) int32 {
	const seed = 104729
	scramble := func(word uint32) uint32 { return bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593 }
	hash, size := uint32(seed), uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		hash = bits.RotateLeft32(hash^scramble(byteorder.LittleEndian.Uint32(data)), 13)*5 + 0xe6546b64
	}
	var rest uint32
	for i, b := range data {
		rest ^= uint32(int8(b)) << (8 * i)
	}
	hash ^= scramble(rest) ^ size
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return int32(hash ^ hash>>16)
}
