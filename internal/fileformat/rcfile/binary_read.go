package rcfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/evolve"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/fileformat/writable"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// binaryReader reads the cells of one column.
type binaryReader struct {
	times       clock.Reader
	hybridDates bool
	// doubtful is set if the file may hold instants or local times. They differ where it gives an offset.
	doubtful javatime.Offsets
	problem  *datasource.Problem // the first in the current cell
}

func (s *binarySerde) newDecoder(column int, file *writable.Header) decoder {
	r := &binaryReader{}
	r.times, r.hybridDates = s.timesOf(file.Metadata)
	if s.engine == "" && !file.IsSkeps() {
		r.doubtful = javatime.LegacyOffsets(s.policy.Zone)
	}

	return func(dst *schema.Vector, data []byte, cells []record.Span) (problems []datasource.Problem) {
		err := rowgroup.Catch(title, func() error {
			var in rowgroup.Bytes
			for row, cell := range cells {
				in, r.problem = cell.Of(data), nil
				if r.readCell(dst, &in); r.problem != nil {
					problems = evolve.AppendAt(problems, r.problem, row)
				}
			}
			return nil
		})
		if _, isBug := errors.AsType[*panics.Error](err); isBug {
			panic(err)
		} else if err != nil {
			rowgroup.Corrupt("a value of column %s is not a binary %s; correct the type or, if the cells are text, declare ROW FORMAT SERDE '%s'",
				quote.Visible(s.columns[column].Name), dst.Type.Kind, serdePackage+textClass)
		}
		return problems
	}
}

func (r *binaryReader) readCell(dst *schema.Vector, in *rowgroup.Bytes) {
	switch {
	case len(*in) == 0:
		dst.AppendNull()
	case dst.Type.Kind == schema.String && string(*in) == emptyString:
		vec.AppendBytes(dst, "")
	default:
		r.readWhole(dst, in)
	}
}

// readWhole reads a value that takes all of the data.
func (r *binaryReader) readWhole(dst *schema.Vector, in *rowgroup.Bytes) {
	switch kind := dst.Type.Kind; {
	case kind == schema.Binary:
		vec.AppendBytes(dst, []byte(*in))
		return
	case vec.IsText(kind):
		r.settle(dst, evolve.AppendText(dst, *in), func() string { return string(*in) })
		return
	case kind == schema.Struct:
		r.readMembers(dst, in)
		return
	case vec.IsComposite(kind):
		r.readItems(dst, in)
	default:
		r.readFixed(dst, in)
	}
	if len(*in) > 0 {
		rowgroup.Corrupt("a value is too long")
	}
}

// readPart reads a value inside another.
func (r *binaryReader) readPart(dst *schema.Vector, in *rowgroup.Bytes, present bool) {
	switch kind := dst.Type.Kind; {
	case !present:
		dst.AppendNull()
	case vec.HoldsBytes(kind):
		r.readWhole(dst, new(rowgroup.Bytes(writable.Text(in))))
	case vec.IsComposite(kind):
		r.readWhole(dst, new(rowgroup.Bytes(in.Take(writable.Int(in)))))
	default:
		r.readFixed(dst, in)
	}
}

func (r *binaryReader) readMembers(dst *schema.Vector, in *rowgroup.Bytes) {
	var present byte
	for i, member := range dst.Children {
		if i%8 == 0 && len(*in) > 0 {
			present = in.Byte()
		}
		r.readPart(member, in, present&1 != 0)
		present >>= 1
	}
	if vec.EndComposite(dst); len(*in) > 0 {
		r.note(&datasource.Problem{Kind: datasource.CutValue, Detail: "the struct has more members than " + quote.Visible(dst.Type.String())})
	}
}

func (r *binaryReader) readItems(dst *schema.Vector, in *rowgroup.Bytes) {
	count, width := writable.VLong(in), int64(len(dst.Children))
	if count < 0 || count > math.MaxInt32 {
		rowgroup.Corrupt("a collection has an impossible size")
	}
	present := in.Take((count*width + 7) / 8)
	for i := range count * width {
		r.readPart(dst.Children[i%width], in, present[i/8]>>(i%8)&1 != 0)
	}
	if vec.EndComposite(dst); dst.Type.Kind == schema.Map && vec.DropBadKeys(dst, dst.Len()-1) != nil {
		r.note(evolve.BadKey())
	}
}

// readFixed reads a value whose type gives its length.
func (r *binaryReader) readFixed(dst *schema.Vector, in *rowgroup.Bytes) {
	switch dst.Type.Kind {
	case schema.Boolean:
		vec.AppendInt(dst, within(int64(in.Byte()), 0, 1))
	case schema.TinyInt:
		vec.AppendInt(dst, int64(int8(in.Byte())))
	case schema.SmallInt:
		vec.AppendInt(dst, int64(int16(binary.BigEndian.Uint16(in.Take(2)))))
	case schema.Int:
		vec.AppendInt(dst, within(writable.VLong(in), math.MinInt32, math.MaxInt32))
	case schema.BigInt:
		vec.AppendInt(dst, writable.VLong(in))
	case schema.Float:
		vec.AppendFloat(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(in.Take(4)))))
	case schema.Double:
		vec.AppendFloat(dst, math.Float64frombits(binary.BigEndian.Uint64(in.Take(8))))
	case schema.Decimal:
		scale := writable.VLong(in)
		digits, fits := scalar.FromBytes(writable.Text(in))
		if !fits {
			rowgroup.Corrupt("a decimal has too many digits")
		}
		r.settle(dst, evolve.AppendDecimal(dst, digits, scale), func() string { return evolve.DecimalText(digits, scale) })
	case schema.Date:
		day := writable.VLong(in)
		r.settle(dst, clock.AppendDate(dst, day, r.hybridDates), func() string { return fmt.Sprint("day ", day) })
	default:
		seconds, nanos := readTimestamp(in)
		if r.doubtful != nil && r.doubtful(seconds) != 0 {
			r.problem = unknownWriter
		}
		r.note(r.times.Append(dst, seconds, nanos))
	}
}

var unknownWriter = &datasource.Problem{
	Kind: datasource.Unrepresentable,
	Detail: "Hive 2 and Spark store a time in an RCFile as an instant, later Hives store it as a local time, " +
		"and the file does not say which; set " + tabledef.TargetEngine + " to its writer",
}

func within(n, low, high int64) int64 {
	if n < low || n > high {
		rowgroup.Corrupt("a number is out of range")
	}
	return n
}

func readTimestamp(in *rowgroup.Bytes) (seconds, nanos int64) {
	first := writable.Int(in)
	if first >= 0 {
		return first, 0
	}
	seconds = first & scalar.LowSeconds
	fraction := writable.VLong(in)
	if fraction < 0 {
		seconds, fraction = seconds|within(writable.VLong(in), -1<<16, 1<<16)<<31, ^fraction
	}
	return seconds, scalar.ReverseNanos(within(fraction, 0, 1e9-1))
}

func (r *binaryReader) settle(dst *schema.Vector, status scalar.Status, value func() string) {
	r.note(evolve.Settle(dst, status, value))
}

func (r *binaryReader) note(problem *datasource.Problem) { r.problem = cmp.Or(r.problem, problem) }
