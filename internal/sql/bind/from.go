package bind

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/diag/wording"
	"github.com/skep/skep/internal/sql/function"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

// fromBinder binds a FROM clause.
type fromBinder struct{ *Binder }

func (b fromBinder) from(from hiveql.From, ctx context) (plan.Relation, []column) {
	switch from := from.(type) {
	case *hiveql.TableRef:
		return b.table(from, ctx)
	case *hiveql.Transform:
		return b.transform(from, ctx)
	case *hiveql.DerivedTable:
		inner := b.query(from.Query, ctx).renamed(from.Pos, from.Columns)
		return inner.Select, inner.columns(from.Alias)
	case *hiveql.Join:
		return b.join(from, ctx)
	case *hiveql.LateralView:
		input, columns := b.from(from.Input, ctx)
		rows := b.generator(from.Call, newScope(ctx, columns))
		generated, added := b.unnest(&plan.Select{From: input}, rows, from.Outer, from.Call, from.Alias, from.Columns)
		return generated, append(columns, added...)
	}
	return nil, nil
}

func (b fromBinder) table(ref *hiveql.TableRef, ctx context) (plan.Relation, []column) {
	alias := cmp.Or(ref.Alias, ref.Name)
	isEarlier := ref.Time != nil || ref.Version != nil
	if inner, found := b.commonTable(ref, ctx); found {
		if isEarlier {
			hiveql.Fail(ref.Pos, "%s is a query of WITH, and has no earlier states", quote.Visible(ref.Name))
		}
		return b.sampleOfQuery(ref.Sample, inner.Select, inner.columns(alias), ctx)
	}
	table, view, err := b.Lookup(cmp.Or(ref.Database, ctx.database), ref.Name)
	if err != nil {
		hiveql.Fail(ref.Pos, "%w", err)
	}
	if isEarlier {
		table = b.asOf(ref, table, ctx)
	}
	if view != nil {
		inner := b.view(ref, view)
		return b.sampleOfQuery(ref.Sample, inner.Select, inner.columns(alias), ctx)
	}
	if ref.Sample != nil {
		return b.sample(ref.Sample, table, alias, ctx)
	}
	return b.scan(table, alias)
}

func (b fromBinder) commonTable(ref *hiveql.TableRef, ctx context) (_ result, found bool) {
	for w := ctx.tables; w != nil && ref.Database == ""; w = w.outer {
		for i, table := range slices.Backward(w.tables) {
			if table.Name == ref.Name && !w.binding[i] {
				w.binding[i] = true
				inner := b.query(table.Query, context{database: ctx.database, tables: w, inView: ctx.inView})
				w.binding[i], inner.Common = false, &w.tables[i]
				return inner.renamed(table.Pos, table.Columns), true
			}
		}
	}
	return result{}, false
}

// renamed gives the first columns other names.
func (r result) renamed(at hiveql.Pos, names []string) result {
	if len(names) > len(r.names) {
		hiveql.Fail(at, "the list names %s, and the query gives %d", wording.Count(len(names), "column"), len(r.names))
	}
	r.names = slices.Concat(names, r.names[len(names):])
	return r
}

const offsetColumn = "block__offset__inside__file"

func (b fromBinder) scan(table plan.Table, alias string) (plan.Relation, []column) {
	scan := &plan.Scan{Table: table}
	var columns []column
	declared := table.Columns()
	visible := len(declared)
	if hiding, ok := table.(plan.HidingTable); ok {
		visible -= hiding.HiddenCount()
	}
	for i, c := range slices.Concat(declared, plan.VirtualColumns()) {
		scan.Vars = append(scan.Vars, b.newVar(c.Type))
		isKey := i >= len(declared)-plan.KeyCount(table)
		scan.Vars[i].IsTextKey = isKey && i < len(declared) && vec.IsText(c.Type.Kind)
		columns = append(columns, column{table: alias, name: c.Name, expr: plan.Ref(scan.Vars[i]), virtual: i >= visible, isKey: isKey})
	}
	if spelled, ok := table.(plan.SpelledTable); ok {
		for i, c := range declared {
			scan.Vars[i].Spelling = spelled.Spellings()[c.Name]
		}
	}
	if holder, ok := table.(plan.InstantTable); ok {
		for _, i := range holder.Instants() {
			columns[i].expr = b.site(0).Convert(columns[i].expr, instant)
		}
	}
	if offset := columns[len(columns)-1]; vec.IndexOf(declared, offsetColumn) < 0 {
		offset.name = offsetColumn
		columns = append(columns, offset)
	}
	return scan, columns
}

func (b fromBinder) transform(t *hiveql.Transform, ctx context) (plan.Relation, []column) {
	switch {
	case ctx.inView:
		hiveql.Fail(t.Pos, "a view cannot run a program; use CREATE TABLE AS, or a common table")
	case b.Program == nil:
		hiveql.Fail(t.Pos, "TRANSFORM runs a program, which is not allowed here")
	}
	ctx.outer = nil // the program runs once, so its input cannot depend on a row of another query
	table, err := b.Program(t, b.prepared(b.query(t.Input, ctx)))
	if err != nil {
		hiveql.Fail(t.Pos, "%w", err)
	}
	scan, columns := b.scan(table, "")
	return scan, columns[:len(table.Columns())]
}

