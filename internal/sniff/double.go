package sniff

import (
	"bytes"
	"strconv"

	"github.com/skep/skep/internal/value/scalar"
)

// fitsDoubleAt is the fast path of fitsDouble, for a number among other bytes. It may miss one that fits.
func fitsDoubleAt(data []byte, start, end int) bool {
	f, ok := scalar.ParseDoubleFast(data, start, end)
	return ok && scalar.PrintsAsFast(f, data, start, end)
}

// fitsDouble reports whether a DOUBLE keeps every digit of a number, as it does if the number was printed from one. The answer
// for other text means nothing.
func fitsDouble(value []byte) bool {
	hasLongExponent := len(value) > len("e100") && (value[len(value)-4]|0x20 == 'e' || value[len(value)-5]|0x20 == 'e')
	if len(value) <= maxDigits && !hasLongExponent {
		return true
	}
	var own, printed [48]byte
	digits := appendSignificant(own[:0], value)
	if len(digits) == 0 || (len(digits) <= maxDigits && !hasLongExponent) {
		return true
	}
	if bytes.IndexByte(value, ',') >= 0 {
		value = bytes.Replace(value, []byte(","), []byte("."), 1)
	}
	f, err := strconv.ParseFloat(string(value), 64)
	printsAs := func(precision int) bool {
		return bytes.Equal(digits, appendSignificant(printed[:0], strconv.AppendFloat(printed[:0], f, 'e', precision, 64)))
	}
	return err == nil && (printsAs(-1) || printsAs(len(digits)-1))
}

// appendSignificant appends the digits before a number's exponent, without the zeros at either end.
func appendSignificant(digits, value []byte) []byte {
	for _, b := range value {
		if b|0x20 == 'e' {
			break
		} else if b-'0' <= 9 && (b != '0' || len(digits) > 0) {
			digits = append(digits, b)
		}
	}
	return bytes.TrimRight(digits, "0")
}
