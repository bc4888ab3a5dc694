package engine

import (
	"context"
	"slices"

	"github.com/skep/skep/internal/exec/partialagg"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/sql/rewrite"
)

// Rewrite names a change to a plan that keeps its result.
type Rewrite string

// The rewrites. SpilledGroups and WideSums are slow, and only for a query that has failed without them.
const (
	Passthrough        Rewrite = "passthrough"
	SortInGo           Rewrite = "sort in Go"
	SpilledGroups      Rewrite = "spilled groups"
	CommonTables       Rewrite = "common tables"
	JoinKeys           Rewrite = "join keys"
	PartialAggregation Rewrite = "partial aggregation"
	Prefetch           Rewrite = "prefetch"
	FirstRows          Rewrite = "first rows"
	DistinctCounts     Rewrite = "distinct counts"
	WideSums           Rewrite = "wide sums"
	LongLists          Rewrite = "long lists"
)

// translate applies the rewrites, in order, and returns the SQL of what is left. There is none if r.inGo is set.
func (r *run) translate() (string, error) {
	pure := func(apply func(*plan.Query)) func() error {
		return func() error { apply(r.query); return nil }
	}
	evaluate := func(exprs ...*plan.Expr) ([]*plan.Expr, error) { return r.engine.Evaluate(r.ctx, exprs...) }

	for _, step := range []struct {
		name  Rewrite
		apply func() error
	}{
		{Passthrough, r.passThrough},
		{SortInGo, r.sortInGo},
		{"", func() error { r.engine.Start(); return nil }}, // while the tables are opened
		{SpilledGroups, r.spillGroups},
		{CommonTables, r.shareCommonTables},
		{JoinKeys, r.passJoinKeys},
		{DistinctCounts, pure(rewrite.DistinctCounts)},
		{PartialAggregation, r.aggregateInScans},
		{Prefetch, r.prefetchPartials},
		{FirstRows, pure(rewrite.FirstRows)},
		{WideSums, pure(rewrite.WideSums)},
		{LongLists, pure(func(q *plan.Query) { rewrite.LongLists(q, evaluate) })},
	} {
		if r.skipped[step.name] {
			continue
		}
		if err := step.apply(); err != nil || r.inGo != nil {
			return "", err
		}
	}

	tables, err := r.bindScans()
	if err != nil {
		return "", err
	}
	if err := r.bindUDFs(); err != nil {
		return "", err
	}
	r.printer = printer{tables: tables}
	return r.printer.query(r.query.Root), nil
}

// aggregateInScans makes each GROUP BY that package partialagg takes merge the partial aggregates of a scan.
func (r *run) aggregateInScans() error {
	for s := range r.query.Selects() {
		partial := partialagg.For(s)
		if partial == nil {
			continue
		}
		input, err := r.opened(partial.Input)
		if err != nil {
			return err
		}
		scan := &plan.Scan{Vars: partial.Partials}
		r.scans[scan] = &boundScan{run: r, Scan: scan, source: partial.Over(input.source), input: input, estimateRows: input.estimateRows}
		s.From, s.Outputs = scan, partial.Outputs
	}
	return nil
}

// readsData are the rewrites that read rows, or return them, before there is any SQL.
var readsData = []Rewrite{Passthrough, SortInGo, CommonTables, JoinKeys, Prefetch}

// skippedAtFirst returns the rewrites that the first run of a query does without, with some more.
func skippedAtFirst(ctx context.Context, without ...Rewrite) map[Rewrite]bool {
	off, _ := ctx.Value(withoutKey{}).([]Rewrite)
	skipped := map[Rewrite]bool{SpilledGroups: true, WideSums: true}
	for _, name := range slices.Concat(off, without) {
		skipped[name] = true
	}
	return skipped
}

type withoutKey struct{}

// Without returns a context whose queries do without some fast paths, so that a test can compare their results.
func Without(ctx context.Context, names ...Rewrite) context.Context {
	return context.WithValue(ctx, withoutKey{}, names)
}
