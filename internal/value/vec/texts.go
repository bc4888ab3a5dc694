package vec

import (
	"bytes"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/schema"
)

// Texts is one column formatted as text, ready for AppendLines. It reuses its memory.
type Texts struct {
	// Row i is Data[Offsets[i]:Offsets[i+1]]. Both slices may share memory with a vector.
	Data    []byte
	Offsets []int

	// Delimiter follows each cell in AppendJoined.
	Delimiter []byte

	dataBuffer    []byte
	offsetsBuffer []int
	narrowed      Int64s
}

// Fill sets t to the rows that fill appends to data. fill must store the end offset of each row in ends.
func (t *Texts) Fill(rows int, fill func(data []byte, ends []int) []byte) {
	t.offsetsBuffer = append(t.offsetsBuffer[:0], 0)
	t.dataBuffer = fill(t.dataBuffer[:0], Extend(&t.offsetsBuffer, rows))
	t.Data, t.Offsets = t.dataBuffer, t.offsetsBuffer
}

// Each fills t by calling format for each row.
func (t *Texts) Each(rows int, format func(dst []byte, row int) []byte) {
	t.Fill(rows, func(data []byte, ends []int) []byte {
		for row := range ends {
			data = format(data, row)
			ends[row] = len(data)
		}
		return data
	})
}

// Format fills t with the rows of v, formatted as by [schema.Vector.AppendText], and with null for each NULL.
func (t *Texts) Format(v *schema.Vector, rows int, null []byte) {
	switch kind := v.Type.Kind; {
	case HoldsBytes(kind) && kind != schema.Char && !AnyNull(v.Nulls):
		t.Data, t.Offsets = v.Data, v.Offsets[:rows+1]
		return
	case HoldsBytes(kind) && kind != schema.Char:
		t.Patch(v, rows, nil, func(dst []byte, _ int) []byte { return append(dst, null...) })
		return
	case IsInteger(kind), kind == schema.Date, kind == schema.Decimal && v.Type.Precision <= scalar.Int64Digits && v.Type.Scale < 8:
		t.formatWords(v, rows, null)
		return
	}
	t.Each(rows, func(dst []byte, row int) []byte {
		if v.Nulls[row] {
			return append(dst, null...)
		}
		return v.AppendText(dst, row)
	})
}

// formatWords is the fast path of Format, for values that fit one word.
func (t *Texts) formatWords(v *schema.Vector, rows int, null []byte) {
	values := t.narrowed.Of(v)[:rows]
	t.Fill(rows, func(data []byte, ends []int) []byte {
		for row := 0; row < rows; row++ {
			end := rows
			if at := bytes.IndexByte(Memory(v.Nulls[row:rows]), 1); at >= 0 {
				end = row + at
			}
			for row < end {
				var done int
				if v.Type.Kind == schema.Date {
					data, done = scalar.AppendDates(data, ends[row:end], values[row:end])
				} else {
					data, done = scalar.AppendSmall(data, ends[row:end], values[row:end], v.Type.Scale)
				}
				if row += done; row < end {
					data = v.AppendText(data, row)
					ends[row] = len(data)
					row++
				}
			}
			if row < rows {
				data = append(data, null...)
				ends[row] = len(data)
			}
		}
		return data
	})
}

// Patch fills t with the rows of a vector of text, as they are. It calls format for each NULL, and for each row that holds
// one of some offsets in the vector's data. An empty row holds none.
func (t *Texts) Patch(v *schema.Vector, rows int, marked []int, format func(dst []byte, row int) []byte) {
	if len(marked) == 0 && !AnyNull(v.Nulls) {
		t.Data, t.Offsets = v.Data, v.Offsets[:rows+1]
		return
	}

	t.Fill(rows, func(data []byte, ends []int) []byte {
		copied := 0 // of the vector's data
		for row, end := range v.Offsets[1 : rows+1] {
			if v.Nulls[row] || (len(marked) > 0 && marked[0] < end) {
				data, copied = format(append(data, v.Data[copied:v.Offsets[row]]...), row), end
				for len(marked) > 0 && marked[0] < end {
					marked = marked[1:]
				}
			}
			ends[row] = len(data) + end - copied
		}
		return append(data, v.Data[copied:v.Offsets[rows]]...)
	})
}

// AppendLines appends a line for each entry of ends, and sets the entry to where that line's terminator starts.
// There must be a column.
func AppendLines(dst []byte, ends []int, columns []Texts, separator, terminator []byte) []byte {
	for i := range columns {
		columns[i].Delimiter = append(columns[i].Delimiter[:0], separator...)
	}
	last := &columns[len(columns)-1]
	last.Delimiter = append(last.Delimiter[:0], terminator...)

	dst = AppendJoined(dst, ends, columns)
	for row := range ends {
		ends[row] -= len(terminator)
	}
	return dst
}

// AppendJoined appends each row's cells, each with its column's delimiter. It sets an entry of ends to where each row ends.
func AppendJoined(dst []byte, ends []int, columns []Texts) []byte {
	size := 0
	for i := range columns {
		t := &columns[i]
		size += t.Offsets[len(ends)] + len(ends)*len(t.Delimiter)
		t.Data, t.Delimiter = slices.Grow(t.Data, chunk), slices.Grow(t.Delimiter, chunk)
	}
	at := len(dst)
	dst = slices.Grow(dst, size+chunk)[:at+size]
	for row := range ends {
		at = putLine(dst, at, columns, row)
		ends[row] = at
	}
	return dst
}

// chunk is the number of bytes that putLine copies at a time. A copy of a fixed size costs less than a call to memmove.
// The bytes that it writes past the end of one cell are overwritten by the next.
const chunk = 32

// putLine needs a chunk of room after dst, and after each column's data and delimiter.
func putLine(dst []byte, at int, columns []Texts, row int) int {
	for i := range columns {
		t := &columns[i]
		from, end := t.Offsets[row], t.Offsets[row+1]
		for putChunk(dst, at, t.Data, from); end-from > chunk; putChunk(dst, at, t.Data, from) {
			at, from = at+chunk, from+chunk
		}
		at += end - from

		if len(t.Delimiter) == 1 {
			dst[at] = t.Delimiter[0]
		} else if putChunk(dst, at, t.Delimiter, 0); len(t.Delimiter) > chunk {
			copy(dst[at:], t.Delimiter)
		}
		at += len(t.Delimiter)
	}
	return at
}

// putChunk copies in two halves: for a whole chunk the compiler would call memmove.
func putChunk(dst []byte, at int, src []byte, from int) {
	into, text := dst[at:at+chunk:at+chunk], src[from:from+chunk:from+chunk]
	*(*[chunk / 2]byte)(into) = [chunk / 2]byte(text)
	*(*[chunk / 2]byte)(into[chunk/2:]) = [chunk / 2]byte(text[chunk/2:])
}
