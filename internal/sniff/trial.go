package sniff

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
)

// trial is a dialect, and how well it reads the start of a file.
type trial struct {
	dialect
	fit
	score float64

	rows float64
	// These are shares of the fields: those that hold typed values, and those that hold a part of a delimiter.
	typed, suspect float64
	unused         []int // the columns with no letter or digit
	joinsLines     bool  // a field holds a line break
	openings       int   // quotes at the start of a field
	endsFile       bool
}

// dialectSignals multiply to a trial's score. TestCorpus judges any change to them.
var dialectSignals = []struct {
	name   string
	factor func(t *trial) float64
}{
	{"the records agree in width", func(t *trial) float64 { return t.agreement * t.agreement }},
	{"the delimiter is a usual one", func(t *trial) float64 { return likelihood(t.field) }},
	{"more columns explain more", func(t *trial) float64 { return math.Pow(float64(t.width), 0.1) }},
	{"fields are typed values", func(t *trial) float64 { return 1 + t.typed/2 }},
	{"fields hold parts of a delimiter", func(t *trial) float64 { return 1 - 0.7*t.suspect }},
	{"columns hold nothing", func(t *trial) float64 { return 1 - 0.8*float64(len(t.unused))/float64(t.width) }},
	{"names stand above the rows", factorIf(1.5, func(t *trial) bool { return t.isEven && t.hasNames || t.isRagged })},
	{"the file does not end in the record delimiter", factorIf(0.7, func(t *trial) bool { return t.record != "" && !t.endsFile })},
	{"outside CSV, a quote before a few values is data", factorIf(0.85, func(t *trial) bool {
		return t.quote != "" && (t.quote != `"` || !t.isCSV()) && 2*float64(t.openings) < t.rows
	})},

	// These only break ties.
	{"the longer delimiter", func(t *trial) float64 { return 1 + 0.001*float64(len(t.field)+len(t.record)) }},
	{"no escapes", factorIf(0.9999, func(t *trial) bool { return t.escapes != noEscapes })},
	{"no quotes", factorIf(0.99999, func(t *trial) bool { return t.quote != "" })},
}

func factorIf(factor float64, holds func(*trial) bool) func(*trial) float64 {
	return func(t *trial) float64 {
		if holds(t) {
			return factor
		}
		return 1
	}
}

const (
	// minAgreement is the share of records of one width below which there is no table.
	minAgreement = 0.38
	// closeScore is the share of the best score from which another dialect is a doubt.
	closeScore = 0.8
)

// window is the start of the file, without comment lines, on which each dialect is tried.
type window struct {
	*sample
	data  []byte
	text  string
	final bool
}

// newWindow returns one that has grown to hold several records, if they are wide.
func (s *sample) newWindow() *window {
	const usualSize, maxSize = 24 << 10, 384 << 10

	text := withoutCommentLines(s.head, cmp.Or(s.options.impose(dialect{comment: commentStart}).comment, "\n"), maxSize)
	if bytes.Count(text, []byte("\n")) < 2 {
		text = s.head
	}
	size := usualSize
	for size < min(len(text), maxSize) && bytes.Count(text[:size], []byte("\n")) < 8 {
		size *= 2
	}
	data := text[:min(size, len(text))]
	return &window{s, data, s.charset.DecodeKeepingBytes(data), s.whole && size >= len(text) && size < maxSize}
}

// tryAll returns the trials of those dialects that fit at all, the best first.
func (w *window) tryAll(dialects []dialect) (trials []trial) {
	for _, d := range dialects {
		d = w.options.impose(d)
		if records, err := w.split(d, w.data, w.final); err == nil {
			trials = append(trials, w.try(d, slices.DeleteFunc(records, isBlank)))
		}
	}
	trials = slices.DeleteFunc(trials, func(t trial) bool { return t.score == 0 })
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.score, a.score) })
	return trials
}

func (g *Guess) findDialect(s *sample) dialect {
	w := s.newWindow()
	if d, found := w.knownDialect(); found {
		return d
	}
	return g.options.impose(g.searchDialect(w))
}

