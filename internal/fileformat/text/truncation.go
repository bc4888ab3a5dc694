package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// Truncation implements [datasource.FramedScanner].
func (s *Scanner) Truncation(file int) datasource.Truncation {
	if file >= len(s.skipped) || !s.skipped[file].Ended {
		return datasource.Truncation{}
	}
	return datasource.Truncation{
		TooShort:           s.skipped[file].Count < s.format.framing.Header+s.format.framing.Footer,
		TrailerReadsAsData: !s.format.IsGuessed && s.trailerReadsAsData(file),
		HeaderReadsAsData:  !s.format.IsGuessed && s.format.headerReadsAsData(s.skipped[file].LastHeader),
	}
}

var openingLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\s*(h|hdr|head|header)\s*$`) })

var closingLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(t|trl|tlr|trailer|footer|end|eof|totals?|sum|合计|总计)\s*:?\s*$`)
})

// trailerReadsAsData reports whether a file's last record could be a row, or the start of one, by its width and its types.
func (s *Scanner) trailerReadsAsData(file int) bool {
	fields, columns := s.Trailer(file), s.format.Columns
	if len(fields) == 0 || len(fields) > len(columns) {
		return false
	}
	if s.format.framing.CheckFooter != nil || closingLabel().MatchString(fields[0]) {
		return false
	}

	isTruncated := s.skipped[file].Unterminated
	if len(fields) < len(columns) && !isTruncated {
		// Most trailers have fewer fields than a row. Such a trailer starts with a label, or holds the record count.
		count := strconv.FormatInt(s.recordsIn[file], 10)
		isCount := func(field string) bool { return strings.TrimLeft(field, "0 ") == strings.TrimLeft(count, "0") }
		if len(fields) == 1 || vec.IsText(columns[0].Type.Kind) || slices.ContainsFunc(fields, isCount) {
			return false
		}
	}
	likely := len(fields) == len(columns) && len(fields) > 2
	if isTruncated && len(fields) > 1 {
		fields = fields[:len(fields)-1] // the last field may be truncated
	}
	fit, areTyped := s.format.fit(fields)
	return fit && (likely || areTyped)
}

// headerReadsAsData reports whether a header has a row's fields, with values in its typed columns and no name or label.
func (t *Format) headerReadsAsData(header []byte) bool {
	fields := t.Fields(header)
	if len(fields) != len(t.Columns) || len(fields) < 2 || t.framing.CheckHeader != nil || openingLabel().MatchString(fields[0]) {
		return false
	}
	for i, field := range fields {
		// Years can be names: 2023 above the column y2023.
		name := spelling.Plain(field)
		if name == spelling.Plain(t.Columns[i].Name) || (len(name) >= len("2023") && strings.Contains(t.Columns[i].Name, name)) {
			return false
		}
	}
	fit, areTyped := t.fit(fields)
	return fit && areTyped
}

// fit reports whether the first columns can hold some fields, and whether any is a value of another type than text.
func (t *Format) fit(fields []string) (fit, areTyped bool) {
	columns, caster := t.Columns, cast.Caster{Zone: t.zone, Storing: true}
	texts := schema.NewVector(schema.Type{Kind: schema.String})
	for i, field := range fields {
		vec.AppendBytes(texts, field)
		if to := columns[i].Type; field != "" && field != `\N` && !vec.IsText(to.Kind) && cast.Possible(texts.Type, to) {
			if caster.Append(schema.NewVector(to), texts, i) != scalar.Exact {
				return false, false
			}
			areTyped = true
		}
	}
	return true, areTyped
}
