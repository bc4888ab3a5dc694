package text

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/text/record"
	"github.com/skep/skep/internal/value/charset"
)

var errNeedsDelimiter = errors.New("it needs a table whose fields have a delimiter")

func needsCount(key string) error {
	return fmt.Errorf("it needs a record to look at; set '%s'='1'", key)
}

func (t *Format) readFraming(cs *charset.Charset, properties *tabledef.Set) {
	syntax := t.serde.Syntax()
	t.framing = record.Framing{
		Syntax: record.Syntax{
			Charset: cs, Escape: record.NoEscape, Quoting: syntax.Quoting, EBCDIC: cs.IsEBCDIC() && !cs.Streams(),
			Comment: properties.Encode(tabledef.Comment, properties.Get(tabledef.Comment, ""), cs),
		},
		Header:    properties.Count(tabledef.SkipHeader, 0, 0, maxHeader),
		Footer:    properties.Count(tabledef.SkipFooter, 0, 0, maxFooter),
		SkipBlank: properties.Bool(tabledef.SkipBlank, false),
		SkipCtrlZ: properties.Bool(tabledef.SkipCtrlZ, false),
		MaxRecord: properties.Count(tabledef.MaxRecordBytes, defaultMaxRecord, 1, maxMaxRecord),
	}
	t.framing.BlankIsSpace = t.framing.SkipBlank && syntax.HasKeys
	if properties.Bool(tabledef.EscapeRecordDelim, false) {
		t.framing.Escape = syntax.Escape
		if syntax.Escape == record.NoEscape {
			properties.Check(tabledef.EscapeRecordDelim, errors.New(`it needs an escape; add ESCAPED BY '\\'`))
		}
	}
	if key, delimiter, custom := recordDelimiter(properties); custom {
		var err error
		t.framing.Delimiter, err = record.NewDelimiter(properties.Encode(key, delimiter, cs), cs, t.framing.Escape)
		properties.Check(key, err)
	}
	if properties.Has(tabledef.Quote) && syntax.Quoting != nil && bytes.IndexByte(t.framing.Terminator(), syntax.Quoting.Quote) >= 0 {
		properties.Check(tabledef.Quote, errors.New("it cannot be a part of the record delimiter"))
	}
	t.framing.Length = properties.Count(tabledef.RecordBytes, 0, 0, t.framing.MaxRecord)
	properties.Check(tabledef.RecordBytes, t.checkRecordLength())
}

func (t *Format) checkRecordLength() error {
	switch syntax, cs := t.serde.Syntax(), t.framing.Charset; {
	case t.framing.Length == 0:
		return nil
	case t.framing.Delimiter != nil:
		return errors.New("records of a fixed length have no delimiter; drop one of the two")
	case syntax.Quoting != nil:
		return errors.New("records of a fixed length cannot have quoted fields")
	case cs.IsEBCDIC() && cs.Streams():
		return fmt.Errorf("in %s it needs %s", cs.Name(), tabledef.FieldWidths)
	case cs.Streams():
		return fmt.Errorf("skep cannot count the bytes of %s; convert the file to UTF-8 with line breaks", cs.Name())
	case syntax.Width > t.framing.Length:
		return fmt.Errorf("%d is less than the %d that the widths add up to", t.framing.Length, syntax.Width)
	}
	return nil
}

// recordDelimiter returns the record delimiter and the property that set it. Three properties can set it, and they must agree.
func recordDelimiter(properties *tabledef.Set) (key, delimiter string, custom bool) {
	for _, k := range []string{tabledef.UDTextRecordDelim, tabledef.RecordDelim, tabledef.LineDelim} {
		_, value, set := properties.First(k)
		if k == tabledef.LineDelim {
			value = tabledef.NumericForm(value)
			set = set && value != "\n"
		}
		if set && custom && value != delimiter {
			properties.Check(k, fmt.Errorf("%s contradicts %s=%s; drop one", quote.Excerpt(value), key, quote.Excerpt(delimiter)))
		} else if set {
			key, delimiter, custom = k, value, true
		}
	}
	return key, delimiter, custom
}

// readRecordRules reads the properties that pick, check and repair records.
func (t *Format) readRecordRules(properties *tabledef.Set) {
	cs := t.framing.Charset
	t.rowPattern = readPattern(properties, tabledef.RecordMatch, cs)
	if p := readPattern(properties, tabledef.HeaderMatch, cs); p != nil {
		t.framing.CheckHeader = t.requireMatch(p, "header", "it is probably another kind of file, or has lost its start")
		if t.framing.Header == 0 {
			properties.Check(p.key, needsCount(tabledef.SkipHeader))
		}
	}
	if p := readPattern(properties, tabledef.FooterMatch, cs); p != nil {
		t.framing.CheckFooter = t.requireMatch(p, "footer", "the file is probably cut short")
		if t.framing.Footer == 0 {
			properties.Check(p.key, needsCount(tabledef.SkipFooter))
		}
	}
	if t.serde.Syntax().Delimiter == nil {
		return // the repairs count delimiters, so they get a notice that they have no effect
	}
	t.padsShortRecords = properties.Bool(tabledef.PadShortRecords, false)
	if _, doubleByte := cs.Leads(); doubleByte {
		t.repairsCutChars = properties.Bool(tabledef.RepairCutChars, false)
	}
	if properties.Bool(tabledef.JoinShortRecords, false) {
		t.framing.Joining = t.newJoining()
		if t.codec != nil {
			properties.Check(tabledef.JoinShortRecords, errors.New("it cannot be combined with "+tabledef.Filter))
		}
	}
}

func (t *Format) requireMatch(p *recordPattern, what, cause string) func([]byte) error {
	return func(text []byte) error {
		text = t.plainSkipped(text)
		found, err := p.isFoundIn(text, new([]byte))
		if err == nil && !found {
			cause := cause
			if len(text) == 0 {
				cause = "to drop blank records, set '" + tabledef.SkipBlank + "'='true'"
			} else if string(text) == record.CtrlZ {
				cause = "to drop Ctrl-Z, set '" + tabledef.SkipCtrlZ + "'='true'"
			}
			err = fmt.Errorf("the %s does not match %s %s; %s", what, p.key, quote.Excerpt(p.source), cause)
		}
		return err
	}
}

func (t *Format) fieldCounter() record.FieldCounter {
	syntax := t.serde.Syntax()
	return record.FieldCounter{Delimiter: syntax.Delimiter, Quoting: syntax.Quoting}
}

func (t *Format) newJoining() *record.Joining {
	counter := t.fieldCounter()
	return &record.Joining{
		Want: func(header []byte) int {
			layout, _ := t.layoutOf(header)
			return t.delimiterCount(layout)
		},
		Count: func(text []byte, want int) int {
			count := counter.Count(text)
			if count < want && t.repairsCutChars {
				if _, dropped := counter.AppendRepaired(nil, text, want, true); dropped > 0 {
					return want
				}
			}
			return count
		},
		// A blank line, a comment or a record of another type would spoil the row after it.
		Starts: func(text []byte) bool {
			if len(text) == 0 || t.framing.Drops(text) {
				return false
			}
			isRow, _ := t.isRow(text, new([]byte)) // the scan reports a failure
			return isRow
		},
	}
}

// isRow applies skep.record.match to a record. It may overwrite scratch.
func (t *Format) isRow(text []byte, scratch *[]byte) (bool, error) {
	if t.rowPattern == nil {
		return true, nil
	}
	return t.rowPattern.isFoundIn(text, scratch)
}
