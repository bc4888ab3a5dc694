package sniff

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/record"
)

// reading is one way to split the file into rows and fields, with the result of trying it.
type reading struct {
	findings
	*layout
	survey *survey
}

func (s *sample) read(d dialect) (r *reading, err error) {
	r = &reading{findings: findings{options: s.options}}
	if r.layout, err = r.findLayout(s, d); err != nil {
		return nil, err
	}
	if d.widths != nil {
		if err = r.testAlignment(s, r.layout); err != nil {
			return nil, err
		}
	}
	r.survey, err = s.survey(r.layout)
	return r, err
}

// amendment is a change to the dialect that the survey may call for.
type amendment struct {
	// isCalledFor reports whether the file has signs of needing the change.
	isCalledFor func(r *reading) bool
	apply       func(d *dialect)
	// mustHelp keeps the change only if it leaves fewer problems. Otherwise it must only add none.
	mustHelp bool
}

var amendments = []amendment{
	{
		isCalledFor: func(r *reading) bool { return !r.isOneColumn() && r.survey.tally.Counts[datasource.BlankRecord] > 0 },
		apply:       func(d *dialect) { d.skipsBlank = true },
	},
	{
		isCalledFor: func(r *reading) bool { return r.comment == "" && r.survey.comments > 0 && r.quote == "" },
		apply:       func(d *dialect) { d.comment = commentStart },
	},
	{
		isCalledFor: func(r *reading) bool { return r.comment == "" && r.survey.hashRows > 0 && r.survey.problems() > 0 },
		apply:       func(d *dialect) { d.comment = commentStart },
		mustHelp:    true,
	},
	{
		isCalledFor: func(r *reading) bool { return r.hasUnreadQuotes() && r.isCSV() },
		apply:       func(d *dialect) { d.quote = `"` },
	},
	{
		isCalledFor: func(r *reading) bool { return r.hasUnreadQuotes() && r.survey.problems() > 0 },
		apply:       func(d *dialect) { d.quote = `"` },
		mustHelp:    true,
	},
	{
		isCalledFor: func(r *reading) bool {
			return r.quote == "" && r.field != "" && r.survey.sum(func(p *profile) int64 { return p.singleQuoted }) > 0 && r.survey.problems() > 0
		},
		apply:    func(d *dialect) { d.quote = "'" },
		mustHelp: true,
	},
	{
		isCalledFor: func(r *reading) bool { return r.hasUnreadEscapes() && r.survey.problems() > 0 },
		apply:       func(d *dialect) { d.escapes = escapesFields },
		mustHelp:    true,
	},
	{
		isCalledFor: func(r *reading) bool {
			return (r.hasUnreadEscapes() || r.escapes == escapesFields) && r.survey.problems() > 0
		},
		apply:    func(d *dialect) { d.escapes = escapesRecords },
		mustHelp: true,
	},
	{
		isCalledFor: func(r *reading) bool {
			return (r.field == "," || r.field == ";") && (r.hasUnreadQuotes() || r.survey.tally.Counts[datasource.BadQuotes] > 0)
		},
		apply: func(d *dialect) { d.quote, d.keepsStrayQuotes = cmp.Or(d.quote, `"`), true },
	},
	{
		isCalledFor: func(r *reading) bool { return r.quote != "" && r.survey.tally.Counts[datasource.BadQuotes] > 0 },
		apply:       func(d *dialect) { d.quote = "" },
		mustHelp:    true,
	},
	{
		isCalledFor: (*reading).isDump,
		apply:       func(d *dialect) { d.escapes = escapesControls },
	},
	{
		isCalledFor: func(r *reading) bool { return r.survey.emptyRows > 0 && r.canSkipEmpty() && !r.mayHaveNullRows() },
		apply:       func(d *dialect) { d.skipsEmpty = true },
	},
}

