package sniff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/text/serde"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The reader reports a value that its type cannot hold. The judges here refuse those that it would read, and change:
// 007 as a number, or more digits than a DOUBLE keeps.

// judge implements [serde.Judge].
type judge struct {
	accepts cellTest // nil to accept all
	parts   []serde.Judge
	keys    map[string]*shape
}

type cellTest func(data []byte, cells []record.Span, v *schema.Vector) bool

func (j *judge) Accepts(data []byte, cells []record.Span, v *schema.Vector) bool {
	return j.accepts == nil || j.accepts(data, cells, v)
}

func (j *judge) Part(i int) serde.Judge { return j.parts[i] }

func (j *judge) Knows(key string) bool { return j.keys[key] != nil }

// lastRows returns the values of the cells that have just been decoded.
func lastRows[T any](values []T, cells []record.Span) []T { return values[len(values)-len(cells):] }

// newColumnJudges returns a judge with a part for each column. It fails if a value of one column could change another.
func newColumnJudges(r *reading, quote string, columns []*column, properties map[string]string) (_ *judge, ok bool) {
	markers := tabledef.SplitList(properties[tabledef.NullFormats])
	null, hasOwnNull := properties[tabledef.NullFormat]
	if markers = append(markers, null); !hasOwnNull {
		markers = append(markers, hiveNull)
	}
	// Where an empty field is NULL, "" would make a column text.
	refusesEmpty := hasOwnNull && null == "" && quote != "" && r.survey.sum(func(p *profile) int64 { return p.nulls }) > 0

	all := &judge{}
	for _, c := range columns {
		isKeptWord := func(word string) bool { return slices.Contains(nullWords, word) && !slices.Contains(markers, word) }
		if !c.isTyped() && (slices.ContainsFunc(c.markers, isKeptWord) || (slices.Contains(markers, "NA") && c.hasCodesLike("NA"))) {
			return nil, false
		}

		test := c.cellTest()
		if refusesEmpty && c.isTyped() && !c.isGiven {
			test = noEmptyText(test)
		}
		all.parts = append(all.parts, &judge{accepts: test})
	}
	return all, true
}

func (c *column) cellTest() cellTest {
	switch chosen := c.choice(); {
	case c.isGiven && c.isTyped(), chosen.Kind == schema.Boolean:
		return nil
	case c.isUnfounded():
		return noValue
	case !c.isTyped():
		return noMarker
	case vec.IsTime(chosen.Kind):
		return wholeTimes(chosen)
	case chosen.format != "":
		return formattedNumbers(strings.Join(c.examples, "")+chosen.format, chosen.Type)
	case chosen.Kind == schema.BigInt:
		return plainIntegers(maxDigits)
	case chosen.Kind == schema.Decimal:
		return plainDecimals
	}
	return plainDoubles
}

func noEmptyText(next cellTest) cellTest {
	return func(data []byte, cells []record.Span, v *schema.Vector) bool {
		isEmpty := func(cell record.Span) bool { return cell.Start == cell.End }
		return (!vec.AnyNull(lastRows(v.Nulls, cells)) || !slices.ContainsFunc(cells, isEmpty)) && (next == nil || next(data, cells, v))
	}
}

// eachValue returns a test of the cells that are not NULL.
func eachValue(accepts func(text []byte) bool) cellTest {
	return func(data []byte, cells []record.Span, v *schema.Vector) bool {
		for i, null := range lastRows(v.Nulls, cells) {
			if !null && !accepts(cells[i].Of(data)) {
				return false
			}
		}
		return true
	}
}

func noValue(data []byte, cells []record.Span, v *schema.Vector) bool {
	return eachValue(func(text []byte) bool { return len(text) == 0 })(data, cells, v)
}

// suspectLengths has, for the first byte of a text, a bit for each length at which it could be a word for NULL or a formula.
var suspectLengths = func() (lengths [256]uint8) {
	for _, word := range nullWords {
		lengths[word[0]] |= 1 << len(word)
	}
	lengths[formulaStart[0]] = 0xFF
	return lengths
}()

