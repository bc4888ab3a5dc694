package sniff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/internal/sql/hiveql"
)

// readAll returns each row that a guess reads, with | between the values and ∅ for NULL, and the scan's warning.
func readAll(t testing.TB, g *Guess, data []byte) (rows []string, warning string) {
	t.Helper()
	format, err := text.NewFormat(g.Columns, g.Properties)
	check(t, err)
	scan := format.Scan([]datasource.File{fileOf("", data)}, datasource.ScanRequest{Projection: format.AllColumns()})
	defer scan.Close()
	for cursor := scan.NewCursor(); ; {
		batch, err := cursor.Next()
		check(t, err)
		if batch == nil {
			return rows, scan.Tally().Warning()
		}
		for row := range batch.Len {
			values := make([]string, len(batch.Vectors))
			for i, v := range batch.Vectors {
				if values[i] = "∅"; !v.Nulls[row] {
					values[i] = v.Text(row)
				}
			}
			rows = append(rows, strings.Join(values, "|"))
		}
	}
}

func columnsOf(g *Guess) string {
	var columns []string
	for _, column := range g.Columns {
		columns = append(columns, column.Name+" "+hiveql.TypeText(column.Type))
	}
	return strings.Join(columns, ", ")
}

// example is a file, with the columns and rows that it must give. Its guess must have a doubt only if the example does, and then
// either that guess or the doubt's remedy must give them.
type example struct {
	name, file    string
	columns, rows string // ¶ is between rows
	doubt, note   string // a part of each
}

func guessOf(t testing.TB, data string, hints Hints) *Guess {
	t.Helper()
	options, err := NewOptions(hints)
	check(t, err)
	g, err := options.Text(t.Context(), fileOf("", []byte(data)))
	check(t, err)
	return g
}

// follow returns the hints that a remedy calls for, or false if it leaves something to the user.
func follow(r Remedy) (h Hints, ok bool) {
	n, _ := strconv.Atoi(r.Value)
	column, name, _ := strings.Cut(r.Value, "=")
	h, ok = map[option.Name]Hints{
		option.Delimiter: {Delimiter: r.Value}, option.Quote: {Quote: r.Value}, option.Escapes: {Escapes: r.Value},
		option.Comment: {Comment: r.Value}, option.HeaderLines: {HeaderLines: &n}, option.TrailerLines: {TrailerLines: &n},
		option.SkipMatching: {SkipMatching: r.Value}, option.PadRows: {PadRows: true}, option.DateOrder: {DateOrder: r.Value},
		option.DecimalMark: {DecimalMark: r.Value}, option.Types: {Types: map[string]string{column: name}},
	}[r.Option]
	return h, ok && r.Value != "REGEX" && r.Value != "TEXT"
}

// readings returns the guess, and the one that the remedy of each of its doubts gives. It tests that a hint settles each doubt.
func readings(t testing.TB, data string) []*Guess {
	t.Helper()
	all := []*Guess{guessOf(t, data, Hints{})}
	for _, doubt := range all[0].Doubts {
		isLeft := func(g *Guess) bool { return slices.Contains(g.Doubts, doubt) }
		if isLeft(guessOf(t, data, Hints{Accept: []string{string(doubt.Topic)}})) {
			t.Errorf("%q: accepting leaves %s", data, doubt)
		}
		if hints, ok := follow(doubt.Remedy); ok {
			if all = append(all, guessOf(t, data, hints)); isLeft(all[len(all)-1]) {
				t.Errorf("%q: its remedy leaves %s", data, doubt)
			}
		}
	}
	return all
}

func testExamples(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			isRight := func(g *Guess) bool {
				rows, _ := readAll(t, g, []byte(e.file))
				return strings.Join(rows, "¶") == e.rows && columnsOf(g) == e.columns
			}
			all := readings(t, e.file)
			if g := all[0]; !slices.ContainsFunc(all, isRight) || (g.Doubts == nil) != (e.doubt == "") ||
				!strings.Contains(fmt.Sprint(g.Doubts), e.doubt) || !strings.Contains(strings.Join(g.Notes, "\n"), e.note) {
				rows, _ := readAll(t, g, []byte(e.file))
				t.Errorf("got %q\nwant %q\nwant columns %s, doubt %q and note %q in\n%s", rows, e.rows, e.columns, e.doubt, e.note, g.DDL("t", ""))
			}
		})
	}
}

