package sniff

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/text"
	"github.com/skep/skep/schema"
)

// readColumns returns the rows of some columns, as in readAll.
func readColumns(t *testing.T, table *Table, file datasource.File, projection []int) (rows []string, err error) {
	t.Helper()
	format, err := text.NewFormat(table.Columns, table.Readings[0].Properties)
	check(t, err)
	format.Proof = table.Readings[0].Proof

	scanner := format.Scan([]datasource.File{file}, datasource.ScanRequest{Projection: projection})
	err = datasource.Drain(t.Context(), scanner, []func(*schema.Batch){func(batch *schema.Batch) {
		for row := range batch.Len {
			var cells []string
			for _, v := range batch.Vectors {
				cells = append(cells, fmt.Sprint(v.Nulls[row], v.Text(row)))
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}})
	return rows, err
}

// wantProofOrSurprise holds a scan under the sample's guess to the survey of the whole file. It reports whether that was a surprise.
func wantProofOrSurprise(t *testing.T, file datasource.File, about string, projection []int) (isSurprised bool) {
	t.Helper()
	sampled := Options{}.FromSample(t.Context(), []datasource.File{file})
	if sampled == nil || sampled.IsProven() {
		t.Fatalf("%s: the sample gives no table to prove", about)
	}
	got, err := readColumns(t, sampled, file, projection)
	if errors.Is(err, datasource.ErrSurprise) {
		return true
	}
	check(t, err)

	surveyed, err := Options{}.Survey(t.Context(), []datasource.File{file}, true)
	check(t, err)
	want, err := readColumns(t, surveyed, file, projection)
	if err != nil || surveyed.Doubts != nil || !slices.Equal(got, want) {
		t.Errorf("%s: columns %v pass the proof of\n%sbut the survey gives\n%s", about, projection, sampled.DDL("t", ""), surveyed.DDL("t", ""))
	}
	return false
}

// withSmallSamples lets a file of 100 KB have a middle that no sample holds.
func withSmallSamples(t *testing.T) {
	head, tail := headBytes, tailBytes
	headBytes, tailBytes = 32<<10, 8<<10
	t.Cleanup(func() { headBytes, tailBytes = head, tail })
}

func TestTheProofRefusesAllThatASurveyWouldReadOtherwise(t *testing.T) {
	withSmallSamples(t)
	m := maker{rand.New(rand.NewPCG(7, 8))}
	usual := [][]string{
		{"17", "-4", "120456", ""}, {"1.25", "0.5", "-17", ""}, {"0.8414709848078965", "-12.000000314159", "1e-07"}, {"Oslo", "a b", "N", ""},
		{"2024-01-31", "1999-12-01"}, {"2024-01-31 10:00:01", "2024-02-01 00:00:00.25"}, {"true", "FALSE"}, {""}, {"31/01/2024", "02/03/2024"}, {"$5.25", "$12.00"},
	}
	odd := strings.Split(`007¶+4712345678¶1234567890123456¶1.255¶0.12345678901234567891¶1f¶NaN¶ 7¶NA¶NULL¶\N¶-¶x¶""¶"q"¶"a¶="012"¶a\tb¶`+
		"2024-01-31 00:00:00¶2024-02-30¶01/31/2024¶01/02/24¶€5.25¶(5.25)¶\xe9¶12¶3.5¶Rome¶", "¶")

	surprises := 0
	const files = 400
	for range files {
		delimiter := m.pick(",", ";", "\t", "|")
		kinds := []int{0, m.IntN(len(usual)), m.IntN(len(usual))}
		row := func() []string {
			return []string{fmt.Sprint(100 + m.IntN(900)), m.pick(usual[kinds[1]]...), m.pick(usual[kinds[2]]...), "some words"}
		}
		lines := []string{strings.Join([]string{"id", "a", "b", "note"}, delimiter)}
		for range 3000 {
			lines = append(lines, strings.Join(row(), delimiter))
		}

		// A record matters whichever columns are read, and a value only in its own.
		late, projection := row(), []int{1 + m.IntN(2)}
		if late[projection[0]] = m.pick(odd...); m.IntN(3) == 0 {
			late, projection = [][]string{
				{""}, {"", "", "", ""}, {"# again"}, {"id", "a", "b", "note"}, {"\ufeff1", "", "", "x"}, {"5"}, append(row(), "more"),
				{"1", "", "", "\"x\n2" + strings.Repeat(delimiter, 3) + "y\""},
			}[m.IntN(8)], []int{}
		}
		lines[2300] = strings.Join(late, delimiter)
		data := []byte(strings.Join(lines, "\n") + "\n")
		if wantProofOrSurprise(t, fileOf("", data), fmt.Sprintf("%q among %q", lines[2300], lines[1:4]), projection) {
			surprises++
		}
	}
	if surprises < files/2 || surprises > files*19/20 {
		t.Errorf("%d of %d are surprises", surprises, files)
	}
}

func TestTheProofOfJSON(t *testing.T) {
	withSmallSamples(t)
	const usual = `{"n":1,"d":2.5,"f":0.30000000000000004,"s":"x","t":"2024-01-02","b":true,"z":null,"o":{"k":1},"a":[1],"m":{"a b":1}}`
	for _, late := range []string{
		`"n":"2"`, `"n":1.5`, `"n":1e-2`, `"n":99999999999999999999`, `"n":""`, `"d":"2"`, `"d":2.55`, `"d":NaN`, `"f":0.12345678901234567891`, `"f":"1"`,
		`"t":"2024-1-2"`, `"t":""`, `"b":0`, `"z":1`, `"o":{"j":1}`, `"o":{"K":1,"k":2}`, `"o":{"k":"1"}`, `"o":5`, `"a":["1"]`, `"a":1`, `"m":{"c":"1"}`,
		`"new":1`, `"n":1,"N":2`, `"n":1,"n":2`,
	} {
		data := strings.Repeat(usual+"\n", 500) + "{" + late + "}\n" + strings.Repeat(usual+"\n", 200)
		if !wantProofOrSurprise(t, fileOf("", []byte(data)), late, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) {
			t.Errorf("%s is no surprise", late)
		}
	}
	for _, late := range []string{`{"n":-7,"s":5,"f":NaN}`, `{}`, ` `, `{"o":null,"a":[],"m":{"c":2}}`} {
		data := strings.Repeat(usual+"\n", 500) + late + "\n" + strings.Repeat(usual+"\n", 200)
		if wantProofOrSurprise(t, fileOf("", []byte(data)), late, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) {
			t.Errorf("%s is a surprise", late)
		}
	}
}

func TestTheProofOfXML(t *testing.T) {
	withSmallSamples(t)
	const usual = `<r n="1"><s>x</s><t>2024-01-02</t><z/><o u="m">2.5</o><a>1</a><a>2</a><w><i k="1"/></w></r>`
	for late, isSurprise := range map[string]bool{
		`<r n="01"/>`: true, `<r><n u="m">1</n></r>`: true, `<r n="1"><n>2</n></r>`: true, `<r><s a="b">x</s></r>`: true, `<r><s/><s/></r>`: true,
		`<r><t>now</t></r>`: true, `<r><z>1</z></r>`: true, `<r><o>2.55</o></r>`: true, `<r><o v="1"/></r>`: true, `<r><a><b>1</b></a></r>`: true,
		`<r><w>1</w></r>`: true, `<r><w><i/><i/></w></r>`: true, `<r>text</r>`: true, `<r><new/></r>`: true, `<other n="1"/>`: true, `<r>&x;</r>`: true,
		`<r/>`: false, `<r><n>7</n><s>5</s><o>1</o><a>3</a><w/></r>`: false, `<!-- r -->`: false,
	} {
		data := "<all>" + strings.Repeat(usual+"\n", 700) + late + strings.Repeat(usual+"\n", 200) + "</all>"
		if wantProofOrSurprise(t, fileOf("", []byte(data)), late, []int{0, 1, 2, 3, 4, 5, 6}) != isSurprise {
			t.Errorf("for %s, a surprise is not %v", late, isSurprise)
		}
	}
}

func TestTheEndOfAStreamIsProvedToo(t *testing.T) {
	withSmallSamples(t)
	rows := "shop,day,paid\n" + strings.Repeat("Elm,2024-01-02,5\n", 5000)
	for last, isSurprise := range map[string]bool{"Oak,2024-01-03,6\n": false, "Total,,25000\n": true, ",,25000\n\n": true, "T,5000\n": true, "\x1a": true} {
		file := gzipPipe(t, nil)
		file.Name, file.Open = "f.csv.gz", func() (io.ReadCloser, int64, error) { return gzipPipe(t, []byte(rows+last)).Open() }
		if wantProofOrSurprise(t, file, last, []int{}) != isSurprise {
			t.Errorf("for %q, a surprise is not %v", last, isSurprise)
		}
	}
}
