package function

import (
	"bytes"
	byteorder "encoding/binary"
	"math"
	"time"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Hasher gives the hash by which Hive picks a row's bucket: Java's in version 1 of bucketing, and Murmur in version 2.
type Hasher struct {
	isMurmur, hybridDates bool
	offsets               javatime.Offsets
}

// NewHasher takes the zone in which Hive runs, and whether that is Hive 2.
func NewHasher(isMurmur bool, zone *time.Location, isHive2 bool) Hasher {
	return Hasher{isMurmur, isHive2, javatime.LegacyOffsets(zone)}
}

// Hash returns that of a row of some keys.
func (h Hasher) Hash(keys []*schema.Vector, row int) (code int32) {
	for _, v := range keys {
		if h.isMurmur {
			code = 31*code + h.murmur(v, row)
		} else {
			code = 31*code + h.java(v, row)
		}
	}
	return code
}

func (c *call) hasher(isMurmur bool) Hasher { return NewHasher(isMurmur, c.Zone, c.Version < 3) }

func hashOf(c *call) *plan.Expr { return hashWith(c, false) }

func hashWith(c *call, isMurmur bool) *plan.Expr {
	h := c.hasher(isMurmur)
	return rowsWithNulls(func(r *row) { r.setInt(int64(h.Hash(r.args, r.i))) })(c)
}

// asJavaHas returns the instant of a java.sql.Timestamp for a local time, which every Hive hashes.
func (h Hasher) asJavaHas(local time.Time) time.Time {
	const secondsPerDay = 24 * 60 * 60
	instant, _ := h.offsets.Instant(local.Unix())
	day := scalar.FloorDiv(local.Unix(), secondsPerDay)
	hybrid, _ := javatime.ToHybridDay(day)
	return time.Unix(instant+(hybrid-day)*secondsPerDay, int64(local.Nanosecond()))
}

// java returns the hash code of version 1.
func (h Hasher) java(v *schema.Vector, row int) (code int32) {
	hashLong := func(n uint64) int32 { return int32(n ^ n>>32) }
	switch kind := v.Type.Kind; {
	case v.Nulls[row]:
	case vec.HoldsBytes(kind):
		if kind != schema.String {
			code = 1
		}
		for _, b := range v.Bytes(row) {
			code = 31*code + int32(int8(b))
		}
	case vec.IsComposite(kind):
		from, to := vec.Items(v, row)
		for item := from; item < to && kind == schema.Map; item++ {
			code += h.java(v.Children[0], item) ^ h.java(v.Children[1], item)
		}
		for item := from; item < to && kind != schema.Map; item++ {
			for _, child := range v.Children {
				code = 31*code + h.java(child, item)
			}
		}
	case kind == schema.Float:
		code = int32(math.Float32bits(float32(v.Floats[row])))
	case kind == schema.Double:
		code = hashLong(javaBits(v.Floats[row]))
	case kind == schema.Decimal:
		code = hashDecimal(cast.AppendString(nil, v, row))
	case kind == schema.Timestamp, kind == tabledef.Instant:
		t := asTime(v.Ints[row])
		if kind == schema.Timestamp {
			t = h.asJavaHas(t)
		}
		code = hashLong(uint64(t.Unix())<<30 | uint64(t.Nanosecond()))
	case kind == plan.IntervalMicros: // HashCodeBuilder, of the seconds and the nanoseconds
		code = (17*37+hashLong(uint64(v.Ints[row]/1e6)))*37 + int32(v.Ints[row]%1e6*1000)
	case kind == schema.Date && h.hybridDates:
		day, _ := javatime.ToHybridDay(v.Ints[row])
		code = int32(day)
	case kind == schema.BigInt:
		code = hashLong(uint64(v.Ints[row]))
	default:
		code = int32(v.Ints[row])
	}
	return code
}

// javaBits is Double.doubleToLongBits, for which there is only one NaN.
func javaBits(f float64) uint64 {
	if math.IsNaN(f) {
		return 0x7ff8 << 48
	}
	return math.Float64bits(f)
}

// hashDecimal returns Java's BigDecimal.hashCode, which hashes the 32-bit words of the unscaled value, and then the scale.
func hashDecimal(text []byte) (code int32) {
	_, decimals, _ := bytes.Cut(text, []byte("."))
	value, _ := scalar.ParseDecimal(text, scalar.MaxPrecision, len(decimals))
	digits := value.Big()
	magnitude := digits.FillBytes(make([]byte, 16))
	for i := 0; i < len(magnitude); i += 4 {
		code = 31*code + int32(byteorder.BigEndian.Uint32(magnitude[i:]))
	}
	return 31*code*int32(digits.Sign()) + int32(len(decimals))
}
