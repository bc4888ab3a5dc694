package sorter

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// block is the rows of one batch. A row has a bit for each column's NULL, a field of a fixed width for each column, and then
// the bytes of its texts. The field of a text is its length.
type block struct {
	data   []byte
	starts []int // of each row, and then the end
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
	cursors []int // where each row's next text is
	fetched block // the rows that are being unpacked
}

// slack follows the rows, so that a short text can be copied in whole words.
const slack = 2 * vec.ShortBytes

func widthOf(t schema.Type) int {
	switch {
	case vec.IsComposite(t.Kind):
		return 0
	case t.Kind == schema.Decimal && t.Precision > scalar.Int64Digits:
		return 16
	case vec.HoldsBytes(t.Kind), t.Kind == schema.Date, t.Kind == schema.Boolean, vec.IsInteger(t.Kind) && t.Kind != schema.BigInt:
		return 4
	}
	return 8
}

func (p *packer) nullBytes() int { return (len(p.columns) + 7) / 8 }

func (p *packer) fixedBytes() int {
	size := p.nullBytes()
	for _, column := range p.columns {
		size += widthOf(column.Type)
	}
	return size
}

// startCursors sets each row's cursor to the end of its fields.
func (p *packer) startCursors(starts []int) []int {
	fixed := p.fixedBytes()
	p.cursors = append(p.cursors[:0], starts...)
	for row := range p.cursors {
		p.cursors[row] += fixed
	}
	return p.cursors
}

func (p *packer) pack(batch *schema.Batch) block {
	vectors, b := batch.Vectors[:len(p.columns)], block{starts: make([]int, batch.Len+1)}
	fixed := p.fixedBytes()
	for row := range b.starts {
		b.starts[row] = row * fixed
	}
	for _, v := range vectors {
		for row := 0; row < len(b.starts) && vec.HoldsBytes(v.Type.Kind); row++ {
			b.starts[row] += v.Offsets[row] - v.Offsets[0]
		}
	}
	b.data = make([]byte, b.starts[batch.Len], b.starts[batch.Len]+slack)

	starts := b.starts[:batch.Len]
	cursors, field := p.startCursors(starts), p.nullBytes()
	for i, v := range vectors {
		for row := 0; row < batch.Len && (row > 0 || vec.AnyNull(v.Nulls)); row++ {
			b.data[starts[row]+i/8] |= byte(scalar.Bit(v.Nulls[row])) << (i % 8)
		}
		if vec.IsComposite(v.Type.Kind) {
			b.nested = append(b.nested, make([]*schema.Vector, i+1-len(b.nested))...)
			b.nested[i] = schema.NewVector(v.Type)
			vec.AppendRange(b.nested[i], v, 0, batch.Len)
		} else {
			packColumn(b.data, field, starts, cursors, v)
		}
		field += widthOf(v.Type)
	}
	return b
}

func packColumn(data []byte, field int, starts, cursors []int, v *schema.Vector) {
	order, fields := binary.LittleEndian, data[field:]
	switch kind, width := v.Type.Kind, widthOf(v.Type); {
	case vec.HoldsBytes(kind):
		for row, start := range starts {
			text := v.Data[v.Offsets[row]:v.Offsets[row+1]]
			order.PutUint32(fields[start:], uint32(len(text)))
			cursors[row] += copy(data[cursors[row]:], text)
		}
	case vec.IsFloat(kind):
		for row, start := range starts {
			order.PutUint64(fields[start:], math.Float64bits(v.Floats[row]))
		}
	case kind == schema.Decimal:
		for row, start := range starts {
			if order.PutUint64(fields[start:], v.Decimals[row].Lo); width == 16 {
				order.PutUint64(fields[start+8:], uint64(v.Decimals[row].Hi))
			}
		}
	case width == 4:
		for row, start := range starts {
			order.PutUint32(fields[start:], uint32(v.Ints[row]))
		}
	default:
		for row, start := range starts {
			order.PutUint64(fields[start:], uint64(v.Ints[row]))
		}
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

// unpack makes a batch hold the rows with some ids, or the first of them if they are long.
func (p *packer) unpack(batch *schema.Batch, blocks []block, ids []int32) {
	starts := p.fetch(blocks, ids)
	data, cursors, field := p.fetched.data, p.startCursors(starts), p.nullBytes()

	var anyNull byte
	batch.Reset()
	for i, v := range batch.Vectors {
		if i%8 == 0 {
			anyNull = 0
			for _, start := range starts {
				anyNull |= data[start+i/8]
			}
		}
		if vec.IsComposite(v.Type.Kind) {
			for _, id := range ids[:len(starts)] {
				vec.AppendFrom(v, blocks[id>>rowBits].nested[i], int(id&rowMask))
			}
			continue
		}

		nulls := vec.Extend(&v.Nulls, len(starts))
		clear(nulls)
		for row := 0; row < len(starts) && anyNull>>(i%8)&1 == 1; row++ {
			nulls[row] = data[starts[row]+i/8]>>(i%8)&1 == 1
		}
		unpackColumn(v, data, field, starts, cursors)
		field += widthOf(v.Type)
	}
	batch.Len = len(starts)
}

func unpackColumn(v *schema.Vector, data []byte, field int, starts, cursors []int) {
	order, fields := binary.LittleEndian, data[field:]
	switch kind, width := v.Type.Kind, widthOf(v.Type); {
	case vec.HoldsBytes(kind):
		texts, ends := v.Data, vec.Extend(&v.Offsets, len(starts))
		for row, start := range starts {
			from := cursors[row]
			cursors[row] += int(order.Uint32(fields[start:]))
			texts = vec.AppendShort(texts, data[from:cursors[row]])
			ends[row] = len(texts)
		}
		v.Data = texts
	case vec.IsFloat(kind):
		values := vec.Extend(&v.Floats, len(starts))
		for row, start := range starts {
			values[row] = math.Float64frombits(order.Uint64(fields[start:]))
		}
	case kind == schema.Decimal:
		values := vec.Extend(&v.Decimals, len(starts))
		for row, start := range starts {
			if values[row] = schema.Int128(scalar.Widen(int64(order.Uint64(fields[start:])))); width == 16 {
				values[row].Hi = int64(order.Uint64(fields[start+8:]))
			}
		}
	case width == 4:
		values := vec.Extend(&v.Ints, len(starts))
		for row, start := range starts {
			values[row] = int64(int32(order.Uint32(fields[start:])))
		}
	default:
		values := vec.Extend(&v.Ints, len(starts))
		for row, start := range starts {
			values[row] = int64(order.Uint64(fields[start:]))
		}
	}
}
