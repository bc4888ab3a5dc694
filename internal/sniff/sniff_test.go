package sniff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/value/charset"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type seekable struct{ *bytes.Reader }

func (seekable) Close() error { return nil }

func fileOf(name string, data []byte) datasource.File {
	return datasource.File{Name: name, Open: func() (io.ReadCloser, int64, error) { return seekable{bytes.NewReader(data)}, int64(len(data)), nil }}
}

// finds reports whether the guess has the right delimiters and number of columns. A wrong guess with no doubt fails the test.
func finds(t *testing.T, file datasource.File, encoding, field, record string, columns int) bool {
	t.Helper()
	cs, err := charset.Lookup(cmp.Or(encoding, "UTF-8"))
	check(t, err)
	g, err := Options{charset: cs}.Text(t.Context(), file)
	check(t, err)
	got := g.Properties
	gotRecord := got[tabledef.LineDelim]
	if got[tabledef.FieldDelim] == field && len(g.Columns) == columns &&
		(gotRecord == record || (gotRecord == "" && strings.Trim(record, "\r\n") == "")) {
		return true
	}
	t.Logf("%s has %q, %q and %d columns, and the guess is\n%s", file.Name, field, record, columns, g.DDL("t", ""))
	if g.Doubts == nil {
		t.Errorf("%s is missed without a doubt", file.Name)
	}
	return false
}

func wantMostFound(t *testing.T, found, all int) {
	t.Logf("found %d of %d", found, all)
	if 10*found < 9*all || all == 0 {
		t.Fail()
	}
}

func TestSampleFeeds(t *testing.T) {
	data, err := os.ReadFile("../../testdata/cases/feeds.jsonl")
	check(t, err)
	found := 0
	for line := range bytes.Lines(data) {
		var c struct {
			Name, DDL string
			FileName  string `json:"file_name"`
			File      []byte `json:"file_b64"`
		}
		check(t, json.Unmarshal(line, &c))
		tree, err := hiveql.Parse(c.DDL)
		check(t, err)
		table, p := tree.(*hiveql.CreateTable), map[string]string{}
		maps.Copy(p, table.Storage.SerdeProperties)
		maps.Copy(p, table.Properties)
		if finds(t, fileOf(c.Name+c.FileName, c.File), p[tabledef.Encoding], cmp.Or(p[tabledef.FieldDelim], "\x01"), cmp.Or(p[tabledef.RecordDelim], p[tabledef.LineDelim]), len(table.Columns)) {
			found++
		}
	}
	wantMostFound(t, found, bytes.Count(data, []byte("\n")))
}

func TestGeneratedFeeds(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	makers := []func() string{
		func() string { return fmt.Sprint(r.IntN(100000)) },
		func() string { return fmt.Sprintf("%06d", r.IntN(100000)) },
		func() string { return fmt.Sprintf("%.2f", r.Float64()*2000-500) },
		func() string { return fmt.Sprintf("2024-%02d-%02d", 1+r.IntN(12), 1+r.IntN(28)) },
		func() string { return fmt.Sprintf("2024-03-%02d %02d:%02d:00", 1+r.IntN(28), r.IntN(24), r.IntN(60)) },
		func() string { return fmt.Sprintf("user%d@example.com", r.IntN(1000)) },
		func() string { return fmt.Sprintf("https://example.org/%s?id=%d&x=1", pick("a", "b/c"), r.IntN(99)) },
		func() string { return pick("北京", "河東", "百億商行", "上海市（浦东）", "") },
		func() string { return pick("open", "closed", "on hold", `\N`) },
		func() string {
			return pick("late, again", "see note; call", "50% off!", "a/b", "it's fine.", "x|y", "#7")
		},
		func() string { return pick("", "", "", "Y") },
	}
	const feeds = 300
	found := 0
	for n := range feeds {
		field := pick(",", "\t", "|", ";", "\x01", "|\x1c", "||", "|||", "@#$%t", "|+|", "~^~", "§", "<SEP>", "\x1f", "^", "::", "|@|", "$$", `\u0001`, "#|#", "~")
		record := pick("\n", "\n", "\n", "\r\n", "@#$%n", "\x1e", "<EOR>", "\x02\n", "|$|\n", "*=*")
		encoding, columns := pick("UTF-8", "GBK"), make([]func() string, 2+r.IntN(14))
		var content strings.Builder
		for i := range columns {
			columns[i] = makers[r.IntN(len(makers))]
		}
		hasHeader, hasTrailer := r.IntN(2) == 0, r.IntN(3) == 0
		for row := range 50 {
			cells := make([]string, len(columns))
			for i, value := range columns {
				cells[i] = strings.ReplaceAll(value(), field, "")
				if row == 0 && hasHeader {
					cells[i] = fmt.Sprint("col_", i)
				}
			}
			if row == 49 && hasTrailer {
				cells = []string{"END", "49"}
			}
			content.WriteString(strings.Join(cells, field) + record)
		}
		cs, _ := charset.Lookup(encoding)
		data, err := cs.AppendEncoded(nil, []byte(content.String()))
		check(t, err)
		if finds(t, fileOf(fmt.Sprint("feed", n), data), encoding, field, record, len(columns)) {
			found++
		}
	}
	wantMostFound(t, found, feeds)
}

func FuzzSniff(f *testing.F) {
	for _, seed := range []string{
		"id,name\n1,\"a\"\n", "1|\x1c\xb0\xd9@#$%n2|\x1cb@#$%n", "\xff\xfea\x00", "\n\n", "a\\\n,${x};--\n",
		"# c\nd;n\n1/2/2023;1.234,5\n;\nTotal;2\n", "ID  NAME\n1   a b\n22  c\n",
		"\xff\xfeI\x00D\x00 \x00 \x00N\x00\n\x001\x00 \x00 \x00 \x00a\x00\n\x002\x002\x00 \x00 \x00c\x00\n\x00", // aligned, in UTF-16
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, data) })
}

// checkAnyInput wants a refusal of the file, or one statement that parses and that reads the file or has a doubt.
func checkAnyInput(t *testing.T, data []byte) (isRead bool) {
	g, err := (Options{}).Text(t.Context(), fileOf("", data))
	if err != nil {
		if !strings.Contains(err.Error(), ": it ") {
			t.Errorf("%q: %v", data, err)
		}
		return false
	}
	statements := hiveql.Split(g.DDL("t", "it's"))
	if _, err = hiveql.Parse(statements[0].Text); err != nil || len(statements) != 1 || strings.Contains(statements[0].Text, "${") {
		t.Fatalf("%q: %v in\n%s", data, err, g.DDL("t", ""))
	}
	if _, warning := readAll(t, g, data); warning != "" && g.Doubts == nil {
		t.Fatalf("%q: no doubt of %s in\n%s", data, warning, g.DDL("t", ""))
	}
	return true
}
