package orc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// encodedStripe is what a stripe has besides its data. The index comes before that, and the footer after it.
type encodedStripe struct {
	index, footer []byte
	statistics    []statistics // by column
	lastKey       string       // of events
}

// stripeEncoder encodes stripes, one column after another. It reuses its memory.
type stripeEncoder struct {
	*format
	stream  []byte
	numbers []int64

	// These are of the current stripe.
	*encodedStripe
	data                      []byte
	indexStreams, dataStreams []*orcpb.Stream
	encodings                 []*orcpb.Encoding
	zoneOffset                int64

	// These are of the current column.
	groups    []int      // where each row group starts among its values, and where the last ends
	positions [][]uint64 // for each row group
}

func (e *stripeEncoder) encode(dst []byte, rows *schema.Batch) ([]byte, *encodedStripe, error) {
	root := &schema.Vector{Type: schema.StructOf(e.columns...), Nulls: make([]bool, rows.Len), Children: rows.Vectors}
	zone, offset, err := chooseZone(root)
	if err != nil {
		return nil, nil, err
	}
	e.encodedStripe, e.data, e.zoneOffset = &encodedStripe{}, dst, offset
	e.indexStreams, e.dataStreams, e.encodings = nil, nil, nil
	if e.hasEvents {
		e.lastKey = lastKey(rows)
	}
	var groups []int
	for row := 0; row < rows.Len; row += e.stride {
		groups = append(groups, row)
	}
	e.encodeColumn(root, append(groups, rows.Len))

	streams := append(e.indexStreams, e.dataStreams...)
	footer := &orcpb.StripeFooter{Streams: streams, Encodings: e.encodings, Zone: &zone}
	e.footer, _ = e.appendChunks(nil, marshal(footer))
	dst, e.data = e.data, nil
	return dst, e.encodedStripe, nil
}

// chooseZone returns the zone to name for a stripe, and its offset in seconds. Java's reader shows the same local times
// whichever it is. But ORC cannot hold a fraction of the last second before 1970 in UTC, so a stripe with one needs
// another zone.
func chooseZone(root *schema.Vector) (name string, offset int64, err error) {
	for hours := range int64(15) {
		if offset = hours * 3600; !hasLastSecondOf1969(root, offset) {
			if hours == 0 {
				return "UTC", 0, nil
			}
			return fmt.Sprint("Etc/GMT-", hours), offset, nil
		}
	}
	return "", 0, errors.New("ORC cannot hold a fraction of the last second of every hour at the start of 1970; " +
		"store the column as STRING")
}

func hasLastSecondOf1969(v *schema.Vector, offset int64) bool {
	if v.Type.Kind == schema.Timestamp {
		end := offset * scalar.MicrosPerSecond
		return slices.ContainsFunc(v.Ints, func(micros int64) bool {
			return micros < end && micros > end-scalar.MicrosPerSecond
		})
	}
	return slices.ContainsFunc(v.Children, func(child *schema.Vector) bool {
		return hasLastSecondOf1969(child, offset)
	})
}

// encodeColumn encodes a vector and then its children. Rows has where each row group starts in it, and where the last
// ends.
func (e *stripeEncoder) encodeColumn(v *schema.Vector, rows []int) {
	id := len(e.statistics)
	e.groups, e.positions = rows, make([][]uint64, len(rows)-1)
	if vec.AnyNull(v.Nulls) {
		e.writeBits(presentStream, func(row int) bool { return !v.Nulls[row] })
		v = e.withoutNulls(v)
	}
	if v.Type.Kind == schema.Char {
		v = padded(v)
	}
	if vec.IsText(v.Type.Kind) {
		v.Data = slices.Grow(v.Data, slack)
	}
	e.encodings = append(e.encodings, e.writeValues(v))

	var total statistics
	var index orcpb.List
	for group, positions := range e.positions {
		stats := statisticsOf(v, e.groups[group], e.groups[group+1])
		stats.hasNull = stats.count < rows[group+1]-rows[group]
		total.add(stats)
		entry := &orcpb.IndexEntry{Positions: positions, Statistics: stats.encode(v.Type)}
		index.Items = append(index.Items, marshal(entry))
	}
	start := len(e.index)
	e.index, _ = e.appendChunks(e.index, marshal(&index))
	e.indexStreams = describeStream(e.indexStreams, id, indexStream, len(e.index)-start)
	e.statistics = append(e.statistics, total)

	items := slices.Clone(e.groups)
	for i := 0; i < len(items) && v.Offsets != nil; i++ {
		items[i] = v.Offsets[items[i]]
	}
	for _, child := range v.Children {
		e.encodeColumn(child, items)
	}
}

