// Package sniff guesses the table of some text files.
//
// A sample of a file's start and end gives the charset, the dialect, and the labels of its records: titles, header, rows and
// trailer. The real reader then surveys it as text, which amends the dialect and gives examples of each column's values. The
// types are those that read every example. A column is a STRING if another type could lose data.
//
// A guess from the sample alone comes with a proof, under which any scan ends at what the sample did not show. Only then
// is the whole file surveyed.
package sniff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/value/charset"
	"github.com/skep/skep/internal/value/spelling"
	"github.com/skep/skep/schema"
)

// Guess is a table that reads a file.
type Guess struct {
	Columns    []schema.Column
	Properties map[string]string
	// Keys are the columns that folders give.
	Keys []schema.Column
	// StoredAs is set for a file that is not text.
	StoredAs string
	findings

	dialect dialect
	header  []string // nil if the columns have no names
	fields  []field  // of each column
	shape   *shape   // of JSON records; nil for any other file
	// spellings is set for JSON, and for several files.
	spellings spelling.Set
	// proof is nil if a scan cannot tell whether the guess holds for more than has been read.
	proof *proof
}

// DefaultLimit is how many bytes of text a guess is tested on, unless [Options] has another limit.
const DefaultLimit = 1 << 30

// Options say how files are examined. The zero value has the defaults, and [NewOptions] adds hints.
type Options struct {
	Hints
	// Limit is how many bytes of text, after decompression, the guess is tested on.
	Limit int64
	// Threads is how many goroutines may read.
	Threads int
	// HidesData leaves the file's records and values out of the notes and doubts, for when those go to a log.
	HidesData bool
	// ForCheck says that the caller rejects the records with problems. They are then no doubt, and have no say in the types.
	ForCheck bool
	// SharesHints says that they are for other tables too, so that one which does not apply is no mistake.
	SharesHints bool
	// KeepAsText, if set, gets the names of the fields, and returns the positions of those that must be STRING.
	KeepAsText func(names []string) []int

	charset *charset.Charset // nil if it is not known
	types   map[string]schema.Type
	like    *Guess // of the first file, while another is examined
	// skipsProof goes straight to the survey of the whole file.
	skipsProof    bool
	hasOtherFiles bool

	workbook fileformat.Workbook // nil unless the files are
	// sheet is the one to read, or "" for the only one with data. If none was named, sheets lists all those.
	sheet  string
	sheets []string
}

// Text guesses the table of a text file, and tests it up to the limit. It opens the file once, so the file may be a pipe.
func (o Options) Text(ctx context.Context, file datasource.File) (*Guess, error) {
	return o.withSource(ctx, file, cmp.Or(o.Limit, DefaultLimit), Options.examineAll)
}

