package sniff

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/schema"
)

// The styles of a date's choice.
const (
	dayFirst   = "day-first"
	monthFirst = "month-first"
	yearFirst  = "year-first"
)

// dateParts matches a weekday, three parts of a date with what stands between them, and a time of day.
var dateParts = sync.OnceValue(func() *regexp.Regexp {
	const month = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}`
	return regexp.MustCompile(`(?i)^(?:((?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6})(,? ))?` +
		`(\d{4}|\d\d?|` + month + `)([-/. 年]|\. |)(\d\d?|` + month + `)([-/. 月]|, |)(\d{4}|\d\d?)(日?)` +
		`(?:([ T:]|, )(\d\d?[:.]\d\d)([:.]\d\d)?([.,]\d{1,9})?( ?[ap]m)?( ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?$`)
})

// dateText is a date as a file spells it.
type dateText struct {
	weekday, afterWeekday                            string
	parts, separators                                [3]string
	beforeTime, clock, seconds, fraction, noon, zone string
}

func splitDate(value string) (d dateText, ok bool) {
	if len(value) < len("1/2/34") {
		return d, false
	}
	m := dateParts().FindStringSubmatch(value)
	if m == nil {
		return d, false
	}
	d = dateText{m[1], m[2], [3]string{m[3], m[5], m[7]}, [3]string{m[4], m[6], m[8]}, m[9], m[10], m[11], m[12], m[13], m[14]}
	a, b, c := d.parts[0], d.parts[1], d.parts[2]
	switch {
	case strings.Contains(d.clock, ".") != strings.Contains(d.seconds, "."):
		return d, false
	case isName(a):
		return d, !isName(b) && d.separators[1] != "" && len(c) > 1
	case isName(b):
		return d, len(a) == 4 || len(c) > 1
	case d.separators[0] == "" && d.separators[1] == "":
		return d, d.clock != "" && len(a+b+c) == len("yyyyMMdd")
	case d.separators[0] == "年":
		return d, d.separators[1] == "月"
	case d.separators[0] != d.separators[1] || d.separators[0] == " ":
		return d, false
	case len(a) == 4 || len(c) == 4:
		return d, len(a) != len(c)
	}
	// With a short year, 1.2.10 is more likely a version.
	return d, len(c) == 2 && (d.separators[0] == "/" || len(a+b) == 4)
}

func isName(part string) bool { return part[0] > '9' }

func looksLikeDate(value string) bool {
	_, ok := splitDate(value)
	return ok
}

// order returns the letters of the date's parts. The style decides only where the text does not.
func (d dateText) order(style string) string {
	switch {
	case isName(d.parts[0]):
		return "Mdy"
	case len(d.parts[0]) == 4 || d.separators[0] == "年":
		return "yMd"
	case isName(d.parts[1]), style == dayFirst:
		return "dMy"
	case style == yearFirst && d.hasShortYear():
		return "yMd"
	}
	return "Mdy"
}

func (d dateText) hasShortYear() bool { return len(d.parts[0]) != 4 && len(d.parts[2]) != 4 }

// pattern returns the Joda pattern of the text. If padded is not set, days and months have one letter.
func (d dateText) pattern(style string, padded bool) string {
	pattern := ""
	if d.weekday != "" {
		pattern = strings.Repeat("E", min(len(d.weekday), 4)) + d.afterWeekday
	}
	for i, letter := range strings.Split(d.order(style), "") {
		count := min(len(d.parts[i]), 4)
		if letter != "y" && !isName(d.parts[i]) && !padded {
			count = 1
		}
		pattern += strings.Repeat(letter, count) + d.separators[i]
	}
	if d.clock == "" {
		return pattern
	}
	pattern += strings.Replace(strings.ToUpper(d.beforeTime), "T", "'T'", 1)
	hours := "HH"
	if d.noon != "" {
		hours = "hh"
	}
	pattern += hours + strings.Trim(d.clock, "0123456789") + "mm"
	if d.seconds != "" {
		pattern += d.seconds[:1] + "ss"
	}
	if d.fraction != "" {
		pattern += d.fraction[:1] + strings.Repeat("S", max(len(d.fraction)-1, 6))
	}
	for _, suffix := range [][2]string{{d.noon, "a"}, {d.zone, "Z"}} {
		if text, letter := suffix[0], suffix[1]; strings.HasPrefix(text, " ") {
			pattern += " " + letter
		} else if text != "" {
			pattern += letter
		}
	}
	return pattern
}

// timeChoices returns the ways to read some dates or timestamps that are worth trying.
func timeChoices(values []string) (choices []choice) {
	const maxPatterns = 12
	plain, padded := choice{Type: schema.Type{Kind: schema.Date}}, true
	key := tabledef.DateFormats
	var dates []dateText
	for _, value := range values {
		d, _ := splitDate(value)
		dates = append(dates, d)
		padded = padded && !slices.ContainsFunc(d.parts[:], func(part string) bool { return len(part) == 1 })
		if d.clock != "" {
			plain.Kind, key = schema.Timestamp, tabledef.TimestampFormats
		}
	}
	startsWithYear := !slices.ContainsFunc(dates, func(d dateText) bool { return len(d.parts[0]) != 4 })
	if startsWithYear && plain.firstUnread(values) < 0 {
		return []choice{plain}
	}
	for _, style := range []string{monthFirst, dayFirst, yearFirst} {
		var short, long []string
		for _, d := range dates {
			// A pattern with yyyy would read 23 as the year 23, so those with yy come first.
			if pattern := []string{d.pattern(style, padded)}; d.hasShortYear() {
				short = union(short, pattern)
			} else {
				long = union(long, pattern)
			}
		}
		c := choice{Type: plain.Type, key: key, format: tabledef.JoinList(slices.Concat(short, long)), style: style}
		switch same := slices.IndexFunc(choices, func(other choice) bool { return other.format == c.format }); {
		case same >= 0 && style == dayFirst:
			choices[same].style = "" // the order is plain from the text
		case same >= 0, len(short)+len(long) > maxPatterns:
		case style == yearFirst && !padded, style == monthFirst && dates[0].separators[0] == "." && !startsWithYear:
		default:
			choices = append(choices, c)
		}
	}
	return choices
}

// settleTimes chooses the order of day and month, and reports what else a reader should know of dates.
func (g *Guess) settleTimes(columns []*column) {
	for _, c := range columns {
		// Year first is rare with a short year, unless dashes stand between the parts.
		if c.kind == timestamp && len(c.choices) > 1 && g.options.DateOrder != yearFirst && (!strings.Contains(c.examples[0], "-") || c.choices[0].style == monthFirst && len(c.choices) == 2) {
			c.choices = slices.DeleteFunc(c.choices, func(choice choice) bool { return choice.style == yearFirst })
		}
	}
	for _, c := range settle(columns, timestamp, g.options.DateOrder) {
		// In a monthly series, the part that is always 1 is the day.
		if !slices.ContainsFunc(c.examples, func(value string) bool { return !strings.HasPrefix(strings.TrimPrefix(value, "0"), "1/") }) {
			c.prefer(dayFirst)
		}
		chosen, other := c.choices[0], c.choices[1]
		g.doubt(aboutDates, give("if it is "+other.style, option.DateOrder, other.style),
			"in column %s, %s is read %s", c.name, excerptOf(c.examples[0]), chosen.style)
	}
	g.doubtDefiance(columns, timestamp, aboutDates, g.options.DateOrder)

	var shortYears, zones []*column
	for _, c := range columns {
		if c.kind != timestamp || !c.isTyped() {
			continue
		}
		if strings.Contains(strings.ReplaceAll(c.choice().format, "yyyy", ""), "yy") {
			shortYears = append(shortYears, c)
		}
		if strings.Contains(c.choice().format, "Z") {
			zones = append(zones, c)
		}
	}
	if shortYears != nil {
		g.note("A year of two digits, in %s, is taken from the last 80 years or the next 20.", listColumns(shortYears))
	}
	if zones != nil {
		g.note("Times with a zone, in %s, are converted to the local time zone.", listColumns(zones))
	}
}
