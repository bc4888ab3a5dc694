package serde

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"unsafe"

	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/simd"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The loops here are the fast paths for the most common types. Each leaves any unusual cell to the general code in column.go.

// fastPathLimit returns the magnitude below which a fast parser's result is accepted. It returns zero, which rejects every result,
// if the null marker could be mistaken for a number.
func (c *columnDecoder) fastPathLimit(limit int64) int64 {
	if c.hasNull && bytes.ContainsAny(c.null, "0123456789") {
		return 0
	}
	return limit
}

// fastPaths says which of a column's cells the fast parsers may take.
type fastPaths struct {
	// limit is the magnitude below which a number is accepted.
	limit int64
	// usual is the syntax for the SIMD parser, and ungrouped a second one to try. Each may be nil.
	usual, ungrouped *simd.NumberFormat
	// whole is the syntax of a decimal without its fraction. It may be nil.
	whole *simd.NumberFormat
	// places is the most digits after the point that scalar.ParseDecimalFast takes, or -1 if it must not be used.
	places int
	// simpleTime is the column's first pattern for dates or timestamps, if it has a fast parser.
	simpleTime *javatime.Pattern
}

func (c *columnDecoder) chooseFastPaths() (f fastPaths) {
	switch t := c.typ; {
	case t.Kind == schema.Date:
		layout := ""
		if f.simpleTime = firstIfSimple(c.datePatterns); f.simpleTime != nil {
			layout = f.simpleTime.FixedDay()
		} else if c.datePatterns == nil {
			layout = "yyyy-MM-dd"
		}
		// A cell with an escape must be unescaped first.
		needsUnescaping := c.datePatterns != nil && strings.ContainsRune(layout, rune(c.escape))
		if f.limit = c.fastPathLimit(math.MaxInt64); layout != "" && len(layout) <= simd.MaxNumberBytes && !needsUnescaping {
			f.usual = simd.NewDateFormat(layout, f.limit)
		}
		return f
	case t.Kind == schema.Timestamp:
		return fastPaths{simpleTime: firstIfSimple(c.timePatterns)}
	case c.isPacked(t):
		return fastPaths{places: -1}
	case vec.IsInteger(t.Kind):
		f.limit = c.fastPathLimit(scalar.MaxInt(vec.Bits(t.Kind)))
	case t.Kind == schema.Decimal:
		if f.limit = c.fastPathLimit(int64(math.Pow10(min(t.Precision, 18)))); !c.implied {
			f.places = t.Scale
		}
	default:
		return f
	}
	fraction, point := "", cmp.Or(c.number.point, '.')
	if f.places > 0 {
		if fraction = string(point) + strings.Repeat("9", f.places); point != '.' {
			f.places = -1
		}
	}
	if f.places > 0 && f.places < scalar.Int64Digits {
		f.whole = simd.NewNumberFormat("###############9", f.limit/int64(scalar.Ten(f.places).Lo))
	}
	if len(fraction) < simd.MaxNumberBytes {
		f.usual = simd.NewNumberFormat(lastBytes("###############9"+fraction), f.limit)
		if group := c.number.group; group != 0 && int(group) != c.escape {
			grouped := strings.ReplaceAll("####,###,###,###,##9", ",", string(group))
			f.usual, f.ungrouped = simd.NewNumberFormat(lastBytes(grouped+fraction), f.limit), f.usual
		}
	}
	return f
}

func firstIfSimple(patterns []*javatime.Pattern) *javatime.Pattern {
	if len(patterns) == 0 || !patterns[0].IsSimple() {
		return nil
	}
	return patterns[0]
}

// parseSimpleTime is the fast path of parseTime, for simpleTime.
func (c *columnDecoder) parseSimpleTime(text []byte) (date, micros int64, ok bool) {
	digits, micros, parsed := c.simpleTime.ParseSimple(c.asUTF8(text))
	date, exists := scalar.DateOfDigits(digits)
	return date, micros, parsed && exists
}

func lastBytes(pattern string) string { return pattern[len(pattern)-simd.MaxNumberBytes:] }

// asPairs returns spans as pairs of offsets, without a copy. Package simd takes them so, since it cannot import record.Span.
func asPairs(spans []record.Span) [][2]int {
	return unsafe.Slice((*[2]int)(unsafe.Pointer(unsafe.SliceData(spans))), len(spans))
}

// readNumbers runs the SIMD parser until a cell fits neither of the column's formats.
func readNumbers[T any](f *fastPaths, values []T, data []byte, cells [][2]int) (done int) {
	for more := 1; more > 0 && f.usual != nil; done += more {
		if done += simd.ReadNumbers(values[done:], data, cells[done:], f.usual); f.ungrouped == nil {
			break
		}
		more = simd.ReadNumbers(values[done:], data, cells[done:], f.ungrouped)
	}
	return done
}

