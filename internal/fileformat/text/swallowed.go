package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/spelling"
)

// Under the wrong charset or record delimiter, many rows are one record. If that is a header, a footer or a comment, no
// serde sees it, so the checks here are all that keeps its rows from vanishing.

const lineBreaks = "\r\n"

// ErrSwallowed matches the error for a skipped record that seems to hold rows.
var ErrSwallowed = errors.New("a skipped record seems to hold rows")

// refuseSwallowed fails for a skipped record that holds lines which the table's record delimiter has not parted.
func (t *Format) refuseSwallowed(skipped []byte) error {
	if t.framing.Delimiter == nil || t.framing.Length > 0 || !hasInnerBreak(skipped) {
		return nil
	}
	if t.hasFields() && len(t.Fields(skipped)) < 2*len(t.Columns)-1 {
		return nil // too few for two rows, so it is a title of several lines, or has a name with a line break
	}
	if !t.hasFields() && (t.framing.Quoting != nil || bytes.Count(skipped, []byte("\n")) <= preambleRecords) {
		return nil
	}
	return fmt.Errorf("%w: it has many lines, so the record delimiter is probably not %s; correct LINES TERMINATED BY",
		ErrSwallowed, show(t.framing.Charset, t.framing.Terminator()))
}

func (t *Format) hasFields() bool { return t.serde.Syntax().Delimiter != nil && len(t.Columns) > 1 }

func hasInnerBreak(text []byte) bool {
	return bytes.ContainsAny(bytes.Trim(text, lineBreaks), lineBreaks)
}

// checkRowless examines a file that has nothing but skipped records. Head is its start, as it is stored.
func (t *Format) checkRowless(head []byte, skipped *record.Skipped) error {
	cs, lostBreaks := t.framing.Charset, 0
	if cs.Streams() || cs.IsEBCDIC() { // the others have the line breaks of ASCII
		if warning := t.detectWrongCharset(head); warning != "" {
			return fmt.Errorf("%w: %s", ErrSwallowed, warning)
		}
		lostBreaks = bytes.Count(head, []byte("\n")) - skipped.Count
	}
	for _, text := range [][]byte{skipped.LastHeader, skipped.LastFooter} {
		if err := t.refuseWholeFile(text, lostBreaks); err != nil {
			return fmt.Errorf("%w: %w", ErrSwallowed, err)
		}
	}

	// A problem needs a row to be reported at. A file without any may be the error page of a download.
	if _, complaint := t.layoutOf(skipped.LastHeader); complaint != "" && skipped.Count >= t.framing.Header {
		return errors.New(complaint)
	}
	return nil
}

// refuseWholeFile fails if a skipped record is more likely to be all the rows of a file than its header or footer.
// LostBreaks counts the bytes of line feeds in the file that have ended no record.
func (t *Format) refuseWholeFile(skipped []byte, lostBreaks int) error {
	const manyBreaks = 4 // the same byte is a part of some characters
	cs := t.framing.Charset
	if len(skipped) == 0 || t.framing.Length > 0 {
		return nil
	}
	text, isValid := cs.AppendDecoded(nil, skipped)
	fields := t.Fields(skipped)
	isUnsplit := len(fields) == 1

	switch {
	case !cs.IsEBCDIC() && looksLikeEBCDIC(skipped) && isUnsplit:
		return fmt.Errorf("it looks like EBCDIC; if it is, name its page, such as IBM037, in %s", t.charsetSetting())
	case isUnsplit && (!isValid || lostBreaks >= manyBreaks || (lostBreaks > 0 && t.hasFields())), bytes.Count(text, []byte{0}) > len(text)/4:
		return fmt.Errorf("its text is probably not %s; name its charset in %s", cs.Name(), t.charsetSetting())
	case t.framing.Delimiter != nil && t.framing.Quoting == nil && hasInnerBreak(text):
		return fmt.Errorf("it has several lines, so the record delimiter is probably not %s; correct LINES TERMINATED BY",
			show(cs, t.framing.Terminator()))
	case t.looksLikeManyRecords(text, fields):
		return errors.New("it seems to hold many records; give their delimiter in LINES TERMINATED BY")
	}
	return nil
}

// looksLikeManyRecords reports whether one record is too long for a header, or has what could part records.
func (t *Format) looksLikeManyRecords(text []byte, fields []string) bool {
	const maxBytesOfName = 256
	if len(text) > max(headBytes, maxBytesOfName*len(t.Columns)) {
		return true
	}

	endsRecords := func(r rune) bool {
		isInFile := (r >= '\x01' && r <= '\t') || strings.ContainsRune(lineBreaks+record.CtrlZ, r) // Hive's separators, and the ends
		return (unicode.IsControl(r) && !isInFile) || r == '\u2028'
	}
	if slices.ContainsFunc(fields, func(field string) bool {
		return strings.ContainsFunc(strings.TrimFunc(field, endsRecords), endsRecords)
	}) {
		return true
	}
	if !t.hasFields() || len(fields) < 2*len(t.Columns)-1 {
		return false
	}

	// A table may declare only the first of the columns that a header names. But names are not numbers, and
	// have no mark that recurs just where each row would end.
	isNumber := func(field string) bool {
		_, status := scalar.ParseFloat([]byte(field), 64)
		return status == scalar.Exact
	}
	last := len(t.Columns) - 1
	mark := strings.TrimFunc(fields[last], func(r rune) bool { return spelling.Plain(string(r)) != "" || r == '_' || r == ' ' })
	return (mark != "" && strings.Contains(fields[2*last], mark)) || slices.ContainsFunc(fields[len(t.Columns):], isNumber)
}