func describeStream(streams []*orcpb.Stream, column, kind, length int) []*orcpb.Stream {
	return append(streams, &orcpb.Stream{Kind: set(kind), Column: set(column), Length: set(length)})
}

// withoutNulls returns the values that are present, and moves the starts of the row groups to match.
func (e *stripeEncoder) withoutNulls(v *schema.Vector) *schema.Vector {
	present, rows := schema.NewVector(v.Type), vec.PresentRows(v.Nulls)
	vec.AppendSelected(present, v, rows)
	e.groups = slices.Clone(e.groups)
	for i, row := range e.groups {
		e.groups[i], _ = slices.BinarySearch(rows, int32(row))
	}
	return present
}

// padded returns CHAR values with their spaces. Hive compares a padded constant with the statistics.
func padded(v *schema.Vector) *schema.Vector {
	out := schema.NewVector(v.Type)
	for row := range v.Len() {
		vec.EndBytes(out, scalar.AppendPadded(out.Data, v.Bytes(row), v.Type.Length))
	}
	return out
}

// writeValues writes the streams of a vector with no NULLs, in the order of their positions, and returns its encoding.
func (e *stripeEncoder) writeValues(v *schema.Vector) *orcpb.Encoding {
	encoding := usesRLE2
	switch kind := v.Type.Kind; {
	case kind == schema.Struct:
		encoding = 0
	case kind == schema.Boolean:
		encoding = 0
		e.writeBits(dataStream, func(row int) bool { return v.Ints[row] != 0 })
	case kind == schema.TinyInt:
		encoding = 0
		e.writeStream(dataStream, runOffset, func(dst []byte, from, to int) []byte {
			data := make([]byte, to-from)
			for i, n := range v.Ints[from:to] {
				data[i] = byte(n)
			}
			return appendBytes(dst, data)
		})
	case vec.IsFloat(kind):
		encoding = 0
		e.writeStream(dataStream, nil, func(dst []byte, from, to int) []byte {
			return appendFloats(dst, v.Floats[from:to], kind)
		})
	case kind == schema.Decimal:
		e.writeStream(dataStream, nil, func(dst []byte, from, to int) []byte {
			return appendDecimals(dst, v.Decimals[from:to])
		})
		e.writeComputed(secondaryStream, signed, func(scales []int64, _ int) {
			fillSteps(scales, int64(v.Type.Scale), 0)
		})
	case kind == schema.Timestamp:
		e.writeTimestamps(v.Ints)
	case vec.HoldsBytes(kind):
		if size := e.writeDictionary(v); size > 0 {
			return &orcpb.Encoding{Kind: set(usesRLE2 | usesDictionary), DictionarySize: set(size)}
		}
		offsets := make([]int, len(e.groups))
		for i, row := range e.groups {
			offsets[i] = v.Offsets[row]
		}
		e.store(dataStream, v.Data, offsets, nil)
		fallthrough
	case vec.IsComposite(kind):
		e.writeComputed(lengthStream, unsigned, func(lengths []int64, from int) {
			fillLengths(lengths, v.Offsets[from:])
		})
	default:
		e.writeStream(dataStream, runOffset, func(dst []byte, from, to int) []byte {
			return signed.appendIntegers(dst, v.Ints[from:to])
		})
	}
	return &orcpb.Encoding{Kind: set(encoding)}
}

func fillLengths(lengths []int64, offsets []int) {
	for i := range lengths {
		lengths[i] = int64(offsets[i+1] - offsets[i])
	}
}

// store compresses a stream of the current column. Offsets has where each row group starts in it, and inner gives the
// rest of a group's position. Either may be nil.
func (e *stripeEncoder) store(kind int, stream []byte, offsets []int, inner func(group int) []int) {
	start := len(e.data)
	var chunks []int
	e.data, chunks = e.appendChunks(e.data, stream)
	e.dataStreams = describeStream(e.dataStreams, len(e.statistics), kind, len(e.data)-start)
	for group := 0; group < len(e.positions) && offsets != nil; group++ {
		position := []int{offsets[group]}
		if chunks != nil {
			position = []int{chunks[offsets[group]/e.chunkBytes], offsets[group] % e.chunkBytes}
		}
		if inner != nil {
			position = append(position, inner(group)...)
		}
		for _, part := range position {
			e.positions[group] = append(e.positions[group], uint64(part))
		}
	}
}

// runOffset is the position in a run. It is always zero, since each row group starts a run.
func runOffset(int) []int { return []int{0} }