func (c *columnDecoder) decodeIntegers(data []byte, v *schema.Vector) {
	cells, limit := asPairs(c.cells), c.limit
	values, nulls := vec.Extend(&v.Ints, len(cells)), vec.Extend(&v.Nulls, len(cells))
	clear(nulls)
	for i := 0; ; i++ {
		i += readNumbers(&c.fastPaths, values[i:], data, cells[i:])
		if i == len(cells) {
			return
		}
		n, ok := scalar.ParseIntFast(data, max(cells[i][0], 0), cells[i][1])
		values[i] = n
		if !ok || n >= limit || n <= -limit {
			values[i], nulls[i] = decodeOne(c, data, i, c.parseInteger)
		}
	}
}

func (c *columnDecoder) decodeDecimals(data []byte, v *schema.Vector) {
	cells, limit := asPairs(c.cells), c.limit
	values, nulls := vec.Extend(&v.Decimals, len(cells)), vec.Extend(&v.Nulls, len(cells))
	clear(nulls)
	for i := 0; ; i++ {
		i += readNumbers(&c.fastPaths, values[i:], data, cells[i:])
		if i == len(cells) {
			return
		}
		n, places, ok := scalar.ParseDecimalFast(data, max(cells[i][0], 0), cells[i][1], max(c.places, 0))
		values[i] = schema.Int128(scalar.Widen(n))
		if !ok || c.places < 0 || n >= limit || n <= -limit {
			values[i], nulls[i] = decodeOne(c, data, i, c.parseDecimal)
		} else if places == 0 && c.whole != nil {
			i += c.readWholeNumbers(values[i+1:], data, cells[i+1:])
		}
	}
}

// readWholeNumbers runs the SIMD parser over decimals that have no point.
func (c *columnDecoder) readWholeNumbers(values []schema.Int128, data []byte, cells [][2]int) (done int) {
	done = simd.ReadNumbers(values, data, cells, c.whole)
	factor := int64(scalar.Ten(c.places).Lo)
	for i, d := range values[:done] {
		values[i].Lo = uint64(int64(d.Lo) * factor)
	}
	return done
}

func (c *columnDecoder) decodeDates(data []byte, v *schema.Vector) {
	cells := asPairs(c.cells)
	values, nulls := vec.Extend(&v.Ints, len(cells)), vec.Extend(&v.Nulls, len(cells))
	clear(nulls)
	for i, parsedEnd := 0, 0; i < len(cells); i++ {
		if i >= parsedEnd {
			parsedEnd = i + readNumbers(&c.fastPaths, values[i:], data, cells[i:])
		}
		i += scalar.DatesOfDigits(values[i:max(parsedEnd, i)])
		if i == len(cells) {
			return
		}
		var ok bool
		switch {
		case i < parsedEnd:
			values[i], ok = scalar.DateOfDigits(values[i])
		case c.datePatterns == nil:
			values[i], ok = scalar.ParseDateFast(data, cells[i][0], cells[i][1])
		case c.simpleTime != nil && c.cells[i] != missing:
			var micros int64
			values[i], micros, ok = c.parseSimpleTime(c.cells[i].Of(data))
			ok = ok && micros == 0
		}
		if !ok || c.limit == 0 {
			values[i], nulls[i] = decodeOne(c, data, i, c.parseDate)
		}
	}
}

func (c *columnDecoder) decodeFloats(data []byte, v *schema.Vector) {
	values, nulls := vec.Extend(&v.Floats, len(c.cells)), vec.Extend(&v.Nulls, len(c.cells))
	isPlain := c.typ.Kind == schema.Double && c.number.kind == plainNumber && c.fastPathLimit(1) > 0
	for i, cell := range c.cells {
		f, ok := scalar.ParseDoubleFast(data, max(cell.Start, 0), cell.End)
		if values[i], nulls[i] = f, false; !ok || !isPlain {
			values[i], nulls[i] = decodeOne(c, data, i, c.parseFloat)
		}
	}
}

func (c *columnDecoder) decodeTimestamps(data []byte, v *schema.Vector) {
	values, nulls := vec.Extend(&v.Ints, len(c.cells)), vec.Extend(&v.Nulls, len(c.cells))
	isPlain := c.timePatterns == nil && !c.epochMillis && c.fastPathLimit(1) > 0
	for i, cell := range c.cells {
		micros, ok := scalar.ParseTimestampFast(data, max(cell.Start, 0), cell.End)
		if values[i], nulls[i] = micros, false; !ok || !isPlain {
			values[i], nulls[i] = decodeOne(c, data, i, c.parseTimestamp)
		}
	}
}

var neverText = []byte{0xFF}

// decodeStrings is decodeBytes for a STRING without escapes.
func (c *columnDecoder) decodeStrings(data []byte, v *schema.Vector) {
	cells := c.cells
	ends, nulls := vec.Extend(&v.Offsets, len(cells)), vec.Extend(&v.Nulls, len(cells))
	clear(nulls)
	spans, except := asPairs(cells), c.null
	if !c.hasNull {
		except = neverText // so that an empty cell does not stop the batch
	}
	for i := 0; ; i++ {
		var done int
		v.Data, done = c.charset.DecodeBatch(v.Data, ends[i:], data, spans[i:], except)
		i += done
		if i == len(cells) {
			return
		}
		nulls[i] = c.isNull(data, cells[i])
		if !nulls[i] {
			v.Data = c.appendText(v.Data, data, i)
		}
		ends[i] = len(v.Data)
	}
}
