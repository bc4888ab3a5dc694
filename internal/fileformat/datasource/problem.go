package datasource

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
)

// ErrSurprise ends the scan of a table that was guessed from a sample, at data that the sample did not show. The table
// must then be found from all the data, and the work must start again.
var ErrSurprise = errors.New("the data differs from the sample that its table was guessed from")

// Kind is a class of problem.
type Kind uint8

// The kinds of problem.
const (
	TooFewFields Kind = iota
	TooManyFields
	BlankRecord
	NoMatch
	BadQuotes
	DroppedRecord
	HeaderAsData
	WrongCharset
	ColumnOrder
	WrongHeader
	BadBytes
	BadValue
	CutValue
	Unrepresentable
	BadJSON
	BadXML
	numKinds
)

var descriptions = [numKinds]struct{ name, noun, suffix string }{
	TooFewFields:    {"too few fields", "record", " with too few fields"},
	TooManyFields:   {"too many fields", "record", " with too many fields"},
	BlankRecord:     {"blank record", "blank record", ""},
	NoMatch:         {"no match", "record", " not matching input.regex"},
	BadQuotes:       {"bad quotes", "record", " with stray quotes"},
	DroppedRecord:   {"dropped record", "record", " left out"},
	HeaderAsData:    {"header as data", "header", " read as data"},
	WrongCharset:    {"wrong charset", "file", " in another charset"},
	ColumnOrder:     {"column order", "file", " with its columns in another order"},
	WrongHeader:     {"wrong header", "file", " whose header does not name the table's columns"},
	BadBytes:        {"invalid bytes", "value", " with invalid bytes"},
	BadValue:        {"bad value", "value", " turned to NULL"},
	CutValue:        {"cut value", "value", " cut"},
	Unrepresentable: {"no spelling", "value", " that will read back changed"},
	BadJSON:         {"bad JSON", "record", " with broken JSON"},
	BadXML:          {"bad XML", "record", " with broken XML"},
}

// String names the kind in a few words.
func (k Kind) String() string { return descriptions[k].name }

// AffectsWholeFile reports whether a problem of this kind affects every record of the file, though it is reported at only one.
func (k Kind) AffectsWholeFile() bool {
	return k == WrongCharset || k == ColumnOrder || k == WrongHeader
}

// NoRow is the Row of a problem whose record produces no row.
const NoRow = -1

// Problem is one place where data does not fit its table.
type Problem struct {
	Kind   Kind
	File   string // empty in a row that is being written
	Record int64  // from 1: the record's number in the file, including skipped records, or the number of the row being written
	Offset int64  // of the record in the decompressed file; -1 in a row that is being written
	Column string // empty if the problem concerns the whole record
	Detail string // goes to logs, so it holds none of the data

	// These are set only for a scan's OnProblem.
	Value string // the value at fault, if there is one; like Raw, it is only for a file of rejects
	Row   int    // index in the next batch that the scan returns, or NoRow
	Raw   []byte // the record as the file has it; nil in a binary format
}

// RecordDecoder is a Format whose problems have a Raw record.
type RecordDecoder interface {
	// DecodeRecord returns such a record as UTF-8, with U+FFFD for invalid bytes.
	DecodeRecord(raw []byte) string
}

// String returns the problem's location and its detail.
func (p *Problem) String() string {
	place := fmt.Sprintf("row %d", p.Record)
	if p.Offset >= 0 {
		place = fmt.Sprintf("record %d, byte %d", p.Record, p.Offset)
	}
	if p.File != "" {
		place = quote.Visible(p.File) + ", " + place
	}
	if p.Column != "" {
		place += ", column " + quote.Visible(p.Column)
	}
	return place + ": " + p.Detail
}

// Tally counts problems by kind, and keeps the first.
type Tally struct {
	Counts [numKinds]int64
	First  *Problem
	Cause  string // the likely cause of the problems, with a remedy; may be empty

	// These count what the table's properties did to records. They are not problems.
	Unmatched int64 // records that skep.record.match left out
	Joined    int64 // records that were joined to the one before
	Repaired  int64 // halves of characters that were dropped
}

// Note counts a problem that comes after all those noted so far. It calls describe only for the first.
func (t *Tally) Note(kind Kind, describe func() *Problem) {
	t.Counts[kind]++
	if t.First == nil {
		t.First = describe()
		t.First.Kind = kind
	}
}

// Add counts the problems of another tally, which come after those noted so far.
func (t *Tally) Add(other *Tally) {
	if t.First == nil {
		t.First = other.First
	}
	for kind, n := range other.Counts {
		t.Counts[kind] += n
	}
	t.Unmatched += other.Unmatched
	t.Joined += other.Joined
	t.Repaired += other.Repaired
}

// Notice returns a one-line summary of the repairs, or "" if there were none.
func (t *Tally) Notice() string {
	var parts []string
	if t.Joined > 0 {
		parts = append(parts, wording.Count(t.Joined, "short record")+" joined to the next")
	}
	if t.Repaired > 0 {
		parts = append(parts, wording.Count(t.Repaired, "cut character")+" dropped before a delimiter")
	}
	return strings.Join(parts, ", ")
}

// Warning returns a one-line summary of the problems, or "" if there are none.
func (t *Tally) Warning() string {
	if t.First == nil {
		return ""
	}
	var parts []string
	for kind, n := range t.Counts {
		if d := descriptions[kind]; n > 0 {
			parts = append(parts, wording.Count(n, d.noun)+d.suffix)
		}
	}
	return strings.Join(parts, ", ") + "; first at " + t.describeFirst()
}

func (t *Tally) describeFirst() string {
	if t.Cause == "" {
		return t.First.String()
	}
	return t.First.String() + "; " + t.Cause
}

// Err returns the first problem as a *StrictError, or nil if there is none.
func (t *Tally) Err() error {
	if t.First == nil {
		return nil
	}
	return &StrictError{t.describeFirst()}
}

// StrictError is a problem in strict mode.
type StrictError struct{ message string }

func (e *StrictError) Error() string { return e.message }

// ReportChanged counts a value that a writer cannot store exactly. It returns an error if that must end the write.
func (o WriteOptions) ReportChanged(tally *Tally, describe func() *Problem) error {
	tally.Note(Unrepresentable, describe)
	switch {
	case o.OnProblem != nil:
		return o.OnProblem(*describe())
	case o.Strict:
		return tally.Err()
	}
	return nil
}
