//go:build system

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	fullAcid   = " STORED AS ORC TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true')"
	insertOnly = " TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only', 'no_auto_compaction'='true')"
	// Hive's map joins need a JVM of their own.
	inHive = "SET hive.exec.dynamic.partition.mode=nonstrict; SET hive.auto.convert.join=false; SET hive.merge.cardinality.check=false;"
)

func (h securedHive) useTransactions() {
	// A metastore of Hive 3 makes its tables of statistics when they are first used, and its compactor needs them.
	h.sql("", "CREATE DATABASE tx; CREATE TABLE tx.t (n INT) PARTITIONED BY (k INT); ALTER TABLE tx.t ADD PARTITION (k=1); DROP TABLE tx.t")
	h.run("in turns", securedHive.changeInTurns)
	h.run("every type", securedHive.changeEveryType)
	h.run("converted", securedHive.changeOriginalFiles)
	h.run("definitions", securedHive.defineTransactional)
	h.run("loads", securedHive.loadTransactional)
	h.run("at once", securedHive.changeAtOnce)
	h.run("compaction", securedHive.triggerCompaction)
	h.run("kills", securedHive.killATransaction)
}

func (h securedHive) eventually(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("%s: it has not happened\n%s", what, h.exits(0, h.args("SHOW COMPACTIONS")...))
		}
	}
}

// compactions returns the states of those of a table of the database tx.
func (h securedHive) compactions(table string) (states []string) {
	for line := range strings.Lines(h.exits(0, h.args("SHOW COMPACTIONS")...)) {
		if fields := strings.Split(line, "\t"); fields[1] == "tx" && fields[2] == table {
			states = append(states, fields[5])
		}
	}
	return states
}

// compact does not wait for the cleaner, so the next step meets old folders and new ones.
func (h securedHive) compact(table, partition, kind string) {
	h.Helper()
	h.exits(0, h.direct(fmt.Sprintf("ALTER TABLE tx.%s %s COMPACT '%s'", table, partition, kind))...)
	h.eventually("the compaction of "+table, func() bool {
		states := h.compactions(table)
		if slices.Contains(states, "failed") {
			h.Fatalf("Hive cannot compact %s:\n%s", table, h.exits(0, h.args("SHOW COMPACTIONS")...))
		}
		return !slices.Contains(states, "initiated") && !slices.Contains(states, "working")
	})
}

// changeInTurns has skep and Hive change some tables. A plain table of a local warehouse is the model.
func (h securedHive) changeInTurns() {
	const columns = " (id INT, n INT) PARTITIONED BY (k INT)"
	random := rand.New(rand.NewPCG(7, uint64(h.name[4])))
	rows := func() string {
		var values []string
		for _, id := range random.Perm(30)[:8] {
			values = append(values, fmt.Sprintf("%d, %d, %d", id, random.IntN(100), id%2))
		}
		return "SELECT stack(8, " + strings.Join(values, ", ") + ") AS (id, n, k)"
	}
	statements := map[rune]func() string{
		'i': func() string { return "INSERT INTO tx.@ PARTITION (k) " + rows() },
		'o': func() string {
			return "INSERT OVERWRITE TABLE tx.@ PARTITION (k=1) SELECT id, n + 1 FROM tx.@ WHERE k = 0"
		},
		'u': func() string { return fmt.Sprintf("UPDATE tx.@ SET n = n + 100 WHERE id %% 3 = %d", random.IntN(3)) },
		'd': func() string { return fmt.Sprintf("DELETE FROM tx.@ WHERE id %% 5 = %d", random.IntN(5)) },
		'm': func() string {
			return "MERGE INTO tx.@ AS t USING (" + rows() + ") s ON t.id = s.id WHEN MATCHED AND s.n < 30 THEN DELETE " +
				"WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.n, s.k)"
		},
	}

	appends := "iIo:i"
	if h.name == "hive3" {
		appends = "iIoi" // 3.1.3 compacts no insert-only table, not even its own: its worker runs a query in a session that it never starts
	}

	// Hive makes the changes in capitals. A dot is a minor compaction, and a colon a major one.
	for _, trial := range []struct{ name, clauses, steps string }{
		{"plain", fullAcid, "iIuDm.Ud:mOuoD"},
		{"bucketed", " CLUSTERED BY (id) INTO 3 BUCKETS" + fullAcid, "IiUdM.u:d"},
		{"appended", " STORED AS PARQUET" + insertOnly, appends},
	} {
		model := func(script string) string { return sortedLines(h.exits(0, "--warehouse", "model", "-e", script)) }
		model("CREATE DATABASE IF NOT EXISTS tx; CREATE TABLE tx." + trial.name + columns)
		h.exits(0, h.direct("CREATE TABLE tx."+trial.name+columns+trial.clauses)...)

		for at, step := range trial.steps {
			if kind := map[rune]string{'.': "minor", ':': "major"}[step]; kind != "" {
				h.compact(trial.name, "PARTITION (k=0)", kind)
			} else {
				statement := strings.ReplaceAll(statements[step|' '](), "@", trial.name)
				if model(statement); step < 'a' {
					h.sql("", inHive+statement)
				} else {
					h.exits(0, h.direct(statement)...)
				}
			}

			query := "SELECT * FROM tx." + trial.name
			if got, want := h.agree(query), model(query); got != want {
				h.Fatalf("after %s, %s has\n%s\nand should have\n%s", trial.steps[:at+1], trial.name, got, want)
			}
		}
		h.agree("SELECT count(*) FROM tx." + trial.name)
		h.agree("SELECT k, n FROM tx." + trial.name + " WHERE id BETWEEN 5 AND 20 AND k = 0")
	}
}

