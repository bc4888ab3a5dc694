//go:build system

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func (h securedHive) into(table string, args ...string) []string {
	return append([]string{"convert", "--metastore", h.metastore, "--into", table}, args...)
}

func (h securedHive) loadTables() {
	h.sql("", `CREATE TABLE plain (n BIGINT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','; INSERT INTO plain SELECT 0, 'old';
CREATE TABLE timed (n BIGINT, at TIMESTAMP) PARTITIONED BY (y INT, k STRING) STORED AS PARQUET;
INSERT INTO timed PARTITION (y=1, k='a/1') SELECT 0, CAST(NULL AS TIMESTAMP)`)
	h.write("t.hql", numbersDDL)
	h.write("two.txt", numbers(2))

	// Hive would answer these counts from statistics.
	h.sql("1\n1\n", "SELECT count(*) FROM plain; SELECT count(*) FROM timed")
	h.exits(0, h.into("plain", "two.txt")...)
	h.bothGive("3\n", "SELECT count(*) FROM plain")
	h.exits(1, h.into("plain", "two.txt", "--overwrite", "--expect", "count(*) = 3")...)
	h.exits(0, h.into("plain", "two.txt", "--overwrite")...)
	h.bothGive("1\tx\n2\tx\n", "SELECT * FROM plain")

	dynamic := h.into("timed", "--ddl", "t.hql", "two.txt", "--partition", "y=1", "-e", "SELECT n, TIMESTAMP '2024-01-02 03:04:05' AS at, concat('a/', n) AS k FROM t")
	h.exits(0, dynamic...)
	h.exits(0, dynamic...)
	h.bothGive("3\n", "SELECT count(*) FROM timed")
	h.exits(0, append(dynamic, "--overwrite")...)
	h.bothGive("1\t2024-01-02 03:04:05\t1\ta/1\n2\t2024-01-02 03:04:05\t1\ta/2\n", "SELECT n, CAST(at AS STRING), y, k FROM timed")

	h.sql("", "ALTER TABLE timed SET FILEFORMAT ORC")
	h.exits(0, dynamic...)
	h.fails(1, "another format", append(dynamic, "--reject-if", "n < 0", "--append")...)
	h.exits(0, append(dynamic, "--overwrite")...)
	h.bothGive("1\n2\n", "SELECT n FROM timed")
	if h.name == "hive2" {
		h.sql("", "CREATE TABLE acid (n BIGINT, s STRING) CLUSTERED BY (n) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true')")
		h.fails(1, "transactional", h.into("acid", "--ddl", "t.hql", "two.txt")...)
		h.fails(1, "transactional", h.direct("SELECT * FROM acid")...)
	}
}

func (h securedHive) loadAwkwardTables() {
	h.write("t.hql", numbersDDL)
	h.write("two.txt", numbers(2))
	two := []string{"--ddl", "t.hql", "two.txt"}

	// Hive pads the CHAR in a partition's name, and Hive 2 adds .0 to the time.
	h.sql("", `CREATE TABLE spelt (n BIGINT, s STRING) PARTITIONED BY (c CHAR(4), at TIMESTAMP);
INSERT INTO spelt PARTITION (c='ab', at='2024-01-02 03:04:05') SELECT 9, 'old'`)
	h.exits(0, append(h.into("spelt", two...), "--partition", "c=ab", "--partition", "at=2024-01-02 03:04:05", "--overwrite")...)
	h.bothGive("2\t3\n", "SELECT count(*), sum(n) FROM spelt")

	root := h.warehouse + "/moved"
	h.sql("", fmt.Sprintf(`CREATE EXTERNAL TABLE moved (n BIGINT, s STRING) PARTITIONED BY (k STRING) LOCATION '%s';
ALTER TABLE moved ADD PARTITION (k='old') LOCATION '%[1]s/k=new' PARTITION (k='outer') PARTITION (k='inner') LOCATION '%[1]s/k=outer/sub' PARTITION (k='far') LOCATION '%[1]s-far';
INSERT INTO moved PARTITION (k='old') SELECT 9, 'old'; INSERT INTO moved PARTITION (k='inner') SELECT 8, 'old'`, root))
	for key, words := range map[string]string{"new": "files of partition k=old", "outer": "files of partition k=inner"} {
		h.fails(1, words, append(h.into("moved", two...), "--partition", "k="+key, "--overwrite")...)
	}
	h.exits(0, append(h.into("moved", two...), "--partition", "k=far", "--overwrite")...)
	h.bothGive("1\n2\n", "SELECT n FROM moved WHERE k = 'far'")
	h.sql("8\n9\n", "SELECT n FROM moved WHERE k IN ('old', 'inner'); ALTER TABLE moved DROP PARTITION (k='old')")
	h.fails(1, "holds older files", append(h.into("moved", two...), "--partition", "k=new")...)

	h.sql("", `CREATE TABLE staged (a STRING, b STRING) PARTITIONED BY (k STRING) STORED AS ORC;
CREATE TABLE quoted (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'`)
	h.write("typed.csv", "amount,b,k\n\"1,250.00\",01/02/2024,2024/01/02\n1.10,02/02/2024,2024/01/02\n")
	h.fails(2, "--by-position to write amount to a", h.into("staged", "typed.csv")...)
	h.exits(0, h.into("staged", "typed.csv", "--by-position")...)
	h.bothGive("1,250.00\t01/02/2024\t2024/01/02\n1.10\t02/02/2024\t2024/01/02\n", "SELECT * FROM staged")
	h.fails(1, "Hive would split the row", append(h.into("quoted", two...), "-e", `SELECT n AS a, 'a\nb' AS b FROM t`)...)
	h.exits(0, append(h.into("quoted", two...), "-e", `SELECT CAST(n AS DECIMAL(3,2)) AS a, 'C:\\d "e"' AS b FROM t LIMIT 1`)...)
	h.bothGive("1.00\t8\n", "SELECT a, length(b) FROM quoted")

	h.loadWithoutLosingKeys()
}

