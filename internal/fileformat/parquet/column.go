package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// column reads a leaf column of a row group, in the table's type. It has an entry for each value, and for each NULL or
// empty collection at or above it. So it is a [rowgroup.Column] if it is in no list.
type column struct {
	field     *parquet.Column
	converter *converter
	pages     *pages
	entries   *rowgroup.Entries // nil until a dictionary has been read

	toSkip int // entries
	left   int // those of the current page that have not been passed

	// These are the unread part of the current page. Its values are either codes or plain.
	repetitions, definitions, codes hybrid
	plain                           stored
	isCoded                         bool

	coder       rowgroup.Coder
	nulls       []bool
	pickedCodes []int64
	indexes     []int32
	present     *schema.Vector
}

// Skip implements [rowgroup.Column].
func (c *column) Skip(n int) { c.toSkip += n }

// Limit implements [rowgroup.Column]. A batch ends with its page.
func (c *column) Limit(n int) (int, error) {
	if !c.seek() {
		tooFewValues()
	}
	if c.isCoded {
		n = min(n, vec.BatchBytes/(c.entries.Longest()+1)+1)
	}
	return min(n, c.left), nil
}

// seek passes the skipped entries, and reports whether one follows.
func (c *column) seek() bool {
	for c.toSkip >= c.left {
		c.toSkip, c.left = c.toSkip-c.left, 0
		if !c.pages.next() {
			return false
		}

		switch header := &c.pages.header; header.Type {
		case format.DictionaryPage:
			c.readDictionary(int(header.DictionaryPageHeader.V.NumValues))
		case format.DataPage, format.DataPageV2:
			if c.left = int(header.DataPageHeader.V.NumValues) + int(header.DataPageHeaderV2.V.NumValues); c.left < 0 {
				tooFewValues()
			}
			if c.toSkip < c.left {
				c.openPage()
			}
		case format.IndexPage:
		default:
			rowgroup.Corrupt("a page is of no known kind")
		}
	}

	for c.toSkip > 0 {
		n := min(c.toSkip, vec.BatchRows)
		if _, present := c.takeNulls(n); c.isCoded {
			c.codes.take(present)
		} else {
			c.plain.cut(present)
		}
		c.toSkip -= n
	}
	return true
}

func (c *column) readDictionary(count int) {
	values := c.pages.decodeValues(c.field.Type(), format.Plain, c.pages.expand(c.pages.body()), max(count, 0))
	c.useDictionary(values, count)
}

func (c *column) useDictionary(values stored, count int) {
	converted := schema.NewVector(c.converter.target)
	var problems []datasource.Problem
	for first := 0; first < count; first += vec.BatchRows {
		n := min(count-first, vec.BatchRows)
		for _, problem := range c.converter.appendAll(converted, values.cut(n), vec.AllRows[:n]) {
			problem.Row += first
			problems = append(problems, problem)
		}
		if first == 0 && count > n && count <= n+values.count() {
			vec.Reserve(converted, count/n+1)
		}
	}
	c.entries = rowgroup.NewEntries(converted, problems)
}

func (c *column) openPage() {
	body, encoding := c.openLevels()
	isBoolean := c.field.Type().Kind() == parquet.Boolean
	c.isCoded = isBoolean || encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // Hive writes it
	if isBoolean && c.entries == nil {
		c.useDictionary(booleans, 2)
	}

	switch {
	case !c.isCoded:
		c.plain = c.pages.decodeValues(c.field.Type(), encoding, body, c.left)
	case c.entries == nil:
		rowgroup.Corrupt("a page lacks its dictionary")
	case len(body) == 0: // all are NULL
		c.codes.reset(nil, 0)
	case isBoolean && encoding == format.Plain:
		c.codes.reset(body, 1)
		c.codes.packed = 8 * len(body)
	case isBoolean && encoding == format.RLE:
		c.codes.reset(withLength(&body), 1)
	case isBoolean:
		rowgroup.Corrupt("booleans cannot have the encoding %s", encoding)
	default:
		c.codes.reset(body[1:], int(body[0]))
	}
}

