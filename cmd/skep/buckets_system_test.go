//go:build system

package main

import (
	"fmt"
	"strings"
)

// putEveryType makes a table of that name with the rows that each format is tested on, and returns its columns.
func (h securedHive) putEveryType(name string) (columns string) {
	columns = readFile(h, project(h, "testdata/interchange/columns.hql"))
	// Hive misplaces the last second of 1969 in ORC.
	rows := strings.NewReplacer("1969-12-31 23:59:59", "1969-12-30 23:59:59")
	h.write("every.txt", rows.Replace(readFile(h, project(h, "testdata/interchange/rows.txt"))))
	h.exits(0, h.direct(fmt.Sprintf("CREATE TABLE %s (%s); LOAD DATA LOCAL INPATH 'every.txt' INTO TABLE %[1]s", name, columns))...)
	return columns
}

// writeBuckets lets Hive judge the buckets. Its samples and its bucket joins read only the files that they expect rows in.
func (h securedHive) writeBuckets() {
	h.sql("", "CREATE DATABASE hashed")
	h.putEveryType("hashed.source")
	for _, version := range map[bool][]string{true: {"1"}, false: {"1", "2"}}[h.name == "hive2"] {
		h.hashEveryType(version)
	}

	const sorted = " (n BIGINT, s STRING) PARTITIONED BY (k INT) CLUSTERED BY (n) SORTED BY (n) INTO 4 BUCKETS STORED AS ORC;"
	h.write("t.hql", numbersDDL)
	h.write("numbers.txt", numbers(1000))
	h.exits(0, h.direct("USE hashed; CREATE TABLE ours"+sorted+"CREATE TABLE hives"+sorted)...)
	load := h.into("hashed.ours", "--ddl", "t.hql", "numbers.txt", "-e", "SELECT n * 7919 % 1000 AS n, s, int(n > 500) AS k FROM t")
	h.exits(0, load...)
	h.exits(0, load...)
	h.sql("", "INSERT INTO hashed.hives PARTITION (k=0) SELECT n, s FROM hashed.ours WHERE k = 0")

	const join = `SET hive.auto.convert.join=true; SET hive.optimize.bucketmapjoin=true; SET hive.optimize.bucketmapjoin.sortedmerge=true;
SET hive.auto.convert.sortmerge.join=true; SET hive.cbo.enable=false; SET hive.vectorized.execution.enabled=false;
%s SELECT count(*) FROM hashed.ours a JOIN hashed.hives b ON a.n = b.n WHERE a.k = 0 AND b.k = 0`
	if plan := h.exits(0, h.args(fmt.Sprintf(join, "EXPLAIN"))...); !strings.Contains(plan, "Sorted Merge Bucket") {
		h.Errorf("Hive does not join by buckets:\n%s", plan)
	}
	h.sql("500\n", fmt.Sprintf(join, ""))
	h.agree("SELECT n FROM hashed.ours TABLESAMPLE (BUCKET 3 OUT OF 4) s")

	h.fails(1, "in its bucket", h.direct("LOAD DATA LOCAL INPATH 'numbers.txt' INTO TABLE hashed.ours PARTITION (k=0)")...)
	h.sql("", "ALTER TABLE hashed.ours CLUSTERED BY (n) INTO 3 BUCKETS")
	h.fails(1, "another CLUSTERED BY", h.direct("INSERT INTO hashed.ours PARTITION (k=0) SELECT 1, 'a'")...)
}

// hashEveryType has both write a table by each key, and compares the file that each row is in.
func (h securedHive) hashEveryType(version string) {
	keys := "ok, ti, si, i, bi, f, d, small, wide, s, v, c, dt, ts, list, part"
	if version == "1" {
		keys += ", raw"
	}
	create := fmt.Sprintf("CREATE TABLE hashed.%%s (%s) CLUSTERED BY (%s) INTO 5 BUCKETS TBLPROPERTIES ('bucketing_version'='%s');",
		readFile(h, project(h, "testdata/interchange/columns.hql")), keys, version)
	fill := create + "INSERT INTO hashed.%[1]s SELECT * FROM hashed.source"
	h.exits(0, h.direct(fmt.Sprintf(fill, "ours"+version))...)

	const places = "SELECT id, regexp_extract(INPUT__FILE__NAME, '[^/]*$', 0) FROM hashed.%s ORDER BY id"
	var want string
	if h.name == "hive3" && version == "2" { // on MapReduce it writes by the older hash, though it samples by this one
		want = h.exits(0, h.args("SELECT id, printf('%06d_0', (murmur_hash("+keys+") & 2147483647) % 5) FROM hashed.source")...)
	} else {
		h.sql("", fmt.Sprintf(fill, "hives"+version))
		want = h.exits(0, h.direct(fmt.Sprintf(places, "hives"+version))...)
	}
	h.want(want, h.direct(fmt.Sprintf(places, "ours"+version))...)
	h.agree("SELECT id FROM hashed.ours" + version + " TABLESAMPLE (BUCKET 2 OUT OF 5) s")
}
