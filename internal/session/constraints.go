package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/exec/engine"
	"github.com/skep/skep/internal/sql/bind"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/table"
	"github.com/skep/skep/internal/value/cast"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// addConstraints adds constraints to a definition, and names those that have no name.
func addConstraints(t *catalog.Table, constraints []tabledef.Constraint, columns ...hiveql.ColumnDef) {
	t.Constraints = slices.Concat(t.Constraints, constraints)
	for _, column := range columns {
		t.Constraints = append(t.Constraints, column.Constraints...)
	}
	taken, number := map[string]bool{"": true}, 0
	for _, c := range t.Constraints {
		taken[c.Name] = true
	}
	for i, c := range t.Constraints {
		if c.Name != "" {
			continue
		}
		for taken[c.Name] {
			number++
			c.Name = fmt.Sprint(strings.ReplaceAll(strings.ToLower(c.Kind), " ", "_"), "_", number)
		}
		c.IsUnnamed = true
		t.Constraints[i] = c
	}
}

// checkConstraints refuses a constraint or a bucketing that does not suit a table's columns.
func checkConstraints(st *statement, t *catalog.Table) error {
	columns, seen := catalog.Plain(t.Columns), map[string]bool{}
	for _, c := range t.Constraints {
		err := checkColumnsExist(catalog.Plain(t.AllColumns()), c.Columns)
		switch {
		case seen[c.Name]:
			err = errors.New("the table already has one of that name")
		case err != nil:
		case c.IsOfColumn() && vec.IndexOf(columns, c.Columns[0]) < 0:
			err = errors.New("a partition column cannot have one")
		case c.Kind == tabledef.Default:
			_, err = defaultValue(st, c, columns[vec.IndexOf(columns, c.Columns[0])])
		case c.Kind == tabledef.Check:
			_, err = bindChecks(st, schema.NewBatch(columns), c)
		}
		if err != nil {
			return fmt.Errorf("constraint %s: %s; correct the constraint, or drop it", quote.Visible(c.Name), err.Error())
		}
		seen[c.Name] = true
	}
	if t.Bucketing == nil {
		return nil
	}
	if err := checkColumnsExist(columns, t.Bucketing.Names()); err != nil {
		return fmt.Errorf("CLUSTERED BY: %w", err)
	}
	return nil
}

func checkColumnsExist(columns []schema.Column, names []string) error {
	for _, name := range names {
		if vec.IndexOf(columns, name) < 0 {
			return fmt.Errorf("there is no column %s%s", quote.Visible(name), wording.Suggest(name, vec.Names(columns)))
		}
	}
	return nil
}

// bindStored binds expressions from a table's definition over some rows. They can use nothing of the session's own.
func bindStored(st *statement, rows *schema.Batch, texts ...string) (*plan.Query, error) {
	const name = "the rows"
	selection := &hiveql.Select{From: &hiveql.TableRef{TableName: hiveql.TableName{Name: name}}}
	for _, text := range texts {
		e, err := hiveql.ParseExpr(text)
		if err != nil {
			return nil, err
		}
		selection.Items = append(selection.Items, hiveql.SelectItem{Expr: &hiveql.Call{Name: "coalesce", Args: []hiveql.Expr{e}}})
	}
	binder := &bind.Binder{Env: st.functionEnv(), NoAggregates: "it cannot hold an aggregate or a window"}
	binder.ReadFile = nil
	binder.Lookup = func(_, given string) (plan.Table, *bind.View, error) {
		if given != name {
			return nil, nil, errors.New("it cannot read a table")
		}
		return engine.TableOf(rows), nil, nil
	}
	return binder.Query(&hiveql.Query{Select: selection})
}

func bindChecks(st *statement, rows *schema.Batch, checks ...tabledef.Constraint) (*plan.Query, error) {
	var texts []string
	for _, c := range checks {
		texts = append(texts, c.Text)
	}
	q, err := bindStored(st, rows, texts...)
	if err == nil && slices.ContainsFunc(q.Columns, func(c schema.Column) bool { return c.Type.Kind != schema.Boolean }) {
		err = errors.New("CHECK needs a boolean")
	}
	return q, err
}

// defaultValue evaluates a DEFAULT, as one row of its column's type.
func defaultValue(st *statement, c tabledef.Constraint, column schema.Column) (*schema.Vector, error) {
	q, err := bindStored(st, schema.NewBatch(nil), c.Text)
	if err != nil {
		return nil, err
	}
	e := q.Root.Outputs[0].Expr
	if !e.IsFixed() {
		return nil, errors.New("DEFAULT needs a constant, or a function such as current_date")
	}
	if e, err = st.evaluate(e); err != nil {
		return nil, err
	}
	value := schema.NewVector(column.Type)
	if caster := st.policy().Caster; !cast.Possible(e.Type, column.Type) || caster.Append(value, e.Value, 0) != scalar.Exact {
		return nil, fmt.Errorf("%s does not fit %s", quote.Visible(c.Text), quote.Visible(column.Type.String()))
	}
	return value, nil
}

