package sniff

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/skep/skep/internal/fileformat/text/record"
)

// isSymbol reports whether a delimiter can start with a character. The letters þ, ÿ and Ç count, since feeds use them as
// delimiters.
func isSymbol(r rune) bool { return (!isWordChar(r) || strings.ContainsRune("þÿÇ", r)) && r != '"' }

// The symbols that are common in values, and those that are common as delimiters.
const (
	commonInValues   = " \r\n-+./_'()[]{}$%&=<>\\?€£¥。，、（）“”"
	commonDelimiters = "\x01\t|;,"
)

// likelihood returns how plausible a delimiter is, from 0 for one that is surely part of the values, to about 1.
func likelihood(delimiter string) float64 {
	runes := []rune(delimiter)
	first, last := runes[0], runes[len(runes)-1]
	switch {
	case len(runes) == 1 && strings.ContainsRune(commonDelimiters, first):
		return 1.1 - 0.025*float64(strings.IndexRune(commonDelimiters, first))
	case strings.Contains(delimiter, "\uFFFD"):
		return 0 // it stands for bytes that the charset does not have
	case delimiter == " " || delimiter == ":" || delimiter == "，":
		return 0.3
	case delimiter == "@" || strings.Contains(delimiter, "://") || (len(runes) == 1 && strings.ContainsRune(commonInValues, first)):
		return 0
	case len(runes) == 1:
		return 0.9
	case len(runes) == 2 && strings.ContainsRune(commonDelimiters, first) && last == '`':
		return 0 // the backtick belongs to the value
	case escapedControl().MatchString(delimiter):
		return 1
	case !isSymbol(last) && (len(runes) < 3 || slices.ContainsFunc(runes[:len(runes)-1], isWordChar) || !unicode.IsLetter(last)):
		return 0 // a delimiter may end in a letter only after several symbols, as @#$%t does
	case strings.ContainsFunc(delimiter, unicode.IsDigit), strings.ContainsFunc(delimiter, unicode.IsLetter) && strings.ContainsAny(delimiter, "./ "),
		strings.ContainsFunc(delimiter, unicode.IsLower) && first == ':':
		return 0
	case strings.Trim(delimiter, " ") != delimiter && strings.Trim(delimiter, " ") != "":
		return 0 // the spaces are padding
	case strings.Trim(delimiter, " ") == "":
		return 0.3
	case strings.Trim(delimiter, commonInValues+":@") == "" && (len(runes) == 2 || strings.Contains(delimiter, " ")) && first != last:
		return 0
	case includesValueText(runes):
		return 0.5
	}
	return 1.05
}

