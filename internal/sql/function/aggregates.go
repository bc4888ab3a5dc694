package function

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/skep/skep/internal/sql/plan"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/internal/value/vec"
	"github.com/skep/skep/schema"
)

var aggregates = []Function{
	{"count(value?...) BIGINT", "The rows in which no value is NULL; count(*) counts them all.", count},
	{"sum(x PRIMITIVE)", "The sum: a BIGINT, a DOUBLE, or a decimal with ten more digits.", sum},
	{"avg(x PRIMITIVE)", "The mean: a DOUBLE, or a decimal with four more decimals.", avgOfDialect},
	{"min(x)", "The smallest value.", func(c *call) *plan.Expr {
		if vec.ContainsKind(c.args[0].Type, schema.Map) {
			return aggregate(c.args[0].Type, "arg_min($0, $1)", c.args[0], SortKey(c.args[0]))
		}
		return partialAggregate(plan.Min, c.args[0].Type, c.args...)
	}},
	{"max(x)", "The largest value.", func(c *call) *plan.Expr {
		if vec.IsComposite(c.args[0].Type.Kind) {
			return aggregate(c.args[0].Type, "arg_max($0, $1)", c.args[0], SortKey(c.args[0]))
		}
		return partialAggregate(plan.Max, c.args[0].Type, c.args...)
	}},
	{"variance|var_pop(x DOUBLE) DOUBLE", "The variance of a population.", statistic("var_pop($D$0)")},
	{"var_samp(x DOUBLE) DOUBLE", "The variance of a sample. For one row it is 0, and from Hive 3 on NULL.", zeroForOneRow("var_samp($D$0)")},
	{"stddev|stddev_pop|std(x DOUBLE) DOUBLE", "The standard deviation of a population.", statistic("stddev_pop($D$0)")},
	{"stddev_samp(x DOUBLE) DOUBLE", "The standard deviation of a sample. For one row it is 0, and from Hive 3 on NULL.", zeroForOneRow("stddev_samp($D$0)")},
	{"covar_pop(x DOUBLE, y DOUBLE) DOUBLE", "The covariance of a population.", statistic("covar_pop($D$*)")},
	{"covar_samp(x DOUBLE, y DOUBLE) DOUBLE", "The covariance of a sample.", statistic("covar_samp($D$*)")},
	{"corr(x DOUBLE, y DOUBLE) DOUBLE", "Pearson's coefficient of correlation.", finiteStatistic("corr($D$*)")},
	{"regr_count(y DOUBLE, x DOUBLE) BIGINT", "The rows in which neither is NULL.", statistic("regr_count($D$*)")},
	{"regr_slope(y DOUBLE, x DOUBLE) DOUBLE", "The slope of the least-squares line.", finiteStatistic("regr_slope($D$*)")},
	{"regr_intercept(y DOUBLE, x DOUBLE) DOUBLE", "The intercept of that line.", finiteStatistic("regr_intercept($D$*)")},
	{"regr_r2(y DOUBLE, x DOUBLE) DOUBLE", "Its coefficient of determination.", finiteStatistic("regr_r2($D$*)")},
	{"regr_sxx(y DOUBLE, x DOUBLE) DOUBLE", "The sum of squares of x about its mean.", statistic("regr_sxx($D$*)")},
	{"regr_syy(y DOUBLE, x DOUBLE) DOUBLE", "The sum of squares of y about its mean.", statistic("regr_syy($D$*)")},
	{"regr_sxy(y DOUBLE, x DOUBLE) DOUBLE", "The sum of products about the means.", statistic("regr_sxy($D$*)")},
	{"regr_avgx(y NUMBER, x NUMBER)", "The mean of x where neither is NULL.", pairedAverage(1)},
	{"regr_avgy(y NUMBER, x NUMBER)", "The mean of y where neither is NULL.", pairedAverage(0)},
	{"percentile(n INTEGRAL, fraction)", "The exact percentile, from 0 to 1, or an array of them.", percentile(interpolated)},
	{"percentile_approx(x DOUBLE, fraction, bins INT?)",
		"The percentile by Hive's histogram, with a bin for every distinct value.", percentile(byHistogram)},
	{"percentile_cont(x DOUBLE, fraction, descending BOOLEAN?)",
		"The interpolated percentile. Also percentile_cont(fraction) WITHIN GROUP (ORDER BY x).", orderedPercentile(interpolated)},
	{"median(x DOUBLE) DOUBLE", "The middle value, or the mean of the two in the middle. Hive lacks it.", func(c *call) *plan.Expr {
		c.args = append(c.args, plan.SQL(double, "0.5::DOUBLE"))
		return percentile(interpolated)(c)
	}},
	{"percentile_disc(x DOUBLE, fraction, descending BOOLEAN?)", "The value at that percentile, or the next above it.",
		orderedPercentile(func(sorted []float64, fraction float64) float64 {
			return sorted[int(math.Ceil(float64(len(sorted)-1)*fraction))]
		})},
	{"collect_list(x)", "An array of the values that are not NULL, in order.", collect},
	{"collect_set(x)", "An array of the distinct values, in order of first sight.", func(c *call) *plan.Expr {
		return scalarUDF("distinct", schema.ArrayOf(c.args[0].Type), []*plan.Expr{collect(c)}, false, keepDistinct)
	}},
	{"grouping(key...) TINYINT", "1 if the row's grouping set leaves the key out, and otherwise 0. For several keys, a BIGINT of those bits.", func(c *call) *plan.Expr {
		if len(c.args) > 1 || c.Version >= 3 {
			c.result = bigint
		}
		return &plan.Expr{Op: plan.Aggregate, Role: plan.Grouping, Type: c.result, Args: c.args}
	}},
}

