package fileformat_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/feed"
	"github.com/skep/skep/internal/fileformat"
	_ "github.com/skep/skep/internal/fileformat/builtin"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/session"
	"github.com/skep/skep/internal/sniff"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The toy format is the smallest that can be written: its magic, a JSON list of names, and a JSON list of texts for each row.
// Everything about it is in this file.
func init() { fileformat.Register(toyProvider{}) }

type toyProvider struct{}

func (toyProvider) Info() fileformat.Info {
	return fileformat.Info{
		Title: "Toy", Extension: ".toy", Magic: "TOY1",
		Recognise: func(head []byte) bool { return strings.HasPrefix(string(head), "TOY1[") },
		Names:     []tabledef.NamedFormat{{Name: "toy", Classes: []string{"ToyInputFormat", "ToyOutputFormat"}}},
	}
}

func (toyProvider) Open(t fileformat.Table) (datasource.Format, error) { return toyFormat{t}, nil }

func (toyProvider) ReadSchema(file datasource.File) (fields []fileformat.Field, err error) {
	names, _, err := readToy(file)
	for _, name := range names {
		fields = append(fields, fileformat.Field{Column: schema.Column{Name: name, Type: textType}})
	}
	return fields, err
}

var textType = schema.Type{Kind: schema.String}

func readToy(file datasource.File) (names []string, rows [][]*string, err error) {
	source, _, err := file.Open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = source.Close() }()
	buffered := bufio.NewReader(source)
	_, err = buffered.Discard(len("TOY1"))
	decoder := json.NewDecoder(buffered)
	err = cmp.Or(err, decoder.Decode(&names))
	for err == nil && decoder.More() {
		rows = append(rows, nil)
		err = decoder.Decode(&rows[len(rows)-1])
	}
	return names, rows, err
}

type toyFormat struct{ fileformat.Table }

func (toyFormat) Traits() datasource.Traits { return datasource.Traits{} }

func (toyFormat) Stats(_ context.Context, files []datasource.File) (datasource.Stats, error) {
	return datasource.Stats{Rows: int64(len(files))}, nil
}

func (f toyFormat) Scan(files []datasource.File, request datasource.ScanRequest) datasource.FileScanner {
	return &toyScanner{format: f, files: files, projection: request.Projection, withOffsets: request.WithOffsets}
}

func (f toyFormat) NewWriter(out io.Writer, _ datasource.WriteOptions) (datasource.Writer, error) {
	w := toyWriter{json.NewEncoder(out), len(f.Columns)}
	_, err := io.WriteString(out, "TOY1")
	return w, cmp.Or(err, w.Encode(vec.Names(f.Columns)))
}

// toyScanner hands each file to one cursor.
type toyScanner struct {
	format      toyFormat
	files       []datasource.File
	projection  []int
	withOffsets bool
	mu          sync.Mutex
	claimed     int
}

func (s *toyScanner) NewCursor() datasource.Cursor { return &toyCursor{scanner: s} }
func (*toyScanner) Tally() *datasource.Tally       { return &datasource.Tally{} }
func (*toyScanner) Close()                         {}

func (s *toyScanner) claim() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimed++
	return s.claimed - 1
}

type toyCursor struct {
	scanner *toyScanner
	file    int
	rows    [][]*string
	offset  int64 // of the next row; any number that rises within a file will do
}

func (c *toyCursor) File() int { return c.file }

func (c *toyCursor) Next() (_ *schema.Batch, err error) {
	s := c.scanner
	for len(c.rows) == 0 {
		c.file = s.claim()
		if c.file >= len(s.files) {
			return nil, nil
		}
		if _, c.rows, err = readToy(s.files[c.file]); err != nil {
			return nil, err
		}
	}
	batch, caster := schema.NewBatch(vec.Pick(s.format.Columns, s.projection)), cast.Caster{Zone: s.format.Zone}
	offsets := schema.NewVector(schema.Type{Kind: schema.BigInt})
	for ; len(c.rows) > 0 && batch.Len < vec.BatchRows; c.rows = c.rows[1:] {
		for i, position := range s.projection {
			text := schema.NewVector(textType)
			if cell := c.rows[0][position]; cell != nil {
				vec.AppendBytes(text, *cell)
			} else {
				text.AppendNull()
			}
			caster.Append(batch.Vectors[i], text, 0)
		}
		vec.AppendInt(offsets, c.offset)
		c.offset++
		batch.Len++
	}
	if s.withOffsets {
		batch.Vectors = append(batch.Vectors, offsets)
	}
	return batch, nil
}

