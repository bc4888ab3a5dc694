//go:build system

package main

import (
	"fmt"
	"slices"
	"strings"
)

func (l lake) into(table string, args ...string) []string {
	return slices.Clip(append([]string{"convert", "--metastore", l.metastore, "--into", table}, args...))
}

func (l lake) compact(table string) {
	l.asWritten("CALL system.rewrite_data_files(table => 'default."+table+"', options => map('rewrite-all', 'true'))",
		"CALL system.rewrite_manifests('default."+table+"')",
		"CALL system.expire_snapshots('default."+table+"', TIMESTAMP '2999-01-01 00:00:00')")
}

func (l lake) keepLedgers() {
	l.asWritten("CREATE TABLE fed (k INT, n INT) USING iceberg PARTITIONED BY (k, bucket(4, n)) TBLPROPERTIES (" + mergeOnRead + ")")
	l.write("n.hql", "CREATE TABLE src (n INT)")
	load, query := l.into("fed", "--ddl", "n.hql", "--partition", "k=1"), "SELECT n FROM fed WHERE k = 1"
	l.write("first", "1\n2\n3\n")
	l.write("second", "4\n5\n")
	l.write("copy", "4\n5\n")
	l.exits(0, append(load, "first")...)
	l.exits(0, append(load, "first", "second", "--report", "report.json")...)
	l.exits(0, l.into("fed", "--ddl", "n.hql", "--partition", "k=2", "first")...)
	l.fails(1, "same content", append(load, "copy")...)
	l.bothGive("1\n2\n3\n4\n5\n", query)
	if report := readFile(l, l.dir, "report.json"); !strings.Contains(report, `"skipped"`) || !strings.Contains(report, `.parquet"`) {
		l.Errorf("the report is %s", report)
	}

	l.write("first", "6\n")
	l.fails(1, "--replace", append(load, "first")...)
	l.exits(0, append(load, "first", "--replace")...)
	l.bothGive("1\t2\n2\t2\n3\t2\n4\t1\n5\t1\n6\t1\n", "SELECT n, k FROM fed")

	// The ledger outlives Spark's commits and its upkeep. The rows can then only be counted.
	l.compact("fed")
	l.exits(0, append(load, "first", "second")...)
	l.bothGive("4\n5\n6\n", query)
	l.asWritten("DELETE FROM fed WHERE n = 4")
	l.fails(1, "may be gone", append(load, "second")...)
	l.write("second", "7\n8\n")
	l.fails(1, "--overwrite", append(load, "second", "--replace")...)
	l.exits(0, append(load, "second", "--overwrite")...)
	l.bothGive("7\n8\n", query)
	if got := l.inSkep("SHOW LOADS fed"); !strings.HasPrefix(got, "first\tk=2\t3\t") || !strings.Contains(got, "\nsecond\tk=1\t2\t") || strings.Count(got, "\n") != 2 {
		l.Errorf("the ledgers are\n%s", got)
	}

	// A row that has been updated has left its source's files.
	l.asWritten("UPDATE fed SET n = 9 WHERE n = 8")
	l.write("second", "10\n")
	l.fails(1, "--overwrite", append(load, "second", "--replace")...)

	// An empty partition's ledger is void, and stays so when other rows come.
	l.asWritten("DELETE FROM fed WHERE k = 1")
	l.inSkep("INSERT INTO fed VALUES (1, 0), (1, 0)")
	l.exits(0, append(load, "second")...)
	l.bothGive("0\n0\n10\n", query)
}

