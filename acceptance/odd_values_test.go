package acceptance

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// oddValues makes the table t, of the values on which a fast path is most likely to differ from its reference.
func oddValues(t *testing.T) (h *house, columns []string) {
	const widest = "99999999999999999999999999999999.999999"
	h, random := newHouse(t), rand.New(rand.NewPCG(1, 1))
	floats := []string{"NaN", "-0.0", "0.0", "Infinity", "-Infinity", "1.1", "1e-45"}
	values := [][]string{
		{"1", "2", "64", "-65"}, floats, floats, {widest, "-" + widest, "0.000001", "1"}, {"", " ", "a", "a ", "a\x00", "蜂"},
		{"", "a", "a\t"}, {"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"}, {"true", "false"},
		{"-0.0", "0.0\x02NaN", `\N` + "\x021"}, {"\x02", "1\x02a", `\N` + "\x02a"},
	}

	var rows strings.Builder
	for range 3000 {
		for _, some := range values {
			rows.WriteString(append(some, `\N`)[random.IntN(len(some)+1)] + "\x01")
		}
		rows.WriteString("0\n")
	}
	h.write("warehouse/t/data", rows.String())
	h.run(`CREATE TABLE t (n INT, f FLOAT, d DOUBLE, wide DECIMAL(38,6), s STRING, c CHAR(2), ts TIMESTAMP, ok BOOLEAN,
		list ARRAY<DOUBLE>, pair STRUCT<a:STRING,b:STRING>, zero INT)`)
	return h, strings.Fields("n f d wide s c ts ok list pair")
}

func TestFirstRowsOfOddValuesAreThoseOfASort(t *testing.T) {
	h, columns := oddValues(t)
	for i, key := range columns {
		for _, order := range []string{columns[(i+1)%len(columns)], columns[(i+2)%len(columns)] + " DESC, s NULLS LAST"} {
			query := "SELECT n, f, d, wide, s, c, ts, ok, pair FROM (SELECT *, row_number() OVER (PARTITION BY " + key +
				" ORDER BY " + order + ") rn, block__offset__inside__file place FROM t) x WHERE $ ORDER BY place"
			fast := strings.Replace(query, "$", "rn = 1", 1)
			if !strings.Contains(strings.Join(h.run("EXPLAIN "+fast), ""), "arg_min_null") {
				t.Fatalf("the wrong path was taken for %s", fast)
			}
			h.want(fast, h.run(strings.Replace(query, "$", "rn + zero = 1", 1))...)
			h.wantAsPlain(fast)
		}
	}
}

func TestAggregatesOfOddValuesAreTheSameOnEveryPath(t *testing.T) {
	h, columns := oddValues(t)
	aggregates := "count(*), sum(wide), avg(n), min(wide), max(s), min(c), max(ts), min(ok), max(f), min(d), count(list)"
	for _, keys := range []string{"zero", "n", "wide", "s", "c", "ts, ok", "n, s, c, ts, ok"} {
		for _, where := range []string{"zero = 0", "wide > 0", "f = 0 OR d > 1e300"} {
			query := "SELECT " + aggregates + ", $ FROM t WHERE " + where + " GROUP BY " + keys
			h.wantAsPlain(strings.Replace(query, "$", "count(DISTINCT n)", 1))

			query = strings.Replace(query, "max(f), min(d), count(list)", "count(n)", 1)
			h.wantAsPlain(strings.Replace(query, "$", "0L", 1))
		}
	}
	for _, column := range columns {
		query := "SELECT count(*) FROM (SELECT " + column + " FROM t WHERE " + column + " IS NOT NULL GROUP BY " + column + ") g"
		h.want("SELECT count(DISTINCT "+column+") FROM t", h.run(query)...)
	}
}

func TestASumThatPasses38DigitsOnTheWayIsExact(t *testing.T) {
	const widest = "99999999999999999999999999999999.999999"
	h := newHouse(t)
	h.write("warehouse/t/data", strings.ReplaceAll("1,$\n2,$\n3,-$\n4,-$\n5,1\n", "$", widest))
	h.run("CREATE TABLE t (n INT, wide DECIMAL(38,6))" + commas)
	for _, beside := range []string{"count(n)", "count(DISTINCT n)", "count(DISTINCT string(n))"} {
		h.want("SELECT "+beside+", sum(wide) FROM t", "5|1.000000")
		h.want("SELECT "+beside+", sum(wide) FROM t WHERE n IN (1, 2)", "2|NULL")
		h.want("SELECT "+beside+", sum(wide) FROM t WHERE n IN (1, 5)", "2|NULL")
	}
}

func TestASortInGoIsThatOfDuckDB(t *testing.T) {
	h, columns := oddValues(t)
	for i, key := range columns {
		next := columns[(i+3)%len(columns)]
		for _, order := range []string{key, key + " DESC NULLS FIRST, " + next + " NULLS LAST", "ok, concat(s, 'a long common start', " + columns[i%8] + ") DESC"} {
			h.wantAsPlain("SELECT *, block__offset__inside__file FROM t WHERE zero = 0 ORDER BY " + order)
		}
	}
}

func TestASortOfManyRowsKeepsTiesInOrderInAnyMemory(t *testing.T) {
	h := newHouse(t)
	h.write("warehouse/t/data", numbered(400_000, "%d", "\n"))
	h.run("CREATE TABLE t (n BIGINT); CREATE TABLE u AS SELECT n, hash(n * 7919) * 4294967311 k, pmod(n * 31, 1000) few, md5(string(n % 5000)) s FROM t")
	for _, order := range []string{"k", "few DESC", "s, few"} {
		query := "SELECT n, s FROM u ORDER BY " + order
		h.wantAsPlain(query)
		h.want("SET skep.memory.limit=64MB; "+query+"; RESET skep.memory.limit", h.run(query)...)
	}
}