type toyWriter struct {
	*json.Encoder
	columns int
}

func (toyWriter) Close() error             { return nil }
func (toyWriter) Tally() *datasource.Tally { return &datasource.Tally{} }

func (w toyWriter) Write(batch *schema.Batch) (err error) {
	for row := 0; row < batch.Len && err == nil; row++ {
		cells := make([]*string, w.columns)
		for i, v := range batch.Vectors[:w.columns] {
			if !v.Nulls[row] {
				cells[i] = new(v.Text(row))
			}
		}
		err = w.Encode(cells)
	}
	return err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSession(t *testing.T) *session.Session {
	t.Chdir(t.TempDir())
	s, err := session.Open(session.Options{Warehouse: "warehouse", Warn: func(warning string) { t.Error(warning) }, Notice: func(string) {}})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func run(t *testing.T, s *session.Session, script string) (rows string, err error) {
	err = s.Run(t.Context(), script, func(result *session.Result) error {
		return result.Stream(func(batch *schema.Batch) error {
			for row := range batch.Len {
				for _, v := range batch.Vectors {
					rows += v.Text(row) + " "
				}
			}
			return nil
		})
	})
	return strings.TrimSpace(rows), err
}

func TestANewFormatIsWrittenAndQueried(t *testing.T) {
	s := newSession(t)
	rows, err := run(t, s, `CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k INT) STORED AS TOY;
		INSERT INTO t VALUES (1, 'oak', 1), (2, NULL, 1), (3, 'elm', 2);
		CREATE TABLE byclass STORED AS INPUTFORMAT 'com.acme.ToyInputFormat' OUTPUTFORMAT 'com.acme.ToyOutputFormat' AS SELECT * FROM t;
		CREATE TABLE plain (s STRING);
		SELECT k, sum(n), count(s) FROM t GROUP BY k; SELECT a.s FROM t a JOIN byclass b ON a.n = b.k + 1 WHERE b.s = 'elm';
		SELECT n FROM t ORDER BY k DESC; DELETE FROM t WHERE n = 1; UPDATE t SET s = 'ash' WHERE n = 2; SELECT n, s FROM t`)
	if check(t, err); rows != "1 3 1 2 3 1 elm 3 1 2 2 ash 3 elm" {
		t.Errorf("got %s", rows)
	}
	for script, want := range map[string]string{
		"LOAD DATA LOCAL INPATH 'warehouse/byclass' INTO TABLE plain":                      "load it into a table STORED AS TOY",
		"CREATE EXTERNAL TABLE e (s STRING) LOCATION 'warehouse/byclass'; SELECT * FROM e": "it is Toy, not text",
	} {
		if _, err := run(t, s, script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", script, err, want)
		}
	}
}

func TestANewFormatIsConverted(t *testing.T) {
	s := newSession(t)
	check(t, errors.Join(os.WriteFile("t.hql", []byte("CREATE TABLE t (n INT, s STRING)"), 0o666), os.WriteFile("t.txt", []byte("1\x01oak\n"), 0o666)))
	for _, step := range []struct{ ddl, from, to string }{{"t.hql", "t.txt", "a.toy"}, {"", "a.toy", "b.parquet"}, {"", "b.parquet", "c.toy"}, {"", "c.toy", "d.csv"}} {
		in, err := feed.Options{}.Open(t.Context(), s, step.ddl, []string{step.from})
		check(t, err)
		defer in.Close()
		verdict, err := in.Check(t.Context(), feed.Options{Expect: []string{"count(*) = 1"}, Target: feed.Target{Path: step.to}})
		if check(t, err); !verdict.Passed {
			t.Fatal(verdict)
		}
	}
	for name, want := range map[string]string{"c.toy": "TOY1[\"n\",\"s\"]\n[\"1\",\"oak\"]\n", "d.csv": "n,s\n1,oak\n"} {
		if got, err := os.ReadFile(name); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	if ddl, _, err := feed.Sniff(t.Context(), s, "c.toy", "", sniff.Hints{}, 0); !strings.Contains(ddl, "STORED AS TOY") {
		t.Errorf("sniff gives %s, %v", ddl, err)
	}
}