var windows = []Function{
	{"row_number() INT", "The row's number, from 1.", func(c *call) *plan.Expr {
		e := ranking(plan.TiesAreCounted, "row_number()")(c)
		e.Role = plan.RowNumber
		return e
	}},
	{"rank() INT", "The number of the first row that ties with this one.", ranking(plan.TiesAreEqual, "rank()")},
	{"dense_rank() INT", "The rank, without gaps.", ranking(plan.TiesAreEqual, "dense_rank()")},
	{"percent_rank() DOUBLE", "The rank, from 0 to 1.", ranking(plan.TiesAreEqual, "percent_rank()")},
	{"cume_dist() DOUBLE", "The share of the rows that come before this one or tie with it.", ranking(plan.TiesAreEqual, "cume_dist()")},
	{"ntile(groups INT) INT", "Which of that many even groups the row is in, from 1.", func(c *call) *plan.Expr {
		if c.constant(0, "the count of groups").Ints[0] < 1 {
			c.fail("ntile needs at least one group")
		}
		return ranking(plan.TiesAreCounted, "ntile($0)")(c)
	}},
	{"lag(x, rows INT = 1, fallback?)", "x in an earlier row.", lagOrLead},
	{"lead(x, rows INT = 1, fallback?)", "x in a later row.", lagOrLead},
	{"first_value(x, skip_nulls BOOLEAN?)", "x in the first row of the frame.", firstOrLastValue},
	{"last_value(x, skip_nulls BOOLEAN?)", "x in the last row of the frame.", firstOrLastValue},
}

func aggregate(t schema.Type, template string, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.Aggregate, Type: t, SQL: template, Args: args}
}

func partialAggregate(kind plan.PartialKind, t schema.Type, args ...*plan.Expr) *plan.Expr {
	templates := [...]string{plan.CountRows: "count(*)", plan.Count: "count($D$0)", plan.Sum: "sum($D$0)", plan.Min: "min($0)", plan.Max: "max($0)"}
	e := aggregate(t, templates[kind], args...)
	e.Partial = kind
	return e
}

// inOrder marks an aggregate whose result depends on the order of the rows: one that sums doubles or lists values.
func inOrder(e *plan.Expr) *plan.Expr {
	e.NeedsOrder = true
	return e
}

func count(c *call) *plan.Expr {
	switch len(c.args) {
	case 0:
		return partialAggregate(plan.CountRows, bigint)
	case 1:
		return partialAggregate(plan.Count, bigint, c.args...)
	}
	template := "CASE"
	for i := range c.args {
		template += fmt.Sprintf(" WHEN $%d IS NULL THEN NULL", i)
	}
	values := c.structure(numberedNames("col", 1, len(c.args)), c.args)
	return partialAggregate(plan.Count, bigint, plan.SQL(values.Type, template+" ELSE "+values.SQL+" END", values.Args...))
}