func (h securedHive) changeEveryType() {
	columns := h.putEveryType("tx.source")
	h.exits(0, h.direct("CREATE TABLE tx.typed ("+columns+")"+fullAcid+"; INSERT INTO tx.typed SELECT * FROM tx.source")...)
	h.sql("", "SET hive.vectorized.execution.enabled=false; UPDATE tx.typed SET id = id + 100 WHERE id % 2 = 0")
	h.exits(0, h.direct("UPDATE tx.typed SET id = id % 100")...)
	h.compact("typed", "", "major")
	h.want(h.exits(0, h.direct("SELECT * FROM tx.source ORDER BY id")...), h.direct("SELECT * FROM tx.typed ORDER BY id")...)
}

// changeOriginalFiles is about the rows that have no ids of their own: those from before a conversion, and those of LOAD DATA.
func (h securedHive) changeOriginalFiles() {
	dir := h.warehouse + "/originals"
	h.sql("", fmt.Sprintf(`CREATE EXTERNAL TABLE tx.late (id INT) STORED AS ORC LOCATION '%s/late'; INSERT INTO tx.late SELECT explode(array(7, 8));
CREATE EXTERNAL TABLE tx.old (id INT) STORED AS ORC LOCATION '%[1]s/old';
INSERT INTO tx.old SELECT explode(array(1, 2, 3)); INSERT INTO tx.old SELECT explode(array(4, 5, 6));
ALTER TABLE tx.old SET TBLPROPERTIES ('EXTERNAL'='false', 'transactional'='true', 'no_auto_compaction'='true');
LOAD DATA INPATH '%[1]s/late/000000_0' INTO TABLE tx.old; DELETE FROM tx.old WHERE id IN (1, 5, 7)`, dir))
	h.bothGive("2\n3\n4\n6\n8\n", "SELECT * FROM tx.old")
	h.exits(0, h.direct("UPDATE tx.old SET id = id + 10 WHERE id IN (2, 6, 8)")...)
	h.bothGive("12\n16\n18\n3\n4\n", "SELECT * FROM tx.old")

	h.fails(1, "only its metastore knows", "query", dir+"/old", "-e", "SELECT * FROM t")
	h.want("53\n", "query", dir+"/old", "--hiveconf", "skep.acid.all.committed=true", "-e", "SELECT sum(id) FROM t")
	h.compact("old", "", "major")
	h.bothGive("12\n16\n18\n3\n4\n", "SELECT * FROM tx.old")
}

