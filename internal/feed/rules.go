package feed

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// The kinds of problem that rules find.
const (
	kindRule  = "rule"
	kindCast  = "failed cast"
	kindNoKey = "no partition key"
)

// rule finds rows to reject: those that meet RejectIf, on which a cast of the query fails, or that lack a partition key.
type rule struct {
	kind      string
	condition string // the text of one of RejectIf
	column    string // the one column that the rule is about, if any

	rows  *lineage
	where *plan.Expr
	// value is what is at fault in a row that meets where. It goes only to the file of rejects.
	value  *plan.Expr
	reason string
	// mayBreak, if set, is a cheap test that spares most batches the query.
	mayBreak func(*schema.Batch) bool
}

// addRule adds the rule for one of RejectIf.
func (c *checkedInput) addRule(text string) error {
	text, e, err := c.eval.parseExpr(text)
	if err != nil {
		return err
	}
	q, err := c.eval.bindExprs(c.inputTable(nil), c.eval.givenControl, []hiveql.Expr{e}, func(b *bind.Binder) {
		b.ExactText, b.NoAggregates = true, "a rule sees one row at a time; test aggregates with "+option.Expect.String()
	})
	if err != nil {
		return err
	}
	scan, where := q.Root.MappedScan(), q.Root.Outputs[0].Expr
	if scan == nil {
		return errors.New("a rule cannot be a table function")
	} else if where.Type.Kind != schema.Boolean {
		return fmt.Errorf("it gives %s, and must be a condition, such as paid < 0", where.Type)
	}
	c.noteUses(q)
	text = c.session.HideSecrets(text)
	reason := fmt.Sprintf("the row meets %s %s", option.RejectIf, quote.Visible(text))
	c.rules = append(c.rules, &rule{
		kind: kindRule, condition: text, rows: newLineage(scan), where: where, value: plan.Text(""), reason: reason,
	})
	return nil
}

// query returns a query for the number and the value of each row of a table that breaks the rule.
func (r *rule) query(rows plan.Table) *plan.Query {
	vars := r.rows.scan.Vars
	number, value := vars[len(vars)-1], &plan.Var{Type: r.value.Type}
	return &plan.Query{
		Root:    &plan.Select{From: r.rows.over(rows), Where: r.where, Outputs: []plan.Output{{Var: number, Expr: plan.Ref(number)}, {Var: value, Expr: r.value}}},
		Columns: []schema.Column{{Type: number.Type}, {Type: value.Type}},
	}
}

// A query for each batch would cost more than the rules themselves, so they run over a window of many batches.
const (
	maxWindowBatches = 64
	maxWindowBytes   = 16 << 20
)

// window is the batches that have been read ahead for the rules.
type window struct {
	batches []*heldBatch
	next    int       // the first of batches that has not been returned
	held    []problem // those of the batch that is being read
	rows    int64     // read so far
	ended   bool
}

// heldBatch is a copy of a batch, with its problems.
type heldBatch struct {
	rows     *schema.Batch
	records  *schema.Batch // has datasource.RecordColumns, or no rows if the format has no records
	before   int64         // the number of earlier rows in the file
	problems []problem
	isBad    map[int]bool // the rows in which the scan found a problem
}

// hold keeps a problem of the scan until the rules have seen its batch, so that rejects stay in file order.
func (r *fileReader) hold(p datasource.Problem) error {
	if p.Row == datasource.NoRow || p.Kind.AffectsWholeFile() {
		return r.note(problem{Problem: p})
	}
	r.window.held = append(r.window.held, problem{Problem: p})
	return nil
}

