package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skep/skep/internal/diag/panics"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func check(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

const sheetPart, stringsPart = "xl/worksheets/sheet1.xml", "xl/text.xml"

// pack returns a workbook of one sheet, with some parts replaced. Its styles are plain, date, time, date and time, and elapsed.
func pack(t testing.TB, sheet string, replaced map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels": packageLinks, "xl/workbook.xml": fmt.Sprintf(workbookXML, "One"),
		"xl/_rels/workbook.xml.rels": strings.Replace(workbookLinks, "</R", `<Relationship Type="x/sharedStrings" Target="/xl/text.xml"/></R`, 1),
		"xl/styles.xml": fmt.Sprintf(stylesXML, `<numFmt numFmtId="200" formatCode="[$-409]d\-mmm\ h:mm;@"/><numFmt numFmtId="201" formatCode="0&quot; days&quot;"/>`,
			`<xf numFmtId="14"/><xf numFmtId="21"/><xf numFmtId="200"/><xf numFmtId="46"/><xf numFmtId="201"/>`),
		stringsPart: `<sst><si><t>a,"b"</t></si><si><r><t>東</t></r><r><rPr/><t xml:space="preserve">京 </t></r><rPh><t>x</t></rPh></si><si><t/></si>` +
			`<si><t>_x000D__x005F_x0041__xD83D__xDC1D_</t></si></sst>`,
		sheetPart: "<worksheet>" + sheet + "</worksheet>",
	}
	maps.Copy(parts, replaced)

	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := archive.Create(name)
		check(t, err)
		_, err = io.WriteString(part, parts[name])
		check(t, err)
	}
	check(t, archive.Close())
	return file.Bytes()
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func fileOf(data []byte) datasource.File {
	return datasource.File{Name: "f.xlsx", Open: func() (io.ReadCloser, int64, error) { return inMemory{bytes.NewReader(data)}, int64(len(data)), nil }}
}

func csvOf(data []byte) (string, error) {
	stream, _, err := asCSV(fileOf(data), "", 0).Open()
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(stream, 4<<20))
	return string(text), errors.Join(err, stream.Close())
}

func numbers(style int, values ...string) string {
	return fmt.Sprintf(`<row><c s="%d"><v>%s</v></c></row>`, style, strings.Join(values, fmt.Sprintf(`</v></c><c s="%d"><v>`, style)))
}

var sheets = map[string]string{
	numbers(0, "1.1000000000000001", "5.0000000000000003E-2", "1.23E+17", "12345678901234567890", "1234567890.1234561", "0.30000000000000004",
		"0.12345678901234567891", "1E-300"): "1.1,0.05,123000000000000000,12345678901234567890,1234567890.1234561,0.30000000000000004,0.12345678901234567891,1E-300\n",
	numbers(1, "1", "59", "60", "61", "45352.5", "-1", "3e6"):     "1900-01-01,1900-02-28,1900-02-29,1900-03-01,2024-03-01 12:00:00,-1,3000000\n",
	numbers(2, "0", "0.39583333333333331") + numbers(4, "1.5"):    "00:00:00,09:30:00\n36:00:00,\n",
	numbers(3, "45352", "45352.999999999996") + numbers(5, "450"): "2024-03-01 00:00:00,2024-03-02 00:00:00\n450,\n",

	`<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>3</v></c></row>`: "\"a,\"\"b\"\"\",\"東京 \",\"\",\"\r_x0041_🐝\"\n",
	`<x:row><x:c t="b"><x:v>1</x:v></x:c><x:c t="e"><x:f/><x:v>#N/A</x:v></x:c><x:c t="str"><x:f>A</x:f><x:v/></x:c>` +
		`<x:c t="d" s="1"><x:v>2024-03-01T00:00:00Z</x:v></x:c><x:c t="inlineStr"><x:is><x:t>&lt;</x:t></x:is></x:c></x:row>`: "true,#N/A,,2024-03-01,\"<\"\n",
	`<row r="2"><c r="B2"><v>1</v></c><c r="D2"><v>2</v></c><c r="Z2" s="1"/></row><row r="4"><c r="C4"><v>3</v></c></row><row r="9"/>`:         "\n1,,2\n\n,3,\n",
	numbers(0, "1", "2") + `<row><c r="B2"><v>3</v></c></row><row><c r="B3"><v>4</v></c></row><mergeCell ref="A1:A2"/><mergeCell ref="B3:C3"/>`: "1,2\n1,3\n,4\n",
	strings.Repeat(`<row><c r="B1"><v>1</v></c></row>`, 5000) + numbers(0, "0", "1", "2"):                                                       strings.Repeat("1\n", 5000) + "1,2,0\n",

	`<row r="7"><c r="AB7"><f>1+1</f><v/></c></row>`:          "the cell AB7 has a formula and no stored result",
	`<row><c t="s"><v>4</v></c></row>`:                        "the cell A1 names a string that is not there",
	`<row r="2"/><row r="1"><c><v>1</v></c></row>`:            "out of order",
	`<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>`: "out of order",
	`</a></a><c><v>1`:                 "is damaged",
	`<row><c><v>1</v></c></row><row>`: "is damaged",
}