func (h securedHive) defineTransactional() {
	h.exits(0, h.direct(`USE tx; SET hive.create.as.acid=true; SET hive.create.as.insert.only=true;
CREATE TABLE made PARTITIONED BY (k) STORED AS ORC AS SELECT 1 AS n, 2 AS k; CREATE TABLE texts AS SELECT 'a' AS s;
ALTER TABLE made ADD COLUMNS (s STRING); ALTER TABLE made ADD PARTITION (k=3); INSERT INTO made PARTITION (k=3) VALUES (4, 'b');
FROM made INSERT INTO texts SELECT 'c' INSERT INTO made PARTITION (k=5) SELECT n, s`)...)
	h.sql("", "DELETE FROM tx.made WHERE k = 5 AND n = 1")
	h.bothGive("1\tNULL\t2\n4\tb\t3\n4\tb\t5\n", "SELECT * FROM tx.made")
	h.want("NULL\n", h.direct("SET skep.strict=true; SELECT s FROM tx.made WHERE k = 2")...)
	h.bothGive("a\nc\nc\n", "SELECT * FROM tx.texts")

	h.exits(0, h.direct("USE tx; ALTER TABLE made DROP PARTITION (k=2); TRUNCATE TABLE made PARTITION (k=3); ALTER TABLE made RENAME TO renamed")...)
	h.bothGive("4\tb\t5\n", "SELECT * FROM tx.renamed")
	h.sql("", "TRUNCATE TABLE tx.texts")
	h.bothGive("", "SELECT * FROM tx.texts")

	h.write("lint.hql", "TRUNCATE TABLE tx.texts; UPDATE tx.renamed SET n = 1")
	h.exits(0, "lint", "--metastore", h.metastore, "lint.hql")
	for _, refused := range []string{"DELETE FROM tx.texts", "ANALYZE TABLE tx.texts COMPUTE STATISTICS", "ALTER TABLE tx.texts REPLACE COLUMNS (n INT)"} {
		h.write("lint.hql", refused)
		h.exits(1, "lint", "--metastore", h.metastore, "lint.hql")
	}
	h.fails(1, "insert-only", h.direct("DELETE FROM tx.texts")...)
	h.fails(1, "--server", h.direct("LOAD DATA LOCAL INPATH 'every.txt' INTO TABLE tx.texts")...)
	h.fails(1, "--server", h.direct("ALTER TABLE tx.texts SET TBLPROPERTIES ('transactional'='false')")...)
	h.fails(1, "STORED AS ORC", h.direct("CREATE TRANSACTIONAL TABLE tx.wrong (n INT) STORED AS PARQUET")...)
	h.exits(0, h.direct("DROP TABLE tx.renamed; CREATE TRANSACTIONAL TABLE tx.renamed STORED AS ORC AS SELECT 9 AS n")...)
	h.bothGive("9\n", "SELECT * FROM tx.renamed")

	h.exits(0, h.direct("CREATE TABLE tx.twin LIKE tx.renamed; ALTER TABLE tx.twin ADD COLUMNS (m INT); INSERT INTO tx.twin VALUES (1, 2)")...)
	h.fails(1, "neither reorders", h.direct("ALTER TABLE tx.twin CHANGE m m INT FIRST")...)
	h.sql("", "UPDATE tx.twin SET m = 3")
	h.bothGive("1\t3\n", "SELECT * FROM tx.twin")
}

func (h securedHive) loadTransactional() {
	h.write("n.hql", "CREATE TABLE src (n INT)")
	for table, buckets := range map[string]string{"fed": "", "fed_buckets": " CLUSTERED BY (n) INTO 2 BUCKETS"} {
		h.exits(0, h.direct("CREATE TABLE tx."+table+" (n INT) PARTITIONED BY (k INT)"+buckets+fullAcid)...)
		load, query := slices.Clip(h.into("tx."+table, "--ddl", "n.hql", "--partition", "k=1")), "SELECT n FROM tx."+table
		h.write("first", "1\n2\n3\n")
		h.write("second", "4\n5\n")
		h.exits(0, append(load, "first", "second")...)
		h.sql("", "INSERT INTO tx."+table+" PARTITION (k=1) SELECT 6")
		h.compact(table, "PARTITION (k=1)", "major")
		h.exits(0, append(load, "first", "second")...)

		h.write("first", "7\n")
		h.fails(1, "--replace", append(load, "first")...)
		h.exits(0, append(load, "first", "--replace")...)
		h.bothGive("4\n5\n6\n7\n", query)

		h.exits(0, h.direct("DELETE FROM tx."+table+" WHERE n IN (4, 6)")...)
		h.fails(1, "may be gone", append(load, "second")...)
		h.write("second", "8\n")
		h.fails(1, "--overwrite", append(load, "second", "--replace")...)
		h.exits(0, append(load, "second", "--overwrite")...)
		h.bothGive("8\n", query)
	}
}