func noMarker(data []byte, cells []record.Span, v *schema.Vector) bool {
	nulls := lastRows(v.Nulls, cells)
	for i, cell := range cells {
		if uint(cell.Start) >= uint(len(data)) || suspectLengths[data[cell.Start]]>>min(uint(cell.End-cell.Start), 7)&1 == 0 {
			continue
		}
		if text := cell.Of(data); !nulls[i] && (isFormula(text) || slices.Contains(nullWords, string(text))) {
			return false
		}
	}
	return true
}

// startsAsCode reports whether a number has a leading zero or a plus sign.
func startsAsCode(text []byte) bool {
	return text[0] == '+' || (text[0] == '0' && len(text) > 1 && text[1]-'0' <= 9)
}

// plainIntegers accepts a number that has as many digits as its text has bytes, and so is written in the one plain way.
func plainIntegers(maxDigits int) cellTest {
	var least [32]uint64
	for length := range least {
		if least[length] = 1<<64 - 1; length > 1 && length <= maxDigits {
			least[length] = scalar.Ten(length - 1).Lo
		}
	}
	least[1] = 0

	return func(_ []byte, cells []record.Span, v *schema.Vector) bool {
		values, nulls := lastRows(v.Ints, cells), lastRows(v.Nulls, cells)
		for i, cell := range cells {
			sign := values[i] >> 63
			length := min(uint(cell.End-cell.Start+int(sign)), 31)
			if uint64(values[i]^sign-sign) < least[length] && !nulls[i] {
				return false
			}
		}
		return true
	}
}

// isShort reports whether a decimal has no more digits than a guess gives the narrow type.
func isShort(d schema.Int128) bool {
	const limit = 1e15
	return d.Hi == int64(d.Lo)>>63 && d.Lo+limit-1 < 2*limit-1
}

func plainDecimals(data []byte, cells []record.Span, v *schema.Vector) bool {
	values, nulls, isWide := lastRows(v.Decimals, cells), lastRows(v.Nulls, cells), v.Type.Precision == scalar.MaxPrecision
	for i, cell := range cells {
		if !nulls[i] && (startsAsCode(cell.Of(data)) || (!isShort(values[i]) && !isWide)) {
			return false
		}
	}
	return true
}

func plainDoubles(data []byte, cells []record.Span, v *schema.Vector) bool {
	values := lastRows(v.Floats, cells)
	for i, null := range lastRows(v.Nulls, cells) {
		if null {
			continue
		}
		text := cells[i].Of(data)
		if startsAsCode(text) && text[0] == '0' {
			return false
		}
		if last := text[len(text)-1]; last-'0' > 9 && last != '.' && !isFloatWord(string(text)) {
			return false
		}
		if !scalar.PrintsAsFast(values[i], data, cells[i].Start, cells[i].End) && !fitsDouble(text) {
			return false
		}
	}
	return true
}

func byteSet(members string) (set [256]bool) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

// formattedNumbers accepts only the signs and marks that some text has, so that a second currency is a surprise.
func formattedNumbers(seen string, t schema.Type) cellTest {
	known := byteSet(seen + "-0123456789")
	return eachValue(func(text []byte) bool {
		digits := 0
		for _, b := range text {
			if digits += int(scalar.Bit(b-'0' <= 9)); !known[b] {
				return false
			}
		}
		return !startsAsCode(text) && (digits <= maxDigits-t.Scale || (t.Kind == schema.Double && fitsDouble(text)) || t.Precision == scalar.MaxPrecision)
	})
}

// wholeTimes refuses a DATE with a time of day, and a year of two digits under a pattern for four.
func wholeTimes(chosen choice) cellTest {
	earliest, _ := scalar.DateOfDigits(1000_01_01)
	if chosen.Kind == schema.Timestamp {
		earliest *= scalar.MicrosPerDay
	}
	return func(data []byte, cells []record.Span, v *schema.Vector) bool {
		hasClock := func(cell record.Span) bool {
			return cell.End-cell.Start > len("yyyy-MM-dd") && bytes.IndexByte(cell.Of(data), ':') >= 0
		}
		return (chosen.format == "" || slices.Min(lastRows(v.Ints, cells)) >= earliest) &&
			(chosen.Kind == schema.Timestamp || !slices.ContainsFunc(cells, hasClock))
	}
}
