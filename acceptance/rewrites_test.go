package acceptance

import (
	"context"
	"strings"
	"testing"

	"github.com/skep/skep/internal/exec/engine"
)

var fastPaths = []engine.Rewrite{
	engine.Passthrough, engine.SortInGo, engine.CommonTables, engine.JoinKeys, engine.PartialAggregation, engine.Prefetch,
	engine.FirstRows, engine.DistinctCounts, engine.LongLists,
}

// testWithout is a test whose queries do without some rewrites.
type testWithout struct {
	testing.TB
	off []engine.Rewrite
}

func (t testWithout) Context() context.Context { return engine.Without(t.TB.Context(), t.off...) }

// runWithout is run with some rewrites turned off.
func (h *house) runWithout(script string, off ...engine.Rewrite) []string {
	h.t.Helper()
	defer func(t testing.TB) { h.t = t }(h.t)
	h.t = testWithout{h.t, off}
	return h.run(script)
}

// wantAsPlain checks that a query gives the rows of its plain plan, which has no fast path.
func (h *house) wantAsPlain(query string) {
	h.t.Helper()
	h.want(query, h.runWithout(query, fastPaths...)...)
}

// EXPLAIN does not show the passthrough or the prefetch, which the engine's own tests tell apart.
func TestEachFastPathCanBeTurnedOffAlone(t *testing.T) {
	h, _ := oddValues(t)
	for name, c := range map[engine.Rewrite]struct{ query, mark string }{
		engine.PartialAggregation: {"SELECT ok, max(s), avg(n) FROM t GROUP BY ok", "partial aggregates"},
		engine.DistinctCounts:     {"SELECT ok, count(DISTINCT n), avg(n) FROM t GROUP BY ok", "bit_or"},
		engine.LongLists:          {"SELECT n IN (1" + strings.Repeat(", 64", 40) + ") FROM t", "skep_in_list"},
		engine.FirstRows: {
			"SELECT s, f FROM (SELECT *, row_number() OVER (PARTITION BY ok ORDER BY n) r FROM t) q WHERE r = 1",
			"arg_min_null",
		},
	} {
		for _, off := range fastPaths {
			explained := strings.Join(h.runWithout("EXPLAIN "+c.query, off), "\n")
			if strings.Contains(explained, c.mark) == (off == name) {
				t.Errorf("without %q, the plan for %q is %s", off, name, explained)
			}
			h.want(c.query, h.runWithout(c.query, off)...)
		}
		h.wantAsPlain(c.query)
	}
}

func TestTheFirstRowOfNoTable(t *testing.T) {
	newHouse(t).want("SELECT x FROM (SELECT 7 x, row_number() OVER (PARTITION BY 1) r) q WHERE r = 1", "7")
}

func TestASubqueryOfOneValueThatGivesMoreIsNamed(t *testing.T) {
	h := newHouse(t)
	h.run("CREATE TABLE t STORED AS PARQUET AS SELECT explode(array(1.5, 2.5)) n")
	h.wantError("SELECT (SELECT n FROM t)", "gave more than one row")
	h.wantError("SELECT sum(n) FROM t a WHERE n = (SELECT n FROM t b WHERE b.n >= a.n)", "gave more than one row")
}
