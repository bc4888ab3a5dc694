package text

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text/serde"
)

// rawProblem is a problem whose message has not been formatted yet.
type rawProblem struct {
	serde.Finding
	recordIndex int    // in block.Records
	detail      string // set if the serde did not find it
}

func wholeRecordProblem(row, recordIndex int, kind datasource.Kind, detail string) rawProblem {
	return rawProblem{serde.Finding{Row: row, Column: serde.WholeRecord, Kind: kind}, recordIndex, detail}
}

// findings are the problems of some records, with the evidence from which their cause is guessed.
type findings struct {
	datasource.Tally
	firstFile   int
	firstRecord []byte        // as the serde saw it; truncated if it is very long
	firstValue  serde.Finding // its Text is a copy

	invalidRecords int64
	lastInvalid    int64 // the highest record number, in any file
	oneField       int64 // records with no field delimiter, in a table that needs some
}

func (f *findings) merge(other *findings) {
	if other.First != nil &&
		(f.First == nil || cmp.Or(cmp.Compare(other.firstFile, f.firstFile), cmp.Compare(other.First.Record, f.First.Record)) < 0) {
		f.First, f.firstFile = other.First, other.firstFile
		f.firstRecord, f.firstValue = other.firstRecord, other.firstValue
	}
	f.Add(&other.Tally)
	f.invalidRecords += other.invalidRecords
	f.oneField += other.oneField
	f.lastInvalid = max(f.lastInvalid, other.lastInvalid)
}

// inspect collects in b the serde's findings and the problems that the reader finds itself.
func (r *blockReader) inspect(b *decodedBatch, found []serde.Finding) error {
	if r.block.StartsBody && r.first == 0 {
		r.inspectFile()
	}
	if r.block.Offset <= headBytes {
		r.findHeaderAsData()
	}
	if !r.exactTimes {
		found = slices.DeleteFunc(found, isCutTime)
	}
	if r.padsShortRecords {
		found = slices.DeleteFunc(found, func(f serde.Finding) bool { return f.Kind == datasource.TooFewFields })
	}
	r.addFindings(found)
	if r.Proof != nil && len(r.rawProblems) > 0 {
		return datasource.ErrSurprise
	}
	slices.SortStableFunc(r.rawProblems, func(x, y rawProblem) int { return cmp.Or(x.recordIndex-y.recordIndex, x.Column-y.Column) })

	b.findings = findings{Tally: r.counts, firstFile: b.file}
	b.problems = b.problems[:0]
	var raw []byte
	for i, f := range r.rawProblems {
		if i == 0 || f.recordIndex != r.rawProblems[i-1].recordIndex {
			b.findings.invalidRecords++
			if r.listProblems {
				raw = bytes.Clone(r.block.Records[f.recordIndex].Of(r.block.Data))
			}
		}
		b.findings.Note(f.Kind, func() *datasource.Problem { return r.describe(f) })
		if r.listProblems {
			listed := r.describe(f)
			listed.Row, listed.Raw = f.Row, raw
			if f.Charset != nil {
				value, _ := f.Charset.AppendDecoded(nil, f.Text)
				listed.Value = string(value)
			}
			b.problems = append(b.problems, *listed)
		}
		if d := r.serde.Syntax().Delimiter; f.Kind == datasource.TooFewFields && d != nil && d.Index(r.textOf(f)) < 0 {
			b.findings.oneField++
		}
	}
	if len(r.rawProblems) > 0 {
		const maxBytes = 1 << 16
		first, text := r.rawProblems[0], r.textOf(r.rawProblems[0])
		first.Text = bytes.Clone(first.Text[:min(len(first.Text), maxBytes)])
		b.findings.firstValue = first.Finding
		b.findings.firstRecord = bytes.Clone(text[:min(len(text), maxBytes)])
		b.findings.lastInvalid = r.numberOf(r.rawProblems[len(r.rawProblems)-1].recordIndex)
		if first.Repeats > 0 {
			b.findings.Counts[first.Kind] += int64(first.Repeats)
			b.findings.invalidRecords += int64(first.Repeats)
			b.findings.lastInvalid = r.numberOf(r.recordIndex(first.Row + first.Repeats))
		}
	}
	return nil
}

