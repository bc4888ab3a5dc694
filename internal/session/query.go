package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skep/skep/internal/fs/storage"
	"github.com/skep/skep/internal/table"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/function"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

func (st *statement) binder() *bind.Binder {
	return &bind.Binder{
		Env:             st.functionEnv(),
		Lookup:          st.readable,
		Function:        st.finder(st.functions, st.storedFunctions),
		Program:         st.program,
		NullsLast:       st.settings.isOn(nullsLast),
		GroupByPosition: st.settings.isOn(groupByPosition),
		RegexColumns:    st.settings[quotedIdentifiers] == "none",
	}
}

// bind binds a query of the statement. What skep cannot bind, a server may run.
func (st *statement) bind(tree *hiveql.Query) (*plan.Query, error) {
	if err := st.checkInput(tree); err != nil {
		return nil, err
	}
	q, err := st.binder().Query(tree)
	return q, st.unbound(err)
}

// unbound marks an error of the binder's as unsupported, unless a server would meet it too.
func (st *statement) unbound(err error) error {
	if err == nil || st.ctx.Err() != nil || errors.Is(err, ErrMissing) || errors.Is(err, storage.ErrUnreachable) {
		return err
	}
	st.suspectGuesses()
	return catalog.Unsupported(err)
}

func (st *statement) functionEnv() function.Env {
	patterns := javatime.SimpleDateFormat
	if st.settings[dateFormatter] == "DATETIME" {
		patterns = javatime.DateTimeFormatter
	}
	return function.Env{
		Zone: st.settings.zone(), Now: st.now, Database: st.database, Version: st.version(), Patterns: patterns,
		IntegersAreSeconds: st.settings.isOn(integersAreSeconds), ExactDivision: slices.Contains([]string{"latest", "0.13"}, st.settings[compatibility]),
		Evaluate: st.evaluate, ReadFile: st.readForFunction,
	}
}

func (st *statement) readForFunction(name string) ([]byte, error) {
	if err := st.checkTrusted("in_file"); err != nil {
		return nil, err
	}
	return st.readFile(cmp.Or(st.addedFile(name), name))
}

// evaluate returns the constant that a fixed expression gives.
func (st *statement) evaluate(e *plan.Expr) (*plan.Expr, error) {
	if e.Op == plan.Constant {
		return e, nil
	}
	engine, err := st.startedEngine()
	if err != nil {
		return nil, err
	}
	constants, err := engine.Evaluate(st.ctx, e)
	if err != nil {
		return nil, err
	}
	return constants[0], nil
}

func (st *statement) readable(database, name string) (plan.Table, *bind.View, error) {
	t, err := st.findEntry(hiveql.TableName{Database: database, Name: name}, toRead)
	if positioned, ok := errors.AsType[*hiveql.Error](err); ok {
		return nil, nil, positioned.Err // the binder adds the position
	} else if err != nil {
		return nil, nil, err
	}
	st.read = append(st.read, *t)
	if t.View == nil {
		if err = checkInstants(st, t.Table); err != nil && !t.isIceberg() {
			return nil, nil, err
		}
		opened, err := st.open(t)
		if err != nil {
			return nil, nil, err
		}
		return table.Readable{Table: opened}, nil, settle(t.Txn, t.Table)
	}

	columns := vec.Names(catalog.Plain(t.AllColumns()))
	return nil, &bind.View{Database: t.View.Database, Text: t.View.Text, Sources: t.View.Sources, Columns: columns}, nil
}

// reads reports whether the statement reads files that belong to a table, even through another one.
func (st *statement) reads(txn catalog.Txn, t *catalog.Table) (bool, error) {
	own, err := catalog.Locations(txn, t)
	if err != nil {
		return false, err
	}

	for _, other := range st.read {
		if other.View != nil {
			continue
		}
		read, err := catalog.Locations(other.Txn, other.Table)
		if err != nil {
			return false, err
		}
		if st.env.Guard.Overlap(read, own) {
			return true, nil
		}
	}
	return false, nil
}

// run runs a query, unless the session is a rehearsal.
func (st *statement) run(q *plan.Query, each func(*schema.Batch) error) error {
	return st.actor.run(st, q, each)
}

func (st *statement) runIn(ctx context.Context, q *plan.Query, each func(*schema.Batch) error) error {
	engine, err := st.startedEngine()
	if err != nil {
		return err
	}
	return engine.Run(ctx, q, each)
}

func runQuery(st *statement, tree *hiveql.Query) error {
	q, err := st.bind(tree)
	if err != nil {
		return err
	}
	if st.settings[qualifiedLabels] == "false" {
		q.Labels = vec.Names(q.Columns)
	}

	result := &Result{Columns: q.Columns, Spelled: q.Spelled, Labels: q.Labels}
	if st.unproven != nil {
		return st.emitHeld(q, result)
	}
	result.Stream = func(each func(*schema.Batch) error) error { return st.run(q, each) }
	return st.each(result)
}
