package iceberg

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/skep/skep/internal/table/hive"
	"github.com/skep/skep/schema"
)

// place is a partition, as an overwrite and a ledger see it: the values of its keys, in the order of their ids. As in Hive,
// a bucket is no key, but only a part of a partition.
type place []placeKey

type placeKey struct {
	id    int
	value string // its bytesOf in hexadecimal, or isNull
}

const isNull = "null"

func namesPlace(key iceberg.PartitionField) bool {
	switch key.Transform.(type) {
	case iceberg.BucketTransform, iceberg.VoidTransform:
		return false
	}
	return true
}

// placeOf takes values by their keys' ids. It leaves out a key that has none.
func placeOf(spec *iceberg.PartitionSpec, values map[int]any) (p place) {
	for _, key := range spec.Fields() {
		value, isGiven := values[key.FieldID]
		switch data := bytesOf(value); {
		case !isGiven || !namesPlace(key):
		case data == nil:
			p = append(p, placeKey{key.FieldID, isNull})
		default:
			p = append(p, placeKey{key.FieldID, hex.EncodeToString(data)})
		}
	}
	slices.SortFunc(p, func(a, b placeKey) int { return cmp.Compare(a.id, b.id) })
	return p
}

// String is stored with a ledger, so it must never change.
func (p place) String() string {
	var text []byte
	for _, key := range p {
		text = fmt.Appendf(text, "%d=%s/", key.id, key.value)
	}
	return string(text)
}

// parsePlace reads what String has returned.
func parsePlace(text string) (p place, ok bool) {
	for level := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '/' }) {
		id, value, _ := strings.Cut(level, "=")
		number, _ := strconv.Atoi(id) // the comparison finds a mistake
		p = append(p, placeKey{number, value})
	}
	return p, p.String() == text
}

// shape is the same for the places of one partitioning.
func (p place) shape() string {
	var text []byte
	for _, key := range p {
		text = append(strconv.AppendInt(text, int64(key.id), 10), '/')
	}
	return string(text)
}

// isWithin reports whether each row of p is one of other's too.
func (p place) isWithin(other place) bool {
	return !slices.ContainsFunc(other, func(key placeKey) bool { return !slices.Contains(p, key) })
}

// meets reports whether a row may be in both. Two places of one partitioning meet only if they are the same.
func (p place) meets(other place) bool {
	return !slices.ContainsFunc(p, func(own placeKey) bool {
		return slices.ContainsFunc(other, func(key placeKey) bool { return key.id == own.id && key.value != own.value })
	})
}

// nameOf spells a place as Hive would a partition.
func (m *metadata) nameOf(p place) string {
	levels := make([]string, len(p))
	for i, own := range p {
		key := m.key(own.id)
		text := schema.Column{Name: key.Name, Type: schema.Type{Kind: schema.String}}
		levels[i], _ = hive.Level(text, cmp.Or(m.spell(key, own.value), hive.DefaultPartition)) // it is valid text
	}
	return strings.Join(levels, "/")
}

// key returns the latest form of one that has named a place.
func (m *metadata) key(id int) iceberg.PartitionField {
	for _, spec := range slices.Backward(m.Specs) {
		for _, key := range spec.Fields() {
			if key.FieldID == id && namesPlace(key) {
				return key
			}
		}
	}
	return iceberg.PartitionField{Name: strconv.Itoa(id)}
}

// spell returns "" for NULL. It leaves in hexadecimal what it cannot show.
func (m *metadata) spell(key iceberg.PartitionField, value string) string {
	data, err := hex.DecodeString(value)
	if err != nil || key.Transform == nil {
		return ""
	}

	n, _ := integerOf(data)
	switch key.Transform.(type) {
	case iceberg.YearTransform:
		return fmt.Sprint(1970 + n)
	case iceberg.MonthTransform:
		return time.Unix(0, 0).UTC().AddDate(0, int(n), 0).Format("2006-01")
	case iceberg.DayTransform:
		return time.Unix(n*24*3600, 0).UTC().Format(time.DateOnly)
	case iceberg.HourTransform:
		return time.Unix(n*3600, 0).UTC().Format("2006-01-02-15")
	}

	for _, s := range slices.Backward(m.Schemas) {
		source, found := s.FindFieldByID(key.SourceID())
		if !found {
			continue
		}
		if own, err := typeOf(source.Type); err == nil && own.Kind != schema.Binary {
			if v := schema.NewVector(own); appendStored(v, data) {
				return strings.ToValidUTF8(v.Text(0), "\uFFFD")
			}
		}
	}
	return value
}
