package evolve

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// These give a form to the types that files have and Hive lacks.

// AppendForeign adds the text of such a value, or NULL if the value is not valid.
func AppendForeign(dst *schema.Vector, text string, valid bool) *datasource.Problem {
	if !valid {
		dst.AppendNull()
		return &datasource.Problem{Kind: datasource.BadValue, Detail: "the value is out of range for its stored type"}
	}
	vec.AppendBytes(dst, text)
	return nil
}

// TimeOfDay formats a count of ticks since midnight. It returns false if that is not within a day.
func TimeOfDay(ticks, perSecond int64) (text string, valid bool) {
	const secondsPerDay = 86_400
	if ticks == secondsPerDay*perSecond {
		return "24:00:00", true // DuckDB and PostgreSQL have it
	}
	text = time.Unix(0, ticks*(1e9/perSecond)).UTC().Format("15:04:05.999999999")
	return text, ticks >= 0 && ticks < secondsPerDay*perSecond
}

// UUID formats 16 bytes.
func UUID(b []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Duration formats 12 bytes of months, days and milliseconds as ISO 8601 does, such as P14M3DT4.5S.
func Duration(b []byte) string {
	order := binary.LittleEndian
	seconds := scalar.AppendShortDecimal(nil, scalar.Widen(int64(order.Uint32(b[8:]))), 3)
	return fmt.Sprintf("P%dM%dDT%sS", order.Uint32(b), order.Uint32(b[4:]), seconds)
}

// IsWideDecimal reports whether a type is a decimal whose precision or scale Hive lacks.
func IsWideDecimal(t schema.Type) bool { return t.Kind == schema.Decimal && vec.CheckType(t) != nil }

// WideDecimal formats big-endian two's complement digits / 10^scale. It returns false for a size that only damage
// explains.
func WideDecimal(digits []byte, scale int) (text string, valid bool) {
	const limit = 1 << 17
	if len(digits) > limit || scale > limit || scale < -limit {
		return "", false
	}

	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(digits))))
	}
	if scale <= 0 {
		return n.Mul(n, scalar.PowerOfTen(-scale)).String(), true
	}
	text = new(big.Rat).SetFrac(n, scalar.PowerOfTen(scale)).FloatString(scale)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), "."), true
}