// summand returns the argument of sum or avg as a number. A string is converted to a double, as in Hive.
func (c *call) summand() *plan.Expr {
	x := c.args[0]
	switch kind := x.Type.Kind; {
	case vec.IsInteger(kind) || kind == schema.Decimal:
		return x
	case kind == schema.Boolean || kind == schema.Date || kind == schema.Binary:
		c.fail("%s needs numbers, not %s; cast them", c.name, TypeName(x.Type))
	case x.Quoting == plan.DoubleQuoted && !isValue(c.Convert(x, double)):
		c.FailQuoted(x)
	case c.SumsAllText && vec.IsText(kind):
		return c.Convert(numbersOnly(c.name, x), exactTextType)
	case c.ExactText && vec.IsText(kind):
		return c.Convert(x, exactTextType)
	}
	return c.Convert(x, double)
}

func sum(c *call) *plan.Expr {
	x := c.summand()
	switch x.Type.Kind {
	case schema.Double:
		total := inOrder(partialAggregate(plan.Sum, double, x))
		if vec.IsText(c.args[0].Type.Kind) {
			// A string that is not a number counts as 0, not as NULL.
			return plan.SQL(double, "CASE WHEN $1 > 0 THEN coalesce($0, 0) END", total, count(c))
		}
		return total
	case schema.Decimal:
		total := partialAggregate(plan.Sum, decimal(scalar.MaxPrecision, x.Type.Scale), x)
		return c.Convert(total, decimal(min(x.Type.Precision+10, scalar.MaxPrecision), x.Type.Scale))
	}
	return plan.SQL(bigint, wrapping("$0", schema.BigInt), partialAggregate(plan.Sum, wide, x))
}

// avgOfDialect follows Hive 3's planner, which makes sum / count of it. That changes a decimal's type, and counts text
// that is no number as 0.
func avgOfDialect(c *call) *plan.Expr {
	x := c.args[0].Type
	isNarrowDecimal := x.Kind == schema.Decimal && x.Precision <= scalar.MaxPrecision-10
	if c.Version != 3 || c.IsWindowed || (!isNarrowDecimal && !vec.IsText(x.Kind)) {
		return avg(c)
	}
	return c.arithmetic("/", sum(c), count(c))
}

func avg(c *call) *plan.Expr {
	x := c.summand()
	rows := partialAggregate(plan.Count, bigint, x)
	if x.Type.Kind != schema.Decimal {
		total := partialAggregate(plan.Sum, double, x)
		total.NeedsOrder = x.Type.Kind == schema.Double
		return plan.SQL(double, "$0 / $1", total, rows)
	}
	whole := x.Type.Precision - x.Type.Scale
	scale := min(x.Type.Scale+4, scalar.MaxPrecision-whole)
	total := partialAggregate(plan.Sum, decimal(scalar.MaxPrecision, x.Type.Scale), x)
	if x.Type.Precision > scalar.MaxPrecision-10 {
		total = neverLost(total, rows)
	}
	return decimalUDF("/", decimal(whole+scale, scale), total, plan.SQL(decimal(scalar.Int64Digits, 0), "$0", rows))
}

// neverLost fails the statement if the sum of some rows is NULL, as it is past 38 digits. Their mean would not be.
func neverLost(total, rows *plan.Expr) *plan.Expr {
	return cheap(scalarUDF("avg", total.Type, []*plan.Expr{total, rows}, true, func(r *row) {
		if r.isNull(0) && r.int(1) > 0 {
			r.fails(errors.New("the sum has more than 38 digits; cast the values to fewer decimals, or to DOUBLE"))
		}
		vec.AppendFrom(r.out, r.args[0], r.i)
	}))
}

func statistic(template string) translation {
	return func(c *call) *plan.Expr { return inOrder(aggregate(c.result, template, c.args...)) }
}

func zeroForOneRow(template string) translation {
	return since(3, statistic(template), func(c *call) *plan.Expr {
		return plan.SQL(double, "CASE WHEN $1 = 1 THEN 0 ELSE $0 END", statistic(template)(c), count(c))
	})
}

// finiteStatistic is statistic with NULL in place of the NaN that DuckDB returns for a variance of zero.
func finiteStatistic(template string) translation {
	return func(c *call) *plan.Expr {
		covariance := statistic("covar_pop($D$*)")(c) // NaN only if a value is not finite
		return plan.SQL(double, "CASE WHEN isfinite($0) THEN $0 WHEN isnan($1) THEN $1 END",
			statistic(template)(c), covariance)
	}
}

func pairedAverage(arg int) translation {
	return func(c *call) *plan.Expr {
		c.args = []*plan.Expr{plan.SQL(c.args[arg].Type, "CASE WHEN $1 IS NOT NULL THEN $0 END", c.args[arg], c.args[1-arg])}
		return avg(c)
	}
}

