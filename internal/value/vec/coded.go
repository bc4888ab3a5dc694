package vec

import "github.com/skep/skep/schema"

// Coded is the kind of a vector whose rows are codes, in Ints, for the entries of a dictionary, which is its one child.
// A NULL is an entry too, and is also marked in Nulls. Work on each value can then be done once for each entry.
//
// A dictionary may grow, but its entries never change, so its address identifies it from one batch to the next.
// Only [AppendFrom], [AppendSelected] and a [Buffer] take such a vector, and a scan returns one only if asked.
const Coded schema.Kind = 120

// DictionaryOf returns nil unless v is coded.
func DictionaryOf(v *schema.Vector) *schema.Vector {
	if v.Type.Kind != Coded {
		return nil
	}
	return v.Children[0]
}

// AppendDecoded adds all the rows of a vector that may be coded.
func AppendDecoded(dst, src *schema.Vector) {
	if dictionary := DictionaryOf(src); dictionary != nil {
		appendGathered(dst, dictionary, src.Ints, AnyNull(src.Nulls))
	} else {
		AppendRange(dst, src, 0, src.Len())
	}
}

// Buffer is the memory of one column, which may be coded in one batch and flat in the next. A vector that it returns is
// valid until the same method is called again.
type Buffer struct {
	flat, selected *schema.Vector
	coded          schema.Vector
	codes          []int64
}

// Coded returns a vector that shares some codes. Unless mayBeNull is set, none of them may stand for NULL.
func (b *Buffer) Coded(dictionary *schema.Vector, codes []int64, mayBeNull bool) *schema.Vector {
	v := &b.coded
	v.Type.Kind, v.Ints, v.Children, v.Nulls = Coded, codes, append(v.Children[:0], dictionary), v.Nulls[:0]
	if nulls := Extend(&v.Nulls, len(codes)); mayBeNull {
		gather(nulls, dictionary.Nulls, codes)
	} else {
		clear(nulls)
	}
	return v
}

// Select returns some rows of v, which stay coded if it is. It shares its memory with Coded.
func (b *Buffer) Select(v *schema.Vector, rows []int32) *schema.Vector {
	if dictionary := DictionaryOf(v); dictionary != nil {
		b.codes = b.codes[:0]
		gather(Extend(&b.codes, len(rows)), v.Ints, rows)
		return b.Coded(dictionary, b.codes, AnyNull(v.Nulls))
	}
	AppendSelected(emptied(&b.selected, v.Type), v, rows)
	return b.selected
}

// Flat returns v, decoded if it is coded.
func (b *Buffer) Flat(v *schema.Vector) *schema.Vector {
	dictionary := DictionaryOf(v)
	if dictionary == nil {
		return v
	}
	AppendDecoded(emptied(&b.flat, dictionary.Type), v)
	return b.flat
}

func emptied(v **schema.Vector, t schema.Type) *schema.Vector {
	if *v == nil {
		*v = schema.NewVector(t)
	}
	(*v).Truncate(0)
	return *v
}

// RowSelector takes some rows of batches that all have the same columns, and keeps their codes.
type RowSelector struct {
	buffers []Buffer
	batch   schema.Batch
}

// Select returns a batch that is valid until the next call, and for as long as the given one is.
func (s *RowSelector) Select(batch *schema.Batch, rows []int32) *schema.Batch {
	if len(rows) == batch.Len {
		return batch
	}
	if s.buffers == nil {
		s.buffers = make([]Buffer, len(batch.Vectors))
	}
	s.batch = schema.Batch{Columns: batch.Columns, Vectors: s.batch.Vectors[:0], Len: len(rows)}
	for i, v := range batch.Vectors {
		s.batch.Vectors = append(s.batch.Vectors, s.buffers[i].Select(v, rows))
	}
	return &s.batch
}

// AllRows has the number of each row of a full batch. It must not be changed.
var AllRows = func() (rows [BatchRows]int32) {
	for row := range rows {
		rows[row] = int32(row)
	}
	return rows
}()