// nextJudged returns the next batch, or nil at the end, after noting its problems and the rules that its rows break.
func (r *fileReader) nextJudged() (*schema.Batch, error) {
	w := &r.window
	if w.next == len(w.batches) {
		batch, records, err := r.readForWindow()
		if batch == nil {
			return nil, err
		}
		if !slices.ContainsFunc(r.rules, func(rule *rule) bool { return rule.mayBreak == nil || rule.mayBreak(batch) }) {
			problems := w.held
			w.held, w.rows = nil, w.rows+int64(batch.Len)
			return batch, r.noteAll(problems)
		}

		if err = r.fillWindow(batch, records); err != nil {
			return nil, err
		}
		if err = r.applyRules(); err != nil {
			return nil, err
		}
	}

	b := w.batches[w.next]
	w.next++
	return b.rows, r.noteAll(b.problems)
}

func (r *fileReader) noteAll(problems []problem) error {
	slices.SortStableFunc(problems, func(x, y problem) int { return x.Row - y.Row })
	for _, p := range problems {
		if err := r.note(p); err != nil {
			return err
		}
	}
	return nil
}

// readForWindow is read, which it does not call again after the end.
func (r *fileReader) readForWindow() (batch *schema.Batch, records []*schema.Vector, err error) {
	if !r.window.ended {
		batch, records, err = r.read()
		r.window.ended = batch == nil
	}
	return batch, records, err
}

// fillWindow holds a batch that has just been read, and as many more as fit.
func (r *fileReader) fillWindow(batch *schema.Batch, records []*schema.Vector) (err error) {
	w := &r.window
	spare := w.batches
	w.batches, w.next = nil, 0
	for size := 0; batch != nil; batch, records, err = r.readForWindow() {
		b := &heldBatch{before: w.rows, problems: w.held, isBad: map[int]bool{}}
		if i := len(w.batches); i < len(spare) {
			b.rows, b.records = spare[i].rows, spare[i].records
			b.rows.Reset()
			b.records.Reset()
		} else {
			b.rows, b.records = schema.NewBatch(r.columns), schema.NewBatch(datasource.RecordColumns())
		}
		vec.AppendBatch(b.rows, batch)
		if len(records) > 0 {
			vec.AppendBatch(b.records, &schema.Batch{Vectors: records, Len: batch.Len})
		}
		for _, p := range b.problems {
			b.isBad[p.Row] = true
		}
		w.batches, w.held = append(w.batches, b), nil
		w.rows += int64(batch.Len)
		size += vec.BatchSize(b.rows) + vec.BatchSize(b.records)
		if len(w.batches) == maxWindowBatches || size >= maxWindowBytes {
			break
		}
	}
	return err
}

// applyRules adds a problem to the window for each rule that a row breaks. A row that the scan has rejected is not judged again.
func (r *fileReader) applyRules() error {
	batches := r.window.batches
	rows := r.inputTable(func() rowSource {
		var claimed atomic.Int64
		return rowSource{next: func() (chunk, error) {
			i := claimed.Add(1) - 1
			if i >= int64(len(batches)) {
				return chunk{}, nil
			}
			return chunk{Batch: batches[i].rows, constants: r.constants, firstRow: i * vec.BatchRows}, nil
		}}
	})
	type finding struct {
		number        int64
		reason, value string
	}
	seen := map[finding]bool{} // a query may repeat a cast
	for _, broken := range r.rules {
		err := r.eval.job.Run(r.env.Context, broken.query(rows), func(result *schema.Batch) error {
			for i, number := range result.Vectors[0].Ints {
				b, row := batches[number/vec.BatchRows], int(number%vec.BatchRows)
				found := finding{number, broken.reason, result.Vectors[1].Text(i)}
				if !b.isBad[row] && !seen[found] {
					seen[found] = true
					b.problems = append(b.problems, problem{b.describe(r.name, row, broken, found.value), broken})
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *heldBatch) describe(file string, row int, broken *rule, value string) datasource.Problem {
	p := datasource.Problem{File: file, Record: b.before + int64(row) + 1, Offset: -1, Row: row}
	p.Column, p.Detail, p.Value = broken.column, broken.reason, value
	if records := b.records.Vectors; b.records.Len > 0 {
		p.Record, p.Offset, p.Raw = records[0].Ints[row], records[1].Ints[row], bytes.Clone(records[2].Bytes(row))
	}
	return p
}
