package sorter

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// block is the rows of one batch. A row has a bit for each column's NULL, its fields, and then the bytes of its texts.
// A field is a signed number: a value, half of a long decimal, or the length of a text.
type block struct {
	data   []byte
	starts []int // of each row, and then the end
	widths []int // of the fields, in bytes
	// nested has the vectors of the arrays, maps and structs, by column. It is nil if there are none.
	nested []*schema.Vector
}

func (b *block) size() int {
	size := len(b.data) + 8*len(b.starts)
	for _, v := range b.nested {
		if v != nil {
			size += vec.Size(v)
		}
	}
	return size
}

// packer turns batches into blocks, and back.
type packer struct {
	columns []schema.Column
	widths  []int     // the most that each field has needed; blocks share it, so it is never changed in place
	fields  [][]int64 // of the batch that is being packed
	scratch [][]int64 // for the fields that are no vector's own integers

	fetched block // the rows that are being unpacked
	cursors []int // where each one's next text is
}

// slack follows the rows, so that a field or a short text can be copied in whole words.
const slack = 2 * vec.ShortBytes

func isLongDecimal(t schema.Type) bool {
	return t.Kind == schema.Decimal && t.Precision > scalar.Int64Digits
}

func (p *packer) nullBytes() int { return (len(p.columns) + 7) / 8 }

func (p *packer) fixedBytes(widths []int) int {
	size := p.nullBytes()
	for _, width := range widths {
		size += width
	}
	return size
}

// spare returns the memory for some values of a field.
func (p *packer) spare(field, rows int) []int64 {
	p.scratch = append(p.scratch, make([][]int64, max(field+1-len(p.scratch), 0))...)
	p.scratch[field] = slices.Grow(p.scratch[field][:0], rows)[:rows]
	return p.scratch[field]
}

func (p *packer) addFields(v *schema.Vector, rows int) {
	newField := func() []int64 {
		p.fields = append(p.fields, p.spare(len(p.fields), rows))
		return p.fields[len(p.fields)-1]
	}

	switch kind := v.Type.Kind; {
	case vec.IsComposite(kind):
	case vec.HoldsBytes(kind):
		lengths := newField()
		for row := range lengths {
			lengths[row] = int64(v.Offsets[row+1] - v.Offsets[row])
		}
	case vec.IsFloat(kind):
		words := newField()
		for row := range words {
			words[row] = int64(math.Float64bits(v.Floats[row]))
		}
	case kind == schema.Decimal:
		lows := newField()
		for row := range lows {
			lows[row] = int64(v.Decimals[row].Lo)
		}
		if isLongDecimal(v.Type) {
			highs := newField()
			for row := range highs {
				highs[row] = v.Decimals[row].Hi
			}
		}
	default:
		p.fields = append(p.fields, v.Ints[:rows])
	}
}

// widen makes each field as wide as the batch's values need. Widths double, so that they seldom change.
func (p *packer) widen() {
	widths := make([]int, len(p.fields))
	copy(widths, p.widths)
	for i, values := range p.fields {
		var magnitudes int64
		for _, n := range values {
			magnitudes |= n ^ n>>63
		}
		widths[i] = max(widths[i], 1<<bits.Len(uint(bits.Len64(uint64(magnitudes))/8)))
	}
	if !slices.Equal(widths, p.widths) {
		p.widths = widths
	}
}

func (p *packer) pack(batch *schema.Batch) block {
	vectors := batch.Vectors[:len(p.columns)]
	p.fields = p.fields[:0]
	for _, v := range vectors {
		p.addFields(v, batch.Len)
	}
	p.widen()

	b := layOut(vectors, batch.Len, p.fixedBytes(p.widths))
	b.widths = p.widths
	starts, at := b.starts[:batch.Len], p.nullBytes()
	for i, values := range p.fields {
		putField(b.data[at:cap(b.data)], b.widths[i], starts, values)
		at += b.widths[i]
	}

	for i, v := range vectors {
		for row := 0; row < batch.Len && (row > 0 || vec.AnyNull(v.Nulls)); row++ {
			b.data[starts[row]+i/8] |= byte(scalar.Bit(v.Nulls[row])) << (i % 8)
		}
		if vec.IsComposite(v.Type.Kind) {
			b.nested = append(b.nested, make([]*schema.Vector, i+1-len(b.nested))...)
			b.nested[i] = schema.NewVector(v.Type)
			vec.AppendRange(b.nested[i], v, 0, batch.Len)
		}
	}
	return b
}

// layOut returns a block whose rows have their texts, after some bytes of zeros.
func layOut(vectors []*schema.Vector, rows, fixed int) block {
	var texts []*schema.Vector
	size := rows * fixed
	for _, v := range vectors {
		if vec.HoldsBytes(v.Type.Kind) {
			texts, size = append(texts, v), size+v.Offsets[rows]-v.Offsets[0]
		}
	}

	data, starts := make([]byte, 0, size+slack), make([]int, rows+1)
	for row := range rows {
		*(*[slack]byte)(data[len(data) : len(data)+slack]) = [slack]byte{} // what the copy of the last text overran
		data = data[:len(data)+fixed]
		for _, v := range texts {
			data = vec.AppendShort(data, v.Data[v.Offsets[row]:v.Offsets[row+1]])
		}
		starts[row+1] = len(data)
	}
	return block{data: data, starts: starts}
}

