package sniff

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// scores are how much speaks for each label of a record. Only their differences count. One point is a weak sign, and
// [clearMargin] settles a question.
type scores struct{ row, title, header, units, trailer float64 }

// signal is something that can be seen in a record. Its strength, as a rule 0 or 1, multiplies its weights.
type signal struct {
	name     string
	weights  scores
	strength func(*look) float64
}

// signals label the records. TestCorpus judges any change to them.
var signals = []signal{
	{"most records are rows", scores{title: -3, header: -0.5, units: -4.5, trailer: -4}, func(*look) float64 { return 1 }},
	{"spreadsheets and data frames write a header", scores{header: 0.75}, when(func(r *look) bool { return r.isCSV() || r.fixedCount() > 0 })},
	{"Hive writes none", scores{header: -2}, when(func(r *look) bool { return r.field == "\x01" })},
	{"a comment names the columns", scores{header: -3}, when(func(r *look) bool { return r.commented != nil })},

	// Its width.
	{"too few fields", scores{row: -5}, when(func(r *look) bool { return len(r.cells) < r.width && !r.isUsualShortRow() })},
	{"too many fields", scores{row: -5, trailer: -1}, when(func(r *look) bool { return len(r.cells) > r.width })},
	{"cut off by the end of the file", scores{row: 3}, when((*look).isCutOff)},
	{"every field is filled", scores{title: -2, trailer: -2}, when(func(r *look) bool { return r.width > 1 && r.filled == r.width && !r.isMarked })},
	{"one field of several is filled", scores{header: -5}, when(func(r *look) bool { return r.filled == 1 && r.width > 1 && !r.hasUnnamedIndex() })},

	// Its types.
	{"values in typed columns", scores{row: 1, header: -0.5}, (*look).valueStrength},
	{"text in a typed column", scores{row: -4}, func(r *look) float64 { return min(r.strays, 1) }},
	{"text in more of them", scores{row: -2.5}, func(r *look) float64 { return min(max(r.strays-1, 0), 2) }},
	{"text in the other columns too", scores{units: -1}, when(func(r *look) bool { return r.filled > r.matches+r.mismatches })},

	// Its words.
	{"a label, such as T or Source:", scores{title: 3, trailer: 3}, when(func(r *look) bool { return isLabel(firstFilled(r.cells)) })},
	{"another tag than the rows have", scores{title: 2, trailer: 2, header: -4}, when((*look).isTagged)},
	{"a sentence, alone", scores{row: -3}, when((*look).isLoneSentence)},
	{"a rule of dashes", scores{row: -8, header: -9}, when(func(r *look) bool { return isRule(r.cells) })},
	{"one field, above a gap", scores{row: -3}, when((*look).standsAboveGap)},
	{"a gap above it", scores{header: 0.5, trailer: 1}, (*look).gapStrength},

	// What it says of the rows. These may need the whole file.
	{"it counts the rows", scores{trailer: 4}, (*look).countStrength},
	{"a total, with their sums", scores{trailer: 4}, (*look).sumStrength},
	{"no label, but a sum and gaps", scores{trailer: 3}, when(func(r *look) bool { return r.isBareTotal })},

	// Whether its fields are names.
	{"common names", scores{header: 2.5}, func(r *look) float64 { return r.votes(commonName, 2) }},
	{"names unlike the values below", scores{header: 1.25}, func(r *look) float64 { return r.votes(unlikeValues, 4) }},
	{"names like the values below", scores{header: -2.5}, (*look).likenessStrength},
	{"values that no one takes for a name", scores{header: -3}, func(r *look) float64 { return r.votes(noName, 2) }},
	{"gaps among the names", scores{header: -1.25}, func(r *look) float64 { return r.votes(noWord, 2) }},
	{"an index with no name", scores{header: 3.75}, when((*look).hasUnnamedIndex)},
	{"names in a series, as a, b, c or q1, q2", scores{header: 2.5}, when(func(r *look) bool { return r.names != nil && isSeries(r.names) })},
	{"years, or counting numbers", scores{header: 9}, when((*look).isNumbered)},
	{"a rule below it", scores{header: 5}, when((*look).isUnderlined)},
	{"no other record", scores{header: 2.5}, when(func(r *look) bool { return len(r.records) == 1 && r.width > 1 })},
	{"records above it, and none below", scores{header: -3}, when(func(r *look) bool { return r.at > 0 && r.at == len(r.records)-1 })},
	{"the header of another file", scores{header: 10}, when(func(r *look) bool { return r.names != nil && slices.Equal(r.names, r.usualHeader) })},
}

func when(holds func(*look) bool) func(*look) float64 {
	return func(r *look) float64 {
		if holds(r) {
			return 1
		}
		return 0
	}
}