// escapedControl matches a control character that an export wrote as an escape sequence, such as \t or ^A.
var escapedControl = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\\(t|0[0-3][0-7]|x[01][0-9A-Fa-f]|u00[01][0-9A-Fa-f])|\^A)$`)
})

// includesValueText reports whether a candidate looks like a real delimiter plus text that many values share, as in ",-" or
// "@example.".
func includesValueText(runes []rune) bool {
	first, last, delimiter := runes[0], runes[len(runes)-1], string(runes)
	if strings.ContainsFunc(delimiter, unicode.IsLetter) && isSymbol(last) {
		return strings.ContainsFunc(delimiter, unicode.IsLower) || strings.ContainsAny(delimiter, commonDelimiters)
	}
	plain := func(r rune) bool { return strings.ContainsRune(commonDelimiters, r) }
	valueLike := func(r rune) bool { return strings.ContainsRune(commonInValues, r) || !isSymbol(r) }
	return (plain(first) && valueLike(last)) || (plain(last) && valueLike(first))
}

// countCandidates counts the substrings of text that could be a delimiter. Each starts with a symbol, and is either one character
// or occurs more than once.
func countCandidates(text string) map[string]int {
	counts := map[string]int{}
	var grow func(candidate string, ends []int, letters int)
	grow = func(candidate string, ends []int, letters int) {
		const maxLetters = 9
		following := map[rune][]int{}
		for _, end := range ends {
			if r, size := utf8.DecodeRuneInString(text[end:]); size > 0 && r != '"' && (candidate != "" || isSymbol(r)) {
				following[r] = append(following[r], end+size)
			}
		}
		for r, ends := range following {
			longer := candidate + string(r)
			letters := letters + 1
			if isSymbol(r) {
				letters = 0
			} else if r > unicode.MaxASCII {
				continue
			}
			if (len(ends) > 1 || candidate == "") && len(longer) <= record.MaxDelimiter && letters <= maxLetters {
				counts[longer] = len(ends)
				if !strings.Contains(candidate, "\n") || r == '\n' {
					grow(longer, ends, letters)
				}
			}
		}
	}
	var starts []int
	for at := range text {
		starts = append(starts, at)
	}
	grow("", starts, 0)
	return counts
}

// startsAWord reports whether a candidate ends in a letter that is always followed by the same letter, like the h of http.
func startsAWord(candidate string, counts map[string]int) bool {
	last, _ := utf8.DecodeLastRuneInString(candidate)
	for next := 'A'; !isSymbol(last) && next <= 'z'; next++ {
		if unicode.IsLetter(next) && counts[candidate+string(next)] == counts[candidate] {
			return true
		}
	}
	return false
}

// topCandidates returns up to limit candidates, ranked by weight and count. In a tie it prefers the longer.
func topCandidates(counts map[string]int, limit int, weigh func(candidate string) float64) []string {
	weights := map[string]float64{}
	for candidate, count := range counts {
		if weight := weigh(candidate); weight > 0 {
			weights[candidate] = weight * weight * float64(count)
		}
	}
	// Drop a candidate that occurs only inside a longer one.
	for candidate := range maps.Clone(weights) {
		for _, part := range []string{candidate[firstSize(candidate):], candidate[:len(candidate)-lastSize(candidate)]} {
			if counts[part] == counts[candidate] && weigh(candidate) >= weigh(part) && !strings.Contains(commonDelimiters, part) {
				weights[part] = 0
			}
		}
	}
	maps.DeleteFunc(weights, func(_ string, weight float64) bool { return weight == 0 })
	best := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), len(b)-len(a), strings.Compare(a, b))
	})
	return best[:min(len(best), limit)]
}

func firstSize(s string) int {
	_, size := utf8.DecodeRuneInString(s)
	return size
}

func lastSize(s string) int {
	_, size := utf8.DecodeLastRuneInString(s)
	return size
}

// dialects returns the dialects that are worth trying. Their field delimiter is the given one, unless that is empty.
func (w *window) dialects(given string) (all []dialect) {
	window := w.text
	counts := countCandidates(window)
	fields := topCandidates(counts, 16, func(candidate string) float64 {
		if candidate == "" || strings.ContainsAny(candidate, "\r\n") || likelihood(candidate) == 0 ||
			(startsAWord(candidate, counts) && !escapedControl().MatchString(candidate)) {
			return 0
		}
		return likelihood(candidate)
	})
	for _, usual := range strings.Split(commonDelimiters, "") {
		if counts[usual] > 0 && !slices.Contains(fields, usual) {
			fields = append(fields, usual)
		}
	}
	if given != "" {
		fields = []string{given}
	}
	records := []string{""}
	if crlf := strings.Count(window, "\r\n"); crlf > 0 && 2*crlf < strings.Count(window, "\n")+strings.Count(window, "\r") {
		records = append(records, "\r\n")
	}
	// A record delimiter usually ends the file, and is the rarer of the two.
	last := maps.Clone(counts)
	maps.DeleteFunc(last, func(candidate string, _ int) bool { return !w.endsIn(dialect{record: candidate}) })
	records = slices.Concat(records, topCandidates(last, 4, recordLikelihood))
	if len(records) == 1 && strings.Count(window, "\n") < 8 {
		records = append(records, topCandidates(counts, 6, recordLikelihood)...)
	}
	for _, record := range records {
		for _, field := range fields {
			if record == "" || record == "\r\n" || strings.ReplaceAll(strings.TrimRight(record, "\r\n"), field, "") != "" || !strings.HasSuffix(record, "\n") {
				all = append(all, dialect{record: record, field: field}.variants(window)...)
			}
		}
	}
	return all
}

func recordLikelihood(delimiter string) float64 {
	symbols := strings.TrimRight(delimiter, "\r\n")
	if symbols == "" || strings.ContainsAny(symbols, "\r\n") || likelihood(symbols) < 0.6 || strings.Trim(symbols, ", \t`") == "" {
		return 0
	}
	return likelihood(symbols)
}

// variants returns a dialect with each kind of quoting and escaping that the text has signs of.
func (d dialect) variants(window string) []dialect {
	all := []dialect{d}
	add := func(quote string, escapes escaping) {
		d.quote, d.escapes = quote, escapes
		all = append(all, d)
	}
	if strings.Contains(window, `\`+cmp.Or(d.record, "\n")) {
		add("", escapesRecords)
	}
	if strings.Contains(window, `\`+d.field) {
		add("", escapesFields)
	}
	for _, quote := range []string{`"`, `'`} {
		if d.countOpenings(window, quote) > 0 {
			add(quote, noEscapes)
			if strings.Contains(window, `\`+quote) {
				add(quote, escapesFields)
			}
		}
	}
	return all
}

// countOpenings counts the quotes that stand at the start of a field.
func (d dialect) countOpenings(window, quote string) (n int) {
	for _, before := range []string{d.field, d.field + " ", cmp.Or(d.record, "\n"), "\r"} {
		n += strings.Count(window, before+quote)
	}
	if strings.HasPrefix(window, quote) {
		n++
	}
	return n
}