func TestDialects(t *testing.T) {
	const idNote = "id BIGINT, note STRING"
	testExamples(t, []example{
		{name: "quotes keep types", file: "id,note\n1,\"a, b\"\n2,\"say \"\"x\"\"\ny\"\n", columns: idNote, rows: "1|a, b¶2|say \"x\"\ny"},
		{name: "a backslash is data", file: "id,note\n1,\"E:\\\"\n2,\"\\\\host\\a, b\"\n", columns: idNote, rows: `1|E:\¶2|\\host\a, b`},
		{name: "escaped quotes", file: "id,note\n1,\"a \\\"b\\\" c\"\n2,\"d\"\n", columns: idNote, rows: `1|a "b" c¶2|d`},
		{name: "single quotes", file: "id,note\n1,'a, b'\n2,'it''s'\n3,c\n", columns: idNote, rows: "1|a, b¶2|it's¶3|c"},
		{name: "apostrophes", file: "id,note\n1,'t Zandt\n2,Jo's\n3,dogs'\n4,x\n", columns: idNote, rows: "1|'t Zandt¶2|Jo's¶3|dogs'¶4|x"},
		{name: "quotes as data", file: "id\tnote\n1\t\"Up\" he said\n2\t5\" nail\n", columns: idNote, rows: `1|"Up" he said¶2|5" nail`},
		{name: "text after quotes", file: "id,note\n1,\"\"Blue\"\" Ltd\n2,\"a, b\"\n", columns: idNote, rows: `1|""Blue"" Ltd¶2|a, b`, note: "keeps its quotes"},
		{name: "formulas", file: "id;note\n1;=\"0012\"\n2;\"=\"\"07\"\"\"\n3;x\n", columns: idNote, rows: "1|0012¶2|07¶3|x", note: "dropped in column note"},
		{name: "backticks", file: "id,note\n`1,`007\n`2,`\n`3,`a\n", columns: idNote, rows: "1|007¶2|∅¶3|a"},
		{name: "backticks as data", file: "id,note\n1,`a`\n2,`b\n", columns: idNote, rows: "1|`a`¶2|`b"},
		{name: "NaN in JSON", file: "{\"v\":1.5}\n \n{\"v\":NaN}\n{\"v\":-Infinity}\n", columns: "v DOUBLE", rows: "1.5¶NaN¶-Infinity"},
		{name: "keys in two cases", file: `{"e":"a","E":1,"s":{"Id":2}}` + "\n", columns: "e STRING, e_2 BIGINT, s STRUCT<`id`:BIGINT>", rows: `a|1|{"id":2}`},
		{name: "one key in two spellings", file: "{\"Id\":1}\n{\"id\":2}\n", columns: "id BIGINT", rows: "1¶2"},
		{name: "an open quote", file: "id,note\n1,\"a\n2,b\n", columns: idNote, rows: `1|"a¶2|b`, doubt: "not closed"},
		{name: "cut inside quotes", file: "id,note\n1,\"a\"\n2,\"b\"\n3,\"c", columns: idNote, rows: `1|a¶2|b¶3|"c`, doubt: "stray quotes"},
		{name: "two stray quotes", file: "id\tnote\n1\t\"a\n2\tb\n3\tc\"\n4\td\n", columns: idNote, rows: `1|"a¶2|b¶3|c"¶4|d`},
		{name: "empty among digits", file: "id,note\n1,5\n2,\"\"\n3,\n", columns: idNote, rows: "1|5¶2|¶3|∅"},
		{name: "all in quotes", file: "\"id\",\"n\"\n\"1\",\"\"\n\"2\",\"5\"\n", columns: "id BIGINT, n BIGINT", rows: "1|∅¶2|5"},
		{name: "two delimiters", file: "a|b|c,1\nd|e|f,2\n", columns: "c1 STRING, c2 STRING, c3 STRING", rows: "a|b|c,1¶d|e|f,2", doubt: "could also be ','"},
		{name: "NULL and empty", file: "id,note\n1,\n2,\"\"\n,\n4,NULL\n5,\\N\n6, x\n", columns: idNote, rows: `1|∅¶2|¶∅|∅¶4|NULL¶5|\N¶6| x`},
		{name: "Hive's own", file: "1\x01\n2\x01\\N\n3\x01\"a\"\n", columns: "c1 BIGINT, c2 STRING", rows: `1|¶2|∅¶3|"a"`},
		{name: "a dump", file: "id\tnote\n1\tx\\ty\n2\t\\N\n3\t\\\\\n", columns: idNote, rows: "1|x\ty¶2|∅¶3|\\"},
		{name: "paths", file: "id\tnote\n1\tC:\\temp\\new\n2\t\\N\n", columns: idNote, rows: `1|C:\temp\new¶2|∅`},
		{name: "perhaps a dump", file: "id\tnote\n1\tx\\ty\n2\tz\n", columns: idNote, rows: `1|x\ty¶2|z`, doubt: "Escapes dump"},
		{name: "padding", file: "id, note\n1, \"a, b\"\n2, c \n", columns: idNote, rows: "1|a, b¶2|c"},
		{name: "a trailing delimiter", file: "1|a|\n2|b|\n", columns: "c1 BIGINT, c2 STRING", rows: "1|a¶2|b"},
		{name: "only rows end in it", file: "id,note\n1,a,\n2,b,\n3,c,\n", columns: idNote, rows: "1|a¶2|b¶3|c"},
		{name: "only the header ends in it", file: "id,note,\n1,a\n2,b\n3,c\n", columns: idNote, rows: "1|a¶2|b¶3|c"},
		{name: "a string recurs", file: "id,note\n1,a::b::c\n2,d::e::f\n3,g::h::i\n", columns: idNote, rows: "1|a::b::c¶2|d::e::f¶3|g::h::i"},
		{name: "a string follows most commas", file: "sign,code\nyen,Y\n" + strings.Repeat("euro,&#128;\n", 20), columns: "sign STRING, code STRING", rows: "yen|Y" + strings.Repeat("¶euro|&#128;", 20)},
		{name: "signs", file: "1,-5\n2,-6\n3,-7\n", columns: "c1 BIGINT, c2 BIGINT", rows: "1|-5¶2|-6¶3|-7"},
		{name: "one column", file: "Team\nRed Sox\nBlue Jays\nMets\n\nCubs\n", columns: "team STRING", rows: "Red Sox¶Blue Jays¶Mets¶∅¶Cubs"},
		{name: "one quoted column", file: "name\n\"Lee, A\"\nKim\nRoy\nSol\n", columns: "name STRING", rows: "Lee, A¶Kim¶Roy¶Sol"},
		{name: "one column of times", file: "2024-01-02 03:04:05\n2024-01-02 03:04:06\n", columns: "c1 TIMESTAMP", rows: "2024-01-02 03:04:05¶2024-01-02 03:04:06"},
		{name: "spaces", file: "1 2.5 a\n22 3.5 bb\n3 4.5 c\n", columns: "c1 BIGINT, c2 DECIMAL(18,1), c3 STRING", rows: "1|2.5|a¶22|3.5|bb¶3|4.5|c"},
		{name: "runs of spaces", file: "x y\n 1.5  2\n-10.5 30\n2.5     4\n", columns: "x DECIMAL(18,1), y BIGINT", rows: "1.5|2¶-10.5|30¶2.5|4"},
		{name: "JSON", file: "{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":4}\n", columns: "a BIGINT, b BIGINT", rows: "1|2¶3|4"},
		{
			name: "nested JSON", file: `{"at":{"n":1},"xs":[]}` + "\n\n" + `{"xs":[1,2.5],"at":{"day":"2024-01-02"},"any":1}` + "\n" + `{"any":"x"}` + "\n",
			columns: "at STRUCT<`n`:BIGINT,`day`:DATE>, xs ARRAY<DECIMAL(18,1)>, any STRING", note: "several kinds",
			rows: `{"n":1,"day":null}|[]|∅¶{"n":null,"day":"2024-01-02"}|[1,2.5]|1¶∅|∅|x`,
		},
		{
			name: "aligned", file: "Stock on hand\n\nPART      SEEN                 LEFT\n--------  -------------------  ----\n" +
				"Hex nut   2024-01-02 03:04:05    12\nTop rail  2024-01-03 03:04:05  1200\nPin       2024-01-04 03:04:05     3\n",
			columns: "part STRING, seen TIMESTAMP, left BIGINT", rows: "Hex nut|2024-01-02 03:04:05|12¶Top rail|2024-01-03 03:04:05|1200¶Pin|2024-01-04 03:04:05|3",
		},
		{
			name: "aligned by characters", file: "city       n\nZürich    10\nSão Tomé   2\nOslo     300\n",
			columns: "city STRING, n BIGINT", rows: "Zürich|10¶São Tomé|2¶Oslo|300",
		},
	})
}

