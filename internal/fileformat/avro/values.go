package avro

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// storedType returns what a node holds for a column. As in Hive, a column can see through a logical type, or supply one.
func storedType(n *node, declared schema.Type) schema.Type {
	plain := schema.Type{Kind: plainKinds[n.kind]}
	switch stored := n.primitiveType(); {
	case vec.IsInteger(plain.Kind) && vec.IsInteger(declared.Kind), plain.Kind == schema.Binary && declared.Kind == schema.Binary:
		return plain
	case stored.Kind == schema.Int && declared.Kind == schema.Date, stored.Kind == schema.BigInt && declared.Kind == schema.Timestamp:
		return declared
	default:
		return stored
	}
}

func (d *decoder) compilePrimitive(n *node, declared schema.Type) (readFunc, error) {
	stored := storedType(n, declared)
	t, err := evolve.ReadsAs(stored, declared)
	read := d.readerOf(n, stored.Kind)
	if text := n.foreignText(); text != nil &&
		(vec.IsText(declared.Kind) || (n.isWideDecimal() && vec.IsNumber(declared.Kind))) {
		t, err, read = stringType, nil, func(dst *schema.Vector) {
			value, valid := text(d)
			d.note(evolve.AppendForeign(dst, value, valid))
		}
	}
	if t.Equal(declared) {
		return read, err
	}
	uncast, caster := schema.NewVector(t), evolve.NewCaster(d.format.policy.Zone)
	return func(dst *schema.Vector) {
		uncast.Truncate(0)
		read(uncast)
		d.note(evolve.Convert(caster, dst, uncast, 0))
	}, err
}

func (d *decoder) bytes(n *node) []byte {
	if n.kind == fixedKind {
		return d.in.Take(int64(n.size))
	}
	return d.in.Take(d.long())
}

func (d *decoder) int() int64 {
	n := d.long()
	if n != int64(int32(n)) {
		rowgroup.Corrupt("a value is too large for its int field")
	}
	return n
}

func (d *decoder) settle(dst *schema.Vector, status scalar.Status, value func() string) {
	if status != scalar.Exact {
		d.note(evolve.Settle(dst, status, value))
	}
}

func (d *decoder) appendBytes(dst *schema.Vector, data []byte) {
	if dst.Type.Kind == schema.Binary {
		vec.AppendBytes(dst, data)
	} else {
		d.settle(dst, evolve.AppendText(dst, data), func() string { return string(data) })
	}
}

func (d *decoder) readerOf(n *node, stored schema.Kind) readFunc {
	switch stored {
	case schema.Boolean:
		return func(dst *schema.Vector) { vec.AppendInt(dst, scalar.Bit(d.in.Byte() == 1)) }
	case schema.Int:
		return func(dst *schema.Vector) { vec.AppendInt(dst, d.int()) }
	case schema.BigInt:
		return func(dst *schema.Vector) { vec.AppendInt(dst, d.long()) }
	case schema.Float:
		return func(dst *schema.Vector) {
			vec.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(d.in.Take(4)))))
		}
	case schema.Double:
		return func(dst *schema.Vector) {
			vec.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(d.in.Take(8))))
		}
	case schema.Decimal:
		return func(dst *schema.Vector) { d.appendDecimal(dst, d.bytes(n), int64(n.scale)) }
	case schema.Date:
		return func(dst *schema.Vector) {
			day := d.int()
			d.settle(dst, clock.AppendDate(dst, day, d.times.hybridDates), func() string { return fmt.Sprint("day ", day) })
		}
	case schema.Timestamp:
		return d.timestampReader(n)
	}
	if n.kind == enumKind {
		return func(dst *schema.Vector) {
			symbol := n.symbols[d.index(len(n.symbols))]
			d.appendBytes(dst, []byte(symbol))
			d.extraBytes += len(symbol)
		}
	}
	return func(dst *schema.Vector) { d.appendBytes(dst, d.bytes(n)) }
}

func (d *decoder) appendDecimal(dst *schema.Vector, data []byte, scale int64) {
	digits, fits := scalar.FromBytes(data)
	if !fits {
		d.settle(dst, scalar.Invalid, func() string { return fmt.Sprintf("0x%x", data) })
		return
	}
	d.settle(dst, evolve.AppendDecimal(dst, digits, scale), func() string { return evolve.DecimalText(digits, scale) })
}

func (d *decoder) timestampReader(n *node) readFunc {
	perSecond, times := cmp.Or(n.ticksPerSecond(), 1e3), d.times.finer
	if strings.HasPrefix(n.logical, "local-") || n.isLocal {
		times = d.format.policy.Times(clock.AsStored)
	} else if perSecond == 1e3 {
		times = d.times.millis
	}

	return func(dst *schema.Vector) {
		ticks := d.long()
		seconds := scalar.FloorDiv(ticks, perSecond)
		d.note(times.Append(dst, seconds, (ticks-seconds*perSecond)*(1e9/perSecond)))
	}
}
