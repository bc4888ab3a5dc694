package vec

import (
	"fmt"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/schema"
)

// AppendFrom adds a copy of a row of src, which has the same type.
func AppendFrom(dst, src *schema.Vector, row int) {
	switch kind := src.Type.Kind; {
	case src.Nulls[row]:
		dst.AppendNull()
	case kind == Coded:
		AppendFrom(dst, src.Children[0], int(src.Ints[row]))
	case IsFloat(kind):
		AppendFloat(dst, src.Floats[row])
	case kind == schema.Decimal:
		AppendDecimal(dst, scalar.Int128(src.Decimals[row]))
	case HoldsBytes(kind):
		AppendBytes(dst, src.Bytes(row))
	case IsComposite(kind):
		from, to := Items(src, row)
		for c, child := range src.Children {
			for i := from; i < to; i++ {
				AppendFrom(dst.Children[c], child, i)
			}
		}
		EndComposite(dst)
	default:
		AppendInt(dst, src.Ints[row])
	}
}

// AppendRange adds a copy of some rows of src, which has the same type.
func AppendRange(dst, src *schema.Vector, from, to int) {
	dst.Nulls = append(dst.Nulls, src.Nulls[from:to:src.Len()]...)
	switch kind := src.Type.Kind; {
	case IsFloat(kind):
		dst.Floats = append(dst.Floats, src.Floats[from:to]...)
	case kind == schema.Decimal:
		dst.Decimals = append(dst.Decimals, src.Decimals[from:to]...)
	case kind == schema.Struct:
	case len(src.Offsets) == 0:
		dst.Ints = append(dst.Ints, src.Ints[from:to]...)
	default:
		shift := dst.Offsets[len(dst.Offsets)-1] - src.Offsets[from]
		ends := Extend(&dst.Offsets, to-from)
		for i, end := range src.Offsets[from+1 : to+1] {
			ends[i] = end + shift
		}
		from, to = src.Offsets[from], src.Offsets[to]
		if HoldsBytes(kind) {
			dst.Data = append(dst.Data, src.Data[from:to]...)
		}
	}
	for i, child := range src.Children {
		AppendRange(dst.Children[i], child, from, to)
	}
}

// AppendBatch adds a copy of the rows of src, whose first columns are those of dst.
func AppendBatch(dst, src *schema.Batch) {
	for i, v := range dst.Vectors {
		AppendRange(v, src.Vectors[i], 0, src.Len)
	}
	dst.Len += src.Len
}

// AppendSelected is AppendFrom for each of some rows.
func AppendSelected(dst, src *schema.Vector, rows []int32) {
	mayBeNull := len(rows) < len(src.Nulls)/64 || AnyNull(src.Nulls)
	switch kind := src.Type.Kind; {
	case kind == Coded:
		var codes [256]int64
		for some := range slices.Chunk(rows, len(codes)) {
			gather(codes[:], src.Ints, some)
			appendGathered(dst, src.Children[0], codes[:len(some)], mayBeNull)
		}
	case HoldsBytes(kind) && haveFewGaps(rows):
		gatherRuns(dst, src, rows)
		gatherNulls(dst, src, rows, mayBeNull)
	default:
		appendGathered(dst, src, rows, mayBeNull)
	}
}

// index is a row's number, or a code.
type index interface{ int32 | int64 }

func appendGathered[I index](dst, src *schema.Vector, rows []I, mayBeNull bool) {
	switch kind := src.Type.Kind; {
	case IsComposite(kind):
		for _, row := range rows {
			AppendFrom(dst, src, int(row))
		}
		return
	case HoldsBytes(kind):
		gatherBytes(dst, src, rows)
	case IsFloat(kind):
		gather(Extend(&dst.Floats, len(rows)), src.Floats, rows)
	case kind == schema.Decimal:
		gather(Extend(&dst.Decimals, len(rows)), src.Decimals, rows)
	default:
		gather(Extend(&dst.Ints, len(rows)), src.Ints, rows)
	}
	gatherNulls(dst, src, rows, mayBeNull)
}

func gatherNulls[I index](dst, src *schema.Vector, rows []I, mayBeNull bool) {
	if nulls := Extend(&dst.Nulls, len(rows)); mayBeNull {
		gather(nulls, src.Nulls, rows)
	} else {
		clear(nulls)
	}
}

// AppendSelectedRows adds a copy of some rows of src, whose first columns are those of dst.
func AppendSelectedRows(dst, src *schema.Batch, rows []int32) {
	for i, v := range dst.Vectors {
		AppendSelected(v, src.Vectors[i], rows)
	}
	dst.Len += len(rows)
}

// haveFewGaps guesses whether some rows are long runs of neighbours, as deletes leave.
func haveFewGaps(rows []int32) bool {
	if len(rows) == 0 {
		return false
	}
	gaps := int(rows[len(rows)-1]-rows[0]) - (len(rows) - 1)
	return gaps >= 0 && gaps < len(rows)/8
}

