package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/skep/skep/internal/value/scalar"
)

// style is what a cell's format makes of a number.
type style uint8

const (
	plainNumber style = iota
	date
	dateAndTime
	timeOfDay
	elapsed
)

// readStyles returns that of each format that a cell can name.
func (b *book) readStyles() (styles []style, _ error) {
	if b.stylesPart == "" {
		return nil, nil
	}

	custom, list := map[string]style{}, ""
	err := b.eachTag(b.stylesPart, func(tag string, attributes map[string]string) {
		switch id := attributes["numFmtId"]; {
		case tag == "numFmts" || tag == "cellXfs" || tag == "cellStyleXfs" || tag == "dxfs":
			list = tag
		case tag == "numFmt" && list == "numFmts":
			custom[id] = styleOf(attributes["formatCode"])
		case tag == "xf" && list == "cellXfs":
			own, isCustom := custom[id]
			if !isCustom {
				own = builtInStyle(id)
			}
			styles = append(styles, own)
		}
	})
	return styles, err
}

// builtInStyle knows the numbers of ECMA-376, 18.8.30, with those of East Asia and Thailand.
func builtInStyle(id string) style {
	switch n, _ := strconv.Atoi(id); {
	case n == 22 || n == 77:
		return dateAndTime
	case n == 46 || n == 79:
		return elapsed
	case (n >= 18 && n <= 21) || n == 32 || n == 33 || n == 45 || n == 47 || n == 75 || n == 76 || n == 78 || n == 80:
		return timeOfDay
	case (n >= 14 && n <= 17) || (n >= 27 && n <= 36) || (n >= 50 && n <= 58) || (n >= 71 && n <= 81):
		return date
	}
	return plainNumber
}

var (
	literals     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|am/pm`) })
	elapsedUnits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(h+|m+|s+)\]`) })
	conditions   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\]]*\]`) })
)

func styleOf(format string) style {
	format = literals().ReplaceAllString(strings.ToLower(format), "")
	if elapsedUnits().MatchString(format) {
		return elapsed
	}

	format = conditions().ReplaceAllString(format, "")
	switch hasTime := strings.ContainsAny(format, "hs"); {
	case strings.ContainsAny(format, "#?") || strings.HasPrefix(format, "0"): // any letters are a unit
		return plainNumber
	case hasTime && strings.ContainsAny(format, "yd"):
		return dateAndTime
	case hasTime:
		return timeOfDay
	case strings.ContainsAny(format, "ymd"):
		return date
	}
	return plainNumber
}

// The days from Excel's day 0 to 1970, and the limits of its calendar. Up to day 60 it takes 1900 for a leap year.
const (
	epoch1900, epoch1904 = 25569, 24107
	falseLeapDay         = 60
	endOfCalendar        = 2958466 // 10000-01-01
	millisPerDay         = 86_400_000
)

// appendTime appends a count of days, to the millisecond, which is all that Excel keeps. It fails if that is no time.
func appendTime(dst, number []byte, s style, is1904 bool) (_ []byte, ok bool) {
	serial, status := scalar.ParseFloat(number, 64)
	if status == scalar.Invalid || !(math.Abs(serial) < endOfCalendar) || (serial < 0 && s != elapsed) {
		return dst, false
	}
	if serial < 0 {
		dst = append(dst, '-')
	}

	millis := int64(math.Round(math.Abs(serial) * millisPerDay))
	days, rest := millis/millisPerDay, millis%millisPerDay
	switch {
	case s == elapsed || (days == 0 && (s == timeOfDay || !is1904)):
		dst = fmt.Appendf(dst, "%02d:%02d:%02d", millis/3_600_000, millis/60_000%60, millis/1000%60)
		if millis%1000 != 0 {
			dst = fmt.Appendf(dst, ".%03d", millis%1000)
		}
		return dst, true
	case is1904:
		days -= epoch1904
	case days == falseLeapDay:
		return append(dst, "1900-02-29"...), true
	case days < falseLeapDay:
		days -= epoch1900 - 1
	default:
		days -= epoch1900
	}

	if s == date && rest == 0 {
		return scalar.AppendDate(dst, days), true
	}
	return scalar.AppendTimestamp(dst, (days*millisPerDay+rest)*1000), true
}

// exactDigits is how many a double always keeps, and so how many Excel does.
const exactDigits = 15

// appendNumber appends a number as it was typed. Excel stores 0.1 with the 17 digits of its double, and small and large
// numbers with exponents. Digits that no double would give are kept.
func appendNumber(dst, number []byte) []byte {
	hasExponent := bytes.ContainsAny(number, "Ee")
	if !hasExponent && (len(number) <= exactDigits+1 || bytes.IndexByte(number, '.') < 0) {
		return append(dst, number...)
	}

	f, status := scalar.ParseFloat(number, 64)
	mantissa := number
	if hasExponent {
		mantissa = number[:bytes.IndexAny(number, "Ee")]
	}
	if status == scalar.Invalid || significantDigits(mantissa) > exactDigits+2 || (f != 0 && !(math.Abs(f) >= 1e-10 && math.Abs(f) < 1e30)) {
		return append(dst, number...)
	}

	// A double that is printed to these digits gives them again.
	if digits := significantDigits(mantissa); digits > exactDigits {
		var room [32]byte
		printed, _, _ := bytes.Cut(strconv.AppendFloat(room[:0], math.Abs(f), 'e', digits-1, 64), []byte("e"))
		if printed[len(printed)-1] != mantissa[len(mantissa)-1] || printed[len(printed)-2] != mantissa[len(mantissa)-2] {
			return append(dst, number...)
		}
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

func significantDigits(number []byte) int {
	number = bytes.TrimLeft(number, "-0.")
	return len(number) - bytes.Count(number, []byte("."))
}
