package xlsx

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/render"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// writer streams one sheet. Text is inline, so it needs no table of strings, and is never taken for a formula.
// What a cell's double would change is written as text.
type writer struct {
	columns []schema.Column
	options datasource.WriteOptions
	isTable bool // its rows must read back

	archive *zip.Writer
	sheet   io.Writer
	starts  []string // of each column's cells
	styles  []string // the attribute of each column's numbers
	rows    int      // with the header
	written int64
	xml     []byte
	scratch []byte
	tally   datasource.Tally
}

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = schemas + "spreadsheetml/2006/main"
	linkKinds     = schemas + "officeDocument/2006/relationships"
	linksStart    = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentPrefix = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	contentTypes = `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentPrefix + `sheet.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentPrefix + `worksheet+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentPrefix + `styles+xml"/></Types>`
	packageLinks  = linksStart + `<Relationship Id="rId1" Type="` + linkKinds + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	workbookLinks = linksStart + `<Relationship Id="rId1" Type="` + linkKinds + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkKinds + `/styles" Target="styles.xml"/></Relationships>`
	workbookXML = `<workbook xmlns="` + mainSpace + `" xmlns:r="` + linkKinds + `">` +
		`<sheets><sheet name="%s" sheetId="1" r:id="rId1"/></sheets></workbook>`
	stylesXML = `<styleSheet xmlns="` + mainSpace + `"><numFmts>%s</numFmts>` +
		`<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/>%s</cellXfs>` +
		`<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
)

func (w *writer) start(out io.Writer, sheet string, hasHeader bool) (err error) {
	const maxName = 31
	if utf8.RuneCountInString(sheet) > maxName || strings.ContainsAny(sheet, `[]:*?/\`) {
		return fmt.Errorf(`%s cannot name a sheet; use up to %d characters, and none of []:*?/\`, quote.Excerpt(sheet), maxName)
	}

	w.archive = zip.NewWriter(out)
	styles, widths := w.layOut()
	for _, part := range [][2]string{
		{"[Content_Types].xml", contentTypes}, {"_rels/.rels", packageLinks},
		{"xl/workbook.xml", fmt.Sprintf(workbookXML, appendEscaped(nil, []byte(sheet)))},
		{"xl/_rels/workbook.xml.rels", workbookLinks}, {"xl/styles.xml", styles},
		{"xl/worksheets/sheet1.xml", `<worksheet xmlns="` + mainSpace + `"><cols>` + widths + `</cols><sheetData>`},
	} {
		if w.sheet, err = w.archive.Create(part[0]); err != nil {
			return err
		}
		if _, err = io.WriteString(w.sheet, declaration+part[1]); err != nil {
			return err
		}
	}

	if hasHeader {
		err, w.written = w.Write(vec.NamesRow(w.columns)), 0
	}
	return err
}

// layOut gives each column a format that shows all its digits, and the width for that.
func (w *writer) layOut() (styles, widths string) {
	const firstCustom, usualWidth, maxWidth = 164, 12, 40

	var formats []string
	var numFmts, xfs, cols strings.Builder
	for i, column := range w.columns {
		format := formatOf(column.Type)
		if format != "" && !slices.Contains(formats, format) {
			fmt.Fprintf(&numFmts, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+len(formats), format)
			fmt.Fprintf(&xfs, `<xf numFmtId="%d" applyNumberFormat="1"/>`, firstCustom+len(formats))
			formats = append(formats, format)
		}
		w.starts = append(w.starts, `<c r="`+string(appendColumn(nil, i)))
		w.styles = append(w.styles, fmt.Sprintf(` s="%d"`, slices.Index(formats, format)+1))

		width := max(usualWidth, len(format), min(len(column.Name), maxWidth))
		if column.Type.Kind == schema.BigInt || column.Type.Kind == schema.Decimal {
			width = max(width, exactDigits+2)
		}
		fmt.Fprintf(&cols, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width+2)
	}
	return strings.Replace(fmt.Sprintf(stylesXML, &numFmts, &xfs), "<numFmts></numFmts>", "", 1), cols.String()
}

func formatOf(t schema.Type) string {
	switch {
	case t.Kind == schema.Date:
		return "yyyy-mm-dd"
	case t.Kind == schema.Timestamp:
		return "yyyy-mm-dd hh:mm:ss"
	case t.Kind == schema.Decimal && t.Scale > 0:
		return "0." + strings.Repeat("0", min(t.Scale, exactDigits))
	case t.Kind == schema.Decimal || t.Kind == schema.BigInt:
		return "0"
	}
	return ""
}