// openLevels starts on the page's levels, and returns its values.
func (c *column) openLevels() (values rowgroup.Bytes, _ format.Encoding) {
	repetitionBits, definitionBits := bits.Len(uint(c.field.MaxRepetitionLevel())), bits.Len(uint(c.field.MaxDefinitionLevel()))
	body := c.pages.body()
	if c.pages.header.Type == format.DataPageV2 {
		header := &c.pages.header.DataPageHeaderV2.V
		c.repetitions.reset(body.Take(int64(header.RepetitionLevelsByteLength)), repetitionBits)
		c.definitions.reset(body.Take(int64(header.DefinitionLevelsByteLength)), definitionBits)
		if !header.IsCompressed.Valid || header.IsCompressed.V {
			body = c.pages.expand(body)
		}
		return body, header.Encoding
	}

	header := &c.pages.header.DataPageHeader.V
	body = c.pages.expand(body)
	open := func(levels *hybrid, width int, encoding format.Encoding) {
		if width > 0 && encoding != format.RLE {
			rowgroup.Corrupt("its levels have the encoding %s, which no writer has used since 2013", encoding)
		} else if width > 0 {
			levels.reset(withLength(&body), width)
		}
	}
	open(&c.repetitions, repetitionBits, header.RepetitionLevelEncoding)
	open(&c.definitions, definitionBits, header.DefinitionLevelEncoding)
	return body, header.Encoding
}

func withLength(data *rowgroup.Bytes) []byte {
	return data.Take(int64(binary.LittleEndian.Uint32(data.Take(4))))
}

// takeNulls passes the levels of n entries. It says which have no value, or returns nil if all have one.
func (c *column) takeNulls(n int) (nulls []bool, present int) {
	c.left -= n
	defined := int64(c.field.MaxDefinitionLevel())
	if defined == 0 || c.definitions.passRepeats(defined, n) {
		return nil, n
	}
	return c.nullsAt(c.definitions.take(n))
}

func (c *column) nullsAt(definitions []int64) (nulls []bool, present int) {
	defined := int64(c.field.MaxDefinitionLevel())
	c.nulls = c.nulls[:0]
	nulls = vec.Extend(&c.nulls, len(definitions))
	var signs int64
	for i, level := range definitions {
		nulls[i] = level != defined
		signs |= defined - level
	}
	if signs < 0 {
		rowgroup.Corrupt("a level is deeper than its column")
	}
	if present = vec.CountPresent(nulls); present == len(nulls) {
		return nil, present
	}
	return nulls, present
}

// Read implements [rowgroup.Column].
func (c *column) Read(dst *schema.Vector, n int) (*schema.Vector, []datasource.Problem) {
	nulls, present := c.takeNulls(n)
	return c.readValues(dst, nulls, present, vec.AllRows[:present])
}

// ReadPicked implements [rowgroup.PickingColumn].
func (c *column) ReadPicked(dst *schema.Vector, n int, picked []int32) (*schema.Vector, []datasource.Problem) {
	nulls, present := c.takeNulls(n)
	if nulls == nil {
		return c.readValues(dst, nil, present, picked)
	}

	// First each row's index among the values, and then only those of the picked rows that have one.
	c.indexes = c.indexes[:0]
	indexes, before := vec.Extend(&c.indexes, n), int32(0)
	for row, null := range nulls {
		indexes[row] = before
		before += 1 - int32(scalar.Bit(null))
	}
	count := 0
	for i, row := range picked {
		null := nulls[row]
		nulls[i], indexes[count] = null, indexes[row]
		count += 1 - int(scalar.Bit(null))
	}
	return c.readValues(dst, nulls[:len(picked)], present, indexes[:count])
}

// readValues passes n values, and returns those at some indexes, in the rows that are not NULL.
func (c *column) readValues(dst *schema.Vector, nulls []bool, n int, indexes []int32) (*schema.Vector, []datasource.Problem) {
	switch {
	case c.isCoded && len(indexes) == n:
		return c.coder.Of(c.entries, c.codes.take(n), nulls)
	case c.isCoded:
		c.pickedCodes = c.pickedCodes[:0]
		codes, picked := c.codes.take(n), vec.Extend(&c.pickedCodes, len(indexes))
		for i, index := range indexes {
			picked[i] = codes[index]
		}
		return c.coder.Of(c.entries, picked, nulls)
	case nulls == nil:
		return dst, c.converter.appendAll(dst, c.plain.cut(n), indexes)
	}

	c.present.Truncate(0)
	problems := c.converter.appendAll(c.present, c.plain.cut(n), indexes)
	return dst, rowgroup.AppendSpread(dst, c.present, nulls, problems)
}
