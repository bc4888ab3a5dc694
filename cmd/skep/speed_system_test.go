//go:build system && bench

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() { javaOptions = nil } // Hive gets its best compiler

// TestSpeedOnACluster prints the table of that name in docs/performance.md. It checks answers, and no times.
func TestSpeedOnACluster(t *testing.T) {
	r, partner := startRealm(t), startSSHD(t)
	h := r.startHive(t, "4", partner.client(t, partner.port))
	fmt.Println("| Work | skep, ms | Hive, ms | Lead |")

	h.run("feed", func(h securedHive) { h.raceTheFeed(partner) })
	h.run("ACID", securedHive.raceTransactions)
	t.Run("Iceberg", func(t *testing.T) { startLake(t).raceSpark() })
	h.run("ledger", securedHive.growTheLedger)
	h.run("night", func(h securedHive) { h.raceTheNight(r.startHive(h.T, "2", newUser(h.T))) })
	h.run("memory", securedHive.growTheNight)
}

func (h securedHive) raceTheFeed(partner sshd) {
	const records, days = 3_000_000, 20_000
	const tuned = "SET mapreduce.local.map.tasks.maximum=2; SET mapreduce.task.io.sort.mb=100; SET hive.stats.autogather=false;"

	h.write("pay.gz", mailboxFeed(h.T, records, records))
	feed := "sftp://127.0.0.1:" + partner.port + h.dir + "/pay.gz"
	h.write("pay.hql", h.exits(0, "sniff", feed, "--encoding", "GBK"))
	// Hive has no SFTP, so it gets a copy beforehand.
	h.sql("", payDDL+";"+strings.Replace(readFile(h, h.dir, "pay.hql"), feed, h.warehouse+"/pay", 1))
	h.sql("", "LOAD DATA LOCAL INPATH '"+h.dir+"/pay.gz' INTO TABLE default.pay")
	h.race("Load the feed into ORC", "",
		h.into("ods.pay", feed, "--ddl", "pay.hql", "--expect", "count(*) = trailer[1]", "--partition", "dt=skep", "--overwrite"),
		h.args(tuned+"INSERT OVERWRITE TABLE ods.pay PARTITION (dt='hive') SELECT * FROM default.pay"))
	h.bothGive(fmt.Sprintf("hive\t%d\nskep\t%[1]d\n", records), "SELECT dt, count(DISTINCT id) FROM ods.pay GROUP BY dt")

	query := "SELECT shop, sum(paid) FROM ods.pay WHERE dt = 'hive' GROUP BY shop"
	h.race("Group-by on that partition", "百億\t750000.00\n", h.direct(query), h.args(tuned+query))

	h.sql("", "CREATE TABLE days (n BIGINT) PARTITIONED BY (dt STRING)")
	h.write("t.hql", numbersDDL)
	h.write("days.txt", numbers(days))
	h.exits(0, h.into("days", "--ddl", "t.hql", "days.txt", "-e", "SELECT n, string(date_add('1980-01-01', int(n))) AS dt FROM t")...)
	query = "SELECT n FROM days WHERE dt = '2024-01-02'"
	h.race(fmt.Sprint("One day of ", days, " partitions"), "16072\n", h.direct(query), h.args(query))
}

// growTheLedger times loads beside the ledgers of many files and of many partitions.
func (h securedHive) growTheLedger() {
	const files, days = 10_000, 20_000
	timed := func(work string, args ...string) {
		start := time.Now()
		h.exits(0, args...)
		fmt.Printf("| %s | %d |\n", work, time.Since(start).Milliseconds())
	}

	h.sql("", "CREATE TABLE busy (n BIGINT, s STRING) PARTITIONED BY (dt STRING); CREATE TABLE long (n BIGINT) PARTITIONED BY (dt STRING)")
	h.write("t.hql", numbersDDL)
	for n := range files {
		h.write(fmt.Sprint("small/", n), fmt.Sprint(n, ",x\n"))
	}
	busy := slices.Clip(h.into("busy", "--ddl", "t.hql", "--partition", "dt=1"))
	timed("10,000 files into one partition", append(busy, "small")...)
	timed("The same again", append(busy, "small")...)

	long := slices.Clip(h.into("long", "--ddl", "t.hql", "-e", "SELECT n, string(date_add('1980-01-01', int(n))) AS dt FROM t"))
	h.write("days.txt", numbers(days))
	timed("One file into 20,000 partitions", append(long, "days.txt")...)
	for _, mode := range []string{"--append", "--replace"} {
		h.write("late.txt", fmt.Sprint(days+1, ",", mode, "\n"))
		timed("One more file in that partition, "+mode, append(busy, "late.txt", mode)...)
		timed("One more file beside those partitions, "+mode, append(long, "late.txt", mode)...)
	}
	h.want(fmt.Sprintf("%d\n%d\n", files+1, days+1), h.direct("SELECT count(*) FROM busy; SELECT count(*) FROM long")...)
}

// race runs two commands in turn, and prints their median times. The first round warms the servers.
func (h securedHive) race(work, want string, ours, hives []string) {
	const rounds = 5
	var times [2][]time.Duration
	for range rounds + 1 {
		for i, args := range [][]string{ours, hives} {
			start := time.Now()
			got := h.exits(0, args...)
			if times[i] = append(times[i], time.Since(start)); !strings.HasPrefix(got, want) {
				h.Fatalf("%q gives %q, want %q", args, got, want)
			}
		}
	}
	median := func(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all[1:]))[rounds/2] }
	printRace(work, median(times[0]), median(times[1]))
}

func printRace(work string, skep, hive time.Duration) {
	fmt.Printf("| %s | %d | %d | %.2f |\n", work, skep.Milliseconds(), hive.Milliseconds(), float64(hive)/float64(skep))
}
