package sniff

import (
	"bytes"
	"regexp"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/wording"
)

// reportEscapes says how backslashes are read, and doubts that where some speak against it.
func (g *Guess) reportEscapes(s *sample, r *reading) error {
	switch {
	case r.mayHaveControls():
		g.doubt(aboutEscapes, give(`if \t and \n mean a tab and a line break`, option.Escapes, "dump"), "backslashes are read as data")
	case r.escapes == escapesControls:
		g.note(`Backslashes are read as escapes, as in a database's dump: \t is a tab, \n a line break and \\ one backslash.`)
	case r.escapes != noEscapes && g.options.Escapes == "":
		lost, err := s.findNeedlessEscapes(r)
		if lost.count > 0 {
			g.doubt(aboutEscapes, give("if they are data", option.Escapes, none),
				"backslashes are read as escapes, and so are dropped from what could be paths, in %s from %s on", wording.Count(lost.count, "line"), lost.first)
		}
		return err
	}
	return nil
}

// findNeedlessEscapes finds the lines with a backslash that no writer would add: one after a drive, or before most letters.
func (s *sample) findNeedlessEscapes(r *reading) (lines sightings, _ error) {
	needless := regexp.MustCompile(`\b[A-Z]:\\\pL|(?:^|[^\\])(?:\\\\)*\\[^\P{L}nrN]`)
	err := s.scanLines(r.record, func(line []byte) {
		if bytes.IndexByte(line, '\\') >= 0 && needless.Match(line) {
			lines.add(r.dialect, []string{string(line)})
		}
	})
	return lines, err
}
