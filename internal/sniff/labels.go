package sniff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/wording"
)

// A labelling divides the records into titles, a header, units, rows and a trailer, in that order. It scores the sum of what
// the signals say for each record's label. The best one is the guess. It is in doubt if another, with other rows, comes close.
const (
	clearMargin = 2
	// headerFollows is added to each title that stands above a clear header.
	headerFollows = 2

	maxTitles, maxUnits, maxTrailers = 500, 3, 60
)

// edge is the labelling of one end of the table.
type edge struct {
	at     int // where the rows start, or end
	header int // the index of that record, or -1
	score  float64
}

// choose returns the best edge, and its rival if that is too close.
func (l *layout) choose(edges []edge) (best edge, rival *edge) {
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(b.score, a.score) })
	best = edges[0]
	if i := slices.IndexFunc(edges, func(e edge) bool { return l.nextFilled(e.at) != l.nextFilled(best.at) }); i >= 0 && best.score-edges[i].score < clearMargin {
		rival = &edges[i]
	}
	return best, rival
}

// tops returns the ways to label the records above the rows. It looks at no fewer records than atLeast.
func (l *layout) tops(atLeast int) []edge {
	const enoughRows = 5 // details above a table, such as a date, can look like rows

	var places []int
	var all []scores
	for at, rows, end := 0, 0, min(max(l.likelyEnd(), atLeast), maxTitles); at < end && (rows < enoughRows || at < atLeast); at++ {
		if countFilled(l.records[at]) == 0 {
			continue
		}
		s := l.lookAt(at, false).score()
		places, all = append(places, at), append(all, s)
		if s.row > max(s.title+headerFollows, s.header) {
			rows++
		}
	}

	edges, titles := []edge{{header: -1}}, 0.0
	for i, s := range all {
		score := titles + s.header - s.row
		if s.header-s.row >= clearMargin {
			score += float64(i) * headerFollows
		}
		for last := i; last < min(len(all), i+1+maxUnits) && !math.IsInf(score, 0); last++ {
			if last > i {
				score += all[last].units - all[last].row
			}
			edges = append(edges, edge{at: places[last] + 1, header: places[i], score: score})
		}

		if titles += s.title - s.row; places[i]+1 < len(l.records) || places[i] < atLeast {
			edges = append(edges, edge{at: l.nextFilled(places[i] + 1), header: -1, score: titles})
		}
	}
	return edges
}

// likelyEnd returns where the rows end by the sample alone, so that the top cannot score by taking in the trailer.
func (l *layout) likelyEnd() int {
	sample := *l
	sample.start, sample.whole = 1, wholeFile{}
	best, _ := l.choose(sample.bottoms())
	return best.at
}

// bottoms returns the ways to label the records below the rows.
func (l *layout) bottoms() []edge {
	const hopeless = -10

	edges, score := []edge{{at: len(l.records)}}, 0.0
	for at := len(l.records) - 1; at >= max(l.start, len(l.records)-maxTrailers) && score > hopeless; at-- {
		if countFilled(l.records[at]) > 0 {
			s := l.lookAt(at, true).score()
			score += s.trailer - s.row
			edges = append(edges, edge{at: at, score: score})
		}
	}
	return edges
}

// labelTop sets the header, and the start of the rows.
func (f *findings) labelTop(l *layout) {
	var edges []edge
	if lines := f.options.HeaderLines; lines != nil {
		edges = l.topsWithin(*lines)
	} else {
		edges = l.tops(0)
	}
	best, rival := l.choose(edges)
	if l.start, l.header = best.at, l.commented; best.header >= 0 {
		l.header = l.asNames(best.header)
	}

	switch {
	case rival == nil:
	case rival.at < best.at:
		at := l.nextFilled(rival.at)
		f.doubt(aboutHeader, give("if it is a row", option.HeaderLines, l.linesAbove(rival.at)),
			"line %d, %s, is taken for %s", l.lines[at], l.show(l.records[at]), best.labelOf(at))
	default:
		at := rival.at - 1
		for at > best.at && countFilled(l.records[at]) == 0 {
			at--
		}
		f.doubt(aboutHeader, give("if it is "+rival.labelOf(at), option.HeaderLines, l.linesAbove(rival.at)),
			"line %d, %s, is taken for a row", l.lines[at], l.show(l.records[at]))
	}
	f.reportTop(l, best, rival == nil)
}

// topsWithin returns the labellings that skip just the given lines.
func (l *layout) topsWithin(lines int) []edge {
	const headerIsMeant = 4

	start, _ := slices.BinarySearch(l.lines, lines+1)
	edges := []edge{{at: start, header: -1, score: math.Inf(-1)}}
	for _, e := range l.tops(start) {
		if e.header < start && l.nextFilled(e.at) == l.nextFilled(start) {
			if e.at = start; e.header >= 0 {
				e.score += headerIsMeant
			}
			edges = append(edges, e)
		}
	}
	return edges
}

// labelOf names a record above the rows.
func (e edge) labelOf(at int) string {
	switch {
	case at == e.header:
		return "a header"
	case at > e.header && e.header >= 0:
		return "units or more names"
	}
	return "a title"
}

