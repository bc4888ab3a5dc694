package datasource

import (
	"math"
	"math/bits"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// ValueSet is the values of a long IN list, or the keys of a join. Equal means what it does to [vec.Compare]. It is safe for concurrent use.
type ValueSet struct {
	ints     intSet // floats too
	decimals map[schema.Int128]bool
	texts    map[string]bool
}

// NewValueSet returns the set of some primitive values. It leaves out NULL.
func NewValueSet(values *schema.Vector) *ValueSet {
	s := &ValueSet{decimals: map[schema.Int128]bool{}, texts: map[string]bool{}}
	var ints []int64
	for row := range values.Len() {
		switch kind := values.Type.Kind; {
		case values.Nulls[row]:
		case vec.HoldsBytes(kind):
			s.texts[string(values.Bytes(row))] = true
		case vec.IsFloat(kind):
			ints = append(ints, floatKey(values.Floats[row]))
		case kind == schema.Decimal:
			s.decimals[values.Decimals[row]] = true
		default:
			ints = append(ints, values.Ints[row])
		}
	}
	s.ints = newIntSet(ints)
	return s
}

// hasWithin reports whether the set has an integer from low to high.
func (s *ValueSet) hasWithin(low, high int64) bool {
	i, _ := slices.BinarySearch(s.ints.sorted, low)
	return i < len(s.ints.sorted) && s.ints.sorted[i] <= high
}

// intSet has a bit for each integer from the least on. If those would be too many, an integer's bit is found by a hash, and
// one that is set must be checked.
type intSet struct {
	sorted  []int64
	bits    []uint64
	least   int64
	factor  uint64
	shift   uint
	isExact bool
}

func newIntSet(values []int64) intSet {
	const maxBitsForEach, anywayBits = 256, 1 << 23
	if !slices.IsSorted(values) {
		slices.Sort(values)
	}
	s := intSet{sorted: slices.Compact(values), factor: 1, isExact: true}
	if len(values) == 0 {
		return s
	}

	s.least = s.sorted[0]
	last := uint64(s.sorted[len(s.sorted)-1] - s.least)
	if last > max(anywayBits, maxBitsForEach*uint64(len(s.sorted))) {
		s.isExact, s.factor, s.shift = false, 0x9E3779B97F4A7C15, uint(bits.LeadingZeros64(64*uint64(len(s.sorted))))
		last = math.MaxUint64 >> s.shift
	}
	s.bits = make([]uint64, last/64+1)
	for _, n := range s.sorted {
		at := s.bitOf(n)
		s.bits[at/64] |= 1 << (at % 64)
	}
	return s
}

func (s *intSet) bitOf(n int64) uint64 { return uint64(n-s.least) * s.factor >> (s.shift & 63) }

// mayHave returns 1 or 0.
func (s *intSet) mayHave(n int64) uint64 {
	if at := s.bitOf(n); at/64 < uint64(len(s.bits)) {
		return s.bits[at/64] >> (at % 64) & 1
	}
	return 0
}

func (s *intSet) has(n int64) bool {
	if s.mayHave(n) == 0 {
		return false
	}
	_, found := slices.BinarySearch(s.sorted, n)
	return found
}

// floatKey is the same for both zeros, and for every NaN.
func floatKey(f float64) int64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return -1
	}
	return int64(math.Float64bits(f))
}

// Mark sets holds to 1 for each row of v that is in the set or, if wanted is false, is not in it, and to 0 for the
// others. It ignores NULLs.
func Mark[T uint8 | int64](holds []T, v *schema.Vector, s *ValueSet, wanted bool) {
	switch kind := v.Type.Kind; {
	case vec.HoldsBytes(kind):
		for row := range holds {
			holds[row] = T(scalar.Bit(s.texts[string(v.Bytes(row))] == wanted))
		}
	case vec.IsFloat(kind):
		for row := range holds {
			holds[row] = T(scalar.Bit(s.ints.has(floatKey(v.Floats[row])) == wanted))
		}
	case kind == schema.Decimal:
		for row := range holds {
			holds[row] = T(scalar.Bit(s.decimals[v.Decimals[row]] == wanted))
		}
	case s.ints.isExact:
		ints, flip := s.ints, uint64(scalar.Bit(!wanted))
		for row, n := range v.Ints[:len(holds)] {
			holds[row] = T(ints.mayHave(n) ^ flip)
		}
	default:
		for row := range holds {
			holds[row] = T(scalar.Bit(s.ints.has(v.Ints[row]) == wanted))
		}
	}
}
