package iceberg

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// metrics describe the values of one primitive column in a file.
type metrics struct {
	nulls, nans int64
	bounds      *schema.Vector // empty, or the least and the greatest
}

func (m *metrics) add(v *schema.Vector) {
	least, greatest := -1, -1
	for row, isNull := range v.Nulls {
		switch {
		case isNull:
			m.nulls++
		case len(v.Floats) > 0 && math.IsNaN(v.Floats[row]):
			m.nans++
		case least < 0:
			least, greatest = row, row
		case vec.Compare(v, row, v, least) < 0:
			least = row
		case vec.Compare(v, row, v, greatest) > 0:
			greatest = row
		}
	}
	if least < 0 {
		return
	}

	bounds := schema.NewVector(v.Type)
	for i, row := range []int{least, greatest} {
		if sign := 2*i - 1; m.bounds == nil || vec.Compare(v, row, m.bounds, i)*sign > 0 {
			vec.AppendFrom(bounds, v, row)
		} else {
			vec.AppendFrom(bounds, m.bounds, i)
		}
	}
	m.bounds = bounds
}

// stored returns the bounds as a manifest has them. Either may be nil. Texts are cut to some characters, unless that is 0.
func (m *metrics) stored(length int) (low, high []byte) {
	if m.bounds == nil {
		return nil, nil
	}
	if values := m.bounds.Floats; len(values) > 0 && values[0] == 0 {
		values[0] = math.Copysign(0, -1) // Iceberg tells the two zeros apart
	}
	if values := m.bounds.Floats; len(values) > 0 && values[1] == 0 {
		values[1] = 0
	}

	low, _ = literalAt(m.bounds, 0).Val.MarshalBinary() // they cannot fail
	high, _ = literalAt(m.bounds, 1).Val.MarshalBinary()
	switch kind := m.bounds.Type.Kind; {
	case length == 0:
	case kind == schema.String:
		return cutText(low, length, false), cutText(high, length, true)
	case kind == schema.Binary && len(high) > length:
		return low[:min(len(low), length)], nil
	case kind == schema.Binary:
		return low[:min(len(low), length)], high
	}
	return low, high
}

// cutText returns a bound of at most some characters, or nil if there is none.
func cutText(text []byte, length int, isUpper bool) []byte {
	runes := []rune(string(text))
	if len(runes) <= length {
		return append([]byte{}, text...)
	}
	if !isUpper {
		return []byte(string(runes[:length]))
	}
	for last := length - 1; last >= 0; last-- {
		if runes[last]++; utf8.ValidRune(runes[last]) {
			return []byte(string(runes[:last+1]))
		}
	}
	return nil
}

// describe adds to a file's entry the metrics that the table's properties ask for.
func (m *metadata) describe(file *iceberg.DataFileBuilder, fields []iceberg.NestedField, all []metrics, rows int64) {
	values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}
	lows, highs := map[int][]byte{}, map[int][]byte{}
	for i, field := range fields {
		mode := cmp.Or(m.Properties["write.metadata.metrics.column."+field.Name], m.Properties["write.metadata.metrics.default"], "truncate(16)")
		mode = strings.ToLower(mode)
		if _, isNested := field.Type.(iceberg.NestedType); isNested || mode == "none" {
			continue
		}

		values[field.ID], nulls[field.ID] = rows, all[i].nulls
		if containsType(field, "float", "double") {
			nans[field.ID] = all[i].nans
		}
		length := 0
		if _, _ = fmt.Sscanf(mode, "truncate(%d)", &length); length <= 0 && mode != "full" {
			continue
		}
		if containsType(field, "uuid", "fixed") {
			continue // readers differ on the order of uuids, and a bound that is cut has another type
		}
		if low, high := all[i].stored(length); low != nil {
			if lows[field.ID] = low; high != nil {
				highs[field.ID] = high
			}
		}
	}
	file.ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).LowerBoundValues(lows).UpperBoundValues(highs)
}