// knownDialect spares the search where a hint, an earlier file or the first line leaves only one delimiter.
func (w *window) knownDialect() (d dialect, found bool) {
	o := w.options
	given := o.impose(dialect{widths: slices.Clone(o.Widths), inCharacters: len(o.Widths) > 0, isClear: true})
	if o.Delimiter == none || given.widths != nil {
		return given, true
	}
	if o.Delimiter != "" {
		all := given.variants(w.text)
		if o.RecordDelimiter == "" && !isUsualDelimiter(given.field) {
			all = w.dialects(given.field)
		}
		if trials := w.tryAll(all); len(trials) > 0 {
			trials[0].isClear = len(all) == len(given.variants(w.text))
			return trials[0].dialect, true
		}
		return given, true
	}

	if like := o.like; like != nil && like.dialect.field != "" {
		trials := w.tryAll(dialect{record: like.dialect.record, field: like.dialect.field}.variants(w.text))
		if len(trials) > 0 && trials[0].width == len(like.Columns) && trials[0].agreement > 0.5 {
			return trials[0].dialect, true
		}
	}

	if field := onlySymbol(w.text); field != "" {
		trials := w.tryAll(dialect{field: field, isClear: true}.variants(w.text))
		if len(trials) > 0 && trials[0].isEven && !slices.ContainsFunc(trials[0].unused, func(column int) bool { return column < trials[0].width-1 }) {
			return trials[0].dialect, true
		}
	}
	return d, false
}

// onlySymbol returns the usual delimiter in the first line, if that has nothing else that could be a delimiter.
func onlySymbol(text string) (field string) {
	const harmless = " \"'_-+./()%?!:@"

	line, _, isEnded := strings.Cut(text, "\n")
	if !isEnded || strings.Contains(line, "::") || strings.Contains(line, "  ") || logLines().application.MatchString(line) {
		return ""
	}
	for _, r := range strings.TrimSuffix(line, "\r") {
		switch {
		case !isSymbol(r) || strings.ContainsRune(harmless, r):
		case isUsualDelimiter(string(r)) && (field == "" || field == string(r)):
			field = string(r)
		default:
			return ""
		}
	}
	if crlf := strings.Count(text, "\r\n"); crlf > 0 && crlf != strings.Count(text, "\n") {
		return ""
	}
	return field
}

func (g *Guess) searchDialect(w *window) dialect {
	lines := strings.FieldsFunc(w.text, func(r rune) bool { return r == '\n' || r == '\r' })
	if d, found := g.findLog(lines); found {
		return d
	}
	if d, found := w.findDrawn(lines); found {
		return d
	}

	trials := w.tryAll(w.dialects(""))
	if len(trials) == 0 || !trials[0].outweighsAlignment() {
		aligned := w.findAlignment()
		if words := countWords(w.text); words > len(aligned.widths) && (len(trials) == 0 || trials[0].field == " ") {
			return dialect{words: words}
		} else if aligned.widths != nil {
			return aligned
		}
	}
	if len(trials) == 0 {
		return g.oneColumn(lines)
	}

	if i := slices.IndexFunc(trials, trials[0].yieldsTo); i > 0 {
		trials = trials[i:]
	}
	best := trials[0]
	if i := slices.IndexFunc(trials[1:], best.isRivalledBy); i >= 0 {
		g.doubt(aboutDelimiter, give("if it is", option.Delimiter, escaped(trials[1+i].field)),
			"the fields are split at %s, but the delimiter could also be %s", best.dialect, trials[1+i].dialect)
	} else if likelihood(best.field) < 0.6 && best.field != " " && !best.hasNames {
		g.doubt(aboutDelimiter, give("if it is a part of the values", option.Delimiter, none), "%s is an unusual field delimiter", quote.String(best.field))
	}
	return best.dialect
}

// outweighsAlignment reports whether a delimiter is more likely than columns that are aligned with spaces, whose values may hold it.
func (t trial) outweighsAlignment() bool {
	switch t.field {
	case " ":
		return t.gaps == 0
	case ",":
		return t.isEven || t.hasNames || t.width > 3
	}
	return likelihood(t.field) >= 0.6 && (t.agreement > 0.5 || isUsualDelimiter(t.field))
}

// yieldsTo reports whether a usual delimiter fits every line, the header included, and this trial's unusual ones do not. They then
// only recur in the values.
func (t trial) yieldsTo(other trial) bool {
	const threeRecords = 0.75
	return isUsualDelimiter(other.field) && other.record == "" && other.isEven && other.agreement >= threeRecords &&
		!isUsualDelimiter(t.field) && !strings.Contains(t.record, other.field) && (!t.isEven || t.joinsLines)
}

