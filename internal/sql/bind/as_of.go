package bind

import (
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/sql/hiveql"
	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/schema"
)

// asOf returns the earlier state that a reference names. The table is nil for a view.
func (b fromBinder) asOf(ref *hiveql.TableRef, table plan.Table, ctx context) plan.Table {
	historic, ok := table.(plan.HistoricTable)
	if !ok {
		hiveql.Fail(ref.Pos, "%s keeps no earlier states; only an Iceberg table does", quote.Visible(ref.Name))
	}

	var when plan.AsOf
	if ref.Time != nil {
		when.Time = &b.constantAs(ref.Time, schema.Timestamp, ctx).Ints[0]
	} else {
		when.Version = b.constantAs(ref.Version, schema.String, ctx).Text(0)
	}
	earlier, err := historic.AsOf(when)
	if err != nil {
		hiveql.Fail(ref.Pos, "%w", err)
	}
	return earlier
}

func (b fromBinder) constantAs(e hiveql.Expr, kind schema.Kind, ctx context) *schema.Vector {
	bound := b.rowExpr(&hiveql.Cast{Pos: e.Position(), Of: e, Type: schema.Type{Kind: kind}}, newScope(ctx, nil), "AS OF")
	constant, err := b.Evaluate(bound)
	if err != nil {
		hiveql.Fail(e.Position(), "%w", err)
	}
	if constant.Value.Nulls[0] {
		hiveql.Fail(e.Position(), "AS OF needs a valid %s", kind)
	}
	return constant.Value
}
