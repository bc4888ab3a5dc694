package parquet

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// bulk is the fast path of a reader, for a primitive column outside any list that has the table's own type.
// It converts a whole page at once. A page with an invalid value falls back to the reader, which goes value by value.
type bulk struct {
	present     byte
	hybridDates bool
	values      *schema.Vector // the page's, without its NULLs, or the dictionary's
	dictionary  parquet.Dictionary
	longest     int  // the bytes of the longest entry of values
	valid       bool // every entry of values was converted exactly

	// These describe the unread part of the page.
	rows    int
	levels  []byte  // nil if it has no NULL
	indexes []int32 // in values; nil unless it uses the dictionary
	next    int     // in values, if the page does not use the dictionary
}

// loadPage converts a page, and reports whether it could. The page must stay valid until its rows have been read.
func (b *bulk) loadPage(page parquet.Page) bool {
	data, dictionary := page.Data(), page.Dictionary()
	b.levels, b.indexes, b.next = nil, nil, 0
	if page.NumNulls() > 0 {
		b.levels = page.DefinitionLevels()
	}
	if dictionary != nil {
		b.indexes = data.Int32()
		data = dictionary.Page().Data()
	}

	if dictionary == nil || dictionary != b.dictionary {
		b.values.Truncate(0)
		b.dictionary = dictionary
		b.valid, b.longest = convertAll(b.values, data), 0
		if dictionary != nil {
			b.values.Data = vec.Padded(b.values, 2*vec.ShortBytes)[:len(b.values.Data)] // so that short texts are copied fast
		}
		for i := 1; i < len(b.values.Offsets); i++ {
			b.longest = max(b.longest, b.values.Offsets[i]-b.values.Offsets[i-1])
		}
		if b.hybridDates && b.values.Type.Kind == schema.Date {
			b.valid = b.valid && !slices.ContainsFunc(b.values.Ints, func(day int64) bool {
				return day < javatime.FirstGregorianDay
			})
		}
	}
	if b.valid {
		b.rows = int(page.NumValues())
		b.checkCounts()
	}
	return b.valid
}

// checkCounts makes sure that a page has a value for each level that calls for one. The library takes that on trust.
func (b *bulk) checkCounts() {
	present, stored := b.rows, b.values.Len()
	if b.dictionary != nil {
		stored = len(b.indexes)
	}
	if b.levels != nil {
		present = bytes.Count(b.levels, []byte{b.present})
	}

	if present > stored || (b.levels != nil && len(b.levels) != b.rows) {
		tooFewValues()
	}
}

// read appends up to the given number of rows.
func (b *bulk) read(dst *schema.Vector, rows int) {
	rows = min(rows, b.rows)
	b.rows -= rows
	for run := rows; rows > 0; rows -= run {
		if b.levels != nil {
			present := b.levels[0] == b.present
			run = slices.IndexFunc(b.levels[:rows], func(level byte) bool { return (level == b.present) != present })
			if run < 0 {
				run = rows
			}
			b.levels = b.levels[run:]
			if !present {
				for range run {
					dst.AppendNull()
				}
				continue
			}
		}
		if b.dictionary != nil {
			vec.AppendSelected(dst, b.values, b.indexes[:run:len(b.indexes)])
			b.indexes = b.indexes[run:]
		} else {
			vec.AppendRange(dst, b.values, b.next, b.next+run)
			b.next += run
		}
	}
}

// convertAll fills an empty vector, which may then share the memory of the data. It returns false if a value is invalid, or if the type has no fast path.
func convertAll(dst *schema.Vector, data encoding.Values) (valid bool) {
	switch kind, physical := dst.Type.Kind, data.Kind(); {
	case kind == schema.BigInt && physical == encoding.Int64:
		dst.Ints = data.Int64()
		valid = true
	case (kind == schema.Int || kind == schema.Date) && physical == encoding.Int32:
		ints := vec.Extend(&dst.Ints, len(data.Int32()))
		for i, n := range data.Int32() {
			ints[i] = int64(n)
		}
		valid = kind == schema.Int || !slices.ContainsFunc(ints, func(n int64) bool {
			return n < scalar.MinDate || n > scalar.MaxDate
		})
	case kind == schema.Double && physical == encoding.Double:
		dst.Floats = data.Double()
		valid = true
	case kind == schema.Decimal && physical == encoding.FixedLenByteArray:
		valid = convertDecimals(dst, data)
	case kind == schema.Decimal && physical == encoding.Int64:
		valid = widenDecimals(dst, data.Int64())
	case kind == schema.Decimal && physical == encoding.Int32:
		valid = widenDecimals(dst, data.Int32())
	case kind == schema.Timestamp && physical == encoding.Int64:
		dst.Ints = data.Int64()
		valid = !slices.ContainsFunc(dst.Ints, func(micros int64) bool {
			return micros < scalar.MinDate*scalar.MicrosPerDay || micros >= (scalar.MaxDate+1)*scalar.MicrosPerDay
		})
	case kind == schema.String && physical == encoding.ByteArray:
		valid = convertTexts(dst, data)
	}
	clear(vec.Extend(&dst.Nulls, max(len(dst.Ints), len(dst.Floats), len(dst.Decimals), len(dst.Offsets)-1)))
	return valid
}

func widenDecimals[T int32 | int64](dst *schema.Vector, digits []T) (valid bool) {
	limit := int64(scalar.Ten(min(dst.Type.Precision, scalar.Int64Digits)).Lo)
	values := vec.Extend(&dst.Decimals, len(digits))
	for i, n := range digits {
		if int64(n) >= limit || int64(n) <= -limit {
			return false
		}
		values[i] = schema.Int128(scalar.Widen(int64(n)))
	}
	return true
}

func convertDecimals(dst *schema.Vector, data encoding.Values) (valid bool) {
	digits, width := data.FixedLenByteArray()
	if width < 1 || width > 8 || !scalar.PowerOfTen(dst.Type.Precision).IsInt64() {
		return false
	}
	limit := scalar.PowerOfTen(dst.Type.Precision).Int64()
	for ; len(digits) >= width; digits = digits[width:] {
		n := int64(int8(digits[0]))
		for _, b := range digits[1:width] {
			n = n<<8 | int64(b)
		}
		if n >= limit || n <= -limit {
			return false
		}
		dst.Decimals = append(dst.Decimals, schema.Int128(scalar.Widen(n)))
	}
	return true
}

// convertTexts checks all the bytes in one call. Each value is then valid, unless one starts inside a character.
func convertTexts(dst *schema.Vector, data encoding.Values) (valid bool) {
	all, offsets := data.ByteArray()
	if len(offsets) == 0 {
		return true
	}
	dst.Data = all[offsets[0]:offsets[len(offsets)-1]]
	ends := vec.Extend(&dst.Offsets, len(offsets)-1)
	for i, end := range offsets[1:] {
		end := int(end - offsets[0])
		ends[i] = end
		if end < len(dst.Data) && !utf8.RuneStart(dst.Data[end]) {
			return false
		}
	}
	return utf8.Valid(dst.Data)
}
