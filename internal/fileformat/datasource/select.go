package datasource

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Selector finds the rows of a batch that meet a predicate. It is for one goroutine.
type Selector struct {
	root *selectorNode
	rows []int32
}

type selectorNode struct {
	*Predicate
	operands []*selectorNode
	vector   int     // the index in a batch of the one column that it tests, or -1 if there are several
	holds    []uint8 // 1 or 0 for each row of the batch

	dictionary *schema.Vector
	byCode     []uint8 // the same for each of its entries
}

// NewSelector returns a selector for batches with the given columns of a table. It returns nil if there is no predicate, or if
// it needs another column.
func NewSelector(p *Predicate, projection []int) *Selector {
	if p == nil || slices.ContainsFunc(p.Columns(), func(column int) bool { return !slices.Contains(projection, column) }) {
		return nil
	}
	return &Selector{root: newSelectorNode(p, projection)}
}

func newSelectorNode(p *Predicate, projection []int) *selectorNode {
	n := &selectorNode{Predicate: p, vector: -1}
	columns := p.Columns()
	if len(columns) == 1 {
		n.vector = slices.Index(projection, columns[0])
	}

	// The operands of each column are put together, so that a code is looked up once.
	byColumn := map[int]*Predicate{}
	var operands []*Predicate
	for _, operand := range p.Operands {
		own := operand.Columns()
		if len(columns) == 1 || len(own) > 1 {
			operands = append(operands, operand)
			continue
		}
		if byColumn[own[0]] == nil {
			byColumn[own[0]] = &Predicate{Operator: p.Operator}
			operands = append(operands, byColumn[own[0]])
		}
		byColumn[own[0]].Operands = append(byColumn[own[0]].Operands, operand)
	}
	for _, operand := range operands {
		n.operands = append(n.operands, newSelectorNode(operand, projection))
	}
	return n
}

// Select returns the numbers of the rows that meet the predicate, in order. It reads only the predicate's vectors, which
// may be coded. The result is valid until the next call.
func (s *Selector) Select(vectors []*schema.Vector, rows int) []int32 {
	holds := s.root.evaluate(vectors, rows)
	count := bytes.Count(holds, []byte{1})
	s.rows = slices.Grow(s.rows[:0], count+1)[:count+1]

	switch selected := s.rows; {
	case count == rows && rows <= vec.BatchRows:
		return vec.AllRows[:rows]
	case count < rows/32:
		row := -1
		for i := range count {
			row += 1 + bytes.IndexByte(holds[row+1:], 1)
			selected[i] = int32(row)
		}
	default:
		next := 0
		for row, holds := range holds {
			selected[next] = int32(row)
			next += int(holds)
		}
	}
	return s.rows[:count]
}

func (n *selectorNode) evaluate(vectors []*schema.Vector, rows int) []uint8 {
	if n.vector < 0 {
		return n.combined(rows, func(operand *selectorNode) []uint8 { return operand.evaluate(vectors, rows) })
	}
	v := vectors[n.vector]
	dictionary := vec.DictionaryOf(v)
	if dictionary == nil {
		return n.test(v, rows)
	}

	if dictionary != n.dictionary || dictionary.Len() != len(n.byCode) {
		n.dictionary, n.byCode = dictionary, append(n.byCode[:0], n.test(dictionary, dictionary.Len())...)
	}
	holds, byCode := n.resize(rows), n.byCode
	for row, code := range v.Ints[:len(holds)] {
		holds[row] = byCode[code]
	}
	return holds
}

func (n *selectorNode) resize(rows int) []uint8 {
	n.holds = slices.Grow(n.holds[:0], rows+8)[:rows]
	return n.holds
}

// combined joins the results of the operands, eight rows at a time.
func (n *selectorNode) combined(rows int, evaluate func(*selectorNode) []uint8) []uint8 {
	if len(n.operands) == 1 {
		return evaluate(n.operands[0])
	}
	holds := n.resize(rows)
	copy(holds, evaluate(n.operands[0]))
	for _, operand := range n.operands[1:] {
		if n.Operator == And && bytes.IndexByte(holds, 1) < 0 {
			break
		}
		others := evaluate(operand)
		for at := 0; at < rows; at += 8 {
			a, b := binary.NativeEndian.Uint64(holds[at:at+8]), binary.NativeEndian.Uint64(others[at:at+8])
			if n.Operator == And {
				a &= b
			} else {
				a |= b
			}
			binary.NativeEndian.PutUint64(holds[at:at+8], a)
		}
	}
	return holds
}

// test takes the node's one column, which is flat.
func (n *selectorNode) test(v *schema.Vector, rows int) []uint8 {
	if n.operands != nil {
		return n.combined(rows, func(operand *selectorNode) []uint8 { return operand.test(v, rows) })
	}

	holds := n.resize(rows)
	if n.Operator == IsNull || n.Operator == IsNotNull {
		for row, null := range v.Nulls[:rows] {
			holds[row] = uint8(scalar.Bit(null == (n.Operator == IsNull)))
		}
		return holds
	}
	n.compare(v)
	if vec.AnyNull(v.Nulls) {
		for row, null := range v.Nulls[:rows] {
			holds[row] &^= uint8(scalar.Bit(null))
		}
	}
	return holds
}