// view binds a view's query. It reports an error in the view's text at the position where the view is used.
func (b fromBinder) view(ref *hiveql.TableRef, view *View) (inner result) {
	err := func() (err error) {
		defer hiveql.Catch(&err)
		statement, err := hiveql.Parse(view.Text)
		if query, isQuery := statement.(*hiveql.Query); isQuery {
			inner = b.query(query, context{database: view.Database, inView: true})
		} else if err == nil {
			err = errors.New("its text is not a query")
		}
		return err
	}()
	if err != nil && b.depth > hiveql.MaxDepth {
		hiveql.Fail(ref.Pos, "view %s nests more than %d deep; it probably uses itself", quote.Visible(ref.Name), hiveql.MaxDepth)
	} else if err != nil {
		hiveql.Fail(ref.Pos, "in view %s: %w", quote.Visible(ref.Name), err)
	}
	if slices.Equal(inner.names, view.Sources) {
		return result{Select: inner.Select, names: view.Columns}
	}
	// The view selects * from a table whose columns have changed. It keeps the columns that it was created with.
	kept := &plan.Select{From: inner.Select}
	for _, name := range view.Sources {
		i := slices.Index(inner.names, name)
		if i < 0 {
			hiveql.Fail(ref.Pos, "view %s has lost its column %s; create it again", quote.Visible(ref.Name), quote.Visible(name))
		}
		kept.Outputs = append(kept.Outputs, b.output(plan.Ref(inner.Outputs[i].Var)))
	}
	return result{Select: kept, names: view.Columns}
}

func (b fromBinder) join(join *hiveql.Join, ctx context) (plan.Relation, []column) {
	leftInput, left := b.from(join.Left, ctx)
	rightInput, right := b.from(join.Right, ctx)
	if table := right[0].table; table != "" && slices.ContainsFunc(left, func(c column) bool { return c.table == table }) {
		hiveql.Fail(join.Right.Position(), "two tables in FROM are named %s; give one an alias", quote.Visible(table))
	}
	bound := &plan.Join{Kind: join.Kind, Left: leftInput, Right: rightInput}
	columns := slices.Concat(left, right)
	if join.On != nil {
		bound.On = b.asBoolean(join.On.Position(), b.rowExpr(join.On, newScope(ctx, columns), "ON"), "ON")
	} else if join.Using != nil {
		bound.On, columns = b.using(join, left, right)
	}
	if bound.On != nil {
		bound.On = keyFilter{b.site(join.Pos), join.Kind != "inner" && join.Kind != "semi"}.rewrite(bound.On, false)
	}
	if bound.OnlyFilters() {
		columns = left
	}
	return bound, columns
}

func (b fromBinder) using(join *hiveql.Join, left, right []column) (*plan.Expr, []column) {
	var equalities []*plan.Expr
	var merged []column
	rest := slices.Concat(left, right)
	for _, key := range join.Using {
		site := b.site(key.Pos)
		pair := []*plan.Expr{b.expr(key, newScope(context{}, left)), b.expr(key, newScope(context{}, right))}
		equalities = append(equalities, site.Call(function.Lookup(key.Pos, "="), "=", pair))
		var value *plan.Expr
		switch join.Kind {
		case "inner", "left", "semi", "anti":
			value = pair[0]
		case "right":
			value = pair[1]
		default:
			value = site.Call(function.Lookup(key.Pos, "coalesce"), "coalesce", pair)
		}
		merged = append(merged, column{name: key.Name, expr: value, mergedFrom: left[0].table})
		for i := range rest {
			rest[i].shadowed = rest[i].shadowed || rest[i].name == key.Name
		}
	}
	return plan.NewCondition(plan.And, equalities...), append(merged, rest...)
}

// generator binds a call of a table function.
func (b *Binder) generator(call *hiveql.Call, s *scope) *plan.Expr {
	entry, macro := b.resolve(call, s)
	if macro != nil && b.isGenerator(call, s) {
		return b.expand(call, macro, s, func(inner *scope) *plan.Expr { return b.generator(macro.Body.(*hiveql.Call), inner) })
	}
	if entry.Class != function.Table || call.Over != nil || call.Distinct {
		hiveql.Fail(call.Pos, "LATERAL VIEW needs a table function, such as explode, and %s is none", call.Name)
	}
	return b.site(call.Pos).Call(entry, entry.Name, b.arguments(call, s))
}

// unnest completes a Select so that it repeats each input row once for each struct in the array rows.
func (b *Binder) unnest(s *plan.Select, rows *plan.Expr, outer bool, call *hiveql.Call, table string, names []string) (*plan.Select, []column) {
	element := rows.Type.Children[0].Type
	if names != nil && len(names) != len(element.Children) {
		hiveql.Fail(call.Pos, "%s gives %s here, and AS names %d", call.Name, wording.Count(len(element.Children), "column"), len(names))
	}
	unnested := func(array *plan.Expr) *plan.Expr {
		if outer {
			array = plan.SQL(array.Type, "CASE WHEN len($0) > 0 THEN $0 ELSE CAST([NULL] AS $T) END", array)
		}
		output := b.output(&plan.Expr{Op: plan.Unnest, Type: array.Type.Children[0].Type, Args: []*plan.Expr{array}})
		s.Outputs = append(s.Outputs, output)
		return plan.Ref(output.Var)
	}
	s.KeepsInput, s.Outputs = true, nil
	var values []*plan.Expr
	if rows.Zipped == nil {
		structs := unnested(rows)
		for _, member := range element.Children {
			values = append(values, b.site(call.Pos).Member(structs, member.Name))
		}
	} else {
		collection := b.output(rows.Args[0]) // a step of its own, so that it is computed once
		s.Outputs = append(s.Outputs, collection)
		s = &plan.Select{From: s, KeepsInput: true}
		for i, template := range rows.Zipped {
			array := plan.Ref(collection.Var)
			if template != "" {
				array = plan.SQL(schema.ArrayOf(element.Children[i].Type), template, array)
			}
			values = append(values, unnested(array))
		}
	}
	columns := make([]column, len(values))
	for i, value := range values {
		columns[i] = column{table: table, name: element.Children[i].Name, expr: value}
		if names != nil {
			columns[i].name = names[i]
		}
	}
	return s, columns
}
