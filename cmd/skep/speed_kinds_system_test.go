//go:build system && bench

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// sales has 6 million rows, of which the condition picks 5%.
const (
	sales = `SELECT n AS id, int(hash(n * 7919) % 100000) AS customer, CAST(n * 31 % 100000 / 100 AS DECIMAL(10,2)) AS paid,
date_add('2020-01-01', int(n / 4000)) AS day, concat('shop ', n % 17) AS shop, md5(string(n)) AS note
FROM (SELECT a * 2000 + b AS n FROM (SELECT posexplode(split(space(2999), ' ')) AS (a, x)) p LATERAL VIEW posexplode(split(space(1999), ' ')) q AS b, y) numbers`
	returned = "id * 13 % 20 = 0"
)

var salesQueries = [][2]string{
	{"group-by", "SELECT shop, count(*), sum(paid) FROM @ GROUP BY shop"},
	{"one month", "SELECT count(*), max(paid) FROM @ WHERE day >= '2022-03-01' AND day < '2022-04-01'"},
	{"a text filter", "SELECT count(*) FROM @ WHERE note LIKE '%abc%'"},
	{"distinct", "SELECT count(DISTINCT customer) FROM @"},
}

// raceKind times each query in skep on a table, in skep on the same rows in plain files, and in the engine that owns the format.
func (u user) raceKind(kind, table, plain string, ours, theirs func(script string) []string) {
	const rounds = 5
	for _, query := range salesQueries {
		on := func(name string) string { return strings.Replace(query[1], "@", name, 1) }
		var times [3][]time.Duration
		var answers [3]string
		for range rounds + 1 {
			for i, args := range [][]string{ours(on(table)), ours(on(plain)), theirs(on(table))} {
				start := time.Now()
				answers[i] = sortedLines(u.exits(0, args...))
				times[i] = append(times[i], time.Since(start))
			}
		}
		if answers[0] != answers[1] || answers[0] != answers[2] {
			u.Fatalf("%s gives %q", query[1], answers)
		}

		median := func(i int) float64 { return slices.Sorted(slices.Values(times[i][1:]))[rounds/2].Seconds() * 1000 }
		fmt.Printf("| %s, %s | %.0f | %.0f | %.2f | %.0f | %.2f |\n", kind, query[0], median(0), median(1), median(0)/median(1), median(2), median(2)/median(0))
	}
}

func (h securedHive) raceTransactions() {
	h.sql("", "CREATE DATABASE kinds")
	h.exits(0, h.direct("USE kinds; CREATE TABLE sales"+fullAcid+" AS "+sales+"; DELETE FROM sales WHERE "+returned+
		"; CREATE TABLE plain STORED AS ORC AS SELECT * FROM sales")...)
	h.raceKind("ACID", "kinds.sales", "kinds.plain", h.direct, func(query string) []string {
		return h.args("SET mapreduce.task.io.sort.mb=100; " + query) // two tasks in one JVM fail on these
	})
}

func (l lake) raceSpark() {
	l.inSkep("CREATE TABLE sales STORED BY ICEBERG TBLPROPERTIES (" + mergeOnRead + ") AS " + sales +
		"; CREATE TABLE plain STORED AS PARQUET TBLPROPERTIES ('parquet.compression'='zstd') AS SELECT * FROM sales")
	l.raceKind("Iceberg", "sales", "plain", l.direct, l.args)

	l.asWritten("DELETE FROM sales WHERE " + returned)
	l.inSkep("INSERT OVERWRITE TABLE plain SELECT * FROM sales")
	l.raceKind("Iceberg with deletes", "sales", "plain", l.direct, l.args)
}
