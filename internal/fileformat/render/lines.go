package render

import (
	"slices"

	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/simd"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// lineWriter prints a format that has one line for each row.
type lineWriter struct {
	own   *lines
	relay vec.Relay[*lines]
	rows  int64
}

func newLineWriter(p Printer, columns []schema.Column) *lineWriter {
	newLines := func() *lines { return &lines{Printer: p, columns: columns} }
	return &lineWriter{own: newLines(), relay: vec.Relay[*lines]{
		Threads: p.Threads,
		New:     func() (*lines, error) { return newLines(), nil },
		Work: func(l *lines, batch *schema.Batch, _ int64) error {
			l.add(batch)
			return nil
		},
		Take: (*lines).flush,
	}}
}

func (w *lineWriter) Write(batch *schema.Batch) error {
	defer func() { w.rows += int64(batch.Len) }()
	if w.relay.Pays(w.rows) {
		return w.relay.Send(w.own.columns, batch, w.rows)
	}
	w.own.add(batch)
	return w.own.flush()
}

// Close writes what is left, which is the header if there were no rows.
func (w *lineWriter) Close() error {
	if err := w.relay.Finish(); err != nil {
		return err
	}
	return w.own.flush()
}

// lines formats a batch column by column, and then joins the cells of each row.
type lines struct {
	Printer
	columns []schema.Column
	text    []byte // not yet written

	cells        []vec.Texts
	ends, marked []int
	marks        [2]simd.Bitmap
}

func (l *lines) flush() (err error) {
	if len(l.text) > 0 {
		_, err = l.Out.Write(l.text)
	}
	l.text = l.text[:0]
	return err
}

func (l *lines) add(batch *schema.Batch) {
	if l.Format != "hive" {
		batch = WithNames(batch, l.columns)
	}
	l.ends = slices.Grow(l.ends[:0], batch.Len)[:batch.Len]
	if l.Format == "jsonl" {
		l.addObjects(batch)
		return
	}

	separator, format := "\t", l.formatHive
	if l.Format == "csv" || l.Format == "tsv" {
		separator, format = string(l.csvSeparator()), l.formatCSV
	} else if l.Separated != nil {
		separator, format = l.Separated.Separator, l.formatSeparated
	}
	l.cells = slices.Grow(l.cells[:0], len(l.columns))[:len(l.columns)]
	for i := range l.cells {
		format(&l.cells[i], batch.Vectors[i], batch.Len)
	}
	l.text = vec.AppendLines(l.text, l.ends, l.cells, []byte(separator), []byte("\n"))
}

func (l *lines) formatHive(t *vec.Texts, v *schema.Vector, rows int) {
	if l.Terminal || l.EscapesLineBreaks {
		t.Each(rows, func(dst []byte, row int) []byte { return l.appendCell(dst, v, row) })
	} else {
		t.Format(v, rows, []byte("NULL"))
	}
}

// find returns the offsets of the bytes that lie in any of some ranges. They are valid until the next call.
func (l *lines) find(data []byte, ranges ...simd.Range) []int {
	all, more := &l.marks[0], &l.marks[1]
	all.Mark(data, ranges[0])
	for _, r := range ranges[1:] {
		more.Mark(data, r)
		for i, word := range *more {
			(*all)[i] |= word
		}
	}
	l.marked = all.AppendOffsets(l.marked[:0], 0)
	return l.marked
}

func only(b byte) simd.Range { return simd.Range{Lo: b, Hi: b} }

func (l *lines) formatCSV(t *vec.Texts, v *schema.Vector, rows int) {
	switch kind := v.Type.Kind; {
	case vec.IsNumber(kind) || vec.IsTime(kind):
		t.Format(v, rows, nil)
	case kind == schema.String && !l.Terminal && !l.Spreadsheet && !hasEmptyText(v):
		t.Patch(v, rows, l.find(v.Data, only(l.csvSeparator()), only('"'), only('\n'), only('\r')), func(dst []byte, row int) []byte {
			if v.Nulls[row] {
				return dst
			}
			return AppendQuoted(dst, v.Bytes(row))
		})
	default:
		t.Each(rows, func(dst []byte, row int) []byte { return l.appendCSV(dst, v, row) })
	}
}

func hasEmptyText(v *schema.Vector) bool {
	for row, null := range v.Nulls {
		if v.Offsets[row] == v.Offsets[row+1] && !null {
			return true
		}
	}
	return false
}

// addObjects gives what appendObject does for each row. A key is the delimiter of the cell before it, and so are the quotes
// of a column with no NULL. The first cell is empty.
func (l *lines) addObjects(batch *schema.Batch) {
	if l.Terminal {
		for row := range batch.Len {
			start := len(l.text)
			l.text = append(l.escapeFrom(appendObject(l.text, l.columns, batch.Vectors, row), start), '\n')
		}
		return
	}

	l.cells = slices.Grow(l.cells[:0], len(l.columns)+1)[:len(l.columns)+1]
	before := &l.cells[0]
	before.Fill(batch.Len, func(data []byte, ends []int) []byte {
		clear(ends)
		return data
	})
	before.Delimiter = append(before.Delimiter[:0], '{')

	for i, column := range l.columns {
		t := &l.cells[i+1]
		quote := l.formatJSON(t, batch.Vectors[i], batch.Len)
		before.Delimiter = append(append(scalar.AppendJSONString(before.Delimiter, []byte(column.Name)), ':'), quote...)
		t.Delimiter, before = append(append(t.Delimiter[:0], quote...), ','), t
	}
	before.Delimiter = append(before.Delimiter[:len(before.Delimiter)-1], "}\n"...)
	l.text = vec.AppendJoined(l.text, l.ends, l.cells)
}

// formatJSON returns what the cells lack at each end.
func (l *lines) formatJSON(t *vec.Texts, v *schema.Vector, rows int) (quote string) {
	switch kind, hasNull := v.Type.Kind, vec.AnyNull(v.Nulls); {
	case vec.IsInteger(kind) || kind == schema.Decimal:
		t.Format(v, rows, []byte("null"))
		return ""
	case vec.IsTime(kind) && !hasNull:
		t.Format(v, rows, nil)
	case kind == schema.String && !hasNull:
		t.Patch(v, rows, l.find(v.Data, simd.Range{Hi: ' ' - 1}, only('"'), only('\\')), func(dst []byte, row int) []byte {
			return scalar.AppendJSONEscaped(dst, v.Bytes(row))
		})
	default:
		t.Each(rows, func(dst []byte, row int) []byte { return appendJSON(dst, v, row) })
		return ""
	}
	return `"`
}