func TestSheetsAreRead(t *testing.T) {
	for sheet, want := range sheets {
		got, err := csvOf(pack(t, sheet, nil))
		if (err == nil && got != want) || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%.200s gives %.200q, %v; want %.200q", sheet, got, err, want)
		}
	}

	mac := map[string]string{"xl/workbook.xml": strings.Replace(fmt.Sprintf(workbookXML, "One"), "<sheets>", `<workbookPr date1904="1"/><sheets>`, 1)}
	if got, err := csvOf(pack(t, numbers(1, "0", "43890"), mac)); got != "1904-01-01,2024-03-01\n" {
		t.Errorf("the dates from 1904 are %q, %v", got, err)
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	whole := pack(t, numbers(0, "1"), nil)
	bomb := pack(t, numbers(0, "1"), map[string]string{stringsPart: "<sst>" + strings.Repeat(" ", smallPart) + "</sst>"})
	for data, want := range map[string]string{
		string(bomb): "zip bomb", string(whole[:len(whole)-1]): "cut short", "": "it is empty", "a,b\n": "ends in .csv",
		fileformat.CompoundMagic: "old workbook (.xls), or one with a password", "\n<html><table><TR>": "HTML",
	} {
		if _, err := csvOf([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", data, err, want)
		}
	}
}

func TestDamageIsAnErrorOrChangesNothing(t *testing.T) {
	whole := pack(t, numbers(1, "45352", "45353")+`<row><c t="s"><v>1</v></c></row>`, nil)
	want, err := csvOf(whole)
	check(t, err)
	for at := range whole {
		damaged := slices.Clone(whole)
		damaged[at] ^= 0x10
		if got, err := csvOf(damaged); err == nil && got != want {
			t.Errorf("with byte %d changed it gives %q", at, got)
		}
	}
}

func FuzzSheet(f *testing.F) {
	for sheet := range sheets {
		f.Add(sheet[:min(len(sheet), 500)], "<si><t>_x0041_</t></si>")
	}
	f.Fuzz(func(t *testing.T, sheet, shared string) {
		_, err := csvOf(pack(t, sheet, map[string]string{stringsPart: "<sst>" + shared + "</sst>"}))
		if _, isBug := errors.AsType[*panics.Error](err); isBug {
			t.Fatal(err)
		}
	})
}

func open(t interface{ Fatal(...any) }, columns []schema.Column) datasource.Format {
	format, err := provider{}.Open(fileformat.Table{Columns: columns, Properties: map[string]string{}})
	check(t, err)
	return format
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	var columns []schema.Column
	for i, of := range []schema.Type{
		{Kind: schema.String}, {Kind: schema.Boolean}, {Kind: schema.BigInt}, {Kind: schema.Double}, {Kind: schema.Date}, {Kind: schema.Timestamp},
		{Kind: schema.Decimal, Precision: 38, Scale: 12},
	} {
		columns = append(columns, schema.Column{Name: fmt.Sprint("c", i), Type: of})
	}
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"_x", "0041", "_", "\r", "\n", `"`, ",", "<&", "\x01", " ", "=", "🐝", `\N`}), 0, 6)

	rapid.Check(t, func(t *rapid.T) {
		rows := schema.NewBatch(columns)
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			v := rows.Vectors
			vec.AppendBytes(v[0], strings.Join(pieces.Draw(t, "text"), ""))
			vec.AppendInt(v[1], rapid.Int64Range(0, 1).Draw(t, "boolean"))
			vec.AppendInt(v[2], rapid.Int64().Draw(t, "integer"))
			vec.AppendFloat(v[3], rapid.Float64().Filter(func(f float64) bool { return f != 0 }).Draw(t, "double"))
			vec.AppendInt(v[4], rapid.Int64Range(-700_000, 2_900_000).Draw(t, "date"))
			vec.AppendInt(v[5], rapid.Int64Range(-6e13, 2e14).Draw(t, "time")*rapid.SampledFrom([]int64{1, 1000}).Draw(t, "unit"))
			vec.AppendDecimal(v[6], scalar.Widen(rapid.Int64().Draw(t, "decimal")))

			null := v[rapid.IntRange(0, len(v)-1).Draw(t, "NULL")]
			null.Truncate(rows.Len)
			null.AppendNull()
			rows.Len++
		}

		var file bytes.Buffer
		format := open(t, columns)
		writer, err := format.NewWriter(&file, datasource.WriteOptions{Strict: true})
		check(t, err)
		check(t, errors.Join(writer.Write(rows), writer.Close()))

		scanner := format.Scan([]datasource.File{fileOf(file.Bytes())}, datasource.ScanRequest{Projection: vec.Positions(len(columns)), Strict: true})
		defer scanner.Close()
		got, err := scanner.NewCursor().Next()
		check(t, err)
		for i, v := range rows.Vectors {
			for row := range rows.Len {
				if got.Len != rows.Len || !vec.Same(got.Vectors[i], row, v, row) {
					t.Fatalf("%q reads back as %q", v.Text(row), got.Vectors[i].Text(row))
				}
			}
		}
	})
}

func TestASheetHasALastRow(t *testing.T) {
	rows := schema.NewBatch([]schema.Column{{Name: "b", Type: schema.Type{Kind: schema.Boolean}}})
	for range vec.BatchRows {
		check(t, rows.AppendRow(true))
	}
	writer, err := open(t, rows.Columns).NewWriter(io.Discard, datasource.WriteOptions{})
	for range maxRows / vec.BatchRows {
		check(t, errors.Join(err, writer.Write(rows)))
	}
	if err = writer.Write(rows); err == nil || !strings.Contains(err.Error(), "a sheet holds 1048576 rows") {
		t.Error(err)
	}
}
