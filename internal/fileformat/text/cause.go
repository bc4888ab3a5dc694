package text

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
)

const brokenJSONCause = "each line must be one whole object; for an array or indented JSON, set '" + tabledef.RecordPath + "'='$'"

// diagnosis tells why files do not fit their format.
type diagnosis struct{ *Format }

// likelyCause returns the cause of the problems that the data suggests, with a remedy, or "".
func (t diagnosis) likelyCause(f *findings, recordsIn []int64) string {
	var records int64
	for _, n := range recordsIn {
		records += n
	}
	header := int64(t.framing.Header)
	someAreValid := f.invalidRecords < records
	isWholeFile := f.invalidRecords == f.lastInvalid-header && slices.Contains(recordsIn, f.invalidRecords)
	switch kind := f.First.Kind; {
	case kind.AffectsWholeFile(), t.Documents != nil && kind != datasource.BadBytes:
		return ""
	case t.isPackedValue(f):
		return "it is not a packed number; if such bytes mean NULL, add them to '" + tabledef.NullFormats + "', and otherwise check the widths"
	case !t.framing.Charset.IsEBCDIC() && looksLikeEBCDIC(f.firstRecord):
		return "the text looks like EBCDIC; if it is, name its page, such as IBM037, in " + t.charsetSetting()
	case kind == datasource.BadBytes && t.splitsCharacter(f.firstRecord):
		return "a field ends in the middle of a character; check " + tabledef.FieldWidths + " and " + tabledef.WidthUnit
	case kind == datasource.BadQuotes:
		return t.quoteCause(f.firstRecord)
	case kind == datasource.BadBytes || bytes.Count(f.firstRecord, []byte{0}) > len(f.firstRecord)/4:
		return t.charsetCause(f.firstRecord)
	case f.oneField > 0 && !t.swallowsDelimiter(f.firstRecord) && f.oneField+f.Counts[datasource.BlankRecord] == records:
		return t.delimiterCause(f.firstRecord)
	case kind == datasource.BadJSON && (!someAreValid || slices.Contains([]string{"[", "{"}, string(bytes.TrimSpace(f.firstRecord)))):
		return brokenJSONCause
	case kind == datasource.BlankRecord:
		return "to drop blank records, set '" + tabledef.SkipBlank + "'='true'"
	case kind == datasource.HeaderAsData && f.First.Record > header+1:
		return fmt.Sprintf("if files were joined there, read them apart; raise '%s' only if the records above it are titles", tabledef.SkipHeader)
	case kind == datasource.HeaderAsData:
		return fmt.Sprintf("to skip the header, set '%s'='%d'", tabledef.SkipHeader, f.First.Record)
	case someAreValid && f.First.Record == header+1 && f.lastInvalid <= header+preambleRecords && kind != datasource.CutValue &&
		f.invalidRecords >= f.lastInvalid-header && !isWholeFile && !isMalformedDate(f) && !t.looksLikeData(f):
		return fmt.Sprintf("only the start of the file is at fault, so it is probably a header or a title; to skip it, set '%s'='%d'",
			tabledef.SkipHeader, f.lastInvalid)
	}
	if cause := t.recordCause(f); cause != "" {
		return cause
	}
	if cause := t.valueCause(f); cause != "" {
		return cause
	}
	if someAreValid && f.First.Column == "" && f.First.Record == header+recordsIn[f.firstFile] {
		return fmt.Sprintf("if this last record is a trailer, set '%s'='%d'", tabledef.SkipFooter, t.framing.Footer+1)
	}
	return ""
}

// looksLikeData reports whether the first invalid record has a number or "null" in a numeric column. A header would not.
func (t diagnosis) looksLikeData(f *findings) bool {
	if f.First.Kind != datasource.BadValue {
		return false
	}
	for i, field := range t.serde.Fields(f.firstRecord) {
		if i < len(t.Columns) && vec.IsNumber(t.Columns[i].Type.Kind) {
			if _, status := scalar.ParseFloat([]byte(field), 64); status == scalar.Exact || strings.EqualFold(field, "null") {
				return true
			}
		}
	}
	return false
}

func looksLikeEBCDIC(text []byte) bool {
	spacesAndDigits := 0
	for _, b := range text {
		if b == ' ' || b-'0' <= 9 {
			return false
		} else if b == 0x40 || b-0xF0 <= 9 {
			spacesAndDigits++
		}
	}
	return spacesAndDigits > max(len(text)/4, 1) && !utf8.Valid(text)
}

// splitsCharacter reports whether a fixed-width record, in which a field was not valid text, is valid as a whole.
func (t diagnosis) splitsCharacter(text []byte) bool {
	_, valid := t.framing.Charset.AppendDecoded(nil, text)
	return valid && t.serde.Syntax().Width > 0
}

