package engine

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/function"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// testTable returns one batch, and records what it is asked for.
type testTable struct {
	rows    *schema.Batch
	next    func() error // runs before each batch; may be nil
	request datasource.ScanRequest
	stats   int
	open    atomic.Int64
}

func (*testTable) Name() string                             { return "t" }
func (m *testTable) Columns() []schema.Column               { return m.rows.Columns }
func (m *testTable) Open(plan.Request) (plan.Source, error) { return m, nil }

func (m *testTable) Stats(context.Context) (datasource.Stats, error) {
	m.stats++
	return datasource.Stats{Rows: int64(m.rows.Len)}, nil
}

func (m *testTable) Scan(request datasource.ScanRequest) datasource.Scanner {
	m.open.Add(1)
	return &testScanner{table: m, request: request}
}

type testScanner struct {
	table   *testTable
	request datasource.ScanRequest
	taken   atomic.Bool
}

func (s *testScanner) Close() {
	s.table.request = s.request
	s.table.open.Add(-1)
}

func (s *testScanner) NewCursor() datasource.Cursor {
	return datasource.CursorFunc(func() (*schema.Batch, error) {
		if s.taken.Swap(true) {
			return nil, nil
		}
		if s.table.next != nil {
			if err := s.table.next(); err != nil {
				return nil, err
			}
		}
		rows, projection := s.table.rows, s.request.Projection
		return &schema.Batch{Columns: vec.Pick(rows.Columns, projection), Vectors: vec.Pick(rows.Vectors, projection), Len: rows.Len}, nil
	})
}

func newMemoryTable(t *testing.T) *testTable {
	row, err := hiveql.ParseType("struct<n:int,s:string,wide:decimal(30,1),deep:map<string,array<struct<d:date,f:float>>>>")
	rows := schema.NewBatch(row.Children)
	err = errors.Join(err,
		rows.AppendRow(1, "longer than twelve bytes", "12345678901234567890.5", []schema.Entry{{Key: "k", Value: []any{[]any{time.Unix(0, 0).UTC(), 1.5}, nil}}}),
		rows.AppendRow(2, "", nil, nil), rows.AppendRow(nil, nil, "-0.1", []schema.Entry{}))
	if err != nil {
		t.Fatal(err)
	}
	return &testTable{rows: rows}
}

func (m *testTable) bind(t *testing.T, query string) *plan.Query {
	tree, err := hiveql.Parse(query)
	if err != nil {
		t.Fatal(err)
	}
	binder := bind.Binder{Env: function.Env{Zone: time.UTC}, Lookup: func(string, string) (plan.Table, *bind.View, error) { return m, nil, nil }}
	q, err := binder.Query(tree.(*hiveql.Query))
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func (m *testTable) query(t *testing.T, query string) (*schema.Batch, error) {
	q := m.bind(t, query)
	e := New(Options{Threads: 2, SpillDir: t.TempDir()})
	defer e.Close()
	result := schema.NewBatch(q.Columns)
	err := e.Run(t.Context(), q, func(batch *schema.Batch) error {
		vec.AppendBatch(result, batch)
		return nil
	})
	if m.open.Load() != 0 {
		t.Errorf("%s left a scanner open", query)
	}
	return result, err
}

func TestValuesComeBackFromDuckDBUnchanged(t *testing.T) {
	table := newMemoryTable(t)
	got, err := table.query(t, "SELECT * FROM t LIMIT 9")
	if err != nil || got.Len != table.rows.Len {
		t.Fatalf("got %d rows, %v", got.Len, err)
	}
	for row := range got.Len {
		for i, v := range got.Vectors {
			if !vec.Same(v, row, table.rows.Vectors[i], row) {
				t.Errorf("got %s, want %s", v.Text(row), table.rows.Vectors[i].Text(row))
			}
		}
	}
}

func TestTheSourceGetsTheRequestAndTheEngineChecksItAgain(t *testing.T) {
	table := newMemoryTable(t)
	got, err := table.query(t, "SELECT count(s) FROM t WHERE n > 1")
	request := table.request
	if err != nil || got.Vectors[0].Ints[0] != 1 || request.Ordered || len(request.Projection) != 2 || request.Predicate.Describe(table.Columns()) != "n > 1" {
		t.Errorf("got %v and %v, after the request %+v", got.Row(0), err, request)
	}
	got, err = table.query(t, "SELECT s FROM t LIMIT 1")
	if want := (datasource.ScanRequest{Context: table.request.Context, Projection: []int{1}, Limit: 1, Ordered: true, TakesCodes: true}); err != nil || got.Len != 1 || !reflect.DeepEqual(table.request, want) {
		t.Errorf("got %d rows and %v, after the request %+v", got.Len, err, table.request)
	}
	if table.stats > 0 {
		t.Error("a query with one scan asked for statistics")
	}
	if _, err = table.query(t, "SELECT 1 FROM t a JOIN t b ON a.n = b.n"); err != nil || table.stats == 0 {
		t.Errorf("a join did not ask for statistics: %v", err)
	}
}

func TestAFailureOfTheSourceEndsEveryKindOfQuery(t *testing.T) {
	failure := errors.New("the disk is gone")
	for _, query := range []string{"SELECT n FROM t", "SELECT max(n) FROM t", "SELECT n + 1 FROM t"} {
		table := newMemoryTable(t)
		table.next = func() error { return failure }
		if _, err := table.query(t, query); !errors.Is(err, failure) {
			t.Errorf("%s gives %v", query, err)
		}
		table.next = func() error { panic("a bug") }
		if _, err := table.query(t, query); err == nil || !strings.HasPrefix(err.Error(), "internal error: a bug") {
			t.Errorf("after a panic, %s gives %v", query, err)
		}
	}
}

func TestThePathsThatLeaveNoMarkInTheSQLCanBeTurnedOff(t *testing.T) {
	e := New(Options{Threads: 2, SpillDir: t.TempDir()})
	defer e.Close()
	for name, query := range map[Rewrite]string{Passthrough: "SELECT n FROM t", Prefetch: "SELECT max(n) FROM t"} {
		for ctx, want := range map[context.Context]bool{t.Context(): true, Without(t.Context(), name): false} {
			r := e.newRun(ctx, newMemoryTable(t).bind(t, query), skippedAtFirst(ctx))
			_, err := r.translate()
			r.release()
			if taken := r.inGo != nil || r.readAheads != nil; err != nil || taken != want {
				t.Errorf("%s: taken is %t, want %t; %v", name, taken, want, err)
			}
		}
	}
}
