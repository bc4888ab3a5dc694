//go:build system

package main

import (
	"slices"
	"strings"
	"testing"
)

func TestASecuredCluster(t *testing.T) {
	r, partner := startRealm(t), startSSHD(t)
	t.Run("HDFS", func(t *testing.T) { r.logIn(r.client(newUser(t))) })
	t.Run("as Hadoop's client", r.actAsHadoopsClient)
	t.Run("beside a plain metastore", func(t *testing.T) {
		m := startPlainMetastore(t)
		m.test()
		m.findPathsWithNoScheme(r)
	})
	withStores := r.withMountTable().withS3()
	for _, version := range []string{"2", "3", "4"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h := withStores.startHive(t, version, partner.client(t, partner.port))
			h.run("the nightly load", func(h securedHive) { h.loadTheFeed(partner) })
			h.run("queries", securedHive.queryTables)
			h.run("loads", securedHive.loadTables)
			h.run("awkward loads", securedHive.loadAwkwardTables)
			h.run("the ledger", securedHive.keepLedgers)
			h.run("paths", securedHive.findPathsAsHiveDoes)
			h.run("logging in", securedHive.logIn)
			h.run("a job with tokens", securedHive.runAsAJob)
			h.run("a night's script", securedHive.runTheNight)
			h.run("upkeep", securedHive.keepUp)
			h.run("definitions", securedHive.keepDefinitions)
			h.run("guards", securedHive.spareOtherTables)
			h.run("S3", securedHive.overwriteOnS3)
			h.run("with the server", securedHive.shareWithTheServer)
			h.run("locks", securedHive.takeTurns)
			h.run("buckets", securedHive.writeBuckets)
			if version != "2" {
				h.run("ACID", securedHive.useTransactions)
			}
			if version == "4" {
				h.run("Iceberg", securedHive.commitToIceberg)
				h.run("no locks", securedHive.overwriteUnlocked)
				h.run("the ledger's model", securedHive.followTheModel)
				h.run("kills", securedHive.killAtEveryStep)
			}
		})
	}
}

func (h securedHive) run(name string, part func(securedHive)) {
	h.Run(name, func(t *testing.T) {
		inner := h
		inner.T = t
		part(inner)
	})
}

func (r realm) logIn(u user) {
	file := "hdfs://localhost:" + r.hdfsPort + "/shared/t.csv"
	r.T = u.T
	u.write("t.hql", numbersDDL)
	u.write("big.txt", numbers(300_000))
	superuser := u.with("SKEP_KEYTAB="+r.path("hive.keytab"), "SKEP_PRINCIPAL=hive/localhost")
	superuser.exits(0, "-e", "dfs -mkdir hdfs:///shared")
	u.exits(0, "convert", "--ddl", "t.hql", "big.txt", "--to", file)
	count := []string{"query", file, "-e", "SELECT count(*), sum(n) FROM t"}

	cached := u.with("SKEP_KEYTAB=")
	cached.fails(3, "the ticket is at fault: there is none", count...)
	r.kerberos("kinit", "-c", u.dir+"/tickets", "-kt", r.path("bee.keytab"), "bee")
	cached.want("300000\t45000150000\n", count...)
	r.kerberos("kinit", "-c", u.dir+"/tickets", "-kt", r.path("mayfly.keytab"), "mayfly")
	// The first connection is to another name of the server, so that the second must log in after the ticket's end.
	u.with("SKEP_KEYTAB="+r.path("mayfly.keytab")).exits(0, "-e", "dfs -ls hdfs://127.0.0.1:"+r.hdfsPort+"/; !sleep 4; dfs -test -s "+file+"; dfs -ls hdfs://127.0.0.1:"+r.hdfsPort+"/")
	cached.fails(3, "the ticket is at fault: it expired", count...)

	u.with("SKEP_KEYTAB="+r.path("gone.keytab")).fails(3, "the principal is at fault", count...)
	u.with("SKEP_PRINCIPAL=wasp").fails(3, "the principal is at fault", count...)
	u.with("SKEP_KEYTAB="+r.path("stale.keytab")).fails(3, "the keytab is at fault", count...)
	u.with("HADOOP_CONF_DIR=").fails(3, "asks for Kerberos", count...)

	// With no skew allowed, any delay is one.
	u.write("strict.conf", strings.Replace(readFile(u, r.path("krb5.conf")), "[realms]", "clockskew = 0\n[realms]", 1))
	u.with("KRB5_CONFIG=strict.conf").fails(3, "the clock is at fault", count...)

	u.write("cut.keytab", readFile(u, r.path("bee.keytab"))[:60])
	u.with("SKEP_KEYTAB=cut.keytab").fails(3, "cut.keytab holds no keys; check it with klist -k\n", count...)
}