func (t diagnosis) quoteCause(text []byte) string {
	if q := t.framing.Quoting; q.Escape == q.Quote && bytes.Contains(text, []byte{'\\', q.Quote}) {
		return `if a backslash escapes a quote in this file, add ESCAPED BY '\\'`
	}
	return "the quote is a stray one, or the file is cut short"
}

func (t diagnosis) charsetCause(text []byte) string {
	name := t.framing.Charset.Name()
	if !t.framing.Charset.RecordsAreUTF8() && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return fmt.Sprintf("the text looks like UTF-8, not %s; if it is, %s", name, t.setCharset("UTF-8"))
	}
	return fmt.Sprintf("the text is probably not %s; name its charset in %s", name, t.charsetSetting())
}

// charsetSetting names the place for a charset. A guessed table has no DDL to edit.
func (t *Format) charsetSetting() string {
	if t.IsGuessed {
		return option.Encoding.String()
	}
	return "'" + tabledef.Encoding + "'"
}

func (t *Format) setCharset(name string) string {
	if t.IsGuessed {
		return "give " + t.charsetSetting() + " " + name
	}
	return "set " + t.charsetSetting() + "='" + name + "'"
}

func (t diagnosis) delimiterCause(text []byte) string {
	cause := "every record has one field, so the field delimiter is probably not " +
		show(t.framing.Charset, t.serde.Syntax().Delimiter.Bytes())
	for _, usual := range []string{"\x01", "\t", "|\x1c", "|||", "||", "|", ";", ","} {
		if bytes.Count(text, []byte(usual)) == len(t.Columns)-1 {
			return cause + "; try " + quote.String(usual)
		}
	}
	return cause
}

// swallowsDelimiter reports whether a record has the delimiter's bytes inside a double-byte character.
func (t diagnosis) swallowsDelimiter(text []byte) bool {
	_, doubleByte := t.framing.Charset.Leads()
	return doubleByte && t.serde.Syntax().Delimiter != nil && bytes.Count(text, t.serde.Syntax().Delimiter.Bytes()) >= len(t.serde.Fields(text))
}

func (t diagnosis) recordCause(f *findings) string {
	text, kind, syntax := f.firstRecord, f.First.Kind, t.serde.Syntax()
	fields := t.serde.Fields(text)
	switch {
	case t.framing.Delimiter != nil && len(text) > 0 && (text[0] == '\n' || text[0] == '\r'):
		return "the record starts with a line break, which probably belongs at the end of the record delimiter"
	case t.framing.Delimiter != nil && kind == datasource.TooManyFields && bytes.ContainsAny(text, "\n\r"):
		return "the record holds line breaks, so the record delimiter is probably not " + show(t.framing.Charset, t.framing.Terminator())
	case kind == datasource.TooFewFields && t.swallowsDelimiter(text) && t.repairsCutChars:
		return "a character may have been cut before a delimiter, but dropping the likely halves does not give the right count"
	case kind == datasource.TooFewFields && t.swallowsDelimiter(text):
		return "a value was probably cut in the middle of a double-byte character, which then swallowed the delimiter after it; " +
			"to drop such halves, set '" + tabledef.RepairCutChars + "'='true'"
	case kind == datasource.TooManyFields && len(fields) == len(t.Columns)+1 && fields[len(t.Columns)] == "":
		return "the record ends in a delimiter; if they all do, set '" + tabledef.TrailingDelim + "'='true'"
	case syntax.Quoting == nil && syntax.Delimiter != nil &&
		slices.ContainsFunc(fields, func(field string) bool { return len(field) > 1 && field[0] == '"' }):
		return "fields seem to be quoted; if they are, set '" + tabledef.Quote + `'='"'`
	case syntax.WidthUnit == "byte" && kind == datasource.TooManyFields && utf8.RuneCountInString(t.framing.Charset.DecodeKeepingBytes(text)) == syntax.Width:
		return "the widths seem to count characters; if they do, set '" + tabledef.WidthUnit + "'='characters'"
	case syntax.Width > 0 && t.framing.Length == 0 && kind == datasource.TooManyFields && len(text) >= 2*syntax.Width:
		return "if the records have no line breaks, give their length in '" + tabledef.RecordBytes + "'"
	case syntax.Width > 0 && t.framing.Length == 0 && kind == datasource.TooFewFields && slices.ContainsFunc(t.Columns, t.isPacked):
		return "a packed number may hold the byte of a line break; give the records' length in '" + tabledef.RecordBytes + "'"
	case t.framing.Comment == nil && kind == datasource.TooFewFields && bytes.HasPrefix(text, []byte("#")):
		return "if such records are comments, set '" + tabledef.Comment + "'='#'"
	}
	return ""
}