// look is a record, with what several signals need to know of it.
type look struct {
	*layout
	at    int
	cells []string
	// names are its fields as a header, one for each column. They are nil if it cannot be one.
	names   []string
	ballots []ballot
	// isLast is set if it is looked at as a part of a trailer.
	isLast bool

	filled, matches, mismatches int
	// strays counts the mismatches that tell against a row.
	strays float64
	// isMarked is set for a total or a tagged record, in which numbers are to be expected.
	isMarked, isBareTotal bool
}

// lookAt examines a record at the top of the table, or else at its bottom.
func (l *layout) lookAt(at int, isLast bool) *look {
	r := &look{layout: l, at: at, cells: l.records[at], isLast: isLast}
	r.filled = countFilled(r.cells)
	r.matches, r.mismatches = l.compare(r.cells)
	r.strays = r.countStrays()
	r.isBareTotal = isLast && r.hasGapsOfTotal() && r.hasSum()
	r.isMarked = r.isBareTotal || r.isTagged() || (isTotal(firstFilled(r.cells)) && r.matches > 0)

	if !isLast {
		r.names = l.asNames(at)
	}
	if r.names != nil && (r.matches == 0 || r.mismatches > 0 || r.isNumbered()) {
		r.ballots = l.ballotsOn(r.names, r.cells)
	}
	return r
}

func (r *look) score() (sum scores) {
	for _, s := range signals {
		strength := s.strength(r)
		sum.row += strength * s.weights.row
		sum.title += strength * s.weights.title
		sum.header += strength * s.weights.header
		sum.units += strength * s.weights.units
		sum.trailer += strength * s.weights.trailer
	}
	if r.names == nil {
		sum.header = math.Inf(-1)
	}
	return sum
}

// placeholders stand for a missing value, though they are not read as NULL.
var placeholders = []string{"unknown", "pending", "missing", "tbd", "tba", "inf", "-inf"}

// isOddValue reports whether a text in a typed column is a placeholder, or one that other records have too.
func (t *table) isOddValue(record []string, column int) bool {
	cell := record[column]
	recurs := func(other []string) bool { return other[column] == cell && !slices.Equal(other, record) }
	return slices.Contains(placeholders, strings.ToLower(trim(cell))) || (slices.ContainsFunc(t.oddRows[column], recurs) && !isKnownName(cell))
}

// countStrays counts the other texts in typed columns. One counts half if rows have texts there too.
func (r *look) countStrays() (n float64) {
	for column, cell := range r.cells[:min(len(r.cells), r.width)] {
		if actual := kindOf(cell); !r.kinds[column].isTyped() || actual == emptyKind || actual == r.kinds[column] {
			continue
		}
		switch {
		case (isTotal(cell) && r.matches > 0) || r.isOddValue(r.cells, column):
		case slices.ContainsFunc(r.oddRows[column], func(other []string) bool { return !slices.Equal(other, r.cells) && r.isRow(other) }):
			n += 0.5
		default:
			n++
		}
	}

	if len(r.cells) != r.width && len(r.cells) > 1 {
		return max(n-1, 0) // its width has told against it, and its fields may be out of place
	}
	return n
}

// valueStrength is 2 for one value, and up to 4 for more.
func (r *look) valueStrength() float64 {
	if r.matches == 0 || r.isMarked || (len(r.cells) != r.width && (r.mismatches > 0 || isLabel(r.cells[0]))) {
		return 0
	}
	return min(1+float64(r.matches), 4)
}

func (r *look) isUsualShortRow() bool {
	return r.shortRows >= 2 && r.isShortRow(r.cells) && (r.at > r.firstFull || r.matches > 0)
}

func (r *look) isCutOff() bool {
	return r.isLast && !r.isTerminated && r.at == len(r.records)-1 && len(r.cells) < r.width && r.mismatches == 0 && !isLabel(r.cells[0])
}

// gapStrength is doubled for a record that could not be a row anyway.
func (r *look) gapStrength() float64 {
	switch {
	case !r.afterGap[r.at] || r.at == 0:
		return 0
	case len(r.cells) < r.width:
		return 2
	}
	return 1
}

func (r *look) standsAboveGap() bool {
	return !r.isLast && r.width > 1 && r.filled == 1 && r.afterGap[r.nextFilled(r.at+1)]
}

func (r *look) isLoneSentence() bool {
	words := 8
	if len(r.cells) == 1 {
		words = 2
	}
	isSentence := func(record []string) bool { return strings.Count(trim(record[0]), " ") >= words }
	return r.width > 1 && r.filled == 1 && isSentence(r.cells) && (len(r.cells) < r.width || !isSentence(r.records[len(r.records)/2]) || r.at == len(r.records)/2)
}

