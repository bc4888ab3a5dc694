package evaluate

import (
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/distinct"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

const (
	// bypassedCalls is how many calls skip a memo after it has filled up with results that were seldom used.
	bypassedCalls = 1024
	maxMemoBytes  = 8 << 20
)

// memo calls a scalar UDF once for each distinct combination of arguments, which pays on dates, codes and names.
type memo struct {
	udf     *plan.ScalarUDF
	varying []int // the arguments that are not constant

	table    distinct.Table
	results  *schema.Vector // a row for each id
	rows     int            // looked up since the table was reset
	toBypass int

	hasNull bool // among any results so far

	codes      []int64
	buffer     vec.Buffer
	picked     []int32
	newArgs    []*schema.Vector
	newResults *schema.Vector
}

// newMemo returns nil if a call's results cannot be reused.
func newMemo(call *plan.Expr, varying []int) *memo {
	unsupported := func(i int) bool { return !distinct.Supports(call.Args[i].Type) }
	if varying == nil || call.Volatile || slices.ContainsFunc(varying, unsupported) {
		return nil
	}
	// A small query ends before the table would pay for its memory.
	const firstCalls = 2
	m := &memo{udf: call.UDF, varying: varying, toBypass: firstCalls, results: schema.NewVector(call.Type), newResults: schema.NewVector(call.Type)}
	for _, arg := range call.Args {
		m.newArgs = append(m.newArgs, schema.NewVector(arg.Type))
	}
	return m
}

// assign finds the id of each row, and reports whether that was worth it.
func (m *memo) assign(args []*schema.Vector, rows int) bool {
	if m.udf.Cheap && !isCodedText(args[m.varying[0]], len(m.varying)) {
		return false
	}
	if m.toBypass > 0 {
		m.toBypass--
		return false
	}
	if vec.Size(m.results) > maxMemoBytes || !m.table.Assign(args, m.varying, rows) {
		if m.rows <= 2*m.table.Count {
			m.toBypass = bypassedCalls
		}
		m.table.Reset()
		m.results, m.rows = schema.NewVector(m.results.Type), 0 // a dictionary's entries never change
		return false
	}
	m.rows += rows
	return true
}

// isCodedText reports whether the first of some arguments is the only one, and costs more to decode than to look up.
func isCodedText(v *schema.Vector, arguments int) bool {
	dictionary := vec.DictionaryOf(v)
	return arguments == 1 && dictionary != nil && vec.HoldsBytes(dictionary.Type.Kind)
}

// eval returns the results for the ids, as a coded vector.
func (m *memo) eval(args []*schema.Vector) (*schema.Vector, error) {
	if err := m.addResults(args); err != nil {
		return nil, err
	}
	m.codes = m.codes[:0]
	codes := vec.Extend(&m.codes, len(m.table.IDs))
	for row, id := range m.table.IDs {
		codes[row] = int64(id)
	}
	return m.buffer.Coded(m.results, codes, m.hasNull), nil
}

// addResults calls the UDF on the first row of each new id.
func (m *memo) addResults(args []*schema.Vector) error {
	m.picked = m.picked[:0]
	for row, next := 0, m.results.Len(); next < m.table.Count; row++ {
		if int(m.table.IDs[row]) == next {
			m.picked = append(m.picked, int32(row))
			next++
		}
	}
	if len(m.picked) == 0 {
		return nil
	}
	for i, v := range m.newArgs {
		v.Truncate(0)
		vec.AppendSelected(v, args[i], m.picked)
	}
	if err := evalInto(m.newResults, m.udf, m.newArgs, len(m.picked)); err != nil {
		return err
	}
	m.hasNull = m.hasNull || vec.AnyNull(m.newResults.Nulls)
	vec.AppendRange(m.results, m.newResults, 0, len(m.picked))
	return nil
}