// gatherRuns is gatherBytes with one copy for each run of neighbours.
func gatherRuns(dst, src *schema.Vector, rows []int32) {
	ends, offsets, data := Extend(&dst.Offsets, len(rows)), src.Offsets, dst.Data
	for i := 0; i < len(rows); {
		row := rows[i]
		start := offsets[row]
		for shift := len(data) - start; i < len(rows) && rows[i] == row; i++ {
			row++
			ends[i] = offsets[row] + shift
		}
		data = append(data, src.Data[start:offsets[row]]...)
	}
	dst.Data = data
}

func gatherBytes[I index](dst, src *schema.Vector, rows []I) {
	ends, offsets, at := Extend(&dst.Offsets, len(rows)), src.Offsets, len(dst.Data)
	size := at
	for i, row := range rows {
		size += offsets[row+1] - offsets[row]
		ends[i] = size
	}

	data, texts := slices.Grow(dst.Data, size-at+chunk)[:size], src.Data
	for i, row := range rows {
		if from, end := offsets[row], ends[i]; end-at <= chunk && from+chunk <= cap(texts) {
			putChunk(data, at, texts, from)
		} else {
			copy(data[at:end], texts[from:])
		}
		at = ends[i]
	}
	dst.Data = data
}

// AppendShort is append, for text that is usually short. Where both slices have room, it copies a fixed number of bytes, which
// costs less than a call. So it may overwrite the spare capacity of dst.
func AppendShort(dst, text []byte) []byte {
	const short = 2 * ShortBytes
	if at := len(dst); len(text) <= short && cap(text) >= short && cap(dst)-at >= short {
		// In halves, since for the whole the compiler would call memmove.
		into, from := dst[at:at+short], text[:short]
		*(*[short / 2]byte)(into) = [short / 2]byte(from)
		*(*[short / 2]byte)(into[short/2:]) = [short / 2]byte(from[short/2:])
		return dst[:at+len(text)]
	}
	return append(dst, text...)
}

func gather[T any, I index](picked, from []T, rows []I) {
	picked = picked[:len(rows)]
	for i, row := range rows {
		picked[i] = from[row]
	}
}

// Repeated returns v if it has enough rows. Otherwise v is a constant of one row: Repeated fills scratch with that many
// copies of it, and returns scratch.
func Repeated(v *schema.Vector, rows int, scratch *schema.Vector) *schema.Vector {
	if v.Len() >= rows {
		return v
	}
	if v.Len() != 1 {
		panic(fmt.Sprintf("a vector of %d rows is neither a constant nor a column of %d", v.Len(), rows))
	}
	scratch.Truncate(0)
	AppendFrom(scratch, v, 0)
	Repeat(scratch, rows)
	return scratch
}

// Repeat lengthens a vector whose rows are all the same, and which has one at least.
func Repeat(v *schema.Vector, rows int) {
	for v.Len() < rows {
		AppendRange(v, v, 0, min(v.Len(), rows-v.Len()))
	}
}

// Flattener expands the constant vectors in a scan's batches, which hold one row for all rows, into flat vectors.
type Flattener struct {
	flat    schema.Batch
	scratch []*schema.Vector
}

// Of returns batch with no constant. The result is valid until the next call. Every batch must have the same columns.
func (f *Flattener) Of(batch *schema.Batch) *schema.Batch {
	if f.scratch == nil {
		f.scratch = make([]*schema.Vector, len(batch.Vectors))
	}
	f.flat = schema.Batch{Columns: batch.Columns, Vectors: f.flat.Vectors[:0], Len: batch.Len}
	for i, v := range batch.Vectors {
		if v.Len() < batch.Len {
			v = Repeated(v, batch.Len, emptied(&f.scratch[i], v.Type))
		}
		f.flat.Vectors = append(f.flat.Vectors, v)
	}
	return &f.flat
}

// AppendSpread adds a row for each entry of nulls: NULL where it is set, and otherwise the next row of src, which must be used up.
func AppendSpread(dst, src *schema.Vector, nulls []bool) {
	spread(Extend(&dst.Nulls, len(nulls)), src.Nulls, nulls, true)
	switch kind := src.Type.Kind; {
	case IsFloat(kind):
		spread(Extend(&dst.Floats, len(nulls)), src.Floats, nulls, 0)
	case kind == schema.Decimal:
		spread(Extend(&dst.Decimals, len(nulls)), src.Decimals, nulls, schema.Int128{})
	case kind == schema.Struct:
		for i, child := range src.Children {
			AppendSpread(dst.Children[i], child, nulls)
		}
	case len(src.Offsets) == 0:
		spread(Extend(&dst.Ints, len(nulls)), src.Ints, nulls, 0)
	default:
		start, taken := dst.Offsets[len(dst.Offsets)-1], 0
		for _, null := range nulls {
			taken += 1 - int(scalar.Bit(null))
			dst.Offsets = append(dst.Offsets, start+src.Offsets[taken])
		}
		dst.Data = append(dst.Data, src.Data...)
		for i, child := range src.Children {
			AppendRange(dst.Children[i], child, 0, child.Len())
		}
	}
}

func spread[T any](into, values []T, nulls []bool, null T) {
	for row, isNull := range nulls {
		if into[row] = null; !isNull {
			into[row], values = values[0], values[1:]
		}
	}
}
