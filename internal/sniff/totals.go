package sniff

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/schema"
)

// wholeFile is the count and the sums of all the records below the header. A scan finds each when a signal first needs it.
type wholeFile struct {
	sample *sample
	// isWanted is set once either has been asked for, which is in vain if only a part of the file is read.
	isWanted bool

	count   *int64
	sums    [][2]float64 // of each column, under either decimal mark
	counter int          // the number of the field that counts the rows, from 1
}

// scanBody reads some columns of the records below the header. It reports false if it cannot read them all.
func (l *layout) scanBody(projection []int, visit func(*schema.Batch)) bool {
	s := l.whole.sample
	if l.whole.isWanted = true; s == nil || s.source.isCut() {
		return false
	}
	body := *l
	body.end = len(l.records)
	_, err := s.scan(stringColumns(l.width), body.properties(), scanning{projection: projection, visit: visit})
	return err == nil // the survey meets the same error
}

// rowsAbove returns how many rows stand above a record near the end, or -1 if that is not known.
func (l *layout) rowsAbove(at int) int64 {
	if l.whole.count == nil {
		var count int64
		if !l.scanBody([]int{}, func(batch *schema.Batch) { count += int64(batch.Len) }) {
			return -1
		}
		l.whole.count = &count
	}

	for at > l.start && len(l.records[at-1]) != l.width && !l.isShortRow(l.records[at-1]) {
		at--
	}
	rows := *l.whole.count
	for _, record := range l.records[at:] {
		if !l.skipsEmpty || countFilled(record) > 0 {
			rows--
		}
	}
	return rows
}

// countStrength is halved for a few rows, whose count a value may equal by chance.
func (r *look) countStrength() float64 {
	const fewRows = 10
	if !r.isLast || (len(r.cells) == r.width && !r.isTagged()) || (r.isUsualShortRow() && r.matches > 0) {
		return 0
	}
	for field, cell := range r.cells {
		n, err := strconv.ParseInt(unwrapped(trim(cell)), 10, 64)
		if err != nil || n < 0 || n != r.rowsAbove(r.at) {
			continue
		}
		if r.at == len(r.records)-1 {
			r.whole.counter = field + 1
		}
		if n < fewRows {
			return 0.5
		}
		return 1
	}
	return 0
}

// countAdvice says how to test the count in the trailer, if that has one.
func (l *layout) countAdvice() string {
	if l.whole.counter == 0 {
		return ""
	}
	return fmt.Sprintf(" If it counts the rows, check them with %s 'count(*) = trailer[%d]'.", option.Expect, l.whole.counter-1)
}

// countSums counts the numbers in a record that are the sums of those above them. It is -1 if those are not known.
func (r *look) countSums() (n int) {
	if r.whole.sums == nil {
		sums := make([][2]float64, r.width)
		isRead := r.scanBody(nil, func(batch *schema.Batch) {
			for column, v := range batch.Vectors {
				for row := 0; row < batch.Len && r.kinds[column] == number; row++ {
					addAmounts(&sums[column], string(v.Bytes(row)), 1)
				}
			}
		})
		if !isRead {
			return -1
		}
		r.whole.sums = sums
	}

	for column, cell := range r.cells {
		sum, own := r.whole.sums[column], amounts(cell)
		for _, record := range r.records[r.at:] {
			if column < len(record) {
				addAmounts(&sum, record[column], -1)
			}
		}
		if kindOf(cell) == number && (own[0] != 0 || r.isMarked) && (isNear(sum[0], own[0]) || isNear(sum[1], own[1])) {
			n++
		}
	}
	return n
}

func addAmounts(sum *[2]float64, cell string, sign float64) {
	for i, value := range amounts(cell) {
		sum[i] += sign * value
	}
}

// sumStrength is for a record with the label of a total, and only numbers that are sums. It is halved below a single row.
func (r *look) sumStrength() float64 {
	if !r.isLast || len(r.cells) != r.width || r.filled < 2 || !isTotal(firstFilled(r.cells)) || r.countSums() != r.filled-1 {
		return 0
	}
	return min(float64(r.at-r.start)/2, 1)
}

// hasSum reports whether a number in a record is a sum. Where that is not known, an empty first field stands for it.
func (r *look) hasSum() bool {
	n := r.countSums()
	return n > 0 || (n < 0 && trim(r.cells[0]) == "")
}

// hasGapsOfTotal reports whether the last row has a number, no key, and a gap in a column that the rows above it nearly always fill.
func (r *look) hasGapsOfTotal() bool {
	const minRowsIfLabelled = 4 // fewer add up by chance

	isRow := func(record []string) bool { return len(record) == r.width && countFilled(record) > 0 }
	if !isRow(r.cells) || r.matches == 0 || r.filled == r.width || isTypedCell(r.cells[0]) || isTotal(firstFilled(r.cells)) ||
		slices.ContainsFunc(r.records[r.at+1:], r.isRow) {
		return false
	}
	above := slices.DeleteFunc(slices.Clone(r.records[r.start:r.at]), func(record []string) bool { return !isRow(record) })
	if len(above) < 2 || (r.matches < r.filled && len(above) < minRowsIfLabelled) {
		return false
	}

	for column, cell := range r.cells {
		gaps := 0
		for _, row := range above {
			if trim(row[column]) == "" {
				gaps++
			}
		}
		if trim(cell) == "" && 10*gaps <= len(above) {
			return true
		}
	}
	return false
}

// isSubtotal reports whether a record is labelled as a total. A label with more words, such as "May total", also needs a gap.
func isSubtotal(record []string) bool {
	label := firstFilled(record)
	return isTotal(label) || (countFilled(record) < len(record) && slices.ContainsFunc(strings.Fields(label), isTotal))
}

// amounts returns the value of a field with a point and with a comma as the decimal mark. It is 0 if the field is no number.
func amounts(cell string) (values [2]float64) {
	for i, mark := range ".," {
		values[i], _ = strconv.ParseFloat(strings.Map(func(r rune) rune {
			switch {
			case r == mark:
				return '.'
			case r >= '0' && r <= '9':
				return r
			}
			return -1
		}, cell), 64)
		if strings.ContainsAny(cell, "-−(") {
			values[i] = -values[i]
		}
	}
	return values
}

func isNear(sum, value float64) bool {
	const halfCent = 0.005
	return math.Abs(sum-value) <= min(halfCent, math.Abs(value)*1e-4)+math.Abs(value)*1e-11
}