// orDefault replaces the keyword DEFAULT, as the value of a column, with the column's default.
func orDefault(t *catalog.Table, column string, value hiveql.Expr) (hiveql.Expr, error) {
	name, isName := value.(*hiveql.Name)
	if !isName || name.Name != "default" || vec.IndexOf(catalog.Plain(t.Columns), name.Name) >= 0 {
		return forColumn(t, column, value), nil
	}
	for _, c := range table.Enabled(t, tabledef.Default) {
		if c.Columns[0] == column {
			return hiveql.ParseExpr(c.Text)
		}
	}
	return &hiveql.Literal{Pos: value.Position()}, nil
}

// writing implements [table.Statement].
type writing struct{ st *statement }

func (w writing) Default(c tabledef.Constraint, column schema.Column) (*schema.Vector, error) {
	return defaultValue(w.st, c, column)
}

func (w writing) BindChecks(
	rows *schema.Batch, checks []tabledef.Constraint,
) (func(each func(*schema.Batch) error) error, error) {
	q, err := bindChecks(w.st, rows, checks...)
	if err != nil {
		return nil, errors.New(err.Error()) // its position is not in this statement
	}
	return func(each func(*schema.Batch) error) error { return w.st.run(q, each) }, nil
}

// Warn also keeps the statement from replacing the files that the rows came from.
func (w writing) Warn(warning string) {
	w.st.env.Log.NoteProblem(warning)
	w.st.env.Warn(warning)
}

// alterConstraints applies an ALTER TABLE to the constraints and the bucketing of a table, whose columns have been altered.
func alterConstraints(st *statement, t *catalog.Table, tree *hiveql.Alter) error {
	t.Constraints = slices.Clone(t.Constraints)
	added, count := slices.Concat(tree.AddColumns, tree.ReplaceColumns), len(t.Constraints)
	switch {
	case tree.Bucketing != nil && tree.Bucketing.Columns == nil:
		t.Bucketing = nil
	case tree.Bucketing != nil:
		t.Bucketing = tree.Bucketing
	case tree.DropConstraint != "":
		t.Constraints = slices.DeleteFunc(t.Constraints, func(c tabledef.Constraint) bool { return c.Name == tree.DropConstraint })
		if len(t.Constraints) == count {
			return fmt.Errorf("%s has no constraint %s; SHOW CREATE TABLE lists them", t.FullName(), quote.Visible(tree.DropConstraint))
		}
	case tree.AddConstraint != nil:
		t.Constraints = append(t.Constraints, *tree.AddConstraint)
	case tree.ReplaceColumns != nil:
		t.Constraints = slices.DeleteFunc(t.Constraints, tabledef.Constraint.IsOfColumn)
		if t.Bucketing != nil && checkColumnsExist(catalog.Plain(t.Columns), t.Bucketing.Names()) != nil {
			t.Bucketing = nil
		}
	case tree.Change != nil:
		renameInConstraints(t, tree.Change)
		added = append(added, tree.Change.New)
	}
	addConstraints(t, nil, added...)
	if slices.ContainsFunc(t.Constraints[min(count, len(t.Constraints)):], func(c tabledef.Constraint) bool { return c.Enabled && c.Kind != tabledef.Default }) {
		st.notice("as in Hive, the constraint applies to new rows; those in the table are not checked")
	}
	return nil
}

// renameInConstraints follows a column to its new name, and drops the constraints that its new definition replaces.
func renameInConstraints(t *catalog.Table, change *hiveql.ColumnChange) {
	renamed := func(names []string) []string {
		names = slices.Clone(names)
		if i := slices.Index(names, change.Old.Name); i >= 0 {
			names[i] = change.New.Name
		}
		return names
	}
	t.Constraints = slices.DeleteFunc(t.Constraints, func(old tabledef.Constraint) bool {
		return old.IsOfColumn() && old.Columns[0] == change.Old.Name &&
			slices.ContainsFunc(change.New.Constraints, func(c tabledef.Constraint) bool { return c.Kind == old.Kind })
	})
	for i, c := range t.Constraints {
		t.Constraints[i].Columns = renamed(c.Columns)
	}
	if t.Bucketing != nil {
		t.Bucketing = t.Bucketing.Renamed(change.Old.Name, change.New.Name)
	}
}