func (h securedHive) direct(script string) []string {
	return []string{"--metastore", h.metastore, "-e", script}
}

// agree checks that Hive and skep give the same rows, and returns them.
func (h securedHive) agree(query string) string {
	h.Helper()
	sorted := func(rows string) []string { return slices.Sorted(strings.Lines(rows)) }
	hives, ours := sorted(h.exits(0, h.args(query)...)), sorted(h.exits(0, h.direct(query)...))
	if !slices.Equal(hives, ours) {
		h.Errorf("%s\nHive gives %d rows from %.300q\nskep gives %d from %.300q", query, len(hives), strings.Join(hives, ""), len(ours), strings.Join(ours, ""))
	}
	return strings.Join(ours, "")
}

func (h securedHive) bothGive(want, query string) {
	h.Helper()
	if got := h.agree(query); got != want {
		h.Errorf("%s gives %q, want %q", query, got, want)
	}
}

const payDDL = `CREATE DATABASE ods; CREATE TABLE ods.pay (id INT, shop STRING, card STRING, paid DECIMAL(10,2), seen TIMESTAMP) PARTITIONED BY (dt STRING) STORED AS ORC`

// loadTheFeed is the README's job.
func (h securedHive) loadTheFeed(partner sshd) {
	h.sql("", payDDL)
	h.write("pay.gz", nightlyFeed(h.T, 100_000))
	job := strings.NewReplacer("sftp://partner/out", "sftp://127.0.0.1:"+partner.port+h.dir, "thrift://host:9083", h.metastore).Replace(readme(h.T)[5])
	for range 2 { // the second adds nothing
		if got := h.shell(job); got != "百億\t25000.00\n" {
			h.Errorf("the job prints %q", got)
		}
	}
	want := h.shell(`gzip -dc pay.gz | iconv -f GBK -t UTF-8 | sed '1d; $d; s/|\x1c/\t/g' | LC_ALL=C sort`)
	if h.agree("SELECT id, shop, card, paid, CAST(seen AS STRING) FROM ods.pay WHERE dt = '20240102'") != want {
		h.Error("the table does not have the feed's rows")
	}
}