// bestReading surveys the file in a dialect, and tries each amendment that it calls for.
func (s *sample) bestReading(d dialect) (*reading, error) {
	best, err := s.read(d)
	if isUnclosedQuote(err) && d.quote != "" && s.options.Quote == "" {
		d.quote = ""
		best, err = s.read(d)
	}
	if err != nil {
		return nil, err
	}
	for _, a := range amendments {
		if !a.isCalledFor(best) {
			continue
		}
		amended := best.dialect
		a.apply(&amended)
		if amended = s.options.impose(amended); maps.Equal(amended.properties(), best.dialect.properties()) {
			continue
		}
		other, err := s.read(amended)
		if isUnclosedQuote(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		if before, after := best.faults(), other.faults(); (after < before || (after == before && !a.mustHelp)) && !other.losesRowsOf(best) {
			best = other
		}
	}
	best.padsShort = best.padsShort || (!s.options.ForCheck && best.survey.short.areHabit(best.survey.rows, best.isTerminated))
	return best, nil
}

func isUnclosedQuote(err error) bool {
	_, tooLong := errors.AsType[*record.TooLongError](err)
	return tooLong
}

// faults counts the records that are split wrongly, and in CSV the values that keep their quotes.
func (r *reading) faults() int64 {
	if r.quote == "" && r.isCSV() {
		return r.survey.problems() + r.survey.sum(func(p *profile) int64 { return p.enclosed })
	}
	return r.survey.problems()
}

// losesRowsOf reports whether a stray quote joins records that another reading keeps apart. Between tabs, a quote is often data.
func (r *reading) losesRowsOf(other *reading) bool {
	isStray := r.survey.tally.Counts[datasource.BadQuotes] > other.survey.tally.Counts[datasource.BadQuotes] ||
		(r.quote != other.quote && r.field == "\t" && other.faults() == 0)
	return isStray && r.survey.rows < other.survey.rows
}

func (r *reading) hasUnreadQuotes() bool {
	return r.quote == "" && r.fixedCount() == 0 && r.survey.sum(func(p *profile) int64 { return p.quoted }) > 0
}

func (r *reading) hasUnreadEscapes() bool {
	return r.escapes == noEscapes && r.field != "" && r.survey.sum(func(p *profile) int64 { return p.others }) > 0
}

// mayHaveControls reports whether every backslash in a tab-separated file could be an escape, as in a database's dump.
func (r *reading) mayHaveControls() bool {
	return r.field == "\t" && r.quote == "" && r.escapes == noEscapes &&
		r.survey.sum(func(p *profile) int64 { return p.others }) == 0 && r.survey.sum(func(p *profile) int64 { return p.controls + p.doubled }) > 0
}

// isDump reports whether a file has escapes, and a second sign that a database wrote it.
func (r *reading) isDump() bool {
	hasMarker := slices.ContainsFunc(r.survey.columns, func(p *profile) bool {
		return slices.Contains(p.markers, hiveNull) || slices.Contains(p.markers, "NULL")
	})
	return (r.field == "\t" && r.escapes == escapesRecords) ||
		r.mayHaveControls() && r.survey.sum(func(p *profile) int64 { return p.paths }) == 0 &&
			(hasMarker || r.survey.sum(func(p *profile) int64 { return p.doubled }) > 0)
}

// mayHaveNullRows reports whether a record of bare delimiters is likely to be a row of NULLs, and not a spreadsheet's empty row. It
// is if the file tells "" from an empty field, or if no column could be a key: each has gaps, or holds measurements.
func (r *reading) mayHaveNullRows() bool {
	v := r.survey
	if v.sum(func(p *profile) int64 { return p.nulls }) < v.emptyRows*int64(r.width) || v.rows == v.emptyRows {
		return false
	}
	couldBeKey := func(p *profile) bool {
		isMeasure := slices.ContainsFunc(p.examples, func(value string) bool { return strings.Contains(value, ".") && kindOf(value) == number })
		return p.filled == v.rows-v.emptyRows && !isMeasure
	}
	return (r.quote != "" && v.sum(func(p *profile) int64 { return p.empties }) > 0) || !slices.ContainsFunc(v.columns, couldBeKey)
}

// reportRecords says which of the rows are read in a way that may surprise.
func (g *Guess) reportRecords(r *reading) {
	v := r.survey
	if v.rows == 0 {
		g.note("The file has no rows, so every column is a STRING.")
	}
	if r.skipsEmpty {
		g.note("Records with only delimiters and spaces are skipped. To read them as rows of NULLs, drop '%s'.", tabledef.RecordMatch)
	} else if v.emptyRows > 0 {
		g.note("Records that hold no value are read as rows of NULLs.")
	}
	if r.padsShort && v.short.count > 0 {
		g.note("The last fields are left out in %s, and are NULL there.", wording.Count(v.short.count, "row"))
	}

	if v.subtotals.count > 0 {
		g.doubt(aboutRows, give("to leave such records out", option.SkipMatching, "REGEX"),
			"what could be %s, from %s on, is read among the rows", wording.Count(v.subtotals.count, "subtotal"), v.subtotals.first)
	}
	if v.repeatsHeader {
		pattern := `^\W*` + regexp.QuoteMeta(r.header[0]) + `\W+` + regexp.QuoteMeta(r.header[min(1, r.width-1)]) + `(\W|$)`
		g.doubt(aboutRows, give("if files were joined there", option.SkipMatching, pattern), "the header comes again among the rows, where it is read as one")
	} else if v.marked.count > 0 {
		g.doubt(aboutRows, Remedy{When: "if files were joined there, read them apart"},
			"a byte-order mark starts %s, and is read as part of its value", v.marked.first)
	}
	g.reportQuotes(r)
}

// reportQuotes says the same of quotes.
func (g *Guess) reportQuotes(r *reading) {
	if merged := r.survey.merged; merged.count > 0 {
		g.doubt(aboutQuotes, give("if the quotes are data, such as inches or ditto marks", option.Quote, none),
			"quotes join lines that each read as a row, in %s from %s on", wording.Count(merged.count, "record"), merged.first)
	}
	if r.keepsStrayQuotes && r.quote != "" {
		g.note("A value with text after its closing quote keeps its quotes.")
	}
	if r.hasUnreadQuotes() && (r.field == "," || r.field == ";") {
		g.doubt(aboutQuotes, give("if they enclose values", option.Quote, `"`),
			"some values start with a quote that is not closed as CSV needs, so quotes are read as data")
	} else if r.hasUnreadQuotes() && g.options.Quote == "" {
		g.note(`Some values start with a quote, which is read as data. If it encloses them, give %s '"'.`, option.Quote)
	}
}
