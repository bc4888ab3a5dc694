package sniff

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/skep/skep/internal/fileformat/datasource"
)

// withLateRecord returns a file whose odd record is in neither its head nor its tail.
func withLateRecord(odd string) (data []byte, index int) {
	const row = "1000,some words to make the record longer,2024-01-02\n"
	index = int(headBytes)/len(row) + 10_000
	return []byte("n,note,day\n" + strings.Repeat(row, index) + odd + "\n" + strings.Repeat(row, int(tailBytes)/len(row)+1)), index
}

func TestALateRecordChangesTheGuess(t *testing.T) {
	const skipped = "1000|some words to make the record longer|2024-01-02"
	for odd, want := range map[string]struct{ row, doubt string }{
		"00420,a,2024-01-02":       {row: "00420|a|2024-01-02"},
		"1.25,a,31 Jan 2024":       {row: "1.25|a|2024-01-31"},
		"N/A,a,2024-02-31":         {row: "∅|a|2024-02-31"},
		"7,\"a,\nb\",2024-01-02":   {row: "7|a,\nb|2024-01-02"},
		"7,\"a\",2024-01-02":       {row: "7|a|2024-01-02"},
		`7,a\,b,2024-01-02`:        {row: "7|a,b|2024-01-02"},
		"":                         {row: skipped},
		",,":                       {row: skipped},
		"# restarted":              {row: skipped},
		"7,d\xe9j\xe0,2024-01-02":  {row: "7|déjà|2024-01-02", doubt: "Layout.Encoding"},
		"7,a,2024-01-02,one extra": {row: "7|a|2024-01-02", doubt: "too many fields"},
	} {
		data, index := withLateRecord(odd)
		g, err := (Options{}).Text(t.Context(), fileOf("", data))
		check(t, err)
		rows, _ := readAll(t, g, data)
		if doubts := fmt.Sprint(g.Doubts); rows[index] != want.row || (g.Doubts == nil) != (want.doubt == "") || !strings.Contains(doubts, want.doubt) {
			t.Errorf("%q reads as %q, not %q with the doubt %q, under\n%s", odd, rows[index], want.row, want.doubt, g.DDL("t", ""))
		}
	}
}

// gzipPipe returns a compressed file that has no name, cannot seek, and can be read only once.
func gzipPipe(t *testing.T, data []byte) datasource.File {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write(data)
	check(t, errors.Join(err, w.Close()))
	return datasource.File{Open: func() (io.ReadCloser, int64, error) { return io.NopCloser(&compressed), -1, nil }}
}

func TestTheLimitBoundsTheTest(t *testing.T) {
	data, _ := withLateRecord("00420,a,2024-01-02")
	data = append(data, "END,1\n"...)
	for limit, want := range map[int64]string{0: "n STRING, note STRING, day DATE", 1: "n BIGINT, note STRING, day DATE"} {
		for _, file := range []datasource.File{fileOf("", data), gzipPipe(t, data)} {
			g, err := Options{Limit: limit}.Text(t.Context(), file)
			check(t, err)
			saysSo := slices.ContainsFunc(g.Notes, func(note string) bool { return strings.Contains(note, "SniffOptions.Limit") })
			if columnsOf(g) != want || saysSo != (limit > 0) || g.Doubts != nil || g.Properties["skip.footer.line.count"] != "1" {
				t.Errorf("with the limit %d, want %s in\n%s", limit, want, g.DDL("t", ""))
			}
		}
	}
}

func TestCompressionThatTheNameHidesIsDeclared(t *testing.T) {
	g, err := (Options{}).Text(t.Context(), gzipPipe(t, []byte("id,n\n1,2\n")))
	check(t, err)
	if g.Properties["skep.compression"] != "gzip" {
		t.Error(g.DDL("t", ""))
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Options{}).Text(ctx, fileOf("", []byte("a,b\n"))); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	noise := make([]byte, 4096)
	for i := range noise {
		noise[i] = byte(i * 167)
	}
	for content, want := range map[string]string{
		"PK\x03\x04\x14\x00xl/workbook.xml":         "spreadsheet",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1id,n\n1,2": "spreadsheet",
		"%PDF-1.7\n1 0 obj\n":                       "a PDF document",
		"SQLite format 3\x00":                       "a SQLite database",
		string(noise):                               "binary data",
		"":                                          "empty",
		"\n \n":                                     "only blank lines",
	} {
		if _, err := (Options{}).Text(t.Context(), fileOf("f.csv", []byte(content))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