var labels = sync.OnceValue(func() (p struct{ total, tag, other *regexp.Regexp }) {
	p.total = regexp.MustCompile(`(?i)^((grand |sub[- ]?)?totals?|sum|(zwischen)?summe|小计|小計|gesamt|totale|totaal|итого|合计|总计|合計|總計)\s*[:：]?$`)
	p.tag = regexp.MustCompile(`(?i)^(h|hdr|head|header|t|trl|tlr|trailer|footer|end|eof)$`)
	p.other = regexp.MustCompile(`(?i)^(end of |sep=|\(?\d+ (rows?|records?)\b|` +
		`(sources?|notes?|totals?|count|records?|rows?|generated|exported)\b[^:]{0,12}[:\d]|共\d|注[:：]|导出时间|` + "```" + `)`)
	return p
})

// isLabel reports whether a record's first field is one that marks a title or a trailer.
func isLabel(cell string) bool {
	return isTotal(cell) || labels().tag.MatchString(trim(cell)) || labels().other.MatchString(trim(cell))
}

func isTotal(cell string) bool { return labels().total.MatchString(trim(cell)) }

// isTagged reports whether a record starts with a tag such as H or T, and all those between the first and the last with another.
func (r *look) isTagged() bool {
	isTag := func(record []string) bool { return labels().tag.MatchString(trim(record[0])) }
	if r.width < 2 || len(r.records) < 2 || !isTag(r.cells) || !slices.ContainsFunc(r.cells, isTypedCell) {
		return false
	}

	first, inner, last := r.records[0], r.records[1:len(r.records)-1], r.records[len(r.records)-1]
	if len(inner) < 2 && (!isTag(first) || !isTag(last) || first[0] == last[0]) {
		return false
	}
	return !slices.ContainsFunc(inner, func(row []string) bool { return row[0] != inner[0][0] || row[0] == r.cells[0] || len(row[0]) > 3 })
}

// isRule reports whether a record is a line drawn with dashes or the like.
func isRule(record []string) bool {
	isDrawn := func(cell string) bool { return strings.Trim(cell, "-=_*+: ") == "" }
	return slices.ContainsFunc(record, func(cell string) bool { return len(trim(cell)) > 2 }) &&
		!slices.ContainsFunc(record, func(cell string) bool { return !isDrawn(cell) })
}

func (r *look) isUnderlined() bool {
	if r.names == nil || r.at+1 == len(r.records) {
		return false
	}
	below := r.records[r.at+1]
	return isRule(below) && (countFilled(below) == r.width || strings.Contains(below[0], "-+-"))
}

func (r *look) votes(wanted ballot, most float64) (n float64) {
	for _, b := range r.ballots {
		if b == wanted {
			n++
		}
	}
	if r.width == 1 {
		n *= 2 // no other column can second it
	}
	return min(n, most)
}

// likenessStrength lets a likeness cast doubt on text above typed values, but never outweigh it.
func (r *look) likenessStrength() float64 {
	switch {
	case r.ballots == nil || isSeries(r.names):
		return 0
	case r.strays > 0:
		return r.votes(likeValues, 1)
	}
	return r.votes(likeValues, 4)
}

// hasUnnamedIndex reports whether only the first name is missing, above values that all differ, as a data frame writes them.
func (r *look) hasUnnamedIndex() bool {
	return r.ballots != nil && r.width > 1 && trim(r.names[0]) == "" && countFilled(r.names) == r.width-1 &&
		r.matches == 0 && areUnique(r.records[r.at+1:], 0)
}

// isNumbered reports whether a record names its columns by years, or by even steps, as pandas counts them.
func (r *look) isNumbered() bool {
	if r.isLast || r.matches == 0 || len(r.cells) != r.width || r.at+1 == len(r.records) || !r.isRow(r.records[r.at+1]) {
		return false
	}

	isYear := func(n int) bool { return n >= 1800 && n <= 2200 }
	var numbers []int
	yearsBelow := 0
	for column, cell := range r.cells {
		if n, err := strconv.Atoi(trim(cell)); err == nil {
			numbers = append(numbers, n)
			if below, _ := strconv.Atoi(trim(r.records[r.at+1][column])); isYear(below) {
				yearsBelow++
			}
		} else if kindOf(cell) == number {
			return false
		}
	}
	areYears := 2*yearsBelow < len(numbers) && !slices.ContainsFunc(numbers, func(n int) bool { return !isYear(n) })
	if len(numbers) < 2 {
		return areYears && knownShare(r.cells) > 0
	}

	const maxYearsApart = 25
	first, isEven := numbers[1]-numbers[0], true
	for i := 1; i < len(numbers); i++ {
		step := numbers[i] - numbers[i-1]
		isEven, areYears = isEven && step == first && step > 0, areYears && step*first > 0 && max(step, -step) <= maxYearsApart
	}
	counts := isEven && (len(numbers) > 3 || (first == 1 && (numbers[0] == 0 || numbers[0] == 1)))
	return areYears || (counts && (r.mismatches > 0 || trim(r.cells[0]) == "" || knownShare(r.cells) > 0))
}