func (o Options) withSource(
	ctx context.Context, file datasource.File, limit int64, examine func(Options, *source) (*Guess, error),
) (g *Guess, err error) {
	if o.workbook == nil && o.Sheet != "" && !o.SharesHints {
		return nil, hintErrorf(option.Sheet, "%s is not a workbook; drop it", quote.Visible(file.Name))
	} else if o.workbook != nil {
		if o, file, err = o.inSheet(file); err != nil {
			return nil, err
		}
	}

	src, err := openSource(ctx, file, limit)
	if err == nil {
		defer src.close()
		g, err = examine(o, src)
	}
	switch name := quote.Visible(file.Name); {
	case err == nil:
		return g, nil
	case len(o.sheets) > 1 && ctx.Err() == nil:
		return nil, hintErrorf(option.Sheet, "name one of %s, since the first cannot be read: %w", fileformat.ListSheets(o.sheets), err)
	case errors.Is(err, text.ErrSwallowed):
		return o.asLines(src)
	case strings.HasPrefix(err.Error(), name+": "):
		return nil, err
	default:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
}

// examineAll returns the guess of the first file, or else that of the sample, if it holds for the whole file.
func (o Options) examineAll(src *source) (*Guess, error) {
	canProve := !src.isCut() && !o.skipsProof
	if like := o.like; canProve && like != nil && like.suitsOtherFiles() && like.shape == nil && src.unnamedCodec == nil && like.proof.holdsFor(src, o.Threads) {
		return like, nil
	}
	if canProve && !src.isSmall() {
		// The shapes of several JSON files are merged, so each must have seen all its values.
		g, err := o.examine(src.sampled())
		if err == nil && g.proof != nil && (g.shape == nil || !o.hasOtherFiles) && g.proof.holdsFor(src, o.Threads) {
			return g, nil
		}
	}

	g, err := o.examine(src)
	if err == nil && src.isCut() {
		g.note("Only the first %s and the end were tested. To test it all, raise %s of %s.",
			humanize.IBytes(uint64(src.limit)), option.Limit, option.Sniff)
	}
	return g, err
}

func (o Options) newGuess() *Guess {
	return &Guess{Properties: map[string]string{}, findings: findings{options: &o}}
}

// asLines is the guess for a file whose likeliest reading would skip rows.
func (o Options) asLines(src *source) (*Guess, error) {
	g := o.newGuess()
	g.Columns, g.fields = []schema.Column{{Name: "c1", Type: stringType}}, []field{{Type: stringType}}
	g.Properties[tabledef.TakesRest] = "true"
	g.doubt(aboutDelimiter, Remedy{When: "for columns, give the file one kind of line end"},
		"the records do not all end alike, so each line is read as one value")
	_, err := g.newSample(src)
	return g, err
}

// examine surveys all that a source gives.
func (o Options) examine(src *source) (*Guess, error) {
	g := o.newGuess()
	tally, s, err := g.survey(src)
	if err != nil {
		return nil, err
	}

	if o.workbook != nil {
		g.reportSheet()
	}
	if s != nil && o.charset == nil && tally.Counts[datasource.BadBytes] > 0 && s.fileCharset == charset.UTF8 && isASCII(s.head) {
		return o.examineInLateCharset(src)
	}
	if len(g.Doubts) > 0 || tally.First != nil || (s != nil && s.fileCharset.IsEBCDIC()) {
		g.proof = nil
	}
	if g.proof != nil {
		err = g.proof.prepare(g)
	}
	return g, err
}

// survey tries each kind of text in turn. It returns no sample of XML, which names its own charset.
func (g *Guess) survey(src *source) (tally *datasource.Tally, s *sample, err error) {
	mayBeDocument := g.options.Delimiter == "" && g.options.RecordDelimiter == "" && len(g.options.Widths) == 0
	if mayBeDocument {
		if tally, err = g.examineXML(src); tally != nil || err != nil {
			return tally, nil, err
		}
	}

	if s, err = g.newSample(src); err != nil {
		return nil, nil, err
	}
	if mayBeDocument {
		if tally, err = g.examineJSON(s); tally != nil || err != nil {
			return tally, s, err
		}
	}

	if g.options.Records != "" && !g.options.SharesHints {
		return nil, nil, hintErrorf(option.Records, "the file is not read as JSON or XML; drop it")
	}
	tally, err = g.surveyText(s)
	return tally, s, err
}

func (g *Guess) surveyText(s *sample) (*datasource.Tally, error) {
	r, err := s.bestReading(g.findDialect(s))
	if err != nil {
		return nil, err
	}
	g.add(r.findings)
	g.reportRecords(r)
	if err := g.reportEscapes(s, r); err != nil {
		return nil, err
	}
	if r.comment != "" && g.options.Comment == "" {
		if err := g.reportComments(s, r); err != nil {
			return nil, err
		}
	}

	g.Properties, g.dialect, g.header = tabledef.Merge(g.Properties, r.properties()), r.dialect, r.header
	columns, tally, err := g.findColumns(s, r)
	if err == nil && r.canBeProved(s) {
		g.proof, err = newProof(s, r, r.quote, columns, g.Properties)
	}
	return tally, err
}

// examineInLateCharset starts again, for a file whose start is ASCII and whose later text is not UTF-8.
func (o Options) examineInLateCharset(src *source) (*Guess, error) {
	text, err := src.firstNonASCII()
	if err != nil {
		return nil, err
	}
	o.charset = detectCharset(text)
	g, err := o.examine(src)
	if err == nil {
		g.doubtCharset(o.charset)
		g.proof = nil
	}
	return g, err
}

func setCount(properties map[string]string, key string, n int) {
	if n > 0 {
		properties[key] = strconv.Itoa(n)
	}
}

// setting formats a property as TBLPROPERTIES has it.
func setting(key, value string) string { return quote.String(key) + "=" + quote.String(value) }