func (e *stripeEncoder) writeStream(kind int, inner func(group int) []int,
	appendGroup func(dst []byte, from, to int) []byte,
) {
	offsets := make([]int, len(e.positions))
	e.stream = e.stream[:0]
	for group := range offsets {
		offsets[group] = len(e.stream)
		e.stream = appendGroup(e.stream, e.groups[group], e.groups[group+1])
	}
	e.store(kind, e.stream, offsets, inner)
}

// writeComputed writes a stream of integers that fill gives for the values from one on.
func (e *stripeEncoder) writeComputed(kind int, s signedness, fill func(numbers []int64, from int)) {
	e.writeStream(kind, runOffset, func(dst []byte, from, to int) []byte {
		e.numbers = e.numbers[:0]
		fill(vec.Extend(&e.numbers, to-from), from)
		return s.appendIntegers(dst, e.numbers)
	})
}

// writeBits writes booleans. A row group can start inside a byte.
func (e *stripeEncoder) writeBits(kind int, isSet func(row int) bool) {
	count := e.groups[len(e.groups)-1]
	packed := make([]byte, (count+7)/8)
	for row := range count {
		packed[row/8] |= byte(scalar.Bit(isSet(row))) << (7 - row%8)
	}
	group := 0
	e.writeStream(kind, func(group int) []int { return []int{0, e.groups[group] % 8} },
		func(dst []byte, from, to int) []byte {
			if group++; group == len(e.positions) {
				return appendBytes(dst, packed[from/8:])
			}
			return appendBytes(dst, packed[from/8:to/8])
		})
}

// writeDictionary writes text with a sorted dictionary, if its values repeat enough, and returns the number of entries.
func (e *stripeEncoder) writeDictionary(v *schema.Vector) int {
	if v.Type.Kind == schema.Binary {
		return 0
	}
	entries, indexes := new(rowgroup.Dictionary).Of(v, false)
	if entries == nil {
		return 0
	}
	order, rank := vec.Positions(entries.Len()), make([]int64, entries.Len())
	slices.SortFunc(order, func(i, j int) int { return vec.Compare(entries, i, entries, j) })
	sorted := schema.NewVector(v.Type)
	for i, entry := range order {
		vec.AppendFrom(sorted, entries, entry)
		rank[entry] = int64(i)
	}
	e.writeComputed(dataStream, unsigned, func(ranks []int64, from int) {
		for i := range ranks {
			ranks[i] = rank[indexes[from+i]]
		}
	})
	lengths := make([]int64, sorted.Len())
	fillLengths(lengths, sorted.Offsets)
	e.store(lengthStream, unsigned.appendIntegers(e.stream[:0], lengths), nil, nil)
	e.store(dictionaryStream, sorted.Data, nil, nil)
	return sorted.Len()
}

func appendFloats(dst []byte, floats []float64, kind schema.Kind) []byte {
	for _, f := range floats {
		if kind == schema.Float {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
		} else {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
		}
	}
	return dst
}

// appendDecimals reverses readWideVarint.
func appendDecimals(dst []byte, decimals []schema.Int128) []byte {
	for _, d := range decimals {
		sign := uint64(d.Hi >> 63)
		lo, hi := d.Lo<<1^sign, (uint64(d.Hi)<<1|d.Lo>>63)^sign
		for hi != 0 || lo >= 0x80 {
			dst = append(dst, byte(lo)|0x80)
			lo, hi = lo>>7|hi<<57, hi>>7
		}
		dst = append(dst, byte(lo))
	}
	return dst
}

func (e *stripeEncoder) writeTimestamps(all []int64) {
	e.writeComputed(dataStream, signed, func(stored []int64, from int) {
		for i := range stored {
			seconds := scalar.FloorDiv(all[from+i], scalar.MicrosPerSecond)
			// Readers undo this.
			roundsUp := seconds < e.zoneOffset && all[from+i]-seconds*scalar.MicrosPerSecond >= 1000
			stored[i] = seconds + scalar.Bit(roundsUp) - epoch
		}
	})
	e.writeComputed(secondaryStream, unsigned, func(stored []int64, from int) {
		for i := range stored {
			seconds := scalar.FloorDiv(all[from+i], scalar.MicrosPerSecond)
			stored[i] = encodeNanos(all[from+i] - seconds*scalar.MicrosPerSecond)
		}
	})
}

// encodeNanos reverses decodeNanos, for some microseconds.
func encodeNanos(micros int64) int64 {
	if micros == 0 {
		return 0
	}
	zeros := int64(2)
	for ; micros%10 == 0; micros /= 10 {
		zeros++
	}
	return micros<<3 | zeros
}