func (h securedHive) changeAtOnce() {
	h.exits(0, h.direct("CREATE TABLE tx.shared (n BIGINT, s STRING)"+fullAcid+"; INSERT INTO tx.shared SELECT 0, 'old'")...)
	const total = "SELECT count(*), sum(n) FROM tx.shared"

	// An open write keeps out neither readers nor other inserts, and none of them sees it.
	load := h.beginLoad(h.into("tx.shared")...)
	h.sql("", "INSERT INTO tx.shared SELECT 0, 'hive'")
	h.bothGive("2\t0\n", total)
	load.finish()
	h.bothGive("100002\t5000050000\n", total)

	// An update waits for another, and then starts from its rows.
	h.write("gate.sh", fmt.Sprintf("touch %s/updating; until [ -e %[1]s/updated ]; do sleep 0.1; done; cat", h.dir))
	hives := h.begin(h.args(inHive + "MERGE INTO tx.shared AS t USING (SELECT TRANSFORM('old') USING 'sh " + h.dir + "/gate.sh' AS s) g " +
		"ON t.s = g.s WHEN MATCHED THEN UPDATE SET n = t.n + 1")...)
	h.awaitFile("updating")
	ours := h.begin(h.direct("UPDATE tx.shared SET n = n + 10 WHERE s = 'old'")...)
	ours.says("waiting for lock")
	// It loses its lease meanwhile, as to a TRUNCATE.
	h.exits(0, "-e", "dfs -rm -r -skipTrash "+h.warehouse+"*/tx.db/shared/.skep-lease")
	h.write("updated", "")
	hives.finish()
	ours.finish()
	h.bothGive("11\n", "SELECT n FROM tx.shared WHERE s = 'old'")

	const count = 4
	var rivals []running
	for range count {
		rivals = append(rivals, h.begin(h.direct("UPDATE tx.shared SET n = n + 1 WHERE s = 'old'")...))
	}
	for _, rival := range rivals {
		rival.finish()
	}
	h.bothGive(fmt.Sprintln(11+count), "SELECT n FROM tx.shared WHERE s = 'old'")

	// A write that Hive aborts meanwhile commits nothing.
	h.write("t.hql", numbersDDL)
	load = h.beginLoad(h.into("tx.shared", "--overwrite")...)
	locks := h.exits(0, h.args("USE tx; SHOW LOCKS shared")...) // it finds none by a name with a database
	_, rest, isLocked := strings.Cut(locks, "\tEXCLUSIVE\t")
	if !isLocked {
		h.Fatalf("the load has no lock:\n%s", locks)
	}
	h.sql("", "ABORT TRANSACTIONS "+strings.Fields(rest)[0])
	check(h, load.input.Close())
	if said, _ := io.ReadAll(load.said); load.Wait() == nil || !strings.Contains(string(said), "skep has changed nothing") {
		h.Errorf("an aborted load says %q", said)
	}
	h.bothGive(fmt.Sprintf("100002\t%d\n", 5000050011+count), total)
}

func (h securedHive) triggerCompaction() {
	const eager = " STORED AS ORC TBLPROPERTIES ('transactional'='true', 'compactorthreshold.hive.compactor.delta.num.threshold'='2');"
	h.exits(0, h.direct("USE tx; CREATE TABLE busy (n INT)"+eager+"CREATE TABLE busy_days (n INT) PARTITIONED BY (k STRING)"+eager+
		strings.Repeat("INSERT INTO busy SELECT 1; INSERT INTO busy_days SELECT 1, 'a/b';", 3))...)
	for _, table := range []string{"busy", "busy_days"} {
		h.eventually("the cleaning of "+table, func() bool { return slices.Contains(h.compactions(table), "succeeded") })
		h.bothGive("1\n1\n1\n", "SELECT n FROM tx."+table)
	}
}

// killATransaction kills a load before each of its requests to the metastore. It replaces a source in one partition, and adds another.
func (h securedHive) killATransaction() {
	k := newMetastoreKiller(h.user, h.metastorePort, ";principal=hive/_HOST")
	h.exits(0, h.direct("CREATE TABLE tx.steps (n BIGINT) PARTITIONED BY (k INT)"+fullAcid)...)
	h.write("t.hql", numbersDDL)
	load := []string{"convert", "--into", "tx.steps", "--ddl", "t.hql", "in.txt", "--replace", "-e", "SELECT n, k FROM t LATERAL VIEW explode(array(0, int(n))) e AS k"}

	old, kills := "", 0
	for step := int64(1); ; step++ {
		h.write("in.txt", fmt.Sprint(step, ",x\n"))
		finished := k.run(step, load...)

		rows := fmt.Sprintf("0\t%d\n%[1]d\t%[1]d\n", step)
		if seen := sortedLines(h.exits(0, h.args("SELECT k, n FROM tx.steps")...)); seen != old && seen != rows {
			h.Fatalf("after step %d Hive sees %q, and the old rows were %q", step, seen, old)
		}
		h.exits(0, append(load, "--metastore", h.metastore)...)
		h.want(rows, h.direct("SELECT k, n FROM tx.steps ORDER BY k")...)
		if finished {
			break
		}

		kills++
		h.exits(0, h.direct("DROP TABLE tx.steps; CREATE TABLE tx.steps (n BIGINT) PARTITIONED BY (k INT)"+fullAcid)...)
		h.write("in.txt", "999,x\n")
		h.exits(0, append(load, "--metastore", h.metastore)...)
		old = "0\t999\n999\t999\n"
	}
	if h.Logf("killed %d times", kills); kills < 20 {
		h.Errorf("the load was killed only %d times", kills)
	}
}
