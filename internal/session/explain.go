package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/exec/engine"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
)

func runExplain(st *statement, tree *hiveql.Explain) error {
	var queries []*hiveql.Query
	switch statement := tree.Statement.(type) {
	case *hiveql.Query:
		queries = append(queries, statement)
	case *hiveql.Insert:
		for _, target := range statement.Targets {
			if target.Query != nil {
				queries = append(queries, target.Query)
			}
		}
	}
	if queries == nil {
		return st.list("explain", []string{"skep shows the plan only of a query, or of an INSERT or a CREATE TABLE with one."})
	}
	var lines []string
	for _, query := range queries {
		more, err := explainQuery(st, query)
		if err != nil {
			return err
		}
		lines = append(lines, more...)
	}
	return st.list("explain", lines)
}

func explainQuery(st *statement, query *hiveql.Query) (lines []string, err error) {
	q, err := st.bind(query)
	if err != nil {
		return nil, err
	}
	engine, err := st.runningEngine()
	if err != nil {
		return nil, err
	}
	explanation, err := engine.Explain(st.ctx, q)
	if err != nil {
		return nil, err
	}
	lines = []string{"DuckDB SQL:", "  " + explanation.SQL}
	projections := q.Projections()
	for _, scan := range explanation.Scans {
		lines = append(lines, explainScan(st, scan, projections[scan.Scan])...)
	}
	return lines, nil
}

// explainScan describes what a scan reads, and what has been pushed down to it.
func explainScan(st *statement, scan engine.ExplainedScan, projection []int) []string {
	source, isWhole := scan.Source.(plan.FileSource)
	if !isWhole {
		return []string{fmt.Sprintf("skep_scan(%d) reads rows of %s", scan.ID, scan.Scan.Table.Name())}
	}
	request := source.Pushdown(scan.Scan.Request(st.ctx, projection))
	columns := append(scan.Scan.Table.Columns(), plan.VirtualColumns()...)
	order := "in any order"
	if request.Ordered {
		order = "in order"
	}
	title := fmt.Sprintf("skep_scan(%d) reads %s, %s", scan.ID, scan.Scan.Table.Name(), order)
	if scan.PartiallyAggregated {
		title += ", as partial aggregates"
	}

	lines := []string{title}
	if pruning := source.Pruning(); pruning != nil {
		lines[0] += fmt.Sprintf(", %d of %d partitions:", len(pruning.Kept), pruning.Total)
		for _, name := range pruning.Kept {
			lines = append(lines, "  "+name)
		}
	}
	projected := strings.Join(vec.Names(vec.Pick(columns, projection)), ", ")
	lines = append(lines, "  projection: "+cmp.Or(quote.Visible(projected), "none"))
	if request.Predicate != nil {
		lines = append(lines, "  predicate: "+request.Predicate.Describe(columns))
	}
	if request.Limit > 0 {
		lines = append(lines, fmt.Sprint("  limit: ", request.Limit))
	}
	if stats, err := scan.Source.Stats(st.ctx); err == nil { // a damaged file fails the query, and not its EXPLAIN
		lines = append(lines, fmt.Sprint("  estimated rows: ", stats.Rows))
	}
	return lines
}
