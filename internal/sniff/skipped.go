package sniff

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
)

// sightings counts the records of some kind, and keeps the first for a message.
type sightings struct {
	count int64
	first excerpt
}

func (s *sightings) add(d dialect, record []string) {
	if s.count++; s.count == 1 {
		s.first = d.show(record)
	}
}

// skippedLines is what the lines that start with # hold.
type skippedLines struct {
	count int64
	// rows read as rows, with their # or without it.
	rows sightings
	// directives are the first two #Fields lines that differ.
	directives []string
}

// readComments reads the lines that a reading skips as comments.
func (s *sample) readComments(r *reading) (*skippedLines, error) {
	format, err := s.format(r.dialect)
	if err != nil {
		return nil, err
	}
	lines, atTop, quoted := &skippedLines{}, true, maps.Clone(r.survey.quotedHashes)
	err = s.scanLines(r.record, func(line []byte) {
		if !bytes.HasPrefix(line, []byte(commentStart)) {
			atTop = atTop && len(line) == 0
			return
		}
		if start := r.beforeQuote(string(line)); quoted[start] > 0 {
			quoted[start]--
			return
		}
		lines.count++
		if bytes.HasPrefix(line, []byte(fieldsDirective)) {
			if list := strings.Join(strings.Fields(string(line[len(fieldsDirective):])), " "); len(lines.directives) < 2 {
				lines.directives = union(lines.directives, []string{list})
			}
			return
		}
		encoded, _ := s.charset.AppendEncoded(nil, line) // it was decoded from the charset
		if !atTop || r.start == 0 {
			lines.add(r, format.Fields(encoded), atTop)
		}
	})
	return lines, err
}

// beforeQuote returns the start of a line, which is the same in the file as in a quoted value.
func (d dialect) beforeQuote(line string) string {
	if at := strings.IndexAny(line, d.quote+"\\\r"); at >= 0 {
		return line[:at]
	}
	return line
}

func (lines *skippedLines) add(r *reading, record []string, atTop bool) {
	matches, _ := r.compare(record)
	// With no type to go by, the lines above the rows are likely to be remarks or names.
	isUntyped := !slices.ContainsFunc(r.kinds, kind.isTyped) && (!atTop || r.survey.rows == 0) && (r.width > 1 || !strings.Contains(record[0], " "))
	switch bare := slices.Concat([]string{strings.TrimPrefix(record[0], commentStart)}, record[1:]); {
	case startsWithError(record[0]):
		lines.rows.add(r.dialect, record)
	case startsAsProse(record), strings.HasSuffix(record[0], ":"), !strings.ContainsFunc(record[0], isWordChar), slices.Equal(bare, r.header):
	case !r.isComment(record) && (matches > 0 || isUntyped), r.isRow(bare):
		lines.rows.add(r.dialect, record)
	}
}

// reportComments counts the lines that are skipped as comments, and doubts those that could be rows.
func (g *Guess) reportComments(s *sample, r *reading) error {
	lines, err := s.readComments(r)
	if err != nil {
		return err
	}
	g.note("Every line that starts with %s is skipped as a comment: %s.", commentStart, wording.Count(lines.count, "line"))
	if suspects := lines.rows; suspects.count > 0 {
		g.doubt(aboutComments, give("to keep such rows", option.Comment, none), "what could be %s, from %s on, is skipped as comments",
			wording.Count(suspects.count, "row"), suspects.first)
	}
	if len(lines.directives) > 1 {
		g.doubt(aboutColumns, Remedy{When: "split the file there"}, "a later %s line changes the columns to %s, but every row is read by the first",
			fieldsDirective, quote.Excerpt(lines.directives[1]))
	}
	return nil
}
