package sniff

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The parts of a web server's access log.
const (
	logQuoted   = `"((?:[^"\\]|\\.)*)"`
	commonLog   = `(\S+) (\S+) (\S+) \[([^\]]+)\] ` + logQuoted + ` (\d{3}|-) (\d+|-)`
	combinedLog = commonLog + ` ` + logQuoted + ` ` + logQuoted
	commonNames = "host ident remote_user time request status bytes"
)

// accessLogs are the common and the combined format, each also with more fields at the end.
var accessLogs = []struct{ regex, names string }{
	{commonLog, commonNames},
	{combinedLog, commonNames + " referer user_agent"},
	{combinedLog + ` ?(.*)`, commonNames + " referer user_agent rest"},
	{commonLog + ` ?(.*)`, commonNames + " rest"},
}

var logLines = sync.OnceValue(func() (p struct{ access, application *regexp.Regexp }) {
	p.access = regexp.MustCompile(`^[^\t|;"]* \[\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:\d\d:\d\d[^\]]*\] `)
	// A comma before the milliseconds, and a level before or after the time.
	const level, time = `\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL)\b`, `\d\d:\d\d:\d\d,\d{3}[\] ]`
	p.application = regexp.MustCompile(`^[^,\t|;"]*(` + time + `[^,\t|]*` + level + `|` + level + `[^,\t|]*` + time + `)`)
	return p
})

func countMatches(pattern *regexp.Regexp, lines []string) (n int) {
	for _, line := range lines {
		if pattern.MatchString(line) {
			n++
		}
	}
	return n
}

// findLog returns the dialect of a log, whose punctuation would pass for a delimiter.
func (g *Guess) findLog(lines []string) (best dialect, found bool) {
	start := lines[:min(len(lines), 20)]
	isAccess := 2*countMatches(logLines().access, start) > len(start)
	// Stack traces can outnumber the entries.
	if !isAccess && !slices.ContainsFunc(start[:min(len(start), 1)], logLines().application.MatchString) &&
		2*countMatches(logLines().application, start) <= len(start) {
		return best, false
	}
	if len(lines) > len(start) {
		lines = lines[:len(lines)-1] // it may be cut
	}
	most := len(lines) / 2
	for _, format := range accessLogs {
		if n := countMatches(regexp.MustCompile(`^`+format.regex+`$`), lines); n > most {
			names := strings.Fields(format.names)
			best, most = dialect{regex: format.regex, names: names, words: len(names)}, n
		}
	}
	if best.regex == "" {
		g.doubt(aboutDelimiter, Remedy{When: "for columns, write a DDL with RegexSerDe"}, "the file looks like a log, so each line is read as one value")
		best.names = []string{"line"}
	} else {
		g.note("The file is read as a web server's access log.")
	}
	return best, true
}
