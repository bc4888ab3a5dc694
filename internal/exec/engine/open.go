package engine

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// opened returns a scan with its source, which it opens once. The table prunes itself.
func (r *run) opened(s *plan.Scan) (*boundScan, error) {
	if r.scans[s] != nil {
		return r.scans[s], nil
	}
	source, err := s.Table.Open(plan.Request{Predicate: s.Predicate, Keep: func(columns []int, values *schema.Batch) ([]int, error) {
		return r.keep(s, vec.Pick(s.Vars, columns), values)
	}})
	if err != nil {
		return nil, err
	}
	estimateRows := sync.OnceValue(func() int64 {
		stats, err := source.Stats(r.ctx)
		if err != nil {
			return unknownRows // the scan itself will report the error
		}
		return stats.Rows
	})
	r.scans[s] = &boundScan{run: r, Scan: s, table: source, source: source, estimateRows: estimateRows}
	return r.scans[s], nil
}

// keep returns the rows of some columns' values that may meet a scan's condition. It runs the condition as a query over
// them, so that it has exactly the same meaning as in WHERE.
func (r *run) keep(s *plan.Scan, vars []*plan.Var, values *schema.Batch) (kept []int, err error) {
	condition := s.ConditionOn(vars)
	if condition == nil {
		return vec.Positions(values.Len), nil
	}

	number := &plan.Var{ID: 0, Type: schema.Type{Kind: schema.BigInt}}
	list := &plan.Scan{Table: memoryTable{values}, Vars: append(vars, number), Ordered: true}
	query := queryOf(&plan.Select{From: list, Where: condition, Outputs: plan.PassThrough(number)})
	err = r.engine.Run(r.ctx, query, func(b *schema.Batch) error {
		for _, row := range b.Vectors[0].Ints {
			kept = append(kept, int(row))
		}
		return nil
	})
	return kept, err
}

// bindScans returns the SQL of each of the query's scans.
func (r *run) bindScans() (map[*plan.Scan]string, error) {
	tables := map[*plan.Scan]string{}
	for s := range r.query.Scans() {
		if tables[s] != "" {
			continue // of a subquery that is used twice
		}
		scan, err := r.opened(s)
		if err != nil {
			return nil, err
		}

		table := cmp.Or(scan.input, scan)
		explained := ExplainedScan{ID: r.newHandle(scan), Scan: table.Scan, Source: table.table, PartiallyAggregated: scan.input != nil}
		tables[s] = fmt.Sprintf("skep_scan(%d)", explained.ID)
		r.explained = append(r.explained, explained)
	}
	return tables, nil
}