func TestLayouts(t *testing.T) {
	const columns, table, rows = "id BIGINT, name STRING, paid BIGINT", "id,name,paid\n1,a,5\n2,b,6\n", "1|a|5¶2|b|6"
	testExamples(t, []example{
		{name: "a title", file: "Sales\n\n" + table, columns: columns, rows: rows, note: "'Sales'"},
		{name: "padded titles", file: "Sales,,\nYear,2024,\n,,\n" + table, columns: columns, rows: rows},
		{name: "many notes", file: strings.Repeat("Not final, says Jo\nRead this\nand this\n", 15) + table, columns: columns, rows: rows},
		{name: "groups of names", file: "Who,,Money\n" + table, columns: columns, rows: rows},
		{name: "units", file: "id,name,paid\n,,EUR\n1,a,5\n2,b,6\n", columns: columns, rows: rows, doubt: "units"},
		{name: "a code fence", file: "```csv\n" + table + "```\n", columns: columns, rows: rows},
		{name: "empty rows", file: "id,name,paid\n1,a,5\n,,\n  \n\n2,b,6\n, ,\n", columns: columns, rows: rows, note: "only delimiters"},
		{name: "missing measurements", file: "x,y\n,\n1.5,2.5\n", columns: "x DECIMAL(18,1), y DECIMAL(18,1)", rows: "∅|∅¶1.5|2.5"},
		{name: "a padded footnote", file: "name,a,b\nx,1,2\nAll of these figures are rounded to the nearest whole unit,,\n", columns: "name STRING, a BIGINT, b BIGINT", rows: "x|1|2", doubt: "TrailerLines"},
		{name: "a total", file: table + "Total,,11\n,,\n", columns: columns, rows: rows},
		{name: "a total that does not add up", file: table + "Total,,12\n", columns: columns, rows: rows, doubt: "'Total,,12'"},
		{name: "words in a last row", file: table + "unknown customer,,\n", columns: columns, rows: rows, doubt: "'unknown customer,,'"},
		{name: "a label in a last row", file: table + "Note: late,c,7\n", columns: columns, rows: rows, doubt: "'Note: late,c,7'"},
		{name: "footnotes", file: table + "\nFigures are rounded\nAsk Jo\n", columns: columns, rows: rows},
		{name: "comments", file: "# made by \"Jo\nid,name,paid\n1,a,5\n#3,c,7\n2,b,6\n", columns: columns, rows: rows, doubt: "'#3,c,7'"},
		{name: "a short row that counts by chance", file: "name,n,m\nann,1,5\nbob,7,6\ndee,2\n", columns: "name STRING, n BIGINT, m BIGINT", rows: "ann|1|5¶bob|7|6", doubt: "'dee,2'"},
		{name: "words in a short last row", file: table + "unknown customer,\n", columns: columns, rows: rows, doubt: "'unknown customer,'"},
		{name: "words in a first row", file: "unknown customer,,\n1,a,5\n2,b,6\n", columns: "c1 BIGINT, c2 STRING, c3 BIGINT", rows: rows, doubt: "'unknown customer,,'"},
		{name: "names in a comment", file: "# made today\n# id,name,paid\n1,a,5\n2,b,6\n", columns: columns, rows: rows},
		{name: "a header with #", file: "#id,name,paid\n1,a,5\n2,b,6\n", columns: columns, rows: rows},
		{name: "#Fields", file: "#Version: 1.0\n#Fields: id name paid\n1 a 5\n#Version: 1.0\n2 b 6\n", columns: columns, rows: rows},
		{name: "rows with #", file: "color,n\n#fff,1\nred,2\n#000,3\n", columns: "color STRING, n BIGINT", rows: "#fff|1¶red|2¶#000|3"},
		{name: "no rows", file: "id,name,paid\n", columns: "id STRING, name STRING, paid STRING", note: "no rows"},
		{name: "a counting trailer", file: "H|20240102\n1|a|NULL\n2|b|7\nT|2\n", columns: "c1 BIGINT, c2 STRING, c3 BIGINT", rows: "1|a|∅¶2|b|7", note: "count(*) = trailer[1]"},
		{name: "tagged records", file: "H,20240101,PAY\nD,1,a\nD,2,b\nT,2,\n", columns: "c1 STRING, c2 BIGINT, c3 STRING", rows: "D|1|a¶D|2|b"},
		{name: "another table", file: "x,y\n7,8\n\n" + table, columns: columns, rows: rows, doubt: "'x,y', seems"},
		{name: "a short last row", file: table + "3,c\n", columns: columns, rows: rows, doubt: "'3,c'"},
		{name: "a cut last row", file: table + "3,c", columns: columns, rows: rows + "¶3|c|∅", doubt: "1 record with too few fields"},
		{name: "ragged", file: "id,name,paid\n1,a\n2,b\n3,c,7\n4,d\n", columns: columns, rows: "1|a|∅¶2|b|∅¶3|c|7¶4|d|∅", note: "left out in 3 rows"},
		{name: "no two rows alike", file: "1\ta\n2\tb\tc\n3\td\te\tf\n", columns: "c1 BIGINT, c2 STRING, c3 STRING, c4 STRING", rows: "1|a|∅|∅¶2|b|c|∅¶3|d|e|f", doubt: "line 1"},
		{name: "a last row of blanks", file: "name,a,b\nx,1,2\nRow two,,\n", columns: "name STRING, a BIGINT, b BIGINT", rows: "x|1|2¶Row two|∅|∅"},
		{name: "perhaps a total", file: "name,n\na,1\nTotal,1\n", columns: "name STRING, n BIGINT", rows: "a|1¶Total|1", doubt: "'Total,1'"},
		{name: "two files in one", file: table + table, columns: "id STRING, name STRING, paid STRING", rows: rows + "¶id|name|paid¶" + rows, doubt: "again"},
		{name: "years", file: "land,2022,2023\nPeru,5,6\nChad,7,8\n", columns: "land STRING, 2022 BIGINT, 2023 BIGINT", rows: "Peru|5|6¶Chad|7|8"},
		{name: "years above values like years", file: "land,n,2021,2022,2023\nPeru,1,900,2000,9000\n", columns: "land STRING, n BIGINT, 2021 BIGINT, 2022 BIGINT, 2023 BIGINT", rows: "Peru|1|900|2000|9000"},
		{name: "an index among spaces", file: " x y\n0  1 2\n1 30 4\n2 5  6\n", columns: "c1 BIGINT, x BIGINT, y BIGINT", rows: "0|1|2¶1|30|4¶2|5|6"},
		{name: "an unnamed index", file: ",pet,coat\n0,cat,short\n1,dog,long\n", columns: "c1 BIGINT, pet STRING, coat STRING", rows: "0|cat|short¶1|dog|long"},
		{name: "R's row names", file: "mpg\thp\nFiat\t32\t66\nVolvo\t21\t109\n", columns: "c1 STRING, mpg BIGINT, hp BIGINT", rows: "Fiat|32|66¶Volvo|21|109"},
		{name: "all text", file: "First Name,City\nAnn,Oslo\nBo,Rome\n", columns: "first_name STRING, city STRING", rows: "Ann|Oslo¶Bo|Rome"},
		{name: "all text, no header", file: "A-1,ann@x.org\nB-2,bo@y.org\n", columns: "c1 STRING, c2 STRING", rows: "A-1|ann@x.org¶B-2|bo@y.org"},
		{name: "all text, unclear", file: "cat,dog\nowl,hen\n", columns: "cat STRING, dog STRING", rows: "owl|hen", doubt: "HeaderLines 0"},
		{name: "a word among numbers", file: "a,unknown\nb,1\nc,2\nd,unknown\ne,3\n", columns: "c1 STRING, c2 STRING", rows: "a|unknown¶b|1¶c|2¶d|unknown¶e|3"},
		{name: "names like the codes below", file: "s1,s2,km\ns0,s1,4\ns1,s2,12\ns2,s0,9\n", columns: "s1 STRING, s2 STRING, km BIGINT", rows: "s0|s1|4¶s1|s2|12¶s2|s0|9"},
		{name: "a name that is also a value", file: "hub,Rye,km\nRye,Oslo,4\nOslo,Rye,12\nhub,Rome,9\n", columns: "hub STRING, rye STRING, km BIGINT", rows: "Rye|Oslo|4¶Oslo|Rye|12¶hub|Rome|9", doubt: "line 1"},
		{name: "a header alone", file: "u___first;u___last\n", columns: "u_first STRING, u_last STRING", note: "no rows"},
		{name: "units that are a name", file: "yyyy,mm,rain,tmax\n,,mm,degC\n2020,1,17,3\n2020,2,11,4\n", columns: "yyyy BIGINT, mm BIGINT, rain BIGINT, tmax BIGINT", rows: "2020|1|17|3¶2020|2|11|4", note: "units"},
		{name: "types in the last comment", file: "#source,hall,\n#id,name,paid\n#type,string,string\n1,a,5\n2,b,6\n", columns: columns, rows: rows},
		{name: "a second table below", file: table + "3,c,7\n4,d,8\n\nx,y\nann,8\nbo,10\n", columns: columns, rows: rows + "¶3|c|7¶4|d|8", doubt: "'x,y'"},
		{name: "a line break splits a row", file: "a,b,c\nann,x,1\nbo,y\nz,2\ncy,z,3\ndi,x,4\ned,x,5\n", columns: "a STRING, b STRING, c BIGINT", rows: "ann|x|1¶bo|y|∅¶z|2|∅¶cy|z|3¶di|x|4¶ed|x|5", doubt: "too few fields"},
		{name: "odd names", file: "a,A,${env:HOME},\n1,2,3,4\n5,6,7,8\n", columns: "a BIGINT, a_2 BIGINT, env_home BIGINT, c4 BIGINT", rows: "1|2|3|4¶5|6|7|8"},
	})
}

