package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync"
)

// The functions here are fast paths: they parse the common syntax eight bytes at a time, with no branch on a value's length.
// Each reads data[start:end] and some bytes before it, and returns false for any text that needs the full parser.

const (
	zeros    = 0x3030303030303030
	highBits = 0x8080808080808080
)

// lastDigits parses the last n bytes of a word as digits, for n from 0 to 8.
func lastDigits(word uint64, n int) (value uint64, ok bool) {
	word = (word ^ zeros) &^ (1<<(uint(8-n)*8) - 1)
	ok = (word+0x7676767676767676|word)&highBits == 0
	word = (word * (10<<8 + 1) >> 8) & 0x00FF00FF00FF00FF
	word = (word * (100<<16 + 1) >> 16) & 0x0000FFFF0000FFFF
	return word * (10000<<32 + 1) >> 32, ok
}

// ParseIntFast reads up to 16 digits, with an optional minus sign.
func ParseIntFast(data []byte, start, end int) (int64, bool) {
	if end < 16 || start >= end {
		return 0, false
	}
	sign := Bit(data[start] == '-')
	n, window := end-start-int(sign), (*[16]byte)(data[end-16:end])
	value, ok := lastDigits(binary.LittleEndian.Uint64(window[8:]), min(n, 8))
	if n > 8 {
		high, highOK := lastDigits(binary.LittleEndian.Uint64(window[:]), min(n-8, 8))
		value, ok = value+high*1e8, ok && highOK && n <= 16
	}
	return (int64(value) ^ -sign) + sign, ok && n > 0
}

// ParseDecimalFast reads a number with at most scale digits after its point. It returns it times 10^scale, and the count of those digits.
func ParseDecimalFast(data []byte, start, end, scale int) (n int64, places int, ok bool) {
	if end < 16 || start >= end {
		return 0, 0, false
	}
	// A byte of this word is zero where the cell's last eight bytes have a point.
	points := binary.LittleEndian.Uint64(data[end-8:]) ^ 0x2E2E2E2E2E2E2E2E
	places = bits.LeadingZeros64(^((points|highBits)-0x0101010101010101|points)&highBits) / 8
	if places >= end-start || (places == 8 && data[end-9] != '.') {
		places = 0
	}
	if places > scale || end-start+scale-places > safeDigits {
		return 0, 0, false
	}
	n, ok = parseWithPlaces(data, start, end, places)
	return n * int64(powersOfTen[scale-places].Lo), places, ok
}

// parseWithPlaces reads a number with exactly scale digits after its point, and returns it times 10^scale.
func parseWithPlaces(data []byte, start, end, scale int) (int64, bool) {
	point := end - scale - 1
	if scale == 0 {
		return ParseIntFast(data, start, end)
	} else if scale > 8 || point <= start || point < 16 || end-start > safeDigits || data[point] != '.' {
		return 0, false
	}
	sign := Bit(data[start] == '-')
	n := point - start - int(sign)
	var value uint64
	var ok bool
	if last, before := binary.LittleEndian.Uint64(data[end-8:]), binary.LittleEndian.Uint64(data[point-8:]); n+scale <= 8 {
		// Join the digits before and after the point in one word.
		whole := uint(8-scale) * 8
		value, ok = lastDigits(before>>(64-whole)|last>>whole<<whole, n+scale)
	} else {
		whole, wholeOK := ParseIntFast(data, point-n, point)
		value, ok = lastDigits(last, scale)
		value, ok = value+uint64(whole)*powersOfTen[scale].Lo, ok && wholeOK && data[point-n] != '-'
	}
	return (int64(value) ^ -sign) + sign, ok
}

// ParseDateFast reads yyyy-MM-dd.
func ParseDateFast(data []byte, start, end int) (int64, bool) {
	if end-start != len("yyyy-MM-dd") {
		return 0, false
	}
	text := (*[10]byte)(data[start:end])
	word := binary.LittleEndian.Uint64(text[:])
	digits, ok := lastDigits(word&0xFFFFFFFF|word>>8&0xFFFF00000000|uint64(binary.LittleEndian.Uint16(text[8:]))<<48, 8)
	date, exists := DateOfDigits(int64(digits))
	return date, ok && exists && text[4] == '-' && text[7] == '-'
}

// ParseTimestampFast reads yyyy-MM-dd HH:mm:ss with up to six more digits. A T may replace the space.
func ParseTimestampFast(data []byte, start, end int) (int64, bool) {
	const dateBytes, wholeBytes = len("yyyy-MM-dd"), len("yyyy-MM-dd HH:mm:ss")
	places := end - start - wholeBytes - 1
	if places < -1 || places == 0 || places > 6 || (data[start+dateBytes] != ' ' && data[start+dateBytes] != 'T') {
		return 0, false
	}
	date, isDate := ParseDateFast(data, start, start+dateBytes)

	const colons, colonBytes = ':'<<16 | ':'<<40, 0xFF<<16 | 0xFF<<40
	clock := binary.LittleEndian.Uint64(data[start+dateBytes+1:])
	digits, isClock := lastDigits(clock^colons^zeros&colonBytes, 8)
	hour, minute, second := digits/1e6, digits/1e3%1e3, digits%1e3
	ok := isDate && isClock && clock&colonBytes == colons && hour < 24 && minute < 60 && second < 60
	micros := date*MicrosPerDay + int64(hour*3600+minute*60+second)*MicrosPerSecond
	if places < 0 {
		return micros, ok
	}

	fraction, isFraction := lastDigits(binary.LittleEndian.Uint64(data[end-8:]), places)
	return micros + int64(fraction*powersOfTen[6-places].Lo), ok && isFraction && data[start+wholeBytes] == '.'
}

