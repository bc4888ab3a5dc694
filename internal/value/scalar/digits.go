package scalar

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"sync"
)

// The functions here print eight digits at a time, with no branch on a number's length.

// eightDigits returns the digits of n, which is below 10^8, as bytes from 0 to 9. The first digit is in the lowest byte.
func eightDigits(n uint64) uint64 {
	high := n / 10000
	n = high | (n-high*10000)<<32
	high = n * 10486 >> 20 & 0x0000007F0000007F
	n = high | (n-high*100)<<16
	high = n * 103 >> 10 & 0x000F000F000F000F
	return high | (n-high*10)<<8
}

// AppendInt is strconv.AppendInt in base 10.
func AppendInt(dst []byte, n int64) []byte {
	if !isShort(n) {
		return strconv.AppendInt(dst, n, 10)
	}
	return appendScaled(dst, n, 0)
}

func isShort(n int64) bool { return n > -1e16 && n < 1e16 }

// maxFastPathScale is the largest scale at which the fraction and the zero before its point fit in one 64-bit word.
const maxFastPathScale = 7

// appendScaled prints n, for which isShort must hold, with a point before its last scale digits.
func appendScaled(dst []byte, n int64, scale int) []byte {
	dst = slices.Grow(dst, 32)
	out := (*[32]byte)(dst[len(dst):cap(dst)])
	out[0] = '-'
	at, size := uint(uint64(n)>>63), uint64(max(n, -n))
	high := size / 1e8
	low := eightDigits(size - high*1e8)
	skipped := uint(bits.TrailingZeros64(low|1<<(uint(56-8*scale)&63))) & 56
	if high > 0 {
		high = eightDigits(high)
		skipped = uint(bits.TrailingZeros64(high)) & 56
		binary.LittleEndian.PutUint64(out[at:], (high|zeros)>>skipped)
		at, skipped = at+8-skipped/8, 0
	}
	binary.LittleEndian.PutUint64(out[at:], (low|zeros)>>skipped)
	at += 8 - skipped/8
	if scale > 0 {
		binary.LittleEndian.PutUint64(out[at-uint(scale):], (low|zeros)>>(uint(64-8*scale)&63)<<8|'.')
		at++
	}
	return dst[:len(dst)+int(at)]
}

// fourDigits has the text of each number below 10,000.
var fourDigits = sync.OnceValue(func() *[10000]uint32 {
	var table [10000]uint32
	for n := range table {
		table[n] = uint32((eightDigits(uint64(n)) | zeros) >> 32)
	}
	return &table
})

// AppendSmall prints numbers with a point before their last scale digits, of which there are at most 7, and sets where each
// ends. It stops at the first with over eight digits.
func AppendSmall(dst []byte, ends []int, values []int64, scale int) (_ []byte, done int) {
	at, table := len(dst), fourDigits()
	dst = slices.Grow(dst, 10*len(values)+32)
	dst = dst[:cap(dst)]
	least, toFraction, point := uint64(1)<<(uint(56-8*scale)&63), uint(64-8*scale)&63, int(Bit(scale > 0))
	for i, n := range values {
		size := uint64(max(n, -n))
		if size >= 1e8 {
			return dst[:at], i
		}
		out, sign := (*[32]byte)(dst[at:]), int(uint64(n)>>63)
		digits := uint64(table[uint32(size)/10000]) | uint64(table[uint32(size)%10000])<<32
		skipped := uint(bits.TrailingZeros64(digits^zeros|least)) & 56
		length := sign + 8 - int(skipped/8)

		out[0] = '-'
		binary.LittleEndian.PutUint64(out[sign:], digits>>skipped)
		binary.LittleEndian.PutUint64(out[(length-scale)&15:], digits>>toFraction<<8|'.')
		at += length + point
		ends[i] = at
	}
	return dst[:at], len(values)
}

// recentDates has the text of each date from 1970 on, for 90 years.
var recentDates = sync.OnceValue(func() *[1 << 15][10]byte {
	var table [1 << 15][10]byte
	for date := range table {
		appendDateInRange(table[date][:0], int64(date))
	}
	return &table
})

// AppendDates prints dates, and sets where each ends. It stops at the first that is not recent.
func AppendDates(dst []byte, ends []int, dates []int64) (_ []byte, done int) {
	at, table := len(dst), recentDates()
	dst = slices.Grow(dst, 10*len(dates))[:at+10*len(dates)]
	for i, date := range dates {
		if uint64(date) >= uint64(len(table)) {
			return dst[:at], i
		}
		*(*[10]byte)(dst[at:]) = table[date]
		at += 10
		ends[i] = at
	}
	return dst, len(dates)
}

// appendDateInRange prints a date from MinDate to MaxDate. It counts years from March, so that a leap day comes last.
func appendDateInRange(dst []byte, date int64) []byte {
	const firstOfMarchInYear0 = MinDate - 306
	quarters := 4*uint32(date-firstOfMarchInYear0) + 3
	century, inCentury := quarters/146097, quarters%146097|3
	year, inYear := 100*century+inCentury/1461, inCentury%1461/4
	month := (5*inYear + 2) / 153
	day := inYear - (153*month+2)/5 + 1
	isJanOrFeb := uint32(Bit(month >= 10))
	digits := eightDigits(uint64((year+isJanOrFeb)*10000+(month+3-12*isJanOrFeb)*100+day)) | zeros
	dst = binary.LittleEndian.AppendUint64(dst, digits&0xFFFFFFFF|'-'<<32|digits&0xFFFF00000000<<8|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(digits>>48))
}
