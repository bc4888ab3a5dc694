package sniff

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/skep/skep/internal/value/scalar"
)

// kind is the type that a field looks like, in any notation. Only the real reader can tell whether it is a value of that type.
type kind uint8

const (
	emptyKind kind = iota // empty, or a word for NULL
	freeText
	number
	timestamp // or a date
	boolean
	kinds
)

func (k kind) isTyped() bool { return k > freeText }

// hiveNull is the marker that Hive, MySQL and PostgreSQL write.
const hiveNull = `\N`

var (
	// nullWords can mean NULL in a column of any type.
	nullWords = []string{hiveNull, "NULL", "null", "Null", "NIL", "(null)", "<NULL>", "<null>", "N/A", "n/a", "NA", "<NA>", "#N/A"}
	// gapWords mean NULL among numbers, dates or booleans, but are values in text.
	gapWords = []string{"None", "none", "nil", "nan", "NAN", "NaT", "na", "n.a.", "N.A.", "-", "--", "---", "?", ".", "..", "...", "—", "–"}
	// zeroDates are how MySQL and others write a missing date.
	zeroDates = []string{"0000-00-00", "0000-00-00 00:00:00", "0000/00/00", "00/00/0000", "00.00.0000"}
)

func isMarker(cell string) bool {
	return slices.Contains(nullWords, cell) || slices.Contains(gapWords, cell) || slices.Contains(zeroDates, cell)
}

// padding is what skep.trim drops.
const padding = " \t\u00a0\u3000"

func trim(cell string) string {
	if cell == "" || (cell[0]-'!' < 0x5f && cell[len(cell)-1]-'!' < 0x5f) {
		return cell
	}
	return strings.Trim(cell, padding)
}

var anyNumber = sync.OnceValue(func() *regexp.Regexp {
	const affix, digits = `[-+−()\p{Sc} \x{a0}]{0,3}`, `[0-9０-９]+`
	return regexp.MustCompile(`^` + affix + `[.,]?` + digits + `([,.'，．]` + digits + `|[ \x{a0}\x{202f}]\d{3})*\.?([eE][-+]?\d{1,3})?` + affix + `%?$`)
})

func kindOf(cell string) kind {
	cell = unwrapped(trim(cell))
	switch {
	case cell == "":
		return emptyKind
	case areDigits(cell):
		return number
	case isMarker(cell):
		return emptyKind
	case strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false"):
		return boolean
	case isFloatWord(cell):
		return number
	case len(cell) > 80 || !strings.ContainsFunc(cell, unicode.IsDigit):
		return freeText
	case isPlainNumber(cell):
		return number
	case isPlainTime(cell):
		return timestamp
	case startsAsWord(cell):
		return freeText
	case looksLikeDate(cell):
		return timestamp
	case anyNumber().MatchString(cell):
		return number
	}
	return freeText
}

func isFloatWord(cell string) bool { return cell == "NaN" || cell == "Infinity" || cell == "-Infinity" }

// isPlainNumber spares most numbers the regular expressions.
func isPlainNumber(cell string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(cell, "-"), ".")
	return areDigits(whole) && areDigits(fraction)
}

func areDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// isPlainTime does the same for Hive's own dates and timestamps.
func isPlainTime(cell string) bool {
	_, isDate := scalar.ParseDateFast([]byte(cell), 0, len(cell))
	_, isTimestamp := scalar.ParseTimestampFast([]byte(cell), 0, len(cell))
	return isDate || isTimestamp
}

// startsAsWord does so for most text: a date can start with no letters but a month's or a weekday's.
func startsAsWord(cell string) bool {
	const names = "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun"
	return cell[0]|0x20-'a' < 26 && (len(cell) < 3 || !strings.Contains(names, strings.ToLower(cell[:3])))
}

// Exports wrap values so that a spreadsheet leaves them as they are.
const formulaStart, formulaEnd, backtick = `="`, `"`, "`"

func isFormula[T string | []byte](value T) bool {
	return len(value) > len(formulaStart) && string(value[:len(formulaStart)]) == formulaStart && value[len(value)-1] == formulaEnd[0]
}

// unwrapped drops a backtick before a value.
func unwrapped(value string) string {
	if rest, found := strings.CutPrefix(value, backtick); found && !strings.Contains(rest, backtick) {
		return rest
	}
	return value
}

func isTypedCell(cell string) bool { return kindOf(cell).isTyped() }

func isWordChar(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// isBlank reports whether a record has no bytes.
func isBlank(record []string) bool { return len(record) == 1 && record[0] == "" }

// countFilled counts the fields that have more than spaces.
func countFilled(record []string) (n int) {
	for _, cell := range record {
		if trim(cell) != "" {
			n++
		}
	}
	return n
}

func firstFilled(record []string) string {
	return record[max(slices.IndexFunc(record, func(cell string) bool { return trim(cell) != "" }), 0)]
}
