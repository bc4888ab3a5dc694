package session

import (
	"fmt"
	"strings"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// runSummarize gives a row for each column of a query, from one pass over its rows.
func runSummarize(st *statement, tree *hiveql.Summarize) error {
	q, err := st.bind(tree.Query)
	if err != nil {
		return err
	}

	input := &hiveql.DerivedTable{Pos: tree.Pos, Query: tree.Query, Alias: "input"}
	var rows []string
	for i, column := range q.Columns {
		input.Columns = append(input.Columns, fmt.Sprint("c", i))
		facts := strings.ReplaceAll(factsOf(column.Type), "@", input.Columns[i])
		rows = append(rows, fmt.Sprintf("struct(%s, %s, %s)", quote.Literal(column.Name), quote.Literal(column.Type.String()), facts))
	}

	totals, err := parseOwnQuery("SELECT array(" + strings.Join(rows, ", ") + ") AS facts")
	if err != nil {
		return err
	}
	totals.Select.From = input

	lines, err := parseOwnQuery("SELECT inline(facts) AS (col_name, data_type, nulls, distinct_values, least, greatest, longest)")
	if err != nil {
		return err
	}
	lines.Select.From = &hiveql.DerivedTable{Pos: tree.Pos, Query: totals, Alias: "totals"}
	return runQuery(st, lines)
}

func parseOwnQuery(text string) (*hiveql.Query, error) {
	tree, err := hiveql.Parse(text)
	q, _ := tree.(*hiveql.Query)
	return q, err
}

// factsOf returns the aggregates of a column, which they call @. The longest is in characters, bytes or items.
func factsOf(t schema.Type) string {
	const counts, noExtremes = "count(*) - count(@), count(DISTINCT @), ", "string(NULL), string(NULL), "
	switch {
	case t.Kind == schema.Binary:
		return counts + "hex(min(@)), hex(max(@)), max(length(@))"
	case t.Kind == schema.Struct:
		return counts + noExtremes + "int(NULL)"
	case vec.IsComposite(t.Kind):
		return counts + noExtremes + "max(nullif(size(@), -1))"
	}
	return counts + "string(min(@)), string(max(@)), max(length(string(@)))"
}