// loadAfterRollbacks has ledgers, which are properties, outlive the snapshots that wrote them.
func (l lake) loadAfterRollbacks() {
	l.asWritten("CREATE TABLE undone (n INT) USING iceberg", "INSERT INTO undone VALUES (0), (0)", "ALTER TABLE undone CREATE TAG before")
	l.write("n.hql", "CREATE TABLE src (n INT)")
	load, query := l.into("undone", "--ddl", "n.hql", "feed"), "SELECT n FROM undone WHERE n > 0"
	goBack := func(tag string) {
		l.asWritten("CALL system.set_current_snapshot(table => 'default.undone', ref => '" + tag + "')")
	}

	l.write("feed", "1\n")
	l.exits(0, load...)
	goBack("before")
	l.exits(0, load...)
	l.bothGive("1\n", query)

	l.asWritten("ALTER TABLE undone CREATE TAG loaded")
	l.write("feed", "2\n")
	l.exits(0, append(load, "--replace")...)
	goBack("loaded")
	l.fails(1, "may be gone", append(load, "--replace")...)
	l.exits(0, append(load, "--overwrite")...)
	l.bothGive("2\n", query)

	// An overwrite retires what was loaded under an earlier partitioning.
	l.asWritten("ALTER TABLE undone ADD PARTITION FIELD truncate(10, n)")
	l.compact("undone")
	l.exits(0, append(load, "--overwrite")...)
	l.write("feed", "3\n")
	l.exits(0, append(load, "--replace")...)
	l.write("feed", "2\n")
	l.exits(0, append(load, "--replace")...)
	l.bothGive("2\n", query)

	// A table's own directory is no feed, and shows nothing once another table has been there.
	dir := l.warehouse + "/undone"
	l.fails(2, "no ledger can follow them", l.into("undone", dir)...)
	l.asWritten("DROP TABLE undone", "CREATE TABLE undone (n INT) USING iceberg")
	l.fails(1, "the metadata of several tables", "query", dir, "-e", "SELECT * FROM t")
}

func (l lake) loadHiddenPartitions() {
	l.inSkep("CREATE TABLE daily (n INT, at TIMESTAMP) PARTITIONED BY SPEC (day(at)) STORED BY ICEBERG")
	load, query := l.into("daily", "pay.csv"), "SELECT n FROM daily"
	send := func(days ...int) {
		text := "n,at\n"
		for _, day := range days {
			text += fmt.Sprintf("%d,2024-01-%02d 03:04:05\n", day, day%10)
		}
		l.write("pay.csv", text)
	}

	// A name that comes every day costs no other day its rows. A resend goes from all the days that it fed.
	send(1)
	l.exits(0, load...)
	send(2, 3)
	l.exits(0, append(load, "--replace")...)
	send(12)
	l.exits(0, append(load, "--replace")...)
	l.bothGive("1\n12\n", query)

	// Under a new partitioning, what was loaded is still known.
	l.asWritten("ALTER TABLE daily ADD PARTITION FIELD truncate(100, n)")
	l.exits(0, load...)
	l.compact("daily")
	l.exits(0, load...)
	l.bothGive("1\n12\n", query)
	send(22)
	l.fails(1, "earlier partitioning", append(load, "--replace")...)
	send(4)
	l.exits(0, load...)
	l.bothGive("1\n12\n4\n", query)
}

// loadAtOnce commits another load while one is being read.
func (l lake) loadAtOnce() {
	l.inSkep("CREATE TABLE raced (n BIGINT, s STRING) STORED BY ICEBERG")
	l.write("t.hql", numbersDDL)
	l.write("other.txt", "0,x\n")
	slow := l.beginLoad(l.into("raced")...)
	l.exits(0, l.into("raced", "--ddl", "t.hql", "other.txt")...)
	slow.finish()
	l.exits(0, l.into("raced", "--ddl", "t.hql", "other.txt")...)
	l.bothGive("100001\n", "SELECT count(*) FROM raced")

	l.inSkep("CREATE TABLE doubled (n BIGINT, s STRING) STORED BY ICEBERG")
	slow = l.beginLoad(l.into("doubled")...)
	l.beginLoad(l.into("doubled")...).finish()
	check(l, slow.input.Close())
	slow.says("another program has just changed")
	_ = slow.Wait()
	l.bothGive("100000\n", "SELECT count(*) FROM doubled")
}