// values returns an example with one column of some values, beside one of keys.
func values(name, delimiter, list, typ, rows, doubt string) example {
	file := "key" + delimiter + "v\nk" + delimiter + strings.ReplaceAll(list, "¶", "\nk"+delimiter) + "\n"
	return example{name: name, file: file, columns: "key STRING, v " + typ, rows: "k|" + strings.ReplaceAll(rows, "¶", "¶k|"), doubt: doubt}
}

func TestValues(t *testing.T) {
	testExamples(t, []example{
		values("postcodes", ",", "00501¶10001", "STRING", "00501¶10001", ""),
		values("cards", ",", "6222020200112233¶1", "STRING", "6222020200112233¶1", ""),
		values("phones", ",", "+4712345678¶+4787654321", "STRING", "+4712345678¶+4787654321", ""),
		values("addresses", ";", "192.168.100.200¶10.100.200.201", "STRING", "192.168.100.200¶10.100.200.201", ""),
		values("versions", ",", "1.2.10¶2.3.11", "STRING", "1.2.10¶2.3.11", ""),
		values("seats", ",", "12E3¶14", "STRING", "12E3¶14", ""),
		values("exponents", ",", "1.0E-7¶.5¶NaN", "DOUBLE", "1.0E-7¶0.5¶NaN", ""),
		values("booleans", ",", "true¶FALSE", "BOOLEAN", "true¶false", ""),
		values("markers", ",", "9¶NA¶-¶n/a¶ 7", "BIGINT", "9¶∅¶∅¶∅¶7", ""),
		values("a quoted marker", ",", "\"9\"¶\"NA\"¶\"7\"", "STRING", "9¶NA¶7", ""),
		values("grouping", ",", "\"1,234\"¶\"12,000\"", "BIGINT", "1234¶12000", ""),
		values("accounting", "\t", "$1,200.50¶(3.25)¶4.00-", "DECIMAL(18,2)", "1200.50¶-3.25¶-4.00", ""),
		values("two currencies", ",", "$1¶€2", "STRING", "$1¶€2", ""),
		values("a decimal comma", ";", "1.200,5¶-3,25¶4", "DECIMAL(18,2)", "1200.50¶-3.25¶4.00", ""),
		values("spaces in numbers", ";", "1\u00a0200,5¶3", "DECIMAL(18,1)", "1200.5¶3.0", ""),
		values("either mark", ";", "1,200¶3,250", "DECIMAL(18,3)", "1.200¶3.250", "DecimalMark '.'"),
		values("day first", ",", "01/02/2024¶31/01/2024", "DATE", "2024-02-01¶2024-01-31", ""),
		values("month first", ",", "1/2/2024¶12/31/2024", "DATE", "2024-01-02¶2024-12-31", ""),
		values("either order", ",", "03/02/2024¶05/04/2024", "DATE", "2024-03-02¶2024-05-04", "DateOrder day-first"),
		values("both orders", ",", "31/01/2024¶01/31/2024", "STRING", "31/01/2024¶01/31/2024", ""),
		values("dots", ",", "01.02.2024¶03.04.2024", "DATE", "2024-02-01¶2024-04-03", ""),
		values("month names", ";", "05-MAR-2024¶March 6, 2024¶2024年3月7日", "DATE", "2024-03-05¶2024-03-06¶2024-03-07", ""),
		values("zero dates", ",", "2024-01-02¶0000-00-00", "DATE", "2024-01-02¶∅", ""),
		values("no such day", ",", "2023-02-28¶2023-02-30", "STRING", "2023-02-28¶2023-02-30", ""),
		values("times", ",", "2024-01-02¶2024-01-02T03:04¶2024-01-02 03:04:05.25", "TIMESTAMP", "2024-01-02 00:00:00¶2024-01-02 03:04:00¶2024-01-02 03:04:05.25", ""),
		values("noon", ",", "1/31/2024 1:05 PM¶2/1/2024 12:00 AM", "TIMESTAMP", "2024-01-31 13:05:00¶2024-02-01 00:00:00", ""),
		values("nanoseconds", ",", "2024-01-02 03:04:05.123456789¶2024-01-02 03:04:05", "STRING", "2024-01-02 03:04:05.123456789¶2024-01-02 03:04:05", ""),
		{name: "one column settles another", file: "a;b;c;d\n1.200;2,5;01/02/2024;31/01/2024\n", columns: "a BIGINT, b DECIMAL(18,1), c DATE, d DATE", rows: "1200|2.5|2024-02-01|2024-01-31"},
		{name: "a marker in text", file: "n,sex\nNA,male\n2,NA\n3,male\n", columns: "n BIGINT, sex STRING", rows: "∅|male¶2|∅¶3|male"},
		{name: "Namibia", file: "n,land\nNA,NO\n2,NA\n3,PE\n", columns: "n BIGINT, land STRING", rows: "∅|NO¶2|NA¶3|PE"},
	})
}