// addFindings adds the serde's findings to rawProblems. One that repeats stays one if it is the batch's only problem, so that a
// file whose every record has a field too many is read as fast as any other.
func (r *blockReader) addFindings(found []serde.Finding) {
	if len(found) == 1 && len(r.rawProblems) == 0 && !r.listProblems {
		r.rawProblems = append(r.rawProblems, rawProblem{Finding: found[0], recordIndex: r.recordIndex(found[0].Row)})
		return
	}
	for _, finding := range found {
		last := finding.Row + finding.Repeats
		for finding.Repeats = 0; finding.Row <= last; finding.Row++ {
			r.rawProblems = append(r.rawProblems, rawProblem{Finding: finding, recordIndex: r.recordIndex(finding.Row)})
		}
	}
}

// preambleRecords is the maximum number of records that are considered as a title and a header.
const preambleRecords = 5

// inspectFile checks a file's charset and its header, and reports at its first record. The serde would not notice these faults in a
// table whose columns accept any text.
func (r *blockReader) inspectFile() {
	row := datasource.NoRow
	if len(r.records) > 0 && r.recordIndex(0) == 0 {
		row = 0
	}
	report := func(kind datasource.Kind, detail string) {
		r.rawProblems = append(r.rawProblems, wholeRecordProblem(row, 0, kind, detail))
	}
	if r.file.charsetWarning != "" {
		report(datasource.WrongCharset, r.file.charsetWarning)
	}
	if header := r.file.reader.Skipped().LastHeader; r.headerComplaint != "" {
		report(datasource.WrongHeader, r.headerComplaint)
	} else if r.headerColumns == "" && r.Layout == nil && !r.file.namesColumns.Load() && r.reordersColumns(header) {
		report(datasource.ColumnOrder, fmt.Sprintf("the header has the table's columns in another order; declare them in the file's, or set '%s'='%s'",
			tabledef.HeaderColumns, headerByName))
	}
}

// findHeaderAsData looks among a file's first records for a header that is not skipped.
func (r *blockReader) findHeaderAsData() {
	for row, span := range r.records {
		recordIndex := r.recordIndex(row)
		if r.numberOf(recordIndex)-int64(r.framing.Header) > preambleRecords || r.offsetOf(recordIndex) > headBytes {
			return
		}
		if r.matchesColumnNames(span.Of(r.data)) {
			r.rawProblems = append(r.rawProblems, wholeRecordProblem(row, recordIndex, datasource.HeaderAsData, "the record holds the names of the columns"))
		}
	}
}

func (r *blockReader) textOf(f rawProblem) []byte {
	if f.detail != "" {
		return r.block.Records[f.recordIndex].Of(r.block.Data)
	}
	return r.records[f.Row].Of(r.data)
}

func (r *blockReader) describe(f rawProblem) *datasource.Problem {
	detail := f.detail
	switch f.Kind {
	case datasource.BadJSON, datasource.BadXML:
		detail = "the record " + f.Detail
	case datasource.TooFewFields, datasource.TooManyFields:
		detail = "the record " + r.describeCount(f)
	case datasource.BlankRecord:
		detail = "the record is blank"
	case datasource.NoMatch:
		detail = "the record does not match input.regex"
	case datasource.BadQuotes:
		detail = "the record has a quote that is not closed, or text after one that is"
	case datasource.BadBytes:
		detail = "the value is not valid " + r.framing.Charset.Name()
	case datasource.BadValue:
		detail = fmt.Sprintf("the value is not a valid %s", quote.Visible(f.Type.String()))
	case datasource.CutValue:
		detail = fmt.Sprintf("the value does not fit %s whole", quote.Visible(f.Type.String()))
		if isCutTime(f.Finding) {
			detail = cmp.Or(timeLoss(f.Finding), detail)
		}
	}
	p := r.newProblem(f.recordIndex, f.Column, detail)
	p.Kind = f.Kind
	return p
}

// describeCount says how a record's fields differ from those that the table expects.
func (r *blockReader) describeCount(f rawProblem) string {
	syntax, want := r.serde.Syntax(), r.fieldCount(r.layout)
	if f.Detail != "" {
		return f.Detail
	}
	if syntax.Width > 0 {
		length := len(r.textOf(f))
		if syntax.WidthUnit != "byte" {
			text, _ := r.framing.Charset.AppendDecoded(nil, r.textOf(f))
			length = utf8.RuneCount(text)
		}
		return fmt.Sprintf("has %s, and the widths add up to %d", wording.Count(length, syntax.WidthUnit), syntax.Width)
	}
	if f.Kind == datasource.TooManyFields {
		return "has more than " + wording.Count(want, "field")
	}
	if found := len(r.serde.Fields(r.textOf(f))); found != want || !syntax.Trailing {
		return fmt.Sprintf("has %s, not %d", wording.Count(found, "field"), want)
	}
	return "lacks the delimiter after its last field"
}
