package orc

import (
	"cmp"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// directBytes reads text or binary that is stored as lengths and bytes.
func directBytes(data *input, lengths *runReader[int64]) values {
	var raw *schema.Vector
	return values{
		size: func(n, _ int) int { return sumOfLengths(lengths.peek(n)) },
		read: func(dst *schema.Vector, n int) (problems []datasource.Problem) {
			first := dst.Len()
			dst.Data = data.appendTo(dst.Data, appendOffsets(dst, lengths.take(n)))
			if evolve.IsExactText(dst, first) {
				return nil
			}
			raw = cmp.Or(raw, schema.NewVector(dst.Type))
			raw.Truncate(0)
			vec.AppendRange(raw, dst, first, first+n)
			dst.Truncate(first)
			for row := range n {
				if status := evolve.AppendText(dst, raw.Bytes(row)); status != scalar.Exact {
					problems = evolve.AppendAt(problems, evolve.Problem(status, string(raw.Bytes(row)), dst.Type), row)
				}
			}
			return problems
		},
	}
}

// dictionaryOf reads the column's dictionary, unless the scan of another part of the stripe has.
func (o *streamOpener) dictionaryOf(t schema.Type) *rowgroup.Entries {
	s := o.stripe
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.dictionaries[o.column]; d != nil {
		return d
	}
	whole := &streamOpener{groupScan: o.groupScan, column: o.column}
	stored := directBytes(whole.bytes(dictionaryStream), whole.integers(lengthStream, unsigned))
	entries, count := schema.NewVector(t), int(sane(s.encodings[o.column].GetDictionarySize()))
	var problems []datasource.Problem
	for first := 0; first < count; first += vec.BatchRows {
		n := min(count-first, vec.BatchRows)
		// Only one entry can be empty, which bounds the entries by the bytes that are really there.
		if size := len(entries.Data) + stored.size(n, maxRowBytes); size > maxRowBytes || size < (first+n)/2 && t.Kind != schema.Char {
			rowgroup.Corrupt("a dictionary has an impossible size")
		}
		for _, problem := range stored.read(entries, n) {
			problem.Row += first
			problems = append(problems, problem)
		}
		if entries.Len() > maxRowBytes/16 {
			rowgroup.Corrupt("a dictionary has too many entries")
		}
	}
	s.dictionaries[o.column] = rowgroup.NewEntries(entries, problems)
	return s.dictionaries[o.column]
}

func codedBytes(entries *rowgroup.Entries, codes *runReader[int64]) values {
	var coder rowgroup.Coder
	coded := func(n int, nulls []bool) (*schema.Vector, []datasource.Problem) {
		return coder.Of(entries, codes.take(n), nulls)
	}
	return values{
		coded: coded,
		size: func(n, limit int) int {
			if most := n * entries.Longest(); most <= limit/16 {
				return most
			}
			return entries.Size(codes.peek(n))
		},
		read: func(dst *schema.Vector, n int) []datasource.Problem {
			v, problems := coded(n, nil)
			vec.AppendDecoded(dst, v)
			return problems
		},
	}
}