func (w *writer) Write(batch *schema.Batch) error {
	if w.rows+batch.Len > maxRows {
		return fmt.Errorf("a sheet holds %s, and there are more; write CSV or Parquet, or fewer rows", wording.Count(maxRows, "row"))
	}

	w.xml, batch = w.xml[:0], render.WithNames(batch, w.columns)
	for row := range batch.Len {
		w.rows, w.written = w.rows+1, w.written+1
		if err := w.addRow(batch.Vectors[:len(w.columns)], row); err != nil {
			return err
		}
	}
	_, err := w.sheet.Write(w.xml)
	return err
}

func (w *writer) addRow(vectors []*schema.Vector, row int) error {
	var room [8]byte
	number := append(strconv.AppendInt(room[:0], int64(w.rows), 10), '"')
	w.xml = append(append(append(w.xml, `<row r="`...), number...), '>')

	isEmpty := true
	for i, v := range vectors {
		if v.Nulls[row] {
			continue
		}
		isEmpty, w.xml = false, append(append(w.xml, w.starts[i]...), number...)
		if err := w.addValue(i, v, row); err != nil {
			return fmt.Errorf("row %d, column %s: %w", w.written, quote.Visible(w.columns[i].Name), err)
		}
	}

	if w.xml = append(w.xml, "</row>"...); isEmpty && w.isTable {
		return w.options.ReportChanged(&w.tally, func() *datasource.Problem {
			return &datasource.Problem{Record: w.written, Offset: -1, Detail: "a row of only NULLs is an empty row of the sheet, which is not read"}
		})
	}
	return nil
}

func (w *writer) addValue(column int, v *schema.Vector, row int) error {
	const maxCharacters = 32767

	var isNumber bool
	switch w.scratch, isNumber = appendAsNumber(w.scratch[:0], v, row); {
	case v.Type.Kind == schema.Boolean:
		w.xml = append(append(w.xml, ` t="b"><v>`...), byte('0'+v.Ints[row]))
	case isNumber:
		w.xml = append(append(append(w.xml, w.styles[column]...), "><v>"...), w.scratch...)
	default:
		text := render.AppendCell(w.scratch[:0], v, row)
		if w.scratch = text; len(text) > maxCharacters && len(utf16.Encode(bytes.Runes(text))) > maxCharacters {
			return fmt.Errorf("a cell holds %s, and the value has more; cut it with substr", wording.Count(maxCharacters, "character"))
		}
		w.xml = append(appendEscaped(append(w.xml, ` t="inlineStr"><is><t xml:space="preserve">`...), text), "</t></is></c>"...)
		return nil
	}
	w.xml = append(w.xml, "</v></c>"...)
	return nil
}

// appendAsNumber fails for a value that is no number in a cell, or that one would change.
func appendAsNumber(dst []byte, v *schema.Vector, row int) (_ []byte, ok bool) {
	switch kind := v.Type.Kind; {
	case vec.IsFloat(kind):
		return v.AppendText(dst, row), !math.IsNaN(v.Floats[row]) && !math.IsInf(v.Floats[row], 0)
	case kind == schema.Decimal:
		dst = scalar.AppendShortDecimal(dst, scalar.Int128(v.Decimals[row]), v.Type.Scale)
		return dst, significantDigits(dst) <= exactDigits
	case vec.IsInteger(kind):
		dst = v.AppendText(dst, row)
		return dst, significantDigits(dst) <= exactDigits
	case kind == schema.Date:
		days := v.Ints[row] + epoch1900
		return strconv.AppendInt(dst, days, 10), days > falseLeapDay && days < endOfCalendar
	case kind == schema.Timestamp:
		days := float64(v.Ints[row]/1000+epoch1900*millisPerDay) / millisPerDay
		return strconv.AppendFloat(dst, days, 'f', -1, 64), v.Ints[row]%1000 == 0 && days >= falseLeapDay+1 && days < endOfCalendar
	}
	return dst, false
}

var references = [...]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\r': "&#13;", '\n': "\n", '\t': "\t"}

func appendEscaped(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case int(r) < len(references) && references[r] != "":
			dst = append(dst, references[r]...)
		case r < ' ' || r == 0xfffe || r == 0xffff || (r == '_' && mayStartEscape(text)):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
		text = text[size:]
	}
	return dst
}

// mayStartEscape does not ask for the last _, which may come from an escape that follows.
func mayStartEscape(text []byte) bool {
	return len(text) >= escapeBytes && escapedAt(append(text[:escapeBytes-1:escapeBytes-1], '_')) >= 0
}

func (w *writer) Close() error {
	_, err := io.WriteString(w.sheet, "</sheetData></worksheet>")
	return cmp.Or(err, w.archive.Close())
}

func (w *writer) Tally() *datasource.Tally { return &w.tally }