func putField(data []byte, width int, starts []int, values []int64) {
	mask := uint64(math.MaxUint64) >> (64 - 8*width)
	for row, start := range starts {
		word := data[start : start+8]
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|uint64(values[row])&mask)
	}
}

// fetch copies the rows with some ids together, or the first of them if they are long.
func (p *packer) fetch(blocks []block, ids []int32) (starts []int) {
	const cacheLine = 64

	// These loads do not wait for each other, so their misses overlap.
	f, touched := &p.fetched, byte(0)
	for _, id := range ids {
		b := &blocks[id>>rowBits]
		start, end := b.starts[id&rowMask], b.starts[id&rowMask+1]
		touched += b.data[start] + b.data[min(start+cacheLine, end-1)] + b.data[end-1]
	}
	f.data, f.starts = append(f.data[:0], touched), f.starts[:0]

	for _, id := range ids {
		b := &blocks[id>>rowBits]
		f.starts = append(f.starts, len(f.data))
		if f.data = append(f.data, b.data[b.starts[id&rowMask]:b.starts[id&rowMask+1]]...); len(f.data) > vec.BatchBytes {
			break
		}
	}
	f.data = slices.Grow(f.data, slack)
	return f.starts
}

// unpack makes a batch hold the rows with some ids, or the first of them if they are long. Their widths must be the same.
func (p *packer) unpack(batch *schema.Batch, blocks []block, ids []int32) {
	starts := p.fetch(blocks, ids)
	p.unpackFields(batch, p.fetched.data, starts, blocks[ids[0]>>rowBits].widths)
	for i, v := range batch.Vectors {
		for row := 0; row < batch.Len && vec.IsComposite(v.Type.Kind); row++ {
			vec.AppendFrom(v, blocks[ids[row]>>rowBits].nested[i], int(ids[row]&rowMask))
		}
	}
}

// repack gives the latest widths to a block, if it has earlier ones.
func (p *packer) repack(b *block, batch *schema.Batch) {
	if slices.Equal(b.widths, p.widths) {
		return
	}
	p.unpackFields(batch, b.data, b.starts[:len(b.starts)-1], b.widths)
	for i, v := range b.nested {
		if v != nil {
			vec.AppendRange(batch.Vectors[i], v, 0, batch.Len)
		}
	}
	*b = p.pack(batch)
}

// unpackFields fills the columns of a batch, but for its arrays, maps and structs.
func (p *packer) unpackFields(batch *schema.Batch, data []byte, starts, widths []int) {
	batch.Reset()
	batch.Len = len(starts)

	fixed := p.fixedBytes(widths)
	p.cursors = append(p.cursors[:0], starts...)
	for row := range p.cursors {
		p.cursors[row] += fixed
	}

	fields := fieldReader{data: data[p.nullBytes():cap(data)], starts: starts, widths: widths}
	var anyNull byte
	for i, v := range batch.Vectors {
		if i%8 == 0 {
			anyNull = 0
			for _, start := range starts {
				anyNull |= data[start+i/8]
			}
		}
		if vec.IsComposite(v.Type.Kind) {
			continue
		}

		nulls := vec.Extend(&v.Nulls, len(starts))
		clear(nulls)
		for row := 0; row < len(starts) && anyNull>>(i%8)&1 == 1; row++ {
			nulls[row] = data[starts[row]+i/8]>>(i%8)&1 == 1
		}
		p.unpackColumn(v, data, &fields)
	}
}

// fieldReader goes through the fields of some rows.
type fieldReader struct {
	data           []byte // from the next field of a row that starts at 0
	starts, widths []int
}

func (r *fieldReader) next(values []int64) []int64 {
	data, unused := r.data, uint(64-8*r.widths[0])&63
	for row, start := range r.starts {
		values[row] = int64(binary.LittleEndian.Uint64(data[start:start+8])) << unused >> unused
	}
	r.data, r.widths = data[r.widths[0]:], r.widths[1:]
	return values
}

func (p *packer) unpackColumn(v *schema.Vector, data []byte, fields *fieldReader) {
	rows := len(fields.starts)
	switch kind, spare := v.Type.Kind, p.spare(0, rows); {
	case vec.HoldsBytes(kind):
		texts, ends, cursors := v.Data, vec.Extend(&v.Offsets, rows), p.cursors
		for row, length := range fields.next(spare) {
			from := cursors[row]
			cursors[row] += int(length)
			texts = vec.AppendShort(texts, data[from:cursors[row]])
			ends[row] = len(texts)
		}
		v.Data = texts
	case vec.IsFloat(kind):
		values := vec.Extend(&v.Floats, rows)
		for row, word := range fields.next(spare) {
			values[row] = math.Float64frombits(uint64(word))
		}
	case kind == schema.Decimal:
		values := vec.Extend(&v.Decimals, rows)
		for row, low := range fields.next(spare) {
			values[row] = schema.Int128(scalar.Widen(low))
		}
		if isLongDecimal(v.Type) {
			for row, high := range fields.next(spare) {
				values[row].Hi = high
			}
		}
	default:
		fields.next(vec.Extend(&v.Ints, rows))
	}
}
