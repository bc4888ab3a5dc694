//go:build system

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// lake is a metastore, and a Spark that keeps Iceberg tables there. Both skep and Spark are in Shanghai.
type lake struct {
	engine
	port, metastore string
}

func startLake(t *testing.T) lake {
	server, port := newUser(t), freePort(t)
	l := lake{engine: engine{user: newUser(t, "TZ=Asia/Shanghai"), name: "spark", isSpark: true}, port: freePort(t)}
	l.url, l.warehouse, l.metastore = "hive2://127.0.0.1:"+port, server.dir+"/warehouse", "thrift://127.0.0.1:"+l.port
	server.write("hive-site.xml", hadoopConf(append(metastoreSite(t, l.warehouse), "hive.metastore.disallow.incompatible.col.type.changes", "false")...))
	serve(t, jvm(t, "3", server.dir, metastoreWithLocks(server, "3", l.port)...), "Starting hive metastore")
	l.await(l.direct("SHOW DATABASES")...)

	home := project(t, "bin/spark-4.1.2", "pyspark")
	spark := exec.CommandContext(t.Context(), home+"/bin/spark-submit", "--master", "local[2]", "--driver-class-path", classes("Iceberg"),
		"--driver-java-options", strings.Join(javaOptions, " ")+" -Duser.timezone=Asia/Shanghai -Djava.io.tmpdir="+l.dir,
		"-c", "spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
		"-c", "spark.sql.catalog.spark_catalog=org.apache.iceberg.spark.SparkSessionCatalog", "-c", "spark.sql.catalog.spark_catalog.type=hive",
		"-c", "spark.sql.catalog.spark_catalog.cache-enabled=false", "-c", "spark.hadoop.hive.metastore.uris="+l.metastore,
		"-c", "spark.ui.enabled=false", "-c", "spark.sql.shuffle.partitions=2", "-c", "spark.sql.sources.partitionOverwriteMode=dynamic",
		"-c", "spark.hadoop.hive.exec.scratchdir="+l.dir+"/scratch", "-c", "spark.sql.warehouse.dir="+l.warehouse,
		"--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal",
		"--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1", "--hiveconf", "hive.server2.thrift.port="+port)
	spark.Env = l.with("SPARK_HOME="+home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_SCALA_VERSION=2.13").env
	l.start(spark, "HiveThriftServer2 started")
	return l
}

func TestIceberg(t *testing.T) {
	t.Parallel()
	l := startLake(t)
	for _, part := range []struct {
		name string
		run  func(lake)
	}{
		{"in turns", lake.changeInTurns}, {"every type", lake.passEveryType}, {"rare types", lake.passRareTypes},
		{"static keys", lake.nameKeys}, {"loads", lake.keepLedgers}, {"hidden loads", lake.loadHiddenPartitions},
		{"rollbacks", lake.loadAfterRollbacks}, {"evolution", lake.evolve}, {"pruning", lake.prune},
		{"migrated", lake.readMigrated}, {"at once", lake.commitAtOnce}, {"loads at once", lake.loadAtOnce},
		{"kills", lake.killACommit}, {"refusals", lake.refuseTheRest},
	} {
		t.Run(part.name, func(t *testing.T) {
			inner := l
			inner.T = t
			part.run(inner)
		})
	}
}

func (l lake) direct(script string) []string {
	return []string{"--metastore", l.metastore, "-e", script}
}

func (l lake) inSkep(script string) string {
	l.Helper()
	return sortedLines(l.exits(0, l.direct(script)...))
}

// inSpark gives the rows of the last statement.
func (l lake) inSpark(statements ...string) string {
	l.Helper()
	last := len(statements) - 1
	l.asWritten(statements[:last]...)
	return sortedLines(l.exits(0, l.args(statements[last])...))
}

func (l lake) agree(query string) string {
	l.Helper()
	ours := l.inSkep(query)
	if sparks := l.inSpark(query); ours != sparks {
		l.Errorf("%s\nSpark gives\n%s\nskep gives\n%s", query, sparks, ours)
	}
	return ours
}

func (l lake) bothGive(want, query string) {
	l.Helper()
	if got := l.agree(query); got != want {
		l.Errorf("%s gives %q, want %q", query, got, want)
	}
}

const mergeOnRead = "'write.delete.mode'='merge-on-read', 'write.update.mode'='merge-on-read'"

// changeInTurns has skep and Spark change some tables. A plain table of a local warehouse is the model.
func (l lake) changeInTurns() {
	random := rand.New(rand.NewPCG(5, 8))
	insert := func() string {
		var values []string
		for _, id := range random.Perm(30)[:8] {
			values = append(values, fmt.Sprintf("(%d, %d, %d)", id, random.IntN(100), id%3))
		}
		return "INSERT INTO @ VALUES " + strings.Join(values, ", ")
	}
	statements := map[rune]func() string{
		'i': insert,
		'o': func() string { return "INSERT OVERWRITE TABLE @ SELECT id, n + 1, k FROM @ WHERE k = 1 AND id > 3" },
		'u': func() string { return fmt.Sprintf("UPDATE @ SET n = n + 100 WHERE id %% 4 = %d", random.IntN(4)) },
		'd': func() string { return fmt.Sprintf("DELETE FROM @ WHERE id %% 5 = %d", random.IntN(5)) },
	}

	// Spark makes the changes in capitals. A dot is a compaction, and then the old snapshots expire.
	for _, trial := range []struct{ name, columns, properties, steps string }{
		{"parted", "(id INT, n INT) PARTITIONED BY (k INT)", mergeOnRead, "iIDiUoDi.oUi"},
		{"by_partition", "(id INT, n INT) PARTITIONED BY (k INT)", mergeOnRead + ", 'write.delete.granularity'='partition', 'write.format.default'='orc'", "IiDUo.D"},
		{"whole", "(id INT, n INT, k INT)", mergeOnRead + ", 'write.format.default'='avro'", "IiDUoiD."},
		{"older", "(id INT, n INT) PARTITIONED BY (k INT)", "'format-version'='1'", "iIDoU.io"},
	} {
		model := func(script string) string { return sortedLines(l.exits(0, "--warehouse", "model", "-e", script)) }
		model("CREATE TABLE " + trial.name + trial.columns)
		l.inSkep(fmt.Sprintf("CREATE TABLE %s %s STORED BY ICEBERG TBLPROPERTIES (%s)", trial.name, trial.columns, trial.properties))

		query := "SELECT * FROM " + trial.name
		for at, step := range trial.steps {
			if step == '.' {
				l.compact(trial.name)
			} else if statement := strings.ReplaceAll(statements[step|' '](), "@", trial.name); step < 'a' {
				model(statement)
				l.asWritten(statement)
			} else {
				model(statement)
				l.inSkep(statement)
			}
			if got, want := l.agree(query), model(query); got != want {
				l.Fatalf("after %s, %s has\n%s\nand should have\n%s", trial.steps[:at+1], trial.name, got, want)
			}
		}
		l.agree("SELECT count(*), min(n), max(n) FROM " + trial.name)

		// A copy of its directory needs no metastore.
		check(l, os.CopyFS(filepath.Join(l.dir, trial.name), os.DirFS(filepath.Join(l.warehouse, trial.name))))
		check(l, os.RemoveAll(filepath.Join(l.warehouse, trial.name)))
		l.exits(0, "convert", trial.name, "--to", "copy.parquet")
		for _, input := range []string{trial.name, "copy.parquet"} {
			if got := sortedLines(l.exits(0, "query", input, "-e", "SELECT * FROM t")); got != model(query) {
				l.Errorf("%s of %s has\n%s", input, trial.name, got)
			}
		}
	}
}

func (l lake) passEveryType() {
	const columns = `id INT, ok BOOLEAN, big BIGINT, f FLOAT, d DOUBLE, small DECIMAL(6,2), wide DECIMAL(38,4), s STRING, raw BINARY, day DATE,
local %s, instant %s, list ARRAY<INT>, pairs MAP<INT,STRING>, part STRUCT<n:INT,tags:ARRAY<STRING>>`
	const values = `SELECT 1, true, -9000000000, 0.5, -1.25, -12.51, 1234567890123456789012345678901234.5678, '百億, and over sixteen characters', unhex('00FF'),
DATE '1500-06-15', '1500-06-15 12:00:00.5', '1988-09-11 03:30:00.123456', array(1, NULL), map(7, 'a'), named_struct('n', 1, 'tags', array('b'))`
	const shown = `SELECT id, ok, big, f, d, CAST(small AS STRING), CAST(wide AS STRING), s, hex(raw), CAST(day AS STRING), CAST(local AS STRING), CAST(instant AS STRING),
list[0], list[1], pairs[7], part.n, part.tags[0] FROM `
	const want = "1\ttrue\t-9000000000\t0.5\t-1.25\t-12.51\t1234567890123456789012345678901234.5678\t百億, and over sixteen characters\t00FF\t1500-06-15\t" +
		"1500-06-15 12:00:00.5\t1988-09-11 03:30:00.123456\t1\tNULL\ta\t1\tb\n"
	nulls := "2" + strings.Repeat("\tNULL", 16) + "\n"

	for _, format := range []string{"parquet", "orc", "avro"} {
		l.asWritten(fmt.Sprintf("CREATE TABLE in_%s ("+columns+") USING iceberg TBLPROPERTIES ('write.format.default'='%[1]s')", format, "TIMESTAMP_NTZ", "TIMESTAMP"),
			"SET spark.sql.storeAssignmentPolicy=ANSI",
			"INSERT INTO in_"+format+" "+strings.NewReplacer("'1500-06-15 12", "TIMESTAMP_NTZ '1500-06-15 12", "'1988", "TIMESTAMP '1988").Replace(values),
			"INSERT INTO in_"+format+" (id) VALUES (2)")
		l.bothGive(want+nulls, shown+"in_"+format)
	}

	// Each type is also a key, and Spark prunes by skep's keys and bounds.
	l.inSkep(fmt.Sprintf("CREATE TABLE typed ("+columns+") PARTITIONED BY SPEC (ok, bucket(4, big), bucket(2, small), truncate(100, wide), truncate(2, s), raw, "+
		"month(day), hour(local), day(instant), bucket(3, instant)) STORED BY ICEBERG; INSERT INTO typed SELECT * FROM in_orc", "TIMESTAMP", "TIMESTAMP WITH LOCAL TIME ZONE"))
	l.bothGive(want+nulls, shown+"typed")
	l.bothGive(want, shown+`typed WHERE ok AND big = -9000000000 AND f = 0.5 AND d < 0 AND small = -12.51 AND wide > 1 AND s = '百億, and over sixteen characters'
AND day = '1500-06-15' AND local = '1500-06-15 12:00:00.5' AND instant = '1988-09-11 03:30:00.123456'`)
	l.asWritten("INSERT INTO typed SELECT * FROM in_avro")
	if got := l.inSpark("SELECT count(*), sum(record_count) FROM default.typed.partitions"); got != "2\t4\n" {
		l.Errorf("Spark's rows and skep's are in other partitions: %s", got)
	}
	l.inSkep("INSERT OVERWRITE TABLE typed SELECT * FROM in_parquet WHERE id = 1")
	l.bothGive(want+nulls+nulls, shown+"typed")
}

func (l lake) passRareTypes() {
	const at, id = "23:59:58.000001", "f0e1d2c3-0000-4000-8000-0123456789ab"
	l.inSpark(fmt.Sprintf("SELECT java_method('RareTypes', 'create', '%s', 'default.rare', '%s', '%s', 'ab')", l.metastore, at, id))
	l.want(at+"\t"+id+"\tab\t"+at+"\n", l.direct("SELECT at, id, string(code), times[0] FROM rare")...)

	l.inSkep("INSERT INTO rare SELECT at, upper(id), binary('cd'), array('01:02:03', NULL) FROM rare; INSERT INTO rare (code) VALUES (NULL)")
	found := l.inSpark(fmt.Sprintf("SELECT java_method('RareTypes', 'find', '%s', 'default.rare', '%s', '%s')", l.metastore, at, id))
	if want := "ab[" + at + "] cd[01:02:03, null]\n"; found != want {
		l.Errorf("Iceberg's own reader finds %q, want %q", found, want)
	}

	for values, words := range map[string]string{"(at) VALUES ('25:00:00')": "not a time", "(id) VALUES ('f0')": "not a UUID", "(code) VALUES ('a')": "not 2 bytes"} {
		l.fails(1, words, l.direct("INSERT INTO rare "+values)...)
	}
}

func (l lake) nameKeys() {
	l.inSkep(`CREATE TABLE keyed (day DATE, n INT, k STRING) PARTITIONED BY SPEC (day, k, bucket(8, n)) STORED BY ICEBERG;
INSERT INTO keyed PARTITION (k='a/b', day='2024-01-02') VALUES (1), (2), (3);
INSERT INTO keyed PARTITION (day='2024-01-03', k) VALUES (4, 'a/b'), (5, NULL)`)
	l.asWritten("INSERT INTO keyed PARTITION (day='2024-01-03', k='c') VALUES (6)")
	l.want("day=2024-01-03/k=__HIVE_DEFAULT_PARTITION__\nday=2024-01-03/k=a%2Fb\nday=2024-01-03/k=c\n",
		l.direct("SHOW PARTITIONS keyed PARTITION (day='2024-01-03')")...)

	// An overwrite takes all the buckets of a partition, and empties one that it names.
	l.inSkep(`INSERT OVERWRITE TABLE keyed PARTITION (day='2024-01-02') VALUES (7, 'a/b');
INSERT OVERWRITE TABLE keyed PARTITION (day='2024-01-03', k='c') SELECT 0 WHERE false`)
	l.bothGive("4\ta/b\n5\tNULL\n7\ta/b\n", "SELECT n, k FROM keyed")
	l.bothGive("7\n", "SELECT n FROM keyed WHERE day = '2024-01-02' AND k = 'a/b'")

	// Two overwrites of one statement are one snapshot, and both keep their rows.
	l.inSkep(`FROM (SELECT 8 AS n) one INSERT OVERWRITE TABLE keyed PARTITION (day='2024-01-02') SELECT n, 'a/b'
INSERT OVERWRITE TABLE keyed PARTITION (k='a/b') SELECT '2024-01-02', n + 1`)
	l.bothGive("8\n9\n", "SELECT n FROM keyed WHERE day = '2024-01-02'")

	l.fails(1, "not a partition column", l.direct("INSERT INTO keyed PARTITION (n=1) VALUES ('2024-01-02', 'a')")...)
	l.fails(1, "not the last column", l.direct("INSERT INTO keyed PARTITION (day) VALUES (1, 'a', '2024-01-02')")...)
	l.write("lint.hql", "INSERT INTO keyed PARTITION (day='2024-01-02') VALUES (1, 'a'); SHOW PARTITIONS keyed;"+
		"SELECT * FROM keyed FOR SYSTEM_VERSION AS OF 1; CREATE TABLE new (n INT, k STRING) PARTITIONED BY SPEC (k) STORED BY ICEBERG;"+
		"INSERT INTO new PARTITION (k='a') VALUES (1); SHOW PARTITIONS new")
	l.exits(0, "lint", "--metastore", l.metastore, "lint.hql")
	for _, refused := range []string{"DELETE FROM new", "CREATE TABLE odd (k STRING) PARTITIONED BY SPEC (day(k)) STORED BY ICEBERG"} {
		l.write("more.hql", refused)
		l.exits(1, "lint", "--metastore", l.metastore, "lint.hql", "more.hql")
	}
}

func (l lake) evolve() {
	for _, format := range []string{"parquet", "orc", "avro"} {
		t := "evolved_" + format
		l.asWritten("CREATE TABLE "+t+" (id INT NOT NULL, a STRING, b STRING, gone INT, r STRUCT<x:INT,y:INT>) USING iceberg TBLPROPERTIES ('write.format.default'='"+format+"')",
			"INSERT INTO "+t+" VALUES (1, 'a', 'b', 7, named_struct('x', 1, 'y', 2)), (2, 'a', 'b', 8, NULL), (3, 'a', 'b', 9, NULL)")
		first := strings.TrimSpace(l.inSpark("SELECT snapshot_id FROM default." + t + ".snapshots"))
		at := strings.TrimSpace(l.inSpark("SELECT CAST(current_timestamp() AS STRING)"))
		for column, value := range map[string]int{"id": 2, "gone": 9} {
			l.inSpark(fmt.Sprintf("SELECT java_method('EqualityDeletes', 'delete', '%s', 'default.%s', '%s', %d)", l.metastore, t, column, value))
		}
		l.bothGive("1\n", "SELECT id FROM "+t)

		var changes []string
		for _, change := range []string{
			"RENAME COLUMN a TO c", "RENAME COLUMN b TO a", "DROP COLUMN gone", "ADD COLUMN gone INT", "ALTER COLUMN id TYPE BIGINT",
			"RENAME COLUMN r.x TO z", "ADD COLUMN r.x INT FIRST", "ADD PARTITION FIELD truncate(2, id)", "CREATE TAG then AS OF VERSION " + first,
		} {
			changes = append(changes, "ALTER TABLE "+t+" "+change)
		}
		l.asWritten(changes...)
		l.inSkep("INSERT INTO " + t + " SELECT 2, 'c', 'a', named_struct('x', 4, 'z', 5, 'y', 6), 9")
		if got, want := l.inSkep("SELECT id, c, a, gone, r.x, r.z FROM "+t), "1\ta\tb\tNULL\tNULL\t1\n2\tc\ta\t9\t4\t5\n"; got != want {
			l.Errorf("%s has %q, want %q", t, got, want)
		}

		for _, when := range []string{"VERSION AS OF " + first, "VERSION AS OF 'then'", "TIME AS OF '" + at + "'"} {
			l.bothGive("1\ta\t7\n2\ta\t8\n3\ta\t9\n", "SELECT id, a, gone FROM "+t+" FOR SYSTEM_"+when)
		}
		l.fails(1, "no snapshot as old", l.direct("SELECT * FROM "+t+" FOR SYSTEM_TIME AS OF '2001-01-01'")...)
		l.fails(1, "NULL", l.direct("INSERT INTO "+t+" (c) VALUES ('c')")...)
		l.fails(1, "earlier partitioning", l.direct("INSERT OVERWRITE TABLE "+t+" SELECT * FROM "+t)...)
	}
}

// prune removes the files that a query must not need.
func (l lake) prune() {
	l.asWritten("CREATE TABLE events (id INT, at TIMESTAMP, n INT) USING iceberg PARTITIONED BY (days(at), bucket(4, id))",
		"INSERT INTO events SELECT id % 8, timestamp_seconds(1704067200 + id * 3600), id FROM range(240)",
		"INSERT INTO events SELECT 1, TIMESTAMP '2030-01-01 00:00:00', 1000")
	for _, condition := range []string{"at >= '2024-01-03 08:00:00' AND at < '2024-01-04 07:00:00'", "id IN (1, 2)", "n > 200 OR at IS NULL", "id <> 1"} {
		l.agree("SELECT id, CAST(at AS STRING), n FROM events WHERE " + condition)
	}

	remove := func(query string) {
		for path := range strings.Lines(l.inSpark(query)) {
			check(l, os.Remove(strings.TrimPrefix(strings.TrimSpace(path), "file:")))
		}
	}
	remove("SELECT file_path FROM default.events.files WHERE readable_metrics.n.lower_bound > 100 OR " +
		"partition.id_bucket <> (SELECT max(_partition.id_bucket) FROM events WHERE id = 1)")
	remove("SELECT path FROM default.events.manifests WHERE added_data_files_count = 1")
	l.want("13\n", l.direct("SELECT count(*) FROM events WHERE id = 1 AND n <= 100 AND at < '2025-01-01'")...)
	l.fails(3, "events", l.direct("SELECT sum(n) FROM events")...)
}

// readMigrated is about the files of a table that was Hive's, which have no ids and lack its keys.
func (l lake) readMigrated() {
	for _, format := range []string{"parquet", "orc"} {
		t := "migrated_" + format
		l.asWritten("CREATE TABLE "+t+" (id INT, list ARRAY<STRUCT<a:INT>>, k STRING) USING "+format+" PARTITIONED BY (k)",
			"INSERT INTO "+t+" VALUES (1, array(named_struct('a', 5)), 'x'), (2, NULL, 'y')", "CALL system.migrate('default."+t+"')",
			"ALTER TABLE "+t+" RENAME COLUMN id TO n", "ALTER TABLE "+t+" RENAME COLUMN list.element.a TO b")
		l.inSkep("INSERT INTO " + t + " (n, k) VALUES (3, 'x')")
		l.bothGive("1\t5\tx\n3\tNULL\tx\n", "SELECT n, list[0].b, k FROM "+t+" WHERE k = 'x'")
	}
}

// beginSlowly returns once a statement has read its table. Its query then waits, until the result is called.
func (l lake) beginSlowly(statement string) (running, func()) {
	check(l, os.RemoveAll(l.dir+"/gate"))
	l.write("gate/pass.sh", fmt.Sprintf("touch %s/gate/reached; until [ -e %[1]s/gate/open ]; do sleep 0.1; done; cat", l.dir))
	slow := l.begin(l.direct(strings.Replace(statement, "GATE", "USING 'sh "+l.dir+"/gate/pass.sh' AS (n INT, k INT)", 1))...)
	l.awaitFile("gate/reached")
	return slow, func() { l.write("gate/open", "") }
}

func (l lake) commitAtOnce() {
	l.inSkep("CREATE TABLE busy PARTITIONED BY (k) STORED BY ICEBERG AS SELECT 1 AS n, 1 AS k")
	const overwrite = "INSERT OVERWRITE TABLE busy SELECT TRANSFORM(n + 10, k) GATE FROM busy WHERE k = 1"

	slow, open := l.beginSlowly(overwrite)
	l.asWritten("INSERT INTO busy VALUES (2, 2)")
	open()
	slow.finish()
	l.bothGive("11\t1\n2\t2\n", "SELECT * FROM busy")

	slow, open = l.beginSlowly(overwrite)
	l.asWritten("INSERT INTO busy VALUES (3, 1)")
	open()
	slow.says("another program has just changed")
	_ = slow.Wait()
	l.bothGive("11\t1\n2\t2\n3\t1\n", "SELECT * FROM busy")

	var rivals []running
	for range 3 {
		rivals = append(rivals, l.begin(l.direct(strings.Repeat("INSERT INTO busy VALUES (1, 9);", 5))...))
	}
	l.asWritten("ALTER TABLE busy SET TBLPROPERTIES ('commit.retry.num-retries'='50')", "INSERT INTO busy VALUES (1, 9)", "INSERT INTO busy VALUES (1, 9)")
	for _, rival := range rivals {
		rival.finish()
	}
	l.bothGive("17\n", "SELECT sum(n) FROM busy WHERE k = 9")
}

// killACommit kills a load before each of its requests, and then runs it again. It replaces the last one's rows.
func (l lake) killACommit() {
	l.inSkep("CREATE TABLE steps (n BIGINT, s STRING) STORED BY ICEBERG")
	l.write("t.hql", numbersDDL)
	load := []string{"convert", "--into", "steps", "--ddl", "t.hql", "in.txt", "--replace"}

	k, old := newMetastoreKiller(l.user, l.port, ""), ""
	for step := int64(1); ; step++ {
		l.write("in.txt", fmt.Sprint(step, ",x\n"))
		finished, rows := k.run(step, load...), fmt.Sprintln(step)
		if seen := l.inSpark("SELECT n FROM steps"); seen != rows && (finished || seen != old) {
			l.Fatalf("after step %d Spark sees %q, and the old rows were %q", step, seen, old)
		}
		if finished && step < 8 {
			l.Errorf("the write was killed only %d times", step-1)
		}
		if finished {
			return
		}
		l.exits(0, append(load, "--metastore", l.metastore)...)
		l.want(rows, l.direct("SELECT n FROM steps")...)
		old = rows
	}
}

func (l lake) refuseTheRest() {
	l.asWritten("CREATE TABLE later (n INT) USING iceberg TBLPROPERTIES ('format-version'='3')")
	l.fails(1, "version '3'", l.direct("SELECT * FROM later")...)

	l.inSkep("CREATE TABLE few (n INT) STORED BY ICEBERG")
	l.want("0\n", "query", l.warehouse+"/few", "-e", "SELECT count(*) FROM t")
	l.exits(0, "convert", l.warehouse+"/few", "--to", "none.csv")
	for _, statement := range []string{"DELETE FROM few", "ALTER TABLE few ADD COLUMNS (s STRING)", "TRUNCATE TABLE few", "CREATE TABLE same LIKE few"} {
		l.fails(1, "--server", l.direct(statement)...)
	}
	l.inSkep("DROP TABLE few; CREATE TABLE few (s STRING) STORED BY ICEBERG; INSERT INTO few VALUES ('a')")
	l.bothGive("a\n", "SELECT * FROM few")
}

// commitToIceberg writes to HDFS, by a metastore whose database cannot compare a table's property.
func (h securedHive) commitToIceberg() {
	h.want("1\n2\n", h.direct("CREATE TABLE ice STORED BY ICEBERG AS SELECT 1 AS n; INSERT INTO ice VALUES (2); SELECT n FROM ice ORDER BY n; DROP TABLE ice")...)
}