func (h securedHive) queryTables() {
	h.sql("", `CREATE DATABASE q; USE q; CREATE TABLE mixed (id INT, at TIMESTAMP, r STRUCT<a:INT,`+"`order`"+`:STRING>) PARTITIONED BY (k STRING);
INSERT INTO mixed PARTITION (k='a/b') SELECT 1, CAST('2024-01-02 03:04:05' AS TIMESTAMP), named_struct('a', 1, 'order', 'é');
ALTER TABLE mixed SET FILEFORMAT PARQUET; INSERT INTO mixed PARTITION (k='c') SELECT id + 1, at, r FROM mixed;
CREATE VIEW v (n, key) AS SELECT id + 1, k FROM mixed WHERE id > 0;
CREATE TABLE gbk (id INT, name STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|\034' TBLPROPERTIES ('serialization.encoding'='GBK');
INSERT INTO gbk SELECT 1, '百億';
CREATE TABLE lazy (a INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe';
CREATE TABLE handled (a INT) TBLPROPERTIES ('table_type'='ICEBERG')`)
	h.bothGive("1\t2024-01-02 03:04:05\té\ta/b\n2\t2024-01-02 03:04:05\té\tc\n", "SELECT id, CAST(at AS STRING), r.`order`, k FROM q.mixed")
	h.bothGive("3\tc\n", "SELECT * FROM q.v WHERE key = 'c'")
	h.bothGive("1\t百億\n", "SELECT * FROM q.gbk")
	h.bothGive("k=a%2Fb\nk=c\n", "SHOW PARTITIONS q.mixed")
	// Hive 4 alone finds an ORC column by its position.
	h.sql("", "CREATE TABLE q.renamed STORED AS ORC AS SELECT 1 AS old; ALTER TABLE q.renamed CHANGE old new INT")
	h.agree("SELECT * FROM q.renamed")
	for _, format := range []string{"textfile", "orc", "avro"} {
		name := "q.united_" + format
		h.sql("", "SET hive.cbo.enable=false; CREATE TABLE "+name+" (id INT, u UNIONTYPE<INT,ARRAY<STRING>>) STORED AS "+format+
			"; INSERT INTO "+name+" SELECT id, create_union(id - 1, 7, array(k)) FROM q.mixed")
		h.bothGive("1\t{0:7}\n2\t{1:[\"c\"]}\n", "SELECT * FROM "+name)
		h.fails(1, "does not write", h.direct("INSERT INTO "+name+" SELECT * FROM "+name)...)
	}
	h.want("v\n", h.direct("USE q; SHOW VIEWS")...)
	h.exits(1, h.direct("SHOW VIEWS IN `@hive#q`")...) // a name cannot choose a catalog
	h.want("2\n", h.direct("CREATE TEMPORARY TABLE t AS SELECT * FROM q.v; INSERT OVERWRITE LOCAL DIRECTORY 'out' SELECT max(n) FROM t; SELECT count(*) FROM t")...)
	if got := readFile(h, h.dir, "out/000000_0"); got != "3\n" {
		h.Errorf("the directory holds %q", got)
	}

	for table, words := range map[string]string{"lazy": "LazyBinarySerDe", "handled": "Iceberg", "absent": "there is no table"} {
		h.fails(1, words, h.direct("SELECT * FROM q."+table)...)
	}
	gbk := h.warehouse + "/q.db/gbk"
	for _, change := range []string{
		"INSERT INTO q.gbk SELECT 2, 'x'", "TRUNCATE TABLE q.gbk", "DROP TABLE q.gbk", "CREATE TABLE q.more (a INT)", "DROP DATABASE q CASCADE", "MSCK REPAIR TABLE q.mixed",
		"INSERT OVERWRITE DIRECTORY '" + gbk + "' SELECT 1", "dfs -rm -r " + gbk,
		"CREATE TEMPORARY EXTERNAL TABLE t (a INT) LOCATION '" + gbk + "'; INSERT OVERWRITE TABLE t SELECT 1",
	} {
		h.fails(1, "only reads the cluster", append(h.direct(change), "--read-only")...)
	}
	h.sql("1\t百億\n", "SELECT * FROM q.gbk")
}

func (h securedHive) logIn() {
	dead := "thrift://localhost:" + freePort(h)
	h.write("site/hive-site.xml", hadoopConf("hive.metastore.uris", dead+","+h.metastore, "hive.metastore.sasl.enabled", "true", "hive.metastore.kerberos.principal", "hive/_HOST@BEES.TEST"))
	h.with("HIVE_CONF_DIR=site").want("default\n", "--metastore", "auto", "-e", "SHOW DATABASES LIKE 'def*'")
	h.fails(3, "cannot use the metastore", "--metastore", dead, "-e", "SHOW DATABASES")
	if h.name == "hive2" {
		mistaken := []string{"--metastore", strings.NewReplacer("jdbc:hive2", "thrift", "/default", "").Replace(h.url), "-e", "SHOW DATABASES"}
		h.fails(3, "does not offer the protection auth-conf", mistaken...) // it only signs, and hadoop.rpc.protection is privacy
		h.with("HADOOP_CONF_DIR=").fails(3, "is not a metastore", mistaken...)
	}
	h.with("SKEP_KEYTAB=").fails(3, "the ticket is at fault", h.direct("SHOW DATABASES")...)
	h.with("SKEP_KEYTAB=").fails(3, "the ticket is at fault", h.args("SELECT 1")...)
	for principal, words := range map[string]string{"hive/unknown": "the host's name is at fault", "hive/elsewhere": "the principal is at fault"} {
		h.fails(3, words, "--metastore", h.metastore+";principal="+principal, "-e", "SHOW DATABASES")
		h.fails(3, words, "--server", h.url+";principal="+principal, "-e", "SELECT 1")
	}
	// Over HTTP every call needs a ticket.
	h.with("SKEP_KEYTAB="+h.realm.path("mayfly.keytab")).want("1\n2\n", h.args("SELECT 1; !sleep 4; SELECT 2")...)
}
