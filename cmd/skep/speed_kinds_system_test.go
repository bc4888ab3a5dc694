//go:build system && bench

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const tpchTables = "lineitem,orders,customer,nation,region"

// returns are 5% of the rows of the two large tables, spread over all their files.
var returns = []string{"DELETE FROM lineitem WHERE l_partkey % 20 = 0", "DELETE FROM orders WHERE o_custkey % 20 = 0"}

// fillTPCH returns a script that makes a database of the tables at scale 1, given the clauses of each.
func (u user) fillTPCH(database, clauses string) string {
	output(u, project(u.T, "bin/venv/bin/tpchgen-cli"), "-s", "1", "--tables", tpchTables, "--output-dir", u.dir+"/tpch")
	script := strings.NewReplacer("${data}", "file://"+u.dir+"/tpch", "EXTERNAL TABLE ", "TEMPORARY EXTERNAL TABLE text_").
		Replace(readFile(u, project(u.T, "bench/workload/tables.hql")))
	return fmt.Sprintf("CREATE DATABASE IF NOT EXISTS %s; USE %[1]s; %s", database, script) + eachTable("CREATE TABLE @"+clauses+" AS SELECT * FROM text_@;")
}

func eachTable(statement string) (script string) {
	for name := range strings.SplitSeq(tpchTables, ",") {
		script += strings.ReplaceAll(statement, "@", name)
	}
	return script
}

// kindRace is the workload in skep on a database, in skep on the same rows in plain files, and in the engine that owns the format.
type kindRace struct {
	user
	kind, database, plain string
	ours, theirs          func(script string) []string
	theirRounds           int
}

func (r kindRace) run() {
	const rounds = 5
	ratios, leads, count := 1.0, 1.0, 0.0
	for line := range strings.Lines(readFile(r, project(r.T, "bench/workload/queries.jsonl"))) {
		var query struct{ Name, Hive string }
		check(r, json.Unmarshal([]byte(line), &query))
		on := func(database string) string { return "USE " + database + "; " + query.Hive }

		ours, answers := r.medians(rounds, r.ours(on(r.database)), r.ours(on(r.plain)))
		theirs, theirAnswers := r.medians(r.theirRounds, r.theirs(on(r.database)))
		if answers[0] != answers[1] || !haveSameValues(answers[0], theirAnswers[0]) {
			r.Errorf("%s gives %q, and in the engine %q", query.Name, answers, theirAnswers)
		}

		ratio, lead := ours[0]/ours[1], theirs[0]/ours[0]
		ratios, leads, count = ratios*ratio, leads*lead, count+1
		fmt.Printf("| %s, %s | %.0f | %.0f | %.2f | %.0f | %.2f |\n", r.kind, query.Name, ours[0], ours[1], ratio, theirs[0], lead)
	}
	fmt.Printf("| %s, geometric mean | | | %.2f | | %.2f |\n", r.kind, math.Pow(ratios, 1/count), math.Pow(leads, 1/count))
}

// medians runs some commands in turn, and returns the milliseconds and the rows of each.
func (u user) medians(rounds int, commands ...[]string) (medians []float64, answers []string) {
	times, answers := make([][]float64, len(commands)), make([]string, len(commands))
	for range rounds {
		for i, args := range commands {
			start := time.Now()
			answers[i] = sortedLines(u.exits(0, args...))
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	for _, own := range times {
		medians = append(medians, slices.Sorted(slices.Values(own))[rounds/2])
	}
	return medians, answers
}

// haveSameValues lets two engines spell a number in their own ways.
func haveSameValues(ours, theirs string) bool {
	return slices.EqualFunc(strings.Fields(ours), strings.Fields(theirs), func(a, b string) bool {
		x, notNumber := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return a == b || (notNumber == nil && x == y)
	})
}

func (h securedHive) raceTransactions() {
	h.sql("", "CREATE DATABASE acid; CREATE DATABASE plain")
	h.exits(0, h.direct(h.fillTPCH("acid", fullAcid)+strings.Join(returns, ";"))...)
	h.exits(0, h.direct(eachTable("CREATE TABLE plain.@ STORED AS ORC AS SELECT * FROM acid.@;"))...)
	kindRace{h.user, "ACID", "acid", "plain", h.direct, func(query string) []string {
		return h.args("SET mapreduce.task.io.sort.mb=100; SET hive.auto.convert.join=false; " + query) // two tasks in one JVM fail on these
	}, 1}.run()
}

func (l lake) raceSpark() {
	const plain = "CREATE TABLE plain.@ STORED AS PARQUET TBLPROPERTIES ('parquet.compression'='zstd') AS SELECT * FROM ice.@;"
	l.inSkep(l.fillTPCH("ice", " STORED BY ICEBERG TBLPROPERTIES ("+mergeOnRead+")") + "CREATE DATABASE plain;" + eachTable(plain))
	kindRace{l.user, "Iceberg", "ice", "plain", l.direct, l.args, 3}.run()

	l.asWritten(append([]string{"USE ice"}, returns...)...)
	l.inSkep(eachTable("DROP TABLE plain.@;" + plain))
	kindRace{l.user, "Iceberg with deletes", "ice", "plain", l.direct, l.args, 3}.run()
}
