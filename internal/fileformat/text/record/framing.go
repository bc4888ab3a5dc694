package record

import (
	"bytes"
	"fmt"
	"slices"
)

// Framing is everything that decides which records a file holds.
type Framing struct {
	Syntax
	Header, Footer int  // records to skip at each end
	SkipBlank      bool // empty records are dropped, and do not count as headers or footers
	BlankIsSpace   bool // so are those with only spaces and tabs, as between JSON values
	SkipCtrlZ      bool // records of only Ctrl-Z are dropped too, and Ctrl-Z at the end of the file is not data
	MaxRecord      int  // in bytes
	// CheckHeader and CheckFooter, if set, see each skipped record. Their error fails the read, and so does a missing record.
	CheckHeader, CheckFooter func(record []byte) error
	// CheckSkipped, if set, sees each header and footer record too, but needs none.
	CheckSkipped func(record []byte) error
	// CheckRowless, if set, sees a file that has skipped records and no others. Its error fails the read.
	CheckRowless func(*Skipped) error
	Joining      *Joining // may be nil
}

// CtrlZ is the mark with which DOS programs end a file.
const CtrlZ = "\x1a"

// BOM is the byte-order mark in UTF-8.
const BOM = "\uFEFF"

// MayDrop reports whether Drops can be true.
func (f *Framing) MayDrop() bool { return f.SkipBlank || f.SkipCtrlZ || len(f.Comment) > 0 }

// MayDropAny reports whether it can be true of one of some records.
func (f *Framing) MayDropAny(data []byte, records []Span) bool {
	if !f.SkipBlank || f.SkipCtrlZ || len(f.Comment) > 0 {
		return f.MayDrop()
	}
	return slices.ContainsFunc(records, func(r Span) bool { return r.Start == r.End || (f.BlankIsSpace && data[r.Start] <= ' ') })
}

// Drops reports whether a record is neither a row, a header nor a footer.
func (f *Framing) Drops(record []byte) bool {
	if len(record) == 0 || (f.BlankIsSpace && record[0] <= ' ' && len(bytes.TrimLeft(record, " \t")) == 0) {
		return f.SkipBlank
	}
	return f.IsComment(record) || (f.SkipCtrlZ && len(bytes.TrimLeft(record, CtrlZ)) == 0)
}

// TooLongError reports a record of more than Framing.MaxRecord bytes.
type TooLongError struct {
	Offset int64
	Limit  int
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the record at byte %d is longer than %d bytes", e.Offset, e.Limit)
}