func (t trial) isRivalledBy(other trial) bool {
	related := strings.ContainsAny(other.field, t.field) && (t.width != 2 || other.width != 2 || other.field == t.field)
	findsValues := isUsualDelimiter(other.field) && other.typed > t.typed
	return !related && other.agreement >= t.agreement && (other.score > closeScore*t.score || findsValues)
}

// oneColumn returns the dialect of a file with no delimiter. It doubts that if most lines seem to hold several values.
func (g *Guess) oneColumn(lines []string) dialect {
	const longLine = 40
	several, quoted := 0, 0
	for _, line := range lines {
		words := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, `"`) && strings.HasSuffix(line, `"`):
			quoted++
		case isTypedCell(line):
		case strings.ContainsAny(line, commonDelimiters), len(words) > 1 && strings.Contains(trim(line), "  "),
			len(words) > 1 && isTypedCell(words[0]) && isTypedCell(words[1]), len(line) >= longLine && len(words) > 3 && isTypedCell(words[0]):
			several++
		}
	}
	if 3*several > len(lines) {
		g.doubt(aboutDelimiter, give("if one parts the fields", option.Delimiter, "TEXT"), "no field delimiter fits, so each line is one value")
	} else {
		g.note("No field delimiter was found, so each line is one value.")
	}
	if quoted > 0 && several == 0 {
		return dialect{quote: `"`}
	}
	return dialect{}
}

func isUsualDelimiter(field string) bool {
	return len(field) == 1 && strings.Contains(commonDelimiters, field)
}

var clock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[0-2]\d:[0-5]\d:[0-5]\d\b`) })

// try scores a dialect by how many records agree in width, and how much their fields look like values.
func (w *window) try(d dialect, records [][]string) trial {
	const maxCells = 2000

	usual := isUsualDelimiter(d.field) && (d.record == "" || d.record == "\r\n")
	t := trial{dialect: d, fit: bestFit(records, usual), endsFile: w.endsIn(d)}
	if t.agreement < minAgreement {
		return t
	}

	var cells, examined, wholeValues float64
	used := make([]bool, t.width)
	for i, record := range records {
		if len(record) != t.width && !t.isRagged {
			continue
		}
		if !usual && isTypedCell(strings.Join(record, d.field)) {
			wholeValues++
		}
		isExamined := i%(1+len(records)*t.width/maxCells) == 0 || examined == 0
		for column, cell := range record {
			cells++
			t.joinsLines = t.joinsLines || strings.Contains(cell, "\n")
			used[column] = used[column] || strings.ContainsFunc(cell, isWordChar)
			if cell == "" {
				t.gaps++
			}
			if !isExamined {
				continue
			}
			examined++
			if k := kindOf(cell); k.isTyped() {
				t.typed++
			} else if k == freeText && hasDelimiterRemains(unwrapped(cell)) && !isFormula(cell) {
				t.suspect++
			}
		}
	}
	t.rows, t.typed, t.suspect = cells/float64(t.width), t.typed/examined, t.suspect/examined

	// A space or a colon is in so many values that it needs other evidence.
	isWeak := likelihood(d.field) < 0.4 && (2*t.typed*cells < t.rows || t.agreement < 0.8*t.rows/(t.rows+1))
	if 2*wholeValues > t.rows || isWeak || (d.field == ":" && clock().MatchString(w.text)) {
		return t
	}

	for column, isUsed := range used {
		if !isUsed {
			t.unused = append(t.unused, column)
		}
	}
	if t.score = 1; d.quote != "" {
		t.openings = d.countOpenings(w.text, d.quote)
	}
	for _, signal := range dialectSignals {
		t.score *= signal.factor(&t)
	}
	return t
}

// hasDelimiterRemains reports whether a field seems to hold part of a delimiter, or quotes that should have been taken off.
func hasDelimiterRemains(cell string) bool {
	cell = strings.Trim(cell, " ")
	first, _ := utf8.DecodeRuneInString(cell)
	last, _ := utf8.DecodeLastRuneInString(cell)
	odd := func(r rune) bool {
		return !isWordChar(r) && !strings.ContainsRune("-+./()[]{}?!。（）“”！？", r)
	}
	return odd(first) || odd(last) ||
		strings.ContainsFunc(cell, func(r rune) bool { return r == '|' || (unicode.IsControl(r) && r != '\n' && r != '\r') })
}