func (h securedHive) loadWithoutLosingKeys() {
	h.sql("", "CREATE TABLE keyed (n BIGINT) PARTITIONED BY (k STRING) STORED AS ORC")
	h.write("keyed.csv", "n,k\n1,a\n2,\n")
	load := func(args ...string) []string { return append(h.into("keyed", "keyed.csv"), args...) }

	h.fails(1, "--allow-default-partition", load()...)
	h.fails(2, "${day} has no value", load("--partition", "k=${day}", "-e", "SELECT n FROM t")...)
	h.fails(1, "not that of the partition k=a", load("--partition", "k=a")...)
	h.fails(2, "no column for the input's more", load("-e", "SELECT n, 1 AS more, k FROM t")...)
	h.exits(0, load("--partition", "k=${day}", "-d", "day=b", "-e", "SELECT n, 'b' AS k FROM t")...)
	h.exits(0, load("--allow-default-partition")...)
	h.bothGive("1\ta\n1\tb\n2\t__HIVE_DEFAULT_PARTITION__\n2\tb\n", "SELECT n, k FROM keyed")
}

// killer forwards connections, and kills a process in place of passing on one of its requests.
type killer struct {
	requestsLeft atomic.Int64
	victim       atomic.Pointer[os.Process]

	user      user
	metastore string
}

// newKiller stands before the NameNode and the metastore.
func (h securedHive) newKiller() *killer {
	k := newMetastoreKiller(h.user, h.metastorePort, ";principal=hive/_HOST")
	k.user = h.with("HADOOP_CONF_DIR=killer")
	// The configuration makes the NameNode's address the name of a service, which is behind the killer.
	service := "localhost:" + h.realm.hdfsPort
	h.write("killer/core-site.xml", hadoopConf(append(slices.Clone(h.realm.hadoop), "dfs.nameservices", service,
		"dfs.ha.namenodes."+service, "a", "dfs.namenode.rpc-address."+service+".a", "localhost:"+k.forward(h.T, h.realm.hdfsPort))...))
	return k
}

func newMetastoreKiller(u user, port, options string) *killer {
	k := &killer{user: u}
	k.metastore = "thrift://localhost:" + k.forward(u.T, port) + options
	return k
}

// run reports whether skep finishes within some requests.
func (k *killer) run(requests int64, args ...string) (finished bool) {
	h := k.user
	doomed := skepIn(h, h.dir, append(args, "--metastore", k.metastore)...)
	doomed.Env = h.env
	k.requestsLeft.Store(requests)
	check(h, doomed.Start())
	k.victim.Store(doomed.Process)
	if finished = doomed.Wait() == nil; !finished && doomed.ProcessState.Exited() {
		h.Fatalf("at step %d skep failed by itself", requests)
	}
	return finished
}

func (k *killer) forward(t *testing.T, serverPort string) (port string) {
	listener, port := listen(t)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+serverPort); err == nil {
				go func() { _, _ = io.Copy(near, far) }()
				go k.carry(near, far)
			}
		}
	}()
	return port
}

func (k *killer) carry(near, far net.Conn) {
	defer func() { _, _ = near.Close(), far.Close() }()
	request := make([]byte, 1<<20)
	for n, err := near.Read(request); err == nil; n, err = near.Read(request) {
		if k.requestsLeft.Add(-1) < 0 {
			_ = k.victim.Load().Kill()
			return
		}
		_, _ = far.Write(request[:n])
	}
}

// killAtEveryStep kills a load before each of its requests to the NameNode and the metastore. The load replaces one
// partition, and adds another. Hive reads the table after each kill, and sometimes writes to it.
func (h securedHive) killAtEveryStep() {
	k := h.newKiller()
	h.sql("", "CREATE TABLE steps (n BIGINT) PARTITIONED BY (k INT) STORED AS ORC")
	h.write("t.hql", numbersDDL)

	old, kills, hives := "", 0, 0
	for step := int64(1); ; step++ {
		h.write("in.txt", fmt.Sprint(step, ",x\n"))
		load := []string{"--ddl", "t.hql", "in.txt", "--overwrite", "-e", "SELECT n, k FROM t LATERAL VIEW explode(array(0, int(n))) e AS k"}
		finished := k.run(step, append([]string{"convert", "--into", "steps"}, load...)...)

		query, replaced, added := fmt.Sprintf("SELECT k, n FROM steps WHERE k IN (0, %d)", step), fmt.Sprintf("0\t%d\n", step), fmt.Sprintf("%d\t%[1]d\n", step)
		seen := strings.Replace(h.exits(0, h.args(query)...), added, "", 1)
		if !slices.Contains([]string{old, replaced, ""}, seen) { // the last, between two renames
			h.Fatalf("after step %d Hive sees %q, and the old rows were %q", step, seen, old)
		}
		if step%16 == 0 {
			h.sql("", fmt.Sprintf("INSERT INTO steps PARTITION (k=9999) SELECT %d", step))
			hives++
		}
		h.exits(0, h.into("steps", load...)...)
		h.want(replaced+added, h.direct(query)...)
		if old = replaced; finished {
			break
		}
		kills++
	}
	if h.Logf("killed %d times", kills); kills < 30 {
		h.Errorf("the load was killed only %d times", kills)
	}
	h.agree("SELECT * FROM steps")
	h.bothGive(fmt.Sprintln(hives), "SELECT count(*) FROM steps WHERE k = 9999")
}