// findPoint returns where a number's digits start, and its point, if that is among the first nine of them. Otherwise it
// returns the end.
func findPoint(data []byte, start, end int) (first, point int) {
	first = start + int(Bit(data[start] == '-'))
	points := binary.LittleEndian.Uint64(data[first:first+8]) ^ 0x2E2E2E2E2E2E2E2E
	if point = first + bits.TrailingZeros64((points-0x0101010101010101)&^points&highBits)/8; point >= end || data[point] != '.' {
		point = end
	}
	return first, point
}

// ParseDoubleFast reads up to 18 digits and leading zeros, with a minus sign and a point.
func ParseDoubleFast(data []byte, start, end int) (f float64, ok bool) {
	if start < 24 || start >= end || start+9 > cap(data) {
		return 0, false
	}
	first, point := findPoint(data, start, end)
	places := max(end-point-1, 0)
	if point == first || point-first > 8 || places >= len(exactTens) {
		return 0, false
	}

	window := (*[24]byte)(data[end-24 : end])
	whole, ok0 := lastDigits(binary.LittleEndian.Uint64(data[point-8:]), point-first)
	high, ok1 := lastDigits(binary.LittleEndian.Uint64(window[:]), max(places-16, 0))
	middle, ok2 := lastDigits(binary.LittleEndian.Uint64(window[8:]), min(max(places-8, 0), 8))
	low, ok3 := lastDigits(binary.LittleEndian.Uint64(window[16:]), min(places, 8))
	if !ok0 || !ok1 || !ok2 || !ok3 || high >= 100 || (whole > 0 && point-first+places > safeDigits) {
		return 0, false
	}

	// A fused multiply-add gives the remainder of a rough quotient, which corrects that. Close to a tie this gives up. Below a
	// power of two the doubles lie closer, so it takes the gap below.
	n, ten := int64(whole*powersOfTen[places].Lo+high*1e16+middle*1e8+low), exactTens[places]
	rounded := float64(n)
	rough := rounded * tenths[places]
	remainder := math.FMA(-rough, ten, rounded) + float64(n-int64(rounded))
	f = rough + remainder*tenths[places]
	gap := f - math.Float64frombits(math.Float64bits(f)-1)
	return math.Float64frombits(math.Float64bits(f) | uint64(first-start)<<63), n == 0 || math.Abs((rough-f)*ten+remainder) < 0.499*gap*ten
}

// exactTens are powers of ten that a double holds exactly, and tenths their inverses.
var (
	exactTens = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}
	tenths    = [len(exactTens)]float64{
		1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18, 1e-19,
	}
)

// PrintsAsFast reports whether a double, printed with as many places, gives the digits that it was read from. It may miss one that does.
func PrintsAsFast(f float64, data []byte, start, end int) bool {
	if end-start < 10 {
		return false
	}
	_, point := findPoint(data, start, end)
	places := end - point - 1
	if places < 8 || places >= len(exactTens) {
		return false
	}

	// The double is within a few hundred of the digits, so the last of those tell.
	scaled := math.Abs(f) * exactTens[places]
	whole := int64(scaled)
	rest := scaled - float64(whole) + math.FMA(math.Abs(f), exactTens[places], -scaled)
	last, ok := lastDigits(binary.LittleEndian.Uint64(data[end-8:]), 8)
	return ok && scaled < 1e18 && math.Abs(float64(int8(last-uint64(whole)))-rest) < 0.499 && (whole+int64(int8(last-uint64(whole))))%1e8 == int64(last)
}

// DateOfDigits is dateOf for the number yyyyMMdd.
func DateOfDigits(digits int64) (int64, bool) {
	return dateOf(int(digits/10000), int(digits/100%100), int(digits%100))
}

const firstTableYear, tableYears = 1900, 200

// monthTable has an entry for each yyyyMM from firstTableYear on: 32 times the date before the month's first day, plus its length.
var monthTable = sync.OnceValue(func() (months *[tableYears * 100]int32) {
	months = new([tableYears * 100]int32)
	for year := range tableYears {
		for month := 1; month <= 12; month++ {
			first, _ := dateOf(firstTableYear+year, month, 1)
			next, _ := dateOf(firstTableYear+year+month/12, month%12+1, 1)
			months[100*year+month] = int32((first-1)<<5 | (next - first))
		}
	}
	return months
})

// DatesOfDigits is the fast path of DateOfDigits, in place. It stops at the first number that is not a date in monthTable.
func DatesOfDigits(values []int64) (done int) {
	months := monthTable()
	for i, digits := range values {
		month, day := uint64(digits)/100-firstTableYear*100, uint64(digits)%100
		if month >= uint64(len(months)) || day-1 >= uint64(months[month]&31) {
			return i
		}
		values[i] = int64(months[month]>>5) + int64(day)
	}
	return len(values)
}
