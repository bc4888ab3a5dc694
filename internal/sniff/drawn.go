package sniff

import (
	"slices"
	"strings"
)

// findDrawn returns the dialect of a table that a database's client has drawn, with a rule below the names.
func (s *sample) findDrawn(lines []string) (d dialect, found bool) {
	const maxAbove = 25
	for i := 1; i < min(len(lines), maxAbove); i++ {
		names, rule := strings.TrimSpace(lines[i-1]), strings.TrimRight(lines[i], " ")
		if !strings.Contains(rule, "--") || !strings.ContainsFunc(names, isWordChar) {
			continue
		}
		if n := strings.Count(names, "|") - 1; n > 1 && names[0] == '|' && strings.HasSuffix(names, "|") &&
			strings.Trim(rule, "-+|: ") == "" && strings.Count(rule, "+")+strings.Count(rule, "|") == n+1 {
			return dialect{words: n, regex: `\s*\|` + strings.Repeat(` *([^|]*?) *\|`, n) + `\s*`}, true
		}
		if strings.Trim(rule, "- ") == "" {
			if d, found = s.ruledBy(alignedLine(rule), slices.Concat(lines[i-1:i], lines[i+1:])); found {
				return d, true
			}
		}
	}
	return d, false
}

// ruledBy returns the widths that the runs of dashes in a rule give, if the header and most other lines keep to them.
func (s *sample) ruledBy(rule alignedLine, lines []string) (best dialect, found bool) {
	columns := filledSpans([]alignedLine{rule})
	if len(columns) < 2 || len(strings.Fields(lines[0])) < len(columns) {
		return best, false
	}
	var widths []int
	from := 0
	for _, next := range append(columns[1:], span{start: len(rule)}) {
		widths, from = append(widths, next.start-from), next.start
	}
	most := len(lines) / 2
	for _, inCharacters := range s.widthUnits() {
		fitting := 0
		for i, text := range lines {
			encoded, _ := s.charset.AppendEncoded(nil, []byte(text)) // it was decoded from the charset
			line := unitsOf(s.charset, encoded, inCharacters)
			crosses := func(column span) bool { return !line.hasSpaceIn(span{column.start - 1, column.start}) }
			if !slices.ContainsFunc(columns[1:], crosses) && !strings.Contains(text, "\t") {
				fitting++
			} else if i == 0 {
				break
			}
		}
		if fitting > most {
			best, most = dialect{widths: widths, inCharacters: inCharacters}, fitting
		}
	}
	return best, best.widths != nil
}