func collected(x *plan.Expr) *plan.Expr {
	e := aggregate(schema.ArrayOf(x.Type), "list($D$0)", x)
	e.Role = plan.Collects
	return e
}

func collect(c *call) *plan.Expr {
	all := inOrder(collected(c.args[0]))
	return plan.SQL(all.Type, "coalesce(list_filter($0, lambda item: item IS NOT NULL), [])", all)
}

func percentile(pick func(sorted []float64, fraction float64) float64) translation {
	return func(c *call) *plan.Expr {
		result := double
		if c.args[1].Type.Kind == schema.Array {
			result = schema.ArrayOf(double)
		}
		values := collected(c.Convert(c.args[0], double))
		return scalarUDF(c.name, result, []*plan.Expr{values, c.Convert(c.args[1], result)}, false, func(r *row) {
			sorted := slices.Sorted(slices.Values(r.floats(0)))
			if len(sorted) == 0 {
				return
			}
			out := r.out
			if result.Kind == schema.Array {
				out = r.out.Children[0]
				defer vec.EndComposite(r.out)
			}
			for _, fraction := range r.floats(1) {
				if fraction >= 0 && fraction <= 1 {
					vec.AppendFloat(out, pick(sorted, fraction))
				} else {
					r.fails(errors.New("the fraction must be from 0 to 1"))
				}
			}
		})
	}
}

func orderedPercentile(pick func(sorted []float64, fraction float64) float64) translation {
	return func(c *call) *plan.Expr {
		if len(c.args) < 3 || c.constant(2, "the direction").Ints[0] == 0 {
			return percentile(pick)(c)
		}
		c.name += "_desc"
		return percentile(func(sorted []float64, fraction float64) float64 {
			reversed := slices.Clone(sorted)
			slices.Reverse(reversed)
			return pick(reversed, fraction)
		})(c)
	}
}

// floats returns the value of a DOUBLE argument, or the elements of an array argument that are not NULL.
func (r *row) floats(arg int) (values []float64) {
	v := r.args[arg]
	if v.Type.Kind != schema.Array {
		return []float64{r.float(arg)}
	}
	for i := v.Offsets[r.i]; i < v.Offsets[r.i+1]; i++ {
		if !v.Children[0].Nulls[i] {
			values = append(values, v.Children[0].Floats[i])
		}
	}
	return values
}

func interpolated(sorted []float64, fraction float64) float64 {
	position := float64(len(sorted)-1) * fraction
	lower, higher := math.Floor(position), math.Ceil(position)
	if sorted[int(lower)] == sorted[int(higher)] {
		return sorted[int(lower)]
	}
	return float64((higher-position)*sorted[int(lower)]) + float64((position-lower)*sorted[int(higher)])
}

// byHistogram interpolates as if the rows of each value lay evenly between the previous value and that one.
func byHistogram(sorted []float64, fraction float64) float64 {
	total := float64(len(sorted))
	start := 0
	for end := 1; ; end++ {
		if end < len(sorted) && sorted[end] == sorted[start] {
			continue
		}
		switch {
		case float64(end)/total < fraction:
			start = end
		case start == 0:
			return sorted[0]
		default:
			return sorted[start-1] + (float64(fraction*total)-float64(start))*(sorted[start]-sorted[start-1])/float64(end-start)
		}
	}
}

func ranking(ties plan.Ties, template string) translation {
	return func(c *call) *plan.Expr {
		e := aggregate(c.result, template, c.args...)
		e.Ties = ties
		return e
	}
}

func lagOrLead(c *call) *plan.Expr {
	if rows := c.constant(1, "the count of rows"); rows.Nulls[0] || rows.Ints[0] < 0 {
		c.fail("%s needs a count of rows that is not negative", c.name)
	}
	if len(c.args) == 3 {
		c.args[2] = c.Convert(c.args[2], c.args[0].Type)
	}
	c.result = c.args[0].Type
	return ranking(plan.TiesAreCounted, c.name+"($*)")(c)
}

func firstOrLastValue(c *call) *plan.Expr {
	if len(c.args) == 2 && c.constant(1, "skip_nulls").Ints[0] != 0 {
		return aggregate(c.args[0].Type, c.name+"($0 IGNORE NULLS)", c.args[0])
	}
	return aggregate(c.args[0].Type, c.name+"($0)", c.args[0])
}