// reportTop notes the records that are skipped above the rows. It doubts what no labelling can show: a second table.
func (f *findings) reportTop(l *layout, top edge, isClear bool) {
	titles := l.records[:top.at]
	if top.header >= 0 {
		titles = l.records[:top.header]
	}
	if first := l.nextFilled(0); first < len(titles) {
		f.note("Skipped as a title: %s, from %s.", wording.Count(len(titles), "record"), l.show(titles[first]))
	}
	if units := l.nextFilled(top.header + 1); top.header >= 0 && units < top.at && !isRule(l.records[units]) {
		f.note("%s, below the header, is skipped as units or more names.", l.show(l.records[units]))
	}
	if !isClear {
		return
	}

	isRow := func(record []string) bool {
		return l.isRow(record) && 2*countFilled(record) > l.width && !isLabel(record[0])
	}
	if at := slices.IndexFunc(titles, isRow); at >= 0 {
		f.doubt(aboutHeader, give("if it is one", option.HeaderLines, l.linesAbove(at)),
			"line %d, %s, is skipped as a title, but reads as a row", l.lines[at], l.show(titles[at]))
	} else if at := l.tableIn(0, len(titles)); at >= 0 && !f.options.gives(option.HeaderLines) {
		f.doubt(aboutHeader, Remedy{When: "to read that one, split the file"},
			"line %d, %s, seems to start another table, which is skipped as a title", l.lines[at], l.show(titles[at]))
	}
	if top.header >= 0 && len(l.records[top.header]) < l.width && l.header[0] == "" && !areUnique(l.records[top.at:], 0) {
		f.doubt(aboutColumns, Remedy{When: "if another does, correct the header"},
			"the header has one name too few, and the first column is taken to lack it")
	}
}

// labelBottom sets the end of the rows.
func (f *findings) labelBottom(l *layout) {
	best, rival := l.choose(l.bottoms())
	if lines := f.options.TrailerLines; lines != nil {
		best, rival = edge{at: max(len(l.records)-*lines, l.start)}, nil
	}
	l.end = best.at

	switch other := l.tableIn(l.end, len(l.records)); {
	case rival != nil && rival.at > best.at:
		f.doubt(aboutTrailer, give("if that is a row", option.TrailerLines, len(l.records)-rival.at),
			"the trailer, from %s on, is skipped", l.show(l.records[best.at]))
	case rival != nil:
		f.doubt(aboutTrailer, give("if it is a total or a trailer", option.TrailerLines, len(l.records)-rival.at),
			"%s, at the end, is taken for a row", l.show(l.records[rival.at]))
	case other >= 0 && !f.options.gives(option.TrailerLines):
		f.doubt(aboutTrailer, Remedy{When: "to read that one, split the file"},
			"%s seems to start another table, which is skipped as a trailer", l.show(l.records[other]))
	case l.end < len(l.records):
		f.note("The trailer, from %s on, is skipped.%s", l.show(l.records[l.end]), l.countAdvice())
	}
}

// doubtLaterHeader doubts a row that reads as the header of another table.
func (f *findings) doubtLaterHeader(l *layout) {
	for at := l.start; at < l.end; at++ {
		record := l.records[at]
		if len(record) != l.width || !l.namesTypedColumns(record) || slices.Equal(record, l.header) || strings.HasPrefix(record[0], byteOrderMark) {
			continue
		}
		if l.lookAt(at, true).strays >= 2 && couldBeNames(record) {
			remedy := give("to leave it out", option.SkipMatching, "REGEX")
			if at < maxTitles && !f.options.gives(option.HeaderLines) {
				remedy = give("if the table starts there", option.HeaderLines, l.linesAbove(at+1))
			}
			f.doubt(aboutRows, remedy, "%s is read as a row, but could be a header", l.show(record))
			return
		}
	}
}

// tableIn returns the index of the header of a table among some skipped records, or -1.
func (l *layout) tableIn(from, to int) int {
	var block [][]string
	for at := from; at <= to; at++ {
		var record []string
		if at < to {
			record = l.records[at]
		}
		for len(record) > 0 && trim(record[len(record)-1]) == "" {
			record = record[:len(record)-1]
		}

		if len(block) > 0 && (l.afterGap[at] || len(record) != len(block[0])) {
			if isTable(block, l.end-l.start) {
				return at - len(block)
			}
			block = nil
		}
		block = append(block, record)
	}
	return -1
}

// isTable reports whether records of one width are rows of typed values, and not a list of keys with their values.
func isTable(block [][]string, beside int) bool {
	names, rows := block[0], block[1:]
	if len(names) < 2 || len(rows) == 0 {
		return false
	}

	var typed int
	for column := range names {
		usual := kindOf(rows[0][column])
		if usual.isTyped() && !slices.ContainsFunc(rows, func(row []string) bool { return kindOf(row[column]) != usual }) {
			typed++
		}
	}
	isKey := func(row []string) bool {
		return isLabel(row[0]) || strings.HasSuffix(trim(row[0]), ":") || strings.HasSuffix(row[0], "：")
	}
	switch {
	case typed == 0 || slices.ContainsFunc(rows, isKey):
		return false
	case len(rows) == 1:
		return typed == len(names) && !slices.ContainsFunc(names, isLabel) && beside < 3
	case typed > 1:
		return true
	}
	// Two texts are names, and not a first key with its value, if the second is a common one or both are in lower case.
	return couldBeNames(names) && (len(names) > 2 || isKnownName(names[1]) || strings.ToLower(names[0]+names[1]) == names[0]+names[1])
}