// compare sets holds for the rows of v. It ignores NULLs.
func (n *selectorNode) compare(v *schema.Vector) {
	const maxTried = 4
	if n.Values.Len() > maxTried {
		Mark(n.holds, v, n.valueSet(), n.Operator == Equal)
		return
	}

	operator, inverts := n.Operator, n.Operator == NotEqual && n.Values.Len() > 1
	if inverts {
		operator = Equal
	}
	clear(n.holds)
	for i := range n.Values.Len() {
		compareAll(n.holds, v, operator, n.Values, i)
	}
	if inverts {
		for row := range n.holds {
			n.holds[row] ^= 1
		}
	}
}

// outcomes has, for each comparison, a bit for each result that it accepts. From the lowest bit, they are less, equal and greater.
var outcomes = [...]uint8{Equal: 0b010, NotEqual: 0b101, Less: 0b001, LessOrEqual: 0b011, Greater: 0b100, GreaterOrEqual: 0b110}

// compareAll sets holds for each row of v that stands in the operator's relation to a row of values. It ignores NULLs.
func compareAll(holds []uint8, v *schema.Vector, operator Operator, values *schema.Vector, i int) {
	accepted := outcomes[operator]
	switch kind := v.Type.Kind; {
	case vec.HoldsBytes(kind) && (operator == Equal || operator == NotEqual) && len(values.Bytes(i)) <= vec.ShortBytes:
		compareShort(holds, v, values.Bytes(i), uint8(scalar.Bit(operator == NotEqual)))
	case vec.HoldsBytes(kind) && (operator == Equal || operator == NotEqual):
		value, wanted := values.Bytes(i), operator == Equal
		for row := range holds {
			holds[row] |= uint8(scalar.Bit(bytes.Equal(v.Bytes(row), value) == wanted))
		}
	case vec.HoldsBytes(kind) || vec.IsFloat(kind):
		for row := range holds {
			holds[row] |= accepted >> (1 + vec.Compare(v, row, values, i)) & 1
		}
	case kind == schema.Decimal && v.Type.Precision <= scalar.Int64Digits && values.Decimals[i].Hi == int64(values.Decimals[i].Lo)>>63:
		low, span := rangeOf(operator, int64(values.Decimals[i].Lo))
		for row, d := range v.Decimals[:len(holds)] {
			holds[row] |= uint8(scalar.Bit(d.Lo-low < span))
		}
	case kind == schema.Decimal:
		value := values.Decimals[i]
		for row, d := range v.Decimals[:len(holds)] {
			outcome := scalar.Bit(d.Lo >= value.Lo) + scalar.Bit(d.Lo > value.Lo)
			if d.Hi != value.Hi {
				outcome = int64(1 + cmp.Compare(d.Hi, value.Hi))
			}
			holds[row] |= accepted >> (outcome & 3) & 1
		}
	case values.Ints[i] != math.MinInt64 && values.Ints[i] != math.MaxInt64:
		low, span := rangeOf(operator, values.Ints[i])
		for row, n := range v.Ints[:len(holds)] {
			holds[row] |= uint8(scalar.Bit(uint64(n)-low < span))
		}
	default:
		value := values.Ints[i]
		for row, n := range v.Ints[:len(holds)] {
			holds[row] |= accepted >> ((scalar.Bit(n >= value) + scalar.Bit(n > value)) & 3) & 1
		}
	}
}

// rangeOf returns the first and the count of the integers that stand in a relation to one, which is not the least or
// the greatest. They wrap around.
func rangeOf(operator Operator, value int64) (first, count uint64) {
	const least = 1 << 63
	switch n := uint64(value); operator {
	case Equal:
		return n, 1
	case NotEqual:
		return n + 1, math.MaxUint64
	case Less:
		return least, n - least
	case LessOrEqual:
		return least, n - least + 1
	case Greater:
		return n + 1, least - n - 1
	default:
		return n, least - n
	}
}

// compareShort marks the rows that equal a short text or, if flip is 1, the others. It has no branch on a row.
func compareShort(holds []uint8, v *schema.Vector, text []byte, flip uint8) {
	var padded [vec.ShortBytes]byte
	masks := vec.LeadingBytes[copy(padded[:], text)]
	first, second := binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])

	data, start := vec.Padded(v, vec.ShortBytes), v.Offsets[0]
	for row, end := range v.Offsets[1:][:len(holds)] {
		own := data[start : start+vec.ShortBytes]
		differences := (binary.LittleEndian.Uint64(own)^first)&masks[0] | (binary.LittleEndian.Uint64(own[8:])^second)&masks[1]
		holds[row] |= uint8(scalar.Bit(differences|uint64(end-start-len(text)) == 0)) ^ flip
		start = end
	}
}
